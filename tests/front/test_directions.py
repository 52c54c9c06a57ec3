"""Principal directions, against the gradient of a known function."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from base_data import base_table
from numpy.testing import assert_allclose

from pacmim import MultiIndex


def test_they_are_the_eigenvectors_of_the_true_gradients(two_indices):
    table, found = base_table(300), two_indices.principal_directions(3)
    X, wave = table[[f"x{j}" for j in range(1, 7)]], np.cos(2 * table.x1 + table.x2)
    gradients = np.column_stack([2 * wave, wave, 2 * table.x3, 0 * wave, 0 * wave, 0 * wave]) * X.std(ddof=0).values
    strengths, axes = np.linalg.eigh(gradients.T @ gradients)
    assert list(found.columns) == ["direction", "share", "variable", "estimate", "se", "lower", "upper"]
    assert found.variable.tolist() == ["x1", "x2", "x3", "x4", "x6", "x5"] * 3  # the model's order, without the factor
    for k, rows in list(found.groupby("direction"))[:2]:
        truth, rows = axes[:, -k] * np.sign(max(axes[:, -k], key=abs)), rows.set_index("variable").loc[X.columns]
        assert (np.abs(rows.estimate - truth) <= 4 * rows.se + 1e-9).all()
        assert rows.share.iloc[0] == pytest.approx(strengths[-k] / strengths.sum(), abs=0.03)
        assert np.linalg.norm(rows.estimate) == pytest.approx(1)
    assert ((found.lower <= found.estimate) & (found.estimate <= found.upper)).all()


def test_they_do_not_depend_on_units(table):
    fits = [
        MultiIndex.from_formula("y ~ .", each).fit("map", rng=0) for each in (table, table.assign(x1=1e3 * table.x1))
    ]
    assert_allclose(*(each.principal_directions(1).estimate for each in fits), atol=1e-6)


def test_the_summary_and_the_plot_show_them(sampled):
    assert "Principal direction 1 (100%): 0.9" in str(sampled.summary())
    assert sampled.plot_directions().axes[0].get_xlabel() == "direction 1 (100%)"
    plt.close("all")


def test_misuse(sampled, table):
    with pytest.raises(ValueError, match="count"):
        sampled.principal_directions(0)
    with pytest.raises(ValueError, match="only factors"):
        MultiIndex.from_formula("y ~ g", table).fit("map", rng=0).principal_directions()


def test_a_variable_of_few_values_has_the_slope_to_its_next_value():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=600), np.arange(600) % 3])
    y = X[:, 0] + np.array([0, 2, 2])[X[:, 1].astype(int)] + 0.01 * rng.normal(size=600)
    slopes = np.column_stack([np.ones(600), 2 * (X[:, 1] < 2)]) * X.std(axis=0)
    found = MultiIndex(y, X).fit("map", rng=0).principal_directions(1).estimate
    assert_allclose(found, np.abs(np.linalg.eigh(slopes.T @ slopes)[1][:, -1]), atol=0.05)
