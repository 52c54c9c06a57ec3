"""A contrast is not shrunk, and effects beside groups are those of the groups' population."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from base_data import quick_fit
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit
from scipy.stats import norm

from pacmim import MultiIndex, Quantile
from pacmim._contract.inputs import Grouping
from pacmim._results.targeting.equations import Equations, group_design

UP, DOWN = {"t": 1}, {"t": 0}


def normal(seed, n, names="a b c d"):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame({name: rng.normal(size=n) for name in names.split()})


def fit(formula, table, method="mcmc", draws=100, **options):
    model = MultiIndex.from_formula(formula, table, **options)
    return quick_fit(model, draws=draws) if method == "mcmc" else model.fit("map", rng=0)


def assert_agrees(estimate, se, peer, peer_se):
    assert estimate == pytest.approx(peer, abs=0.6 * peer_se)
    assert 0.8 < se / peer_se < 1.4


@pytest.mark.parametrize("method", ["mcmc", "map"])
@pytest.mark.parametrize("size", [0, 0.2, 0.4, 2])
def test_an_effect_of_any_size_is_that_of_least_squares_under_confounding(method, size):
    rng, table = normal(0, 250)
    table["t"] = 0.9 * table.a + 0.3 * table.b + 0.3 * rng.normal(size=250)
    table["y"] = table.a + 0.15 * table.b + size * table.t + rng.normal(size=250)
    found, peer = fit("y ~ .", table, method).contrast({"t": 0.5}, {"t": -0.5}), smf.ols("y ~ t + a + b", table).fit()
    assert_agrees(found.estimate, found.se, peer.params["t"], peer.bse["t"])


@pytest.mark.parametrize("family", ["binomial", "poisson", "cox", "quantile", "multinomial", "ordinal"])
def test_a_weak_effect_is_that_of_the_usual_regression(family):
    rng, table = normal(1, 500)
    table["t"] = rng.binomial(1, expit(table.a))
    predictor, formula, options = 0.6 * table.a + 0.2 * table.t, "y ~ .", {"family": family}
    if family == "cox":
        table["y"], table["event"], formula = rng.exponential(np.exp(-predictor)), 1, "Surv(y, event) ~ ."
        peer = smf.phreg("y ~ t + a", table).fit()
        peer = peer.params[0], peer.bse[0]
    elif family == "quantile":
        table["y"], options = predictor + rng.normal(size=500), {"family": Quantile(0.7)}
        # One quantile's estimate jitters by a third of its error, which the posterior smooths out.
        peers = [smf.quantreg("y ~ t + a", table).fit(q) for q in np.linspace(0.62, 0.78, 5)]
        peer = np.mean([each.params["t"] for each in peers]), peers[2].bse["t"]
    elif family == "multinomial":
        table["y"] = (np.c_[0 * predictor, -table.a, predictor] + rng.gumbel(size=(500, 3))).argmax(axis=1)
        peer = smf.mnlogit("y ~ t + a", table).fit(disp=0)
        peer = peer.params.loc["t", 1], peer.bse.loc["t", 1]
    elif family == "ordinal":
        from statsmodels.miscmodels.ordinal_model import OrderedModel

        table["y"] = np.digitize(predictor + rng.logistic(size=500), [-1, 0, 1])
        peer = OrderedModel(table.y, table[["t", "a"]], distr="logit").fit(method="bfgs", disp=0)
        peer = peer.params["t"], peer.bse["t"]
    else:
        table["y"] = rng.binomial(1, expit(predictor)) if family == "binomial" else rng.poisson(np.exp(predictor))
        peer = smf.glm("y ~ t + a", table, family=getattr(sm.families, family.title())()).fit()
        peer = peer.params["t"], peer.bse["t"]
    found = pd.DataFrame(fit(formula, table, draws=500, **options).contrast(UP, DOWN, which="linear"))
    found = found.iloc[-1] if family == "multinomial" else found[0]
    assert_agrees(found.estimate, found.se, *peer)


def test_a_difference_between_subgroups_is_not_shrunk():
    rng, table = normal(2, 400)
    table = table.assign(t=np.arange(400) % 2, sex=rng.choice(["f", "m"], 400))
    table["y"] = table.a + table.t * (1 + 0.3 * (table.sex == "m")) + rng.normal(size=400)
    found = fit("y ~ .", table).contrast(UP, DOWN, by="sex", hypothesis="reference").iloc[0]
    peer = smf.ols("y ~ a + t * sex", table).fit()
    assert_agrees(found.estimate, found.se, peer.params["t:sex[T.m]"], peer.bse["t:sex[T.m]"])


def test_a_variable_that_the_search_left_out_has_an_interval():
    rng, table = normal(3, 300)
    table["y"] = table.a + rng.normal(size=300)
    effect = fit("y ~ .", table, "map").effects("b").iloc[0]
    assert effect.inclusion == effect.change == 0
    assert 0.8 < effect.se / (effect.to - effect["from"]) / smf.ols("y ~ a + b", table).fit().bse["b"] < 1.4


def test_a_variable_that_the_options_rule_out_has_no_effect():
    rng, table = normal(3, 200)
    table["y"] = table.a + 0.3 * table.b + rng.normal(size=200)
    found = fit("y ~ .", table, indices=[["a"]]).contrast({"b": 1}, {"b": 0})
    assert found.estimate == found.se == 0


@pytest.mark.parametrize("method", ["mcmc", "map"])
def test_a_treatment_of_whole_groups_is_as_unsure_as_a_mixed_model_says(method):
    rng, table = normal(0, 400, "x")
    table["g"] = np.arange(400) % 20
    table["t"] = table.g % 2
    table["y"] = 3 * rng.normal(size=20)[table.g] + table.x + 0.5 * table.t + rng.normal(size=400)
    found, peer = (
        fit("y ~ t + x + (1 | g)", table, method).contrast(UP, DOWN),
        smf.mixedlm("y ~ t + x", table, groups="g").fit(),
    )
    assert_agrees(found.estimate, found.se, peer.params["t"], peer.bse["t"])


@pytest.mark.parametrize("method", ["mcmc", "map"])
def test_averages_beside_random_slopes_are_of_the_population(method):
    rng = np.random.default_rng(6)
    table = pd.DataFrame({"g": np.repeat(np.arange(18), 10), "days": np.tile(np.arange(10.0), 18)})
    slope = 10 + 8 * norm.ppf((table.g + 0.5) / 18)
    table["y"] = 25 * rng.normal(size=18)[table.g] + slope * table.days + 25 * rng.normal(size=180)
    slopes = pd.Series([np.polyfit(own.days, own.y, 1)[0] for _, own in table.groupby("g")])
    res, means = fit("y ~ days + (1 + days | g)", table, method), table.groupby("g").y.mean()
    effect, average = res.effects().iloc[0], res.average_prediction().iloc[0]
    assert_agrees(effect.change / 5, effect.se / 5, slopes.mean(), slopes.sem())
    assert_agrees(average.estimate, average.se, means.mean(), means.sem())
    own = res.average_prediction(by="g")
    assert_allclose(own.estimate, res.fittedvalues.groupby(table.g).mean(), atol=2)


def test_the_mean_of_a_survey_has_the_designs_error():
    rng, table = normal(0, 800)
    table["y"] = rng.poisson(np.exp(0.5 * (np.sin(table.a) + 0.5 * table.b * table.c + 0.2 * table.d**2)))
    table["w"] = np.exp(rng.normal(size=800))
    design = np.linalg.norm(table.w * (table.y - np.average(table.y, weights=table.w))) / table.w.sum()
    assert 0.7 < fit("y ~ .", table, family="poisson", sample_weights="w").average_prediction().se[0] / design < 1.4


def test_a_ratio_of_mean_logarithms_is_refused():
    rng, table = normal(0, 100, "t")
    table["y"] = np.exp(5 + table.t + rng.normal(size=100))
    with pytest.raises(ValueError, match=r"averages of np\.log\(y\)"):
        fit("np.log(y) ~ t", table, "map").contrast(UP, DOWN, comparison="ratio")


def test_the_equations_solve_as_one_dense_system_does():
    rng, n, columns = np.random.default_rng(0), 30, 2
    terms, roots = rng.normal(size=(n, 3)), rng.normal(size=(n, columns, columns))
    groupings = [Grouping(np.arange(n) % 5, rng.normal(size=(n, 2))), Grouping(np.arange(n) % 3, np.ones((n, 1)))]
    groups, information, penalty = group_design(groupings, n), roots @ roots.mT, rng.random(16 * columns)
    design = np.kron(np.hstack([terms, groups.toarray()]), np.eye(columns))
    dense, side = design.T @ sparse.block_diag(information) @ design + np.diag(penalty), rng.normal(size=(32, 4))
    equations = Equations(terms, groups, information, penalty[:6], sparse.diags_array(penalty[6:]))
    assert_allclose(np.vstack(equations.solve(side[:6], side[6:])), np.linalg.solve(dense, side), atol=1e-9)


def test_a_confounder_that_acts_itself_or_through_the_propensity_is_surely_in():
    rng, table = normal(3, 400)
    table["t"] = table.a + rng.normal(size=400)
    table["y"] = table.a + 0.3 * table.t + rng.normal(size=400)
    res = fit("y ~ .", table, keep="t", background=False)
    assert res._fit.posterior.weights[:, [0]].count_nonzero() < 0.9 * len(res.trace)
    assert res.inclusion_probs["a"] > 0.99
