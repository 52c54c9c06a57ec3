"""The Gauss-Newton approximation of the log evidence in some opened weights, which may be 0 now."""

from ..numerics.linalg cimport add_products, add_row_products, solve_rows, subtract_cross_products
from ..model.structure cimport Index, set_weights
from ..sizes cimport BLOCK, MAX_DIM, MAX_TERMS
from ..numerics.vectors cimport add, affine, dot, fill, product


cdef class Linearisation(Owner):
    def __init__(self, Evidence evidence):
        self.evidence = evidence
        for c in range(evidence.count):
            self.cross[c] = self.doubles(MAX_OPEN * (MAX_TERMS + 1 + MAX_OPEN))
        self.coefficients, self.slope = self.doubles(MAX_TERMS), self.doubles(BLOCK)

    cdef void close(self) noexcept nogil:
        self.items = self.count = 0

    cdef bint open(self, int k, int block) noexcept nogil:
        """In rising order of index and block, and with all of an index's own blocks. False if there is no room."""
        cdef int width = self.evidence.prior.width(block), column
        if self.count + width > MAX_OPEN:
            return False
        self.item[self.items] = Item(k, block, self.count, width, False)
        self.items += 1
        for column in range(self.evidence.prior.block_start[block], self.evidence.prior.block_start[block + 1]):
            self.column[self.count], self.owner[self.count] = column, k
            self.count += 1
        return True

    cdef void read_weights(self, const Model* model) noexcept nogil:
        cdef const Index* index
        cdef Item* item
        cdef int i, a, entry = 0
        for i in range(self.items):
            item = &self.item[i]
            index = &model.index[item.index]
            entry = max(entry, index.first)
            item.is_in = entry < index.first + index.size and model.column[entry] == self.column[item.first]
            for a in range(item.first, item.first + item.width):
                self.weight[a] = model.weight[entry] if item.is_in else 0
                entry += item.is_in

    cdef void compute(self, const Model* model) noexcept nogil:
        """For the model that was evaluated last."""
        cdef int a, b
        self.read_weights(model)
        self.stride = model.terms + 1 + self.count
        self.information = self.cross[0] + model.terms + 1
        fill(self.pull, 0, self.count)
        for a in range(self.evidence.count):
            self.add_output(model, <Output> self.evidence.output[a])
        if self.evidence.design.reference != self.evidence.design.values:
            self.rescale_normals(model)
        for a in range(self.count):
            for b in range(a):
                self.information[b * self.stride + a] = self.information[a * self.stride + b]
        for a in range(self.count):
            self.pull[a] += dot(self.information + a * self.stride, self.weight, self.count)

    cdef void add_output(self, const Model* model, Output output) noexcept nogil:
        cdef double* cross = self.cross[output.number]
        cdef double* row
        cdef int terms = model.terms, a
        output.solve_coefficients(model, None, self.coefficients)
        self.pass_over_rows(model, output)
        self.cast_shadows(model, output)
        for a in range(self.count):
            row = cross + a * self.stride
            affine(row, 1 / output.rows.variance, row, 0, terms + 2 + a)
            self.pull[a] += row[terms] - dot(row, self.coefficients, terms)
            product(row, 1, row, output.deviation, terms)
        # What the link's coefficients can mimic says nothing about the weights.
        solve_rows(output.factor, terms, cross, self.count, self.stride)
        add_row_products(-1, cross, self.count, terms, self.stride, cross + terms + 1, self.stride)
        for a in range(self.count if output.number else 0):
            add(self.information + a * self.stride, 1, cross + a * self.stride + terms + 1, a + 1)
        self.evidence.work += 3000 + self.count * (0.05 * terms * self.stride + 0.5 * self.count * self.count)

    cdef void rescale_normals(self, const Model* model) noexcept nogil:
        """Imputed rows leave an index's variance a little off 1, but its weights must lie on their plane."""
        cdef double levels[MAX_DIM]
        cdef int a
        fill(levels, 0, model.dim)
        for a in range(self.count):
            levels[self.owner[a]] += self.normal[a] * self.weight[a]
        for a in range(self.count):
            self.normal[a] /= levels[self.owner[a]]

    cdef void pass_over_rows(self, const Model* model, Output output) noexcept nogil:
        """Inner products of the fit's derivative in each weight with the terms, the response and each other."""
        cdef double* block = self.evidence.block
        cdef const double* values
        cdef Py_ssize_t n = output.rows.n, start
        cdef int terms = model.terms, rows, position, a, k
        cdef double scale
        fill(self.cross[output.number], 0, self.count * self.stride)
        fill(self.normal, 0, self.count)
        output.background.begin_pass(self.count)
        self.evidence.work += n * (1.2 * terms + self.count * (0.8 + 0.035 * (self.stride + terms)))
        for start from 0 <= start < n by BLOCK:
            if self.evidence.stop[0]:
                return
            rows = min(BLOCK, n - start)
            self.evidence.design.load_indices(model, start, rows)
            for a in range(self.count):
                k = self.owner[a]
                if a == 0 or k != self.owner[a - 1]:
                    self.evidence.design.slope(model, k, self.coefficients, rows, self.slope)
                values = self.evidence.design.column(self.column[a], model.index[k].is_transformed) + start
                scale = model.index[k].inverse_sd
                product(block + (terms + 1 + a) * BLOCK, scale, values, self.slope, rows)
                self.normal[a] += scale / n * dot(values, self.evidence.design.z + k * BLOCK, rows)
            self.evidence.design.fill_fixed(start, rows, block)
            for position in range(model.parts):
                a = model.part[position].first
                self.evidence.design.fill_part(model, &model.part[position], -1, rows, block + a * BLOCK)
            output.rows.fill_target(start, rows, block + terms * BLOCK)
            output.rows.whiten(block, self.stride, start, rows)
            add_products(block, terms + 1, self.stride, rows, self.cross[output.number])
            output.background.pass_over(block + (terms + 1) * BLOCK, self.count, start, rows)

    cdef void cast_shadows(self, const Model* model, Output output) noexcept nogil:
        cdef const double* shadows = output.background.shadows
        cdef double* cross = self.cross[output.number]
        cdef int width = output.background.size, size = model.terms + 1
        self.evidence.work += output.background.end_pass(self.count)
        subtract_cross_products(shadows, self.count, model.shadows[output.number], size, width, cross, self.stride)
        subtract_cross_products(shadows, self.count, shadows, self.count, width, cross + size, self.stride)

    cdef bint write_weights(self, Model* model, const bint* is_in, const double* weights) noexcept nogil:
        """Gives each opened index the items marked `is_in`, with these weights. False if that is no valid model."""
        cdef int columns[MAX_OPEN]
        cdef double chosen[MAX_OPEN]
        cdef const Item* item
        cdef int i, a, size = 0
        for i in range(self.items):
            item = &self.item[i]
            for a in range(item.first, item.first + item.width * is_in[i]):
                columns[size], chosen[size] = self.column[a], weights[a]
                size += 1
            if i + 1 == self.items or self.item[i + 1].index != item.index:
                if not set_weights(model, item.index, columns, chosen, size):
                    return False
                if not self.evidence.design.standardise(model, item.index):
                    return False
                size = 0
        return True
