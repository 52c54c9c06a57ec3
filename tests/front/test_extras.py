"""Plots, ArviZ and scikit-learn, and what happens without them."""

import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import pacmim


def drawn(plot, *arguments, panels=1):
    figure = Figure()
    axes = figure.subplots(1, panels)
    assert plot(*arguments, ax=axes) is figure
    figure.draw_without_rendering()
    return axes


def has_line(ax, x, y):
    return any(len(line.get_xdata()) == len(x) and np.allclose(line.get_data(), [x, y]) for line in ax.lines)


def test_plots_draw_their_tables(two_indices):
    res = two_indices
    curve, levels, link = res.accumulated_effects("x1"), res.accumulated_effects("g"), res.link_curve(2)
    assert has_line(drawn(res.plot_effect, "x1"), curve.value, curve.effect)
    assert has_line(drawn(res.plot_effect, "g"), range(3), levels.effect)
    ax = drawn(res.plot_link, 2)
    assert has_line(ax, link.value, link.link)
    assert has_line(ax, *res.partial_residuals(2).to_numpy().T)
    assert has_line(drawn(res.plot_link, 1, 2), *res.transform().to_numpy().T)
    assert [bar.get_height() for bar in drawn(res.plot_dim).patches] == [0, 0, 1]
    assert has_line(drawn(res.plot_residuals, panels=2)[0], res.fittedvalues, res.resid_quantile)
    assert has_line(drawn(res.plot_trace, panels=3)[0], range(100), res.trace.log_risk[1])
    ax = drawn(res.plot_loadings)
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert_allclose(ax.lines[1].get_xdata(), res.loadings.index1[names])


def test_dollar_signs_in_names_are_not_mathematics(table):
    res = pacmim.MultiIndex.from_formula("y ~ .", table.rename(columns={"x1": r"$ per \q $"})).fit("map", rng=0)
    assert drawn(res.plot_effect, r"$ per \q $").get_xlabel() == r"\$ per \q \$"
    assert drawn(res.plot_loadings).get_yticklabels()[0].get_text() == r"\$ per \q \$"


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:Estimated shape")
def test_arviz_reads_the_export(two_indices):
    import arviz

    data = two_indices.to_arviz()
    assert_allclose(data.posterior["linear"].mean(("chain", "draw")), two_indices.params.iloc[-3:])
    assert data.posterior_predictive["y"].shape == (2, 100, 300)
    theirs = arviz.loo(data, reff=1)
    elpd = theirs.elpd_loo if arviz.__version__.startswith("0.") else theirs.elpd
    assert elpd == pytest.approx(two_indices.loo().elpd, abs=0.5)


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([pacmim.MultiIndexRegressor(method="map", max_dim=2, random_state=0)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([pacmim.MultiIndexClassifier(method="map", random_state=0)])
def test_classifier_checks(estimator, check):
    check(estimator)


def test_estimators_read_factors_and_gaps(table):
    X = table[["x1", "x2", "x3"]].assign(region=(10 * (table.index % 3)).astype("category"))
    y, holed = table.y + np.array([0, 3, -2])[table.index % 3], X.assign(x3=X.x3.mask(X.index < 20))
    regressor = pacmim.MultiIndexRegressor(method="map", missing="impute", random_state=0).fit(holed, y)
    assert regressor.results_.effects("region").change.tolist() == pytest.approx([3, -2], abs=0.1)
    assert regressor.feature_importances_.tolist() == [1, 1, 0, 1]
    assert regressor.score(holed, y) > 0.98
    labels = np.where(y + np.random.default_rng(0).logistic(0, 0.3, 200) > 0, "high", "low")
    assert pacmim.MultiIndexClassifier(method="map", random_state=0).fit(X, labels).score(X, labels) > 0.85


@pytest.mark.filterwarnings("ignore::pacmim.ConvergenceWarning")
def test_a_pipeline_in_a_grid_search(table):
    regressor = pacmim.MultiIndexRegressor(chains=1, draws=20, warmup=20, random_state=0)
    pipeline = make_pipeline(StandardScaler(), regressor).set_output(transform="pandas")
    grid = GridSearchCV(pipeline, {"multiindexregressor__dim": [0, 1]}, cv=2).fit(table.filter(like="x"), table.y)
    assert grid.best_params_ == {"multiindexregressor__dim": 1}
    assert grid.best_score_ > 0.95
    assert grid.best_estimator_[-1].results_.loadings.index1.idxmax() == "x1"


WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(["matplotlib", "sklearn", "arviz", "arviz_stats", "polars", "pyarrow"]))
import numpy as np
import pacmim
print([name for name in ("formulaic", "statsmodels", "joblib", "scipy.stats") if name in sys.modules])
X = np.random.default_rng(0).normal(size=(50, 3))
res = pacmim.MultiIndex(X[:, 0] + X[:, 2], X[:, :2]).fit("map", rng=0)
res.summary()
for call in (res.plot_dim, res.to_arviz, lambda: pacmim.MultiIndexRegressor):
    try:
        call()
    except ImportError as error:
        print(error)
"""


def test_without_extras_the_core_works_and_errors_say_what_to_install():
    run = subprocess.run([sys.executable, "-c", WITHOUT_EXTRAS], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    slow_imports, *errors = run.stdout.splitlines()
    assert slow_imports == "[]"
    assert [error.split("pip install ")[1] for error in errors] == ["matplotlib", "arviz", "scikit-learn"]
