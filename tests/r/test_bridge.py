"""The Python half of the bridge, which needs no R."""

import re
from pathlib import Path

import pytest

import pacmim
from pacmim._bridge.wording import in_r_terms


def test_both_packages_have_one_version():
    description = (Path(__file__).parents[2] / "R" / "DESCRIPTION").read_text()
    assert re.search(r"^Version: (.*)", description, re.MULTILINE)[1] == pacmim.__version__


@pytest.mark.parametrize(
    ("python", "r"),
    [
        ("see res.diagnostics: run res = res.extend(1000)", "see diagnostics(fit): run fit <- extend(fit, 1000)"),
        ("n_jobs must be a number, not None", "cores must be a number, not NULL"),
        ("the fit's rng and the user's n_jobs", "the fit's seed and the user's cores"),
        ("column 'rng' has the level 'None'", "column 'rng' has the level 'None'"),
        ("column 'res.x' is constant", "column 'res.x' is constant"),
        ("consider family='binomial'.", 'consider family = "binomial".'),
    ],
)
def test_advice_is_reworded_and_users_names_are_not(python, r):
    assert in_r_terms(python) == r
