# Fixed sizes of the core's buffers. `_engine.inputs` repeats MAX_DIM and MAX_ORDER, to check arguments.

cdef enum:
    BLOCK = 256  # rows handled at a time, so that a block of terms stays in the cache
    MAX_DIM = 32
    MAX_ORDER = 3
    MAX_PARTS = 128
    MAX_TERMS = 640
    MAX_SHAPE = 128  # functions in one basis
    MAX_ENTRIES = 4096
    MAX_OPEN = 640  # weights that one linearisation can hold
    MAX_BACKGROUND = 640  # functions
    STEPS = 20  # of the ladder of prior scales
    MAX_NOISE = 32  # parameters of a family
