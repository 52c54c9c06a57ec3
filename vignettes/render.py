"""Runs vignettes, and writes each as NAME.md with its output and pictures.

    python vignettes/render.py [NAME ...]

A vignette is a script in cells: "# %% [markdown]" starts one of commented prose, and "# %%" one of code.
"""

import io
import re
import sys
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

import matplotlib
import matplotlib.pyplot as plt

HERE = Path(__file__).parent
SCRIPTS = sorted(path for path in HERE.glob("*.py") if path.name != "render.py")


def render(script, folder=HERE):
    """Returns the path of the page that it writes in `folder`."""
    matplotlib.use("agg")
    _, *cells = re.split(r"^# %%(.*)\n", script.read_text(encoding="utf-8"), flags=re.MULTILINE)
    blocks, scope, pictures = [], {"__name__": "__main__"}, 0
    for kind, text in zip(cells[::2], map(str.strip, cells[1::2]), strict=True):
        if "[markdown]" in kind:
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
    """What a cell prints, with its warnings where they arose."""
    with redirect_stdout(io.StringIO()) as output, warnings.catch_warnings(), patch.object(plt, "show"):
        warnings.showwarning = lambda message, category, *_: print(f"{category.__name__}: {message}")
        exec(code, scope)
    return output.getvalue().rstrip()


if __name__ == "__main__":
    for script in [HERE / f"{name}.py" for name in sys.argv[1:]] or SCRIPTS:
        print(render(script))
