from .timed cimport Timed

cdef struct Span:
    int piece
    double weight, exposure, others


cdef class Cox(Timed):
    cdef const double* starts  # of the pieces, from 0
    cdef const double* trend  # by piece
    cdef int pieces, steps  # the second counts the parameters of one baseline
    cdef double* log_hazard  # causes by strata by pieces
    cdef double* hazard

    # By place; the last for each cause in turn.
    cdef int* piece
    cdef int* entered  # the piece of its entry
    cdef double* log_width  # of its span, or 0
    cdef double* change  # what time adds to its log hazard in its last piece

    # Of the cause that is being moved.
    cdef double* events  # strata by pieces
    cdef double* exposure
    cdef Span* span  # of each event that has one
    cdef int* first_span  # by stratum, and one more

    cdef void build(self, int c, int s) noexcept nogil
    cdef void accumulate(self, int c, int s) noexcept nogil
    cdef void tabulate(self, int c) noexcept nogil
    cdef void sum_exposure(self, int c, int s) noexcept nogil
    cdef void sum_events(self, int c, int s) noexcept nogil
    cdef double summed(self, int c, int s) noexcept nogil
    cdef double move(self, int c, int s, int j, double step, bint is_alone, double now) noexcept nogil
    cdef void update_roughness(self, int c, double now) noexcept nogil
