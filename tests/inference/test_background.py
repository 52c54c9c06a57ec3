"""The smooth background: when a fit gets one, what it leaves to the indices, and how it is reported."""

import warnings

import numpy as np
import pandas as pd
import pytest
from base_data import base_table, diffuse_table, quick_fit
from numpy.testing import assert_allclose
from scipy.special import expit, rel_entr, softmax
from scipy.stats import norm, poisson, sem

import pacmim
from pacmim import MultiIndex, datasets
from pacmim._inference.empirical_bayes.learning import Learner
from pacmim._inference.empirical_bayes.regression import Regression, Sample
from pacmim._results.checks import left_out_background
from pacmim._storage.archive import dumps, loads

TABLE, TRUTH = diffuse_table(900)
TRAIN, NEW = TABLE[:400], TABLE[400:]
USED, IDLE = [f"x{j}" for j in range(1, 7)], [f"x{j}" for j in range(7, 13)]


def fit(table=TRAIN, method="mcmc", rng=0, **options):
    return MultiIndex.from_formula("y ~ .", table, **options).fit(method, rng=rng, n_jobs=1)


@pytest.fixture(scope="module")
def sampled():
    with warnings.catch_warnings(action="error"):
        return fit()


def test_the_strong_index_stays_and_the_summary_says_what_dim_counts(sampled):
    assert sampled.dim == 1
    assert datasets.subspace_distance(sampled.directions.T, np.array([[1, 1, -1] + [0] * 9])) < 0.15
    assert 0.03 < sampled.background_share < 0.25
    line = f"counting only strong ones: a smooth background explains {sampled.background_share:.0%}"
    assert line in str(sampled.summary())


def test_it_predicts_better_than_the_indices_alone_and_its_intervals_cover(sampled):
    bands, truth = sampled.get_prediction(NEW).summary_frame(0.1), TRUTH[400:]
    alone = fit(method="map", background=False)
    assert alone.background_share == 0
    assert np.mean((bands["mean"] - truth) ** 2) < 0.6 * np.mean((alone.predict(NEW) - truth) ** 2)
    error = np.sqrt(0.9 * 0.1 / len(NEW))
    assert abs(NEW.y.between(bands.obs_ci_lower, bands.obs_ci_upper).mean() - 0.9) < 4 * error
    assert np.mean((bands.mean_ci_lower <= truth) & (truth <= bands.mean_ci_upper)) > 0.9 - 4 * error


def test_leave_one_out_is_reliable_beside_a_background(sampled):
    errors = (NEW.y - sampled.predict(NEW)) ** 2, (TRAIN.y - sampled.loo().pointwise.predicted) ** 2
    assert abs(errors[0].mean() - errors[1].mean()) < 3 * np.hypot(errors[0].sem(), errors[1].sem())
    assert "unreliable" not in str(sampled.summary())


def test_leave_one_out_of_large_counts_is_that_of_new_rows():
    table = TABLE.assign(y=np.random.default_rng(0).poisson(100 * np.exp(TRUTH)))
    res = quick_fit(MultiIndex.from_formula("y ~ .", table[:400], family="poisson"), draws=400)
    draws = res.predict_draws(table[400:], rng=0)
    new, left_out = np.log(poisson.pmf(table.y[400:], draws).mean(axis=0).clip(1e-6)), res.loo().pointwise
    assert abs(new.mean() - left_out.elpd.mean()) < 3 * np.hypot(sem(new), left_out.elpd.sem())
    assert np.mean(left_out.pareto_k > 0.7) < 0.1


