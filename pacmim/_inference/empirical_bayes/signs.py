"""What a search without a background says for having one."""

from typing import NamedTuple, Self

import numpy as np

from ..search.stages import Search
from . import strong
from .remainder import remainder_score

_SUSPECT = (200, 850), (2.0, 3.2)  # rows, which make a trial dearer, and the remainder's score that starts one
_DOMINANT = 0.6  # strong indices with this share of the fit may leave the weak ones to a background
_NOISY, _TIED = 0.9, 0.1  # a fit that explains less; a column with fewer distinct values for each row


class Signs(NamedTuple):
    pruned: Search  # with only the strong indices
    overlapping: int  # the number of weak ones, if any indices share columns
    has_remainder: bool
    may_hide_a_remainder: bool
    is_short: bool  # of rows, so that an index may be chance
    may_mix_slowly: bool
    is_worth_a_trial: bool

    @classmethod
    def of(cls, alone: Search, some: np.ndarray, is_for_chains: bool) -> Self:
        """From `some` of the rows."""
        job, draft, sample = alone.job, alone.draft, alone.job.problem.columns.take(some)
        own, alike = strong.own_blocks(draft), strong.likeness(draft, sample.transformed) > 0
        has_remainder = remainder_score(draft, job.problem.columns, job.shuffled()) > np.interp(job.rows, *_SUSPECT)
        pruned = alone.followed_by(job)
        strong_share = strong.drop_weak_indices(pruned.grower)
        weak, is_overlapping = draft.dim - pruned.draft.dim, bool(np.count_nonzero(own @ (own | alike).T) > len(own))
        is_dominant = strong_share > _DOMINANT and weak > (not is_overlapping)
        is_short, is_continuous = pruned.draft.dim > 0 and strong.is_short(alone), job.family.is_continuous
        is_noisy = is_for_chains and not job.has_slopes and alone.grower.explained() <= _NOISY
        # Under much noise, rough links of tied or correlated columns fit by chance, in modes that chains seldom leave.
        has_ties = np.any(np.mean(np.diff(np.sort(sample.values)) > 0, axis=1) < _TIED)
        is_hard = is_noisy and (draft.dim > 0 or not is_continuous) and bool(alike.any() or has_ties)
        may_hide = is_noisy and draft.dim > 0
        is_worth = any([has_remainder, alike.any(), is_dominant, is_short and not is_continuous, is_hard, may_hide])
        is_slow = is_hard or (is_for_chains and is_overlapping)
        return cls(pruned, weak * is_overlapping, bool(has_remainder), may_hide, is_short, is_slow, is_worth)
