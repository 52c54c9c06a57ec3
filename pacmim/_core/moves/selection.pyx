"""Which variables' own terms are in the background, and their sizes, under a `SpikeAndSlab` prior.

The coefficients are the whole state: a term that is out has zeros. So each sweep begins with `Sizes`, which draws the
rest given them, and then `Indicators` may redraw the sizes with all coefficients integrated out. Both close the indices
to the variables that are out.
"""

from libc.math cimport INFINITY, exp, log, log1p

import numpy as np

from ..model.output cimport Output
from ..model.structure cimport Model
from ..numerics.linalg cimport cholesky, log_diagonal, solve, solve_rows, subtract_cross_products
from ..numerics.vectors cimport affine, dot, fill, product
from ..sizes cimport MAX_BACKGROUND, MAX_TERMS
from ..workspace cimport Workspace
from .move cimport Move

cdef enum:
    CANDIDATES = 3
    RESIZES = 2  # attempts for each term
    KINDS = 3  # the most terms of a variable


cdef class Sizes(Move):
    """Gibbs steps for the chance of being in, with the sizes summed out, and then for the sizes. Its rate must be 1."""

    cdef int variables, terms, functions, kinds, chances, steps
    cdef const int* first_term
    cdef const int* first_function
    cdef const int* kind
    cdef const int* block
    cdef const int* term_of  # this and the next are by function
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
        self.term_of = <int*> self.hold(np.arange(self.terms).repeat(np.diff(prior.first_function)), np.intc)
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
            space.prior.allowed_table[self.block[variable]] = self.is_in[variable]
            for term in range(self.first_term[variable], self.first_term[variable + 1] * self.is_in[variable]):
                self.read_term(space, term)
        self.draw_chance(space)
        fill(self.size, 0, self.terms)
        for variable in range(self.variables):
            for term in range(self.first_term[variable], self.first_term[variable + 1] * self.is_in[variable]):
                product(self.weights, 1, self.probs(self.chance, term), self.likelihood + term * self.steps, self.steps)
                self.size[term] = self.size_grid[space.rng.choose(self.weights, self.steps)]
        self.give_deviations(space)
        space.evidence.work += self.terms * (20 * self.steps + self.chances * (20 + self.steps))
        self.acceptances += 1

    cdef const double* probs(self, int chance, int term) noexcept nogil:
        return self.size_probs + (chance * self.kinds + self.kind[term]) * self.steps

    cdef bint has_partner_in(self, int function) noexcept nogil:
        return self.partner[function] < 0 or self.is_in[self.partner[function]]

    cdef double deviation(self, int function) noexcept nogil:
        return self.size[self.term_of[function]] * self.has_partner_in(function)

    cdef void give_deviations(self, Workspace space) noexcept nogil:
        cdef int c, function
        for c in range(space.outputs):
            for function in range(self.functions):
                (<Output> space.output[c]).background.deviation[function] = self.deviation(function)

    cdef void read_term(self, Workspace space, int term) noexcept nogil:
        """Sets its coefficients' likelihood at each size. If all its partners are out, they say nothing."""
        cdef double* likelihood = self.likelihood + term * self.steps
        cdef double squares = 0, best = -INFINITY
        cdef int count = 0, function, c, step
        for function in range(self.first_function[term], self.first_function[term + 1]):
            for c in range(space.outputs * self.has_partner_in(function)):
                squares += (<Output> space.output[c]).background.coefficients[function] ** 2
                count += 1
        fill(likelihood, count == 0, self.steps)
        likelihood[0] = squares == 0
        if squares == 0:
            return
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
            for variable in range(self.variables):
                for term in range(self.first_term[variable], self.first_term[variable + 1] * self.is_in[variable]):
                    total += log(dot(self.probs(chance, term), self.likelihood + term * self.steps, self.steps))
            self.weights[chance], best = total, max(best, total)
        for chance in range(self.chances):
            self.weights[chance] = exp(self.weights[chance] - best)
        self.chance = space.rng.choose(self.weights, self.chances)


