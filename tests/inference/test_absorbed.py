"""The search finds an effect that groups' effects could stand in for."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm

from pacmim import MultiIndex

GROUPS, SIZE = 12, 20


def table_of(slope=0.0, treatment=0.0):
    """The groups' own intercepts and slopes are evenly spaced normal quantiles. Each group has five patients."""
    rng, row = np.random.default_rng(0), np.arange(GROUPS * SIZE)
    g, quantiles = row // SIZE, norm.ppf((np.arange(GROUPS) + 0.5) / GROUPS)
    table = pd.DataFrame({"g": g, "patient": row // 4, "t": g % 2, "x": np.tile(np.linspace(-1.7, 1.7, SIZE), GROUPS)})
    table["idle"] = rng.normal(size=len(row))
    f = 0.5 * quantiles[g] + treatment * (table.t - 0.5) + 0.3 * rng.normal(size=len(row))[table.patient]
    table["plain"] = f + rng.normal(size=len(row))
    f += (slope + 0.5 * rng.permutation(quantiles)[g]) * table.x
    return table.assign(y=f + 0.5 * rng.normal(size=len(row)), share=rng.binomial(20, expit(f)) / 20, trials=20)


def effect(formula, table, name, **options):
    row = MultiIndex.from_formula(formula, table, **options).fit("map", rng=0, n_jobs=1).effects(name).iloc[0]
    return row.inclusion, *(row[["change", "se"]] / (row.to - row["from"]))


@pytest.mark.parametrize("family", ["gaussian", "auto"])
@pytest.mark.parametrize("terms", ["(x | g)", "(x || g)", "(x | g) + (1 | patient)"])
def test_a_mean_slope_is_that_of_the_groups_own_lines(terms, family):
    table = table_of(slope=1.5)
    slopes = pd.Series([np.polyfit(own.x, own.y, 1)[0] for _, own in table.groupby("g")])
    inclusion, change, se = effect(f"y ~ x + idle + {terms}", table, "x", family=family)
    assert inclusion == pytest.approx(1, abs=0.01)
    assert change == pytest.approx(slopes.mean(), abs=slopes.sem())
    assert 0.7 < se / slopes.sem() < 1.6


def test_a_mean_slope_of_log_odds():
    assert effect("share ~ x + idle + (x || g)", table_of(slope=1.5), "x", family="binomial", weights="trials")[0] == 1


@pytest.mark.parametrize("terms", ["(1 | g)", "(1 | g / patient)"])
def test_a_treatment_of_whole_groups(terms):
    table = table_of(treatment=3)
    means = table.groupby(["t", "g"]).plain.mean().groupby("t")
    inclusion, change, se = effect(f"plain ~ t + idle + {terms}", table, "t", family="gaussian")
    assert inclusion == 1
    assert change == pytest.approx(means.mean().diff()[1], abs=se)
    assert 0.7 < se / np.hypot(*means.sem()) < 1.6


def test_a_mean_slope_that_is_left_out_has_an_interval():
    table = table_of()
    slopes = pd.Series([np.polyfit(own.x, own.y, 1)[0] for _, own in table.groupby("g")])
    inclusion, _, se = effect("y ~ x + idle + (x | g)", table, "x", family="gaussian")
    assert inclusion == 0
    assert 0.7 < se / slopes.sem() < 1.6
