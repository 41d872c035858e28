"""Whether a program's prior integrates to 1, and to what if not."""
