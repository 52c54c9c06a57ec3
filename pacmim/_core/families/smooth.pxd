from .family cimport Family


cdef class Smooth(Family):
    cdef double inflation, balance, floor
    cdef const double* curvature  # by row: the tuned matrix H
    cdef double* roots  # by row: R
    cdef double* seen  # sweeps, their chances of acceptance, then by row the bends and their squared traces

    cdef void prepare(self, const double* value) noexcept nogil
    cdef double row(self, Py_ssize_t i, const double* predictor, double* slope, double* bend) noexcept nogil

    cdef double fitted_row(self, Py_ssize_t i, double* slope, double* bend) noexcept nogil
    cdef double find_slopes(self, double* slopes) noexcept nogil
    cdef void take_newton_step(self) noexcept nogil
    cdef void note(self, Py_ssize_t i, const double* bend) noexcept nogil
    cdef void draw_targets(self, Py_ssize_t i, const double* slope, double inflation) noexcept nogil
    cdef double log_target_ratio(self, Py_ssize_t i, const double* slope) noexcept nogil
