cdef void add_products(const double* block, int first, int count, int rows, double* out) noexcept nogil
cdef bint cholesky(double* matrix, int size) noexcept nogil
cdef double log_diagonal(const double* factor, int size, int count) noexcept nogil
cdef void solve(const double* factor, int size, double* vector) noexcept nogil
cdef void solve_transposed(const double* factor, int size, double* vector) noexcept nogil
cdef void solve_rows(const double* factor, int size, double* rows, int count, int stride) noexcept nogil
cdef void add_row_products(
    double factor, const double* rows, int count, int length, int stride, double* out, int out_stride
) noexcept nogil
cdef void tridiagonalise(double* matrix, int size, double* diagonal, double* beside, double* scratch) noexcept nogil
cdef void add_cross_products(
    const double* block, int count, const double* others, int size, int rows, double* out, const int* wanted, int many
) noexcept nogil
cdef void subtract_cross_products(
    const double* rows, int count, const double* others, int size, int length, double* out, int stride
) noexcept nogil
