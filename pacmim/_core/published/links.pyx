"""The three families of links in Steffen (2025), each with the weights of its l1 ball."""

import numpy as np

cimport cython
from libc.math cimport M_PI, ceil, cos, fabs, floor, ldexp, pow, sin


cdef class Links:
    """Basis functions of `dim` indices up to a `level`, numbered from 0."""

    cdef int count(self, int dim, int level) noexcept nogil:
        return 0

    cdef void fill_weights(self, int dim, int level, double* weights) noexcept nogil:
        pass

    cdef int terms(self, const double* z, int dim, int level, int* ids, double* values) noexcept nogil:
        """Write the functions whose support holds z, and return how many there are."""
        return 0

    def weights(self, int dim, int level):
        """w in the ball's norm, sum of w |beta|."""
        if not (1 <= dim <= MAX_AXES and 0 <= level < MAX_WIDTH):
            raise ValueError(f"no link has dim {dim} and level {level}")
        cdef double[::1] weights = np.empty(self.count(dim, level))
        self.fill_weights(dim, level, &weights[0])
        return np.asarray(weights)

    def evaluate(self, const double[:, ::1] Z, int level, const double[::1] beta):
        """The link with coefficients `beta` at each row of Z."""
        cdef int dim = Z.shape[1], k
        if not (1 <= dim <= MAX_AXES and 0 <= level < MAX_WIDTH) or beta.shape[0] != self.count(dim, level):
            raise ValueError(f"no link has dim {dim}, level {level} and {beta.shape[0]} coefficients")
        cdef int[::1] ids = np.empty(beta.shape[0], np.intc)
        cdef double[::1] values = np.empty(beta.shape[0]), link = np.zeros(Z.shape[0])
        cdef Py_ssize_t i
        with nogil:
            for i in range(Z.shape[0]):
                for k in range(self.terms(&Z[i, 0], dim, level, &ids[0], &values[0])):
                    link[i] += beta[ids[k]] * values[k]
        return np.asarray(link)


cdef inline int add_axis(
    int* ids, double* values, int count, const double* factors, int width, int first, int side
) noexcept nogil:
    """Multiply, in place, a tensor product by `width` functions of one more axis, numbered from `first` of `side`."""
    cdef int old, new, start
    cdef double value
    for old in range(count - 1, -1, -1):
        start, value = ids[old] * side + first, values[old]
        for new in range(width):
            ids[old * width + new] = start + new
            values[old * width + new] = value * factors[new]
    return count * width


cdef inline int power(int base, int exponent) noexcept nogil:
    return 1 if exponent == 0 else base * power(base, exponent - 1)


