"""The calculators against values worked out apart from them, to the digits given."""

import math

import numpy as np
import pytest

from pacmim import bounds

STEFFEN = {"C": 3, "sigma": 0.1}
SHAPE = {"p": 10, "dim": 2, "size": 4}
SIGN = {"degree": 1, "coefficient": math.sqrt(2 / math.pi), "sup": 1, "sigma": 0.1}
SMOOTH = {"R2": 1, "mu": 1, "sup": 2, "sigma": 0.1}


def close(expected):
    return pytest.approx(expected, rel=5e-6, abs=1e-12)


def test_lambda_and_its_constants():
    lam = bounds.theory_lambda(1600, **STEFFEN)
    assert lam.value == close(2.72035)
    assert [lam.terms[name] for name in ("V", "Q0", "remark_2", "Q1")] == close([392, 588.16, 6.52635, 23750.6])


@pytest.mark.parametrize(
    ("dim", "counts"), [(1, [26, 51, 100, 197]), (2, [676, 2551, 9754, 37981]), (3, [17576, 126951, 950494, 7339205])]
)
def test_size_of_the_index_set(dim, counts):
    assert [bounds.wavelet_ball(dim, level, radius=4).terms["coefficients"] for level in range(4)] == counts


@pytest.mark.parametrize(("dim", "size", "count"), [(2, 4, 4425), (3, 5, 96750), (2, 2, 100)])
def test_number_of_supports(dim, size, count):
    assert math.exp(bounds.prior_weight(1600, 10, dim=dim, size=size, level=0).terms["log_supports"]) == close(count)


def test_prior_weights():
    assert [bounds.prior_weight(1600, **SHAPE, level=level).value for level in (0, 1)] == close([12.5529, 13.2461])


@pytest.mark.parametrize("base", [2, 10])
def test_prior_masses_sum_to_one(base):
    n, p = 6, 4
    shapes = [(d, i, M) for d in range(1, p + 1) for i in range(d, d * p + 1) for M in range(n + 1)]
    weights = [bounds.prior_weight(n, p, dim=d, size=i, level=M, base=base) for d, i, M in shapes]
    assert sum(math.exp(weight.terms["log_supports"] - weight.value) for weight in weights) == close(1)


def test_volume_of_the_ball():
    assert bounds.wavelet_ball(1, 1, radius=4, shifts=1, L=1).terms["log_volume"] == close(0.172945)
    assert bounds.wavelet_ball(2, 1, radius=4, shifts=6, L=5).terms["log_volume"] == close(-22970.5)


def test_remainder_of_the_oracle_inequality():
    coarse, fine = (bounds.oracle_inequality(1600, **SHAPE, level=level, **STEFFEN) for level in (0, 1))
    assert [coarse.value, fine.value, coarse.terms["printed_lemmas"]] == close([8822.76, 32986.3, 118882])
    assert coarse.holds and coarse.vacuous


@pytest.mark.parametrize(("precision", "rows"), [(49, 4.7e5), (9, 2.9e6), (1, 3.0e7), (0.01, 3.8e9)])
def test_rows_that_the_oracle_inequality_needs(precision, rows):
    needed = bounds.sample_size(bounds.oracle_inequality, precision, **SHAPE, level=0, **STEFFEN)
    assert float(f"{needed.value:.1e}") == rows


@pytest.mark.parametrize(
    ("n", "alpha", "dim", "level", "rate"), [(1600, 5, 2, 1, 0.0113024), (1e6, 4, 1, 2, 4.7899e-5)]
)
def test_corollary_4(n, alpha, dim, level, rate):
    bound = bounds.convergence_rate(n, alpha=alpha, dim=dim)
    assert (bound.terms["level"], bound.value, bound.holds) == (level, close(rate), True)


def test_theorem_10_and_the_corrected_bound():
    bound = bounds.harmonic_bound(1e12, 100, **SIGN, delta=0.01)
    assert [bound.value, bound.probability, bound.terms["n_min"]] == close([0.104350, 0.862126, 9.03403e9])
    assert bound.holds and not bound.vacuous
    assert bounds.corrected_bound(1e5, 10, **SIGN, delta=0.05).value == close(0.0796619)


def test_theorems_14_and_27():
    bound = bounds.single_index_bound(1e22, 200, **SMOOTH, delta=0.01)
    found = [bound.value, bound.probability, bound.terms["test_rows"], bound.terms["n_min"]]
    assert found == close([8.80308e-4, 0.872278, 1642496, 8.77868e20])
    needed = bounds.sample_size(bounds.multi_index_bound, 0.1, p=10, dim=1, **SMOOTH, delta=0.05)
    assert math.log10(needed.value) == close(38.8813)


@pytest.mark.parametrize(
    ("link", "coefficients"),
    [
        (np.sign, [0, 0.797885, 0, -0.325735, 0, 0.218510]),
        (np.square, [1, 0, 1.41421, 0, 0, 0]),
        (abs, [0.797885, 0, 0.564190, 0, -0.162868, 0]),
        (lambda z: max(z, 0), [0.398942, 0.5, 0.282095, 0, -0.0814338, 0]),
    ],
)
def test_hermite_coefficients(link, coefficients):
    assert bounds.hermite_expansion(link, 5).coefficients == close(coefficients)


@pytest.mark.parametrize(
    ("power", "printed", "corrected"), [(2, [2.54558, 1.13137], [1.69706, 0]), (3, [5.29090, 3.52727], [2.64545, 0])]
)
def test_mean_gradients(power, printed, corrected):
    a = bounds.hermite_expansion(lambda z: z**power).coefficients
    assert bounds.mean_gradient([0.6, 0.8], [1, 0], a, degree=power, gradient="printed") == close(printed)
    assert bounds.mean_gradient([0.6, 0.8], [1, 0], a, degree=power) == close(corrected)


def test_wavelet_constants_and_what_a_ball_of_radius_4_holds():
    constants = [bounds.wavelet_ball(1, 0, radius=4, wavelet=order).terms["L"] for order in (3, 4)]
    assert constants == pytest.approx([8.7006, 8.9390], abs=5e-5)
    assert [round(bounds.wavelet_ball(dim, 0, radius=4).value, 2) for dim in (1, 2, 3)] == [0.78, 0.15, 0.03]
