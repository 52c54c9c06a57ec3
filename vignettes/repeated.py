# %% [markdown]
# # Repeated measures
#
# A simulated study of 40 patients, each seen weekly for 8 weeks. Pain falls with time and dose, until it levels
# off. Each patient has their own starting level (standard deviation 1) and their own slope (0.15), which lme4's term
# `(1 + week | patient)` describes. The noise's standard deviation is 0.5.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import pacmim

rng = np.random.default_rng(0)
visits = pd.DataFrame({"patient": np.repeat(range(40), 8), "week": np.tile(range(8), 40)})
visits[["dose", "sleep"]] = rng.uniform([0, 5], [10, 9], (320, 2))
level, slope = rng.normal(0, [1, 0.15], (40, 2))[visits.patient].T
curve = 5 - 2 * np.tanh((visits.week + visits.dose - 6) / 3)
visits["pain"] = curve + level + slope * visits.week + rng.normal(0, 0.5, 320)

formula = "pain ~ week + dose + sleep + (1 + week | patient)"
res = pacmim.MultiIndex.from_formula(formula, visits, family="gaussian").fit(rng=0)
print(res.variance_components().round(2).to_string(index=False))

# %% [markdown]
# `re_form` says whose prediction you want: a typical patient's, or that of the patient whom the row names.

# %%
last = pd.DataFrame({"patient": [3], "week": [7], "dose": [5], "sleep": [7]})
frames = {form: res.get_prediction(last, re_form=form).summary_frame() for form in ("typical", "conditional")}
print(pd.concat(frames).droplevel(1).round(2).to_string())

# %% [markdown]
# Averages over the training rows use each patient's own effects, so they describe these 40. `re_form="marginal"`
# describes the population that they came from, and has a wider interval.

# %%
slopes = {form: res.get_margeff("week", re_form=form).summary_frame() for form in ("conditional", "marginal")}
print(pd.concat(slopes).round(3).to_string())

figure, (left, right) = plt.subplots(1, 2, figsize=(9.6, 3.4), layout="constrained")
res.plot_prediction({"dose": [1, 5, 9], "week": range(8)}, re_form="marginal", ax=left)
own = res.ranef().query("term == 'week'").sort_values("estimate")
right.errorbar(range(40), own.estimate, [own.estimate - own.lower, own.upper - own.estimate], fmt="o", markersize=3)
right.set(xlabel="patient, in order", ylabel="own slope less the typical one")
plt.show()
