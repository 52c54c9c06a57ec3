"""Whether the fit can be trusted: convergence, cross-validation and warnings."""
