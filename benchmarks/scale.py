"""Time at ten times the rows or the columns, and peak memory at a million rows (Linux).

python benchmarks/scale.py
"""

import resource
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from harness import cpu_time, measure, publish

import pacmim


def _costs(n, p):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (n, p))
    y = np.sin(2 * X[:, 0] + X[:, 1]) + (X[:, 2] - X[:, 3]) ** 2 + 0.3 * rng.normal(size=n)
    pacmim.MultiIndex(y[:200], X[:200, :5]).fit("map", rng=0)  # imports and tables are not timed
    model = pacmim.MultiIndex(y, X)
    search = cpu_time(lambda: model.fit("map", rng=0))[1]
    result = model.fit(chains=2, draws=1, warmup=0, rng=0, n_jobs=2)
    sweeps = 10 if n > 1000 else 200
    long, short = (cpu_time(lambda draws=draws: result.extend(draws, n_jobs=1))[1] for draws in (1 + sweeps, 1))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return {"map": search, "sweep": (long - short) / sweeps, "memory": peak / X.nbytes}


def costs(n, p):
    with ProcessPoolExecutor(1) as fresh:
        return fresh.submit(_costs, n, p).result()


if __name__ == "__main__":
    found = measure(costs, [(10**5, 50), (10**6, 50), (1000, 1000), (1000, 10_000)])[["map", "sweep", "memory"]]
    growth = {
        "1e5 to 1e6 rows, p = 50": found.iloc[1, :2] / found.iloc[0, :2],
        "1,000 to 10,000 columns, n = 1000": found.iloc[3, :2] / found.iloc[2, :2],
    }
    note = (
        f"At a million rows, with two chains on two workers, the process peaks at {found.memory[1]:.2f} times X, "
        "counting X itself and the interpreter."
    )
    publish("scale", pd.DataFrame(growth).T.rename_axis("growth in time"), note)
