"""Every public Python function and option has an R counterpart, or a stated reason. This test needs no R."""

import inspect
import re
import tomllib
from pathlib import Path

import pytest

import pacmim

PACKAGE = Path(__file__).parents[2] / "R"
TABLE = tomllib.loads(Path(__file__).with_name("counterparts.toml").read_text())


def r_functions():
    """The arguments of each function that R exports or registers as a method."""
    namespace = (PACKAGE / "NAMESPACE").read_text()
    public = set(re.findall(r"export\((\w+)\)", namespace))
    public |= {f"{generic}.{kind}" for generic, kind in re.findall(r"S3method\((?:\w+::)?(\w+),(\w+)\)", namespace)}
    source = re.sub(r"#.*", "", "".join(path.read_text() for path in (PACKAGE / "R").glob("*.R")))
    signatures = re.findall(r"^([\w.]+) <- function\(((?:[^()]|\([^()]*\))*)\)", source, re.MULTILINE)
    return {
        name: {argument.partition("=")[0].strip() for argument in re.sub(r"\([^()]*\)", "", arguments).split(",")}
        for name, arguments in signatures
        if name in public
    }


def python_names():
    """By owner, the public members: those of both modules, and of each class that has more than settings."""
    owners = {"pacmim": pacmim, "bounds": pacmim.bounds}
    found = {key: {name: getattr(module, name) for name in module.__all__} for key, module in owners.items()}
    del found["pacmim"]["bounds"]
    for name, kind in (found["pacmim"] | found["bounds"]).items():
        if inspect.isclass(kind) and not hasattr(kind, "__dataclass_fields__") and not issubclass(kind, Warning):
            found[name] = {member: getattr(kind, member) for member in dir(kind) if not member.startswith("_")}
    return found


def options(function):
    parameters = inspect.signature(function).parameters.values() if callable(function) else ()
    return [each.name for each in parameters if each.name != "self" and each.kind != each.VAR_KEYWORD]


def has_reason(entry):
    return isinstance(entry, dict) and bool(entry["reason"])


def gaps(names):
    functions = r_functions()
    for owner, members in names.items():
        for name, member in members.items():
            target = TABLE.get(owner, {}).get(name, name)
            if has_reason(target):
                continue
            if target not in functions:
                yield f"{owner}.{name}"
                continue
            for option in options(member):
                entry = TABLE["options"].get(target, {}).get(option, option)
                if not has_reason(entry) and functions[target].isdisjoint({entry, TABLE["renamed"].get(option)}):
                    yield f"{owner}.{name}({option}=)"


def test_everything_public_reaches_r():
    assert list(gaps(python_names())) == [], "give these to R, or a reason in counterparts.toml"


def test_the_table_names_nothing_that_is_gone():
    names = python_names()
    assert [(owner, name) for owner in names for name in TABLE.get(owner, ()) if name not in names[owner]] == []


@pytest.mark.parametrize(
    ("name", "member", "gap"),
    [("novelty", lambda: None, "novelty"), ("effects", lambda self, alpha, novelty: None, "effects(novelty=)")],
)
def test_a_new_function_or_option_is_noticed(name, member, gap):
    assert list(gaps({"MultiIndexResults": {name: member}})) == [f"MultiIndexResults.{gap}"]
