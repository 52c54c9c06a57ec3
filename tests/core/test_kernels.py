"""Each fast kernel against its slow twin."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from core import slow, toy
from core.test_moves import MOVES
from pacmim._core import predict, sweep
from pacmim._core.bases.daubechies import STEPS_PER_UNIT, daubechies
from pacmim._core.bases.shapes import catalogue
from pacmim._core.families.gaussian import Gaussian
from pacmim._core.information import Information
from pacmim._core.model.problem import Columns
from pacmim._core.numerics.matern import correlate
from pacmim._core.search.editor import Editor
from pacmim._core.search.laplace import draws_around_mode
from pacmim._core.search.refine import Refiner
from pacmim._core.search.scan import column_scores
from pacmim._core.trace import Trace

Z = np.append(np.random.default_rng(0).normal(0, 1.5, 200), [-40, 0, 25])
SHAPES = pytest.mark.parametrize("shape", catalogue(), ids=lambda shape: f"{shape.series}{shape.basis.terms}")
LINE, CUBIC, COSINES = toy.shape("linear", 1), toy.shape("hermite", 3), toy.shape("fourier", 5)


@SHAPES
def test_basis_values(shape):
    np.testing.assert_allclose(shape.basis.evaluate(Z), slow.basis_values(shape, Z), rtol=1e-9, atol=1e-9)


@SHAPES
def test_basis_slopes_integrate_to_the_values(shape):
    """Integrals, since db3's derivative is too rough for differences."""
    z = np.linspace(0.3, 0.3 + 1 / shape.basis.terms, 256)
    change = np.diff(slow.basis_values(shape, z[[0, -1]]))[:, 0]
    tolerance = (0.02 if shape.kind == "wavelet" else 1e-4) * np.abs(change).max()
    np.testing.assert_allclose(np.trapezoid(shape.basis.evaluate(z, True), z), change, atol=tolerance)


@pytest.mark.parametrize("order", [3, 6])
def test_wavelet_tables_are_orthonormal_with_vanishing_moments(order):
    table = daubechies(order)
    x, shifted = np.arange(len(table.psi)) / STEPS_PER_UNIT, np.roll(np.pad(table.psi, (0, 2048)), STEPS_PER_UNIT)
    integrals = [table.psi @ table.psi, table.phi @ table.psi, table.psi @ shifted[: len(x)]]
    integrals += [table.psi @ x**power for power in range(3)]
    np.testing.assert_allclose(np.array(integrals) / STEPS_PER_UNIT, [1, 0, 0, 0, 0, 0], atol=1e-5)
    np.testing.assert_allclose(table.phi[::STEPS_PER_UNIT].sum(), 1)


@pytest.mark.parametrize(
    ("n", "groups", "outputs"), [(14, False, 1), (301, False, 1), (301, "slopes", 1), (301, "slopes", 2)]
)
@pytest.mark.parametrize("background", [False, True])
def test_incremental_evidence_and_predictions(n, groups, outputs, background):
    problem = toy.problem(n, groups, background, outputs=outputs)
    x, y = problem.columns.values, problem.response.y
    y = np.array([y + x[0] * x[3] + np.sin(2 * x[5]), y[::-1] + x[0] ** 2])[:outputs]
    problem = replace(problem, columns=replace(problem.columns, fixed=np.vstack([problem.columns.fixed, y[:-1]])))
    problem = toy.with_response(problem, y=y)
    space, moves = toy.workspace(problem, Gaussian(None, outputs)), [make() for make in MOVES.values()]
    space.restore(toy.as_draw(problem, [], [], [1] * outputs))
    dims, without_groups = set(), toy.with_response(problem, groupings=())
    for _ in range(60):
        draw = sweep.run(space, moves, 1, 1)
        fitted = predict.predictor(Trace.of(draw), problem.columns, np.array([0]))[0] + problem.response.offset
        fitted += draw.background.reshape(outputs, -1) @ problem.columns.background
        np.testing.assert_allclose(fitted, slow.fitted(without_groups, draw), atol=1e-9)
        np.testing.assert_allclose([rows.fitted_array for rows in space.rows], slow.fitted(problem, draw), atol=1e-9)
        assert draw.scalar("log_evidence")[0] == pytest.approx(slow.log_evidence(problem, draw, draw.family[0]))
        dims.add(len(draw.indices))
    assert max(dims) >= 2


def editor_at(problem, indices, parts, sd):
    space = toy.workspace(problem, Gaussian(sd), most_integrated=5)
    space.restore(toy.as_draw(problem, indices, parts, [sd]))
    space.family.settle()
    editor = Editor(space)
    editor.reweigh()
    return editor


@pytest.mark.parametrize("terms", [5, 128])  # the larger goes through BLAS
def test_a_changed_part_gets_its_most_probable_scale(terms):
    problem, shape = toy.problem(300), toy.shape("fourier", terms)
    problem = replace(problem, priors=replace(problem.priors, shape_probs=np.ones(problem.priors.shape_probs.shape)))
    problem = toy.with_response(problem, y=problem.response.y + np.sin(3 * problem.columns.values[0]))
    indices = [([0], [1], False), ([2, 3, 4], [1, 2, 3], True)]
    others = [((1,), (CUBIC,), 3), ((0, 1), (COSINES, CUBIC), 7)]
    editor = editor_at(problem, indices, [((0,), (LINE,), 0), *others], 1)
    editor.begin()
    editor.set_part((0,), (shape,))
    gain = editor.weigh_edits() - editor.score
    models = [toy.as_draw(problem, indices, [((0,), (shape,), step), *others], [1]) for step in range(20)]
    scores = [slow.log_evidence(problem, model, [1]) for model in models] + np.log(problem.priors.scale_probs)
    before = slow.log_evidence(problem, editor.draw(), [1]) + np.log(problem.priors.scale_probs[0])
    assert gain == pytest.approx(scores.max() - before)


