"""Risk, dimension, convergence and coverage of the default fit on the simulated scenarios.

python benchmarks/simulated.py [scenarios] [hard] [small]
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from harness import cpu_time, geometric_mean, measure, publish

import pacmim
from pacmim import datasets

#: Median risk of the best of the peers that docs/benchmarks.md lists.
BEST_PEER = pd.Series(
    {
        "additive": 3.5e-4,
        "single": 8.2e-4,
        "pursuit": 1.1e-4,
        "ratio": 4.5e-2,
        "interaction": 1.3e-2,
        "three": 1.4e-2,
        "wide": 3.6e-2,
        "wide_correlated": 2.1e-2,
        "phase": 1.7e-2,
        "hermite3": 1.8e-3,
        "heavy": 1.0e-3,
        "parity": 6.0e-1,
        "product": 7.5e-2,
        "phase_wide": 6.6e-1,
        "oscillating": 1.0,
        "five": 3.6e-2,
        "dense": 1.4e-2,
        "kinked": 2.4e-2,
        "weak": 9.0e-2,
        "friedman": 2.3e-3,
    },
    name="best peer",
)
TABLE_1 = pd.Series({"additive": 0.0850, "single": 0.0304, "pursuit": 0.0528})
WITH_WEIGHTS = ("single", "pursuit", "phase", "hermite3", "heavy")
LINKS = [np.tanh, np.square, np.sin, np.cos, lambda z: np.exp(z / 2), lambda z: z + np.sin(2 * z)]


def weights_covered(result, data):
    """Whether each true weight, of the indices with several, is in its 90% interval."""
    covered = []
    lower, upper = result.conf_int(0.1).to_numpy().T.reshape(2, result.dim, -1)
    for row in data.W[np.count_nonzero(data.W, axis=1) > 1]:
        truth = row * data.X.std(axis=0) / (data.X @ row).std()
        k = np.abs(truth @ result.loadings.to_numpy()).argmax()
        truth *= np.sign(truth @ result.loadings.iloc[:, k])
        covered += ((lower[k] <= truth) & (truth <= upper[k]))[row != 0].tolist()
    return covered


def default_fit(name, seed):
    data = datasets.draw(name, seed)
    result, seconds = cpu_time(lambda: pacmim.MultiIndex(data.y, data.X).fit(rng=seed, n_jobs=1))
    f, bands = data.f_test[:400], result.get_prediction(data.X_test[:400]).summary_frame(0.1)
    y = np.random.default_rng(seed).normal(f, (datasets.SCENARIOS | datasets.HARD)[name].sigma)
    is_sure = result.inclusion_probs.to_numpy() > 0.9
    return {
        "risk": datasets.relative_excess_risk(result.predict(data.X_test), data),
        "dim right": result.dim == len(data.W),
        "converged": result.converged,
        "seconds": seconds,
        "f": np.mean((bands.mean_ci_lower <= f) & (f <= bands.mean_ci_upper)),
        "y": np.mean((bands.obs_ci_lower <= y) & (y <= bands.obs_ci_upper)),
        "weights": weights_covered(result, data) if name in WITH_WEIGHTS and result.dim else [],
        "sure": is_sure.sum(),
        "false": (is_sure & ~data.W.any(axis=0)).sum(),
    }


def small_fit(seed):
    """300 rows, with one or two indices on a few of 5 to 20 columns, under links and noise that vary with the seed."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, rng.integers(5, 21)))
    f = np.zeros(300)
    for link in rng.choice(LINKS, 1 + seed % 2):
        columns = rng.permutation(X.shape[1])[: rng.integers(1, 4)]
        z = X[:, columns] @ (rng.uniform(0.5, 1, len(columns)) * rng.choice([-1, 1], len(columns)))
        f += link(z / z.std())
    y = f + rng.uniform(0.1, 0.5) * f.std() * rng.normal(size=300)
    result = pacmim.MultiIndex(y, X).fit(rng=seed, n_jobs=1)
    return {"answers": result.convergence[["predictions", "effects"]].all(), "all": result.converged}


def overview(names, seeds):
    fits = measure(default_fit, [(name, seed) for seed in range(seeds) for name in names])
    by_name = fits.groupby("name", sort=False)
    table = by_name.agg({"risk": "median", "dim right": "sum", "converged": "sum"}).join(BEST_PEER)
    note = (
        f"Geometric mean of the ratio to the best peer {geometric_mean(table.risk / table[BEST_PEER.name]):.2f}. "
        f"`dim` is right in {fits['dim right'].sum()} of {len(fits)} fits, and {fits.converged.sum()} converged. "
        f"Of {fits.sure.sum()} columns with inclusion probability above 0.9, {fits['false'].sum()} are false."
    )
    return fits, table.rename_axis("scenario"), note


def scenarios():
    fits, table, note = overview(datasets.SCENARIOS, 10)
    publish("scenarios", table, note)
    risks = measure(default_fit, product(TABLE_1.index, range(25))).groupby("name", sort=False).risk
    publish("table 1", risks.agg(["mean", "max"]).assign(paper=TABLE_1).rename_axis("scenario"))
    weights = measure(default_fit, product(WITH_WEIGHTS, range(20))).weights.sum()
    coverage = {"the regression function": fits.f.mean(), "a new observation": fits.y.mean()}
    coverage[f"a weight ({len(weights)} intervals)"] = np.mean(weights)
    publish("coverage", pd.DataFrame({"covered": coverage}).rename_axis("90% interval for"))


def hard():
    publish("hard", *overview(datasets.HARD, 3)[1:])


def small():
    counts = measure(small_fit, product(range(100)))[["answers", "all"]].sum()
    table = counts.set_axis(["predictions and effects", "structure too"]).to_frame("converged, of 100")
    publish("small", table)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("scenarios", "hard", "small"):
        {"scenarios": scenarios, "hard": hard, "small": small}[part]()
