"""The whole sampler against the prior, against quadrature, and in Geweke's test."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import pacmim
from core import slow, toy
from core.test_moves import MOVES, PROBLEM
from pacmim._core import sweep
from pacmim._core.draws import Draws
from pacmim._core.families.gaussian import Gaussian
from pacmim._core.moves.birth import Birth
from pacmim._core.moves.swap import Swap
from pacmim._model import priors
from pacmim._results.mixing import mcse


def errors_from(values, expected, expected_error=0):
    return abs(np.mean(values) - expected) / np.hypot(mcse(np.array(values, float)[None]), expected_error)


@pytest.mark.filterwarnings("ignore::pacmim.ConvergenceWarning")
def test_without_the_likelihood_the_default_prior_comes_back():
    rng = np.random.default_rng(0)
    model = pacmim.MultiIndex(rng.normal(size=20), rng.normal(size=(20, 4)), max_dim=3)
    result = model.fit(lam=1e-12, chains=1, draws=8000, rng=0)
    draws = result._fit.posterior.draws
    dim, first_index, first_part = draws.scalar("dim"), draws.starts[:-1, 0], draws.starts[:-1, 2]
    checks = [(dim == d, 2.0**-d / 1.875) for d in range(4)]
    sizes = draws.indices[first_index[dim == 1], 0]
    checks += [(sizes == s, chance) for s, chance in enumerate([1 / 2, 1 / 6, 1 / 12, 1 / 4], 1)]
    shapes = draws.parts[first_part[dim == 1], 5].astype(int)
    kinds = np.array([shape.kind for shape in toy.catalogue()])
    checks += [(kinds[shapes] == kind, priors.shape_probs("auto")[0, kinds == kind].sum()) for kind in set(kinds)]
    checks += [(draws.scalar("parts")[dim == 2] == 3, 1 / 2), (draws.scalar("parts")[dim == 3] - 3, 3 / 3 + 1 / 9)]
    holds_first = [0 in columns for columns in np.split(draws.entries[:, 0], draws.starts[1:-1, 1])]
    checks += [(holds_first, result.inclusion_table().prior.iloc[0])]
    assert max(errors_from(*check) for check in checks) < 4


def test_model_frequencies_match_quadrature():
    """Two columns, at most two indices, two shapes and one scale."""
    line, cosine = toy.shape("linear", 1), toy.shape("fourier", 2)
    shape_chances, supports = {line: 0.7, cosine: 0.3}, np.array([[-np.inf, np.log(0.3), np.log(0.4)]])
    small = replace(
        PROBLEM.priors,
        block_start=np.arange(3),
        allowed=np.ones((1, 2), bool),
        log_support=supports,
        max_dim=2,
        log_dim=np.log([0.2, 0.3, 0.5]),
        can_transform=False,
        shape_probs=np.array(
            [toy.distribution_on(each, len(toy.catalogue())) for each in (shape_chances, shape_chances)]
        ),
        scales=np.full(20, 0.6),
    )
    x = PROBLEM.columns.values
    problem = toy.with_response(replace(PROBLEM, priors=small), y=PROBLEM.response.y + 0.25 * x[0] * x[1] + 0.3 * x[1])
    angles = np.pi * (np.arange(20) + 0.5) / 20  # half the circle is enough: these shapes are even or odd
    rows = [([0], [1], 0.3), ([1], [1], 0.3)] + [([0, 1], [np.cos(a), np.sin(a)], 0.4 / 20) for a in angles]
    exact = {}
    for dim in range(3):
        pairs = [None, *product(shape_chances, repeat=2)] if dim == 2 else [None]
        for indices, shapes, pair in product(product(rows, repeat=dim), product(shape_chances, repeat=dim), pairs):
            if dim == 2 and indices[0][0] == indices[1][0] != [0, 1]:
                continue
            parts = [((k,), (shape,), 0) for k, shape in enumerate(shapes)] + ([((0, 1), pair, 0)] if pair else [])
            draw = toy.as_draw(problem, [(columns, weights, False) for columns, weights, _ in indices], parts, [1])
            chances = [row[2] for row in indices] + [shape_chances[shape] for shape in shapes + (pair or ())]
            prior = np.exp(small.log_dim[dim]) * np.prod(chances) * (0.5 if dim == 2 else 1)
            key = tuple(draw.scalars[0, :3])
            exact[key] = exact.get(key, 0) + prior * np.exp(slow.log_evidence(problem, draw, [1]))
    moves = [MOVES[name]() for name in ("all weights", "support", "half step", "turn", "pair", "split")]
    moves += [Birth(0.4, np.array([0.8, 0.2]), small, np.array([[2, 0.0]]), np.array([[0, 0.6], [1, 0.8]]))]
    moves += [Swap(x[:2] / 14**0.5), toy.shape_move(small)]
    space = toy.workspace(problem, Gaussian(1))
    space.restore(toy.as_draw(problem, [], [], [1]))
    draws = Draws.join([sweep.run(space, moves, 500, 3) for _ in range(25)])
    seen, total = draws.scalars[:, :3], sum(exact.values())
    likely = {key: mass / total for key, mass in exact.items() if mass > 0.005 * total}
    assert len(likely) >= 7
    assert max(errors_from((seen == key).all(axis=1), chance) for key, chance in likely.items()) < 4


@pytest.mark.parametrize(("planted", "passes"), [(1, True), (0, False)])
def test_geweke(planted, passes):
    """Alternating a sweep with a fresh response must sample the prior."""
    rng, space = np.random.default_rng(3), toy.workspace(PROBLEM, Gaussian())
    prior = Draws.join([toy.prior_draw(PROBLEM, [toy.prior_sd(rng)], rng) for _ in range(3000)])
    moves, chain = {name: make() for name, make in MOVES.items()}, []
    moves["birth"].rate, moves["birth"].proposal_power = 4, planted
    space.restore(prior.take([0]))
    for _ in range(10_000 if passes else 1000):
        sd = space.family.parameters[0] / np.sqrt(PROBLEM.response.weight)
        space.rows[0].y_array[:] = rng.normal(space.rows[0].fitted_array, sd)
        chain.append(sweep.run(space, list(moves.values()), 1, 1))
    found, expected = (toy.statistics(each) | {"sd": each.family[:, 0]} for each in (Draws.join(chain), prior))
    worst = max(errors_from(found[name], each.mean(), each.std() / len(each) ** 0.5) for name, each in expected.items())
    assert worst < 4 if passes else worst > 6
