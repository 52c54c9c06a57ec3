"""Whether 95% intervals cover a known effect: under confounding, random slopes, sampling weights and gaps.

python benchmarks/intervals.py
"""

from itertools import product

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from harness import measure, publish
from scipy.special import expit

import pacmim

ROWS, TABLES = 300, 200


def confounded(rng):
    """A weak effect of a treatment whose odds depend strongly on what also moves the response."""
    table = pd.DataFrame(rng.normal(size=(ROWS, 8))).add_prefix("z")
    table["x"] = 1.0 * (rng.random(ROWS) < expit(1.5 * (table.z0 + table.z1 - table.z2)))
    table["y"] = 0.15 * table.x + table.z0 + 0.5 * table.z1 - 0.2 * table.z2 + rng.normal(size=ROWS)
    peer = smf.ols("y ~ x + z0 + z1 + z2", table).fit()
    return pacmim.MultiIndex.from_formula("y ~ .", table, keep=["x"]), 0.15, peer.bse["x"]


def random_slopes(rng):
    """The typical group's slope. With one design in every group, the mean of their own slopes is efficient."""
    g, x, z = np.arange(ROWS) // 10, np.arange(ROWS) % 10 / 4.5 - 1, rng.normal(size=ROWS)
    intercepts, slopes = rng.multivariate_normal([0, 1], [[1, 0.2], [0.2, 0.25]], ROWS // 10)[g].T
    table = pd.DataFrame({"g": g, "x": x, "z": z, "y": intercepts + slopes * x + 0.5 * rng.normal(size=ROWS)})
    own = np.polyfit(x[:10], table.y.to_numpy().reshape(-1, 10).T, 1)[0]
    model = pacmim.MultiIndex.from_formula("y ~ x + z + (1 + x | g)", table.assign(y=table.y + np.tanh(z)))
    return model, 1, own.std(ddof=1) / len(own) ** 0.5


def informative_weights(rng):
    """Units are sampled by their noise, in a way that steepens the slope."""
    x, z, noise = rng.normal(size=(3, 2 * ROWS))
    chance = 0.15 + 0.7 * expit(2 * x * noise)
    table = pd.DataFrame({"y": x + 0.5 * z + noise, "x": x, "z": z, "w": 1 / chance})[rng.random(2 * ROWS) < chance]
    peer = smf.wls("y ~ x + z", table, weights=table.w).fit(cov_type="HC1")
    return pacmim.MultiIndex.from_formula("y ~ x + z", table, sample_weights="w"), 1, peer.bse["x"]


def gaps(rng):
    """x is missing in 30% of the rows, more often where the response is high."""
    z, idle, own, noise = rng.normal(size=(4, ROWS))
    x = 0.5 * z + np.sqrt(0.75) * own
    y = 2 * np.tanh(x + 0.5 * z) + 0.7 * noise
    x[rng.random(ROWS) < expit((y - y.mean()) / y.std() - 1)] = np.nan
    table = pd.DataFrame({"y": y, "x": x, "z": z, "idle": idle})
    truth = 2 * np.mean(np.tanh(1 + 0.5 * z) - np.tanh(0.5 * z))
    return pacmim.MultiIndex.from_formula("y ~ .", table, missing="impute"), truth, np.nan


DESIGNS = {
    "`keep`": confounded,
    "random slopes": random_slopes,
    "`sample_weights`": informative_weights,
    '`missing="impute"`': gaps,
}


def interval(name, seed):
    model, truth, peer_error = {each.__name__: each for each in DESIGNS.values()}[name](np.random.default_rng(seed))
    effect = model.fit(chains=2, draws=250, rng=seed, n_jobs=1).contrast({"x": 1}, {"x": 0}, re_form="typical")
    return {
        "covered": float(effect.lower < truth < effect.upper),
        "bias": effect.estimate - truth,
        "standard error": effect.se,
        "width / a correct linear model's": (effect.upper - effect.lower) / (2 * 1.96 * peer_error),
    }


if __name__ == "__main__":
    runs = measure(interval, product([each.__name__ for each in DESIGNS.values()], range(TABLES)))
    table = runs.drop(columns="case").groupby("name", sort=False).mean()
    publish("intervals", table.set_axis(pd.Index(DESIGNS, name="with")))
