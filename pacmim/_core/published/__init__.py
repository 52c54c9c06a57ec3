"""Kernels of the estimators as their papers publish them."""
