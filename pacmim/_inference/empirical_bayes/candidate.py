"""The best model with a background, beside the indices that a search has kept."""

from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..._core.bases.shapes import catalogue
from ..._core.families.learned import Learned
from ..._model.background import Background
from ..._model.cross_level import CrossLevel
from ..._model.groups import read_groups
from ..._model.own_terms import Doubts, OwnTerms
from ..._model.plug_in import PlugIn
from ..._model.steps import Steps
from ..search.stages import Search
from . import strong
from .coupled import coupled
from .learning import Learner
from .regression import CURVES, JOINT, LINES, NOISE, NOISE_GROWTH
from .selection import IDLE, MANY, SURE, Selection, has_crowd, needed_as_a_whole, select
from .subsample import Subsample, working_sample
from .thresholds import more_steps

_GROSS = 5.0  # standard deviations, past which learned noise holds a row to be an outlier
_ENLARGEMENT = 3
_JOINT_GAIN = 30  # in log evidence over lines and curves; the own terms' products can make up for about so much
_JOINS = 0.5  # the chance that an index has a variable that is in


class Candidate:
    """Making one learns the kernel. `fit` then builds its functions, and `finish` the model that chains start from."""

    def __init__(
        self, found: Search, subsample: Subsample, settings: np.ndarray | None = None, steps: Steps | None = None
    ) -> None:
        """Learning starts from these settings, if there are any."""
        self._found, self._subsample, self.rows, self._steps = found, subsample, subsample.rows, steps
        self._shape_probs, job = strong.smooth_links(found.grower).shape_probs, found.job
        self._standard = standard = found.followed_by(job)
        strong.in_standard_form(standard.grower, job.problem.columns.take(self.rows).transformed)
        standard.grower.reweigh()
        columns, outputs = job.problem.columns, len(standard.space.rows)
        self._plug_in = PlugIn.of(standard.draft.draw(), columns)
        groups = read_groups(job.frame.groupings, standard.draft.draw().groups, outputs, False)
        self._cross_level = CrossLevel.of(job.problem, [each.covariance[0].mean(axis=-1) for each in groups])
        samples = [
            working_sample(standard, self._plug_in, self._cross_level, steps, subsample, c) for c in range(outputs)
        ]
        if job.is_coupled:
            samples = [coupled(samples, standard, subsample.rows, subsample.noise_share)]
        self.learner = Learner(samples, standard.draft.check_for_stop)
        if settings is not None:
            self.learner.settings = settings
        self.learner.climb(is_robust=job.family.resists_outliers)
        self._growth = self.learner.settings[NOISE_GROWTH]
        level = self._plug_in.level(self._plug_in.values(columns))
        self.precision = job.problem.response.weight * np.exp(-2 * self._growth @ level)

    def fit(self) -> Search:
        """Under the plain loss, with supports and shapes chosen again now that the background helps."""
        columns = self._standard.job.problem.columns
        if len(columns.values) > len(columns.transformed_form):
            self.learner.prefer_raw(columns.take(self.rows).on_scale(False))
        self._background = self._build(self.learner.is_in)
        self._search = search = self._found.followed_by(self._standard.job.beside(self._background), self.precision)
        search.draft.follow(replace(search.draft.priors, shape_probs=self._shape_probs))
        search.settle_weights(3)
        search.grower.finish()
        return search

    def unpaid(self) -> float:
        """After `fit`, in log evidence: the choice of steps, and any factor that lives on only in the plug-in fit."""
        before, after = _in_indices(self._standard), _in_indices(self._search)
        extra_weights = np.diff(self._standard.draft.priors.block_start)[before & ~after] - 1
        return extra_weights.sum() * np.log(self._standard.job.rows) / 2 + (self._steps.cost if self._steps else 0)

    def again(self) -> "Candidate | None":
        """After `fit`: with any steps that it missed, and the kernel learned again. None if that would change nothing.

        The working regression of a response that is not continuous is then about that fit.
        """
        steps = more_steps(self._search, self._steps)
        if not self._standard.job.family.is_continuous:
            return Candidate(self._search, self._subsample, self.learner.settings, steps)
        return None if steps is self._steps else Candidate(self._found, self._subsample, self.learner.settings, steps)

    def enlarged(self) -> "Candidate":
        """After `fit`: with a kernel of more variance."""
        other = copy(self)
        other.learner = copy(self.learner)
        other.learner.settings = self.learner.settings.copy()
        other.learner.settings[[JOINT, CURVES, LINES]] += np.log(_ENLARGEMENT)
        return other

    def drop_idle(self) -> bool:
        """After `fit`, for the next one: whether any block has left the kernel. Finding out is dear."""
        return self._selection.need.min() < IDLE and not self.learner.is_in.all()

    def finish(self, is_for_chains: bool) -> tuple[Background, Search]:
        """Under the fit's own family."""
        plain, job = self._search, self._standard.job
        background = (self._without_kernel() if is_for_chains else None) or self._with_kernel(is_for_chains)
        if is_for_chains and (job.family.is_continuous or not background.has_kernel):
            most = max(catalogue()[shape].basis.terms for shape in np.flatnonzero(self._shape_probs[0]))
            cost = None if background.join_probs is None else strong.index_cost(plain.draft)
            background = replace(background, most_terms=most, index_cost=cost)
        search = plain.followed_by(job.beside(background), self.precision)
        search.use_own_family()
        if isinstance(search.family, Learned):
            search.family.start_from(np.sqrt(plain.space.rows[0].variance), self._growth)
        search.draft.fit()
        search.settle_weights(2)
        return background, search

    def _without_kernel(self) -> Background | None:
        """Own terms for all variables, unless the rows need more than those can give."""
        job, learner = self._standard.job, self.learner
        # Nearly separated responses mix only by Hamiltonian moves, which need the sizes held.
        needs_paths = job.has_classes or (not job.family.is_continuous and strong.is_short(self._search))
        if needs_paths or self._steps or self._cross_level or has_crowd(learner):
            return None
        columns, none = job.problem.columns, np.zeros(learner.blocks, dtype=bool)
        own = OwnTerms.of(columns, self.rows, learner.sample.is_transformed, self._doubts(none, 0))
        if learner.gain_over_curves(own.is_curved(learner.blocks)[self._standard.draft.block_of]) > _JOINT_GAIN:
            return None
        background = Background.without_kernel(self._plug_in, columns, self.rows, self._row_precision(), own)
        return replace(background, join_probs=np.full(learner.blocks, _JOINS))

    def _with_kernel(self, is_for_chains: bool) -> Background:
        """Without the idle blocks, and with stand-ins in the indices."""
        plain, job, block_of = self._search, self._standard.job, self._standard.draft.block_of
        need, needed = self._selection
        sample = job.problem.columns.take(self.rows).transformed
        strong.add_stand_ins(plain.draft, sample, self.learner.is_in)
        plain.settle_weights(2)
        in_kernel, doubts, join_probs = self.learner.is_in, None, None
        if not is_for_chains:
            need = np.where(_in_indices(plain), np.maximum(need, IDLE), need)
        elif job.has_classes:  # their working regression is too sure to let a variable go
            in_kernel = np.ones(len(need), dtype=bool)
        else:
            in_kernel, is_crowd = self._staying(need)
            if is_crowd:
                strong.open_indices(plain.draft, sample, self.learner.is_in)
                in_kernel |= _in_indices(plain)
            doubts = None if in_kernel.all() else self._doubts(in_kernel, np.sum(need > SURE))
            if not is_crowd and (doubts or job.family.is_continuous):  # a Hamiltonian move needs held columns
                join_probs = np.full(len(need), _JOINS)
        self.learner.keep(self.learner.is_in | in_kernel)
        is_built = doubts is None and np.array_equal(
            np.flatnonzero(in_kernel[block_of]), self._background.kernel.columns
        )
        background = self._background if is_built else self._build(in_kernel, doubts)
        chances = {"need": need[block_of], "needed": needed[:, block_of], "join_probs": join_probs}
        return replace(background, outliers=self._outliers(), **chances)

    @cached_property
    def _selection(self) -> Selection:
        """Asking leaves the learner without the idle blocks."""
        need, needed = selection = select(self.learner)
        if self._steps:
            stepped = self._standard.draft.block_of[self._steps.is_read]
            need[stepped] = needed[:, stepped] = 1
        self.learner.keep((need >= min(IDLE, need.max())) | _in_indices(self._search))
        return selection

    def _staying(self, need: np.ndarray) -> tuple[np.ndarray, bool]:
        """The blocks that stay in the kernel, and whether they are a crowd among which no index could choose."""
        together = needed_as_a_whole(self.learner, need, _in_indices(self._search))
        in_kernel = (need > SURE) | together
        if terms := self._cross_level:  # own terms could not stand for those
            blocks = self._standard.draft.block_of[np.append(terms.column, terms.sloped)]
            in_kernel[blocks] |= need[blocks] >= IDLE
        return in_kernel | ~in_kernel.any(), together.sum() >= MANY

    def _doubts(self, in_kernel: np.ndarray, certain: int) -> Doubts:
        """The blocks are ranked by about how much variance each brings."""
        draft, kernel, problem = self._standard.draft, self.learner.mean_kernel(), self._standard.job.problem
        explained = self._plug_in.values(problem.columns.take(self.rows)).var(axis=1).sum()
        sizes = kernel.curves + kernel.joint * kernel.relevance + explained / 3 * (draft.directions() ** 2).sum(axis=0)
        ranked = np.lexsort([-np.bincount(draft.block_of, sizes), ~in_kernel])
        return Doubts(ranked, in_kernel, certain, self.learner.sample.leftover, problem.priors)

    def _outliers(self) -> np.ndarray | None:
        family, rows = self._standard.job.family, self._search.space.rows[0]
        if not (family.learns_noise and family.resists_outliers):
            return None
        self._search.draft.fit()
        size = np.abs(rows.y_array - rows.fitted_array) * np.sqrt(self.precision / rows.variance)
        return np.flatnonzero(size > _GROSS)

    def _row_precision(self) -> np.ndarray:
        each = [rows.precision_array / rows.weight_array / rows.variance for rows in self._standard.space.rows]
        return np.asarray(np.mean(each, 0) * self.precision / np.exp(self.learner.settings[NOISE]))

    def _build(self, in_kernel: np.ndarray, doubts: Doubts | None = None) -> Background:
        learner, columns = self.learner, self._standard.job.problem.columns
        kernel = learner.mean_kernel().on(in_kernel[self._standard.draft.block_of])
        background = Background.of(
            kernel, self._plug_in, columns, self.rows, self._row_precision(), doubts, self._cross_level, self._steps
        )
        return replace(background, spent=min(learner.freedom, len(self.rows) / 8))


def _in_indices(search: Search) -> np.ndarray:
    """By block."""
    return np.asarray(strong.own_blocks(search.draft).any(axis=0))
