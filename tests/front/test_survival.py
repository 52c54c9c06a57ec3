"""Start and stop times, strata, competing risks and frailties, against the truth that made the rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import CumIncidenceRight

import pacmim
from pacmim import MultiIndex

pytestmark = pytest.mark.filterwarnings("ignore")
TREATED = {"t": 1}, {"t": 0}


def cohort(rows=800, seed=0):
    """Deaths have the hazard exp(-0.7 t + 0.5 x) in site a, and relapses 0.5 exp(0.6 t)."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"site": rng.choice(["a", "b"], rows), "x": rng.normal(size=rows), "id": np.arange(rows) // 2})
    table["t"] = 1 * (rng.random(rows) < np.where(table.site == "a", 0.2, 0.8))
    table["reached"] = rng.exponential(size=rows) * np.exp(0.7 * table.t - 0.5 * table.x)
    table["relapse"], table["end"] = 2 * rng.exponential(size=rows) * np.exp(-0.6 * table.t), rng.uniform(1, 4, rows)
    table["u"], table["start"] = rng.normal(size=rows)[table.id], rng.uniform(-0.5, 1.5, rows).clip(0)
    return table


def ended(table, death, relapse=np.inf):
    time = np.minimum(np.minimum(death, relapse), table.end)
    cause = np.where(time == death, "death", np.where(time == relapse, "relapse", "censored"))
    return table.assign(time=time, cause=cause, event=time == death)


def best(formula, table, **options):
    return MultiIndex.from_formula(formula, table, background=False, **options).fit("map", rng=0, n_jobs=1)


def assert_agrees(ratio, log_estimate, error):
    assert abs(np.log(ratio.estimate) - log_estimate) < 0.6 * error
    assert 0.8 < np.log(ratio.upper / ratio.lower) / (2 * 1.96 * error) < 1.25


@pytest.mark.parametrize("family", ["cox", "weibull"])
@pytest.mark.parametrize("step", [None, 0.5])
def test_late_entry(family, step):
    table = cohort(1600)
    table = ended(table, table.reached)
    if step:
        table = table.assign(start=step * np.floor(table.start / step), end=np.ceil(table.end))
        table = ended(table, step * np.ceil(table.reached / step))
    risk = np.exp(0.5 * table.x - 0.7 * table.t)
    res = best("Surv(start, time, event) ~ t + x", table[table.time > table.start], family=family)
    for given, length in ((None, 1.5), (0.5, 1.0)):
        found = res.average_prediction(new=table, which="survival", times=1.5, given=given).iloc[0]
        assert abs(found.estimate - np.exp(-length * risk).mean()) < 3 * found.se
    ratio = res.hazard_ratio(*TREATED)
    assert abs(ratio.estimate - np.exp(-0.7)) < 3 * ratio.se
    assert abs(res.resid.mean()) < 0.05


@pytest.mark.parametrize("digits", [8, 1])
def test_cutting_rows_in_two_changes_no_likelihood(digits):
    table = cohort(300)
    table = ended(table, np.ceil(table.reached * 10**digits) / 10**digits).assign(start=0.0)
    res = best("Surv(start, time, event) ~ t + x + strata(site)", table)
    cut = 0.37 * table.time
    halves = table.assign(time=cut, event=False), table.assign(start=cut)
    fit, found = res._fit, []
    for part in (table, *halves):
        [block] = fit.blocks(fit.data.rows(part), fit.draws(5))
        found.append(fit._log_density(part[["time", "event"]].to_numpy(float), block, fit.draws(5)))
    assert_allclose(found[0], found[1] + found[2], atol=1e-9)


