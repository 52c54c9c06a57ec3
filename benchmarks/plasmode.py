"""Real columns and residuals under a known regression function: do intervals and inclusion mean what they say?

python benchmarks/plasmode.py FOLDER effects|treatment [SEEDS ...], with FOLDER as for real.py, and a number of seeds
for each family in turn. A table's response lends only its residuals' shape, and half of its other columns matter.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from harness import cpu_time, geometric_mean, measure, publish
from scipy.special import expit
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor

import pacmim

ROWS, TABLES = 400, ["auto", "concrete", "hitters", "abalone"]
CURVES = [np.tanh, lambda z: np.sin(1.5 * z), lambda z: np.maximum(z, 0), lambda z: np.exp(-(z**2)), lambda z: z]
TREATMENT = 0.3  # its effect on a predictor of variance 1
#: From that predictor to what effects are taken of: a mean, a probability, a rate, or survival at time 1.
MEANS = {
    "continuous": lambda f: f,
    "binary": lambda f: expit(1.5 * f),
    "count": lambda f: np.exp(0.7 + 0.5 * f),
    "survival": lambda f: np.exp(-0.7 * np.exp(0.8 * f)),
}


def scorer(table, active, rng):
    """A function that gives the active columns as standard scores. A factor's levels get random ones."""
    factors = [sorted(table[name].unique()) if table[name].dtype.kind not in "if" else None for name in active]
    codes = [levels and dict(zip(levels, rng.normal(size=len(levels)), strict=True)) for levels in factors]

    def raw(rows):
        columns = [rows[name].map(own) if own else rows[name] for name, own in zip(active, codes, strict=True)]
        return np.column_stack(columns).astype(float)

    centre, spread = raw(table).mean(axis=0), raw(table).std(axis=0)
    return lambda rows: np.clip((raw(rows) - centre) / spread, -3, 3)


def linear(Z, rng):
    weights = rng.normal(size=Z.shape[1])
    return lambda Z: Z @ weights


def index(Z, rng):
    weights = rng.normal(size=Z.shape[1])
    weights /= (Z @ weights).std()
    return lambda Z: np.tanh(Z @ weights) + 0.3 * (Z @ weights) ** 2


def additive(Z, rng):
    weights, shapes = rng.normal(size=Z.shape[1]), rng.integers(len(CURVES), size=Z.shape[1])
    return lambda Z: sum(weights[j] * CURVES[k](Z[:, j]) for j, k in enumerate(shapes))


def smooth(Z, rng):
    waves = rng.normal(size=(Z.shape[1], 40)) * rng.uniform(0.3, 1.5, (Z.shape[1], 1)) / np.sqrt(Z.shape[1])
    phases, weights = rng.uniform(0, 2 * np.pi, 40), rng.normal(size=40)
    return lambda Z: np.cos(Z @ waves + phases) @ weights


def trees(Z, rng):
    boosting = GradientBoostingRegressor(n_estimators=15, learning_rate=0.3, random_state=0)
    return boosting.fit(Z, smooth(Z, rng)(Z)).predict


TRUTHS = {truth.__name__: truth for truth in (linear, index, additive, smooth, trees)}


