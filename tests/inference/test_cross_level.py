"""A variable that describes groups may change their slopes. Its effect then rests on the groups, not on the rows."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from base_data import quick_fit
from numpy.testing import assert_allclose

from pacmim import MultiIndex
from pacmim._storage.archive import dumps, loads


def growth(seed):
    rng = np.random.default_rng(seed)
    time, animal = np.tile(np.r_[0:21:2, 21], 50), np.arange(50).repeat(12)
    diet = np.digitize(animal, [20, 35])
    rate = np.array([6.3, 8.6, 11.4])[diet] + 3.3 * rng.normal(size=50)[animal]
    weight = 41 + rate * time * (0.6 + time / 50) + (2 + time / 2) * rng.normal(size=600)
    return pd.DataFrame({"weight": weight, "time": time, "diet": np.array(list("abc"))[diet], "animal": animal})


@pytest.mark.parametrize("seed", [1, 6])
def test_its_effect_is_that_of_a_comparison_of_the_groups(seed):
    table = growth(seed)
    res = quick_fit(MultiIndex.from_formula("weight ~ time + diet + (1 + time | animal)", table))
    assert res.background_share > 0
    means = smf.ols("weight ~ diet", table.groupby(["animal", "diet"], as_index=False).weight.mean()).fit()
    contrast = res.contrast({"diet": "c"}, {"diet": "a"})
    for estimate, se in (res.effects("diet").iloc[-1][["change", "se"]], contrast[["estimate", "se"]]):
        assert abs(estimate - means.params.iloc[-1]) < 0.6 * means.bse.iloc[-1]
        assert se == pytest.approx(means.bse.iloc[-1], rel=0.3)
    assert_allclose(loads(dumps(res)).predict(table), res.predict(table))
