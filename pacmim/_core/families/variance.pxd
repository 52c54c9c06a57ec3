from ..model.design cimport Design

# In a family's parameters, from `start`: how many features are active, which, their slopes, and the levels' slopes.
cdef enum:
    MAX_FEATURES = 10
    GROWTH = 21
    LEVELS = 2
    VARIANCE_WIDTH = 23
    STEPS = 11  # features that each column has in a wide model, besides its two

cdef inline int features_of_a_column(bint is_wide) noexcept nogil:
    return 2 + STEPS * is_wide

cdef inline bint varies(const double* model) noexcept nogil:
    return model[0] or model[<int> GROWTH] or model[GROWTH + 1]

cdef void fill_feature(
    Design design, int feature, bint is_wide, Py_ssize_t start, int rows, double* out
) noexcept nogil
cdef void fill_log_sd(
    Design design, const double* model, bint is_wide, Py_ssize_t start, int rows, double* out
) noexcept nogil
cdef double log_variance_prior(const double* model, int features) noexcept nogil
cdef double log_slope_density(double slope) noexcept nogil
