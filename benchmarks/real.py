"""Cross-validated error, coverage, convergence and cost of the default fit on real tables.

python benchmarks/real.py FOLDER [folds] [trust], where FOLDER has the tables as CSV files with the response first.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import peers
from harness import cpu_time, geometric_mean, measure, publish

import pacmim
from pacmim._results.mixing import r_hat_and_ess

#: On the same folds, the error of the best of the peers that docs/benchmarks.md lists.
BEST_PEER = pd.Series(
    {
        "auto": 0.126,
        "hitters": 0.399,
        "yacht": 0.00185,
        "eyedata": 0.357,
        "tecator": 0.00865,
        "energy": 0.00188,
        "concrete": 0.0743,
        "abalone": 0.427,
        "kin8nm": 0.0646,
    }
)
LONGER = 20


def split(name, fold):
    """The model of the training rows, the held rows, and the whole table's response."""
    table = pd.read_csv(Path(sys.argv[1], f"{name}.csv")).dropna()
    is_held = np.random.default_rng(0).permutation(len(table)) % 5 == fold
    return pacmim.MultiIndex.from_formula(f"{table.columns[0]} ~ .", table[~is_held]), table[is_held], table.iloc[:, 0]


def real_fold(name, fold):
    model, held, response = split(name, fold)
    result, seconds = cpu_time(lambda: model.fit(rng=fold, n_jobs=1))
    y, bands, diagnostics = held.iloc[:, 0], result.get_prediction(held).summary_frame(0.1), result.diagnostics
    return {
        "errors": ((y - bands["mean"]) ** 2).to_numpy() / response.var(ddof=0),
        "means": bands["mean"].to_numpy(),
        "covered": y.between(bands.obs_ci_lower, bands.obs_ci_upper).to_numpy(),
        "converged": result.convergence[["predictions", "effects"]].all(),
        "share": result.background_share,
        "ess": diagnostics.ess_bulk[diagnostics.aspect == "predictions"].median(),
        "draws": len(result.trace) // 4,
        "seconds": seconds,
    }


def default_bart(name):
    model = split(name, 0)[0]
    return {"seconds": cpu_time(lambda: peers.bart(model.exog, model.endog, 0))[1]}


def long_bart(name):
    model = split(name, 0)[0]
    rows = np.linspace(0, len(model.endog) - 1, 10).astype(int)
    fitted, seconds = cpu_time(lambda: peers.long_bart(model.exog, model.endog, 0, rows))
    return {"rate": np.median(r_hat_and_ess(fitted)[1]) / seconds}


def trust(name):
    """Differences of the held rows' predictions and of the effects, in their own Monte Carlo errors."""
    model, held, _ = split(name, 0)

    def answers(**options):
        result = model.fit(n_jobs=1, **options)
        predicted, effects = result.get_prediction(held).summary_frame(mcse=True), result.effects(mcse=True)
        return result, (predicted["mean"], predicted.mcse), (effects.change, effects.mcse)

    def root_mean_square(one, other):
        return float(np.sqrt((((one[0] - other[0]) ** 2) / (one[1] ** 2 + other[1] ** 2)).mean()))

    result, *first = answers(rng=0)
    if not result.convergence[["predictions", "effects"]].all():
        return {}
    second, long = answers(rng=1)[1:], answers(rng=2, draws=LONGER * len(result.trace) // 4, warmup=LONGER * 56)[1:]
    others = {"another seed": second, f"a run {LONGER} times as long": long}
    return {
        f"{what}: {label}": root_mean_square(first[k], other[k])
        for k, what in enumerate(["predictions", "effects"])
        for label, other in others.items()
    }


def describe(fits):
    covered = np.array(fits.covered.sum())[np.argsort(fits.means.sum())]
    return {
        "error": np.mean(fits.errors.sum()),
        "covered, by thirds": " ".join(f"{third.mean():.0%}" for third in np.array_split(covered, 3)),
        "folds converged": fits.converged.sum(),
        "background": f"{fits.share.mean():.0%}",
        "time / BART": fits.seconds.mean(),
        "ESS per second / BART's": (fits.ess / fits.seconds).median(),
    }


def folds():
    fits = measure(real_fold, product(BEST_PEER.index, range(5)))
    table = pd.DataFrame.from_dict({name: describe(each) for name, each in fits.groupby("name")}, "index")
    table.insert(1, "/ best peer", table.error / BEST_PEER)
    table["time / BART"] /= measure(default_bart, product(BEST_PEER.index)).set_index("name").seconds
    table["ESS per second / BART's"] /= measure(long_bart, product(BEST_PEER.index)).set_index("name").rate
    means = [geometric_mean(table[column]) for column in ("/ best peer", "time / BART", "ESS per second / BART's")]
    note = "Geometric means: error {:.2f} of the best peer's; time {:.2g} and ESS per second {:.0f} times BART's."
    publish("real", table.rename_axis("table"), note.format(*means) + f" {fits.converged.sum()} of 45 fits converged.")


def trusted():
    table = measure(trust, product(BEST_PEER.index)).set_index("name").drop(columns="case").dropna()
    publish("trust", table.rename_axis("table"))


if __name__ == "__main__":
    pacmim.MultiIndex(np.sin(np.arange(50)), np.arange(50)).fit(draws=20, rng=0)  # imports and tables are not timed
    for part in sys.argv[2:] or ("folds", "trust"):
        {"folds": folds, "trust": trusted}[part]()
