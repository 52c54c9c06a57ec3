"""The ways in which gaps are filled, against priors that are known."""

import numpy as np
import pandas as pd
import pytest
from base_data import base_table
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax

from pacmim._data import Dataset, from_formula


def holed_table(n=200, seed=0):
    table, rng = base_table(n, seed), np.random.default_rng(seed)
    table["flag"] = (table.x3 > 0).astype(object)
    for name in ("x1", "x2", "g", "flag"):
        table[name] = table[name].mask(rng.random(n) < 0.2)
    return table


@pytest.fixture(scope="module")
def gaussian():
    """x = 0.6 z + 0.8 e and y = x + 0.5 e'. x is missing more often where y is high."""
    rng = np.random.default_rng(0)
    z, e, noise = rng.normal(size=(3, 4000))
    x = 0.6 * z + 0.8 * e
    full = pd.DataFrame({"y": x + 0.5 * noise, "x": x, "z": z})
    absent = rng.random(4000) < expit(full.y - 1.1)
    return full, from_formula("y ~ x + z", full.assign(x=full.x.mask(absent)), missing="impute")


def test_weighted_ways_follow_the_distribution_given_the_covariates(gaussian):
    full, data = gaussian
    ways = data.observations().completions
    z, weights = full.z.to_numpy()[ways.rows], softmax(ways.log_weight, axis=0)
    assert np.exp(ways.log_weight).mean() == pytest.approx(1, abs=0.01)
    errors = ways.X[..., 0] - 0.6 * z
    assert abs((weights * errors).sum(axis=0).mean()) < 3 * 0.8 / np.sqrt(4000 - len(z))
    assert np.sqrt((weights * errors**2).sum(axis=0).mean()) == pytest.approx(0.8, rel=0.06)
    assert_array_equal(ways.X[..., 1], np.broadcast_to(z, errors.shape))
    assert_array_equal(ways.X[0], data.X[ways.rows])


def test_the_response_corrects_for_gaps_that_depend_on_it(gaussian):
    full, data = gaussian
    filled, blind = (rows.completions for rows in (data.population().rows(), data.rows()))
    truth = full.x[filled.rows].mean()
    assert filled.X[..., 0].mean() == pytest.approx(truth, abs=0.07)
    assert truth - blind.X[..., 0].mean() > 0.25


def test_candidates_reach_the_extremes_that_the_gaps_hide():
    rng = np.random.default_rng(3)
    x = rng.normal(size=400)
    table = pd.DataFrame({"y": x**2 + 0.3 * rng.normal(size=400), "x": np.where(abs(x) > 1.5, np.nan, x)})
    ways = from_formula("y ~ x", table, missing="impute").observations().completions
    assert (ways.X.max(axis=0) > 2.5).all()
    assert (ways.X.min(axis=0) < -2.5).all()
    assert np.isfinite(from_formula("y ~ bs(x, df=4)", table, missing="impute").observations().completions.X).all()


def test_classes_get_the_probabilities_of_bayes_rule():
    rng = np.random.default_rng(1)
    shares, centres = np.array([0.7, 0.2, 0.1]), np.array([0, 1.0, -1.0])
    codes = rng.choice(3, 5000, p=shares)
    table = pd.DataFrame(
        {"y": rng.normal(size=5000), "x": rng.normal(centres[codes]), "g": np.array(list("abc"))[codes]}
    )
    x = np.linspace(-2, 2, 9)
    ways = from_formula("y ~ x + g", table, missing="impute").rows({"x": x, "g": [None] * 9}).completions
    expected = softmax(np.log(shares) - (x[:, None] - centres) ** 2 / 2, axis=1)
    assert_allclose(ways.X[..., 1:].mean(axis=0), expected[:, 1:], atol=0.06)


@pytest.mark.parametrize(
    ("formula", "linear"),
    [("y ~ .", None), ("y ~ scale(x1) + x1:x3 + flag", "g + np.exp(x2)"), ("Surv(np.exp(y), x4 > 0) ~ x1 + g", "x1")],
)
def test_a_row_is_filled_alike_alone_and_in_its_table(formula, linear):
    table = holed_table()
    data = from_formula(formula, table, linear=linear, missing="impute")
    assert (len(data.y), data.dropped) == (200, 0)
    stored = Dataset.from_payload(data.to_payload())
    assert_array_equal(stored.observations().completions.X, data.observations().completions.X)
    whole = data.rows(table)
    assert whole.complete is None
    assert_array_equal(data.rows().completions.X, whole.completions.X)
    for row in whole.completions.rows[:8]:
        alone, among = stored.rows(table.iloc[[row]]).completions, whole.take(np.array([row])).completions
        assert_array_equal(alone.X, among.X)
        assert_array_equal(alone.linear, among.linear)
    empty = data.rows(dict.fromkeys(table.columns, np.nan))
    assert np.isfinite(empty.completions.X).all()


def test_only_rows_without_a_response_go():
    table = holed_table()
    table.loc[:4, "y"] = np.nan
    assert from_formula("y ~ .", table, missing="impute").labels.equals(table.index[5:])


def test_a_shift_moves_every_way_and_a_value_ends_the_gap():
    data = from_formula("y ~ x1 + x3", holed_table(), missing="impute")
    population = data.population()
    before, after = (population.under(setting, "a").rows() for setting in ({}, {"x1": lambda x: x + 5}))
    assert_allclose(after.completions.X - before.completions.X, np.broadcast_to([5, 0], before.completions.X.shape))
    assert population.under({"x1": 0}, "a").rows().completions is None
    assert population.column("x1", "by").isna().equals(holed_table().x1.isna())


def test_no_way_leaves_a_term_undefined():
    table = holed_table().assign(stop=lambda t: base_table().x1 + 0.3 + t.x3**2)
    data = from_formula("y ~ np.log(stop - x1)", table, missing="impute")
    assert len(data.y) == 200
    assert np.isfinite(data.observations().completions.X).all()
    assert np.isfinite(data.rows(table).completions.X).all()


def test_each_unit_of_a_frequency_has_its_own_gap():
    table = holed_table().assign(n=3)
    data = from_formula("y ~ x1 + x3", table, freq_weights="n", missing="impute")
    rows = data.observations().completions.rows
    assert (data.units, len(rows)) == (600, 3 * table.x1.isna().sum())
    assert_array_equal(data.freq_weights[rows], 1)


def test_a_subsample_keeps_its_rows_ways():
    data = from_formula("y ~ .", holed_table(), missing="impute")
    whole, part = data.observations().completions, data.take(np.arange(100, 200)).observations().completions
    assert_array_equal(part.X, whole.X[:, whole.rows >= 100])
    assert_array_equal(part.log_weight, whole.log_weight[:, whole.rows >= 100])


def test_more_columns_than_rows():
    rng = np.random.default_rng(2)
    full = rng.normal(size=(60, 3)) @ rng.normal(size=(3, 80)) + 0.3 * rng.normal(size=(60, 80))
    absent = rng.random(full.shape) < 0.1
    table = pd.DataFrame(np.where(absent, np.nan, full)).add_prefix("x").assign(y=rng.normal(size=60))
    ways = from_formula("y ~ .", table, missing="impute").rows().completions
    errors, spread = (ways.X.mean(axis=0) - full[ways.rows])[absent[ways.rows]], ways.X.std(axis=0)[absent[ways.rows]]
    assert errors.std() < 0.4 * full.std()
    assert np.mean(np.abs(errors) < 2 * spread) > 0.85
