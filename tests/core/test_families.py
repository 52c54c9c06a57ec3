"""Each family's updates, with weights, offsets, covariates and groups, leave the posterior invariant."""

from dataclasses import replace
from functools import cache, partial
from itertools import pairwise

import numpy as np
import pytest
from scipy import stats

from core import exactness, toy
from core.cases import CASES, learned_prior
from core.test_moves import MOVES
from pacmim._core.families import mixture, polya_gamma
from pacmim._core.families.learned import Learned
from pacmim._core.moves.crank_nicolson import CrankNicolson
from pacmim._core.moves.transform import Transform

SMOOTH = [name for name, case in CASES.items() if case.family.core().is_approximate]


@cache
def setting(name, groups=False, background=False):
    problem = CASES[name].problem(groups=groups, background=background)
    return problem, exactness.replications(problem, CASES[name], 1500)


def workspace(name, problem):
    return toy.workspace(problem, CASES[name].family.core())


def parameter_statistics(draws):
    found = {f"parameter {i}": np.arcsinh(2 * np.abs(values)) for i, values in enumerate(draws.family[:, :5].T)}
    return found | {
        "slopes": (draws.family[:, 15:25] ** 2).sum(axis=1),
        "growth": (draws.family[:, 25:] ** 2).sum(axis=1),
    }


def largest_change(space, replications, sweeps=5):
    return exactness.largest_change(space, [Transform()], replications, parameter_statistics, sweeps=sweeps)


@pytest.mark.parametrize("name", CASES)
def test_family_leaves_the_posterior_invariant(name):
    problem, replications = setting(name)
    change = largest_change(workspace(name, problem), replications)
    assert change[0] < exactness.PASSES, change


@pytest.mark.parametrize(("odds", "planted"), [(2, 1), (2, 0), (1, 1)])
def test_the_noises_features_trade_with_its_growth_exactly(odds, planted):
    """At odds that make features common. A wrong Metropolis ratio is caught, and so are wrong odds."""
    case = replace(CASES["learned"], prior=partial(learned_prior, beside_growth=2))
    problem = case.problem(background=True)
    space = workspace("learned", problem)
    space.family.beside_growth, space.family.proposal_power = odds, planted
    change = largest_change(space, exactness.replications(problem, case, 1500), sweeps=3)
    assert change[0] < exactness.PASSES if (odds, planted) == (2, 1) else change[0] > exactness.FAILS, change


def whole_sweep(name, is_full, planted=1):
    """With all moves; `is_full` adds groups, and a background that is in part integrated out."""
    problem, replications = setting(name, is_full, is_full)
    space, moves = workspace(name, problem), [make() for make in MOVES.values()]
    for move in moves:
        move.target_power = planted
    change = exactness.largest_change(space, moves, replications, parameter_statistics, sweeps=4)
    if space.family.is_approximate:
        sweeps, accepted = space.family.experience()[:2]
        assert 0.2 < accepted / sweeps < 0.95
    return change


