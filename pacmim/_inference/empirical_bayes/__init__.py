"""Whether a fit gets a smooth background, and how its kernel is learned."""
