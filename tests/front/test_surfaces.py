"""Interactions, optima, Bayes factors and bands, for functions whose answers are known."""

import numpy as np
import pandas as pd
import pytest
from base_data import quick_fit
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from pacmim import MultiIndex


def correlated(rho, n=1500):
    rng = np.random.default_rng(0)
    a, other, c = rng.normal(size=(3, n))
    return pd.DataFrame({"a": a, "b": rho * a + np.sqrt(1 - rho**2) * other, "c": c, "noise": rng.normal(0, 0.1, n)})


@pytest.mark.parametrize("rho", [0, 0.5])
def test_the_interaction_of_a_product(rho):
    """Apley and Zhu's second-order effect of ab is ab - rho (a^2 + b^2) / 2."""
    table = correlated(rho)
    mean = table.a * table.b + table.c
    res = MultiIndex.from_formula("y ~ c", table.assign(y=mean + table.noise), linear="a:b").fit("map", rng=0)
    found = res.interaction_table()
    assert list(found.columns) == ["first", "second", "importance", "lower", "upper"]
    assert found[["first", "second"]].agg("".join, axis=1).tolist() == ["ab", "ca", "cb"]
    effect = table.a * table.b - rho * (table.a**2 + table.b**2) / 2
    assert found.importance[0] == pytest.approx(effect.var() / mean.var(), rel=0.15)
    assert found.lower[0] < found.importance[0] < found.upper[0]
    assert (found.iloc[1:, 2:] == 0).all(axis=None)


def test_correlated_variables_that_add_do_not_interact():
    table = correlated(0.9, 400)
    model = MultiIndex.from_formula(
        "y ~ a + b", table.eval("y = a**2 + sin(b) + noise"), indices=["a", "b"], interactions=1
    )
    assert quick_fit(model).interaction_table(["b", "a"]).upper[0] < 1e-3


@pytest.fixture(scope="module")
def ring():
    """The peak, at a = 0.2 and b = 0, is in a hole of the data."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(-1, 1, (400, 3)), columns=["a", "b", "c"]).query("(a - 0.2)**2 + b**2 > 0.3")
    table["g"] = rng.choice(["p", "q", "r"], len(table))
    table["y"] = table.eval("c - (a - 0.2)**2 - b**2") + (table.g == "q") + rng.normal(0, 0.02, len(table))
    model = MultiIndex.from_formula("y ~ c", table, linear="a + I(a**2) + b + I(b**2) + g", family="gaussian")
    return table, quick_fit(model)


def test_the_best_observed_settings(ring):
    table, res = ring
    found = res.optimize({"c": 0}, bounds={"a": (None, -0.5)}, support="rows", top=3)
    assert list(found.columns) == ["c", "a", "b", "g", "mean", "mean_se", "mean_ci_lower", "mean_ci_upper", "distance"]
    expected = res.get_prediction(table.query("a <= -0.5").assign(c=0)).summary_frame().nlargest(3, "mean")
    assert_allclose(found.iloc[:, 4:8], expected.iloc[:, :4])
    assert_allclose(found[["a", "b"]], table.loc[expected.index, ["a", "b"]])
    assert (found.distance == 0).all()


def test_the_box_reaches_the_peak_and_the_trough(ring):
    table, res = ring
    best, worst = (res.optimize(support="box", maximize=each).iloc[0] for each in (True, False))
    assert_allclose(best[["a", "b", "c"]].astype(float), [0.2, 0, table.c.max()], atol=0.02)
    assert best.g == "q" != worst.g
    assert_allclose([worst.a, abs(worst.b), worst.c], [-1, 1, -1], atol=0.03)


def test_near_stays_out_of_the_hole(ring):
    table, res = ring
    found = res.optimize({"c": 0, "g": "p"}, top=3)
    scores = table[["a", "b"]] / table[["a", "b"]].std()
    radius = np.quantile(np.sort(cdist(scores, scores), axis=1)[:, 1], 0.95)
    assert_allclose(found.distance, cdist(found[["a", "b"]] / table[["a", "b"]].std(), scores).min(axis=1))
    assert (found.distance <= radius).all() and found["mean"].is_monotonic_decreasing
    grid = pd.DataFrame(np.random.default_rng(1).uniform(-0.5, 0.9, (5000, 2)), columns=["a", "b"])
    near = grid[cdist(grid / table[["a", "b"]].std(), scores).min(axis=1) <= radius]
    assert res.predict(near.assign(c=0, g="p")).max() <= found["mean"][0] < -0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": {"d": 1}}, "at sets 'd'"),
        ({"at": {"a": lambda a: a}}, "at must fix"),
        ({"at": {"a": 0}, "bounds": {"a": (0, 1)}}, "bounds names 'a'"),
        ({"bounds": {"g": (0, 1)}}, "bounds names 'g'"),
        ({"bounds": {"a": 1}}, "bounds must give 'a'"),
        ({"bounds": {"a": (2, None)}}, "bounds leaves 'a' none"),
        ({"bounds": {"a": (0.1, 0.3), "b": (-0.1, 0.1)}, "support": "rows"}, "within bounds"),
        ({"support": "hull"}, "support must be"),
        ({"top": 0}, "top must be"),
        ({"maximize": "yes"}, "maximize must be"),
    ],
)
def test_misuse_of_optimize(ring, options, message):
    with pytest.raises(ValueError, match=message):
        ring[1].optimize(**options)


def test_bayes_factors(sampled):
    found = sampled.inclusion_table()
    assert found.inclusion.equals(sampled.inclusion_probs)
    assert found.prior.between(0.05, 0.95).all()
    assert found.bayes_factor["x1"] == np.inf
    idle = found.loc["x5"]
    assert idle.bayes_factor == pytest.approx(idle.inclusion / (1 - idle.inclusion) * (1 / idle.prior - 1))
    assert idle.bayes_factor < 1


def test_a_spectrum_is_summarised_in_bands():
    rng, output = np.random.default_rng(0), np.arange(60)
    X = pd.DataFrame(
        rng.normal(size=(200, 80)) @ np.exp(-(((np.arange(-10, 70)[:, None] - output) / 5) ** 2))
    ).add_prefix("w")
    y = X.loc[:, "w14":"w16"].mean(axis=1) * 2 - X.loc[:, "w44":"w46"].mean(axis=1) + rng.normal(0, 0.3, 200)
    table = quick_fit(MultiIndex(y, X, background=False)).summary().tables[0]
    slopes = table["slope [95%]"].str.split().str[0].astype(float)
    centres = table.band.str.findall(r"\d+").map(lambda ends: np.mean(np.array(ends, int)))
    assert_allclose([slopes[abs(centres - 15) < 6].sum(), slopes[abs(centres - 45) < 6].sum()], [2, -1], atol=0.15)
