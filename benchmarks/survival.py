"""Survival analyses against R's survival and cmprsk: python benchmarks/survival.py FOLDER [STUDY ...]

The folder has the studies' tables, as CSV files made from the data sets of the same names in R. Each fit's CPU is
compared with that of the plainest model of the same rows: one cause, no entry or strata, and proportional hazards.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from harness import convergence, cpu_time, measure, publish

import pacmim


class Study(NamedTuple):
    table: str
    formula: str
    plain: str
    keep: str | None
    estimands: dict[str, tuple[Callable[[Any, pd.DataFrame], Any], float, float]]  # with the reference and its SE


def log_ratio(name: str, a: Any, b: Any, period: tuple[float, float] | None = None) -> Callable[..., Any]:
    """Over a period, the mean at its events' quantiles; the mean of their SEs is then an upper bound."""

    def find(res: Any, table: pd.DataFrame) -> tuple[float, float]:
        times = None
        if period is not None:
            times = table.time[(table.event == 1) & table.time.between(*period)].quantile(np.arange(0.05, 1, 0.1))
        found = res.hazard_ratio({name: a}, {name: b}, times=times)
        return np.mean(np.log(found.estimate)), np.mean(np.log(found.upper / found.lower)) / (2 * 1.96)

    return find


def first(ask: Callable[[Any], pd.DataFrame]) -> Callable[..., Any]:
    return lambda res, _: tuple(ask(res)[["estimate", "se"]].iloc[0])


COLON, HEART = "rx + sex + age + obstruct + adhere + extent", "age + year + surgery + transplant"
ROTTERDAM = "Surv(time, event) ~ age + meno + size + grade + nodes + pgr + er + hormon"
DIABETIC, MELANOMA = "Surv(time, status) ~ trt + risk + age", "ulcer + thickness + sex + age"
STUDIES = {
    "colon": Study(
        "colon",
        f"Surv(time, status) ~ {COLON} + strata(node4)",
        f"Surv(time, status) ~ {COLON} + node4",
        "rx",
        {"log HR, Lev+5FU to Obs": (log_ratio("rx", "Lev+5FU", "Obs"), -0.359, 0.119)},
    ),
    "rotterdam": Study(
        "rotterdam",
        ROTTERDAM,
        ROTTERDAM,
        "pgr",
        {
            "log HR, pgr 100 to 0, first 2 years": (log_ratio("pgr", 100, 0, (0, 730)), -0.637, 0.091),
            "the same, after 5 years": (log_ratio("pgr", 100, 0, (1826, np.inf)), 0.536, 0.116),
        },
    ),
    "heart": Study(
        "heart",
        f"Surv(start, stop, event) ~ {HEART}",
        f"Surv(stop, event) ~ {HEART}",
        "transplant",
        {"log HR, transplant": (log_ratio("transplant", 1, 0), -0.010, 0.314)},
    ),
    "channing": Study(
        "channing",
        "Surv(entry, exit, death) ~ sex",
        "Surv(exit, death) ~ sex",
        "sex",
        {
            "survival to 1080, given 900": (
                first(lambda res: res.average_prediction(which="survival", times=1080, given=900)),
                0.327,
                0.036,
            )
        },
    ),
    "diabetic": Study(
        "diabetic",
        f"{DIABETIC} + frailty(id)",
        f"{DIABETIC} + (1 | id)",
        "trt",
        {"log HR, trt, with a frailty": (log_ratio("trt", 1, 0), -0.908, 0.175)},
    ),
    "melanoma": Study(
        "melanoma",
        f"Surv(time, cause) ~ {MELANOMA}",
        f"Surv(time, cause == 'melanoma') ~ {MELANOMA}",
        "ulcer",
        {
            "risk of melanoma by 3652": (
                first(lambda res: res.average_prediction(which="risk", times=3652)),
                0.339,
                0.041,
            ),
            "ulcer's effect on it": (
                first(lambda res: res.contrast({"ulcer": 1}, {"ulcer": 0}, which="risk", times=3652)),
                0.218,
                0.076,
            ),
        },
    ),
}


def timed_fit(formula: str, table: pd.DataFrame, **options: Any) -> tuple[Any, float]:
    model = pacmim.MultiIndex.from_formula(formula, table, **options)
    return cpu_time(lambda: model.fit(rng=0, n_jobs=1))


def survival_study(name: str) -> dict[str, Any]:
    study = STUDIES[name]
    table = pd.read_csv(Path(sys.argv[1]) / f"{study.table}.csv")
    res, seconds = timed_fit(study.formula, table, keep=study.keep)
    ratio = seconds / timed_fit(study.plain, table, keep=study.keep, proportional=True)[1]
    answers = {label: find(res, table) for label, (find, *_) in study.estimands.items()}
    return {"facts": [convergence(res), seconds, ratio], "answers": answers}


if __name__ == "__main__":
    rows = []
    for found in measure(survival_study, [(name,) for name in sys.argv[2:] or STUDIES]).itertuples():
        facts = found.facts
        for label, (_, *reference) in STUDIES[found.name].estimands.items():
            cells = ("{:.3f} ({:.3f})".format(*each) for each in (found.answers[label], reference))
            rows.append([found.name, label, *cells, *facts])
            facts = ["", np.nan, np.nan]
    columns = ["table", "estimand", "pacmim", "reference", "converged", "CPU s", "ratio"]
    publish("survival", pd.DataFrame(rows, columns=columns).set_index("table"))
