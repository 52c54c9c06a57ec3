"""Questions about survival are refused for a variable whose effect changes with time, and for no other."""

import numpy as np
import pandas as pd
import pytest

from pacmim import MultiIndex
from pacmim._results.checks import proportional
from pacmim._results.scale import Scale

pytestmark = pytest.mark.filterwarnings("ignore")


def trial(kind, rows=600, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"t": np.arange(rows) % 2, "x": rng.normal(size=rows), "g": np.arange(rows) // 4})
    table["arm"], table["w"] = np.array(list("abc"))[np.arange(rows) % 3], np.exp(0.7 * rng.normal(size=rows))
    reached = rng.exponential(size=rows) * np.exp(-0.7 * table.x)
    time = {
        "crossing": np.where(table.t, 3 * reached**2, 1.5 * reached**0.5),
        "one level": np.where(table.arm == "c", 3 * reached**2, 1.5 * reached**0.5),
        "a dose": (reached * np.exp(0.7 * table.x)) ** np.exp(0.4 * table.x),
        "slight": reached ** (1 + 0.08 * table.t),
        "proportional": reached * np.exp(-table.t),
        "years": np.ceil(2 * reached * np.exp(-table.t)),
        "frailty": reached * np.exp(-table.t - rng.normal(size=rows)[table.g]),
    }[kind]
    return table.assign(time=np.minimum(time, 4), event=time <= 4)


def best(table, terms="t + x + arm", **options):
    model = MultiIndex.from_formula(f"Surv(time, event) ~ {terms}", table, background=False, **options)
    return model.fit("map", rng=0, n_jobs=1)


def changing(res, which="mean"):
    return proportional.changing_with_time(res._fit, Scale(which), ["t", "x", "arm"])


@pytest.mark.parametrize("options", [{}, {"family": "weibull"}, {"sample_weights": "w"}])
@pytest.mark.parametrize(("kind", "name"), [("crossing", "t"), ("one level", "arm"), ("a dose", "x")])
def test_an_effect_that_changes_is_found(kind, name, options):
    res = best(trial(kind), **options)
    assert changing(res)[0] == name  # its misfit can bend another's effect too
    assert changing(res, "linear") == []
    assert f"the effect of '{name}'" in proportional.concern(res._fit)


@pytest.mark.parametrize(
    ("kind", "terms"), [("proportional", "t + x + arm"), ("years", "t + x + arm"), ("frailty", "t + x + arm + (1 | g)")]
)
def test_proportional_hazards_pass(kind, terms):
    res = best(trial(kind, 2000), terms)
    assert min(proportional.evidence(res._fit, name)[0] for name in ("t", "x", "arm")) > 0.005


def test_a_slight_change_passes_however_sure_it_is():
    table = trial("slight", 40_000).assign(x=lambda rows: rows.x.round(), time=lambda rows: np.ceil(10 * rows.time))
    res = best(table[["t", "x", "time", "event"]].value_counts().rename("n").reset_index(), "t + x", freq_weights="n")
    assert proportional.evidence(res._fit, "t")[0] < 1e-4
    assert changing(res) == []


def test_the_best_setting_is_refused():
    with pytest.raises(ValueError, match=r"not proportional.*'t'"):
        best(trial("crossing")).optimize()
