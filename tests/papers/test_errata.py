"""Evidence, apart from the calculators where it can be, for the departures that docs/papers.md lists."""

import math
from itertools import product

import numpy as np
import pytest
from numpy.polynomial.hermite_e import hermegauss
from papers import steffen_twin as twin
from scipy.stats import beta

import pacmim
from pacmim import bounds
from pacmim._papers.hermite.passes import Coordinates


def test_remark_2_can_leave_the_range_of_lemma_6():
    lam = bounds.theory_lambda(1600, C=3, sigma=0.1)
    assert lam.value < 1600 / lam.terms["V"] < lam.terms["remark_2"]


def test_lemma_6_has_its_printed_factors_only_up_to_the_theorys_lambda():
    def factors(lam):
        return bounds.pac_bayes_bound(1600, lam=lam, divergence=1, mean_risk=0, C=3, sigma=0.1).terms

    lam = bounds.theory_lambda(1600, C=3, sigma=0.1).value
    assert factors(lam) == pytest.approx({"risk_factor": 3, "divergence_factor": 4})
    assert factors(1.1 * lam)["risk_factor"] > 3
    assert not bounds.pac_bayes_bound(1600, lam=4, divergence=1, mean_risk=0, C=3, sigma=0.1).holds  # below n / V


def test_exact_counts_by_enumeration():
    supports = np.array(list(product((0, 1), repeat=6))).reshape(-1, 2, 3)
    sizes = supports[supports.any(axis=2).all(axis=1)].sum(axis=(1, 2))
    counted = [bounds.prior_weight(9, 3, dim=2, size=size, level=0).terms["log_supports"] for size in range(2, 7)]
    assert np.exp(counted) == pytest.approx(np.bincount(sizes)[2:])
    terms = bounds.wavelet_ball(2, 1, radius=1).terms
    assert len(twin.members(pacmim.SteffenPrior(), 2, 1)) == terms["coefficients"] < terms["printed_coefficients"] / 10


@pytest.mark.parametrize(("level", "touching", "rank"), [(0, 16, 10), (1, 26, 16), (2, 42, 28), (3, 70, 52)])
def test_most_wavelets_touch_no_data_and_the_rest_are_dependent(level, touching, rank):
    design = twin.design(pacmim.SteffenPrior(), np.arange(-1.5, 1.5, 1 / 512)[1:, None], level)
    assert design.any(axis=0).sum() == touching
    assert np.linalg.matrix_rank(design, 1e-8) <= rank


def test_a_ball_of_radius_4_cannot_hold_a_link_bounded_by_2():
    z = np.linspace(-1.5, 1.5, 300)
    f = 2 * np.cos(np.pi * z)
    with pytest.warns(UserWarning, match="no link in this prior exceeds 0.78"):
        res = pacmim.MultiIndex(f, z[:, None], prior=pacmim.SteffenPrior(radius=4), dim=1).fit("map", lam=1e4, rng=0)
    assert res.scale / np.mean(f**2) == pytest.approx(0.79, abs=0.01)


def test_cube_noise_is_not_a_symmetric_proposal_on_the_sphere():
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, (2, 400_000))

    def hits(start, end):
        moved = noise + np.array([[np.cos(start)], [np.sin(start)]])
        return np.sum(np.abs(np.arctan2(moved[1], moved[0]) - end) < 0.01)

    there, back = hits(0, 0.6), hits(0.6, 0)
    assert abs(there - back) > 5 * np.sqrt(there + back)


def gaussian_grid():
    nodes, masses = hermegauss(30)
    return np.array(list(product(nodes, repeat=2))), np.outer(masses, masses).ravel() / masses.sum() ** 2


@pytest.mark.parametrize("degree", [1, 2, 3, 4])
def test_the_mean_of_each_gradient_by_quadrature(degree):
    def link(z):
        return np.cos(z + 0.5)

    (X, mass), u = gaussian_grid(), np.array([0.6, 0.8])
    response = (link(X[:, 0]) * mass * len(X))[:, None]
    mean = Coordinates(X, np.zeros(2)).harmonics(u[:, None], [degree], response)
    a = bounds.hermite_expansion(link).coefficients
    assert mean.value[0] == pytest.approx(bounds.harmonic_landscape(0.6, a, degree=degree))
    for gradient in ("printed", "corrected"):
        expected = bounds.mean_gradient(u, [1, 0], a, degree=degree, gradient=gradient)
        assert getattr(mean, gradient)[:, 0] == pytest.approx(expected, abs=1e-8)
    assert (abs(mean.printed[1, 0]) > 0.01) == (degree > 1), "the printed gradient leaves the index space"


@pytest.mark.parametrize("algorithm", ["algorithm1", "algorithm2", "algorithm3"])
def test_the_printed_gradient_fails_on_the_cosine(algorithm):
    X = np.random.default_rng(0).standard_normal((50_000, 5))
    model = pacmim.HermiteIndex(np.cos(X[:, 0]), X)

    def overlap(gradient):
        fits = [model.fit(algorithm, degree=2, gradient=gradient, rng=seed) for seed in range(3)]
        return np.median([abs(fit.directions.iloc[0, 0]) for fit in fits])

    assert overlap("printed") < 0.3
    assert overlap("corrected") > 0.98


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_the_second_moment_behind_the_corrected_bound(degree):
    """E |G_l|^2 = l (p + l - 1) for one row with y = 1, here at p = 2."""
    (X, mass), u = gaussian_grid(), np.array([[0.6], [0.8]])
    steps = [Coordinates(x[None], np.zeros(2)).harmonics(u, [degree], np.ones((1, 1))).corrected for x in X]
    assert mass @ np.sum(np.square(steps), axis=(1, 2)) == pytest.approx(degree * (degree + 1))


def test_theorem_10_says_nothing_up_to_22_columns_though_the_term_is_not_needed():
    sign = {"degree": 1, "coefficient": 0.8, "sup": 1, "sigma": 0.1, "delta": 1e-6}
    assert [bounds.harmonic_bound(1e15, p, **sign).vacuous for p in (22, 23)] == [True, False]
    for p, delta in product((2, 3, 10, 1000), (0.01, 0.5, 0.99)):
        assert beta.cdf(delta**2 / p, 0.5, (p - 1) / 2) <= delta  # the squared overlap of a random start


def test_theorem_5_needs_the_energy_beyond_its_degree():
    (X, mass), u = gaussian_grid(), np.array([0.6, 0.8])
    y, design = np.sin(X[:, 0] + 1), np.vander(X @ u, 3) * np.sqrt(mass)[:, None]
    risk = np.linalg.lstsq(design, y * np.sqrt(mass))[1][0]
    a = bounds.hermite_expansion(lambda z: math.sin(z + 1), 20).coefficients
    assert bounds.least_squares_landscape(0.6, a, degree=2) == pytest.approx(risk)
    assert bounds.least_squares_landscape(0.6, a[:3]) < risk - 0.01
