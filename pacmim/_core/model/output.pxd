from .background cimport Background
from .design cimport Design
from ..numerics.memory cimport Owner
from .structure cimport Model
from .prior cimport Prior
from ..numerics.rng cimport Rng
from .rows cimport Rows
from ..sizes cimport MAX_TERMS


cdef class Output(Owner):
    cdef int number
    cdef int closed  # so many of the last fixed columns are not open to it
    cdef Design design
    cdef Rows rows
    cdef Prior prior
    cdef readonly Background background
    cdef const int* stop
    cdef double* work
    cdef double* block
    cdef double* products
    cdef double* coefficients  # the present ones

    # With D the coefficients' prior standard deviations: factor factor' = I + D gram D / variance, and
    # projection = factor^-1 D terms'response / variance.
    cdef double* factor
    cdef double* projection
    cdef double* deviation
    cdef int order[MAX_TERMS + 1]

    cdef void update_gram(self, Model* model, const Model* source) noexcept nogil
    cdef int pass_over_rows(self, const Model* model, const bint* is_stale, bint everything) noexcept nogil
    cdef void cast_shadows(self, Model* model, int kept) noexcept nogil
    cdef double factorise(self, const Model* model, int last) noexcept nogil
    cdef void solve_coefficients(self, const Model* model, Rng rng, double* out) noexcept nogil
    cdef void solve_background(self, const Model* model, const double* others, Rng rng, double* out) noexcept nogil
    cdef bint add_ladder(self, const Model* model, int position, double* out) noexcept nogil
