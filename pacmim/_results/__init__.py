"""Everything that is reported about a fit. All of it is a function of the data and the draws, computed on demand."""