@pytest.fixture(params=[False, True], ids=["alone", "with a background"])
def curved(request):
    """A precise single index in columns 0 and 2, and its slow evidence as a function of the angle."""
    problem = toy.problem(400, background=request.param)
    z = 0.8 * problem.columns.values[0] + 0.6 * problem.columns.values[2]
    problem = toy.with_response(problem, y=np.tanh(z) + problem.response.offset[0] + 0.05 * problem.response.y)
    problem = replace(problem, priors=replace(problem.priors, shape_probs=np.ones(problem.priors.shape_probs.shape)))

    def model(angle):
        return [([0, 2], [np.cos(angle), np.sin(angle)], False)], [((0,), (COSINES,), 12)]

    return problem, model, lambda angle: slow.log_evidence(problem, toy.as_draw(problem, *model(angle), [1]), [0.05], 5)


def test_gauss_newton_finds_the_slow_evidence_s_mode_and_curvature(curved):
    problem, model, log_evidence = curved
    best = minimize_scalar(lambda angle: -log_evidence(angle), (0.5, 0.8)).x
    sd = 1e-3 / np.sqrt(2 * log_evidence(best) - log_evidence(best + 1e-3) - log_evidence(best - 1e-3))
    editor = editor_at(problem, [([0], [1], False)], model(0)[1], 0.05)
    assert np.argmax(column_scores(editor.space)[0] ** 2) == 2
    Refiner(editor.space).refine([0], 10, 2)
    columns, weights, _ = editor.index(0)
    assert columns.tolist() == [0, 2]
    assert abs(np.arctan2(weights[1], weights[0]) - best) < sd
    editor.draw()
    entries = draws_around_mode(editor.space, 2000).entries[:, 1]
    assert np.arctan2(entries[1::2], entries[::2]).std() == pytest.approx(sd, rel=0.1)


def test_the_linearised_odds_are_the_true_ones_where_the_model_is_nearly_linear(curved):
    """Any error in the support_odds or the tangent would show as rejections."""
    problem, model, _ = curved
    noisier = editor_at(problem, *model(0.64), 0.3).space
    noisier.restore(Editor(noisier).draw())
    move = MOVES["all weights"]()
    draws = sweep.run(noisier, [move], 400, 1)
    assert np.count_nonzero(np.diff(draws.scalar("size"))) > 5
    assert move.acceptances > 0.85 * move.attempts


@pytest.mark.parametrize("groups", [False, "slopes"])
def test_the_evidence_at_other_variances_of_the_background(groups):
    rng, problem = np.random.default_rng(0), toy.problem(60, groups)
    functions = rng.normal(size=(30, 60)) + rng.normal(size=60)
    variances = np.vstack([np.ones(24), rng.choice([0, 0.1, 1, 5], (8, 24))])  # the last six stay at 1

    def scaled(row):
        background = functions * np.sqrt(np.append(row, np.ones(6)))[:, None]
        return replace(problem, columns=replace(problem.columns, background=background))

    space = toy.workspace(scaled(variances[0]), Gaussian(None, 1), most_integrated=30)
    space.restore(toy.as_draw(scaled(variances[0]), [([0, 2], [1, 2], False)], [((0,), (CUBIC,), 5)], [0.7]))
    draw = sweep.run(space, [], 1, 1)
    evidence = [slow.log_evidence(scaled(row), draw, draw.family[0], 30) for row in variances]
    assert Information(24, 1).log_ratios(space, variances[1:]) == pytest.approx(np.diff(evidence))


@pytest.mark.parametrize("size", [1, 6, 199, 230])  # the last goes through LAPACK
def test_a_large_background_is_integrated_out(size):
    problem = toy.problem(300)
    functions = np.random.default_rng(0).normal(0, 0.1, (size, 300))
    problem = replace(problem, columns=replace(problem.columns, background=functions))
    model = [([0], [1], False)], [((0,), (toy.shape("fourier", 28),), 3)]
    space = toy.workspace(problem, Gaussian(1), most_integrated=size)
    space.restore(toy.as_draw(problem, *model, [1]))
    draw = sweep.run(space, [], 1, 1)
    assert draw.scalar("log_evidence")[0] == pytest.approx(slow.log_evidence(problem, draw, [1], size))


def test_matern_correlations_and_their_slopes():
    left, right = np.random.default_rng(0).normal(size=(2, 300, 3))
    products, slopes = left @ right.T, np.empty((300, 300))
    correlate(products, (left**2).sum(axis=1), (right**2).sum(axis=1), slopes)
    squares = ((left[:, None] - right) ** 2).sum(axis=2)
    np.testing.assert_allclose(products, slow.matern(squares), rtol=1e-9)
    np.testing.assert_allclose(slopes, (slow.matern(squares + 1e-7) - slow.matern(squares)) / 1e-7, rtol=1e-3)


def test_links_are_bounded_far_from_the_data():
    problem = toy.problem(100)
    parts = [((0,), (CUBIC,), 19), ((1,), (LINE,), 19), ((0, 1), (LINE, LINE), 19)]
    x = problem.columns.values
    problem = toy.with_response(problem, y=x[0] ** 3 + x[0] * x[1] + x[1])
    trace = Trace.of(editor_at(problem, [([0], [1], False), ([1], [1], False)], parts, 0.1).draw())
    far = np.array([[1e3, 1e9, -1e9], [1e3, 1e9, 1e9]])
    [link] = predict.link(trace, 0, Columns(far, np.arange(2), np.empty((2, 0)), far[:0]))
    assert link[0] == link[1]
    assert np.abs(link).max() < 2 * np.ptp(problem.response.y)
