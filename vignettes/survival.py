# %% [markdown]
# # Survival
#
# A simulated trial, so that the truth is known. The drug multiplies the hazard by 0.6. The hazard also rises with age
# and with a marker, but only once their sum is above average. Two more columns do nothing. `dim=1` asks for one risk
# score.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import pacmim

rng, n = np.random.default_rng(0), 500
trial = pd.DataFrame({"arm": rng.choice(["control", "drug"], n), "age": rng.normal(60, 10, n)})
trial[["marker", "weight", "pulse"]] = rng.normal([0, 75, 70], [1, 12, 9], (n, 3))
frailty = np.logaddexp(0, 2 * ((trial.age - 60) / 10 + trial.marker)) / 2
death = 8 * (rng.exponential(size=n) / (np.exp(frailty) * np.where(trial.arm == "drug", 0.6, 1))) ** (1 / 1.3)
end = rng.uniform(3, 10, n)
trial = trial.assign(years=np.minimum(death, end), died=death < end)

res = pacmim.MultiIndex.from_formula("Surv(years, died) ~ .", trial, keep=["arm"], dim=1).fit(rng=0)
print(res.summary())

# %% [markdown]
# `Surv` chose the Cox family. Ask for the treatment's effect on the scale that readers need: the risk of death by a
# given time, the years of life gained by then, or the log hazard ratio, whose true value is -0.51.

# %%
drug, control = {"arm": "drug"}, {"arm": "control"}
print(res.contrast(drug, control, which="risk", times=[2, 5]).round(3).to_string(index=False))
print(res.contrast(drug, control, which="rmst", times=5).round(3).to_string(index=False))
print(res.contrast(drug, control, which="linear").to_frame().T.round(3).to_string(index=False))

# %% [markdown]
# On the left is survival had everyone been in one arm. On the right is the log relative hazard along the index.

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(9.6, 3.4), layout="constrained")
res.plot_prediction(["arm"], which="survival", times=np.linspace(0, 8, 33), ax=left)
res.plot_link(ax=right)
plt.show()
