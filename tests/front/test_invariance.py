"""Changes of the table that must not change the answer. The search is held closely, the sampler to its own error."""

import pickle

import numpy as np
import pandas as pd
import pytest
from base_data import base_table, quick_fit
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from pacmim import MultiIndex

seeded = settings(max_examples=12, derandomize=True, deadline=None, database=None)
scales = st.floats(-6, 6).map(lambda power: 10**power)
shifts = st.floats(-1e3, 1e3)
COLUMNS = list(base_table().columns)


def search(table, formula="y ~ .", **options):
    return MultiIndex.from_formula(formula, table, **options).fit("map", rng=0)


def assert_same_model(res, expected, fitted):
    """Fitted values agree to a tenth of the noise, which is well within their standard error."""
    assert res.inclusion_probs.to_dict() == expected.inclusion_probs.to_dict()
    assert_allclose(res.loadings.loc[expected.loadings.index], expected.loadings, atol=2e-3)
    assert_allclose(fitted, expected.fittedvalues, atol=0.01)


@seeded
@given(st.lists(st.tuples(scales, shifts), min_size=7, max_size=7))
def test_units(searched, units):
    table, (times, plus) = base_table(), np.transpose(units)
    table[COLUMNS[:7]] = (table[COLUMNS[:7]] + plus) * times
    res = search(table)
    assert_same_model(res, searched, res.fittedvalues / times[0] - plus[0])
    raw = (res.directions.index1 * [*times[1:], 1, 1]).to_numpy()
    assert_allclose(raw / np.linalg.norm(raw), searched.directions.index1, atol=2e-3)


@seeded
@given(st.permutations(COLUMNS))
def test_column_order(searched, order):
    res = search(base_table()[order])
    assert_same_model(res, searched, res.predict(base_table()))


@seeded
@given(
    st.sampled_from(["y ~ .", "y ~ bs(x1, df=4) + scale(x2)", "np.exp(y) ~ x1 * g + poly(x2, 2)", "y ~ x1 + C(g)"]),
    st.sampled_from([{}, {"linear": "center(x3)"}, {"offset": "x4"}, {"family": "student"}, {"groups": "site"}]),
    st.sampled_from(
        [pd.RangeIndex(80), pd.date_range("2020", periods=80, tz="Asia/Tokyo"), pd.Index(["é", "$"] * 40, name="k")]
    ),
    st.booleans(),
)
def test_save_and_load(formula, options, labels, is_sampled):
    table = base_table(80).set_axis(labels)
    table = table.assign(site=np.arange(80) // 4) if "groups" in options else table
    model = MultiIndex.from_formula(formula, table, **options)
    res = quick_fit(model, method="mcmc" if is_sampled else "map", chains=1, draws=10, warmup=10)
    copy = pickle.loads(pickle.dumps(res))
    for read in (lambda r: r.get_prediction(table).summary_frame(), lambda r: r.resid.to_frame(), lambda r: r.loadings):
        assert_frame_equal(read(copy), read(res), check_exact=True, check_freq=False, check_index_type=False)


@pytest.mark.parametrize("method", ["map", "mcmc"])
@pytest.mark.parametrize("linear", [None, "g"])
def test_a_factors_baseline(method, linear):
    table = base_table()
    index, is_low = 2 * table.x1 + table.x2, table.g == "lo"
    table["y"] += is_low if linear else np.sin(index + is_low) - np.sin(index)
    one, other = (
        quick_fit(
            MultiIndex.from_formula("y ~ .", table.astype({"g": pd.CategoricalDtype(levels)}), linear=linear),
            method=method,
            draws=500,
        )
        for levels in (["lo", "mid", "hi"], ["hi", "lo", "mid"])
    )
    assert (abs(one.fittedvalues - other.fittedvalues) < 0.5 * one.get_prediction().se_mean).mean() > 0.95
    first, second = (res.contrast({"g": "lo"}, {"g": "hi"}) for res in (one, other))
    assert abs(first.estimate - second.estimate) < 0.5 * first.se
    if linear is None:
        assert (
            one.inclusion_probs.filter(like="g[").tolist() == other.inclusion_probs.filter(like="g[").tolist() == [1, 1]
        )
