"""Cross-validated loss, convergence and cost of the default fit, for each kind of outcome.

python benchmarks/outcomes.py FOLDER, where FOLDER has the tables as CSV files with the response first.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from harness import cpu_time, geometric_mean, measure, publish
from scipy.special import xlogy

import pacmim

#: The family, and on the same folds the loss of the best of the peers that docs/benchmarks.md lists.
TABLES = {
    "swisslabor": ("binomial", 0.5969),
    "ionosphere": ("binomial", 0.1889),
    "glass": ("multinomial", 0.6397),
    "vehicle": ("multinomial", 0.3895),
    "polinfo": ("ordinal", 1.371),
    "mathlevel": ("ordinal", 1.505),
    "biochemists": ("negbinomial", 1.749),
    "solder": ("negbinomial", 1.438),
    "gbsg": ("cox", 1 - 0.6955),
    "pbc": ("cox", 1 - 0.8425),
}
WITH_GAPS = {"gestation": ("auto", 0.7362), "chemyield": ("auto", 0.2643)}


def discordance(time, event, risk):
    """1 less Harrell's C."""
    pairs = (event[:, None] > 0) & ((time[:, None] < time) | ((time[:, None] == time) & (event == 0)))
    return (np.sign(risk - risk[:, None])[pairs].mean() + 1) / 2


def loss(family, result, held, whole):
    y = held.iloc[:, 0].to_numpy()
    if family == "cox":
        return discordance(y, held.event.to_numpy(), result.predict(held, which="linear").to_numpy())
    mean = result.predict(held)
    if family == "auto":
        return np.mean((y - mean) ** 2) / whole.iloc[:, 0].var(ddof=0)
    if family == "negbinomial":
        return np.mean(2 * (xlogy(y, y / mean) - y + mean))
    own = (
        np.where(y, mean, 1 - mean)
        if family == "binomial"
        else [mean.at[row] for row in zip(held.index, y, strict=True)]
    )
    return -np.log(np.maximum(own, 1e-6)).mean()


def outcome_fold(name, fold):
    family, table = (TABLES | WITH_GAPS)[name][0], pd.read_csv(Path(sys.argv[1], f"{name}.csv"))
    is_held = np.random.default_rng(0).permutation(len(table)) % 5 == fold
    train, response = table[~is_held], "Surv(time, event)" if family == "cox" else table.columns[0]
    model = pacmim.MultiIndex.from_formula(f"{response} ~ .", train, family=family, missing="impute")
    result, seconds = cpu_time(lambda: model.fit(rng=fold, n_jobs=1))
    return {
        "loss": loss(family, result, table[is_held], table),
        "converged": result.convergence[["predictions", "effects"]].all(),
        "share": result.background_share,
        "draws": len(result.trace) // 4,
        "seconds": seconds,
        "plain": plain_seconds(train, result),
    }


def plain_seconds(train, result):
    """Of default fits to the same columns, complete, with each column of the predictor under unit Gaussian noise."""
    predictor, rng = np.reshape(result.predict(which="linear"), (len(train), -1)), np.random.default_rng(0)
    y = train.iloc[:, 0] if result.family == "auto" else predictor[:, 0] + rng.normal(size=len(predictor))
    columns = train.iloc[:, 2 if result.family == "cox" else 1 :].ffill().bfill()
    return predictor.shape[1] * cpu_time(lambda: pacmim.MultiIndex(y, columns).fit(rng=0, n_jobs=1))[1]


def describe(tables):
    fits, best = measure(outcome_fold, product(tables, range(5))).groupby("name", sort=False), pd.DataFrame(tables).T
    table = pd.DataFrame({"family": best[0], "loss": fits.loss.mean(), "/ best peer": fits.loss.mean() / best[1]})
    shares, cost = fits.share.mean().map("{:.0%}".format), fits.seconds.sum() / fits.plain.sum()
    return table.assign(**{"folds converged": fits.converged.sum(), "background": shares, "time / plain": cost})


if __name__ == "__main__":
    pacmim.MultiIndex(np.sin(np.arange(50)), np.arange(50)).fit(draws=20, rng=0)  # imports and tables are not timed
    complete = describe(TABLES)
    mean = geometric_mean(complete["/ best peer"].astype(float))
    note = f"Over the tables without gaps, the geometric mean of the loss is {mean:.3f} of the best peer's."
    publish("outcomes", pd.concat([complete, describe(WITH_GAPS)]).rename_axis("table"), note)
