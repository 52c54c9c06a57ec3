"""One chain's or one search's current model, its proposal, and the kernels that work on them."""

from libc.math cimport INFINITY, log
from libc.string cimport memcpy

from .model.structure cimport clear, copy
from .sizes cimport BLOCK, MAX_BACKGROUND, MAX_TERMS
from .numerics.vectors cimport add, widen


cdef class Workspace(Owner):
    def __init__(self, problem, Family family, generator, stop, int most_integrated=MAX_BACKGROUND):
        """Starts with no indices. Work ends early, leaving nonsense, once `stop[0]` is set."""
        self.design, self.prior = Design(problem.columns, True), Prior(problem.laws)
        self.rows, self.rng = Rows(problem.response, problem.laws.fixed_variance), Rng(generator)
        self.background = Background(problem.columns.background, self.rows, most_integrated)
        self.evidence = Evidence(self.design, self.rows, self.prior, self.background, stop)
        self.linear = Linearisation(self.evidence)
        self.switchboard, self.tangent = Switchboard(self.linear), Tangent(self.linear)
        self.current, self.proposal = self.new_model(MAX_TERMS), self.new_model(MAX_TERMS)
        self.rows.intercept = self.coefficients = self.doubles(MAX_TERMS)
        self.use(family)

    def use(self, Family family):
        self.family = family
        family.bind(self.rows, self.design, self.rng)

    def restore(self, state, effects):
        """From the last of the draws in `state`, and its groups' intercepts."""
        cdef Tape tape = Tape.of(state)
        cdef const double* coefficients = tape.read(tape.length - 1, self.current, &self.measures)
        self.family.parameters[:] = state.family[tape.length - 1]
        self.background.coefficient_array[:] = state.background[tape.length - 1]
        self.rows.effects_array[:], self.rows.group_sd = effects, self.measures.group_sd
        with nogil:
            self.design.lay_out(self.current)
            memcpy(self.coefficients, coefficients, self.current.terms * sizeof(double))
            self.background.set_known()
            self.fit()
            self.rows.add_effects()

    def blank_tape(self, Py_ssize_t capacity):
        return Tape.blank(capacity, self.family.width, self.background.functions)

    cdef Model* new_model(self, int terms) except NULL:
        cdef Model* model = <Model*> self.allocate(sizeof(Model))
        model.gram, model.shadows = self.doubles((terms + 1) ** 2), self.doubles((terms + 1) * self.background.size)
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
        """Call when the rows' targets or precisions have changed."""
        self.rows.prepare()
        self.evidence.work += self.background.prepare()
        self.evidence.update_gram(self.current, NULL)
        self.evidence.evaluate(self.current)

    cdef void fit(self) noexcept nogil:
        """The fitted values of `coefficients`, without the groups' intercepts."""
        cdef Py_ssize_t start
        cdef double* out
        cdef int rows
        self.measures.curve_low, self.measures.curve_high = INFINITY, -INFINITY
        self.evidence.work += self.rows.n * (10 + 0.7 * self.current.terms + 0.4 * self.background.size)
        for start from 0 <= start < self.rows.n by BLOCK:
            rows, out = min(BLOCK, self.rows.n - start), self.rows.fitted + start
            self.design.load_indices(self.current, start, rows)
            self.design.curves(self.current, self.coefficients, rows, out)
            widen(out, rows, &self.measures.curve_low, &self.measures.curve_high)
            self.design.add_lines(self.current, self.coefficients, rows, out)
            self.design.add_linear(self.coefficients, start, rows, out)
            self.background.add_fit(self.background.coefficients, start, rows, out)
            add(out, 1, self.rows.known + start, rows)

    cdef void complete(self, Rng rng) noexcept nogil:
        """Draws all that the evidence integrates out, or without `rng` finds its mode."""
        self.evidence.evaluate(self.current)
        self.evidence.coefficients(self.current, rng, self.coefficients)
        self.background.complete(self.current, self.coefficients, rng, self.background.coefficients)
        self.fit()
        self.rows.update_groups(rng)

    cdef void record(self, Tape tape) noexcept nogil:
        """After `complete`."""
        # The evidence is that of the working regression. Exchanging its likelihood for the family's own takes out
        # the latent variables' noise, and changes nothing for a Gaussian.
        self.measures.log_evidence = self.current.log_evidence
        if not self.family.is_gaussian():
            self.measures.log_evidence += (
                self.family.log_likelihood(self.family.value) - self.rows.log_working_density()
            )
        self.measures.noise, self.measures.group_sd = self.family.noise_sd(), self.rows.group_sd
        self.measures.log_risk = log(self.family.squared_error() / self.rows.n)
        tape.write(self.current, self.coefficients, self.family.value, self.background.coefficients, &self.measures)
