"""Metropolis-Hastings moves on the model, with its coefficients integrated out."""
