"""Scores, calibration, cross-validation and comparisons, against the libraries and against sums written out."""

import joblib
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from base_data import base_table
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from sklearn import metrics
from statsmodels.duration.survfunc import CumIncidenceRight

import pacmim
from pacmim._results.validation.censored import FollowUp
from pacmim._results.validation.folds import make_folds

pytestmark = pytest.mark.filterwarnings("ignore:.*far outside")
RNG = np.random.default_rng(0)
TABLE = base_table(500)[["y", "x1", "x2"]].assign(site=np.arange(500) % 20, w=RNG.integers(1, 4, 500))
SIGNAL = 1.5 * TABLE.x1 + TABLE.x2
TABLE["hit"] = RNG.binomial(1, expit(SIGNAL))
TABLE["count"] = RNG.poisson(np.exp(1 + SIGNAL / 2))
TABLE["kind"] = pd.cut(SIGNAL + RNG.logistic(size=500), [-99, -1, 1, 99], labels=["lo", "mid", "hi"])
TABLE["size"] = np.exp(SIGNAL + RNG.normal(0, 0.5, 500))
ENDS = np.ceil(20 * np.array([RNG.exponential(np.exp(-SIGNAL)), RNG.exponential(2, 500)])) / 20
TABLE["time"], TABLE["status"] = ENDS.min(axis=0), 1 + (ENDS[0] <= ENDS[1])
TRAIN, NEW = TABLE[:200], TABLE[200:]


def model(left, table=TRAIN, right="x1 + x2", **options):
    return pacmim.MultiIndex.from_formula(f"{left} ~ {right}", table, **{"background": False} | options)


def fit(*arguments, **options):
    return model(*arguments, **options).fit("map", rng=0)


def test_numbers():
    res = fit("y")
    found, predicted = res.score(NEW), res.get_prediction(NEW).summary_frame(0.1)
    assert list(found.columns) == ["estimate", "se", "lower", "upper"]
    scorers = metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score
    assert_allclose(found.estimate[["rmse", "mae", "r2"]], [each(NEW.y, predicted["mean"]) for each in scorers])
    assert_allclose(found.estimate["coverage90"], NEW.y.between(predicted.obs_ci_lower, predicted.obs_ci_upper).mean())
    assert abs(found.estimate["log_score"] + np.log(0.1 * np.sqrt(2 * np.pi * np.e))) < 3 * found.se["log_score"]
    assert found.se["mae"] == pytest.approx((NEW.y - predicted["mean"]).abs().sem(), rel=0.1)
    assert res.score((NEW.y, NEW[["x1", "x2"]])).equals(found)
    assert res.score(NEW.assign(y=NEW.y.mask(NEW.index < 210))).equals(res.score(NEW[10:]))


def test_counts_and_their_weights():
    res = fit("count", family="poisson", freq_weights="w")
    found, repeated = res.score(NEW), res.score(NEW.loc[NEW.index.repeat(NEW.w)].assign(w=1))
    expected = metrics.mean_poisson_deviance(NEW["count"], res.predict(NEW), sample_weight=NEW.w)
    assert_allclose(found.estimate["deviance"], expected)
    assert_allclose(found.estimate, repeated.estimate)
    assert_allclose(found.se, repeated.se, rtol=0.15)
    with pytest.raises(ValueError, match="value -1"):
        res.score(NEW.assign(count=-1))


def test_yes_or_no():
    res = fit("hit")
    chance = res.predict(NEW)
    slope = sm.Logit(NEW.hit, sm.add_constant(logit(chance))).fit(disp=False)
    expected = [each(NEW.hit, chance) for each in (metrics.log_loss, metrics.brier_score_loss, metrics.roc_auc_score)]
    found = res.score(NEW)
    assert_allclose(found.estimate, [*expected, slope.params.iloc[1]], 1e-6)
    assert found.se["calibration_slope"] == pytest.approx(slope.bse.iloc[1], rel=0.2)
    table, bins = res.calibration_table(NEW, 5), pd.qcut(chance, 5, labels=False)
    assert list(table.columns) == ["bin", "n", "predicted", "observed", "lower", "upper"]
    assert_allclose(table[["predicted", "observed"]].T, [each.groupby(bins).mean() for each in (chance, NEW.hit)])
    assert_allclose(table.lower, sm.stats.proportion_confint(NEW.hit.groupby(bins).sum(), 60, method="wilson")[0])
    assert_allclose(res.calibration_table(bins=1).predicted, res.loo().pointwise.predicted.mean())


