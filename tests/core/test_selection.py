"""The moves on the variables' own terms leave the posterior invariant, with those on the indices that they govern."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from core import exactness, slow, toy
from core.cases import CASES
from pacmim._core.draws import Draws
from pacmim._core.model.problem import SpikeAndSlab
from pacmim._core.moves.birth import Birth
from pacmim._core.moves.selection import Indicators, Sizes
from pacmim._core.moves.weights import Weights

#: Of five functions, blocks 1 and 3 each have two terms of one, and the fourth needs both. The last is the kernel's.
SLAB = SpikeAndSlab(
    first_term=np.array([0, 2, 4]),
    first_function=np.arange(5),
    kind=np.array([0, 1, 0, 2]),
    block=np.array([1, 3]),
    partner=np.array([-1, -1, -1, 0]),
    chances=np.array([0.15, 0.8]),
    chance_probs=np.array([0.6, 0.4]),
    sizes=np.array([0, 0.3, 1, 3]),
    size_probs=np.array([[[0, 1, 2, 7], [6, 1, 1, 2], [3, 1, 1, 5]], [[0, 6, 3, 1], [2, 3, 2, 3], [5, 2, 2, 1]]]) / 10,
)
#: Three lines, and the last variable's product with each of the others.
PRODUCTS = replace(
    SLAB,
    first_term=np.array([0, 1, 2, 5]),
    first_function=np.arange(6),
    kind=np.array([0, 0, 0, 2, 2]),
    block=np.array([1, 2, 3]),
    partner=np.array([-1, -1, -1, 0, 1]),
)
SLABS = {"curve": SLAB, "products": PRODUCTS}
DIM_PROBS, JOINS = np.array([0.2, 0.45, 0.35]), np.array([0.5, 0.6, 0.3, 0.5])
RESTRAINTS = np.array([[0.5, -0.3, 0.4, 0.2]])


def unrestricted_draw(problem, rng, holds_columns, slab):
    """None if an index is empty, or has a twin."""
    priors, chance, is_in = problem.priors, rng.choice(2, p=slab.chance_probs), np.ones(4, dtype=bool)
    is_in[slab.block] = rng.random(len(slab.block)) < slab.chances[chance]
    supports = is_in & (rng.random((rng.choice(3, p=DIM_PROBS), 4)) < JOINS)
    supports = [np.arange(4) == 0] if holds_columns else supports
    columns = [np.flatnonzero(support.repeat(np.diff(priors.block_start))) for support in supports]
    singles = [own[0] for own in columns if len(own) == 1]
    if not all(map(len, columns)) or len(set(singles)) < len(singles):
        return None
    indices = [(own, rng.standard_normal(len(own)), rng.random() < 0.5) for own in columns]
    shapes = rng.choice(priors.shape_probs.shape[1], len(indices), p=priors.shape_probs[0])
    parts = [((k,), [shape], rng.choice(20, p=priors.scale_probs)) for k, shape in enumerate(shapes)]
    draw = toy.with_coefficients(problem, toy.as_draw(problem, indices, parts, []), rng)
    acts = is_in[slab.block[slab.owner]] & np.append(is_in[slab.block], True)[slab.partner]
    sizes = [rng.choice(slab.sizes, p=slab.size_probs[chance, kind]) for kind in slab.kind] * acts
    draw.background[:] *= np.tile(np.append(sizes, 1)[:5], draw.coefficients.shape[1])
    return draw


def prior_draw(problem, rng, holds_columns, slab):
    while True:
        if draw := unrestricted_draw(problem, rng, holds_columns, slab):
            restrained = draw.background.reshape(-1, 5)[:, :4] @ RESTRAINTS.T
            if np.sum(restrained**2) / 2 < rng.exponential():
                return draw


@cache
def setting(name, groups, holds_columns, slab):
    problem, rng = CASES[name].problem(groups=groups, background=True), np.random.default_rng(3)
    priors = replace(problem.priors, max_dim=2, max_order=1, log_dim=np.log(DIM_PROBS), restraints=RESTRAINTS)
    priors = replace(priors, log_support=np.zeros((1, 5)), join_probs=None if holds_columns else JOINS)
    problem = replace(problem, priors=priors)
    draws = [
        prior_draw(problem, rng, holds_columns, SLABS[slab])
        for _ in range(7000 if name == "gaussian" and not holds_columns else 2500)
    ]
    return problem, exactness.responses(problem, CASES[name], [(draw, slow.fitted(problem, draw)) for draw in draws])


def statistics(draws):
    own = draws.background[:, :5].T
    found = {f"has term {j}": 1.0 * (values != 0) for j, values in enumerate(own)}
    found |= {f"size {j}": np.log(values**2 + 0.01) for j, values in enumerate(own)}
    found |= {"both in": 1.0 * own[[0, 2]].all(axis=0), "one large": 1.0 * (abs(own[0]) > 1) * (own[2] == 0)}
    return found | {"restrained": np.tanh(RESTRAINTS[0] @ own[:4]) ** 2}


def largest_change(
    name, groups=False, holds_columns=False, planted=None, switches=True, visits=True, slab="curve", **wrong_priors
):
    problem, replications = setting(name, groups, holds_columns, slab)
    slab = SLABS[slab]
    problem, sizes = replace(problem, priors=replace(problem.priors, **wrong_priors)), Sizes(slab)
    moves = {
        "sizes": sizes,
        "indicators": Indicators(sizes, slab, len(problem.response.offset), [[0, len(slab.block) - 1]]),
    }
    if not holds_columns:
        known = Draws.join([each.draw for each in replications[:10]])
        moves["support"] = Weights(False, 1, np.array([1, 0.7, 1, 1]))
        moves["birth"] = Birth(0.4, np.full(4, 0.25), problem.priors, known.indices, known.entries)
    moves["indicators"].rate, moves["indicators"].visits = switches, len(slab.block) * visits
    if planted:
        setattr(moves[planted[0]], *planted[1:])
    space = toy.workspace(problem, CASES[name].family.core(), most_integrated=5 - groups)
    return exactness.largest_change(space, list(moves.values()), replications, statistics, sweeps=6)


@pytest.mark.parametrize(
    ("name", "groups", "holds_columns"),
    [
        ("gaussian", False, False),
        ("gaussian", False, True),
        ("learned", True, False),
        ("poisson", False, False),
        ("multinomial", False, False),
    ],
)
def test_selection_leaves_the_posterior_invariant(name, groups, holds_columns):
    change = largest_change(name, groups, holds_columns)
    assert change[0] < exactness.PASSES, change


@pytest.mark.parametrize("power", [1, 0])
def test_with_several_products_of_one_variable(power):
    change = largest_change(
        "gaussian", holds_columns=True, planted=("indicators", "target_power", power), slab="products"
    )
    assert change[0] < exactness.PASSES if power else change[0] > exactness.FAILS, change


def test_so_do_the_sizes_alone():
    change = largest_change("gaussian", switches=False)
    assert change[0] < exactness.PASSES, change


@pytest.mark.parametrize(("name", "holds_columns"), [("gaussian", False), ("gaussian", True), ("poisson", False)])
def test_and_the_exchanges_without_the_visits(name, holds_columns):
    change = largest_change(name, False, holds_columns, visits=False)
    assert change[0] < exactness.PASSES, change


@pytest.mark.parametrize("move", ["sizes", "indicators", "birth"])
@pytest.mark.parametrize("power", ["target_power", "proposal_power"])
def test_planted_error_is_caught(move, power):
    change = largest_change("gaussian", planted=(move, power, 0), switches=(move, power) != ("sizes", "target_power"))
    assert change[0] > exactness.FAILS, change


def test_so_is_one_in_the_exchanges():
    change = largest_change("gaussian", planted=("indicators", "target_power", 0), visits=False)
    assert change[0] > exactness.FAILS, change


@pytest.mark.parametrize("wrong", [{"restraints": None}, {"join_probs": np.full(4, 0.7)}], ids=str)
def test_a_wrong_prior_is_caught(wrong):
    change = largest_change("gaussian", **wrong)
    assert change[0] > exactness.FAILS, change