@pytest.mark.parametrize("kind", ["weights", "freq_weights", "sample_weights"])
def test_the_left_out_background_is_that_of_a_regression_on_the_other_rows(kind, monkeypatch):
    weights, rows, draws = np.tile([1, 2], 200), np.array([3, 4]), np.arange(0, 200, 10)
    res = quick_fit(MultiIndex.from_formula("y ~ .", TRAIN, family="gaussian", **{kind: weights}))
    own, y = res._fit, TRAIN.y.to_numpy()
    model = left_out_background._regression(own, draws)._replace(spent=0)
    monkeypatch.setattr(left_out_background, "_regression", lambda *_: model)
    functions, unseen_variance = model.functions[..., 0], model.waves.ravel()
    rest = model.predictor[..., 0] - model.coefficients @ functions
    [(block, _, found)] = left_out_background.integrated(own, rows, draws, own.log_densities(rows, draws, "marginal"))
    counts = weights * (weights.sum() / (weights**2).sum() if kind == "sample_weights" else 1.0)
    for s, j in np.ndindex(found.shape):
        i, noise, others = rows[j], own.posterior.trace["noise"][draws[s]] ** 2, counts.copy()
        others[i] -= 1 if kind == "freq_weights" else others[i]
        spread = np.linalg.solve(np.eye(len(functions)) + functions * others @ functions.T / noise, functions[:, i])
        mean = rest[s, i] + spread @ functions @ (others * (y - rest[s])) / noise
        variance = spread @ functions[:, i] + unseen_variance[i] + noise / (weights[i] if kind == "weights" else 1)
        assert_allclose([block.predictor[s, j], found[s, j]], [mean, norm.logpdf(y[i], mean, variance**0.5)], 0, 1e-4)


def test_idle_columns_are_improbable_and_used_ones_certain():
    probs = pd.DataFrame([fit(diffuse_table(seed=seed)[0], "map").inclusion_probs for seed in range(1, 16)])
    assert probs[USED].min(axis=None) > 0.9
    assert (probs[IDLE] > 0.5).mean(axis=None) < 0.1


def test_a_column_that_the_search_drops_from_the_background_has_no_effect():
    res = fit(method="map")
    name = res.inclusion_probs.idxmin()
    assert res.inclusion_probs[name] < 0.1
    assert_allclose(res.predict(NEW.assign(**{name: 1.5})), res.predict(NEW), rtol=0, atol=0)
    assert res.effects(name).change.item() == 0
    assert res.joint_inclusion({"pair": ["x1", name]}).loc["pair", "all"] < 0.1


def test_the_order_of_the_columns_changes_nothing(sampled):
    other = fit(TRAIN[TRAIN.columns[::-1]])
    assert_allclose(other.predict(NEW), sampled.predict(NEW), atol=1e-6)
    assert_allclose(other.inclusion_probs[USED + IDLE], sampled.inclusion_probs, atol=1e-6)


def test_an_idle_columns_weight_has_an_interval_that_holds_zero(sampled):
    lower, upper = sampled.conf_int().loc[[f"index1:{name}" for name in IDLE]].to_numpy().T
    assert (lower <= 0).all() and (upper >= 0).all()


def test_two_seeds_differ_by_their_monte_carlo_errors(sampled):
    one, other = (each.get_prediction(NEW).summary_frame(mcse=True) for each in (sampled, fit(rng=1)))
    scores = (one["mean"] - other["mean"]) / np.hypot(one.mcse, other.mcse)
    assert 0.7 < np.sqrt(np.mean(scores**2)) < 1.4


def test_a_row_is_predicted_alike_alone_and_stays_finite_far_away(sampled):
    assert_allclose(sampled.predict(NEW[7:8]), sampled.predict(NEW)[7:8], rtol=1e-9)
    with pytest.warns(UserWarning, match="far outside"):
        assert sampled.predict(NEW * 1e9).abs().max() < 10 * np.ptp(TRAIN.y)


def test_a_stored_fit_runs_on_as_the_original_does(sampled):
    stored = loads(dumps(sampled))
    assert_allclose(stored.predict(NEW), sampled.predict(NEW), rtol=1e-12)
    pd.testing.assert_frame_equal(stored.extend(5).trace, sampled.extend(5).trace)


@pytest.mark.parametrize("options", [{"dim": 1}, {"indices": [None]}, {"interactions": 1}, {"background": False}])
def test_options_that_turn_it_off(options):
    assert fit(method="map", **options).background_share == 0


