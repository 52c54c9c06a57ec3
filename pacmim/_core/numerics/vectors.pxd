cdef double dot(const double* x, const double* y, int n) noexcept nogil
cdef double total(const double* x, int n) noexcept nogil
cdef void weighted_sums(const double* x, const double* y, const double* w, int n, double* xy, double* xx) noexcept nogil
cdef void fill(double* out, double value, int n) noexcept nogil
cdef void affine(double* out, double a, const double* x, double b, int n) noexcept nogil
cdef void add(double* out, double a, const double* x, int n) noexcept nogil
cdef void product(double* out, double a, const double* x, const double* y, int n) noexcept nogil
cdef void recur(
    double* out, double a, const double* x, const double* last, double b, const double* before, int n
) noexcept nogil
cdef void clip(double* out, const double* x, double low, double high, int n) noexcept nogil
cdef void widen(const double* x, int n, double* low, double* high) noexcept nogil
cdef void inverse_hypot(double* out, const double* x, double c, int n) noexcept nogil
cdef void exponential(double* out, const double* x, int n) noexcept nogil
cdef double sum_of_logs(const double* x, int n) noexcept nogil
