"""Hamiltonian steps leave the posterior invariant, and their force is its gradient."""

from functools import cache

import numpy as np
import pytest

from core import exactness, slow, toy
from core.cases import CASES
from pacmim._core.moves.hamiltonian import Hamiltonian

SUPPORTS = [(np.array([0, 1, 3, 4]), False), (np.array([1, 2]), True)]
PARTS = {(0,): [("hermite", 3)], (1,): [("linear", 1)], (0, 1): [("linear", 1), ("fourier", 2)]}


def prior_draw(problem, rng):
    indices = [(columns, rng.standard_normal(len(columns)), scale) for columns, scale in SUPPORTS]
    parts = [
        (members, [toy.shape(*each) for each in shapes], rng.choice(20, p=problem.priors.scale_probs))
        for members, shapes in PARTS.items()
    ]
    return toy.with_coefficients(problem, toy.as_draw(problem, indices, parts, []), rng)


@cache
def setting(name, groups):
    """The working regression is so inflated that the rest of a sweep hardly moves."""
    problem, rng = CASES[name].problem(groups=groups, background=True), np.random.default_rng(3)
    draws = [prior_draw(problem, rng) for _ in range(1000)]
    found = exactness.responses(problem, CASES[name], [(draw, slow.fitted(problem, draw)) for draw in draws])
    return problem, [each._replace(advice=np.append(100, each.advice[1:])) for each in found]


def statistics(draws):
    weights = draws.entries[:, 1].reshape(len(draws), -1)
    return {f"weight {j}": values**2 for j, values in enumerate(weights.T)}


def run(name, groups=False, turns=True, stride=0.5, powers=(1, 1), count=None):
    """The mass has nothing to do with the posterior, and the first function stays out."""
    problem, replications = setting(name, groups)
    draw, shape = replications[0].draw, problem.response.offset.shape
    dense = turns * len(draw.entries) + draw.coefficients.size + 2 * shape[0]
    factor = 4 * np.eye(dense) + np.tril(np.random.default_rng(0).normal(0, 0.4, (dense, dense)), -1)
    move = Hamiltonian(factor, np.full(2 * shape[0], 0.7), range(1, 5), turns, stride, 1.5, shape)
    move.rate, (move.target_power, move.proposal_power) = 8, powers
    space = toy.workspace(problem, CASES[name].family.core())
    change = exactness.largest_change(space, [move], replications[:count], statistics, sweeps=2)
    return change, move.acceptances / move.attempts


@pytest.mark.parametrize(
    ("name", "groups", "turns"), [("multinomial", True, True), ("poisson", False, True), ("ordinal", False, False)]
)
def test_they_leave_the_posterior_invariant(name, groups, turns):
    change, accepted = run(name, groups, turns)
    assert change[0] < exactness.PASSES, change
    assert 0.1 < accepted < 0.95


@pytest.mark.parametrize("powers", [(0, 1), (2, 1), (1, 0)])
def test_a_planted_error_is_caught(powers):
    change, _ = run("multinomial", powers=powers)
    assert change[0] > exactness.FAILS, change


def test_short_strides_conserve_the_energy():
    assert run("multinomial", stride=0.02, count=50)[1] > 0.99
