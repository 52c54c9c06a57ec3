"""Compiled kernels. They see standardised float64 arrays and a random generator, and nothing else."""
