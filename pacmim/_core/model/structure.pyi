# Compiled functions only: see model.pxd.
