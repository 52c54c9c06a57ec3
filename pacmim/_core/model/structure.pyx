"""The structure of one model, and the edits that moves make to it."""

from libc.math cimport sqrt
from libc.string cimport memcmp, memcpy, memmove


cdef void clear(Model* model, int fixed) noexcept nogil:
    model.dim = model.parts = model.entries = 0
    model.fixed = model.terms = fixed


cdef void copy(Model* model, const Model* source) noexcept nogil:
    """All but the Gram matrix and the shadows, in which the copy's parts then know their places."""
    cdef int position
    model.dim, model.parts, model.entries = source.dim, source.parts, source.entries
    model.fixed, model.terms = source.fixed, source.terms
    model.log_evidence, model.log_prior = source.log_evidence, source.log_prior
    memcpy(model.index, source.index, source.dim * sizeof(Index))
    memcpy(model.part, source.part, source.parts * sizeof(Part))
    memcpy(model.column, source.column, source.entries * sizeof(int))
    memcpy(model.weight, source.weight, source.entries * sizeof(double))
    for position in range(model.parts):
        model.part[position].origin = model.part[position].first


cdef void add_index(Model* model, bint is_transformed) noexcept nogil:
    """With no entries and no parts yet."""
    model.index[model.dim] = Index(model.entries, 0, is_transformed, 1, 0, 0, 1, 0)
    model.dim += 1


cdef bint set_weights(Model* model, int k, const int* columns, const double* weights, int size) noexcept nogil:
    """Scales them to length 1. False if there is no room."""
    cdef Index* index = &model.index[k]
    cdef int growth = size - index.size, end = index.first + index.size, i
    cdef double squares = 0
    if model.entries + growth > MAX_ENTRIES:
        return False
    memmove(model.column + end + growth, model.column + end, (model.entries - end) * sizeof(int))
    memmove(model.weight + end + growth, model.weight + end, (model.entries - end) * sizeof(double))
    for i in range(size):
        squares += weights[i] * weights[i]
    for i in range(size):
        model.column[index.first + i], model.weight[index.first + i] = columns[i], weights[i] / sqrt(squares)
    for i in range(k + 1, model.dim):
        model.index[i].first += growth
    index.size, model.entries = size, model.entries + growth
    touch(model, k)
    return True


cdef void touch(Model* model, int k) noexcept nogil:
    """Marks the parts that depend on index k as changed."""
    cdef int position
    for position in range(model.parts):
        if place_in(&model.part[position], k) >= 0:
            model.part[position].origin = -1


cdef void remove_index(Model* model, int k) noexcept nogil:
    """With its parts."""
    cdef int position, i
    set_weights(model, k, NULL, NULL, 0)
    for position in reversed(range(model.parts)):
        if place_in(&model.part[position], k) >= 0:
            remove_part(model, position)
    for position in range(model.parts):
        for i in range(model.part[position].order):
            model.part[position].member[i] -= model.part[position].member[i] > k
    model.dim -= 1
    memmove(model.index + k, model.index + k + 1, (model.dim - k) * sizeof(Index))


cdef Part* add_part(Model* model, const int* members, int order) noexcept nogil:
    """The caller sets its shapes. NULL if there is no room."""
    if model.parts == MAX_PARTS:
        return NULL
    cdef Part* part = &model.part[model.parts]
    model.parts += 1
    part.order, part.step, part.origin = order, 0, -1
    memcpy(part.member, members, order * sizeof(int))
    return part


cdef void remove_part(Model* model, int position) noexcept nogil:
    model.parts -= 1
    memmove(model.part + position, model.part + position + 1, (model.parts - position) * sizeof(Part))


cdef int find_part(const Model* model, const int* members, int order) noexcept nogil:
    """The position of the part with just these members, or -1."""
    cdef const Part* part
    cdef int position
    for position in range(model.parts):
        part = &model.part[position]
        if part.order == order and not memcmp(part.member, members, order * sizeof(int)):
            return position
    return -1


cdef int count_parts(const Model* model, int order) noexcept nogil:
    cdef int position, count = 0
    for position in range(model.parts):
        count += model.part[position].order == order
    return count


cdef int count_parts_with(const Model* model, int k) noexcept nogil:
    cdef int position, count = 0
    for position in range(model.parts):
        count += place_in(&model.part[position], k) >= 0
    return count


cdef int place_in(const Part* part, int k) noexcept nogil:
    """Which of the part's members index k is, or -1."""
    cdef int place
    for place in range(part.order):
        if part.member[place] == k:
            return place
    return -1
