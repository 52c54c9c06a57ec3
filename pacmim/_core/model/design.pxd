from ..numerics.memory cimport Owner
from .structure cimport Model, Part


cdef class Design(Owner):
    cdef Py_ssize_t n
    cdef int fixed
    cdef const double* values
    cdef const double* reference  # the values on which indices are standardised, which imputation leaves alone
    cdef const double* fixed_values
    cdef const double* level
    cdef const int* transformed_form
    cdef void** bases
    cdef bint is_training
    cdef double* z
    cdef double* factors
    cdef double* terms

    cdef const double* column(self, int j, bint is_transformed) noexcept nogil
    cdef bint lay_out(self, Model* model) noexcept nogil
    cdef void index_values(self, const Model* model, int k, Py_ssize_t start, int rows, double* out) noexcept nogil
    cdef bint standardise(self, Model* model, int k) noexcept nogil
    cdef void load_indices(self, const Model* model, Py_ssize_t start, int rows) noexcept nogil
    cdef void fill_fixed(self, Py_ssize_t start, int rows, double* out) noexcept nogil
    cdef void fill_part(self, const Model* model, const Part* part, int sloped, int rows, double* out) noexcept nogil
    cdef void part_variances(self, const Part* part, double* out) noexcept nogil
    cdef void curves(self, const Model* model, const double* coefficients, int rows, double* out) noexcept nogil
    cdef void add_lines(self, const Model* model, const double* coefficients, int rows, double* out) noexcept nogil
    cdef void slope(self, const Model* model, int k, const double* coefficients, int rows, double* out) noexcept nogil
    cdef void add_linear(self, const double* coefficients, Py_ssize_t start, int rows, double* out) noexcept nogil
