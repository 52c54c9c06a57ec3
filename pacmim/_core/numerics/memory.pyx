"""Pointers into NumPy arrays that live as long as the object that uses them."""

import numpy as np


cdef class Owner:
    def __cinit__(self):
        self.held = []

    cdef void* hold(self, array, dtype) except? NULL:
        """The array's data, copied only if its type or order is wrong; NULL for None."""
        if array is None:
            return NULL
        array = np.ascontiguousarray(array, dtype)
        self.held.append(array)
        return <void*> <size_t> array.ctypes.data

    cdef void* allocate(self, Py_ssize_t size) except NULL:
        """Aligned to a cache line. Pages that are never touched cost nothing, so buffers have their largest size."""
        cdef size_t address = <size_t> self.hold(np.empty(size + 64, np.uint8), np.uint8)
        return <void*> (address + 64 - address % 64)

    cdef double* doubles(self, Py_ssize_t count) except NULL:
        return <double*> self.allocate(count * sizeof(double))

    cdef int* integers(self, Py_ssize_t count) except NULL:
        return <int*> self.allocate(count * sizeof(int))
