"""How a sweep's cost grows with the number of groups, and what a factor of many levels costs a summary.

python benchmarks/groups.py
"""

import numpy as np
import pandas as pd
from harness import cpu_time, measure, publish

import pacmim

ROWS_PER_GROUP, SWEEPS = 5, 100


def table_of(groups):
    rng, n = np.random.default_rng(0), ROWS_PER_GROUP * groups
    table = pd.DataFrame(rng.uniform(-1, 1, (n, 4)), columns=list("xzuv"))
    table["a"], table["b"] = np.arange(n) % groups, rng.permutation(n) % groups
    effects = rng.normal(0, 0.5, (3, groups))
    own = effects[0, table.a] + effects[1, table.a] * table.x + effects[2, table.b]
    return table.assign(y=np.sin(2 * table.x + table.z) + own + 0.3 * rng.normal(size=n))


def sweep_seconds(terms, groups):
    model = pacmim.MultiIndex.from_formula("y ~ x + z + u + v", table_of(groups), groups=terms or None)
    result = model.fit(chains=1, draws=1, warmup=24, rng=0)
    long, short = (cpu_time(lambda draws=draws: result.extend(draws))[1] for draws in (1 + SWEEPS, 1))
    return (long - short) / SWEEPS


def grouped_sweeps(groups):
    terms = {"none": "", "intercepts": "(1 | a)", "slopes": "(1 + x | a)", "crossed": "(1 | a) + (1 | b)"}
    return {name: sweep_seconds(each, groups) for name, each in terms.items()}


def factor_summary(levels):
    table = table_of(600).assign(a=lambda rows: pd.Categorical(rows.a % levels))
    table["y"] += np.random.default_rng(0).normal(size=levels)[table.a]
    result, seconds = cpu_time(lambda: pacmim.MultiIndex.from_formula("y ~ x + z + u + v + a", table).fit("map", rng=0))
    return {"ratio": cpu_time(result.summary)[1] / seconds}


if __name__ == "__main__":
    seconds = measure(grouped_sweeps, [(100,), (1000,), (10_000,)]).set_index("name").drop(columns="case")
    ratio = measure(factor_summary, [(100,)]).ratio[0]
    note = f"With a factor of 100 levels among the columns, `summary()` of a search costs {ratio:.1f} times the search."
    publish("groups", (seconds / seconds.iloc[0, 0]).rename_axis("groups"), note)
