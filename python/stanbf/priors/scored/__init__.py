"""What the terms that are the likelihood score, so that only models of the same thing are compared."""
