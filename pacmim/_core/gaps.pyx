"""Moves each incomplete row among its ways of being complete, by a Metropolis step given everything else."""

from dataclasses import replace

import numpy as np

from .model.output cimport Output
from .numerics.vectors cimport dot
from .sizes cimport BLOCK, MAX_OUTPUTS


cdef class Gaps(Owner):
    def __init__(self, Workspace space, ways, start):
        """Writes the ways in `start` to the workspace's columns, so it comes before the workspace is restored."""
        self.space, self.target_power, self.way_array = space, 1, np.array(start, np.intc)
        self.ways, self.count = ways.log_weight.shape
        self.rows, self.way = <int*> self.hold(ways.rows, np.intc), <int*> self.hold(self.way_array, np.intc)
        self.log_weight, self.proposed = <double*> self.hold(ways.log_weight, float), self.integers(BLOCK)
        for table, name in enumerate(("values", "fixed", "background")):
            self.widths[table] = len(getattr(space.columns, name))
            self.filled[table] = <double*> self.hold(getattr(space.columns, name), float)
            self.candidates[table] = <double*> self.hold(getattr(ways.columns, name).T, float)
        pair = replace(space.columns, values=np.zeros((self.widths[0], BLOCK)), fixed=np.zeros((self.widths[1], BLOCK)))
        self.pair, self.links = Design(pair, True), self.doubles(space.outputs * BLOCK)
        self.paired[0], self.paired[1] = <double*> self.hold(pair.values, float), <double*> self.hold(pair.fixed, float)
        for row in range(self.count):
            self.write(row)

    cdef void step(self) noexcept nogil:
        cdef int first
        for first from 0 <= first < self.count by BLOCK // 2:
            self.step_some(first, min(BLOCK // 2, self.count - first))
        self.space.evidence.work += self.count * (100 + 3 * self.widths[0] + self.space.outputs * self.widths[2])

    cdef void step_some(self, int first, int count) noexcept nogil:
        cdef double change[MAX_OUTPUTS]
        cdef const double* smooth
        cdef const double* own
        cdef double* fitted
        cdef double log_ratio
        cdef int j, row, table, a, c
        for j in range(count):
            self.proposed[j] = self.space.rng.below(self.ways)
            for table in range(2):
                for a in range(self.widths[table]):
                    self.paired[table][a * BLOCK + j] = self.candidate(table, first + j, self.way[first + j])[a]
                    self.paired[table][a * BLOCK + count + j] = self.candidate(table, first + j, self.proposed[j])[a]
        self.pair.load_indices(self.space.current, 0, 2 * count)
        for c in range(self.space.outputs):
            own = (<Output> self.space.output[c]).coefficients
            self.pair.curves(self.space.current, own, 2 * count, self.links + c * BLOCK)
            self.pair.add_lines(self.space.current, own, 2 * count, self.links + c * BLOCK)
            self.pair.add_linear(own, 0, 2 * count, self.links + c * BLOCK)
        for j in range(count):
            row = first + j
            for c in range(self.space.outputs):
                smooth = (<Output> self.space.output[c]).background.coefficients
                change[c] = self.links[c * BLOCK + count + j] - self.links[c * BLOCK + j]
                change[c] += dot(smooth, self.candidate(2, row, self.proposed[j]), self.widths[2])
                change[c] -= dot(smooth, self.candidate(2, row, self.way[row]), self.widths[2])
            log_ratio = self.space.family.row_gain(self.rows[row], change) * self.target_power
            log_ratio += self.log_weight[self.proposed[j] * self.count + row]
            if self.space.rng.accepts(log_ratio - self.log_weight[self.way[row] * self.count + row]):
                self.way[row] = self.proposed[j]
                self.write(row)
                for c in range(self.space.outputs):
                    fitted = (<Output> self.space.output[c]).rows.fitted
                    fitted[self.rows[row]] += change[c]
                    (<Output> self.space.output[c]).background.has_gram = False

    cdef const double* candidate(self, int table, int row, int way) noexcept nogil:
        return self.candidates[table] + (<Py_ssize_t> way * self.count + row) * self.widths[table]

    cdef void write(self, int row) noexcept nogil:
        cdef const double* source
        cdef int table, a
        for table in range(3):
            source = self.candidate(table, row, self.way[row])
            for a in range(self.widths[table]):
                self.filled[table][a * self.space.design.n + self.rows[row]] = source[a]
