"""Hamiltonian steps for the background's coefficients, in all outputs at once, under the family's own likelihood.

A large background nearly separates classes. A working regression, with its one precision for each row and output,
then takes steps far shorter than the posterior is wide.
"""

from libc.math cimport ceil
from libc.string cimport memcpy

from ..families.smooth cimport Smooth
from ..model.output cimport Output
from ..numerics.vectors cimport add, dot
from ..workspace cimport Workspace
from .move cimport Move

cdef double DISTANCE = 1.5, MOST_STEPS = 24


cdef class Hamiltonian(Move):
    cdef int functions
    cdef double stride
    cdef const double* widths  # this and the next three are outputs by functions
    cdef double* momentum
    cdef double* force
    cdef double* start
    cdef double* fitted  # this and the next are outputs by rows
    cdef double* slopes

    def __init__(self, widths, double stride, Py_ssize_t rows):
        """`widths` are the coefficients' rough standard deviations, and a step is about `stride` of those."""
        self.widths, self.functions = <double*> self.hold(widths, float), widths.shape[1]
        self.stride, self.needs_coefficients = stride, True
        self.momentum, self.force = self.doubles(widths.size), self.doubles(widths.size)
        self.start, self.fitted = self.doubles(widths.size), self.doubles(len(widths) * rows)
        self.slopes = self.doubles(len(widths) * rows)

    cdef void step(self, Workspace space) noexcept nogil:
        cdef int size = space.background_width, n = space.design.n, steps, a, c, _
        cdef double stride = self.stride * (0.4 + space.rng.uniform())
        steps = <int> min(ceil(DISTANCE / self.stride), MOST_STEPS)
        memcpy(self.start, space.values.background, size * sizeof(double))
        for c in range(space.outputs):
            memcpy(self.fitted + c * n, (<Output> space.output[c]).rows.fitted, n * sizeof(double))
        for a in range(size):
            self.momentum[a] = space.rng.normal()
        cdef double kinetic = dot(self.momentum, self.momentum, size) / 2, before = self.find_force(space), after = 0
        for _ in range(steps):
            add(self.momentum, stride / 2, self.force, size)
            self.drift(space, stride)
            after = self.find_force(space)
            add(self.momentum, stride / 2, self.force, size)
        space.evidence.work += steps * n * space.outputs * (60 + 0.3 * self.functions)
        kinetic -= dot(self.momentum, self.momentum, size) / 2
        if space.rng.accepts(self.target_power * (after - before) + self.proposal_power * kinetic):
            self.acceptances += 1
            return
        memcpy(space.values.background, self.start, size * sizeof(double))
        for c in range(space.outputs):
            memcpy((<Output> space.output[c]).rows.fitted, self.fitted + c * n, n * sizeof(double))

    cdef void drift(self, Workspace space, double stride) noexcept nogil:
        cdef const double* values = (<Output> space.output[0]).background.values
        cdef Py_ssize_t n = space.design.n
        cdef double change
        cdef int a, c, at
        for a in range(self.functions):
            for c in range(space.outputs):
                at = c * self.functions + a
                change = stride * self.widths[at] * self.momentum[at]
                space.values.background[at] += change
                add((<Output> space.output[c]).rows.fitted, change, values + a * n, n)

    cdef double find_force(self, Workspace space) noexcept nogil:
        """The log posterior's gradient, in widths. Returns the log posterior."""
        cdef const double* values = (<Output> space.output[0]).background.values
        cdef const double* coefficients = space.values.background
        cdef double result = (<Smooth> space.family).find_slopes(self.slopes)
        cdef Py_ssize_t n = space.design.n
        cdef int a, c, at
        for a in range(self.functions):
            for c in range(space.outputs):
                at = c * self.functions + a
                self.force[at] = self.widths[at] * (dot(values + a * n, self.slopes + c * n, n) - coefficients[at])
        return result - dot(coefficients, coefficients, space.background_width) / 2
