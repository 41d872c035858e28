"""Prior, likelihood or in doubt: the role of each term, from the text of the program. Nothing here runs it."""
