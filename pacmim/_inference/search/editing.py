"""The search's vocabulary: whole edits to the current model, tried and kept or not."""

from collections.abc import Callable, Iterable

import numpy as np

from ..._base.progress import SILENT, Progress
from ..._core.bases.shapes import catalogue
from ..._core.model.problem import Priors
from ..._core.search.editor import Editor
from ..._core.search.refine import Refiner
from ..._core.workspace import Workspace

Members = tuple[int, ...]


class Draft(Editor):
    def __init__(self, space: Workspace, priors: Priors, progress: Progress = SILENT) -> None:
        super().__init__(space)
        self._refiner, self._progress = Refiner(space), progress
        self.block_of = np.repeat(np.arange(len(priors.block_start) - 1), np.diff(priors.block_start))
        self.role_of = np.zeros(len(self.block_of), int)  # by column: 0, or its declared block's number from 1
        for role, each in enumerate(priors.declared, 1):
            self.role_of[slice(*priors.block_start[[each.start, each.stop]])] = role
        self._log_resolution = np.log([shape.resolution for shape in catalogue()])
        self.follow(priors)

    def follow(self, priors: Priors) -> None:
        """From now on, edits keep to these priors, which may be narrower than those that score them."""
        self.priors = priors
        self._cost = np.where(priors.shape_probs > 0, 0, np.inf) + [0.5 * (s.kind == "wavelet") for s in catalogue()]

    def indices(self) -> list[tuple[np.ndarray, np.ndarray, bool]]:
        return [self.index(k) for k in range(self.dim)]

    def directions(self) -> np.ndarray:
        """Indices by columns."""
        W = np.zeros((self.dim, len(self.block_of)))
        for row, (columns, weights, _) in zip(W, self.indices(), strict=True):
            row[columns] = weights
        return W

    def role(self, k: int) -> int:
        return int(self.role_of[self.index(k)[0][0]])

    def openings(self) -> list[np.ndarray]:
        """The sets of columns among which a further index may be."""
        counts = np.bincount([self.role(k) for k in range(self.dim)], minlength=len(self.priors.declared) + 1)
        has_room = [not self.priors.declared or self.priors.log_dim[counts[0] + 1] > -np.inf]
        has_room += [
            count + 1 < len(each.log_count) for count, each in zip(counts[1:], self.priors.declared, strict=True)
        ]
        return [self.role_of == role if role else self.open_columns(self.dim) for role in np.flatnonzero(has_room)]

    def open_columns(self, k: int) -> np.ndarray:
        if k < self.dim and self.role(k):
            return self.role_of == self.role(k)
        return self.priors.allowed[k % len(self.priors.allowed)][self.block_of]

    def set_direction(self, k: int, direction: np.ndarray, is_transformed: bool) -> None:
        columns = np.flatnonzero(direction)
        if len(self.block_of) >= len(self.priors.block_start):  # blocks enter whole
            columns = np.flatnonzero(np.isin(self.block_of, self.block_of[columns]))
        self.set_index(k, columns, direction[columns] + 1e-9 * np.abs(direction).max(), is_transformed)

    def shapes_near(self, resolution: float, order: int, count: int) -> list[int]:
        distance = np.abs(self._log_resolution - np.log(resolution)) + self._cost[int(order > 1)]
        return [shape for shape in np.argsort(distance, kind="stable")[:count].tolist() if distance[shape] < np.inf]

    def next_in_series(self, shape: int, order: int) -> list[int]:
        distribution, series = self.priors.shape_probs[int(order > 1)], catalogue()[shape].series
        near = range(max(shape - 2, 0), min(shape + 2, len(distribution)))
        return [other for other in near if distribution[other] and catalogue()[other].series == series]

    def shape(self, resolution: float, order: int = 1) -> int:
        return self.shapes_near(resolution, order, 1)[0]

    def check_for_stop(self) -> None:
        if self.space.evidence.is_stopped():
            raise InterruptedError

    def refine(self, indices: Iterable[int], steps: int, extra: int = 4) -> None:
        self.check_for_stop()
        self._refiner.refine(list(indices), steps, extra)
        self._progress.advance("Searching", 1)

    def weigh_part(self, members: Members, shapes: Members | None) -> float:
        self.check_for_stop()
        self.begin()
        self.set_part(members, shapes)
        return self.weigh_edits()

    def try_part(self, members: Members, shapes: Members | None, margin: float = 0) -> bool:
        is_better = self.weigh_part(members, shapes) > self.score + margin
        if is_better:
            self.accept()
        return is_better

    def attempt(self, change: Callable[[], object]) -> bool:
        """Keeps what `change` does if that raises the score."""
        before = self.snapshot()
        change()
        is_better = self.score > before.score + 0.1
        if not is_better:
            self.restore(before)
        return is_better

    def commit(self, worst_loss: float = np.inf) -> bool:
        """Accepts the edits unless they cost more than this."""
        is_bearable = self.weigh_edits() > self.score - worst_loss
        if is_bearable:
            self.accept()
            self.rescale()
        return is_bearable
