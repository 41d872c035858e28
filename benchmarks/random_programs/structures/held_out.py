"""Structures of other kinds, kept for the final figure. One that has led to a change in stanbf belongs elsewhere."""
