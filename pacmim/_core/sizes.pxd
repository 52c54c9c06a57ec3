# Fixed sizes of the core's buffers. Python reads the first few, to check arguments.

cpdef enum:
    MAX_DIM = 32
    MAX_ORDER = 3  # indices that can meet in one term
    MAX_OUTPUTS = 20  # columns of the predictor
    MAX_GROUP_TERMS = 4  # effects of one level: an intercept and slopes
    MAX_NOISE = 64  # parameters of a family
    MAX_BACKGROUND = 640  # functions that are integrated out

cdef enum:
    BLOCK = 256  # rows handled at a time, so that a block of terms stays in the cache
    MAX_PARTS = 128
    MAX_TERMS = 640
    MAX_SHAPE = 128  # functions in one basis
    MAX_ENTRIES = 4096
    MAX_OPEN = 640  # weights that one linearisation can hold
    STEPS = 20  # of the grid of prior scales
