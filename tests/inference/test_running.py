"""Interrupts, forks, clusters, checkpoints and continued chains."""

import os
import signal
import subprocess
import sys
import threading

import joblib
import numpy as np
import pytest

import pacmim
from pacmim._inference.sampler import checkpoint, driver

pytestmark = pytest.mark.filterwarnings("ignore::pacmim.ConvergenceWarning")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and fork")
SHORT = {"chains": 3, "draws": 40, "warmup": 20, "rng": 0}


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (150, 5))
    y = np.sin(2 * X[:, 0] + X[:, 1]) + 0.1 * rng.standard_t(3, 150)
    return pacmim.MultiIndex(y, X, groups=rng.integers(20, size=150))


@pytest.fixture(scope="module")
def reference(model):
    return model.fit(**SHORT, n_jobs=1)


def assert_same_draws(one, other):
    for name, table in one._fit.posterior.draws.tables().items():
        np.testing.assert_array_equal(table, getattr(other._fit.posterior.draws, name))


def test_extending_continues_the_same_chains(model, reference):
    extended = model.fit(**SHORT | {"draws": 15}).extend(25)
    assert_same_draws(extended, reference)
    np.testing.assert_allclose(extended.random_effects, reference.random_effects)


def test_thinning_keeps_long_runs_within_the_cap(model, monkeypatch):
    monkeypatch.setattr(driver, "_FIRST_DRAWS", 10)
    monkeypatch.setattr(driver, "_MOST_KEPT", 16)
    monkeypatch.setattr(driver, "_MOST_SWEEPS", 60)
    with pytest.warns(pacmim.ConvergenceWarning, match="not converged"):
        posterior = model.fit(chains=2, warmup=10, rng=0)._fit.posterior
    assert len(posterior.draws) <= 2 * 16
    assert posterior.continuation["thin"] == 4


@pytest.mark.parametrize("writes", [1, 3])
def test_a_killed_fit_resumes_to_the_same_draws(model, reference, tmp_path, monkeypatch, writes):
    path, write, done = tmp_path / "fit.checkpoint", checkpoint.Checkpoint.write, []

    def write_then_die(self, run):
        write(self, run)
        done.append(run)
        if len(done) == writes:
            raise SystemExit

    monkeypatch.setattr(driver, "_SEGMENT_DRAWS", 25)
    monkeypatch.setattr(checkpoint.Checkpoint, "write", write_then_die)
    with pytest.raises(SystemExit):
        model.fit(**SHORT, checkpoint=path)
    monkeypatch.setattr(driver, "search", None)  # starting afresh would fail
    assert_same_draws(model.fit(**SHORT, checkpoint=path), reference)
    with pytest.raises(ValueError, match="was not written by a fit with these"):
        model.fit(**SHORT | {"rng": 1}, checkpoint=path)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda whole: whole[:-9], "truncated or damaged"),
        (lambda whole: whole.replace(b"pacmim ", b"pacmim 9", 1), "another release"),
        (lambda whole: b"a,b\n1,2\n", "was not written by a fit"),
    ],
)
def test_a_spoiled_checkpoint_is_refused(model, tmp_path, spoil, message):
    path = tmp_path / "fit.checkpoint"
    model.fit(**SHORT, checkpoint=path)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(ValueError, match=message):
        model.fit(**SHORT, checkpoint=path)


@posix_only
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_the_workers_and_the_next_fit_works(model, reference, monkeypatch, n_jobs):
    """The segment would take hours, so returning at all shows that the compiled loop saw the interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs start by ignoring it
    before, advance, once = set(threading.enumerate()), driver.advance, threading.Lock()

    def interrupted(job, tuning, state, draws, thin, stop):
        if once.acquire(blocking=False):
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        return advance(job, tuning, state, 1, 10**9, stop)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(driver, "advance", interrupted)
        model.fit(**SHORT, n_jobs=n_jobs)
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()
    assert_same_draws(model.fit(**SHORT, n_jobs=n_jobs), reference)


@posix_only
def test_a_forked_child_can_fit():
    script = """
import multiprocessing, warnings
import pacmim, pacmim.datasets
warnings.simplefilter("ignore")
data = pacmim.datasets.draw("weak", 0)
def fit(_):
    return pacmim.MultiIndex(data.y, data.X).fit(draws=10, warmup=5, rng=0, n_jobs=2).scale
here = fit(0)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.map(fit, [0]) == [here])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=300).strip() == "True"


def test_the_progress_bar_counts_draws(model, capsys, monkeypatch):
    monkeypatch.setattr("pacmim._base.progress._DELAY", 0)
    model.fit(**SHORT, progress=True)
    assert "draws" in capsys.readouterr().err
    model.fit("map", rng=0, progress=True)
    assert "steps" in capsys.readouterr().err


@posix_only
def test_a_cluster_that_loses_a_worker_gives_the_same_draws(model, reference, monkeypatch, tmp_path):
    distributed = pytest.importorskip("distributed")
    advance, marker, sent = driver.advance, tmp_path / "killed", []

    def die_once(*arguments):
        if not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return advance(*arguments)

    monkeypatch.setattr(driver, "advance", die_once)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster):
        monkeypatch.setattr(driver.Job, "__getstate__", lambda job: sent.append(1) or vars(job), raising=False)
        with joblib.parallel_config("dask"):
            result = model.fit(**SHORT)
    assert marker.exists()
    assert len(sent) == 1
    assert_same_draws(result, reference)
