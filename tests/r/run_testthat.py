"""Runs the R package's tests in an R that rpy2 embeds. From the repository's root: python tests/r/run_testthat.py"""

import os
import sys

os.environ["PACMIM_TEST_PYTHON"] = sys.executable

from rpy2 import robjects

import pacmim.r

pacmim.r.attach()
robjects.r.source("tests/r/run_testthat.R")
assert not robjects.r("isNamespaceLoaded('reticulate')")[0], "a second Python was started"
