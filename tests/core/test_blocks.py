"""With declared blocks, each move leaves the posterior invariant, and stops doing so when an error is planted."""

from dataclasses import replace
from itertools import combinations
from math import comb

import numpy as np
import pytest

from core import exactness, slow, toy
from core.cases import CASES
from pacmim._core.draws import Draws
from pacmim._core.families.gaussian import Gaussian
from pacmim._core.model.problem import Declared
from pacmim._core.moves.declared import BlockBirth, Perturb
from pacmim._core.moves.full_support import FullSupport
from pacmim._core.moves.smooth_weights import SmoothWeights
from pacmim._core.moves.split import Split
from pacmim._core.moves.swap import Swap
from pacmim._core.moves.turn import Turn
from pacmim._core.moves.weights import Weights
from pacmim._inference.sampler.tuning import Tuning
from pacmim._model.priors import prior_inclusion

FREE, POSITIVE, SMOOTH = 1, 2, 3
COLUMNS = [np.arange(2), np.arange(2, 5), np.arange(5, 8), np.arange(8, 12)]  # by role; the first are in no block
COUNT_PROBS = [[0.4, 0.35, 0.25], [0.3, 0.7], [0, 1], [0.2, 0.45, 0.35]]  # so the positive block is kept
SIZE_PROBS = [[0, 0.7, 0.3], [0, 0.3, 0.4, 0.3], [0, 0.2, 0.3, 0.5], [0, 1]]
PRECISIONS = np.array([[1, 9, 60, 300], [1, 3, 9, 20], [2, 2, 1, 1]], float)


def _problem():
    base, rng = toy.problem(), np.random.default_rng(3)
    values = rng.standard_normal((13, 14))
    values[[3, 6]] += values[[2, 5]]
    values[5] = np.exp(values[12])
    values = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)
    usual = base.priors.scale_probs
    large = usual * (np.arange(20) >= 8)
    with np.errstate(divide="ignore"):
        counts = [np.log(each) for each in COUNT_PROBS]
        supports = [np.log(each) - [np.log(comb(len(each) - 1, s)) for s in range(len(each))] for each in SIZE_PROBS]
    priors = replace(
        base.priors,
        block_start=np.array([*range(9), 12]),
        allowed=np.arange(9)[None] < 2,
        log_support=np.pad(supports[0], (0, 7), constant_values=-np.inf)[None],
        max_dim=6,
        log_dim=np.pad(counts[0], (0, 4), constant_values=-np.inf),
        bars_twins=False,
        max_order=2,
        declared=(
            Declared("free", 2, 5, counts[FREE], supports[FREE], usual),
            Declared("positive", 5, 8, counts[POSITIVE], supports[POSITIVE], large / large.sum()),
            Declared("smooth", 8, 9, counts[SMOOTH], supports[SMOOTH], usual, PRECISIONS),
        ),
    )
    form = np.where(np.arange(12) == 5, 12, np.arange(12))
    return replace(base, columns=replace(base.columns, values=values, transformed_form=form), priors=priors)


PROBLEM = _problem()
PRIORS, OPENNESS = PROBLEM.priors, np.linspace(0.3, 0.8, 9)


def _prior_index(role, rng):
    if role == SMOOTH:
        return COLUMNS[role], rng.standard_normal(4) / np.sqrt(PRECISIONS[rng.integers(3)]), rng.random() < 0.5
    size = rng.choice(len(SIZE_PROBS[role]), p=SIZE_PROBS[role])
    weights = rng.dirichlet(np.ones(size)) if role == POSITIVE else rng.standard_normal(size)
    return np.sort(rng.permutation(COLUMNS[role])[:size]), weights, rng.random() < 0.5


