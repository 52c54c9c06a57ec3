"""The moves on the variables' own terms leave the posterior invariant, with those on the supports that they govern."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from core import exactness, slow, toy
from core.cases import CASES
from pacmim._core.model.problem import SpikeAndSlab
from pacmim._core.moves.selection import Indicators, Sizes
from pacmim._core.moves.weights import Weights

#: Of five functions, block 1 has a term of one and a term of two, and block 3 a term of one. The last is the kernel's.
SLAB = SpikeAndSlab(
    first_term=np.array([0, 2, 3]),
    first_function=np.array([0, 1, 3, 4]),
    kind=np.array([0, 1, 0]),
    block=np.array([1, 3]),
    chances=np.array([0.15, 0.8]),
    chance_probs=np.array([0.6, 0.4]),
    sizes=np.array([0, 0.3, 1, 3]),
    size_probs=np.array([[[0, 0.1, 0.2, 0.7], [0.6, 0.1, 0.1, 0.2]], [[0, 0.6, 0.3, 0.1], [0.2, 0.5, 0.2, 0.1]]]),
)
DIM = 1


def prior_draw(problem, rng):
    """By rejection, since an index cannot be empty."""
    while True:
        chance, is_in = rng.choice(2, p=SLAB.chance_probs), np.ones(4, dtype=bool)
        is_in[SLAB.block] = rng.random(2) < SLAB.chances[chance]
        if (support := is_in & (rng.random(4) < 0.5)).any():
            break
    columns = np.flatnonzero(support.repeat(np.diff(problem.priors.block_start)))
    part = (0,), [toy.shape("hermite", 3)], rng.choice(20, p=problem.priors.scale_probs)
    draw = toy.as_draw(problem, [(columns, rng.standard_normal(len(columns)), False)], [part], [])
    draw = toy.with_coefficients(problem, draw, rng)
    sizes = [rng.choice(SLAB.sizes, p=SLAB.size_probs[chance, kind]) for kind in SLAB.kind] * is_in[[1, 1, 3]]
    deviations = np.append(sizes.repeat(np.diff(SLAB.first_function)), 1)
    draw.background[:] *= np.tile(deviations, draw.coefficients.shape[1])
    return draw


@cache
def setting(name, groups):
    problem = CASES[name].problem(groups=groups, background=True)
    priors = replace(problem.priors, min_dim=DIM, max_dim=DIM, log_support=np.array([[-np.inf, 0, 0, 0, 0]]))
    problem, rng = replace(problem, priors=priors), np.random.default_rng(3)
    draws = [prior_draw(problem, rng) for _ in range(2000)]
    return problem, exactness.responses(problem, CASES[name], [(draw, slow.fitted(problem, draw)) for draw in draws])


def statistics(draws):
    own = draws.background[:, :4].T
    found = {f"has term {j}": 1.0 * (values != 0) for j, values in enumerate(own)}
    found |= {f"size {j}": np.log(values**2 + 0.01) for j, values in enumerate(own)}
    return found | {"both in": 1.0 * own[[0, 3]].all(axis=0), "one large": 1.0 * (abs(own[0]) > 1) * (own[3] == 0)}


def largest_change(name, groups=False, planted=None):
    problem, replications = setting(name, groups)
    sizes = Sizes(SLAB)
    moves = {"sizes": sizes, "indicators": Indicators(sizes, len(problem.response.offset))}
    moves["support"] = Weights(False, 1, np.array([1, 0.7, 1, 1]))
    if planted:
        setattr(moves[planted[0]], *planted[1:])
    space = toy.workspace(problem, CASES[name].family.core(), most_integrated=5 - groups)
    return exactness.largest_change(space, list(moves.values()), replications, statistics, sweeps=6)


@pytest.mark.parametrize(
    ("name", "groups"), [("gaussian", False), ("learned", True), ("poisson", False), ("multinomial", False)]
)
def test_selection_leaves_the_posterior_invariant(name, groups):
    change = largest_change(name, groups)
    assert change[0] < exactness.PASSES, change


@pytest.mark.parametrize("move", ["sizes", "indicators"])
@pytest.mark.parametrize("power", ["target_power", "proposal_power"])
def test_planted_error_is_caught(move, power):
    change = largest_change("gaussian", planted=(move, power, 0))
    assert change[0] > exactness.FAILS, change
