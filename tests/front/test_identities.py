"""Every family, fitted in every way, against identities that need no reference."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from base_data import quick_fit
from numpy.testing import assert_allclose
from scipy.special import expit
from statsmodels.duration.survfunc import SurvfuncRight

from pacmim import MultiIndex, Quantile

N, GROUPS, TIMES = 240, 24, [0.2, 0.6, 1.5]
RESPONSES = {
    "auto": lambda rng, f: f + rng.gamma(3, 0.6, N),
    "gaussian": lambda rng, f: f + rng.normal(size=N),
    "student": lambda rng, f: f + rng.standard_t(4, N),
    "quantile": lambda rng, f: f + rng.normal(size=N),
    "binomial": lambda rng, f: rng.binomial(1, expit(f)),
    "poisson": lambda rng, f: rng.poisson(np.exp(f)),
    "negbinomial": lambda rng, f: rng.poisson(np.exp(f) * rng.gamma(2, 0.5, N)),
    "gamma": lambda rng, f: np.exp(f) * rng.gamma(2, 0.5, N),
    "hurdle": lambda rng, f: rng.binomial(1, expit(f + 0.5)) * np.exp(f / 2) * rng.gamma(2, 0.5, N),
    "zeroinflated": lambda rng, f: rng.binomial(1, 0.7, N) * rng.poisson(np.exp(f + 1) * rng.gamma(4, 0.25, N)),
    "tweedie": lambda rng, f: rng.gamma(rng.poisson(np.exp(f / 2)), np.exp(f / 2)),
    "beta": lambda rng, f: np.clip(1.2 * rng.beta(5 * expit(f), 5 * expit(-f)) - 0.1, 0, 1),
    "quasibinomial": lambda rng, f: rng.beta(3 * expit(f), 3 * expit(-f)),
    "quasipoisson": lambda rng, f: rng.poisson(np.exp(f) * rng.gamma(2, 0.5, N)),
    "ordinal": lambda rng, f: np.digitize(f + rng.logistic(size=N), [-0.7, 0.7]),
    "multinomial": lambda rng, f: (np.c_[0 * f, f, f / 2] + rng.gumbel(size=(N, 3))).argmax(axis=1),
    "cox": lambda rng, f: rng.exponential(np.exp(-f)),
    "weibull": lambda rng, f: rng.exponential(np.exp(-f)),
}
WAYS = {
    "plain": {},
    "map": {},
    "groups": {"groups": "g"},
    "weights": {"weights": "count"},
    "freq_weights": {"freq_weights": "count"},
    "sample_weights": {"sample_weights": "share"},
    "offset": {"offset": "known"},
    "keep": {"keep": "t"},
    "gaps": {"missing": "impute"},
}
TIMED = ("cox", "weibull")
COUNTED = ("binomial", "poisson", "negbinomial", "hurdle", "zeroinflated", "ordinal", "multinomial", *TIMED)  # weights
# Leaving a row out of its group is the same for the others as for one of these.
WITH_GROUPS = [name for name in RESPONSES if name not in ("zeroinflated", "beta", "quasibinomial", "quasipoisson")]
every_family = pytest.mark.parametrize("family", RESPONSES)
every_way = pytest.mark.parametrize("way", WAYS)
pytestmark = pytest.mark.filterwarnings("ignore:.*(repeat another row|weights are trials)")


def table_of(family, way):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=N), "t": rng.integers(0, 2, N), "g": np.arange(N) % GROUPS})
    table = table.assign(count=rng.integers(1, 4, N), share=rng.uniform(1, 4, N), known=rng.normal(0, 0.3, N))
    f = 0.6 * table.x + 0.3 * table.t + (way == "offset") * table.known
    table["y"] = RESPONSES[family](rng, (f + (way == "groups") * rng.normal(0, 0.5, GROUPS)[table.g]).to_numpy())
    if family in TIMED:
        table = table.assign(event=table.y < 2, y=np.minimum(table.y, 2))
    return table.assign(x=table.x.mask((way == "gaps") & (rng.random(N) < 0.15)))


def model_of(family, table, **options):
    response = "Surv(y, event)" if family in TIMED else "y"
    family = Quantile(0.7) if family == "quantile" else family
    return MultiIndex.from_formula(f"{response} ~ x + t", table, family=family, max_dim=2, background=False, **options)


@cache
def fitted(family, way):
    table = table_of(family, way)
    model = model_of(family, table, **WAYS[way])
    return table, model.fit("map", rng=0) if way == "map" else quick_fit(model, warmup=30)


def mean_and_errors(family, way, table, values):
    """The weighted mean, and its standard error if the predictors explained nothing."""
    column = next((name for name in WAYS[way].values() if name in ("count", "share")), None)
    weights = np.ones(N) if column is None else table[column].to_numpy(float)
    mean = np.average(values, weights=weights)
    is_counted = way == "freq_weights" or (way == "weights" and family in (*COUNTED, "quantile"))
    terms = pd.Series((weights**0.5 if is_counted else weights) * (values - mean))
    return mean, np.linalg.norm(terms.groupby(table.g).sum() if way == "groups" else terms) / weights.sum(), weights


@every_family
@every_way
def test_the_average_prediction_is_the_weighted_mean_with_about_its_error(family, way):
    table, res = fitted(family, way)
    if family == "quantile":
        share, error, _ = mean_and_errors(family, way, table, (table.y < res.fittedvalues).to_numpy(float))
        assert share == pytest.approx(0.7, abs=2.5 * error)
        return
    values = table.y > 0.6 if family in TIMED else table.y == 2 if family in ("ordinal", "multinomial") else table.y
    mean, error, weights = mean_and_errors(family, way, table, values.to_numpy(float))
    scale = {"which": "survival", "times": 0.6} if family in TIMED else {}
    found = res.average_prediction(wts=weights if way == "weights" else None, **scale).iloc[-1]
    # Weibull's curve is tied to a shape, so it differs from the sample's by an error of its own.
    assert found.estimate == pytest.approx(mean, abs=(3 if family == "weibull" else 1.5) * error)
    assert 0.55 < found.se / error < 1.5


@every_family
@every_way
def test_answers_are_in_range_and_in_order(family, way):
    table, res = fitted(family, way)
    means, found = res.predict(table), res.contrast({"t": 1}, {"t": 0})
    assert np.isfinite(means).all(axis=None)
    assert np.all((found["lower"] < found["estimate"]) & (found["estimate"] < found["upper"]))
    if family in ("binomial", "ordinal", "multinomial"):
        assert ((means >= 0) & (means <= 1)).all(axis=None)
        assert family == "binomial" or np.allclose(means.sum(axis=1), 1)
    if family in TIMED:
        survival, rmst = (res.predict(table, which=which, times=TIMES).to_numpy() for which in ("survival", "rmst"))
        assert ((survival >= 0) & (survival <= 1)).all() and (np.diff(survival) <= 0).all()
        assert (np.diff(rmst) >= 0).all() and (rmst <= TIMES).all() and (rmst >= survival * TIMES - 1e-9).all()


@every_family
def test_frequency_weights_are_repeated_rows(family):
    table, short = fitted(family, "freq_weights")
    long = quick_fit(model_of(family, table.loc[table.index.repeat(table["count"])]), warmup=30)
    for ask in (lambda res: res.average_prediction(), lambda res: res.contrast({"t": 1}, {"t": 0})):
        one, other = (ask(res) for res in (short, long))
        assert np.all(np.abs(one["estimate"] - other["estimate"]) < 0.5 * other["se"])
        assert_allclose(one["se"], other["se"], rtol=0.3)
    assert short.loo().elpd == pytest.approx(long.loo().elpd, abs=3)
    totals = [res.to_arviz(50).log_likelihood["y"].mean(("chain", "draw")).sum() for res in (short, long)]
    assert float(totals[0]) == pytest.approx(float(totals[1]), abs=3)


@pytest.mark.parametrize(("family", "way"), [*product(RESPONSES, ["plain"]), *product(WITH_GROUPS, ["groups"])])
def test_leave_one_out_is_near_cross_validation(family, way):
    table, res = fitted(family, way)
    folds, held = np.random.default_rng(0).permutation(N) % 8, []
    for fold in range(8):
        part = model_of(family, table[folds != fold], **WAYS[way]).fit("map", rng=0)
        held.append(part.predict(table[folds == fold], re_form="conditional"))
    held = pd.DataFrame(pd.concat(held).sort_index()).iloc[:, -1]
    left_out = res.loo().pointwise.iloc[:, -1]
    observed = table.y == 2 if family in ("ordinal", "multinomial") else table.y
    gaps = (observed - left_out) ** 2 - (observed - held) ** 2
    assert abs(gaps.mean()) < 3.5 * gaps.sem()


@pytest.mark.parametrize("family", TIMED)
def test_the_average_survival_curve_is_kaplan_and_meiers(family):
    table, res = fitted(family, "plain")
    curve = SurvfuncRight(table.y, table.event)
    at = np.searchsorted(curve.surv_times, TIMES) - 1
    found = res.average_prediction(which="survival", times=TIMES)
    assert (np.abs(found.estimate - curve.surv_prob[at]) < 1.5 * curve.surv_prob_se[at]).all()
