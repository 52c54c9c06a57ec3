"""Switches a linearisation's items in and out of their indices, knowing the approximate odds of each switch.

The weights v of index k get the prior N(0, 1 / ridge[k]), and a stiff spring holds them to normal . v = 1. The table
is the precision bordered by the pull, with the items that are in swept (Goodnight, 1979).
"""

from libc.math cimport INFINITY, fabs, log

from .linearise cimport Item
from ..numerics.vectors cimport add, affine, fill


cdef class SupportOdds(Owner):
    def __init__(self, Linearisation linear):
        self.linear = linear
        self.table, self.corner = self.doubles((MAX_OPEN + 1) ** 2), self.doubles((MAX_OPEN + 1) ** 2)

    cdef void prepare(self, const double* ridge) noexcept nogil:
        """Starts from the items that are in the linearised model."""
        cdef int count = self.linear.count, size = count + 1, a, b, k
        cdef const double* normal = self.linear.normal
        cdef double stiffness[MAX_DIM]
        cdef double* row
        self.ridge = ridge
        fill(stiffness, 0, MAX_DIM)
        for a in range(count):
            k = self.linear.owner[a]
            stiffness[k] += 30 * self.linear.weight[a] ** 2 * (
                fabs(self.linear.information[a * (self.linear.stride + 1)]) + 10 * ridge[k]
            )
            self.blocks[k] = 0
        for a in range(count):
            k, row = self.linear.owner[a], self.table + a * size
            affine(row, 1, self.linear.information + a * self.linear.stride, 0, count)
            for b in range(count):
                if self.linear.owner[b] == k:
                    row[b] += stiffness[k] * normal[a] * normal[b]
            row[a] += ridge[k]
            row[count] = self.linear.pull[a] + stiffness[k] * normal[a]
        for a in range(self.linear.items):
            self.is_in[a] = False
            if self.linear.item[a].is_in:
                self.flip(a)

    cdef double log_odds(self, int i) noexcept nogil:
        """Of the support with item i switched, against the present one."""
        cdef const Item* item = &self.linear.item[i]
        cdef int width = item.width, size = self.linear.count + 1, change = -1 if self.is_in[i] else 1, a, b
        cdef int blocks = self.blocks[item.index], role = self.linear.evidence.prior.role_of[item.block]
        cdef double* row
        cdef double odds
        if blocks + change == 0:
            return -INFINITY
        odds = (
            self.linear.evidence.prior.log_support(item.index, role, blocks + change)
            - self.linear.evidence.prior.log_support(item.index, role, blocks)
            + 0.5 * change * width * log(self.ridge[item.index])
        )
        for a in range(width):
            for b in range(width):
                self.corner[a * (width + 1) + b] = self.table[(item.first + a) * size + item.first + b]
            self.corner[a * (width + 1) + width] = self.table[(item.first + a + 1) * size - 1]
        for a in range(width):  # a pivot is negative where its weight is in, so one formula serves both ways
            row = self.corner + a * (width + 1)
            odds += 0.5 * (row[width] * row[width] / row[a] - log(fabs(row[a])))
            for b in range(a + 1, width):
                add(self.corner + b * (width + 1), -row[b] / row[a], row, width + 1)
        return odds

    cdef void flip(self, int i) noexcept nogil:
        cdef const Item* item = &self.linear.item[i]
        cdef int size = self.linear.count + 1, a, b
        cdef double* row
        cdef double inverse, share
        for a in range(item.first, item.first + item.width):
            row = self.table + a * size
            inverse = 1 / row[a]
            for b in range(size - 1):
                if b != a:
                    share = row[b] * inverse
                    add(self.table + b * size, -share, row, size)
                    self.table[b * size + a] = share
            affine(row, inverse, row, 0, size)
            row[a] = -inverse
        self.blocks[item.index] += -1 if self.is_in[i] else 1
        self.is_in[i] = not self.is_in[i]

    cdef double determined(self, int k) noexcept nogil:
        """How many of index k's weights the data, rather than the prior, settle (MacKay, 1992)."""
        cdef const Item* item
        cdef double count = 0
        cdef int i, a
        for i in range(self.linear.items):
            item = &self.linear.item[i]
            if item.index == k and self.is_in[i]:
                for a in range(item.first, item.first + item.width):
                    count += 1 + self.ridge[k] * self.table[a * (self.linear.count + 2)]
        return count
