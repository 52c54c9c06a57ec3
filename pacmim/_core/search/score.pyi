# Compiled functions only: see score.pxd.
