"""Coverage of 95% intervals in cluster samples from a finite population.

python benchmarks/surveys.py [samples] [clusters, ...]
"""

import sys
import warnings

import numpy as np
import pandas as pd

import pacmim

CLUSTERS, STRATA = 6000, 4


def population(rng, size):
    """Clusters differ in size, level, covariates and the effect of `own`. `shared` is given to whole clusters."""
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


def coverage(count, samples):
    rng, found = np.random.default_rng(count), []
    table, truth = population(rng, 12 if count < 40 else 4)
    for seed in range(samples):
        rows, design = sample(table, count, rng)
        model = pacmim.MultiIndex.from_formula("y ~ x + z + shared + own + cluster(cluster)", rows, **design)
        res = model.fit(rng=seed, n_jobs=1)
        answers = {name: res.contrast({name: 1}, {name: 0}) for name in ("shared", "own")}
        for name, own in (answers | {"mean": res.average_prediction().iloc[0]}).items():
            found.append((name, own["lower"] < truth[name] < own["upper"], own["estimate"] - truth[name], own["se"]))
    by_name = pd.DataFrame(found, columns=["quantity", "covers", "error", "se"]).groupby("quantity")
    return by_name.agg(coverage=("covers", "mean"), bias=("error", "mean"), sd=("error", "std"), se=("se", "mean"))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    samples, *counts = map(int, sys.argv[1:] or [200])
    for count in counts or (15, 200):
        print(f"{count} clusters, {samples} samples", coverage(count, samples).round(3), sep="\n")