def test_the_option_is_checked():
    with pytest.raises(ValueError, match="background must be True or False"):
        fit(background="no")


@pytest.mark.parametrize("name", ["ratio", "weak", "heavy", "friedman"])
def test_a_true_index_model_gets_none(name):
    data = datasets.draw(name, 101)
    assert MultiIndex(data.y, data.X).fit("map", rng=0).background_share == 0


@pytest.mark.parametrize("family", ["gaussian", "student", "binomial", "negbinomial", pacmim.Quantile(0.7)], ids=str)
def test_every_family_with_weights_an_offset_and_groups(family):
    rng, table = np.random.default_rng(1), TRAIN.assign(w=20.0, o=np.linspace(0, 1, 400), site=np.arange(400) % 20)
    predictor = TRUTH[:400] + table.o + rng.normal(0, 0.3, 20)[table.site]
    if family == "binomial":
        table["y"] = rng.binomial(20, expit(predictor)) / 20
    else:
        table["y"] = rng.poisson(20 * np.exp(predictor)) if family == "negbinomial" else rng.normal(predictor, 0.3)
        table["w"] = 1.0
    res = quick_fit(MultiIndex.from_formula("y ~ .", table, family=family, weights="w", offset="o", groups="site"))
    link = {"binomial": lambda p: np.log(p / (1 - p)), "negbinomial": np.log}.get(res.family, np.array)
    assert res.background_share > 0.02
    assert np.std(link(res.predict(NEW, offset=0)) - TRUTH[400:]) < 0.4  # the index alone leaves 0.5


def test_a_gross_outlier_changes_little(sampled):
    spoiled = TRAIN.assign(y=TRAIN.y + 1e3 * (TRAIN.index == 5))
    assert np.std(fit(spoiled).predict(NEW) - TRUTH[400:]) < 1.1 * np.std(sampled.predict(NEW) - TRUTH[400:])


def test_noise_that_grows_with_the_fit_is_learned():
    noise = 0.15 * np.exp(0.6 * TRUTH) * np.random.default_rng(2).normal(size=len(TRUTH))
    table = TABLE.assign(y=TRUTH + noise)
    res = fit(table[:400])
    bands = res.get_prediction(table[400:]).summary_frame(0.1).sort_values("mean")
    covered = table.y[bands.index].between(bands.obs_ci_lower, bands.obs_ci_upper).to_numpy()
    assert "Its variance rises with the fitted value" in str(res.summary())
    assert all(abs(third.mean() - 0.9) < 4 * np.sqrt(0.09 / len(third)) for third in np.array_split(covered, 3))


@pytest.mark.parametrize("method", ["mcmc", "map"])
def test_so_is_noise_that_changes_with_a_column_which_leaves_the_mean_alone(method):
    noise = 0.3 * np.exp(0.5 * TABLE.x9.clip(-2, 2)) * np.random.default_rng(2).normal(size=len(TRUTH))
    table = TABLE.assign(y=TRUTH + noise)
    res, new = fit(table[:400], method), table[400:].sort_values("x9")
    bands = res.get_prediction(new).summary_frame(0.1)
    covered = new.y.between(bands.obs_ci_lower, bands.obs_ci_upper).to_numpy()
    assert res.background_share > 0 and res.variance_probs.x9 > 0.9
    assert all(abs(third.mean() - 0.9) < 4 * np.sqrt(0.09 / len(third)) for third in np.array_split(covered, 3))


