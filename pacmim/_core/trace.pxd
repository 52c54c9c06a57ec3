from .numerics.memory cimport Owner
from .model.structure cimport Model


# The floating-point SCALARS of a draw.
cdef struct Measures:
    double noise, log_evidence, log_risk, group_sd, curve_low, curve_high

# The rest of a draw, beside its model. Each output's coefficients take up MAX_TERMS.
cdef struct Values:
    double* coefficients
    double* family
    double* background
    double* groups
    Measures measures

cdef class Trace(Owner):
    cdef readonly Py_ssize_t length
    cdef readonly int outputs
    cdef Py_ssize_t family_width, background_width, group_width
    cdef list tables
    cdef double* scalars
    cdef double* family
    cdef double* background
    cdef double* groups
    cdef double* ragged[4]
    cdef long long* starts

    cdef void point_at(self, list tables, starts) except *
    cdef void write(self, const Model* model, const Values* values) noexcept nogil
    cdef void read_link(self, Py_ssize_t draw, Model* model, double* coefficients, Measures* measures) noexcept nogil
    cdef void read(self, Py_ssize_t draw, Model* model, Values* values) noexcept nogil
