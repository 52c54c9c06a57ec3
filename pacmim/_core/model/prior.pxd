from ..numerics.memory cimport Owner
from ..sizes cimport MAX_DIM
from .structure cimport Model, Part


cdef class Prior(Owner):
    cdef int blocks, roles, shapes, min_dim, max_dim, max_order, usual_step
    cdef bint can_transform, bars_twins
    cdef double fixed_variance
    cdef const double* log_dim
    cdef const int* block_start
    cdef const int* block_of
    cdef int* allowed_table
    cdef const double* log_support_table
    cdef const double* join_probs
    cdef const double* shape_table
    cdef const double* scales
    cdef const double* scale_probs
    cdef const double* log_areas
    cdef int declared
    cdef const int* role_of  # by block: 0, or its declared block's number from 1
    cdef void* weight_prior[MAX_DIM + 1]  # by that number
    cdef bint is_smooth[MAX_DIM + 1]

    cdef int role(self, const Model* model, int k) noexcept nogil
    cdef int count_indices(self, const Model* model, int role) noexcept nogil
    cdef bint is_uniform(self, const Model* model, int k) noexcept nogil
    cdef bint is_allowed(self, const Model* model, int k, int block) noexcept nogil
    cdef int width(self, int block) noexcept nogil
    cdef int count_blocks(self, const Model* model, int k) noexcept nogil
    cdef double log_support(self, int k, int role, int blocks) noexcept nogil
    cdef const double* scale_probs_of(self, const Model* model, const Part* part) noexcept nogil
    cdef double log_weights(self, const Model* model, int k) noexcept nogil
    cdef double log_counts(self, const Model* model) noexcept nogil
    cdef const double* shape_probs(self, int order) noexcept nogil
    cdef double log_shapes(self, const Part* part) noexcept nogil
    cdef double log_members(self, const Model* model, int k) noexcept nogil
    cdef double log_index(self, const Model* model, int k) noexcept nogil
    cdef double log_density(self, const Model* model) noexcept nogil
