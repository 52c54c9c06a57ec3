"""Tables and fits between Python and an R that rpy2 embeds."""

import importlib.util
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from base_data import base_table
from numpy.testing import assert_allclose, assert_array_equal

import pacmim
import pacmim.r

pytestmark = pytest.mark.skipif(
    not (shutil.which("R") and importlib.util.find_spec("rpy2")), reason="needs R, and rpy2 from the `r` extra"
)


@pytest.fixture(scope="module")
def r():
    from rpy2 import robjects

    pacmim.r.attach()
    pacmim.r.to_r(base_table().astype({"g": "category"}), "base")
    return robjects.r


def test_a_data_frame_keeps_its_factors_and_missing_values(r):
    r("""awkward <- data.frame(
        count = c(1L, NA, 3L), flag = c(TRUE, NA, FALSE), text = c("NA", NA, "gr\\u00f6\\u00dfe"), x = c(pi, NA, Inf),
        size = ordered(c("lo", NA, "hi"), c("lo", "mid", "hi")), day = as.Date("2020-01-01") + c(0, NA, 2),
        whole = 1:3, row.names = c("a", "b", "c"))""")
    expected = pd.DataFrame(
        {
            "count": [1, np.nan, 3],
            "flag": pd.array([True, None, False], "boolean"),
            "text": ["NA", None, "größe"],
            "x": [np.pi, np.nan, np.inf],
            "size": pd.Categorical(["lo", None, "hi"], ["lo", "mid", "hi"], ordered=True),
            "day": pd.to_datetime(["2020-01-01", None, "2020-01-03"]).as_unit("s"),
            "whole": [1, 2, 3],
        },
        ["a", "b", "c"],
    )
    table = pacmim.r.from_r("awkward")
    pd.testing.assert_frame_equal(table.assign(day=table.day.dt.as_unit("s")), expected)
    pacmim.r.to_r(table, "back")
    assert r("isTRUE(all.equal(transform(back, day = as.Date(day)), awkward, tolerance = 0))")[0]


def test_the_classes_take_r_objects(r):
    r("gappy <- transform(base, count = replace(as.integer(9 * x3), 1, NA), flag = replace(x4 > 0, 2, NA))")
    r("gappy$g[3] <- NA")
    model = pacmim.MultiIndex.from_formula("y ~ .", r("gappy"))
    assert_array_equal(model.exog, pacmim.MultiIndex.from_formula("y ~ .", r("na.omit(gappy)")).exog)
    assert len(model.endog) == 197 and "g[T.mid]" in model.exog_names
    arrays = pacmim.MultiIndex(r("gappy$count"), r("as.matrix(base[2:4])"), groups=r("gappy$g"), missing="drop")
    assert_array_equal(arrays.exog, base_table().iloc[:, 1:4].drop([0, 2]))


def test_a_python_fit_works_in_r(r):
    table = base_table()
    res = pacmim.MultiIndex.from_formula("y ~ np.exp(x1) + x2 + g", table).fit("map", rng=0)
    pacmim.r.to_r(res, "fit")
    assert_array_equal(r("predict(fit, base[1:5, 8:1])"), res.predict(table[:5]))
    assert r("format(summary(fit))")[0].startswith("Multi-index regression: y ~ np.exp(x1)")


def test_an_r_fit_works_in_python(r):
    r("fit <- pacmim(y ~ x1 + x2 + x3, base, linear = ~g, offset = x4, method = 'map', seed = 0)")
    res = pacmim.r.from_r("fit")
    assert_array_equal(res.params, r("coef(fit)"))
    assert_allclose(res.predict(base_table().iloc[:5, ::-1]), r("predict(fit, base[1:5, ])"))


def test_a_fit_passes_through_a_notebook_cell_and_back(r):
    from IPython.core.interactiveshell import InteractiveShell

    shell = InteractiveShell.instance()
    shell.run_line_magic("load_ext", "rpy2.ipython")
    pacmim.r.attach()
    shell.run_cell_magic("R", "-o fit -o base", "fit <- pacmim(y ~ exp(x1) + x2, base, method = 'map', seed = 0)")
    assert shell.user_ns["fit"].nobs == len(shell.user_ns["base"]) == 200
    shell.user_ns["own"] = pacmim.MultiIndex.from_formula("y ~ x1", base_table()).fit("map", rng=0)
    shell.run_cell_magic("R", "-i back=fit -i own", "same <- identical(back, fit); rows <- nobs(own)")
    assert r("same")[0] and r("rows")[0] == 200


def test_an_active_converter_changes_nothing(r):
    from rpy2.robjects import default_converter, pandas2ri

    with (default_converter + pandas2ri.converter).context():
        r("fit <- pacmim(y ~ x1 + x2, base, method = 'map', seed = 0); NULL")
        assert pacmim.r.from_r("fit").nobs == 200


def test_an_error_reaches_r_as_a_condition(r):
    message = r("tryCatch(pacmim(y ~ ., base, dim = 2.5), pacmim_input_error = conditionMessage)")[0]
    assert message.startswith("dim must be a whole number")


def test_the_examples_of_the_manual_run(r):
    page = (Path(__file__).parents[2] / "docs" / "r.md").read_text()
    examples = re.findall(r"```(r|python)\n(.*?)```", page.partition("## Fit a model")[2], re.DOTALL)
    scope = {}
    for language, code in examples:
        r(code) if language == "r" else exec(code, scope)
    assert scope["res"].nobs == 32 and r("nobs(back)")[0] == 150
