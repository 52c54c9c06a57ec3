"""Single rows' effects of a treatment, against stochtree's Bayesian causal forest.

python benchmarks/row_effects.py [TABLES OF EACH KIND]
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from harness import geometric_mean, measure, publish
from scipy.special import expit
from stochtree import BCFModel

import pacmim

ROWS, COLUMNS = 500, 8
EFFECTS = {
    "line": lambda x: 1 + 0.5 * x[0],
    "curve": lambda x: 0.5 + np.tanh(x[0] + x[2]),
    "step": lambda x: 0.5 + (x[2] > 0),
    "product": lambda x: 1 + 0.7 * x[1] * x[7],
}


def simulate(effect, design, seed):
    rng = np.random.default_rng([seed, list(EFFECTS).index(effect), design == "trial"])
    x = rng.normal(size=(COLUMNS, ROWS))
    x[7] = x[7] > 0
    untreated, truth = x[0] + np.sin(1.5 * x[1]) + 0.5 * np.abs(x[3]), EFFECTS[effect](x)
    treated = rng.binomial(1, 0.5 if design == "trial" else 0.05 + 0.9 * expit(untreated - 0.4 + 0.5 * x[4]), ROWS)
    return x, treated, untreated + treated * truth + rng.normal(size=ROWS), truth


def row_effects(effect, design, seed):
    x, treated, y, truth = simulate(effect, design, seed)
    res = pacmim.MultiIndex(y, pd.DataFrame(x.T).add_prefix("x").assign(t=treated), keep="t").fit(rng=seed, n_jobs=1)
    own = res.contrast({"t": 1}, {"t": 0}, per_row=True)
    forest, options = BCFModel(), {"num_threads": 1, "random_seed": seed}
    known = np.full(ROWS, 0.5) if design == "trial" else None
    forest.sample(x.T, 1.0 * treated, y, known, num_gfr=10, num_burnin=100, num_mcmc=400, general_params=options)
    draws = np.reshape(forest.tau_hat_train, (ROWS, -1))
    lower, upper = np.quantile(draws, [0.025, 0.975], axis=1)
    return {
        "design": design,
        "RMSE": np.sqrt(np.mean((own.estimate - truth) ** 2)),
        "BCF's RMSE": np.sqrt(np.mean((draws.mean(axis=1) - truth) ** 2)),
        "covered": np.mean((own.lower <= truth) & (truth <= own.upper)),
        "BCF covered": np.mean((lower <= truth) & (truth <= upper)),
    }


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 5
    found = measure(row_effects, product(EFFECTS, ("trial", "confounded"), range(count)))
    table = found.drop(columns=["name", "design", "case"]).groupby(found.name + ", " + found.design, sort=False).mean()
    ratio = geometric_mean(found.RMSE / found["BCF's RMSE"])
    table.loc["all"] = table.mean()
    note = f"Each row is of {count} tables. The geometric mean of the ratio of the errors is {ratio:.2f}."
    publish("row effects", table.rename_axis("effect, design"), note)
