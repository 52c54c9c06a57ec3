"""The search finds structures that defeat simpler ones, on seeds that the benchmarks do not use."""

import numpy as np
import pandas as pd
import pytest

import pacmim
from pacmim import datasets

FAR_BELOW_THE_PEERS = {
    "pursuit": 2e-4,
    "three": 3e-3,
    "wide": 2e-2,
    "hermite3": 5e-3,
    "parity": 2e-2,
    "product": 2e-2,
    "phase_wide": 2e-2,
    "oscillating": 2e-2,
    "dense": 2e-2,
}


@pytest.mark.parametrize("name", FAR_BELOW_THE_PEERS)
def test_scenario(name):
    data = datasets.draw(name, 100)
    result = pacmim.MultiIndex(data.y, data.X).fit("map", rng=0)
    assert result.dim == len(data.W)
    assert datasets.subspace_distance(result.directions.T, data.W) < 0.15
    assert datasets.relative_excess_risk(result.predict(data.X_test), data) < FAR_BELOW_THE_PEERS[name]


@pytest.mark.parametrize(("link", "dim", "rows"), [(np.abs, 1, 150), (np.square, 1, 150), (np.multiply, 2, 250)])
def test_dense_directions_are_found_from_few_rows(link, dim, rows):
    rng = np.random.default_rng(100)
    X, W = rng.normal(size=(rows, 50)), np.linalg.qr(rng.normal(size=(50, dim)))[0].T
    result = pacmim.MultiIndex(link(*W @ X.T) + 0.05 * rng.normal(size=rows), X).fit("map", rng=0)
    assert result.dim == dim
    assert datasets.subspace_distance(result.directions.T, W) < 0.2


def test_dense_starts_find_nothing_in_noise():
    for rng in map(np.random.default_rng, range(5)):
        assert pacmim.MultiIndex(np.abs(rng.normal(size=150)), rng.normal(size=(150, 50))).fit("map", rng=0).dim == 0


def test_twelve_additive_columns_are_all_kept():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (1000, 20))
    y = np.cos((2 + np.arange(12) / 6) * X[:, :12] + np.arange(12)).sum(axis=1) + 0.2 * rng.normal(size=1000)
    probs = pacmim.MultiIndex(y, X).fit("map", rng=0).inclusion_probs
    assert probs.tolist() == [1] * 12 + [0] * 8


@pytest.mark.parametrize("family", ["auto", "student"])
def test_one_gross_outlier_invents_nothing(family):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(300, 10))
    y = np.tanh(X[:, 0] + X[:, 1]) + 0.2 * rng.normal(size=300)
    y[7] += 1e4
    result = pacmim.MultiIndex(y, X, family=family).fit("map", rng=0)
    assert (result.dim, result.inclusion_probs.tolist()) == (1, [1, 1] + [0] * 8)


@pytest.mark.filterwarnings("ignore::pacmim.ConvergenceWarning")
@pytest.mark.parametrize(("p", "dim"), [(1, None), (1, 2), (2, 0), (2, 4), (3, 3)])
def test_any_fixed_dim_is_reached_with_few_columns(p, dim):
    rng = np.random.default_rng(2)
    X = rng.normal(size=(60, p))
    model = pacmim.MultiIndex(np.sin(X[:, 0]) + 0.1 * rng.normal(size=60), X, dim=dim)
    for result in (model.fit("map", rng=0), model.fit(chains=1, draws=20, warmup=10, rng=0)):
        assert result.dim_probs[1 if dim is None else dim] == 1
        assert np.isfinite(result.fittedvalues).all()


def test_a_factor_of_many_levels_gets_an_index_of_its_own():
    rng = np.random.default_rng(3)
    X, level = rng.uniform(-1, 1, (3000, 4)), np.arange(3000) % 100
    y = np.sin(2 * X[:, 0] + X[:, 1]) + rng.normal(size=100)[level] + 0.1 * rng.normal(size=3000)
    table = pd.DataFrame(X, columns=list("abcd")).assign(g=pd.Categorical(level))
    result = pacmim.MultiIndex(y, table).fit("map", rng=0)
    assert result.dim == 2
    assert abs(result.transform().corr().iloc[0, 1]) < 0.7  # not two copies that cancel


def test_an_unknown_scenario_is_refused_by_name():
    with pytest.raises(ValueError, match="not 'triple'"):
        datasets.draw("triple", 0)
