# %% [markdown]
# # Quick start
#
# El Niño warms the sea off Peru around Christmas. How much of December's temperature is known by the end of September,
# and from which months? The table has the mean surface temperature, in degrees Celsius, of each month from 1950 to
# 2010. It comes from NOAA and ships with statsmodels.

# %%
from importlib.util import find_spec

from statsmodels.datasets import elnino

import pacmim

sea = elnino.load_pandas().data.astype({"YEAR": int}).set_index("YEAR").drop(columns=["OCT", "NOV"])
res = pacmim.MultiIndex.from_formula("DEC ~ .", sea).fit(rng=0)
print(res.summary())

# %% [markdown]
# The first table gives the change in December's temperature as each month's goes from its lower quartile to its upper
# one, and the probability that the month is in the model at all. September matters, and once it is known only January
# is likely to add to it. The second table gives the indices of the most probable model.
# [Reading a summary](../docs/summary.md) explains each line.
#
# Predictions come with intervals for the mean and for a new observation. These are a cold year, and the two strongest
# El Niños in the table.

# %%
years = sea.loc[[1975, 1982, 1997]]
print(res.get_prediction(years).summary_frame().assign(observed=years.DEC).round(2).to_string())

# %% [markdown]
# The link shows how the response follows an index. Plots need matplotlib: `pip install matplotlib`.

# %%
if find_spec("matplotlib"):
    import matplotlib.pyplot as plt

    figure, (left, right) = plt.subplots(1, 2, figsize=(9.6, 3.4), layout="constrained")
    res.plot_loadings(ax=left)
    res.plot_link(ax=right)
    plt.show()
