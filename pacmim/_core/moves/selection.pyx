"""Which variables' own terms are in the background, and their sizes, under a `SpikeAndSlab` prior.

The coefficients are the whole state: a term that is out has zeros. So each sweep begins with `Sizes`, which draws the
rest given them, and from their prior the sizes of terms that read a variable that is out. Then `Indicators` may redraw
the sizes with all coefficients integrated out. Both close the indices to the variables that are out.
"""

from libc.math cimport INFINITY, exp, log, log1p

import numpy as np

from ..model.problem import INTERACTION

from ..information cimport Information
from ..model.output cimport Output
from ..numerics.vectors cimport dot, fill, product
from ..workspace cimport Workspace
from .move cimport Move

cdef enum:
    CANDIDATES = 3
    RESIZES = 2  # attempts for a line or a curve
    ALONE = 2  # the kinds of term that read one variable; it has at most one of each, before its products
    ABSENT = -1

# Of one variable. Its sizes are by kind, and ABSENT where it has no such term.
cdef struct Setting:
    bint is_in
    double size[ALONE]


cdef class Sizes(Move):
    """Gibbs steps for the chance of being in, with the sizes summed out, and then for the sizes. Its rate must be 1."""

    cdef int variables, terms, functions, kinds, chances, steps
    cdef const int* first_term
    cdef const int* first_product
    cdef const int* block
    cdef const int* first_function  # this and the next three are by term
    cdef const int* kind
    cdef const int* owner
    cdef const int* partner
    cdef const double* chance_grid
    cdef const double* log_chance_probs
    cdef const double* size_grid
    cdef const double* log_sizes
    cdef const double* size_probs
    cdef int chance  # the present one, on its grid
    cdef int* is_in
    cdef double* size  # by term
    cdef double* likelihood  # terms by sizes
    cdef double* weights

    def __init__(self, prior):
        self.chances, self.kinds, self.steps = prior.size_probs.shape
        self.variables, self.terms = len(prior.block), len(prior.kind)
        self.functions = prior.first_function[self.terms]
        self.first_term = <int*> self.hold(prior.first_term, np.intc)
        self.first_function = <int*> self.hold(prior.first_function, np.intc)
        self.kind, self.block = <int*> self.hold(prior.kind, np.intc), <int*> self.hold(prior.block, np.intc)
        alone = np.add.reduceat(prior.kind != INTERACTION, prior.first_term[:-1])
        self.first_product = <int*> self.hold(prior.first_term[:-1] + alone, np.intc)
        self.owner = <int*> self.hold(prior.owner, np.intc)
        self.partner, self.size = <int*> self.hold(prior.partner, np.intc), self.doubles(self.terms)
        self.chance_grid = <double*> self.hold(prior.chances, float)
        self.log_chance_probs = <double*> self.hold(np.log(prior.chance_probs), float)
        self.size_grid = <double*> self.hold(prior.sizes, float)
        self.log_sizes = <double*> self.hold(np.append(0, np.log(prior.sizes[1:])), float)
        self.size_probs = <double*> self.hold(prior.size_probs, float)
        self.is_in, self.likelihood = self.integers(self.variables), self.doubles(self.terms * self.steps)
        self.weights, self.needs_coefficients = self.doubles(max(self.chances, self.steps)), True

    cdef void step(self, Workspace space) noexcept nogil:
        cdef const double* coefficients = (<Output> space.output[0]).background.coefficients
        cdef int variable, term
        for variable in range(self.variables):
            self.is_in[variable] = coefficients[self.first_function[self.first_term[variable]]] != 0
        for term in range(self.terms):
            self.read_term(space, term)
        self.draw_chance(space)
        for term in range(self.terms):
            product(self.weights, 1, self.probs(self.chance, term), self.likelihood + term * self.steps, self.steps)
            self.size[term] = self.size_grid[space.rng.choose(self.weights, self.steps)]
        self.tell(space)
        space.evidence.work += self.terms * self.steps * (20 + self.chances)
        self.acceptances += 1

    cdef const double* probs(self, int chance, int term) noexcept nogil:
        return self.size_probs + (chance * self.kinds + self.kind[term]) * self.steps

    cdef double prior_size(self, Workspace space, int term) noexcept nogil:
        return self.size_grid[space.rng.choose(self.probs(self.chance, term), self.steps)]

    cdef Setting setting(self, int variable) noexcept nogil:
        cdef Setting setting
        cdef int term
        fill(setting.size, ABSENT, ALONE)
        setting.is_in = self.is_in[variable]
        for term in range(self.first_term[variable], self.first_product[variable]):
            setting.size[self.kind[term]] = self.size[term]
        return setting

    cdef void give(self, int variable, Setting setting) noexcept nogil:
        cdef int term
        self.is_in[variable] = setting.is_in
        for term in range(self.first_term[variable], self.first_product[variable]):
            self.size[term] = setting.size[self.kind[term]]

    cdef bint acts(self, int term) noexcept nogil:
        return self.is_in[self.owner[term]] and (self.partner[term] < 0 or self.is_in[self.partner[term]])

    cdef double deviation(self, int term) noexcept nogil:
        return self.size[term] * self.acts(term)

    cdef void tell(self, Workspace space) noexcept nogil:
        """The indices, which variables they may have; and the background, its functions' deviations."""
        cdef int variable, c, term, first
        cdef double* deviation
        for variable in range(self.variables):
            space.prior.allowed_table[self.block[variable]] = self.is_in[variable]
        for c in range(space.outputs):
            deviation = (<Output> space.output[c]).background.deviation
            for term in range(self.terms):
                first = self.first_function[term]
                fill(deviation + first, self.deviation(term), self.first_function[term + 1] - first)

    cdef void read_term(self, Workspace space, int term) noexcept nogil:
        """Sets its coefficients' likelihood at each size. If a variable of it is out, they say nothing."""
        cdef double* likelihood = self.likelihood + term * self.steps
        cdef const double* coefficients
        cdef double squares = 0, best = -INFINITY
        cdef int first = self.first_function[term], count = self.first_function[term + 1] - first, c, step
        for c in range(space.outputs):
            coefficients = (<Output> space.output[c]).background.coefficients + first
            squares += dot(coefficients, coefficients, count)
        fill(likelihood, not self.acts(term), self.steps)
        likelihood[0] = squares == 0
        if squares == 0:
            return
        count *= space.outputs
        for step in range(1, self.steps):
            likelihood[step] = -count * self.log_sizes[step] - squares / 2 / self.size_grid[step] ** 2
            best = max(best, likelihood[step])
        for step in range(1, self.steps):
            likelihood[step] = exp(self.target_power * (likelihood[step] - best))

    cdef void draw_chance(self, Workspace space) noexcept nogil:
        cdef double best = -INFINITY, total
        cdef int chance, variable, term, inside = 0
        for variable in range(self.variables):
            inside += self.is_in[variable]
        for chance in range(self.chances):
            total = (self.variables - inside) * log1p(-self.chance_grid[chance])
            total += inside * log(self.chance_grid[chance])
            total = self.proposal_power * total + self.log_chance_probs[chance]
            for term in range(self.terms):
                if self.acts(term):
                    total += log(dot(self.probs(chance, term), self.likelihood + term * self.steps, self.steps))
            self.weights[chance], best = total, max(best, total)
        for chance in range(self.chances):
            self.weights[chance] = exp(self.weights[chance] - best)
        self.chance = space.rng.choose(self.weights, self.chances)


