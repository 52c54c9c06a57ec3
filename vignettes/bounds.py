# %% [markdown]
# # What can be guaranteed
#
# The papers' theorems explain why the estimators work as n grows, but at ordinary sizes they promise nothing. A
# certificate does. This page shows both, on the projection-pursuit model of Steffen (2025): 1,600 rows, 10 columns,
# and noise of variance 0.01.

# %%
import matplotlib.pyplot as plt
import numpy as np

import pacmim
from pacmim import bounds, datasets

sample = datasets.draw("pursuit", seed=0)
res = pacmim.MultiIndex(sample.y, sample.X).fit("map", rng=0)

# %% [markdown]
# ## A certificate from held-out rows
#
# It bounds the mean squared error of `predict` on new rows, with each squared error capped at `clip`. Choose the cap
# first: here an error beyond 0.5 counts as 0.5. The bound needs independent rows, and neither a true model nor
# converged chains.

# %%
y_new = sample.f_test + 0.1 * np.random.default_rng(1).standard_normal(len(sample.f_test))
print(res.certify((y_new[:400], sample.X_test[:400]), clip=0.25))

errors = y_new[400:] - res.predict(sample.X_test[400:])
print(f"On 3,600 further rows: {np.minimum(errors**2, 0.25).mean():.4f}")

# %% [markdown]
# ## A certificate from the training rows alone
#
# Without held-out rows, `certify` gives a PAC-Bayes bound. It is about a randomised predictor that comes with the
# certificate, and not about `res.predict`.

# %%
certificate = res.certify(clip=0.25, rng=0)
print(certificate)

errors = y_new - certificate.predictor.predict(sample.X_test, rng=0)
print(f"One of its draws, on 4,000 new rows: {np.minimum(errors**2, 0.25).mean():.4f}")

# %% [markdown]
# ## The oracle inequality
#
# Theorem 1 of Steffen bounds the excess risk. For a regression function within 3 of zero, predicting zero already
# achieves 9, so a bound above that is vacuous. This one is, by a factor of a thousand.

# %%
shape = {"p": 10, "dim": 2, "size": 4, "level": 0, "C": 3, "sigma": 0.1}
print(bounds.oracle_inequality(1600, **shape))
print(f"Rows for a bound of 1: {bounds.sample_size(bounds.oracle_inequality, 1, **shape).value:.1e}")

# %%
rows = np.geomspace(1e3, 1e10, 30)
terms = [bounds.oracle_inequality(n, **shape).terms for n in rows]
figure, ax = plt.subplots(figsize=(6, 3.6), layout="constrained")
for name in ("printed_theorem", "coefficients", "directions", "structure"):
    ax.loglog(rows, [each[name] for each in terms], label=name)
ax.axhline(9, color="black", linestyle=":", label="predicting zero")
ax.set(xlabel="rows", ylabel="excess risk")
ax.legend(frameon=False)
plt.show()

# %% [markdown]
# The theorem is also about one prior and one temperature. `oracle_bound` says when a fit has others, as this one does.

# %%
for assumption, met in res.oracle_bound().assumptions.items():
    print("met    " if met else "not met", assumption)

# %% [markdown]
# ## Recovering a direction
#
# For the link sign(z) and 10 columns, Theorem 10 of Dudeja and Hsu needs about a billion rows. The bound for the
# corrected gradient applies far sooner.

# %%
sign = {"degree": 1, "coefficient": bounds.hermite_expansion(np.sign).coefficients[1], "sup": 1, "sigma": 0.1}
print(bounds.harmonic_bound(100_000, 10, **sign))
print(bounds.corrected_bound(100_000, 10, **sign, delta=0.05))
