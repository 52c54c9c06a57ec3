"""The likelihood of learned noise. A row's noise is its standard deviation (see `variance`) times a draw from a
mixture with mean 0 (see `mixture`); or, if the row is an outlier, a very wide Gaussian."""

from libc.math cimport INFINITY, M_PI, log, sqrt

from . import mixture

from ..numerics.vectors cimport add, affine, dot, exponential, product, sum_of_logs, total
from .variance cimport VARIANCE_WIDTH, fill_log_sd, varies

cdef double LEAST_DENSITY = 1e-290


cdef class NoiseModel(Family):
    def __init__(self, double outlier_sd, bint is_wide):
        self.outlier_sd, self.is_wide, self.skews = outlier_sd, is_wide, len(mixture.SKEWS)
        super().__init__([1, 0, self.skews // 2, 0] + [0] * VARIANCE_WIDTH, True)
        self.shares = <double*> self.hold(mixture.SHARES, float)
        self.means, self.sds = <double*> self.hold(mixture.MEANS, float), <double*> self.hold(mixture.SDS, float)
        self.variances = <double*> self.hold(mixture.VARIANCES, float)
        self.outlier_shares = <double*> self.hold(mixture.OUTLIERS, float)

    cdef int cell(self, const double* value) noexcept nogil:
        return <int> value[TAIL] * self.skews + <int> value[SKEW]

    cdef int load(self, const double* value, Py_ssize_t start) noexcept nogil:
        """The residuals of a block of rows, their inverse scales, and the product. Returns how many rows."""
        cdef int rows = min(BLOCK, self.rows.n - start)
        affine(self.residual, 1, self.rows.y + start, -self.shift, rows)
        add(self.residual, -1, self.rows.fitted + start, rows)
        affine(self.inverse_sd, 1 / value[SCALE], self.rows.root_weight + start, 0, rows)
        if varies(value + VARIANCE):
            fill_log_sd(self.design, value + VARIANCE, self.is_wide, start, rows, self.standard)
            affine(self.standard, -1, self.standard, 0, rows)
            exponential(self.standard, self.standard, rows)
            product(self.inverse_sd, 1, self.inverse_sd, self.standard, rows)
        product(self.standard, 1, self.residual, self.inverse_sd, rows)
        return rows

    cdef int fill_densities(self, const double* value, Py_ssize_t start, int rows) noexcept nogil:
        """Each component's share of sqrt(2 pi) times the density, then the outliers'. Returns how many components."""
        cdef int components = COMPONENTS if value[TAIL] else 1, first = COMPONENTS * self.cell(value), k
        cdef double outliers = self.outlier_shares[<int> value[OUTLIER]], sd
        cdef double* out = self.density
        for k in range(components):
            sd = self.sds[first + k]
            affine(out, 1 / sd, self.standard, -self.means[first + k] / sd, rows)
            product(out, -0.5, out, out, rows)
            exponential(out, out, rows)
            product(out, (1 - outliers) * (self.shares[k] if value[TAIL] else 1) / sd, out, self.inverse_sd, rows)
            out += BLOCK
        if outliers:
            product(out, -0.5 / self.outlier_sd**2, self.residual, self.residual, rows)
            exponential(out, out, rows)
        affine(out, outliers / self.outlier_sd, out if outliers else self.residual, 0, rows)
        if self.rows.is_outlier:
            product(out, 1, out, self.rows.is_outlier + start, rows)
            affine(self.residual, -1, self.rows.is_outlier + start, 1, rows)
            for k in range(components):
                product(self.density + k * BLOCK, 1, self.density + k * BLOCK, self.residual, rows)
        return components

    cdef double log_likelihood(self, const double* value) noexcept nogil:
        cdef double result = -0.5 * self.rows.n * log(2 * M_PI)
        cdef Py_ssize_t start
        cdef int rows, k
        if self.rows.is_outlier != NULL and value[OUTLIER] == 0 and total(self.rows.is_outlier, self.rows.n) > 0:
            return -INFINITY
        for start from 0 <= start < self.rows.n by BLOCK:
            rows = self.load(value, start)
            if value[TAIL] or value[OUTLIER]:
                for k in range(self.fill_densities(value, start, rows)):
                    add(self.density, 1, self.density + (k + 1) * BLOCK, rows)
                affine(self.density, 1, self.density, LEAST_DENSITY, rows)
                result += sum_of_logs(self.density, rows)
            else:
                result += sum_of_logs(self.inverse_sd, rows) - 0.5 * dot(self.standard, self.standard, rows)
        return result

    cdef void weigh(self) noexcept nogil:
        cdef double chances[COMPONENTS + 1]
        cdef double precision, pull, each, mass
        cdef int first = COMPONENTS * self.cell(self.value), rows, components, i, k, chosen
        cdef Py_ssize_t start
        self.rows.variance = self.value[SCALE] ** 2
        for start from 0 <= start < self.rows.n by BLOCK:
            rows = self.load(self.value, start)
            affine(self.rows.target + start, 1, self.rows.y + start, 0, rows)
            if self.is_gaussian():
                product(self.rows.precision + start, self.rows.variance, self.inverse_sd, self.inverse_sd, rows)
                if not varies(self.value + VARIANCE):  # exactly, so that unweighted rows are seen to be so
                    affine(self.rows.precision + start, 1, self.rows.weight + start, 0, rows)
                continue
            components = self.fill_densities(self.value, start, rows)
            for i in range(rows):
                for k in range(components + 1):
                    chances[k] = self.density[k * BLOCK + i]
                chosen = 0 if self.climbs else self.rng.choose(chances, components + 1)
                precision = pull = mass = 0
                for k in range(chosen, components + 1 if self.climbs else chosen + 1):
                    each = (self.inverse_sd[i] / self.sds[first + k]) ** 2 if k < components else self.outlier_sd**-2
                    chances[k] += LEAST_DENSITY
                    precision, mass = precision + chances[k] * each, mass + chances[k]
                    if k < components:
                        pull += chances[k] * each * self.means[first + k] / self.inverse_sd[i]
                self.rows.target[start + i] = self.rows.y[start + i] - pull / precision
                self.rows.precision[start + i] = self.rows.variance * precision / mass

    cdef bint is_gaussian(self) noexcept nogil:
        return not (self.value[TAIL] or self.value[OUTLIER])

    cdef double noise_sd(self) noexcept nogil:
        """Of a row of weight 1 that is no outlier."""
        cdef double squares = 0 if varies(self.value + VARIANCE) else self.rows.n
        cdef Py_ssize_t start
        cdef int rows
        for start from 0 <= start < (self.rows.n if varies(self.value + VARIANCE) else 0) by BLOCK:
            rows = min(BLOCK, self.rows.n - start)
            fill_log_sd(self.design, self.value + VARIANCE, self.is_wide, start, rows, self.standard)
            affine(self.standard, 2, self.standard, 0, rows)
            exponential(self.standard, self.standard, rows)
            squares += total(self.standard, rows)
        return self.value[SCALE] * sqrt(self.variances[self.cell(self.value)] * squares / self.rows.n)
