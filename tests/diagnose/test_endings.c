/* Runs that the clock, a short warm-up or failed arithmetic cuts off. */
#include <string.h>

#include "support/sampling.h"

static const metro_finding *finding_of(const metro_result *result, const char *kind) {
    for (size_t i = 0; i < result->finding_count; i++) {
        if (strcmp(result->findings[i].kind, kind) == 0)
            return &result->findings[i];
    }
    return NULL;
}

/* As if --max-time had run out just now. */
static void run_out_of_time(trial t) {
    t.run->ending = ENDED_BY_TIME;
    trial_finish(t);
}

/* exp(x) is an exponential variable, so x has a long lower tail. */
static double skewed(const double *x, UNUSED_USER) {
    return x[0] - exp(x[0]);
}

static void the_clock_grants_no_pass(UNUSED_STATE) {
    metro_callbacks model = {.dim = 1, .log_density = skewed};
    metro_options options = {.sampler = METRO_SAMPLER_METROPOLIS};
    trial whole = trial_run(model, options), cut = trial_start(model, options);
    assert_int_equal(whole.result->outcome, METRO_CONVERGED);
    trial_step(cut, whole.result->iterations / 2);
    run_out_of_time(cut);
    assert_int_equal(cut.result->outcome, METRO_NOT_CONVERGED);
    assert_non_null(finding_of(cut.result, "in_doubt"));
    trial_free(whole), trial_free(cut);
}

static void nor_does_it_between_two_kept_draws(UNUSED_STATE) {
    enum { THIN = 100, DRAWS = 300 };
    trial t = trial_start((metro_callbacks){.dim = 1, .log_density = skewed},
                          (metro_options){METRO_SAMPLER_METROPOLIS, .thin = THIN});
    while (t.run->phase == METRO_PHASE_WARMUP)
        trial_step(t, 1);
    t.run->stop.next_check = DRAWS + 2; /* So no check has raised the doubt yet. */
    trial_step(t, DRAWS * THIN + THIN / 2);
    run_out_of_time(t);
    assert_non_null(finding_of(t.result, "in_doubt"));
    trial_free(t);
}

static double unequal(const double *x, UNUSED_USER) {
    return -(x[0] * x[0] + pow(x[1] / 100, 2) + x[2] * x[2]) / 2;
}

static void a_run_that_ends_in_warm_up_names_what_held_it_up(UNUSED_STATE) {
    trial t = trial_start(
        (metro_callbacks){.dim = 3, .log_density = unequal},
        (metro_options){METRO_SAMPLER_METROPOLIS, .precondition = METRO_PRECONDITION_NONE});
    trial_step(t, 1000);
    run_out_of_time(t);
    assert_string_equal(finding_of(t.result, "no_draws")->variables[0], "x.2");
    draws_view trail = run_as_saved(t.run).trail;
    assert_true(trail.values[(trail.draws - 1) * LANES * TRAIL_COLUMNS + TRAIL_ITERATION] > 900);
    trial_free(t);
}

static double far_apart(const double *x, UNUSED_USER) {
    return -pow(fmin(fabs(x[0]), fabs(x[0] - 100)), 2) / 2;
}

static void a_short_warm_up_finds_the_other_mode_or_says_that_it_did_not_look(UNUSED_STATE) {
    metro_callbacks model = {.dim = 1, .log_density = far_apart};
    for (size_t length = 0; length < 12; length++) {
        metro_options options = {.warmup = length ? length : METRO_NO_WARMUP,
                                 .step = length ? 0 : 2.4};
        trial t = trial_run(model, options);
        bool skipped = finding_of(t.result, "no_search");
        assert_int_equal(skipped, length < 5);
        assert_int_equal(skipped, !finding_of(t.result, "missed_mode"));
        if (!skipped)
            assert_contains(t.result->verdict, "give a longer --warmup");
        assert_true(length || t.result->outcome == METRO_CONVERGED);
        trial_free(t);
        options.one_mode = true;
        t = trial_run(model, options);
        assert_null(finding_of(t.result, "no_search"));
        trial_free(t);
    }
}

