"""Times that were rounded give the hazard ratios of the true ones, and Kaplan and Meier's survival."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pacmim import MultiIndex
from pacmim._results.checks.residuals import kaplan_meier
from pacmim._storage.archive import dumps, loads

ROWS, VISITS = 1500, np.array([0.25, 0.5, 1, 2, 4, np.inf])
ROUNDINGS = {
    "up": np.ceil,
    "nearest": np.round,
    "down": np.floor,
    "months": lambda time: np.ceil(12 * time) / 12,
    "visits": lambda time: VISITS[np.searchsorted(VISITS, time)],
    "none": lambda time: time,
}


def table_of(rounding, rows=ROWS):
    rng = np.random.default_rng(0)
    x, z = rng.integers(0, 2, rows), rng.normal(size=rows)
    time = ROUNDINGS[rounding](2 * (rng.exponential(size=rows) * np.exp(-x)) ** (1 / 1.3))
    end = rng.choice([1, 2, 4], rows, p=[0.1, 0.1, 0.8])
    return pd.DataFrame({"x": x, "z": z, "time": np.minimum(time, end), "event": time <= end})


def fit(table, method="map", **options):
    model = MultiIndex.from_formula("Surv(time, event) ~ z", table, linear="x", **options)
    return model.fit(method, rng=0, n_jobs=1, **({"draws": 100, "chains": 2} if method == "mcmc" else {}))


def assert_right(res, table):
    assert res.params["x"] == pytest.approx(1, abs=2.5 * res.bse["x"])
    assert 0.8 < res.bse["x"] * np.sqrt(table.event.sum()) / 2 < 1.4
    curve = kaplan_meier(table.time.to_numpy(), table.event.to_numpy(), np.ones(len(table))).iloc[1:]
    curve = curve.iloc[:: -(-len(curve) // 10)]
    found = res.average_prediction(which="survival", times=curve.index.to_numpy())
    assert (np.abs(found.estimate - curve.to_numpy()) < 0.003 + 2 * np.sqrt(curve * (1 - curve) / ROWS).values).all()


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("family", ["cox", "weibull"])
def test_rounding_gives_no_bias(family, rounding):
    table = table_of(rounding)
    res = fit(table, family=family)
    assert_right(res, table)
    assert stats.kstest(res.resid_quantile, "norm").pvalue > 0.01
    assert abs(res.resid.mean()) < 0.02


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("family", ["cox", "weibull"])
def test_a_sampled_fit_that_is_stored_and_extended(family):
    table = table_of("down")
    assert_right(loads(dumps(fit(table, "mcmc", family=family))).extend(50, n_jobs=1), table)


def test_a_life_table_of_counts():
    table = table_of("up", 200_000).assign(z=lambda rows: rows.z > 0)
    res = fit(table.value_counts().rename("n").reset_index(), freq_weights="n")
    assert res.params["x"] == pytest.approx(1, abs=3 * res.bse["x"])
    curve = kaplan_meier(table.time.to_numpy(), table.event.to_numpy(), np.ones(len(table)))
    found = res.average_prediction(which="survival", times=[1, 2, 3])
    assert (np.abs(found.estimate - curve[[1, 2, 3]].to_numpy()) < 2 * found.se).all()


@pytest.mark.parametrize("family", ["cox", "weibull"])
def test_one_tie_changes_next_to_nothing(family):
    table = table_of("none", 200)
    first, second = table[table.event].sort_values("time").index[50:52]
    tied = table.assign(time=table.time.mask(table.index == first, table.time[second]))
    plain, other = (fit(each, family=family) for each in (table, tied))
    assert other.params["x"] == pytest.approx(plain.params["x"], abs=0.1 * plain.bse["x"])


def test_the_cox_baseline_is_no_surer_than_a_weibull_s():
    table = table_of("none", 400)
    cox, weibull = (
        fit(table, family=family).average_prediction(which="survival", times=0.3).se[0] for family in ("cox", "weibull")
    )
    assert cox > 0.85 * weibull
