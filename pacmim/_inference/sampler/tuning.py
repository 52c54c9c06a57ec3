"""The proposals that the chains use. Warm-up adapts them, from all chains together; sampling leaves them alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from scipy.special import ndtri

from ..._core.bases.shapes import catalogue
from ..._core.draws import Draws
from ..._core.model.problem import Priors
from ..._core.moves.birth import Birth
from ..._core.moves.crank_nicolson import CrankNicolson
from ..._core.moves.declared import BlockBirth, Perturb
from ..._core.moves.full_support import FullSupport
from ..._core.moves.interaction import Interaction
from ..._core.moves.move import Move
from ..._core.moves.selection import Indicators, Sizes
from ..._core.moves.shape import Shape
from ..._core.moves.smooth_weights import SmoothWeights
from ..._core.moves.split import Split
from ..._core.moves.swap import Swap
from ..._core.moves.transform import Transform
from ..._core.moves.turn import Turn
from ..._core.moves.weights import Weights
from ..._model.background import Background
from ..._model.priors import for_all_shapes
from ..job import Job
from .mass import hamiltonian

_KNOWN = 200
_HAMILTONIAN_AIM = 0.7  # its chance of acceptance
_FEWEST_FOR_FULL = 8  # blocks; among fewer, the full support is no trap
#: By name: attempts in a sweep (a constant, plus so many for each index and each part), and how the move is made.
_MOVES: dict[str, tuple[tuple[float, float, float], Callable[["Tuning", Job], Move]]] = {
    "all weights": ((1, 0, 0), lambda tuning, job: Weights(True, 1, tuning.openness)),
    "support": ((0, 0.5, 0), lambda tuning, job: Weights(False, 1, tuning.openness)),
    "weights": ((0, 0.2, 0), lambda tuning, job: Weights(False)),
    "half step": ((0, 0.1, 0), lambda tuning, job: Weights(False, 0.5)),
    "short step": ((0, 0.1, 0), lambda tuning, job: Weights(False, 0.15)),
    "full support": ((0, 0.5, 0), lambda tuning, job: FullSupport()),
    "turn": ((0, 0.2, 0), lambda tuning, job: Turn()),
    "swap": ((0, 0.3, 0), lambda tuning, job: Swap(job.sketch)),
    "transform": ((0, 0.3, 0), lambda tuning, job: Transform()),
    "birth": ((6, 3, 0), lambda tuning, job: tuning.birth(job.problem.priors)),
    "split": ((1, 2, 0), lambda tuning, job: Split()),
    "pair": ((0, 1.5, 0), lambda tuning, job: Interaction(2, 0.3, job.problem.priors.shape_probs[1])),
    "triple": ((0, 0.4, 0), lambda tuning, job: Interaction(3, 0.3, job.problem.priors.shape_probs[1])),
    "shape": ((0, 0, 1.5), lambda tuning, job: Shape(neighbours(job.problem.priors.shape_probs, tuning.shape_use))),
}
_SHAPE_RATES, _INDEX_RATES = {"shape": 3, "pair": 0.5}, {"birth": 1, "transform": 0.6}  # beside a background
#: Beside a background the weights move by steps of these sizes.
_HELD_BOLDNESS = {"whole": 1, "half": 0.5, "short": 0.15}
#: On smooth weights, from the boldest: whether all indices move together, and how far.
_SMOOTH = {"all smooth": (True, 1), "smooth": (False, 1), "half smooth": (True, 0.5), "short smooth": (True, 0.15)}
_STAND_INS, _STANDS_IN = 4, 0.7  # for each variable, and their least correlation
_BLOCK_BIRTHS, _MOST_PERTURBATIONS = 3, 40


@dataclass(frozen=True)
class Tuning:
    holds_form: ClassVar[bool] = False  # even without a background

    rates: dict[str, float]
    openness: np.ndarray  # by block: the chance that a move on weights considers it
    known_indices: np.ndarray  # that a birth may copy: rows of the tables in `Draws`
    known_entries: np.ndarray
    shape_use: np.ndarray  # as `Priors.shape_probs`: how often the chains have held each shape
    advice: np.ndarray  # for the family
    pace: float = 1  # multiplies the rates, so that a sweep of a large model stays affordable
    stride: float = 0.3  # of a Hamiltonian step
    typical: dict[str, np.ndarray] | None = None  # the tables of the draw about which its mass is found

    def moves(self, job: Job) -> dict[str, Move]:
        """A move that the tuning does not know gets the rate for one index."""
        moves: dict[str, Move] = {}
        if job.background is None and not self.holds_form:
            for name, (rate, make) in _MOVES.items():
                moves[name] = make(self, job)
                moves[name].rate = self.pace * self.rates.get(name, sum(rate))
        else:
            for name, boldness in _HELD_BOLDNESS.items():
                moves[name] = Weights(True, boldness)
                moves[name].rate = self.pace * self.rates.get(name, 1)
        if job.background is not None:
            moves |= self._beside(job, job.background)
        for name, move, first in self._block_moves(job.problem.priors):
            moves[name], move.rate = move, self.pace * self.rates.get(name, first)
        if not job.family.is_continuous:
            moves["crank-nicolson"] = CrankNicolson(job.rows)
            moves["crank-nicolson"].rate = self.pace * self.rates.get("crank-nicolson", 1)
        if job.background and not job.background.most_terms and self.typical and not job.family.is_continuous:
            moves["hamiltonian"] = hamiltonian(job, Draws(**self.typical), self.advice, self.stride)
            moves["hamiltonian"].rate = 1 if job.is_coupled else 0.5
        return moves

    def _beside(self, job: Job, background: Background) -> dict[str, Move]:
        """On whatever the background leaves free: the variables, the indices' columns, and their number and shapes."""
        moves: dict[str, Move] = {}
        if background.own is not None:
            moves["sizes"] = sizes = Sizes(prior := background.own.prior)
            moves["indicators"] = Indicators(sizes, prior, job.cells // job.rows, _stand_ins(job, prior.block))
        if background.join_probs is not None:
            moves["support"] = Weights(False, 1, np.ones(len(background.join_probs)))
            moves["support"].rate = max(background.plug_in.dim, 1)
        rates = _SHAPE_RATES if background.most_terms else {}
        for name, rate in (rates if background.index_cost is None else rates | _INDEX_RATES).items():
            moves[name] = _MOVES[name][1](self, job)
            moves[name].rate = rate / (3 if background.has_kernel else 1)  # own curves compete more with the link
        return moves

    def _block_moves(self, priors: Priors) -> Iterator[tuple[str, Move, float]]:
        """Names, moves and first rates."""
        for role, each in enumerate(priors.declared, 1):
            if not self.holds_form:
                yield f"birth {role}", BlockBirth(role, self._shape_probs(priors)[0]), _BLOCK_BIRTHS
            if each.weights != "free":
                rate = min(2 + 1.5 * (each.stop - each.start - 1), _MOST_PERTURBATIONS)
                yield f"perturb {role}", Perturb(role, self.holds_form), rate
        if any(each.weights == "smooth" for each in priors.declared):
            for name, settings in _SMOOTH.items():
                yield name, SmoothWeights(*settings), 1

    def _shape_probs(self, priors: Priors) -> np.ndarray:
        shapes = priors.shape_probs + for_all_shapes(self.shape_use)
        return shapes / shapes.sum(axis=1, keepdims=True)

    def birth(self, priors: Priors) -> Move:
        interest, indices, entries = self.openness, self.known_indices, self.known_entries
        if priors.declared:  # whose columns come last, and have births of their own
            if not (first := priors.declared[0].start):
                return Move()
            is_open = entries[:, 0] < priors.block_start[first]
            indices, entries = indices[is_open[indices[:, 0].cumsum().astype(int) - 1]], entries[is_open]
            interest = interest * priors.allowed[0]
        priors = replace(priors, shape_probs=self._shape_probs(priors))
        return Birth(0.2, interest / interest.sum(), priors, indices, entries)

    @classmethod
    def first(cls, priors: Priors, models: Draws, promise: np.ndarray, advice: np.ndarray) -> Self:
        """From the searches' models, and each block's rough probability of joining one of their indices."""
        openness = np.clip(3 * promise + 2 / len(promise), 0, 0.5)
        return cls({}, openness, models.indices, models.entries, priors.shape_probs, advice).adapted(priors, models, {})

    def adapted(self, priors: Priors, draws: Draws, acceptance: dict[str, float]) -> Self:
        sizes = np.array([1, draws.scalar("dim").mean(), draws.scalar("parts").mean()])
        rates = {name: float(sizes @ rate) for name, (rate, _) in _MOVES.items()}
        rates["full support"] *= len(self.openness) >= _FEWEST_FOR_FULL
        if acceptance.keys() >= _HELD_BOLDNESS.keys():
            rates = _held_rates(acceptance)
        elif acceptance:
            _favour_what_works(rates, acceptance, sizes[1])
        if acceptance.keys() >= _SMOOTH.keys():
            rates |= _smooth_rates(acceptance, max(_smooth_indices(priors, draws), 1))
        if "crank-nicolson" in acceptance:
            rates["crank-nicolson"] = float(np.clip(acceptance["crank-nicolson"] / 0.03, 0.1, 4))
        columns = draws.entries[:, 0].astype(int)
        seen = np.bincount(columns, minlength=priors.block_start[-1])[priors.block_start[:-1]] / len(draws)
        openness = np.maximum(self.openness, np.minimum(2 * seen, 0.5))
        known = draws.take(np.unique(np.linspace(0, len(draws) - 1, int(_KNOWN / (sizes[1] + 1)) + 1).astype(int)))
        use = np.zeros(priors.shape_probs.shape)
        for row, parts in zip(
            use, (draws.parts[draws.parts[:, 0] == 1], draws.parts[draws.parts[:, 0] > 1]), strict=True
        ):
            shapes = parts[:, 5:][parts[:, 5:] >= 0].astype(int)
            row += np.bincount(shapes, minlength=len(row)) / max(len(shapes), 1)
        stride = self.stride
        if "hamiltonian" in acceptance:  # the error in its energy grows as the stride squared
            stride *= (
                np.clip(ndtri(_HAMILTONIAN_AIM / 2) / ndtri(min(acceptance["hamiltonian"], 0.95) / 2), 0.1, 4) ** 0.5
            )
        use = 0.8 * use + 0.2 * self.shape_use
        typical = draws.take([np.argsort(draws.scalar("log_evidence"))[len(draws) // 2]]).tables()
        known_tables = known.indices, known.entries
        return type(self)(rates, openness, *known_tables, use, self.advice, self.pace, min(stride, 1), typical)


class HeldTuning(Tuning):
    """For a chain that stays with the indices, columns and shapes of the model at which it starts."""

    holds_form = True


def _stand_ins(job: Job, blocks: np.ndarray) -> np.ndarray:
    """Pairs of positions among these blocks: each with the few others that it is most correlated with."""
    sketch = job.sketch[job.problem.priors.block_start[blocks]]
    alike = np.abs(sketch @ sketch.T) * (1 - np.eye(len(blocks)))
    is_near = alike >= np.sort(alike)[:, -_STAND_INS:][:, :1].clip(min=_STANDS_IN)
    return np.argwhere(np.triu(is_near | is_near.T))


def _held_rates(acceptance: dict[str, float]) -> dict[str, float]:
    """Timid steps are never given up, since bold ones stick in the tails. One that seldom fails is not repeated."""
    rates, needed, least = {}, 1.0, np.clip(4 * (1 - acceptance["whole"]), 0.2, 0.6)
    for name, boldness in _HELD_BOLDNESS.items():
        works = min(acceptance[name] / 0.5, 1)
        rates[name] = max(needed * min(0.5 + works, 3.5 - 2.5 * acceptance[name]), least * boldness)
        needed *= 1 - works
    return rates


def _smooth_indices(priors: Priors, draws: Draws) -> float:
    """In a draw, on average."""
    firsts = [priors.block_start[each.start] for each in priors.declared if each.weights == "smooth"]
    return float(np.isin(draws.entries[:, 0], firsts).sum() / len(draws))


def _smooth_rates(acceptance: dict[str, float], count: float) -> dict[str, float]:
    """One index at a time is the cheapest. Only the bold moves change the roughness freely, so they stay."""
    needed = 1 - min(acceptance["smooth"] / 0.4, 1)
    return {
        "all smooth": 0.3,
        "smooth": count,
        "half smooth": max(needed * min(acceptance["half smooth"] / 0.2, 1), 0.1),
        "short smooth": max(needed * (1 - min(acceptance["half smooth"] / 0.3, 1)), 0.1),
    }


def _favour_what_works(rates: dict[str, float], acceptance: dict[str, float], dim: float) -> None:
    """The bolder a move on weights that is often accepted, the less the timid ones are needed."""
    needed = 1.0
    for name in ("all weights", "support", "weights", "half step", "short step"):
        works = min(acceptance[name] / 0.4, 1)
        rates[name] = (1 if name == "all weights" else dim) * max(needed * works, 0.03)
        needed *= 1 - works
    rates["support"] = max(rates["support"], 0.3 * dim * (1 - min(acceptance["all weights"] / 0.4, 1)))
    for name in ("turn", "swap", "transform"):
        rates[name] *= np.clip(acceptance[name] / 0.05, 0.1, 1)
    rates["split"] *= np.clip(acceptance["split"] / 0.005, 0.3, 1)


def neighbours(shape_probs: np.ndarray, shape_use: np.ndarray) -> np.ndarray:
    """The chance of proposing a shape given the present one: mostly of its series or one in use, at a like size."""
    log_resolution = np.log([shape.resolution for shape in catalogue()])
    series = np.array([shape.series for shape in catalogue()])
    gap = np.abs(log_resolution[:, None] - log_resolution)
    appeal = np.sqrt(for_all_shapes(shape_use) + 0.05 * shape_probs)
    weights = np.exp(-gap / 0.45) * (1 + (series[:, None] == series)) * (1 - np.eye(len(gap))) * appeal[:, None]
    return weights / weights.sum(axis=2, keepdims=True)
