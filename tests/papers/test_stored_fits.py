"""Fits stored by any release open and predict as they did. fixtures/make.py writes those of a new format."""

import json
import pickle
from pathlib import Path

import pandas as pd
import pytest

import pacmim

FILES = sorted((Path(__file__).parent / "fixtures").glob("format*/*.pacmim"))
pytestmark = pytest.mark.filterwarnings("ignore::pacmim.ConvergenceWarning")


def test_every_kind_has_a_fixture():
    assert {path.stem for path in FILES} == {"hermite", "wavelet", "pursuit", "randomised"}


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_fit_predicts_as_it_did(path):
    expected = json.loads((path.parent / "expected.json").read_text())
    new, opened = pd.DataFrame(expected["new"]), pacmim.load(path)
    for fit in (opened, pickle.loads(pickle.dumps(opened))):
        predicted = fit.moments(new)[0] if path.stem == "randomised" else fit.predict(new)
        assert list(predicted) == pytest.approx(expected["predictions"][path.stem], rel=1e-9)
    if path.stem == "wavelet":
        assert len(opened.extend(2, n_jobs=1).trace) == len(opened.trace) + 4
    if path.stem != "randomised":
        assert "index1" in str(opened.summary())
