"""What the calculators say besides their value, and that the inequalities that can be simulated are true."""

import json
import math
from dataclasses import asdict

import numpy as np
import pytest
from numpy.polynomial.hermite_e import herme2poly, hermeval

import pacmim
from pacmim import bounds

SHAPE = {"p": 10, "dim": 2, "size": 4, "level": 0, "C": 3, "sigma": 0.1}
HARMONIC = {"p": 50, "degree": 2, "coefficient": 0.5, "sup": 2, "sigma": 0.1}
SMOOTH = {"p": 200, "R2": 1, "mu": 1, "sigma": 0.1}
CALCULATORS = [
    (bounds.oracle_inequality, SHAPE),
    (bounds.harmonic_bound, HARMONIC),
    (bounds.corrected_bound, HARMONIC),
    (bounds.single_index_bound, SMOOTH | {"sup": 2}),
    (bounds.multi_index_bound, SMOOTH | {"sup": 2, "dim": 2}),
    (bounds.unbounded_link_bound, SMOOTH | {"R2": 0.1, "growth": (2, 1, 2), "delta": 1e-3}),
    (bounds.gradient_deviation, {"p": 10, "degree": 1, "sup": 1, "sigma": 0.1}),
]


@pytest.mark.parametrize(("calculator", "arguments"), CALCULATORS)
def test_a_bound_is_vacuous_at_an_ordinary_size_and_says_so(calculator, arguments):
    bound = calculator(2000, **arguments)
    assert bound.vacuous and "Vacuous" in str(bound)
    assert json.loads(json.dumps(asdict(bound)))["holds"] == all(bound.assumptions.values())


@pytest.mark.parametrize(("calculator", "arguments"), CALCULATORS)
def test_sample_size_is_the_least_that_will_do(calculator, arguments):
    needed = bounds.sample_size(calculator, 0.05, **arguments)
    there, below = (calculator(needed.value * share, **arguments) for share in (1, 0.999))
    assert there.value <= 0.05 and not needed.vacuous
    assert below.value > 0.05 or below.assumptions != there.assumptions


def test_no_sample_size_beats_the_oracle():
    needed = bounds.sample_size(bounds.oracle_inequality, 0.1, **SHAPE, oracle_risk=0.05)
    assert needed.value == math.inf and needed.vacuous


@pytest.mark.parametrize(("calculator", "arguments"), CALCULATORS)
@pytest.mark.parametrize("bad", [-1, math.nan, math.inf, "1", None])
def test_a_bad_argument_is_refused_by_name(calculator, arguments, bad):
    for name in {"n", "delta", *arguments} - {"growth"}:
        if (name, bad) != ("coefficient", -1):
            with pytest.raises((ValueError, TypeError), match=rf"^{name} must"):
                calculator(**{"n": 2000} | arguments | {name: bad})


def test_the_largest_arguments_do_not_overflow():
    assert bounds.oracle_inequality(1e300, 10**6, dim=32, size=4096, level=20, shifts=100, C=3, sigma=1).value > 0
    assert bounds.harmonic_bound(1e9, **HARMONIC | {"degree": 100}).vacuous
    assert bounds.multi_index_bound(1e9, 10, dim=32, R2=1e6, mu=1e-3, sup=1, sigma=1).vacuous
    assert bounds.single_index_bound(1e9, 10, R2=1e6, mu=1e-3, sup=1, sigma=1).vacuous


def test_the_printed_theorems_are_claimed_only_for_an_unbiased_gradient():
    assert not bounds.harmonic_bound(1e40, **HARMONIC).holds
    assert bounds.harmonic_bound(1e40, **HARMONIC, unbiased=True).holds
    assert "NOT MET: n >= n_min" in str(bounds.harmonic_bound(1e6, **HARMONIC, unbiased=True))


def test_the_oracle_inequality_is_the_sum_of_its_terms_and_below_the_printed_forms():
    terms = (bound := bounds.oracle_inequality(1e6, **SHAPE, oracle_risk=0.2)).terms
    parts = ("oracle", "smoothing", "structure", "directions", "coefficients", "confidence")
    assert sum(terms[name] for name in parts) == pytest.approx(bound.value)
    assert terms["oracle"] == pytest.approx(0.6)
    assert bound.value < terms["printed_lemmas"] < terms["printed_theorem"]


