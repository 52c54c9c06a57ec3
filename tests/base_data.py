"""The table that most tests of inputs and results start from, and a quick way to fit it."""

import warnings

import numpy as np
import pandas as pd

import pacmim


def base_table(n=200, seed=0):
    """y = sin(2 x1 + x2) + 0.1 N(0, 1), with four more uniform columns and a factor that do not matter."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(-1, 1, (n, 6)), columns=[f"x{j}" for j in range(1, 7)])
    table.insert(0, "y", np.sin(2 * table.x1 + table.x2) + 0.1 * rng.normal(size=n))
    return table.assign(g=rng.choice(["lo", "mid", "hi"], n))


def quick_fit(model, **options):
    """Chains too short to converge, without the warning that says so."""
    with warnings.catch_warnings(action="ignore", category=pacmim.ConvergenceWarning):
        return model.fit(**{"chains": 2, "draws": 100, "warmup": 60, "rng": 0, "n_jobs": 1} | options)


def diffuse_table(n=400, seed=0):
    """`f` is a strong index in x1 to x3, and a smooth remainder in x1 to x6. The other six columns are idle."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 12))
    remainder = np.cos(X[:, :6] @ rng.normal(0, 0.5, (6, 30)) + rng.uniform(0, 7, 30)) @ rng.normal(size=30)
    f = 2 * np.tanh((X[:, 0] + X[:, 1] - X[:, 2]) / 3**0.5) + 0.5 * remainder / remainder.std()
    return pd.DataFrame(X, columns=[f"x{j}" for j in range(1, 13)]).assign(y=f + 0.3 * rng.normal(size=n)), f
