"""Cross-validated error, coverage and convergence of the default fit on real tables.

python benchmarks/real.py FOLDER, where FOLDER has the tables as CSV files with the response first.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import peers
from harness import cpu_time, geometric_mean, measure, publish

import pacmim

#: On the same folds: the best of the peers that docs/benchmarks.md lists, and a NumPy prototype of the method.
RECORDED = pd.DataFrame(
    {
        "yacht": (0.00185, 0.0012),
        "hitters": (0.399, 0.381),
        "eyedata": (0.357, 0.519),
        "concrete": (0.0743, 0.0992),
        "energy": (0.00188, 0.0022),
        "auto": (0.126, 0.116),
        "tecator": (0.00865, 0.0068),
        "abalone": (0.427, 0.409),
        "kin8nm": (0.0646, 0.0816),
    },
    ["best peer", "prototype"],
).T
FOLDS = {"kin8nm": 1}  # one fit of it takes longer than five of any other


def real_fold(name, fold):
    table = pd.read_csv(Path(sys.argv[1], f"{name}.csv")).dropna()
    y, is_held = table.iloc[:, 0].to_numpy(float), np.random.default_rng(0).permutation(len(table)) % 5 == fold
    model = pacmim.MultiIndex.from_formula(f"{table.columns[0]} ~ .", table[~is_held])
    result, seconds = cpu_time(lambda: model.fit(rng=fold, n_jobs=1))
    bands = result.get_prediction(table[is_held]).summary_frame(0.1)
    return {
        "errors": (y[is_held] - bands["mean"].to_numpy()) ** 2 / y.var(),
        "means": bands["mean"].to_numpy(),
        "covered": ((bands.obs_ci_lower <= y[is_held]) & (y[is_held] <= bands.obs_ci_upper)).to_numpy(),
        "predictions and effects": result.convergence[["predictions", "effects"]].all(),
        "structure": result.convergence["structure"],
        "seconds": seconds,
        "bart": cpu_time(lambda: peers.bart(model.exog, model.endog, 0))[1] if fold == 0 else np.nan,
    }


def describe(folds):
    covered = np.array(folds.covered.sum())[np.argsort(folds.means.sum())]
    return {
        "error": np.mean(folds.errors.sum()),
        "covered, by thirds": " ".join(f"{third.mean():.0%}" for third in np.array_split(covered, 3)),
        "folds converged": f"{folds['predictions and effects'].sum()}, {folds.structure.sum()}",
        "time / BART": folds.seconds.iloc[0] / folds.bart.iloc[0],
    }


if __name__ == "__main__":
    fits = measure(real_fold, [(name, fold) for name in RECORDED.index for fold in range(FOLDS.get(name, 5))])
    table = pd.DataFrame.from_dict({name: describe(folds) for name, folds in fits.groupby("name")}, "index")
    for position, column in enumerate(RECORDED, 1):
        table.insert(position, f"/ {column}", table.error / RECORDED[column])
    means = [geometric_mean(table[column]) for column in ("/ best peer", "/ prototype", "time / BART")]
    note = "Geometric means: error {:.2f} of the best peer's and {:.2f} of the prototype's; time {:.1f} of BART's."
    publish("real", table.rename_axis("table"), note.format(*means))
