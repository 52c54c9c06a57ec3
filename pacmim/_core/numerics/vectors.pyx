"""Arithmetic on n rows at a time. `out` may be one of the inputs."""

cdef extern from "vectors.h" nogil:
    double loop_dot(const double*, const double*, int)
    double loop_total(const double*, int)
    void loop_weighted_sums(const double*, const double*, const double*, int, double*, double*)
    void loop_affine(double*, double, const double*, double, int)
    void loop_add(double*, double, const double*, int)
    void loop_product(double*, double, const double*, const double*, int)
    void loop_recur(double*, double, const double*, const double*, double, const double*, int)
    void loop_clip(double*, const double*, double, double, int)
    void loop_widen(const double*, int, double*, double*)
    void loop_inverse_hypot(double*, const double*, double, int)
    void loop_exp(double*, const double*, int)
    double loop_sum_of_logs(const double*, int)


cdef double dot(const double* x, const double* y, int n) noexcept nogil:
    return loop_dot(x, y, n)


cdef double total(const double* x, int n) noexcept nogil:
    return loop_total(x, n)


cdef void weighted_sums(
    const double* x, const double* y, const double* w, int n, double* xy, double* xx
) noexcept nogil:
    loop_weighted_sums(x, y, w, n, xy, xx)


cdef void fill(double* out, double value, int n) noexcept nogil:
    cdef int i
    for i in range(n):
        out[i] = value


cdef void affine(double* out, double a, const double* x, double b, int n) noexcept nogil:
    """out = a x + b"""
    loop_affine(out, a, x, b, n)


cdef void add(double* out, double a, const double* x, int n) noexcept nogil:
    """out += a x"""
    loop_add(out, a, x, n)


cdef void product(double* out, double a, const double* x, const double* y, int n) noexcept nogil:
    """out = a x y"""
    loop_product(out, a, x, y, n)


cdef void recur(
    double* out, double a, const double* x, const double* last, double b, const double* before, int n
) noexcept nogil:
    """out = a x last - b before"""
    loop_recur(out, a, x, last, b, before, n)


cdef void clip(double* out, const double* x, double low, double high, int n) noexcept nogil:
    loop_clip(out, x, low, high, n)


cdef void widen(const double* x, int n, double* low, double* high) noexcept nogil:
    """Widens [low, high] to hold x."""
    loop_widen(x, n, low, high)


cdef void inverse_hypot(double* out, const double* x, double c, int n) noexcept nogil:
    """out = 1 / sqrt(c^2 + x^2)"""
    loop_inverse_hypot(out, x, c, n)


cdef void exponential(double* out, const double* x, int n) noexcept nogil:
    loop_exp(out, x, n)


cdef double sum_of_logs(const double* x, int n) noexcept nogil:
    cdef double result = 0
    cdef int start
    for start in range(0, n, 1000):
        result += loop_sum_of_logs(x + start, min(1000, n - start))
    return result
