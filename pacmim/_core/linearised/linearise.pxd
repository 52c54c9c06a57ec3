from ..model.output cimport Output
from ..model.evidence cimport Evidence
from ..numerics.memory cimport Owner
from ..model.structure cimport Model
from ..sizes cimport MAX_OUTPUTS, MAX_OPEN


# One block of columns in one index: its weights are numbers first to first + width - 1.
cdef struct Item:
    int index, block, first, width
    bint is_in

cdef class Linearisation(Owner):
    cdef Evidence evidence
    cdef int items, count, stride
    cdef Item item[MAX_OPEN]
    cdef int column[MAX_OPEN]
    cdef int owner[MAX_OPEN]
    cdef double weight[MAX_OPEN]
    cdef double normal[MAX_OPEN]  # of the plane on which an index's variance stays 1, to first order
    cdef double pull[MAX_OPEN]  # the log evidence at weights v is about pull . v - v' information v / 2
    cdef double* information
    cdef double* cross[MAX_OUTPUTS]  # row a: how the output's `projection` falls as weight a rises
    cdef double* coefficients
    cdef double* slope

    cdef void close(self) noexcept nogil
    cdef bint open(self, int k, int block) noexcept nogil
    cdef void read_weights(self, const Model* model) noexcept nogil
    cdef void compute(self, const Model* model) noexcept nogil
    cdef void add_output(self, const Model* model, Output output) noexcept nogil
    cdef void pass_over_rows(self, const Model* model, Output output) noexcept nogil
    cdef void cast_shadows(self, const Model* model, Output output) noexcept nogil
    cdef void rescale_normals(self, const Model* model) noexcept nogil
    cdef bint write_weights(self, Model* model, const bint* is_in, const double* weights) noexcept nogil