def test_classes_quantiles_and_several_responses():
    res = fit("kind", family="ordinal")
    chances, codes = res.predict(NEW).to_numpy(), NEW.kind.cat.codes
    brier = ((np.eye(3)[codes] - chances) ** 2).sum(axis=1).mean()
    expected = metrics.log_loss(codes, chances), brier, np.mean(chances.argmax(axis=1) == codes)
    assert_allclose(res.score(NEW).estimate, expected)
    assert res.calibration_table(NEW, 2).outcome.tolist() == ["lo", "lo", "mid", "mid", "hi", "hi"]
    res = fit("y", family=pacmim.Quantile(0.8))
    assert_allclose(res.score(NEW).estimate["pinball"], metrics.mean_pinball_loss(NEW.y, res.predict(NEW), alpha=0.8))
    res = fit("y + np.log(size)")
    errors = res.predict(NEW) - np.column_stack([NEW.y, np.log(NEW["size"])])
    assert_allclose(res.score(NEW).estimate["mae"], errors.abs().mean())
    figure = Figure()
    assert res.plot_calibration(NEW, ax=figure.subplots(1, 2)) is figure


@pytest.mark.parametrize("family", ["hurdle", "zeroinflated", "tweedie", "quasipoisson", "beta", "quasibinomial"])
def test_the_families_for_zeros_and_shares(family):
    table = TABLE.assign(y=expit(TABLE.y) if family in ("beta", "quasibinomial") else TABLE["count"] * TABLE.hit)
    res = fit("y", table[:200], family=family, dim=1)
    found = res.score(table[200:])
    assert_allclose(found.estimate["mae"], (table.y[200:] - res.predict(table[200:])).abs().mean())
    assert np.isfinite(found).all(axis=None) and found.upper["coverage90"] > 0.85


def test_censored_times(tmp_path):
    fit("Surv(time, status == 2)").save(tmp_path / "fit")
    res, time, event = pacmim.load(tmp_path / "fit"), NEW.time.to_numpy(), NEW.status.to_numpy() - 1
    risk, linear = (
        res.predict(NEW, which="risk", times=1).iloc[:, 0].to_numpy(),
        res.predict(NEW, which="linear").values,
    )
    pairs = (event[:, None] > 0) & ((time[:, None] < time) | ((time[:, None] == time) & (event == 0)))
    curve, open_ = sm.SurvfuncRight(time, event), sm.SurvfuncRight(time - 1e-6 * event, 1 - event)
    followed = np.append(1, open_.surv_prob)[np.searchsorted(open_.surv_times, np.minimum(time, 1) - 1e-7)]
    hit = (time <= 1) & (event == 1)
    expected = [
        (linear[:, None] > linear)[pairs].mean(),
        np.mean((hit | (time >= 1)) * (hit - risk) ** 2 / followed),
        (observed := 1 - curve.surv_prob[curve.surv_times <= 1][-1]) / risk.mean(),
        sm.PHReg(time, linear[:, None], event).fit().params[0],
    ]
    assert_allclose(res.score(NEW, times=1).estimate, expected, 1e-6)
    assert_allclose(res.calibration_table(NEW, 1, times=1).observed, observed)
    assert res.score(NEW, times=[0.5, 1]).loc["brier"].time.tolist() == [0.5, 1]
    assert res.calibration_table(bins=4).n.sum() == 200
    with pytest.raises(ValueError, match="followed to time 1"):
        res.score(NEW[NEW.time < 0.9], times=1)


def test_late_entry_and_competing_risks():
    rng = np.random.default_rng(1)
    (time, risk), cause = rng.integers(2, 30, (2, 80)).astype(float), rng.integers(0, 3, 80)
    entry, weights = np.floor(time * rng.uniform(-1, 1, 80).clip(0)), np.ones((1, 80))
    early = (time[:, None] < time) | ((time[:, None] == time) & (cause == 0)) | (cause == 2)
    pairs = (cause[:, None] == 1) & early & (entry < time[:, None])
    follow_up = FollowUp(np.column_stack([time, cause]), entry)
    assert_allclose(follow_up.concordance(weights, risk, 1), (np.sign(risk[:, None] - risk)[pairs].mean() + 1) / 2)
    curve = sm.SurvfuncRight(time, cause > 0, entry=entry)
    assert_allclose(follow_up.shares(weights, 15)[1].sum(), curve.surv_prob[curve.surv_times <= 15][-1])
    curves, shares = (
        CumIncidenceRight(time, cause),
        FollowUp(np.column_stack([time, cause]), None).shares(weights, 15),
    )
    assert_allclose(shares[0] @ (cause == 2), curves.cinc[1][curves.times <= 15][-1])


