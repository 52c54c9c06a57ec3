import numpy as np
import pytest
from base_data import base_table
from joblib import parallel_config
from papers import steffen_twin as twin

import pacmim
from pacmim import MultiIndex, SteffenPrior, bounds, datasets
from pacmim._core.bases.daubechies import STEPS_PER_UNIT, daubechies
from pacmim._papers.steffen.tables import PriorTables, make_links

pytestmark = pytest.mark.filterwarnings("ignore::pacmim.ConvergenceWarning")
LINKS = ["wavelet", "fourier", "pursuit"]
TABLE = base_table(120).drop(columns="g")
SHORT = {"chains": 2, "warmup": 20, "draws": 15, "rng": 0, "n_jobs": 1}


def model(link="fourier", table=TABLE, settings=None, **options):
    prior = SteffenPrior(link, **{"max_terms": 60} | (settings or {}))
    return MultiIndex.from_formula("y ~ .", table, prior=prior, **options)


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize(("dim", "level"), [(1, 0), (1, 3), (2, 1), (3, 0)])
def test_links_match_their_slow_twins(link, dim, level):
    prior, rng = SteffenPrior(link, shifts=2, wavelet=3 + dim % 2), np.random.default_rng(0)
    level += 2 * (link != "wavelet")
    Z = np.vstack([rng.uniform(-4, 10, (40, dim)), rng.integers(-3, 9, (10, dim)), np.full((1, dim), 1e3)])
    weights = make_links(prior).weights(dim, level)
    beta = rng.normal(size=len(weights))
    assert weights == pytest.approx(twin.weights(prior, dim, level))
    assert make_links(prior).evaluate(Z, level, beta) == pytest.approx(twin.design(prior, Z, level) @ beta, abs=1e-9)


def test_the_wavelets_are_orthonormal_and_the_norm_bounds_their_slopes():
    prior, z = SteffenPrior(shifts=1), np.arange(-2, 7, 1 / STEPS_PER_UNIT)
    design = twin.design(prior, z[:, None], 1)
    assert design.T @ design / STEPS_PER_UNIT == pytest.approx(np.eye(design.shape[1]), abs=1e-4)
    assert (np.abs(np.diff(design, axis=0)).max(axis=0) * STEPS_PER_UNIT <= twin.weights(prior, 1, 1)).all()
    assert daubechies(3).phi[::STEPS_PER_UNIT].sum() == pytest.approx(1)


def test_the_samplers_tables_are_the_calculators_prior():
    prior, n, p = SteffenPrior(radius=4, base=3), 50, 4
    tables = PriorTables.of(prior, n, range(1, 3), np.ones((2, p), bool))
    shapes = [(d, i, M) for d in (1, 2) for i in range(d, d * p + 1) for M in (0, 1)]
    gaps = [
        tables.log_support[d, i]
        + tables.log_level[d, M]
        + bounds.prior_weight(n, p, dim=d, size=i, level=M, base=3).value
        for d, i, M in shapes
    ]
    assert np.ptp(gaps) < 1e-10
    assert tables.log_volume[2, 1] == pytest.approx(bounds.wavelet_ball(2, 1, radius=4).terms["log_volume"])


def test_section_4_recovers_the_projection_pursuit_model():
    sample = datasets.draw("pursuit", 0)
    res = MultiIndex(sample.y, sample.X, prior=SteffenPrior("pursuit")).fit(chains=1, warmup=250, draws=50, rng=0)
    one_draw = res.predict_draws(sample.X_test, draws=1, rng=0)[0]
    assert datasets.relative_excess_risk(res.predict(sample.X_test), sample) < 0.002
    assert datasets.relative_excess_risk(one_draw, sample) < 0.005
    assert res.trace.lam.iloc[0] == 8000 and res.dim == 2


def test_theorem_1s_estimator_finds_a_second_index():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (150, 3))
    y = 2 * X[:, 0] * X[:, 1] + 0.1 * rng.normal(size=150)
    res = MultiIndex(y, X, prior=SteffenPrior(max_terms=700)).fit(chains=1, warmup=100, draws=20, rng=0)
    assert res.dim == 2 and res.scale < 0.2 * y.var()
    assert res.inclusion_probs[["x1", "x2"]].min() == 1


@pytest.mark.parametrize("link", LINKS)
def test_seeds_workers_and_extension(link):
    res = model(link).fit(**SHORT)
    assert res.trace.equals(model(link).fit(**SHORT | {"n_jobs": 2, "progress": True}).trace)
    assert res.trace.equals(model(link).fit(**SHORT | {"draws": 5}).extend(10, n_jobs=1).trace)
    assert not res.trace.loc[0].equals(res.trace.loc[1])


