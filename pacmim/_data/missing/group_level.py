"""Variables that describe a group, such as a school's size. A gap in one has the value that the whole group has."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from .copula import Copula, stratified
from .margins import Margin

_CHANCE = 1e-3  # that a variable of the rows would agree within every group, below which it is taken for the groups'
_GROUPS_PER_MEAN = 10  # for each variable of the rows whose means help to draw the values of whole groups


def describes_groups(column: np.ndarray, codes: np.ndarray, copies: np.ndarray) -> bool:
    """Whether the known values agree within each group, and in too many rows for that to be luck."""
    known = ~np.isnan(column) & (codes >= 0)
    column, codes = column[known], codes[known]
    if not known.any() or not np.array_equal(by_group(column, codes)[codes], column):
        return False
    shares = np.bincount(np.unique(column, return_inverse=True)[1], copies[known]) / copies[known].sum()
    sizes, counts = np.unique(np.bincount(codes, copies[known])[np.unique(codes)], return_counts=True)
    log_chances = [np.logaddexp.reduce(size * np.log(shares)) for size in sizes]
    return bool(counts @ log_chances < np.log(_CHANCE))


def by_group(column: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Each group's value; NaN where it has none, or several. One more NaN ends it, for the code -1."""
    known = ~np.isnan(column) & (codes >= 0)
    values = np.full(codes.max(initial=-1) + 2, np.nan)
    values[codes[known]] = column[known]
    values[codes[known & (values[codes] != column)]] = np.nan
    return values


def from_group(column: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The column, with each gap filled from the other rows of its group."""
    return np.where(np.isnan(column), by_group(column, codes)[codes], column)


def draw_for_groups(
    own: Mapping[str, tuple[np.ndarray, bool]],
    names: Sequence[str],
    beside: list[tuple[np.ndarray, bool]],
    codes: np.ndarray,
    counts: np.ndarray,
) -> dict[str, np.ndarray]:
    """The columns `names` of `own`, with one value for each group that has none, given its mean response.

    Filled row by row they would vary within the group while the response does not, which flattens their effect.
    """

    def means(column: np.ndarray) -> np.ndarray:
        known = ~np.isnan(column)
        with np.errstate(invalid="ignore"):
            return np.bincount(codes, np.where(known, counts * column, 0)) / np.bincount(codes, counts * known)

    def as_numbers(column: np.ndarray, is_factor: bool) -> list[np.ndarray]:
        levels = np.unique(column[~np.isnan(column)])[1:]
        return [np.where(np.isnan(column), np.nan, column == level) for level in levels] if is_factor else [column]

    responses = [means(each) for column in beside for each in as_numbers(*column)]
    others = [means(each) for name in own if name not in names for each in as_numbers(*own[name])]
    if others:
        with np.errstate(all="ignore"):
            strength = pd.DataFrame(np.transpose(others)).corrwith(pd.Series(responses[0])).abs()
        others = [others[j] for j in strength.dropna().nlargest(len(responses[0]) // _GROUPS_PER_MEAN).index]
    table = np.column_stack([*(by_group(own[name][0], codes)[:-1] for name in names), *responses, *others])
    are_factors, weights = [own[name][1] for name in names] + [False] * len(responses + others), np.ones(len(table))
    margins = [Margin.of(column, weights, each).bounded() for column, each in zip(table.T, are_factors, strict=True)]
    generator, rows = np.random.default_rng(0), np.flatnonzero(np.isnan(table).any(axis=1))

    def uniforms(some: np.ndarray, variables: np.ndarray) -> np.ndarray:
        return stratified(generator, len(some), variables.shape[1:])[None]

    fills = Copula.learn(margins, table, weights).draw(table[rows], uniforms, 1)[0]
    for column, drawn in zip(table.T, fills, strict=True):
        column[np.isnan(column)] = drawn[0]
    return {name: table[codes, j] for j, name in enumerate(names)}
