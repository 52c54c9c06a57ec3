"""Which blocks the fit needs, given the kernel's settings.

Correlated blocks stand in for each other, so that none seems needed given the rest. Those are sampled together.
"""

from collections.abc import Callable
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, logit, softmax

from .learning import CERTAIN, Learner
from .strong import ALIKE

#: Probabilities that a block is needed: below the first it leaves the kernel, and above the second it stays.
IDLE, SURE = 0.1, 0.9
_COPY = 0.99  # a correlation
_GRID = (np.arange(500) + 0.5) / 500
_WORK, _EVIDENCES = 2e10, (32, 256)  # evidences times their rows cubed, and their number, for one correlated set
MANY = 25  # blocks. Among so many, the prior alone is sure of some, and each is judged given the rest
_LEAST_SWEEPS, _ENOUGH_STATES = 3, 20  # the second to say how the members depend on each other


class Selection(NamedTuple):
    need: np.ndarray  # by block
    draws: np.ndarray  # by blocks: which are in


def select(learner: Learner, prior: float) -> Selection:
    rng = np.random.default_rng(0)
    learner.hold_links()

    @cache
    def log_evidence(out: frozenset[int]) -> float:
        return learner.log_evidence_of(~np.isin(np.arange(learner.blocks), list(out)))

    factors = np.array([log_evidence(frozenset()) - log_evidence(frozenset([j])) for j in range(learner.blocks)])
    log_odds = logit(prior) - learner.own_costs(factors)
    need, is_open = expit(factors + log_odds), factors + log_odds < CERTAIN
    draws = np.empty((len(_GRID), learner.blocks), dtype=bool)
    affordable = np.clip(_WORK / len(learner.sample.target) ** 3, *_EVIDENCES)
    for members in map(np.flatnonzero, _correlated_sets(learner, is_open, ALIKE)):

        def log_posterior(is_in: np.ndarray, members: np.ndarray = members) -> float:
            return log_evidence(frozenset(members[~is_in].tolist())) + log_odds[members] @ is_in

        if len(members) >= MANY:
            states = np.empty((0, len(members)))
        elif 2 ** len(members) <= affordable:
            need[members], states = _enumerated(log_posterior, len(members))
        else:
            need[members], states = _gibbs(log_posterior, len(members), int(affordable) // len(members), rng)
        if len(states) < _ENOUGH_STATES:
            states = rng.permuted(_GRID[:, None] < need[members], axis=0)
        draws[:, members] = rng.permutation(np.resize(states, (len(_GRID), len(members))))
    return Selection(need, draws)


def needed_as_a_whole(learner: Learner, need: np.ndarray, in_index: np.ndarray) -> np.ndarray:
    """The blocks in doubt that the kernel keeps, since own terms would stand in badly or no chain could choose.

    They are the sets that the fit needs, though none of their members: near copies, many correlated blocks as in
    a spectrum, a crowd of weak ones, and those that its joint function needs.
    """
    is_in, found = learner.is_in, np.zeros(learner.blocks, dtype=bool)
    is_open, whole = is_in & (need <= SURE), learner.log_evidence_of(is_in)

    def loss(members: np.ndarray) -> float:
        without = learner.log_evidence_of(is_in & ~members)
        learner.keep(is_in)
        return whole - without

    for least_correlation, fewest in ((_COPY, 2), (ALIKE, MANY)):
        for members in _correlated_sets(learner, is_open, least_correlation):
            found |= members & (members.sum() >= fewest and loss(members) > CERTAIN)
    if is_open.sum() >= MANY:
        if loss(weak := is_open & (need < 0.5) & ~in_index) > 0:  # idle ones would only cost evidence
            return is_open
        is_open &= ~weak
    return found | is_open & (is_open.any() and learner.joint_gain(is_open) > CERTAIN)


def in_crowd(learner: Learner) -> np.ndarray:
    """By block: whether it is one of so many correlated ones that no chain could choose among them."""
    sets = _correlated_sets(learner, np.ones(learner.blocks, dtype=bool), ALIKE)
    return np.asarray(sets[sets.sum(axis=1) >= MANY].any(axis=0))


def _enumerated(log_posterior: Callable[[np.ndarray], float], size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each member's probability, and states in proportion to theirs."""
    states = np.array(list(product([False, True], repeat=size)))
    chances = softmax([log_posterior(state) for state in states])
    return chances @ states, states[np.searchsorted(chances.cumsum()[:-1], _GRID)]


def _gibbs(
    log_posterior: Callable[[np.ndarray], float], size: int, sweeps: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The same, from the mean of each member's probability given the others. A first sweep is discarded."""
    is_in, chances, states = np.ones(size, dtype=bool), np.empty((1 + max(sweeps, _LEAST_SWEEPS), size)), []
    for own in chances:
        for k in rng.permutation(size):
            is_own = np.arange(size) == k
            own[k] = expit(log_posterior(is_in | is_own) - log_posterior(is_in & ~is_own))
            is_in[k] = rng.random() < own[k]
        swapped, pair = is_in.copy(), rng.choice(size, 2, replace=False)
        swapped[pair] = is_in[pair[::-1]]
        is_in = swapped if log_posterior(swapped) - log_posterior(is_in) > -rng.exponential() else is_in
        states.append(is_in.copy())
    return chances[1:].mean(axis=0), np.array(states[1:])


def _correlated_sets(learner: Learner, is_open: np.ndarray, least: float) -> np.ndarray:
    """Sets by blocks. Correlated open blocks share a set, and every other block is alone."""
    count, sets = connected_components((_correlations(learner) > least) & is_open & is_open[:, None])
    return np.asarray(sets == np.arange(count)[:, None])


def _correlations(learner: Learner) -> np.ndarray:
    """Between blocks: the largest of their columns'."""
    points, starts = learner.sample.points, np.flatnonzero(np.diff(learner.sample.block, prepend=-1))
    unit = points - points.mean(axis=1, keepdims=True)
    unit /= np.linalg.norm(unit, axis=1, keepdims=True) + 1e-300
    return np.maximum.reduceat(np.maximum.reduceat(np.abs(unit @ unit.T), starts), starts, axis=1)
