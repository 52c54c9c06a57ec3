"""What each row carries is read, subset and stored with the rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from pacmim._contract.inputs import Specification
from pacmim._data import Dataset, from_arrays, from_formula
from pacmim._model.copies import written_out

ROW = np.arange(30)
TABLE = pd.DataFrame({"y": 2 + np.sin(ROW), "x": np.cos(ROW), "a": np.array(list("pqr"))[ROW % 3], "b": ROW % 2})
TABLE["event"] = ROW % 5 > 0


def test_a_term_a_name_and_an_array_give_the_same() -> None:
    table = TABLE.drop(columns="b")
    for data in (
        from_formula("Surv(y, event) ~ . + strata(a)", table),
        from_formula("Surv(y, event) ~ .", table, strata="a"),
        from_arrays(table.y, table[["x", "a"]], event=table.event, strata="a"),
        from_arrays(table.y, table[["x"]], event=table.event, strata=table.a.to_numpy()),
    ):
        assert data.columns == ["x"]
        assert data.design.strata.levels == ("p", "q", "r")
        assert_array_equal(data.observations().design.strata.values, ROW % 3)


def test_it_follows_its_rows() -> None:
    table = TABLE.assign(a=TABLE.a.mask(ROW == 0), n=2)
    with pytest.warns(UserWarning, match="'a:b' in 1"):
        data = from_formula("Surv(y, event) ~ x + strata(a, b)", table, freq_weights="n")
    data = Dataset.from_payload(data.to_payload())
    labels = np.array(data.design.strata.levels)[data.design.strata.values]
    assert labels.tolist() == (TABLE.a + ":" + TABLE.b.astype(str))[1:].tolist()
    assert data.take(np.array([0, 6, 1])).design.strata.levels == ("q:1", "r:0")
    copied = written_out(data.observations(), Specification("cox")).design.strata.values
    assert_array_equal(copied, np.repeat(data.design.strata.values, 2))
    new = pd.DataFrame({"x": [0, np.nan, 0], "a": ["r", "p", "z"], "b": 1})
    assert data.rows(new).design.strata.values.tolist() == [5, -1]


@pytest.mark.parametrize(
    ("right", "options", "message"),
    [
        ("x * strata(a)", {}, "term by itself"),
        ("x + strata(x > 0)", {}, "must name columns"),
        ("x + strata(a)", {"strata": "b"}, "cannot be passed as well"),
    ],
)
def test_misuse_is_refused(right: str, options: dict[str, str], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        from_formula(f"Surv(y, event) ~ {right}", TABLE, **options)