@pytest.mark.parametrize("keep", [None, "t"])
def test_strata_have_their_own_baselines(keep):
    table = cohort()
    table = ended(table, np.where(table.site == "a", table.reached, 0.8 * table.reached**0.4))
    res = best("Surv(time, event) ~ t + x + strata(site)", table, keep=keep)
    peer = PHReg(table.time, table[["t", "x"]], table.event, strata=table.site).fit()
    assert_agrees(res.hazard_ratio(*TREATED), peer.params[0], peer.bse[0])
    found = res.average_prediction(which="survival", times=[0.3, 1], by="site")
    risk = np.exp(0.5 * table.x - 0.7 * table.t)
    truth = [np.exp(-risk[table.site == "a"] * time).mean() for time in (0.3, 1)]
    truth += [np.exp(-risk[table.site == "b"] * (time / 0.8) ** 2.5).mean() for time in (0.3, 1)]
    assert (abs(found.estimate - truth) < 3 * found.se).all()
    assert list(res.inclusion_probs.index) == ["t", "x"]
    for new, message in ((table[["t", "x"]], "strata's column"), (table.assign(site="c"), "'site' is missing or new")):
        with pytest.raises(ValueError, match=message):
            res.predict(new)


@pytest.mark.parametrize("options", [{}, {"keep": "t"}, {"cluster": "row"}])
def test_a_treatment_that_starts_late_is_judged_against_those_still_waiting(options):
    """It does nothing, and the hazard falls with time."""
    table = cohort(300).assign(row=np.arange(300), wait=lambda rows: rows.relapse / 6)
    table = ended(table, np.random.default_rng(1).exponential(size=300) ** 2 * np.exp(-table.x))
    later = table[table.wait < table.time].assign(start=lambda rows: rows.wait, t=1)
    early = table.assign(
        start=0.0, t=0, time=np.minimum(table.time, table.wait), event=table.event & (table.time <= table.wait)
    )
    table = pd.concat([early, later], ignore_index=True)
    peer = PHReg(table.time, table[["t", "x"]], table.event, entry=table.start + 1e-12).fit()
    ratio = best("Surv(start, time, event) ~ t + x", table, **options).hazard_ratio(*TREATED)
    assert_agrees(ratio, peer.params[0], peer.bse[0])


@pytest.mark.parametrize("family", ["cox", "weibull"])
@pytest.mark.parametrize("is_rounded", [False, True])
def test_competing_risks(family, is_rounded):
    table = cohort()
    table = ended(table, table.reached, table.relapse)
    table["time"] = np.ceil(2 * table.time) / 2 if is_rounded else table.time
    res = best("Surv(time, cause) ~ t + x", table, family=family)
    found = res.average_prediction(which="risk", times=[0.5, 1])
    assert found[["outcome", "time"]].to_numpy().tolist() == [[c, t] for c in ("death", "relapse") for t in (0.5, 1)]
    peer = CumIncidenceRight(table.time, table.cause.map({"censored": 0, "death": 1, "relapse": 2}))
    observed = np.array(peer.cinc)[:, np.searchsorted(peer.times, [0.5, 1], "right") - 1].ravel()
    assert (abs(found.estimate - observed) < 1.5 * found.se).all()
    risks, survival = (res.predict(table[:5], which=which, times=[1, 0.5]) for which in ("risk", "survival"))
    assert_allclose(risks["death"] + risks["relapse"] + survival, 1)
    ratios = res.hazard_ratio(*TREATED)
    assert (abs(ratios.estimate - np.exp([-0.7, 0.6])) < 3 * ratios.se).all()


def test_a_frailty_is_a_random_intercept():
    table = cohort(200)
    table = ended(table, table.reached * np.exp(table.u))
    terms = "(1 | id)", "frailty(id)", "survival::frailty(id, 'gaussian')"
    first, *others = (MultiIndex.from_formula(f"Surv(time, event) ~ t + {term} + x", table)._data for term in terms)
    for data in others:
        assert data.columns == ["t", "x"]
        assert_array_equal(data.groups, first.groups)


def test_which_label_is_censoring():
    table = cohort(60)
    table = ended(table, table.reached, table.relapse)
    codes = table.cause.map({"censored": 0, "death": 1, "relapse": 2})
    alive = pd.Categorical(table.cause.replace("censored", "well"), ["well", "death", "relapse"])
    last = pd.Categorical(table.cause, ["death", "relapse", "censored"])
    for cause in (table.cause, alive, last, codes.astype("category")):
        assert_array_equal(MultiIndex(table.time, table[["x"]], event=cause).endog[:, 1], codes)
    assert_array_equal(MultiIndex.from_formula("Surv(time, C(k)) ~ x", table.assign(k=codes)).endog[:, 1], codes)
    uncensored = table.assign(cause=alive)[codes > 0]
    assert_array_equal(MultiIndex.from_formula("Surv(time, cause) ~ x", uncensored).endog[:, 1], codes[codes > 0])


