"""Predictions and effects are of the mean, whatever the noise, and a plainly discrete response is fitted as one."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from base_data import quick_fit
from numpy.testing import assert_allclose
from scipy.special import expit

from pacmim import MultiIndex, SteffenPrior
from pacmim._storage.archive import dumps, loads

N = 600
RESPONSES = {
    "skewed": lambda rng, x: np.exp(1 + 0.6 * x + 1.6 * rng.normal(size=N)) - rng.exponential(2, N),
    "zero-heavy": lambda rng, x: (rng.random(N) < 0.3) * np.exp(0.3 * x + rng.normal(size=N)),
    "outliers on one side": lambda rng, x: x + rng.normal(size=N) + 30 * (rng.random(N) < 0.05),
    "outliers on both": lambda rng, x: x + rng.normal(size=N) * np.where(rng.random(N) < 0.05, 30, 1),
}


def table_of(response, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": rng.normal(size=N), "t": np.arange(N) % 2})
    return table.assign(y=response(rng, table.x))


def fit(table, method="mcmc", **options):
    model = MultiIndex.from_formula("y ~ x + t", table, **options)
    return quick_fit(model) if method == "mcmc" else model.fit("map", rng=0)


@pytest.mark.parametrize("kind", RESPONSES)
@pytest.mark.parametrize(("family", "method"), [("auto", "mcmc"), ("auto", "map"), ("student", "mcmc")])
def test_the_average_prediction_is_the_samples_mean(kind, family, method):
    table = table_of(RESPONSES[kind])
    res = fit(table, method, family=family)
    average = res.average_prediction().iloc[0]
    assert abs(average.estimate - table.y.mean()) < 1.2 * table.y.sem()
    assert abs(res.fittedvalues.mean() - table.y.mean()) < 1.2 * table.y.sem()
    assert 0.7 < average.se / table.y.sem() < 1.5
    assert_allclose(loads(dumps(res)).predict(table[:5]), res.predict(table[:5]))


def test_outliers_that_are_alike_in_all_rows_still_leave_a_sharp_effect():
    table = table_of(RESPONSES["outliers on one side"])
    effect = fit(table).effects("x").iloc[0]
    span = effect.to - effect["from"]
    assert abs(effect.change - span) < 3 * effect.se
    assert effect.se / span < 0.3 * smf.ols("y ~ x", table).fit().bse["x"]


@pytest.mark.parametrize("method", ["mcmc", "map"])
def test_an_effect_through_the_tail_is_an_effect(method):
    """The treatment makes large costs rarer, and leaves the usual ones alone."""
    table = table_of(lambda rng, x: x + rng.normal(size=N) + 50 * (rng.random(N) < 0.2 - 0.17 * (np.arange(N) % 2)))
    res, peer = fit(table, method), smf.ols("y ~ x + t", table).fit(cov_type="HC1")
    assert res.inclusion_probs["t"] > 0.9
    assert res.effects("t").change[0] == pytest.approx(peer.params["t"], abs=1.5 * peer.bse["t"])
    assert "least squares" in str(res.summary())


def test_new_responses_stay_skewed_under_least_squares():
    table = table_of(RESPONSES["skewed"])
    res, new = fit(table), table_of(RESPONSES["skewed"], seed=1)
    assert "least squares" in str(res.summary())
    bands = loads(dumps(res)).get_prediction(new).summary_frame(0.2)
    assert (bands.obs_ci_upper - bands["mean"]).median() > (bands["mean"] - bands.obs_ci_lower).median() / 2
    assert new.y.between(bands.obs_ci_lower, bands.obs_ci_upper).mean() == pytest.approx(0.8, abs=0.1)


@pytest.mark.parametrize("family", ["negbinomial", "gamma"])
def test_one_huge_count_does_not_swamp_the_mean(family):
    table = table_of(lambda rng, x: 1000 * (np.arange(N) == 3) + (family == "gamma"))
    assert abs(fit(table, family=family).fittedvalues.mean() - table.y.mean()) < 2 * table.y.sem()


@pytest.mark.parametrize(
    ("response", "family"),
    [
        (lambda rng, x: rng.binomial(1, expit(2 * x - 2)), "binomial"),
        (lambda rng, x: rng.random(N) < expit(x), "binomial"),
        (lambda rng, x: np.where(rng.random(N) < expit(x), "yes", "no"), "binomial"),
        (lambda rng, x: rng.poisson(np.exp(0.5 * x)), "negbinomial"),
        (lambda rng, x: rng.poisson(np.exp(2.5 + 0.4 * x)), "negbinomial"),
        (lambda rng, x: rng.negative_binomial(0.5, 0.1, N), "negbinomial"),
        (lambda rng, x: rng.integers(0, 11, N), "auto"),  # a score
        (lambda rng, x: np.round(10 + 2 * np.abs(x) + rng.normal(size=N)), "auto"),  # too steady for a count
        (lambda rng, x: np.round(np.exp(8 + x)) * (rng.random(N) < 0.3), "auto"),  # costs in whole dollars
    ],
)
def test_the_default_family_follows_the_response(response, family):
    table = table_of(response)
    res = fit(table, "map")
    assert res.family == family
    if family != "auto":
        assert res.predict().between(0, 1 if family == "binomial" else np.inf).all()


def test_options_that_speak_of_a_continuous_response_keep_it_so():
    table = table_of(lambda rng, x: rng.poisson(np.exp(1 + 0.5 * x)))
    before = np.exp(1 + 0.5 * table.x)
    assert fit(table, "map", offset=np.log(before)).family == "negbinomial"
    assert fit(table, "map", offset=before).family == "auto"
    assert fit(table, "map", weights=np.linspace(1, 2, N)).family == "auto"
    assert MultiIndex.from_formula("y ~ x", table).fit("map", lam=100, rng=0).family == "auto"
    assert MultiIndex(table.y, table[["x"]], prior=SteffenPrior())._specification.family == "gaussian"


def test_weights_of_counts_are_those_of_a_glm():
    table = table_of(lambda rng, x: rng.poisson(np.exp(0.5 * x))).assign(w=np.tile([4, 20], N // 2))
    peer = smf.poisson("y ~ x", table.loc[table.index.repeat(table.w)]).fit(disp=0)
    res = quick_fit(MultiIndex.from_formula("y ~ 1", table, linear="x", weights="w", family="poisson"))
    assert 0.75 < res.bse["x"] / peer.bse["x"] < 1.3


@pytest.mark.parametrize(("weights", "role"), [([1, 20], "freq_weights"), ([0.5, 2.5], "sample_weights")])
def test_weights_of_times_are_those_of_coxph(weights, role):
    table = table_of(lambda rng, x: rng.exponential(np.exp(0.5 * x))).assign(event=1, w=np.tile(weights, N // 2))
    errors = [
        MultiIndex.from_formula("Surv(y, event) ~ 1", table, linear="x", **{name: "w"}).fit("map", rng=0).bse["x"]
        for name in ("weights", role)
    ]
    assert errors[0] == pytest.approx(errors[1])
