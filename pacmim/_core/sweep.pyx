"""The sampler's loop. A sweep updates the noise and the scales given the coefficients, integrates the coefficients
out, runs the moves, and draws the coefficients again."""

from libc.math cimport exp, log

import numpy as np

from .numerics.memory cimport Owner
from .model.structure cimport Part
from .moves.move cimport Move
from .sizes cimport MAX_TERMS, STEPS
from .tape cimport Tape
from .numerics.vectors cimport add
from .workspace cimport Workspace


cdef void draw_scales(Workspace space) noexcept nogil:
    cdef double variances[MAX_TERMS]
    cdef double ladder[STEPS]
    cdef const double* scales = space.prior.scales
    cdef double squares, best = 0
    cdef Part* part
    cdef int position, term, step
    for position in range(space.current.parts):
        part, squares = &space.current.part[position], 0
        space.design.part_variances(part, variances)
        for term in range(part.terms):
            squares += space.coefficients[part.first + term] ** 2 / variances[term]
        for step in range(STEPS):
            ladder[step] = -0.5 * (part.terms * log(scales[step]) + squares / scales[step])
            best = max(best, ladder[step]) if step else ladder[step]
        for step in range(STEPS):
            ladder[step] = space.prior.scale_law[step] * exp(ladder[step] - best)
        part.step = space.rng.choose(ladder, STEPS)


cdef void sweep(Workspace space, void** moves, int count) noexcept nogil:
    cdef int i, _
    draw_scales(space)
    space.family.update()
    space.family.weigh()
    space.evidence.work += space.background.redraw(space.rng)
    space.background.set_known()
    space.reweigh()
    for i in range(count):
        for _ in range(<int> ((<Move> moves[i]).rate + space.rng.uniform())):
            if not space.evidence.stop[0]:
                (<Move> moves[i]).attempt(space)
    space.complete(space.rng)


def run(Workspace space, list moves, int draws, int thin):
    """Runs draws * thin sweeps. Returns the draws, and the sum over them of the groups' intercepts."""
    cdef Owner scratch = Owner()
    cdef Tape tape = space.blank_tape(draws)
    cdef void** pointers = <void**> scratch.allocate(len(moves) * sizeof(void*))
    cdef int count = len(moves), done
    cdef Move move
    for done, move in enumerate(moves):
        pointers[done] = <void*> move
    effects = np.zeros(space.rows.groups)
    cdef double* effect_sums = <double*> scratch.hold(effects, float)
    with nogil:
        for done in range(1, draws * thin + 1):
            sweep(space, pointers, count)
            if space.evidence.stop[0]:
                break
            if done % thin == 0:
                space.record(tape)
                add(effect_sums, 1, space.rows.effects, space.rows.groups)
    return tape.draws(), effects
