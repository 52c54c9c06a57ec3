"""Undoing the prior's shrinkage of the variables that a question names, without a refit."""
