"""What results report, against the known truth or against a slow calculation from `predict`."""

import numpy as np
import pandas as pd
import pytest
from base_data import base_table, quick_fit
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from pacmim import MultiIndex


def truth(table):
    return np.sin(2 * table.x1 + table.x2)


@pytest.fixture(params=["sampled", "searched"])
def res(request):
    return request.getfixturevalue(request.param)


def test_the_index_is_found(res, table):
    assert res.dim == 1
    assert res.dim_probs.sum() == pytest.approx(1)
    assert res.inclusion_probs[["x1", "x2"]].min() == 1
    assert res.inclusion_probs.drop(["x1", "x2"]).max() < 0.5
    assert_allclose(res.directions.index1[["x1", "x2"]], np.array([2, 1]) / np.sqrt(5), atol=0.03)
    assert 0 < res.credible_radius() < 5
    assert res.scale == pytest.approx(0.01, rel=0.3)
    assert res.nobs == 200
    assert_allclose(res.fittedvalues + res.resid, table.y)


def test_loadings_are_per_standard_deviation(res, table):
    X = res.model.exog
    assert_allclose(res.transform(table), (X - X.mean(axis=0)) / X.std(axis=0) @ res.loadings.to_numpy(), atol=1e-9)
    assert res.transform().index1.std(ddof=0) == pytest.approx(1)


def test_parameters_agree_with_each_other(two_indices):
    res = two_indices
    assert list(res.params.index[[0, 5, -3, -1]]) == ["index1:x1", "index2:x1", "x5", "g[T.mid]"]
    assert_allclose(res.params.iloc[:-3], res.loadings.T.to_numpy().ravel())
    assert_allclose(np.sqrt(np.diag(res.cov_params())), res.bse, atol=1e-12)
    assert res.params.between(res.conf_int(0.5)[0], res.conf_int(0.5)[1]).all()
    assert (abs(res.params.iloc[-3:] - [0.5, 1, 0]) < 4 * res.bse.iloc[-3:]).all()
    assert res.loadings.idxmax().tolist() == ["x1", "x3"]
    assert res.index_table.contribution.sum() == pytest.approx(1)
    assert res.index_table.contribution["index1"] == pytest.approx(0.85, abs=0.07)


def test_intervals_cover(res):
    new = base_table(2000, seed=1)
    frame = res.get_prediction(new).summary_frame(0.1)
    assert 0.82 < new.y.between(frame.obs_ci_lower, frame.obs_ci_upper).mean() < 0.96
    assert (abs(frame["mean"] - truth(new)) < 4 * frame.mean_se).mean() > 0.97
    assert_frame_equal(res.get_prediction(new.iloc[[5]]).summary_frame(0.1), frame.iloc[[5]])


def test_draws_of_the_mean_and_of_new_responses(sampled, table):
    means, responses = (method(table, draws=500, rng=0) for method in (sampled.predict_draws, sampled.simulate))
    assert_allclose(means.mean(axis=0), sampled.predict(table))
    assert (responses - means).var() == pytest.approx(sampled.scale, rel=0.1)


def test_effects_and_contrasts_are_differences_of_predictions(res, table):
    effect = res.effects("x1").iloc[0]
    assert_allclose([effect["from"], effect["to"]], table.x1.quantile([0.25, 0.75]), atol=0.02)
    low, high = (table.assign(x1=effect[end]) for end in ("from", "to"))
    assert effect.change == pytest.approx((res.predict(high) - res.predict(low)).mean())
    assert abs(effect.change - (truth(high) - truth(low)).mean()) < 4 * effect.se < 0.2
    a, b = res.quantiles(0.75, ["x1", "x2"]), res.quantiles(0.5, ["x1", "x2"])
    contrast = res.contrast(a, b)
    expected = (res.predict(table.assign(**a)) - res.predict(table.assign(**b))).mean()
    assert contrast.estimate == pytest.approx(expected, abs=contrast.se)
    assert contrast.lower < contrast.estimate < contrast.upper
    assert contrast.prob_positive == 1


