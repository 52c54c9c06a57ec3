"""The families for zeros, proportions and the mean alone, and the other links, leave the posterior invariant."""

from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate, stats

from core import exactness, toy
from core.cases import ONES, TRIALS, Case, _cuts, _nothing, learned_prior
from core.test_families import parameter_statistics
from core.test_moves import MOVES
from pacmim._contract.family import FAMILIES, Given


def _size(sd):
    return lambda rng, _: [rng.lognormal(1.5, sd)]


def _wide(rng, has_level):
    parameters = np.array(learned_prior(rng, has_level))
    parameters[5 : 5 + int(parameters[4])] = rng.permutation(5 * 13)[: int(parameters[4])]
    return parameters


def _beta(rng, _):
    while (cuts := rng.normal([-2, 2], 3))[0] > cuts[1]:
        pass
    return [rng.lognormal(2, 2), *cuts]


class Scaled(Case):
    """A quasi-likelihood is the likelihood of a count of units that are as large as its dispersion."""

    def simulate(self, problem, draw, fitted, rng):
        size = problem.response.weight / draw.family[0, 0]
        [mean] = self.family.expected(fitted, draw.family, "mean", None)
        return (rng.binomial(size.astype(int), mean) if self.family.is_probability else rng.poisson(size * mean)) / size


def _two_parts(name, sd):
    return Case(FAMILIES[name]((), np.zeros(2)), _size(sd), ONES, 2)


CASES = {
    "hurdle": _two_parts("hurdle", 1.5),
    "gamma hurdle": _two_parts("gamma hurdle", 2),
    "exposed gamma hurdle": _two_parts("exposed gamma hurdle", 2),
    "zeroinflated": _two_parts("zeroinflated", 1.5),
    "tweedie": Case(
        FAMILIES["tweedie"]((np.inf, 1, 1, 1.5)),
        lambda rng, _: [rng.lognormal(0, 2.5), rng.uniform(1.05, 1.95)],
        TRIALS,
    ),
    "beta": Case(FAMILIES["beta"]((True, True, 5, -2, 2)), _beta, TRIALS),
    "probit": Case(FAMILIES["binomial, probit link"](), _nothing, TRIALS),
    "cloglog": Case(FAMILIES["binomial, cloglog link"](), _nothing, TRIALS),
    "ordered probit": Case(FAMILIES["ordinal, probit link"]((1, -1, 0, 1, 2)), _cuts, ONES),
    "ordered cloglog": Case(FAMILIES["ordinal, cloglog link"]((1, -1, 0, 1, 2)), _cuts, ONES),
    "quasibinomial": Scaled(FAMILIES["quasibinomial"]((0.25, True, False)), lambda rng, _: [0.25], TRIALS),
    "quasipoisson": Scaled(FAMILIES["quasipoisson"]((np.inf, 0.5, True, False)), lambda rng, _: [0.5], TRIALS),
    "wide noise": Case(FAMILIES["auto"]((8, 5), is_wide=True), _wide),
}
NUMBERS = [name for name, case in CASES.items() if not case.family.is_categorical and name != "wide noise"]


@cache
def setting(name):
    problem = CASES[name].problem(groups=True, background=True)
    return problem, exactness.replications(problem, CASES[name], 1500)


@pytest.mark.parametrize("planted", [1, 0])
@pytest.mark.parametrize("name", CASES)
def test_the_whole_sweep_keeps_the_joint_distribution_unless_an_error_is_planted(name, planted):
    (problem, replications), moves = setting(name), [make() for make in MOVES.values()]
    if not planted:
        problem = toy.with_response(problem, weight=2 * problem.response.weight)
    space = toy.workspace(problem, CASES[name].family.core())
    change = exactness.largest_change(space, moves if planted else [], replications, parameter_statistics, sweeps=4)
    assert change[0] < exactness.PASSES if planted else change[0] > exactness.FAILS, change


@pytest.mark.parametrize("name", CASES)
def test_compiled_likelihood_matches_the_density_that_results_use(name):
    (problem, replications), case = setting(name), CASES[name]
    copies = 0.5 + np.arange(14) % 3 if case.family.takes_copies else None
    power, differences = ONES if copies is None else copies, []
    problem_of_copies = toy.with_response(problem, weight=power * problem.response.weight, copies=copies)
    space = toy.workspace(problem_of_copies, case.family.core())
    for each, other in pairwise(replications[:101]):
        pair = []
        for draw in (each.draw, other.draw):
            fitted = exactness.load(space, each._replace(draw=draw))
            [density] = case.family.log_density(each.observed, *case.seen(problem, draw, fitted))
            pair.append((space.family.total_log_likelihood() - density @ power, density.min()))
        if pair[1][1] > -600:  # the compiled density has a floor; it also leaves out terms in y alone
            differences.append((pair[0][0] - pair[1][0]) / (1 + np.abs(each.y).max()))
    assert len(differences) > 50
    np.testing.assert_allclose(differences, 0, atol=1e-6)


@pytest.mark.parametrize("name", [name for name in CASES if name != "wide noise"])
def test_compiled_slopes_are_the_densitys(name):
    """A wrong slope would only slow the chains, but it would misplace the search's best model."""
    (problem, [each, *_]), case = setting(name), CASES[name]
    space = toy.workspace(problem, case.family.core())
    predictor, given = case.seen(problem, each.draw, exactness.load(space, each))
    space.family.settle()
    for rows, step in zip(space.rows, 1e-5 * np.eye(case.outputs), strict=True):
        low, high = (case.family.log_density(each.observed, predictor + by, given)[0] for by in (-step, step))
        slope = (rows.target_array - rows.fitted_array) * rows.precision_array
        np.testing.assert_allclose(slope, (high - low) / 2e-5, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("common", [False, True])
@pytest.mark.parametrize("name", NUMBERS)
def test_simulations_have_the_mean_the_variance_and_the_zeros(name, common):
    case, rng, draws = CASES[name], np.random.default_rng(0), 20_000
    parameters = {"tweedie": [0.8, 1.4], "beta": [4, -1, 1.5]}.get(name, [1.6] if case.outputs > 1 else [0.4])
    given = Given(np.tile(np.array(parameters, float), (draws, 1)), np.array([1.0, 2]), None)
    predictor = np.tile([[-0.5, 0.8], [0.7, -0.3]] if case.outputs > 1 else [-0.5, 0.7], (draws, *[1] * case.outputs))
    y, mean = case.family.simulate(predictor, given, rng, common), case.family.expected(predictor, given[0], "mean", 0)
    errors = [y - mean, (y - mean) ** 2 - case.family.variance(predictor, given)]
    if not case.family.is_quasi:
        errors.append((y == 0) - case.family.zero_chance(predictor, given))
    assert (np.abs(np.mean(errors, axis=1)) < 4 * stats.sem(errors, axis=1)).all()


@pytest.mark.parametrize("parameters", [[0.8, 1.4], [0.002, 1.7], [30, 1.2]])
def test_the_tweedie_density_sums_to_one(parameters):
    y, given = np.append(0, np.geomspace(1e-6, 400, 8000)), Given(np.array([parameters], float), np.ones(8001), None)
    [density] = np.exp(CASES["tweedie"].family.log_density(y, np.full((1, len(y)), 0.3), given))
    assert density[0] + integrate.simpson(density[1:], x=y[1:]) == pytest.approx(1, abs=1e-6)
