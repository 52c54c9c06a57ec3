"""A proportion of successes, with the trials as weights. It has no parameters."""

from libc.math cimport INFINITY, exp, fabs, log

from .links cimport log_between
from .polya_gamma cimport polya_gamma
from .smooth cimport Smooth


cdef class Binomial(Smooth):
    def __init__(self, bint is_augmented):
        """Polya-Gamma variables make the working regression exact, but hold the fit back where events are rare."""
        super().__init__([])
        self.is_approximate = not is_augmented

    cdef double row(self, Py_ssize_t i, const double* predictor, double* slope, double* bend) noexcept nogil:
        cdef double logit = predictor[0], odds = exp(-fabs(logit)), rare = odds / (1 + odds)
        slope[0] = self.rows.weight[i] * (self.rows.y[i] - (rare if logit < 0 else 1 - rare))
        bend[0] = self.rows.weight[i] * rare * (1 - rare)
        return self.rows.weight[i] * (self.rows.y[i] * logit - max(logit, 0) - log(1 + odds))

    cdef void weigh(self) noexcept nogil:
        cdef Py_ssize_t i
        if self.climbs or self.is_approximate:
            Smooth.weigh(self)
            return
        self.rows.variance = 1
        for i in range(self.rows.n):
            self.rows.precision[i] = polya_gamma(self.rng, self.rows.weight[i], self.rows.fitted[i]) + 1e-200
            self.rows.target[i] = self.rows.weight[i] * (self.rows.y[i] - 0.5) / self.rows.precision[i]


cdef class LinkedBinomial(Smooth):
    """Under the probit or the cloglog link."""

    cdef int link

    def __init__(self, int link):
        super().__init__([])
        self.link = link

    cdef double row(self, Py_ssize_t i, const double* predictor, double* slope, double* bend) noexcept nogil:
        cdef double result = 0, count, rise, curve
        cdef int success
        slope[0] = bend[0] = 0
        for success in range(2):
            count = self.rows.weight[i] * (self.rows.y[i] if success else 1 - self.rows.y[i])
            if count:
                result += count * log_between(
                    self.link, -INFINITY if success else predictor[0], predictor[0] if success else INFINITY,
                    &rise, &curve,
                )
                slope[0] += count * rise
                bend[0] += count * curve
        return result
