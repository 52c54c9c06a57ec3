"""The search's hold on a workspace: it reads the current model, edits it, and keeps copies to go back to."""

from libc.math cimport INFINITY, sqrt
from libc.string cimport memcpy

import numpy as np

from ..numerics.memory cimport Owner
from ..numerics.rng cimport Rng
from ..model.factor cimport Factor
from ..model.output cimport Output
from ..model.rows cimport Rows
from ..model.structure cimport Model, Part, add_index, add_part, copy, find_part, remove_index, remove_part, set_weights
from ..sizes cimport MAX_OUTPUTS, MAX_DIM, MAX_ENTRIES, MAX_ORDER, MAX_PARTS
from ..trace cimport Trace
from ..workspace cimport Workspace
from .score cimport fit_scale, fit_variance, score


cdef class Snapshot(Owner):
    """Good until the rows are next reweighed."""

    cdef Model* model
    cdef double variance[MAX_OUTPUTS]
    cdef readonly double score


cdef class Editor:
    """Edits come between `begin` and `weigh_edits`, and change nothing until `accept`."""

    cdef readonly Workspace space
    cdef public double price  # taken off the score for each term of an interaction
    cdef bint is_valid
    cdef list reshaped

    def __init__(self, Workspace space):
        self.space = space

    @property
    def score(self):
        return self.priced(self.space.current)

    cdef double priced(self, const Model* model):
        cdef int position, terms = 0
        for position in range(model.parts):
            terms += model.part[position].terms * (model.part[position].order > 1)
        return score(self.space, model) - self.price * terms

    @property
    def dim(self):
        return self.space.current.dim

    def index(self, int k):
        """Its columns, the weights that give it variance 1, and whether it is transformed."""
        cdef const Model* model = self.space.current
        entries = range(model.index[k].first, model.index[k].first + model.index[k].size)
        weights = np.array([model.weight[entry] for entry in entries]) * model.index[k].inverse_sd
        return np.array([model.column[entry] for entry in entries]), weights, model.index[k].is_transformed

    def parts(self):
        """The shapes of each part, by its members."""
        cdef const Part* part
        result = {}
        for position in range(self.space.current.parts):
            part = &self.space.current.part[position]
            members = tuple([part.member[place] for place in range(part.order)])
            result[members] = tuple([part.shape[place] for place in range(part.order)])
        return result

    def begin(self):
        self.space.propose()
        self.is_valid, self.reshaped = True, []

    def set_index(self, int k, columns, weights, bint is_transformed):
        """Replaces index k, or adds it if it is one past the last. Columns rise, and fill their blocks."""
        cdef Model* model = self.space.proposal
        cdef int size = len(columns), a
        cdef int positions[MAX_ENTRIES]
        cdef double values[MAX_ENTRIES]
        self.is_valid &= k < MAX_DIM and size <= MAX_ENTRIES
        if not self.is_valid:
            return
        for a, (column, weight) in enumerate(zip(columns.tolist(), weights.tolist())):
            positions[a], values[a] = column, weight
        if k == model.dim:
            add_index(model, is_transformed)
        # Until it is refined, each further weight is taken to cost this much.
        model.index[k].is_transformed, model.index[k].ridge, model.index[k].volume = is_transformed, size, 1 - size
        with nogil:
            self.is_valid = set_weights(model, k, positions, values, size) and self.space.design.standardise(model, k)

    def drop_index(self, int k):
        remove_index(self.space.proposal, k)

    def set_part(self, members, shapes):
        """Adds the part or changes its shapes; drops it if `shapes` is None. After all edits to indices."""
        cdef int member[MAX_ORDER]
        cdef int position = self.find(members, member)
        if shapes is None:
            remove_part(self.space.proposal, position)
            return
        cdef Model* model = self.space.proposal
        cdef Part* part = &model.part[position] if position >= 0 else add_part(model, member, len(members))
        self.is_valid &= part != NULL
        if self.is_valid:
            for place, shape in enumerate(shapes):
                part.shape[place] = shape
            part.origin, part.step = -1, part.step if position >= 0 else self.space.prior.usual_step
            self.reshaped.append(members)

    cdef int find(self, members, int* member) except -2:
        for place, k in enumerate(members):
            member[place] = k
        return find_part(self.space.proposal, member, len(members))

    def weigh_edits(self):
        """The edited model's score, with the best scales for its changed parts."""
        cdef int member[MAX_ORDER]
        cdef int positions[MAX_PARTS]
        cdef int count = len(self.reshaped), i
        if not self.is_valid:
            return -INFINITY
        for i in range(count):
            positions[i] = self.find(self.reshaped[i], member)
        with nogil:
            self.is_valid = self.space.update_proposal()
            for i in range(count * self.is_valid):
                fit_scale(self.space, self.space.proposal, positions[i])
            if self.is_valid and not count:
                self.space.evidence.evaluate(self.space.proposal)
        return self.priced(self.space.proposal) if self.is_valid else -INFINITY

    def accept(self):
        """After `weigh_edits` has given a finite score."""
        self.space.accept()

    def rescale(self, bint parts=False):
        """Fits the noise's variance, and if asked each part's scale."""
        cdef int position
        with nogil:
            for position in range(self.space.current.parts * parts):
                fit_scale(self.space, self.space.current, position)
            self.space.evidence.evaluate(self.space.current)
            fit_variance(self.space)

    def snapshot(self):
        cdef Snapshot saved = Snapshot()
        saved.model, saved.score = self.space.new_model(saved, self.space.current.terms), self.score
        copy_with_gram(self.space, saved.model, self.space.current)
        for c, rows in enumerate(self.space.rows):
            saved.variance[c] = rows.variance
        return saved

    def restore(self, Snapshot saved):
        copy_with_gram(self.space, self.space.current, saved.model)
        for c, rows in enumerate(self.space.rows):
            (<Rows> rows).rescale(saved.variance[c])

    def fit(self, Rng rng=None):
        """Sets the rows' fitted values, and the family's scale, to the current model's: its best, or a draw."""
        with nogil:
            self.space.complete(rng)
        for c in range(self.space.outputs * self.space.family.has_free_scale):
            self.space.family.value[c] = sqrt(self.space.rows[c].variance)

    def laplace_score(self):
        """The score with the family's own likelihood in place of the working regression's."""
        self.fit()
        return self.score + self.space.family.log_likelihood_ratio()

    def fit_other_groups(self):
        """After `fit`, and before `reweigh`: the groups' effects that the evidence does not integrate out."""
        cdef Rows rows
        for rows in self.space.rows:
            for number in range(rows.groupings):
                if number != rows.integrated:
                    rows.update_factor(number, None)

    def integrate(self, int number):
        """Makes this the grouping whose effects the evidence integrates out, and returns the last. Then `reweigh`."""
        cdef Rows rows = self.space.rows[0]
        cdef int last = rows.integrated
        for rows in self.space.rows:
            rows.integrated = number
        return last

    def groups_part(self):
        """After `fit`, outputs by rows: what the groups' effects add to the fitted values. A serial path is not one."""
        cdef Rows rows = self.space.rows[0]
        parts = np.zeros((self.space.outputs, rows.n))
        cdef double[:, ::1] out = parts
        cdef Factor factor
        cdef int c
        for c, rows in enumerate(self.space.rows):
            for factor in rows.factors:
                if type(factor) is Factor:
                    factor.add_effects(1, &out[c, 0])
        return parts

    def reweigh(self):
        """After the rows' targets or precisions have changed."""
        with nogil:
            self.space.reweigh()

    def draw(self, Rng rng=None):
        """The current model with its best coefficients, or random ones, as `Draws`."""
        cdef Trace trace = self.space.blank_trace(1)
        self.fit(rng)
        self.space.measure_evidence()
        self.space.record(trace)
        return trace.draws()


cdef void copy_with_gram(Workspace space, Model* model, const Model* source):
    cdef Output output
    cdef int size = source.terms + 1
    copy(model, source)
    for output in space.evidence.outputs:
        memcpy(model.gram[output.number], source.gram[output.number], size * size * sizeof(double))
        memcpy(
            model.shadows[output.number], source.shadows[output.number],
            size * output.background.size * sizeof(double),
        )
