#include "stats/ranks.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { DEGREE = 7 };
typedef double rational[2][DEGREE + 1]; /* Numerator and denominator, highest power first. */

static inline double evaluate(const rational f, double x) {
    double above = f[0][0], below = f[1][0];
#pragma GCC unroll 7
    for (int i = 1; i <= DEGREE; i++) {
        above = above * x + f[0][i];
        below = below * x + f[1][i];
    }
    return above / below;
}

/* The standard normal quantile for 1.4e-11 < p <= 1/2, by Wichura's algorithm AS 241 (1988). */
static double lower_normal_quantile(double p) {
    static const rational centre = {
        {2509.0809287301226727, 33430.575583588128105, 67265.770927008700853, 45921.953931549871457,
         13731.693765509461125, 1971.5909503065514427, 133.14166789178437745, 3.387132872796366608},
        {5226.495278852545925, 28729.085735721942674, 39307.89580009271061, 21213.794301586595867,
         5394.1960214247511077, 687.1870074920579083, 42.313330701600911252, 1}};
    static const rational tail = {
        {7.7454501427834140764e-4, 0.0227238449892691845833, 0.24178072517745061177,
         1.27045825245236838258, 3.64784832476320460504, 5.7694972214606914055,
         4.6303378461565452959, 1.42343711074968357734},
        {1.05075007164441684324e-9, 5.475938084995344946e-4, 0.0151986665636164571966,
         0.14810397642748007459, 0.68976733498510000455, 1.6763848301838038494,
         2.05319162663775882187, 1}};
    double q = p - 0.5;
    if (q >= -0.425)
        return q * evaluate(centre, 0.180625 - q * q);
    return -evaluate(tail, sqrt(-log(p)) - 1.6);
}

double *normal_scores_new(size_t count) {
    size_t size = 2 * count - 1;
    double *scores = malloc(size * sizeof *scores), scale = 1 / ((double)count + 0.25);
    for (size_t i = 0; scores && i < count; i++) {
        double rank = 1 + 0.5 * (double)i;
        scores[i] = lower_normal_quantile((rank - 0.375) * scale); /* Blom's offsets. */
        scores[size - 1 - i] = -scores[i];
    }
    return scores;
}

/* Every rejection is a tie, and comes at random, so the loops below are free of branches. */
static inline uint32_t either(bool choice, uint32_t yes, uint32_t no) {
    return no ^ ((yes ^ no) & -(uint32_t)choice);
}

static bool has_ties(const double *sorted, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (sorted[i] <= sorted[i - 1])
            return true;
    }
    return false;
}

void assign_scores(const sorter *s, size_t count, const double *scores, double *out) {
    const double *sorted = s->sorted;
    const uint32_t *order = s->order;
    if (!has_ties(sorted, count)) {
        for (size_t i = 0; i < count; i++)
            out[order[i]] = scores[2 * i];
        return;
    }
    uint32_t *first_equal = s->keys, first = 0, last = (uint32_t)count - 1;
    first_equal[0] = 0;
    for (uint32_t i = 1; i < count; i++)
        first_equal[i] = first = either(sorted[i] > sorted[i - 1], i, first);
    for (uint32_t i = last;; i--) {
        out[order[i]] = scores[(size_t)first_equal[i] + last];
        if (i == 0)
            break;
        last = either(first_equal[i] == i, i - 1, last);
    }
}

/* The distances fall and then rise, so merging the two sides sorts them. One merge works outwards
 * from the median and one inwards from the ends, which halves the chain of dependent loads. The
 * bits of non-negative doubles compare as the doubles do. */
void assign_folded_scores(const sorter *s, size_t count, const double *scores, double *out) {
    size_t half = count / 2;
    double *sorted = s->sorted, median = sorted[half - 1] / 2 + sorted[half] / 2;
    uint64_t *distances = s->items;
    const uint32_t *order = s->order;
    uint32_t *merged_order = s->keys;
    for (size_t i = 0; i < count; i++) {
        double distance = fabs(sorted[i] - median);
        memcpy(&distances[i], &distance, sizeof distance);
    }
    size_t inner_left = half - 1, inner_right = half, outer_left = 0, outer_right = count - 1;
    for (size_t i = 0; i < half; i++) {
        bool left = distances[inner_left] < distances[inner_right];
        size_t near = either(left, (uint32_t)inner_left, (uint32_t)inner_right);
        inner_left -= left;
        inner_right += !left;
        memcpy(&sorted[i], &distances[near], sizeof *sorted);
        merged_order[i] = order[near];

        bool right = distances[outer_left] < distances[outer_right];
        size_t far = either(right, (uint32_t)outer_right, (uint32_t)outer_left);
        outer_left += !right;
        outer_right -= right;
        memcpy(&sorted[count - 1 - i], &distances[far], sizeof *sorted);
        merged_order[count - 1 - i] = order[far];
    }
    sorter merged = {.sorted = sorted, .order = merged_order, .keys = s->order};
    assign_scores(&merged, count, scores, out);
}