def flexible(rows, columns, seed):
    """Columns, a function of them for which a kernel could pass through every row, and the generator."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    X += 0.8 * X[:, :1]
    waves = np.cos(X @ rng.normal(0, columns**-0.5, (columns, 40)) + rng.uniform(0, 6, 40)) @ rng.normal(size=40)
    return X, 2 * X.mean(axis=1) + waves / 8, rng


@pytest.mark.parametrize(("rows", "columns", "noise", "seed"), [(300, 8, 0.1, 1), (250, 30, 0.2, 0)])
def test_the_noise_does_not_collapse_beside_a_flexible_kernel(rows, columns, noise, seed):
    X, f, rng = flexible(rows, columns, seed)
    res = MultiIndex(rng.normal(f, noise), X).fit("map", rng=0)
    assert res.background_share > 0
    assert noise / 2 < res.scale**0.5 < 2 * noise


def test_nor_does_a_quantiles_temperature():
    X, f, rng = flexible(300, 8, 1)
    res = quick_fit(MultiIndex(rng.normal(f, 0.1), X, family=pacmim.Quantile(0.5)), draws=100)
    lower, upper = res.get_prediction(X).conf_int().T
    assert res.background_share > 0
    assert np.mean((lower < f) & (f < upper)) > 0.95 - 4 * np.sqrt(0.95 * 0.05 / len(f))


SCATTERED = {
    "gamma": lambda mean, dispersion, rng: rng.gamma(1 / dispersion, mean * dispersion),
    "negbinomial": lambda mean, dispersion, rng: rng.poisson(rng.gamma(1 / dispersion, mean * dispersion)),
    "quasipoisson": lambda mean, dispersion, rng: dispersion * rng.poisson(mean / dispersion),
}


@pytest.mark.parametrize(("family", "dispersion"), [("gamma", 0.01), ("negbinomial", 0.04), ("quasipoisson", 3)])
@pytest.mark.parametrize("is_map", [True, False])
def test_nor_a_dispersion(family, dispersion, is_map):
    X, f, rng = flexible(250, 30, 0)
    model = MultiIndex(SCATTERED[family](np.exp(5 + f / 2), dispersion, rng), X, family=family)
    res = model.fit("map", rng=0) if is_map else quick_fit(model, draws=150)
    assert res.background_share > 0
    assert dispersion / 4 < res.trace.dispersion.mean() < 4 * dispersion


def classes(kind, rows):
    """Four classes with log chances that are rough functions of three columns, or functions of one index."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 4))
    waves = np.cos(X[:, :3] @ rng.normal(0, 1, (3, 40)) + rng.uniform(0, 7, 40)) @ rng.normal(size=(40, 4))
    logits = waves if kind == "rough" else np.outer(X[:, 0] + X[:, 1], [-2, -1, 1, 2])
    return X, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1), softmax(logits, axis=1)


def test_a_background_cuts_the_excess_loss_of_classes_with_rough_borders():
    X, y, chances = classes("rough", 1300)
    fits = [
        MultiIndex(y[:300], X[:300], family="multinomial", background=has).fit("map", rng=0) for has in (True, False)
    ]
    beside, alone = (rel_entr(chances[300:], np.asarray(res.predict(X[300:]))).sum() for res in fits)
    assert beside < 0.65 * alone


def test_classes_that_follow_an_index_get_none():
    X, y, _ = classes("index", 300)
    assert MultiIndex(y, X, family="multinomial").fit("map", rng=0).background_share == 0


@pytest.mark.parametrize("outputs", [None, 3])
def test_the_learners_gradient_is_that_of_its_evidence(outputs):
    rng, table = np.random.default_rng(0), base_table(60)
    points, level, tangents = table.iloc[:, 1:6].to_numpy().T, rng.uniform(-1, 1, (2, 60)), rng.normal(size=(2, 60))
    sample = Sample(
        points, True, np.array([0, 1, 2, 2, 3]), level, table.y.to_numpy(), rng.uniform(0.1, 0.3, 60), np.ones(60),
        np.ones((60, 60)), level, tangents, np.array([0, 3]), 0.2, True, True,
        loads=outputs and rng.normal(size=(outputs, 60)),
    )  # fmt: skip
    learner = Learner([sample], lambda: None)
    settings = learner.settings + rng.normal(0, 0.3, len(learner.settings))
    slopes = [
        (learner._at(settings + step).log_evidence - learner._at(settings - step).log_evidence) / 2e-5
        for step in 1e-5 * np.eye(len(settings))
    ]
    assert_allclose(Regression(sample).derivatives(learner._at(settings).by_output[0])[0], slopes, atol=1e-5)
