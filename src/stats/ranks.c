#include "stats/ranks.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { DEGREE = 7, TIE_SPACING = 4, PROBES = 16, LONG_RUN = 16 };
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

/* The standard normal quantile for 1.4e-11 < p <= 1/2, by Wichura's algorithm AS 241 (1988).
 * Every summary makes a table of these, and the runtime's own takes three steps of Newton's method.
 */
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

/* Lists the places whose value the next one repeats, with no branch. */
static size_t list_ties(const double *sorted, size_t count, uint32_t *tied) {
    size_t found = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        tied[found] = (uint32_t)i;
        found += bits_of(sorted[i]) == bits_of(sorted[i + 1]);
    }
    return found;
}

/* Scores every value as if it had no tie, and then mends the runs of equal ones. */
static void assign_among_few_ties(const sorter *s, size_t count, size_t ties, const double *scores,
                                  double *out) {
    const uint32_t *order = s->order, *tied = s->keys;
    for (size_t i = 0; i < count; i++)
        out[order[i]] = scores[2 * i];
    for (size_t t = 0; t < ties;) {
        size_t first = tied[t++], last = first + 1;
        for (; t < ties && tied[t] == last; t++)
            last++;
        out[order[first]] = out[order[last]] = scores[first + last];
        for (size_t i = first + 1; i < last; i++)
            out[order[i]] = scores[first + last];
    }
}

/* As for counts and states. A wrong guess only costs time. */
static bool seems_to_have_long_runs(const double *sorted, size_t count) {
    size_t hits = 0;
    for (size_t i = 0; count > LONG_RUN && i < PROBES; i++) {
        size_t at = (count - LONG_RUN) / PROBES * i;
        hits += sorted[at] == sorted[at + LONG_RUN];
    }
    return 4 * hits >= 3 * PROBES;
}

static void assign_by_runs(const sorter *s, size_t count, const double *scores, double *out) {
    const double *sorted = s->sorted;
    const uint32_t *order = s->order;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1;
             end + LONG_RUN <= count && sorted[end + LONG_RUN - 1] == sorted[first];)
            end += LONG_RUN;
        while (end < count && sorted[end] == sorted[first])
            end++;
        const double score = scores[first + end - 1];
        for (size_t i = first; i < end; i++)
            out[order[i]] = score;
    }
}

/* Every rejection is a tie, so there may be more than branches can bear. */
void assign_scores(const sorter *s, size_t count, const double *scores, double *out) {
    if (seems_to_have_long_runs(s->sorted, count)) {
        assign_by_runs(s, count, scores, out);
        return;
    }
    size_t ties = list_ties(s->sorted, count, s->keys);
    if (ties < count / TIE_SPACING) {
        assign_among_few_ties(s, count, ties, scores, out);
        return;
    }
    const double *sorted = s->sorted;
    const uint32_t *order = s->order;
    uint32_t *first_equal = s->keys;
    first_equal[0] = 0;
    for (size_t i = 1, first = 0; i < count; i++) {
        size_t start = i & -(size_t)(bits_of(sorted[i]) != bits_of(sorted[i - 1]));
        first = start > first ? start : first;
        first_equal[i] = (uint32_t)first;
    }
    for (size_t i = count, last = count - 1; i-- > 0;) {
        size_t first = first_equal[i], end = (i - 1) | -(size_t)(first < i);
        out[order[i]] = scores[first + last];
        last = end < last ? end : last;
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
    for (size_t i = 0; i < count; i += 2) {
        double pair[2] = {fabs(sorted[i] - median), fabs(sorted[i + 1] - median)};
        memcpy(&distances[i], pair, sizeof pair);
    }
    /* Each merge's next place on the left, from which that on the right follows. Masks of all
     * ones stand in for branches, which would go either way at random. */
    size_t inner = half - 1, outer = 0;
    for (size_t i = 0, j = count - 1; i < half; i++, j--) {
        size_t goes_left = -(size_t)(distances[inner] < (distances + i + 1)[inner]);
        size_t comes_from_right = -(size_t)(distances[outer] < (distances + j)[outer]);
        size_t near = inner + ((i + 1) & ~goes_left), far = outer + (j & comes_from_right);
        inner += goes_left;
        outer += 1 + comes_from_right;
        memcpy(&sorted[i], &distances[near], sizeof *sorted);
        memcpy(&sorted[j], &distances[far], sizeof *sorted);
        merged_order[i] = order[near];
        merged_order[j] = order[far];
    }
    sorter merged = {.sorted = sorted, .order = merged_order, .keys = s->order};
    assign_scores(&merged, count, scores, out);
}