def test_effects_on_a_long_table_average_over_all_its_rows():
    table = base_table(5000)
    res = MultiIndex.from_formula("y ~ x1 + x2", table, family="gaussian").fit("map", rng=0)
    contrast = res.contrast({"x1": 0.5}, {"x1": 0})
    expected = (res.predict(table.assign(x1=0.5)) - res.predict(table.assign(x1=0))).mean()
    assert np.diff(res.average_prediction({"x1": [0, 0.5]}).estimate) == pytest.approx(expected)
    assert contrast.estimate == pytest.approx(expected, abs=0.5 * contrast.se)
    assert abs((contrast.lower + contrast.upper) / 2 - expected) < 0.5 * contrast.se
    slope = res.get_margeff("x1").summary_frame().iloc[0]
    assert abs(slope["dy/dx"] - 2 * np.cos(2 * table.x1 + table.x2).mean()) < 4 * slope.se < 0.02
    assert slope.lower < slope["dy/dx"] < slope.upper


def test_a_variable_moves_in_all_its_terms(table):
    res = MultiIndex.from_formula("y ~ np.exp(x1) + x1:x2 + x2", table, linear="x1").fit("map", rng=0)
    expected = (res.predict(table.assign(x1=0.5)) - res.predict(table.assign(x1=0.0))).mean()
    assert np.diff(res.average_prediction({"x1": [0, 0.5]}).estimate) == pytest.approx(expected)
    contrast = res.contrast({"x1": 0.5}, {"x1": 0})
    assert contrast.estimate == pytest.approx(expected, abs=0.5 * contrast.se)


def test_average_derivatives(res, table):
    slope = np.cos(2 * table.x1 + table.x2).mean()
    found = res.get_margeff().summary_frame()
    assert list(found.index[-2:]) == ["g[T.lo]", "g[T.mid]"]
    assert (abs(found["dy/dx"][:2] - [2 * slope, slope]) < 4 * found.se[:2]).all()
    assert found.se.max() < 0.05


def test_accumulated_effects(two_indices):
    curve = two_indices.accumulated_effects("x3")
    assert_allclose(curve.effect, curve.value**2 - 1 / 3, atol=0.1)
    assert curve.effect.between(curve.lower, curve.upper).all()
    levels = two_indices.accumulated_effects("g").set_index("value").effect
    assert levels["lo"] - levels["hi"] == pytest.approx(two_indices.params["g[T.lo]"])


def test_links(two_indices):
    res, table = two_indices, base_table(300)
    curve = res.link_curve("index2")
    shape = (curve.value * table.x3.std() + table.x3.mean()) ** 2
    assert (curve.link - shape).std() < 0.04
    points = res.partial_residuals(2)
    assert_allclose(points.residual - np.interp(points.value, curve.value, curve.link), res.resid, atol=0.01)
    surface = res.link_surface().dropna()
    first = 2 * table.x1 + table.x2
    expected = np.sin(surface.index1 * first.std() + first.mean()) + (surface.index2 * table.x3.std()) ** 2
    assert (surface.link - expected).std() < 0.12


def test_a_surface_is_masked_where_the_indices_have_no_data(table):
    table["x3"] = table.x1 + 0.2 * table.x3
    res = MultiIndex.from_formula("y ~ x1 + x3", table, indices=["x1", "x3"]).fit("map", rng=0)
    surface = res.link_surface()
    gap = abs(surface.index1 - surface.index2)
    assert surface.link[gap > 1.2].isna().all()
    assert surface.link[gap < 0.1].notna().all()


