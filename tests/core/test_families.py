"""Each family's updates, with weights, offsets, covariates and groups, leave the posterior invariant."""

from functools import cache, partial
from itertools import pairwise

import numpy as np
import pytest
from scipy import stats

from core import exactness, toy
from core.test_moves import MOVES
from pacmim._core.families import mixture, polya_gamma
from pacmim._core.families.binomial import Binomial
from pacmim._core.families.gaussian import Gaussian
from pacmim._core.families.learned import Learned
from pacmim._core.families.negbinomial import NegativeBinomial
from pacmim._core.families.quantile import Quantile
from pacmim._core.families.student import Student
from pacmim._core.moves.view import View


def learned_parameters(rng, has_level):
    laws = mixture.TAIL_LAW, mixture.SKEW_LAW, mixture.OUTLIER_LAW
    count, features, slopes = min(rng.geometric(0.7) - 1, 10), np.zeros(10), np.zeros(10)
    features[:count], slopes[:count] = rng.permutation(10)[:count], rng.normal(0, 0.4, count)
    growth = rng.normal(0, [0.5, 0.2]) * has_level
    return [toy.prior_sd(rng), *(rng.choice(len(law), p=law) for law in laws), count, *features, *slopes, *growth]


#: The family, its prior, and the rows' weights if the toy's will not do.
FAMILIES = {
    "gaussian": (Gaussian, lambda rng: [toy.prior_sd(rng)], None),
    "learned": (lambda: Learned(8, 5), learned_parameters, None),
    "student": (Student, lambda rng: [toy.prior_sd(rng), 2 + rng.exponential(10)], None),
    "quantile": (lambda: Quantile(0.8), lambda rng: [0.4], None),
    "binomial": (Binomial, lambda rng: [], 1.0 + np.arange(14) % 3),
    "negbinomial": (NegativeBinomial, lambda rng: [rng.lognormal(1.5, 1.5)], np.ones(14)),
}


@cache
def setting(name, groups=False, background=False, count=1500):
    family, prior, weight = FAMILIES[name]
    problem = toy.problem(groups=groups, background=background)
    prior = partial(prior, has_level=background) if name == "learned" else prior
    problem = problem if weight is None else toy.with_response(problem, weight=weight)
    return problem, exactness.replications(problem, family(), prior, count)


def parameter_statistics(draws):
    found = {f"parameter {i}": np.log(values + 0.5) for i, values in enumerate(draws.family[:, :5].T)}
    return found | {
        "slopes": (draws.family[:, 15:25] ** 2).sum(axis=1),
        "growth": (draws.family[:, 25:] ** 2).sum(axis=1),
    }


def largest_change(problem, family, replications):
    space = toy.workspace(problem, family)
    return exactness.largest_change(space, [View()], replications, parameter_statistics, sweeps=5)


@pytest.mark.parametrize("groups", [False, True])
@pytest.mark.parametrize("name", FAMILIES)
def test_family_leaves_the_posterior_invariant(name, groups):
    problem, replications = setting(name, groups)
    change = largest_change(problem, FAMILIES[name][0](), replications)
    assert change[0] < exactness.PASSES, change


def whole_sweep(name, is_full, planted=1):
    """With all moves; `is_full` adds groups, and a background that is in part integrated out."""
    problem, replications = setting(name, is_full, is_full)
    space, moves = toy.workspace(problem, FAMILIES[name][0]()), [make() for make in MOVES.values()]
    for move in moves:
        move.target_power = planted
    return exactness.largest_change(space, moves, replications, parameter_statistics, sweeps=4)


@pytest.mark.parametrize("is_full", [False, True])
@pytest.mark.parametrize("name", FAMILIES)
def test_the_whole_sweep_keeps_the_joint_distribution(name, is_full):
    change = whole_sweep(name, is_full)
    assert change[0] < exactness.PASSES, change


@pytest.mark.parametrize("planted", [0, 2])
@pytest.mark.parametrize("name", FAMILIES)
def test_a_wrong_posterior_in_the_whole_sweep_is_caught(name, planted):
    assert whole_sweep(name, True, planted)[0] > exactness.FAILS


