"""Saved and pickled fits, today's and those of every earlier format."""

import io
import json
import pickle
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from base_data import quick_fit
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import pacmim
from pacmim._model.priors import stored_priors
from pacmim._storage.archive import FORMAT_VERSION, dumps, loads

FIXTURES = Path(__file__).parents[1] / "fixtures"
STORED = sorted(path for path in FIXTURES.glob("format*/*") if path.suffix in (".pacmim", ".pickle"))

pytestmark = pytest.mark.filterwarnings("ignore::pacmim.ConvergenceWarning")


def test_every_format_has_fixtures():
    assert {path.parent.name for path in STORED} == {f"format{number + 1}" for number in range(FORMAT_VERSION)}


@pytest.mark.filterwarnings("ignore:.*outside the training range")
@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_stored_fits_open_predict_and_run_on(path):
    recorded = json.loads(path.with_name("expected.json").read_text())
    new, expected = pd.DataFrame(recorded["new"]), recorded["fits"][path.stem]
    res = pacmim.load(path) if path.suffix == ".pacmim" else pickle.loads(path.read_bytes())
    assert_allclose(res.predict(new), expected["predicted"], rtol=1e-8)
    blocks = res._fit.log_densities(slice(None), res._fit.draws(10**4), "marginal")
    assert np.hstack([each for _, each in blocks]).mean() == pytest.approx(expected["log_likelihood"], rel=1e-8)
    assert len(res.fittedvalues) == (300 if path.stem in ("steps", "curves") else 60)
    assert f"n {res.nobs:g}" in str(res.summary())
    if res.method == "mcmc":
        longer = res.extend(8, n_jobs=1)
        assert len(longer.trace) == 2 * len(res.trace)
        assert np.std(np.ravel(longer.fittedvalues - res.fittedvalues)) < np.std(np.ravel(res.resid))


@pytest.mark.parametrize(
    ("name", "of_dim", "of_scales"), [("auto", -72.7932396, 6.14927088), ("binomial", -127.936494, 36.8956253)]
)
def test_format_1_is_extended_under_its_own_prior(name, of_dim, of_scales):
    """It stored no tables. Whoever changes the default prior must keep these for it."""
    priors = stored_priors(
        pacmim.load(FIXTURES / "format1" / f"{name}.pacmim").extend(1)._fit.posterior.continuation["priors"]
    )
    of_shapes = priors.shape_probs @ np.arange(priors.shape_probs.shape[1])
    found = priors.log_dim.sum(), priors.scales @ priors.scale_probs, priors.log_support[0, 1:].sum(), *of_shapes
    assert_allclose([*found, priors.fixed_variance], [of_dim, of_scales, -10.9204559, 4.09760727, 1.74431085, 100])


@pytest.fixture(scope="module")
def first_release():
    pytest.importorskip("pandas", minversion="3")  # they hold its tables, which an older pandas cannot read
    return pickle.loads((FIXTURES / "pickles" / "format1.pickle").read_bytes())


