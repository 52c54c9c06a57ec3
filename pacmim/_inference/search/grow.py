"""Grows a model one index at a time, for the working regression that the rows hold."""

from collections.abc import Callable, Collection
from functools import partial
from itertools import product

import numpy as np

from ..._core.search.editor import Snapshot
from . import declared, links, simplify
from .candidates import Candidate, Proposer
from .editing import Draft
from .moments import standardise

_FINALISTS = 2
_TERMS_PER_INDEX = 100
_MOST_OPENED = 300
_MOST_LOOKS = 3  # outputs in which one round looks for candidates
_HOPELESS = 12  # a finalist that loses more than this is not worth polishing


class Grower:
    def __init__(self, draft: Draft, proposer: Proposer, weigh_rows: Callable[[Draft], None], budget: float) -> None:
        """`weigh_rows` sets the working regression from the fitted values. Growth ends once `budget` is spent."""
        self.draft, self.proposer, self.weigh_rows, self.budget = draft, proposer, weigh_rows, budget
        self._is_transformed, self._looks = draft.priors.can_transform, 0

    def start(self) -> None:
        self.reweigh(is_fitted=True)
        for _ in range(2):
            self.reweigh()
        if declared.add_kept(self.draft):
            self.reweigh()
        self.grow(most_effort=2)

    def reweigh(self, is_fitted: bool = False) -> None:
        if not is_fitted:
            self.draft.fit()
            self.draft.fit_other_groups()
        self.weigh_rows(self.draft)
        self.draft.reweigh()
        self.draft.rescale()

    def grow(self, most_effort: int) -> None:
        """Until no candidate at any effort raises the score, and there are as many indices as there must be."""
        draft, effort = self.draft, 0
        while draft.dim < draft.priors.max_dim:
            is_forced = draft.dim < draft.priors.min_dim
            if not is_forced and (effort > most_effort or draft.space.evidence.work > self.budget):
                return
            efforts = range(most_effort + 1) if is_forced else (0, 1) if effort == 0 else (effort,)
            if self._add_index(efforts, is_forced):
                self.reweigh()
                effort = 0
            elif is_forced:
                raise ValueError(f"the columns leave no room for {draft.priors.min_dim} indices")
            else:
                effort = efforts[-1] + 1
                if effort == 2 and self.explained() > 0.6:
                    return

    def explained(self, held: np.ndarray | None = None) -> float:
        """The share of the targets' variance. With `held`, that stands for the groups' part, and is taken out first."""
        self.draft.fit()
        shares, groups = [], None if held is None else self.draft.groups_part()
        for c, rows in enumerate(self.draft.space.rows):
            target, fitted, precision = rows.target_array, rows.fitted_array, rows.precision_array
            if held is not None and groups is not None:
                target, fitted = target - held[c], fitted - groups[c]
            spread = precision @ (target - np.average(target, weights=precision)) ** 2
            shares.append([precision @ (target - fitted) ** 2, spread])
        left, whole = np.sum(shares, axis=0)
        return 1 - left / whole

    def explained_by_indices(self) -> Callable[[], float]:
        """`explained` for later models, in which the groups' effects cannot make up for an index that is gone."""
        self.draft.fit()
        return partial(self.explained, self.draft.groups_part() if self.draft.space.rows[0].factors else None)

    def _look(self) -> tuple[list[np.ndarray], np.ndarray]:
        """In the proposer's rows: some outputs' residuals, weighted, bounded and standardised, and the indices."""
        outputs, where, residuals = self.draft.space.rows, self.proposer.rows, []
        self.draft.fit()
        for _ in outputs[:_MOST_LOOKS]:
            rows, self._looks = outputs[self._looks % len(outputs)], self._looks + 1
            r = (rows.target_array[where] - rows.fitted_array[where]) * rows.precision_array[where]
            residuals.append(standardise(np.clip(standardise(r / (np.abs(r).max() or 1)), -3, 3)).astype(np.float32))
        return residuals, self.proposer.index_values(self.draft.indices())

    def _add_index(self, efforts: Collection[int], is_forced: bool) -> bool:
        draft, (residuals, Z) = self.draft, self._look()
        before, openings = draft.snapshot(), draft.openings()
        found = [
            (opening, each)
            for r, effort, (opening, is_open) in product(residuals, efforts, enumerate(openings))
            for each in self.proposer.candidates(effort, r, Z, is_open)
        ]
        candidates, ranks = [each for _, each in found], [0] * len(openings)
        scores = np.array([self._weigh(candidate) for candidate in candidates])
        best: Snapshot | None = None
        for position in np.argsort(-scores, kind="stable"):
            rank = ranks[found[position][0]]  # a block's first score charges all its weights, so each has its finalists
            ranks[found[position][0]] += 1
            if (rank < _FINALISTS or candidates[position].is_sure) and self._weigh(candidates[position]) > -np.inf:
                draft.accept()
                draft.rescale()
                self._develop(range(len(Z), draft.dim), candidates[position].is_sure)
                if best is None or draft.score > best.score:
                    best = draft.snapshot()
                draft.restore(before)
        if best is None or (best.score < before.score - _HOPELESS and not is_forced):
            return False
        draft.restore(best)
        before = self._reprice(before, best)
        self.polish(range(len(Z), draft.dim), draft.score > before.score)
        if draft.score > before.score + 1 or is_forced:
            return True
        draft.restore(before)
        return False

    def _reprice(self, before: Snapshot, after: Snapshot) -> Snapshot:
        """While whole indices still bring much, an interaction's terms must earn a share of that."""
        self.draft.restore(before)
        self.draft.price = max((after.score - before.score) / _TERMS_PER_INDEX, 0)
        before = self.draft.snapshot()
        self.draft.restore(after)
        return before

    def _weigh(self, candidate: Candidate) -> float:
        draft = self.draft
        draft.check_for_stop()
        new = range(draft.dim, draft.dim + len(candidate.directions))
        members = (*new,) if candidate.partner is None else (candidate.partner, *new)
        is_open = (
            bool(draft.priors.declared)
            or all(  # whose prior bars what is not
                draft.open_columns(k)[w != 0].all() for k, w in zip(new[1:], candidate.directions[1:], strict=True)
            )
        )
        if new.stop > draft.priors.max_dim or len(members) > draft.priors.max_order or not is_open:
            return -np.inf
        draft.begin()
        for k, direction in zip(new, candidate.directions, strict=True):
            draft.set_direction(k, direction, self._is_transformed)
        for k in new:
            draft.set_part((k,), (draft.shape(candidate.resolution),))
        if len(members) > 1:
            draft.set_part(members, (draft.shape(candidate.resolution, 2),) * len(members))
        return draft.weigh_edits()

    def _develop(self, new: range, is_dense: bool) -> None:
        for _ in range(2 * is_dense):  # while the fit is rough, all small weights would be dropped
            self.draft.refine(new, 4, -1)
            links.choose_shapes(self.draft, new, 0)
        self.draft.refine(new, 4, 6)
        if len(new) == 1:
            links.choose_shapes(self.draft, new, 0)

    def polish(self, changed: Collection[int], is_promising: bool = True) -> None:
        """Lets the rest of the model adjust to some indices that are new or in doubt."""
        draft = self.draft
        draft.refine(range(draft.dim), 3)
        changed, (residuals, Z) = set(changed), self._look()
        for r in residuals:
            changed |= links.add_interactions(draft, r, Z, 2 + draft.dim // 3)
        links.choose_shapes(draft, changed, 2 * is_promising)
        if is_promising:
            for k in sorted(changed):
                self._try_other_forms(k)
            draft.refine(range(draft.dim), 4, 6)
            links.drop_interactions(draft)
            simplify.unmix(draft)

    def _try_other_forms(self, k: int) -> None:
        """The index on the other scale, and with all its columns."""
        draft = self.draft
        direction, is_transformed = draft.directions()[k], draft.index(k)[2]
        if self._is_transformed:
            draft.attempt(partial(self._restart, k, direction, not is_transformed, 4))
        is_open = draft.open_columns(k)
        if 0.4 * is_open.sum() < np.count_nonzero(direction) < is_open.sum():
            draft.attempt(partial(self._restart, k, draft.directions()[k] + 1e-6 * is_open, draft.index(k)[2], -1))

    def _restart(self, k: int, direction: np.ndarray, is_transformed: bool, extra: int) -> None:
        self.draft.begin()
        self.draft.set_direction(k, direction, is_transformed)
        if self.draft.commit():
            self.draft.refine([k], 3, extra)
            self.draft.refine([k], 1, -1)

    def finish(self) -> None:
        draft = self.draft
        draft.price = 0
        draft.rescale(True)
        # Among correlated columns a block's own score says little, so all are opened where that is affordable.
        blocks = len(draft.priors.block_start) - 1
        draft.refine(range(draft.dim), 4, blocks if blocks * draft.dim <= _MOST_OPENED else 8)
        simplify.drop_indices(draft)
        self.polish(range(draft.dim))
        draft.rescale(True)
