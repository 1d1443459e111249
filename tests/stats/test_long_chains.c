/* Chains too long to sort, against the estimators for shorter ones and against the truth. */
#include "tables.h"

#include "stats/table.h"

enum { CHAINS = 8, MOST_SORTED = 1 << 16, LONG = MOST_SORTED + 3 };

static metro_statistics shortened(table t) {
    t.draws = MOST_SORTED;
    assert_false(chains_are_long((draws_view){.draws = t.draws, .chains = t.chains}));
    assert_true(chains_are_long((draws_view){.draws = LONG, .chains = t.chains}));
    return statistics_of(t);
}

/* The two differ by the noise of estimating a correlation time, and by three draws. */
static void assert_agrees(table t) {
    metro_statistics got = statistics_of(t), wanted = shortened(t);
    double slack = 0.3 * wanted.mcse;
    assert_near(got.mean, wanted.mean, slack);
    assert_near(got.sd / wanted.sd, 1, 1e-4);
    assert_near(got.q5, wanted.q5, slack);
    assert_near(got.q50, wanted.q50, slack);
    assert_near(got.q95, wanted.q95, 3 * slack);
    assert_near(got.mcse / wanted.mcse, 1, 0.03);
    assert_near(got.tau / wanted.tau, 1, 0.06);
    assert_near(got.ess_bulk / wanted.ess_bulk, 1, 0.06);
    assert_near(got.ess_tail / wanted.ess_tail, 1, 0.1);
    assert_near(got.rhat, wanted.rhat, 3e-4);
    assert_int_equal(got.caveat, wanted.caveat);
}

static void estimates_are_those_of_sorting(UNUSED_STATE) {
    table t = table_new(LONG, CHAINS, 1);
    const double correlations[] = {-0.3, 0.99, 0.5};
    for (size_t i = 0; i < COUNT_OF(correlations); i++) {
        fill_autoregressive(t, 0, correlations[i], i);
        assert_agrees(t);
    }
    assert_near(statistics_of(t).tau, 3, 0.15);
    for (size_t i = 0; i < (size_t)LONG * CHAINS; i++)
        t.values[i] = 1e12 + 1e3 * exp(t.values[i]);
    assert_agrees(t);
    for (size_t i = 0; i < (size_t)LONG * CHAINS; i++)
        t.values[i] = floor((t.values[i] - 1e12) / 700);
    assert_agrees(t);
    free(t.values);
}

static void faults_are_found(UNUSED_STATE) {
    table t = table_new(LONG, CHAINS, 4);
    fill_autoregressive(t, 2, 0, 1);
    fill_autoregressive(t, 3, 0, 2);
    for (size_t i = 0; i < (size_t)LONG * CHAINS; i++) {
        t.values[4 * i] = 0.1;
        t.values[4 * i + 1] = (double)(i % CHAINS);
        t.values[4 * i + 3] += i % CHAINS == 5;
    }
    *cell(t, LONG - 1, 3, 2) = NAN;
    metro_summary *summary = summarise(t);
    assert_int_equal(metro_summary_row(summary, 0)->caveat, METRO_CAVEAT_CONSTANT);
    assert_true(metro_summary_row(summary, 0)->mean == 0.1);
    assert_int_equal(metro_summary_row(summary, 1)->caveat, METRO_CAVEAT_FROZEN);
    assert_int_equal(metro_summary_row(summary, 2)->caveat, METRO_CAVEAT_NOT_FINITE);
    assert_near(metro_summary_row(summary, 3)->rhat, sqrt(1 + 7.0 / 60), 0.01);
    assert_true(metro_summary_row(summary, 3)->ess_bulk < 400);
    metro_summary_free(summary);
    free(t.values);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(estimates_are_those_of_sorting),
        cmocka_unit_test(faults_are_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
