"""HermiteIndex on Gaussian single-index data.

python benchmarks/papers_hermite.py overlap    the table beside statsmodels' SIR, SAVE and PHD
python benchmarks/papers_hermite.py rows       the rows needed against p, and docs/figures/papers_rows_needed.png
python benchmarks/papers_hermite.py coverage   of the 95% intervals, and the choice of dim
"""

import math
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import eval_hermitenorm

import pacmim
from pacmim import datasets

FIGURES = Path(__file__).parents[1] / "docs" / "figures"
NOISE = 0.1
MOST_CELLS = 2**25


def hermite(degree):
    return lambda z: eval_hermitenorm(degree, z) / math.sqrt(math.factorial(degree))


#: Each has E g^2 = 1.
LINKS = {
    "cos": lambda z: np.cos(z) / math.sqrt((1 + math.exp(-2)) / 2),
    "z^2": lambda z: z**2 / math.sqrt(3),
    "abs": np.abs,
    "sign": np.sign,
    "H3": hermite(3),
    "H4": hermite(4),
}


def simulate(link, n, p, seed):
    rng = np.random.default_rng([seed, n, p])
    X, truth = rng.standard_normal((n, p)), rng.standard_normal(p)
    truth /= np.linalg.norm(truth)
    return link(X @ truth) + NOISE * rng.standard_normal(n), X, truth


def ours(algorithm, **options):
    return lambda y, X, seed: pacmim.HermiteIndex(y, X).fit(algorithm, rng=seed, **options).directions.to_numpy()[:, 0]


def overlap(direction, truth):
    return abs(direction @ truth) / np.linalg.norm(direction)


def overlap_table(runs=25, n=6000, p=40):
    from statsmodels.regression import dimred

    def theirs(estimator):
        return lambda y, X, seed: np.real(estimator(y, X).fit().params[:, 0])

    methods = {
        "auto": ours("auto"),
        "Algorithm 2": ours("algorithm2"),
        "Algorithm 2, printed": ours("algorithm2", gradient="printed"),
        "SIR": theirs(dimred.SIR),
        "SAVE": theirs(dimred.SAVE),
        "PHD": theirs(dimred.PHD),
    }
    records = []
    for name, link in LINKS.items():
        for seed in range(runs):
            y, X, truth = simulate(link, n, p, seed)
            for method, estimate in methods.items():
                start = time.process_time()
                records.append((name, method, overlap(estimate(y, X, seed), truth), time.process_time() - start))
    results = pd.DataFrame(records, columns=["link", "method", "overlap", "seconds"])
    table = results.pivot_table("overlap", "link", "method", "median", sort=False)
    table["auto, worst"] = results[results.method == "auto"].groupby("link").overlap.min()
    print(f"Median overlap of {runs} runs, n = {n}, p = {p}\n{table.round(4).to_string()}")
    seconds = results.groupby("method", sort=False).seconds.median()
    print(f"Median time as a multiple of SAVE's\n{(seconds / seconds['SAVE']).round(1).to_string()}")


def rows_needed(link, estimate, p, start, runs=7, enough=0.9):
    """The first n on a grid of ratio sqrt(2) at which most runs reach the overlap `enough`."""
    n = max(start, 2 * p)
    while n * p <= MOST_CELLS:
        outcomes = []
        while max(outcomes.count(True), outcomes.count(False)) <= runs // 2:
            y, X, truth = simulate(link, round(n), p, len(outcomes))
            outcomes.append(bool(overlap(estimate(y, X, len(outcomes)), truth) >= enough))
        if outcomes[-1]:
            return n
        n *= math.sqrt(2)
    return math.inf


def rows_figure(widths=(8, 16, 32, 64, 128)):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(1, 2, figsize=(8, 3.6), sharey=True, layout="constrained")
    for ax, title in zip(axes, ["Algorithm 1, as published", 'algorithm="auto"'], strict=True):
        for degree in range(1, 5):
            published = ours("algorithm1", degree=degree, gradient="printed")
            needed = [0.0]
            for p in widths:  # the search starts at what half as many columns needed
                needed.append(rows_needed(hermite(degree), published if ax is axes[0] else ours("auto"), p, needed[-1]))
            found = np.array([(p, n) for p, n in zip(widths, needed[1:], strict=True) if n < math.inf])
            slope = np.polyfit(*np.log(found).T, 1)[0]
            ax.loglog(*found.T, "o-", label=f"$H_{degree}$, slope {slope:.1f}")
            print(title, f"H{degree}", np.round(needed[1:]), f"slope {slope:.2f}", flush=True)
        ax.set(title=title, xlabel="columns p")
        ax.set_xticks(widths, widths)
        ax.set_xticks([], minor=True)
        ax.legend(frameon=False)
    axes[0].set_ylabel("rows for a median overlap of 0.9")
    figure.savefig(FIGURES / "papers_rows_needed.png", dpi=110)


def coverage(runs=100, n=1000, p=8):
    for name, link in LINKS.items():
        covered = []
        for seed in range(runs):
            y, X, truth = simulate(link, n, p, seed)
            res = pacmim.HermiteIndex(y, X).fit(rng=seed)
            loadings = truth * X.std(axis=0) / (X @ truth).std() * np.sign(res.params.to_numpy() @ truth)
            covered.append((res.conf_int()[0] <= loadings) & (loadings <= res.conf_int()[1]))
        print(f"{name}: 95% intervals cover {np.mean(covered):.3f}", flush=True)
    for name in ("hermite3", "dense", "three", "parity"):
        samples = [datasets.draw(name, seed) for seed in range(10)]
        fits = [pacmim.HermiteIndex(sample.y, sample.X).fit(dim=None, rng=0) for sample in samples]
        distances = [datasets.subspace_distance(f.directions.T, s.W) for f, s in zip(fits, samples, strict=True)]
        dims = [fit.dim for fit in fits]
        print(f"{name}: true dim {len(samples[0].W)}, chosen {dims}, median distance {np.median(distances):.3f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    {"overlap": overlap_table, "rows": rows_figure, "coverage": coverage}[sys.argv[1]]()
