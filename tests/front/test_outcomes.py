"""Every question and check, for every kind of outcome, weight and grouping."""

import pickle
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from base_data import quick_fit
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.special import expit, softmax

import pacmim
from pacmim._results.checks import residuals

pytestmark = pytest.mark.filterwarnings("ignore::pacmim.ConvergenceWarning")
N, GRADES = 240, ["low", "mid", "high"]


def make_table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(-1, 1, (N, 3)), columns=["x", "z", "u"])
    table = table.assign(t=rng.integers(0, 2, N), g=np.arange(N) % 20, w=rng.integers(1, 4, N))
    eta = 1.5 * table.x + table.z + 0.5 * table.t + 0.5 * table.u
    life, end = rng.exponential(np.exp(-eta)), rng.uniform(1, 4, N)
    chances = softmax(np.column_stack([0 * eta, 2 * eta, -2 * eta]), axis=1)
    noise, effects = rng.normal(0, 0.3, (2, N)), rng.normal(0, [1, 0.7], (20, 2))[table.g]
    return table.assign(
        y=eta + noise[0],
        other=10 * (0.8 * noise[0] + 0.6 * noise[1] - eta),
        count=rng.poisson(np.exp(eta)),
        amount=rng.gamma(4, np.exp(eta) / 4),
        grade=pd.cut(2 * eta + rng.logistic(size=N), [-np.inf, -1, 1, np.inf], labels=GRADES),
        kind=np.array(list("abc"))[(rng.random((N, 1)) > chances.cumsum(axis=1)).sum(axis=1)],
        time=np.minimum(life, end),
        event=(life < end).astype(int),
        repeated=eta + effects[:, 0] + effects[:, 1] * table.x + noise[0],
        gappy=table.z.mask(rng.random(N) < 0.25),
    )


TABLE = make_table()
TERMS, TIMES = "x + z + t", {"which": "survival", "times": [1, 0.5]}
#: The formula, the options, and the labels of the outcomes.
CASES = {
    "poisson": (f"count ~ {TERMS}", {"family": "poisson", "freq_weights": "w"}, None),
    "gamma": (f"amount ~ {TERMS}", {"family": "gamma", "keep": ["t"]}, None),
    "ordinal": (f"grade ~ {TERMS} + (1 | g)", {"family": "ordinal"}, GRADES),
    "multinomial": (f"kind ~ {TERMS}", {"family": "multinomial"}, list("abc")),
    "grouped classes": (f"kind ~ {TERMS} + (1 | g)", {"family": "multinomial", "sample_weights": "w"}, list("abc")),
    "two classes": (f"event ~ {TERMS}", {"family": "multinomial"}, [0, 1]),
    "cox": (f"Surv(time, event) ~ {TERMS}", {}, None),
    "weibull": (f"Surv(time, event) ~ {TERMS} + (1 | g)", {"family": "weibull"}, None),
    "responses": (f"y + other ~ {TERMS}", {}, ["y", "other"]),
    "slopes": (f"repeated ~ {TERMS} + (1 + x | g)", {"family": "gaussian"}, None),
    "survey": (f"y ~ {TERMS}", {"sample_weights": "w"}, None),
    "gaps": ("y ~ x + gappy + t", {"missing": "impute"}, None),
}


@cache
def fitted(name, method="mcmc"):
    formula, options, _ = CASES[name]
    model = pacmim.MultiIndex.from_formula(formula, TABLE, linear="u", background=False, **options)
    return quick_fit(model, method=method, draws=60, warmup=40)


