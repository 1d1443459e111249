#include <string.h>

#include "support/sampling.h"

/* y = a + b t + c t^2 + noise, on raw t near 100 and with flat priors: the coefficients differ in
 * scale by 10^4 and their correlations exceed 0.99. The residuals are orthogonal to the design. */
enum { ROWS = 60 };
static const double TRUE_LINE[3] = {300, -4, 0.03}, RESIDUAL = 2;

static double regression(const double *x, double *gradient) {
    static const double cubic[4] = {1, -3, 3, -1};
    double squares = 0, precision = exp(-2 * x[3]), sums[3] = {0};
    for (int n = 0; n < ROWS; n++) {
        double t = 70 + n, row[3] = {1, t, t * t}, miss = RESIDUAL * cubic[n % 4] / sqrt(5);
        for (int j = 0; j < 3; j++)
            miss += (TRUE_LINE[j] - x[j]) * row[j];
        for (int j = 0; j < 3; j++)
            sums[j] += precision * miss * row[j];
        squares += miss * miss;
    }
    memcpy(gradient, (double[]){sums[0], sums[1], sums[2], precision * squares - ROWS},
           4 * sizeof *x);
    return -ROWS * x[3] - precision * squares / 2;
}

static void regressions(size_t count, const double *x, double *log_densities, double *gradients,
                        UNUSED_USER) {
    double unused[4];
    for (size_t n = 0; n < count; n++)
        log_densities[n] = regression(x + 4 * n, gradients ? gradients + 4 * n : unused);
}

static const metro_callbacks ill_conditioned = {
    .dim = 4, .batch = regressions, .batch_has_gradient = true};

static double noise_variance(const double *x) {
    return exp(2 * x[3]);
}

static void an_ill_conditioned_regression_is_learnt_from_far_away(UNUSED_STATE) {
    const metro_sampler samplers[] = {METRO_SAMPLER_MALA, METRO_SAMPLER_METROPOLIS};
    for (size_t s = 0; s < 2; s++) {
        trial t = trial_run(ill_conditioned,
                            (metro_options){samplers[s], .chains = MANY_CHAINS, .ess = 5000});
        assert_int_equal(t.result->outcome, METRO_CONVERGED);
        assert_mean(t, first, TRUE_LINE[0]);
        assert_mean(t, second, TRUE_LINE[1]);
        assert_mean(t, noise_variance, ROWS * RESIDUAL * RESIDUAL / (ROWS - 5));
        trial_free(t);
        for (uint64_t seed = 1; seed <= 10; seed++) {
            t = trial_run(ill_conditioned, (metro_options){samplers[s], .seed = seed});
            assert_int_equal(t.result->outcome, METRO_CONVERGED);
            assert_in_range(t.result->iterations, 100, s ? 20000 : 4000);
            trial_free(t);
        }
    }
}

static void tuning_reaches_the_acceptance_rate(UNUSED_STATE) {
    const struct {
        metro_options options;
        double rate;
    } cases[] = {
        {{METRO_SAMPLER_METROPOLIS, .chains = 8}, 1.0 / 3},
        {{METRO_SAMPLER_METROPOLIS, .walk = METRO_WALK_UNIFORM, .accept = 0.234}, 0.234},
        {{METRO_SAMPLER_COMPONENTWISE, .chains = 3}, 0.44},
        {{METRO_SAMPLER_MALA, .chains = 1}, 0.574},
        {{METRO_SAMPLER_MALA, .accept = 0.9, .chains = 20}, 0.9},
        {{METRO_SAMPLER_SMMALA, .chains = 8}, 0.574},
        {{METRO_SAMPLER_HMC, .leapfrog = 3}, 0.8},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        metro_options options = cases[i].options;
        options.draws = 5000, options.warmup = 4000;
        trial t = trial_run(correlated_normal(), options);
        /* The step is tuned on the last fifth of warm-up; a probability's sd is under 1/2. */
        double error = 0.5 / sqrt(800.0 * (double)t.result->chains);
        assert_near(t.result->acceptance, cases[i].rate, Z_LIMIT * error);
        trial_free(t);
    }
}

