"""Each move leaves the posterior invariant, and stops doing so when an error is planted in its ratio."""

import numpy as np
import pytest

from core import exactness, toy
from core.cases import CASES
from pacmim._core.draws import Draws
from pacmim._core.families.gaussian import Gaussian
from pacmim._core.moves.birth import Birth
from pacmim._core.moves.full_support import FullSupport
from pacmim._core.moves.interaction import Interaction
from pacmim._core.moves.split import Split
from pacmim._core.moves.swap import Swap
from pacmim._core.moves.transform import Transform
from pacmim._core.moves.turn import Turn
from pacmim._core.moves.weights import Weights

PROBLEM = toy.problem()
PRIORS, OPENNESS = PROBLEM.priors, np.array([0.9, 0.2, 0.5, 0.35])
KNOWN = Draws.join([toy.prior_draw(PROBLEM, [1], np.random.default_rng(seed)) for seed in range(12)])
SMALL_SHAPES = np.where(PRIORS.shape_probs[1] > 0, 0.5, 0)

MOVES = {
    "all weights": lambda: Weights(True, 1, OPENNESS),
    "support": lambda: Weights(False, 1, OPENNESS),
    "weights": lambda: Weights(False),
    "half step": lambda: Weights(False, 0.7),
    "held weights": lambda: Weights(True, 0.5),
    "full support": FullSupport,
    "turn": Turn,
    "swap": lambda: Swap(PROBLEM.columns.values[:5] / 14**0.5),
    "transform": Transform,
    "birth": lambda: Birth(0.3, OPENNESS / OPENNESS.sum(), PRIORS, KNOWN.indices, KNOWN.entries),
    "split": Split,
    "pair": lambda: Interaction(2, 0.3, SMALL_SHAPES),
    "triple": lambda: Interaction(3, 0.3, SMALL_SHAPES),
    "shape": lambda: toy.shape_move(PRIORS),
}
RATES = {"transform": 9.5, "swap": 30, "split": 40, "triple": 40, "shape": 30}
SYMMETRIC = ("turn", "transform")  # these have no proposal ratio to break
PLANTED = {
    "no proposal ratio": {"proposal_power": 0},
    "the posterior squared": {"target_power": 2},
    "the posterior ignored": {"target_power": 0},
}


@pytest.fixture(scope="module")
def setting():
    replications = exactness.replications(PROBLEM, CASES["gaussian"], 5000)
    return replications, exactness.log_evidence_without_moves(toy.workspace(PROBLEM, Gaussian()), replications)


def largest_change(name, setting, **planted):
    move, (replications, log_evidence) = MOVES[name](), setting
    move.rate = RATES.get(name, 10)
    for attribute, value in planted.items():
        setattr(move, attribute, value)
    change = exactness.largest_change(
        toy.workspace(PROBLEM, Gaussian()), [move], replications, log_evidence=log_evidence
    )
    assert move.acceptances > 100
    return change


@pytest.mark.parametrize("name", MOVES)
def test_move_leaves_the_posterior_invariant(name, setting):
    change = largest_change(name, setting)
    assert change[0] < exactness.PASSES, change


@pytest.mark.parametrize(
    ("name", "error"),
    [(name, error) for name in MOVES for error in PLANTED if not (name in SYMMETRIC and error == "no proposal ratio")],
)
def test_planted_error_is_caught(name, error, setting):
    change = largest_change(name, setting, **PLANTED[error])
    assert change[0] > exactness.FAILS, change
