"""How time and memory grow with a factor's levels, and how well met and new levels are predicted.

python benchmarks/levels.py
"""

import tracemalloc

import numpy as np
import pandas as pd
from harness import cpu_time, measure, publish

import pacmim

ROWS_PER_LEVEL, TEST_ROWS, SD, NOISE = 5, 2000, 0.5, 0.5


def table_of(codes, effects, rng):
    table = pd.DataFrame(rng.uniform(-1, 1, (len(codes), 4)), columns=list("xzuv"))
    curve = np.sin(2 * table.x + table.z)
    y = curve + effects[codes] + rng.normal(0, NOISE, len(codes))
    return table.assign(g=[f"g{code}" for code in codes], y=y), curve


def pooled_factor(levels):
    rng = np.random.default_rng(0)
    effects, codes = rng.normal(0, SD, levels + TEST_ROWS), rng.permutation(ROWS_PER_LEVEL * levels) % levels
    table, curve = table_of(codes, effects, rng)

    def fit():
        result = pacmim.MultiIndex.from_formula("y ~ .", table).fit(rng=0, n_jobs=1)
        result.summary()
        return result

    tracemalloc.start()
    result, seconds = cpu_time(fit)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    best = np.bincount(codes, table.y - curve) / (ROWS_PER_LEVEL + (NOISE / SD) ** 2)
    met, curve = table_of(codes := rng.integers(levels, size=TEST_ROWS), effects, rng)
    new = table_of(levels + np.arange(TEST_ROWS), effects, rng)[0]
    bands = result.get_prediction(new).summary_frame(0.1)
    return {
        "CPU seconds": seconds,
        "MB": round(peak / 1e6),
        "draws": len(result.trace),
        "converged": "yes" if result.convergence[["predictions", "effects"]].all() else "no",
        "error": np.mean((result.predict(met) - curve - effects[codes]) ** 2)
        / np.mean((best - effects[:levels])[codes] ** 2),
        "new levels covered": new.y.between(bands.obs_ci_lower, bands.obs_ci_upper).mean(),
    }


if __name__ == "__main__":
    pacmim.MultiIndex(np.sin(np.arange(50)), np.arange(50)).fit("map", rng=0).summary()  # imports are not timed
    table = measure(pooled_factor, [(100,), (1000,), (10_000,)]).set_index("name").drop(columns="case")
    publish("levels", table.rename_axis("levels"))
