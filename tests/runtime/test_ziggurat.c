#include <math.h>

#include "runtime/ziggurat.h"
#include "support/check.h"

enum { BINS = 180, DRAWS = 4000000 };
static const double REACH = 4.5;

/* Pearson's statistic over narrow bins, in standard deviations from its mean. The outermost bins
 * are open. */
static double misfit(double scale) {
    double counts[BINS] = {0}, width = 2 * REACH / BINS, sum = 0, below = 0;
    stream source = stream_open(1, STREAM_GENERATED_QUANTITIES, 0);
    for (int n = 0; n < DRAWS; n++)
        counts[(int)fmin(fmax((scale * ziggurat_normal(&source) + REACH) / width, 0), BINS - 1)]++;
    for (int b = 0; b < BINS; b++) {
        double through = b + 1 < BINS ? erfc((REACH - (b + 1) * width) * M_SQRT1_2) / 2 : 1;
        double expected = DRAWS * (through - below);
        sum += (counts[b] - expected) * (counts[b] - expected) / expected;
        below = through;
    }
    return (sum - (BINS - 1)) / sqrt(2 * (BINS - 1));
}

static void variates_are_standard_normal(UNUSED_STATE) {
    assert_near(misfit(1), 0, 4);
    assert_true(misfit(1.005) > 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(variates_are_standard_normal)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
