"""The integral of the terms that are the prior."""
