"""The smooth background beside the indices: what it is, how its kernel is learned, and whether a fit gets one."""
