/* NaN, walls, bounds, starting points and wrong gradients. */
#include <string.h>

#include "support/sampling.h"

static const metro_sampler TUNED[] = {METRO_SAMPLER_METROPOLIS, METRO_SAMPLER_COMPONENTWISE,
                                      METRO_SAMPLER_MALA,       METRO_SAMPLER_MMALA,
                                      METRO_SAMPLER_SMMALA,     METRO_SAMPLER_HMC};

static double not_positive(const double *x) {
    return !(x[0] > 0);
}

static void assert_never(trial t, statistic *event) {
    for (size_t n = 0; n < t.result->draws * t.result->chains; n++)
        assert_near(event(trial_draw(t, n / t.result->chains, n % t.result->chains)), 0, 0);
}

static double unguarded_gamma(const double *x, UNUSED_USER) {
    return 2 * log(x[0]) - x[0];
}

static void gamma_gradient(const double *x, double *gradient, UNUSED_USER) {
    gradient[0] = 2 / x[0] - 1;
}

/* Under the Hessian, a step of 3 would be unstable even on a normal target. */
static void gentle_metric(const double *x, double *metric, UNUSED_USER) {
    metric[0] = 1 + 1 / x[0];
}

static void nan_is_rejected_and_counted(UNUSED_STATE) {
    metro_callbacks model = {.dim = 1, .log_density = unguarded_gamma, .gradient = gamma_gradient};
    metro_options options = {.start = (double[]){1}, .chains = MANY_CHAINS, .draws = 2000};
    for (size_t i = 0; i < 2 * COUNT_OF(TUNED); i++) {
        options.sampler = TUNED[i / 2], options.step = i % 2 ? 3 : 0;
        options.leapfrog = options.sampler == METRO_SAMPLER_HMC ? 2 : 0;
        model.metric = i % 2 ? gentle_metric : NULL;
        trial t = trial_run(model, options);
        assert_true(t.result->nan_rejections > 0 && isnormal(t.result->step_size));
        assert_never(t, not_positive);
        assert_mean(t, first, 3);
        assert_mean(t, first_squared, 12);
        trial_free(t);
    }
    options.sampler = METRO_SAMPLER_ULA, options.leapfrog = 0;
    assert_contains(trial_error(model, options).message, "left the support");
}

static double infinite_beyond_one(const double *x, UNUSED_USER) {
    return x[0] > 1 ? INFINITY : -x[0] * x[0] / 2;
}

static double beyond_one(const double *x) {
    return x[0] > 1;
}

static void an_infinite_density_is_rejected(UNUSED_STATE) {
    trial t = trial_run((metro_callbacks){.dim = 1, .log_density = infinite_beyond_one},
                        (metro_options){.draws = 1000});
    assert_never(t, beyond_one);
    assert_contains(t.result->notes, "NaN");
    trial_free(t);
}

static double walled_exponential(const double *x, UNUSED_USER) {
    return x[0] > 0 ? -x[0] : -INFINITY;
}

static void minus_one(const double *x, double *gradient, UNUSED_USER) {
    (void)x;
    gradient[0] = -1;
}

static void a_wall_does_not_collapse_the_step(UNUSED_STATE) {
    metro_callbacks model = {.dim = 1, .log_density = walled_exponential, .gradient = minus_one};
    for (metro_sampler s = METRO_SAMPLER_MALA; s <= METRO_SAMPLER_HMC; s += 3) {
        trial t = trial_run(model, (metro_options){s, .chains = MANY_CHAINS, .draws = 5000});
        assert_true(isnormal(t.result->step_size));
        assert_int_equal(t.result->outcome, METRO_CONVERGED);
        assert_int_equal(t.result->nan_rejections + t.result->divergences, 0);
        assert_mean(t, first, 1);
        assert_mean(t, first_squared, 2);
        trial_free(t);
    }
}

/* Flat on (user[0], user[1]). */
static double box(const double *x, void *user) {
    const double *ends = user;
    return ends[0] < x[0] && x[0] < ends[1] ? 0 : -INFINITY;
}

static void no_slope(const double *x, double *gradient, UNUSED_USER) {
    (void)x;
    gradient[0] = 0;
}

static double in_first_tenth(const double *x) {
    return x[0] - floor(x[0]) < 0.1;
}

static void a_uniform_is_right_as_bounds_or_as_walls(UNUSED_STATE) {
    double ends[] = {5, 6};
    metro_callbacks model = {.dim = 1, .log_density = box, .gradient = no_slope, .user = ends};
    metro_options options = {.start = (double[]){5 + 1e-9}, .chains = MANY_CHAINS, .draws = 2000};
    for (int declared = 0; declared < 2; declared++, model.lower = ends, model.upper = ends + 1) {
        for (size_t i = 0; i < COUNT_OF(TUNED); i++) {
            options.sampler = TUNED[i];
            trial t = trial_run(model, options);
            assert_mean(t, first, 5.5);
            assert_mean(t, in_first_tenth, 0.1);
            trial_free(t);
        }
    }
}