@pytest.mark.parametrize("link", LINKS)
def test_results_describe_the_draws_in_the_users_units(link):
    table = TABLE.assign(y=1e3 * TABLE.y + 5e3, x1=100 * TABLE.x1 + 7)
    res = model(link, table, {"standardize": True}).fit(**SHORT | {"warmup": 100})
    posterior, X = res._fit.posterior, res.model.exog
    predictor = posterior.predictor(X, X[:, :0], np.array([3]))[0]
    Z = posterior.features(X) @ posterior.weights[slice(*posterior.first_index[3:5])].T
    assert Z.std(axis=0) == pytest.approx(1) and posterior.link(3, Z) == pytest.approx(predictor)
    assert np.log(np.mean((table.y - predictor) ** 2)) == pytest.approx(res.trace.log_risk.iloc[3])
    assert np.std(res.resid) < 0.5 * table.y.std()
    frame = res.get_prediction(table).summary_frame()
    assert table.y.between(frame.obs_ci_lower, frame.obs_ci_upper).mean() > 0.85
    assert f"Steffen's {link} prior" in str(res.summary())
    with pytest.warns(UserWarning, match="far outside"):
        assert np.isfinite(res.predict(table.assign(x1=1e300))).all()


@pytest.mark.parametrize("link", LINKS)
def test_the_map_has_less_risk_than_the_draws_about_it(link):
    res = model(link).fit("map", lam=3000, rng=0)
    assert np.mean(res.resid**2) == pytest.approx(res.scale)
    assert np.log(res.scale) < res.trace.log_risk.min()
    assert set(res.inclusion_probs) == {0, 1} and res.inclusion_probs[["x1", "x2"]].all()


def test_open_columns_constant_columns_and_offsets():
    with pytest.warns(UserWarning, match="x6"):
        res = model("pursuit", TABLE.assign(x6=1.0), indices=[["x1", "x2"], None]).fit(**SHORT)
    assert res.inclusion_probs.x6 == 0 and not res.loadings.index1.iloc[2:].any()
    shifted = model(table=TABLE.assign(y=TABLE.y + 8), offset=np.full(len(TABLE), 8.0)).fit(**SHORT)
    assert shifted.fittedvalues.to_numpy() == pytest.approx(model().fit(**SHORT).fittedvalues.to_numpy() + 8)


def test_the_oracle_bound_holds_only_for_the_theorems_prior_and_lambda():
    theory = {"radius": 4, "sigma": 0.1, "shifts": 1, "max_terms": 20}
    res = model("wavelet", TABLE.iloc[:30, :3], theory).fit(rng=0, n_jobs=1)
    bound = res.oracle_bound()
    assert res.trace.lam.iloc[0] == bounds.theory_lambda(30, C=3, sigma=0.1).value
    assert bound.holds and bound.vacuous
    assert bound.value == bounds.oracle_inequality(30, 2, dim=1, size=1, level=0, C=3, sigma=0.1, shifts=1).value

    def unmet(fit, **constants):
        return " ".join(text for text, met in fit.oracle_bound(**constants).assumptions.items() if not met)

    assert "the prior is" in unmet(res, C=2)
    assert "lam = n / Q0" in unmet(res, sigma=0.2)
    assert "lam = n / Q0" in unmet(model("wavelet", settings=theory).fit(**SHORT, lam=600))
    assert "diagnostics pass" in unmet(model("wavelet", settings=theory).fit("map", rng=0))
    with pytest.warns(UserWarning, match="standardize=True"):
        misfit = unmet(model("wavelet", TABLE * 9, theory).fit(**SHORT), K=1)
    assert "|X| <= K" in misfit and "|y| is no larger" in misfit
    assert "the prior is" in unmet(model("fourier", settings=theory).fit(**SHORT))
    assert "the prior is" in unmet(model("wavelet", settings={"standardize": True}).fit(**SHORT))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"linear": ["x6"]}, "has no linear="),
        ({"weights": np.ones(len(TABLE))}, "has no weights="),
        ({"family": "student"}, "has no family="),
        ({"basis": "hermite"}, "has no basis="),
        ({"dim": 0}, "at least one index"),
        ({"link": "wavelet", "dim": 2}, "allows 1 indices, not 2"),
    ],
)
def test_what_the_paper_does_not_have_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        model(**options).fit(**SHORT)


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"x1": 3 * TABLE.x1}, "suit columns within"), ({"y": TABLE.y + 500}, "no link"), ({"y": TABLE.y / 9}, "set lam")],
)
def test_units_that_the_prior_does_not_suit_are_flagged(columns, message):
    with pytest.warns(UserWarning, match=message):
        model(table=TABLE.assign(**columns)).fit(**SHORT)


def test_chains_in_other_processes_give_the_same_draws():
    with parallel_config(backend="multiprocessing"):
        assert model().fit(**SHORT | {"n_jobs": 2}).trace.equals(model().fit(**SHORT).trace)


def test_limits_of_a_run(tmp_path):
    with pytest.raises(ValueError, match="lower max_terms"):
        model("wavelet", settings={"max_terms": 3000}).fit(draws=100_000)
    with pytest.raises(ValueError, match="has no checkpoint="):
        model().fit(checkpoint=tmp_path / "chains")


@pytest.mark.parametrize(
    "settings",
    [{"link": "db3"}, {"radius": 0}, {"base": 1}, {"wavelet": 2}, {"max_terms": 5001}, {"step": 1}, {"Gamma": 1}],
)
def test_a_bad_setting_is_refused_by_name(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        pacmim.SteffenPrior(**settings)
