"""The summary, the directions, the weights and the link describe the function that predicts."""

import numpy as np
import pandas as pd
import pytest
from base_data import diffuse_table, quick_fit
from numpy.testing import assert_allclose

from pacmim import MultiIndex

pytestmark = pytest.mark.filterwarnings("ignore::pacmim.ConvergenceWarning")


def normal(n, names, seed=0):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame({name: rng.normal(size=n) for name in names})


def test_every_clear_effect_is_shown_and_watched():
    rng, table = normal(400, [f"x{j}" for j in range(30)] + [f"z{j}" for j in range(10)])
    table["y"] = table.sum(axis=1) + 0.3 * rng.normal(size=400)
    res = quick_fit(MultiIndex.from_formula("y ~ .", table, linear=[f"z{j}" for j in range(10)], dim=1), draws=50)
    effects, coefficients = res.summary().tables[:2]
    assert (res.effects().lower > 0).all()
    assert {*effects.term, *coefficients.iloc[:, 0]} == set(table.columns[:-1])
    assert {f"effect[{name}]" for name in table.columns[:-1]} <= set(res.diagnostics.index)


@pytest.fixture(scope="module")
def overlapping():
    """Correlated columns, whose effects the index and the background share."""
    table, _ = diffuse_table(300)
    mixed = table.filter(like="x").iloc[:, :6]
    table = (mixed + 0.8 * mixed.sum(axis=1).to_numpy()[:, None]).assign(y=table.y)
    res = quick_fit(MultiIndex.from_formula("y ~ .", table))
    assert res.background_share > 0 and res.dim
    return table, res


def test_a_clear_effect_is_shown_whatever_its_inclusion(overlapping, monkeypatch):
    _, res = overlapping
    monkeypatch.setattr(res._fit.posterior, "need", np.full(6, 0.01))
    assert res.effects().query("lower > 0 or upper < 0").empty
    monkeypatch.setattr("pacmim._results.effects.changes.is_judged_apart", lambda fit, names: False)  # as with `keep`
    clear = res.effects().query("lower > 0 or upper < 0").variable
    assert len(clear) and set(res.summary().tables[0].term) == set(clear)


def test_the_summary_has_the_posterior_of_the_dimension_or_says_that_it_is_held(sampled, overlapping):
    assert f"P(1) {sampled.dim_probs[1]:.2f}" in str(sampled.summary())
    assert "held at what a search found" in str(overlapping[1].summary())


@pytest.mark.parametrize("steepness", [1, 3])
def test_the_link_follows_the_whole_predictor(steepness, monkeypatch):
    """However the link and the background share it."""
    res = quick_fit(MultiIndex.from_formula("y ~ .", diffuse_table(300)[0]))
    link = res._fit.posterior.link
    monkeypatch.setattr(res._fit.posterior, "link", lambda draw, Z: steepness * link(draw, Z))
    index, curve = res.transform().index1, res.link_curve(points=200)
    along = np.interp(index, curve.value, curve.link)
    assert res.background_share > 0
    assert_allclose(np.polyfit(along, res.fittedvalues, 1), [1, 0], atol=0.02)
    assert_allclose(np.polyfit(along, res.partial_residuals().residual, 1), [1, 0], atol=0.05)


def test_no_other_weights_describe_the_predictions_better(overlapping):
    table, res = overlapping
    index, fitted = res.transform().to_numpy(), res.fittedvalues.to_numpy()

    def left(Z):
        basis = np.hstack([np.vander(np.tanh(z / 2), 7) for z in Z.T])
        return np.linalg.lstsq(basis, fitted, rcond=1e-10)[0] @ basis.T - fitted

    for name in res.loadings.index[res.loadings.index1 != 0]:
        for step in (-0.1, 0.1):
            moved = index.copy()
            moved[:, 0] += step * table[name] / table[name].std()
            assert left(moved).var() > 0.99 * left(index).var()
    assert (res.conf_int()[0] <= res.params).all() and res.bse.max() < 0.5


def test_the_link_beside_a_kept_variable_has_its_propensitys_part():
    rng, table = normal(400, ["x", "z"])
    table["t"] = table.x + 0.5 * rng.normal(size=400)
    table["y"] = 2 * table.t + 3 * table.x + np.sin(2 * table.x) + 0.3 * rng.normal(size=400)
    res = quick_fit(MultiIndex.from_formula("y ~ x + z + t", table, keep=["t"], dim=1))
    curve = res.link_curve(points=200)
    along = np.interp(res.transform().index1, curve.value, curve.link)
    assert np.polyfit(along, res.predict(table.assign(t=0.0)), 1)[0] == pytest.approx(1, abs=0.05)


def test_linear_covariates_are_no_part_of_a_direction():
    rng, table = normal(300, ["a", "b", "z"])
    table["y"] = np.tanh(table.a - table.b) + 10 * table.z + 0.1 * rng.normal(size=300)
    first = MultiIndex.from_formula("y ~ a + b", table, linear="z").fit("map", rng=0).principal_directions(1)
    assert_allclose(first.set_index("variable").estimate.abs()[["a", "b", "z"]], [0.71, 0.71, 0], atol=0.05)


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("is_transformed", [True, False])
def test_a_skewed_column_counts_by_its_effect(side, is_transformed):
    rng, table = normal(500, ["a", "b"])
    table["s"] = side * np.exp(1.5 * table.b)
    part = table.s / table.s.std() if is_transformed else side * table.b
    table["y"] = table.a + 0.4 * part + 0.05 * rng.normal(size=500)
    res = MultiIndex.from_formula("y ~ a + s", table).fit("map", rng=0)
    assert_allclose(res.principal_directions(1).estimate, np.array([1, 0.4]) / np.hypot(1, 0.4), atol=0.06)
    assert ("These read on a log scale: s" in str(res.summary())) != is_transformed


def test_a_weight_without_variance_has_no_test():
    rng, table = normal(200, ["x", "idle", "z"])
    table["y"] = table.x + table.z + 0.2 * rng.normal(size=200)
    res = quick_fit(MultiIndex.from_formula("y ~ x + idle", table, linear="z", indices=[["x"]]))
    assert np.isnan(res.pvalues["index1:x"]) and res.t_test("z = 0").pvalue < 1e-10
    for test in (res.t_test, res.wald_test):
        for hypothesis in ("index1:x = 0", "z = 1, index1:x + z = 1", np.eye(3)):
            with pytest.raises(ValueError, match="'index1:x' is fixed"):
                test(hypothesis)
        with pytest.raises(ValueError, match="no variance"):
            test("index1:idle = 0.5")