@cython.final
cdef class Wavelets(Links):
    """Section 2: tensor Daubechies wavelets, ordered by level l_1, then by type l_3, then by shift l_2."""

    cdef const double[:, ::1] table  # phi and psi, `steps` points per unit
    cdef int support, steps, shifts
    cdef double L

    def __init__(self, phi, psi, int steps, int shifts, double L):
        self.table = np.pad([phi, psi], [(0, 0), (0, 1)])
        self.support, self.steps, self.shifts, self.L = (len(phi) - 1) // steps, steps, shifts, L
        if self.support >= MAX_WIDTH:
            raise ValueError("the wavelet's support is too long")

    cdef inline int block(self, int dim, int j) noexcept nogil:
        return power((self.shifts << (j + 1)) + 1, dim)

    cdef int count(self, int dim, int level) noexcept nogil:
        cdef int j, total = self.block(dim, 0)
        for j in range(level + 1):
            total += ((1 << dim) - 1) * self.block(dim, j)
        return total

    cdef void fill_weights(self, int dim, int level, double* weights) noexcept nogil:
        cdef int j, k, start = 0
        cdef double weight
        for j in range(level + 1):
            weight = pow(self.L, dim) * pow(2, j * (dim / 2.0 + 1))  # (7)
            for k in range(start, self.count(dim, j)):
                weights[k] = weight
            start = self.count(dim, j)

    cdef inline int shifted(self, double x, int reach, int* first, double* phi, double* psi) noexcept nogil:
        """phi(x - k) and psi(x - k) for the shifts |k| <= reach whose support holds x."""
        cdef double low = max(floor(x) - self.support + 1, -reach), high = min(ceil(x) - 1, reach)
        if not (low <= high and fabs(x) < reach + self.support):
            return 0
        cdef double place = (x - low) * self.steps
        cdef int k, node = <int> place, width = <int> (high - low) + 1
        cdef double part = place - node
        for k in range(width):
            phi[k] = (1 - part) * self.table[0, node] + part * self.table[0, node + 1]
            psi[k] = (1 - part) * self.table[1, node] + part * self.table[1, node + 1]
            node -= self.steps
        first[0] = <int> low + reach
        return width

    cdef int terms(self, const double* z, int dim, int level, int* ids, double* values) noexcept nogil:
        cdef double[MAX_AXES][2][MAX_WIDTH] factors
        cdef int[MAX_AXES] first, width
        cdef int j, axis, kind, k, reach, count, total = 0, offset = 0
        cdef bint covered
        cdef double height = 1, growth = pow(2, dim / 2.0)
        for j in range(level + 1):
            reach, covered = self.shifts << j, True
            for axis in range(dim):
                width[axis] = self.shifted(ldexp(z[axis], j), reach, &first[axis], factors[axis][0], factors[axis][1])
                covered &= width[axis] > 0
            for kind in range(j > 0, 1 << dim):
                if covered:
                    ids[total], values[total], count = 0, height, 1
                    for axis in range(dim):
                        count = add_axis(ids + total, values + total, count, factors[axis][(kind >> axis) & 1],
                                         width[axis], first[axis], 2 * reach + 1)
                    for k in range(total, total + count):
                        ids[k] += offset
                    total += count
                offset += self.block(dim, j)
            height *= growth
        return total


cdef inline void trigonometric(double z, int m, double* phi) noexcept nogil:
    """The first m of 1, cos(pi z), sin(pi z), cos(2 pi z), ...; phi has room for one more."""
    cdef double c = cos(M_PI * z), s = sin(M_PI * z)
    cdef int j
    phi[0], phi[1], phi[2] = 1, c, s
    for j in range(3, m, 2):
        phi[j] = c * phi[j - 2] - s * phi[j - 1]
        phi[j + 1] = s * phi[j - 2] + c * phi[j - 1]


@cython.final
cdef class TensorFourier(Links):
    """Remark 5: products of the first m = level + 1 trigonometric functions, weighted by the product of their ranks."""

    cdef int count(self, int dim, int level) noexcept nogil:
        return power(level + 1, dim)

    cdef void fill_weights(self, int dim, int level, double* weights) noexcept nogil:
        cdef int k, axis, m = level + 1
        for k in range(self.count(dim, level)):
            weights[k] = 1
            for axis in range(dim):
                weights[k] *= k // power(m, axis) % m + 1

    cdef int terms(self, const double* z, int dim, int level, int* ids, double* values) noexcept nogil:
        cdef double[MAX_WIDTH + 1] phi
        cdef int axis, count = 1
        ids[0], values[0] = 0, 1
        for axis in range(dim):
            trigonometric(z[axis], level + 1, phi)
            count = add_axis(ids, values, count, phi, level + 1, 0, level + 1)
        return count


@cython.final
cdef class AdditiveFourier(Links):
    """Section 4: one constant, then functions 2 to m = level + 1 of each index in turn, weighted by their rank."""

    cdef int count(self, int dim, int level) noexcept nogil:
        return 1 + dim * level

    cdef void fill_weights(self, int dim, int level, double* weights) noexcept nogil:
        cdef int k
        weights[0] = 1
        for k in range(dim * level):
            weights[1 + k] = k % level + 2

    cdef int terms(self, const double* z, int dim, int level, int* ids, double* values) noexcept nogil:
        cdef double[MAX_WIDTH + 1] phi
        cdef int axis, j, count = 1
        ids[0], values[0] = 0, 1
        for axis in range(dim):
            trigonometric(z[axis], level + 1, phi)
            for j in range(1, level + 1):
                ids[count], values[count] = count, phi[j]
                count += 1
        return count
