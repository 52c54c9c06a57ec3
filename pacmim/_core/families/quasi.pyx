"""The binomial's or Poisson's log likelihood, over a dispersion.

That is the parameter. It is a temperature: the search sets it from the squared residuals, and the chains hold it.
"""

from libc.math cimport exp, log

from .links cimport log_logistic
from .smooth cimport Smooth

cdef double LEAST_DISPERSION = 1e-6  # as a share of the first, which keeps a noise-free fit well conditioned


cdef class Quasi(Smooth):
    cdef bint is_proportion, is_learned
    cdef double dispersion, least, saturated

    def __init__(self, bint is_proportion, double dispersion, bint is_learned):
        super().__init__([dispersion])
        self.is_proportion, self.is_learned, self.least = is_proportion, is_learned, LEAST_DISPERSION * dispersion

    cdef void read_rows(self) noexcept nogil:
        cdef Py_ssize_t i
        cdef double y
        self.saturated = 0
        for i in range(self.rows.n):
            y = self.rows.y[i]
            self.saturated += self.rows.weight[i] * (x_log_x(y) + (x_log_x(1 - y) if self.is_proportion else -y))

    cdef void prepare(self, const double* value) noexcept nogil:
        self.dispersion = value[0]

    cdef double row(self, Py_ssize_t i, const double* predictor, double* slope, double* bend) noexcept nogil:
        cdef double weight = self.rows.weight[i] / self.dispersion, mean, cumulant
        if self.is_proportion:
            cumulant = -log_logistic(-predictor[0], &mean)
        else:
            cumulant = mean = exp(min(predictor[0], 300))
        slope[0], bend[0] = weight * (self.rows.y[i] - mean), weight * mean * (1 - self.is_proportion * mean)
        return weight * (self.rows.y[i] * predictor[0] - cumulant)

    cdef double log_likelihood(self, const double* value) noexcept nogil:
        """Extended (Nelder and Pregibon, 1987), so that fits with different dispersions can be compared."""
        return Smooth.log_likelihood(self, value) - self.saturated / value[0] - 0.5 * self.rows.count * log(value[0])

    cdef void update(self) noexcept nogil:
        """A ratio of sums, where Pearson's mean of ratios would be thrown by one row of tiny variance."""
        cdef double squares = 0, information = 1e-300, slope, bend
        cdef Py_ssize_t i
        if self.climbs and self.is_learned:
            self.dispersion = 1
            for i in range(self.rows.n):
                self.fitted_row(i, &slope, &bend)
                squares += slope * slope / self.rows.copies[i]
                information += bend
            self.dispersion = self.value[0] = max(squares / information, self.least)


cdef inline double x_log_x(double x) noexcept nogil:
    return x * log(x) if x > 0 else 0
