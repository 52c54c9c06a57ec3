/* Small lower triangles stored by rows, where LAPACK spends more time packing and dispatching than computing. */
#include <math.h>
#include <stddef.h>

#include "cloned.h"

/* Solves L x = v in place for four vectors, which share each load of L. */
CLONED void solve_four(const double *factor, int size, int count, double *a, double *b, double *c, double *d) {
    for (int i = 0; i < count; i++) {
        const double *row = factor + (size_t)i * size;
        double sa = 0, sb = 0, sc = 0, sd = 0, inverse = 1 / row[i];
        SIMD(reduction(+ : sa, sb, sc, sd)) for (int j = 0; j < i; j++) {
            sa += row[j] * a[j], sb += row[j] * b[j];
            sc += row[j] * c[j], sd += row[j] * d[j];
        }
        sa = (a[i] - sa) * inverse, sb = (b[i] - sb) * inverse, sc = (c[i] - sc) * inverse, sd = (d[i] - sd) * inverse;
        a[i] = sa, b[i] = sb, c[i] = sc, d[i] = sd; /* only now, since a vector may be passed twice */
    }
}

/* Four rows at a time: against the rows above them, and then against each other. */
CLONED int small_cholesky(double *matrix, int size) {
    for (int first = 0; first < size; first += 4) {
        double *rows[4];
        for (int k = 0; k < 4; k++) rows[k] = matrix + (size_t)(first + k < size ? first + k : size - 1) * size;
        solve_four(matrix, size, first, rows[0], rows[1], rows[2], rows[3]);
        for (int i = first; i < first + 4 && i < size; i++)
            for (int j = first; j <= i; j++) {
                double *row = rows[i - first], *other = rows[j - first], sum = 0;
                SIMD(reduction(+ : sum)) for (int k = 0; k < j; k++) sum += row[k] * other[k];
                if (j == i && !(row[j] - sum > 0)) return 0;
                row[j] = j == i ? sqrt(row[j] - sum) : (row[j] - sum) / other[j];
            }
    }
    return 1;
}
