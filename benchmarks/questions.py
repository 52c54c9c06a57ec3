"""What each question costs on 20,000 rows, as a share of the fit's CPU time, and its peak memory.

Run: python benchmarks/questions.py.
"""

import tracemalloc

import harness
import numpy as np
import pandas as pd
from scipy.special import expit

import pacmim

ROWS = 20_000
QUESTIONS = {
    "`effects()`": lambda res: res.effects(),
    "`effects(by=)`, 10 levels": lambda res: res.effects(by="site"),
    "`contrast`, a shift": lambda res: res.contrast({"x1": lambda x: x + 0.1}, {}),
    "`get_margeff()`": lambda res: res.get_margeff().summary_frame(),
    "`accumulated_effects(by=)`": lambda res: res.accumulated_effects("x1", by="site"),
    "`average_prediction`, 21 points": lambda res: res.average_prediction(["x1"]),
    "`average_prediction`, 21 by 21": lambda res: res.average_prediction(["x1", "x2"]),
    "`interaction_table()`": lambda res: res.interaction_table(),
    "`principal_directions()`": lambda res: res.principal_directions(),
    "`optimize()`": lambda res: res.optimize(),
    "`summary()`": lambda res: res.summary(),
}


def table_of(name):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (ROWS, 8))
    table = pd.DataFrame(X, columns=[f"x{j}" for j in range(1, 9)]).assign(site=rng.choice(list("abcdefghij"), ROWS))
    mean = np.sin(2 * X[:, 0] + X[:, 1]) * np.exp(X[:, 2]) + 0.5 * X[:, 3] + (table.site < "d")
    return table.assign(y=rng.binomial(1, expit(mean)) if name == "binomial" else mean + rng.normal(0, 0.5, ROWS))


def questions(family, method):
    model = pacmim.MultiIndex.from_formula("y ~ .", table_of(family), family=family)
    res, fitting = harness.cpu_time(lambda: model.fit(method, rng=0, n_jobs=1))
    shares = {name: harness.cpu_time(lambda ask=ask: ask(res))[1] / fitting for name, ask in QUESTIONS.items()}
    tracemalloc.start()
    for ask in QUESTIONS.values():
        ask(res)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return shares | {"The fit, in CPU seconds": fitting, "The most memory of any question, in MB": peak / 1e6}


if __name__ == "__main__":
    found = harness.measure(questions, [("auto", "mcmc"), ("binomial", "mcmc"), ("auto", "map")])
    table = found.drop(columns=["name", "case"]).set_axis(found.name + ", " + found.case).T
    harness.publish("questions", table.rename_axis("Share of the fit"))
