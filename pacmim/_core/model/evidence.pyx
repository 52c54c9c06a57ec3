"""The density of the response under a model: the product over the columns of the predictor, which share the model."""

from libc.math cimport INFINITY, exp, log

import numpy as np

from ..sizes cimport BLOCK, MAX_OPEN, MAX_TERMS
from ..numerics.vectors cimport fill


cdef class Evidence(Owner):
    def __init__(self, Design design, Prior prior, list outputs, stop):
        cdef double* products = self.doubles((MAX_TERMS + 4) ** 2)
        cdef Output output
        self.design, self.prior, self.outputs, self.count = design, prior, outputs, len(outputs)
        self.stop, self.block = <int*> self.hold(stop, np.intc), self.doubles((MAX_TERMS + MAX_OPEN + 1) * BLOCK)
        for output in outputs:
            self.output[output.number] = <void*> output
            output.stop, output.work, output.block, output.products = self.stop, &self.work, self.block, products

    def is_stopped(self):
        return bool(self.stop[0])

    cdef bint update_gram(self, Model* model, const Model* source) noexcept nogil:
        """False if the model has too many terms."""
        cdef int c
        if not self.design.lay_out(model):
            return False
        for c in range(self.count):
            (<Output> self.output[c]).update_gram(model, source)
        return not self.stop[0]

    cdef double evaluate(self, Model* model) noexcept nogil:
        """Sets the model's log evidence and log prior, and returns their sum."""
        cdef int c
        model.log_evidence, model.log_prior = 0, self.prior.log_density(model)
        for c in range(self.count):
            model.log_evidence += (<Output> self.output[c]).factorise(model, -1)
        return model.log_evidence + model.log_prior

    cdef double sum_out_scale(self, const Model* model, int position) noexcept nogil:
        """Log evidence plus log prior, summed over the steps of one part's scale."""
        cdef const double* scale_probs = self.prior.scale_probs_of(model, &model.part[position])
        cdef double best = -INFINITY, total = 0
        cdef int c, step
        fill(self.scale_evidence, 0, STEPS)
        for c in range(self.count):
            if not (<Output> self.output[c]).add_ladder(model, position, self.scale_evidence):
                return -INFINITY
        for step in range(STEPS):
            best = max(best, self.scale_evidence[step])
        for step in range(STEPS):
            self.scale_weights[step] = scale_probs[step] * exp(self.scale_evidence[step] - best)
            total += self.scale_weights[step]
        return best + log(total / scale_probs[model.part[position].step]) + self.prior.log_density(model)

    cdef void set_step(self, Model* model, int position, int step) noexcept nogil:
        """After `sum_out_scale` on this part."""
        model.part[position].step = step
        model.log_evidence, model.log_prior = self.scale_evidence[step], self.prior.log_density(model)
