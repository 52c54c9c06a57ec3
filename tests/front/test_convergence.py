"""Diagnostics, the stopping rule, warnings and longer runs."""

import copy
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from base_data import quick_fit
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.signal import lfilter
from scipy.sparse import csr_array, diags_array

import pacmim
from pacmim import ConvergenceWarning, MultiIndex, MultiIndexResults
from pacmim._contract.posterior import Shortfall
from pacmim._inference.sampler import driver
from pacmim._model.index_posterior import IndexPosterior
from pacmim._results import mixing
from pacmim._results.checks import monitor, psis
from pacmim._results.checks.monitor import Monitor


def with_posterior(res, **changes):
    posterior = copy.copy(res._fit.posterior)
    vars(posterior).update(changes)
    return MultiIndexResults(replace(res._fit, posterior=posterior))


@pytest.mark.parametrize("length", [100, 501])
@pytest.mark.parametrize("change", [lambda x: x, np.round, np.exp, lambda x: x + np.arange(4)[:, None] / 4])
@pytest.mark.parametrize("correlation", [0, 0.8])
def test_diagnostics_match_arviz(length, change, correlation):
    chains = change(lfilter([1], [1, -correlation], np.random.default_rng(0).normal(size=(4, length))))
    assert_allclose(mixing.r_hat_and_ess(chains), [array_stats.rhat(chains), array_stats.ess(chains)], rtol=0.01)
    assert_allclose(mixing.ess_tail(chains), array_stats.ess(chains, method="tail", prob=(0.05, 0.95)), rtol=0.01)
    assert_allclose(mixing.mcse(chains), array_stats.mcse(chains), rtol=0.01)


@pytest.mark.parametrize("draws", [100, 1000])
@pytest.mark.parametrize("efficiency", [1, 0.4])
def test_smoothed_weights_match_arviz(draws, efficiency):
    log_ratios = np.random.default_rng(0).normal(size=(6, draws)) ** 2 * np.linspace(0.05, 0.8, 6)[:, None]
    for found, expected in zip(
        psis.smooth(log_ratios, efficiency), array_stats.psislw(-log_ratios, r_eff=efficiency), strict=True
    ):
        assert_allclose(found, expected, atol=1e-8)


def test_weights_without_a_tail():
    log_weights, k = psis.smooth(np.array([np.zeros(100), 1e4 * np.arange(100)]))
    assert_allclose(np.exp(log_weights), [np.full(100, 0.01), np.arange(100) == 99], atol=1e-12)
    assert k.tolist() == [0, np.inf]


def test_the_default_run_stops_when_it_has_converged(table):
    with warnings.catch_warnings(action="error"):
        res = MultiIndex.from_formula("y ~ x1 + x2", table, family="gaussian", dim=1).fit(rng=0, n_jobs=1)
    assert res.converged
    assert {"dim", "size", "noise", "log_evidence", "effect[x1]"} < set(res.diagnostics.index)
    assert (res.diagnostics.aspect == "predictions").sum() == 10
    assert res.diagnostics.ess_bulk.min() >= 400
    assert res.diagnostics.query("aspect == 'structure'").r_hat.max() <= 1.01
    assert res.diagnostics.loc["dim", "passed"] and np.isnan(res.diagnostics.r_hat["dim"])
    assert "Predictions ok   Effects ok   Structure ok" in str(res.summary())


def test_monitored_effects_are_those_of_the_fit(two_indices):
    from pacmim._results.checks.monitor import _effects, _predictions_and_structure, _watched

    fit = two_indices._fit
    quantities = [*_predictions_and_structure(fit), *_effects(fit, _watched(fit)[0])]
    monitored = {name: chains.mean() for name, _, chains in quantities}
    effects = two_indices.effects(["x5", "g"]).groupby("variable").change.last()
    assert_allclose([monitored["effect[x5]"], monitored["effect[g]"]], effects[["x5", "g"]])
    row = fit.some_rows(10)[3]
    assert monitored[f"fitted[{row}]"] == pytest.approx(two_indices.fittedvalues[row])


@pytest.mark.parametrize("draws", [1, 30])
def test_one_short_chain(table, draws):
    with pytest.warns(ConvergenceWarning, match=r"not converged.*res\.extend") as caught:
        res = MultiIndex.from_formula("y ~ .", table).fit(chains=1, draws=draws, warmup=20, rng=0)
    assert caught[0].filename == __file__
    assert not res.converged
    assert res.diagnostics.r_hat.isna().all()
    assert "R-hat undefined" in str(res.summary())


def test_chains_stuck_at_different_constants_are_flagged(sampled):
    stuck = with_posterior(sampled, trace=sampled._fit.posterior.trace | {"size": np.repeat([2, 3], 250)})
    assert stuck.diagnostics.r_hat["size"] == np.inf
    assert not stuck.convergence["structure"]
    assert "Structure unresolved" in str(stuck.summary())
    assert "The indices are unresolved" in str(stuck.summary())
    for weights in ("loadings", "directions", "params", "bse"):
        with pytest.warns(ConvergenceWarning, match="indices are unresolved"):
            getattr(stuck, weights)


def test_a_run_that_cannot_converge_stops_long_before_its_cap(table, monkeypatch):
    monkeypatch.setattr(Monitor, "shortfall", lambda self, posterior: Shortfall(len(posterior.draws), np.inf))
    monkeypatch.setattr(driver, "_PATIENCE", 0)
    with pytest.warns(ConvergenceWarning):
        res = MultiIndex.from_formula("y ~ x1 + x2", table, family="gaussian", dim=1).fit(chains=1, rng=0)
    assert len(res.trace) < 400


