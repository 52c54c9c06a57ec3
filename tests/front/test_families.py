"""With a linear truth, each family agrees with statsmodels; and each option does what it says."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from base_data import base_table, quick_fit
from numpy.testing import assert_allclose
from scipy.special import expit
from statsmodels.miscmodels.ordinal_model import OrderedModel

from pacmim import MultiIndex, Prior, Quantile

N = 500


def linear_case(name):
    """The response, pacmim's options and statsmodels' fit, for y = 0.3 + 0.8 a - 0.5 b on the family's own scale."""
    rng = np.random.default_rng(3)
    X, offset, weights = rng.normal(size=(N, 2)), rng.uniform(-1, 1, N), rng.integers(1, 6, N)
    design, mean, noise = sm.add_constant(X), 0.3 + X @ [0.8, -0.5], rng.normal(size=N)
    match name:
        case "auto" | "gaussian" | "student":
            y, options = mean + noise, {"family": name}
            peer = sm.OLS(y, design).fit()
        case "weights and offset":
            y, options = mean + offset + noise / np.sqrt(weights), {"weights": weights, "offset": offset}
            peer = sm.WLS(y - offset, design, weights).fit()
        case "binomial":
            y, options = rng.binomial(1, expit(mean)), {"family": name}
            peer = sm.GLM(y, design, sm.families.Binomial()).fit()
        case "proportions":
            y = rng.binomial(weights, expit(mean + offset)) / weights
            options = {"family": "binomial", "weights": weights, "offset": offset}
            peer = sm.GLM(y, design, sm.families.Binomial(), offset, var_weights=weights).fit()
        case "negbinomial":
            y, options = rng.poisson(np.exp(mean + offset) * rng.gamma(2, 0.5, N)), {"family": name, "offset": offset}
            dispersion = sm.NegativeBinomial(y, design, offset=offset).fit(disp=False).params[-1]
            peer = sm.GLM(y, design, sm.families.NegativeBinomial(alpha=dispersion), offset).fit()
        case "median" | "quantile":
            q = 0.5 if name == "median" else 0.8
            y, options = mean + noise, {"family": Quantile(q)}
            peer = sm.QuantReg(y, design).fit(q)
        case "groups":
            groups = np.arange(N) // 5
            y, options = mean + noise + rng.normal(size=N // 5)[groups], {"groups": groups}
            peer = sm.MixedLM(y, design, groups).fit()
        case "poisson":
            y, options = rng.poisson(np.exp(mean + offset)), {"family": name, "offset": offset}
            peer = sm.GLM(y, design, sm.families.Poisson(), offset).fit()
        case "gamma":
            y, options = rng.gamma(3, np.exp(mean) / 3), {"family": name}
            peer = sm.GLM(y, design, sm.families.Gamma(sm.families.links.Log())).fit()
    return y, X, options, peer


CASES = ["auto", "gaussian", "student", "weights and offset", "binomial", "proportions", "negbinomial", "groups"]
CASES += ["poisson", "gamma"]


@pytest.mark.parametrize("method", ["map", "mcmc"])
@pytest.mark.parametrize("name", [*CASES, "median", "quantile"])
def test_linear_coefficients_agree_with_statsmodels(name, method):
    y, X, options, peer = linear_case(name)
    unrelated = np.random.default_rng(4).normal(size=(N, 3))
    res = quick_fit(MultiIndex(y, unrelated, linear=X, **options), method=method, chains=1, draws=600)
    # Two estimates of a quantile differ by more: one is a posterior mean, and each estimates the noise's density.
    slack, se = 1 if name in CASES else 2, peer.bse[1:3]
    assert (abs(res.params.to_numpy()[-2:] - peer.params[1:3]) < 0.35 * slack * se).all()
    assert_allclose(res.bse.to_numpy()[-2:], se, rtol=0.15 * slack)
    assert (abs(res.conf_int().to_numpy()[-2:] - peer.conf_int()[1:3]) < 0.6 * slack * se[:, None]).all()


@pytest.mark.parametrize("method", ["map", "mcmc"])
@pytest.mark.parametrize("family", ["ordinal", "multinomial", "cox", "weibull"])
def test_classes_and_hazards_agree_with_statsmodels(family, method):
    rng, options = np.random.default_rng(5), {}
    X = rng.normal(size=(3 * N, 2))
    mean = X @ [0.8, -0.5]
    if family == "ordinal":
        y = np.digitize(mean + rng.logistic(size=len(X)), [-1, 0, 1.5])
        peer = OrderedModel(y, X, distr="logit").fit(method="newton", disp=False)
        params, se = peer.params[:2], peer.bse[:2]
    elif family == "multinomial":
        y = (np.column_stack([0 * mean, mean, X[:, 1] - 0.5]) + rng.gumbel(size=(len(X), 3))).argmax(axis=1)
        peer = sm.MNLogit(y, sm.add_constant(X)).fit(disp=False)
        params, se = peer.params[1:].T.ravel(), peer.bse[1:].T.ravel()
    else:
        life, end = rng.exponential(np.exp(-mean)) ** 0.7, rng.uniform(0.5, 3, len(X))
        y, options = np.minimum(life, end), {"event": life < end}
        peer = sm.PHReg(y, X, life < end).fit()
        params, se = peer.params, peer.bse
    model = MultiIndex(y, rng.normal(size=(len(X), 2)), linear=X, dim=0, family=family, **options)
    res = quick_fit(model, method=method, draws=400)
    assert (abs(res.params - params) < 0.5 * se).all()
    assert_allclose(res.bse, se, rtol=0.15)


@pytest.mark.parametrize(
    ("family", "y", "message"),
    [
        ("poisson", [0, 1, -2], "'y'.* has the negative value -2"),
        ("negbinomial", [0, 1, 2.5], "'y'.* whole numbers"),
        ("gamma", [0, 1, 2.5], "'y'.* is 0 or negative in 10 of its rows"),
        ("ordinal", ["low", "mid", "high"], "'y'.* text in no stated order"),
        ("binomial", ["low", "mid", "high"], "'y'.* two classes, not 3"),
        ("auto", ["low", "mid", "high"], "'y' has the classes.*multinomial"),
        ("weibull", [1, 2, 3], "needs a response Surv"),
    ],
)
def test_a_response_that_does_not_suit_its_family(family, y, message):
    with pytest.raises(ValueError, match=message):
        MultiIndex.from_formula("y ~ x1", base_table(30).assign(y=y * 10), family=family)


def test_keep_gives_a_confounded_treatment_the_interval_of_least_squares():
    rng = np.random.default_rng(6)
    table = pd.DataFrame(rng.normal(size=(N, 5)), columns=list("abcde"))
    table["t"] = 1.0 * (rng.random(N) < expit(2 * (table.a + table.b)))
    table["y"] = 0.1 * table.t + table.a + 0.15 * table.b + rng.normal(size=N)
    found = quick_fit(MultiIndex.from_formula("y ~ .", table, keep=["t"]), draws=300).contrast({"t": 1}, {"t": 0})
    peer = sm.OLS.from_formula("y ~ t + a + b", table).fit()
    assert abs(found.estimate - peer.params["t"]) < 0.6 * peer.bse["t"]
    assert 0.9 < found.se / peer.bse["t"] < 1.3


@pytest.mark.parametrize("name", ["gaussian", "binomial"])
def test_an_index_finds_statsmodels_slopes(name):
    y, X, options, peer = linear_case(name)
    found = quick_fit(MultiIndex(y, X, **options), draws=200).get_margeff().summary_frame()
    slopes = peer.params[1:] if name == "gaussian" else peer.get_margeff().margeff
    se = peer.bse[1:] if name == "gaussian" else peer.get_margeff().margeff_se
    assert (abs(found["dy/dx"] - slopes) < se).all()
    assert (found.se / se).between(0.75, 1.5).all()


def test_prediction_intervals_agree_with_weighted_least_squares():
    y, X, options, peer = linear_case("weights and offset")
    res = quick_fit(MultiIndex(y, X, dim=0, linear=X.copy(), family="gaussian", **options), draws=300)
    weights = np.array([0.5, 1, 2, 4])
    found = res.get_prediction(X[:4], linear=X[:4], offset=0, weights=weights).summary_frame(0.1)
    expected = peer.get_prediction(sm.add_constant(X)[:4], weights=weights).summary_frame(0.1)
    assert list(found.columns) == list(expected.columns)
    assert res.scale == pytest.approx(peer.scale, rel=0.03)
    assert_allclose(found.mean_se, expected.mean_se, rtol=0.15)
    assert (abs(found - expected).to_numpy() < 0.2 / np.sqrt(weights)[:, None]).all()


def test_random_intercepts(table):
    intercepts = pd.Series(np.random.default_rng(1).normal(size=20), [f"s{k}" for k in range(20)])
    table["site"] = intercepts.index.repeat(10)
    table["y"] += intercepts[table.site].to_numpy()
    res = quick_fit(MultiIndex.from_formula("y ~ .", table, groups="site"))
    assert (res.random_effects - intercepts).std() < 0.06
    assert res.resid.std() < 0.12
    assert_allclose(res.fittedvalues - res.predict(table), res.random_effects[table.site], atol=1e-9)
    assert (np.diff(res.get_prediction().conf_int(obs=True)) > 2).all()  # a new row is from a new group
    assert "Random intercepts for 20 groups of site: SD" in str(res.summary())


def test_indices_keep_to_their_columns_and_their_order(table):
    table["y"] += 0.5 * table.x3**2
    res = quick_fit(MultiIndex.from_formula("y ~ .", table, indices=[["x3", "g"], ["x1", "x2"]]))
    assert res.dim_probs[2] == 1
    assert (res.loadings.index1[["x1", "x2", "x4"]] == 0).all()
    assert (res.loadings.index2.drop(["x1", "x2"]) == 0).all()
    assert res.index_table.contribution.idxmax() == "index2"
    assert "Restricted: index1 to x3, g; index2 to x1, x2" in str(res.summary())


def test_lam_sets_the_noise(table):
    res = quick_fit(MultiIndex.from_formula("y ~ .", table), lam=200 / (2 * 0.3**2))
    assert res.scale == pytest.approx(0.3**2)
    assert "noise SD 0.3, set by lam" in str(res.summary())


def test_the_default_family_learns_a_changing_variance():
    table = base_table(400)
    mean = np.sin(2 * table.x1 + table.x2)
    table["y"] = mean + (table.y - mean) * np.exp(1.2 * table.x4)
    res = quick_fit(MultiIndex.from_formula("y ~ .", table))
    assert res.variance_probs.idxmax() == "x4"
    assert "Its variance changes with x4" in str(res.summary())
    assert res.resid_quantile.groupby(table.x4 > 0).std().between(0.8, 1.2).all()


def test_a_quantile_fit_has_no_distribution_for_new_observations(table):
    res = MultiIndex.from_formula("y ~ .", table, family=Quantile(0.8)).fit("map", rng=0)
    assert (res.resid < 0).mean() == pytest.approx(0.8, abs=0.06)
    frame = res.get_prediction().summary_frame()
    assert frame.isna().all().tolist() == frame.isna().any().tolist() == [False] * 4 + [True] * 2
    with pytest.raises(ValueError, match="no model of the noise"):
        res.simulate()


@pytest.mark.parametrize(
    ("response", "options", "lines"),
    [
        ("y", {}, ["Family auto", "Noise: tail weight", "Best model of a search"]),
        ("y", {"family": "student"}, ["Family student", "degrees of freedom"]),
        ("y", {"family": Quantile(0.9)}, ["Family quantile 0.9", "share of rows below"]),
        ("I(y + x3 > 0)", {"family": "binomial", "linear": "x4"}, ["Family binomial", "log odds ratio"]),
        ("np.round(np.exp(y + x3))", {"family": "negbinomial", "linear": "x4"}, ["dispersion", "log rate ratio"]),
        ("np.maximum(y, 0)", {}, ["Noise: Gaussian, since one value"]),
        ("y", {"weights": np.full(200, 2), "offset": "x3", "linear": "g"}, ["weights given", "offset x3", "g[T.lo]"]),
        ("y", {"dim": 0}, ["Indices: 0, fixed"]),
        ("y", {"basis": "wavelet", "interactions": 1, "max_dim": 4}, ["basis wavelet", "interactions 1", "max_dim 4"]),
        ("y", {"prior": Prior(base=5)}, ["prior base 5"]),
    ],
)
def test_each_option_has_its_line(table, response, options, lines):
    text = str(MultiIndex.from_formula(f"{response} ~ x1 + x2", table, **options).fit("map", rng=0).summary())
    assert [line for line in lines if line not in text] == []
