"""missing="impute": coverage with 30% of a covariate missing at random, and error and cost on real tables with gaps.

python benchmarks/imputation.py [replications] [FOLDER], where FOLDER has gestation.csv and chemyield.csv.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from harness import cpu_time, measure, publish
from scipy.special import expit

import pacmim

ROWS = 300
TRUTHS = {
    "linear": lambda x, z: x + 0.5 * z,
    "curved": lambda x, z: 2 * np.tanh(x + 0.5 * z),
    "even": lambda x, z: 0.5 * x**2 + 0.5 * z,
}
#: The best peer's cross-validated error over the variance of the response, on the same folds.
BEST_PEER = pd.Series({"gestation": 0.7362, "chemyield": 0.2643})


def missing_at_random(name, seed):
    """The effect of x, from 0 to 1, when x is missing more often where the response is high."""
    rng, truth = np.random.default_rng(seed), TRUTHS[name]
    z, idle, own, noise = rng.normal(size=(4, ROWS))
    x = 0.5 * z + np.sqrt(0.75) * own
    y = truth(x, z) + 0.7 * noise
    table = pd.DataFrame({"y": y, "x": np.where(rng.random(ROWS) < expit((y - y.mean()) / y.std() - 1), np.nan, x)})
    target, found = np.mean(truth(1, z) - truth(0, z)), {"share": table.x.isna().mean()}
    for missing in ("impute", "drop"):
        model = pacmim.MultiIndex.from_formula("y ~ .", table.assign(z=z, idle=idle), missing=missing)
        effect = model.fit(chains=2, draws=250, rng=seed, n_jobs=1).contrast({"x": 1}, {"x": 0})
        found[f"{missing}: coverage"] = float(effect.lower < target < effect.upper)
        found[f"{missing}: bias"], found[f"{missing}: se"] = effect.estimate - target, effect.se
    return found


def fold_with_gaps(name, fold):
    """Beside a fit to the same rows with medians and modes in their gaps, which is a complete table of this size."""
    table = pd.read_csv(Path(sys.argv[2], f"{name}.csv"))
    complete = table.fillna(table.median(numeric_only=True)).fillna(table.mode().iloc[0])
    is_held, y, found = np.random.default_rng(0).permutation(len(table)) % 5 == fold, table.iloc[:, 0], {}
    for missing, rows in (("impute", table), ("raise", complete)):

        def fit(rows=rows, missing=missing):
            model = pacmim.MultiIndex.from_formula(f"{y.name} ~ .", rows[~is_held], missing=missing)
            return model.fit(rng=fold, n_jobs=1)

        result, found[f"{missing} seconds"] = cpu_time(fit)
        found[f"{missing} error"] = ((y - result.predict(rows[is_held])) ** 2).sum() / len(y) / y.var(ddof=0)
    return found


if __name__ == "__main__":
    replications = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    runs = measure(missing_at_random, product(TRUTHS, range(replications)))
    publish("missing at random", runs.drop(columns="case").groupby("name").mean(), f"{replications} tables each.")
    if len(sys.argv) > 2:
        totals = measure(fold_with_gaps, product(BEST_PEER.index, range(5))).groupby("name").sum()
        ratios = {
            "error": totals["impute error"],
            "over the best peer's": totals["impute error"] / BEST_PEER,
            "over that with medians": totals["impute error"] / totals["raise error"],
            "CPU over that with medians": totals["impute seconds"] / totals["raise seconds"],
        }
        publish("tables with gaps", pd.DataFrame(ratios).rename_axis("table"))