def with_stuck_trace(trace):
    return lambda posterior: trace(posterior) | {"stuck": np.repeat(np.arange(4), len(posterior.draws) // 4)}


def test_the_default_does_not_warn_of_the_structure_alone(table, monkeypatch):
    monkeypatch.setattr(monitor, "_TRACES", ("stuck",))
    monkeypatch.setattr(IndexPosterior, "_trace", with_stuck_trace(IndexPosterior._trace))
    monkeypatch.setattr(driver, "_PATIENCE", 0)
    with warnings.catch_warnings(action="error"):
        res = MultiIndex.from_formula("y ~ x1 + x2", table, family="gaussian", dim=1).fit(rng=0, n_jobs=1)
    assert res.convergence.tolist() == [True, True, False]
    assert not res.converged


def test_monte_carlo_errors_are_the_spread_between_seeds(table):
    model = MultiIndex.from_formula("y ~ x1 + x2 + x3", table, family="gaussian", dim=1)
    fits = [quick_fit(model, rng=seed) for seed in range(16)]
    questions = {
        "change": lambda res: res.effects("x1", mcse=True).iloc[0],
        "estimate": lambda res: res.contrast({"x2": 0.5}, {"x2": 0}, mcse=True),
        "dy/dx": lambda res: res.get_margeff("x2").summary_frame(mcse=True).iloc[0],
        "effect": lambda res: res.accumulated_effects("x1", mcse=True).iloc[3],
        "mean": lambda res: res.get_prediction(table[:1]).summary_frame(mcse=True).iloc[0],
    }
    for column, ask in questions.items():
        answers = pd.DataFrame(map(ask, fits))
        assert abs(np.log(answers[column].std() / answers.mcse.mean())) < 4 / np.sqrt(2 * 15), column
    assert "mcse" not in fits[0].effects()


def test_signs_and_order_of_indices_change_nothing(two_indices):
    original = two_indices._fit.posterior
    rows, signs = np.arange(400).reshape(200, 2), np.ones((200, 2))
    rows[100:], signs[100:, 0] = rows[100:, ::-1].copy(), -1  # the second chain

    def link(draw, Z):
        return original.link(draw, (Z * signs[draw])[:, ::-1] if draw >= 100 else Z)

    def parts(draw):
        swap = (1, 0) if draw >= 100 else (0, 1)
        return [part._replace(members=tuple(swap[k] for k in part.members)) for part in original.parts(draw)]

    weights = csr_array(diags_array(signs.ravel()) @ original.weights[rows.ravel()])
    transformed = original.transformed[rows.ravel()]
    relabelled = with_posterior(two_indices, weights=weights, transformed=transformed, link=link, parts=parts)
    assert str(relabelled.summary()) == str(two_indices.summary())
    for read in (lambda r: r.diagnostics, lambda r: r.conf_int(), lambda r: r.link_curve(2)):
        assert_frame_equal(read(relabelled), read(two_indices))


def test_an_index_on_which_the_draws_disagree_is_marked(table):
    table["y"] += 0.8 * table.x3**2
    res = quick_fit(MultiIndex.from_formula("y ~ .", table, dim=2))
    weights = res._fit.posterior.weights.toarray()
    weights[200:, [2, 3]] = weights[200:, [3, 2]]  # the second chain has x4 for x3
    assert with_posterior(res, weights=csr_array(weights)).index_table.unstable.tolist() == [False, True]


def test_mass_at_max_dim_warns(table):
    with pytest.warns(ConvergenceWarning, match="at max_dim = 1 .* larger max_dim"):
        MultiIndex.from_formula("y ~ .", table, max_dim=1).fit("map", rng=0)


def test_duplicated_rows_warn(table):
    with pytest.warns(UserWarning, match="60 of 120 rows repeat another row"):
        MultiIndex.from_formula("y ~ .", pd.concat([table.head(60)] * 2)).fit("map", rng=0)


@pytest.mark.filterwarnings("ignore::pacmim.ConvergenceWarning")
def test_extend_continues_each_chain(sampled):
    longer = sampled.extend(30, n_jobs=1)
    assert len(sampled.trace) == 500
    assert len(longer.trace) == 560
    assert_frame_equal(longer.trace.query("draw < 250"), sampled.trace)
    assert_frame_equal(sampled.extend(30, n_jobs=2).trace, longer.trace)
    assert_allclose(longer.fittedvalues, sampled.fittedvalues, atol=0.01)


def test_the_spreads_of_strongly_correlated_effects_mix():
    """Nearly all groups start from one point, so the ratio of the two standard deviations is all but known."""
    rng, group, x = np.random.default_rng(0), np.arange(300) // 10, np.arange(300) % 10
    table = pd.DataFrame({"x": x, "g": group, "y": x * rng.normal(size=30)[group] + 0.1 * rng.normal(size=300)})
    model = pacmim.MultiIndex.from_formula("y ~ 1 + (1 + x | g)", table, linear="x", family="gaussian")
    with warnings.catch_warnings(action="ignore"):
        sd = model.fit(chains=1, draws=400, rng=0)._fit.posterior.groups[0].covariance[:, 1, 1] ** 0.5
    assert np.corrcoef(sd[:-1], sd[1:])[0, 1] < 0.7  # steps in one at a time leave 0.98
    assert sd.std() / sd.mean() == pytest.approx(1 / np.sqrt(60), rel=0.3)