def names_in(pickled):
    """The modules of pacmim that a pickle names."""
    named = set()

    class Watcher(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(module)
            return super().find_class(module, name)

    Watcher(io.BytesIO(pickled)).load()
    return {module for module in named if module.startswith("pacmim")}


@pytest.mark.parametrize("again", [False, True], ids=["as stored", "pickled again"])
def test_pickles_of_the_first_release_open(first_release, again):
    held = {name: pickle.loads(pickled) for name, pickled in first_release["held"].items()}
    held = pickle.loads(pickle.dumps(held)) if again else held
    table = pd.DataFrame(first_release["table"])
    X = table[["a", "b", "c"]]
    res = held["model"].fit("map", rng=0)
    assert len(res.random_effects) == 6
    assert res.predict(table).corr(table.y) > 0.9
    assert held["model of arrays"].fit("map", rng=0).family == "quantile"
    assert held["Hermite model"].fit(rng=0).loadings.equals(pacmim.HermiteIndex(table.y, X).fit(rng=0).loadings)
    assert (held["prior"], held["family"]) == (pacmim.Prior(base=3), pacmim.Quantile(0.8))
    assert held["Steffen's prior"] == pacmim.SteffenPrior("fourier", radius=50)
    assert_allclose(held["prediction"].summary_frame()["mean"], first_release["prediction"])
    assert len(held["marginal effects"].summary_frame()) == len(first_release["marginal effects"])
    assert str(held["summary"]) == first_release["summary"]
    assert held["leave-one-out"].elpd == first_release["elpd"]
    assert held["stability"].dim.sum() == pytest.approx(1)
    assert held["bound"].name in str(held["bound"])
    assert np.isfinite(held["certificate"].predictor.predict(X, rng=0)).all()
    assert_allclose(held["expansion"].coefficients, pacmim.bounds.hermite_expansion(np.tanh).coefficients)
    assert_allclose(held["regressor"].predict(X[:3]), first_release["regressor"])
    assert held["regressor"].get_params()["background"] is False
    assert isinstance(held["warning"], pacmim.ConvergenceWarning)


def test_new_pickles_name_public_modules_alone(first_release):
    named = {name: names_in(pickle.dumps(pickle.loads(old))) for name, old in first_release["held"].items()}
    assert {name: modules for name, modules in named.items() if any("._" in each for each in modules)} == {}


def test_a_model_with_a_local_function_goes_to_a_worker(table):
    cloudpickle = pytest.importorskip("cloudpickle")

    def cube(x):
        return x**3

    model = pacmim.MultiIndex.from_formula("y ~ cube(x1)", table)
    assert_array_equal(pickle.loads(cloudpickle.dumps(model)).exog, model.exog)


def test_saving_over_a_link_keeps_it_and_the_permissions(searched, tmp_path):
    (file := tmp_path / "fit").touch(0o600)
    (link := tmp_path / "link").symlink_to(file)
    searched.save(link)
    assert link.is_symlink()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert pacmim.load(file).params.equals(searched.params)


OPEN_ELSEWHERE = """
import pickle, sys
import numpy, pandas, pacmim
new = pandas.read_pickle("new")
with open("pickled", "rb") as file:
    numpy.save("predicted", [pacmim.load("saved").predict(new), pickle.load(file).predict(new)])
"""


def test_a_new_process_predicts_the_same(table, tmp_path):
    table["y"] += table.g == "lo"
    res = quick_fit(pacmim.MultiIndex.from_formula("y ~ np.exp(x1) + center(x2) + C(g)", table), draws=20)
    res.save(tmp_path / "saved")
    (tmp_path / "pickled").write_bytes(pickle.dumps(res))
    table.head().to_pickle(tmp_path / "new")
    subprocess.run([sys.executable, "-c", OPEN_ELSEWHERE], cwd=tmp_path, check=True)
    assert_array_equal(np.load(tmp_path / "predicted.npy"), [res.predict(table.head())] * 2)


def test_a_loaded_fit_runs_on_as_the_original_would(sampled, tmp_path):
    sampled.save(tmp_path / "fit")
    assert_frame_equal(pacmim.load(tmp_path / "fit").extend(10).trace, sampled.extend(10).trace, check_exact=True)


def test_uncompressed_bytes_hold_the_same_fit(searched):
    plain = dumps(searched, compress=False)
    assert len(plain) > len(dumps(searched))
    assert loads(plain).bse.equals(searched.bse)


def test_a_prediction_can_be_pickled(searched, table):
    prediction = searched.get_prediction(table.head())
    assert_frame_equal(pickle.loads(pickle.dumps(prediction)).summary_frame(), prediction.summary_frame())


@pytest.mark.parametrize("kept", [0, 0.5, 0.999])
def test_a_truncated_file(searched, tmp_path, kept):
    searched.save(path := tmp_path / "fit")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ValueError, match="truncated or damaged"):
        pacmim.load(path)


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "fit", "w") as archive:
        archive.writestr("header.json", json.dumps({"version": FORMAT_VERSION + 1, "kind": "MultiIndexResults"}))
    with pytest.raises(ValueError, match="upgrade"):
        pacmim.load(tmp_path / "fit")


def test_a_refused_save_leaves_the_old_file(searched, table, tmp_path):
    def cube(x):
        return x**3

    searched.save(tmp_path / "fit")
    with pytest.raises(ValueError, match="'cube', which another process could not import"):
        pacmim.MultiIndex.from_formula("y ~ cube(x1)", table).fit("map", rng=0).save(tmp_path / "fit")
    assert [path.name for path in tmp_path.iterdir()] == ["fit"]
    assert pacmim.load(tmp_path / "fit").params.equals(searched.params)
