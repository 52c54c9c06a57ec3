/* Loops over rows that use vector instructions. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "cloned.h"

#define EACH_ROW SIMD() for (int i = 0; i < n; i++)
#define SUM_ROWS SIMD(reduction(+ : sum)) for (int i = 0; i < n; i++)

CLONED double loop_dot(const double *x, const double *y, int n) {
    double sum = 0;
    SUM_ROWS sum += x[i] * y[i];
    return sum;
}

CLONED double loop_total(const double *x, int n) {
    double sum = 0;
    SUM_ROWS sum += x[i];
    return sum;
}

CLONED void loop_weighted_sums(const double *x, const double *y, const double *w, int n, double *xy, double *xx) {
    double cross = 0, square = 0;
    SIMD(reduction(+ : cross, square)) for (int i = 0; i < n; i++) {
        cross += w[i] * x[i] * y[i];
        square += w[i] * x[i] * x[i];
    }
    *xy = cross, *xx = square;
}

CLONED void loop_affine(double *out, double a, const double *x, double b, int n) { EACH_ROW out[i] = a * x[i] + b; }

CLONED void loop_add(double *out, double a, const double *x, int n) { EACH_ROW out[i] += a * x[i]; }

CLONED void loop_product(double *out, double a, const double *x, const double *y, int n) {
    EACH_ROW out[i] = a * x[i] * y[i];
}

CLONED void loop_recur(double *out, double a, const double *x, const double *last, double b, const double *before,
                       int n) {
    EACH_ROW out[i] = a * x[i] * last[i] - b * before[i];
}

CLONED void loop_clip(double *out, const double *x, double low, double high, int n) {
    EACH_ROW {
        double above = x[i] < low ? low : x[i];
        out[i] = above > high ? high : above;
    }
}

CLONED void loop_widen(const double *x, int n, double *low, double *high) {
    double least = *low, most = *high;
    SIMD(reduction(min : least) reduction(max : most)) for (int i = 0; i < n; i++) {
        least = x[i] < least ? x[i] : least;
        most = x[i] > most ? x[i] : most;
    }
    *low = least, *high = most;
}

/* Newton steps from a float's square root take half the time of a double's square root and division. */
CLONED void loop_inverse_hypot(double *out, const double *x, double c, int n) {
    EACH_ROW {
        double square = c * c + x[i] * x[i], guess = 1.0f / sqrtf((float)square);
        guess *= 1.5 - 0.5 * square * guess * guess;
        out[i] = guess * (1.5 - 0.5 * square * guess * guess);
    }
}

/* exp(x) = 2^k exp(r), to a relative 1e-12, for x clipped to [-700, 700]. libm's exp does not vectorise. */
CLONED void loop_exp(double *out, const double *x, int n) {
    const double round = 6755399441055744.0; /* 1.5 * 2^52: adding it leaves an integer in the low bits */
    EACH_ROW {
        double above = x[i] < -700 ? -700 : x[i], value = above > 700 ? 700 : above;
        double shifted = value * 1.4426950408889634 + round, r = value - (shifted - round) * 0.6931471805599453;
        double high = 1. / 720 + r * (1. / 5040 + r * (1. / 40320 + r * (1. / 362880 + r * (1. / 3628800))));
        double series = 1 + r * (1 + r * (1. / 2 + r * (1. / 6 + r * (1. / 24 + r * (1. / 120 + r * high))))), power;
        uint64_t bits;
        memcpy(&bits, &shifted, 8);
        bits = (bits + 1023) << 52;
        memcpy(&power, &bits, 8);
        out[i] = series * power;
    }
}

/* Of at most 1000 positive normal numbers: exponents are added and mantissas multiplied, for one log in all. */
CLONED double loop_sum_of_logs(const double *x, int n) {
    double mantissas = 1;
    int64_t exponents = 0;
    SIMD(reduction(* : mantissas) reduction(+ : exponents)) for (int i = 0; i < n; i++) {
        uint64_t bits;
        double mantissa;
        memcpy(&bits, x + i, 8);
        exponents += (int64_t)(bits >> 52) - 1023;
        bits = (bits & 0x000FFFFFFFFFFFFFu) | 0x3FF0000000000000u;
        memcpy(&mantissa, &bits, 8);
        mantissas *= mantissa;
    }
    return log(mantissas) + 0.6931471805599453 * exponents;
}
