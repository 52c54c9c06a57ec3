"""Likelihoods, each reduced to a weighted Gaussian regression given its latent variables."""
