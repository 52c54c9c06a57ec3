from .model.output cimport Output
from .model.design cimport Design
from .model.evidence cimport Evidence
from .families.family cimport Family
from .linearised.linearise cimport Linearisation
from .numerics.memory cimport Owner
from .model.structure cimport Model
from .model.prior cimport Prior
from .numerics.rng cimport Rng
from .linearised.support_odds cimport SupportOdds
from .linearised.tangent cimport Tangent
from .trace cimport Trace, Values


cdef class Workspace(Owner):
    cdef Design design
    cdef Prior prior
    cdef readonly object columns  # the problem's, or a copy in which gaps are filled
    cdef readonly list rows  # by output
    cdef int outputs
    cdef void** output
    cdef readonly Evidence evidence
    cdef Linearisation linear
    cdef SupportOdds support_odds
    cdef Tangent tangent
    cdef readonly Rng rng
    cdef readonly Family family
    cdef Model* current
    cdef Model* proposal
    cdef Model* spare  # for a move that needs a third
    cdef Values values
    cdef Py_ssize_t background_width, group_width

    cdef Model* new_model(self, Owner owner, int terms) except NULL
    cdef Model* propose(self) noexcept nogil
    cdef bint update_proposal(self) noexcept nogil
    cdef void accept(self) noexcept nogil
    cdef void reweigh(self) noexcept nogil
    cdef void fit(self, Output output) noexcept nogil
    cdef void refit(self) noexcept nogil
    cdef void complete(self, Rng rng) noexcept nogil
    cdef void measure_evidence(self) noexcept nogil
    cdef void record(self, Trace trace) noexcept nogil
