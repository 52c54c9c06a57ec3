"""The sampler's loop. A sweep updates the noise and the scales given the coefficients, integrates the coefficients
out, runs the moves, and draws the coefficients again.

If the family's working regression only approximates its likelihood, all that was done under it is one proposal, which
the family accepts or not. That needs it to be reversible, so its steps run forwards or backwards at random.
"""

from libc.math cimport exp, log
from libc.string cimport memcpy

from .gaps cimport Gaps
from .model.output cimport Output
from .model.rows cimport Rows
from .model.serial cimport Serial
from .model.structure cimport Model, Part, copy
from .moves.move cimport Move
from .numerics.memory cimport Owner
from .sizes cimport MAX_TERMS, STEPS
from .trace cimport Measures, Trace
from .workspace cimport Workspace

cdef double THOROUGH_SHARE = 0.1  # of the sweeps
cdef int THOROUGH_ROUNDS = 4


cdef class Memory(Owner):
    """All that a rejected sweep must undo."""

    cdef Model* model
    cdef Measures measures
    cdef double* saved
    cdef Serial serial  # if its prior involves the noise's scale

    def __init__(self, Workspace space):
        self.model = <Model*> self.allocate(sizeof(Model))
        self.saved = self.doubles(
            space.outputs * (MAX_TERMS + space.design.n) + space.background_width + space.group_width
        )
        for factor in space.rows[0].factors:
            if isinstance(factor, Serial) and space.family.has_free_scale:
                self.serial = factor

    cdef void remember(self, Workspace space) noexcept nogil:
        copy(self.model, space.current)
        self.measures = space.values.measures
        self.carry(space, False)

    cdef void recall(self, Workspace space) noexcept nogil:
        copy(space.current, self.model)
        space.values.measures = self.measures
        self.carry(space, True)

    cdef void carry(self, Workspace space, bint back) noexcept nogil:
        cdef double* saved = carried(self.saved, space.values.background, space.background_width, back)
        cdef int c
        saved = carried(saved, space.values.groups, space.group_width, back)
        for c in range(space.outputs):
            saved = carried(saved, (<Output> space.output[c]).coefficients, space.current.terms, back)
            saved = carried(saved, (<Output> space.output[c]).rows.fitted, space.design.n, back)


cdef double* carried(double* saved, double* live, Py_ssize_t size, bint back) noexcept nogil:
    memcpy(live if back else saved, saved if back else live, size * sizeof(double))
    return saved + size


cdef void draw_scales(Workspace space) noexcept nogil:
    cdef double variances[MAX_TERMS]
    cdef double scale_weights[STEPS]
    cdef const double* scales = space.prior.scales
    cdef const double* scale_probs
    cdef double squares, best = 0
    cdef Part* part
    cdef int position, term, step, c
    for position in range(space.current.parts):
        part, squares = &space.current.part[position], 0
        scale_probs = space.prior.scale_probs_of(space.current, part)
        space.design.part_variances(part, variances)
        for c in range(space.outputs):
            for term in range(part.terms):
                squares += (<Output> space.output[c]).coefficients[part.first + term] ** 2 / variances[term]
        for step in range(STEPS):
            scale_weights[step] = -0.5 * (space.outputs * part.terms * log(scales[step]) + squares / scales[step])
            best = max(best, scale_weights[step]) if step else scale_weights[step]
        for step in range(STEPS):
            scale_weights[step] = scale_probs[step] * exp(scale_weights[step] - best)
        part.step = space.rng.choose(scale_weights, STEPS)


cdef void update_known(Workspace space, Output output, bint backwards) noexcept nogil:
    """The groups and the rest of the background, given the link."""
    cdef int count = output.rows.groupings, turn, number
    for turn in range(count + 1):
        number = count - turn if backwards else turn
        if number == count:
            space.evidence.work += output.background.redraw(space.rng, backwards)
        else:
            space.evidence.work += output.rows.update_factor(number, space.rng)


cdef void attempt(Workspace space, void** moves, int count, bint backwards, bint has_coefficients) noexcept nogil:
    cdef void* move
    cdef int turn, _
    for turn in range(count):
        move = moves[count - 1 - turn if backwards else turn]
        if (<Move> move).needs_coefficients == has_coefficients:
            for _ in range(<int> ((<Move> move).rate + space.rng.uniform())):
                if not space.evidence.stop[0]:
                    (<Move> move).attempt(space)


cdef void update_link(Workspace space, void** moves, int count, bint backwards) noexcept nogil:
    cdef int groupings = space.family.rows.groupings, integrated, turn
    if groupings > 1:  # each in its turn is drawn together with the coefficients, which it would otherwise pin
        integrated = space.rng.below(groupings)
        for turn in range(space.outputs):
            (<Rows> space.family.output[turn]).integrated = integrated
    space.reweigh()
    attempt(space, moves, count, backwards, False)
    space.complete(space.rng)


cdef void update_link_thoroughly(Workspace space, void** moves, int count) noexcept nogil:
    """With the most functions of the background integrated out. That is dear, so the moves run several times."""
    cdef int _
    integrate(space, (<Output> space.output[0]).background.most)
    space.reweigh()
    for _ in range(THOROUGH_ROUNDS):
        attempt(space, moves, count, False, False)
    space.complete(space.rng)
    integrate(space, (<Output> space.output[0]).background.usual)


cdef void integrate(Workspace space, int functions) noexcept nogil:
    cdef int c
    for c in range(space.outputs):
        space.evidence.work += (<Output> space.output[c]).background.integrate(functions)


cdef void sweep(Workspace space, void** moves, int count, Memory memory, bint is_kept) noexcept nogil:
    cdef bint is_proposal = space.family.is_approximate, backwards = is_proposal and space.rng.uniform() < 0.5
    cdef int c
    attempt(space, moves, count, False, True)
    draw_scales(space)
    if memory.serial is None:
        space.family.update()
    else:
        memory.serial.update_family()
    space.family.weigh()
    if is_proposal:
        memory.remember(space)
        space.evidence.work += 200 * space.design.n * space.outputs
    elif (<Output> space.output[0]).background.usual < (<Output> space.output[0]).background.most:
        if space.rng.uniform() < THOROUGH_SHARE:
            update_link_thoroughly(space, moves, count)
    if backwards:
        update_link(space, moves, count, True)
        space.measure_evidence()
    for c in range(space.outputs):
        update_known(space, <Output> space.output[c], backwards)
    if not backwards:
        update_link(space, moves, count, False)
        if is_proposal or is_kept:
            space.measure_evidence()
    if is_proposal and not space.family.accepts_fit():
        memory.recall(space)


def run(Workspace space, list moves, int draws, int thin, Gaps gaps=None):
    """Runs draws * thin sweeps, and returns the draws."""
    cdef Memory memory = Memory(space)
    cdef Trace trace = space.blank_trace(draws)
    cdef void** pointers = <void**> memory.allocate(len(moves) * sizeof(void*))
    cdef int count = len(moves), done
    cdef Move move
    cdef Output output
    for done, move in enumerate(moves):
        pointers[done] = <void*> move
    for output in space.evidence.outputs:
        output.background.is_reweighed = not space.family.is_approximate or output.rows.groupings or gaps is not None
    with nogil:
        for done in range(1, draws * thin + 1):
            sweep(space, pointers, count, memory, done % thin == 0)
            if space.evidence.stop[0]:
                break
            if gaps is not None:
                gaps.step()
            if done % thin == 0:
                space.record(trace)
    return trace.draws()
