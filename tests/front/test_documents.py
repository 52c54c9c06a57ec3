"""Every vignette, and every Python example in the manual, runs."""

import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from threadpoolctl import threadpool_limits

import pacmim

ROOT = Path(__file__).parents[2]
RENDER = runpy.run_path(str(ROOT / "vignettes" / "render.py"))
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if EXAMPLE.search(page.read_text("utf-8")) and page.name != "r.md"  # which needs R; tests/r runs it
]

pytestmark = pytest.mark.filterwarnings("ignore::pacmim.ConvergenceWarning")


@pytest.fixture(autouse=True)
def short_chains_in_a_scratch_folder(monkeypatch, tmp_path):
    """Only the default lengths change, which is all that makes a page slow."""
    monkeypatch.setitem(pacmim.MultiIndex.fit.__kwdefaults__, "draws", 40)
    monkeypatch.setitem(pacmim.MultiIndex.fit.__kwdefaults__, "warmup", 40)
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    with threadpool_limits(1):  # on a busy machine, idle BLAS threads cost several times the work
        yield
    plt.close("all")


@pytest.mark.parametrize("script", RENDER["SCRIPTS"], ids=lambda script: script.stem)
def test_a_vignette_runs_and_its_page_shows_its_code(script, tmp_path):
    page = RENDER["render"](script, tmp_path).read_text("utf-8")
    assert "```text" in page
    assert (tmp_path / "figures" / f"{script.stem}1.png").exists()
    stale = "run vignettes/render.py"
    assert EXAMPLE.findall(script.with_suffix(".md").read_text("utf-8")) == EXAMPLE.findall(page), stale


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page):
    scope = {}
    for number, example in enumerate(EXAMPLE.findall(page.read_text("utf-8")), 1):
        exec(compile(example, f"{page.name}, example {number}", "exec"), scope)
    assert "pacmim" in scope or any("pacmim" in repr(value) for value in scope.values())


def test_the_reference_names_every_public_member():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    members = [name for kind in (pacmim.MultiIndex, pacmim.MultiIndexResults) for name in dir(kind) if name[0] != "_"]
    assert [name for name in [*pacmim.__all__, *members] if not re.search(rf"[`.]{name}\b", reference)] == []
