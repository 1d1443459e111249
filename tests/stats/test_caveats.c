/* Draws on which diagnostics are known to mislead. */
#include "tables.h"

static void assert_undefined(const metro_statistics *row, metro_caveat why) {
    assert_int_equal(row->caveat, why);
    assert_true(isnan(row->ess_bulk) && isnan(row->ess_tail) && isnan(row->rhat));
    assert_true(isnan(row->tau) && isnan(row->mcse));
}

static void set_column(table t, size_t column, double value, double rise_per_chain) {
    for (size_t i = 0; i < t.draws * t.chains; i++)
        *cell(t, 0, i, column) = value + rise_per_chain * (double)(i % t.chains);
}

static void assert_verdict(table t, bool passes, const char *words) {
    metro_summary *summary = summarise(t);
    assert_contains(metro_summary_verdict(summary), words);
    assert_int_equal(metro_summary_passes(summary), passes);
    metro_summary_free(summary);
}

static void frozen_and_broken_columns_are_undefined_and_spoil_no_other(UNUSED_STATE) {
    table t = table_new(500, 4, 4), alone = table_new(500, 4, 1);
    set_column(t, 0, 0.1, 0);
    set_column(t, 1, 1, 1);
    fill_autoregressive(t, 2, 0, 1);
    *cell(t, 123, 2, 2) = NAN;
    fill_autoregressive(t, 3, 0, 2);
    fill_autoregressive(alone, 0, 0, 2);

    metro_summary *summary = summarise(t);
    assert_undefined(metro_summary_row(summary, 0), METRO_CAVEAT_CONSTANT);
    assert_true(metro_summary_row(summary, 0)->mean == 0.1 &&
                metro_summary_row(summary, 0)->sd == 0);
    assert_undefined(metro_summary_row(summary, 1), METRO_CAVEAT_FROZEN);
    assert_near(metro_summary_row(summary, 1)->mean, 2.5, 1e-12);
    assert_undefined(metro_summary_row(summary, 2), METRO_CAVEAT_NOT_FINITE);
    assert_true(metro_summary_row(summary, 3)->ess_bulk == statistics_of(alone).ess_bulk);
    metro_summary_free(summary);
    assert_verdict(t, false, "undefined for b: the chains are frozen at different values");
    assert_verdict(t, false, "undefined for c: some draws are NaN or infinite");
    free(t.values);
    free(alone.values);
}

static void a_constant_column_fails_only_if_nothing_moves(UNUSED_STATE) {
    table t = table_new(500, 4, 2);
    set_column(t, 0, 0.1, 0);
    assert_verdict(t, false, "undefined for a and 1 more: all draws are equal");
    fill_autoregressive(t, 1, 0, 1);
    assert_verdict(t, true, "The diagnostics pass");
    free(t.values);
}

static void antithetic_chains_beat_independent_ones_up_to_a_stated_cap(UNUSED_STATE) {
    const double cap = 14408.24;
    table t = table_new(1000, 4, 1);
    double sum = 0;
    for (uint64_t seed = 1; seed <= 25; seed++) {
        fill_autoregressive(t, 0, -0.3, seed);
        assert_int_equal(statistics_of(t).caveat, METRO_CAVEAT_NONE);
        sum += statistics_of(t).ess_bulk;
    }
    /* One estimate has an sd of 6%, and stopping at the first negative pair biases it down. */
    assert_near(sum / 25, 7428.57, 0.06 * 7428.57);

    fill_autoregressive(t, 0, -0.9, 1);
    assert_int_equal(statistics_of(t).caveat, METRO_CAVEAT_CAPPED);
    assert_near(statistics_of(t).ess_bulk, cap, 0.01);
    for (size_t i = 0; i < 4000; i++)
        t.values[i] = i / 4 % 2 ? 1 : -1;
    assert_int_equal(statistics_of(t).caveat, METRO_CAVEAT_CAPPED);
    assert_near(statistics_of(t).ess_bulk, cap, 0.01);
    free(t.values);
}

static void ties_share_their_average_rank(UNUSED_STATE) {
    table t = table_new(200, 4, 1);
    for (size_t i = 0; i < 800; i++)
        t.values[i] = i / 4 % 4 == 3;
    assert_near(statistics_of(t).rhat, sqrt(0.99), 1e-12);
    free(t.values);
}

