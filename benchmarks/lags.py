"""Lags on Chicago's days, beside a cross-basis quasi-Poisson regression.

    python benchmarks/lags.py FOLDER [chicago] [coverage] [--replicates 20] [--days 1826] [--draws 80]

FOLDER holds chicago.csv, with the columns date, death, temp and o3. `chicago` needs Rscript with mgcv.
"""

import argparse
import subprocess
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from harness import cpu_time, measure, publish
from scipy.interpolate import CubicSpline
from scipy.signal import lfilter

import pacmim

LAGS, MILD = np.arange(22), 20
QUESTIONS = {"-10, lags 0-21": (-10, 0, 21), "28, lags 0-2": (28, 0, 2), "28, lags 3-21": (28, 3, 21)}
_TENSOR = """
suppressMessages(library(mgcv)); d <- read.csv(commandArgs(TRUE)); d$dow <- factor(weekdays(as.Date(d$date)))
lags <- function(x, most) embed(c(rep(NA, most), x), most + 1)
d$ozone <- lags(d$o3, 3); d$past <- lags(d$temp, 21); d$season <- splines::ns(seq_len(nrow(d)), df = 98)
d <- d[-(1:21), ]; d <- c(as.list(d), list(when = col(d$past) - 1))
cat(sum(system.time(bam(death ~ te(past, when, k = c(8, 6)) + ozone + season + dow, quasipoisson, data = d))[1:2]))
"""


def past(column, most):
    return np.column_stack([column.shift(lag) for lag in range(most + 1)])


def natural(knots):
    return CubicSpline(knots, np.eye(len(knots)), bc_type="natural")


def cross_basis(table):
    """Log rate ratios and their errors: splines in value and in lag, and 7 degrees of freedom a year for time."""
    value, days = natural(table.temp.quantile([0, 0.1, 0.75, 0.9, 1])), np.arange(len(table))
    lag = natural([0, *np.exp(np.arange(1, 4) * (1 + np.log(21)) / 4 - 1), 21])(LAGS)
    cross = np.einsum("nlv,lk->nvk", value(past(table.temp, 21))[..., 1:], lag).reshape(len(table), -1)
    season = natural(np.linspace(21, days[-1], round(7 * len(days) / 365.25) + 1))(days)
    X = np.hstack([cross, past(table.o3, 3), season, np.eye(7)[days % 7, 1:]])
    fit, found = sm.GLM(table.death, X, sm.families.Poisson(), missing="drop").fit(scale="X2"), {}
    for name, (to, first, last) in QUESTIONS.items():
        move = np.pad(np.kron((value(to) - value(MILD))[1:], lag[first : last + 1].sum(axis=0)), (0, X.shape[1] - 20))
        found[name] = move @ fit.params, np.sqrt(move @ fit.cov_params() @ move)
    return found


def fitted(table, **options):
    model = pacmim.MultiIndex.from_formula("death ~ lags(temp, 21) + lags(o3, 3) + date", table, time="date")
    return model.fit(n_jobs=1, **options)


def contrasts(res):
    found = {
        name: res.contrast({"temp": to}, {"temp": MILD}, lags=(first, last), comparison="ratio")
        for name, (to, first, last) in QUESTIONS.items()
    }
    return {name: np.log(each[["estimate", "lower", "upper"]].to_numpy(float)) for name, each in found.items()}


def real_fit(name):
    res, seconds = cpu_time(lambda: fitted(TABLE, rng=0))
    tensor = float(subprocess.check_output(["Rscript", "-e", _TENSOR, ARGUMENTS.folder / f"{name}.csv"]))
    least = res.diagnostics.query("aspect != 'structure'").ess_bulk.min()
    return contrasts(res) | {"seconds": seconds, "tensor": tensor, "converged": bool(res.converged), "ess": least}


def chicago():
    own = measure(real_fit, [("chicago",)]).iloc[0]
    calm = TABLE.assign(death=TABLE.death.mask(TABLE.date.between("1995-07-14", "1995-07-17")))
    columns = {
        "pacmim": {name: (own[name][0], (own[name][2] - own[name][1]) / 3.92) for name in QUESTIONS},
        "cross-basis": cross_basis(TABLE),
        "the same, without 14 to 17 July 1995": cross_basis(calm),
    }
    table = pd.DataFrame(columns).map(lambda pair: "{:.3f} ({:.3f})".format(*pair))
    note = f"The fit took {own.seconds:.0f} s of CPU, and mgcv's tensor {own.tensor:.1f} s. "
    note += f"It {'converged' if own.converged else 'did not converge'}: the answers' least ESS is {own.ess:.0f}."
    publish("chicago", table.rename_axis("from 20 degrees to"), note)


def effect(temp):
    """By lag, along the last axis: cold acts for weeks and heat for days. No index model holds this exactly."""
    cold, heat = LAGS * np.exp(-LAGS / 4), np.exp(-LAGS / 1.2)
    return 0.005 * np.logaddexp(0, (15 - temp) / 3) * 3 * cold / cold.sum() + 0.03 * np.logaddexp(
        0, (temp - 24) / 2
    ) * (heat / heat.sum())


def lag_replicate(days, draws, seed):
    table, rng, day = TABLE[:days].copy(), np.random.default_rng(seed), np.arange(days)
    noise = lfilter([0.04 * np.sqrt(1 - 0.8**2)], [1, -0.8], rng.normal(size=days + 50))[50:]
    calendar = 0.08 * np.cos(2 * np.pi * (day - 20) / 365.25) - 0.05 * day / days + 0.02 * (day % 7 == 4)
    lagged = np.nan_to_num(effect(past(table.temp, 21)).sum(axis=1) + 0.0004 * past(table.o3, 3).sum(axis=1))
    table["death"] = rng.poisson(105 * np.exp(calendar + lagged + noise))
    own, peer, found = contrasts(fitted(table, chains=2, draws=draws, rng=seed)), cross_basis(table), {}
    for name, (to, first, last) in QUESTIONS.items():
        truth, (estimate, lower, upper) = (effect(to) - effect(MILD))[first : last + 1].sum(), own[name]
        error, se = peer[name][0] - truth, peer[name][1]
        found[name] = [truth, lower < truth < upper, abs(error) < 1.96 * se, (estimate - truth) ** 2, error**2]
    return found


def coverage():
    runs = measure(lag_replicate, product([ARGUMENTS.days], [ARGUMENTS.draws], range(ARGUMENTS.replicates)))
    titles = ["truth", "covered", "by the cross-basis", "RMSE", "the cross-basis's"]
    table = pd.DataFrame([np.mean(runs[name].tolist(), axis=0) for name in QUESTIONS], list(QUESTIONS), titles)
    table[titles[3:]] **= 0.5
    note = (
        f"{len(runs)} replicates of the first {ARGUMENTS.days:,} days, each with 2 chains of {ARGUMENTS.draws} draws."
    )
    publish("lag coverage", table.rename_axis("from 20 degrees to"), note)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*")
    for option, default in (("replicates", 20), ("days", 1826), ("draws", 80)):
        parser.add_argument(f"--{option}", type=int, default=default)
    ARGUMENTS = parser.parse_args()
    TABLE = pd.read_csv(ARGUMENTS.folder / "chicago.csv")
    for part in ARGUMENTS.parts or ("chicago", "coverage"):
        {"chicago": chicago, "coverage": coverage}[part]()
