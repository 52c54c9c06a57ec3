"""`load` runs no code from a file, while ordinary formulas open as they are."""

import json
import math
import pickle
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy import log1p
from numpy.testing import assert_array_equal
from scipy import special

import pacmim
from pacmim._inference.sampler.checkpoint import _checksum

pytestmark = pytest.mark.filterwarnings("ignore::pacmim.ConvergenceWarning")
KNOTS, SCORES = [1.5, 2.0], {"a": 0, "b": 2, "women's": 5}
USED_IN_FORMULAS = math, log1p, special


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.uniform(1, 3, 80), "z": rng.uniform(1, 3, 80), "g": np.arange(80) % 8})
    return rows.assign(f=rng.choice(list(SCORES), 80), y=rows.x + rng.uniform(size=80))


def searched(formula, rows, **options):
    return pacmim.MultiIndex.from_formula(formula, rows, family="gaussian", dim=1, **options).fit("map", rng=0)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("np.log(y) ~ np.sqrt(x) + log(z) + log1p(z) + exp10(x / 9) + np.sin(2 * np.pi * x / math.e)", {}),
        ("y ~ I(x**2) + I((x > 2) & (z <= 2)) + np.where(f == 'a', x, -z) + abs(x - 2) + np.clip(z, None, 2)", {}),
        ("y ~ C(f, Treatment('b')) * scale(x) + C(g, contr.sum) + C(np.round(z)) + center(z)", {}),
        ("y ~ poly(x, 2) + bs(z, knots=KNOTS) + cr(x, df=3) + cc(z, df=3) + standardize(x)", {}),
        ("y ~ pd.cut(x, [0, 2, 4], labels=False) + special.expit(z) + np.fmax.reduce([x, z]) + {f.map(SCORES)}", {}),
        ("y ~ x + I(f == \"women's\") + I(f.isin(['a'])) + I(x.between(1, 2).astype(float))", {}),
        ("y ~ x + (scale(x) | g)", {"offset": "np.log(z)", "linear": "np.maximum(z, 2)"}),
    ],
)
def test_ordinary_formulas_open(rows, tmp_path, formula, options):
    (res := searched(formula, rows, **options)).save(tmp_path / "fit")
    assert_array_equal(pacmim.load(tmp_path / "fit").predict(rows[:5]), res.predict(rows[:5]))


@pytest.fixture
def own(tmp_path, monkeypatch):
    """A user's module, which says when it is imported."""
    (tmp_path / "own.py").write_text("print('imported')\ndef cube(x):\n    return x**3\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield __import__("own")
    sys.modules.pop("own", None)


@pytest.mark.parametrize("place", ["predictor", "module", "response", "linear", "offset", "slope", "Hermite", "bound"])
def test_a_users_function_needs_trust(rows, own, tmp_path, capsys, place):
    cube, from_formula = own.cube, pacmim.MultiIndex.from_formula  # noqa: F841
    formula = {"module": "y ~ own.cube(x)", "response": "cube(y) ~ x", "slope": "y ~ x + (cube(z) | g)"}.get(place)
    options = {place: "cube(z)"} if place in ("linear", "offset") else {}
    if place == "Hermite":
        stored = pacmim.HermiteIndex.from_formula("y ~ cube(x) + z", rows).fit(rng=0)
    else:
        model = from_formula(formula or ("y ~ x" if options else "y ~ cube(x)"), rows, family="gaussian", **options)
        stored = model.fit("map", rng=0)
    if place == "bound":
        stored = stored.certify(clip=1, rng=0).predictor
    stored.save(tmp_path / "fit")
    seed = {"rng": 0} if place == "bound" else {}
    assert_array_equal(pickle.loads(pickle.dumps(stored)).predict(rows, **seed), stored.predict(rows, **seed))
    del sys.modules["own"]
    capsys.readouterr()
    with pytest.raises(ValueError, match=r"cube.*trust=True"):
        pacmim.load(tmp_path / "fit")
    assert not capsys.readouterr().out
    assert_array_equal(pacmim.load(tmp_path / "fit", trust=True).predict(rows, **seed), stored.predict(rows, **seed))


@pytest.fixture(scope="module")
def honest(rows, tmp_path_factory):
    searched("y ~ np.sqrt(x)", rows).save(path := tmp_path_factory.mktemp("honest") / "fit")
    return path


@pytest.mark.parametrize(
    ("code", "context", "named"),
    [
        ("I(X + (print('ran') or 0))", {}, "print"),
        ("__import__('os').getpid() + X", {}, "__import__"),
        ("X.__class__", {}, "__class__"),
        ("X.to_csv('ran')", {}, "to_csv"),
        ("X.apply('to_csv', args=('ran',))", {}, "apply"),
        ("X.agg('to_csv', 0, 'ran')", {}, "agg"),
        ("X.map(print)", {}, "print"),
        ("np.save('ran', X)", {}, "np.save"),
        ("np.lib.npyio.DataSource(X)", {}, "np.lib"),
        ("[np][0].log(X)", {}, "np"),
        ("(lambda: print('ran'))() or X", {}, "lambda"),
        ("[print('ran') for _ in X]", {}, "for _ in"),
        ("f'{print(1)}' and X", {}, "print"),
        ("scale(X, **{'ddof': 0})", {}, "ddof"),
        ("scale(X, _state={})", {}, "_state"),
        ("scale(X, '\" + str(print(1)) + \"')", {}, "scale"),
        ("I(X + len('`'))", {}, "`"),
        ("log(X)", {"log": {"module": "builtins", "path": ["print"]}}, "log"),
        ("np.sqrt(X)", {"np": {"module": "this", "path": []}}, "np.sqrt"),
        ("f(X)", {"f": {"module": "numpy", "path": ["load"]}}, "f"),
    ],
)
def test_a_file_that_was_edited(honest, tmp_path, monkeypatch, capsys, code, context, named):
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile(honest) as source, zipfile.ZipFile("fit", "w") as edited:
        header = json.loads(source.read("header.json"))
        expressions = header["payload"]["data"]["exog"]["encoder"]["expressions"]
        expressions |= {"terms": [[code.replace("X", *expressions["names"])]], "context": context}
        for name in source.namelist():
            edited.writestr(name, json.dumps(header) if name == "header.json" else source.read(name))
    with pytest.raises(ValueError, match="trust=True") as error:
        pacmim.load("fit")
    assert named in str(error.value)
    assert not capsys.readouterr().out and [path.name for path in tmp_path.iterdir()] == ["fit"]


class Prints:
    def __reduce__(self):
        return print, ("ran",)


def test_a_checkpoint_is_not_unpickled(rows, tmp_path, capsys):
    model, path = pacmim.MultiIndex.from_formula("y ~ x", rows), tmp_path / "checkpoint"
    options = {"chains": 1, "draws": 5, "warmup": 0, "rng": 0, "checkpoint": path}
    model.fit(**options)
    body = pickle.dumps(Prints())
    path.write_bytes(b"\n".join([*path.read_bytes().split(b"\n")[:2], _checksum(body), body]))
    with pytest.raises(ValueError, match="damaged"):
        model.fit(**options)
    assert not capsys.readouterr().out
