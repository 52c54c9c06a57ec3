"""The interval at the best setting covers the true mean there."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from pacmim import MultiIndex

pytestmark = pytest.mark.filterwarnings("ignore")


def arms(seed, means, method="map"):
    table = pd.DataFrame({"arm": np.arange(240) % len(means), "x": np.random.default_rng(0).normal(size=240)})
    table["y"] = means[table.arm] + np.random.default_rng(seed + 1).normal(size=240)
    model = MultiIndex.from_formula("y ~ x", table.astype({"arm": "category"}), linear="arm", family="gaussian", dim=0)
    return model.fit(method, rng=seed, n_jobs=1)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_best_of_twenty_equal_arms(sign):
    """The interval of a prediction would miss 40% of the time. The right reach is that of the largest of 20 errors."""
    res = arms(0, np.zeros(20), "mcmc")
    best = res.optimize({"x": 0}, maximize=sign > 0).iloc[0]
    reach = best["mean"] - best.mean_ci_lower if sign > 0 else best.mean_ci_upper - best["mean"]
    assert reach / best.mean_se == pytest.approx(norm.ppf(0.975 ** (1 / 20)), abs=0.35)


def test_a_clear_winner_has_the_interval_of_a_prediction():
    res = arms(0, 5.0 * (np.arange(20) == 3), "mcmc")
    best = res.optimize({"x": 0}).iloc[0]
    expected = res.get_prediction({"arm": [3], "x": [0]}).summary_frame().iloc[0, :4]
    np.testing.assert_allclose(best[expected.index].astype(float), expected)


@pytest.mark.parametrize("size", [0.15, 0.4])
def test_a_search_on_a_weak_surface(size):
    """A prediction's interval covers about half the time here."""

    def surface(X):
        return size * (np.sin(2 * X.a) + 0.7 * X.b - 0.6 * (X.c - 0.3) ** 2 + 0.5 * X.a * X.d)

    covered = 0
    for seed in range(16):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.uniform(-1.7, 1.7, (150, 6)), columns=list("abcdef"))
        res = MultiIndex(surface(X) + rng.normal(size=150), X, family="gaussian").fit("map", rng=0, n_jobs=1)
        best = res.optimize(support="rows").iloc[0]
        covered += best.mean_ci_lower <= surface(best) <= best.mean_ci_upper
    assert covered >= 13
