"""Times to an event, of which a censored one is negative. An event inside a *span* is only known to lie in it."""

from libc.math cimport fabs

import numpy as np


cdef class Timed(Smooth):
    def __init__(self, parameters, spans):
        """The spans are in order, and do not overlap."""
        super().__init__(parameters)
        self.spans, self.count = <double*> self.hold(np.append(spans, 0), float), len(spans)

    def allocate_rows(self):
        super().allocate_rows()
        self.low, self.high = self.doubles(self.rows.n), self.doubles(self.rows.n)

    cdef void find_spans(self) noexcept nogil:
        """A row that is censored, or whose time is exact, has both ends at that time."""
        cdef Py_ssize_t i
        cdef int first, last, middle
        for i in range(self.rows.n):
            first, last = 0, self.count
            while first < last:
                middle = (first + last) // 2
                if self.spans[2 * middle + 1] < self.rows.y[i]:
                    first = middle + 1
                else:
                    last = middle
            if first < self.count and self.spans[2 * first] < self.rows.y[i]:
                self.low[i], self.high[i] = self.spans[2 * first], self.spans[2 * first + 1]
            else:
                self.low[i] = self.high[i] = fabs(self.rows.y[i])
