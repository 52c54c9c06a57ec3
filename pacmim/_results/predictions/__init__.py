"""What the fit says of single rows."""