/* Standard deviations from 1e-5 to 1e5. */
static double scale_of(size_t i) {
    return pow(10, 2 * (double)i - 5);
}

static void scaled_gradient(const double *x, double *gradient, UNUSED_USER) {
    for (size_t i = 0; i < 6; i++)
        gradient[i] = -x[i] / pow(scale_of(i), 2);
}

static double scaled_density(const double *x, UNUSED_USER) {
    double sum = 0;
    for (size_t i = 0; i < 6; i++)
        sum -= pow(x[i] / scale_of(i), 2) / 2;
    return sum;
}

static void every_form_learns_scales_ten_orders_apart(UNUSED_STATE) {
    metro_callbacks model = {.dim = 6, .log_density = scaled_density, .gradient = scaled_gradient};
    for (metro_precondition form = METRO_PRECONDITION_DIAG; form <= METRO_PRECONDITION_DENSE;
         form++) {
        for (int walks = 0; walks < 2; walks++) {
            metro_sampler sampler = walks ? METRO_SAMPLER_METROPOLIS : METRO_SAMPLER_MALA;
            trial t = trial_run(model, (metro_options){sampler, .precondition = form});
            assert_int_equal(t.result->outcome, METRO_CONVERGED);
            for (size_t i = 0; i < 6; i++)
                assert_near(log(t.run->all.shape.scales[i] / scale_of(i)), 0, walks ? 0.5 : 0.01);
            trial_free(t);
        }
    }
}

/* N(0, I) but for an sd of 10 along (1, 1, ...) and of 1/10 along (1, -1, ...). */
enum { WIDE = 100 };

static double spiked(const double *x, double *gradient) {
    double along[2] = {0}, sum = 0;
    for (int i = 0; i < WIDE; i++)
        along[0] += x[i] / WIDE, along[1] += (i % 2 ? -x[i] : x[i]) / WIDE;
    for (int i = 0; i < WIDE; i++) {
        gradient[i] = 0.99 * along[0] - 99 * (i % 2 ? -along[1] : along[1]) - x[i];
        sum += x[i] * gradient[i] / 2;
    }
    return sum;
}

static void spiked_batch(size_t count, const double *x, double *log_densities, double *gradients,
                         UNUSED_USER) {
    double unused[WIDE];
    for (size_t n = 0; n < count; n++)
        log_densities[n] = spiked(x + WIDE * n, gradients ? gradients + WIDE * n : unused);
}

static void the_low_rank_form_finds_a_wide_and_a_narrow_direction(UNUSED_STATE) {
    metro_callbacks model = {.dim = WIDE, .batch = spiked_batch, .batch_has_gradient = true};
    trial t = trial_run(model, (metro_options){.chains = MANY_CHAINS, .ess = 4000});
    assert_string_equal(t.result->precondition, "lowrank");
    assert_int_equal(t.result->outcome, METRO_CONVERGED);
    assert_in_range(t.run->all.shape.rank, 2, 4);
    assert_true(t.result->step_size > langevin_usual_step(WIDE) / 2);
    assert_mean(t, first_squared, 1 + (99 - 0.99) / WIDE);
    assert_mean(t, first_times_second, (99 + 0.99) / WIDE);
    trial_free(t);
}

/* N(0, I) but for an sd of 100 along (1, 1, ...), which gives each coordinate an sd of 10. */
static void one_wide_batch(size_t count, const double *x, double *log_densities, double *gradients,
                           UNUSED_USER) {
    for (size_t n = 0; n < count; n++, x += WIDE) {
        double mean = 0;
        for (int i = 0; i < WIDE; i++)
            mean += x[i] / WIDE;
        log_densities[n] = 0;
        for (size_t i = 0; i < WIDE; i++) {
            const double slope = 0.9999 * mean - x[i];
            log_densities[n] += x[i] * slope / 2;
            if (gradients)
                gradients[n * WIDE + i] = slope;
        }
    }
}

