"""What R adds to a fit of `pursuit`: the time of `pacmim(y ~ ., data)` outside `MultiIndex.fit`, over the time inside.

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

# Both clocks run in one call, so that a busy machine slows them alike.
STOPWATCH = """
import time, pacmim
def timed(self, _fit=pacmim.MultiIndex.fit, **options):
    start = time.perf_counter()
    results = _fit(self, **options)
    with open({path!r}, "w") as file:
        print(time.perf_counter() - start, file=file)
    return results
pacmim.MultiIndex.fit = timed
"""
TIMING = """
library(pacmim)
data <- read.csv("{table}")
once <- function(seed, method) {{
  total <- system.time(suppressWarnings(pacmim(y ~ ., data, method = method, seed = seed, cores = 1, progress = FALSE)))
  inside <- scan("{path}", quiet = TRUE)
  c(inside, total[["elapsed"]] - inside, 100 * (total[["elapsed"]] / inside - 1))
}}
for (method in c("mcmc", "map")) {{
  once(0, method) # start-up
  found <- apply(sapply(1:5, once, method), 1, median)
  cat(sprintf("{transport:<10} %-4s  fit %6.2f s  added %5.3f s  %4.1f%%\\n", method, found[1], found[2], found[3]))
}}
"""


def main():
    with tempfile.TemporaryDirectory() as folder:
        table, path, script = (Path(folder, name).as_posix() for name in ("pursuit.csv", "seconds", "timing.R"))
        sample = pacmim.datasets.draw("pursuit", 0)
        pd.DataFrame(sample.X).add_prefix("x").assign(y=sample.y).to_csv(table, index=False)
        stopwatch = STOPWATCH.format(path=path)

        pacmim.r.attach()
        exec(stopwatch, {})
        robjects.r(TIMING.format(table=table, path=path, transport="rpy2"))

        timing = TIMING.format(table=table, path=path, transport="reticulate")
        Path(script).write_text(f"reticulate::py_run_string({stopwatch!r})\n{timing}")
        libraries = os.pathsep.join(robjects.r(".libPaths()"))
        environment = os.environ | {"RETICULATE_PYTHON": sys.executable, "R_LIBS": libraries}
        sys.stdout.flush()
        subprocess.run(["Rscript", script], env=environment, check=True)


if __name__ == "__main__":
    main()
