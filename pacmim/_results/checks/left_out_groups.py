"""Each row's density with the effects of its group integrated out, given the group's other rows and the rest of a draw.

A small group's effects follow each of its rows, so their draws say little of a fit without one. Here a draw's effects
are joined by those on a lattice through them, and each node counts by its conditional posterior density. The draw is
equally likely to be any node of its lattice, so the sum is unbiased for every family, however well the nodes are
placed. Where they are placed badly it is the draw's own density, and Pareto's k says whether that will do.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_softmax, logit, logsumexp

from ..._data import Rows
from ..fit import Block, Fit
from ..sampling import kish_weights

_STEADY = 0.01  # the variance of a row's log importance ratio below which the draws alone will do
_MOST_ROWS = 200  # of a level; each is read at every node
_NODES = (13, 34, 55, 89)  # by the number of a level's effects
_WAYS = 16  # of filling a row's gaps, as in `Fit.log_densities`
_CELLS = 4_000_000
_RULED_OUT = -1e9  # the least log density: one that can be taken out of a sum again


class LeftOut(NamedTuple):
    """Some training rows. The arrays are draws by rows."""

    rows: np.ndarray
    block: Block  # its predictor is what the draw makes of a row that is left out
    in_sample: np.ndarray  # log densities, with the row in the fit
    densities: np.ndarray  # and without it
    log_ratios: np.ndarray  # of the posterior without the row to that with it


def applies(fit: Fit) -> bool:
    return bool(fit.posterior.groups) and all(groups.is_drawn for groups in fit.posterior.groups)


def powers(fit: Fit) -> np.ndarray:
    """Of the likelihood of what is left out: a row with a sampling weight, or one copy of any other."""
    return np.ones(len(fit.data.y)) if (weights := kish_weights(fit)) is None else weights


def integrated(fit: Fit, rows: np.ndarray, draws: np.ndarray) -> Iterator[LeftOut]:
    """The rows come in any order. Of crossed or nested groups, a row's least certain one is integrated out."""
    everything, own = fit.data.rows(), powers(fit)
    partitions = _partitions(fit, everything, draws)
    choice, waiting = np.full(len(own), -1), np.zeros(len(own), dtype=bool)
    doubts = np.array([partition.doubt(rows) for partition in partitions])
    choice[rows] = np.where(doubts.max(axis=0) > 0, doubts.argmax(axis=0), -1)
    for block, densities in fit.log_densities(rows, draws, "conditional"):
        some = rows[block.where]
        waiting[some] = (choice[some] >= 0) & (np.var(own[some] * densities, axis=0) > _STEADY)
        if len(steady := np.flatnonzero(~waiting[some])):
            found = densities[:, steady]
            yield LeftOut(some[steady], _part(block, steady), found, found, -own[some[steady]] * found)
    for number, partition in enumerate(partitions):
        is_wanted = waiting & (choice == number)
        for members in partition.batches(is_wanted, _CELLS // (len(draws) * len(_lattice(partition.size)))):
            yield _integrate(fit, partition, members, everything.take(members), is_wanted[members], draws)


class _Partition(NamedTuple):
    """The groupings that make the same groups. A level's effects are one vector: terms by the predictor's columns."""

    codes: np.ndarray
    terms: np.ndarray
    effects: np.ndarray  # draws by levels by terms by columns
    precision: np.ndarray  # of the prior, for each draw

    @property
    def size(self) -> int:
        return self.precision.shape[-1]

    def doubt(self, rows: np.ndarray) -> np.ndarray:
        """The posterior variance that the effects give each row; 0 in a level that is too large."""
        centred, codes = self.effects - self.effects.mean(axis=0), self.codes[rows]
        covariance = np.einsum("slac,slbc->lab", centred, centred) / len(centred)
        variance = np.einsum("na,nab,nb->n", self.terms[rows], covariance[codes], self.terms[rows])
        return variance * (np.bincount(self.codes)[codes] <= _MOST_ROWS)

    def batches(self, is_wanted: np.ndarray, length: int) -> list[np.ndarray]:
        """All rows of the levels that have a wanted one, level after level, in batches of about this length."""
        members = np.flatnonzero(np.isin(self.codes, self.codes[is_wanted]))
        members = members[np.argsort(self.codes[members], kind="stable")]
        batch = np.searchsorted(self.codes[members], self.codes[members]) // max(length, 1)
        return np.split(members, np.flatnonzero(np.diff(batch)) + 1) if len(members) else []


def _partitions(fit: Fit, rows: Rows, draws: np.ndarray) -> list[_Partition]:
    alike: dict[bytes, list[int]] = {}
    for number, grouping in enumerate(rows.groupings):
        alike.setdefault(grouping.codes.tobytes(), []).append(number)
    partitions = []
    for numbers in alike.values():
        terms = [rows.groupings[number].terms for number in numbers]
        effects = np.concatenate([fit.posterior.groups[number].effects[draws] for number in numbers], axis=2)
        effects = effects.reshape(*effects.shape[:3], -1)
        covariance = _prior_covariance(fit, dict(zip(numbers, terms, strict=True)), draws)
        scales = np.sqrt(np.diagonal(covariance, axis1=1, axis2=2))
        scales = scales[:, :, None] * scales[:, None]
        precision = np.linalg.inv(covariance / scales + 1e-10 * np.eye(scales.shape[-1])) / scales
        partitions.append(_Partition(rows.groupings[numbers[0]].codes, np.hstack(terms), effects, precision))
    return partitions


def _prior_covariance(fit: Fit, terms: dict[int, np.ndarray], draws: np.ndarray) -> np.ndarray:
    """Of a level's effects, from the variances of the sums of two terms: only those hold the columns' correlations."""
    scales = np.sqrt(np.mean(np.hstack(list(terms.values())) ** 2, axis=0))
    count, ends = len(scales), np.cumsum([each.shape[1] for each in terms.values()])
    sums = np.array([one + other for one, other in product(np.diag(1 / scales), repeat=2)])
    unseen = dict(zip(terms, np.split(sums, ends[:-1], axis=1), strict=True))
    root = fit.posterior._spread([unseen.get(number) for number in range(len(fit.posterior.groups))], draws)
    assert root is not None
    root = root.reshape(len(draws), count, count, *(root.shape[2:] or (1, 1)))
    variance = root @ root.mT
    alone = variance[:, np.arange(count), np.arange(count)] / 4
    blocks = (variance - alone[:, :, None] - alone[:, None]) / 2 * np.outer(scales, scales)[..., None, None]
    return blocks.swapaxes(2, 3).reshape(len(draws), *[count * root.shape[-1]] * 2)


def _integrate(
    fit: Fit, partition: _Partition, members: np.ndarray, rows: Rows, is_wanted: np.ndarray, draws: np.ndarray
) -> LeftOut:
    """`members` are whole levels, one after another."""
    levels, starts, level = np.unique(partition.codes[members], return_index=True, return_inverse=True)
    terms, effects, own = partition.terms[members], partition.effects[:, levels], powers(fit)[members]
    counts = own if fit.data.freq_weights is None else own * fit.data.freq_weights[members]
    block = _whole(fit, rows, draws)

    def added(effects: np.ndarray) -> np.ndarray:
        return np.einsum("snac,na->snc", effects[:, level], terms).reshape(block.predictor.shape)

    drawn, density = added(effects), _shifted_density(fit, fit.data.y[members], block, draws)
    rest = np.atleast_3d(block.predictor - drawn)[:, :, None] * (terms * counts[:, None])[..., None]
    flat = (each.reshape(*effects.shape[:2], -1) for each in (effects, np.add.reduceat(rest, starts, axis=1)))
    nodes, log_weights = _nodes(*flat)
    log_weights -= ((nodes @ partition.precision) * nodes).sum(axis=-1) / 2
    nodes, found = nodes.reshape(-1, *effects.shape), np.empty((len(nodes), len(draws), is_wanted.sum()))
    for node, log_weight, out in zip(nodes, log_weights, found, strict=True):
        with np.errstate(all="ignore"):  # the furthest nodes may overflow, and have no weight
            densities = np.fmax(density(added(node) - drawn), _RULED_OUT)
        log_weight += np.add.reduceat(densities * counts, starts, axis=1)
        out[:] = densities[:, is_wanted]

    wanted = np.flatnonzero(is_wanted)
    without = log_softmax(log_weights, axis=0)[:, :, level[wanted]] - own[wanted] * found
    log_ratios = logsumexp(without, axis=0)
    without -= log_ratios
    # One node stands for each draw's prediction, so that the family's mean is taken once.
    shares = (np.arange(len(draws))[:, None] + 0.5) * (np.sqrt(5) - 1) / 2 % 1
    picked = np.minimum((np.exp(without).cumsum(axis=0) < shares).sum(axis=0), len(nodes) - 1)
    moved = np.einsum("snac,na->snc", nodes[picked, np.arange(len(draws))[:, None], level[wanted]], terms[wanted])
    block = _part(block, wanted)
    block = block._replace(predictor=block.predictor - drawn[:, wanted] + moved.reshape(block.predictor.shape))
    return LeftOut(members[wanted], block, found[0], logsumexp(without + found, axis=0), log_ratios)


def _nodes(effects: np.ndarray, rest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From draws by levels by effects: the nodes on a new first axis, with the draw first, and their log volumes.

    They centre on what the rest of the level's predictor leaves to its effects, by a regression over the draws, and
    have the spread of what remains. Long tails reach the effects that the level would have without one of its rows.
    """
    effects, rest, size = effects.swapaxes(0, 1), rest.swapaxes(0, 1), effects.shape[-1]
    mean, rest = effects.mean(axis=1, keepdims=True), rest - rest.mean(axis=1, keepdims=True)
    rest /= np.linalg.norm(rest, axis=1, keepdims=True) + 1e-300
    centre = mean + rest @ np.linalg.solve(rest.mT @ rest + 1e-8 * np.eye(size), rest.mT @ (effects - mean))
    left = effects - centre
    covariance = left.mT @ left / left.shape[1]
    root = np.linalg.cholesky(covariance * (1 + 1e-8 * np.eye(size)) + 1e-200 * np.eye(size))
    tail = min(0.7, 1.2 / size)  # in many dimensions, long tails would waste most nodes
    place = expit(np.arcsinh(tail * np.linalg.solve(root, left.mT).mT) / tail)
    place = np.clip((place + _lattice(size)[:, None, None]) % 1, 1e-12, 1 - 1e-12)
    stretched = np.sinh(tail * logit(place))
    nodes = centre + stretched @ root.mT / tail
    nodes[0] = effects
    return nodes.swapaxes(1, 2), np.log(np.hypot(1, stretched) / (place * (1 - place))).sum(axis=-1).mT


@cache
def _lattice(size: int) -> np.ndarray:
    """Of Korobov's lattices in the unit cube, the one whose nearest points are furthest apart. It starts at 0."""
    count = _NODES[min(size, len(_NODES)) - 1]
    generators = np.array([[pow(base, power, count) for power in range(size)] for base in range(1, count)])
    lattices = np.arange(count)[:, None] * generators[:, None] % count / count
    return np.asarray(lattices[(np.minimum(lattices, 1 - lattices)[:, 1:] ** 2).sum(axis=2).min(axis=1).argmax()])


def _whole(fit: Fit, rows: Rows, draws: np.ndarray) -> Block:
    predictor = np.hstack([block.predictor for block in fit.blocks(rows, draws, "conditional")])
    return Block(slice(None), rows, predictor, ())


def _part(block: Block, rows: np.ndarray) -> Block:
    return block._replace(rows=block.rows.take(rows), predictor=block.predictor[:, rows])


def _shifted_density(fit: Fit, y: np.ndarray, block: Block, draws: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """The rows' log densities, as a function of what is added to their predictor."""
    ways, gaps = [], block.rows.completions
    if gaps is not None:
        incomplete = block.rows.take(gaps.rows)._replace(completions=None)
        for X, linear in zip(gaps.X[:_WAYS], gaps.linear[:_WAYS], strict=True):
            ways.append(_whole(fit, incomplete._replace(X=X, linear=linear), draws))

    def at(y: np.ndarray, block: Block, shift: np.ndarray) -> np.ndarray:
        rows = block.rows
        return fit.posterior.log_likelihood(y, block.predictor + shift, rows.X, rows.weights, draws, rows=rows)

    def density(shift: np.ndarray) -> np.ndarray:
        found = at(y, block, shift)
        if gaps is not None:
            each = [at(y[gaps.rows], way, shift[:, gaps.rows]) for way in ways]
            found[:, gaps.rows] = logsumexp(each, axis=0) - np.log(len(ways))
        return found

    return density
