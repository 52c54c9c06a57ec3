"""Design matrices that R has built."""

import numpy as np
import pytest
from base_data import base_table
from numpy.testing import assert_allclose, assert_array_equal

from pacmim._data import ReadyMatrix, from_ready

COLUMNS = ["x1", "I(x1^2)", "poly1", "poly2", "glo", "gmid", "x1:glo", "x1:gmid"]
TERMS = ["x1", "I(x1^2)", "poly", "poly", "g", "g", "x1:g", "x1:g"]


def design(table):
    x1, lo, mid = table.x1, table.g == "lo", table.g == "mid"
    return np.column_stack([x1, x1**2, table.x2, table.x2**2, lo, mid, x1 * lo, x1 * mid])


def dataset(table, values):
    return from_ready(table.y.to_numpy(), ReadyMatrix(design(table), COLUMNS, TERMS, {"g", "x1:g"}, values))


def test_a_variable_moves_in_every_term_that_has_it():
    table = base_table()
    data = dataset(table, {"g": table.g.astype("category"), "poly": table.x2, "I(x1^2)": table.x1})
    assert_array_equal(data.X, design(table))
    assert_array_equal(data.observations().blocks, [0, 1, 2, 3, 4, 4, 5, 5])
    assert list(data.variables) == ["x1", "x2", "g"]
    moved = data.rows_at(np.arange(200), {"x1": table.x1[7], "g": data.variables["g"].code("mid")})
    assert_allclose(moved.X, design(table.assign(x1=table.x1[7], g="mid")))
    assert_array_equal(data.rows(design(table)[:3]).X, design(table)[:3])


def test_without_values_each_column_is_a_variable():
    table = base_table()
    data = dataset(table, {})
    assert_array_equal(data.X, design(table))
    assert list(data.variables) == COLUMNS[:6]


def test_two_variables_of_one_name_are_refused():
    table = base_table()
    with pytest.raises(ValueError, match="two different columns named 'x1'"):
        dataset(table, {"poly": table.x2.rename("x1")})
