"""Fits that several files share. Their chains are short, so tests must hold for any reasonable draws."""

import pytest
from base_data import base_table, quick_fit

import pacmim


@pytest.fixture
def table():
    return base_table()


@pytest.fixture(scope="session")
def sampled():
    return quick_fit(pacmim.MultiIndex.from_formula("y ~ .", base_table()), draws=250)


@pytest.fixture(scope="session")
def searched():
    return pacmim.MultiIndex.from_formula("y ~ .", base_table()).fit("map", rng=0)


@pytest.fixture(scope="session")
def two_indices():
    """y = sin(2 x1 + x2) + x3^2 + 0.5 x5 + [g is lo] + noise, with x5 and g linear."""
    table = base_table(300)
    table["y"] += table.x3**2 + 0.5 * table.x5 + (table.g == "lo")
    return quick_fit(pacmim.MultiIndex.from_formula("y ~ .", table, linear="x5 + g", dim=2))
