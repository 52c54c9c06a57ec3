"""The best model with a background, beside the indices that a search has kept."""

from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..._core.families.learned import Learned
from ..._model.background import Background
from ..._model.cross_level import CrossLevel
from ..._model.groups import read_groups
from ..._model.own_terms import Doubts
from ..._model.plug_in import PlugIn
from ..search.stages import Search
from . import strong
from .coupled import coupled
from .learning import Learner
from .pilot import pilot_inclusion
from .regression import CURVES, JOINT, LINES, NOISE, NOISE_GROWTH
from .selection import Selection, large_sets, select
from .subsample import Subsample, working_sample

_IDLE = 0.1  # a block that is less likely to be needed leaves the background
_SURE, _SURE_IN_PILOT = 0.99, 0.97  # probabilities from which a block stays in the kernel of a sampled fit
_GROSS = 5.0  # standard deviations, past which learned noise holds a row to be an outlier
_ENLARGEMENT = 3


class Candidate:
    """Making one learns the kernel. `fit` then builds its functions, and `finish` the model that chains start from."""

    def __init__(self, pruned: Search, subsample: Subsample, settings: np.ndarray | None = None) -> None:
        """Learning starts from these settings, if there are any."""
        self._pruned, self._subsample, self.rows, job = pruned, subsample, subsample.rows, pruned.job
        self._shape_probs = strong.smooth_links(pruned.grower).shape_probs
        pruned.grower.reweigh()
        self._plug_in = PlugIn.of(pruned.draft.draw(), job.problem.columns)
        outputs = len(pruned.space.rows)
        groups = read_groups(job.frame.groupings, pruned.draft.draw().groups, outputs, False)
        self._cross_level = CrossLevel.of(job.problem, [each.covariance[0].mean(axis=-1) for each in groups])
        samples = [working_sample(pruned, self._plug_in, self._cross_level, subsample, c) for c in range(outputs)]
        if job.is_coupled:
            samples = [coupled(samples, pruned, subsample.rows, subsample.noise_share)]
        self.learner = Learner(samples, pruned.draft.check_for_stop)
        if settings is not None:
            self.learner.settings = settings
        self.learner.climb(is_robust=job.family.resists_outliers)
        self._growth = self.learner.settings[NOISE_GROWTH]
        level = self._plug_in.level(self._plug_in.values(job.problem.columns))
        self.precision = job.problem.response.weight * np.exp(-2 * self._growth @ level)

    def fit(self) -> Search:
        """Under the plain loss, with supports and shapes chosen again now that the background helps."""
        self._background = self._build()
        self._search = search = self._pruned.followed_by(self._pruned.job.beside(self._background), self.precision)
        search.draft.follow(replace(search.draft.priors, shape_probs=self._shape_probs))
        search.settle_weights(3)
        search.grower.finish()
        return search

    def unpaid(self) -> float:
        """After `fit`, in log evidence: a factor that has left the indices lives on in the plug-in fit."""
        before, after = (strong.own_blocks(each.draft).any(axis=0) for each in (self._pruned, self._search))
        extra_weights = np.diff(self._pruned.draft.priors.block_start) - 1
        return extra_weights[before & ~after].sum() * np.log(self._pruned.job.rows) / 2

    def again(self) -> "Candidate":
        """After `fit`: with the kernel learned on the working regression about that fit."""
        return Candidate(self._search, self._subsample, self.learner.settings)

    def enlarged(self) -> "Candidate":
        """After `fit`: with the same blocks, and a kernel of more variance."""
        other = copy(self)
        other.learner = copy(self.learner)
        other.learner.settings = self.learner.settings.copy()
        other.learner.settings[[JOINT, CURVES, LINES]] += np.log(_ENLARGEMENT)
        return other

    def finish(self, is_for_chains: bool, stop: np.ndarray) -> tuple[Background, Search]:
        """Under the fit's own family, with stand-ins in the indices."""
        plain, background, job = self._search, self._background, self._pruned.job
        rows = plain.space.rows[0]
        strong.add_stand_ins(plain.draft, job.problem.columns.take(self.rows).transformed, self.learner.is_in)
        plain.settle_weights(2)
        is_used = plain.draft.directions().any(axis=0)
        background = replace(background, need=np.where(is_used, np.maximum(background.need, _IDLE), background.need))
        if job.family.learns_noise and job.family.resists_outliers:
            plain.draft.fit()
            size = np.abs(rows.y_array - rows.fitted_array) * np.sqrt(self.precision / rows.variance)
            background = replace(background, outliers=np.flatnonzero(size > _GROSS))
        if not is_for_chains:
            return background, self._beside(background)
        # The variables in doubt leave the kernel for terms of their own. Those are the poorer, so any that a pilot
        # run cannot do without come back.
        need = self._selection.need
        background, search = self._with_own_terms(need, need > _SURE, background.outliers)
        if background.own is not None:
            found = pilot_inclusion(search.job, search.found(0), stop)
            if (is_back := found > _SURE_IN_PILOT).any():
                return self._with_own_terms(
                    np.where(is_back, found, need), is_back | (need > _SURE), background.outliers
                )
        return background, search

    def _with_own_terms(
        self, need: np.ndarray, is_certain: np.ndarray, outliers: np.ndarray | None
    ) -> tuple[Background, Search]:
        in_kernel = is_certain | large_sets(self.learner, ~is_certain)
        if terms := self._cross_level:  # own terms could not stand for those
            blocks = self._pruned.draft.block_of[np.append(terms.column, terms.sloped)]
            in_kernel[blocks] |= need[blocks] >= _IDLE
        self.learner.keep(self.learner.is_in | in_kernel)
        doubts = Doubts(is_certain, in_kernel, self.learner.sample.leftover, self._pruned.job.problem.priors)
        is_same = in_kernel.all() and len(self._background.kernel.columns) == len(self._pruned.draft.block_of)
        background = self._background if is_same else self._build(None if in_kernel.all() else doubts)
        background = replace(background, need=need[self._pruned.draft.block_of], outliers=outliers)
        return background, self._beside(background)

    def _beside(self, background: Background) -> Search:
        plain = self._search
        search = plain.followed_by(self._pruned.job.beside(background), self.precision)
        search.use_own_family()
        if isinstance(search.family, Learned):
            search.family.start_from(np.sqrt(plain.space.rows[0].variance), self._growth)
        search.draft.fit()
        search.settle_weights(2)
        return search

    @cached_property
    def _selection(self) -> Selection:
        """Asking leaves the learner with the columns' scale chosen, and without the idle blocks."""
        learner, columns = self.learner, self._pruned.job.problem.columns
        if len(columns.values) > len(columns.transformed_form):
            learner.prefer_raw(columns.take(self.rows).on_scale(False))
        need, _ = selection = select(learner)
        learner.keep((need >= min(_IDLE, need.max())) | strong.own_blocks(self._pruned.draft).any(axis=0))
        return selection

    def _build(self, doubts: Doubts | None = None) -> Background:
        (need, needed), learner, draft = self._selection, self.learner, self._pruned.draft
        columns = self._pruned.job.problem.columns
        kernel = learner.mean_kernel().on((doubts.in_kernel if doubts else learner.is_in)[draft.block_of])
        precision = np.mean(
            [rows.precision_array / rows.weight_array / rows.variance for rows in self._pruned.space.rows], 0
        )
        precision *= self.precision / np.exp(learner.settings[NOISE])
        need = need[draft.block_of]
        background = Background.of(
            kernel, self._plug_in, need, columns, self.rows, precision, doubts, self._cross_level
        )
        return replace(background, needed=needed[:, draft.block_of], spent=min(learner.freedom, len(self.rows) / 8))