@pytest.mark.parametrize("planted", [0, 2])
def test_a_wrong_prior_in_the_backgrounds_own_steps_is_caught(planted):
    problem, replications = setting("gaussian", True, True)
    space = toy.workspace(problem, Gaussian())
    space.evidence.background.prior_power = planted
    assert exactness.largest_change(space, [], replications)[0] > exactness.FAILS


def test_held_outliers_have_the_wide_density_and_other_rows_never():
    problem = toy.with_response(toy.problem(), is_outlier=np.arange(14) < 3)
    space, parameters = toy.workspace(problem, Learned(8, 0)), [0.7, 0, 6, 4] + [0] * 23
    space.restore(toy.as_draw(problem, [], [], parameters), np.zeros(0))
    response, share = problem.response, mixture.OUTLIERS[4]
    sd = np.where(response.is_outlier, 8, 0.7 / np.sqrt(response.weight))
    expected = stats.norm.logpdf(response.y, response.offset, sd).sum() + 3 * np.log(share) + 11 * np.log1p(-share)
    assert space.family.total_log_likelihood() == pytest.approx(expected)


@pytest.mark.parametrize("name", FAMILIES)
def test_wrong_weights_are_caught(name):
    problem, replications = setting(name, False)
    problem = toy.with_response(problem, weight=2 * problem.response.weight)
    assert largest_change(problem, FAMILIES[name][0](), replications)[0] > exactness.FAILS


def test_wrong_groups_are_caught():
    problem, replications = setting("gaussian", True)
    problem = toy.with_response(problem, group=np.arange(14) * 4 // 14 * (np.arange(14) > 9))
    assert largest_change(problem, Gaussian(), replications)[0] > exactness.FAILS


def test_broken_ratio_of_variance_features_is_caught():
    family = FAMILIES["learned"][0]()
    family.proposal_power = 0
    assert largest_change(setting("learned", False)[0], family, setting("learned", False)[1])[0] > exactness.FAILS


@pytest.mark.parametrize("name", ["learned", "student", "quantile", "binomial", "negbinomial"])
def test_compiled_likelihood_matches_the_density_that_results_use(name):
    problem, replications = setting(name, False, True)
    space, features = toy.workspace(problem, FAMILIES[name][0]()), toy.features(problem)
    weight, differences = problem.response.weight, []
    for each, other in pairwise(replications[:201]):
        space.rows.y_array[:] = y = each.y
        pair = []
        for draw in (each.draw, toy.as_draw(problem, [], [], other.draw.family[0])):
            space.restore(draw, each.effects)
            density = space.family.log_density(y, space.rows.fitted_array[None], weight, draw.family, features)
            pair.append((space.family.total_log_likelihood() - density.sum(), density.min()))
        if pair[1][1] > -600:  # the compiled density has a floor; it also leaves out terms in y alone
            differences.append((pair[0][0] - pair[1][0]) / (1 + np.abs(y).max()))
    assert len(differences) > 150
    np.testing.assert_allclose(differences, 0, atol=1e-8)


@pytest.mark.parametrize(("shape", "tilt"), [(1, 0), (1, 3), (0.4, -1), (30, 12)])
def test_polya_gamma_has_its_laplace_transform(shape, tilt):
    draws = polya_gamma.sample(np.random.default_rng(0), shape, tilt, 40_000)
    for t in np.array([0.3, 1, 4]) / draws.mean():
        exact = (np.cosh(tilt / 2) / np.cosh(np.sqrt(tilt**2 / 4 + t / 2))) ** shape
        assert abs(np.exp(-t * draws).mean() - exact) < 4 * stats.sem(np.exp(-t * draws))


def test_learned_noise_has_mean_zero_however_skewed():
    np.testing.assert_allclose(mixture.MEANS @ mixture.SHARES, 0, atol=1e-12)
    assert np.abs(mixture.MEANS).max() > 10
