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
    features = problem.columns.values[problem.columns.straight_form]
    for _ in range(count):
        group_sd = 0 if group is None else rng.exponential()
        draw = toy.prior_draw(problem, prior_parameters(rng), rng, group_sd)
        effects = rng.normal(0, group_sd, 0 if group is None else group[-1] + 1)
        fitted = slow.fitted(problem, draw) + (0 if group is None else effects[group])
        [y] = family.simulate(fitted[None], problem.response.weight, draw.family, features, rng, (1, len(fitted)))
        result.append(Replication(draw, effects, fitted, y))
    return result


def largest_change(space, moves, replications, more_statistics=lambda draws: {}, sweeps=1):
    """In standard errors, with the statistic's name."""
    after, fitted = [], []
    for each in replications:
        space.rows.y_array[:] = each.y
        space.restore(each.draw, each.effects)
        after.append(sweep.run(space, moves, 1, sweeps)[0])
        fitted.append(space.rows.fitted_array.copy())
    y = np.array([each.y for each in replications])

    def describe(draws, fitted):
        draws = Draws.join(draws)
        fit = {"misfit": np.log(((y - space.family.response(np.array(fitted))) ** 2).sum(axis=1) + 1e-3)}
        return toy.statistics(draws) | more_statistics(draws) | fit | {"group_sd": draws.scalar("group_sd")}

    start = describe([each.draw for each in replications], [each.fitted for each in replications])
    changes = {name: np.round(values - start[name], 9) for name, values in describe(after, fitted).items()}
    return max((abs(each.mean()) / each.std() * len(y) ** 0.5, name) for name, each in changes.items() if each.any())
