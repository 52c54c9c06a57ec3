# %% [markdown]
# # Temperature and deaths
#
# Three years of daily deaths in a simulated city. Cold raises the death rate over the next ten days, by 12% if a spell
# at 0 degrees replaces one at 20. Winter raises it too, and so do epidemics that no column records.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.signal import lfilter

import pacmim

rng, day, lag = np.random.default_rng(0), np.arange(1096), np.arange(11)
winter = np.cos(2 * np.pi * (day - 20) / 365.25)
temp = 11 - 10 * winter + lfilter([3.5], [1, -0.6], rng.normal(size=len(day)))
weights = (lag + 0.5) * np.exp(-lag / 2)
felt = np.convolve(temp, weights / weights.sum())[: len(day)]
epidemics = lfilter([0.02], [1, -0.8], rng.normal(size=len(day)))
rate = 300 * 1.12 ** ((20 - felt) / 20) * np.exp(0.06 * winter + epidemics)
city = pd.DataFrame({"date": pd.date_range("2021", periods=len(day)), "temp": temp, "death": rng.poisson(rate)})

# %% [markdown]
# `lags(temp, 10)` is today's temperature and that of the ten days before, with weights that change smoothly. `time=`
# says which rows those are, and lets the noise of nearby days be correlated. As a predictor, `date` is a trend, a
# yearly cycle and the weekday. The subject of the study is kept, so that its overall effect is not shrunk.

# %%
model = pacmim.MultiIndex.from_formula(
    "death ~ lags(temp, 10) + date", city, time="date", family="poisson", keep="temp"
)
res = model.fit(rng=0)
print(res.summary())

# %% [markdown]
# The first ten days have no past, and are dropped. The serial correlation is that of the epidemics.
#
# One cold day's effect on each later day, and the effect of a spell as it goes on:

# %%
_, (left, right) = plt.subplots(1, 2, figsize=(9.6, 3.4), layout="constrained")
res.plot_lags("temp", at=0, reference=20, comparison="ratio", ax=left)
res.plot_lags("temp", at=0, reference=20, comparison="ratio", cumulative=True, ax=right)
plt.show()

# %% [markdown]
# `contrast` gives the effect of a whole spell, or of some of its lags:

# %%
spans = {"lags 0-10": (0, 10), "lags 0-2": (0, 2), "lags 3-10": (3, 10)}
ratios = {name: res.contrast({"temp": 0}, {"temp": 20}, lags=lags, comparison="ratio") for name, lags in spans.items()}
truth = [1.12 ** (weights[first : last + 1].sum() / weights.sum()) for first, last in spans.values()]
print(pd.DataFrame(ratios).T.drop(columns="prob_positive").assign(truth=truth).round(3))
