"""A NumPy generator's stream, without the GIL."""

from cpython.pycapsule cimport PyCapsule_GetPointer
from numpy.random.c_distributions cimport (
    random_standard_exponential, random_standard_gamma, random_standard_normal, random_wald
)


cdef class Rng:
    def __init__(self, generator):
        self.generator = generator
        self.bits = <bitgen_t*> PyCapsule_GetPointer(generator.bit_generator.capsule, "BitGenerator")

    cdef double uniform(self) noexcept nogil:
        return self.bits.next_double(self.bits.state)

    cdef double normal(self) noexcept nogil:
        return random_standard_normal(self.bits)

    cdef double exponential(self) noexcept nogil:
        return random_standard_exponential(self.bits)

    cdef double gamma(self, double shape) noexcept nogil:
        return random_standard_gamma(self.bits, shape)

    cdef double wald(self, double mean, double shape) noexcept nogil:
        return random_wald(self.bits, mean, shape)

    cdef int below(self, int count) noexcept nogil:
        return <int> (count * self.uniform())

    cdef int choose(self, const double* weights, int count) noexcept nogil:
        """A position, with probability in proportion to its weight."""
        cdef double left = 0
        cdef int i, last = 0
        for i in range(count):
            left += weights[i]
        left *= self.uniform()
        for i in range(count):
            if weights[i] > 0:
                left, last = left - weights[i], i
                if left < 0:
                    break
        return last

    cdef bint accepts(self, double log_ratio) noexcept nogil:
        """The Metropolis-Hastings test. NaN is rejected."""
        return log_ratio > -self.exponential()
