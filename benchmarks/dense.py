"""How many rows for each column it takes to find dense directions under links with no linear part.

python benchmarks/dense.py
"""

from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from harness import PAGE, measure, publish
from scipy.linalg import subspace_angles

import pacmim

COLUMNS, RATIOS, SEEDS, SOLVED = 100, (1.5, 2, 3, 4, 6), 5, 0.95
#: The number of indices, and the link.
LINKS = {
    "abs(z)": (1, np.abs),
    "z^2": (1, np.square),
    "cos(z)": (1, np.cos),
    "z1 z2": (2, np.multiply),
    "hypot(z1, z2)": (2, np.hypot),
}


def overlap(found, truth):
    """The mean squared cosine of the principal angles, where a direction that was not found counts as 0."""
    return np.sum(np.cos(subspace_angles(found, truth)) ** 2) / max(found.shape[1], truth.shape[1]) if found.size else 0


def dense_overlaps(name, ratio, seed):
    rng, (dim, link) = np.random.default_rng(seed), LINKS[name]
    X, W = rng.normal(size=(int(ratio * COLUMNS), COLUMNS)), np.linalg.qr(rng.normal(size=(COLUMNS, dim)))[0]
    y = link(*(X @ W).T) + 0.05 * rng.normal(size=len(X))
    default = np.array(pacmim.MultiIndex(y, X).fit(rng=seed, n_jobs=1).directions)
    try:
        hermite = np.array(pacmim.HermiteIndex(y, X).fit(dim=dim, rng=seed).directions)
    except ValueError:  # it refuses a table with too few rows for `dim`
        hermite = W[:, :0]
    return {"ratio": ratio, "MultiIndex": overlap(default, W), "HermiteIndex": overlap(hermite, W)}


def plot(medians):
    figure, axes = plt.subplots(1, len(LINKS), figsize=(10, 2.6), sharey=True, layout="constrained")
    for ax, name in zip(axes, LINKS, strict=True):
        medians.loc[name].plot(ax=ax, style=["o-", "s--"], title=name, xlabel="rows per column", legend=False)
    axes[0].set_ylabel("median squared overlap")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    figure.savefig(PAGE.parent / "figures" / "dense.png", dpi=100)


if __name__ == "__main__":
    fits = measure(dense_overlaps, product(LINKS, RATIOS, range(SEEDS)))
    medians = fits.drop(columns="case").groupby(["name", "ratio"], sort=False).median()
    solved = {
        name: medians.loc[name].apply(lambda each: each.index[each >= SOLVED].min()).fillna(f"over {RATIOS[-1]}")
        for name in LINKS
    }
    publish("dense", pd.DataFrame(solved).T.rename_axis("link"))
    plot(medians)
