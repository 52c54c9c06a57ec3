"""What moves share. A move's `step` edits `space.propose()` and ends in one of the decisions here.

Proposal ratios are always reverse over forward.
"""

from libc.math cimport INFINITY

from ..sizes cimport STEPS


cdef class Move(Owner):
    def __cinit__(self):
        self.rate = self.target_power = self.proposal_power = 1

    cdef void attempt(self, Workspace space) noexcept nogil:
        self.step(space)
        self.attempts += 1

    cdef void step(self, Workspace space) noexcept nogil:
        pass

    cdef void decide(self, Workspace space, double log_target_ratio, double log_proposal_ratio) noexcept nogil:
        if space.rng.accepts(self.target_power * log_target_ratio + self.proposal_power * log_proposal_ratio):
            space.accept()
            self.acceptances += 1

    cdef double gain(self, Workspace space) noexcept nogil:
        """The log posterior ratio of the proposal to the current model."""
        if not space.update_proposal():
            return -INFINITY
        return space.evidence.evaluate(space.proposal) - space.current.log_evidence - space.current.log_prior

    cdef void decide_on_birth(self, Workspace space, double log_proposal_ratio) noexcept nogil:
        """The proposal's last part is new. Its scale comes from its full conditional, and so drops out of the ratio."""
        if not space.update_proposal():
            return
        cdef int position = space.proposal.parts - 1
        cdef double with_part = space.evidence.sum_out_scale(space.proposal, position)
        space.evidence.set_step(space.proposal, position, space.rng.choose(space.evidence.scale_weights, STEPS))
        self.decide(space, with_part - space.current.log_evidence - space.current.log_prior, log_proposal_ratio)

    cdef void decide_on_death(self, Workspace space, int position, double log_proposal_ratio) noexcept nogil:
        """The proposal lacks the current model's part at `position`."""
        cdef double with_part = space.evidence.sum_out_scale(space.current, position)
        if with_part > -INFINITY and space.update_proposal():
            self.decide(space, space.evidence.evaluate(space.proposal) - with_part, log_proposal_ratio)
