"""Fits that are themselves the tasks of a cluster."""

import subprocess
import sys

import pytest

RECIPE = """
import joblib, numpy as np, pacmim
from distributed import Client

def one(X, y, seed, n_jobs):
    return pacmim.MultiIndex(y, X).fit(chains=2, draws=10, warmup=10, rng=seed, n_jobs=n_jobs).predict(X[:2])

if __name__ == "__main__":
    X = np.random.default_rng(0).normal(size=(60, 3))
    y = X[:, 0] + np.random.default_rng(1).normal(size=60)
    calls = list(enumerate([1, 1, -1, -1, 2, 2]))
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        with joblib.parallel_config("dask", scatter=[X, y]):
            found = joblib.Parallel(n_jobs=2)(joblib.delayed(one)(X, y, *call) for call in calls)
    print(np.array_equal(found, [one(X, y, seed, 1) for seed, _ in calls]))
"""


def test_fits_in_the_workers_end_with_the_same_draws(tmp_path):
    pytest.importorskip("distributed")
    (script := tmp_path / "many.py").write_text(RECIPE)
    assert subprocess.check_output([sys.executable, script], text=True, timeout=300).strip() == "True"
