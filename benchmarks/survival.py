"""Survival analyses against R's survival and cmprsk: python benchmarks/survival.py FOLDER [STUDY ...]

The folder has the studies' tables, as CSV files made from the data sets of the same names in R. Each fit's CPU is
compared with that of the plainest model of the same rows: one cause, no entry or strata, and proportional hazards.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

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
    start = time.process_time()
    res = pacmim.MultiIndex.from_formula(formula, table, **options).fit(rng=0, n_jobs=1)
    return res, time.process_time() - start


def main(folder: str, *names: str) -> None:
    print("| Table | Estimand | pacmim (SE) | Reference (SE) | CPU, s | Times the plain model's |")
    print("|---|---|---|---|---|---|")
    for study in (STUDIES[name] for name in names or STUDIES):
        table = pd.read_csv(Path(folder) / f"{study.table}.csv")
        res, seconds = timed_fit(study.formula, table, keep=study.keep)
        ratio = seconds / timed_fit(study.plain, table, keep=study.keep, proportional=True)[1]
        for label, (find, reference, error) in study.estimands.items():
            found = "{:.3f} ({:.3f})".format(*find(res, table))
            print(
                f"| {study.table} | {label} | {found} | {reference:.3f} ({error:.3f}) | {seconds:.1f} | {ratio:.1f} |"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
