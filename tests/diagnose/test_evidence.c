/* The checks and the stopping rule, on draws that no sampler made. */
#include <string.h>

#include "base/policy.h"
#include "diagnose/stopping.h"
#include "diagnose/verdict.h"
#include "stats/tables.h"

enum { CHAINS = 8, X = 2, DERIVED = 3, BUDGET = 10000 };
static const double OUTER = 2.2; /* A little inside the 1% point of a normal. */

typedef struct scene {
    table t;
    metro_summary *summary;
    evidence seen;
    stopping_rule rule;
} scene;

/* One normal parameter with this correlation at lag 1, and a quantity that is independent of it. */
static scene scene_of(size_t draws, double phi) {
    scene s = {.t = table_new(draws, CHAINS, 4), .rule.budget = BUDGET};
    fill_autoregressive(s.t, X, phi, 1);
    fill_autoregressive(s.t, DERIVED, 0, 2);
    for (double *row = s.t.values; row < s.t.values + draws * CHAINS * 4; row += 4) {
        row[COLUMN_LOG_DENSITY] = -row[X] * row[X] / 2;
        row[COLUMN_ACCEPTANCE] = 0.8;
    }
    s.seen =
        (evidence){.draws = {s.t.values, 0, CHAINS, 4, NULL},
                   .goal = {.first = X, .count = 1, .ess = 1000, .rhat = ADVISED_RHAT},
                   .is_of_run = true,
                   .ending = ENDED_AT_GOAL,
                   .full_width = 4,
                   .dim = 2,
                   .sampler = {.has_step = true, .refines = true, .evaluations = 1, .overrun = 1},
                   .warmup.tau = 1,
                   .step_size = 1};
    stopping_plan(&s.rule, &s.seen, 1);
    return s;
}

static double *end_of(scene s) {
    return cell(s.t, s.t.draws, 0, 0);
}

/* In the lower tail nine proposals in ten fail, and the log density is raised by `rise`. */
static void make_sticky(scene *s, double rise) {
    for (double *row = s->t.values; row < end_of(*s); row += 4) {
        row[COLUMN_ACCEPTANCE] = row[X] < -OUTER ? 0.1 : 0.8;
        row[COLUMN_LOG_DENSITY] += row[X] < -OUTER ? rise : 0;
    }
}

static void show(scene *s, size_t draws) {
    static const char *const names[] = {"lp__", "accept__", "x", "y"};
    assert_in_range(draws, 1, s->t.draws);
    metro_summary_free(s->summary);
    s->summary = metro_summary_of_array(s->t.values, draws, CHAINS, 4, names, NULL);
    assert_non_null(s->summary);
    evidence *seen = &s->seen;
    seen->summary = seen->shown = s->summary;
    seen->iterations = seen->sampled = seen->passes = seen->draws.draws = draws;
    assert_int_equal(summary_check(s->summary, seen->draws, seen->goal, &seen->standing, NULL), 0);
}

/* Gives the draws at which the rule stops. */
static size_t follow_rule(scene *s) {
    do
        show(s, s->rule.next_check);
    while (!(s->seen.ending = stopping_check(&s->rule, &s->seen, 1)));
    return s->seen.draws.draws;
}

static void scene_free(scene s) {
    metro_summary_free(s.summary);
    free(s.t.values);
}

/* `kinds` are those of all the findings, each followed by a space. */
static void assert_found(const scene *s, metro_outcome outcome, const char *kinds,
                         const char *words) {
    findings found = {0};
    text all = {0}, messages = {0};
    assert_int_equal(diagnose(&s->seen, &found), outcome);
    for (size_t i = 0; i < found.count; i++) {
        text_format(&all, "%s ", found.each[i].kind);
        text_format(&messages, "%s\n", found.each[i].message);
    }
    assert_string_equal(found.count ? all.chars : "", kinds);
    assert_contains(found.count ? messages.chars : "", words);
    text_free(&all), text_free(&messages);
    findings_free(&found);
}

