"""One whole evidence against a bare dsyrk and dpotrf of its size; the gain from a second worker; the import.

python benchmarks/kernels.py, on an idle machine.
"""

import subprocess
import sys
import time
import timeit

import numpy as np
import pandas as pd
from harness import publish
from scipy.linalg import blas, lapack

import pacmim
from pacmim import datasets
from pacmim._base.workers import one_blas_thread
from pacmim._core.bases.shapes import catalogue
from pacmim._inference.fitting import prepare
from pacmim._inference.search.editing import Draft

#: The sizes of each index's own part, and of the members of their interaction.
SIZES = {
    "hermite": [(4, 4, 4, 4), (7, 7, 7, 7)],
    "fourier": [(4, 4, 4, 4), (7, 7, 7, 7), (14, 14, 11, 11), (40, 40, 15, 15)],
    "wavelet": [(4, 4, 4, 4), (32, 32, 8, 8), (128, 128, 8, 4)],
}


def best_times(*actions, number, repeat=7):
    """Taken in turns, so that a busy moment slows all alike."""
    return np.min([[timeit.timeit(action, number=number) for action in actions] for _ in range(repeat)], axis=0)


def evidence_ratio(kind, sizes):
    rng = np.random.default_rng(0)
    model = pacmim.MultiIndex(rng.normal(size=2000), rng.normal(size=(2000, 4)), family="gaussian")
    job = prepare(model._data.observations(), model._specification)
    draft = Draft(job.workspace(rng, np.zeros(1, np.intc)), job.problem.priors)
    shapes = [[(each.kind, each.basis.terms) for each in catalogue()].index((kind, size)) for size in sizes]
    draft.reweigh()
    draft.begin()
    for k, direction in enumerate([[1, 1, 0, 0], [0, 0, 1, 1]]):
        draft.set_direction(k, np.array(direction, float), False)
    for members, chosen in (((0,), shapes[:1]), ((1,), shapes[1:2]), ((0, 1), shapes[2:])):
        draft.set_part(members, tuple(chosen))
    draft.weigh_edits()
    draft.accept()
    terms = int(draft.draw().scalar("terms")[0])
    design = np.asfortranarray(rng.normal(size=(2000, terms)))
    ours, bare = best_times(draft.reweigh, lambda: lapack.dpotrf(blas.dsyrk(1, design, trans=1)), number=10)
    return f"{kind}, K = {terms}", ours / bare


def wall_time(n_jobs):
    start = time.perf_counter()
    for name in ("additive", "pursuit", "hermite3"):
        data = datasets.draw(name, 1)
        pacmim.MultiIndex(data.y, data.X).fit(rng=1, n_jobs=n_jobs)
    return time.perf_counter() - start


def importing(module):
    return lambda: subprocess.run([sys.executable, "-c", f"import {module}"], check=True)


if __name__ == "__main__":
    with one_blas_thread():
        ratios = dict(evidence_ratio(kind, sizes) for kind in SIZES for sizes in SIZES[kind])
    rows = {f"evidence / (dsyrk + dpotrf): {name}": ratio for name, ratio in ratios.items()}
    one, two = np.min([(wall_time(1), wall_time(2)) for _ in range(2)], axis=0)
    rows["default fits' wall time, one worker / two"] = one / two
    rows["`import pacmim` / `import pandas`"] = np.divide(
        *best_times(importing("pacmim"), importing("pandas"), number=1)
    )
    publish("kernels", pd.DataFrame({"ratio": rows}))
