"""An effect changes with time where the data say so, and nowhere else."""

import numpy as np
import pandas as pd
import pytest

from pacmim import MultiIndex
from pacmim._results.checks import proportional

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


KINDS = [("crossing", "t"), ("one level", "arm"), ("a dose", "x")]


@pytest.mark.parametrize("options", [{}, {"sample_weights": "w"}])
@pytest.mark.parametrize(("kind", "name"), KINDS)
def test_an_effect_that_changes_is_found(kind, name, options):
    res = best(trial(kind), **options)
    assert res.time_varying_probs[name] > 0.95
    assert proportional.concern(res._fit) is None
    assert "Effects that change with time" in res.summary().as_text()


@pytest.mark.parametrize("options", [{"proportional": True}, {"family": "weibull"}])
@pytest.mark.parametrize(("kind", "name"), KINDS)
def test_a_fit_that_forbids_it_says_so(kind, name, options):
    res = best(trial(kind), **options)
    assert not res.time_varying_probs.any()
    assert f"'{name}'" in proportional.concern(res._fit)
    ratios = res.hazard_ratio({"t": 1}, {"t": 0}, times=[0.1, 3]).estimate
    assert ratios[0] == pytest.approx(ratios[1])


@pytest.mark.parametrize(
    ("kind", "terms"), [("proportional", "t + x + arm"), ("years", "t + x + arm"), ("frailty", "t + x + arm + (1 | g)")]
)
def test_proportional_hazards_stay_so(kind, terms):
    table = trial(kind, 2000)
    assert best(table, terms).time_varying_probs.max() < 0.5
    assert proportional.concern(best(table, terms, proportional=True)._fit) is None


def test_a_slight_change_raises_no_concern_however_sure_it_is():
    table = trial("slight", 40_000).assign(x=lambda rows: rows.x.round(), time=lambda rows: np.ceil(10 * rows.time))
    counts = table[["t", "x", "time", "event"]].value_counts().rename("n").reset_index()
    assert best(counts, "t + x", freq_weights="n").time_varying_probs["t"] > 0.9
    assert proportional.concern(best(counts, "t + x", freq_weights="n", proportional=True)._fit) is None


@pytest.mark.parametrize(
    ("terms", "options"), [("t + x", {}), ("t + x", {"keep": "t"}), ("x", {"linear": "t"}), ("t + x + strata(arm)", {})]
)
def test_hazards_that_cross_give_each_time_its_own_sign(terms, options):
    table, times = trial("crossing", 1500), np.array([0.3, 3])
    res, risk = best(table, terms, **options), np.exp(0.7 * table.x.to_numpy())[:, None]
    truth = (np.exp(-risk * (times / 1.5) ** 2) - np.exp(-risk * (times / 3) ** 0.5)).mean(axis=0)
    found = res.contrast({"t": 1}, {"t": 0}, which="risk", times=times)
    assert (abs(found.estimate - truth) < 3 * found.se).all()
    ratios = res.hazard_ratio({"t": 1}, {"t": 0}, times=[0.1, 2])
    assert ratios.lower[0] > 1 > ratios.upper[1]


def test_one_changing_effect_is_found_among_many_columns():
    table = trial("crossing")
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(len(table), 60))).add_prefix("n")
    probs = best(noise.join(table[["t", "time", "event"]]), ".").time_varying_probs
    assert probs.index[probs > 0.9].tolist() == ["t"]
