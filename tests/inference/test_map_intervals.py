"""The intervals of "map" hold all that is uncertain given the model's form."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit

from pacmim import MultiIndex
from pacmim._inference import job

ROWS = 400


def table_of(family, rows=ROWS, seed=0, is_diffuse=False):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["x", "z", "u"])
    f = 0.7 * table.x
    if is_diffuse:
        table["z"] = 0.9 * table.x + 0.4 * table.z
        f = f + 0.5 * np.sin(2 * table.u) * table.x + 0.4 * np.cos(2 * table.z)
    latent = f + rng.logistic(size=rows)
    responses = {
        "gaussian": f + rng.normal(size=rows),
        "student": f + rng.standard_t(3, size=rows),
        "binomial": 1 * (latent > 0),
        "poisson": rng.poisson(np.exp(0.7 * f)),
        "negbinomial": rng.poisson(np.exp(0.7 * f) * rng.gamma(2, 0.5, rows)),
        "gamma": np.exp(0.7 * f) * rng.gamma(4, 0.25, rows),
        "ordinal": np.digitize(latent, [-1, 0, 1]),
        "multinomial": np.digitize(latent, [-0.7, 0.7]),
    }
    return table.assign(y=responses[family])


def best(formula, table, **options):
    return MultiIndex.from_formula(formula, table, **options).fit("map", rng=0, n_jobs=1)


def assert_classical(res, y):
    """The SE of an average is that of the residuals' mean, or a little more where those are overfitted."""
    fitted = np.reshape(res.fittedvalues, (len(y), -1))
    observed = np.eye(fitted.shape[1])[y] if fitted.shape[1] > 1 else y.to_numpy()[:, None]
    classical = (observed - fitted).std(axis=0) / np.sqrt(len(y))
    assert (res.average_prediction().se / classical).between(0.8, 1.5).all()


@pytest.mark.parametrize(
    ("family", "is_diffuse"),
    [(name, False) for name in ("gaussian", "binomial", "poisson", "negbinomial", "gamma", "ordinal", "multinomial")]
    + [(name, True) for name in ("gaussian", "binomial", "ordinal")],
)
def test_the_average_is_as_uncertain_as_a_mean(family, is_diffuse):
    table = table_of(family, is_diffuse=is_diffuse)
    assert_classical(best("y ~ x + z + u", table, family=family), table.y)


@pytest.mark.parametrize(
    ("family", "is_diffuse"), [("gaussian", False), ("gaussian", True), ("binomial", False), ("student", False)]
)
def test_a_long_table_has_the_errors_that_a_chain_would_give(family, is_diffuse, monkeypatch):
    table, errors = table_of(family, 1500, is_diffuse=is_diffuse), []
    for sample in (1500, 500):
        monkeypatch.setattr(job, "_SAMPLE_ROWS", sample)
        errors.append(best("y ~ x + z + u", table, family=family).average_prediction().se[0])
    assert 0.8 < errors[1] / errors[0] < 1.2 + 0.3 * is_diffuse  # a background from 500 rows leaves more unknown


@pytest.mark.parametrize("family", ["cox", "weibull"])
def test_a_survival_curve_is_as_uncertain_as_greenwood_says(family):
    rng, table = np.random.default_rng(1), table_of("gaussian")
    time, end = rng.exponential(np.exp(-0.3 * table.x)), rng.exponential(3, ROWS)
    table = table.assign(time=np.minimum(time, end), event=time <= end)
    curve, times = sm.SurvfuncRight(table.time, table.event), [0.7, 1.5]
    found = best("Surv(time, event) ~ x + z", table, family=family).average_prediction(which="survival", times=times)
    np.testing.assert_allclose(found.se, curve.surv_prob_se[np.searchsorted(curve.surv_times, times)], rtol=0.3)


def test_the_dispersion_is_uncertain():
    table = table_of("negbinomial")
    peer = smf.negativebinomial("y ~ x", table).fit(disp=0)
    spread = best("y ~ x + z", table, family="negbinomial")._fit.posterior.trace["dispersion"].std()
    assert spread == pytest.approx(peer.bse["alpha"], rel=0.3)


def test_groups_effects_move_with_the_intercept():
    table = table_of("gaussian").assign(g=np.arange(ROWS) % 20)
    table["y"] += np.random.default_rng(2).normal(size=20)[table.g]
    res, peer = best("y ~ x + z + (1 | g)", table, family="gaussian"), smf.mixedlm("y ~ x", table, groups="g").fit()
    own, new = (res.average_prediction(re_form=form).se[0] for form in ("conditional", "typical"))
    assert own == pytest.approx(np.sqrt(peer.scale / ROWS), rel=0.25)
    assert new == pytest.approx(peer.bse["Intercept"], rel=0.25)


def test_imputed_values_are_uncertain():
    """Half of x is missing at random and nothing predicts it, so the complete rows hold nearly all the information."""
    table = table_of("gaussian", 800)
    table["y"] -= 0.4 * table.x
    table.loc[::2, "x"] = np.nan
    peer = smf.ols("y ~ x", table).fit()
    res = best("y ~ z", table, family="gaussian", linear="x", missing="impute")
    assert res.bse["x"] == pytest.approx(peer.bse["x"], rel=0.2)
    assert res.params["x"] == pytest.approx(peer.params["x"], abs=0.6 * peer.bse["x"])


def test_one_way_of_filling_the_gaps_does_not_flatten_the_best_model():
    rng, table = np.random.default_rng(3), table_of("gaussian")
    table["y"] = table.x**2 + 0.3 * rng.normal(size=ROWS)
    table.loc[::3, "x"] = np.nan
    found = best("y ~ x + z", table, family="gaussian", missing="impute").get_prediction({"x": [0, 1.5], "z": [0, 0]})
    assert (np.abs(found.predicted_mean - [0, 2.25]) < 3.5 * found.se_mean).all()


@pytest.mark.parametrize("method", ["map", "mcmc"])
@pytest.mark.parametrize("kind", ["successes", "failures", "counts"])
def test_two_events_in_a_million(kind, method):
    rng = np.random.default_rng(4)
    table = pd.DataFrame({"x": rng.uniform(-1, 1, 100), "n": rng.integers(5_000_000, 20_000_000, 100)})
    events, new = rng.binomial(table.n, expit(-13 + 0.9 * table.x)), pd.DataFrame({"x": [-0.7, 0.7]})
    peer = smf.glm("y ~ x", table.assign(y=events / table.n), family=sm.families.Binomial(), var_weights=table.n).fit()
    if kind == "counts":
        table = pd.concat([table.assign(y=1, n=events), table.assign(y=0, n=table.n - events)]).query("n > 0")
        model = MultiIndex.from_formula("y ~ x", table, family="poisson", freq_weights="n")
    else:
        table["y"] = events / table.n if kind == "successes" else 1 - events / table.n
        model = MultiIndex.from_formula("y ~ x", table, family="binomial", weights="n")
    found, expected = model.fit(method, rng=0, n_jobs=1).get_prediction(new), peer.get_prediction(new)
    rates = 1 - found.predicted_mean if kind == "failures" else found.predicted_mean
    assert (np.abs(rates - expected.predicted_mean) < 1.5 * expected.se_mean).all()
    np.testing.assert_allclose(found.se_mean, expected.se_mean, rtol=0.4)
