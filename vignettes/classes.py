# %% [markdown]
# # Classes
#
# ## Unordered
#
# Who travels by air, train, bus or car? The table has 210 trips between Sydney, Canberra and Melbourne (Greene and
# Hensher, 1997), and ships with statsmodels. Predictions are probabilities, with a column for each class.

# %%
import matplotlib.pyplot as plt
import pandas as pd
from statsmodels.datasets import anes96, modechoice

import pacmim

trips = modechoice.load_pandas().data.query("choice == 1").rename(columns={"hinc": "income", "psize": "party"})
trips["mode"] = trips["mode"].map({1: "air", 2: "train", 3: "bus", 4: "car"})
res = pacmim.MultiIndex.from_formula("mode ~ income + party", trips, family="multinomial", dim=2).fit(rng=0)
print(res.predict({"income": [10, 60], "party": 1}).round(2))

# %% [markdown]
# Each effect has a row for each class, and a variable's changes sum to 0.

# %%
print(res.effects("income").round(2).to_string(index=False))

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
res.plot_prediction(["income"], ax=left)
ordered.plot_prediction(["selfLR"], ax=right)
plt.show()
