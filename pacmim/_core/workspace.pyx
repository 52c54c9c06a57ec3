"""One chain's or one search's current model, its proposal, and the kernels that work on them."""

from libc.math cimport INFINITY, log

from dataclasses import replace

import numpy as np

from .model.factor import first_state
from .model.serial import Serial, first_path

from .model.background cimport Background
from .model.factor cimport Factor
from .model.rows cimport Rows
from .model.structure cimport clear, copy
from .sizes cimport BLOCK, MAX_BACKGROUND, MAX_TERMS
from .numerics.vectors cimport add, widen


cdef class Workspace(Owner):
    def __init__(
        self, problem, Family family, generator, stop, most_integrated=MAX_BACKGROUND, usually_integrated=MAX_BACKGROUND
    ):
        """Starts with no indices. Work ends early, leaving nonsense, once `stop[0]` is set."""
        columns, reference = problem.columns, None
        if problem.ways is not None:
            own = {name: getattr(columns, name).copy() for name in ("values", "fixed", "background")}
            columns, reference = replace(columns, **own), columns.values
        self.columns, self.design = columns, Design(columns, True, reference)
        self.prior, self.rng = Prior(problem.priors), Rng(generator)
        outputs = self._outputs(problem, most_integrated, usually_integrated)
        self.evidence = Evidence(self.design, self.prior, outputs, stop)
        self.outputs, self.output = self.evidence.count, self.evidence.output
        self.linear = Linearisation(self.evidence)
        self.support_odds, self.tangent = SupportOdds(self.linear), Tangent(self.linear)
        self.current, self.proposal = self.new_model(self, MAX_TERMS), self.new_model(self, MAX_TERMS)
        self.spare = self.new_model(self, MAX_TERMS)
        if problem.response.carried is not None:
            family.carry(problem.response.carried)
        self.use(family)

    def _outputs(self, problem, *integrated):
        response, count, functions = problem.response, len(problem.response.offset), self.columns.background
        path = [] if response.gaps is None else first_path(response.gaps)
        groups = np.tile(np.concatenate([*[first_state(*each) for each in response.groupings], path]), (count, 1))
        coefficients, smooth = np.zeros((count, MAX_TERMS)), np.zeros((count, len(functions)))
        self.values.coefficients = <double*> self.hold(coefficients, float)
        self.values.background, self.background_width = <double*> self.hold(smooth, float), smooth.size
        self.values.groups, self.group_width = <double*> self.hold(groups, float), groups.size
        self.rows = [Rows(response, c, problem.priors.fixed_variance, groups[c]) for c in range(count)]
        outputs = []
        for c, rows in enumerate(self.rows):
            closed, background = count - 1 - c, Background(functions, rows, *integrated, smooth[c])
            background.restrain(problem.priors.restraints)
            closed *= response.y.ndim > 1
            outputs.append(Output(c, closed, self.design, self.prior, background, coefficients[c]))
        return outputs

    def use(self, Family family):
        self.family, self.values.family = family, family.value
        family.bind(self.rows, self.design, self.rng)
        for rows in self.rows:
            if rows.factors and isinstance(rows.factors[len(rows.factors) - 1], Serial):
                rows.factors[len(rows.factors) - 1].beside(family, rows)

    def restore(self, state):
        """From the last of the draws in `state`."""
        cdef Trace trace = Trace.of(state)
        widths = trace.outputs, trace.family_width, trace.background_width, trace.group_width
        if widths != (self.outputs, self.family.width, self.background_width, self.group_width):
            raise ValueError("the state belongs to another model")
        trace.read(trace.length - 1, self.current, &self.values)
        self.design.lay_out(self.current)
        self.family.read_rows()
        self.refit()

    def blank_trace(self, Py_ssize_t capacity):
        return Trace.blank(capacity, self.outputs, self.family.width, self.background_width, self.group_width)

    cdef Model* new_model(self, Owner owner, int terms) except NULL:
        cdef Model* model = <Model*> owner.allocate(sizeof(Model))
        cdef Output output
        for output in self.evidence.outputs:
            model.gram[output.number] = owner.doubles((terms + 1) * (terms + 1 + output.background.most))
            model.shadows[output.number] = model.gram[output.number] + (terms + 1) * (terms + 1)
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
        for c in range(self.outputs):
            (<Output> self.output[c]).rows.set_known()
            (<Output> self.output[c]).background.add_known()
            (<Output> self.output[c]).rows.prepare()
            self.evidence.work += (<Output> self.output[c]).background.prepare()
        self.evidence.update_gram(self.current, NULL)
        self.evidence.evaluate(self.current)

    cdef void fit(self, Output output) noexcept nogil:
        """The fitted values of its coefficients, without the groups' effects that are integrated out."""
        cdef Py_ssize_t n = output.rows.n, start
        cdef double* out
        cdef int rows
        if not output.number:
            self.values.measures.curve_low, self.values.measures.curve_high = INFINITY, -INFINITY
        self.evidence.work += n * (10 + 0.7 * self.current.terms + 0.4 * output.background.size)
        for start from 0 <= start < n by BLOCK:
            rows, out = min(BLOCK, n - start), output.rows.fitted + start
            self.design.load_indices(self.current, start, rows)
            self.design.curves(self.current, output.coefficients, rows, out)
            widen(out, rows, &self.values.measures.curve_low, &self.values.measures.curve_high)
            self.design.add_lines(self.current, output.coefficients, rows, out)
            self.design.add_linear(output.coefficients, start, rows, out)
            output.background.add_fit(output.background.coefficients, start, rows, out)
            add(out, 1, output.rows.known + start, rows)

    cdef void refit(self) noexcept nogil:
        """The fitted values of all present coefficients and effects."""
        cdef void* rows
        cdef int c
        for c in range(self.outputs):
            rows = <void*> (<Output> self.output[c]).rows
            (<Rows> rows).set_known()
            (<Output> self.output[c]).background.add_known()
            self.fit(<Output> self.output[c])
            if (<Rows> rows).groupings:
                (<Factor> (<Rows> rows).factor[(<Rows> rows).integrated]).add_effects(1, (<Rows> rows).fitted)

    cdef void complete(self, Rng rng) noexcept nogil:
        """Draws all that the evidence integrates out, or without `rng` finds its mode."""
        cdef double* own
        cdef void* output
        cdef int c
        self.evidence.evaluate(self.current)
        for c in range(self.outputs):
            output, own = self.output[c], (<Output> self.output[c]).coefficients
            (<Output> output).solve_coefficients(self.current, rng, own)
            (<Output> output).solve_background(self.current, own, rng, (<Output> output).background.coefficients)
            self.fit(<Output> output)
            (<Output> output).rows.complete(rng)

    cdef void measure_evidence(self) noexcept nogil:
        """After `complete`. Exchanging the working regression's likelihood for the family's own takes out the latent
        variables' noise, and changes nothing for a Gaussian."""
        self.values.measures.log_evidence = self.current.log_evidence
        if not self.family.is_gaussian():
            self.values.measures.log_evidence += self.family.log_likelihood_ratio()

    cdef void record(self, Trace trace) noexcept nogil:
        """After `measure_evidence`."""
        self.values.measures.noise = self.family.noise_sd()
        self.values.measures.group_sd = self.values.groups[0] if self.group_width else 0
        self.values.measures.log_risk = log(self.family.squared_error() / self.design.n + 1e-300)
        trace.write(self.current, &self.values)
