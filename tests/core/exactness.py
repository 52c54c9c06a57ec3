"""If a model comes from the prior and y from the model, the model is a posterior draw; after any valid move it still
is. Replications are independent, so each statistic's mean change has an exact standard error."""

from typing import NamedTuple

import numpy as np

from core import slow, toy
from pacmim._core import sweep
from pacmim._core.draws import Draws

PASSES, FAILS = 4, 5.5  # standard errors


class Replication(NamedTuple):
    draw: Draws
    effects: np.ndarray
    fitted: np.ndarray
    y: np.ndarray


def replications(problem, family, prior_parameters, count):
    rng, group, result = np.random.default_rng(2), problem.response.group, []
    features = toy.features(problem)
    for _ in range(count):
        group_sd = 0 if group is None else rng.exponential()
        draw = toy.prior_draw(problem, prior_parameters(rng), rng, group_sd)
        effects = rng.normal(0, group_sd, 0 if group is None else group[-1] + 1)
        fitted = slow.fitted(problem, draw) + (0 if group is None else effects[group])
        [y] = family.simulate(fitted[None], problem.response.weight, draw.family, features, rng, (1, len(fitted)))
        result.append(Replication(draw, effects, fitted, y))
    return result


def _after(space, moves, replications, sweeps):
    """Each replication has its own random numbers, so that two runs differ only from their first move on."""
    draws, fitted, bits = [], [], space.rng.generator.bit_generator
    start = np.random.PCG64(1).state
    for number, each in enumerate(replications):
        bits.state = start
        bits.advance(number << 40)
        space.rows.y_array[:] = each.y
        space.restore(each.draw, each.effects)
        draws.append(sweep.run(space, moves, 1, sweeps)[0])
        fitted.append(space.rows.fitted_array.copy())
    return Draws.join(draws), np.array(fitted)


def log_evidence_without_moves(space, replications):
    """A move that misjudges the posterior shifts the evidence, even where it disturbs no other statistic."""
    return _after(space, [], replications, 1)[0].scalar("log_evidence")


def largest_change(space, moves, replications, more_statistics=lambda draws: {}, sweeps=1, log_evidence=None):
    """In standard errors, with the statistic's name."""
    y = np.array([each.y for each in replications])

    def describe(draws, fitted):
        fit = {"misfit": np.log(((y - space.family.response(fitted)) ** 2).sum(axis=1) + 1e-3)}
        return toy.statistics(draws) | more_statistics(draws) | fit | {"group_sd": draws.scalar("group_sd")}

    start = describe(Draws.join([each.draw for each in replications]), np.array([each.fitted for each in replications]))
    draws, fitted = _after(space, moves, replications, sweeps)
    changes = {name: np.round(values - start[name], 9) for name, values in describe(draws, fitted).items()}
    if log_evidence is not None:
        changes["log evidence"] = np.tanh(draws.scalar("log_evidence") - log_evidence)  # odd, and tames the tails
    return max((abs(each.mean()) / each.std() * len(y) ** 0.5, name) for name, each in changes.items() if each.any())
