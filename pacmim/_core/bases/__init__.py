"""One-dimensional bases for the link."""
