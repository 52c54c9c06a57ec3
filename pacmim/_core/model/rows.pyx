"""The weighted Gaussian regression that every family reduces to, for one column of the predictor.

One grouping's effects are integrated out of it, and the others' are held as known.
"""

from libc.math cimport M_PI, log, sqrt

import numpy as np

from .factor import first_state

from ..sizes cimport BLOCK
from ..numerics.vectors cimport add, affine, product, sum_of_logs


cdef class Rows(Owner):
    def __init__(self, response, int output, double intercept_variance, groups):
        """The groupings keep their settings and effects in `groups`, one after another."""
        self.n, self.intercept_variance, self.variance = len(response.weight), intercept_variance, 1
        self.y_array = np.ascontiguousarray(response.y if response.y.ndim == 1 else response.y[output], float)
        self.fitted_array, self.target_array = np.array(response.offset[output]), self.y_array.copy()
        self.precision_array = np.array(response.weight, float)
        self.y, self.fitted = <double*> self.hold(self.y_array, float), <double*> self.hold(self.fitted_array, float)
        self.target = <double*> self.hold(self.target_array, float)
        self.precision = <double*> self.hold(self.precision_array, float)
        self.weight_array, self.weight = response.weight, <double*> self.hold(response.weight, float)
        self.root_weight = <double*> self.hold(np.sqrt(response.weight), float)
        copies = np.ones(self.n) if response.copies is None else response.copies
        self.copies, self.count = <double*> self.hold(copies, float), copies.sum()
        self.offset = <double*> self.hold(response.offset[output], float)
        self.is_outlier = <double*> self.hold(response.is_outlier, float)
        self.known, self.root = <double*> self.hold(np.array(response.offset[output]), float), self.doubles(self.n)
        self._read_groupings(response.groupings, response.gaps, groups)

    def _read_groupings(self, groupings, gaps, groups):
        """A serial path comes last, and nests as its series do."""
        from .serial import Serial  # which imports this module

        self.factors, levels = [], [codes for codes, _ in groupings]
        for codes, terms in groupings:
            self.factors.append(Factor(codes, terms, groups))
            groups = groups[len(first_state(codes, terms)):]
        nesting = [[j != k and lies_within(b, a) for k, b in enumerate(levels)] for j, a in enumerate(levels)]
        self.integrated = np.argmax([codes.max() for codes in levels]) if levels else 0
        if gaps is not None:
            self.factors.append(Serial(gaps, groups))
            nesting = [[*row, lies_within(np.isinf(gaps).cumsum(), a)] for row, a in zip(nesting, levels)]
            nesting, self.integrated = [*nesting, [False] * len(self.factors)], len(levels)
        self.groupings, self.is_nested = len(self.factors), <int*> self.hold(nesting, np.intc)
        self.factor = <void**> self.allocate(self.groupings * sizeof(void*))
        for number, factor in enumerate(self.factors):
            self.factor[number] = <void*> factor

    cdef void prepare(self) noexcept nogil:
        """Call when the precisions or the groups' covariance have changed."""
        cdef Py_ssize_t i = 0
        while i < self.n and self.precision[i] == 1:
            i += 1
        self.is_plain, self.log_root = i == self.n and not self.groupings, 0
        if self.groupings:
            (<Factor> self.factor[self.integrated]).filter(self.precision, self.variance)
            self.log_root = sum_of_logs((<Factor> self.factor[self.integrated]).root, self.n)
        elif not self.is_plain:
            for i in range(self.n):
                self.root[i] = sqrt(self.precision[i])
            self.log_root = sum_of_logs(self.root, self.n)

    cdef void rescale(self, double variance) noexcept nogil:
        """The integrated effects' spread follows, so that what is whitened stays so."""
        cdef double* sds
        if self.groupings:
            sds = (<Factor> self.factor[self.integrated]).settings
            affine(sds, sqrt(variance / self.variance), sds, 0, (<Factor> self.factor[self.integrated]).k)
        self.variance = variance

    cdef void whiten(self, double* block, int count, Py_ssize_t start, int rows) noexcept nogil:
        """Makes the noise of these rows independent, with one variance. Blocks must come in order."""
        cdef int term
        if self.groupings:
            (<Factor> self.factor[self.integrated]).whiten(block, count, start, rows)
        elif not self.is_plain:
            for term in range(count):
                product(block + term * BLOCK, 1, block + term * BLOCK, self.root + start, rows)

    cdef void fill_target(self, Py_ssize_t start, int rows, double* out) noexcept nogil:
        affine(out, 1, self.target + start, 0, rows)
        add(out, -1, self.known + start, rows)

    cdef double log_constant(self) noexcept nogil:
        return self.log_root - 0.5 * self.count * log(2 * M_PI * self.variance)

    cdef double log_working_density(self) noexcept nogil:
        """Of the targets, given `fitted`."""
        cdef double squares = 0
        cdef Py_ssize_t i
        for i in range(self.n):
            squares += self.precision[i] * (self.target[i] - self.fitted[i]) * (self.target[i] - self.fitted[i])
        return 0.5 * (
            sum_of_logs(self.precision, self.n) - self.count * log(2 * M_PI * self.variance) - squares / self.variance
        )

    cdef void set_known(self) noexcept nogil:
        """The background then adds its part."""
        cdef int number
        affine(self.known, 1, self.offset, 0, self.n)
        for number in range(self.groupings):
            if number != self.integrated:
                (<Factor> self.factor[number]).add_effects(1, self.known)

    cdef void complete(self, Rng rng) noexcept nogil:
        """Draws the integrated effects and adds them to `fitted`. Without `rng`, finds their mode and spread."""
        if not self.groupings:
            return
        cdef void* factor = self.factor[self.integrated]
        (<Factor> factor).gather(self.target, self.fitted, self.precision, self.variance, None)
        if rng is None:
            (<Factor> factor).update_settings(None)
        (<Factor> factor).draw_effects(rng)
        (<Factor> factor).add_effects(1, self.fitted)

    cdef double update_factor(self, int number, Rng rng) noexcept nogil:
        """One grouping's settings and effects, given the link. Returns the work done.

        A grouping that is nested in it is drawn with it, since either's effects would pin the other's.
        """
        cdef void* factor = self.factor[number]
        cdef void* child = <void*> None
        cdef int children = 0, other
        for other in range(self.groupings):
            children += self.is_nested[number * self.groupings + other]
            if self.is_nested[number * self.groupings + other] and (rng is None or not rng.below(children)):
                child = self.factor[other]
        (<Factor> factor).add_effects(-1, self.fitted)
        if children:
            (<Factor> child).add_effects(-1, self.fitted)
            (<Factor> child).filter(self.precision, self.variance)
        (<Factor> factor).gather(self.target, self.fitted, self.precision, self.variance, <Factor> child)
        (<Factor> factor).update_settings(rng)
        (<Factor> factor).draw_effects(rng)
        (<Factor> factor).add_effects(1, self.fitted)
        if children:
            (<Factor> child).gather(self.target, self.fitted, self.precision, self.variance, None)
            (<Factor> child).draw_effects(rng)
            (<Factor> child).add_effects(1, self.fitted)
        return 15 * (self.n + 8 * (<Factor> factor).width * (<Factor> factor).levels) * (<Factor> factor).k


def lies_within(inner, outer):
    """Whether each level of one grouping meets a single level of another."""
    met = np.zeros(inner.max() + 1, outer.dtype)
    met[inner] = outer
    return np.array_equal(met[inner], outer)
