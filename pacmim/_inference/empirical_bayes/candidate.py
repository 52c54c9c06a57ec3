"""The best model with a kernel, beside the indices that a search has kept."""

from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from ..._model.background import Background
from ..._model.cross_level import CrossLevel
from ..._model.groups import read_groups
from ..._model.own_terms import Doubts
from ..._model.plug_in import PlugIn
from ..._model.steps import Steps
from ..search.stages import Search
from . import strong
from .coupled import coupled
from .learning import Learner
from .ranking import importance, soft_ranks
from .regression import CURVES, JOINT, LINES, NOISE, NOISE_GROWTH
from .selection import IDLE, Selection, select
from .subsample import Subsample, working_sample
from .thresholds import more_steps

_ENLARGEMENT = 3


class Candidate:
    """Making one learns the kernel, about the indices in their `standard` form. `fit` then builds its functions."""

    def __init__(
        self, found: Search, subsample: Subsample, settings: np.ndarray | None = None, steps: Steps | None = None
    ) -> None:
        """Learning starts from these settings, if there are any."""
        self._found, self._subsample, self.rows, self.steps = found, subsample, subsample.rows, steps
        self.shape_probs, self.job = strong.smooth_links(found.grower).shape_probs, found.job
        job, columns, outputs = found.job, found.job.problem.columns, len(found.space.rows)
        self.standard = standard = found.followed_by(job)
        strong.in_standard_form(standard.grower, columns.take(self.rows).transformed)
        standard.grower.reweigh()
        self.plug_in = PlugIn.of(model := standard.draft.draw(), columns)
        groups = read_groups(job.frame.groupings, model.groups, outputs, False)
        self.cross_level = CrossLevel.of(job.problem, [each.covariance[0].mean(axis=-1) for each in groups])
        self._samples = samples = [
            working_sample(standard, self.plug_in, self.cross_level, steps, subsample, c) for c in range(outputs)
        ]
        if job.is_coupled:
            samples = [coupled(samples, standard, subsample.rows, subsample.noise_share)]
        self.learner = Learner(samples, standard.draft.check_for_stop)
        if settings is not None:
            self.learner.settings = settings
        self.learner.climb(is_robust=job.family.resists_outliers)
        self.noise_growth = self.learner.settings[NOISE_GROWTH]
        level = self.plug_in.level(self.plug_in.values(columns))
        self.precision = job.problem.response.weight * np.exp(-2 * self.noise_growth @ level)

    def fit(self) -> Search:
        """Under the plain loss, with supports and shapes chosen again now that the background helps."""
        columns = self.job.problem.columns
        if len(columns.values) > len(columns.transformed_form):
            self.learner.prefer_raw(columns.take(self.rows).on_scale(False))
        self.background = self.build(self.learner.is_in)
        self.search = search = self._found.followed_by(self.job.beside(self.background), self.precision)
        search.draft.follow(replace(search.draft.priors, shape_probs=self.shape_probs))
        search.settle_weights(3)
        search.grower.finish()
        return search

    def unpaid(self) -> float:
        """After `fit`, in log evidence: the choice of steps, and any factor that lives on only in the plug-in fit."""
        before, after = strong.in_indices(self.standard.draft), strong.in_indices(self.search.draft)
        extra_weights = np.diff(self.job.problem.priors.block_start)[before & ~after] - 1
        return extra_weights.sum() * np.log(self.job.rows) / 2 + (self.steps.cost if self.steps else 0)

    def again(self) -> "Candidate | None":
        """After `fit`: with any steps that it missed, and the kernel learned again. None if that would change nothing.

        The working regression of a response that is not continuous is then about that fit.
        """
        steps = more_steps(self.search, self.steps)
        if not self.job.family.is_continuous:
            return Candidate(self.search, self._subsample, self.learner.settings, steps)
        return None if steps is self.steps else Candidate(self._found, self._subsample, self.learner.settings, steps)

    def enlarged(self) -> "Candidate":
        """After `fit`: with a kernel of more variance."""
        other = copy(self)
        other.learner = copy(self.learner)
        other.learner.settings = self.learner.settings.copy()
        other.learner.settings[[JOINT, CURVES, LINES]] += np.log(_ENLARGEMENT)
        return other

    def drop_idle(self) -> bool:
        """After `fit`, for the next one: whether any block has left the kernel. Finding out is dear."""
        return self.selection.need.min() < IDLE and not self.learner.is_in.all()

    @property
    def prior_need(self) -> float:
        """Of a block. Its odds are the chance that an index has a second."""
        return float(expit(-self.job.problem.priors.sparsity * np.log(2)))

    @cached_property
    def selection(self) -> Selection:
        """Asking leaves the learner without the idle blocks."""
        need, needed = selection = select(self.learner, self.prior_need)
        if self.steps:
            stepped = self.standard.draft.block_of[self.steps.is_read]
            need[stepped] = needed[:, stepped] = 1
        self.learner.keep((need >= min(IDLE, need.max())) | strong.in_indices(self.search.draft))
        return selection

    def doubts(self, in_kernel: np.ndarray, certain: int) -> Doubts:
        sample = self.learner.sample
        return Doubts(self._rank, in_kernel, certain, sample.leftover, sample.is_transformed, self.job.problem.priors)

    @cached_property
    def _rank(self) -> np.ndarray:
        sizes = [importance(own, self._subsample.target(self.standard, c)) for c, own in enumerate(self._samples)]
        return soft_ranks(np.sum(sizes, axis=0))

    def row_precision(self) -> np.ndarray:
        each = [rows.precision_array / rows.weight_array / rows.variance for rows in self.standard.space.rows]
        return np.asarray(np.mean(each, 0) * self.precision / np.exp(self.learner.settings[NOISE]))

    def build(self, in_kernel: np.ndarray, doubts: Doubts | None = None) -> Background:
        columns, precision = self.job.problem.columns, self.row_precision()
        kernel = self.learner.mean_kernel().on(in_kernel[self.standard.draft.block_of])
        background = Background.of(
            kernel, self.plug_in, columns, self.rows, precision, doubts, self.cross_level, self.steps
        )
        return replace(background, prior_need=self.prior_need, spent=min(self.learner.freedom, len(self.rows) / 8))
