"""Pooled factors, and levels that a fit did not meet."""

import warnings

import numpy as np
import pandas as pd
import pytest

import pacmim

SD, NOISE = 0.7, 0.3
NOTICE = "did not meet. Each is predicted as a new draw"
model_of = pacmim.MultiIndex.from_formula


def table_of(levels, rows, sd=SD):
    rng = np.random.default_rng(0)
    codes = rng.permutation(rows) % levels
    table = pd.DataFrame({"x": rng.uniform(-1, 1, rows), "g": [f"g{code}" for code in codes]})
    table["h"], table["effect"] = rng.choice(list("abcd"), rows), rng.normal(0, sd, levels)[codes]
    return table.assign(y=table.x + (table.h == "b") + table.effect + rng.normal(0, NOISE, rows))


def once(action):
    with warnings.catch_warnings(record=True, action="always") as caught:
        found = action()
    assert [NOTICE in str(each.message) for each in caught] == [True]
    return found


@pytest.fixture(scope="module")
def table():
    return table_of(300, 900)


@pytest.fixture(scope="module")
def fit(table):
    with warnings.catch_warnings(action="ignore"):
        return model_of("y ~ x + g + h", table, family="gaussian").fit(chains=2, draws=250, rng=0, n_jobs=1)


@pytest.fixture(scope="module")
def new(table):
    return table.head(6).assign(g=["g1", "one", "one", "two", "g2", "g3"], h=["a", "a", "a", "e", "e", "b"])


def test_levels_are_shrunk_as_by_the_true_prior(table, fit):
    levels = table.assign(left=table.y - table.x - (table.h == "b")).groupby("g").left.mean()
    share = SD**2 / (SD**2 + NOISE**2 / 3)
    predicted = fit.predict({"x": np.zeros(300), "g": levels.index, "h": ["a"] * 300})
    assert np.polyfit(levels, predicted, 1)[0] == pytest.approx(share, abs=0.025)
    assert np.corrcoef(levels, predicted)[0, 1] > 0.999


def test_a_pooled_factor_is_a_variable_and_no_grouping(table, fit):
    text, effects = str(fit.summary()), fit.effects("g").set_index("to")
    assert "The 300 levels of g are pooled" in text
    assert "Random" not in text
    assert fit.inclusion_probs["g"] == 1
    assert fit.importance().index[0] == "g"
    pair = fit.predict({"x": [0, 0], "g": ["g0", "g7"], "h": ["a", "a"]}).to_numpy()
    assert len(effects) == 299
    assert effects.change["g7"] == pytest.approx(pair[1] - pair[0], abs=4 * effects.se["g7"] / np.sqrt(200))
    assert fit.contrast({"g": "g7"}, {"g": "g0"}).estimate == pytest.approx(pair[1] - pair[0])
    assert np.allclose(fit.fittedvalues, fit.predict(table))
    with pytest.raises(ValueError, match="no groups"):
        fit.ranef()


def test_a_row_is_left_out_of_its_own_level(fit):
    variance = NOISE**2 + 1 / (1 / SD**2 + 2 / NOISE**2)
    left_out = fit.loo()
    assert left_out.elpd == pytest.approx(-450 * np.log(2 * np.pi * np.e * variance), abs=3 * left_out.se)


def test_levels_that_do_not_differ_are_not_included():
    found = model_of("y ~ x + g + h", table_of(300, 900, sd=0), family="gaussian").fit("map", rng=0)
    assert found.inclusion_probs["g"] < 0.3


def test_a_new_level_of_a_pooled_factor_is_drawn_from_the_levels(fit):
    rows = pd.DataFrame({"x": 0.0, "g": ["one", "one", "two"], "h": "a"})
    draws = once(lambda: fit.predict_draws(rows, draws=500, rng=0))
    assert np.array_equal(draws[:, 0], draws[:, 1])
    assert abs(np.corrcoef(draws[:, 0], draws[:, 2])[0, 1]) < 4 / np.sqrt(500)
    assert draws[:, 0].std() == pytest.approx(SD, abs=3 * SD / np.sqrt(600))
    assert draws[:, 0].mean() == pytest.approx(0, abs=3 * SD / np.sqrt(300))
    assert once(lambda: fit.predict(rows[2:])).iloc[0] == pytest.approx(once(lambda: fit.predict(rows)).iloc[2])


@pytest.mark.parametrize(
    ("formula", "options"),
    [("y ~ x + h", {}), ("y ~ x * C(h)", {}), ("y ~ x", {"linear": "h"}), ("y ~ x + h", {"missing": "impute"})],
)
def test_a_new_level_of_another_factor_takes_each_level_in_turn(table, formula, options):
    found = model_of(formula, table[:300], family="gaussian", **options).fit("map", rng=0)
    rows = pd.DataFrame({"x": 0.3, "h": list("abcde")})
    frame = once(lambda: found.get_prediction(rows).summary_frame())
    assert frame["mean"][4] == pytest.approx(frame["mean"][:4].mean())
    assert frame.mean_se[4] > 1.5 * frame.mean_se[:4].max()


