"""Beside a background, the chains sample which of the doubtful variables are in."""

import warnings

import numpy as np
import pandas as pd
import pytest
from base_data import diffuse_table, quick_fit
from core import toy
from numpy.testing import assert_allclose

from pacmim import ConvergenceWarning, MultiIndex, Prior
from pacmim._core.model.problem import CURVE
from pacmim._core.sizes import MAX_BACKGROUND
from pacmim._inference.empirical_bayes.learning import Learner
from pacmim._inference.empirical_bayes.ranking import soft_ranks
from pacmim._inference.empirical_bayes.regression import Sample
from pacmim._inference.empirical_bayes.selection import needed_as_a_whole, select
from pacmim._inference.fitting import prepare
from pacmim._inference.search.stages import unsearched
from pacmim._model.background import Background
from pacmim._model.dictionary import Variable, dictionary
from pacmim._model.kernel import Kernel
from pacmim._model.own_terms import Doubts, OwnTerms
from pacmim._model.plug_in import PlugIn
from pacmim._model.priors import limit_shapes
from pacmim._storage.archive import dumps, loads

TABLE = diffuse_table(300)[0]
IDLE = [f"x{j}" for j in range(7, 13)]


def fit(table=TABLE, **options):
    res = quick_fit(MultiIndex.from_formula("y ~ .", table, **options), draws=400)
    assert res.background_share > 0
    return res


@pytest.fixture(scope="module")
def sampled():
    return fit()


def test_inclusion_is_the_share_of_draws_in_which_a_variable_changes_the_predictions(sampled):
    own, rows = sampled._fit, TABLE.drop(columns="y").to_numpy()[:5]
    draws, no_linear = np.arange(own.size), np.empty((5, 0))
    for j, name in enumerate(IDLE, 6):
        moved = rows + np.eye(12)[j]
        change = own.predictor(moved, no_linear, draws) - own.predictor(rows, no_linear, draws)
        assert 0 < sampled.inclusion_probs[name] < 0.9
        assert_allclose(change.any(axis=1).mean(), sampled.inclusion_probs[name])


def test_a_sparser_prior_lowers_it(sampled):
    sparser = fit(prior=Prior(sparsity=8)).inclusion_table().loc[IDLE].mean()
    usual = sampled.inclusion_table().loc[IDLE].mean()
    assert sparser.prior < usual.prior
    assert sparser.inclusion < 0.7 * usual.inclusion


def test_more_idle_columns_make_each_less_probable(sampled):
    idle = pd.DataFrame(np.random.default_rng(0).normal(size=(len(TABLE), 20))).add_prefix("z")
    wider = fit(TABLE.join(idle))
    own = wider.inclusion_probs.index[~wider._fit.posterior.in_background].intersection(IDLE)  # sampled in and out
    assert len(own) > 2 and wider.inclusion_probs[own].mean() < 0.6 * sampled.inclusion_probs[own].mean()


def test_an_interval_excludes_zero_only_if_the_variable_is_probable():
    slopes = np.linspace(0.005, 0.06, len(IDLE))
    effects = fit(TABLE.assign(y=TABLE.y + TABLE[IDLE] @ slopes)).effects()
    assert effects.inclusion.between(0.1, 0.9).any()
    assert effects.inclusion[(effects.lower > 0) | (effects.upper < 0)].min() > 0.95


def test_so_too_for_classes_whose_variables_all_stay_in_the_kernel():
    table, truth = diffuse_table(500)
    rng, slopes = np.random.default_rng(0), np.linspace(0.1, 0.35, len(IDLE))
    scores = np.column_stack([0 * truth, 2 * truth, 2 * np.cos(table.x4 + table.x5) + table[IDLE] @ slopes])
    res = fit(table.assign(y=(scores + rng.gumbel(size=scores.shape)).argmax(axis=1)), family="multinomial")
    effects = res.effects(alpha=0.2)
    assert res._fit.posterior.in_background.all()
    assert (effects.change.abs() > 1.5 * effects.se)[effects.inclusion < 0.9].any()
    assert effects.inclusion[(effects.lower > 0) | (effects.upper < 0)].min() >= 0.9


def test_convergence_covers_it(sampled):
    doubtful = sampled.inclusion_probs.index[sampled.inclusion_probs.between(0.1, 0.9)]
    assert len(doubtful)
    assert (sampled.diagnostics.aspect[[f"inclusion[{name}]" for name in doubtful]] == "effects").all()


@pytest.mark.parametrize("size", [0, 0.25])
def test_a_crowd_of_weak_variables_stays_in_the_kernel_and_an_idle_crowd_does_not(size):
    rng, n, p = np.random.default_rng(0), 250, 40
    X, ones, none = rng.normal(size=(p, n)), np.ones(n), np.empty(0, int)
    y = np.sin(2 * X[0]) * 2 + size * np.cos(1.5 * X[1:]).sum(axis=0) + rng.normal(size=n)
    noise = np.zeros((2, n)), y, ones, ones, np.ones((n, n)), np.empty((0, n))
    learner = Learner([Sample(X, True, np.arange(p), *noise, np.empty((0, n)), none, 1, True, False)], lambda: None)
    learner.climb(is_robust=False)
    need = select(learner, 1 / 3).need
    learner.keep(need >= 0.1)
    assert np.median(need) < 0.5 < need[0]
    assert (needed_as_a_whole(learner, need, np.zeros(p, bool)).sum() > p / 2) == bool(size)


