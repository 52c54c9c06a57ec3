"""Predictions for new observations, residuals, cross-validation, and what the user is warned of."""

import re
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from base_data import base_table, quick_fit
from numpy.testing import assert_allclose
from scipy.special import expit
from statsmodels.iolib.summary2 import summary_col

from pacmim import MultiIndex
from pacmim._results.checks import loo, psis
from pacmim._results.checks.baseline import linear_r2
from pacmim._results.report.wording import distinct


def search(formula, table, **options):
    return MultiIndex.from_formula(formula, table, **options).fit("map", rng=0)


def warned(formula, table, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        search(formula, table, **options)
    return " ".join(str(each.message) for each in caught)


@pytest.fixture(scope="module")
def clustered():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.uniform(-1, 1, 360), "g": np.arange(360) // 12})
    table["y"] = table.x + rng.normal(0, 2, 30)[table.g] + rng.normal(0, 0.5, 360)
    return table, quick_fit(MultiIndex.from_formula("y ~ x", table, groups="g"))


@pytest.mark.parametrize("labels", [None, "seen", "unseen", "absent"])
def test_simulated_rows_share_their_group(clustered, labels):
    table, res = clustered
    new = {None: None, "seen": table, "unseen": table.assign(g=table.g + 100), "absent": table[["x"]]}[labels]
    spread = pd.DataFrame(res.simulate(new, draws=50, rng=0).T).groupby(table.g).mean().std().mean()
    between = res.trace.group_sd.mean() ** 2 / (12 if labels == "absent" else 1)
    assert spread == pytest.approx(np.sqrt(between + (1 / 3 + 0.25) / 12), rel=0.1)


def test_residuals_are_given_each_rows_group(clustered):
    _, res = clustered
    assert abs(np.corrcoef(res.resid_quantile, res.fittedvalues)[0, 1]) < 0.1
    assert res.resid_quantile.std() == pytest.approx(1, abs=0.12)


def test_a_known_group_has_a_narrow_interval(clustered):
    table, res = clustered
    own, new = (res.get_prediction(table, re_form=each).summary_frame() for each in ("conditional", None))
    assert 0.92 < table.y.between(own.obs_ci_lower, own.obs_ci_upper).mean() < 0.99
    assert own.mean_se.mean() == pytest.approx(0.5 / 12**0.5, rel=0.2)
    assert (new.obs_ci_upper - new.obs_ci_lower).min() > 2.5 * (own.obs_ci_upper - own.obs_ci_lower).max()


def test_new_rows_without_weights(table):
    table["trials"] = 200
    table["share"] = np.random.default_rng(0).binomial(200, expit(table.x1)) / 200
    res = search("share ~ x1", table, family="binomial", weights="trials")
    assert np.ptp(res.get_prediction({"x1": 0.0}).conf_int(obs=True)) == pytest.approx(
        3.92 * (0.25 / 200) ** 0.5, rel=0.1
    )
    res = search("y ~ x1 + x2", table.assign(w=np.exp(table.x3)), weights="w")
    for ask in (lambda new: res.get_prediction(new).summary_frame(), res.simulate):
        with pytest.warns(UserWarning, match="no weights.*a column 'w'"):
            ask(table)


def test_draws_of_two_calls_are_paired(sampled, table):
    assert_allclose(sampled.predict_draws(table[:5])[:, 3], sampled.predict_draws(exog := table[3:4])[:, 0])
    assert sampled.predict(exog=exog).equals(sampled.predict(exog))


@pytest.mark.parametrize("method", ["predict_draws", "simulate"])
@pytest.mark.parametrize(("draws", "message"), [(10**7, "draws must be"), (10**6, "draws=1,000,000 at 1,000 rows")])
def test_too_many_draws_are_refused(sampled, method, draws, message):
    with pytest.raises(ValueError, match=message):
        getattr(sampled, method)(base_table(1000), draws=draws)


def test_intervals_from_few_draws_take_little_memory(table):
    res, new = quick_fit(MultiIndex.from_formula("y ~ x1 + x2", table), draws=10), base_table(3000)
    tracemalloc.start()
    res.get_prediction(new).conf_int(obs=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * len(new) * 8


def test_the_threshold_of_pareto_k_follows_the_draws():
    assert_allclose([psis.reliable_k(draws) for draws in (100, 1000, 4000)], [0.5, 2 / 3, 0.7])


def test_r2_counts_precisions():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=200), "w": np.tile([1, 1e-4], 100)})
    table["y"] = table.x + rng.normal(0, 0.1, 200) / np.sqrt(table.w)
    res, peer = search("y ~ x", table, family="gaussian", weights="w"), smf.wls("y ~ x", table, weights=table.w).fit()
    assert_allclose([res.loo().r2, linear_r2(res._fit, np.arange(200))], peer.rsquared, atol=0.002)


def test_one_row_does_not_wreck_the_r2_of_counts():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=200), "rare": np.append(1, rng.normal(0, 0.004, 199))})
    table["y"] = rng.poisson(np.exp(2 + table.x))
    res = quick_fit(MultiIndex.from_formula("y ~ x", table, linear="rare", family="negbinomial"))
    assert res.loo().r2 > 0.6
    exploded = np.exp(2 + table.x.to_numpy())[:, None]
    exploded[0] = 1e9
    assert loo.r2(res._fit, slice(None), exploded) > 0.6


