"""A line on each declared block."""

import numpy as np

from ..._base.messages import Message, Term
from ..blocks.weights import index_counts, index_weights
from ..fit import Fit
from .wording import counted, distinct

_LARGEST = 4


def blocks(fit: Fit, alpha: float) -> list[str]:
    lines = []
    for block in fit.specification.blocks:
        counts, names = index_counts(fit.point, block), distinct(fit.data.columns, 18)
        line = f"Block {block.name}{', kept' * block.is_kept}: {counted(len(block.columns), 'column')}"
        line += f" with {block.weights} weights"
        if not counts.any():
            line += ", left out"
        elif block.weights == "smooth":
            probs = np.bincount(counts) / len(counts)
            line += f" in {counted(int(probs.argmax()), 'index', 'indices')}"
            line += f" (probability {probs.max():.2f})" * fit.is_sampled
        else:
            table = index_weights(fit, [block], alpha).query("estimate != 0")
            largest = table.loc[table.estimate.abs().nlargest(_LARGEST).index]
            line += f"; largest {'shares' if block.weights == 'positive' else 'per SD'} "
            line += ", ".join(f"{names[row.variable]} {row.estimate:z.2f}" for row in largest.itertuples())
        lines.append(line)
    advice = "A block's columns move together between their quartiles. For its weights, see "
    return [*lines, Message(advice, Term("index_weights()", "index_weights(fit)"))] if lines else []
