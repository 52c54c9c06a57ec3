/* Inner products of a few long vectors, where BLAS spends more time packing them than multiplying. */
#include "cloned.h"

#ifdef HAS_CLONES
#include <immintrin.h>

#define LOAD(v) (*(const lanes *)(v + i))
#define EACH_OF_THREE(a, k) sums[k] += a0 * a, sums[4 + k] += a1 * a, sums[8 + k] += a2 * a
/* out[4 a + b] = x[a] . y[b] for a < 3 and b < 4, over whole vectors. Twelve sums fit the registers of AVX2. */
#define TILE(NAME, TARGET, WIDTH, HALVE)                                                                              \
    __attribute__((target(TARGET))) static int NAME(const double **x, const double **y, int n, double *out) {         \
        typedef double lanes __attribute__((vector_size(8 * WIDTH), aligned(8), may_alias));                          \
        const double *x0 = x[0], *x1 = x[1], *x2 = x[2], *y0 = y[0], *y1 = y[1], *y2 = y[2], *y3 = y[3];              \
        lanes sums[12];                                                                                               \
        long i;                                                                                                       \
        _Pragma("GCC unroll 12") for (i = 0; i < 12; i++) sums[i] = (lanes){0};                                       \
        for (i = 0; i + WIDTH <= n; i += WIDTH) {                                                                     \
            lanes a0 = LOAD(x0), a1 = LOAD(x1), a2 = LOAD(x2), b0 = LOAD(y0), b1 = LOAD(y1), b2 = LOAD(y2);           \
            lanes b3 = LOAD(y3);                                                                                      \
            EACH_OF_THREE(b0, 0), EACH_OF_THREE(b1, 1), EACH_OF_THREE(b2, 2), EACH_OF_THREE(b3, 3);                   \
        }                                                                                                             \
        _Pragma("GCC unroll 3") for (int k = 0; k < 12; k += 4) {                                                     \
            __m256d first = _mm256_hadd_pd(HALVE(sums[k]), HALVE(sums[k + 1]));                                       \
            __m256d second = _mm256_hadd_pd(HALVE(sums[k + 2]), HALVE(sums[k + 3]));                                  \
            _mm256_storeu_pd(out + k, _mm256_blend_pd(first, second, 12) + _mm256_permute2f128_pd(first, second, 33));\
        }                                                                                                             \
        return i;                                                                                                     \
    }
#define FOLD(v) (_mm512_castpd512_pd256(v) + _mm512_extractf64x4_pd(v, 1))
TILE(tile_avx512, "avx512f,fma", 8, FOLD)
TILE(tile_avx2, "avx2,fma", 4, )

static int has_tiles(void) { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

static void tile(const double **x, const double **y, int n, double *out) {
    int done = __builtin_cpu_supports("avx512f") ? tile_avx512(x, y, n, out) : tile_avx2(x, y, n, out);
    for (int i = done; i < n; i++)
        for (int k = 0; k < 12; k++) out[k] += x[k / 4][i] * y[k % 4][i];
}
#else
#define has_tiles() 0
#define tile(x, y, n, out)
#endif
