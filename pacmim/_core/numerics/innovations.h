/* A Kalman filter's innovations, down the rows of each group, for several columns that share its gains. */
#include <stddef.h>

#include "cloned.h"

#define LANES 8 /* columns at a time. More would evict each other from the cache, being a power of 2 apart. */

typedef struct {
    int k;                /* effects of a group */
    const int *slot;      /* by row: where its group's state is */
    const char *is_first; /* by row: of its group */
    const double *terms, *gain; /* rows by k */
    const double *root;         /* by row: the innovation's inverse standard deviation */
} Filter;

/* A group's state is k by LANES, and the next group's is `apart` further on. A column may be passed twice. */
static inline void innovate_lanes(Filter f, int k, double *const *column, int rows, double *states, size_t apart) {
    for (int i = 0; i < rows; i++) {
        double *state = states + f.slot[i] * apart, value[LANES];
        if (f.is_first[i])
            for (int j = 0; j < k * LANES; j++) state[j] = 0;
        for (int j = 0; j < LANES; j++) value[j] = column[j][i];
        for (int a = 0; a < k; a++) {
            double term = f.terms[i * k + a];
            SIMD() for (int j = 0; j < LANES; j++) value[j] -= term * state[a * LANES + j];
        }
        for (int a = 0; a < k; a++) {
            double gain = f.gain[i * k + a];
            SIMD() for (int j = 0; j < LANES; j++) state[a * LANES + j] += gain * value[j];
        }
        double root = f.root[i];
        for (int j = 0; j < LANES; j++) column[j][i] = root * value[j];
    }
}

/* In place, for `count` columns that are `stride` apart. Each group has k states for each, rounded up to LANES. */
CLONED void innovate(Filter f, double *block, int stride, int count, int rows, double *states) {
    size_t apart = (size_t)f.k * ((count + LANES - 1) / LANES * LANES);
    for (int first = 0; first < count; first += LANES, states += f.k * LANES) {
        double *column[LANES];
        for (int j = 0; j < LANES; j++) column[j] = block + (size_t)stride * (first + j < count ? first + j : count - 1);
        if (f.k == 1)
            innovate_lanes(f, 1, column, rows, states, apart);
        else if (f.k == 2)
            innovate_lanes(f, 2, column, rows, states, apart);
        else
            innovate_lanes(f, f.k, column, rows, states, apart);
    }
}
