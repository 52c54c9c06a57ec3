"""Whether leave-one-out is reliable, and how near it is to cross-validation.

python benchmarks/left_out.py FOLDS TABLE.csv ..., where each table has its response first. With FOLDS 0, nothing is
cross-validated. The folds' fits have two chains of 100 draws.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from harness import measure, publish
from outcomes import TABLES, WITH_GAPS

import pacmim
from pacmim._results.checks import loo, psis

FAMILIES = {name: family for name, (family, _) in (TABLES | WITH_GAPS).items()} | {"tissue": "multinomial"}
PATHS = {Path(path).stem: path for path in sys.argv[2:]}


def model_of(name):
    table, family = pd.read_csv(PATHS[name]).drop(columns="test", errors="ignore"), FAMILIES.get(name, "auto")
    response = "Surv(time, event)" if family == "cox" else table.columns[0]
    return pacmim.MultiIndex.from_formula(f"{response} ~ .", table, family=family, missing="impute")


def left_out(name):
    res = model_of(name).fit(rng=0, n_jobs=1)
    found, limit = res.loo(), psis.reliable_k(len(res._fit.draws(loo.DRAWS)))
    return {"rows": res.nobs, "high k": np.mean(found.pointwise.pareto_k > limit), "LOO": found.elpd / res.nobs}


def crossed(name, folds):
    scores = model_of(name).cross_validate(folds, rng=0, chains=2, draws=100).scores
    metric, sign = ("log_score", 1) if "log_score" in scores.index else ("log_loss", -1)
    return {"cross-validated": sign * scores.estimate[metric], "SE": scores.se[metric]}


if __name__ == "__main__":
    table, folds = measure(left_out, [(name,) for name in PATHS]).set_index("name"), int(sys.argv[1])
    if folds:
        small = [(name, folds) for name in PATHS if table.rows[name] <= 400 and FAMILIES.get(name) != "cox"]
        table = table.join(measure(crossed, small).set_index("name").drop(columns="case"))
        table["gap / SE"] = (table.LOO - table["cross-validated"]) / table.SE
    note = f"Reliable on {np.sum(table['high k'] <= 0.02)} of {len(table)} tables."
    publish("left out", table.drop(columns="case").rename_axis("table"), note)
