"""The working regression on which a kernel is learned: on some of the rows, about the indices' fit."""

from typing import NamedTuple, Self

import numpy as np

from ..._core.search.span import span
from ..._model.cross_level import CrossLevel
from ..._model.groups import read_groups
from ..._model.plug_in import PlugIn
from ..._model.serial import read_serial, serial_covariance
from ..._model.steps import Steps
from ..search.stages import Search
from . import strong
from .regression import Sample

_MOST_ROWS, _SHARPENED_PAST, _LEAST_NOISE = 850, 1400, 0.05


class Subsample(NamedTuple):
    """The rows on which a kernel is learned.

    They would miss the small terms that a long table shows. So their residuals from the indices' fit to all rows are
    shrunk, as if each row stood for several.
    """

    rows: np.ndarray
    fitted: np.ndarray  # outputs by these rows
    noise_share: float  # of the variance

    @classmethod
    def of(cls, alone: Search) -> Self:
        rows = alone.job.some_rows(_MOST_ROWS)
        alone.draft.fit()
        fitted = np.array([own.fitted_array[rows] for own in alone.space.rows])
        return cls(rows, fitted, float(np.clip(_SHARPENED_PAST / alone.job.rows, _LEAST_NOISE, 1)))

    def target(self, search: Search, output: int) -> np.ndarray:
        """The working response, with its residuals shrunk and without its offset."""
        target = search.space.rows[output].target_array[self.rows]
        offset = search.job.problem.response.offset[output, self.rows]
        return np.asarray(target + (1 - self.noise_share**0.5) * (self.fitted[output] - target) - offset)


def working_sample(
    search: Search,
    plug_in: PlugIn,
    cross_level: CrossLevel | None,
    steps: Steps | None,
    subsample: Subsample,
    output: int,
) -> Sample:
    """It is linear in the indices' weights."""
    draft, rows, problem = search.draft, search.space.rows[output], search.job.problem
    some, columns, response = subsample.rows, problem.columns.take(subsample.rows), problem.response
    (terms, values, slopes, _), outputs = span(search.space, columns, output), len(search.space.rows)
    parts = plug_in.values(columns)[output::outputs]
    # To first order the link is g(z) - g'(z) z + g'(z) w.x. Its terms must not bring z back.
    stretches, fixed = slopes * values, len(columns.fixed)
    known = np.vstack([terms[:fixed], stretches])
    link = terms[fixed:] - np.linalg.lstsq(known.T, terms[fixed:].T)[0].T @ known
    terms = np.vstack([terms[:fixed], steps.values(columns)]) if steps else terms[:fixed]
    covariance = terms.T @ terms
    linked = covariance.trace()
    groups = read_groups(search.job.frame.groupings, draft.draw().groups, outputs, False)
    for (codes, design), found in zip(response.groupings, groups, strict=True):
        covariance += (
            design[some] @ found.covariance[0, ..., output] @ design[some].T * (codes[some, None] == codes[some])
        )
    between = (covariance.trace() - linked) / len(some)  # a background may explain what sets groups apart
    if response.gaps is not None:
        settings = read_serial(search.job.frame.groupings, draft.draw())[:, 0, output]
        covariance += serial_covariance(response.gaps, some, *settings)
    tangents, owners = [np.empty((0, len(some)))], [np.empty(0, dtype=int)]
    alike = strong.likeness(draft, columns.transformed)[:, draft.block_of] > 0
    for slope, (held, weights, is_transformed), may_stand_in in zip(slopes, draft.indices(), alike, strict=True):
        own = np.union1d(held, np.flatnonzero(may_stand_in))
        read = columns.transformed_form[own] if is_transformed else own
        tangents.append(slope * columns.values[read] * np.sqrt(np.mean(weights**2)))
        owners.append(draft.block_of[own])
    if cross_level:
        tangents.append(cross_level.values(columns))
        owners.append(draft.block_of[cross_level.column])
    given = rows.weight_array if search.job.family.is_continuous else rows.precision_array
    return Sample(
        points=columns.transformed,
        is_transformed=True,
        block=draft.block_of,
        level=plug_in.level(parts),
        target=subsample.target(search, output) - parts.sum(axis=0) + stretches.sum(axis=0),
        variance=subsample.noise_share * rows.variance / given[some],
        trust=(rows.precision_array / given)[some],
        known=covariance,
        link=link,
        tangents=np.vstack(tangents),
        tangent_block=np.concatenate(owners),
        leftover=min(rows.variance / rows.precision_array.mean() + between, 1),
        has_free_scale=search.space.family.has_free_scale,
        has_free_growth=search.job.family.learns_noise,
    )
