"""Simulation-based calibration (Talts and others, 2018) of the whole default fit: search, background and chains.

python benchmarks/calibration.py [REPLICATIONS]

The default's prior is scaled by the data, so it cannot be drawn from. Truths come from a fixed prior of its form.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from harness import measure, publish
from scipy.special import expit
from scipy.stats import kstest

import pacmim
from pacmim._model.kernel import CURVE_TERMS, curve_terms

ROWS, COLUMNS, WAVES = 250, 6, 200


def truth(rng):
    """An index with a smooth link, a Matern 5/2 function, curves and lines, of the variables that are in."""
    is_in, chance = np.zeros(COLUMNS, dtype=bool), rng.beta(2, 1)
    while not (weights := rng.normal(size=COLUMNS) * is_in * (rng.random(COLUMNS) < 0.5)).any():
        is_in = rng.random(COLUMNS) < chance
    weights, link = weights / np.linalg.norm(weights), rng.normal(size=CURVE_TERMS)
    relevance = np.exp(rng.normal(-1, 1.5, COLUMNS)) / COLUMNS * is_in
    waves = np.sqrt(relevance)[:, None] * rng.normal(size=(COLUMNS, WAVES)) / np.sqrt(rng.chisquare(5, WAVES) / 5)
    phases, heights = rng.uniform(0, 2 * np.pi, WAVES), rng.normal(size=WAVES) * np.sqrt(2 / WAVES)
    sizes = np.exp(rng.normal(-1.5, 0.75, (2, COLUMNS))) * is_in
    curves, lines = sizes[0, :, None] * rng.normal(size=(COLUMNS, CURVE_TERMS)), sizes[1] * rng.normal(size=COLUMNS)

    def function(X):
        index = link @ curve_terms((X @ weights)[None])[0]
        additive = np.einsum("jk,jkn->n", curves, curve_terms(X.T)) + X @ lines
        return 1.5 * index + 0.7 * np.cos(X @ waves + phases) @ heights + additive

    return function, is_in


def calibration_fit(family, seed):
    rng = np.random.default_rng(seed)
    X = np.sqrt(0.7) * rng.normal(size=(ROWS, COLUMNS)) + np.sqrt(0.3) * rng.normal(size=(ROWS, 1))
    function, is_in = truth(rng)
    mean = function if family == "continuous" else lambda X: expit(function(X))
    y = rng.normal(mean(X), np.exp(rng.normal(-0.5, 0.3))) if family == "continuous" else rng.binomial(1, mean(X))
    res = pacmim.MultiIndex(y, X).fit(rng=seed, n_jobs=1)

    def rank(rows, weights):
        """Ties, as at an effect of 0, are broken at random."""
        gaps = (res.predict_draws(rows, draws=400, rng=seed) - mean(rows)) @ weights
        return np.mean(gaps < -1e-9) + rng.random() * np.mean(np.abs(gaps) <= 1e-9)

    ends = np.vstack([np.column_stack([np.full(ROWS, value), X[:, 1:]]) for value in (-0.7, 0.7)])
    lower, upper = res.get_prediction(X).conf_int().T
    return {
        "a row's mean": rank(X[:1], np.ones(1)),
        "the average prediction": rank(X, np.full(ROWS, 1 / ROWS)),
        "an effect": rank(ends, np.repeat([-1, 1], ROWS) / ROWS),
        "rows covered": np.mean((lower <= mean(X)) & (mean(X) <= upper)),
        "inclusion": np.asarray(res.inclusion_probs),
        "is in": is_in,
        "background": res.background_share > 0,
    }


if __name__ == "__main__":
    seeds, rows, notes = range(int(sys.argv[1]) if sys.argv[1:] else 100), {}, []
    for family in ("continuous", "binary"):
        fits = measure(calibration_fit, product([family], seeds))
        for name in ("a row's mean", "the average prediction", "an effect"):
            covered = {f"{level:.0%} covers": np.mean(abs(fits[name] - 0.5) < level / 2) for level in (0.5, 0.95)}
            rows[f"{family}: {name}"] = covered | {"p value of uniform ranks": kstest(fits[name], "uniform").pvalue}
        rows[f"{family}: the means of all rows"] = {"95% covers": fits["rows covered"].mean()}
        probs, is_in = np.array(fits.inclusion.sum()), np.array(fits["is in"].sum())
        groups = pd.DataFrame({"said": probs, "true": is_in}).groupby(np.digitize(probs, [0.5, 0.9])).mean()
        shares = ", ".join(f"{said:.2f} against {true:.2f}" for said, true in groups.to_numpy())
        notes.append(f"- {family.capitalize()}: {fits.background.sum()} of {len(fits)} fits; {shares}.")
    heading = "Fits with a background; and mean inclusion against the share that is in, below 0.5, to 0.9 and above:"
    publish("calibration", pd.DataFrame(rows).T, "\n".join([heading, "", *notes]))
