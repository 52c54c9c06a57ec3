"""Table 1 and Figure 1 of Steffen (2025): python benchmarks/papers_steffen.py [ESTIMATOR ...]

"figure" writes docs/figures/papers_figure1.png. Each of the paper's estimators is one draw from one chain.
"""

import sys
import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import iqr, trim_mean

from pacmim import MultiIndex, SteffenPrior, datasets

FIGURES = Path(__file__).parents[1] / "docs" / "figures"
RUNS, SLOW_RUNS = 25, 10
STEPS_PER_DRAW = 10
MODELS = {name: datasets.SCENARIOS[name] for name in ("additive", "single", "pursuit")}
# The paper's sampler has one row on x1..x5 and one on x6..x10, so its second index may have been meant there.
MODELS["pursuit, disjoint"] = replace(MODELS["pursuit"], rows=[{0: 3, 2: 4}, {5: 3, 6: 2}])


def one_draw(prior, warmup, **options):
    return lambda sample, seed: MultiIndex(sample.y, sample.X, prior=prior, **options).fit(
        chains=1, warmup=warmup, draws=1, rng=seed
    )


ESTIMATORS = {
    "pursuit": one_draw(SteffenPrior("pursuit"), 5000 // STEPS_PER_DRAW - 1),
    "pursuit-radius-10": one_draw(SteffenPrior("pursuit", radius=10), 5000 // STEPS_PER_DRAW - 1),
    "alquier-biau": one_draw(SteffenPrior("fourier", base=10), 200, dim=1),
    "fourier": one_draw(SteffenPrior("fourier"), 200),
    "wavelet": one_draw(SteffenPrior(), 200),
}


def table(estimator):
    for name, scenario in MODELS.items():
        if "disjoint" in name and estimator not in ("pursuit", "alquier-biau"):
            continue
        risks, start = [], time.process_time()
        for seed in range(SLOW_RUNS if estimator == "wavelet" else RUNS):
            sample = datasets.sample(scenario, seed)
            risks.append(
                datasets.relative_excess_risk(ESTIMATORS[estimator](sample, seed).predict(sample.X_test), sample)
            )
        print(
            f"{estimator:18} {name:18} mean {np.mean(risks):.2g} ({np.std(risks, ddof=1):.2g})   "
            f"trimmed {trim_mean(risks, 0.1):.2g}   median {np.median(risks):.2g} ({iqr(risks):.2g})   "
            f"{(time.process_time() - start) / len(risks):.1f} s",
            flush=True,
        )


def figure():
    import matplotlib.pyplot as plt

    picture, axes = plt.subplots(2, 2, figsize=(8, 4.8), sharex="col", sharey="row", layout="constrained")
    columns = [("Section 4's sampler", "step", SteffenPrior("pursuit")), ("The default estimator", "draw", None)]
    for (top, bottom), (title, unit, prior) in zip(axes.T, columns, strict=True):
        sizes = []
        for seed in range(RUNS):
            sample = datasets.draw("pursuit", seed)
            trace = MultiIndex(sample.y, sample.X, prior=prior).fit(chains=1, warmup=0, draws=500, rng=seed).trace
            steps = np.arange(1, 501) * (STEPS_PER_DRAW if prior else 1)
            top.plot(steps, trace.log_risk, color="C0", alpha=0.4, linewidth=0.7)
            bottom.plot(steps, trace["size"], color="C0", alpha=0.2, linewidth=0.7)
            sizes.append(int(trace["size"].iloc[-100:].mode()[0]))
        top.set_title(title)
        bottom.set_xlabel(unit)
        print(f"{title}: most frequent number of active coordinates in the last fifth: {sorted(sizes)}", flush=True)
    axes[0, 0].set_ylabel("log empirical risk")
    axes[1, 0].set(ylabel="active coordinates", yticks=range(0, 21, 4))
    picture.savefig(FIGURES / "papers_figure1.png", dpi=110)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    for argument in sys.argv[1:] or [*ESTIMATORS, "figure"]:
        figure() if argument == "figure" else table(argument)
