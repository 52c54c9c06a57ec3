cdef class Owner:
    cdef list held
    cdef void* hold(self, array, dtype) except? NULL
    cdef void* allocate(self, Py_ssize_t size) except NULL
    cdef double* doubles(self, Py_ssize_t count) except NULL
    cdef int* integers(self, Py_ssize_t count) except NULL
