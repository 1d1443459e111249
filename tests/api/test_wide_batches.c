#include "support/sampling.h"

typedef struct call_log {
    size_t calls, widest, fails_at;
} call_log;

static void batch(size_t count, const double *points, double *log_densities, double *gradients,
                  void *user) {
    call_log *seen = user;
    seen->calls++;
    seen->widest = count > seen->widest ? count : seen->widest;
    for (size_t i = 0; i < 2 * count; i++) {
        log_densities[i / 2] = (i % 2 ? log_densities[i / 2] : 0) - points[i] * points[i] / 2;
        if (gradients)
            gradients[i] = -points[i];
    }
}

static metro_status fault(void *user, metro_error *error) {
    const call_log *seen = user;
    return seen->calls == seen->fails_at ? fail(error, METRO_ERROR_MODEL, "enough") : METRO_OK;
}

static trial begin(call_log *seen, bool wide, metro_options options) {
    static const double lower[] = {0, -INFINITY};
    trial t = trial_start((metro_callbacks){.dim = 2,
                                            .lower = lower,
                                            .batch = batch,
                                            .batch_has_gradient = true,
                                            .fault = fault,
                                            .user = seen},
                          options);
    if (wide)
        metro_target_batch_all_chains(t.target);
    seen->calls = 0;
    return t;
}

static void test_one_call_serves_all_chains_and_changes_no_draw(UNUSED_STATE) {
    const metro_sampler samplers[] = {METRO_SAMPLER_BLEND, METRO_SAMPLER_AUTO, METRO_SAMPLER_NUTS};
    for (size_t i = 0; i < COUNT_OF(samplers); i++) {
        metro_options options = {samplers[i], .chains = 21, .warmup = 100, .draws = 50};
        options.one_mode = samplers[i] == METRO_SAMPLER_BLEND;
        call_log narrow = {.fails_at = SIZE_MAX}, wide = narrow;
        trial a = begin(&narrow, false, options), b = begin(&wide, true, options);
        trial_finish(a);
        trial_finish(b);
        assert_true(same_draws(a, b, 50));
        assert_int_equal(narrow.widest, 8);
        assert_int_equal(wide.widest, 21);
        assert_true(samplers[i] != METRO_SAMPLER_BLEND || wide.calls == 150);
        trial_free(a);
        trial_free(b);
    }
}

static void test_more_chains_than_fit_in_a_call(UNUSED_STATE) {
    call_log seen = {.fails_at = SIZE_MAX};
    trial t = begin(
        &seen, true,
        (metro_options){METRO_SAMPLER_MALA, .chains = 1030, .draws = 4, .warmup = METRO_NO_WARMUP});
    trial_finish(t);
    assert_int_equal(seen.widest, 1024);
    assert_int_equal(seen.calls, 2 * 4);
    trial_free(t);
}

static void test_a_fault_stops_every_group_at_once(UNUSED_STATE) {
    call_log seen = {.fails_at = 120};
    trial t = begin(&seen, true,
                    (metro_options){METRO_SAMPLER_DE, .one_mode = true, .chains = 21, .warmup = 100,
                                    .draws = 50});
    metro_error error;
    assert_int_equal(metro_run_finish(t.run, &error), METRO_ERROR_MODEL);
    assert_string_equal(error.message, "enough");
    assert_int_equal(seen.calls, 120);
    assert_int_equal(t.result->draws, 19);
    trial_free(t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_one_call_serves_all_chains_and_changes_no_draw),
        cmocka_unit_test(test_more_chains_than_fit_in_a_call),
        cmocka_unit_test(test_a_fault_stops_every_group_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
