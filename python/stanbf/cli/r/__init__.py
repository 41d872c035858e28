"""What the R package calls, and the wrappers that are written for it."""
