"""BLAS and LAPACK for matrices stored by rows, of which only the lower triangle is used where they are symmetric."""

from libc.math cimport log
from scipy.linalg.cython_blas cimport dgemm, dsyrk, dtrsm, dtrsv
from scipy.linalg.cython_lapack cimport dpotrf, dsytd2

from ..sizes cimport BLOCK

cdef extern from "narrow_gram.h" nogil:
    bint has_tiles()
    void tile(const double**, const double**, int, double*)

cdef extern from "triangles.h" nogil:
    void solve_four(const double*, int, int, double*, double*, double*, double*)
    bint small_cholesky(double*, int)

cdef enum:
    SMALL = 200  # LAPACK factorises the faster from about this size
    NARROW = 100  # BLAS is the faster from about this many vectors
    FEW = 24  # or from this many, against hundreds of others


cdef void add_products(const double* block, int first, int count, int rows, double* out) noexcept nogil:
    """out[a - first, b] += block[a] . block[b] for first <= a < count and b <= a; `out` has `count` columns."""
    cdef int fresh = count - first, stride = BLOCK
    cdef double one = 1
    if fresh < NARROW and has_tiles():
        _add_tiles(block, first, count, rows, out)
        return
    cdef double* later = <double*> block + first * BLOCK
    if first:
        dgemm("T", "N", &first, &fresh, &rows, &one, <double*> block, &stride, later, &stride, &one, out, &count)
    dsyrk("U", "T", &fresh, &rows, &one, later, &stride, &one, out + first, &count)


cdef void _add_tiles(const double* block, int first, int count, int rows, double* out) noexcept nogil:
    cdef const double* x[3]
    cdef const double* y[4]
    cdef double sums[12]
    cdef int a, b, i, j
    for b in range(0, count, 4):
        for j in range(4):
            y[j] = block + min(b + j, count - 1) * BLOCK
        for a in range(max(first, b), count, 3):
            for i in range(3):
                x[i] = block + min(a + i, count - 1) * BLOCK
            tile(x, y, rows, sums)
            for i in range(min(3, count - a)):
                for j in range(min(4, count - b)):
                    out[(a + i - first) * count + b + j] += sums[4 * i + j]


cdef void add_cross_products(
    const double* block, int count, const double* others, int size, int rows, double* out, const int* wanted, int many
) noexcept nogil:
    """out[a, b] += block[a] . others[b] for a < count and b < size; or at least for so many `wanted` b, if not NULL."""
    cdef const double* x[3]
    cdef const double* y[4]
    cdef int chosen[4]
    cdef double sums[12]
    cdef double one = 1
    cdef int stride = BLOCK, a, b, i, j
    many = many if wanted else size
    if (count >= FEW and 4 * many > 3 * size) or not has_tiles():
        dgemm(
            "T", "N", &size, &count, &rows, &one, <double*> others, &stride, <double*> block, &stride, &one, out, &size
        )
        return
    for b in range(0, many, 4):
        for j in range(4):
            chosen[j] = wanted[min(b + j, many - 1)] if wanted else min(b + j, many - 1)
            y[j] = others + chosen[j] * BLOCK
        for a in range(0, count, 3):
            for i in range(3):
                x[i] = block + min(a + i, count - 1) * BLOCK
            tile(x, y, rows, sums)
            for i in range(min(3, count - a)):
                for j in range(min(4, many - b)):
                    out[(a + i) * size + chosen[j]] += sums[4 * i + j]


cdef void subtract_cross_products(
    const double* rows, int count, const double* others, int size, int length, double* out, int stride
) noexcept nogil:
    """out[a, b] -= rows[a] . others[b] for a < count and b < size, where the vectors lie end to end."""
    cdef double one = 1, minus_one = -1
    if length:
        dgemm(
            "T", "N", &size, &count, &length, &minus_one, <double*> others, &length, <double*> rows, &length, &one, out,
            &stride,
        )


cdef bint cholesky(double* matrix, int size) noexcept nogil:
    """Overwrites the matrix with L, where it was L L'. False if it is not positive definite."""
    cdef int info = 0
    if size < SMALL:
        return small_cholesky(matrix, size)
    dpotrf("U", &size, matrix, &size, &info)
    return info == 0


cdef double log_diagonal(const double* factor, int size, int count) noexcept nogil:
    """The sum of log L[i, i] for i < count."""
    cdef double result = 0, running = 1
    cdef int i
    for i in range(count):
        running *= factor[i * (size + 1)]
        if i % 8 == 7:
            result += log(running)
            running = 1
    return result + log(running)


cdef void solve(const double* factor, int size, double* vector) noexcept nogil:
    """vector = L^-1 vector"""
    cdef int one = 1
    dtrsv("U", "T", "N", &size, <double*> factor, &size, vector, &one)


cdef void solve_transposed(const double* factor, int size, double* vector) noexcept nogil:
    """vector = L'^-1 vector"""
    cdef int one = 1
    dtrsv("U", "N", "N", &size, <double*> factor, &size, vector, &one)


cdef void solve_rows(const double* factor, int size, double* rows, int count, int stride) noexcept nogil:
    """row = L^-1 row, for each row."""
    cdef double one = 1
    cdef double* last = rows + (count - 1) * stride
    cdef double* row
    cdef int first
    if size >= SMALL and count >= FEW:
        dtrsm("L", "U", "T", "N", &size, &count, &one, <double*> factor, &size, rows, &stride)
        return
    for first in range(0, count, 4):
        row = rows + first * stride
        solve_four(
            factor, size, size, row, min(row + stride, last), min(row + 2 * stride, last), min(row + 3 * stride, last)
        )


cdef void add_row_products(
    double factor, const double* rows, int count, int length, int stride, double* out, int out_stride
) noexcept nogil:
    """out[a, b] += factor rows[a] . rows[b] for b <= a < count."""
    cdef double one = 1
    if length:
        dsyrk("U", "T", &count, &length, &factor, <double*> rows, &stride, &one, out, &out_stride)


cdef void tridiagonalise(double* matrix, int size, double* diagonal, double* beside, double* scratch) noexcept nogil:
    """By rotations that leave the last coordinate alone."""
    cdef int info
    dsytd2("U", &size, matrix, &size, diagonal, beside, scratch, &info)
