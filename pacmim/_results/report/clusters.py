"""Correlated columns that are probable together though none is alone."""

from ..fit import Fit
from ..structure.inclusion import inclusion_probs, joint_inclusion
from .wording import few

_CLUSTERS = 3


def cluster_rows(fit: Fit) -> list[tuple[str, str, str]]:
    probs = inclusion_probs(fit)
    if not probs.between(0.02, 0.9).any():
        return []
    return [
        (f"any of {few(columns, 2)}", "(correlated)", f"{joint:.2f}")
        for columns, joint in joint_inclusion(fit, None, 0.9)[["columns", "any"]].to_numpy()
        if joint >= max(0.8, probs[columns].max() + 0.1)
    ][:_CLUSTERS]
