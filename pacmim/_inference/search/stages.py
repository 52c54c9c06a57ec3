"""One whole search. Signal that is not yet fitted looks like heavy tails and changing variance, so the noise is learned
only once the model has grown under a plain, outlier-proof loss."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._base.progress import SILENT, Progress
from ..._core.draws import Draws
from ..._core.families.gaussian import Gaussian
from ..._core.families.learned import Learned
from ..._core.search.scan import column_scores
from ..._core.workspace import Workspace
from ..job import Job
from . import absorbed, declared, simplify, weighing
from .candidates import Proposer
from .editing import Draft
from .grow import Grower
from .laplace import laplace_draws

_WORK_PER_ROW, _LEAST_WORK = 1e6, 1.5e9
_RESUMED_WORK_PER_ROW, _LEAST_RESUMED_WORK = 2e4, 3e9  # on all rows, after a search of some


class Found(NamedTuple):
    model: Draws
    promise: np.ndarray  # by block: a rough probability that it belongs in an index that lacks it
    advice: np.ndarray  # the family's
    around: Draws  # from Laplace's approximation, if any were asked for


def search(job: Job, seed: np.random.SeedSequence, stop: np.ndarray) -> Found:
    """Where a chain starts."""
    whole = Search(job, np.random.default_rng(seed), stop)
    whole.from_nothing()
    return whole.found(0)


def unsearched(job: Job) -> Draws:
    """The best model with no more indices than there must be."""
    bare = Search(job, np.random.default_rng(0), np.zeros(1, np.intc))
    bare.grower.budget = -1
    bare.grower.start()
    return bare.draft.draw()


class Search:
    def __init__(self, job: Job, generator: np.random.Generator, stop: np.ndarray, progress: Progress = SILENT) -> None:
        free = replace(job.problem, priors=declared.with_free_weights(job.problem.priors))
        self.job, self.space = job, replace(job, problem=free).workspace(generator, stop)
        self.generator, self._stop, self.progress = generator, stop, progress
        self.family, self.draft = self.space.family, Draft(self.space, job.problem.priors, progress)
        budget = max(_LEAST_WORK * job.cells / job.rows, _WORK_PER_ROW * job.cells)
        self.grower = Grower(self.draft, Proposer(job.problem, generator), weighing.own(job), budget)

    def from_nothing(self) -> None:
        if self.job.is_long:
            first = Search(self.job.sample(), self.generator, self._stop, self.progress)
            first.from_nothing()
            self.resume(first.draft.draw())
            return
        if self.job.family.is_continuous and not self.job.family.is_gaussian:
            self._use_plain_loss()
            self.grower.start()
            self.use_own_family()
            self._learn_noise()
        else:
            self.grower.start()
        self._finish()

    def resume(self, model: Draws) -> None:
        """From the best model of a sample of the rows. Every choice in it is open again."""
        draft, job = self.draft, self.job
        self.grower.budget = job.cells * max(_RESUMED_WORK_PER_ROW, _LEAST_RESUMED_WORK / job.rows)
        self.space.restore(model)
        self.grower.reweigh(is_fitted=True)
        draft.begin()
        for k, index in enumerate(draft.indices()):  # for their scales and ranges in these rows
            draft.set_index(k, *index)
        draft.commit()
        draft.refine(range(draft.dim), 2)
        self.grower.reweigh()
        self.grower.grow(most_effort=1)
        self._finish()

    def _finish(self) -> None:
        absorbed.reclaim(self.grower, self.job.problem)
        self.grower.finish()
        declared.add_mixtures(self.draft)
        self.settle_weights(0 if self.family.has_free_scale else 3)
        declared.make_positive(self.draft)

    def workspace_at(self, job: Job, model: Draws) -> Workspace:
        """Other rows, with their working regression about this model."""
        space = job.workspace(self.generator, self._stop, most_integrated=0)
        space.restore(model)
        space.family.settle()
        return space

    def followed_by(self, job: Job, precision: np.ndarray | None = None) -> "Search":
        """A search on the same rows, from this one's model. A continuous response gets the plain loss."""
        model, other = self.draft.draw(), Search(job, self.generator, self._stop, self.progress)
        for rows, theirs in zip(other.space.rows, self.space.rows, strict=True):
            rows.target_array[:], rows.precision_array[:] = theirs.target_array, theirs.precision_array
            rows.variance = theirs.variance
        if job.family.is_continuous:
            other._use_plain_loss(precision)
            model = replace(model, family=other.space.family.parameters[None].copy())
        unfitted = np.zeros((1, len(other.space.rows) * len(job.problem.columns.background)))
        other.space.restore(replace(model, background=unfitted))
        other.draft.reweigh()
        other.draft.rescale()
        other.grower.reweigh()
        other.draft.refine(range(other.draft.dim), 1, -1)
        return other

    def settle_weights(self, turns: int) -> None:
        """Refits the noise and the weights in turn, on the same supports."""
        for _ in range(turns):
            self.grower.reweigh()
            self.draft.refine(range(self.draft.dim), 2, -1)

    def _use_plain_loss(self, precision: np.ndarray | None = None) -> None:
        self.space.use(self.family if self.job.family.is_gaussian else Gaussian())
        for rows in self.space.rows:
            rows.target_array[:] = rows.y_array
        self.grower.weigh_rows = weighing.plain(self.job, precision)

    def use_own_family(self) -> None:
        self.space.use(self.family)
        self.grower.weigh_rows = weighing.own(self.job)

    def found(self, draws: int) -> Found:
        """With `draws` from Laplace's approximation; or, if that is 0, with what a chain needs for its proposals."""
        model = self.draft.draw()
        promise, advice = (np.zeros(0), np.zeros(0)) if draws else (self._promise(), self.family.advice())
        return Found(model, promise, advice, laplace_draws(self.job, self.space, model, draws))

    def _learn_noise(self) -> None:
        grower, draft, rows = self.grower, self.draft, self.space.rows[0]
        for is_symmetric in (True, False):
            if isinstance(self.family, Learned):
                self.family.is_symmetric = is_symmetric
            grower.reweigh()
            if np.array_equal(rows.precision_array, rows.weight_array):
                return
            draft.refine(range(draft.dim), 2)
            grower.reweigh()
            if is_symmetric:
                simplify.drop_indices(draft)
                grower.grow(most_effort=1)

    def _promise(self) -> np.ndarray:
        starts = self.draft.priors.block_start
        squares = np.add.reduceat((column_scores(self.space) ** 2).max(axis=0, initial=0), starts[:-1])
        return np.exp(np.minimum(squares / 2 - np.log(5 * len(squares)), 0))
