from ..numerics.memory cimport Owner
from ..numerics.rng cimport Rng
from ..sizes cimport MAX_OPEN

cdef enum:
    MAX_LEVELS = 32  # of roughness


cdef class WeightPrior(Owner):
    cdef int first, width, most  # its columns in the core, and how many indices it may have
    cdef bint is_uniform  # in direction, as the other indices are, so that their moves serve it
    cdef const double* log_count
    cdef const double* log_support
    cdef const double* size_probs
    cdef const double* scale_probs

    cdef double log_density(self, const double* weights, int size) noexcept nogil
    cdef void draw(self, Rng rng, double* weights) noexcept nogil
    cdef double draw_one(self, Rng rng) noexcept nogil
    cdef void perturb(self, Rng rng, double* weights, bint holds_support) noexcept nogil


cdef class Positive(WeightPrior):
    pass


cdef class Smooth(WeightPrior):
    cdef int levels
    cdef const double* precisions
    cdef const double* log_roots
    cdef double chances[MAX_LEVELS]

    cdef double roughness(self, const double* weights, int level) noexcept nogil
    cdef int draw_level(self, Rng rng, const double* weights) noexcept nogil
