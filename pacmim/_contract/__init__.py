"""What every estimator takes and gives, and the limits."""