def test_importance(two_indices):
    found = two_indices.importance().importance
    total = base_table(300).pipe(lambda t: truth(t) + t.x3**2 + 0.5 * t.x5 + (t.g == "lo")).var()
    assert_allclose(found[["g", "x3", "x5", "x6"]], np.array([2 / 9, 4 / 45, 1 / 12, 0]) / total, atol=0.04)
    assert found.index[0] == "x1"
    assert "g[T.lo]" in two_indices.importance("column").index


def test_joint_inclusion(sampled):
    found = sampled.joint_inclusion({"true": ["x1", "x2"], "mixed": ["x1", "x4"], "factor": "g"})
    assert found.loc["true", ["any", "all", "all_mcse"]].tolist() == [1, 1, 0]
    assert found.loc["mixed", ["any", "all"]].tolist() == [1, sampled.inclusion_probs["x4"]]
    assert found.loc["factor", "any"] == found.loc["factor", "all"] == sampled.inclusion_probs["g[T.lo]"]


def test_stability(searched):
    one, other = (searched.stability(6, rng=0, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert one.selection.equals(other.selection)
    assert one.selection[["x1", "x2"]].min() == 1
    assert one.selection.drop(["x1", "x2"]).max() <= 0.5
    assert one.dim.idxmax() == 1


def test_subsamples_take_whole_groups_without_replacement(table):
    from pacmim._api.stability import subsample

    data = MultiIndex.from_formula("y ~ .", table, groups=np.arange(200) % 20)._data
    rows = subsample(data, 0.5, np.random.default_rng(0))
    assert len(set(rows)) == len(rows) == 100
    assert set(np.bincount(data.groups[rows])) == {0, 10}


def test_leave_one_out_matches_least_squares(table):
    res = quick_fit(MultiIndex.from_formula("y ~ x3", table, linear="x1 + x2", dim=0, family="gaussian"), draws=500)
    design = np.c_[np.ones(200), table.x1, table.x2]
    hat = design @ np.linalg.pinv(design)
    errors = (table.y - hat @ table.y) / (1 - np.diag(hat))
    found = res.loo()
    assert_allclose(found.pointwise.predicted, table.y - errors, atol=0.02)
    assert found.r2 == pytest.approx(1 - np.mean(errors**2) / table.y.var(ddof=0), abs=2e-3)
    assert found.elpd == pytest.approx(-100 * np.log(2 * np.pi * np.e * np.mean(errors**2)), abs=1.5)
    assert res.log_likelihood(100).shape == (100, 200)


def test_a_model_without_an_index(table):
    res = quick_fit(MultiIndex(np.random.default_rng(5).normal(size=200), table.drop(columns="y"), dim=0))
    assert res.loadings.shape == (8, 0)
    assert res.transform(table).shape == (200, 0)
    assert res.params.empty and res.bse.empty and res.conf_int().empty and res.cov_params().empty
    assert (res.effects().change == 0).all()
    with pytest.raises(ValueError, match="no index"):
        res.link_curve()


def test_the_summary_stays_one_screen():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(150, 1000))).add_prefix("a column with a very long and tiresome name, number ")
    y = X.iloc[:, :15].sum(axis=1) + 8 * X.iloc[:, 0] + rng.normal(size=150)
    lines = str(quick_fit(MultiIndex(y, X, max_dim=3), chains=1, draws=30, warmup=30).summary()).splitlines()
    assert len(lines) <= 55
    assert max(map(len, lines)) <= 100


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda res: res.effects("x9"), "'x9' is not a variable"),
        (lambda res: res.contrast({"g": "top"}, {}), "'g' has the level 'top'"),
        (lambda res: res.contrast({"x1": np.nan}, {}), "a sets 'x1' to nan"),
        (lambda res: res.quantiles(0.5, "g"), "'g' is a factor"),
        (lambda res: res.conf_int(95), "alpha must be"),
        (lambda res: res.link_curve(2), "index must be"),
        (lambda res: res.extend(10), "no chains to extend"),
    ],
)
def test_bad_arguments(searched, call, message):
    with pytest.raises(ValueError, match=message):
        call(searched)
