"""Both samplers leave the Gibbs posterior invariant.

With Gaussian noise of variance n / (2 lam), a draw from the prior is an exact posterior draw given the response that
it generated. So a valid move changes no statistic on average, and the replicates are independent.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from papers import steffen_twin as twin

import pacmim
from pacmim._core.published import ball, pursuit
from pacmim._core.published.point import Target
from pacmim._papers.steffen.tables import PriorTables, make_links
from pacmim._results.mixing import mcse

N, P, LAM, REPLICATES = 7, 3, 3.0, 2500
X = np.random.default_rng(0).uniform(-1, 1, (N, P)) * [1, 0.8, 0.5]
PRIORS = {
    "wavelet": pacmim.SteffenPrior("wavelet", radius=90, base=1.4, shifts=1, max_terms=36),
    "fourier": pacmim.SteffenPrior("fourier", radius=12, base=1.4, max_terms=9),
    "pursuit": pacmim.SteffenPrior("pursuit", radius=4, base=1.4, max_terms=5, step=0.8, spread=0.6),
}
DIMS = {"wavelet": range(1, 3), "fourier": range(1, 3), "pursuit": range(2, 3)}


def statistics(link, W, level, beta, risk):
    share = np.abs(beta) * twin.weights(PRIORS[link], len(W), level) / PRIORS[link].ball_radius
    ball_terms = [np.log1p(-share.sum()), share.max(), share[0], share[-1]]
    return [len(W), level, np.count_nonzero(W), risk, np.abs(W).max(axis=1).mean(), abs(W[0, 0]), W[0, 1], *ball_terms]


@cache
def joint_draws(link):
    rng, prior, draws = np.random.default_rng(1), PRIORS[link], []
    for _ in range(REPLICATES):
        W, level, beta = twin.draw(prior, N, P, DIMS[link], rng)
        noise = rng.normal(0, np.sqrt(N / (2 * LAM)), N)
        y = twin.design(prior, X @ W.T, level) @ beta + noise
        draws.append((y, (W, level, beta), statistics(link, W, level, beta, np.mean(noise**2))))
    return draws


def largest_drift(link, moves, steps, lam=LAM, spoil=lambda tables: tables, replicates=REPLICATES):
    """The largest mean change in a statistic, in standard errors, and the share of replicates that moved."""
    prior, rng, changes = PRIORS[link], np.random.default_rng(2), []
    links, tables = make_links(prior), spoil(PriorTables.of(prior, N, DIMS[link], np.ones((2, P), bool)))
    for y, start, before in joint_draws(link)[:replicates]:
        target = Target(X, y, links, tables)
        if link == "pursuit":
            walker = pursuit.PursuitWalker(target, lam, rng, prior.step, prior.spread)
        else:
            walker = ball.BallWalker(target, lam, rng)
        walker.load(*start)
        walker.advance(steps, moves)
        changes.append(np.subtract(statistics(link, *walker.current.export()[:3], walker.current.risk), before))
    changes = np.round(changes, 10)
    drift = np.abs(changes.mean(axis=0)) / np.maximum(changes.std(axis=0), 1e-300) * np.sqrt(replicates)
    return drift.max(), changes.any(axis=1).mean()


def without_jacobian(tables):
    return replace(tables, entry_density=tables.entry_density * [0, 0])


def tilted(name, axis):
    """A planted error of a factor 2 for each step along one axis of a table."""

    def spoil(tables):
        table = getattr(tables, name)
        return replace(tables, **{name: table + np.log(2) * np.indices(table.shape)[axis]})

    return spoil


BALL_MOVES = {
    "COEFFICIENTS": (3, {"lam": 1.5 * LAM}),
    "ROTATION": (10, {"lam": 0.2 * LAM}),
    "ENTRY": (6, {"spoil": without_jacobian}),
    "JUMP_ROTATION": (20, {"lam": 1.5 * LAM}),
    "JUMP_ENTRY": (60, {"spoil": without_jacobian}),
    "JUMP_LEVEL": (40, {"spoil": tilted("log_level", 1)}),
    "JUMP_DIM": (100, {"spoil": tilted("log_support", 0), "replicates": REPLICATES}),
    "ALL_MOVES": (6, {"spoil": tilted("log_level", 1)}),
}
CASES = [
    pytest.param(link, getattr(ball, name), *settings, id=f"{link}-{name}")
    for link in ("wavelet", "fourier")
    for name, settings in BALL_MOVES.items()
] + [
    pytest.param("pursuit", pursuit.ROWS, 400, {"spoil": without_jacobian}, id="pursuit-q1"),
    pytest.param("pursuit", pursuit.LEVEL, 200, {"spoil": tilted("log_volume", 1)}, id="pursuit-q2"),
]


@pytest.mark.parametrize(("link", "moves", "steps", "error"), CASES)
def test_a_move_is_invariant_and_a_planted_error_is_not(link, moves, steps, error):
    drift, moved = largest_drift(link, moves, steps)
    assert drift < 4
    assert moved > 0.25
    assert largest_drift(link, moves, steps, **{"replicates": 1000} | error)[0] > 5


@pytest.mark.filterwarnings("ignore::pacmim.ConvergenceWarning")
@pytest.mark.parametrize("link", PRIORS)
def test_a_fit_matches_importance_sampling_from_the_prior(link):
    prior, lam, y = PRIORS[link], 1.5, 2 * np.sin(2 * X[:, 0] + X[:, 1])
    values, log_weights = [], []
    for _, (W, level, beta), _ in joint_draws(link):
        fitted = twin.design(prior, X @ W.T, level) @ beta
        risk = np.mean((y - fitted) ** 2)
        values.append([len(W), level, np.count_nonzero(W), np.log(risk), fitted[0]])
        log_weights.append(-lam * risk)
    weights = np.exp(log_weights) / np.exp(log_weights).sum()
    expected = weights @ values
    errors = np.sqrt(weights**2 @ (values - expected) ** 2)

    res = pacmim.MultiIndex(y, X, prior=prior).fit(lam=lam, chains=2, draws=1500, rng=0, n_jobs=1)
    fitted = res._fit.posterior.predictor(X[:1], X[:1, :0], np.arange(3000))
    sampled = np.hstack([res.trace[["dim", "level", "size", "log_risk"]], fitted]).T
    errors = np.hypot(errors, [mcse(quantity.reshape(2, -1)) for quantity in sampled])
    assert (np.abs(sampled.mean(axis=1) - expected) <= 4 * errors + 1e-9).all()
    assert (np.abs(np.mean(values, axis=0) - expected) > 5 * errors).any(), "the data must matter at this lam"
