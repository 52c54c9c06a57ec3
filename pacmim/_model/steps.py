"""The background's steps: jumps at a threshold in one column, or where thresholds in two or three are all passed."""

from dataclasses import dataclass

import numpy as np

from .._core.model.problem import Columns


@dataclass(frozen=True)
class Steps:
    """Each is a product of conditions. A condition rises from 0 to 1 across the places where its threshold may be."""

    directions: np.ndarray  # conditions by the core's columns: what is compared with the threshold
    ends: np.ndarray  # (2, conditions): of the rise
    owner: np.ndarray  # by condition: its step
    heights: np.ndarray  # by step, as the search found them
    cost: float  # in log evidence, of having been chosen among so many

    def __len__(self) -> int:
        return len(self.heights) + len(self.owner)

    @property
    def is_read(self) -> np.ndarray:
        """By the core's columns."""
        return np.asarray(self.directions.any(axis=0))

    def values(self, columns: Columns) -> np.ndarray:
        """Functions by rows: the steps, and then for each condition a bump, by which its threshold may shift."""
        low, high = self.ends[..., None]
        rises = np.clip((self.directions @ columns.on_scale(False) - low) / (high - low), 0, 1)
        steps = np.multiply.reduceat(rises, np.flatnonzero(np.diff(self.owner, prepend=-1))) * self.heights[:, None]
        return 2 * np.vstack([steps, steps[self.owner] * (1 - rises)])
