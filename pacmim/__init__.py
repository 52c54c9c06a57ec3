"""Sparse multi-index regression, y = g(Wx) + noise."""
