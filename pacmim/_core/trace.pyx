"""Writes models to the tables of `Draws`, and reads them back."""

from libc.string cimport memcpy

import numpy as np

from .draws import Draws

from .model.structure cimport Index, Part
from .sizes cimport MAX_DIM, MAX_ENTRIES, MAX_ORDER, MAX_PARTS, MAX_TERMS

cdef enum:
    COUNTS = 4
    SCALAR_WIDTH = 10
    INDEX_WIDTH = 5
    PART_WIDTH = 8


cdef class Trace(Owner):
    @staticmethod
    def blank(Py_ssize_t capacity, int outputs, family_width, background_width, group_width):
        cdef Trace trace = Trace()
        shapes = [
            (1, SCALAR_WIDTH), (1, family_width), (MAX_DIM, INDEX_WIDTH), (MAX_ENTRIES, 2), (MAX_PARTS, PART_WIDTH),
            (MAX_TERMS, outputs), (1, background_width), (1, group_width),
        ]
        tables = [np.empty((capacity * rows, width)) for rows, width in shapes]
        trace.point_at(tables, np.zeros((capacity + 1, COUNTS), np.int64))
        return trace

    @staticmethod
    def of(draws):
        cdef Trace trace = Trace()
        trace.point_at(list(draws.tables().values()), draws.starts)
        trace.length = len(draws)
        return trace

    def draws(self):
        """What has been written."""
        lengths = [self.length, self.length] + [self.starts[self.length * COUNTS + i] for i in range(COUNTS)]
        lengths += [self.length, self.length]
        return Draws(*[table[:length].copy() for table, length in zip(self.tables, lengths)])

    cdef void point_at(self, list tables, starts) except *:
        self.tables, self.family_width = tables, tables[1].shape[1]
        self.scalars, self.family = <double*> self.hold(tables[0], float), <double*> self.hold(tables[1], float)
        self.background, self.background_width = <double*> self.hold(tables[6], float), tables[6].shape[1]
        self.groups, self.group_width = <double*> self.hold(tables[7], float), tables[7].shape[1]
        self.outputs = tables[5].shape[1]
        for i in range(COUNTS):
            self.ragged[i] = <double*> self.hold(tables[2 + i], float)
        self.starts = <long long*> self.hold(starts, np.int64)

    cdef void write(self, const Model* model, const Values* values) noexcept nogil:
        cdef long long* start = self.starts + self.length * COUNTS
        cdef double* row = self.scalars + self.length * SCALAR_WIDTH
        cdef Index index
        cdef const Part* part
        cdef int i, place
        row[0], row[1], row[2], row[3] = model.dim, model.entries, model.parts, model.terms
        for i in range(COUNTS):
            start[COUNTS + i] = start[i] + <long long> row[i]
        memcpy(row + COUNTS, &values.measures, sizeof(Measures))
        memcpy(self.groups + self.length * self.group_width, values.groups, self.group_width * sizeof(double))
        memcpy(self.family + self.length * self.family_width, values.family, self.family_width * sizeof(double))
        row = self.background + self.length * self.background_width
        memcpy(row, values.background, self.background_width * sizeof(double))
        for i in range(model.dim):
            row, index = self.ragged[0] + (start[0] + i) * INDEX_WIDTH, model.index[i]
            row[0], row[1] = index.size, index.is_transformed
            row[2], row[3], row[4] = index.inverse_sd, index.low, index.high
        for i in range(model.entries):
            row = self.ragged[1] + (start[1] + i) * 2
            row[0], row[1] = model.column[i], model.weight[i]
        for i in range(model.parts):
            row = self.ragged[2] + (start[2] + i) * PART_WIDTH
            part = &model.part[i]
            row[0], row[1] = part.order, part.step
            for place in range(MAX_ORDER):
                row[2 + place] = part.member[place] if place < part.order else -1
                row[2 + MAX_ORDER + place] = part.shape[place] if place < part.order else -1
        for i in range(model.terms):
            for place in range(self.outputs):
                self.ragged[3][(start[3] + i) * self.outputs + place] = values.coefficients[place * MAX_TERMS + i]
        self.length += 1

    cdef void read(self, Py_ssize_t draw, Model* model, Values* values) noexcept nogil:
        self.read_link(draw, model, values.coefficients, &values.measures)
        memcpy(values.family, self.family + draw * self.family_width, self.family_width * sizeof(double))
        memcpy(values.groups, self.groups + draw * self.group_width, self.group_width * sizeof(double))
        cdef const double* background = self.background + draw * self.background_width
        memcpy(values.background, background, self.background_width * sizeof(double))

    cdef void read_link(self, Py_ssize_t draw, Model* model, double* coefficients, Measures* measures) noexcept nogil:
        """The model is not yet laid out."""
        cdef const long long* start = self.starts + draw * COUNTS
        cdef double* row = self.scalars + draw * SCALAR_WIDTH
        cdef Part* part
        cdef int i, place, first = 0
        model.dim, model.entries, model.parts = <int> row[0], <int> row[1], <int> row[2]
        memcpy(measures, row + COUNTS, sizeof(Measures))
        for i in range(model.dim):
            row = self.ragged[0] + (start[0] + i) * INDEX_WIDTH
            model.index[i] = Index(first, <int> row[0], row[1] != 0, row[2], row[3], row[4], row[0], 0)
            first += <int> row[0]
        for i in range(model.entries):
            row = self.ragged[1] + (start[1] + i) * 2
            model.column[i], model.weight[i] = <int> row[0], row[1]
        for i in range(model.parts):
            row, part = self.ragged[2] + (start[2] + i) * PART_WIDTH, &model.part[i]
            part.order, part.step = <int> row[0], <int> row[1]
            for place in range(part.order):
                part.member[place], part.shape[place] = <int> row[2 + place], <int> row[2 + MAX_ORDER + place]
        for i in range(start[COUNTS + 3] - start[3]):
            for place in range(self.outputs):
                coefficients[place * MAX_TERMS + i] = self.ragged[3][(start[3] + i) * self.outputs + place]
