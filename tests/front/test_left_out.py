"""Leave-one-out with groups and weights, against closed forms and refits."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest
from base_data import diffuse_table, quick_fit
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import norm, sem

import pacmim
from pacmim._results.checks import export, left_out_background, left_out_groups
from pacmim._results.checks.baseline import linear_r2
from pacmim._results.estimates import mcse
from pacmim._results.report import overview

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:Estimated shape")
N = 90


def grouped_table(size=3, sd=1.5, slope=0.0, crossed=0.0):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=N), "g": np.arange(N) // size, "h": rng.permutation(N) // size})
    first, second, third = rng.normal(size=(3, N))
    f = 0.6 * table.x + (sd * first[table.g] + slope * second[table.g] * table.x) + crossed * third[table.h]
    tame = f.clip(-6, 6)
    return table.assign(
        y=f + rng.normal(size=N),
        other=f / 2 + sd * third[table.g] + rng.normal(size=N),
        yes=rng.binomial(1, expit(f)),
        count=rng.poisson(np.exp(2 + tame)),
        grade=np.digitize(f + rng.logistic(size=N), [-1, 1]),
        time=rng.exponential(np.exp(-tame)),
        event=rng.random(N) < 0.8,
        w=rng.integers(1, 4, N),
        gappy=table.x.mask(rng.random(N) < 0.2),
    )


def fit(formula, table, draws=400, **options):
    return quick_fit(pacmim.MultiIndex.from_formula(formula, table, background=False, **options), draws=draws)


@pytest.mark.parametrize(("terms", "slope"), [("(1 | g)", 0), ("(1 + x | g)", 2), ("(1 | g) + (0 + x | g)", 2)])
@pytest.mark.parametrize("kind", ["weights", "freq_weights"])
def test_gaussian_densities_are_those_given_the_groups_other_rows(terms, slope, kind, monkeypatch):
    monkeypatch.setattr(left_out_groups, "_STEADY", 0)
    table = grouped_table(5, 3, slope)
    res = fit(f"y ~ x + {terms}", table, 100, family="gaussian", **{kind: "w"})
    own, draws = res._fit, res._fit.draws(200)
    rest, noise = table.y.to_numpy() - own.values(own.data.rows(), draws)[..., 0], own.posterior.trace["noise"] ** 2
    Z, errors = np.hstack([each.terms for each in own.data.rows().groupings]), []
    prior, start = np.zeros((len(draws), Z.shape[1], Z.shape[1])), 0
    for groups in own.posterior.groups:
        end = start + groups.covariance.shape[1]
        prior[:, start:end, start:end], start = groups.covariance, end
    for i, found in enumerate(res.log_likelihood(200).T):
        others = (table.w * (table.g == table.g[i])).to_numpy(float)
        others[i] -= 1 if kind == "freq_weights" else others[i]
        spread = np.linalg.inv(np.linalg.inv(prior) + (Z.T * others) @ Z / noise[:, None, None]) @ Z[i]
        mean = (spread * ((rest * others) @ Z)).sum(axis=1) / noise
        variance = spread @ Z[i] + noise / (table.w[i] if kind == "weights" else 1)
        errors.append(found - norm.logpdf(rest[:, i], mean, variance**0.5))
    assert np.median(np.abs(errors)) < (0.1 if slope else 0.01)
    ratios = np.exp(-np.array(errors)).mean(axis=1)  # the lattice is unbiased for the inverse density
    assert abs(ratios.mean() - 1) < max(4 * sem(ratios), 1e-3)


@pytest.mark.parametrize(
    ("formula", "options", "design"),
    [
        ("y ~ x + (1 | g)", {"family": "gaussian"}, {"size": 2, "sd": 100}),
        ("y ~ x + (1 | g)", {"family": "student"}, {}),
        ("y ~ x + (1 | g) + (1 | h)", {"family": "gaussian"}, {"size": 5, "crossed": 2}),
        ("y + other ~ x + (1 | g)", {"family": "gaussian"}, {}),
        ("yes ~ x + (1 | g)", {"family": "binomial"}, {}),
        ("count ~ w + (1 + x | g)", {"family": "poisson", "linear": "x", "dim": 0}, {"size": 5, "sd": 1, "slope": 0.7}),
        ("grade ~ x + (1 | g)", {"family": "multinomial"}, {}),
        ("Surv(time, event) ~ x + (1 | g)", {"family": "weibull"}, {}),
    ],
)
def test_it_is_what_refits_give(formula, options, design):
    table = grouped_table(**design)
    res, rows, refitted, errors = fit(formula, table, **options), np.arange(3, N, 15), [], []
    for row in rows:
        rest = fit(formula, table.drop(row), **options)._fit
        new, draws = rest.data.rows(table.loc[[row]], own_groups=True), rest.draws(800)
        [block] = rest.blocks(new, draws, "conditional")
        densities = np.exp(rest._log_density(res._fit.data.y[[row]], block, draws))[:, 0]
        refitted.append(np.log(densities.mean()))
        errors.append(mcse(rest, densities) / densities.mean())
    left_out = res.loo().pointwise
    assert (np.abs(left_out.elpd[rows] - refitted) < 4 * np.hypot(errors, 0.05)).all()
    assert np.mean(left_out.pareto_k > 0.7) < 0.08


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("count ~ x + (1 | g)", {"family": "poisson"}),
        ("y ~ gappy + (1 | g)", {"family": "gaussian", "missing": "impute"}),
        ("y ~ x + (1 | g)", {"family": "gaussian", "sample_weights": "w"}),
    ],
)
def test_its_predictions_are_as_good_as_those_of_cross_validation(formula, options):
    table, crossed = grouped_table(6, 1), np.empty(N)
    y = table[formula.split()[0]]
    for fold in range(6):
        is_out = table.index % 6 == fold
        with warnings.catch_warnings(action="ignore"):
            crossed[is_out] = fit(formula, table[~is_out], **options).predict(table[is_out], re_form="conditional")
    res = fit(formula, table, **options)
    left_out = res.loo().pointwise.predicted
    assert np.mean((left_out - crossed) ** 2) < 0.4 * np.mean((res.fittedvalues - crossed) ** 2)
    assert np.mean((y - left_out) ** 2) == pytest.approx(np.mean((y - crossed) ** 2), rel=0.15)


@pytest.mark.parametrize("family", ["poisson", "binomial"])
def test_groups_beside_a_background_predict_as_new_rows_do(family):
    (table, f), rng = diffuse_table(1500), np.random.default_rng(0)
    table = table.iloc[:, :6].assign(g=np.arange(1500) % 60, w=1 if family == "poisson" else 40)
    f = f + 0.5 * rng.normal(size=60)[table.g]
    table["y"] = rng.poisson(30 * np.exp(f)) if family == "poisson" else rng.binomial(40, expit(f)) / 40
    model = pacmim.MultiIndex.from_formula("y ~ .", table[:300], family=family, groups="g", weights="w")
    res, new = quick_fit(model, draws=300), table[300:]
    own, draws, left_out = res._fit, res._fit.draws(600), res.loo().pointwise
    blocks = own.blocks(own.data.rows(new, own_groups=True), draws, "conditional")
    densities = np.hstack([own._log_density(new.y.to_numpy()[block.where], block, draws) for block in blocks])
    scores = np.log(np.exp(densities).mean(axis=0).clip(1e-6))
    assert res.background_share > 0 and np.mean(left_out.pareto_k > 0.7) < 0.06
    assert abs(left_out.elpd.mean() - scores.mean()) < 3 * np.hypot(sem(scores), left_out.elpd.sem())


def test_a_background_that_is_not_integrated_out_scores_alike(monkeypatch):
    res = quick_fit(pacmim.MultiIndex.from_formula("y ~ .", diffuse_table()[0], family="gaussian"), draws=500)
    integrated = res.loo().pointwise
    monkeypatch.setattr(left_out_background, "_MOST_ROWS", 0)
    differences = (res.loo().pointwise - integrated).elpd
    assert abs(differences.median()) < 4 * differences.sem()


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x + (1 + x | g)", {"family": "gaussian"}),
        ("y + other ~ x + (1 | g) + (1 | h)", {"family": "gaussian"}),
        ("count ~ x + (1 + x | g)", {"family": "poisson"}),
        ("yes ~ x + (1 | g)", {"family": "binomial"}),
    ],
)
def test_the_linear_model_has_the_groups_too(formula, options):
    res = fit(formula, grouped_table(6, 1, 0.5), **options)
    assert linear_r2(res._fit, np.arange(N)) == pytest.approx(res.loo().r2, abs=0.07)


def test_a_long_table_is_scored_on_rows_that_share_their_groups(monkeypatch):
    monkeypatch.setattr(overview, "_LOO_ROWS", 45)
    res = fit("y ~ x + (1 | g)", grouped_table(3, 5), family="gaussian")
    found = re.search(r"LOO R2 (\S+) \(linear model (\S+)\) on 45 rows", str(res.summary()))
    assert float(found[2]) == pytest.approx(float(found[1]), abs=0.03)


def test_concordance_with_groups_counts_their_other_rows():
    text = fit("Surv(time, event) ~ x + (1 | g)", grouped_table(6)).summary().as_text()
    assert 0.62 < float(text.split("LOO concordance")[1].split()[0].strip(",")) < 0.85


def elpd_of(data):
    import arviz

    found = arviz.loo(data, reff=1)
    return found.elpd_loo if arviz.__version__.startswith("0.") else found.elpd


def test_arviz_agrees_with_groups_and_repeats_rows_by_their_frequencies():
    table = grouped_table()
    short = fit("y ~ x + (1 | g)", table, family="gaussian", freq_weights="w")
    long = fit("y ~ x + (1 | g)", table.loc[table.index.repeat(table.w)], family="gaussian")
    assert_allclose(*(linear_r2(each._fit, np.arange(len(each._fit.data.y))) for each in (short, long)))
    one, other = short.to_arviz(), long.to_arviz()
    assert_allclose(one.observed_data["y"], other.observed_data["y"])
    assert one.posterior_predictive["y"].shape == one.log_likelihood["y"].shape == other.log_likelihood["y"].shape
    assert_allclose([elpd_of(one), elpd_of(other), long.loo().elpd], short.loo().elpd, atol=1)
    assert_allclose(short.log_likelihood(50, weighted=True), short.log_likelihood(50).repeat(table.w, axis=1))


def test_arviz_counts_sampling_weights():
    table = grouped_table()
    res = fit("y ~ x", table.assign(w=np.where(table.y.abs() > 2, 300, 100)), family="gaussian", sample_weights="w")
    assert elpd_of(res.to_arviz()) == pytest.approx(res.loo().elpd, abs=1.5)
    assert res.loo().elpd < res.loo().pointwise.elpd.sum() - 10


def test_frequencies_too_large_to_repeat(monkeypatch):
    res = fit("y ~ x", grouped_table(), family="gaussian", freq_weights="w")
    monkeypatch.setattr(export, "_MOST_VALUES", 500 * res.nobs)
    assert res.to_arviz().log_likelihood["y"].shape == (2, 250, res.nobs)
    monkeypatch.setattr(export, "_MOST_VALUES", 100 * res.nobs)
    with pytest.warns(UserWarning, match="too many to repeat"):
        assert not hasattr(res.to_arviz(), "log_likelihood")