/* A sum over M lags has a relative variance of 2 (2 M + 1) / n (Madras and Sokal 1988). */
static void assert_tau_near(table t, double truth) {
    double lags = 5 * truth, error = truth * sqrt(2 * (2 * lags + 1) / (double)t.draws);
    assert_near(statistics_of(t).tau, truth, 4 * error);
    assert_int_equal(statistics_of(t).caveat, METRO_CAVEAT_NONE);
}

static void the_correlation_time_counts_kept_draws(UNUSED_STATE) {
    table t = table_new(200000, 1, 1);
    fill_autoregressive(t, 0, 0.9, 1);
    assert_tau_near(t, 19);
    t.draws /= 10;
    for (size_t i = 0; i < t.draws; i++)
        t.values[i] = t.values[10 * i];
    assert_tau_near(t, 2.070680);
    free(t.values);
}

static void a_short_chain_is_too_short_to_tell(UNUSED_STATE) {
    table t = table_new(100, 1, 1);
    for (uint64_t seed = 1; seed <= 50; seed++) {
        fill_autoregressive(t, 0, 0.99, seed);
        assert_int_equal(statistics_of(t).caveat, METRO_CAVEAT_TOO_SHORT);
        assert_verdict(t, false, "too short to tell the correlation time of a");
    }
    for (t.draws = 0; t.draws <= 3; t.draws++) {
        metro_statistics row = statistics_of(t);
        assert_undefined(&row, METRO_CAVEAT_TOO_FEW);
        assert_verdict(t, false, "too short to tell");
    }
    free(t.values);
}

static void many_tiny_chains_do_not_pass(UNUSED_STATE) {
    table t = table_new(8, 2000, 1);
    fill_autoregressive(t, 0, 0, 1);
    assert_verdict(t, false, "too short to tell");
    free(t.values);
}

static void chains_in_separate_modes_disagree(UNUSED_STATE) {
    table t = table_new(1000, 4, 1);
    fill_autoregressive(t, 0, 0, 1);
    for (size_t i = 0; i < 4000; i++)
        t.values[i] += i % 2 ? 10 : -10;
    assert_near(statistics_of(t).rhat, 1.73, 0.02);
    assert_verdict(t, false, "The chains disagree: R-hat is 1.7");
    free(t.values);
}

/* Of 100 lone chains of 1000 independent draws, whose first tenth is raised. */
static int failures_with_early_rise(double rise) {
    table t = table_new(1000, 1, 1);
    int failures = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        fill_autoregressive(t, 0, 0, seed);
        for (size_t i = 0; i < 100; i++)
            t.values[i] += rise;
        metro_summary *summary = summarise(t);
        failures += !metro_summary_passes(summary);
        metro_summary_free(summary);
    }
    free(t.values);
    return failures;
}

static void an_early_drift_is_noticed(UNUSED_STATE) {
    assert_in_range(failures_with_early_rise(1), 95, 100);
    assert_in_range(failures_with_early_rise(0), 0, 5);
}

static void a_copied_chain_is_noticed(UNUSED_STATE) {
    table t = table_new(1000, 4, 1);
    fill_autoregressive(t, 0, 0, 1);
    for (size_t i = 0; i < t.draws; i++)
        *cell(t, i, 3, 0) = *cell(t, i, 1, 0);
    assert_verdict(t, false, "Chains 2 and 4 are identical");
    free(t.values);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frozen_and_broken_columns_are_undefined_and_spoil_no_other),
        cmocka_unit_test(a_constant_column_fails_only_if_nothing_moves),
        cmocka_unit_test(antithetic_chains_beat_independent_ones_up_to_a_stated_cap),
        cmocka_unit_test(ties_share_their_average_rank),
        cmocka_unit_test(the_correlation_time_counts_kept_draws),
        cmocka_unit_test(a_short_chain_is_too_short_to_tell),
        cmocka_unit_test(many_tiny_chains_do_not_pass),
        cmocka_unit_test(chains_in_separate_modes_disagree),
        cmocka_unit_test(an_early_drift_is_noticed),
        cmocka_unit_test(a_copied_chain_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
