"""Runs the R package's tests in an R that rpy2 embeds. From the root: python tests/r/run_testthat.py"""

import os
import sys

from rpy2 import robjects

import pacmim.r

os.environ["RETICULATE_PYTHON"] = sys.executable  # for the tests that start other processes
pacmim.r.attach()
robjects.r.source("tests/r/run_testthat.R")
assert not robjects.r("isNamespaceLoaded('reticulate')")[0], "a second Python was started"
