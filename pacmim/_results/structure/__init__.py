"""Which columns matter, and the indices and link that they form."""
