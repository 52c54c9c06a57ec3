# %% [markdown]
# # Quick start
#
# What goes with a high murder rate? The table has the 50 American states in 2009, from the Statistical Abstract of the
# United States, and ships with statsmodels. `murder` is per 100,000 people, and the other columns are percentages.

# %%
from importlib.util import find_spec

from statsmodels.datasets import statecrime

import pacmim

states = statecrime.load_pandas().data.drop(index="District of Columbia", columns="violent")
res = pacmim.MultiIndex.from_formula("murder ~ .", states).fit(rng=0)
print(res.summary())

# %% [markdown]
# The first table gives the change in the murder rate as each column goes from its lower quartile to its upper one,
# averaged over every number of indices, and the probability that the column is in the model at all. The second gives
# the indices of the most probable number. [Reading a summary](../docs/summary.md) explains each line.
#
# Predictions come with intervals for the mean, and for a new observation.

# %%
print(res.get_prediction(states.loc[["Louisiana", "Ohio", "Utah"]]).summary_frame().round(2).to_string())

# %% [markdown]
# The link shows how the response follows the first index. Plots need matplotlib: `pip install "pacmim[plot]"`.

# %%
if find_spec("matplotlib"):
    import matplotlib.pyplot as plt

    figure, (left, right) = plt.subplots(1, 2, figsize=(9.6, 3.4), layout="constrained")
    res.plot_loadings(ax=left)
    res.plot_link(ax=right)
    plt.show()
