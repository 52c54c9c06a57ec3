# %% [markdown]
# # A mixture of pollutants
#
# Eight correlated pollutants are measured in 600 people. They are thought to act in the same direction, but nobody
# knows which matter, or whether the effect levels off. The table is simulated, so the answers can be checked: three of
# the pollutants act, with shares 0.5, 0.3 and 0.2, and older people have more of all eight.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import pacmim

rng, n = np.random.default_rng(0), 600
people = pd.DataFrame({"age": rng.uniform(20, 80, n), "male": rng.integers(0, 2, n)})
burden = 0.025 * (people.age - 50) + rng.normal(0, 0.5, n)
for name in ["pcb74", "pcb126", "pcb153", "pcb180", "dioxin1", "dioxin2", "furan1", "furan2"]:
    people[name] = burden + rng.normal(0, 0.75, n)  # on a log scale


def truth(table):
    return 0.15 * np.tanh(0.5 * table.furan1 + 0.3 * table.pcb126 + 0.2 * table.dioxin1) - 0.008 * table.age


people["log_ltl"] = truth(people) + rng.normal(0, 0.12, n)

# %% [markdown]
# `index()` makes the pollutants one block. With positive weights they all push the same way, and the link finds which
# way that is. The mixture is the study's subject, so it is kept.

# %%
formula = 'log_ltl ~ index(matches("pcb|dioxin|furan"), weights="positive", name="pops") + age + male'
res = pacmim.MultiIndex.from_formula(formula, people, keep="pops").fit(rng=0)
print(res.summary())

# %% [markdown]
# ## The overall effect
#
# Every pollutant is set to the same quantile of its own, and compared with all at their medians.

# %%
overall = res.mixture_effect()
at = [truth(people.assign(**res.quantiles(q, "pops"))).mean() for q in overall["quantile"]]
print(overall.assign(truth=np.subtract(at, at[2])).round(3))

# %% [markdown]
# ## Which pollutants carry it
#
# The shares sum to 1. A pollutant with no effect keeps a fair probability, since a small share fits as well as none.

# %%
print(res.index_weights().round(2))

figure, (left, right) = plt.subplots(1, 2, figsize=(9.5, 3.4), layout="constrained")
res.plot_mixture(quantiles=np.linspace(0.1, 0.9, 9), ax=left)
res.plot_weights(ax=right)
plt.show()

# %% [markdown]
# ## Any other change
#
# A setting that names the block reaches each of its columns. Here every concentration is halved.

# %%
print(res.contrast({"pops": lambda x: x - np.log(2)}, {}, by="male").round(3))
