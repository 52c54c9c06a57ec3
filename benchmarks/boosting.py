"""The default fit beside CatBoost, LightGBM, BART and ridge, on tables with factors, gaps and classes.

python benchmarks/boosting.py FOLDER [peers]

FOLDER/tables.csv has each table's `name` and `kind`. A table has its response first, and last a column `test` that
marks the held rows. pacmim and BART always run. The others' errors are read from FOLDER/peers.csv, which has the
columns `dataset`, `method` and `score`; they run if it lacks them, or with `peers`.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import lightgbm
import numpy as np
import pandas as pd
from harness import cpu_time, geometric_mean, measure, publish
from sklearn import linear_model, model_selection
from stochtree import BARTModel, OutcomeModel

import pacmim

_ODD_ONE = 0.1  # the mean of ratios leaves out a table with a lower log loss, where a ratio says little


class Table(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray
    train: np.ndarray
    classes: int  # 0 for a regression

    @classmethod
    def read(cls, name):
        kind = pd.read_csv(Path(sys.argv[1], "tables.csv"), index_col="name").kind[name]
        rows = pd.read_csv(Path(sys.argv[1], f"{name}.csv"))
        X, y, train = rows.iloc[:, 1:-1], rows.iloc[:, 0], (rows.test == 0).to_numpy()
        if kind == "regression":
            return cls(X, y.to_numpy(float), train, 0)
        return cls(X, pd.factorize(y, sort=True)[0], train, y.nunique())

    @property
    def factors(self):
        return [name for name in self.X if not pd.api.types.is_numeric_dtype(self.X[name])]

    def numbers(self):
        """A column for each level. A gap gets the training median, and an indicator."""
        gaps = self.X.isna().loc[:, self.X.isna().any()].add_suffix("_gap")
        wide = pd.concat([pd.get_dummies(self.X, columns=self.factors), gaps], axis=1).astype(float)
        wide = wide.fillna(wide[self.train].median())
        return wide.loc[:, wide[self.train].std() > 0].to_numpy()

    def error(self, predicted):
        """Of the held rows: the mean squared error over their variance, or the log loss."""
        y, predicted = self.y[~self.train], np.asarray(predicted, float)
        if not self.classes:
            return np.mean((y - predicted) ** 2) / y.var()
        chances = np.column_stack([1 - predicted, predicted]) if predicted.ndim == 1 else predicted
        return -np.log(np.maximum(chances[np.arange(len(y)), y], 1e-6)).mean()


def catboost(table):
    from catboost import CatBoostClassifier, CatBoostRegressor

    X, y, train, classes = table._replace(X=table.X.fillna(dict.fromkeys(table.factors, "gap")))
    kind = CatBoostClassifier if classes else CatBoostRegressor
    model = kind(thread_count=1, random_seed=0, verbose=0, allow_writing_files=False)
    model.fit(X[train], y[train], table.factors)
    return (model.predict_proba if classes else model.predict)(X[~train], thread_count=1)


def boosting(table):
    """The rounds come from early stopping in five folds of the training rows."""
    X, y, train, classes = table._replace(X=table.X.astype(dict.fromkeys(table.factors, "category")))
    options = {"objective": "binary" if classes else "l2"}
    if classes > 2:
        options = {"objective": "multiclass", "num_class": classes}
    options |= {"learning_rate": 0.05, "num_threads": 1, "seed": 0, "verbose": -1}
    stop = [lightgbm.early_stopping(50, verbose=False)]
    curves = lightgbm.cv(options, lightgbm.Dataset(X[train], y[train]), 2000, stratified=classes > 0, callbacks=stop)
    rounds = len(next(iter(curves.values())))
    return lightgbm.train(options, lightgbm.Dataset(X[train], y[train]), rounds).predict(X[~train], num_threads=1)


def bart(table):
    """Probit for two classes. For more, each against the rest, scaled to sum to 1."""
    X, y, train, classes = table._replace(X=table.numbers())
    options = {"random_seed": 0, "num_threads": 1}
    if classes:
        options |= {"outcome_model": OutcomeModel(outcome="binary", link="probit"), "sample_sigma2_global": False}

    def means(target):
        model, scale = BARTModel(), "probability" if classes else "linear"
        model.sample(X[train], target[train], general_params=options)
        return model.predict(X[~train], type="posterior", terms="y_hat", scale=scale).mean(axis=-1)

    if classes <= 2:
        return means(y)
    chances = np.column_stack([means(1 * (y == k)) for k in range(classes)])
    return chances / chances.sum(axis=1, keepdims=True)


def ridge(table):
    X, y, train, classes = table._replace(X=table.numbers())
    X = (X - X[train].mean(axis=0)) / X[train].std(axis=0)
    if not classes:
        return linear_model.RidgeCV(np.logspace(-3, 4, 29)).fit(X[train], y[train]).predict(X[~train])
    model, grid = linear_model.LogisticRegression(max_iter=1000), {"C": np.logspace(-3, 2, 6)}
    search = model_selection.GridSearchCV(model, grid, scoring="neg_log_loss", cv=4)
    return search.fit(X[train], y[train]).predict_proba(X[~train])


PEERS = {"catboost": catboost, "lightgbm": boosting, "bart": bart, "ridge": ridge}


def everyday_peer(name, method):
    table = Table.read(name)
    predicted, seconds = cpu_time(lambda: PEERS[method](table))
    return {"error": table.error(predicted), "seconds": seconds}


def everyday_fit(name):
    X, y, train, classes = table = Table.read(name)
    options = {"family": "binomial" if classes == 2 else "multinomial"} if classes else {}
    options |= {"missing": "impute"} if X.isna().any(axis=None) else {}

    def fit_and_predict():
        model = pacmim.MultiIndex.from_formula("response ~ .", X.assign(response=y)[train], **options)
        return (result := model.fit(rng=0, n_jobs=1)), result.predict(X[~train])

    (result, predicted), seconds = cpu_time(fit_and_predict)
    covered = np.nan
    if not classes:
        lower, upper = result.get_prediction(X[~train]).conf_int(obs=True, alpha=0.1).T
        covered = np.mean((lower <= y[~train]) & (y[~train] <= upper))
    return {
        "score": "log loss" if classes else "MSE / var(y)",
        "error": table.error(predicted),
        "covered": covered,
        "converged": "yes" if result.convergence[["predictions", "effects"]].all() else "no",
        "seconds": seconds,
    }


def peers_of(names):
    """Their errors, as tables by peers, and BART's seconds."""
    path, known = Path(sys.argv[1], "peers.csv"), {}
    if path.exists() and "peers" not in sys.argv[2:]:
        known = pd.read_csv(path).query("method != 'bart'").set_index(["dataset", "method"]).score.to_dict()
    cases = [(name, method) for name in names for method in PEERS if (name, method) not in known]
    runs = measure(everyday_peer, cases).set_index(["name", "case"])
    errors = pd.Series(known | runs.error.to_dict()).unstack().loc[names, list(PEERS)]
    return errors, runs.seconds.xs("bart", level="case")


if __name__ == "__main__":
    pacmim.MultiIndex(np.sin(np.arange(50)), np.arange(50)).fit("map", rng=0)  # imports and tables are not timed
    names = pd.read_csv(Path(sys.argv[1], "tables.csv")).name.tolist()
    fits = measure(everyday_fit, [(name,) for name in names]).set_index("name").drop(columns="case")
    errors, bart_seconds = peers_of(names)
    best = errors.min(axis=1)
    fits.insert(2, "best peer", [f"{best[name]:.3g} ({errors.loc[name].idxmin()})" for name in names])
    fits.insert(3, "/ best peer", fits.error / best)
    fits["time / BART"] = fits.pop("seconds") / bart_seconds
    is_odd = (fits.score == "log loss") & (best < _ODD_ONE)
    without = f", without {', '.join(fits.index[is_odd])}" if is_odd.any() else ""
    note = (
        f"Geometric means: error {geometric_mean(fits['/ best peer'][~is_odd]):.2f} of the best peer's{without}; "
        f"time {geometric_mean(fits['time / BART']):.2g} times BART's."
    )
    publish("boosting", fits.rename_axis("table"), note)
