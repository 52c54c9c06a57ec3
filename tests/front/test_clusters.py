"""Intervals under clusters and strata, against the linearised variances of survey sampling."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from base_data import quick_fit

import pacmim
from pacmim import MultiIndex
from pacmim._results.units import Units

CLUSTERS, SIZE = 60, 8
SHARED = {"t": 1}, {"t": 0}


@pytest.fixture(scope="module")
def table():
    rng, g = np.random.default_rng(0), np.arange(CLUSTERS).repeat(SIZE)
    table = pd.DataFrame({"g": g, "h": g % 3, "t": g // 3 % 2, "x": rng.normal(size=len(g)), "w": 1.0 + g % 3})
    f = 0.5 * table.x + 0.4 * table.t + table.h - 1 + rng.normal(size=CLUSTERS)[g]
    table["y"], table["count"] = f + rng.normal(size=len(g)), rng.poisson(np.exp(f / 2) * rng.gamma(3, 0.6, len(g)))
    return table.assign(yes=(table.y > 0).astype(int), time=rng.exponential(np.exp(-f)), event=1)


def fit(formula, table, draws=150, **options):
    return quick_fit(MultiIndex.from_formula(formula, table, **options), draws=draws, warmup=30)


def error_of_mean(values, weights, clusters, strata):
    totals = (
        (weights * (values - np.average(values, weights=weights)) / weights.sum()).groupby([strata, clusters]).sum()
    )
    return np.sqrt(sum(len(own) * own.var() for _, own in totals.groupby(level=0)))


@pytest.mark.parametrize(
    ("response", "family"), [("y", "auto"), ("yes", "binomial"), ("count", "hurdle"), ("count", "quasipoisson")]
)
def test_a_mean_and_an_effect_have_the_clusters_errors(table, response, family):
    # A hurdle's average is not quite the sample's mean. Counts mix slowest, and an SE errs by sqrt(2 / ESS).
    draws, slack = 1000 if response == "count" else 150, 0.25 if family == "hurdle" else 0.2
    res = fit(f"{response} ~ x + t + cluster(g)", table, draws, family=family, keep="t")
    error = error_of_mean(table[response], table.w**0, table.g, table.h * 0)
    assert res.average_prediction().se[0] == pytest.approx(error, rel=slack)
    line = smf.ols(f"{response} ~ x + t", table).fit(cov_type="cluster", cov_kwds={"groups": table.g})
    assert res.contrast(*SHARED)["se"] == pytest.approx(line.bse["t"], rel=0.25)
    assert res.effects("t").se[0] == pytest.approx(line.bse["t"], rel=0.25)
    assert line.bse["t"] > 1.4 * smf.ols(f"{response} ~ x + t", table).fit().bse["t"]


@pytest.mark.parametrize("cluster", ["g", None])
def test_strata_take_their_differences_out_of_the_error(table, cluster, tmp_path):
    table = table.assign(y=table.y + table.h, g=table.g // 3)  # the labels repeat between strata
    res = fit("y ~ x + t", table, 1000, cluster=cluster, sample_strata="h", sample_weights="w")
    units = table.g if cluster else table.index.to_series()
    error = error_of_mean(table.y, table.w, units, table.h)
    assert res.average_prediction().se[0] == pytest.approx(error, rel=0.2)
    assert error < 0.8 * error_of_mean(table.y, table.w, units * 3 + table.h, table.h * 0)
    res.save(tmp_path / "fit")
    assert pacmim.load(tmp_path / "fit").average_prediction().equals(res.average_prediction())
    assert "3 strata of h" in str(res.summary())


def test_groups_within_clusters_are_sampled_with_them(table):
    res = fit("y ~ x + t + (1 | pair)", table.assign(pair=table.index // 2), cluster="g", keep="t")
    line = smf.ols("y ~ x + t", table).fit(cov_type="cluster", cov_kwds={"groups": table.g})
    assert res.contrast(*SHARED)["se"] == pytest.approx(line.bse["t"], rel=0.25)
    assert res.effects("t").se[0] == pytest.approx(line.bse["t"], rel=0.25)
    assert res.average_prediction().se[0] == pytest.approx(
        error_of_mean(table.y, table.w**0, table.g, 0 * table.h), 0.2
    )


def test_a_log_hazard_ratio_has_the_clusters_error(table):
    res = MultiIndex.from_formula("Surv(time, event) ~ cluster(g)", table, linear="x + t", family="weibull")
    line = smf.phreg("time ~ x + t", table, status=table.event).fit(groups=table.g)
    assert res.fit("map", rng=0).bse["t"] == pytest.approx(line.bse[1], rel=0.3)


def test_quasi_intervals_follow_a_spread_that_the_variance_function_misses():
    rng, t = np.random.default_rng(0), (np.arange(600) < 100).astype(int)
    table = pd.DataFrame({"t": t, "y": rng.gamma(np.where(t, 1, 20), np.where(t, 5, 0.25))})
    res, error = fit("y ~ t", table, family="quasipoisson", keep="t"), np.linalg.norm(table.groupby("t").y.sem())
    assert [res.contrast(*SHARED)["se"], res.effects().se[0]] == pytest.approx([error] * 2, rel=0.25)


def test_pooled_units_give_the_variance_of_all():
    rng, h = np.random.default_rng(0), np.arange(3000) % 700
    table = pd.DataFrame({"y": 30 * np.sin(h) + rng.normal(size=3000), "h": h})
    units = Units.of(MultiIndex.from_formula("y ~ 1", table, sample_strata="h")._data, None)
    totals = units.totals(table[["y"]].to_numpy())
    assert len(units) < 3000
    assert np.sum(units.centred(totals) ** 2) == pytest.approx(3000, rel=4 * np.sqrt(2 / 700))
    assert np.var(totals.T @ units.multipliers(2000, rng)) == pytest.approx(np.sum(units.centred(totals) ** 2), 0.13)


def test_a_lone_cluster_is_refused_by_its_column(table):
    with pytest.raises(ValueError, match=r"'h' has strata with just one cluster of 'g': .?2"):
        MultiIndex.from_formula("y ~ x + cluster(g)", table.query("h < 2 or g == 2"), sample_strata="h")
    with pytest.raises(ValueError, match="'g' has just one cluster"):
        MultiIndex.from_formula("y ~ x", table.query("g == 2"), cluster="g")
