"""How often certificates hold and how tight they are, for each kind of outcome.

python benchmarks/certificates.py [REPLICATIONS]. One model of each kind is fitted, and certified on many held-out
samples. Its true risk is that on 100,000 more rows, whose times are not censored.
"""

import sys

import numpy as np
import pandas as pd
from harness import measure, publish
from scipy.special import expit

import pacmim

TRAINING, HELD_OUT, TRUTH, TIME = 600, 2000, 100_000, 0.7
#: The formula, and the options of the model and of the certificate.
KINDS = {
    "counts, clip 9": ("count ~ a + b", {"family": "poisson"}, {"clip": 9}),
    "yes or no, Brier": ("hit ~ a + b", {}, {}),
    "yes or no, error rate": ("hit ~ a + b", {}, {"loss": "error"}),
    "three classes, Brier": ("kind ~ a + b", {"family": "ordinal"}, {}),
    "censored times, Brier": ("Surv(time, event) ~ a + b", {}, {"times": TIME}),
    "groups of 1 to 7 rows, clip 4": ("y ~ a + b + (1 | g)", {"family": "gaussian"}, {"clip": 4}),
    "sampling weights, Brier": ("hit ~ a + b", {"sample_weights": "w"}, {}),
}


def draw(n, rng, is_survey=False):
    a, b = rng.uniform(-1.5, 1.5, (2, 2 * n))
    f, g = 1.5 * a + np.sin(2 * b), np.repeat(np.arange(2 * n), rng.integers(1, 8, 2 * n))[: 2 * n]
    death, end = rng.exponential(np.exp(-f)), rng.exponential(3, 2 * n)
    table = pd.DataFrame({"a": a, "b": b, "g": g + rng.integers(10**12), "death": death}).assign(
        y=f + 0.5 * rng.normal(size=2 * n)[g] + 0.5 * rng.normal(size=2 * n),
        count=rng.poisson(np.exp(f / 2)),
        hit=rng.binomial(1, expit(2 * f)),
        kind=np.digitize(2 * f + rng.logistic(size=2 * n), [-1.5, 1.5]),
        time=np.minimum(death, end),
        event=death < end,
    )
    table["w"] = np.where(table.hit, 1, 3)
    return (table[rng.random(2 * n) < 1 / table.w] if is_survey else table)[:n]


def true_risk(res, table, options):
    if "times" in options:
        return np.mean(((table.death <= TIME) - res.predict(table, which="risk", times=TIME).iloc[:, 0]) ** 2)
    y, predicted = table[res.model.endog_names].to_numpy(), res.predict(table, re_form="marginal").to_numpy()
    if predicted.ndim == 2:
        return np.mean(((np.eye(3)[y] - predicted) ** 2).sum(axis=1))
    predicted = predicted > 0.5 if "loss" in options else predicted
    return np.minimum((y - predicted) ** 2, options.get("clip", 1)).mean()


def certificates(number, replications):
    (formula, model, options), rng = list(KINDS.values())[number], np.random.default_rng(number)
    is_survey = "sample_weights" in model
    res = pacmim.MultiIndex.from_formula(formula, draw(TRAINING, rng, is_survey), **model).fit("map", rng=0)
    risk = true_risk(res, draw(TRUTH, rng), options)
    found = [res.certify(draw(HELD_OUT, rng, is_survey), **options) for _ in range(replications)]
    bounds = np.array([each.value for each in found])
    return {
        "true risk": risk,
        "a constant's": np.median([each.terms["constant_risk"] for each in found]),
        "median bound": np.median(bounds),
        "bound / risk": np.median(bounds) / risk,
        "held": np.mean(bounds >= risk),
    }


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    table = measure(certificates, [(number, count) for number in range(len(KINDS))]).drop(columns=["name", "case"])
    note = f"Each row is of {count} samples of {HELD_OUT:,} held-out rows, with delta 0.05."
    publish("certificates", table.set_axis(pd.Index(KINDS, name="outcome and loss")), note)