static void a_very_wide_direction_leaves_the_scales_of_the_others(UNUSED_STATE) {
    metro_callbacks model = {.dim = WIDE, .batch = one_wide_batch, .batch_has_gradient = true};
    trial t = trial_run(
        model, (metro_options){.chains = MANY_CHAINS, .precondition = METRO_PRECONDITION_LOWRANK});
    assert_int_equal(t.result->outcome, METRO_CONVERGED);
    assert_true(t.run->all.shape.rank > 0);
    for (size_t i = 0; i < WIDE; i++)
        assert_near(log(t.run->all.shape.scales[i]), 0, 0.3);
    assert_mean(t, first_squared, 100.99);
    trial_free(t);
}

/* Two modes that no chain can cross between. `user` holds the left one's log weight and sd. */
static double two_modes(const double *x, void *user) {
    const double *left = user;
    return x[0] < 0 ? left[0] - log(left[1]) - pow((x[0] + 1) / left[1], 2) / 2
                    : -log(0.01) - pow((x[0] - 1) / 0.01, 2) / 2;
}

static void two_modes_gradient(const double *x, double *gradient, void *user) {
    const double *left = user;
    gradient[0] = x[0] < 0 ? -(x[0] + 1) / (left[1] * left[1]) : -(x[0] - 1) / 1e-4;
}

/* Half of the chains are put in each mode. */
static trial run_two_modes(double log_weight, double sd) {
    static double left[2];
    left[0] = log_weight, left[1] = sd;
    metro_callbacks model = {
        .dim = 1, .log_density = two_modes, .gradient = two_modes_gradient, .user = left};
    trial t =
        trial_start(model, (metro_options){.start = (double[]){1}, .warmup = 1000, .draws = 1000});
    FOR_LANES_IN (k, 0x55)
        t.run->all.groups->now.x->at[k] = -1;
    t.run->all.groups->known = WITH_DENSITY;
    trial_finish(t);
    return t;
}

static int chains_on_the_left(trial t) {
    int count = 0;
    FOR_LANES (k)
        count += trial_draw(t, t.result->draws - 1, (size_t)k)[0] < 0;
    return count;
}

static void a_chain_in_a_negligible_mode_is_restarted_and_named(UNUSED_STATE) {
    trial t = run_two_modes(-60, 0.01);
    assert_int_equal(chains_on_the_left(t), 0);
    assert_contains(t.result->notes, "chain 1, 3, 5, 7, stuck");
    assert_int_equal(t.result->outcome, METRO_CONVERGED);
    trial_free(t);
}

static double share_on_the_left(trial t) {
    double count = 0;
    for (size_t n = 0; n < t.result->draws * LANES; n++)
        count += trial_draw(t, n / LANES, n % LANES)[0] < 0;
    return count / (double)(t.result->draws * LANES);
}

/* In the second, the densities differ by a factor of 1e9 but the masses are equal. */
static void modes_of_comparable_mass_keep_their_weights(UNUSED_STATE) {
    const double lefts[][2] = {{-3, 0.01}, {0, 1e-11}};
    for (size_t i = 0; i < COUNT_OF(lefts); i++) {
        trial t = run_two_modes(lefts[i][0], lefts[i][1]);
        double weight = 1 / (1 + exp(-lefts[i][0]));
        assert_near(share_on_the_left(t), weight, Z_LIMIT * sqrt(weight * (1 - weight) / 1000));
        assert_int_equal(t.result->outcome, METRO_CONVERGED);
        trial_free(t);
    }
}

