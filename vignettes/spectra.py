# %% [markdown]
# # Fat from a spectrum
#
# A spectrometer records the absorbance of 200 samples at 60 wavelengths. The table is simulated. Fat has a narrow peak
# at 930 nm and water a wide one at 970 nm, scattering shifts and tilts each whole curve, and fat's peak grows ever more
# slowly with its amount.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import pacmim

rng, n, nm = np.random.default_rng(0), 200, np.arange(870, 1050, 3)
fat, water = rng.uniform(2, 45, n), rng.uniform(40, 75, n)
absorbance = (
    np.outer(0.3 * np.log1p(fat / 25), np.exp(-(((nm - 930) / 12) ** 2)))
    + np.outer(0.01 * water, np.exp(-(((nm - 970) / 40) ** 2)))
    + rng.normal(3, 0.4, (n, 1))
    + np.outer(rng.normal(0, 0.002, n), nm - 960)
    + rng.normal(0, 0.01, (n, len(nm)))
)
samples = pd.DataFrame(absorbance, columns=[f"nm{each}" for each in nm]).assign(fat=fat + rng.normal(0, 1, n))
train, test = samples[:150], samples[150:]

# %% [markdown]
# Neighbouring wavelengths are almost the same column, so no single one can be selected. Smooth weights use their order
# instead, and the posterior learns how rough the weights are and how many indices there are.

# %%
res = pacmim.MultiIndex.from_formula('fat ~ index(matches("^nm"), weights="smooth", name="spectrum")', train).fit(rng=0)
print(res.summary())

# %% [markdown]
# The summary moves every wavelength to its own quartile, which is mostly a shift of the whole curve. For a spectrum,
# read the weights and the predictions instead.
#
# ## The weights and the link
#
# The weights rise at fat's peak, and fall on both sides to cancel water and scattering.

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(9.5, 3.4), layout="constrained")
res.plot_weights(ax=left)
res.plot_link(ax=right)
plt.show()

# %% [markdown]
# ## New samples
#
# The laboratory's own error is 1, which no method can beat.

# %%
print(res.score(test).round(2))
