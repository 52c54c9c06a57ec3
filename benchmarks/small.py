"""The cost of default fits to small tables, over BART's.

python benchmarks/small.py
"""

import io
import subprocess
from itertools import product

import numpy as np
import pandas as pd
import peers
from harness import cpu_time, measure, publish

import pacmim

ROWS, SEEDS = 1000, 3
MODELS = {
    "gaussian": ("y ~ a + b + c + d + e", "gaussian"),
    "ordinal": ("grade ~ a + b + c + d + e", "ordinal"),
    "two responses": ("y + z ~ a + b + c + d + e", "auto"),
    "random slopes": ("sloped ~ a + b + c + d + e + (1 + a | g)", "auto"),
    "ChickWeight": ("weight ~ Time + C(Diet) + (1 + Time | Chick)", "auto"),
}


def simulated(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(ROWS, 5)), columns=list("abcde")).assign(g=np.arange(ROWS) % 50)
    y = np.sin(table.a + table.b) + 0.5 * table.c**2 + 0.5 * rng.normal(size=ROWS)
    z = np.tanh(table.a + table.b) + 0.5 * table.d + 0.5 * rng.normal(size=ROWS)
    intercepts, slopes = rng.normal(0, 0.5, (2, 50))[:, table.g]
    return table.assign(y=y, z=z, grade=pd.qcut(y, 4, labels=False), sloped=y + intercepts + slopes * table.a)


def chick_weight():
    return pd.read_csv(io.BytesIO(subprocess.check_output(["Rscript", "-e", "write.csv(ChickWeight)"])))


def small_fit(name, seed):
    formula, family = MODELS[name]
    table = chick_weight() if name == "ChickWeight" else simulated(seed)
    model = pacmim.MultiIndex.from_formula(formula, table, family=family)
    result, seconds = cpu_time(lambda: model.fit(rng=seed, n_jobs=1))
    bart = cpu_time(lambda: peers.bart(model.exog, model.endog.reshape(len(table), -1)[:, 0], seed))[1]
    answers = result.convergence[["predictions", "effects"]].all()
    return {"seconds": seconds, "ratio": seconds / bart, "answers": answers, "structure": result.converged}


if __name__ == "__main__":
    small_fit("gaussian", 0)  # imports and tables are not timed
    fits = measure(small_fit, product(MODELS, range(SEEDS))).groupby("name", sort=False)
    columns = {
        "median CPU seconds": fits.seconds.median(),
        "median / BART": fits.ratio.median(),
        "worst / BART": fits.ratio.max(),
        f"answers converged, of {SEEDS}": fits.answers.sum(),
        "structure too": fits.structure.sum(),
    }
    publish("small cost", pd.DataFrame(columns).rename_axis("model"))
