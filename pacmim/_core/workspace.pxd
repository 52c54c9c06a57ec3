from .model.background cimport Background
from .model.design cimport Design
from .model.evidence cimport Evidence
from .families.family cimport Family
from .linearised.linearise cimport Linearisation
from .numerics.memory cimport Owner
from .model.structure cimport Model
from .model.prior cimport Prior
from .numerics.rng cimport Rng
from .model.rows cimport Rows
from .linearised.switchboard cimport Switchboard
from .linearised.tangent cimport Tangent
from .tape cimport Measures, Tape


cdef class Workspace(Owner):
    cdef Design design
    cdef Prior prior
    cdef Background background
    cdef readonly Rows rows
    cdef readonly Evidence evidence
    cdef Linearisation linear
    cdef Switchboard switchboard
    cdef Tangent tangent
    cdef readonly Rng rng
    cdef readonly Family family
    cdef Model* current
    cdef Model* proposal
    cdef double* coefficients
    cdef Measures measures

    cdef Model* new_model(self, int terms) except NULL
    cdef Model* propose(self) noexcept nogil
    cdef bint update_proposal(self) noexcept nogil
    cdef void accept(self) noexcept nogil
    cdef void reweigh(self) noexcept nogil
    cdef void fit(self) noexcept nogil
    cdef void complete(self, Rng rng) noexcept nogil
    cdef void record(self, Tape tape) noexcept nogil
