"""Columns that stand in for each other share their inclusion, beside a background too."""

import numpy as np
import pytest
from base_data import diffuse_table, quick_fit
from scipy.special import expit

from pacmim import MultiIndex, Prior
from pacmim._inference.empirical_bayes.selection import _enumerated, _gibbs


def fit(copies, noise, prior=None, **options):
    rng = np.random.default_rng(1)
    table = diffuse_table(300)[0].iloc[:, [*range(6), -1]].assign(signal=rng.normal(size=300))
    table["y"] += 0.5 * table.signal
    table = table.assign(**{name: table.signal + noise * rng.normal(size=300) for name in copies})
    res = quick_fit(MultiIndex.from_formula("y ~ . - signal", table, prior=prior), **options)
    assert res.background_share > 0
    return res


def test_identical_columns_are_treated_alike():
    found = fit(["a", "b"], 0).joint_inclusion({"a": ["a"], "b": ["b"]})
    assert found["any"]["a"] == pytest.approx(found["any"]["b"])
    assert found["any"].min() >= 0.5


@pytest.mark.parametrize("count", [5, 9])
def test_one_of_several_near_copies_is_surely_in(count):
    copies = [f"c{k}" for k in range(count)]
    assert fit(copies, 0.05).joint_inclusion({"copies": copies})["any"].iloc[0] > 0.98


def test_a_sparser_prior_lowers_the_inclusion_of_copies_that_stay_in_a_kernel():
    copies = [f"c{k}" for k in range(5)]
    usual, sparser = (fit(copies, 0, Prior(sparsity=each)) for each in (1, 3))
    assert sparser._fit.posterior.in_background[-5:].all()
    assert sparser.inclusion_table().prior[copies].to_numpy() == pytest.approx(1 / 9)
    assert sparser.inclusion_probs[copies].sum() < usual.inclusion_probs[copies].sum() - 0.2


def test_the_sampler_of_sets_agrees_with_their_enumeration():
    def log_posterior(is_in):
        return 8 * is_in[:3].any() - is_in @ [3, 2, 2.5, -1]

    exact, runs = _enumerated(log_posterior, 4)[0], map(np.random.default_rng, range(20))
    found = np.array([_gibbs(log_posterior, 4, 100, rng)[0] for rng in runs])
    assert exact[3] == pytest.approx(expit(1))
    assert (np.abs(found.mean(axis=0) - exact) < 4 * found.std(axis=0) / 20**0.5 + 1e-9).all()
