# %% [markdown]
# # Finding a direction from Hermite moments
#
# `HermiteIndex` is for predictors that are close to Gaussian, with many more rows than columns, when every column
# may carry a little of the signal. Here the response depends on one direction among 30 columns, through the third
# Hermite polynomial. That link has no linear and no quadratic part, so a linear model explains next to nothing.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import pacmim
from pacmim import datasets

sample = datasets.draw("hermite3", seed=0)
truth = sample.W[0]
table = pd.DataFrame(sample.X).add_prefix("x").assign(y=sample.y)

model = pacmim.HermiteIndex.from_formula("y ~ .", table)
res = model.fit(rng=0)
print(res.summary())

# %% [markdown]
# The last table is the Hermite spectrum: nearly all the variance is at degree 3. The lowest degree with any is the
# *order of degeneracy*, and it sets how hard the direction is to find.

# %%
index = res.transform().index1.sort_values()
figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3.2), layout="constrained")
left.plot(index, table.y[index.index], ".", markersize=2, alpha=0.5)
left.plot(index, res.fittedvalues[index.index])
left.set(xlabel="index1", ylabel="y")
right.bar(res.spectrum.index, res.spectrum.coefficient, yerr=2 * res.spectrum.se)
right.set(xlabel="degree", ylabel="Hermite coefficient")
plt.show()

# %% [markdown]
# ## The paper's algorithms
#
# The default, `algorithm="auto"`, goes beyond Dudeja and Hsu (2018). Their own algorithms are there by name. An
# overlap of 1 with the true direction is perfect, and a random direction has about 0.15.

# %%
for algorithm, degree in [("ade", 1), ("phd", 2), ("algorithm1", 3), ("algorithm2", 4), ("opt1", 4), ("auto", 4)]:
    direction = model.fit(algorithm, degree=degree, rng=0).directions.index1
    print(f"{algorithm:12}{abs(direction @ truth):.3f}")

# %% [markdown]
# The gradient that the paper prints is biased when the link has energy two degrees below the one in use. The cosine
# has a mean, so at degree 2 the printed steps lead away from the truth, however many rows there are.

# %%
X = np.random.default_rng(0).standard_normal((100_000, 10))
cosine = pacmim.HermiteIndex(np.cos(X[:, 0]), X)
for gradient in ("printed", "corrected"):
    direction = cosine.fit("algorithm1", degree=2, gradient=gradient, rng=0).directions.index1
    print(f"{gradient:12}{abs(direction.x1):.3f}")

# %% [markdown]
# ## Several directions
#
# With `dim=None` the fit chooses their number. These data have two, which interact. The distance between the
# estimated and the true plane runs from 0 to 1.

# %%
sample = datasets.draw("dense", seed=0)
res = pacmim.HermiteIndex(sample.y, sample.X).fit(dim=None, rng=0)
print(f"dim {res.dim}, distance {datasets.subspace_distance(res.directions.T, sample.W):.3f}")

# %% [markdown]
# For sparse directions, or for predictors that are far from Gaussian (the fit warns of those), use `MultiIndex`.
