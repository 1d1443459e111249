/* Options and callbacks that make no sense get a message that says which, and why. */
#include "support/sampling.h"

static void options_are_read_from_text(UNUSED_STATE) {
    const char *pairs[][2] = {{"sampler", "smmala"},   {"step", "2.5e-1"},
                              {"draws", "1e3"},        {"warmup", "0"},
                              {"seed", "0"},           {"init", "mode"},
                              {"proposal", "uniform"}, {"precondition", "a.json"},
                              {"max-time", "3"}};
    metro_options o = {0};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        assert_int_equal(metro_options_set(&o, pairs[i][0], pairs[i][1], NULL), METRO_OK);
    assert_true(o.sampler == METRO_SAMPLER_SMMALA && o.step == 0.25 && o.draws == 1000);
    assert_true(o.warmup == METRO_NO_WARMUP && o.fixed_seed && o.init == METRO_INIT_MODE);
    assert_true(o.walk == METRO_WALK_UNIFORM && o.max_time == 3);
    assert_string_equal(o.matrix_file, "a.json");
    assert_int_equal(metro_options_set(&o, "seed", "18446744073709551615", NULL), METRO_OK);
    assert_true(o.seed == UINT64_MAX);
}

static void bad_text_is_refused(UNUSED_STATE) {
    const char *cases[][3] = {
        {"sampler", "gibbs", "one of auto, metropolis, componentwise, mh, ula, mala"},
        {"step", "0,5", "step must be a positive number, not '0,5'"},
        {"step", "nan", "positive"},
        {"accept", "57", "between 0 and 1"},
        {"chains", "0", "whole number from 1"},
        {"draws", "2.5", "whole number"},
        {"warmup", "", "whole number from 0"},
        {"seed", "-1", "whole number"},
        {"seed", "18446744073709551616", "2^64"},
        {"precondition", "diagonal", "lowrank, dense or a path"},
        {"init", "map", "random, mode or a path"},
        {"speed", "1", "no option 'speed'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        metro_error error;
        assert_int_equal(metro_options_set(&(metro_options){0}, cases[i][0], cases[i][1], &error),
                         METRO_ERROR_USAGE);
        assert_contains(error.message, cases[i][2]);
    }
}

static void options_that_would_be_ignored_or_cannot_work_are_refused(UNUSED_STATE) {
    const struct {
        metro_options options;
        const char *complaint;
    } cases[] = {
        {{.step = -1}, "positive"},
        {{.step = 1, .accept = 0.5}, "cannot both fix"},
        {{METRO_SAMPLER_MALA, .leapfrog = 3}, "mala takes no leapfrog"},
        {{.walk = METRO_WALK_UNIFORM}, "no such proposal"},
        {{.sampler = METRO_SAMPLER_MH}, "comes with a proposal"},
        {{.sampler = (metro_sampler)99}, "no sampler number 99"},
        {{METRO_SAMPLER_MMALA, .precondition = METRO_PRECONDITION_DIAG}, "takes no preconditioner"},
        {{.precondition = METRO_PRECONDITION_DIAG, .warmup = METRO_NO_WARMUP}, "there is none"},
        {{.matrix = (double[]){1, 2, 2, 1}}, "not positive definite"},
        {{.matrix = (double[]){1, 0.5, 0, 1}}, "not symmetric: row 2, column 1"},
        {{.matrix_file = "no/such.json"}, "no/such.json"},
        {{.init_file = "no/such.json"}, "no/such.json"},
        {{.start = (double[]){0, NAN}}, "initial value of 'x.2'"},
        {{.chains = SIZE_MAX}, "at most 65536"},
        {{.draws = SIZE_MAX}, "1e15"},
        {{.ess = NAN}, "ess must be"},
        {{.discard_draws = true}, "needs draws"},
        {{.move_count = 1}, "moves"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(trial_error(standard_normal(2), cases[i].options).message,
                        cases[i].complaint);
    metro_callbacks model = standard_normal(2);
    model.gradient = NULL;
    assert_contains(trial_error(model, (metro_options){.sampler = METRO_SAMPLER_HMC}).message,
                    "hmc needs a gradient");
}

static void count_release(void *user) {
    ++*(int *)user;
}

static void bad_callbacks_are_refused_and_released(UNUSED_STATE) {
    double (*f)(const double *, void *) = standard_normal(2).log_density;
    struct {
        metro_callbacks model;
        const char *complaint;
    } cases[] = {
        {{.log_density = f}, "dim is 0"},
        {{.dim = 2}, "exactly one of"},
        {{2, .log_density = f, .names = (const char *[]){"a", "a"}}, "'a' is given twice"},
        {{2, .log_density = f, .names = (const char *[]){"a", "lp__"}}, "ends in __"},
        {{2, .log_density = f, .names = (const char *[]){"a", NULL}}, "names[1] is empty"},
        {{2, .log_density = f, .lower = (double[]){0, 1}, .upper = (double[]){1, 1}},
         "bounds of 'x.2', 1 and 1"},
        {{2, .log_density = f, .blocks = &(metro_block){(size_t[]){0, 2}, 2}, .block_count = 1},
         "index 2, which is not below dim"},
        {{2, .opaque = {.size = 4}}, "needs its size, start"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int releases = 0;
        cases[i].model.user = &releases, cases[i].model.release = count_release;
        assert_contains(trial_error(cases[i].model, (metro_options){0}).message,
                        cases[i].complaint);
        assert_int_equal(releases, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_are_read_from_text),
        cmocka_unit_test(bad_text_is_refused),
        cmocka_unit_test(options_that_would_be_ignored_or_cannot_work_are_refused),
        cmocka_unit_test(bad_callbacks_are_refused_and_released),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
