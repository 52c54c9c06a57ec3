"""Moves of K coefficients that are uniform on the ball sum w |beta| <= radius.

The `idle` ones, whose functions touch no row, are integrated out and drawn again afterwards. That leaves the
others a density proportional to (radius - their norm)^idle.

`jump` changes the model and all coefficients at once. It writes that density as a Laplace one of rate K w / radius
times a correction, and the Laplace as a Gaussian whose variance has a latent Exp(1) factor. Given the latent
factors the Gaussian part integrates exactly, so only the correction stands between two models' evidences.
"""

import numpy as np

from libc.math cimport INFINITY, NAN, copysign, fabs, lgamma, log, log1p, sqrt
from scipy.linalg.cython_blas cimport daxpy, dtrsv
from scipy.linalg.cython_lapack cimport dpotrf

from .point cimport Target


cdef class CoefficientWalker(Walker):
    def __init__(self, Target target, double lam, generator):
        super().__init__(target, lam, generator)
        self.slope, self.latent, self.scale, self.shift = np.empty((4, target.max_terms))
        self.factor = np.empty(target.max_terms * target.max_terms)

    cdef double used_norm(self, Point point) noexcept nogil:
        cdef int slot
        cdef double norm = 0
        for slot in range(point.touched):
            norm += point.weights[point.touching[slot]] * fabs(point.beta[point.touching[slot]])
        return norm

    cdef void refill(self) noexcept nogil:
        """Draw the idle coefficients, uniformly on what the others leave of the ball."""
        cdef int k, slot = 0
        cdef double total = self.rng.exponential()
        for k in range(self.current.terms):
            if slot < self.current.touched and self.current.touching[slot] == k:
                self.latent[k] = 0
                slot += 1
            else:
                self.latent[k] = self.rng.exponential()
                total += self.latent[k]
        cdef double size, unit = (self.target.radius - self.used_norm(self.current)) / total
        for k in range(self.current.terms):
            if self.latent[k]:
                size = unit * self.latent[k] / self.current.weights[k]
                self.current.beta[k] = copysign(size, self.rng.uniform() - 0.5)

    cdef double slice_line(
        self, double curvature, double slope, double low, double high, double start, int idle
    ) noexcept nogil:
        """Slice-sample x in (low, high), where n R_n changes by curvature t^2 - 2 slope t at x = start + t.

        The prior is (high - |x|)^idle. Returns t.
        """
        cdef double x, t, log_ratio, edge = high, floor = -self.rng.exponential()
        for _ in range(200):  # by then the interval has shrunk to the start
            x = low + (high - low) * self.rng.uniform()
            t = x - start
            log_ratio = self.lam / self.target.n * t * (2 * slope - curvature * t)
            if idle:
                log_ratio += idle * log((edge - fabs(x)) / (edge - fabs(start)))
            if log_ratio > floor:
                return t
            low, high = (x, high) if t < 0 else (low, x)
        return 0

    cdef void nudge(self, int slot, double change) noexcept nogil:
        cdef int one = 1, count = self.current.touched
        cdef double opposite = -change
        self.current.beta[self.current.touching[slot]] += change
        daxpy(&count, &opposite, &self.current.gram[slot * (count + 1)], &one, &self.slope[0], &one)

    cdef void update_coordinates(self) noexcept nogil:
        cdef int slot, count = self.current.touched
        cdef double beta, weight, reach, change, free = self.target.radius - self.used_norm(self.current)
        for slot in range(count):
            beta = self.current.beta[self.current.touching[slot]]
            weight = self.current.weights[self.current.touching[slot]]
            reach = fabs(beta) + max(free, 0) / weight
            change = self.slice_line(
                self.current.gram[slot * (count + 2)], self.slope[slot], -reach, reach, beta, self.current.terms - count
            )
            self.nudge(slot, change)
            free -= weight * (fabs(beta + change) - fabs(beta))

    cdef void update_pairs(self) noexcept nogil:
        """Pass norm from one coefficient to another, which still moves when the data press on the ball's surface."""
        cdef int a, b, count = self.current.touched
        cdef double beta_a, beta_b, unit_a, unit_b, curvature, slope, t
        for a in range(count):
            b = self.rng.below(count)
            if a == b:
                continue
            beta_a, beta_b = self.current.beta[self.current.touching[a]], self.current.beta[self.current.touching[b]]
            unit_a = copysign(1 / self.current.weights[self.current.touching[a]], beta_a)
            unit_b = copysign(1 / self.current.weights[self.current.touching[b]], beta_b)
            curvature = (
                unit_a * unit_a * self.current.gram[a * (count + 2)]
                + unit_b * unit_b * self.current.gram[b * (count + 2)]
                - 2 * unit_a * unit_b * self.current.gram[a * (count + 1) + b]
            )
            slope = unit_a * self.slope[a] - unit_b * self.slope[b]
            t = self.slice_line(curvature, slope, -beta_a / unit_a, beta_b / unit_b, 0, 0)
            self.nudge(a, unit_a * t)
            self.nudge(b, -unit_b * t)

    cdef void update_coefficients(self) noexcept nogil:
        self.current.summarise()
        cdef int a, b, count = self.current.touched
        for a in range(count):  # slope = Phi'(y - Phi beta)
            self.slope[a] = self.current.gram[a * (count + 1) + count]
            for b in range(count):
                self.slope[a] -= self.current.gram[a * (count + 1) + b] * self.current.beta[self.current.touching[b]]
        for _ in range(3):
            self.update_coordinates()
            self.update_pairs()
        self.refill()
        self.current.measure()

    cdef void draw_latent(self) noexcept nogil:
        """Given a coefficient the factor's inverse is inverse Gaussian (Michael, Schucany and Haas's method)."""
        cdef int slot, k
        cdef double half, chi, root
        for slot in range(self.proposal.touched):
            self.latent[self.proposal.touching[slot]] = self.rng.exponential()
        for slot in range(self.current.touched):
            k = self.current.touching[slot]
            half = self.current.terms * self.current.weights[k] * fabs(self.current.beta[k]) / self.target.radius / 2
            chi = self.rng.normal()
            chi *= chi / 4
            root = half + chi + sqrt(chi * (chi + 2 * half))
            self.latent[k] = root if self.rng.uniform() * (root + half) < root else half * half / root

    cdef double log_evidence(self, Point point) noexcept nogil:
        """Of the Gaussian part, up to a constant. Leaves beta = scale factor'^-1 (shift + N(0, I)) as its posterior."""
        cdef int a, b, k, info = 0, one = 1, count = point.touched
        cdef double total = 0, precision = 2 * self.lam / self.target.n
        if count == 0:
            return 0
        for a in range(count):
            k = point.touching[a]
            self.scale[a] = sqrt(2 * self.latent[k]) * self.target.radius / (point.terms * point.weights[k])
        for a in range(count):
            self.shift[a] = precision * self.scale[a] * point.gram[a * (count + 1) + count]
            for b in range(a, count):
                self.factor[a * count + b] = precision * self.scale[a] * self.scale[b] * point.gram[a * (count + 1) + b]
            self.factor[a * count + a] += 1
        # factor factor' = I + precision S Phi'Phi S, and shift = factor^-1 precision S Phi'y
        dpotrf("L", &count, &self.factor[0], &count, &info)
        if info:
            return NAN
        dtrsv("L", "N", "N", &count, &self.factor[0], &count, &self.shift[0], &one)
        for a in range(count):
            total += self.shift[a] * self.shift[a] / 2 - log(self.factor[a * count + a])
        return total

    cdef double log_correction(self, Point point) noexcept nogil:
        """The ball's marginal density of the touched coefficients, over their Laplace density."""
        cdef int terms = point.terms, idle = point.terms - point.touched
        cdef double used = self.used_norm(point) / self.target.radius
        if not used < 1:
            return -INFINITY
        return lgamma(terms + 1) - lgamma(idle + 1) - point.touched * log(terms) + idle * log1p(-used) + terms * used

    cdef void jump(self, double log_ratio) noexcept nogil:
        """Give the proposal new coefficients and decide on it; `log_ratio` is that of its change to W and the level."""
        if not log_ratio > -INFINITY:
            return
        self.current.summarise()
        self.proposal.summarise()
        self.draw_latent()
        log_ratio -= self.log_evidence(self.current) + self.log_correction(self.current) + self.current.log_mass()
        log_ratio += self.log_evidence(self.proposal)
        cdef int slot, one = 1, count = self.proposal.touched
        for slot in range(count):
            self.shift[slot] += self.rng.normal()
        if count:
            dtrsv("L", "T", "N", &count, &self.factor[0], &count, &self.shift[0], &one)
        for slot in range(count):
            self.proposal.beta[self.proposal.touching[slot]] = self.scale[slot] * self.shift[slot]
        if self.rng.accepts(log_ratio + self.log_correction(self.proposal) + self.proposal.log_mass()):
            self.current.adopt(self.proposal)
            self.refill()
            self.current.measure()
