"""One chain of either sampler: its start, its warm-up and its draws."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ..._core.published import ball
from ..._core.published.ball import BallWalker
from ..._core.published.pursuit import PursuitWalker
from .problem import Problem
from .tables import MAX_SIZE, count_levels, count_terms

SWEEPS_PER_DRAW = 2
PURSUIT_STEPS_PER_DRAW = 10
SAME_SHAPE = ball.COEFFICIENTS | ball.ROTATION | ball.JUMP_ROTATION  # the moves that keep (d, I, M)
_FIRST_FOURIER_LEVEL = 4  # two frequencies: under a constant link the data say nothing about W
_HOT = 30  # nats that a perfect fit gains at the start of the warm-up

Walker = BallWalker | PursuitWalker


class Draw(NamedTuple):
    W: csr_array
    level: int
    beta: np.ndarray
    risk: float
    index_mean: np.ndarray
    index_sd: np.ndarray

    @classmethod
    def of(cls, walker: Walker) -> "Draw":
        W, level, beta, Z = walker.current.export()
        sd = Z.std(axis=0)
        return cls(csr_array(W), level, beta, walker.current.risk, Z.mean(axis=0), np.where(sd > 0, sd, 1))

    @property
    def shape(self) -> tuple[Any, ...]:
        """(d, I, M), whatever the order of the rows."""
        return self.level, *sorted(map(tuple, np.split(self.W.indices, self.W.indptr[1:-1])))

    def log_density(self, problem: Problem) -> float:
        """Of the Gibbs posterior, up to a constant, against the uniform priors on the spheres and the ball."""
        dim, tables = self.W.shape[0], problem.tables
        return tables.log_support[dim, self.W.nnz] + tables.log_level[dim, self.level] - problem.lam * self.risk


class Chain(NamedTuple):
    draws: list[Draw]
    generator: dict[str, Any]  # its state after the last draw


def make_walker(problem: Problem, rng: np.random.Generator) -> Walker:
    prior = problem.prior
    if prior.link != "pursuit":
        return BallWalker(problem.target(), problem.lam, rng)
    spread = prior.spread or min(problem.lam**-0.5, prior.ball_radius / 100)
    return PursuitWalker(problem.target(), problem.lam, rng, prior.step, spread)


def random_start(problem: Problem, rng: np.random.Generator) -> tuple[np.ndarray, int, np.ndarray]:
    """The link 0. Section 4's sampler adds only small entries, so its rows start full; the others' have one entry."""
    prior, dim = problem.prior, problem.dims[0]
    W = np.zeros((dim, problem.X.shape[1]))
    for row, is_open in zip(W, problem.open_columns, strict=False):
        columns = rng.permutation(np.flatnonzero(is_open))[: MAX_SIZE // dim if prior.link == "pursuit" else 1]
        row[columns] = rng.standard_normal(len(columns))
        row /= np.linalg.norm(row)
    level = 0 if prior.link == "wavelet" else min(_FIRST_FOURIER_LEVEL, count_levels(prior, dim, len(problem.y)) - 1)
    return W, level, np.zeros(count_terms(prior, dim, level))


def _advance(walker: Walker) -> None:
    walker.advance(PURSUIT_STEPS_PER_DRAW if isinstance(walker, PursuitWalker) else SWEEPS_PER_DRAW)


def warm_up(problem: Problem, seed: np.random.SeedSequence, warmup: int, stop: np.ndarray) -> Chain:
    """A chain of one draw, from which to go on. The ball's sampler cools to lam during the first half."""
    rng = np.random.default_rng(seed)
    walker = make_walker(problem, rng)
    walker.load(*random_start(problem, rng))
    hot = problem.lam if isinstance(walker, PursuitWalker) else min(problem.lam, _HOT / np.mean(problem.y**2))
    cooling = np.geomspace(hot, problem.lam, warmup // 2)
    for step in range(warmup):
        if stop[0]:
            break
        walker.lam = cooling[step] if step < len(cooling) else problem.lam
        _advance(walker)
    return Chain([Draw.of(walker)], dict(rng.bit_generator.state))


def run(problem: Problem, last: Draw, generator: dict[str, Any], draws: int, stop: np.ndarray) -> Chain:
    """The next `draws` after `last`."""
    rng = np.random.default_rng()
    rng.bit_generator.state = generator
    walker, kept = make_walker(problem, rng), list[Draw]()
    walker.load(last.W.toarray(), last.level, last.beta)
    while len(kept) < draws and not stop[0]:
        _advance(walker)
        kept.append(Draw.of(walker))
    return Chain(kept, dict(rng.bit_generator.state))


def run_in_shape(problem: Problem, start: Draw, rng: np.random.Generator, lams: np.ndarray, stop: np.ndarray) -> Chain:
    """One draw at each inverse temperature, with the (d, I, M) of `start`."""
    walker, kept = BallWalker(problem.target(), problem.lam, rng), [start]
    walker.load(start.W.toarray(), start.level, start.beta)
    while len(kept) < len(lams) and not stop[0]:
        walker.lam = lams[len(kept)]
        walker.advance(SWEEPS_PER_DRAW, SAME_SHAPE)
        kept.append(Draw.of(walker))
    return Chain(kept, dict(rng.bit_generator.state))