cdef class Indicators(Move):
    """Each variable in turn is out, or in with one of a few sets of sizes: its own, and draws from their prior.

    That is Neal's (2000) eighth algorithm. The tables hold the information and the score of the own terms, given all
    that is in the model (Tipping and Faul, 2003). The variables are visited forwards or backwards at random, and only
    the entries that are still to be read are kept up to date.
    """

    cdef Sizes sizes
    cdef int functions
    cdef const int* first_member
    cdef const int* member  # by variable: its functions, and those of which it is the partner
    cdef const int* reach  # by variable: past the members of it and of all before it
    cdef double* information  # outputs by functions by functions
    cdef double* score
    cdef double* factor  # I +- D information D of one variable, where D has its deviations that are not 0
    cdef double* rows
    cdef double* others
    cdef double deviations[MAX_BACKGROUND]  # of one variable's members
    cdef int chosen[MAX_BACKGROUND]
    cdef double scale[MAX_BACKGROUND]
    cdef double pull[MAX_BACKGROUND]

    def __init__(self, Sizes sizes, prior, int outputs):
        self.sizes, self.functions = sizes, sizes.functions
        owner = np.arange(sizes.variables).repeat(np.diff(prior.first_function[prior.first_term]))
        variable, member = np.nonzero((np.arange(sizes.variables)[:, None, None] == [owner, prior.partner]).any(axis=1))
        first = np.searchsorted(variable, np.arange(sizes.variables + 1))
        self.first_member, self.member = <int*> self.hold(first, np.intc), <int*> self.hold(member, np.intc)
        self.reach = <int*> self.hold(np.maximum.accumulate(member)[first[1:] - 1] + 1, np.intc)
        self.information, self.score = self.doubles(outputs * self.functions**2), self.doubles(outputs * self.functions)
        self.factor = self.doubles(self.functions**2)
        self.rows = self.doubles(self.functions * max(MAX_BACKGROUND, MAX_TERMS + 1))
        self.others = self.doubles(self.functions * max(MAX_BACKGROUND, MAX_TERMS + 1))

    cdef void step(self, Workspace space) noexcept nogil:
        cdef bint backwards = space.rng.uniform() < 0.5
        cdef int count = self.sizes.variables, c, turn
        for c in range(space.outputs):
            (<Output> space.output[c]).background.crosses_all = True
        space.evidence.update_gram(space.current, NULL)
        space.evidence.evaluate(space.current)
        for c in range(space.outputs):
            (<Output> space.output[c]).background.crosses_all = False
            self.tabulate(space, <Output> space.output[c])
        for turn in range(count):
            self.visit(space, count - 1 - turn if backwards else turn, backwards)
        self.sizes.give_deviations(space)
        for c in range(space.outputs):
            space.evidence.work += (<Output> space.output[c]).background.factorise()
        space.evidence.update_gram(space.current, NULL)
        space.evidence.evaluate(space.current)
        self.acceptances += 1

    cdef void tabulate(self, Workspace space, Output output) noexcept nogil:
        """After a pass over the rows of all terms, in which the response comes after the fixed ones."""
        cdef const Model* model = space.current
        cdef int m = self.functions, leading = output.background.leading, size = output.background.size
        cdef int terms = model.terms, a, b, place
        cdef double* information = self.information + output.number * m * m
        cdef double* score = self.score + output.number * m
        cdef double* shadows = self.rows
        cdef double* cross = self.others
        cdef double precision = 1 / output.rows.variance
        for a in range(m):
            output.background.read_gram(a, cross + a * leading)
            affine(information + a * m, 1, cross + a * leading, 0, m)
        output.background.cast(cross, m, shadows)
        for b in range(terms + 1):
            place = model.fixed if b == terms else b + (b >= model.fixed)
            for a in range(m):
                cross[a * (terms + 1) + b] = output.background.cross[place * leading + a]
        subtract_cross_products(shadows, m, shadows, m, size, information, m)
        subtract_cross_products(shadows, m, model.shadows[output.number], terms + 1, size, cross, terms + 1)
        affine(information, precision, information, 0, m * m)
        for a in range(m):
            product(self.rows + a * terms, precision, cross + a * (terms + 1), output.deviation, terms)
        solve_rows(output.factor, terms, self.rows, m, terms)
        subtract_cross_products(self.rows, m, self.rows, m, terms, information, m)
        for a in range(m):
            score[a] = precision * cross[a * (terms + 1) + terms] - dot(self.rows + a * terms, output.projection, terms)
        space.evidence.work += m * (2 * leading + 0.07 * (size + terms) * (m + size + terms))

    cdef void visit(self, Workspace space, int variable, bint backwards) noexcept nogil:
        cdef int low = 0 if backwards else self.sizes.first_function[self.sizes.first_term[variable]], c
        cdef int high = self.reach[variable] if backwards else self.functions
        self.read_deviations(variable)
        for c in range(space.outputs):
            if self.factorise(c, variable, -1) < 0:
                return  # rounding has swallowed its prior, so the rows leave no doubt of it
        self.update_tables(space, variable, low, high, -1)
        if backwards:
            self.resize(space, variable)
        self.switch(space, variable)
        if not backwards:
            self.resize(space, variable)
        self.read_deviations(variable)
        self.update_tables(space, variable, low, high, 1)

    cdef void switch(self, Workspace space, int variable) noexcept nogil:
        cdef double weights[CANDIDATES + 1]  # the first is of being out
        cdef double drawn[CANDIDATES + 1][KINDS]
        cdef int first = self.sizes.first_term[variable], terms = self.sizes.first_term[variable + 1] - first, k, a
        cdef double* size = self.sizes.size + first
        cdef double chance = self.sizes.chance_grid[self.sizes.chance]
        cdef double best = log1p(-chance) + log_odds_of_indices(space, self.sizes.block[variable])
        cdef bint was_in = self.sizes.is_in[variable]
        weights[0], self.sizes.is_in[variable] = best, True
        fill(drawn[0], 0, terms)
        for k in range(1, CANDIDATES + 1):
            for a in range(0 if k == 1 and was_in else terms):
                size[a] = self.prior_size(space, first + a)
            affine(drawn[k], 1, size, 0, terms)
            weights[k] = self.proposal_power * log(chance / CANDIDATES) + self.log_bayes_factor(space, variable)
            best = max(best, weights[k])
        for k in range(CANDIDATES + 1):
            weights[k] = exp(weights[k] - best)
        k = space.rng.choose(weights, CANDIDATES + 1)
        self.sizes.is_in[variable] = space.prior.allowed_table[self.sizes.block[variable]] = k > 0
        affine(size, 1, drawn[k], 0, terms)

    cdef void resize(self, Workspace space, int variable) noexcept nogil:
        """One term at a time, since a whole set from the prior seldom suits a variable that matters."""
        cdef int first = self.sizes.first_term[variable], terms = self.sizes.first_term[variable + 1] - first, term, _
        cdef double now, then, size
        if terms == 1 or not self.sizes.is_in[variable]:
            return
        now = self.log_bayes_factor(space, variable)
        for _ in range(RESIZES * terms):
            term = first + space.rng.below(terms)
            size, self.sizes.size[term] = self.sizes.size[term], self.prior_size(space, term)
            then = now if size == self.sizes.size[term] else self.log_bayes_factor(space, variable)
            if space.rng.accepts(then - now):
                now = then
            else:
                self.sizes.size[term] = size

    cdef double prior_size(self, Workspace space, int term) noexcept nogil:
        return self.sizes.size_grid[space.rng.choose(self.sizes.probs(self.sizes.chance, term), self.sizes.steps)]

    cdef void read_deviations(self, int variable) noexcept nogil:
        cdef int a
        for a in range(self.first_member[variable], self.first_member[variable + 1]):
            self.deviations[a - self.first_member[variable]] = self.sizes.deviation(self.member[a])

    cdef int factorise(self, int c, int variable, int sign) noexcept nogil:
        """Sets the `chosen` members, whose deviations `scale` are not 0, `factor`, and the `pull` L^-1 D score.

        Returns their number, or -1 if there is no factor.
        """
        cdef const double* row
        cdef int first = self.first_member[variable], count = 0, a, b
        for a in range(self.first_member[variable + 1] - first):
            self.chosen[count], self.scale[count] = self.member[first + a], self.deviations[a]
            count += self.scale[count] > 0
        for a in range(count):
            row = self.information + (c * self.functions + self.chosen[a]) * self.functions
            for b in range(a + 1):
                self.factor[a * count + b] = (a == b) + sign * self.scale[a] * row[self.chosen[b]] * self.scale[b]
            self.pull[a] = self.scale[a] * self.score[c * self.functions + self.chosen[a]]
        if not cholesky(self.factor, count):
            return -1
        if count:
            solve(self.factor, count, self.pull)
        return count

    cdef double log_bayes_factor(self, Workspace space, int variable) noexcept nogil:
        """At the present sizes, once the tables are without the variable."""
        cdef double result = 0
        cdef int c, count
        self.read_deviations(variable)
        for c in range(space.outputs):
            count = self.factorise(c, variable, 1)
            if count < 0:
                return -INFINITY
            result += dot(self.pull, self.pull, count) / 2 - log_diagonal(self.factor, count, count)
            space.evidence.work += 300 + count * count * (3 + 0.015 * count)
        return self.target_power * result

    cdef void update_tables(self, Workspace space, int variable, int low, int high, int sign) noexcept nogil:
        """Puts one variable's members in the model, or with `sign` -1 takes them out, by Woodbury's identity."""
        cdef int m = self.functions, reach = high - low, count, c, a, b
        cdef double* information
        for c in range(space.outputs):
            count, information = self.factorise(c, variable, sign), self.information + (c * m + low) * m
            if count <= 0:
                continue
            for a in range(reach):
                for b in range(count):
                    self.rows[a * count + b] = information[a * m + self.chosen[b]] * self.scale[b]
            solve_rows(self.factor, count, self.rows, reach, count)
            affine(self.others, sign, self.rows, 0, reach * count)
            subtract_cross_products(self.rows, reach, self.others, reach, count, information + low, m)
            for a in range(reach):
                self.score[c * m + low + a] -= dot(self.others + a * count, self.pull, count)
            space.evidence.work += 500 + reach * (10 + reach * (0.3 + 0.07 * count))


cdef double log_odds_of_indices(Workspace space, int block) noexcept nogil:
    """Of their supports, were the variable out rather than in. If in, it might have joined each index."""
    cdef int entry
    for entry in range(space.current.entries):
        if space.prior.block_of[space.current.column[entry]] == block:
            return -INFINITY
    return -space.current.dim * log1p(-space.prior.join_probs[block]) if space.prior.join_probs else 0
