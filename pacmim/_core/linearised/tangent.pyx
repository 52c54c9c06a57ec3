"""The Gaussian of a linearisation on one choice of supports, with each index held to its plane normal . v = 1.

It is kept in the coordinates L'v, where L L' is the precision: there it is a standard normal, confined to planes.
"""

from libc.math cimport INFINITY, M_PI, log, sqrt

from ..numerics.linalg cimport cholesky, log_diagonal, solve, solve_transposed
from .linearise cimport Item
from ..numerics.vectors cimport add, affine, dot, fill


cdef class Tangent(Owner):
    def __init__(self, Linearisation linear):
        self.linear = linear
        self.factor, self.normals = self.doubles(MAX_OPEN**2), self.doubles(MAX_DIM * MAX_OPEN)

    cdef bint prepare(self, const bint* is_in, const double* ridge) noexcept nogil:
        """For the items marked `is_in`, where the weights of index k have the prior N(0, 1 / ridge[k])."""
        cdef const Item* item
        cdef const double* source
        cdef int size = 0, i, a, b
        self.planes = 0
        for i in range(self.linear.items):
            item = &self.linear.item[i]
            if i == 0 or item.index != self.linear.item[i - 1].index:
                self.plane_start[self.planes] = size
                self.planes += 1
            for a in range(item.first, item.first + item.width * is_in[i]):
                self.chosen[size] = a
                size += 1
        self.size = self.plane_start[self.planes] = size
        for a in range(size):
            source = self.linear.information + self.chosen[a] * self.linear.stride
            for b in range(a + 1):
                self.factor[a * size + b] = source[self.chosen[b]]
            self.factor[a * (size + 1)] += ridge[self.linear.owner[self.chosen[a]]]
            self.mode[a] = self.linear.pull[self.chosen[a]]
        if not cholesky(self.factor, size):
            return False
        solve(self.factor, size, self.mode)
        self.confine()
        self.whiten(self.linear.weight, self.present)
        return True

    cdef void confine(self) noexcept nogil:
        """Makes the planes' normals orthonormal, and moves the mode on to the planes."""
        cdef double levels[MAX_DIM]
        cdef double* normal
        cdef double overlap, length
        cdef int size = self.size, plane, earlier, first, a
        for plane in range(self.planes):
            normal, first, levels[plane] = self.normals + plane * size, self.plane_start[plane], 1
            fill(normal, 0, size)
            for a in range(first, self.plane_start[plane + 1]):
                normal[a] = self.linear.normal[self.chosen[a]]
            solve(self.factor, size, normal)
            for earlier in range(plane):
                overlap = dot(normal, self.normals + earlier * size, size)
                add(normal, -overlap, self.normals + earlier * size, size)
                levels[plane] -= overlap * levels[earlier]
            length = sqrt(dot(normal, normal, size))
            affine(normal, 1 / length, normal, 0, size)
            levels[plane] /= length
            add(self.mode, levels[plane] - dot(normal, self.mode, size), normal, size)
            self.log_height[plane] = log(length) + log_diagonal(
                self.factor + first * (size + 1), size, self.plane_start[plane + 1] - first
            )

    cdef void whiten(self, const double* weights, double* out) noexcept nogil:
        """out = L'v - mode, from all the opened weights."""
        cdef int a
        affine(out, -1, self.mode, 0, self.size)
        for a in range(self.size):
            add(out, weights[self.chosen[a]], self.factor + a * self.size, a + 1)

    cdef void draw(self, Rng rng, double boldness, double* weights) noexcept nogil:
        """A Crank-Nicolson step, which at boldness 1 forgets the present weights. No noise without `rng`."""
        cdef double point[MAX_OPEN]
        cdef int size = self.size, a
        for a in range(size):
            point[a] = 0 if rng is None else boldness * rng.normal()
        for a in range(self.planes):
            add(point, -dot(point, self.normals + a * size, size), self.normals + a * size, size)
        add(point, 1, self.mode, size)
        add(point, sqrt(1 - boldness * boldness), self.present, size)
        solve_transposed(self.factor, size, point)
        fill(weights, 0, self.linear.count)
        for a in range(size):
            weights[self.chosen[a]] = point[a]

    cdef double log_density(self, const double* weights, double boldness) noexcept nogil:
        """On the unit spheres, of `draw` giving these directions. Projecting v to its sphere has Jacobian |v|^size."""
        cdef double on_plane[MAX_OPEN]
        cdef double point[MAX_OPEN]
        cdef double result = -(self.size - self.planes) * log(sqrt(2 * M_PI) * boldness), level, squares
        cdef int plane, first, end, a
        for plane in range(self.planes):
            first, end, level, squares = self.plane_start[plane], self.plane_start[plane + 1], 0, 0
            for a in range(first, end):
                level += self.linear.normal[self.chosen[a]] * weights[self.chosen[a]]
                squares += weights[self.chosen[a]] ** 2
            if not level > 0:
                return -INFINITY
            for a in range(first, end):
                on_plane[self.chosen[a]] = weights[self.chosen[a]] / level
            result += self.log_height[plane] + (end - first) * log(sqrt(squares) / level)
        self.whiten(on_plane, point)
        add(point, -sqrt(1 - boldness * boldness), self.present, self.size)
        return result - 0.5 * dot(point, point, self.size) / (boldness * boldness)

    cdef double distance_to_mode(self) noexcept nogil:
        """Squared, in standard deviations."""
        return dot(self.present, self.present, self.size)
