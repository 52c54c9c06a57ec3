# %% [markdown]
# # From a table to a paper
#
# Did richer voters favour Dole over Clinton in 1996, among voters with the same politics? The table has 944 respondents
# to the American National Election Studies, and ships with statsmodels. `income` is a band from 1 to 24, and voters
# rate their own politics and Clinton's from 1 (very liberal) to 7 (very conservative).
#
# ## Fit
#
# The question is about income, so `keep` leaves its effect unshrunk. `dim=1` lets the columns act through one score,
# with a link of any shape.

# %%
import matplotlib.pyplot as plt
import pandas as pd
from statsmodels.datasets import anes96

import pacmim

voters = anes96.load_pandas().data.rename(columns={"selfLR": "own", "ClinLR": "clinton"})
voters["politics"] = pd.cut(voters.own, [0, 3, 4, 7], labels=["liberal", "moderate", "conservative"])

model = pacmim.MultiIndex.from_formula("vote ~ income + own + clinton", voters, family="binomial", keep="income", dim=1)
res = model.fit(rng=0)
print(res.summary())

# %% [markdown]
# ## The table
#
# Set everyone's income to its upper quartile, then to its lower one, and compare the shares who vote for Dole. `by`
# does so within groups, and may name a column that is not in the model.

# %%
high, low = res.quantiles(0.75, "income"), res.quantiles(0.25, "income")


def column(comparison, scale, form):
    options = {"new": voters, "comparison": comparison}
    everyone = res.contrast(high, low, **options).to_frame("everyone").T
    rows = pd.concat([res.contrast(high, low, by="politics", **options).set_index("politics"), everyone])
    return [form.format(*ends) for ends in scale * rows[["estimate", "lower", "upper"]].to_numpy()]


table = pd.DataFrame(
    {
        "Difference, points": column("difference", 100, "{:.1f} ({:.1f} to {:.1f})"),
        "Odds ratio": column("odds_ratio", 1, "{:.2f} ({:.2f} to {:.2f})"),
    },
    [*voters.politics.cat.categories, "everyone"],
)
print(table.to_string())

# %% [markdown]
# The intervals are 95% credible ones. `table.to_latex()` gives the manuscript's table, and `res.summary().as_latex()`
# one for its appendix.
#
# ## The figure

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(9.6, 3.6), layout="constrained")
res.plot_prediction(["income"], new=voters, by="politics", ax=left)
res.plot_prediction(["own", "clinton"], ax=right)
left.set(xlabel="Income band", ylabel="Share voting for Dole")
right.set(xlabel="Own politics", ylabel="Rating of Clinton")
plt.show()

# %% [markdown]
# ## The methods section
#
# Say that the model was a Bayesian single-index logistic regression with income kept, that the effects are averages
# over the respondents, and that the chains converged. These are associations, and need not be causes.

# %%
print(res.diagnostics.agg({"r_hat": "max", "ess_bulk": "min"}).round(2).to_string())
