"""If a model comes from the prior and y from the model, the model is a posterior draw; after any valid move it still
is. Replications are independent, so each statistic's mean change has an exact standard error."""

from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

import joblib
import numpy as np

from core import slow, toy
from pacmim._core import sweep
from pacmim._core.draws import Draws

PASSES, FAILS = 4, 5.5  # standard errors
_DRAWN = {}


class Replication(NamedTuple):
    draw: Draws
    fitted: np.ndarray  # outputs by rows, without the earlier responses' part
    observed: np.ndarray  # the response as the user has it
    y: np.ndarray  # and as the core does
    advice: np.ndarray | None


def _prior_draws(problem, count):
    """With their fitted values. Families whose problems differ only in the rows' weights share them."""
    key, rng = joblib.hash((toy.with_response(problem, weight=None), count)), np.random.default_rng(4)
    if key not in _DRAWN:
        draws = (toy.prior_draw(problem, [], rng) for _ in range(count))
        _DRAWN[key] = [(draw, slow.fitted(problem, draw)) for draw in draws]
    return _DRAWN[key]


def replications(problem, case, count):
    return responses(problem, case, _prior_draws(problem, count))


def responses(problem, case, models):
    """A replication for each pair of a draw from the prior and its fitted values."""
    rng, result, is_approximate = np.random.default_rng(2), [], case.family.core().is_approximate
    for draw, fitted in models:
        draw = replace(draw, family=np.array([case.prior(rng, problem.columns.level is not None)], float))
        observed = case.simulate(problem, draw, fitted, rng)
        advice = case.advice(problem, draw, observed) if is_approximate else None
        y = np.atleast_2d(case.family.in_core_units(observed, np.zeros(len(observed)))[0])
        result.append(Replication(draw, fitted, observed, y, advice))
    return result


def load(space, each):
    """Puts one replication's response and model in the workspace, and returns the fitted values."""
    for rows, y in zip(space.rows, cycle(each.y)):
        rows.y_array[:] = y
    if len(each.y) > 1:
        space.columns.fixed[2:] = each.y[:-1]
    if each.advice is not None:
        space.family.follow(each.advice)
    space.restore(each.draw)
    return fitted_values(space)


def fitted_values(space):
    return np.array([rows.fitted_array for rows in space.rows])


def _after(space, moves, replications, sweeps):
    """Each replication has its own random numbers, so that two runs differ only from their first move on."""
    draws, before, after, bits = [], [], [], space.rng.generator.bit_generator
    start = np.random.PCG64(1).state
    for number, each in enumerate(replications):
        bits.state = start
        bits.advance(number << 40)
        before.append(_fit(space, load(space, each)))
        draws.append(sweep.run(space, moves, 1, sweeps))
        after.append(_fit(space, fitted_values(space)))
    return Draws.join(draws), np.array(before), np.array(after)


def _fit(space, fitted):
    """The misfit, and the fitted values' size."""
    if space.family.has_free_scale:
        misfit = np.log(sum(((rows.y_array - rows.fitted_array) ** 2).sum() for rows in space.rows))
    else:
        misfit = np.arcsinh(space.family.total_log_likelihood())
    return misfit, np.log((fitted**2).sum())


def log_evidence_without_moves(space, replications):
    """A move that misjudges the posterior shifts the evidence, even where it disturbs no other statistic."""
    return _after(space, [], replications, 1)[0].scalar("log_evidence")


def largest_change(space, moves, replications, more_statistics=lambda draws: {}, sweeps=1, log_evidence=None):
    """In standard errors, with the statistic's name."""
    start, (draws, before, after) = (
        Draws.join([each.draw for each in replications]),
        _after(space, moves, replications, sweeps),
    )
    first, last = (toy.statistics(each) | more_statistics(each) for each in (start, draws))
    changes = {name: last[name] - first[name] for name in first}
    changes |= {"misfit": (after - before)[:, 0], "fitted": (after - before)[:, 1]}
    if log_evidence is not None:
        changes["log evidence"] = np.tanh(draws.scalar("log_evidence") - log_evidence)  # odd, and tames the tails
    return most_errors(changes)


def most_errors(changes):
    changes = {name: np.round(each, 9) for name, each in changes.items()}
    assert all(np.isfinite(each).all() for each in changes.values())
    return max((abs(each.mean()) / each.std() * len(each) ** 0.5, name) for name, each in changes.items() if each.any())
