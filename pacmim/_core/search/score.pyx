"""What the search maximises: Laplace's approximation to the posterior probability of a structure."""

from libc.math cimport INFINITY, lgamma

from ..model.output cimport Output
from ..sizes cimport STEPS
from ..numerics.vectors cimport dot


cdef double score(Workspace space, const Model* model) noexcept nogil:
    """Of a model that has been evaluated. Every order of its indices is the same structure."""
    cdef double result = model.log_evidence + model.log_prior + (space.prior.roles == 1) * lgamma(model.dim + 1)
    cdef int k
    for k in range(model.dim):
        result += space.prior.log_areas[model.index[k].size] + model.index[k].volume
    return result if result > -INFINITY else -INFINITY


cdef void fit_scale(Workspace space, Model* model, int position) noexcept nogil:
    """Gives one part its most probable scale, and evaluates the model."""
    cdef int step, best = 0
    if not space.evidence.sum_out_scale(model, position) > -INFINITY:
        model.log_evidence = -INFINITY
        return
    for step in range(STEPS):
        if space.evidence.scale_weights[step] > space.evidence.scale_weights[best]:
            best = step
    space.evidence.set_step(model, position, best)


cdef void fit_variance(Workspace space) noexcept nogil:
    """One fixed-point step for the rows' variance, just after the current model was evaluated."""
    cdef int c
    if space.family.has_free_scale and space.current.log_evidence > -INFINITY:
        for c in range(space.outputs):
            step_variance(space, <Output> space.output[c])
        space.evidence.evaluate(space.current)


cdef void step_variance(Workspace space, Output output) noexcept nogil:
    cdef int terms = space.current.terms
    cdef double squares = space.current.gram[output.number][terms * (terms + 2)]
    squares -= output.rows.variance * dot(output.projection, output.projection, terms)
    output.rows.rescale((max(squares, 0) + 2 * space.family.rate) / (output.rows.count + 2 * space.family.shape))
