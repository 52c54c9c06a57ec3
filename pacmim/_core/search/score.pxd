from ..model.structure cimport Model
from ..workspace cimport Workspace


cdef double score(Workspace space, const Model* model) noexcept nogil
cdef void fit_scale(Workspace space, Model* model, int position) noexcept nogil
cdef void fit_variance(Workspace space) noexcept nogil
