"""The Python half of the bridge, which needs no R."""

import ast
import re
from pathlib import Path

import pytest

import pacmim
from pacmim._base.messages import Message, Term
from pacmim._bridge.wording import in_r_terms


def test_both_packages_have_one_version():
    description = (Path(__file__).parents[2] / "R" / "DESCRIPTION").read_text()
    assert re.search(r"^Version: (.*)", description, re.MULTILINE)[1] == pacmim.__version__


@pytest.mark.parametrize(
    ("python", "r"),
    [
        (Message("run ", Term("res.extend(9)", "extend(fit, 9)")), "run extend(fit, 9)"),
        (Message(Term("n_jobs"), " must be a number, not ", Term("None")), "cores must be a number, not NULL"),
        (Message("pass ", Term("offset="), " or ", Term("missing='drop'")), "pass `offset` or na.action = na.omit"),
        (Message("column 'rng' needs ", Term("family='None'")), "column 'rng' needs family = \"None\""),
        ("rng is constant", "rng is constant"),
    ],
)
def test_terms_are_reworded_and_users_names_are_not(python, r):
    assert in_r_terms(python) == r


def plain_words(call):
    """The literal text of a call's arguments, outside its terms."""
    for node in ast.iter_child_nodes(call):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        elif not (isinstance(node, ast.Call) and ast.unparse(node.func) == "Term"):
            yield from plain_words(node)


def test_no_message_shows_python_code_outside_a_term():
    code = re.compile(r"\bres\.\w|\w=['\"]|\b(None|True|False|rng|n_jobs|re_form)\b")
    calls = [
        (path.name, call)
        for path in Path(pacmim.__file__).parent.rglob("*.py")
        for call in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(call, ast.Call) and ast.unparse(call.func) in ("ValueError", "TypeError", "warn", "Message")
    ]
    assert len(calls) > 100
    assert {(name, text) for name, call in calls for text in plain_words(call) if code.search(text)} == set()
