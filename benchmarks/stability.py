"""How far inclusion and effects move under changes that should not matter.

python benchmarks/stability.py FOLDER [TABLE ...], with FOLDER as for real.py.
"""

import sys
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from harness import measure, publish
from real import BEST_PEER

import pacmim

CHANGES = ["another seed", "columns reordered", "one row fewer", "another search"]
MOST_INCLUSION, MOST_EFFECT = 0.15, 0.3


def changed_fit(name, change):
    table = pd.read_csv(Path(sys.argv[1], f"{name}.csv")).dropna().reset_index(drop=True)
    response, *others = table.columns
    if change == "columns reordered":
        table = table[[response, *np.random.default_rng(0).permutation(others)]]
    if change == "one row fewer":
        table = table.drop((table[response] - table[response].median()).abs().idxmin())
    with patch("pacmim._inference.fitting._FIXED_SEED", int(change == "another search")):
        res = pacmim.MultiIndex.from_formula(f"{response} ~ .", table).fit(rng=int(change == "another seed"), n_jobs=1)
    effects = res.effects().sort_values("variable", kind="stable")
    effects["step"] = effects[["from", "to"]].astype(str).agg(" ".join, axis=1)
    converged = res.convergence[["predictions", "effects"]].all()
    return {"converged": converged, "effects": effects[["step", "change", "se", "inclusion"]].to_dict("list")}


def moves(first, second):
    """The largest of an inclusion probability, and of an effect in its errors unless a quartile moved."""
    if not (first.converged and second.converged):
        return np.nan, np.nan
    one, other = pd.DataFrame(first.effects), pd.DataFrame(second.effects)
    scores = (one.change - other.change).abs() / np.maximum(one.se, other.se)
    return (one.inclusion - other.inclusion).abs().max(), scores[one.step == other.step].max()


if __name__ == "__main__":
    names = sys.argv[2:] or list(BEST_PEER.index)
    fits = measure(changed_fit, product(names, ["none", *CHANGES])).set_index(["name", "case"])
    found = np.array([[moves(fits.loc[name, "none"], fits.loc[name, each]) for each in CHANGES] for name in names])
    cells = [["" if np.isnan(pair[0]) else "{:.2f}; {:.2f}".format(*pair) for pair in row] for row in found]
    within, count = (found <= [MOST_INCLUSION, MOST_EFFECT]).sum(axis=(0, 1)), np.isfinite(found[..., 0]).sum()
    note = f"Of {count} pairs, inclusion is within its target in {within[0]}, and the effects in {within[1]}."
    publish("stability", pd.DataFrame(cells, names, CHANGES).rename_axis("table"), note)
