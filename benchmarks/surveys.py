"""Coverage of 95% intervals in cluster samples from a finite population.

python benchmarks/surveys.py [samples] [clusters, ...]
"""

import sys
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from harness import measure, publish

import pacmim

CLUSTERS, STRATA = 6000, 4


@cache
def population(size):
    """Clusters differ in size, level, covariates and the effect of `own`. `shared` is given to whole clusters."""
    rng = np.random.default_rng(size)
    cluster = np.repeat(np.arange(CLUSTERS), rng.integers(size // 2, size * 3 // 2 + 1, CLUSTERS))
    level, place, slope = rng.normal(size=(3, CLUSTERS))[:, cluster]
    table = pd.DataFrame({"cluster": cluster, "stratum": cluster % STRATA})
    table["x"] = 0.6 * place + 0.8 * rng.normal(size=len(table))
    table["z"] = rng.normal(size=len(table))
    table["shared"], table["own"] = rng.integers(0, 2, CLUSTERS)[cluster], rng.integers(0, 2, len(table))
    effect = 0.5 + 0.4 * slope
    signal = table.x + 0.5 * np.sin(table.z) + 0.5 * table.shared + effect * table.own + 0.2 * table.stratum
    table["y"] = signal + 0.6 * level + rng.normal(size=len(table))
    return table, {"mean": table.y.mean(), "shared": 0.5, "own": effect.mean()}


def sample(table, count, rng):
    """With 40 clusters or more they are drawn by stratum, at unequal rates."""
    if count < 40:
        return table[table.cluster.isin(rng.choice(CLUSTERS, count, replace=False))], {}
    sizes = np.round(count * np.array([0.15, 0.2, 0.3, 0.35])).astype(int)
    chosen = [STRATA * rng.choice(CLUSTERS // STRATA, size, replace=False) + h for h, size in enumerate(sizes)]
    rows = table[table.cluster.isin(np.concatenate(chosen))]
    return rows.assign(weight=1 / sizes[rows.stratum]), {"sample_weights": "weight", "sample_strata": "stratum"}


def cluster_sample(count, seed):
    table, truth = population(12 if count < 40 else 4)
    rows, design = sample(table, count, np.random.default_rng([count, seed]))
    model = pacmim.MultiIndex.from_formula("y ~ x + z + shared + own + cluster(cluster)", rows, **design)
    res = model.fit(chains=2, draws=300, rng=seed, n_jobs=1)
    answers = {name: res.contrast({name: 1}, {name: 0}) for name in ("shared", "own")}
    return {
        name: [own["lower"] < truth[name] < own["upper"], own["estimate"] - truth[name], own["se"]]
        for name, own in ({"mean": res.average_prediction().iloc[0]} | answers).items()
    }


if __name__ == "__main__":
    samples, *counts = map(int, sys.argv[1:] or [200])
    rows = {}
    for count in counts or (15, 200):
        found = measure(cluster_sample, product([count], range(samples)))
        for name in ("mean", "shared", "own"):
            covers, error, se = np.transpose(found[name].tolist())
            rows[f"{count}, {name}"] = [covers.mean(), error.mean(), error.std(), se.mean()]
    table = pd.DataFrame(rows, ["covered", "bias", "SD of the estimates", "mean SE"]).T
    publish("clusters", table.rename_axis("clusters, quantity"), f"{samples} samples of each size.")
