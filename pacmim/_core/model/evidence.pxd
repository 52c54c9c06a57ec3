from .background cimport Background
from .design cimport Design
from ..numerics.memory cimport Owner
from .structure cimport Model
from .prior cimport Prior
from ..numerics.rng cimport Rng
from .rows cimport Rows
from ..sizes cimport MAX_TERMS, STEPS


cdef class Evidence(Owner):
    cdef Design design
    cdef Rows rows
    cdef Prior prior
    cdef readonly Background background
    cdef const int* stop
    cdef public double work  # about in nanoseconds, but the same on every machine
    cdef double* block
    cdef double* products

    # With D the coefficients' prior standard deviations: factor factor' = I + D gram D / variance, and
    # projection = factor^-1 D terms'response / variance.
    cdef double* factor
    cdef double* projection
    cdef double* deviation
    cdef int order[MAX_TERMS + 1]
    cdef double ladder[STEPS]  # after `sum_out_scale`: each step's posterior weight
    cdef double ladder_evidence[STEPS]

    cdef bint update_gram(self, Model* model, const Model* source) noexcept nogil
    cdef int pass_over_rows(self, const Model* model, const bint* is_stale, bint everything) noexcept nogil
    cdef void cast_shadows(self, Model* model, int kept) noexcept nogil
    cdef double factorise(self, const Model* model, int last) noexcept nogil
    cdef double evaluate(self, Model* model) noexcept nogil
    cdef void coefficients(self, const Model* model, Rng rng, double* out) noexcept nogil
    cdef double sum_out_scale(self, const Model* model, int position) noexcept nogil
    cdef void set_step(self, Model* model, int position, int step) noexcept nogil
