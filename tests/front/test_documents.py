"""The manual's examples and the docstrings' run, and its pages show today's code and names."""

import dataclasses
import doctest
import inspect
import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from threadpoolctl import threadpool_limits

import pacmim
import pacmim.datasets
import pacmim.r
import pacmim.results

ROOT = Path(__file__).parents[2]
RENDER = runpy.run_path(str(ROOT / "vignettes" / "render.py"))
EXAMPLE = re.compile(r"^```python\n(.*?)\n```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if EXAMPLE.search(page.read_text("utf-8")) and page.name != "r.md"  # which needs R; tests/r runs it
]
MODULES = [pacmim, pacmim.results, pacmim.bounds, pacmim.datasets, pacmim.r]
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in MODULES
    for name in [*module.__all__, *(["MultiIndexClassifier", "MultiIndexRegressor"] if module is pacmim else [])]
    if callable(getattr(module, name))
}


def documented():
    """Each public class and function, and the members that pacmim itself gives the classes."""
    for path, value in PUBLIC.items():
        yield path, value
        for owner in value.__mro__ if inspect.isclass(value) else ():
            for name, member in vars(owner).items() if owner.__module__.startswith("pacmim") else ():
                if name[0] != "_" and (inspect.isroutine(member) or isinstance(member, property)):
                    yield f"{path}.{name}", getattr(value, name)


DOCUMENTED = dict(documented())


@pytest.fixture(autouse=True)
def scratch_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    with threadpool_limits(1):  # on a busy machine, idle BLAS threads cost several times the work
        yield
    plt.close("all")


@pytest.mark.parametrize("script", RENDER["SCRIPTS"], ids=lambda script: script.stem)
def test_a_vignettes_page_shows_its_code(script):
    code = [text for is_prose, text in RENDER["cells"](script) if not is_prose]
    assert EXAMPLE.findall(script.with_suffix(".md").read_text("utf-8")) == code, "run vignettes/render.py"


@pytest.mark.parametrize(("code", "error"), [("warnings.warn('x')", UserWarning), ("res = short()", RuntimeError)])
def test_a_vignette_may_neither_warn_nor_leave_a_fit_unconverged(code, error):
    def short():
        sample = pacmim.datasets.draw("single", seed=0)
        with pytest.warns(pacmim.ConvergenceWarning):
            return pacmim.MultiIndex(sample.y, sample.X).fit(chains=2, draws=10, warmup=5, rng=0, n_jobs=1)

    with pytest.raises(error):
        RENDER["run"](compile(f"import warnings; {code}", "cell", "exec"), {"short": short})


@pytest.mark.filterwarnings("ignore::pacmim.ConvergenceWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, monkeypatch):
    for length in ("draws", "warmup"):  # which are all that makes a page slow
        monkeypatch.setitem(pacmim.MultiIndex.fit.__kwdefaults__, length, 40)
    scope = {}
    for number, example in enumerate(EXAMPLE.findall(page.read_text("utf-8")), 1):
        exec(compile(example, f"{page.name}, example {number}", "exec"), scope)
    assert "pacmim" in scope or any("pacmim" in repr(value) for value in scope.values())


@pytest.mark.parametrize("path", [path for path, value in DOCUMENTED.items() if ">>>" in (value.__doc__ or "")])
def test_a_docstrings_example_runs(path):
    example = doctest.DocTestParser().get_doctest(
        inspect.getdoc(DOCUMENTED[path]), {"pacmim": pacmim}, path, None, None
    )
    assert doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS).run(example).failed == 0


def unexplained(value):
    text = inspect.getdoc(value)
    if not text:
        return ["a docstring"]
    if inspect.isclass(value) and not (dataclasses.is_dataclass(value) or inspect.isfunction(value.__init__)):
        return []
    arguments = inspect.signature(value).parameters if callable(value) else ()
    entries = re.findall(r"^\**(\w+(?:, \w+)*)(?: :.*)?$", text, re.MULTILINE)
    explained = {name for entry in entries for name in entry.split(", ")}
    return [name for name in arguments if name[0] != "_" and name not in {"self", *explained}]


def test_every_public_argument_is_explained():
    made_by_pacmim = {"pacmim.MultiIndexResults", "pacmim.HermiteIndexResults", "pacmim.results.Summary"}
    made_by_pacmim |= {"pacmim.bounds.Certificate", "pacmim.bounds.RandomizedPredictor"}
    gaps = {path: unexplained(value) for path, value in DOCUMENTED.items() if path not in made_by_pacmim}
    assert {path: names for path, names in gaps.items() if names} == {}


def test_the_reference_has_every_public_name():
    included = re.findall(r"^::: (\S+)", (ROOT / "docs" / "reference.md").read_text("utf-8"), re.MULTILINE)
    assert [path for path in PUBLIC if path not in included and path.rpartition(".")[0] not in included] == []
