"""Blocks on real tables: a mixture of pollutants, and near-infrared spectra.

Run: python benchmarks/blocks.py FOLDER [--replications 60]. The folder holds telomere.csv and tecator.csv.
"""

import argparse
from pathlib import Path

import harness
import numpy as np
import pandas as pd
from scipy.optimize import nnls

import pacmim

EXPOSURES = "pcb|dioxin|furan"
ADJUSTED = "age + male + bmi + edu + race + log_cotinine + wbc + lymph + mono + neut + eos + baso"
#: The overall effect, with its standard error: by `lm`, and by least squares with weights from 0.
REFERENCES = {"free": "0.050 (0.023)", "positive": "0.080 (0.016)"}
TRUTHS = {
    "none": ({"furan1": 1}, lambda z: 0 * z),
    "two columns, straight": ({"furan1": 2, "pcb126": 1}, lambda z: 0.05 * z),
    "all columns, levelling off": (None, lambda z: 0.06 * np.tanh(1.5 * z)),
    "five columns, falling past a threshold": (
        {"pcb153": 3, "pcb180": 2, "dioxin1": 2, "furan3": 1, "pcb169": 1},
        lambda z: -0.025 * np.logaddexp(0, 3 * z),
    ),
}


def mixture(table, weights, others, **options):
    formula = f'log_ltl ~ index(matches("{EXPOSURES}"), weights="{weights}", name="pops") + {others}'
    return pacmim.MultiIndex.from_formula(formula, table, **options)


def overall(res):
    return res.mixture_effect(quantiles=0.75, reference=0.25).iloc[0]


def telomere(weights):
    model = mixture(pd.read_csv(FOLDER / "telomere.csv"), weights, ADJUSTED, keep="pops")
    res, seconds = harness.cpu_time(lambda: model.fit(rng=0, n_jobs=1))
    effect, found = overall(res), res.index_weights().set_index("variable")
    return {
        "upper less lower quartile": f"{effect.estimate:.3f} ({effect.se:.3f})",
        "reference": REFERENCES[weights],
        **{name: f"{found.estimate[name]:.2f} ({found.se[name]:.2f})" for name in ("furan1", "pcb126")},
        "converged": bool(res.converged),
        "CPU seconds": seconds,
    }


def known_truth(name, seed):
    table, (shares, link) = pd.read_csv(FOLDER / "telomere.csv"), TRUTHS[name]
    X = table.filter(regex=EXPOSURES)
    weights = pd.Series(shares or 1, X.columns).fillna(0) / X.std()
    ends = X.quantile([0.25, 0.75], interpolation="lower")
    z, at_ends = ((((each - X.mean()) @ weights) / (X @ weights).std()).to_numpy() for each in (X, ends))
    noise = np.random.default_rng([seed, list(TRUTHS).index(name)]).normal(0, 0.2, len(table))
    table["log_ltl"] = link(z) - 0.0075 * table.age - 0.03 * table.male + noise
    truth = np.diff(link(at_ends))[0]

    model = mixture(table, "positive", "age + male + bmi", keep="pops")
    effect = overall(model.fit(chains=2, draws=200, rng=seed, n_jobs=1))
    others = pd.get_dummies(table[["age", "male", "bmi"]]).assign(square=table.age**2).to_numpy(float)
    both = np.column_stack([X, table.log_ltl])
    both = both - others @ np.linalg.lstsq(others, both)[0]
    gap, (free, squares, *_) = np.diff(ends, axis=0)[0], np.linalg.lstsq(both[:, :-1], both[:, -1])
    variance = (
        squares[0] / (len(X) - len(gap) - others.shape[1]) * gap @ np.linalg.solve(both.T[:-1] @ both[:, :-1], gap)
    )
    signed = min(((nnls(sign * both[:, :-1], both[:, -1]), sign) for sign in (1, -1)), key=lambda each: each[0][1])
    return {
        "coverage": bool(effect.lower <= truth <= effect.upper),
        "coverage, lm": bool(abs(gap @ free - truth) <= 1.96 * variance**0.5),
        "RMSE": (effect.estimate - truth) ** 2,
        "RMSE, lm": (gap @ free - truth) ** 2,
        "RMSE, one sign": (signed[1] * gap @ signed[0][0] - truth) ** 2,
    }


def tecator(dropped):
    """`dropped` is a row's number, or 0 for none. Only the whole table's fit has the default length."""
    table = pd.read_csv(FOLDER / "tecator.csv")
    train, test = table[:172].drop(index=dropped - 1, errors="ignore"), table[172:215]
    model = pacmim.MultiIndex.from_formula('fat ~ index(matches("^V"), weights="smooth", name="spectrum")', train)
    res, seconds = harness.cpu_time(lambda: model.fit(draws=500 if dropped else None, rng=dropped, n_jobs=1))
    return {
        "RMSE on rows 173-215": np.sqrt(np.mean((res.predict(test) - test.fat) ** 2)),
        "weights": res.index_weights().pivot(index="variable", columns="index").estimate.to_numpy().T,
        "converged": bool(res.converged) if not dropped else "",
        "CPU seconds": seconds,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--replications", type=int, default=60)
    arguments = parser.parse_args()
    FOLDER, count = arguments.folder, arguments.replications

    found = harness.measure(telomere, [(weights,) for weights in REFERENCES])
    harness.publish("telomere", found.drop(columns="case").set_index("name").rename_axis("weights"))

    found = harness.measure(known_truth, [(name, seed) for name in TRUTHS for seed in range(count)]).drop(
        columns="case"
    )
    means = pd.concat([found, found.assign(name="all")]).groupby("name", sort=False).mean()
    means[means.filter(like="RMSE").columns] **= 0.5
    harness.publish("mixture", means.rename_axis("truth"), f"{count} replications of each.")

    found = harness.measure(tecator, [(row,) for row in (0, 1, 44, 140)])
    weights = found.pop("weights")
    for k in range(min(map(len, weights))):
        found[f"index {k + 1}, correlation"] = [np.corrcoef(own[k], weights[0][k])[0, 1] for own in weights]
    harness.publish(
        "tecator",
        found.drop(columns="case").replace({"name": {0: "none"}}).set_index("name").rename_axis("row dropped"),
    )
