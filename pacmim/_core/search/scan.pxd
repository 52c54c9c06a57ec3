from ..workspace cimport Workspace


cdef void scan(Workspace space, const int* indices, int count, double* out) noexcept nogil
