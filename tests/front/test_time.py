"""Dates, cycles and serial correlation."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import pacmim

model = pacmim.MultiIndex.from_formula
SHORT = {"chains": 2, "draws": 100, "rng": 0, "n_jobs": 1}
pytestmark = pytest.mark.filterwarnings("ignore::pacmim.ConvergenceWarning")


def autoregression(rng, rho, n):
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=n + 200))[200:]


@cache
def series(n=400):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=n), "city": np.arange(n) * 2 // n})
    table["x"], noise = autoregression(rng, 0.8, n), autoregression(rng, 0.7, n)
    return table.assign(y=table.x + noise, count=rng.poisson(np.exp(2 + 0.3 * table.x + 0.3 * noise)))


@cache
def fitted(response):
    return model(f"{response} ~ x", series(), time="date", background=False).fit(**SHORT)


def generalised_least_squares(table, rho):
    covariance = rho ** np.abs(np.subtract.outer(*[np.arange(len(table))] * 2))
    X = np.column_stack([np.ones(len(table)), table.x])
    weighted = np.linalg.solve(covariance, X)
    variance = np.linalg.inv(X.T @ weighted)
    return (variance @ weighted.T @ table.y)[1], np.sqrt(variance[1, 1])


def test_effects_and_contrasts_agree_with_generalised_least_squares():
    res, (slope, se) = fitted("y"), generalised_least_squares(series(), 0.7)
    contrast, effect = res.contrast({"x": 0.5}, {"x": -0.5}), res.effects().iloc[0]
    width = effect["to"] - effect["from"]
    assert_allclose([contrast.estimate, effect.change / width], slope, atol=se)
    assert_allclose([contrast.se, effect.se / width], se, rtol=0.3)
    assert abs(res.trace.autocorrelation.mean() - 0.7) < 3 * np.sqrt(0.51 / 400)
    assert "Serial correlation in date: the noise has autocorrelation" in str(res.summary())


@pytest.mark.parametrize("response", ["y", "count"])
def test_intervals_for_observations_include_the_path(response):
    res, y = fitted(response), series()[response]
    bands = res.get_prediction(series()).summary_frame(0.2)
    assert 0.72 < y.between(bands.obs_ci_lower, bands.obs_ci_upper).mean() < 0.92
    assert abs(res.fittedvalues.mean() - y.mean()) < 0.15 * y.std()
    assert np.isfinite(res.loo().elpd)


def test_shuffled_rows_give_the_same_fit():
    shuffled = series().sample(frac=1, random_state=1)
    res = model("y ~ x", shuffled, time="date", background=False).fit(**SHORT)
    assert_array_equal(res.trace, fitted("y").trace)
    assert_allclose(res.fittedvalues, fitted("y").fittedvalues[shuffled.index])
    assert_allclose(*(each.contrast({"x": 1}, {"x": 0}).estimate for each in (res, fitted("y"))), rtol=1e-6)


def test_a_stored_fit_predicts_and_extends(tmp_path):
    res = fitted("count")
    res.save(tmp_path / "fit")
    stored = pacmim.load(tmp_path / "fit")
    assert_allclose(stored.predict(series()), res.predict(series()))
    assert_array_equal(stored.extend(10, n_jobs=1).trace, res.extend(10, n_jobs=1).trace)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x + (1 | city)", {"series": "city"}),
        ("y ~ x + gappy", {"missing": "impute", "family": "student", "keep": "x"}),
        ("third ~ x", {"family": "multinomial"}),
        ("I(y > 0) ~ x", {}),
        ("I(count * (gappy > 1)) ~ x", {"family": "zeroinflated"}),
    ],
)
def test_time_with_other_options(formula, options):
    table = series(160).assign(third=pd.qcut(series(160).y, 3, list("abc")), gappy=np.tile([1, 3, np.nan, 2, 7], 32))
    res = model(formula, table[::-1], time="date", background=False, **options).fit("map", rng=0)
    assert "Serial correlation" in str(res.summary())
    assert np.ravel(res.contrast({"x": 1}, {"x": -1})["lower"])[-1] > 0


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (
            lambda t: t.assign(date=t.date.where(t.index != 5, t.date[4])),
            {},
            "time 2020-01-05 is repeated in column 'date'",
        ),
        (lambda t: t.assign(date=t.index % 100), {"series": "city"}, "time 0 is repeated .* series 0"),
        (lambda t: t.assign(date=t.index / 2), {}, "dates or whole numbers"),
        (lambda t: t.assign(date=t.date.dt.strftime("%d/%m/%Y")), {}, "parse them with pandas.to_datetime"),
        (lambda t: t.assign(date=["2020-02-30", *t.date[1:].astype(str)]), {}, "'2020-02-30' is not one"),
        (lambda t: t, {"family": pacmim.Quantile(0.5)}, "time= cannot be used with a quantile"),
        (lambda t: t, {"time": None, "series": "city"}, "series= needs time="),
        (lambda t: t.assign(y=t.date), {}, "'y' holds dates"),
    ],
)
def test_refusals(change, options, message):
    with pytest.raises(ValueError, match=message):
        model("y ~ x", change(series()), **{"time": "date"} | options)


@pytest.mark.parametrize(
    ("dates", "cycles"),
    [
        (pd.date_range("2020", periods=800), {"year", "weekday"}),
        (pd.date_range("2020", periods=100), {"weekday"}),
        (pd.date_range("2020", periods=100, freq="h"), {"hour"}),
        (pd.date_range("2020", periods=100, freq="W"), {"year"}),
        (pd.date_range("2020", periods=100, freq="ME"), {"year"}),
        (pd.date_range("1920", periods=100, freq="YS"), set()),
    ],
)
def test_a_date_has_the_cycles_that_it_shows(dates, cycles):
    names = model("y ~ when", pd.DataFrame({"y": np.sin(np.arange(len(dates))), "when": dates})).exog_names
    assert names[0] == "when"
    assert {name[5:].split()[0] for name in names[1:]} == cycles


def test_dates_in_any_form_are_one_variable_whose_cycles_go_on(tmp_path):
    dates, rng = pd.Series(pd.date_range("2019", periods=1200)), np.random.default_rng(0)
    truth = np.cos(2 * np.pi * dates.dt.day_of_year / 365) + (dates.dt.day_of_week == 6)
    table = pd.DataFrame({"date": dates, "y": truth + 0.2 * rng.normal(size=1200)})
    first = model("y ~ date", table[:800])
    for form in (dates.astype(str), dates.dt.date, dates.dt.tz_localize("America/Chicago"), dates.dt.to_period("D")):
        assert_array_equal(model("y ~ date", table.assign(date=form)[:800]).exog, first.exog)
    first.fit("map", rng=0).save(tmp_path / "fit")
    res = pacmim.load(tmp_path / "fit")
    assert np.sqrt(np.mean((res.predict(table[800:].astype(str)) - truth[800:]) ** 2)) < 0.06
    assert list(res.effects().variable) == list(res.inclusion_probs.index) == ["date"]
    assert_allclose(res.contrast({"date": "2020-03-01"}, {"date": pd.Timestamp("2020-03-02")}).estimate, 1, atol=0.1)
    assert res.quantiles(0.5) == {"date": dates[399]}
    assert res.average_prediction(["date"], points=3).date[0] == dates[0]
    with pytest.raises(ValueError, match="must hold dates"):
        res.predict(pd.DataFrame({"date": [2020.0]}))


def test_a_cyclic_variable_joins_its_ends():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"hour": rng.uniform(0, 24, 300)})
    table["y"] = np.exp(np.cos((table.hour - 1) / 24 * 2 * np.pi)) + 0.1 * rng.normal(size=300)
    first = model("y ~ cyclic(hour, 24)", table)
    assert_array_equal(pacmim.MultiIndex(table.y, table[["hour"]], cyclic={"hour": 24}).exog, first.exog)
    found = first.fit("map", rng=0).predict(pd.DataFrame({"hour": [0, 24, 1e-3, 24 - 1e-3]}))
    assert found[0] == found[1]
    assert found[2] - found[0] == pytest.approx(found[1] - found[3], rel=0.02)
    assert found[0] == pytest.approx(np.exp(np.cos(np.pi / 12)), abs=0.1)
    for formula in ("y ~ cyclic(hour)", "y ~ cyclic(hour, 24) + I(hour**2)", "y ~ cyclic(hour, 0)"):
        with pytest.raises(ValueError, match=r"cyclic|period"):
            model(formula, table)