typedef struct cliff {
    double at, beyond;
} cliff;

static double cut_off(const double *x, void *user) {
    const cliff *edge = user;
    return x[1] > edge->at ? edge->beyond : -(x[0] * x[0] + x[1] * x[1]) / 2;
}

static trial run_cut_off(cliff *edge) {
    return trial_run((metro_callbacks){.dim = 2, .log_density = cut_off, .user = edge},
                     (metro_options){0});
}

static void a_nan_beside_the_draws_is_no_boundary(UNUSED_STATE) {
    trial t = run_cut_off(&(cliff){1.5, NAN});
    const metro_finding *failure = finding_of(t.result, "failed_arithmetic");
    assert_int_equal(t.result->outcome, METRO_NOT_CONVERGED);
    assert_string_equal(failure->variables[0], "x.2");
    assert_near(failure->values[1], 1.5, 1e-9);
    trial_free(t);
}

/* It cuts off 1.1% of the mass, which a run of the usual length meets a few dozen times. */
static void an_edge_that_is_seldom_met_prolongs_the_run_until_it_is_refused(UNUSED_STATE) {
    for (uint64_t seed = 1; seed <= 6; seed++) {
        trial t = trial_run_stan("parameters { real x; real y; }"
                                 "model { target += -x^2/2 - y^2/2 + 0 * sqrt(x + 2.3); }",
                                 (metro_options){.seed = seed});
        assert_non_null(finding_of(t.result, "failed_arithmetic"));
        trial_free(t);
    }
}

static void a_bound_or_a_distant_nan_is_harmless(UNUSED_STATE) {
    cliff edges[] = {{1.5, -INFINITY}, {4.5, NAN}};
    for (size_t i = 0; i < COUNT_OF(edges); i++) {
        trial t = run_cut_off(&edges[i]);
        assert_int_equal(t.result->outcome, METRO_CONVERGED);
        assert_int_equal(t.result->nan_rejections > 0, i);
        trial_free(t);
    }
}

static double gamma_density(const double *x, void *power) {
    return *(double *)power * log(x[0]) - x[0];
}

static void so_is_a_nan_where_the_density_vanishes(UNUSED_STATE) {
    double powers[] = {0.1, 2, 0};
    for (double *power = powers; power < powers + COUNT_OF(powers); power++) {
        trial t =
            trial_run((metro_callbacks){.dim = 1, .log_density = gamma_density, .user = power},
                      (metro_options){0});
        assert_true(t.result->nan_rejections > 100);
        assert_int_equal(t.result->outcome, *power > 0 ? METRO_CONVERGED : METRO_NOT_CONVERGED);
        trial_free(t);
    }
}

static void a_compiled_model_is_held_to_the_same_tempered_or_not(UNUSED_STATE) {
    for (int temper = 0; temper < 2; temper++) {
        trial t = trial_run_stan("parameters { real a; real b; }"
                                 "model { a ~ std_normal(); b ~ normal(sqrt(1 - a), 1); }",
                                 (metro_options){.temper = temper});
        assert_contains(finding_of(t.result, "failed_arithmetic")->message, "where a is 1.");
        trial_free(t);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_clock_grants_no_pass),
        cmocka_unit_test(nor_does_it_between_two_kept_draws),
        cmocka_unit_test(a_run_that_ends_in_warm_up_names_what_held_it_up),
        cmocka_unit_test(a_short_warm_up_finds_the_other_mode_or_says_that_it_did_not_look),
        cmocka_unit_test(a_nan_beside_the_draws_is_no_boundary),
        cmocka_unit_test(an_edge_that_is_seldom_met_prolongs_the_run_until_it_is_refused),
        cmocka_unit_test(a_bound_or_a_distant_nan_is_harmless),
        cmocka_unit_test(so_is_a_nan_where_the_density_vanishes),
        cmocka_unit_test(a_compiled_model_is_held_to_the_same_tempered_or_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
