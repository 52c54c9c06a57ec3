# %% [markdown]
# # Classes
#
# ## Unordered
#
# Which of three cultivars is a wine from? The table has the chemistry of 178 Italian wines (Forina and others, from the
# UCI repository), and ships with scikit-learn. Predictions are probabilities, with a column for each class.

# %%
import matplotlib.pyplot as plt
import pandas as pd
from sklearn.datasets import load_wine
from statsmodels.datasets import anes96

import pacmim

wines = load_wine(as_frame=True).frame
wines["cultivar"] = wines.pop("target").map({0: "A", 1: "B", 2: "C"})
res = pacmim.MultiIndex.from_formula("cultivar ~ alcohol + malic_acid", wines, family="multinomial", dim=2).fit(rng=0)
print(res.predict(wines.iloc[[0, 70, 140]]).round(2))

# %% [markdown]
# Each effect has a row for each class, and a variable's changes sum to 0.

# %%
print(res.effects("alcohol").round(2).to_string(index=False))

# %% [markdown]
# ## Ordered
#
# An ordered response needs its order, so give it as an ordered categorical. Here are the parties of 944 respondents to
# the American National Election Studies of 1996, which ship with statsmodels, against their own politics from 1 (very
# liberal) to 7.

# %%
voters = anes96.load_pandas().data
voters["party"] = pd.cut(voters.PID, [-1, 1, 4, 6], labels=["Democrat", "independent", "Republican"])
model = pacmim.MultiIndex.from_formula("party ~ selfLR + income + age", voters, family="ordinal", dim=1)
ordered = model.fit(rng=0)
print(ordered.summary())

figure, (left, right) = plt.subplots(1, 2, figsize=(9.6, 3.4), layout="constrained")
res.plot_prediction(["alcohol"], ax=left)
ordered.plot_prediction(["selfLR"], ax=right)
plt.show()
