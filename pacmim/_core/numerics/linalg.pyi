# Compiled functions only: see linalg.pxd.
