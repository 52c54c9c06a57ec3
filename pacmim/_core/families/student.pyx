"""Student's t noise, as Gaussian noise with a gamma precision in each row. Parameters: scale, degrees of freedom."""

from libc.math cimport M_PI, exp, lgamma, log, sqrt

from ..sizes cimport BLOCK
from ..numerics.vectors cimport sum_of_logs
from .family cimport Family

cdef double MEAN_EXCESS = 10  # df - 2 is exponential with this mean, so the noise has a variance


cdef class Student(Family):
    def __init__(self):
        super().__init__([1, 6], True)

    cdef double log_likelihood(self, const double* value) noexcept nogil:
        cdef double bases[BLOCK]
        cdef double df = value[1], spread = df * value[0] ** 2, logs = 0
        cdef Py_ssize_t start, i, n = self.rows.n
        for start from 0 <= start < n by BLOCK:
            for i in range(start, min(start + BLOCK, n)):
                bases[i - start] = 1 + self.square(i) / spread
                if self.rows.copies[i] != 1:
                    logs += (self.rows.copies[i] - 1) * log(bases[i - start])
            logs += sum_of_logs(bases, min(BLOCK, n - start))
        return self.rows.count * (lgamma((df + 1) / 2) - lgamma(df / 2) - 0.5 * log(M_PI * spread)) + 0.5 * (
            sum_of_logs(self.rows.weight, n) - (df + 1) * logs
        )

    cdef double square(self, Py_ssize_t i) noexcept nogil:
        """Of one copy's weighted residual."""
        return self.rows.weight[i] / self.rows.copies[i] * (self.rows.y[i] - self.rows.fitted[i]) ** 2

    cdef double log_prior(self, const double* value) noexcept nogil:
        return Family.log_prior(self, value) + log(value[1] - 2) - value[1] / MEAN_EXCESS

    cdef void update(self) noexcept nogil:
        cdef int _
        self.begin()
        for _ in range(3):
            self.trial[0] *= exp(self.jitter(2 / sqrt(self.rows.count)))
            self.decide(0)
            self.trial[1] = 2 + (self.value[1] - 2) * exp(self.jitter(min(1.5, 20 / sqrt(self.rows.count))))
            self.trial[0] *= exp(0.75 / self.value[1] - 0.75 / self.trial[1])  # keeps the bulk's width
            self.decide(0)

    cdef void weigh(self) noexcept nogil:
        cdef double shape, rate
        cdef Py_ssize_t i
        self.rows.variance = self.value[0] ** 2
        for i in range(self.rows.n):
            shape = self.rows.copies[i] * (self.value[1] + 1) / 2
            rate = self.rows.copies[i] * (self.value[1] + self.square(i) / self.rows.variance) / 2
            shape = shape if self.climbs else self.rng.gamma(shape)
            self.rows.precision[i] = self.rows.weight[i] * shape / rate + 1e-200
            self.rows.target[i] = self.rows.y[i]

    cdef double noise_sd(self) noexcept nogil:
        """Of the Gaussian with the same information on the mean: the variance itself has no posterior mean."""
        return self.value[0] * sqrt((self.value[1] + 3) / (self.value[1] + 1))
