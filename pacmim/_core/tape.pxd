from .numerics.memory cimport Owner
from .model.structure cimport Model


# The floating-point SCALARS of a draw.
cdef struct Measures:
    double noise, log_evidence, log_risk, group_sd, curve_low, curve_high

cdef class Tape(Owner):
    cdef readonly Py_ssize_t length
    cdef int family_width, background_width
    cdef list tables
    cdef double* scalars
    cdef double* family
    cdef double* background
    cdef double* ragged[4]
    cdef long long* starts

    cdef void point_at(self, list tables, starts) except *
    cdef void write(
        self, const Model* model, const double* coefficients, const double* family, const double* background,
        const Measures* measures,
    ) noexcept nogil
    cdef const double* read(self, Py_ssize_t draw, Model* model, Measures* measures) noexcept nogil