static void a_start_of_zero_density_is_refused(UNUSED_STATE) {
    metro_callbacks model = {.dim = 1, .log_density = box, .user = (double[]){40, 41}};
    metro_options options = {.chains = MANY_CHAINS, .draws = 2000};
    assert_contains(trial_error(model, options).message, "chain 1: no valid start in 150 attempts");
    options.start = (double[]){0};
    assert_contains(trial_error(model, options).message,
                    "chain 1: cannot start at x.1 = 0; the log density is -inf");
    options.start = (double[]){40.5};
    trial t = trial_run(model, options);
    assert_mean(t, first, 40.5);
    assert_mean(t, first_squared, 40.5 * 40.5 + 1.0 / 12);
    trial_free(t);
}

static void position_of(trial t, size_t chain, double *x) {
    double columns[8];
    assert_int_equal(metro_run_position(t.run, chain, columns, NULL), METRO_OK);
    memcpy(x, columns + t.run->store.own_columns, t.run->all.dim * sizeof *x);
}

static metro_data *values_of(const char *name, const double *values, size_t count) {
    metro_data *data = metro_data_new(NULL);
    assert_int_equal(metro_data_set(data, name, values, count > 1, &count, NULL), METRO_OK);
    return data;
}

static void given_values_are_where_chains_start(UNUSED_STATE) {
    metro_callbacks model = standard_normal(3);
    model.names = (const char *[]){"scale", "b.1", "b.2"};
    model.lower = (double[]){0, -INFINITY, -5};
    metro_data *given[] = {
        values_of("b", (double[]){7, -4}, 2), values_of("scale", (double[]){-1}, 1),
        values_of("b", (double[]){1, 2, 3}, 3), values_of("c", (double[]){1}, 1)};
    trial t = trial_start(model, (metro_options){.init_values = given[0]});
    double x[3], y[3];
    position_of(t, 0, x), position_of(t, 7, y);
    assert_true(x[0] != y[0]);
    assert_near(y[1], 7, 0);
    assert_near(y[2], -4, 1e-14);
    trial_free(t);
    const char *complaints[] = {NULL, "'scale' is -1, but must lie strictly between 0 and inf",
                                "given for 'b', but no parameter", "given for 'c'"};
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        if (complaints[i])
            assert_contains(trial_error(model, (metro_options){.init_values = given[i]}).message,
                            complaints[i]);
        metro_data_free(given[i]);
    }
}

static double rosenbrock(const double *x, UNUSED_USER) {
    return -100 * pow(x[1] - x[0] * x[0], 2) - pow(3 - x[0], 2);
}

static void rosenbrock_gradient(const double *x, double *gradient, UNUSED_USER) {
    gradient[1] = -200 * (x[1] - x[0] * x[0]);
    gradient[0] = -2 * x[0] * gradient[1] + 2 * (3 - x[0]);
}

static void every_chain_climbs_to_the_mode_with_or_without_a_gradient(UNUSED_STATE) {
    metro_callbacks model = {.dim = 2, .log_density = rosenbrock};
    for (int i = 0; i < 2; i++, model.gradient = rosenbrock_gradient) {
        trial t = trial_start(model, (metro_options){.init = METRO_INIT_MODE, .chains = 11});
        for (size_t chain = 0; chain < 11; chain++) {
            double x[2] = {0};
            position_of(t, chain, x);
            assert_near(hypot(x[0] - 3, x[1] - 9), 0, 1e-3);
        }
        assert_in_range(t.result->density_evaluations, 1, 11 * 1000);
        trial_free(t);
    }
}

static void flipped(const double *x, double *gradient, UNUSED_USER) {
    gradient[0] = x[0];
}

static void slightly_off(const double *x, double *gradient, void *user) {
    rosenbrock_gradient(x, gradient, user);
    gradient[1] *= 1.1;
}

static double laplace(const double *x, UNUSED_USER) {
    return (float)(1000 - fabs(x[0]));
}

static void laplace_gradient(const double *x, double *gradient, UNUSED_USER) {
    gradient[0] = -copysign(1, x[0]);
}

static void a_wrong_gradient_is_named_and_a_rough_one_passes(UNUSED_STATE) {
    metro_callbacks model = standard_normal(1);
    model.gradient = flipped;
    metro_options at_zero = {.start = (double[]){0}};
    metro_error error = trial_error(model, at_zero);
    assert_int_equal(error.status, METRO_ERROR_MODEL);
    assert_contains(error.message, "sign is flipped");
    model = (metro_callbacks){.dim = 2, .log_density = rosenbrock, .gradient = slightly_off};
    assert_contains(trial_error(model, (metro_options){.seed = 1}).message,
                    "the gradient in 'x.2'");
    model = (metro_callbacks){.dim = 1, .log_density = laplace, .gradient = laplace_gradient};
    trial_free(trial_start(model, at_zero));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nan_is_rejected_and_counted),
        cmocka_unit_test(an_infinite_density_is_rejected),
        cmocka_unit_test(a_wall_does_not_collapse_the_step),
        cmocka_unit_test(a_uniform_is_right_as_bounds_or_as_walls),
        cmocka_unit_test(a_start_of_zero_density_is_refused),
        cmocka_unit_test(given_values_are_where_chains_start),
        cmocka_unit_test(every_chain_climbs_to_the_mode_with_or_without_a_gradient),
        cmocka_unit_test(a_wrong_gradient_is_named_and_a_rough_one_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
