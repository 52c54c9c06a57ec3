"""Late entry, strata, competing causes and effects that change with time leave the joint distribution as it is."""

from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from core import exactness, toy
from core.cases import CLOCK, ENDS, ONES, ROUNDED, Case
from pacmim._contract.design import Column, Design
from pacmim._contract.family import FAMILIES, Given
from pacmim._contract.inputs import Observations
from pacmim._core.moves.transform import Transform
from pacmim._families.hazards import Clock
from pacmim._families.time_varying import Varying

ROW = np.arange(14)
X, STRATA = np.column_stack([ROW % 2, np.sin(ROW)]), ROW % 3
ENTRIES = np.where(ROW % 4, 0, 0.3) + np.where(ROW % 5 > 1, 0.4, 0) + np.where(ROW % 5 == 4, 0.5, 0)
EVENTS, CHANCE = np.array([[3.0, 1, 2], [1, 2, 2]]), 0.4
BASIS = np.array([[-0.9, -0.3, 0.3, 0.9], [0.5, -0.5, -0.5, 0.5]])
MODELS = {  # the family, its clock, the causes, and whether effects change
    "cox": ("cox", CLOCK, 1, False),
    "rounded causes": ("cox", ROUNDED, 2, False),
    "changing": ("cox", CLOCK, 1, True),
    "changing rounded causes": ("cox", ROUNDED, 2, True),
    "weibull causes": ("weibull", CLOCK, 2, False),
    "rounded weibull": ("weibull", ROUNDED, 1, False),
}


def rows_with(y):
    design = Design(entry=Column(("entry",), ENTRIES), strata=Column(("s",), STRATA, (0, 1, 2)))
    return Observations(y, X, np.arange(2), X[:, :0], design=design)


class History(Case):
    def seen(self, problem, draw, fitted):
        predictor = fitted if self.outputs == 1 else fitted.T[None]
        return predictor, Given(draw.family, ONES, None, rows_with(None))

    def simulate(self, problem, draw, fitted, rng):
        [times] = self.family.latent_times(*self.seen(problem, draw, fitted.reshape(-1, 14)), rng, False)
        first = times.min(axis=1)
        return np.column_stack([np.minimum(first, ENDS), (first < ENDS) * (1 + times.argmin(axis=1))])

    def advice(self, problem, draw, y):
        return np.append(1, np.tile(0.5 * np.eye(self.outputs), (14, 1)))


@cache
def setting(name):
    family, clock, causes, is_changing = MODELS[name]
    centres, ends = np.linspace(-0.3, 0.3, 8 * causes).reshape(causes, 2, 4), np.array([[-1.0, 1]] * 2)
    varying = Varying(np.arange(2), ends, 1.5 * ends, centres, BASIS, None, np.log(CHANCE / (1 - CHANCE)), None, None)
    clock = Clock(*clock)._replace(
        events=EVENTS[:causes], levels=np.zeros((causes, 3)), origin=0.0, varying=tuple(varying) * is_changing
    )

    def prior(rng, _):
        found = []
        for shares in clock.events:
            if family == "weibull":
                found += [*rng.lognormal(size=3)]
            else:
                found += [rng.exponential(0.2), *rng.normal(size=3 * (4 if clock.shape_sd else 3))]
            if is_changing:
                found += [*(rng.normal(size=(2, 2)) * (rng.random((2, 1)) < CHANCE)).ravel()]
            levels = rng.normal(0, 2, 3)
            found += [*levels - shares * (shares @ levels) / (shares @ shares)]
        return found

    case = History(FAMILIES[family](tuple(clock), np.zeros(2) if causes > 1 else 0.0), prior, ONES, causes)
    problem = case.problem()
    return case, problem, exactness.replications(problem, case, 1000)


@pytest.fixture
def workspace(monkeypatch):
    """Each replication brings its causes, as well as its times."""

    def make(name, plant=lambda carried: carried):
        case, problem, _ = setting(name)
        carried, load = plant(case.family.carried(rows_with(np.ones((14, 2))))), exactness.load

        def load_causes(space, each):
            carried[2] = plant(case.family.carried(rows_with(each.observed)))[2]
            return load(space, each)

        monkeypatch.setattr(exactness, "load", load_causes)
        return toy.workspace(toy.with_response(problem, carried=carried), case.family.core())

    return make


def largest_change(name, space):
    def statistics(draws):
        sizes = {f"size {k}": np.arcsinh(2 * np.abs(own)) for k, own in enumerate(draws.family.T)}
        return sizes | {"zeros": (draws.family == 0).sum(axis=1), "all": np.arcsinh(np.abs(draws.family)).sum(axis=1)}

    return exactness.largest_change(space, [Transform()], setting(name)[2], statistics, sweeps=6)


@pytest.mark.parametrize("name", MODELS)
def test_the_posterior_is_invariant(workspace, name):
    change = largest_change(name, workspace(name))
    assert change[0] < exactness.PASSES, change


@pytest.mark.parametrize(
    ("name", "row", "wrong"),
    [
        *((name, 0, np.zeros_like) for name in ("cox", "changing", "rounded weibull")),
        *((name, 1, np.flip) for name in ("cox", "rounded weibull")),
        *((name, 2, np.zeros_like) for name in ("rounded causes", "weibull causes")),
        *((name, 3, np.flip) for name in ("changing", "changing rounded causes")),
    ],
)
def test_a_wrong_entry_stratum_cause_or_feature_is_caught(workspace, name, row, wrong):
    def plant(carried):
        carried[row] = wrong(carried[row])
        return carried

    assert largest_change(name, workspace(name, plant))[0] > exactness.FAILS


def test_a_wrong_ratio_for_a_changing_effect_is_caught(workspace):
    space = workspace("changing")
    space.family.proposal_power = 0
    before = [each._replace(advice=np.append(1000, each.advice[1:])) for each in setting("changing")[2]]
    zeros = lambda draws: {"zeros": (draws.family == 0).sum(axis=1)}  # noqa: E731
    after = exactness._after(space, [], before, 6)[0]
    change = zeros(after)["zeros"] - np.array([zeros(each.draw)["zeros"][0] for each in before])
    assert exactness.most_errors({"zeros": change})[0] > exactness.FAILS


@pytest.mark.parametrize("name", MODELS)
def test_compiled_likelihood_and_curvature_match_the_density(workspace, name):
    (case, problem, replications), space = setting(name), workspace(name)
    for each, other in pairwise(replications[:40]):
        gaps = []
        for draw in (replace(each.draw, family=other.draw.family), each.draw):
            predictor, given = case.seen(problem, draw, exactness.load(space, each._replace(draw=draw)))
            density = case.family.log_density(each.observed, predictor, given).sum()
            gaps.append((space.family.total_log_likelihood() - density, density))
        if min(gaps[0][1], gaps[1][1]) > -600:
            assert gaps[0][0] == pytest.approx(gaps[1][0], abs=1e-6)
    way = np.array([1, -0.5][: case.outputs])
    low, middle, high = (
        case.family.log_density(each.observed, predictor + k * way, given)[0] for k in (-1e-3, 0, 1e-3)
    )
    bends = space.family.advice()[1:].reshape(14, case.outputs, -1) @ way @ way
    np.testing.assert_allclose(bends, (2 * middle - low - high) / 1e-6, rtol=1e-4, atol=1e-6)