def test_strata_and_causes_are_judged_by_their_risks():
    table = TABLE.assign(
        fast=TABLE.site % 2, cause=np.where(TABLE.status == 1, "censored", np.where(TABLE.hit, "a", "b"))
    )
    table["time"] /= 1 + 20 * table.fast
    res, new = fit("Surv(time, cause)", table[:200], "x1 + strata(fast)", dim=1), table[200:]
    found, risks = res.score(new, times=0.2), res.predict(new, which="risk", times=0.2)
    curves = CumIncidenceRight(new.time, new.cause.map({"censored": 0, "a": 1, "b": 2}))
    observed = [own[curves.times <= 0.2][-1] for own in curves.cinc]
    assert_allclose(found.estimate["observed_over_expected"], observed / risks.mean())
    assert found.outcome["concordance"].tolist() == ["a", "b"] and (found.estimate["concordance"] > 0.6).all()
    assert res.certify(new, times=0.2).terms["empirical_risk"] == pytest.approx(found.estimate["brier"].sum())


def test_groups_widen_the_errors_and_leave_together():
    table = TABLE.assign(y=TABLE.y + np.random.default_rng(0).normal(size=20)[TABLE.site])
    grouped = model("y", table[:200], groups="site", family="gaussian")
    res = grouped.fit("map", rng=0)
    assert res.score(table[200:]).se["mae"] > 2.5 * res.score(table[200:].drop(columns="site")).se["mae"]
    assert res.score(table[200:], re_form="conditional").estimate["rmse"] < 0.15
    whole = grouped.cross_validate(2, rng=0, method="map")
    assert (whole.predictions.fold.groupby(TRAIN.site).nunique() == 1).all()
    within = grouped.cross_validate(TRAIN.index // 100, rng=0, method="map")
    assert within.scores.estimate["rmse"] < 0.2 < 0.6 < whole.scores.estimate["rmse"]


def test_cross_validation_is_that_of_refits_on_any_backend():
    own, folds = model("y", family="gaussian"), pd.Series(np.where(TRAIN.index % 2, "odd", "even"))[::-1]
    found = own.cross_validate(folds, rng=0, method="map")
    refit = fit("y", TRAIN[::2], family="gaussian").predict(TRAIN[1::2])
    assert found.predictions.fold[:2].tolist() == ["even", "odd"]
    assert_allclose(found.predictions.predicted[1::2], refit, atol=0.03)
    assert_allclose(found.scores.estimate["mae"], (TRAIN.y - found.predictions.predicted).abs().mean())
    distributed = pytest.importorskip("distributed")
    with distributed.Client(processes=False, dashboard_address=None), joblib.parallel_config(backend="dask"):
        assert own.cross_validate(folds, rng=0, method="map").predictions.equals(found.predictions)


def test_folds_share_out_classes_and_copies():
    data = model("hit", freq_weights="w")._data
    held = np.array([fold.held for fold in make_folds(data, 5, True, np.random.default_rng(0))])
    assert (held.sum(axis=0) == TRAIN.w).all() and np.ptp(held @ data.y) <= 1 and np.ptp(held.sum(axis=1)) <= 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "folds must be"),
        ({"folds": [1, 2]}, "each of the 200 fitted rows"),
        ({"times": 1}, "needs a survival model"),
        ({"folds": TRAIN.kind}, "no row has the class"),
        ({"checkpoint": "a"}, "checkpoint"),
    ],
)
def test_misuse_of_cross_validate(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        model("kind", family="multinomial").cross_validate(**options)


@pytest.mark.filterwarnings("ignore:leave-one-out is unreliable")
def test_compare():
    plain, logged, shifted = (fit(y, family="gaussian") for y in ("size", "np.log(size)", "np.log10(2 * size)"))
    found = pacmim.compare(plain, logged, tens=shifted)
    gaps = plain.loo().pointwise.elpd - logged.loo().pointwise.elpd + np.log(TRAIN["size"])
    assert found.index[-1] == "size ~ x1 + x2" and found.difference.iloc[0] == found.se.iloc[0] == 0
    assert_allclose(found.elpd["np.log(size) ~ x1 + x2"], logged.loo().elpd - np.log(TRAIN["size"]).sum())
    assert_allclose(pacmim.compare(plain, logged).iloc[1, 1:], [gaps.sum(), gaps.std(ddof=0) * np.sqrt(200)])
    assert abs(found.difference.iloc[1]) < 1.5
    for other in (fit("y"), fit("size", TABLE[1:201]), fit("size", TRAIN[1:])):
        with pytest.raises(ValueError, match="other rows"):
            pacmim.compare(plain, other)


@pytest.mark.parametrize("options", [{}, {"comparison": "odds_ratio"}])
def test_the_draws_behind_a_contrast(options):
    res, settings = fit("hit", TRAIN.assign(t=TRAIN.index % 2), "x1 + x2 + t"), ({"x1": 0.5}, {"x1": 0})
    for more in ({}, {"by": "t"}, {"per_row": True}):
        draws, table = res.contrast_draws(*settings, **options, **more), res.contrast(*settings, **options, **more)
        assert_allclose([draws.std(axis=0), np.quantile(draws, 0.975, axis=0)], [table.se, table.upper])


def test_rows_have_their_own_contrasts():
    res, new = fit("y"), NEW.assign(x2=NEW.x2.mask(NEW.index == 200))
    found = res.contrast({"x1": 0.5}, {"x1": 0}, new=new, per_row=True)
    assert found.index.equals(NEW.index) and found.iloc[0].isna().all()
    assert ((found.estimate - np.sin(1 + NEW.x2) + np.sin(NEW.x2)).abs() < 4 * found.se)[1:].all()
    average, rows = (res.contrast({"x1": 0.5}, {"x1": 0}, per_row=each) for each in (False, True))
    assert_allclose(rows.estimate.mean(), average.estimate)
    with pytest.raises(ValueError, match="by is for averages"):
        res.contrast({"x1": 0.5}, {}, by="x2", per_row=True)


def test_the_classifiers_weights():
    X, y = TRAIN[["x1", "x2"]], TRAIN.hit * (TRAIN.index % 3 == 0)
    options = {"method": "map", "random_state": 0, "background": False}
    counted = pacmim.MultiIndexClassifier(**options).fit(X, y, sample_weight=TRAIN.w - 1)
    assert counted.results_.nobs == (TRAIN.w - 1).sum()
    assert np.average(counted.predict_proba(X)[:, 1] - y, weights=TRAIN.w - 1) == pytest.approx(0, abs=0.01)
    chances = pacmim.MultiIndexClassifier(**options, class_weight="balanced").fit(X, y).predict_proba(X)[:, 1]
    assert (chances[y == 1].mean() + chances[y == 0].mean()) / 2 == pytest.approx(0.5, abs=0.02)


def test_clusters_leave_together_and_only_the_past_predicts():
    folds = model("y", cluster="site").cross_validate(2, rng=0, method="map").predictions.fold
    assert (folds.groupby(TRAIN.site).nunique() == 1).all()
    timed = model("y", TRAIN.assign(day=TRAIN.index[::-1], y=TRAIN.y + 5 * (TRAIN.index < 100)), time="day")
    found = timed.cross_validate(1, rng=0, method="map")
    assert found.predictions.index.equals(TRAIN.index[:100]) and found.scores.estimate["mae"] > 4.8
    with pytest.raises(ValueError, match="must be spans of time"):
        timed.cross_validate(TRAIN.index % 2)


def test_a_weak_modifier_is_within_the_rows_intervals():
    rng, covered = np.random.default_rng(0), []
    for _ in range(4):
        table = TABLE.assign(t=rng.integers(0, 2, 500), effect=1 + 0.5 * (TABLE.x2 > 0))
        res = fit(
            "y", table.assign(y=table.eval("2 * x1 + t * effect") + rng.normal(size=500)), "x1 + x2 + t", keep="t"
        )
        found = res.contrast({"t": 1}, {"t": 0}, per_row=True)
        plain = np.subtract(*(res.predict_draws(table.assign(t=t), draws=400) for t in (1, 0)))
        intervals = (found.lower, found.upper), np.quantile(plain, [0.025, 0.975], axis=0)
        covered.append([table.effect.between(*ends).mean() for ends in intervals])
    assert np.mean(covered, axis=0)[0] > max(0.75, np.mean(covered, axis=0)[1] + 0.1)
