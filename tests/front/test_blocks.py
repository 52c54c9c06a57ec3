"""Declared blocks: their weights, their overall effect, and their life among the other options."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import pacmim
from pacmim import Block, MultiIndex

pytestmark = pytest.mark.filterwarnings("ignore::pacmim.ConvergenceWarning")
MIX, SHARES = ["m1", "m2", "m3", "m4"], np.array([0.6, 0.3, 0.1, 0])
FORMULA = 'y ~ index(matches("^m"), name="mix", weights="positive") + age + g'
SHORT = {"chains": 2, "draws": 60, "warmup": 24, "rng": 0, "n_jobs": 1}


def mean_of(table):
    return -np.tanh(table[MIX].to_numpy() @ SHARES) + 0.5 * table.age


def mixture(n=300):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 4)) + rng.normal(size=(n, 1))
    table = pd.DataFrame(X / X.std(axis=0), columns=MIX).assign(g=rng.choice(["a", "b"], n))
    table["age"] = 0.4 * table.m1 + rng.normal(size=n)
    return table.assign(y=mean_of(table) + rng.normal(0, 0.2, n))


@pytest.fixture(scope="module")
def fitted():
    return MultiIndex.from_formula(FORMULA, mixture()).fit(**SHORT | {"draws": 200})


def test_positive_weights_are_shares_whatever_the_effects_sign(fitted):
    weights = fitted.index_weights()
    assert list(weights) == ["block", "index", "variable", "estimate", "se", "lower", "upper", "inclusion"]
    assert weights.estimate.sum() == pytest.approx(1)
    assert (weights.lower >= 0).all()
    assert (abs(weights.estimate - SHARES) < 3 * weights.se).all()
    assert weights.inclusion[0] == 1
    assert 0 < weights.inclusion[3] < 0.9


def test_the_overall_effect_is_the_true_one_and_equals_its_contrast(fitted):
    table, found = mixture(), fitted.mixture_effect()
    truth = [mean_of(table.assign(**fitted.quantiles(q, "mix"))).mean() for q in found["quantile"]]
    assert (abs(found.estimate - (truth - truth[2])) <= 3 * found.se).all()
    a, b = ({"mix": lambda x, q=q: np.quantile(x, q, method="inverted_cdf")} for q in (0.9, 0.5))
    assert fitted.contrast(a, b).estimate == pytest.approx(found.estimate[4], abs=0.2 * found.se[4])
    assert fitted.contrast(a, b).equals(fitted.contrast(fitted.quantiles(0.9, MIX), fitted.quantiles(0.5, MIX)))


def test_a_block_is_one_row(fitted):
    assert list(fitted.inclusion_probs.index) == ["mix", "age", "g[T.b]"]
    assert fitted.effects().variable.tolist() == ["mix", "age", "g"]
    assert fitted.effects("m1").variable.tolist() == ["m1"]
    lines = str(fitted.summary()).splitlines()
    assert sum(line.startswith("mix ") for line in lines) == 1
    assert not any(line.startswith(("m1", "Warning: The number")) for line in lines)
    assert "effect[mix]" in fitted.diagnostics.index


def test_keywords_and_settings(fitted):
    new = mixture()[:40]
    assert fitted.mixture_effect(quantiles=[0.25, 0.75], new=new, by="g").g.tolist() == ["a", "a", "b", "b"]
    whole = fitted.average_prediction({"mix": 0.5, "m4": 0}).estimate
    assert whole.equals(fitted.average_prediction(dict.fromkeys(MIX, 0.5) | {"m4": 0}).estimate)


def test_the_figures_show_the_tables(fitted):
    (line,) = fitted.plot_mixture().axes[0].lines[1:]
    np.testing.assert_allclose(line.get_ydata(), fitted.mixture_effect().estimate)
    (points,) = fitted.plot_weights().axes[0].lines[1:]
    np.testing.assert_allclose(points.get_xdata(), fitted.index_weights().estimate.sort_values(ascending=False))


def test_it_is_stored_and_extended(fitted, tmp_path):
    fitted.save(tmp_path / "fit.pacmim")
    for again in (pacmim.load(tmp_path / "fit.pacmim"), pickle.loads(pickle.dumps(fitted))):
        assert again.index_weights().equals(fitted.index_weights())
        assert again.extend(5, n_jobs=1).index_weights().equals(fitted.extend(5, n_jobs=1).index_weights())


def test_the_constructor_gives_the_formulas_fit():
    table = mixture()
    model = MultiIndex(table.y, table[[*MIX, "age", "g"]], blocks=[Block(MIX, name="mix", weights="positive")])
    weights = MultiIndex.from_formula(FORMULA, table).fit("map", rng=0).index_weights()
    assert pickle.loads(pickle.dumps(model)).fit("map", rng=0).index_weights().equals(weights)


def test_an_idle_block_leaves_unless_it_is_kept():
    table = mixture().assign(y=lambda t: t.age + np.random.default_rng(1).normal(size=len(t)))
    assert MultiIndex.from_formula(FORMULA, table).fit(**SHORT).inclusion_probs["mix"] < 0.5
    assert MultiIndex.from_formula(FORMULA, table).fit("map", rng=0).index_weights().estimate.isna().all()
    kept = MultiIndex.from_formula(FORMULA, table, keep="mix").fit(**SHORT)
    assert kept.inclusion_probs["mix"] == 1
    assert abs(kept.effects("mix").change[0]) < 3 * kept.effects("mix").se[0]


def test_free_weights_take_any_sign_and_interact_with_other_variables():
    table = mixture().assign(y=lambda t: (2 * t.m1 - t.m2) * (1 + t.age) + t.y - mean_of(t))
    res = MultiIndex.from_formula("y ~ index(m1, m2, m3, m4) + age", table).fit(**SHORT)
    weights = res.index_weights("block1")
    truth = np.array([2, -1, 0, 0]) / np.std(2 * table.m1 - table.m2)
    assert (abs(weights.estimate - truth) <= 4 * weights.se).all()
    assert np.std(res.resid) < 0.25


def test_smooth_weights_beat_least_squares_and_find_a_second_index():
    rng, along = np.random.default_rng(0), np.linspace(0, 1, 30)
    X, first, second = rng.normal(size=(250, 30)), np.sin(np.pi * along), np.cos(np.pi * along)
    first, second = first / np.linalg.norm(first), second / np.linalg.norm(second)
    block = Block([f"x{j}" for j in range(1, 31)], weights="smooth")
    y = X @ first + rng.normal(size=250)
    weights = MultiIndex(y, X, blocks=block).fit(**SHORT).index_weights()
    assert np.linalg.norm(weights.estimate - first) < 0.6 * np.linalg.norm(np.linalg.lstsq(X, y)[0] - first)
    y = 3 * X @ first + 0.5 * (X @ second) ** 2 + rng.normal(0, 0.2, 250)
    weights = MultiIndex(y, X, blocks=block).fit(**SHORT).index_weights().pivot(index="variable", columns="index")
    found = weights.estimate.loc[list(block.columns)].to_numpy()
    assert abs(np.diag(np.corrcoef(X @ found, X @ np.column_stack([first, second]), rowvar=False), 2)).min() > 0.95


@pytest.mark.parametrize("errors", [0, 4])
def test_the_search_keeps_a_mixture_whose_shares_are_unknown(errors):
    """The sum of the columns has an effect of so many standard errors."""
    rng, n = np.random.default_rng(0), 400
    X, noise = rng.normal(size=(n, 1)) + rng.normal(size=(n, 18)), rng.normal(size=n)
    total = X.sum(axis=1) - X.sum(axis=1).mean()
    total /= np.linalg.norm(total)
    block = Block([f"x{j}" for j in range(1, 19)], name="mix", weights="positive")
    res = MultiIndex(noise + (errors - noise @ total) * total, X, blocks=block).fit("map", rng=0)
    assert res.inclusion_probs["mix"] == bool(errors)


@pytest.mark.parametrize("sign", [1, -1])
def test_an_index_that_contrasts_its_columns_rises_with_the_response(sign):
    rng, truth = np.random.default_rng(0), sign * np.linspace(-1, 1, 10)
    X, block = rng.normal(size=(200, 10)), Block([f"x{j}" for j in range(1, 11)], weights="smooth")
    weights = MultiIndex(X @ truth + rng.normal(size=200), X, blocks=block).fit("map", rng=0).index_weights()
    assert np.corrcoef(weights.estimate, truth)[0, 1] > 0.95


@pytest.mark.parametrize(
    ("response", "options"),
    [
        ("yes", {}),
        ("count", {"family": "poisson", "groups": "site"}),
        ("Surv(wait, yes)", {}),
        ("grade", {"family": "multinomial"}),
        ("y + wait", {}),
        ("y", {"missing": "impute", "keep": ["mix", "age"]}),
        ("y", {"sample_weights": "w"}),
    ],
    ids=str,
)
@pytest.mark.parametrize("weights", ["positive", "smooth"])
def test_families_and_options(response, options, weights):
    table, rng = mixture(), np.random.default_rng(1)
    table = table.assign(yes=rng.random(300) < expit(3 * table.y), count=rng.poisson(np.exp(1 + table.y)))
    table = table.assign(wait=rng.exponential(np.exp(-2 * table.y)), grade=pd.qcut(table.y, 3, labels=list("abc")))
    table = table.assign(site=np.arange(300) % 10, w=rng.uniform(1, 3, 300))
    table["m2"] = table.m2.mask((table.index % 20 == 0) & ("missing" in options))
    formula = f'{response} ~ index(m1, m2, m3, m4, name="mix", weights="{weights}") + age'
    res = MultiIndex.from_formula(formula, table, **options).fit(**SHORT | {"draws": 30})
    assert res.index_weights().query("index == 1").estimate.argmax() == 0
    assert res.mixture_effect(quantiles=0.9, which="linear").upper.iloc[0] < 0
    assert "Block mix" in str(res.summary())


@pytest.mark.parametrize(
    ("right", "options", "message"),
    [
        ("index(m1, g)", {}, "factor 'g'"),
        ("index(m1, m2) + index(m2, m3)", {}, "'m2' is in both"),
        ("index(m1, m2) * age", {}, "a term by itself"),
        ("age:index(m1, m2)", {}, "a term by itself"),
        ("index(m1, m2, name='age') + age", {}, "has the name of"),
        ("index(matches('^q'))", {}, "finds no column"),
        ("index(matches('('))", {}, "not a regular expression"),
        ("index(m1, m2, weights='negative')", {}, "weights"),
        ("index(m1, m2, sign=1)", {}, "no argument 'sign'"),
        ("index(m1, m2)", {"dim": 1}, "cannot be used with dim"),
        ("index(m1, m2)", {"keep": "m1"}, "keep the block"),
        ("m1", {"blocks": [Block(["m1", "m2"])]}, "names 'm2'"),
    ],
)
def test_refusals(right, options, message):
    with pytest.raises(ValueError, match=message):
        MultiIndex.from_formula(f"y ~ {right}", mixture(), **options)


def test_questions_need_a_block_that_exists(fitted, searched):
    with pytest.raises(ValueError, match="not a block of the model"):
        fitted.mixture_effect("age")
    with pytest.raises(ValueError, match="no blocks"):
        searched.index_weights()
    with pytest.raises(ValueError, match="'mix' is a block"):
        fitted.accumulated_effects("mix")
