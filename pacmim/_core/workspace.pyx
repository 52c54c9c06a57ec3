"""One chain's or one search's current model, its proposal, and the kernels that work on them."""

from libc.math cimport INFINITY, log

from dataclasses import replace

import numpy as np

from .model.factor import first_state

from .model.background cimport Background
from .model.factor cimport Factor
from .model.rows cimport Rows
from .model.structure cimport clear, copy
from .sizes cimport BLOCK, MAX_BACKGROUND, MAX_TERMS
from .numerics.vectors cimport add, widen


cdef class Workspace(Owner):
    def __init__(self, problem, Family family, generator, stop, int most_integrated=MAX_BACKGROUND):
        """Starts with no indices. Work ends early, leaving nonsense, once `stop[0]` is set."""
        columns, reference = problem.columns, None
        if problem.ways is not None:
            own = {name: getattr(columns, name).copy() for name in ("values", "fixed", "background")}
            columns, reference = replace(columns, **own), columns.values
        self.columns, self.design = columns, Design(columns, True, reference)
        self.prior, self.rng = Prior(problem.laws), Rng(generator)
        self.evidence = Evidence(self.design, self.prior, self._channels(problem, most_integrated), stop)
        self.channels, self.channel = self.evidence.count, self.evidence.channel
        self.linear = Linearisation(self.evidence)
        self.switchboard, self.tangent = Switchboard(self.linear), Tangent(self.linear)
        self.current, self.proposal = self.new_model(self, MAX_TERMS), self.new_model(self, MAX_TERMS)
        self.spare = self.new_model(self, MAX_TERMS)
        self.use(family)

    def _channels(self, problem, most_integrated):
        response, count, functions = problem.response, len(problem.response.offset), self.columns.background
        groups = np.tile(np.concatenate([[], *[first_state(*each) for each in response.groupings]]), (count, 1))
        coefficients, smooth = np.zeros((count, MAX_TERMS)), np.zeros((count, len(functions)))
        self.values.coefficients = <double*> self.hold(coefficients, float)
        self.values.background, self.background_width = <double*> self.hold(smooth, float), smooth.size
        self.values.groups, self.group_width = <double*> self.hold(groups, float), groups.size
        self.rows = [Rows(response, c, problem.laws.fixed_variance, groups[c]) for c in range(count)]
        channels = []
        for c, rows in enumerate(self.rows):
            closed, background = count - 1 - c, Background(functions, rows, most_integrated, smooth[c])
            closed *= response.y.ndim > 1
            channels.append(Channel(c, closed, self.design, self.prior, background, coefficients[c]))
        return channels

    def use(self, Family family):
        self.family, self.values.family = family, family.value
        family.bind(self.rows, self.design, self.rng)

    def restore(self, state):
        """From the last of the draws in `state`."""
        cdef Tape tape = Tape.of(state)
        widths = tape.channels, tape.family_width, tape.background_width, tape.group_width
        if widths != (self.channels, self.family.width, self.background_width, self.group_width):
            raise ValueError("the state belongs to another model")
        tape.read(tape.length - 1, self.current, &self.values)
        self.design.lay_out(self.current)
        self.family.read_rows()
        self.refit()

    def blank_tape(self, Py_ssize_t capacity):
        return Tape.blank(capacity, self.channels, self.family.width, self.background_width, self.group_width)

    cdef Model* new_model(self, Owner owner, int terms) except NULL:
        cdef Model* model = <Model*> owner.allocate(sizeof(Model))
        cdef Channel channel
        for channel in self.evidence.channels:
            model.gram[channel.number] = owner.doubles((terms + 1) * (terms + 1 + channel.background.size))
            model.shadows[channel.number] = model.gram[channel.number] + (terms + 1) * (terms + 1)
        clear(model, self.design.fixed)
        return model

    cdef Model* propose(self) noexcept nogil:
        """A copy of the current model, to edit."""
        copy(self.proposal, self.current)
        return self.proposal

    cdef bint update_proposal(self) noexcept nogil:
        """Brings its Gram matrix up to date. False if it has too many terms."""
        return self.evidence.update_gram(self.proposal, self.current)

    cdef void accept(self) noexcept nogil:
        self.current, self.proposal = self.proposal, self.current

    cdef void reweigh(self) noexcept nogil:
        """Call when the rows' targets or precisions have changed, or anything that is held as known."""
        cdef int c
        for c in range(self.channels):
            (<Channel> self.channel[c]).rows.set_known()
            (<Channel> self.channel[c]).background.add_known()
            (<Channel> self.channel[c]).rows.prepare()
            self.evidence.work += (<Channel> self.channel[c]).background.prepare()
        self.evidence.update_gram(self.current, NULL)
        self.evidence.evaluate(self.current)

    cdef void fit(self, Channel channel) noexcept nogil:
        """The fitted values of its coefficients, without the groups' effects that are integrated out."""
        cdef Py_ssize_t n = channel.rows.n, start
        cdef double* out
        cdef int rows
        if not channel.number:
            self.values.measures.curve_low, self.values.measures.curve_high = INFINITY, -INFINITY
        self.evidence.work += n * (10 + 0.7 * self.current.terms + 0.4 * channel.background.size)
        for start from 0 <= start < n by BLOCK:
            rows, out = min(BLOCK, n - start), channel.rows.fitted + start
            self.design.load_indices(self.current, start, rows)
            self.design.curves(self.current, channel.coefficients, rows, out)
            widen(out, rows, &self.values.measures.curve_low, &self.values.measures.curve_high)
            self.design.add_lines(self.current, channel.coefficients, rows, out)
            self.design.add_linear(channel.coefficients, start, rows, out)
            channel.background.add_fit(channel.background.coefficients, start, rows, out)
            add(out, 1, channel.rows.known + start, rows)

    cdef void refit(self) noexcept nogil:
        """The fitted values of all present coefficients and effects."""
        cdef void* rows
        cdef int c
        for c in range(self.channels):
            rows = <void*> (<Channel> self.channel[c]).rows
            (<Rows> rows).set_known()
            (<Channel> self.channel[c]).background.add_known()
            self.fit(<Channel> self.channel[c])
            if (<Rows> rows).groupings:
                (<Factor> (<Rows> rows).factor[(<Rows> rows).integrated]).add_effects(1, (<Rows> rows).fitted)

    cdef void complete(self, Rng rng) noexcept nogil:
        """Draws all that the evidence integrates out, or without `rng` finds its mode."""
        cdef double* own
        cdef void* channel
        cdef int c
        self.evidence.evaluate(self.current)
        for c in range(self.channels):
            channel, own = self.channel[c], (<Channel> self.channel[c]).coefficients
            (<Channel> channel).solve_coefficients(self.current, rng, own)
            (<Channel> channel).solve_background(self.current, own, rng, (<Channel> channel).background.coefficients)
            self.fit(<Channel> channel)
            (<Channel> channel).rows.complete(rng)

    cdef void measure_evidence(self) noexcept nogil:
        """After `complete`. Exchanging the working regression's likelihood for the family's own takes out the latent
        variables' noise, and changes nothing for a Gaussian."""
        self.values.measures.log_evidence = self.current.log_evidence
        if not self.family.is_gaussian():
            self.values.measures.log_evidence += self.family.log_likelihood_ratio()

    cdef void record(self, Tape tape) noexcept nogil:
        """After `measure_evidence`."""
        self.values.measures.noise = self.family.noise_sd()
        self.values.measures.group_sd = self.values.groups[0] if self.group_width else 0
        self.values.measures.log_risk = log(self.family.squared_error() / self.design.n + 1e-300)
        tape.write(self.current, &self.values)
