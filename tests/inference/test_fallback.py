"""Where indices alone would mix slowly, a background is taken although it has a little less evidence."""

import numpy as np
import pandas as pd
import pytest
from base_data import quick_fit

from pacmim import MultiIndex


def model(noise=1.0, has_arm=True, **options):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 4)), columns=["a", "b", "idle", "arm"])
    table["arm"] = table.arm > 0 if has_arm else table.arm
    table["y"] = table.a - table.b + table.arm + noise * rng.normal(size=300)
    return MultiIndex.from_formula("y ~ .", table, **options)


@pytest.mark.parametrize("options", [{"noise": 0.1}, {"has_arm": False}, {"background": False}, {"dim": 1}], ids=str)
def test_not_without_noise_ties_and_a_possible_background(options):
    assert quick_fit(model(**options), draws=10).background_share == 0


def test_times_get_one_although_the_search_found_no_index():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"time": rng.exponential(size=200), "event": 1, "grade": rng.integers(0, 6, 200)})
    times = MultiIndex.from_formula("Surv(time, event) ~ grade", table)
    assert times.fit("map", rng=0).dim == 0
    assert quick_fit(times).background_share > 0


def test_it_gives_the_answers_of_the_indices_alone():
    alone, beside = quick_fit(model(background=False)), quick_fit(model(), draws=1000)  # the share mixes slowly
    assert beside.dim == 1 and 0 < beside.background_share < 0.1
    for res in (alone, beside):
        arm = res.contrast({"arm": True}, {"arm": False})
        assert abs(arm.estimate - 1) < 3 * arm.se < 0.5
    assert np.std(beside.fittedvalues - alone.fittedvalues) < 0.2
