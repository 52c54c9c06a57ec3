"""A search that starts on a sample of the rows ends as one on all of them would. The sample is made small here."""

import numpy as np
import pandas as pd
import pytest
from base_data import diffuse_table, quick_fit
from scipy.special import expit

from pacmim import MultiIndex
from pacmim._inference import job
from pacmim._inference.fitting import prepare
from pacmim._storage.archive import dumps, loads

TABLE, TRUTH = diffuse_table(7000)
ROWS = 6000


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(job, "_SAMPLE_ROWS", 750)
    monkeypatch.setattr("pacmim._inference.empirical_bayes.all_rows._BATCH", 1700)


@pytest.mark.parametrize("family", ["auto", "binomial"])
def test_a_streamed_background_has_the_precision_of_all_rows(family):
    rng = np.random.default_rng(0)
    table = TABLE.assign(
        o=rng.normal(size=len(TABLE)), t=rng.integers(0, 2, len(TABLE)), w=rng.integers(20, 60, len(TABLE))
    )
    predictor = TRUTH + table.o + 0.5 * table.t
    is_binomial = family == "binomial"
    table["y"] = (
        rng.binomial(table.w, expit(predictor)) / table.w if is_binomial else rng.normal(predictor, table.w**-0.5)
    )
    few, all_rows = (
        MultiIndex.from_formula("y ~ .", table[:rows], family=family, linear="t", offset="o", weights="w").fit(
            "map", rng=0
        )
        for rows in (750, ROWS)
    )
    assert all_rows.background_share > 0
    assert all_rows.bse["t"] / few.bse["t"] == pytest.approx((750 / ROWS) ** 0.5, rel=0.35)
    assert abs(all_rows.params["t"] - 0.5) < 4 * all_rows.bse["t"]
    errors = [np.mean((res.predict(table[ROWS:], which="linear") - predictor[ROWS:]) ** 2) for res in (few, all_rows)]
    assert errors[1] < 0.7 * errors[0]
    pd.testing.assert_series_equal(loads(dumps(all_rows)).predict(table[:5]), all_rows.predict(table[:5]))


@pytest.mark.parametrize("method", ["map", "mcmc"])
def test_a_term_too_small_for_the_sample_is_found_on_all_rows(method):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(ROWS, 6))
    y = np.tanh(X[:, 0] + X[:, 1]) + 0.04 * X[:, 4] + 0.5 * rng.normal(size=ROWS)
    res = quick_fit(MultiIndex(y, X, background=False), method=method, draws=40, warmup=20)
    assert res.inclusion_probs.round().tolist() == [1, 1, 0, 0, 1, 0]


@pytest.mark.parametrize("family", ["auto", "binomial", "multinomial"])
def test_a_level_or_class_that_the_sample_lacks(family):
    rare = np.setdiff1d(np.arange(ROWS), np.random.default_rng(0).permutation(ROWS)[:850])[:20]
    table = TABLE[:ROWS].assign(g=np.where(np.arange(ROWS) % 2, "a", "b"))
    table.loc[rare, "g"] = "c"
    table.loc[rare, "y"] += 6
    if family != "auto":
        table["y"] = 1 * (table.y > 1.5) + (family == "multinomial") * (table.g == "c")
    res = MultiIndex.from_formula("y ~ x1 + x2 + x3 + x4 + x5 + x6 + g", table, family=family).fit("map", rng=0)
    own, other = (np.reshape(res.predict(table.loc[rare].assign(g=g)), (20, -1))[:, -1].mean() for g in "ca")
    assert own - other > (4 if family == "auto" else 0.4)


def test_the_rows_on_which_a_kernel_is_learned_depend_little_on_order_units_or_one_row():
    def chosen(table):
        model = MultiIndex.from_formula("y ~ .", table)
        return set(table.index[prepare(model._data.observations(), model._specification).some_rows(200)])

    table = diffuse_table(1000)[0]
    usual = chosen(table)
    assert chosen(table[::-1]) == chosen(3 - 10 * table) == usual
    assert len(usual - chosen(table.drop(min(usual)))) == 1
    assert abs(table.y[list(usual)].mean() - table.y.mean()) < 3 * table.y.std() / 200**0.5
