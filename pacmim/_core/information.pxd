from .numerics.memory cimport Owner
from .sizes cimport MAX_BACKGROUND
from .workspace cimport Workspace
from .model.output cimport Output
from .model.structure cimport Model

# The functions whose variances would rise, or those whose variances would fall.
cdef struct Change:
    int count
    int function[MAX_BACKGROUND]
    double scale[MAX_BACKGROUND]  # the square root of how far
    double pull[MAX_BACKGROUND]  # L^-1 D score
    double* factor  # L


cdef class Information(Owner):
    cdef int functions, outputs
    cdef double* matrix  # outputs by functions by functions, below the diagonal
    cdef double* score
    cdef double* variance  # by function, in the model
    cdef double* offered  # and in the change that is being weighed
    cdef Change rising, falling
    cdef double* rows
    cdef double* others
    cdef double* work

    cdef void read(self, Workspace space) noexcept nogil
    cdef void tabulate(self, const Model* model, Output output) noexcept nogil
    cdef void offer(self, int function, double variance) noexcept nogil
    cdef void withdraw(self) noexcept nogil
    cdef double log_ratio(self) noexcept nogil
    cdef void accept(self, int first) noexcept nogil
    cdef void gather(self, int c, int function, double scale, const Change* change, int count,
                     double* out) noexcept nogil
    cdef void load(self, int c, Change* change, int sign) noexcept nogil
    cdef double finish(self, Change* change, int sign) noexcept nogil
