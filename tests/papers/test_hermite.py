import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.special import eval_hermitenorm

import pacmim
from pacmim import HermiteIndex
from pacmim._core.published.harmonics import harmonic_sums, hermite_design
from pacmim._papers.hermite.polynomial import Polynomial, powers
from pacmim.datasets import subspace_distance

pytestmark = pytest.mark.filterwarnings("error")


def H(degree, z):
    return eval_hermitenorm(degree, z) / math.sqrt(math.factorial(degree)) if degree >= 0 else 0 * z


def simulate(link, n=2000, p=6, dim=1, seed=0):
    rng = np.random.default_rng(seed)
    X, U = rng.standard_normal((n, p)), np.linalg.qr(rng.standard_normal((p, dim)))[0]
    return link(*(X @ U).T) + 0.1 * rng.standard_normal(n), X, U


def overlap(res, U):
    return abs(res.directions.to_numpy()[:, 0] @ U[:, 0])


def test_kernels_match_their_slow_twins():
    rng = np.random.default_rng(0)
    X, U, Y, degrees = rng.normal(size=(50, 3)), rng.normal(size=(4, 3)), rng.normal(size=(50, 4)), [1, 2, 3, 7]
    value, gradient, curvature = harmonic_sums(X, U, Y, np.array(degrees, np.intc))
    for j, k in enumerate(degrees):
        z, y = X @ U[j], Y[:, j]
        assert value[j] == pytest.approx(y @ H(k, z))
        assert gradient[j] == pytest.approx(math.sqrt(k) * (y * H(k - 1, z)) @ X)
        assert curvature[j] == pytest.approx(math.sqrt(k * (k - 1)) * y @ H(k - 2, z))
    slow = [np.prod([H(k, z) for k, z in zip(S, X.T, strict=True)], axis=0) for S in powers(3, 4)]
    assert hermite_design(X, powers(3, 4)) == pytest.approx(np.transpose(slow))
    link = Polynomial(4, rng.normal(size=len(slow)))
    differences = [(link(X + step) - link(X - step)) / 2e-6 for step in 1e-6 * np.eye(3)]
    assert link.with_slopes(X)[1] == pytest.approx(np.transpose(differences), abs=1e-5)


LINKS = {
    "cos": lambda z: np.cos(z) / math.sqrt((1 + math.exp(-2)) / 2),
    "square": lambda z: z**2 / math.sqrt(3),
    "abs": np.abs,
    "sign": np.sign,
    "H3": lambda z: H(3, z),
    "H4": lambda z: H(4, z),
}


@pytest.mark.parametrize(("name", "order"), list(zip(LINKS, [2, 2, 2, 1, 3, 4], strict=True)))
def test_auto_recovers_the_direction_and_the_order_of_degeneracy(name, order):
    y, X, U = simulate(LINKS[name], 6000, 40)
    res = HermiteIndex(y, X).fit(rng=0)
    assert overlap(res, U) >= 0.97
    assert res.order_of_degeneracy == order


@pytest.mark.parametrize(
    ("algorithm", "degree", "link", "found"),
    [
        ("algorithm1", 3, "H3", 3),
        ("algorithm2", None, "H3", 3),
        ("algorithm3", 2, "square", 2),
        ("ascent", 2, "cos", 2),
        ("opt1", 4, "H4", 4),
        ("ade", None, "sign", 1),
        ("phd", None, "cos", 2),
    ],
)
def test_each_published_algorithm(algorithm, degree, link, found):
    y, X, U = simulate(LINKS[link], 20_000, 4)
    res = HermiteIndex(y, X).fit(algorithm, degree=degree, rng=1)
    assert overlap(res, U) > 0.97
    assert res.degree == found
    assert algorithm in str(res.summary())
    assert res.bse.notna().all() == (algorithm == "opt1")


def test_ade_and_phd_are_their_moments_and_miss_the_third_harmonic():
    y, X, U = simulate(lambda a, b: a + a * b, 5000, dim=2)
    model = HermiteIndex(y, X)
    assert subspace_distance(model.fit("ade").directions.T, (y @ X)[None]) < 1e-10
    assert subspace_distance(model.fit("phd", dim=2).directions.T, U.T) < 0.1
    leading = np.linalg.eigh(X.T @ ((y + 5)[:, None] * X))[1][:, -1:]
    assert overlap(HermiteIndex(y + 5, X).fit("phd", gradient="printed"), leading) == pytest.approx(1)
    y, X, U = simulate(LINKS["H3"], 20_000, 30)
    assert max(overlap(HermiteIndex(y, X).fit(name), U) for name in ("ade", "phd")) < 0.9


def test_algorithm_3_lands_in_the_space_of_several_indices():
    y, X, U = simulate(lambda a, b: a * b, 20_000, dim=2)
    direction = HermiteIndex(y, X).fit("algorithm3", degree=2, rng=0).directions.to_numpy()
    assert np.linalg.norm(U.T @ direction) > 0.98


@pytest.mark.parametrize(("link", "dim"), [(lambda a, b: 0 * a, 0), (lambda a, b: a**2, 1), (lambda a, b: a * b, 2)])
def test_auto_chooses_the_number_of_directions(link, dim):
    y, X, U = simulate(link, dim=2)
    res = HermiteIndex(y, X).fit(dim=None, rng=0)
    assert res.dim == dim
    assert res.loadings.shape == (6, dim) and res.transform(X[:3]).shape == (3, dim)
    assert np.std(res.resid) < 0.15 and str(res.summary())
    assert dim == 0 or subspace_distance(res.directions.T, U.T[:dim]) < 0.05


