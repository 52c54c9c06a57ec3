"""R equals Python for every family, fitted in every way."""

import importlib.util
import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pacmim
import pacmim.r

pytestmark = [
    pytest.mark.skipif(
        not (shutil.which("R") and importlib.util.find_spec("rpy2")), reason="needs R, and rpy2 from the `r` extra"
    ),
    pytest.mark.filterwarnings("ignore"),
]

RESPONSES = {
    "amount": ["auto", "gaussian", "student", "gamma"],
    "yes": ["binomial"],
    "visits": ["poisson", "negbinomial"],
    "grade": ["ordinal", "multinomial"],
    "Surv(amount, yes)": ["cox", "weibull"],
}
#: R's arguments, and Python's.
WAYS = [
    ('method = "map"', {}),
    ("groups = g", {"groups": "g"}),
    ("weights = count", {"weights": "count"}),
    ("freq_weights = count", {"freq_weights": "count"}),
    ("sample_weights = share", {"sample_weights": "share"}),
    ("offset = share", {"offset": "share"}),
    ("keep = ~ t", {"keep": "t"}),
    ("na.action = na.pass", {"missing": "impute"}),
]


@pytest.fixture(scope="module")
def table():
    rng, n = np.random.default_rng(0), 60
    table = pd.DataFrame({"x": rng.normal(size=n), "t": np.arange(n) % 2, "g": np.arange(n) // 6})
    table = table.assign(count=rng.integers(1, 3, n), share=rng.uniform(0.5, 1, n), yes=rng.integers(0, 2, n))
    table = table.assign(amount=rng.gamma(2, np.exp(table.x / 2)), visits=rng.poisson(np.exp(table.x / 2)))
    return table.assign(grade=rng.integers(0, 3, n), holed=table.x.mask(table.index % 9 == 0))


@pytest.mark.parametrize(("response", "family"), [(y, each) for y, families in RESPONSES.items() for each in families])
def test_r_equals_python(table, response, family):
    from rpy2.robjects import r

    pacmim.r.attach()
    pacmim.r.to_r(table, "crossed")
    r("library(survival)")
    for words, options in WAYS:
        formula = f"{response} ~ {'holed' if 'missing' in options else 'x'} + t"
        schedule = {"chains": 1, "draws": 10, "warmup": 5} if options else {}
        given = "".join(f"{name} = {value}, " for name, value in schedule.items())
        r(
            f"fit <- suppressWarnings(pacmim({formula}, crossed, family = '{family}', dim = 1, "
            f"{words}, {given}seed = 1))"
        )
        model = pacmim.MultiIndex.from_formula(formula, table, family=family, dim=1, **options)
        expected = model.fit("mcmc" if options else "map", rng=1, **schedule).average_prediction()
        found = np.array(r("as.matrix(suppressWarnings(average_prediction(fit))[c('estimate', 'se')])"))
        assert_allclose(found, expected[["estimate", "se"]], rtol=1e-9, err_msg=words)