@pytest.mark.parametrize("family", ["negbinomial", "binomial"])
def test_the_linear_model_has_the_link_and_the_offset(family):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(80, 3)), columns=["x", "z", "o"]).assign(trials=20)
    if family == "binomial":
        table["y"], distribution, options = (
            rng.binomial(20, expit(2 * table.x + table.o)) / 20,
            sm.families.Binomial(),
            {"weights": "trials"},
        )
    else:
        table["y"], distribution, options = rng.poisson(np.exp(1 + table.x + table.o)), sm.families.Poisson(), {}
    design = sm.add_constant(table[["x", "z"]]).to_numpy()
    left_out = [
        sm.GLM(table.y.drop(k), np.delete(design, k, 0), distribution, table.o.drop(k))
        .fit()
        .predict(design[[k]], offset=table.o[k])[0]
        for k in table.index
    ]
    text = str(search("y ~ x + z", table, family=family, offset="o", **options).summary())
    expected = 1 - np.mean((table.y - left_out) ** 2) / table.y.var(ddof=0)
    assert float(re.search(r"linear model ([\d.]+)", text)[1]) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("family", "linear", "named"),
    [("binomial", "flag", "'flag'"), ("binomial", "g", "'g = hi'"), ("negbinomial", "g", "'g = hi'")],
)
def test_separation_is_named(table, family, linear, named):
    table["y"] = np.random.default_rng(0).binomial(1, expit(table.x1))
    table["flag"] = (table.g == "hi").astype(float)
    assert "separated" not in warned("y ~ x1", table, family=family, linear=linear)
    table["y"] *= table.g != "hi"
    assert f"perfectly separated by {named}" in warned("y ~ x1", table, family=family, linear=linear)


def test_rounded_measurements_are_not_copies(table):
    rounded = pd.DataFrame({"x": (3 * table.x1).round(1), "y": (2 * table.x1 + 0.1 * table.x2).round(1)})
    assert rounded.duplicated().mean() > 0.3
    assert "repeat" not in warned("y ~ x", rounded)
    designed = pd.DataFrame({"x": np.arange(50) % 5, "y": table.y[:50] + np.arange(50) % 5})
    assert "50 of 100 rows repeat" in warned("y ~ x", pd.concat([designed] * 2))


@pytest.mark.parametrize(
    ("response", "advice"),
    [
        (lambda y: y > 0, "^$"),
        (lambda y: 1 + (y > 0), "two values.*'binomial'"),
        (lambda y: np.digitize(y, [-0.5, 0, 0.5]), "4 whole values.*'ordinal'"),
        (lambda y: np.exp(1 + 2 * y).round(), "^$"),
        (lambda y: (120 + 20 * y).round(), "^$"),
    ],
)
def test_the_default_family_says_what_the_response_looks_like(table, response, advice):
    table["y"] = response(table.y).astype(float)
    assert re.search(advice, warned("y ~ x1 + x2", table))
    assert "consider" not in warned("y ~ x1 + x2", table, family="gaussian")


def test_long_names_stay_apart(table):
    names = {f"x{j}": f"concentration_of_{metal}_in_blood_at_baseline" for j, metal in enumerate(["lead", "zinc"], 1)}
    summary = search("y ~ .", table.rename(columns=names)).summary()
    for shown in summary.tables:
        assert sum("lead" in name or "zinc" in name for name in shown.iloc[:, 0]) == 2
    awkward = ["a" * 40 + end + "b" * 40 + tail + "c" * 40 for end, tail in ("xy", "xz", "wy")]
    assert len(set(distinct(awkward).values())) == 3


def test_a_factor_of_many_levels_shows_its_largest_changes():
    table, codes = base_table(600), np.arange(600) % 30
    table = table.assign(f=[f"L{code:02}" for code in codes], y=table.y * 0.1 + np.isin(codes, [7, 11, 19, 23]))
    summary = search("y ~ f", table, background=False).summary()
    assert summary.tables[0]["from -> to"].str[-2:].tolist() == ["07", "11", "19", "23"]
    assert "25 more levels" in str(summary)


@pytest.mark.filterwarnings("ignore::pacmim.ConvergenceWarning")
def test_statsmodels_tests_and_tables(two_indices):
    res = two_indices
    difference = pd.Series({"x5": 2, "g[T.lo]": -1}).reindex(res.params.index, fill_value=0)
    sd = np.sqrt(difference @ res.cov_params() @ difference)
    for hypothesis in ("2 * x5 = g[T.lo]", difference.to_numpy()):
        found = res.t_test(hypothesis)
        assert_allclose([found.effect.item(), found.sd.item()], [difference @ res.params, sd])
    assert res.wald_test("g[T.mid] = 0").pvalue == pytest.approx(res.pvalues["g[T.mid]"])
    assert res.wald_test("x5 = 0, index1:x1 = 0").pvalue < 1e-10
    peer = smf.ols("y ~ x5", base_table()).fit()
    shown = summary_col([res, peer], stars=True, info_dict={"n": lambda each: int(each.nobs)}).tables[0]
    assert shown.loc["x5"].iloc[0] == f"{res.params['x5']:.4f}***"
    assert shown.loc["n"].tolist() == [300, 200]
