"""Declared blocks: their weights, and the effect of all their columns together."""
