"""Loops over vectors, small matrices, random numbers and memory."""
