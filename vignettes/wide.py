# %% [markdown]
# # More columns than rows
#
# A real table never says which of its columns are false leads, so this page adds some that are known to be. It takes
# 300 of the 442 diabetes patients of Efron, Hastie, Johnstone and Tibshirani (2004), which ship with scikit-learn, and
# hides their 10 measurements among 490 decoys: copies of those columns, shuffled among the patients.
#
# The default prior leaves room for an index that holds every column. With so weak a signal, chains pass slowly between
# that and the sparse ones, and do not converge. `sparsity=3` says that only a few columns are expected to matter, and
# `dim=1` that they act together.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LassoCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pacmim

real, progression = load_diabetes(as_frame=True, return_X_y=True, scaled=False)
rng = np.random.default_rng(0)
decoys = pd.DataFrame({f"decoy{k}": rng.permutation(real.iloc[:, k % 10]) for k in range(490)})
X, y = real.join(decoys), progression

res = pacmim.MultiIndex(y[:300], X[:300], dim=1, prior=pacmim.Prior(sparsity=3)).fit(rng=0)
print(res.summary())

# %% [markdown]
# Body mass (`bmi`) and triglycerides (`s5`) stand out. No decoy does, and nor do the weaker real columns.
#
# ## Against the lasso, on the other 142 patients

# %%
lasso = make_pipeline(StandardScaler(), LassoCV(alphas=np.geomspace(40, 1, 20))).fit(X[:300], y[:300])
for name, fit, chosen in [("pacmim", res, res.inclusion_probs > 0.5), ("lasso", lasso, lasso[-1].coef_ != 0)]:
    r2 = 1 - np.mean((y[300:] - fit.predict(X[300:])) ** 2) / y[300:].var()
    print(f"{name}: R2 {r2:.2f}, {sum(chosen[:10])} real columns and {sum(chosen[10:])} decoys chosen")

bands = res.get_prediction(X[300:]).summary_frame(alpha=0.1)
print(f"90% prediction intervals cover {y[300:].between(bands.obs_ci_lower, bands.obs_ci_upper).mean():.0%}")

# %% [markdown]
# ## Would other patients give the same columns?
#
# Inclusion probabilities trust the model and its prior. `stability` searches again on random halves of the rows. Half
# the rows hold less evidence, so its figures are lower; but a match by chance seldom survives it at all.

# %%
stable = res.stability(30, rng=0).selection
print(pd.DataFrame({"inclusion": res.inclusion_probs, "stability": stable}).nlargest(6, "inclusion").round(2))

figure, (left, right) = plt.subplots(1, 2, figsize=(9.6, 3.4), layout="constrained")
res.plot_loadings(columns=8, ax=left)
res.plot_link(ax=right)
plt.show()
