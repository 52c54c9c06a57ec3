"""The chance of a zero, the positive mean and the SD; the other links; and noise that changes a great deal."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from base_data import quick_fit
from numpy.testing import assert_allclose
from scipy.special import expit

import pacmim
from pacmim import MultiIndex

N, TREATED = 600, ({"t": 1}, {"t": 0})


@cache
def table():
    """`t` makes a visit likelier, and does nothing to their number once there is one."""
    rng = np.random.default_rng(1)
    rows = pd.DataFrame({"x": rng.normal(size=N), "t": rng.integers(0, 2, N), "years": rng.uniform(0.5, 2, N)})
    any_at_all, f = rng.random(N) < expit(1.5 * rows.t - 0.3), 0.5 * rows.x
    rows["visits"] = any_at_all * (1 + rng.poisson(np.exp(f + 1) * rng.gamma(3, 1 / 3, N)))
    rows["cost"] = rng.gamma(rng.poisson(rows.years * np.exp(f / 2)), 100 * np.exp(f / 2))
    rows["share"] = np.clip(1.2 * rng.beta(5 * expit(f), 5 * expit(-f)) - 0.1, 0, 1)
    return rows.assign(grade=np.digitize(f + rng.normal(size=N), [-0.5, 0.6]), any=any_at_all.astype(int))


@cache
def fitted(response, family, offset=None):
    model = MultiIndex.from_formula(f"{response} ~ x + t", table(), family=family, offset=offset)
    return quick_fit(model, warmup=30)


def test_a_hurdle_tells_its_parts_apart():
    res, by_arm = fitted("visits", "hurdle"), table().groupby("t")["any"]
    zero, positive = (res.contrast(*TREATED, which=which) for which in ("zero", "positive"))
    assert zero["estimate"] == pytest.approx(-by_arm.mean().diff()[1], abs=zero["se"] / 2)
    assert zero["se"] == pytest.approx(np.linalg.norm(by_arm.sem()), rel=0.2)
    assert abs(positive["estimate"]) < 2.5 * positive["se"]
    assert list(res.predict(which="linear").columns) == ["count", "any"]


@pytest.mark.parametrize(
    "case",
    [
        ("visits", "hurdle"),
        ("visits", "zeroinflated"),
        ("cost", "hurdle", "np.log(years)"),
        ("cost", "tweedie", "np.log(years)"),
        ("share", "beta"),
    ],
    ids=str,
)
def test_zeros_spread_and_residuals_are_the_samples(case, tmp_path):
    res, y = fitted(*case), table()[case[0]]
    assert res.average_prediction(which="zero").estimate[0] == pytest.approx((y == 0).mean(), abs=2 * (y == 0).sem())
    squares = ((y - res.fittedvalues) / res.predict(which="sd")) ** 2
    assert squares.mean() == pytest.approx(1, abs=3 * squares.sem())
    assert [res.resid_quantile.mean(), res.resid_quantile.std()] == pytest.approx([0, 1], abs=3 / np.sqrt(N))
    assert res.plot_residuals().axes and "LOO R2" in str(res.summary())
    res.save(tmp_path / "fit")
    assert_allclose(pacmim.load(tmp_path / "fit").predict(which="positive"), res.predict(which="positive"))
    if len(case) > 2:
        assert_allclose(res.predict(table().assign(years=2 * table().years)), 2 * res.predict(table()), rtol=1e-3)


@pytest.mark.parametrize("link", ["probit", "cloglog"])
def test_a_link_gives_the_generalised_linear_models_coefficients(link):
    family = sm.families.Binomial({"probit": sm.families.links.Probit, "cloglog": sm.families.links.CLogLog}[link]())
    line = sm.GLM.from_formula("any ~ t", table(), family=family).fit()
    for name in ("binomial", "ordinal"):  # the ordinal's link is of the lower class, with the opposite sign
        rows = table().assign(any=1 - table()["any"]) if name == "ordinal" else table()
        res = MultiIndex.from_formula("any ~ 1", rows, linear="t", family=name, link=link).fit("map", rng=0)
        assert abs(res.params["t"]) == pytest.approx(line.params["t"], abs=0.1 * line.bse["t"])
        assert res.bse["t"] == pytest.approx(line.bse["t"], rel=0.2)


def test_a_tweedie_does_not_take_a_few_huge_amounts_for_structure():
    """Short exposures have claims of the usual size, so their rates are huge."""
    rng, n = np.random.default_rng(0), 2000
    rows = pd.DataFrame(rng.normal(size=(n, 3)), columns=["a", "b", "c"]).assign(years=0.003 ** rng.random(n))
    rows["cost"] = (rng.random(n) < 0.1) * rng.lognormal(6, 1.2, n)
    res = quick_fit(MultiIndex.from_formula("cost ~ .", rows, family="tweedie", offset="np.log(years)"), warmup=30)
    assert "tempered" in str(res.summary()) and res.inclusion_probs.max() < 0.7
    assert res.average_prediction().se[0] == pytest.approx(rows.cost.sem(), rel=0.5)
    assert fitted("cost", "tweedie", "np.log(years)")._fit.family.temper == 1


def test_the_default_noise_can_change_thirty_fold():
    rng, x = np.random.default_rng(0), np.linspace(0, 10, 300)
    y = 40 * np.sin(x / 2) + np.where(x < 4, 1, 30) * rng.normal(size=len(x))
    res = quick_fit(MultiIndex(y, x[:, None]), warmup=40)
    assert_allclose(res.predict(np.array([[1.5], [8]]), which="sd"), [1, 30], rtol=0.3)


@pytest.mark.parametrize("seed", [1, 2])
def test_and_does_where_a_background_would_stand_in_for_that(seed):
    """Quiet, and then two sharp peaks in much noise."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(2, 58, 150)
    f = 40 * np.exp(-(((x - 32) / 4) ** 2)) - 110 * np.exp(-(((x - 21) / 4.5) ** 2))
    y = f + rng.normal(size=len(x)) * np.select([x < 14, x < 42], [1.3, 27], 13)
    res = quick_fit(MultiIndex(y, x[:, None]), warmup=40)
    assert_allclose(np.log(res.predict(np.array([[8], [30], [50]]), which="sd")), np.log([1.3, 27, 13]), atol=0.6)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("visits ~ x", {"family": "beta"}, "'visits' must lie between 0 and 1"),
        ("x ~ t", {"family": "quasibinomial"}, "'x' must lie between 0 and 1"),
        *[("x ~ t", {"family": name}, "'x' must not be negative") for name in ("hurdle", "tweedie", "quasipoisson")],
        ("cost ~ x", {"family": "zeroinflated"}, "'cost' must hold counts"),
        ("years ~ x", {"family": "hurdle"}, "'years' must have zeros"),
        ("visits ~ x", {"family": "poisson", "link": "probit"}, "link='probit' is not available"),
    ],
)
def test_bad_input_is_refused_by_its_column(formula, options, message):
    with pytest.raises(ValueError, match=message):
        MultiIndex.from_formula(formula, table(), **options)


@pytest.mark.parametrize(("family", "which"), [("quasipoisson", "zero"), ("gaussian", "positive"), ("ordinal", "sd")])
def test_a_moment_that_the_family_lacks_is_refused(family, which):
    with pytest.raises(ValueError, match=f"which='{which}' needs"):
        MultiIndex.from_formula("grade ~ 1", table()[:50], family=family).fit("map", rng=0).predict(which=which)
