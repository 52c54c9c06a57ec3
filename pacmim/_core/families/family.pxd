from ..model.design cimport Design
from ..numerics.memory cimport Owner
from ..numerics.rng cimport Rng
from ..model.rows cimport Rows
from ..sizes cimport MAX_OUTPUTS, MAX_NOISE


cdef class Family(Owner):
    cdef readonly object parameters
    cdef double* value  # the same, for compiled code
    cdef int width
    cdef readonly bint has_free_scale  # parameter c is the square root of output c's variance
    cdef readonly bint is_approximate  # the working regression only proposes, and `accepts_fit` decides
    cdef public double shape, rate  # of that variance's inverse gamma prior
    cdef public double proposal_power  # 1; the tests plant errors here
    cdef Rows rows  # the first output's
    cdef int outputs
    cdef void* output[MAX_OUTPUTS]
    cdef Design design
    cdef Rng rng
    cdef bint climbs  # in the search: take improvements only, and the expected working regression
    cdef double trial[MAX_NOISE]
    cdef double log_posterior

    cdef double log_likelihood(self, const double* value) noexcept nogil
    cdef double log_prior(self, const double* value) noexcept nogil
    cdef void update(self) noexcept nogil
    cdef void weigh(self) noexcept nogil
    cdef void read_rows(self) noexcept nogil
    cdef bint accepts_fit(self) noexcept nogil
    cdef double row_gain(self, Py_ssize_t i, const double* change) noexcept nogil
    cdef bint is_gaussian(self) noexcept nogil
    cdef double noise_sd(self) noexcept nogil
    cdef double squared_error(self) noexcept nogil

    cdef double log_likelihood_ratio(self) noexcept nogil
    cdef void shift_intercept(self, double shift) noexcept nogil
    cdef double log_intercept_prior(self, double shift) noexcept nogil
    cdef void begin(self) noexcept nogil
    cdef double jitter(self, double stride) noexcept nogil
    cdef bint decide(self, double log_proposal_ratio) noexcept nogil
    cdef double draw_sd(self, double squares) noexcept nogil
