/* The nested R-hat, by which a run of many short chains is judged. */
#include "diagnose/checks.h"
#include "tables.h"

enum { CHAINS = 256, DRAWS = 40 };

static table healthy(size_t draws, size_t chains) {
    table t = table_new(draws, chains, 1);
    fill_autoregressive(t, 0, 0.3, 5);
    return t;
}

/* `complaint` is NULL if the draws must pass. Frees them. */
static void assert_judged(table t, bool nested, const char *complaint) {
    summary_goal goal = {.count = 1, .ess = 100, .rhat = 1.01, .nested = nested};
    metro_summary *summary = summarise(t);
    summary_standing standing;
    findings found = {0};
    draws_view draws = {t.values, t.draws, t.chains, 1, NULL};
    assert_int_equal(summary_check(summary, draws, goal, &standing, NULL), METRO_OK);
    check_mixing(&(evidence){.summary = summary, .draws = draws, .goal = goal}, &found);
    assert_int_equal(standing.met, !complaint);
    if (complaint)
        assert_contains(found.each->message, complaint);
    else
        assert_int_equal(found.count, 0);
    findings_free(&found);
    metro_summary_free(summary);
    free(t.values);
}

/* The normal scores of two values are two values, and R-hat ignores location and scale. Each half
 * of a chain is (0, 1), or (1, 1) in family 0, which has chains 0, 8 and 16. So 2 of 16 superchains
 * have a mean of 1, and the rest of 1/2; and 14 of the 17 chains have a variance of 1/2. */
static void agrees_with_a_sum_by_hand(UNUSED_STATE) {
    table t = table_new(4, 17, 1);
    for (size_t i = 0; i < t.draws * t.chains; i++)
        t.values[i] = i / t.chains % 2 || i % t.chains % FAMILIES == 0;
    double between = 0.25 * (2.0 * 14 / 16) / 15, within = 0.5 * 14 / 17;
    assert_near(statistics_of(t).nested_rhat, sqrt(1 + between / within), 1e-12);
    free(t.values);
}

static void many_short_chains_pass_only_when_nested(UNUSED_STATE) {
    assert_judged(healthy(DRAWS, CHAINS), true, NULL);
    assert_judged(healthy(DRAWS, CHAINS), false, "above 1.01");
    assert_judged(healthy(DRAWS, MOST_UNNESTED), true, "disagree: R-hat is");
}

static void families_that_remember_their_starts_fail(UNUSED_STATE) {
    table shifted = healthy(DRAWS, CHAINS), scaled = healthy(DRAWS, CHAINS);
    table drifting = healthy(DRAWS, CHAINS);
    for (size_t i = 0; i < (size_t)DRAWS * CHAINS; i++) {
        shifted.values[i] += i % FAMILIES == 3 ? 0.6 : 0;
        scaled.values[i] *= i % FAMILIES == 3 ? 2 : 1;
        drifting.values[i] += i / CHAINS < DRAWS / 2 ? 0.4 : 0;
    }
    assert_judged(shifted, true, "the nested R-hat is");
    assert_judged(scaled, true, "the nested R-hat is");
    assert_judged(drifting, true, "the nested R-hat is");
}

static void families_that_split_alike_between_modes_fail(UNUSED_STATE) {
    table t = healthy(DRAWS, CHAINS);
    for (size_t i = 0; i < (size_t)DRAWS * CHAINS; i++)
        t.values[i] += i / FAMILIES % 2 ? 10 : -10;
    assert_true(statistics_of(t).nested_rhat < 1.01);
    assert_judged(t, true, "above 1.1,");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_a_sum_by_hand),
        cmocka_unit_test(many_short_chains_pass_only_when_nested),
        cmocka_unit_test(families_that_remember_their_starts_fail),
        cmocka_unit_test(families_that_split_alike_between_modes_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
