# %% [markdown]
# # Survival as it is practised
#
# Two simulated studies, with what real ones have: a treatment that starts late, hospitals that differ, a competing
# cause, and an effect that changes with time.
#
# ## A treatment that starts late
#
# Patients in three hospitals wait for a transplant, which does nothing here. Only those who live long enough get one.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import pacmim

rng, n = np.random.default_rng(0), 300
patients = pd.DataFrame({"hospital": rng.choice(list("ABC"), n), "age": rng.normal(50, 10, n)})
rate = patients.hospital.map({"A": 0.3, "B": 0.5, "C": 0.9}) * np.exp(0.05 * (patients.age - 50))
death, wait = rng.exponential(1 / rate), rng.exponential(1.5, n)
patients = patients.assign(stop=np.minimum(death, 5), died=death < 5, transplant=1 * (wait < np.minimum(death, 5)))

# %% [markdown]
# With one row for each patient, the transplant gets the credit for surviving the wait. The remedy is a row for each
# spell: one until the transplant, and one that starts there. `strata()` gives each hospital its own baseline hazard.

# %%
has = patients.transplant == 1
before = patients.assign(start=0.0, stop=patients.stop.mask(has, wait), died=patients.died & ~has, transplant=0)
spells = pd.concat([before, patients.assign(start=wait)[has]], ignore_index=True)

for response, table in ("Surv(stop, died)", patients), ("Surv(start, stop, died)", spells):
    model = pacmim.MultiIndex.from_formula(f"{response} ~ age + strata(hospital)", table, linear="transplant")
    ratio = model.fit("map", rng=0).hazard_ratio({"transplant": 1}, {"transplant": 0})
    print(f"{response:24} hazard ratio {ratio.estimate:.2f} [{ratio.lower:.2f}, {ratio.upper:.2f}]")

# %% [markdown]
# ## Competing causes, and hazards that cross
#
# In a trial, surgery raises the hazard of death from the disease at first, and lowers it later. Older patients also
# die of other causes. A `cause` of labels asks for competing risks.

# %%
n = 500
trial = pd.DataFrame({"surgery": rng.integers(0, 2, n), "age": rng.normal(65, 8, n)})
times = pd.DataFrame(
    {
        "disease": np.where(trial.surgery, 12 * rng.weibull(0.6, n), 5 * rng.weibull(1.6, n)),
        "other": rng.exponential(15 * np.exp(-0.1 * (trial.age - 65))),
        "censored": rng.uniform(5, 10, n),
    }
)
trial = trial.assign(years=times.min(axis=1), cause=times.idxmin(axis=1))

res = pacmim.MultiIndex.from_formula("Surv(years, cause) ~ surgery + age", trial, keep="surgery", dim=1).fit(rng=0)
print(res.time_varying_probs.round(2))

# %% [markdown]
# The fit found that surgery's effect changes with time, so no single hazard ratio describes it. For the disease, the
# true ones at these times are 2.2, 0.55 and 0.22; for other causes they are 1.

# %%
surgery, none = {"surgery": 1}, {"surgery": 0}
print(res.hazard_ratio(surgery, none, times=[0.5, 2, 5]).round(2).to_string(index=False))

# %% [markdown]
# What a patient needs is the risk: each cause's cumulative incidence, had everyone been in one arm.

# %%
print(res.contrast(surgery, none, which="risk", times=[1, 6]).round(2).to_string(index=False))
res.plot_prediction(["surgery"], which="risk", times=np.linspace(0, 7, 29))
plt.show()
