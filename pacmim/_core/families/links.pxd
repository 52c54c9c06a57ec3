# The distribution functions behind the links, in logarithms.

from libc.math cimport M_PI, M_SQRT1_2, erfc, exp, expm1, fabs, log

cdef enum:
    LOGIT, PROBIT, CLOGLOG


cdef inline double log_logistic(double x, double* complement) noexcept nogil:
    cdef double odds = exp(-fabs(x))
    complement[0] = (odds if x > 0 else 1) / (1 + odds)
    return min(x, 0) - log(1 + odds)


cdef inline double log_tail(int link, double x, bint is_upper) noexcept nogil:
    """Of the probit's or the cloglog's distribution: its probability above x, or below."""
    if link == CLOGLOG:
        return -exp(min(x, 300)) if is_upper else x if x < -36 else log(-expm1(-exp(min(x, 300))))
    x = x if is_upper else -x
    return log(0.5 * erfc(x * M_SQRT1_2)) if x < 30 else log_height(link, x) - log(x + 1 / (x + 2 / (x + 3 / x)))


cdef inline double log_height(int link, double x) noexcept nogil:
    """Of its density."""
    return min(x, 300) - exp(min(x, 300)) if link == CLOGLOG else -0.5 * (x * x + log(2 * M_PI))


cdef inline double log_between(int link, double low, double high, double* slope, double* bend) noexcept nogil:
    """Of its probability between two ends, of which one may be infinite; with the derivatives as both rise."""
    cdef bint is_upper = low + high > 0
    cdef double near = low if is_upper else high, far = high if is_upper else low
    cdef double result = log_tail(link, near, is_upper), ratio, end
    cdef int ends = 2 if fabs(far) < 1e300 else 1, k
    if link == CLOGLOG and is_upper and (ends == 1 or near > 10):  # the general form would cancel
        slope[0], bend[0] = result, -result
        return result
    if ends == 2:
        result += log(-expm1(log_tail(link, far, is_upper) - result))
    slope[0] = bend[0] = 0
    for k in range(ends):
        end = far if k else near
        ratio = exp(log_height(link, end) - result) * (1 if is_upper == (k == 1) else -1)
        slope[0] += ratio
        bend[0] += ratio * (expm1(min(end, 300)) if link == CLOGLOG else end)
    bend[0] = max(bend[0] + slope[0] * slope[0], 0)
    return result