cdef class Indicators(Move):
    """Each variable in turn is out, or in with one of a few sets of sizes: its own, and draws from their prior.

    That is Neal's (2000) eighth algorithm. Correlated variables stand in for each other, and would seldom pass through
    having both or neither, so each of some `pairs` also tries to exchange indicators and sizes.
    """

    cdef public int visits  # to all variables; the tests try the exchanges alone
    cdef Sizes sizes
    cdef Information information
    cdef int pairs
    cdef const int* pair
    cdef const int* first_member
    cdef const int* member  # by variable: its terms, and those of which it is the partner

    def __init__(self, Sizes sizes, prior, int outputs, pairs):
        self.sizes, self.information = sizes, Information(sizes.functions, outputs)
        reads = np.arange(sizes.variables)[:, None, None] == [prior.owner, prior.partner]
        variable, member = np.nonzero(reads.any(axis=1))
        first = np.searchsorted(variable, np.arange(sizes.variables + 1))
        self.first_member, self.member = <int*> self.hold(first, np.intc), <int*> self.hold(member, np.intc)
        self.pair, self.pairs, self.visits = <int*> self.hold(pairs, np.intc), len(pairs), sizes.variables

    cdef void step(self, Workspace space) noexcept nogil:
        cdef bint backwards = space.family.is_approximate and space.rng.uniform() < 0.5
        cdef int count = self.pairs + self.visits, c, turn, task
        self.information.read(space)
        for turn in range(count):
            task = count - 1 - turn if backwards else turn
            if task < self.pairs:
                self.exchange(space, self.pair[2 * task], self.pair[2 * task + 1])
            else:
                self.visit(space, task - self.pairs, backwards)
        self.sizes.tell(space)
        for c in range(space.outputs):
            space.evidence.work += (<Output> space.output[c]).background.factorise()
        space.evidence.update_gram(space.current, NULL)
        space.evidence.evaluate(space.current)
        self.acceptances += 1

    cdef void exchange(self, Workspace space, int one, int other) noexcept nogil:
        """Their products keep their sizes, as does a curve that only one of them has."""
        cdef Setting first = self.sizes.setting(one), second = self.sizes.setting(other)
        if not (first.is_in or second.is_in):
            return
        cdef double log_odds = 0
        if first.is_in != second.is_in:
            log_odds = log_odds_of_indices(space, self.sizes.block[one if first.is_in else other])
            log_odds -= log_odds_of_indices(space, self.sizes.block[other if first.is_in else one])
        if log_odds == -INFINITY:
            return
        self.sizes.give(one, inherited(first, second))
        self.sizes.give(other, inherited(second, first))
        self.offer(one)
        self.offer(other)
        if space.rng.accepts(self.target_power * self.information.log_ratio() + log_odds):
            self.information.accept(0)
        else:
            self.information.withdraw()
            self.sizes.give(one, first)
            self.sizes.give(other, second)

    cdef void visit(self, Workspace space, int variable, bint backwards) noexcept nogil:
        """Going forwards, the functions before its own will not be read again."""
        cdef int first = 0 if backwards else self.sizes.first_function[self.sizes.first_term[variable]]
        if backwards:
            self.resize(space, variable, first, backwards)
        self.switch(space, variable, first)
        if not backwards:
            self.resize(space, variable, first, backwards)

    cdef void switch(self, Workspace space, int variable, int first) noexcept nogil:
        cdef double weights[CANDIDATES + 1]  # the first is of being out
        cdef Setting drawn[CANDIDATES + 1]
        cdef Setting present = self.sizes.setting(variable)
        cdef double chance = self.sizes.chance_grid[self.sizes.chance], best = -INFINITY
        cdef int start = self.sizes.first_term[variable], end = self.sizes.first_product[variable], k, term
        for k in range(CANDIDATES + 1):
            drawn[k], drawn[k].is_in = present, k > 0
            for term in range(start, end if k != present.is_in else start):
                drawn[k].size[self.sizes.kind[term]] = self.sizes.prior_size(space, term)
            if k:
                weights[k] = self.proposal_power * log(chance / CANDIDATES)
            else:
                weights[k] = log1p(-chance) + log_odds_of_indices(space, self.sizes.block[variable])
            if weights[k] > -INFINITY:
                self.sizes.give(variable, drawn[k])
                self.offer(variable)
                weights[k] += self.target_power * self.information.log_ratio()
                self.information.withdraw()
            best = max(best, weights[k])
        for k in range(CANDIDATES + 1):
            weights[k] = exp(weights[k] - best)
        self.sizes.give(variable, drawn[space.rng.choose(weights, CANDIDATES + 1)])
        self.offer(variable)
        self.information.accept(first)

    cdef void resize(self, Workspace space, int variable, int first, bint backwards) noexcept nogil:
        """One term at a time, since a whole set from the prior seldom suits a variable that matters."""
        cdef int start = self.sizes.first_term[variable], terms = self.sizes.first_term[variable + 1] - start
        cdef int turn, term, _
        for turn in range(terms if terms > 1 else 0):
            term = start + (terms - 1 - turn if backwards else turn)
            for _ in range(self.sizes.acts(term) * (RESIZES if term < self.sizes.first_product[variable] else 1)):
                self.try_size(space, term, first)

    cdef void try_size(self, Workspace space, int term, int first) noexcept nogil:
        cdef double size = self.sizes.size[term]
        self.sizes.size[term] = self.sizes.prior_size(space, term)
        if self.sizes.size[term] == size:
            return
        self.offer_term(term)
        if space.rng.accepts(self.target_power * self.information.log_ratio()):
            self.information.accept(first)
        else:
            self.information.withdraw()
            self.sizes.size[term] = size

    cdef void offer(self, int variable) noexcept nogil:
        cdef int a
        for a in range(self.first_member[variable], self.first_member[variable + 1]):
            self.offer_term(self.member[a])

    cdef void offer_term(self, int term) noexcept nogil:
        """Its functions' variances, as the sizes now have them."""
        cdef int function
        for function in range(self.sizes.first_function[term], self.sizes.first_function[term + 1]):
            self.information.offer(function, self.sizes.deviation(term) ** 2)


cdef Setting inherited(Setting own, Setting other) noexcept nogil:
    cdef int kind
    for kind in range(ALONE):
        if other.size[kind] == ABSENT:
            other.size[kind] = own.size[kind]
    return other


cdef double log_odds_of_indices(Workspace space, int block) noexcept nogil:
    """Of their supports, were the variable out rather than in. If in, it might have joined each index."""
    cdef int entry
    for entry in range(space.current.entries):
        if space.prior.block_of[space.current.column[entry]] == block:
            return -INFINITY
    return -space.current.dim * log1p(-space.prior.join_probs[block]) if space.prior.join_probs else 0