@pytest.mark.parametrize(
    ("link", "mu", "R2", "order"),
    [
        (np.cos, (1 - math.exp(-2)) / 2, (1 + math.exp(-2)) / 2, 2),
        (lambda z: z**3 - 3 * z, 18, 36, 3),
        (lambda z: 2 * z, 4, 0, 1),
        (abs, 1, math.inf, 2),
        (lambda z: float(z > 0.3), math.inf, math.inf, 1),
        (lambda z: 1.0, 0, 0, None),
    ],
)
def test_signal_strength_and_smoothness(link, mu, R2, order):
    expansion = bounds.hermite_expansion(link)
    assert (expansion.mu, expansion.R2) == pytest.approx((mu, R2), rel=1e-3, abs=1e-6)
    assert expansion.order_of_degeneracy == order


def test_lemma_13_finds_a_degree_with_energy():
    expansion = bounds.hermite_expansion(lambda z: np.cos(2 * z), 20, normalize=True)
    good, a = bounds.good_degree(R2=expansion.R2, mu=expansion.mu), expansion.coefficients
    assert expansion.second_moment == 1
    assert max(k * a[k] ** 2 for k in range(1, good.value + 1)) >= good.terms["energy"]
    assert bounds.good_degree(R2=0, mu=1).value == 1


def test_a_truncated_link_obeys_lemma_30():
    original = bounds.hermite_expansion(np.square, normalize=True)
    terms = bounds.unbounded_link_bound(1e4, 10, growth=(2, 1, 2), R2=original.R2, mu=original.mu, sigma=0.1).terms
    truncated, z = bounds.truncate_link(np.square, terms["cutoff"]), np.linspace(-100, 100, 2001)
    assert np.abs(truncated(z)).max() <= terms["sup"]
    assert truncated(z[np.abs(z) >= 2 * terms["cutoff"]]) == pytest.approx(0)
    assert truncated(2.0) == pytest.approx(4 / math.sqrt(3))
    assert terms["total_variation"] < 0.01


def test_theorem_8_with_two_indices():
    a = np.zeros((3, 3))
    a[1, 1], a[2, 0], a[0, 1] = 1, 0.5, 7
    X, u = np.random.default_rng(0).standard_normal((200_000, 3)), np.array([2, 1, 2]) / 3
    y = X[:, 0] * X[:, 1] + 0.5 * (X[:, 0] ** 2 - 1) / math.sqrt(2) + 7 * X[:, 1]
    products = y * ((X @ u) ** 2 - 1) / math.sqrt(2)
    assert abs(products.mean() - bounds.harmonic_landscape(u[:2], a, degree=2)) < 4 * products.std() / math.sqrt(len(y))


@pytest.mark.parametrize("degree", [1, 3, 6])
def test_lemmas_34_to_36(degree):
    rows = [np.eye(degree + 1)[k] / math.sqrt(math.factorial(k)) for k in range(degree + 1)]
    monomials = np.array([np.pad(herme2poly(row), (0, degree - k)) for k, row in enumerate(rows)])
    bound = bounds.hermite_bounds(degree, limit=8)
    assert np.abs(hermeval(np.linspace(-8, 8, 999), rows[-1])).max() <= bound.value * (1 + 1e-12)
    assert np.abs(monomials[-1]).max() <= bound.terms["lemma_35"]
    assert np.linalg.eigvalsh(monomials.T @ monomials)[0] >= bound.terms["lemma_36"]


def test_the_bounds_that_are_not_vacuous_hold_in_simulation():
    n, p, delta = 4000, 3, 0.1
    sine = bounds.corrected_bound(n, p, degree=1, coefficient=math.sqrt(2 / math.pi), sup=1, sigma=0, delta=delta)
    statistic, start = bounds.statistic_deviation(n, sup=1, sigma=0, delta=delta), bounds.random_start(p, delta=delta)
    assert sine.holds and not sine.vacuous and not statistic.vacuous
    rng, held = np.random.default_rng(0), []
    for _ in range(40):
        X = rng.standard_normal((n, p))
        overlap = pacmim.HermiteIndex(np.sign(X[:, 0]), X).fit("algorithm1", degree=1, rng=rng).directions.iloc[0, 0]
        error = np.abs(X[:, 0]).mean() - math.sqrt(2 / math.pi)
        held.append([1 - overlap**2 <= sine.value**2, abs(error) <= statistic.value])
    assert (np.mean(held, axis=0) >= [sine.probability, statistic.probability]).all()
    assert np.mean(np.abs(X[:, 0]) / np.linalg.norm(X, axis=1) >= start.value) >= start.terms["sharp_probability"]
