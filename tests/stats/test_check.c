/* The stopping check skips work, and must still never miss a failure or change a result. */
#include "tables.h"

enum { DRAWS = 600, CHAINS = 4, COLUMNS = 70 };

static const summary_goal goal = {.first = 2, .count = COLUMNS - 3, .ess = 400, .rhat = 1.01};

static table healthy_table(void) {
    table t = table_new(DRAWS, CHAINS, COLUMNS);
    for (size_t j = 0; j < COLUMNS; j++)
        fill_autoregressive(t, j, 0, j);
    return t;
}

static metro_summary *new_summary(int threads) {
    const char *names[COLUMNS] = {"lp__", "accept_stat__"};
    for (size_t j = 2; j < COLUMNS; j++)
        names[j] = "x";
    metro_summary *summary = summary_new(names, COLUMNS, threads, NULL);
    assert_non_null(summary);
    return summary;
}

static draws_view first_draws(table t, size_t count) {
    return (draws_view){t.values, count, t.chains, t.columns, NULL};
}

static summary_standing check(metro_summary *summary, table t, size_t draws) {
    summary_standing standing;
    assert_int_equal(summary_check(summary, first_draws(t, draws), goal, &standing, NULL),
                     METRO_OK);
    return standing;
}

/* A shifted chain looks as mobile as any, so only the full search can find it. */
static void a_failure_is_found_in_each_column_of_the_goal_and_no_other(UNUSED_STATE) {
    table t = healthy_table();
    for (size_t j = 0; j < COLUMNS; j++) {
        for (size_t i = 0; i < DRAWS / 2; i++)
            *cell(t, i, 0, j) += 1;
        metro_summary *summary = new_summary(2);
        summary_standing standing = check(summary, t, DRAWS);
        assert_int_equal(standing.met, j < goal.first || j >= goal.first + goal.count);
        assert_true(standing.met || standing.rhat_column == j);
        metro_summary_free(summary);
        fill_autoregressive(t, j, 0, j);
    }
    free(t.values);
}

static void the_slowest_column_is_tried_first(UNUSED_STATE) {
    table t = healthy_table();
    fill_autoregressive(t, 3, 0.8, 1);
    fill_autoregressive(t, 67, 0.97, 2);
    metro_summary *summary = new_summary(1);
    assert_int_equal(check(summary, t, DRAWS).ess_column, 67);
    metro_summary_free(summary);
    free(t.values);
}

static void checks_and_threads_leave_no_trace_in_the_summary(UNUSED_STATE) {
    table t = healthy_table();
    metro_summary *checked = new_summary(3), *direct = new_summary(1);
    const size_t lengths[] = {0, 1, 5, 51};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        assert_false(check(checked, t, lengths[i]).met);
    summary_standing standing = check(checked, t, DRAWS);
    assert_true(standing.met);
    assert_int_equal(summary_complete(checked, first_draws(t, DRAWS), NULL), METRO_OK);
    assert_int_equal(summary_complete(direct, first_draws(t, DRAWS), NULL), METRO_OK);

    assert_int_equal(metro_summary_size(checked), COLUMNS - 1);
    for (size_t i = 0; i < COLUMNS - 1; i++) {
        const metro_statistics *a = metro_summary_row(checked, i),
                               *b = metro_summary_row(direct, i);
        assert_true(a->mean == b->mean && a->mcse == b->mcse && a->rhat == b->rhat);
        assert_true(a->ess_bulk == b->ess_bulk && a->ess_tail == b->ess_tail);
    }
    assert_true(check(direct, t, DRAWS).ess == standing.ess);
    metro_summary_free(checked);
    metro_summary_free(direct);
    free(t.values);
}

static void a_run_in_which_nothing_moves_never_meets_its_goal(UNUSED_STATE) {
    table t = table_new(DRAWS, CHAINS, COLUMNS);
    metro_summary *summary = new_summary(1);
    summary_standing standing = check(summary, t, DRAWS);
    assert_false(standing.met);
    assert_true(standing.ess == 0);
    metro_summary_free(summary);
    free(t.values);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_is_found_in_each_column_of_the_goal_and_no_other),
        cmocka_unit_test(the_slowest_column_is_tried_first),
        cmocka_unit_test(checks_and_threads_leave_no_trace_in_the_summary),
        cmocka_unit_test(a_run_in_which_nothing_moves_never_meets_its_goal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
