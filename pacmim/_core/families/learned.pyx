"""The prior of learned noise, and the moves on its scale, tails, skew, outliers and variance features."""

from libc.math cimport INFINITY, M_PI, exp, fabs, log, sqrt

import numpy as np

from . import mixture

from ..sizes cimport BLOCK
from ..numerics.vectors cimport add, clip, dot, product, total
from .family cimport Family
from .noise_model cimport OUTLIER, SCALE, SKEW, TAIL, VARIANCE, NoiseModel
from .variance cimport GROWTH, LEVELS, MAX_FEATURES, features_of_a_column, fill_feature, log_variance_prior

cdef double ADD_SHARE = 0.3, GROWTH_SHARE = 0.5
cdef int ROUNDS = 3, FEW_ROWS = 5000  # of steps in a sweep, where a background can take up much of the noise
cdef double WIDER = 1.2  # than Gaussian noise would make a slope's posterior

# The Gaussian from which a feature's slope is proposed; then the feature's regression on 1 and a background's level.
cdef struct Guess:
    double slope, sd, mean, along_level

cdef class Learned(NoiseModel):
    cdef public bint is_symmetric  # the search learns the skew last, since an unfinished fit looks like skew
    cdef public double beside_growth  # times a feature's prior odds: growth already does what most would
    cdef int features
    cdef int sizes[VARIANCE]
    cdef const double* log_probs[VARIANCE]
    cdef const double* centres
    cdef const double* interest  # the distribution of the feature that is offered

    def __init__(self, double outlier_sd, int columns, int tails=len(mixture.TAILS), bint is_wide=False):
        """Its variance may change with so many columns, and it has only so many of the lightest tails.

        With just the Gaussian one, it has no outliers either.
        """
        super().__init__(outlier_sd, is_wide)
        self.features, self.beside_growth = features_of_a_column(is_wide) * columns, 0.1
        self.centres = <double*> self.hold(mixture.CENTRES, float)
        outlier_probs = mixture.OUTLIER_PROBS[:None if tails > 1 else 1]
        for slot, probs in ((TAIL, mixture.TAIL_PROBS[:tails]), (SKEW, mixture.SKEW_PROBS), (OUTLIER, outlier_probs)):
            self.sizes[slot], self.log_probs[slot] = len(probs), <double*> self.hold(np.log(probs), float)
        self.follow(np.ones(self.features))

    def advice(self):
        """A rough Bayes factor for each feature, bounded so that none takes all the attempts."""
        cdef Guess guess
        cdef int feature
        log_factors = np.empty(self.features)
        cdef double* out = <double*> self.hold(log_factors, float)
        with nogil:
            for feature in range(self.features):
                guess = self.guess(self.value, feature)
                out[feature] = INFINITY if self.is_active(feature) else 0.5 * (WIDER * guess.slope / guess.sd) ** 2
        return np.exp(np.minimum(log_factors, log(5 * max(self.features, 1))))

    def follow(self, advice):
        assert len(advice) == self.features
        self.interest = <double*> self.hold(0.7 * advice / advice.sum() + 0.3 / max(self.features, 1), float)

    def start_from(self, double scale, growth):
        """Beside a background, from what the first search has learned."""
        self.parameters[SCALE], self.parameters[<int> VARIANCE + GROWTH:] = scale, growth
        if self.rows.is_outlier:
            share = total(self.rows.is_outlier, self.rows.n) / self.rows.n
            self.parameters[OUTLIER] = min(np.searchsorted(mixture.OUTLIERS, share), self.sizes[<int> OUTLIER] - 1)

    def explore(self):
        """Offers the variance model its most promising feature."""
        cdef bint is_added
        if not self.features:
            return False
        with nogil:
            self.climbs = True
            self.begin()
            is_added = self.add_feature(self.best_feature())
            self.climbs = False
        return is_added

    cdef double log_prior(self, const double* value) noexcept nogil:
        cdef double result = Family.log_prior(self, value) + log_variance_prior(value + VARIANCE, self.features)
        cdef int slot
        if self.design.level:
            result += value[VARIANCE] * log(self.beside_growth)
        for slot in range(TAIL, VARIANCE):
            result += self.log_probs[slot][<int> value[slot]]
        return result + self.log_intercept_prior(self.shift)

    cdef bint decide(self, double log_proposal_ratio) noexcept nogil:
        """The intercept moves too, so that the mixture's centre stays where it is. That shear has Jacobian 1."""
        self.shift = (
            self.value[SCALE] * self.centres[self.cell(self.value)]
            - self.trial[SCALE] * self.centres[self.cell(self.trial)]
        )
        cdef bint is_accepted = Family.decide(self, log_proposal_ratio)
        if is_accepted and self.shift:
            self.shift_intercept(self.shift)
        self.shift = 0
        return is_accepted

    cdef void update(self) noexcept nogil:
        cdef double stride = 1 / sqrt(self.rows.n)
        cdef bint may_grow = self.design.level and self.rng.uniform() < GROWTH_SHARE
        cdef int _
        if self.is_gaussian():
            self.value[SCALE] = self.draw_sd(self.weighted_squares())
        self.begin()
        for _ in range(ROUNDS if self.design.level and self.rows.n < FEW_ROWS and not self.climbs else 1):
            self.update_shape(stride, may_grow)
            self.update_features(stride)

    cdef void update_features(self, double stride) noexcept nogil:
        cdef double step
        cdef Guess guess
        cdef int slot, _
        for slot in range(1, 1 + <int> self.value[VARIANCE]):
            if self.design.level:
                guess = self.guess(self.value, <int> self.value[VARIANCE + slot])
                step = self.jitter(2 * guess.sd)
                self.make_up_for(guess, step)
            else:
                step = self.jitter(2 * stride)
            self.trial[VARIANCE + MAX_FEATURES + slot] += step
            self.decide(0)
        for _ in range(3 if self.features else 0):
            if self.rng.uniform() < ADD_SHARE:
                self.add_feature(self.rng.choose(self.interest, self.features))
            elif self.value[VARIANCE]:
                self.drop_feature(1 + self.rng.below(<int> self.value[VARIANCE]))

    cdef void make_up_for(self, Guess guess, double slope) noexcept nogil:
        """The scale and the growth give up what so much more of a feature takes over. That shear has Jacobian 1."""
        self.trial[SCALE] *= exp(-slope * guess.mean)
        self.trial[<int> VARIANCE + GROWTH] -= slope * guess.along_level

    cdef void update_shape(self, double stride, bint may_grow) noexcept nogil:
        """In Gaussian noise growth moves only if it `may_grow`: unchanged weights save the background a Gram matrix."""
        cdef int slot, _
        for _ in range(0 if self.is_gaussian() else 2):
            self.trial[SCALE] *= exp(self.jitter(2 * stride))
            self.decide(0)
        for slot in range(TAIL, VARIANCE):
            if not (slot == SKEW and self.is_symmetric):
                self.step_on_grid(slot, stride)
        for slot in range(LEVELS if self.design.level and (may_grow or not self.is_gaussian()) else 0):
            self.trial[<int> VARIANCE + GROWTH + slot] += self.jitter(2 * stride)
            self.decide(0)

    cdef double weighted_squares(self) noexcept nogil:
        cdef double squares = 0
        cdef Py_ssize_t start
        for start from 0 <= start < self.rows.n by BLOCK:
            squares += dot(self.standard, self.standard, self.load(self.value, start))
        return squares * self.value[SCALE] ** 2

    cdef void step_on_grid(self, int slot, double stride) noexcept nogil:
        cdef int distance = 1 + (self.rng.uniform() < 0.3)
        cdef int position = <int> self.value[slot] + (distance if self.rng.uniform() < 0.5 else -distance)
        # A lighter tail with more skew is nearly the same distribution, so the two also move together.
        cdef int skew = <int> self.value[SKEW] + (self.rng.below(5) - 2 if slot == TAIL and not self.climbs else 0)
        if 0 <= position < self.sizes[slot] and 0 <= skew < self.skews:
            self.trial[SKEW], self.trial[slot] = skew, position
            self.trial[SCALE] *= exp(self.jitter(0.5 * stride))
            self.decide(0)

    cdef Guess guess(self, const double* value, int feature) noexcept nogil:
        """From a regression of the squared residuals, bounded, on what the level leaves of the feature."""
        cdef double values[BLOCK]
        cdef double n = self.rows.n, squares = 0, mean = 0, spread = 0, cross = 0
        cdef double along_level = self.along_level(feature) if self.design.level else 0
        cdef Py_ssize_t start
        cdef int rows
        for start from 0 <= start < self.rows.n by BLOCK:
            rows = self.load(value, start)
            product(self.standard, 1, self.standard, self.standard, rows)
            clip(self.standard, self.standard, 0, 9, rows)
            fill_feature(self.design, feature, self.is_wide, start, rows, values)
            if along_level:
                add(values, -along_level, self.design.level + start, rows)
            squares, mean = squares + total(self.standard, rows), mean + total(values, rows) / n
            spread, cross = spread + dot(values, values, rows), cross + dot(values, self.standard, rows)
        spread = 2 * (spread - n * mean * mean) + 6
        return Guess(n * (cross / squares - mean) / spread, WIDER / sqrt(spread), mean, along_level)

    cdef double along_level(self, int feature) noexcept nogil:
        cdef double values[BLOCK]
        cdef const double* level = self.design.level
        cdef double n = self.rows.n, centre = total(level, self.rows.n) / n, cross = 0
        cdef Py_ssize_t start
        cdef int rows
        for start from 0 <= start < self.rows.n by BLOCK:
            rows = min(BLOCK, self.rows.n - start)
            fill_feature(self.design, feature, self.is_wide, start, rows, values)
            cross += dot(values, level + start, rows) - centre * total(values, rows)
        return cross / (dot(level, level, self.rows.n) - n * centre * centre + 1)  # the level may be constant

    cdef int best_feature(self) noexcept nogil:
        cdef double strongest = 0
        cdef int feature, best = 0
        cdef Guess guess
        for feature in range(self.features):
            guess = self.guess(self.value, feature)
            if fabs(guess.slope) / guess.sd > strongest and not self.is_active(feature):
                strongest, best = fabs(guess.slope) / guess.sd, feature
        return best

    cdef bint is_active(self, int feature) noexcept nogil:
        cdef int slot
        for slot in range(1, 1 + <int> self.value[VARIANCE]):
            if self.value[VARIANCE + slot] == feature:
                return True
        return False

    cdef bint add_feature(self, int feature) noexcept nogil:
        cdef int count = <int> self.value[VARIANCE] + 1
        if count > MAX_FEATURES or self.is_active(feature):
            return False
        cdef Guess guess = self.guess(self.value, feature)
        cdef double slope = guess.slope + (0 if self.climbs else guess.sd * self.rng.normal())
        cdef double* model = self.trial + VARIANCE
        model[0], model[count], model[count + MAX_FEATURES] = count, feature, slope
        self.make_up_for(guess, slope)
        return self.decide(self.log_choice_ratio(feature, count) - log_guess_density(guess, slope))

    cdef void drop_feature(self, int slot) noexcept nogil:
        cdef double* model = self.trial + VARIANCE
        cdef int count = <int> model[0], feature = <int> model[slot]
        cdef double slope = model[slot + MAX_FEATURES]
        model[slot], model[slot + MAX_FEATURES] = model[count], model[count + MAX_FEATURES]
        model[0], model[count], model[count + MAX_FEATURES] = count - 1, 0, 0
        self.make_up_for(self.guess(self.value, feature), -slope)
        # The reverse move would guess from the residuals about the shifted intercept.
        self.shift = (self.value[SCALE] - self.trial[SCALE]) * self.centres[self.cell(self.value)]
        cdef Guess guess = self.guess(self.trial, feature)
        slope = guess.slope if self.climbs else slope
        self.decide(log_guess_density(guess, slope) - self.log_choice_ratio(feature, count))

    cdef double log_choice_ratio(self, int feature, int count) noexcept nogil:
        """Of dropping one of `count` features to adding it; the search compares the models themselves."""
        return 0 if self.climbs else log((1 - ADD_SHARE) / (ADD_SHARE * self.interest[feature] * count))


cdef double log_guess_density(Guess guess, double slope) noexcept nogil:
    return -0.5 * ((slope - guess.slope) / guess.sd) ** 2 - log(guess.sd * sqrt(2 * M_PI))
