"""Runs vignettes, and writes each as NAME.md with its output and pictures.

    python vignettes/render.py [--check] [NAME ...]

A vignette is a script in cells: "# %% [markdown]" starts one of commented prose, and "# %%" one of code. A warning, or
a fit that has not converged, is an error. With --check nothing is kept.
"""

import argparse
import io
import re
import tempfile
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

import matplotlib
import matplotlib.pyplot as plt

import pacmim

HERE = Path(__file__).parent
SCRIPTS = sorted(path for path in HERE.glob("*.py") if path.name != "render.py")
OUTPUT = re.compile(r"```text\n.*?```", re.DOTALL)


def cells(script):
    """Whether each is prose, and its text."""
    _, *parts = re.split(r"^# %%(.*)\n", script.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return [("[markdown]" in kind, text.strip()) for kind, text in zip(parts[::2], parts[1::2], strict=True)]


def render(script, folder):
    """Returns the path of the page that it writes in `folder`."""
    matplotlib.use("agg")
    blocks, scope, pictures = [], {"__name__": "__main__"}, 0
    for is_prose, text in cells(script):
        if is_prose:
            blocks.append(re.sub(r"^# ?", "", text, flags=re.MULTILINE))
            continue
        blocks.append(f"```python\n{text}\n```")
        if output := run(compile(text, script.name, "exec"), scope):
            blocks.append(f"```text\n{output}\n```")
        for figure in map(plt.figure, plt.get_fignums()):
            pictures += 1
            picture = f"figures/{script.stem}{pictures}.png"
            (folder / "figures").mkdir(exist_ok=True)
            figure.savefig(folder / picture, dpi=100)
            plt.close(figure)
            blocks.append(f"![Figure {pictures}]({picture})")
    blocks.append(f"`python vignettes/render.py {script.stem}` makes this page from [{script.name}]({script.name}).")
    page = folder / f"{script.stem}.md"
    page.write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
    return page


def run(code, scope):
    """What a cell prints."""
    with redirect_stdout(io.StringIO()) as output, warnings.catch_warnings(action="error"), patch.object(plt, "show"):
        exec(code, scope)
    for name, value in scope.items():
        if isinstance(value, pacmim.MultiIndexResults) and not value.converged:
            raise RuntimeError(f"{name} in {code.co_filename} has not converged:\n{value.convergence}")
    return output.getvalue().rstrip()


def copy_summary(page, readme):
    """The README shows the quick start's first output."""
    summary = OUTPUT.search(page.read_text("utf-8"))[0]
    readme.write_text(OUTPUT.sub(lambda _: summary, readme.read_text("utf-8"), count=1), "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--check", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for script in [HERE / f"{name}.py" for name in options.names] or SCRIPTS:
            print(render(script, Path(scratch) if options.check else HERE).name)
    if not options.check:
        copy_summary(HERE / "quickstart.md", HERE.parent / "README.md")
