/* Moves whose acceptance ratios are known in closed form, and laws that are known exactly. */
#include <string.h>

#include "support/sampling.h"

static const double EXACT = 1e-12;

static trial start_at(metro_callbacks model, metro_options options, const double *x) {
    options.start = x, options.warmup = METRO_NO_WARMUP, options.draws = 10;
    return trial_start(model, options);
}

static void force(trial t, const double *z, size_t tests) {
    force_noise(t, z, t.run->all.dim, tests);
    trial_step(t, 1);
}

/* On N(0, 1), log r = (tau / 4) (x^2 - y^2). Without the Hastings term it would be -1.5. */
static void mala_weighs_a_move_and_its_reverse(UNUSED_STATE) {
    trial t = start_at(standard_normal(1), (metro_options){.step = 0.5}, (double[]){1});
    force(t, (double[]){1.5}, 1);
    assert_near(trial_draw(t, 0, 0)[0], 2, EXACT);
    assert_near(log_ratio(t, 0), -0.375, EXACT);
    force(t, (double[]){0}, 1);
    assert_near(trial_draw(t, 1, 0)[0], 1, EXACT);
    assert_near(log_ratio(t, 0), 0.375, EXACT);
    trial_free(t);
}

static void preconditioned_mala_weighs_a_move(UNUSED_STATE) {
    trial t = start_at(correlated_normal(), (metro_options){.step = 0.5, .matrix = CORRELATED},
                       (double[]){0, 0});
    force(t, (double[]){1, -0.9 / sqrt(0.19)}, 1);
    assert_near(hypot(trial_draw(t, 0, 0)[0] - 2, trial_draw(t, 0, 0)[1]), 0, EXACT);
    assert_near(log_ratio(t, 0), -25.0 / 38, EXACT);
    trial_free(t);
}

static void assert_covariance(trial t, double factor, const double *covariance) {
    assert_mean(t, first_squared, factor * covariance[0]);
    assert_mean(t, first_times_second, factor * covariance[1]);
    assert_mean(t, second_squared, factor * covariance[3]);
    trial_free(t);
}

static void mala_keeps_a_covariance_under_every_preconditioner(UNUSED_STATE) {
    metro_options options = {.chains = MANY_CHAINS, .draws = 5000};
    for (options.precondition = METRO_PRECONDITION_NONE;
         options.precondition <= METRO_PRECONDITION_DENSE; options.precondition++)
        assert_covariance(trial_run(correlated_normal(), options), 1, CORRELATED);
    options.precondition = METRO_PRECONDITION_AUTO, options.matrix = CORRELATED;
    assert_covariance(trial_run(correlated_normal(), options), 1, CORRELATED);
}

/* One step from the origin of a flat target shows the noise itself. */
static trial one_free_step(metro_options options) {
    metro_callbacks flat = standard_normal(0);
    flat.dim = 2;
    options.chains = 4000, options.matrix = CORRELATED, options.start = (double[]){0, 0};
    options.warmup = METRO_NO_WARMUP, options.draws = 1;
    return trial_run(flat, options);
}

/* HMC moves by epsilon A p, whose covariance is epsilon^2 A just if that of p is A^-1. */
static void noise_and_momentum_have_the_right_covariance(UNUSED_STATE) {
    assert_covariance(one_free_step((metro_options){METRO_SAMPLER_MALA, .step = 1.5}), 3,
                      CORRELATED);
    assert_covariance(one_free_step((metro_options){METRO_SAMPLER_HMC, .step = 1, .leapfrog = 2}),
                      4, CORRELATED);
}

static void a_sweep_refreshes_its_reference_point(UNUSED_STATE) {
    metro_options options = {METRO_SAMPLER_COMPONENTWISE, .step = 1};
    trial t = start_at(standard_normal(2), options, (double[]){3, 0});
    force(t, (double[]){-3, 2}, 2);
    assert_near(log_ratio(t, 0), 4.5, EXACT);
    assert_near(log_ratio(t, 1), -2, EXACT);
    assert_near(metro_run_draws(t.run)[COLUMN_LOG_DENSITY], -2, EXACT);
    trial_free(t);
}

static void one_leapfrog_step_is_mala(UNUSED_STATE) {
    metro_options options = {.step = 0.72, .matrix = CORRELATED, .warmup = 1, .draws = 500};
    trial mala = trial_run(correlated_normal(), options);
    options.sampler = METRO_SAMPLER_HMC, options.step = 1.2, options.leapfrog = 1;
    trial hmc = trial_run(correlated_normal(), options);
    assert_near(mala.result->acceptance, 0.7, 0.2);
    for (size_t n = 0; n < options.draws * LANES * 2; n++)
        assert_near(trial_draw(hmc, n / 2 / LANES, n / 2 % LANES)[n % 2],
                    trial_draw(mala, n / 2 / LANES, n / 2 % LANES)[n % 2], 1e-11);
    trial_free(mala), trial_free(hmc);
}

