"""Averages over rows, against the same averages taken from `predict` and `predict_draws`, and against the truth."""

import pickle
import tracemalloc
import warnings
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from base_data import base_table, quick_fit
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.special import expit, logit

from pacmim import MultiIndex
from pacmim._results.effects import averages
from pacmim._results.effects.grid import in_hull
from pacmim._results.effects.sample import Sample

EST = ["estimate", "se", "lower", "upper"]


def trial_table(n=300):
    """Successes in `trials`, with log odds 1.2 t (1 + [arm is b]) + x."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"t": rng.integers(0, 2, n), "x": rng.normal(size=n), "idle": rng.normal(size=n)})
    table["arm"] = pd.Categorical(rng.choice(["b", "a"], n), ["b", "a"])
    table["trials"] = np.where(table.x > 0.5, 60, 5)
    table["y"] = rng.binomial(table.trials, expit(1.2 * table.t * (1 + (table.arm == "b")) + table.x)) / table.trials
    return table


TRIAL = trial_table()


@pytest.fixture(scope="module")
def trial():
    return quick_fit(MultiIndex.from_formula("y ~ .", TRIAL, family="binomial", weights="trials", background=False))


def averaged(res, table, weights="trials", **options):
    """By draw, over all 200."""
    return np.average(res.predict_draws(table, draws=200, **options), axis=1, weights=table[weights])


def numbers(draws, centre=np.mean):
    return [centre(draws), draws.std(), *np.quantile(draws, [0.025, 0.975])]


@pytest.mark.parametrize("which", ["mean", "linear"])
def test_average_predictions_by_subgroup(trial, which):
    found = trial.average_prediction({"t": [1, 0], "x": [-1, 0, 1]}, by="arm", which=which)
    assert list(found.columns) == ["arm", "t", "x", *EST, "supported"]
    assert found.arm.tolist() == ["b"] * 6 + ["a"] * 6
    assert found.t.tolist()[:6] == [1, 1, 1, 0, 0, 0] and found.x.tolist()[:4] == [-1, 0, 1, -1]
    for row in found.itertuples():
        draws = averaged(trial, TRIAL[TRIAL.arm == row.arm].assign(t=row.t, x=row.x), which=which)
        assert_allclose([row.estimate, row.se, row.lower, row.upper], numbers(draws))


@pytest.mark.parametrize(("comparison", "scale"), [("difference", None), ("ratio", np.log), ("odds_ratio", logit)])
def test_comparisons_and_tests_between_subgroups(trial, comparison, scale):
    forward, back, centre = (np.asarray, np.asarray, np.mean) if scale is None else (scale, np.exp, np.median)
    changes = [
        forward(averaged(trial, rows.assign(t=1))) - forward(averaged(trial, rows.assign(t=0)))
        for _, rows in TRIAL.groupby("arm", observed=True)
    ]
    for hypothesis, expected in ((None, changes), ("reference", [changes[1] - changes[0]])):
        options = {"by": "arm", "comparison": comparison, "hypothesis": hypothesis}
        effect, found = trial.effects("t", **options), trial.contrast({"t": 1}, {"t": 0}, **options)
        assert_allclose(effect[["change", *EST[1:]]], [numbers(back(each), centre) for each in expected], rtol=1e-5)
        assert (abs(found.estimate - effect.change) < 0.6 * effect.se).all()  # a strong effect is hardly shrunk
        assert_allclose(found.se, effect.se, rtol=0.3)
    assert found.arm.tolist() == ["a"]
    assert found.prob_positive[0] < 0.05


def test_averages_weigh_by_trials_or_as_told(trial):
    change = expit(1.2 * (1 + (TRIAL.arm == "b")) + TRIAL.x) - expit(TRIAL.x)
    for wts, weights in ((None, TRIAL.trials), ("trials", TRIAL.trials), (TRIAL.x < 0, TRIAL.x < 0)):
        found = trial.contrast({"t": 1}, {"t": 0}, wts=wts)
        assert abs(found.estimate - np.average(change, weights=weights)) < 3 * found.se < 0.08


def test_precisions_do_not_weigh_averages(table):
    res = MultiIndex.from_formula("y ~ x1 + x2", table, weights=np.exp(3 * table.x1.to_numpy())).fit("map", rng=0)
    assert res.average_prediction().estimate[0] == pytest.approx(res.predict().mean())


def test_shifts_and_other_populations(trial):
    new = TRIAL[TRIAL.t == 1].assign(band=lambda rows: np.where(rows.x > 0, "high", "low"), w=2.0)
    with patch("pacmim._results.effects.changes.targeted", lambda fit, *_: fit):  # the draws as they are
        found = trial.contrast({"x": lambda x: x - 0.3 * x.std()}, {}, new=new, by="band", wts="w")
    for row in found.itertuples():
        rows = new[new.band == row.band]
        draws = averaged(trial, rows.assign(x=rows.x - 0.3 * new.x.std()), "w") - averaged(trial, rows, "w")
        assert_allclose([row.estimate, row.se, row.lower, row.upper], numbers(draws))


def test_keys_lead_and_sort_every_table(trial):
    effects = trial.effects(["x", "t"], by="arm")
    assert list(effects.columns[:2]) == ["arm", "variable"]
    assert list(zip(effects.arm, effects.variable, strict=True)) == [("b", "x"), ("b", "t"), ("a", "x"), ("a", "t")]
    slopes = trial.get_margeff(["x", "t"], by="arm", which="linear")
    frame = slopes.summary_frame()
    assert list(frame.index) == ["x", "t", "x", "t"] and list(frame.columns[:2]) == ["arm", "dy/dx"]
    assert (abs(frame["dy/dx"] - [1, 2.4, 1, 1.2]) < 4 * frame.se).all()
    assert_frame_equal(pickle.loads(pickle.dumps(slopes)).summary_frame(), frame)
    curves = trial.accumulated_effects("t", by="arm").groupby("arm", sort=False).effect.agg(np.ptp)
    assert_allclose(curves, effects.change[effects.variable == "t"])


def test_accumulated_effects_of_each_subgroup_have_its_own_grid(trial):
    found = trial.accumulated_effects("x", points=5, by=["arm", "t"])
    assert len(found) == 20
    for (arm, t), curve in found.groupby(["arm", "t"]):
        assert_allclose(curve.value.iloc[[0, -1]], TRIAL.x[(TRIAL.arm == arm) & (TRIAL.t == t)].agg(["min", "max"]))
        assert (curve.effect - expit(1.2 * t * (1 + (arm == "b")) + curve.value)).std() < 0.07


@pytest.fixture(scope="module")
def long():
    """Counts with widely spread exposures, in small groups: a sample of rows misses both."""
    rng, n = np.random.default_rng(1), 4000
    table = pd.DataFrame({"x": rng.uniform(-1, 1, n), "z": rng.uniform(-1, 1, n), "g": np.arange(n) // 4})
    table["exposure"] = rng.normal(0, 1.5, n)
    table["y"] = rng.poisson(np.exp(table.x * (1 + table.z) / 2 + table.exposure + rng.normal(0, 0.5, n)[table.g]))
    model = MultiIndex.from_formula("y ~ x + z", table, family="negbinomial", offset="exposure", groups="g", dim=1)
    return table.assign(one=1), quick_fit(model, chains=1, draws=400, warmup=30)


def test_a_sample_of_rows_stands_for_all(long, monkeypatch):
    _, res = long

    def ask():
        ratio = res.contrast({"x": 0.5}, {"x": 0}, comparison="ratio")
        return pd.DataFrame([res.average_prediction().iloc[0], res.contrast({"x": 0.5}, {"x": 0}), ratio])[EST]

    found = ask().astype(float)
    monkeypatch.setattr(averages, "_ROWS", (10**6, 10**6))
    exact = ask().astype(float)
    assert not found.equals(exact)
    assert (abs(found.estimate - exact.estimate) < 0.3 * exact.se).all()
    assert (found.se / exact.se).between(0.8, 1.25).all()


def test_no_question_holds_all_draws_by_all_rows(long):
    _, res = long
    new = pd.concat([long[0]] * 5)
    tracemalloc.start()
    res.average_prediction(["x"], points=5, new=new, re_form="typical")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400 * len(new) * 8 / 2


def test_group_effects_are_own_integrated_or_absent(long):
    table, res = long
    rows = table[:300]
    for re_form in ("typical", "conditional", "marginal"):
        expected = res.predict(rows, re_form=re_form).mean()
        assert res.average_prediction(new=rows, re_form=re_form).estimate[0] == pytest.approx(expected)
    assert res.average_prediction(new=rows).estimate[0] == pytest.approx(expected)
    assert_allclose(res.predict(table, re_form="conditional"), res.fittedvalues)
    own = res.average_prediction().iloc[0]
    assert abs(own.estimate - table.y.mean()) < 2 * own.se
    assert expected / res.predict(rows).mean() == pytest.approx(np.exp(res.trace.group_sd**2 / 2).mean(), rel=0.005)
    with pytest.raises(ValueError, match="5000"):
        res.predict(rows.assign(g=5000), re_form="conditional")


def test_thinning_keeps_each_cell_and_its_mean():
    rng = np.random.default_rng(0)
    values, weights, cells = rng.normal(size=5000), rng.lognormal(size=5000), np.repeat([1, 0, 2], [4000, 990, 10])
    thin = Sample.of(np.arange(5000), weights, cells, 3)
    thin = thin.thinned(100, values[thin.rows])
    assert np.bincount(thin.cells).max() <= 100 and np.bincount(thin.cells)[2] == 10
    exact = np.bincount(cells, weights * values) / np.bincount(cells, weights)
    assert_allclose(np.bincount(thin.cells, thin.weights * values[thin.rows]), exact, atol=0.01)


def test_a_variable_moves_its_offset(table):
    res = MultiIndex.from_formula("y ~ x1 + x2 + x3", table.assign(y=table.y + 0.6 * table.x3), offset="x3").fit(
        "map", rng=0
    )
    found = res.contrast({"x3": 0.5}, {"x3": -0.5})
    assert abs(found.estimate - 0.6) < 4 * found.se < 0.1


@pytest.mark.parametrize(("term", "whole"), [("I(k > 0)", True), ("np.floor(k / 2)", True), ("I(k > 1)", False)])
def test_a_step_has_the_slope_of_its_rise(term, whole):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=300), "k": rng.poisson(1.2, 300) if whole else rng.uniform(0, 2, 300)})

    def step(k):
        return 2.0 * eval(term, {"I": np.asarray, "np": np, "k": k})

    table["y"] = table.x + step(table.k) + rng.normal(0, 0.1, 300)
    found = MultiIndex.from_formula("y ~ x", table, linear=term).fit("map", rng=0).get_margeff("k").margeff[0]
    start = np.minimum(table.k, table.k.max() - 1)
    assert found == pytest.approx(np.mean(step(start + 1) - step(start)) if whole else 1, rel=0.05 if whole else 0.3)


def test_rows_where_a_term_is_undefined_are_left_out_and_counted():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"start": rng.uniform(0, 10, 150)})
    table["stop"] = table.start + rng.uniform(0.5, 4, 150)
    table["y"] = np.log(table.stop - table.start) + rng.normal(0, 0.1, 150)
    res = quick_fit(MultiIndex.from_formula("y ~ np.log(stop - start)", table))
    rows = table[table.start < 5]
    with pytest.warns(UserWarning, match=f"'stop' leaves a term undefined in {150 - len(rows)} of 150 rows"):
        found = res.contrast({"stop": 6}, {"stop": 5})
    with warnings.catch_warnings(action="ignore"):
        assert found.estimate == pytest.approx(
            (res.predict(rows.assign(stop=6)) - res.predict(rows.assign(stop=5))).mean(), abs=0.5 * found.se
        )
        assert res.contrast({"stop": -1}, {}).isna().all()
    assert "leaves a term undefined" in str(res.summary())
    assert np.isfinite(res.diagnostics.ess_bulk["effect[stop]"])


def test_a_search_is_not_sure_of_what_it_left_out(searched):
    found = searched.effects().set_index("variable")
    assert found.inclusion["x5"] == found.change["x5"] == 0
    assert (found.se > 0).all()


def test_warnings_of_distance(trial):
    for ask in (lambda: trial.contrast({"x": lambda x: x + 9}, {}), lambda: trial.average_prediction({"x": [0, 50]})):
        with pytest.warns(UserWarning, match="sets 'x' far outside its training range"):
            ask()
    with warnings.catch_warnings(action="error"):
        trial.contrast({"t": 1, "idle": 0}, {"t": 0, "idle": 0})


def test_named_variables_get_their_levels_or_even_steps(trial):
    found = trial.average_prediction(["arm", "t", "x"], points=4)
    assert found[["arm", "t", "x"]].nunique().tolist() == [2, 2, 4]
    assert_allclose(found.x[:4], np.linspace(TRIAL.x.min(), TRIAL.x.max(), 4))


@pytest.mark.parametrize("dimensions", [1, 2, 3, 6])
@pytest.mark.parametrize("is_flat", [False, True])
def test_the_hull_of_a_simplex(dimensions, is_flat):
    rng = np.random.default_rng(0)
    rows = np.vstack([np.eye(dimensions + 1), rng.dirichlet(np.ones(dimensions + 1), 50)])
    points = rng.dirichlet(np.ones(dimensions + 1), 60) * 1.5 - 0.5 / (dimensions + 1)
    points = np.vstack([points, rows[:3]])
    kept = slice(None if is_flat else dimensions)
    assert in_hull(rows[:, kept], points[:, kept]).tolist() == (points >= 0).all(axis=1).tolist()
    assert not is_flat or not in_hull(rows, rows + 0.01).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "site"}, "by names 'site'"),
        ({"by": ["arm", "arm"]}, "by must be"),
        ({"by": "se", "new": TRIAL.assign(se=1)}, "by names 'se', which is already a column"),
        ({"wts": -TRIAL.trials}, "wts must be"),
        ({"wts": [1, 2]}, "wts"),
        ({"which": "median"}, "which must be"),
        ({"which": "risk", "times": 3}, "which='risk' needs a survival model"),
        ({"times": 3}, "times needs"),
        ({"re_form": "NA"}, "re_form must be"),
        ({"comparison": "lift"}, "comparison must be"),
        ({"comparison": "odds_ratio", "which": "linear"}, "comparison='odds_ratio' needs"),
        ({"comparison": "ratio", "which": "linear", "new": TRIAL[TRIAL.x < -1]}, "comparison='ratio' needs positive"),
        ({"hypothesis": "reference"}, "hypothesis='reference' compares subgroups"),
        ({"hypothesis": "pairwise", "by": "arm"}, "hypothesis must be"),
        ({"new": TRIAL.assign(x=np.nan)}, "new has no complete row"),
    ],
)
def test_misuse_of_the_keywords(trial, options, message):
    with pytest.raises(ValueError, match=message):
        trial.contrast({"t": 1}, {"t": 0}, **options)


@pytest.mark.parametrize(
    ("at", "options", "message"),
    [
        ({"dose": 1}, {}, "at: 'dose' is not a variable"),
        ({"x": []}, {}, "at must give 'x'"),
        ({"x": [0, np.nan]}, {}, "at sets 'x' to nan"),
        (["arm"], {"by": "arm"}, "at names 'arm', which is already"),
        (["x", "idle"], {"points": 1000}, "at makes 1,000,000 settings"),
        (base_table(), {}, "at crosses its values"),
    ],
)
def test_misuse_of_at(trial, at, options, message):
    with pytest.raises(ValueError, match=message):
        trial.average_prediction(at, **options)
