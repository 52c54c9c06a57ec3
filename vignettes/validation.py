# %% [markdown]
# # Validate a prognostic model
#
# A model of recurrence is made in one hospital and tried in another. Both cohorts are simulated. The second hospital's
# patients are younger, and at equal covariates their hazard is 1.4 times as high, which the model cannot know.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import pacmim

rng = np.random.default_rng(0)


def cohort(n, age, hazard):
    table = pd.DataFrame({"age": rng.normal(age, 10, n), "nodes": rng.geometric(0.3, n) - 1})
    table[["size", "marker"]] = rng.uniform([8, 0], [50, 5], (n, 2))
    risk = 0.7 * np.log1p(table.nodes) + 0.9 * np.log(table["size"] / 25) - 0.02 * (table.age - 55)
    recurrence, end = rng.exponential(20 / (hazard * np.exp(risk))), rng.uniform(3, 12, n)
    return table.assign(years=np.minimum(recurrence, end), recurred=recurrence < end)


first, second = cohort(700, age=58, hazard=1), cohort(600, age=53, hazard=1.4)
model = pacmim.MultiIndex.from_formula("Surv(years, recurred) ~ .", first)
res = model.fit(rng=0)

# %% [markdown]
# Internal validation repeats the whole fit without each fold. The Brier score and the ratio of observed to expected are
# of the risk by five years.

# %%
print(model.cross_validate(3, times=5, rng=0, method="map").scores.round(3))

# %% [markdown]
# Do the other columns add to the count of nodes? `difference` is in log predictive density.

# %%
nodes = pacmim.MultiIndex.from_formula("Surv(years, recurred) ~ nodes", first).fit(rng=0)
print(pacmim.compare(full=res, nodes_alone=nodes).round(1))

# %% [markdown]
# In the second hospital the model ranks patients about as well. But more recur than it expects.

# %%
print(res.score(second, times=5).round(3))

# %% [markdown]
# On the left each of the first cohort is predicted from the others. On the right the points lie above the diagonal: the
# risks would need raising before they were quoted to the second hospital's patients.

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3.6), layout="constrained")
res.plot_calibration(bins=5, times=5, ax=left)
res.plot_calibration(second, bins=5, times=5, ax=right)
plt.show()
