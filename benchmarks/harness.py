"""What the benchmarks share: resumable measurements, and the tables of docs/benchmarks.md."""

import hashlib
import json
import re
import subprocess
import time
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

ROOT = Path(__file__).resolve().parent.parent
PAGE, CACHE = ROOT / "docs" / "benchmarks.md", ROOT / "build" / "benchmarks"


@cache
def _code_version():
    """The commit, and a digest of any changes to the package or the benchmarks since."""

    def git(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=ROOT)

    added = git("ls-files", "--others", "--exclude-standard", "pacmim", "benchmarks").decode().splitlines()
    changes = git("diff", "HEAD", "pacmim", "benchmarks") + b"".join((ROOT / name).read_bytes() for name in added)
    return git("rev-parse", "--short", "HEAD").decode().strip() + "-" + hashlib.sha256(changes).hexdigest()[:8]


def measure(function, cases):
    """A row for each case, of what `function(*case)` returns. Only a run of the same code is resumed."""
    folder, rows = CACHE / _code_version() / function.__name__, []
    folder.mkdir(parents=True, exist_ok=True)
    for case in cases:
        path = folder / ("-".join(map(str, case)) + ".json")
        if not path.exists():
            with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
                path.write_text(json.dumps(function(*case), default=lambda value: value.tolist()))
            print(function.__name__, *case, flush=True)
        rows.append({"name": case[0], "case": case[-1]} | json.loads(path.read_text()))
    return pd.DataFrame(rows)


def cpu_time(action):
    """The result, and the process's CPU seconds."""
    start = time.process_time()
    result = action()
    return result, time.process_time() - start


def convergence(res):
    """Whether all of a fit has converged, or only its predictions and effects."""
    return (
        "yes" if res.converged else "answers" if res.diagnostics.query("aspect != 'structure'").passed.all() else "no"
    )


def geometric_mean(values):
    return float(np.exp(np.nanmean(np.log(values))))


def publish(name, table, note=""):
    """Replaces the block of this name on the page."""

    def cell(value):
        return ("" if np.isnan(value) else f"{value:.3g}") if isinstance(value, float) else str(value)

    rows = [[table.index.name or "", *table.columns], ["---"] * (table.shape[1] + 1), *table.itertuples()]
    text = "\n".join("| " + " | ".join(map(cell, row)) + " |" for row in rows) + (f"\n\n{note}" if note else "")
    print(text)
    block = re.compile(f"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    page, count = block.subn(lambda _: text + "\n", PAGE.read_text(encoding="utf-8"), count=1)
    assert count, f"{PAGE.name} has no block {name!r}"
    PAGE.write_text(page, encoding="utf-8")
