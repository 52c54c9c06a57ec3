from ..sizes cimport MAX_OUTPUTS, MAX_DIM, MAX_ENTRIES, MAX_ORDER, MAX_PARTS


# z = inverse_sd * sum of weight * column, over the model's entries from `first`. The weights have length 1.
cdef struct Index:
    int first, size
    bint is_transformed  # reads skewed columns on their log scale
    double inverse_sd, low, high  # z has variance 1 and this range in the training rows
    double ridge, volume  # for the search: its well-determined weights, and the log prior mass around them

# A summand of the link: all products of one function from each member's basis.
cdef struct Part:
    int order
    int member[MAX_ORDER]  # rising
    int shape[MAX_ORDER]
    int step  # on the grid of prior scales
    int first, terms  # among the coefficients
    int origin  # `first` in the model that this one was copied from, or -1 once its terms have changed

# The coefficients are those of the `fixed` columns (intercept and linear covariates), then each part's.
cdef struct Model:
    int dim, parts, entries, fixed, terms
    Index index[MAX_DIM]
    Part part[MAX_PARTS]
    int column[MAX_ENTRIES]  # rising within an index
    double weight[MAX_ENTRIES]
    double* gram[MAX_OUTPUTS]  # (terms + 1) squared: the terms, then the response
    double* shadows[MAX_OUTPUTS]  # of the same vectors, on the background
    double log_evidence, log_prior

cdef void clear(Model* model, int fixed) noexcept nogil
cdef void copy(Model* model, const Model* source) noexcept nogil
cdef void add_index(Model* model, bint is_transformed) noexcept nogil
cdef bint set_weights(Model* model, int k, const int* columns, const double* weights, int size) noexcept nogil
cdef void touch(Model* model, int k) noexcept nogil
cdef void remove_index(Model* model, int k) noexcept nogil
cdef Part* add_part(Model* model, const int* members, int order) noexcept nogil
cdef void remove_part(Model* model, int position) noexcept nogil
cdef int find_part(const Model* model, const int* members, int order) noexcept nogil
cdef int count_parts(const Model* model, int order) noexcept nogil
cdef int count_parts_with(const Model* model, int k) noexcept nogil
cdef int place_in(const Part* part, int k) noexcept nogil
