"""Held-out certificates count the rows' weights."""

import numpy as np
import pandas as pd
import pytest

from pacmim import MultiIndex
from pacmim.bounds._certificate import invert_kl, weighted_bound


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x, is_rare = rng.normal(size=3000), rng.random(3000) < 0.1
    noise = np.where(is_rare, 1, 0.1) * rng.normal(size=3000)
    return pd.DataFrame({"x": x, "y": x + noise, "w": np.where(is_rare, 30, 1)})


def search(table, **options):
    return MultiIndex.from_formula("y ~ x", table[:300], family="gaussian", **options).fit("map", rng=0)


def test_sampling_weights(table):
    res, held = search(table, sample_weights="w"), table[300:]
    found = res.certify(held, clip=1)
    loss = np.average(np.minimum((held.y - res.predict(held)) ** 2, 1), weights=held.w)
    assert found.holds and found.terms["empirical_risk"] == pytest.approx(loss) and loss < found.value < loss + 0.1
    assert res.certify((held.y, held[["x"]]), clip=1, wts=7 * held.w).value == pytest.approx(found.value)
    assert not res.certify(held.drop(columns="w"), clip=1).holds
    with pytest.raises(ValueError, match="needs held_out"):
        res.certify(clip=1, wts="w")


def test_frequencies_are_repeated_rows(table):
    res, held = search(table, freq_weights="w"), table[300:]
    short, long = (res.certify(each, clip=1) for each in (held, held.loc[held.index.repeat(held.w)].assign(w=1)))
    assert short.value == pytest.approx(long.value) and short.terms == pytest.approx(long.terms)
    with pytest.raises(ValueError, match="whole numbers"):
        res.certify(held, clip=1, wts=held.w / 2)


def test_the_bound_holds_where_kishs_effective_size_fails():
    """The heavy rows have all the loss, and a sample often has none of them."""
    rng, risk = np.random.default_rng(0), 0.01 * 50 / (0.01 * 50 + 0.99)
    samples = [(np.where(heavy, 50.0, 1), heavy.astype(float)) for heavy in rng.random((200, 150)) < 0.01]
    own = [weighted_bound(losses, weights / 50, 0.1) < risk for weights, losses in samples]
    kish = [invert_kl(w @ losses / w.sum(), np.log(10) * (w @ w) / w.sum() ** 2) < risk for w, losses in samples]
    assert np.mean(own) <= 0.1 < np.mean(kish)
