"""Filling the gaps in a model's covariates."""
