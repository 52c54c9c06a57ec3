from libc.math cimport expm1, log

from .smooth cimport Smooth


cdef class Timed(Smooth):
    cdef const double* spans  # the start and the end of each
    cdef int count
    cdef double* low
    cdef double* high

    cdef void find_spans(self) noexcept nogil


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