static void a_normal_target_stops_at_its_goal(UNUSED_STATE) {
    scene s = scene_of(2000, 0.5);
    follow_rule(&s);
    assert_int_equal(s.seen.ending, ENDED_AT_GOAL);
    assert_in_range(s.seen.standing.ess, 1000, 2000);
    assert_false(stopping_has_doubts(&s.rule, &s.seen));
    assert_found(&s, METRO_CONVERGED, "", "");
    scene_free(s);
}

/* R-hat and ESS go by ranks, so the skewed draws meet the goal when the normal ones do. */
static void a_skewed_target_goes_on_and_cannot_be_cut_short(UNUSED_STATE) {
    scene normal = scene_of(2000, 0.5), skewed = scene_of(10000, 0.5);
    for (double *row = skewed.t.values; row < end_of(skewed); row += 4)
        row[X] = exp(row[X]);
    size_t usual = follow_rule(&normal);
    show(&skewed, usual);
    assert_true(skewed.seen.standing.met && stopping_has_doubts(&skewed.rule, &skewed.seen));
    assert_true(follow_rule(&skewed) > 4 * usual);
    assert_false(stopping_has_doubts(&skewed.rule, &skewed.seen));
    show(&skewed, 3 * usual);
    skewed.seen.ending = ENDED_BY_TIME;
    skewed.seen.is_in_doubt = stopping_has_doubts(&skewed.rule, &skewed.seen);
    assert_found(&skewed, METRO_NOT_CONVERGED, "in_doubt out_of_time ", "longer --max-time");
    scene_free(normal), scene_free(skewed);
}

static void a_budget_that_ends_in_doubt_is_no_goal(UNUSED_STATE) {
    scene s = scene_of(2000, 0.5);
    s.seen.warmup.found_heavy_tails = true;
    s.rule.most_draws = 1000;
    assert_int_equal(follow_rule(&s), 1000);
    assert_true(s.seen.standing.met && s.seen.ending == ENDED_BY_BUDGET);
    assert_true(stopping_has_doubts(&s.rule, &s.seen));
    scene_free(s);
}

static void a_sticky_tail_needs_its_visits(UNUSED_STATE) {
    scene s = scene_of(10000, 0.5);
    show(&s, 500);
    assert_found(&s, METRO_CONVERGED, "", "");
    make_sticky(&s, 0);
    show(&s, 500);
    assert_found(&s, METRO_NOT_CONVERGED, "sticky_tail ", "where x is below -2.");
    follow_rule(&s);
    assert_found(&s, METRO_CONVERGED, "", "");
    scene_free(s);
}

static void only_second_tries_enter_a_neck(UNUSED_STATE) {
    for (int is_neck = 0; is_neck < 2; is_neck++) {
        scene s = scene_of(4000, 0.5);
        make_sticky(&s, 10 * is_neck);
        show(&s, 4000);
        assert_found(&s, METRO_CONVERGED, "", "");
        s.seen.sampler.refines = false;
        assert_found(&s, is_neck ? METRO_NOT_CONVERGED : METRO_CONVERGED,
                     is_neck ? "sticky_tail " : "", "");
        scene_free(s);
    }
}

/* The scene's log density falls by 3.1 in that tail, so a rise of 2.7 leaves it almost level. */
static void one_step_size_passes_only_a_tail_that_is_steep(UNUSED_STATE) {
    for (int is_level = 0; is_level < 2; is_level++) {
        scene s = scene_of(4000, 0.5);
        make_sticky(&s, 2.7 * is_level);
        s.seen.sampler.refines = s.seen.sampler.learns = false;
        show(&s, 4000);
        assert_found(&s, is_level ? METRO_NOT_CONVERGED : METRO_CONVERGED,
                     is_level ? "sticky_tail " : "", "");
        scene_free(s);
    }
}

static void a_neck_is_doubted_before_any_proposal_fails(UNUSED_STATE) {
    scene s = scene_of(500, 0.5);
    show(&s, 500);
    assert_false(stopping_has_doubts(&s.rule, &s.seen));
    for (double *row = s.t.values; row < end_of(s); row += 4)
        row[COLUMN_LOG_DENSITY] -= 8 * row[X];
    show(&s, 500);
    assert_true(stopping_has_doubts(&s.rule, &s.seen));
    scene_free(s);
}

