import numpy as np
import pytest

from pacmim._model.scaling import Scaling


def scaled(X, blocks=None):
    none = np.empty((len(X), 0))
    scaling = Scaling.of(X, np.arange(X.shape[1]) if blocks is None else np.array(blocks), none, True)
    return scaling, scaling.columns(X, none)


def test_a_factor_s_columns_do_not_depend_on_its_baseline():
    dummies = np.eye(4)[np.random.default_rng(0).choice(4, 200, p=[0.6, 0.2, 0.15, 0.05])]
    first, last, full = (scaled(X, [0] * X.shape[1])[1].values for X in (dummies[:, 1:], dummies[:, :3], dummies))
    np.testing.assert_allclose(first, last, atol=1e-10)
    np.testing.assert_allclose(first, full, atol=1e-10)
    np.testing.assert_allclose(first @ first.T / 200, np.eye(3) / 3, atol=1e-10)


def test_only_skewed_columns_get_a_second_form_and_it_is_their_logarithm():
    rng = np.random.default_rng(0)
    logs = rng.normal(size=2000)
    X = np.column_stack([rng.standard_t(3, 2000), np.ones(2000), 7 * np.exp(logs), -np.exp(logs), logs > 2])
    scaling, columns = scaled(X)
    assert scaling.skewed.tolist() == [2, 3]
    assert columns.transformed_form.tolist() == [0, 4, 5, 3]
    np.testing.assert_allclose(columns.values[4:], np.outer([1, -1], (logs - logs.mean()) / logs.std()), atol=1e-10)


@pytest.mark.parametrize("side", [1, -1])
def test_the_second_form_stays_finite_and_rising_outside_the_data(side):
    scaling, _ = scaled(side * np.random.default_rng(0).lognormal(size=(500, 1)))
    values = scaling.features(np.linspace(-1e3, 1e3, 2001)[:, None], True)[:, 0]
    assert (np.diff(values) > 0).all()


def test_near_copies_stay_so_on_their_second_scale_as_their_skew_sets_in():
    normal = np.random.default_rng(0).normal(size=300)
    scaling, columns = scaled(np.exp(np.outer(normal, np.linspace(0.01, 0.6, 200))))
    assert 0 < len(scaling.skewed) < 200
    steps = np.diff(columns.transformed, axis=0).std(axis=1)
    assert steps.max() < 0.05


def test_a_lean_that_is_only_rounding_leaves_a_column_as_it_is():
    """The deciles lean by just what it takes, so that a logarithm may start 1e15 standard deviations away."""
    values = np.interp(np.linspace(0, 1, 1001), [0, 0.1, 0.5, 0.9, 1], [0, 0.1, 1.05, 2.1, 9])
    for unit in (0.1, 0.3, 0.7, 1, 1.1, 3):
        scaling, columns = scaled(unit * values[:, None])
        np.testing.assert_allclose(columns.transformed, columns.on_scale(False), atol=1e-9)
        assert not len(scaling.clearly_skewed)


def test_the_origin_leaves_zero_gradually():
    values = np.random.default_rng(0).lognormal(size=300)
    scaling, columns = scaled(values[:, None] + np.linspace(0, 1, 400))
    origins = scaling.log_shifts[0]
    assert origins[0] == pytest.approx(0, abs=1e-12) and origins[-1] > 0.5
    assert np.diff(columns.transformed, axis=0).std(axis=1).max() < 0.02
