"""Inputs that would give a wrong answer in silence if they were taken at face value."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import pacmim
from pacmim import MultiIndex
from pacmim._data import from_formula
from pacmim._data.formula import widths

pytestmark = pytest.mark.filterwarnings("ignore::pacmim.ConvergenceWarning")


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.normal(size=120), "id": np.arange(120) % 12, "f": rng.choice(list("abc"), 120)})
    return rows.assign(y=rows.x * (1 + rows.id / 6) + rng.normal(size=120), n=rng.integers(1, 9, 120))


@pytest.mark.parametrize("kind", ["array", "table", "Hermite", "scikit-learn"])
def test_changing_large_arrays_after_the_fit(kind):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 90))
    y, weights = X[:, 0] + rng.normal(size=3000), rng.uniform(1, 2, 3000)
    if kind == "Hermite":
        res = pacmim.HermiteIndex(y, X).fit(degree=1, rng=0)
    elif kind == "scikit-learn":
        res = pacmim.MultiIndexRegressor(family="gaussian", dim=1, method="map", random_state=0).fit(X, y).results_
    else:
        exog = pd.DataFrame(X, copy=False) if kind == "table" else X
        res = MultiIndex(y, exog, weights=weights, family="gaussian", dim=1).fit("map", rng=0)
    before = res._to_payload()["data"]
    kept = {name: np.copy(before[name]) for name in ("y", "weights")}, np.array(res.predict(X))
    for array in (X, y, weights):
        array *= 10
    assert_allclose(res.fittedvalues, kept[1])
    assert all(np.array_equal(before[name], column) for name, column in kept[0].items())


@pytest.mark.parametrize("as_table", [False, True])
def test_changing_new_rows_after_the_prediction(rows, as_table):
    res = MultiIndex(rows.y, rows[["x"]], linear=rows[["id"]], offset=rows.n, weights=rows.n).fit("map", rng=0)
    X, linear, column = np.zeros((3, 1)), np.ones((3, 1)), np.ones(3)
    new = pd.DataFrame(X, columns=["x"], copy=False) if as_table else X
    first, second = (res.get_prediction(new, linear=linear, offset=column, weights=column) for _ in range(2))
    expected = first.summary_frame()
    for array in (X, linear, column):
        array += 1
    assert_frame_equal(second.summary_frame(), expected)


def test_changing_a_formulas_constant_after_the_fit(rows):
    knots = [-1.0, 1.0]
    res = MultiIndex.from_formula("y ~ np.interp(x, knots, [0, 1])", rows).fit("map", rng=0)
    expected = res.predict(rows)
    knots[1] = 5.0
    assert_array_equal(res.predict(rows), expected)


@pytest.mark.parametrize(
    "term",
    ["x:cluster(id)", "x:frailty(id)", "frailty.gamma(id)", "x:strata(f)", "x:survival::strata(f)", "tt(x)", "s(x)"],
)
def test_terms_that_ask_for_another_model(rows, term):
    name = term.rpartition(":")[2].partition("(")[0]
    for formula, linear in ((f"Surv(n, y > 0) ~ x + {term}", None), ("y ~ x", term)):
        with pytest.raises(ValueError, match=rf"calls {name}\(\).*It asks for"):
            MultiIndex.from_formula(formula, rows, linear=linear)


def test_a_users_function_may_have_any_name(rows):
    s = np.tanh
    assert_array_equal(MultiIndex.from_formula("y ~ s(x)", rows).exog[:, 0], s(rows.x))


@pytest.mark.parametrize("family", ["ordinal", "multinomial"])
def test_weights_of_classes_count_units(rows, family):
    rows["y"] = np.digitize(rows.y, [-1, 1])
    one, other = (
        MultiIndex.from_formula("y ~ x", rows, family=family, **{kind: "n"}).fit("map", rng=0)
        for kind in ("weights", "freq_weights")
    )
    assert one.nobs == rows.n.sum()
    assert_frame_equal(one.effects(), other.effects())
    assert_frame_equal(one.average_prediction(new=rows[:9]), other.average_prediction(new=rows[:9]))
    with pytest.raises(ValueError, match="freq_weights"):
        MultiIndex.from_formula("y ~ x", rows, family=family, weights=rows.n / 3)


@pytest.mark.parametrize("slope", ["scale(x)", "poly(x, 2)", "I(2 * center(x))"])
def test_a_transformed_slope_means_the_same_on_a_few_rows(rows, slope):
    res = MultiIndex.from_formula(f"y ~ x + ({slope} | id)", rows, family="gaussian").fit("map", rng=0)
    assert_allclose(res.predict(rows[7:10], re_form="conditional"), res.fittedvalues[7:10])


@pytest.mark.parametrize("label", ["A", "\uff41", "a.", "\uff21\uff0e"])
def test_labels_that_differ_only_in_form(rows, label):
    rows.loc[:9, "f"] = label
    with pytest.raises(ValueError, match="differ only in case"):
        MultiIndex.from_formula("y ~ x + f", rows)
    with pytest.warns(UserWarning, match="differ only in case"):
        MultiIndex.from_formula("y ~ x + (1 | f)", rows)
    assert len(MultiIndex.from_formula("y ~ f", rows.astype({"f": "category"})).exog_names) == 3


@pytest.mark.parametrize(
    "right",
    [
        "C(a) * C(np.round(b, 1)) * C(np.round(c, 1))",
        "C(y + a)",
        "pd.cut(a, 40):pd.cut(b, 40)",
        "bs(a, df=50):bs(b, df=50):bs(c, df=50)",
        "C(a):bs(b, df=50)",
        "hashed(a, levels=200):C(b > 1, levels=list(range(200)))",
        ":".join(f"C(y > {k / 9})" for k in range(14)),
    ],
)
def test_wide_terms_are_refused_before_they_are_built(right):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(60, size=(4000, 3)) / 10, columns=list("abc")).assign(y=rng.normal(size=4000))
    from_formula("y ~ bs(a, df=4) + C(b)", table)  # imports
    tracemalloc.start()
    with pytest.raises(ValueError, match="the limit is"):
        from_formula(f"y ~ {right}", table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e7


@pytest.mark.parametrize(
    "right", ["f * C(id)", "f:C(id)", "x:f + poly(x, 3) * C(n > 3)", "f + f:bs(x, df=4) + I(f == 'a'):C(n):x"]
)
def test_the_columns_are_counted_exactly(rows, monkeypatch, right):
    counted = []
    monkeypatch.setattr(widths, "check_size", lambda rows, columns, what: counted.append(columns))
    columns = from_formula(f"y ~ {right}", rows).columns
    assert counted[-1] == len(columns)