@pytest.mark.parametrize("p", [2, 3])
def test_a_linear_link_has_one_direction_however_few_the_columns(p):
    samples = [simulate(lambda z: z, 100, p, seed=seed) for seed in range(4)]
    assert [HermiteIndex(y + X[::-1, 0], X).fit(dim=None, rng=0).dim for y, X, _ in samples] == [1] * 4


def test_a_direction_too_many_is_flagged():
    y, X, _ = simulate(np.tanh, 500)
    with pytest.warns(UserWarning, match="BIC supports 1 directions, not 2"):
        HermiteIndex(y, X).fit(dim=2, rng=0)


def test_standard_errors_match_the_spread_of_the_estimates():
    scores = []
    for seed in range(30):
        y, X, U = simulate(np.tanh, 300, 4, seed=seed)
        res, u = HermiteIndex(y, X).fit("opt1", degree=5, rng=0), U[:, 0]
        truth = u * X.std(axis=0) / (X @ u).std() * np.sign(res.params.to_numpy() @ u)
        scores.append(((res.params - truth) / res.bse).iloc[np.abs(u).argmin()])
    assert abs(np.mean(np.square(scores)) - 1) < 3 * math.sqrt(2 / len(scores))
    assert np.diag(res.cov_params()) == pytest.approx(res.bse**2)


def test_the_spectrum_estimates_the_hermite_coefficients():
    y, X, _ = simulate(lambda z: 0.6 * H(2, z) - 0.8 * H(4, z), 20_000, 3)
    spectrum = HermiteIndex(y, X).fit(rng=0).spectrum
    assert (np.abs(spectrum.coefficient - [0, 0.6, 0, -0.8, 0, 0]) < 4 * spectrum.se).all()
    assert spectrum.share.to_numpy() == pytest.approx([0, 0.36, 0, 0.64, 0, 0], abs=0.08)


def test_auto_is_unmoved_by_units_and_correlation():
    y, X, _ = simulate(np.abs)
    mixing = np.triu(np.ones((6, 6))) * [1e3, 1, 1, 1e-3, 1, 1]
    plain, mixed = HermiteIndex(y, X).fit(rng=0), HermiteIndex(1e6 * y + 1e6, X @ mixing + 50).fit(rng=0)
    assert np.abs(mixed.transform()) == pytest.approx(np.abs(plain.transform()), abs=1e-3)
    assert mixed.fittedvalues == pytest.approx(1e6 * plain.fittedvalues + 1e6, rel=1e-3)
    with pytest.warns(UserWarning, match="algorithm='auto' whitens"):
        HermiteIndex(y, X @ mixing).fit("ade")


def test_an_outlier_a_repeated_column_and_a_constant_one():
    y, X, U = simulate(np.abs)
    y[0] = 1e4
    with pytest.warns(UserWarning, match="x8"):
        res = HermiteIndex(y, np.column_stack([X, X[:, 0], np.ones(len(y))])).fit(rng=0)
    assert abs(np.corrcoef(res.transform()[:, 0], X @ U[:, 0])[0, 1]) > 0.99
    assert res.params["index1:x1"] == pytest.approx(res.params["index1:x7"])
    assert res.params["index1:x8"] == 0


def test_formulas_names_missing_values_and_warnings():
    y, X, _ = simulate(np.tanh, 500, 3)
    table = pd.DataFrame(X, columns=["dose mg", "<b>&", "x"]).assign(y=y, skewed=np.exp(X[::-1, 0]))
    table.loc[3, "x"] = np.nan
    with pytest.warns(UserWarning, match="'skewed' is far from Gaussian"):
        res = HermiteIndex.from_formula("y ~ .", table).fit(rng=0)
    predicted = res.predict(table[table.columns[::-1]])
    assert res.nobs == 499 and list(predicted.index[predicted.isna()]) == [3]
    assert predicted.dropna().to_numpy() == pytest.approx(res.fittedvalues.to_numpy())
    assert "far from Gaussian" in str(res.summary()) and "<b>&" not in res.summary()._repr_html_()
    assert res.predict(table.iloc[[3]]).isna().all()
    with pytest.warns(UserWarning, match="1 rows lie far outside"):
        assert y.min() <= res.predict(table.iloc[:1].assign(x=1e6)).item() <= y.max()


def test_a_memory_mapped_matrix_is_never_copied(tmp_path):
    y, X, _ = simulate(np.tanh, 40_000, 100)
    np.save(tmp_path / "X.npy", X)
    expected = HermiteIndex(y, X).fit("algorithm2", rng=0).directions
    tracemalloc.start()
    model = HermiteIndex(y, np.load(tmp_path / "X.npy", mmap_mode="r"))
    found, automatic = model.fit("algorithm2", rng=0).directions, model.fit(degree=1, rng=0).directions
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
    assert found.equals(expected) and subspace_distance(automatic.T, expected.T.to_numpy()) < 0.2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"algorithm": "sir"}, "algorithm must be one of"),
        ({"algorithm": "algorithm1"}, "needs degree="),
        ({"algorithm": "ade", "degree": 2}, "estimator of degree 1"),
        ({"algorithm": "algorithm2", "dim": 2}, "allows dim up to 1"),
        ({"gradient": "printed"}, "is for the published algorithms"),
        ({"degree": 21}, "degree must be"),
        ({"dim": 2.5}, "dim must be"),
        ({"dim": 7}, "allow dim up to 6"),
        ({"rng": -1}, "rng must be"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=message):
        HermiteIndex(*simulate(np.tanh)[:2]).fit(**arguments)


def test_the_results_class_is_public():
    assert isinstance(HermiteIndex(*simulate(np.tanh)[:2]).fit("ade"), pacmim.HermiteIndexResults)
