"""What R adds to a fit of `pursuit`: the CPU time of `pacmim(y ~ ., data)`, over that of the same call in Python.

Needs R with reticulate, and rpy2. Run: python benchmarks/r_bridge.py
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from rpy2 import robjects

import pacmim.datasets
import pacmim.r

# The two calls alternate in one process, with the same seeds, so that a busy machine slows them alike.
IN_PYTHON = """
import pandas, pacmim
table = pandas.read_csv({table!r})
def fit(method, seed):
    pacmim.MultiIndex.from_formula("y ~ .", table).fit(method, rng=int(seed), n_jobs=1, progress=False)
"""
TIMING = """
library(pacmim)
data <- read.csv("{table}")
seconds <- function(code) sum(system.time(code, gcFirst = FALSE)[1:2])
once <- function(seed, method) c(
  seconds(in_python(method, seed)),
  seconds(suppressWarnings(pacmim(y ~ ., data, method = method, seed = seed, cores = 1, progress = FALSE)))
)
for (method in c("mcmc", "map")) {{
  once(0, method) # start-up
  found <- rowMeans(sapply(seq_len(if (method == "map") 60 else 5), once, method))
  form <- "{transport:<10} %-4s  Python %6.3f s  R %6.3f s  added %4.1f%%\\n"
  cat(sprintf(form, method, found[1], found[2], 100 * (found[2] / found[1] - 1)))
}}
"""


def main():
    with tempfile.TemporaryDirectory() as folder:
        table, script = (Path(folder, name).as_posix() for name in ("pursuit.csv", "timing.R"))
        sample = pacmim.datasets.draw("pursuit", 0)
        pd.DataFrame(sample.X).add_prefix("x").assign(y=sample.y).to_csv(table, index=False)
        in_python, scope = IN_PYTHON.format(table=table), {}

        pacmim.r.attach()
        exec(in_python, scope)
        callback = robjects.rinterface.rternalize(lambda method, seed: scope["fit"](method[0], seed[0]) or 0)
        robjects.globalenv["in_python"] = callback
        robjects.r(TIMING.format(table=table, transport="rpy2"))

        timing = TIMING.format(table=table, transport="reticulate")
        Path(script).write_text(f"in_python <- reticulate::py_run_string({in_python!r})$fit\n{timing}")
        libraries = os.pathsep.join(robjects.r(".libPaths()"))
        environment = os.environ | {"RETICULATE_PYTHON": sys.executable, "R_LIBS": libraries}
        sys.stdout.flush()
        subprocess.run(["Rscript", script], env=environment, check=True)


if __name__ == "__main__":
    main()
