"""The groups of a mixed model, as read and as checked."""

from dataclasses import dataclass

import numpy as np

from ..._base.messages import listing
from ..._contract.inputs import MAX_GROUP_TERMS, MAX_GROUPINGS
from ..covariates import Groups
from .arguments import Source


@dataclass
class GroupSource:
    """One of lme4's terms as read: every row, complete or not."""

    factors: tuple[str, ...]
    codes: np.ndarray  # NaN where a label is missing
    labels: tuple[object, ...]
    slopes: Source

    @property
    def name(self) -> str:
        return ":".join(self.factors)

    def groups(self, rows: np.ndarray, units: float) -> Groups:
        slopes, has_intercept = self.slopes.take(rows).covariates(units), self.slopes.terms.has_intercept
        if not has_intercept and (factors := [term.name for term in slopes.encoder.terms if term.is_factor]):
            raise ValueError(f"the factor {factors[0]!r} needs an intercept: write (1 + {factors[0]} | {self.name})")
        codes = self.codes[rows].astype(int)
        return Groups(self.name, self.labels, codes, slopes, has_intercept, self.factors).without_unused()


def check_groupings(groupings: tuple[Groups, ...], units: float) -> None:
    """`units` counts the rows, with their frequencies."""
    if len(groupings) > MAX_GROUPINGS:
        raise ValueError(f"the model has {len(groupings)} terms for groups; the limit is {MAX_GROUPINGS}")
    for number, groups in enumerate(groupings):
        name, levels, terms = groups.name, len(groups.labels), groups.term_names
        if not 1 < levels < units:
            found = "only one level" if levels == 1 else f"{levels} distinct labels in {units:.0f} rows"
            raise ValueError(
                f"groups has {found}, in {name!r}; random effects need at least two groups, "
                "and some with more than one row"
            )
        if len(terms) > MAX_GROUP_TERMS:
            raise ValueError(f"{name!r} has {len(terms)} effects, {listing(terms)}; the limit is {MAX_GROUP_TERMS}")
        _check_slopes(groups)
        for earlier in groupings[:number]:
            shared = [term for term in terms if term in earlier.term_names]
            if shared and _same_partition(earlier, groups):
                raise ValueError(
                    f"{earlier.name!r} and {name!r} make the same groups, and both have the effect {shared[0]!r}; "
                    "leave one out"
                )


def _check_slopes(groups: Groups) -> None:
    slopes, names = groups.slopes.matrix, groups.slopes.encoder.columns
    if not names:
        return
    first = np.unique(groups.codes, return_index=True)[1]
    if (constant := (slopes == slopes[first][groups.codes]).all(axis=0)).any():
        raise ValueError(
            f"{names[int(np.argmax(constant))]!r} is constant within every level of {groups.name!r}, "
            "so its slope cannot vary between them"
        )
    terms = slopes - slopes.mean(axis=0) * groups.has_intercept
    if np.linalg.matrix_rank(terms / np.linalg.norm(terms, axis=0), 1e-7) < len(names):
        raise ValueError(f"one of the slopes {listing(names)} of {groups.name!r} is a combination of the others")


def _same_partition(one: Groups, other: Groups) -> bool:
    return len(one.labels) == len(other.labels) == len(np.unique(one.codes * len(other.labels) + other.codes))
