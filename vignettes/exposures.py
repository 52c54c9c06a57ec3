# %% [markdown]
# # Exposures with confounders
#
# Six blood measurements were taken from each of 442 people with diabetes, and the disease's progression was scored a
# year later (Efron, Hastie, Johnstone and Tibshirani, 2004; the table ships with scikit-learn). The measurements are
# correlated and may act together, so they go into the indices. Age, sex, body mass and blood pressure are
# confounders: `linear=` keeps them in every model, and `.` then leaves them out.

# %%
import matplotlib.pyplot as plt
import pandas as pd
from sklearn.datasets import load_diabetes

import pacmim

names = ["cholesterol", "ldl", "hdl", "total_over_hdl", "log_triglycerides", "glucose"]
patients = load_diabetes(as_frame=True, scaled=False).frame
patients.columns = ["age", "sex", "bmi", "bp", *names, "progression"]

model = pacmim.MultiIndex.from_formula("progression ~ .", patients, linear="age + C(sex) + bmi + bp")
res = model.fit(rng=0)
print(res.summary())

# %% [markdown]
# ## Which exposures matter
#
# The four cholesterol columns carry much the same information, so they share their probability. Ask about them
# together.

# %%
sets = {"any cholesterol": names[:4], "triglycerides": "log_triglycerides", "glucose": "glucose"}
print(res.joint_inclusion(sets)[["any", "any_mcse"]].round(3))

# %% [markdown]
# ## The shape of each effect
#
# An accumulated local effect moves each patient only a little way from their own value, so it stays near the data
# even when exposures are correlated.

# %%
figure, axes = plt.subplots(1, 3, figsize=(10, 3.2), sharey=True, layout="constrained")
for name, ax in zip(["log_triglycerides", "hdl", "glucose"], axes, strict=True):
    res.plot_effect(name, ax=ax)
plt.show()

# %% [markdown]
# ## The mixture as a whole
#
# A contrast sets several exposures at once, and averages over the patients' own confounders. Here all six go together
# from their medians to another quantile. HDL falls as the others rise, so it takes the opposite quantile.


# %%
def profile(q):
    return res.quantiles(q) | res.quantiles(1 - q, "hdl")


contrasts = pd.DataFrame({q: res.contrast(profile(q), profile(0.5)) for q in (0.1, 0.25, 0.75, 0.9)}).T
print(contrasts.round(2))

# %% [markdown]
# These are associations, adjusted for four confounders. To read them as causes needs assumptions that the table
# cannot check.
