"""Running a compiled program for any choice of its terms, and what that shows before anything is integrated."""
