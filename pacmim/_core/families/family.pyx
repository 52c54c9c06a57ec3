"""What a family must give the sampler, and a random walk on its parameters with the latent variables summed out."""

from libc.math cimport exp, log, sqrt

import numpy as np

from ..numerics.vectors cimport affine


cdef class Family(Owner):
    def __init__(self, parameters, bint has_free_scale=False):
        self.parameters, self.has_free_scale = np.array(parameters, float), has_free_scale
        self.value, self.width = <double*> self.hold(self.parameters, float), len(parameters)
        self.proposal_power = 1

    def bind(self, list outputs, Design design, Rng rng):
        self.rows, self.outputs, self.design, self.rng = outputs[0], len(outputs), design, rng
        self.held.append(outputs)
        for c, rows in enumerate(outputs):
            self.output[c] = <void*> rows
        if not self.shape:  # nearly 1 / variance, down to a floor that keeps a noise-free fit well conditioned
            self.shape, self.rate = 0.05, 1e-8 * self.rows.count
        self.allocate_rows()
        self.read_rows()

    def allocate_rows(self):
        pass

    def climb(self):
        """The search's counterpart of `update`."""
        with nogil:
            self.climbs = True
            self.update()
            self.climbs = False

    def explore(self):
        """A bolder step for the search, between climbs. Returns whether another might help."""
        return False

    def settle(self):
        """The search's counterpart of `weigh`."""
        with nogil:
            self.climbs = True
            self.weigh()
            self.climbs = False

    def advice(self):
        """After a search: an array that `follow` can use to tune the chains' proposals."""
        return np.zeros(0)

    def follow(self, advice):
        pass

    def experience(self):
        """What the sweeps have shown, as an array that adds up over sweeps and chains."""
        return np.zeros(0)

    def revised(self, advice, experience):
        """Better advice, and whether the last was good enough for the warm-up to end."""
        return advice, True

    def total_log_likelihood(self):
        """Of the rows at their fitted values, up to terms in y alone."""
        return self.log_likelihood(self.value)

    cdef double log_likelihood(self, const double* value) noexcept nogil:
        return 0

    cdef double log_prior(self, const double* value) noexcept nogil:
        """Of the logarithm of the scale."""
        return -2 * self.shape * log(value[0]) - self.rate / (value[0] * value[0])

    cdef void update(self) noexcept nogil:
        """Moves the parameters, given the fitted values."""

    cdef void weigh(self) noexcept nogil:
        """Draws the latent variables, and sets the rows' targets, precisions and variance."""

    cdef void read_rows(self) noexcept nogil:
        """Works out what depends on the responses alone."""

    cdef bint accepts_fit(self) noexcept nogil:
        """Whether the fitted values may replace those at which the rows were weighed."""
        return True

    cdef double row_gain(self, Py_ssize_t i, const double* change) noexcept nogil:
        """In log likelihood, given the latent variables, were one row's predictor to change by so much."""
        cdef double result = 0, residual
        cdef void* rows
        cdef int c
        for c in range(self.outputs):
            rows = self.output[c]
            residual = (<Rows> rows).target[i] - (<Rows> rows).fitted[i] - 0.5 * change[c]
            result += (<Rows> rows).precision[i] / (<Rows> rows).variance * change[c] * residual
        return result

    cdef bint is_gaussian(self) noexcept nogil:
        """Whether the working regression is the likelihood itself."""
        return False

    cdef double noise_sd(self) noexcept nogil:
        return 1

    cdef double squared_error(self) noexcept nogil:
        cdef double result = 0
        cdef Py_ssize_t i
        cdef int c
        for c in range(self.outputs):
            for i in range(self.rows.n):
                result += ((<Rows> self.output[c]).y[i] - (<Rows> self.output[c]).fitted[i]) ** 2
        return result / self.outputs

    cdef double log_likelihood_ratio(self) noexcept nogil:
        """Of the family's own likelihood to the working regression's, at the fitted values."""
        cdef double result = self.log_likelihood(self.value)
        cdef int c
        for c in range(self.outputs):
            result -= (<Rows> self.output[c]).log_working_density()
        return result

    cdef void shift_intercept(self, double shift) noexcept nogil:
        self.rows.intercept[0] = self.rows.intercept[0] + shift
        affine(self.rows.fitted, 1, self.rows.fitted, shift, self.rows.n)

    cdef double log_intercept_prior(self, double shift) noexcept nogil:
        return -0.5 * (self.rows.intercept[0] + shift) ** 2 / self.rows.intercept_variance

    cdef void begin(self) noexcept nogil:
        """Before a run of decisions. Between them, `trial` is a copy of `value` to edit."""
        cdef int i
        for i in range(self.width):
            self.trial[i] = self.value[i]
        self.log_posterior = self.log_likelihood(self.value) + self.log_prior(self.value)

    cdef double jitter(self, double stride) noexcept nogil:
        """A symmetric step. The search may start far away, so its steps are of all sizes up to 1."""
        if self.climbs and stride < 1:
            stride *= exp(-log(stride) * self.rng.uniform())
        return stride * self.rng.normal()

    cdef bint decide(self, double log_proposal_ratio) noexcept nogil:
        cdef double proposed = self.log_likelihood(self.trial) + self.log_prior(self.trial)
        cdef double log_ratio = proposed - self.log_posterior + self.proposal_power * log_proposal_ratio
        cdef bint is_accepted = log_ratio > 0 if self.climbs else self.rng.accepts(log_ratio)
        cdef int i
        for i in range(self.width):
            self.value[i] = self.trial[i] = self.trial[i] if is_accepted else self.value[i]
        if is_accepted:
            self.log_posterior = proposed
        return is_accepted

    cdef double draw_sd(self, double squares) noexcept nogil:
        """Of Gaussian noise, from the weighted sum of squared residuals."""
        cdef double shape = self.shape + 0.5 * self.rows.count
        return sqrt((self.rate + 0.5 * squares) / (shape if self.climbs else self.rng.gamma(shape)))
