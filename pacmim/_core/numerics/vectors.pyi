# Compiled functions only: see vectors.pxd.
