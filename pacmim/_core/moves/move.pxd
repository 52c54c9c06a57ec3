from ..numerics.memory cimport Owner
from ..workspace cimport Workspace


cdef class Move(Owner):
    cdef public double rate  # attempts in a sweep, on average
    cdef public double target_power, proposal_power  # 1; the tests plant errors here
    cdef bint needs_coefficients  # it acts while they are drawn, not while they are integrated out
    cdef readonly double attempts, acceptances

    cdef void attempt(self, Workspace space) noexcept nogil
    cdef void step(self, Workspace space) noexcept nogil
    cdef void decide(self, Workspace space, double log_target_ratio, double log_proposal_ratio) noexcept nogil
    cdef double gain(self, Workspace space) noexcept nogil
    cdef void decide_on_birth(self, Workspace space, double log_proposal_ratio) noexcept nogil
    cdef void decide_on_death(self, Workspace space, int position, double log_proposal_ratio) noexcept nogil
