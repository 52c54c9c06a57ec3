"""Large tables with an index, a product or a step, and small smooth terms, beside BART and LightGBM (Linux).

python benchmarks/large.py
"""

import resource
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
import peers
from harness import cpu_time, measure, publish

import pacmim


def table(n, p, seed, second):
    """The columns, the regression function and the response."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p))
    for j in range(1, p):
        X[:, j] = 0.5 * X[:, j - 1] + 0.75**0.5 * X[:, j]
    f = 2 * np.tanh(X[:, 0] + 0.5 * X[:, 3]) + 0.7 * (X[:, 5] > 0.4 if second == "step" else X[:, 5] * X[:, 8])
    for j in range(12):
        f += 0.12 * np.sin((1 + j / 12) * X[:, j] + 0.6 * X[:, (3 * j + 2) % 15] + j)
    return X, f, f + 0.7 * rng.standard_normal(n)


def _race(n, p, second, method):
    (X, _, y), (new, f, _) = table(n, p, 0, second), table(5000, p, 1, second)
    pacmim.MultiIndex(y[:200], X[:200, :5]).fit("map", rng=0)  # imports and tables are not timed
    result, seconds = cpu_time(lambda: pacmim.MultiIndex(y, X).fit(method, rng=0, n_jobs=1))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    trees, boosting = cpu_time(lambda: peers.boosting(X, y, 0))
    is_sampled = method == "mcmc"
    return {
        "excess risk / LightGBM's": np.mean((result.predict(new) - f) ** 2) / np.mean((trees.predict(new) - f) ** 2),
        "time / LightGBM": seconds / boosting,
        "time / BART": seconds / cpu_time(lambda: peers.bart(X, y, 0))[1] if is_sampled else np.nan,
        "predictions converged": result.convergence["predictions"] if is_sampled else "",
        "peak GB": peak,
    }


def large_race(n, p, second, method):
    with ProcessPoolExecutor(1) as fresh:
        return fresh.submit(_race, n, p, second, method).result()


if __name__ == "__main__":
    cases = [(50_000, 15, "product", "mcmc"), (50_000, 15, "step", "mcmc"), (10**6, 20, "product", "map")]
    labels = [f"{n:,} by {p}, {second}, {method}" for n, p, second, method in cases]
    publish("large", measure(large_race, cases).drop(columns=["name", "case"]).set_index(pd.Index(labels, name="fit")))
