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
PRINTABLE = st.characters(categories="LMNPS", include_characters=" ")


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


def with_response(family, seed):
    """The base table, with a response for this family and whole weights from 1 to 3."""
    table, rng = base_table(150, seed), np.random.default_rng(seed)
    signal = 1.5 * table.x1 + table.x2
    responses = {
        "gaussian": signal + 0.2 * rng.normal(size=150),
        "poisson": rng.poisson(np.exp(2 + signal)),
        "gamma": rng.gamma(20, np.exp(signal) / 20),
        "binomial": 3 * signal > rng.logistic(size=150),
        "ordinal": np.digitize(3 * signal + rng.logistic(size=150), [-1.5, 1.5]),
    }
    return table.assign(y=responses[family], w=rng.integers(1, 4, 150))


def assert_same_answers(one, other, table):
    """To a fifth of a standard error."""
    first, second = (res.get_prediction(table).summary_frame() for res in (one, other))
    assert np.quantile(abs(first["mean"] - second["mean"]) / first.mean_se, 0.95) < 0.2
    assert np.median(second.mean_se / first.mean_se) == pytest.approx(1, abs=0.15)


FAMILIES = ["gaussian", "poisson", "gamma", "binomial", "ordinal"]


@pytest.mark.parametrize(("seed", "family"), list(enumerate(FAMILIES)))
def test_frequencies_are_repeated_rows(family, seed):
    table = with_response(family, seed)
    counted = search(table, "y ~ x1 + x2", family=family, freq_weights="w")
    repeated = search(table.loc[table.index.repeat(table.w)], "y ~ x1 + x2", family=family)
    assert counted.nobs == repeated.nobs == table.w.sum()
    assert_same_answers(counted, repeated, table)
    one, other = (res.effects().set_index("variable") for res in (counted, repeated))
    assert_allclose(one[["from", "to"]], other[["from", "to"]])
    assert (abs(one.change - other.change) < 0.25 * one.se).all()


@pytest.mark.parametrize("seed", range(2))
def test_trials_are_gathered_rows(seed):
    rng = np.random.default_rng(seed)
    people = pd.DataFrame({"x": rng.binomial(8, 0.3, 1500), "t": rng.integers(2, size=1500)})
    people["y"] = 1.0 * (0.5 * people.x + people.t - 1.5 > rng.logistic(size=1500))
    cells = people.groupby(["x", "t"], as_index=False).agg(y=("y", "mean"), trials=("y", "size"))
    one = search(people, "y ~ x", linear="t", family="binomial")
    other = search(cells, "y ~ x", linear="t", family="binomial", weights="trials")
    first, second = (res.contrast({"t": 1}, {"t": 0}) for res in (one, other))
    assert abs(first.estimate - second.estimate) < 0.25 * first.se


@seeded
@given(
    st.sampled_from([("gaussian", "weights"), *((family, "sample_weights") for family in FAMILIES)]),
    scales,
    st.integers(0, 99),
)
def test_the_scale_of_weights(kind, times, seed):
    family, what = kind
    table = with_response(family, seed)
    one, other = (search(table.assign(w=table.w * k), "y ~ x1 + x2", family=family, **{what: "w"}) for k in (1, times))
    assert_allclose(other.fittedvalues, one.fittedvalues, atol=0.01, rtol=0.01)
    assert_allclose(other.effects().se, one.effects().se, rtol=0.1)


@seeded
@given(st.sampled_from(["gaussian", "student", "auto"]), st.floats(-100, 100))
def test_an_offset_moved_into_the_response(family, size):
    table = base_table().assign(known=lambda table: size * table.x6)
    inside = search(table, "y ~ x1 + x2 + x3", family=family)
    outside = search(table, "I(y + known) ~ x1 + x2 + x3", family=family, offset="known")
    assert_same_model(outside, inside, outside.predict(table) - table.known)
    assert_allclose(outside.effects().change, inside.effects().change, atol=0.01)


@seeded
@given(st.lists(st.text(PRINTABLE, min_size=1).map("v{}".format), min_size=7, max_size=7, unique=True))
def test_column_names(searched, names):
    table = base_table().set_axis(["y", *names], axis=1)
    res = search(table)
    assert_allclose(res.predict(table), searched.fittedvalues)
    assert res.effects().set_index("variable").change[names[0]] == pytest.approx(searched.effects("x1").change[0])


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ scale(x1) + poly(x2, 2) + C(g)", {"linear": "bs(x3, df=4)", "offset": "np.exp(x4)"}),
        ("y ~ x1 + x2 + (1 + x3 | g)", {}),
        ("y + x6 ~ x1 + x2", {}),
        ("g ~ x1 + x2", {"family": "multinomial"}),
        ("Surv(np.exp(y + x5), x6 > -0.5) ~ x1 + x2", {}),
        ("y ~ x1 + holed + g", {"missing": "impute"}),
    ],
)
def test_a_row_alone_and_in_its_table(formula, options):
    table = base_table(120).assign(holed=lambda table: table.x2.mask(table.index % 2 == 0))
    res = quick_fit(MultiIndex.from_formula(formula, table, **options), draws=32, warmup=20)
    whole = res.get_prediction(table).summary_frame()
    for row in np.random.default_rng(0).choice(120, 4):
        assert_frame_equal(res.get_prediction(table.loc[[row]]).summary_frame(), whole.loc[[row]], rtol=1e-6)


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
