from .model.design cimport Design
from .numerics.memory cimport Owner
from .workspace cimport Workspace


cdef class Gaps(Owner):
    cdef Workspace space
    cdef public double target_power  # 1; the tests plant errors here
    cdef readonly object way_array
    cdef int count, ways, functions
    cdef int widths[3]  # how many values, fixed columns and background functions a row has
    cdef const int* rows
    cdef const double* log_weight
    cdef const double* candidates[3]  # a row for each way of each incomplete row
    cdef double* filled[3]  # the workspace's columns
    cdef int* way
    cdef int* proposed
    cdef Design pair  # over a block of rows: each as it is, then as proposed
    cdef double* paired[2]
    cdef double* links

    cdef void step(self) noexcept nogil
    cdef void step_some(self, int first, int count) noexcept nogil
    cdef const double* candidate(self, int table, int row, int way) noexcept nogil
    cdef void write(self, int row) noexcept nogil
