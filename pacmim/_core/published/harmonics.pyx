"""Orthonormal Hermite polynomials, and the sums over rows in the algorithms of Dudeja and Hsu (2018)."""

import numpy as np

from scipy.linalg.cython_blas cimport dgemm


cdef inline void recur(double z, int degree, const double* root, double* H) noexcept nogil:
    """H[k] = H_k(z), from sqrt(k) H_k = z H_{k-1} - sqrt(k - 1) H_{k-2}; root[k] is sqrt(k)."""
    cdef int k
    H[0] = 1
    if degree:
        H[1] = z
    for k in range(2, degree + 1):
        H[k] = (z * H[k - 1] - root[k - 1] * H[k - 2]) / root[k]


def hermite_design(const double[:, :] Z, const int[:, ::1] powers):
    """The tensor polynomials H_S at each row of Z, with one column for each row S of `powers`."""
    if Z.shape[1] != powers.shape[1] or np.min(powers, initial=0) < 0:
        raise ValueError("powers must be non-negative, with a column for each column of Z")
    cdef int degree = np.max(powers, initial=0)
    cdef const double[::1] root = np.sqrt(np.arange(degree + 1))
    cdef double[:, ::1] H = np.empty((Z.shape[1], degree + 1))
    cdef double[:, ::1] design = np.empty((Z.shape[0], powers.shape[0]))
    cdef Py_ssize_t i, axis, term
    cdef double product
    with nogil:
        for i in range(Z.shape[0]):
            for axis in range(Z.shape[1]):
                recur(Z[i, axis], degree, &root[0], &H[axis, 0])
            for term in range(powers.shape[0]):
                product = 1
                for axis in range(Z.shape[1]):
                    product *= H[axis, powers[term, axis]]
                design[i, term] = product
    return np.asarray(design)


def hermite_table(z, int degree):
    """H_0, ..., H_degree at each z, as columns."""
    return hermite_design(z[:, None], np.arange(degree + 1, dtype=np.intc)[:, None])


def harmonic_sums(const double[:, ::1] X, const double[:, ::1] U, const double[:, ::1] Y, const int[::1] degrees):
    """For each direction U[j], with y = Y[:, j], k = degrees[j] >= 1 and z = X U[j], three sums over the rows:

    y H_k(z); y H_k'(z) x, the printed gradient; and y H_k''(z), the multiple of u that corrects it.
    """
    cdef int n = X.shape[0], p = X.shape[1], count = U.shape[0]
    if (U.shape[1], Y.shape[0], Y.shape[1], degrees.shape[0]) != (p, n, count, count) or np.min(degrees) < 1:
        raise ValueError("the shapes of X, U, Y and degrees disagree, or a degree is below 1")
    cdef const double[::1] root = np.sqrt(np.arange(np.max(degrees) + 1))
    cdef double[::1] H = np.empty(root.shape[0]), value = np.zeros(count), curvature = np.zeros(count)
    cdef double[:, ::1] work = np.empty((n, count)), gradient = np.zeros((count, p))
    cdef double one = 1, zero = 0
    cdef int i, j, k
    with nogil:
        # work (n, count) = X U'
        dgemm("T", "N", &count, &n, &p, &one, <double*> &U[0, 0], &p, <double*> &X[0, 0], &p,
              &zero, &work[0, 0], &count)
        for i in range(n):
            for j in range(count):
                k = degrees[j]
                recur(work[i, j], k, &root[0], &H[0])
                value[j] += Y[i, j] * H[k]
                work[i, j] = Y[i, j] * root[k] * H[k - 1]  # Fact 2
                if k > 1:
                    curvature[j] += Y[i, j] * root[k] * root[k - 1] * H[k - 2]
        # gradient (count, p) = work' X
        dgemm("N", "T", &p, &count, &n, &one, <double*> &X[0, 0], &p, &work[0, 0], &count, &zero, &gradient[0, 0], &p)
    return np.asarray(value), np.asarray(gradient), np.asarray(curvature)