@pytest.mark.parametrize(("name", "method"), [*((name, "mcmc") for name in CASES), ("multinomial", "map")])
def test_every_question_is_answered(name, method):
    res, labels = fitted(name, method), CASES[name][2]
    keys, width = ["outcome"] * bool(labels), len(labels or [0])
    effects = res.effects(["x", "u"], by="t")
    assert list(effects.columns[: len(keys) + 2]) == ["t", *keys, "variable"] and len(effects) == 4 * width
    assert (effects.change.abs() > 2 * effects.se)[effects.variable == "x"].any()
    tables = [
        effects,
        res.average_prediction(["x"], points=3, new=TABLE[:20]),
        res.get_margeff("x").summary_frame(),
        res.accumulated_effects("x", points=4, by="t"),
        res.interaction_table(["x", "t"]),
        res.principal_directions(1),
        res.importance(),
        res.optimize({"t": 1}, support="rows"),
        res.link_curve(points=5),
        res.partial_residuals(),
        res.variance_components(),
        res.conf_int(),
        res.loo().pointwise.drop(columns="pareto_k"),
        res.get_prediction(TABLE[:3]).summary_frame(mcse=True).filter(regex="^m"),
        *map(pd.DataFrame, (res.resid, res.resid_quantile, res.fittedvalues)),
    ]
    assert all(np.isfinite(table.select_dtypes(float)).all(axis=None) for table in tables)
    assert res.predict_draws(TABLE[:3], draws=4).shape == (4, 3, *[width] * bool(labels))
    assert res.simulate(draws=4).shape == (4, N, *[2] * (name == "responses"))
    assert res.params.index.is_unique and res.cov_params().shape == (len(res.params),) * 2
    assert abs(np.mean(res.resid_quantile)) < 4 / N**0.5 and 0.8 < np.std(np.asarray(res.resid_quantile)) < 1.15
    assert max(map(len, str(res.summary()).splitlines())) <= 100
    for figure in (res.plot_residuals(), res.plot_prediction(["x"], points=3), res.plot_link(), res.plot_directions()):
        assert figure.axes[0].lines
        plt.close(figure)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("name", ["grouped classes", "cox", "responses", "slopes"])
def test_arviz_and_pickles(name):
    res = fitted(name)
    data = res.to_arviz(40)
    assert data.log_likelihood["y"].shape == (2, 20, N)
    assert all(values.shape[2:] == data.observed_data[key].shape for key, values in data.posterior_predictive.items())
    found = res.get_prediction(TABLE[:2], **TIMES if name == "cox" else {})
    assert_frame_equal(pickle.loads(pickle.dumps(found)).summary_frame(), found.summary_frame())


@pytest.mark.parametrize("name", ["ordinal", "multinomial", "grouped classes", "two classes"])
def test_probabilities_of_classes(name):
    res, labels, new = fitted(name), CASES[name][2], TABLE[5:8]
    predicted, frame = res.predict(new), res.get_prediction(new).summary_frame()
    assert list(predicted.columns) == labels and predicted.index.equals(new.index)
    assert frame.outcome.tolist() == list(np.repeat(labels, 3)) and list(frame.index) == [5, 6, 7] * len(labels)
    assert_allclose(frame["mean"], predicted.to_numpy().T.ravel())
    assert frame.filter(like="obs").isna().all(axis=None)
    assert_allclose(res.predict(new, re_form="marginal").sum(axis=1), 1)
    assert res.contrast({"x": 0.5}, {"x": 0}).estimate.sum() == pytest.approx(0, abs=1e-9)
    assert res.average_prediction(new=pd.concat([TABLE] * 10), re_form="typical").estimate.sum() == pytest.approx(1)
    shares = residuals.calibration(res._fit)
    assert shares.fitted.between(shares.lower, shares.upper).mean() > 0.8
    assert "LOO accuracy" in str(res.summary())


def test_ordered_classes_follow_the_truth():
    found, eta = fitted("ordinal").contrast({"x": 0.5}, {"x": -0.5}), TABLE.z + 0.5 * TABLE.t + 0.5 * TABLE.u
    above = [np.mean(expit(2 * eta + 1.5 - cut) - expit(2 * eta - 1.5 - cut)) for cut in (-1, 1)]
    assert (abs(found.estimate - [-above[0], above[0] - above[1], above[1]]) < 3.5 * found.se).all()


def test_the_predictor_of_classes_is_their_log_odds_against_the_first():
    res = fitted("multinomial", "map")
    chances, linear = res.predict(TABLE), res.predict(TABLE, which="linear")
    assert_frame_equal(linear, np.log(chances[["b", "c"]].div(chances["a"], axis=0)))
    assert_allclose(res.params[["b:u", "c:u"]], res.get_margeff("u", which="linear").margeff, rtol=1e-5)