/* The second coordinate is unused, so it runs away. */
static void an_improper_target_ends_with_finite_draws_and_no_pass(UNUSED_STATE) {
    metro_callbacks model = standard_normal(1);
    model.dim = 2;
    for (metro_sampler s = METRO_SAMPLER_AUTO; s <= METRO_SAMPLER_METROPOLIS; s++) {
        trial t = trial_run(model, (metro_options){s, .warmup = 20000, .draws = 500});
        assert_int_equal(t.result->outcome, METRO_NOT_CONVERGED);
        assert_contains(t.result->verdict, "x.2");
        assert_true(isfinite(t.result->step_size) && isfinite(trial_draw(t, 499, 0)[1]));
        trial_free(t);
    }
}

static void nothing_changes_after_the_first_kept_draw(UNUSED_STATE) {
    metro_options options = {METRO_SAMPLER_METROPOLIS, .warmup = 300, .draws = 100};
    trial runs[2];
    for (int i = 0; i < 2; i++, options.draws = 10000) {
        trial t = runs[i] = trial_start(standard_normal(1), options);
        *t.run->all.groups->steps = lanes_of(50);
        trial_step(t, 300);
        double step = t.result->step_size, scale = *t.run->all.shape.scales;
        trial_finish(t);
        FOR_LANES (k)
            assert_near(t.run->all.groups->steps->at[k], step, 0);
        assert_near(*t.run->all.shape.scales, scale, 0);
        assert_near(step * scale, 2 / tan(M_PI / 6), 1); /* Accepts 1/3 on N(0, 1). */
    }
    assert_true(same_draws(runs[0], runs[1], 100));
    trial_free(runs[0]), trial_free(runs[1]);

    options.warmup = METRO_NO_WARMUP;
    trial t = trial_start(standard_normal(1), options);
    *t.run->all.groups->steps = lanes_of(50);
    refreeze(&t.run->all);
    trial_finish(t);
    assert_near(t.result->step_size, 50, 0);
    trial_free(t);
}

static void a_warm_up_of_any_length_takes_just_that(UNUSED_STATE) {
    for (size_t length = 1; length < 70; length += 1 + length / 10) {
        trial t = trial_run(correlated_normal(), (metro_options){.warmup = length, .draws = 3});
        assert_int_equal(t.result->warmup, length);
        assert_int_equal(t.result->iterations, length + 3);
        trial_free(t);
    }
}

static double quartic(const double *x, UNUSED_USER) {
    return -pow(x[0], 4) / 4;
}

static void quartic_gradient(const double *x, double *gradient, UNUSED_USER) {
    gradient[0] = -pow(x[0], 3);
}

static void a_fixed_step_that_overshoots_from_the_start_is_no_trap(UNUSED_STATE) {
    metro_callbacks model = {.dim = 1, .log_density = quartic, .gradient = quartic_gradient};
    trial t = trial_run(model, (metro_options){.step = 0.3, .start = (double[]){50}});
    assert_int_equal(t.result->outcome, METRO_CONVERGED);
    assert_near(*ensemble_step(&t.run->all, 5, 0), 0.3, 0);
    trial_free(t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ill_conditioned_regression_is_learnt_from_far_away),
        cmocka_unit_test(tuning_reaches_the_acceptance_rate),
        cmocka_unit_test(every_form_learns_scales_ten_orders_apart),
        cmocka_unit_test(the_low_rank_form_finds_a_wide_and_a_narrow_direction),
        cmocka_unit_test(a_very_wide_direction_leaves_the_scales_of_the_others),
        cmocka_unit_test(a_chain_in_a_negligible_mode_is_restarted_and_named),
        cmocka_unit_test(modes_of_comparable_mass_keep_their_weights),
        cmocka_unit_test(an_improper_target_ends_with_finite_draws_and_no_pass),
        cmocka_unit_test(nothing_changes_after_the_first_kept_draw),
        cmocka_unit_test(a_warm_up_of_any_length_takes_just_that),
        cmocka_unit_test(a_fixed_step_that_overshoots_from_the_start_is_no_trap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
