"""A background that just lost is called on where the indices alone mix too slowly."""

import numpy as np
import pandas as pd
import pytest
from base_data import quick_fit

from pacmim import MultiIndex
from pacmim._contract.inputs import Schedule
from pacmim._contract.posterior import Shortfall
from pacmim._inference import fitting


def model(noise=1.0, has_arm=True, **options):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 4)), columns=["a", "b", "idle", "arm"])
    table["arm"] = table.arm > 0 if has_arm else table.arm
    table["y"] = table.a - table.b + table.arm + noise * rng.normal(size=300)
    return MultiIndex.from_formula("y ~ .", table, **options)


def sample(model, answers, seed=0, chains=2):
    """With diagnostics that always say `answers`. Also gives the trial_runs that they were shown."""
    shown, specification = [], model._specification

    def shortfall(posterior):
        shown.append(posterior)
        return Shortfall(answers, 0)

    schedule, seed = Schedule(chains, draws=10, warmup=10, n_jobs=1), np.random.SeedSequence(seed)
    return fitting.sample(model._data.observations(), specification, schedule, seed, shortfall), shown


def test_the_trial_run_decides_and_is_the_same_for_every_seed_and_schedule():
    (quick, [first]), (slow, [second]) = sample(model(), 2), sample(model(), 30, seed=1, chains=3)
    assert quick.in_background is None and slow.in_background is not None
    assert np.array_equal(first.trace["log_evidence"], second.trace["log_evidence"])


@pytest.mark.parametrize("options", [{"noise": 0.1}, {"has_arm": False}, {"background": False}, {"dim": 1}], ids=str)
def test_there_is_no_trial_run_without_noise_ties_and_a_possible_background(options):
    posterior, shown = sample(model(**options), 30)
    assert posterior.in_background is None and not shown


def test_times_have_a_fallback_although_the_search_found_no_index():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"time": rng.exponential(size=200), "event": 1, "grade": rng.integers(0, 6, 200)})
    times = MultiIndex.from_formula("Surv(time, event) ~ grade", table)
    assert times.fit("map", rng=0).dim == 0
    assert sample(times, 2)[0].in_background is None and sample(times, 30)[0].in_background is not None


def test_the_fallback_gives_the_answers_of_the_indices_alone(monkeypatch):
    alone = quick_fit(model(background=False))
    monkeypatch.setattr(fitting, "_SLOWEST", 0)
    fallback = quick_fit(model())
    assert fallback.dim == 1 and 0 < fallback.background_share < 0.1
    for res in (alone, fallback):
        arm = res.contrast({"arm": True}, {"arm": False})
        assert abs(arm.estimate - 1) < 3 * arm.se < 0.5
    assert np.std(fallback.fittedvalues - alone.fittedvalues) < 0.2
