"""Noise whose log standard deviation is a sparse sum of bounded features of the columns.

With t = x / sqrt(4 + x^2) for column j, on its log scale if it is skewed, feature 2j is 2.4 t and feature 2j + 1 is
5.5 t^2 - 0.87. On a Gaussian column both have about mean 0 and variance 1. The sum s is then
bounded, as s / sqrt(1 + (s / BOUND)^2): otherwise a few precise rows could draw the whole link to themselves.
Beside a background, a multiple of its level is added, so that the noise may grow with the response.

A *wide* model has a larger bound, and each column's two features are followed by smooth steps at evenly spaced places.
"""

from libc.math cimport M_PI, log

import numpy as np

from ..sizes cimport BLOCK
from ..numerics.vectors cimport add, affine, inverse_hypot, product

cdef double BOUND = 1, WIDE_BOUND = 4
cdef double STEP_SPACING = 0.3, STEP_WIDTH = 0.15, STEP_HEIGHT = 2
cdef double SLOPE_SD = 0.4
cdef double GROWTH_SD = 0.5, BEND_SD = 0.2
cdef double FURTHER = 0.3  # the prior probability of one more feature, against one fewer


cdef void fill_feature(
    Design design, int feature, bint is_wide, Py_ssize_t start, int rows, double* out
) noexcept nogil:
    cdef int kinds = features_of_a_column(is_wide), kind = feature % kinds
    cdef const double* x = design.column(feature // kinds, True) + start
    cdef double past[BLOCK]
    if kind > 1:
        affine(past, 1, x, -STEP_SPACING * (kind - 2 - STEPS // 2), rows)
        inverse_hypot(out, past, STEP_WIDTH, rows)
        product(out, STEP_HEIGHT, out, past, rows)
        return
    inverse_hypot(out, x, 2, rows)
    product(out, 2.4, out, x, rows)
    if kind:
        product(out, 5.5 / 2.4**2, out, out, rows)
        affine(out, 1, out, -0.87, rows)


cdef void fill_log_sd(
    Design design, const double* model, bint is_wide, Py_ssize_t start, int rows, double* out
) noexcept nogil:
    cdef double feature[BLOCK]
    cdef double bound = WIDE_BOUND if is_wide else BOUND
    cdef int slot
    affine(out, 0, design.fixed_values + start, 0, rows)
    for slot in range(1, 1 + <int> model[0]):
        fill_feature(design, <int> model[slot], is_wide, start, rows, feature)
        add(out, model[slot + MAX_FEATURES], feature, rows)
    inverse_hypot(feature, out, bound, rows)
    product(out, bound, out, feature, rows)
    for slot in range(LEVELS if design.level else 0):
        add(out, model[GROWTH + slot], design.level + slot * design.n + start, rows)


cdef double log_slope_density(double slope) noexcept nogil:
    return -0.5 * ((slope / SLOPE_SD) ** 2 + log(2 * M_PI * SLOPE_SD**2))


cdef double log_variance_prior(const double* model, int features) noexcept nogil:
    """A geometric number of features, a uniform set of them, and Gaussian slopes."""
    cdef double result = -0.5 * ((model[<int> GROWTH] / GROWTH_SD) ** 2 + (model[GROWTH + 1] / BEND_SD) ** 2)
    cdef int slot
    for slot in range(1, 1 + <int> model[0]):
        result += log(FURTHER * slot / (features + 1 - slot)) + log_slope_density(model[slot + MAX_FEATURES])
    return result


def active_columns(models, is_wide):
    """Draws by slots: the column of each active feature, and -1 in the unused slots."""
    is_active = np.arange(MAX_FEATURES) < models[:, :1]
    return np.where(is_active, models[:, 1:1 + MAX_FEATURES] // features_of_a_column(is_wide), -1).astype(int)


def log_sd(models, columns, is_wide):
    """Draws by rows, from the transformed columns and then the levels (p + 2, rows)."""
    result, bound = np.zeros((len(models), columns.shape[1])), WIDE_BOUND if is_wide else BOUND
    for slot, column in enumerate(active_columns(models, is_wide).T, 1):
        draws = np.flatnonzero(column >= 0)
        x, kind = columns[column[draws]], models[draws, slot, None] % features_of_a_column(is_wide)
        t = x / np.hypot(2, x)
        feature = np.where(kind, 5.5 * t * t - 0.87, 2.4 * t)
        if is_wide:
            past = x - STEP_SPACING * (kind - 2 - STEPS // 2)
            feature = np.where(kind > 1, STEP_HEIGHT * past / np.hypot(STEP_WIDTH, past), feature)
        result[draws] += models[draws, slot + MAX_FEATURES, None] * feature
    return bound * result / np.hypot(bound, result) + models[:, GROWTH:] @ columns[len(columns) - LEVELS:]
