"""Where the rows need no joint function, the chains sample the whole background and the indices' form."""

import warnings

import numpy as np
import pandas as pd
import pytest
from base_data import diffuse_table, quick_fit
from numpy.testing import assert_allclose
from scipy.special import expit

from pacmim import ConvergenceWarning, MultiIndex, Prior
from pacmim._results.structure.inclusion import draws_using
from pacmim._storage.archive import dumps, loads


def table(n=300, noise=0.7, idle=0, seed=0):
    """Correlated columns, with an index in a and b, a curve in c, and a product of a and d."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(0.7 * rng.normal(size=(n, 6)) + 0.7 * rng.normal(size=(n, 1)), columns=list("abcdef"))
    y = X.eval("2 * tanh(a + b) + 0.5 * cos(2 * c) + 0.3 * a * d") + noise * rng.normal(size=n)
    return X.join(pd.DataFrame(rng.normal(size=(n, idle))).add_prefix("z")).assign(y=y)


def fit(rows, draws=400, **options):
    res = quick_fit(MultiIndex.from_formula("y ~ .", rows, **options), draws=draws)
    assert not res._fit.posterior.frame.background.has_kernel
    return res


@pytest.fixture(scope="module")
def sampled():
    return fit(table(), 2000)


def test_a_variable_acts_in_just_the_draws_that_its_inclusion_counts(sampled):
    own, rows = sampled._fit, table().drop(columns="y").to_numpy()[:5]
    draws, no_linear = np.arange(own.size), np.empty((5, 0))
    for j, name in enumerate("abcdef"):
        change = own.predictor(rows + np.eye(6)[j], no_linear, draws) - own.predictor(rows, no_linear, draws)
        assert_allclose(change.any(axis=1).mean(), sampled.inclusion_probs[name])
    assert sampled.inclusion_probs[["e", "f"]].max() < 0.9 < sampled.inclusion_probs[list("abcd")].min()


def test_the_index_keeps_the_main_effect_and_the_background_finds_the_product(sampled):
    assert sampled.dim == 1 and sampled.background_share < 0.3
    corners = pd.DataFrame(0.0, range(4), list("abcdef")).assign(a=[1, 1, -1, -1], d=[1, -1, 1, -1])
    crossed = np.asarray(sampled.predict_draws(corners, draws=2000)) @ [1, -1, -1, 1] / 4
    assert abs(crossed.mean() - 0.3) < 3 * crossed.std() < 0.3


def test_a_variable_that_acts_beside_a_curved_index_has_a_weight():
    rows = table()
    res = fit(rows.assign(y=rows.y + 0.3 * rows.e))
    assert res.loadings.loc["e"].item() > 0.03 and res.credible_radius() > 1


def test_the_links_shape_is_sampled(sampled):
    assert len(np.unique(sampled._fit.posterior.draws.scalar("terms"))) > 2


def test_one_row_fewer_moves_little(sampled):
    one, other = (res.effects(mcse=True).set_index("variable") for res in (sampled, fit(table()[1:], 2000)))
    assert ((one.change - other.change).abs() < 0.3 * one.se + 3 * np.hypot(one.mcse, other.mcse)).all()
    assert (one.inclusion - other.inclusion).abs().max() < 0.15


def test_the_number_of_indices_has_a_posterior_that_the_prior_moves():
    eager, sparing = (fit(table(120, noise=2.5), 1000, prior=Prior(base=base)) for base in (1.1, 20))
    assert eager.dim_probs.max() < 0.97
    assert eager.trace.dim.mean() > sparing.trace.dim.mean() + 0.03
    assert "Posterior of their number: " in str(eager.summary())


def test_noise_that_could_hide_a_remainder_leaves_room_for_one():
    """The rows cannot show the second column's curve, so indices alone would be sure that it has no effect."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(250, 4)), columns=list("abcd"))
    res = fit(X.assign(y=rng.random(250) < expit(X.eval("1.5 * a + 0.4 * sin(2 * b)"))))
    effect = res.effects().set_index("variable").loc["b"]
    assert effect.lower <= 0 and effect.upper > 0.1


def test_a_rough_curve_is_followed():
    rows = table()
    rough = 0.5 * np.cos(9 * np.arctan2(1.5, rows.c))
    found = fit(rows.assign(y=rows.y + rough)).predict(rows) - table(noise=0).y
    assert np.polyfit(rough, found, 1)[0] > 0.4  # six cosines reach 0.15


def test_one_row_fewer_moves_no_variable_far_in_rank():
    owns = [fit(table().drop(rows), 4)._fit.posterior.frame.background.own for rows in ([], 1, 2, 3)]
    assert np.ptp([np.argsort(own.prior.block) for own in owns], axis=0).max() <= 1


def test_chains_pass_freely_between_two_near_copies():
    rows = table()
    res = fit(rows.assign(e=rows.c + 0.01 * rows.e))
    is_alone = draws_using(res._fit, ["c"]).astype(int) - draws_using(res._fit, ["e"])
    assert np.mean(is_alone[1:] * is_alone[:-1] < 0) > 0.2 * np.mean(is_alone != 0) > 0.01


def test_hundreds_of_idle_columns_need_no_option():
    probs = fit(table(idle=310), 60).inclusion_probs
    assert probs[["a", "b"]].min() > 0.9 and probs.filter(like="z").mean() < 0.03


def test_a_joint_function_that_the_rows_need_is_kept():
    assert quick_fit(MultiIndex.from_formula("y ~ .", diffuse_table()[0]))._fit.posterior.frame.background.has_kernel


def test_so_is_one_beside_strong_indices_that_interact():
    rows = table(noise=2)
    res = quick_fit(MultiIndex.from_formula("y ~ .", rows.assign(y=rows.y + 3 * rows.e * rows.f)), draws=10)
    background = res._fit.posterior.frame.background
    assert background.plug_in.parts.parts[:, 0].max() > 1 and background.has_kernel


@pytest.mark.parametrize(
    ("response", "options"),
    [
        ("y + twin", {}),
        ("high", {"family": "binomial", "freq_weights": "w"}),
        ("count", {"family": "hurdle"}),
        ("grade", {"family": "ordinal", "groups": "g"}),
        ("Surv(time, event)", {}),
        ("y", {"sample_weights": "w", "keep": "e"}),
    ],
)
def test_with_gaps_and_other_options_it_is_summarised_stored_and_extended(response, options):
    rng, rows = np.random.default_rng(1), table(noise=1)
    rows = rows.assign(twin=rows.y + rng.normal(size=300), high=rows.y > 0, count=np.exp(rows.y / 3).round())
    rows = rows.assign(grade=pd.qcut(rows.y, 4, labels=False), time=np.exp(-rows.y), event=rng.random(300) < 0.9)
    rows = rows.assign(g=rows.index % 20, w=1 + rows.index % 2, f=rows.f.mask(rows.index % 9 == 0))
    model = MultiIndex.from_formula(f"{response} ~ a + b + c + d + e + f", rows, missing="impute", **options)
    res = quick_fit(model, draws=60)
    assert not res._fit.posterior.frame.background.has_kernel
    assert res.inclusion_probs[["a", "b"]].min() > 0.9
    assert "Posterior of their number: " in str(res.summary())
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        assert_allclose(loads(dumps(res)).extend(3).predict(rows[:5]), res.extend(3).predict(rows[:5]))
