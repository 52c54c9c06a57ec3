"""Whether wrong noise invents structure, and each family against LightGBM on that family's loss.

python benchmarks/robustness.py
"""

from itertools import product

import numpy as np
import pandas as pd
import peers
from harness import measure, publish
from scipy.special import expit, ndtri

import pacmim

SIGMA = 0.3
NOISES = {
    "clean": lambda rng, X: rng.normal(size=300),
    "t3": lambda rng, X: rng.standard_t(3, 300),
    "growing with a column": lambda rng, X: np.exp(0.5 * X[:, 4]) * rng.normal(size=300),
    "one outlier of 50 sigma": lambda rng, X: rng.normal(size=300) + 50 * (np.arange(300) == 0),
    "60 groups of 5": lambda rng, X: rng.normal(size=60).repeat(5) + 0.5 * rng.normal(size=300),
    "5% gross outliers": lambda rng, X: rng.normal(size=300) + rng.uniform(15, 50, 300) * (np.arange(300) < 15),
}
PURE = {"Gaussian": (150, 80, "normal", 0), "log-normal": (300, 10, "lognormal", 0), "t3": (300, 10, "standard_t", 3)}


def truth(X):
    z = (X[:, 0] + X[:, 1] - X[:, 2]) / 3**0.5
    return np.sin(1.5 * z) + 0.5 * z


def one_index(noise, seed):
    rng = np.random.default_rng(seed)
    X, new = rng.normal(size=(300, 10)), rng.normal(size=(2000, 10))
    groups = np.arange(300) // 5 if "groups" in noise else None
    X = X if groups is None else X[groups]
    model = pacmim.MultiIndex(truth(X) + SIGMA * NOISES[noise](rng, X), X, groups=groups)
    result = model.fit(rng=seed, n_jobs=1)
    is_right = result.dim == 1 and result.inclusion_probs.iloc[3:].max() <= 0.9
    return {"right": is_right, "risk": np.mean((result.predict(new) - truth(new)) ** 2)}


def pure_noise(distribution, seed):
    rng, (n, p, method, parameter) = np.random.default_rng(seed), PURE[distribution]
    result = pacmim.MultiIndex(getattr(rng, method)(parameter, size=n), rng.normal(size=(n, p))).fit(rng=seed, n_jobs=1)
    return {"right": result.dim == 0 and result.inclusion_probs.max() <= 0.9}


def family_losses(name, seed):
    """Each method's expected loss above the truth's."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(21_000, 10))
    f, family, options = truth(X), name, {}
    if name == "student":
        y, best, options = f + SIGMA * rng.standard_t(3, len(f)), f, {"objective": "huber"}
    elif name == "binomial":
        y, best, options = 1.0 * (rng.random(len(f)) < expit(2 * f)), expit(2 * f), {"objective": "binary"}
    elif name == "negbinomial":
        y, best, options = 1.0 * rng.negative_binomial(3, 3 / (3 + np.exp(f))), np.exp(f), {"objective": "poisson"}
    else:
        y, best, family = rng.normal(f, SIGMA), f + SIGMA * ndtri(0.9), pacmim.Quantile(0.9)
        options = {"objective": "quantile", "alpha": 0.9}
    loss = {
        "student": lambda m: 2 * np.log1p(((y - m) / SIGMA) ** 2 / 3),
        "binomial": lambda m: -np.log(np.where(y > 0, m, 1 - m)),
        "negbinomial": lambda m: (y + 3) * np.log(m + 3) - y * np.log(m),
        "quantile": lambda m: (y - m) * (0.9 - (y < m)),
    }[name]
    fits = {
        "pacmim": pacmim.MultiIndex(y[:1000], X[:1000], family=family).fit(rng=seed, n_jobs=1),
        "LightGBM": peers.boosting(X[:1000], y[:1000], seed, **options),
    }
    return {method: (loss(fit.predict(X)) - loss(best))[1000:].mean() for method, fit in fits.items()}


if __name__ == "__main__":
    losses = measure(family_losses, product(["student", "binomial", "negbinomial", "quantile"], range(2)))
    publish("families", losses.groupby("name", sort=False)[["pacmim", "LightGBM"]].mean().rename_axis("family"))
    fits = measure(one_index, [(noise, seed) for seed in range(20) for noise in NOISES]).groupby("name", sort=False)
    table = pd.DataFrame(
        {"right, of 20": fits.right.sum(), "risk / clean": fits.risk.mean() / fits.risk.mean()["clean"]}
    )
    nothing = measure(pure_noise, product(PURE, range(20))).groupby("name", sort=False).right.sum()
    table = pd.concat([table, nothing.rename("pure {}".format).to_frame("right, of 20")])
    publish("robustness", table.rename_axis("noise"))