@pytest.mark.parametrize("name", ["cox", "weibull"])
def test_survival(name):
    res, hazard = fitted(name), np.exp(1.5 * TABLE.x + TABLE.z + 0.5 * TABLE.t + 0.5 * TABLE.u)
    assert list(res.predict(TABLE, **TIMES).columns) == [1, 0.5]
    assert res.get_prediction(TABLE[:2], **TIMES).summary_frame().time.tolist() == [0.5, 0.5, 1, 1]
    truths = {"survival": lambda t: np.exp(-hazard * t), "risk": lambda t: -np.expm1(-hazard * t)}
    for which, truth in (truths | {"rmst": lambda t: -np.expm1(-hazard * t) / hazard}).items():
        found = res.average_prediction(which=which, times=[1, 0.5])
        assert found.time.tolist() == [0.5, 1]
        assert (abs(found.estimate - [truth(0.5).mean(), truth(1).mean()]) < 3.5 * found.se).all()
    last = TABLE.time[TABLE.event == 1].max()
    assert_allclose(res.predict(TABLE[:5]), res.predict(TABLE[:5], which="rmst", times=last)[last])
    assert abs(res.resid.mean()) < 0.1 and res.resid.max() <= 1
    for observed, model in residuals.survival_by_risk(res._fit):
        assert abs(observed.asof(model.index) - model).mean() < 0.07
    assert len(res.plot_prediction(["t"], **TIMES).axes[0].lines) == 2
    plt.close("all")


def test_kaplan_meier_and_concordance():
    peer = sm.SurvfuncRight(TABLE.time.round(1), TABLE.event, freq_weights=TABLE.w)
    found = residuals.kaplan_meier(*TABLE.assign(time=TABLE.time.round(1))[["time", "event", "w"]].to_numpy().T)
    assert_allclose(found.iloc[1:][peer.surv_times], peer.surv_prob)
    predicted, time = fitted("cox").loo().pointwise.predicted.to_numpy(), TABLE.time.to_numpy()
    pairs = [predicted[i] < predicted[time > time[i]] for i in np.flatnonzero(TABLE.event)]
    assert f"LOO concordance {np.concatenate(pairs).mean():.3f}" in str(fitted("cox").summary())


@pytest.mark.parametrize("times", [None, -1, [1, 1], "1", [], np.nan])
def test_misuse_of_times(times):
    with pytest.raises(ValueError, match="times"):
        fitted("cox").predict(which="risk", times=times)


def test_several_responses():
    res = fitted("responses")
    assert fitted("survey").resid_corr is None
    assert res.resid_corr.loc["y", "other"] == pytest.approx(0.8, abs=0.08)
    assert_allclose(res.variance_components().estimate, [0.3, 3], rtol=0.15)
    assert (abs(res.params[["y:u", "other:u"]] - [0.5, -5]) < 4 * res.bse[["y:u", "other:u"]]).all()
    frame = res.get_prediction().summary_frame(0.1)
    assert (
        0.85 < np.mean((frame.obs_ci_lower < (y := np.append(TABLE.y, TABLE.other))) & (y < frame.obs_ci_upper)) < 0.96
    )
    assert np.sign(res.optimize().set_index("outcome").x).to_dict() == {"y": 1, "other": -1}


def test_random_slopes():
    res = fitted("slopes")
    components, effects = res.variance_components(), res.ranef()
    assert components.term.tolist() == ["sd(Intercept)", "sd(x)", "cor(Intercept, x)", "sd"]
    assert components.group.tolist() == ["g", "g", "g", "Residual"]
    assert (abs(components.estimate - [1, 0.7, 0, 0.3]) < 3.5 * components.se).all()
    assert list(effects.columns) == ["group", "level", "term", "estimate", "se", "lower", "upper"]
    wide = effects.pivot(index="level", columns="term", values="estimate").loc[TABLE.g]
    assert_allclose(res.fittedvalues - res.predict(), wide.Intercept + wide.x * TABLE.x.to_numpy(), atol=1e-9)
    assert_allclose(res.random_effects, wide.Intercept[:20])
    own, typical = (res.get_margeff("x", by="g", re_form=each).margeff for each in (None, "typical"))
    assert_allclose(own - typical, wide.x[:20], atol=1e-6)
    assert "cor(Intercept, x)" in str(res.summary())
    with pytest.raises(ValueError, match="no groups"):
        fitted("cox").ranef()


def test_a_fit_without_draws_of_its_groups_says_to_refit():
    stored = map(pacmim.load, sorted((Path(__file__).parents[1] / "fixtures" / "format1").glob("*.pacmim")))
    res = next(each for each in stored if each.random_effects is not None)
    for ask in (res.ranef, lambda: res.get_prediction(re_form="conditional")):
        with pytest.raises(ValueError, match="refit"):
            ask()
    assert_allclose(res.predict(re_form="conditional"), res.fittedvalues)
    assert res.variance_components().term[0] == "sd(Intercept)" and len(res.effects())


