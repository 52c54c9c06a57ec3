# %% [markdown]
# # Costs and visits
#
# ## Who goes to the doctor, and how often
#
# The RAND Health Insurance Experiment gave families plans with different shares of the bill. Its table ships with
# statsmodels; here are 800 of its rows. Nearly a third have no visit, so a hurdle models that step by itself.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from statsmodels.datasets import randhie

import pacmim

people = randhie.load_pandas().data.sample(800, random_state=0).rename(columns={"mdvis": "visits", "disea": "illness"})
people["free"] = (people.lncoins == 0).astype(int)
model = pacmim.MultiIndex.from_formula("visits ~ illness", people, linear="free", family="hurdle", dim=1)
res = model.fit(rng=0)

# %% [markdown]
# What does free care do to the mean number of visits, to the chance of none, and to the number among those who go?

# %%
parts = {which: res.contrast({"free": 1}, {"free": 0}, which=which) for which in ("mean", "zero", "positive")}
print(pd.DataFrame(parts).T.round(2))

figure, (left, right) = plt.subplots(1, 2, figsize=(9.6, 3.4), layout="constrained")
res.plot_prediction(["illness"], which="zero", ax=left)
res.plot_prediction(["illness"], which="positive", ax=right)
plt.show()

# %% [markdown]
# ## Costs, in a trial that randomised clinics
#
# These costs are simulated. Half of 30 clinics have a programme that cuts costs by a fifth, and patients are followed
# for different times. A Tweedie has one predictor for the zeros and the amounts, and the offset makes it a yearly rate.

# %%
rng, clinic = np.random.default_rng(0), np.arange(30).repeat(20)
patients = pd.DataFrame({"clinic": clinic, "programme": clinic % 2, "age": rng.uniform(30, 80, 600)})
patients["years"] = rng.uniform(0.5, 2, 600)
rate = np.exp(0.02 * (patients.age - 55) + rng.normal(0, 0.4, 30)[clinic]) * 0.8**patients.programme
patients["cost"] = rng.gamma(rng.poisson(1.5 * rate * patients.years), 400)

# %% [markdown]
# Patients of one clinic are alike, so the trial has 30 units and not 600. `cluster()` widens the interval to match.

# %%
for formula in "cost ~ programme + age", "cost ~ programme + age + cluster(clinic)":
    model = pacmim.MultiIndex.from_formula(formula, patients, family="tweedie", offset="np.log(years)", dim=1)
    ratio = model.fit("map", rng=0).contrast({"programme": 1}, {"programme": 0}, comparison="ratio")
    print(f"{formula:42} {ratio.estimate:.2f} [{ratio.lower:.2f}, {ratio.upper:.2f}]")
