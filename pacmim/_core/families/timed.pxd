from libc.math cimport expm1, log

from .smooth cimport Smooth


cdef class Timed(Smooth):
    cdef const double* spans  # the start and the end of each
    cdef const double* shares  # causes by strata
    cdef int count, strata, each  # of spans, of strata, and of one cause's parameters
    cdef object carried, order
    cdef const double* entries
    cdef const double* causes
    cdef const int* place  # of each row, among the rows in the order of their strata
    cdef const int* first  # by stratum, and one more
    cdef double* state  # the parameters that the tables below hold
    cdef bint is_prepared

    # By place; the last three for each cause in turn.
    cdef const int* stratum
    cdef const double* weight
    cdef int* cause  # -1 if censored
    cdef double* entry
    cdef double* low
    cdef double* high
    cdef double* log_rate  # of an event: the log of the baseline's hazard, or of `added`, for its own cause
    cdef double* survived  # the baseline's cumulative hazard from `entry` to `low`
    cdef double* added  # and from there to `high`
    cdef double* risk  # what multiplies the baseline

    cdef void refresh(self, int c) noexcept nogil
    cdef void update_baseline(self, int c) noexcept nogil

    cdef double* level(self, int c) noexcept nogil
    cdef double others(self, int c, Py_ssize_t p) noexcept nogil
    cdef double of_stratum(self, int c, int s, double shift) noexcept nogil
    cdef bint takes(self, double log_ratio) noexcept nogil
    cdef void update_levels(self, int c) noexcept nogil


cdef inline double log_share(double hazard, double* slope, double* bend) noexcept nogil:
    """The chance of an event in a span with this cumulative hazard, as a share of that hazard. Sets the first and the
    negative second derivative of the chance's logarithm, in the hazard's."""
    cdef double square = hazard * hazard, chance
    if hazard < 0.2:  # Taylor's series, whose next term is under 3e-13
        slope[0] = 1 - hazard / 2 + square * (1. / 12 - square * (1. / 720 - square * (1. / 30240)))
        bend[0] = hazard / 2 - square * (1. / 6 - square * (1. / 180 - square * (1. / 5040)))
        return square * (1. / 24 - square * (1. / 2880 - square * (1. / 181440))) - hazard / 2
    chance = -expm1(-hazard)
    slope[0] = hazard * (1 - chance) / chance
    bend[0] = slope[0] * (slope[0] + hazard - 1)
    return log(chance / hazard)