/* With tau = 200, the goal takes 25,000 draws in each chain. */
static void a_run_on_course_goes_past_its_usual_budget(UNUSED_STATE) {
    scene s = scene_of(80000, 0.99);
    assert_true(follow_rule(&s) > 2 * BUDGET);
    assert_int_equal(s.seen.ending, ENDED_AT_GOAL);
    scene_free(s);
}

static void a_run_whose_ess_does_not_grow_ends_within_it(UNUSED_STATE) {
    scene s = scene_of(BUDGET, 0.5);
    for (size_t n = 0; n < BUDGET; n++)
        *cell(s.t, n, 0, X) += 5;
    assert_true(follow_rule(&s) < BUDGET);
    assert_int_equal(s.seen.ending, ENDED_BY_BUDGET);
    scene_free(s);
}

static void failures_are_counted_against_the_ess(UNUSED_STATE) {
    scene s = scene_of(500, 0.5);
    show(&s, 500);
    s.seen.edge = (edge_evidence){.failures = 10, .place = (double[]){1.5}, .reason = ""};
    assert_found(&s, METRO_CONVERGED, "nan_rejections ", "right beside the draws");
    assert_true(stopping_has_doubts(&s.rule, &s.seen));
    s.seen.edge.failures = 100;
    assert_false(stopping_has_doubts(&s.rule, &s.seen));
    assert_found(&s, METRO_NOT_CONVERGED, "failed_arithmetic ", "where x is 1.5.");
    scene_free(s);
}

static void advice_on_a_missed_mode_goes_by_what_prevented_the_visit(UNUSED_STATE) {
    scene s = scene_of(500, 0.5);
    show(&s, 500);
    metro_target target = {.column_names = (const char *const[]){"x"}};
    s.seen.chains = &(ensemble){.target = &target};
    s.seen.regions.report = (region_report){.modes = 2, .is_missing = true, .other.there = 9};
    s.seen.warmup.has_fixed_length = true;
    assert_found(&s, METRO_NOT_CONVERGED, "missed_mode ", "in another. Try --temper");
    s.seen.regions.report.lacked_time = true;
    assert_found(&s, METRO_NOT_CONVERGED, "missed_mode ", "give a longer --warmup");
    s.seen.warmup.has_fixed_length = false;
    assert_found(&s, METRO_NOT_CONVERGED, "missed_mode ", "could visit it. Try --temper");
    scene_free(s);
}

static void other_quantities_are_named_and_fail_nothing(UNUSED_STATE) {
    scene s = scene_of(500, 0.5);
    fill_autoregressive(s.t, DERIVED, 0.99, 2);
    show(&s, 500);
    assert_found(&s, METRO_CONVERGED, "slow_quantities ", "but not y:");
    *cell(s.t, 7, 3, DERIVED) = NAN;
    show(&s, 500);
    assert_found(&s, METRO_CONVERGED, "failed_quantities ", "for y.");
    scene_free(s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_normal_target_stops_at_its_goal),
        cmocka_unit_test(a_skewed_target_goes_on_and_cannot_be_cut_short),
        cmocka_unit_test(a_budget_that_ends_in_doubt_is_no_goal),
        cmocka_unit_test(a_sticky_tail_needs_its_visits),
        cmocka_unit_test(a_neck_is_doubted_before_any_proposal_fails),
        cmocka_unit_test(only_second_tries_enter_a_neck),
        cmocka_unit_test(one_step_size_passes_only_a_tail_that_is_steep),
        cmocka_unit_test(a_run_on_course_goes_past_its_usual_budget),
        cmocka_unit_test(a_run_whose_ess_does_not_grow_ends_within_it),
        cmocka_unit_test(failures_are_counted_against_the_ess),
        cmocka_unit_test(advice_on_a_missed_mode_goes_by_what_prevented_the_visit),
        cmocka_unit_test(other_quantities_are_named_and_fail_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