def draw(name, truth, seed):
    """The predictors, their function with variance 1, the columns that it reads, scaled noise, and the generator."""
    rng = np.random.default_rng([seed, list(TRUTHS).index(truth)])
    real = pd.read_csv(Path(sys.argv[1], f"{name}.csv")).dropna().sample(frac=1, random_state=rng).head(ROWS)
    response, table = real.iloc[:, 0].to_numpy(), real.iloc[:, 1:].reset_index(drop=True)
    table = table.loc[:, table.nunique() > 1]
    table = table.set_axis([f"x{j}" for j in range(table.shape[1])], axis=1)
    table = table.astype({column: str for column in table if table[column].dtype.kind not in "if"})
    forest = RandomForestRegressor(40, min_samples_leaf=3, oob_score=True, random_state=0)
    noise = rng.permutation(response - forest.fit(pd.get_dummies(table), response).oob_prediction_)
    active = list(rng.choice(table.columns, max(2, table.shape[1] // 2), replace=False))
    scores = scorer(table, active, rng)
    shape = TRUTHS[truth](scores(table), rng)
    centre, size = shape(scores(table)).mean(), shape(scores(table)).std()
    noise = (noise - noise.mean()) / noise.std() * np.sqrt(1 / rng.uniform(0.3, 0.85) - 1)
    return table, lambda rows: (shape(scores(rows)) - centre) / size, active, noise, rng


def model(family, table, predictor, noise, rng, **options):
    """With the keywords of its questions."""
    mean = MEANS[family](predictor)
    if family == "survival":
        time, end = rng.exponential(-1 / np.log(mean)), rng.exponential(4, len(table))
        table = table.assign(time=np.minimum(time, end), event=time <= end)
        asked = {"which": "survival", "times": 1}
        return pacmim.MultiIndex.from_formula("Surv(time, event) ~ .", table, **options), asked
    draws = {
        "continuous": lambda: mean + noise,
        "binary": lambda: rng.binomial(1, mean),
        "count": lambda: rng.poisson(mean),
    }
    return pacmim.MultiIndex.from_formula("y ~ .", table.assign(y=draws[family]()), **options), {}


def plasmode_effects(family, name, truth, seed):
    table, f, active, noise, rng = draw(name, truth, seed)
    unfitted, asked = model(family, table, f(table), noise, rng)
    res, seconds = cpu_time(lambda: unfitted.fit(rng=seed, n_jobs=1))
    effects, fitted, mean = res.effects(**asked), res.get_prediction(table, **asked), MEANS[family](f(table))
    ends = [
        [MEANS[family](f(table.assign(**{variable: value}))).mean() for value in values]
        for variable, *values in effects[["variable", "from", "to"]].to_numpy()
    ]
    effects = effects[["change", "se", "lower", "upper", "inclusion"]].assign(
        true=np.diff(ends)[:, 0], active=effects.variable.isin(active)
    )
    lower, upper = fitted.conf_int().reshape(-1, 2).T
    return {
        "truth": truth,
        "effects": effects.to_dict("list"),
        "risk": np.mean((fitted.predicted_mean.ravel() - mean) ** 2) / mean.var(),
        "function covered": np.mean((lower <= mean) & (mean <= upper)),
        "converged": res.convergence[["predictions", "effects"]].all(),
        "background": res.background_share,
        "seconds": seconds,
    }


def plasmode_treatment(family, name, truth, seed):
    """A treatment whose odds follow the regression function, and so are confounded by all that matters."""
    table, f, _, noise, rng = draw(name, truth, seed)
    table["treated"] = rng.binomial(1, expit(f(table)))
    unfitted, asked = model(family, table, f(table) + TREATMENT * table.treated, noise, rng, keep="treated")
    found = unfitted.fit(rng=seed, n_jobs=1).contrast({"treated": 1}, {"treated": 0}, **asked)
    true = np.mean(MEANS[family](f(table) + TREATMENT) - MEANS[family](f(table)))
    return {"covered": np.all((found["lower"] <= true) & (true <= found["upper"]))}


def effect_figures(fits):
    """The interval score (Gneiting and Raftery, 2007) charges for width and for misses."""
    rows = pd.concat(pd.DataFrame(own).assign(truth=truth) for own, truth in fits[["effects", "truth"]].to_numpy())
    miss = np.maximum(rows.lower - rows.true, rows.true - rows.upper).clip(lower=0)
    rows["covered"], is_clear = miss < 1e-9, (rows.lower > 1e-9) | (rows.upper < -1e-9)
    return {
        "Effects covered": rows.covered.mean(),
        "Those that are not 0": rows.covered[rows.active].mean(),
        "Those under the worst truth": rows[rows.active].groupby("truth").covered.mean().min(),
        "The function covered": fits["function covered"].mean(),
        "Interval score": (rows.upper - rows.lower + 40 * miss).mean(),
        "Brier score of inclusion": ((rows.inclusion - rows.active) ** 2).mean(),
        "Inclusion under 0.9 where the interval excludes 0": (rows.inclusion[is_clear] < 0.9).mean(),
        "Risk": geometric_mean(fits.risk),
        "Converged": fits.converged.mean(),
        "Fits": len(fits),
    }


def treatment_figures(fits):
    return {"A kept treatment's contrast covered": fits.covered.mean(), "Fits": len(fits)}


STUDIES = {"effects": (plasmode_effects, effect_figures), "treatment": (plasmode_treatment, treatment_figures)}

if __name__ == "__main__":
    (run, figures), columns = STUDIES[sys.argv[2]], {}
    for family, seeds in zip(MEANS, sys.argv[3:] or [10] * len(MEANS), strict=False):
        columns[family] = figures(measure(run, product([family], TABLES, TRUTHS, range(int(seeds)))))
    publish(f"plasmode {sys.argv[2]}", pd.DataFrame(columns))