def test_everything_together_is_stored_and_extended(tmp_path):
    table = cohort(500)
    table = ended(table, np.where(table.t, table.reached**2, table.reached**0.5).round(2) + 0.01, table.relapse)
    table = table.assign(g=table.id % 9, x=table.x.mask(table.id < 9))[table.time > table.start / 4]
    formula = "Surv(start / 4, time, cause) ~ t + x + strata(site) + frailty(g)"
    model = MultiIndex.from_formula(formula, table, keep="t", missing="impute", background=False)
    res = model.fit(chains=2, draws=20, warmup=20, rng=0, n_jobs=1)
    assert res.time_varying_probs["t"] > 0.9
    res.save(tmp_path / "fit.pacmim")
    longer = pacmim.load(tmp_path / "fit.pacmim").extend(10, n_jobs=1)
    whole = model.fit(chains=2, draws=30, warmup=20, rng=0, n_jobs=1)
    assert_allclose(longer._fit.posterior.draws.family, whole._fit.posterior.draws.family, rtol=1e-9)
    assert "2 strata of site" in res.summary().as_text()
    assert np.isfinite(res.loo().elpd)
    assert (res.simulate(draws=3, rng=0) >= table.start.to_numpy() / 4 - 0.05).all()
    keys = ["site", "outcome", "time"]
    assert list(res.hazard_ratio(*TREATED, times=[0.2, 2], by="site").columns[:3]) == keys
    assert list(res.effects(which="risk", times=[1, 2], given=0.5, by="site").columns[:3]) == keys
    assert list(res.get_prediction(table[:3], which="risk", times=[2, 1]).summary_frame().columns[:2]) == keys[1:]
    scores = res.score(table.dropna(), times=[0.5, 1])
    assert len(scores) == 12
    assert (abs(scores.loc["observed_over_expected"].estimate - 1) < 0.25).all()
    assert list(res.contrast(*TREATED, which="risk", times=1, per_row=True, new=table[9:12]).columns[:2]) == keys[1:]


ROWS = pd.DataFrame({"id": np.arange(40) // 2, "start": np.arange(40) % 2 * 3.0, "x": np.sin(np.arange(40))})
ROWS = ROWS.assign(stop=ROWS.start + 3, event=np.arange(40) % 4 == 1, early=ROWS.start.mask(ROWS.index == 5, 2))


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("Surv(stop, start, event) ~ x", {}, "after its start 'stop'"),
        ("Surv(stop, event) ~ x", {"entry": "stop"}, "after its start 'stop'"),
        ("Surv(start - 1, stop, event) ~ x", {}, "'start - 1' are negative"),
        ("Surv(early, stop, event) ~ x + frailty(id)", {}, r"one 'id' overlap: 2 has \(0, 3\] and \(2, 6\]"),
        ("Surv(start, stop, event) ~ x", {"entry": "early"}, "entry cannot be passed"),
        ("Surv(start, stop, type='interval2') ~ x", {}, "interval censoring"),
        ("Surv(stop, event) ~ x + start + strata(start)", {}, "'start' gives the strata"),
        ("Surv(stop, event) ~ x + frailty(id, 'gamma')", {}, "log-normal"),
        ("stop ~ x + strata(start)", {}, "strata needs a survival model"),
        ("stop ~ x", {"proportional": True}, "proportional needs a survival model"),
    ],
)
def test_bad_input_is_named(formula, options, message):
    with pytest.raises(ValueError, match=message):
        MultiIndex.from_formula(formula, ROWS, **options)


def test_the_patients_of_a_clinic_may_overlap():
    assert (
        len(MultiIndex.from_formula("Surv(early, stop, event) ~ x + (1 | c)", ROWS.assign(c=ROWS.id % 5)).endog) == 40
    )