static void one_plus_square(const double *x, double *g, UNUSED_USER) {
    g[0] = 1 + x[0] * x[0];
}

static void square(const double *x, double *g, UNUSED_USER) {
    g[0] = x[0] * x[0];
}

static void the_first_manifold_move_has_its_metric_and_determinant(UNUSED_STATE) {
    metro_callbacks model = standard_normal(1);
    model.metric = one_plus_square;
    metro_options options = {METRO_SAMPLER_SMMALA, .step = 0.5};
    trial t = start_at(model, options, (double[]){0});
    force(t, (double[]){1}, 1);
    assert_near(log_ratio(t, 0), log(2) / 2 - 9.0 / 16, EXACT);
    trial_free(t);

    options.chains = MANY_CHAINS, options.draws = 5000;
    t = trial_run(model, options);
    assert_mean(t, first_squared, 1);
    trial_free(t);

    model.metric = square, options.start = (double[]){0};
    assert_contains(trial_error(model, options).message,
                    "chain 1: the metric is singular, or not positive definite, at x.1 = 0");
}

static void coupled_metric(const double *x, double *g, UNUSED_USER) {
    memcpy(g, (double[]){2 + x[1], x[0] * x[1] / 4, x[0] * x[1] / 4, 1 + x[0] * x[0]},
           4 * sizeof *g);
}

static void coupled_derivatives(const double *x, double *d, UNUSED_USER) {
    memcpy(d, (double[]){0, x[1] / 4, x[1] / 4, 2 * x[0], 1, x[0] / 4, x[0] / 4, 0}, 8 * sizeof *d);
}

static void given_derivatives_pass_through_bounds_as_differences_do(UNUSED_STATE) {
    metro_callbacks model = standard_normal(2);
    model.lower = (double[]){0, -1}, model.upper = (double[]){INFINITY, 1};
    model.metric = coupled_metric;
    trial runs[2];
    for (int i = 0; i < 2; i++, model.metric_derivatives = coupled_derivatives) {
        runs[i] = start_at(model, (metro_options){METRO_SAMPLER_MMALA, .step = 0.1},
                           (double[]){1.5, 0.4});
        force(runs[i], (double[]){0.3, -0.2}, 1);
    }
    assert_near(log_ratio(runs[0], 0), log_ratio(runs[1], 0), 1e-5);
    for (int i = 0; i < 2; i++)
        assert_near(trial_draw(runs[0], 0, 0)[i], trial_draw(runs[1], 0, 0)[i], 1e-5);
    trial_free(runs[0]), trial_free(runs[1]);
}

/* ULA on N(0, 1) is the AR(1) process with coefficient 1 - tau. */
static void ula_has_its_known_bias_and_times(UNUSED_STATE) {
    const double steps[] = {0.25, 0.1, 0.02};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        double tau = steps[i];
        trial t =
            trial_run(standard_normal(1),
                      (metro_options){METRO_SAMPLER_ULA, .step = tau, .chains = MANY_CHAINS,
                                      .start = (double[]){1000}, .draws = (size_t)(2000 / tau)});
        assert_int_equal(t.result->outcome, METRO_APPROXIMATE);
        assert_mean(t, first_squared, 1 / (1 - tau / 2));
        assert_true(i > 0 || mean_error(t, first_squared, 1) > Z_LIMIT);
        double correlation_time = metro_summary_row(metro_run_summary(t.run), 1)->tau;
        assert_near(correlation_time * tau / (2 - tau), 1, 0.1);
        assert_near(log2(t.result->thermalisation * -log1p(-tau) / log(1000)), 0, 1);
        trial_free(t);
    }
}

static void ula_stops_when_it_explodes_or_has_no_step(UNUSED_STATE) {
    metro_options options = {METRO_SAMPLER_ULA, .step = 2.5, .warmup = 1, .draws = 100};
    metro_error error = trial_error(standard_normal(1), options);
    assert_int_equal(error.status, METRO_ERROR_SAMPLING);
    assert_contains(error.message, "ULA exploded");
    options.step = 0;
    assert_contains(trial_error(standard_normal(1), options).message, "ula needs a step");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mala_weighs_a_move_and_its_reverse),
        cmocka_unit_test(preconditioned_mala_weighs_a_move),
        cmocka_unit_test(mala_keeps_a_covariance_under_every_preconditioner),
        cmocka_unit_test(noise_and_momentum_have_the_right_covariance),
        cmocka_unit_test(a_sweep_refreshes_its_reference_point),
        cmocka_unit_test(one_leapfrog_step_is_mala),
        cmocka_unit_test(the_first_manifold_move_has_its_metric_and_determinant),
        cmocka_unit_test(given_derivatives_pass_through_bounds_as_differences_do),
        cmocka_unit_test(ula_has_its_known_bias_and_times),
        cmocka_unit_test(ula_stops_when_it_explodes_or_has_no_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
