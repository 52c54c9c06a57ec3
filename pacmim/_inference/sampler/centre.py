"""One model that stands for the draws of a chain whose form was held."""

from dataclasses import replace

import numpy as np

from ..._core.draws import SCALARS, Draws

_RANGE = [SCALARS.index("curve_low"), SCALARS.index("curve_high")]


def centre(draws: Draws, is_continuous: bool) -> Draws:
    """Their mean. The noise may have parameters that cannot be averaged, so it is that of a typical draw."""
    sizes = draws.take([0]).indices[:, 0].astype(int)
    owners = np.repeat(np.eye(len(sizes)), sizes, axis=0)
    weights = draws.entries[:, 1].reshape(len(draws), len(owners))
    is_unturned = ((weights * weights[0]) @ owners > 0).all(axis=1)  # an index's sign can flip, with its link's
    draws, weight = draws.take(np.flatnonzero(is_unturned)), weights[is_unturned].mean(axis=0)
    typical = draws.take([np.argsort(draws.scalar("noise"))[len(draws) // 2]])
    means = {
        name: table.reshape(len(draws), *getattr(typical, name).shape).mean(axis=0)
        for name, table in draws.tables().items()
        if name in ("indices", "coefficients", "background", "groups") or (name == "family" and not is_continuous)
    }
    typical.entries[:, 1] = weight / np.sqrt(owners @ (weight**2 @ owners))
    typical.scalars[0, _RANGE] = draws.scalars[:, _RANGE].mean(axis=0)
    return replace(typical, **means)