@pytest.mark.parametrize("is_full", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_the_whole_sweep_keeps_the_joint_distribution(name, is_full):
    change = whole_sweep(name, is_full)
    assert change[0] < exactness.PASSES, change


@pytest.mark.parametrize("planted", [0, 2])
@pytest.mark.parametrize("name", CASES)
def test_a_wrong_posterior_in_the_whole_sweep_is_caught(name, planted):
    assert whole_sweep(name, True, planted)[0] > exactness.FAILS


@pytest.mark.parametrize("planted", [1, 0])
@pytest.mark.parametrize("name", [*SMOOTH, "learned"])
def test_a_poor_proposal_is_made_good_by_its_metropolis_ratio_alone(name, planted):
    problem, replications = setting(name)
    if name in SMOOTH:
        replications = [each._replace(advice=np.append(1, 0.1 * each.advice[1:])) for each in replications]
    space = workspace(name, problem)
    space.family.proposal_power = planted
    change = largest_change(space, replications)
    assert change[0] < exactness.PASSES if planted else change[0] > exactness.FAILS, change


@pytest.mark.parametrize("planted", [1, 0, 2])
@pytest.mark.parametrize("name", ["smooth binomial", "multinomial", "cox"])
def test_crank_nicolson_steps_leave_the_posterior_invariant(name, planted):
    """The rest of the sweep is made too timid to mend a wrong crank_nicolson."""
    (problem, replications), move = setting(name, True, True), CrankNicolson(14)
    replications = [each._replace(advice=np.append(100, each.advice[1:])) for each in replications]
    move.rate, move.target_power = 40, planted
    change = exactness.largest_change(workspace(name, problem), [move], replications)
    assert change[0] < exactness.PASSES if planted == 1 else change[0] > exactness.FAILS, change


@pytest.mark.parametrize("name", CASES)
def test_wrong_weights_are_caught(name):
    problem, replications = setting(name)
    problem = toy.with_response(problem, weight=2 * problem.response.weight)
    assert largest_change(workspace(name, problem), replications)[0] > exactness.FAILS


@pytest.mark.parametrize(("name", "planted"), [("gaussian", 1), ("learned", 1), ("gaussian", 0)])
def test_sweeps_that_now_and_then_integrate_out_more_of_the_background(name, planted):
    """They try the moves again, which is how the test knows that there were any."""
    problem, replications = setting(name, True, True)
    space = toy.workspace(problem, CASES[name].family.core(), most_integrated=4, usually_integrated=1)
    moves = [make() for make in MOVES.values()]
    for move in moves:
        move.target_power = planted
    change = exactness.largest_change(space, moves, replications, parameter_statistics, sweeps=12)
    assert moves[0].attempts > 1.3 * 12 * len(replications) * moves[0].rate
    assert change[0] < exactness.PASSES if planted else change[0] > exactness.FAILS, change


@pytest.mark.parametrize("planted", [0, 2])
def test_a_wrong_prior_in_the_backgrounds_own_steps_is_caught(planted):
    problem, replications = setting("gaussian", True, True)
    space = workspace("gaussian", problem)
    space.evidence.outputs[0].background.prior_power = planted
    assert exactness.largest_change(space, [], replications)[0] > exactness.FAILS


@pytest.mark.parametrize(("planted", "passes"), [(1, True), (0, False), (2, False)])
@pytest.mark.parametrize(("groups", "which"), [("slopes", 0), (True, 0), (True, 1), (True, 2)])
def test_each_groupings_steps_leave_the_posterior_invariant(groups, which, planted, passes):
    problem, replications = setting("gaussian", groups)
    space = workspace("gaussian", problem)
    space.rows[0].factors[which].prior_power = planted
    change = largest_change(space, replications, 10)
    assert change[0] < exactness.PASSES if passes else change[0] > exactness.FAILS, change


def test_held_outliers_have_the_wide_density_and_other_rows_never():
    problem = toy.with_response(toy.problem(), is_outlier=np.arange(14) < 3)
    space, parameters = toy.workspace(problem, Learned(8, 0)), [0.7, 0, 6, 4] + [0] * 23
    space.restore(toy.as_draw(problem, [], [], parameters))
    response, share = problem.response, mixture.OUTLIERS[4]
    sd = np.where(response.is_outlier, 8, 0.7 / np.sqrt(response.weight))
    expected = stats.norm.logpdf(response.y, response.offset, sd).sum() + 3 * np.log(share) + 11 * np.log1p(-share)
    assert space.family.total_log_likelihood() == pytest.approx(expected)


@pytest.mark.parametrize("copies", [None, 0.5 + np.arange(14) % 3], ids=["once", "copies"])
@pytest.mark.parametrize("name", [name for name, case in CASES.items() if not case.family.is_gaussian])
def test_compiled_likelihood_matches_the_density_that_results_use(name, copies):
    (problem, replications), case = setting(name, True, True), CASES[name]
    copies = copies if case.family.takes_copies else None
    power, differences = np.ones(14) if copies is None else copies, []
    space = workspace(name, toy.with_response(problem, weight=power * problem.response.weight, copies=copies))
    for each, other in pairwise(replications[:201]):
        pair = []
        for draw in (each.draw, other.draw):
            fitted = exactness.load(space, each._replace(draw=draw))
            [density] = case.family.log_density(each.observed, *case.seen(problem, draw, fitted))
            pair.append((space.family.total_log_likelihood() - density @ power, density.min()))
        if pair[1][1] > -600:  # the compiled density has a floor; it also leaves out terms in y alone
            differences.append((pair[0][0] - pair[1][0]) / (1 + np.abs(each.y).max()))
    assert len(differences) > 100
    np.testing.assert_allclose(differences, 0, atol=1e-7)


@pytest.mark.parametrize("name", [name for name in SMOOTH if CASES[name].outputs == 1])
def test_curvatures_are_the_densitys(name):
    (problem, [each, *_]), case = setting(name), CASES[name]
    space = workspace(name, problem)
    fitted, given = case.seen(problem, each.draw, exactness.load(space, each))
    low, middle, high = (case.family.log_density(each.observed, fitted + step, given)[0] for step in (-1e-3, 0, 1e-3))
    np.testing.assert_allclose(space.family.advice()[1:], (2 * middle - low - high) / 1e-6, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize(("shape", "tilt"), [(1, 0), (1, 3), (0.4, -1), (30, 12)])
def test_polya_gamma_has_its_laplace_transform(shape, tilt):
    draws = polya_gamma.sample(np.random.default_rng(0), shape, tilt, 40_000)
    for t in np.array([0.3, 1, 4]) / draws.mean():
        exact = (np.cosh(tilt / 2) / np.cosh(np.sqrt(tilt**2 / 4 + t / 2))) ** shape
        assert abs(np.exp(-t * draws).mean() - exact) < 4 * stats.sem(np.exp(-t * draws))


def test_learned_noise_has_mean_zero_however_skewed():
    np.testing.assert_allclose(mixture.MEANS @ mixture.SHARES, 0, atol=1e-12)
    assert np.abs(mixture.MEANS).max() > 10