def prior_draw(rng):
    roles = rng.permutation(np.repeat(range(4), [rng.choice(len(each), p=each) for each in COUNT_PROBS]))
    pairs, parts = [pair for pair in combinations(range(len(roles)), 2) if rng.random() < 1 / len(roles)], []
    for members in [*((k,) for k in range(len(roles))), *pairs]:
        is_kept = len(members) == 1 and roles[members[0]] == POSITIVE
        shapes = rng.choice(PRIORS.shape_probs.shape[1], len(members), p=PRIORS.shape_probs[len(members) - 1])
        parts.append((members, shapes, rng.choice(20, p=(PRIORS.declared[1] if is_kept else PRIORS).scale_probs)))
    draw = toy.as_draw(PROBLEM, [_prior_index(role, rng) for role in roles], parts, [toy.prior_sd(rng)])
    draw.coefficients[:, 0] = rng.normal(0, np.sqrt(slow.prior_variances(PROBLEM, draw, 0)))
    return draw


def statistics(draws):
    def total(values):
        return np.diff(np.append(0, np.cumsum(values))[draws.starts[:, 1]])

    column, weight = draws.entries.T
    found = {f"column {j}": total(column == j) for j in range(4, 9)}
    found |= {f"weight {j}": total((column == j) * weight**2) for j in range(4, 12)}
    return found | {f"log weights {own[0]}": total(np.isin(column, own) * np.log(weight**2)) for own in COLUMNS}


def _birth():
    known = Draws.join([prior_draw(np.random.default_rng(seed)) for seed in range(12)])
    return Tuning({}, OPENNESS, known.indices, known.entries, PRIORS.shape_probs, np.zeros(0)).birth(PRIORS)


SHAPES = np.sqrt(PRIORS.shape_probs[0]) / np.sqrt(PRIORS.shape_probs[0]).sum()
OWN_MOVES = {
    "positive": lambda: Perturb(POSITIVE),
    "held positive": lambda: Perturb(POSITIVE, True),
    "smooth from the prior": lambda: Perturb(SMOOTH),
    "all smooth": lambda: SmoothWeights(True),
    "smooth": lambda: SmoothWeights(False),
    "half smooth": lambda: SmoothWeights(True, 0.6),
    "free birth": lambda: BlockBirth(FREE, SHAPES),
    "smooth birth": lambda: BlockBirth(SMOOTH, SHAPES),
}
MOVES = OWN_MOVES | {
    "all weights": lambda: Weights(True, 1, OPENNESS),
    "held weights": lambda: Weights(False, 0.7),
    "full support": FullSupport,
    "turn": Turn,
    "swap": lambda: Swap(PROBLEM.columns.values[:12] / 14**0.5),
    "split": Split,
    "birth": _birth,
    "shape": lambda: toy.shape_move(PRIORS),
}


@pytest.fixture(scope="module")
def setting():
    rng, replications = np.random.default_rng(1), []
    for _ in range(3000):
        fitted = slow.fitted(PROBLEM, draw := prior_draw(rng))
        y = CASES["gaussian"].simulate(PROBLEM, draw, fitted, rng)
        replications.append(exactness.Replication(draw, fitted, y, np.atleast_2d(y), None))
    return replications, exactness.log_evidence_without_moves(toy.workspace(PROBLEM, Gaussian()), replications)


def largest_change(name, setting, **planted):
    move, space = MOVES[name](), toy.workspace(PROBLEM, Gaussian())
    move.rate = 40 if name == "split" else 12
    for attribute, value in planted.items():
        setattr(move, attribute, value)
    change = exactness.largest_change(space, [move], setting[0], statistics, log_evidence=setting[1])
    assert move.acceptances > 100
    return change


@pytest.mark.parametrize("name", MOVES)
def test_move_leaves_the_posterior_invariant(name, setting):
    change = largest_change(name, setting)
    assert change[0] < exactness.PASSES, change


@pytest.mark.parametrize("planted", [{"proposal_power": 0}, {"target_power": 2}], ids=str)
@pytest.mark.parametrize("name", OWN_MOVES)
def test_planted_error_is_caught(name, planted, setting):
    change = largest_change(name, setting, **planted)
    assert change[0] > exactness.FAILS, change


def test_prior_inclusion_is_that_of_simulated_models(setting):
    is_in = np.array([np.isin(PRIORS.block_start[:-1], each.draw.entries[:, 0]) for each in setting[0]])
    assert (np.abs(is_in.mean(axis=0) - prior_inclusion(PRIORS)) < 4 * is_in.std(axis=0) / len(is_in) ** 0.5).all()