def test_a_rich_kernel_and_hundreds_of_own_terms_fit_the_cores_buffers():
    rng, blocks, six = np.random.default_rng(0), np.arange(500), np.ones(6)
    model = MultiIndex(rng.normal(size=300), rng.normal(size=(300, 500)))
    job = prepare(model._data.observations(), model._specification)
    columns, kernel = job.problem.columns, Kernel(blocks[:6], False, six, 1, six, 1, np.zeros(2))
    doubts, plug_in = Doubts(blocks, blocks < 6, 6, 0.1, False, job.problem.priors), PlugIn.of(unsearched(job), columns)
    background = Background.of(kernel, plug_in, columns, np.arange(300), np.full(300, 1e3), doubts)
    assert background.own_count < background.leading == MAX_BACKGROUND < background.seen


def own_terms(sizes):
    """Each term's kind and its functions' values, by the blocks that it reads."""
    rng = np.random.default_rng(0)
    model = MultiIndex(rng.normal(size=200), rng.normal(size=(200, len(sizes))))
    problem = prepare(model._data.observations(), model._specification).problem
    doubts = Doubts(soft_ranks(np.array(sizes)), np.zeros(len(sizes), bool), 0, 1.0, False, problem.priors)
    own = OwnTerms.of(problem.columns, np.arange(200), doubts)
    prior, functions = own.prior, np.split(own.values(problem.columns), own.prior.first_function[1:-1])
    reads = prior.block[[prior.owner, np.where(prior.partner < 0, prior.owner, prior.partner)]]
    return {(kind, *sorted(pair)): each for kind, pair, each in zip(prior.kind, reads.T, functions, strict=True)}


def test_the_prior_does_not_jump_when_nearly_equal_variables_change_ranks():
    one, other = own_terms([9, 1.002, 1.001, 1, 0.1]), own_terms([9, 1, 1.001, 1.002, 0.1])
    assert one.keys() == other.keys() and len(one) == 5 + 5 + 10
    for key, functions in one.items():
        covariance = functions.T @ functions
        assert np.linalg.norm(covariance - other[key].T @ other[key]) < 0.02 * np.linalg.norm(covariance)


def test_a_function_enters_the_dictionary_with_no_amplitude():
    points, found = np.random.default_rng(0).normal(size=(3, 50)), []
    for rank in np.linspace(0, 2, 400):
        variables = [Variable(j, own, np.array([j]), False) for j, own in enumerate([0, 1, rank])]
        terms = dictionary(points, variables, spare=30).values()
        found.append({function: amplitude for own in terms for function, amplitude in own.items()})
    amplitudes = pd.DataFrame(found)
    assert amplitudes.isna().any(axis=None)
    assert amplitudes.fillna(0).diff().abs().max(axis=None) < 0.02


def test_a_variable_that_clearly_matters_more_has_the_finer_curve():
    terms = own_terms(2.0 ** -np.arange(12))
    assert len(terms[CURVE, 0, 0]) > len(terms[CURVE, 5, 5]) > len(terms[CURVE, 11, 11])


def test_an_interaction_may_be_rougher_than_a_lone_link():
    priors = limit_shapes(usual := toy.problem().priors, 1)
    assert np.count_nonzero(priors.shape_probs[0]) == 1 and np.array_equal(priors.shape_probs[1], usual.shape_probs[1])


def with_other_responses():
    rng, (table, truth) = np.random.default_rng(1), diffuse_table(400)
    others = table.assign(z=truth + table.x5 + 0.2 * rng.normal(size=400), w=rng.integers(1, 3, 400))
    others["grade"] = pd.qcut(truth + 0.05 * rng.logistic(size=400), 8, labels=False)
    others["time"], others["event"] = np.exp(-2 * truth) * rng.weibull(4, 400), rng.random(400) < 0.9
    return others.assign(g=np.arange(400) % 20, x8=table.x8.mask(table.index % 9 == 0))


@pytest.mark.parametrize(
    ("response", "options"),
    [
        ("y + z", {"family": "gaussian"}),
        ("grade", {"family": "ordinal", "groups": "g"}),
        ("Surv(time, event)", {"family": "weibull"}),
        ("y", {"sample_weights": "w", "keep": "x9"}),
    ],
)
def test_with_gaps_and_other_options_it_is_summarised_stored_and_extended(response, options):
    table, formula = with_other_responses(), f"{response} ~ {' + '.join(TABLE.columns[:-1])}"
    res = quick_fit(MultiIndex.from_formula(formula, table, missing="impute", **options), draws=100)
    assert res._fit.posterior.own_acts is not None
    assert res.inclusion_probs[IDLE].median() < 0.9 < res.inclusion_probs["x6"]
    assert "smooth background" in str(res.summary())
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        assert_allclose(loads(dumps(res)).extend(3).predict(table[:5]), res.extend(3).predict(table[:5]))
