from .point cimport Point
from .walker cimport Walker


cdef class CoefficientWalker(Walker):
    cdef double[::1] slope, latent, scale, factor, shift

    cdef double used_norm(self, Point point) noexcept nogil
    cdef void refill(self) noexcept nogil
    cdef double slice_line(
        self, double curvature, double slope, double low, double high, double start, int idle
    ) noexcept nogil
    cdef void nudge(self, int slot, double change) noexcept nogil
    cdef void update_coordinates(self) noexcept nogil
    cdef void update_pairs(self) noexcept nogil
    cdef void update_coefficients(self) noexcept nogil
    cdef void draw_latent(self) noexcept nogil
    cdef double log_evidence(self, Point point) noexcept nogil
    cdef double log_correction(self, Point point) noexcept nogil
    cdef void jump(self, double log_ratio) noexcept nogil