@pytest.mark.parametrize(
    "question",
    [
        lambda fit, new: fit.predict(new),
        lambda fit, new: fit.predict(new[["x", "g", "h"]].to_numpy()),
        lambda fit, new: fit.get_prediction(new).summary_frame(),
        lambda fit, new: fit.simulate(new, draws=3, rng=0),
        lambda fit, new: fit.transform(new),
        lambda fit, new: fit.score(new).estimate,
        lambda fit, new: fit.effects("x", new=new).change,
        lambda fit, new: fit.contrast({"x": lambda x: x / 2}, {}, new=new, per_row=True),
        lambda fit, new: (
            fit.average_prediction(new=new, by=["g", "h"]).query("g == 'two' and h == 'e'").estimate.item()
        ),
    ],
)
def test_every_question_answers_for_new_levels_with_one_warning(fit, new, question):
    assert np.isfinite(np.asarray(once(lambda: question(fit, new)), float)).all()


def test_a_new_level_of_counts_has_the_mean_over_levels(table):
    counts = table.assign(y=np.random.default_rng(0).poisson(np.exp(2 + table.effect)))
    found = model_of("y ~ g", counts, family="poisson").fit("map", rng=0)
    assert once(lambda: found.predict({"g": ["one"]})).iloc[0] == pytest.approx(counts.y.mean(), rel=0.07)


def test_folds_are_of_rows_and_a_level_that_a_fold_lacks_is_new(table):
    rows = table[:450].assign(h=lambda rows: rows.h.mask(rows.index == 0, "e"), g=lambda rows: rows.g.str[:3])
    model, folds = model_of("y ~ x + g + h", rows, family="gaussian"), np.arange(450) % 2
    found = once(lambda: model.cross_validate(folds, rng=0, method="map"))
    alone = model_of("y ~ x + g + h", rows[folds == 1], family="gaussian").fit("map", rng=0)
    assert found.predictions.predicted[0] == pytest.approx(once(lambda: alone.predict(rows[:1])).iloc[0], abs=0.1)
    fold = once(lambda: model.cross_validate(2, rng=0, method="map")).predictions.fold
    assert fold.groupby(rows.g).nunique().max() == 2


def test_gaps_in_a_pooled_factor_are_a_level(table, tmp_path):
    holed = table.assign(g=table.g.mask(table.index < 50), x=table.x.mask(table.index % 9 == 0))
    holed.loc[:49, "y"] += 3 - table.effect
    model_of("y ~ x + g + h", holed, family="gaussian", missing="impute").fit("map", rng=0).save(tmp_path / "fit")
    rows = pd.DataFrame({"x": [0, np.nan], "g": [None, "one"], "h": ["a", "e"]})
    assert once(lambda: pacmim.load(tmp_path / "fit").predict(rows)).tolist() == pytest.approx([3, 0.25], abs=0.25)


@pytest.mark.parametrize(
    ("formula", "rows", "options", "columns"),
    [
        ("y ~ g", 90, {}, 1),
        ("y ~ C(g)", 90, {}, 1),
        ("y ~ g", 900, {}, 29),
        ("y ~ g + g:x", 90, {}, 59),
        ("y ~ g + (1 | g)", 90, {}, 29),
        ("y ~ g", 90, {"dim": 1}, 29),
        ("y ~ g", 90, {"indices": [["g"]]}, 29),
        ("y ~ g", 90, {"keep": "g"}, 29),
        ("y ~ g", 90, {"prior": pacmim.SteffenPrior()}, 29),
    ],
)
def test_rare_levels_are_pooled_unless_the_model_asks_for_columns(formula, rows, options, columns):
    assert len(model_of(formula, table_of(30, rows), **options).exog_names) == columns


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ g * x", {}),
        ("y ~ x", {"linear": "g"}),
        ("y ~ g + x", {"keep": "g"}),
        ("y ~ g + x", {"indices": [["g", "x"]]}),
        ("y ~ g + x", {"prior": pacmim.SteffenPrior()}),
    ],
)
def test_too_many_levels_for_columns_are_refused(table, formula, options):
    with pytest.raises(ValueError, match=r"'g' has 300 levels; .*the limit is 256"):
        model_of(formula, table, **options)


def test_the_limit_on_levels():
    assert model_of("y ~ x + g", table_of(10_000, 20_002)).exog.shape == (20_002, 2)
    with pytest.raises(ValueError, match="'g' has 10,001 levels; the limit is 10,000"):
        model_of("y ~ x + g", table_of(10_001, 20_002))


def test_a_misspelt_level_and_a_setting_are_still_refused(fit, new):
    for question in (lambda: fit.predict(new.assign(h="A")), lambda: fit.contrast({"g": "one"}, {"g": "g1"})):
        with pytest.raises(ValueError, match="did not meet"):
            question()