def test_a_kept_variable_is_always_in():
    res = fitted("gamma")
    assert res.inclusion_table().loc["t"].tolist()[:2] == [1, 1] and np.isnan(res.inclusion_table().bayes_factor["t"])
    assert "t" not in res.params and res.summary().tables[0].term[0] == "t"


def test_frequencies_count_as_copies():
    expanded = TABLE.loc[TABLE.index.repeat(TABLE.w)]
    weighted, copied = (
        quick_fit(
            pacmim.MultiIndex.from_formula("count ~ z", table, linear="x + u", dim=0, family="poisson", **options),
            draws=500,
        )
        for table, options in ((TABLE, {"freq_weights": "w"}), (expanded, {}))
    )
    assert weighted.nobs == copied.nobs == len(expanded)
    one, other = weighted.loo(), copied.loo()
    assert_allclose([one.elpd, one.se, one.r2], [other.elpd, other.se, other.r2], rtol=0.01)
    assert one.p_loo == pytest.approx(other.p_loo, rel=0.3)
    one, other = (res.effects("x", mcse=True).iloc[0] for res in (weighted, copied))
    assert one["to"] == other["to"] and abs(one.change - other.change) < 4 * np.hypot(one.mcse, other.mcse)


def test_intervals_under_sampling_weights_are_the_sandwich():
    """The rows that weigh most are the noisiest, so the posterior alone is too narrow."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 2)), columns=["x", "z"])
    table["w"] = 1 + 2 * table.x**2
    table["y"] = 2 * table.x + rng.normal(size=400) * np.sqrt(table.w)
    res = quick_fit(pacmim.MultiIndex.from_formula("y ~ z", table, linear="x", dim=0, sample_weights="w"), draws=500)
    peer = sm.WLS(table.y, sm.add_constant(table.x), table.w).fit(cov_type="HC0")
    assert res._fit.posterior.linear_coef.std() < 0.75 * peer.bse["x"]
    assert_allclose([res.bse["x"], res.get_margeff("x").margeff_se[0]], peer.bse["x"], rtol=0.15)
    assert_allclose(res.get_prediction({"x": 2, "z": 0}).se_mean, peer.get_prediction([1, 2]).se_mean, rtol=0.15)
    # The covariates' part and the noise's are uncorrelated.
    parts = [sm.WLS(each, np.ones(400), table.w).fit(cov_type="HC0") for each in (peer.fittedvalues, peer.resid)]
    found = res.average_prediction().iloc[0]
    assert found.estimate == pytest.approx(np.average(table.y, weights=table.w), abs=0.03)
    assert found.se == pytest.approx(np.hypot(*(part.bse.item() for part in parts)), rel=0.15)


def test_gaps_widen_intervals_and_are_counted():
    res, new = fitted("gaps"), pd.DataFrame({"x": 0, "t": 0, "u": 0, "gappy": [0, np.nan]})
    errors = res.get_prediction(new).se_mean
    assert errors[0] < 0.15 and errors[1] == pytest.approx(TABLE.z.std(), rel=0.35)
    assert f"Values imputed in gappy {TABLE.gappy.isna().sum()}" in str(res.summary())
    shift = res.contrast({"gappy": lambda z: z + 0.1}, {})
    assert abs(shift.estimate - 0.1) < 4 * shift.se < 0.04
    assert res.loo().p_loo < 20
    with pytest.warns(UserWarning, match="dropped"):
        dropped = pacmim.MultiIndex.from_formula("y ~ x + gappy", TABLE).fit("map", rng=0)
    assert f"Rows dropped for gappy {TABLE.gappy.isna().sum()}; missing='impute'" in str(dropped.summary())


@pytest.mark.parametrize("formula", ["repeated ~ 1", "repeated ~ 1 + (1 | g)"])
def test_a_model_without_predictors(formula):
    res = quick_fit(pacmim.MultiIndex.from_formula(formula, TABLE, family="gaussian"))
    assert res.effects().empty and res.get_margeff().summary_frame().empty and res.interaction_table().empty
    assert res.inclusion_table().empty and res.importance().empty and res.params.empty
    found = res.average_prediction().iloc[0]
    assert abs(found.estimate - TABLE.repeated.mean()) < found.se
    assert "LOO R2" in str(res.summary())
