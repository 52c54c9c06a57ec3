from .output cimport Output
from .design cimport Design
from ..numerics.memory cimport Owner
from .structure cimport Model
from .prior cimport Prior
from ..sizes cimport MAX_OUTPUTS, STEPS


cdef class Evidence(Owner):
    cdef Design design
    cdef Prior prior
    cdef readonly list outputs
    cdef int count
    cdef void* output[MAX_OUTPUTS]
    cdef const int* stop
    cdef public double work  # about in nanoseconds, but the same on every machine
    cdef double* block
    cdef double scale_weights[STEPS]  # after `sum_out_scale`: each step's posterior weight
    cdef double scale_evidence[STEPS]

    cdef bint update_gram(self, Model* model, const Model* source) noexcept nogil
    cdef double evaluate(self, Model* model) noexcept nogil
    cdef double sum_out_scale(self, const Model* model, int position) noexcept nogil
    cdef void set_step(self, Model* model, int position, int step) noexcept nogil
