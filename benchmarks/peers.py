"""The peers, each on one thread."""

import subprocess
import tempfile
from pathlib import Path

import lightgbm
import numpy as np
from stochtree import BARTModel


def bart(X, y, seed):
    """stochtree's defaults: one chain of 100 draws."""
    model = BARTModel()
    model.sample(X, y, general_params={"num_threads": 1, "random_seed": seed})
    return model


def long_bart(X, y, seed, rows):
    """Four chains of 1,000 draws after 500 discarded: the fitted values of these rows, as (rows, chains, draws)."""
    model = BARTModel()
    options = {"num_threads": 1, "random_seed": seed, "num_chains": 4}
    model.sample(X, y, num_gfr=4, num_burnin=500, num_mcmc=1000, general_params=options)
    return model.y_hat_train[rows].reshape(len(rows), 4, -1)


def boosting(X, y, seed, **loss):
    """LightGBM, stopped after 50 rounds without gain on a fifth of the rows."""
    is_held = np.random.default_rng(seed).permutation(len(y)) % 5 == 0
    options = {"objective": "regression", "learning_rate": 0.05, "num_threads": 1, "verbose": -1} | loss
    training = lightgbm.Dataset(X[~is_held], y[~is_held])
    held = [lightgbm.Dataset(X[is_held], y[is_held], reference=training)]
    return lightgbm.train(options, training, 3000, held, callbacks=[lightgbm.early_stopping(50, verbose=False)])


_PPR = """
files <- commandArgs(TRUE); train <- read.table(files[1]); test <- as.matrix(read.table(files[2]))
X <- as.matrix(train[-1]); d <- as.integer(files[3])
time <- system.time(fit <- ppr(X, train[[1]], nterms = d, max.terms = d + 3, sm.method = "gcvspline"))
cat(time[[1]] + time[[2]], predict(fit, test))
"""


def projection_pursuit(X, y, X_test, dim):
    """R's ppr, told the true number of indices: its predictions and CPU seconds."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("ppr.R", "train", "test")]
        files[0].write_text(_PPR)
        np.savetxt(files[1], np.column_stack([y, X]), "%.8g")
        np.savetxt(files[2], X_test, "%.8g")
        numbers = np.array(subprocess.check_output(["Rscript", *files, str(dim)], text=True).split(), float)
    return numbers[1:], numbers[0]
