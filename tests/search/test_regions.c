/* The search for regions, and the jumps between them, on targets whose weights are known. */
#include <stdio.h>
#include <string.h>

#include "support/sampling.h"

/* (1 - weight) N(home, I) + weight N(home + offset way, sd^2 I). */
typedef struct pair {
    size_t dim;
    double weight, offset, sd;
    const double *way, *home; /* NULL for the first axis, and for 0. */
} pair;

static double from_first(const double *x, const pair *p, size_t i) {
    return x[i] - (p->home ? p->home[i] : 0);
}

static double from_second(const double *x, const pair *p, size_t i) {
    return from_first(x, p, i) - p->offset * (p->way ? p->way[i] : !i);
}

static double second_over_first(const double *x, const pair *p, double *first_part) {
    double first = 0, second = 0;
    for (size_t i = 0; i < p->dim; i++) {
        first += pow(from_first(x, p, i), 2);
        second += pow(from_second(x, p, i) / p->sd, 2);
    }
    *first_part = log1p(-p->weight) - first / 2;
    return log(p->weight) - (double)p->dim * log(p->sd) - second / 2 - *first_part;
}

static double pair_density(const double *x, void *user) {
    double first_part, odds = second_over_first(x, user, &first_part);
    return first_part + fmax(odds, 0) + log1p(exp(-fabs(odds)));
}

static double share_of_second(const double *x, const pair *p) {
    return 1 / (1 + exp(-second_over_first(x, p, &(double){0})));
}

static void pair_gradient(const double *x, double *gradient, void *user) {
    const pair *p = user;
    double share = share_of_second(x, p);
    for (size_t i = 0; i < p->dim; i++)
        gradient[i] =
            -(1 - share) * from_first(x, p, i) - share * from_second(x, p, i) / (p->sd * p->sd);
}

static metro_callbacks model_of(pair *p, bool has_gradient) {
    return (metro_callbacks){.dim = p->dim,
                             .log_density = pair_density,
                             .gradient = has_gradient ? pair_gradient : NULL,
                             .user = p};
}

/* In standard errors, for an ESS of 500, which is half of what a pass promises. */
static double weight_error(trial t, const pair *p) {
    double sum = 0;
    for (size_t n = 0; n < t.result->draws; n++) {
        for (size_t c = 0; c < t.result->chains; c++)
            sum += share_of_second(trial_draw(t, n, c), p);
    }
    double mean = sum / (double)(t.result->draws * t.result->chains);
    return (mean - p->weight) / sqrt(p->weight * (1 - p->weight) / 500);
}

static void assert_weighed(pair p, bool has_gradient, metro_options options) {
    trial t = trial_run(model_of(&p, has_gradient), options);
    if (t.result->outcome != METRO_CONVERGED)
        fail_test("%zu dimensions, offset %g: %s", p.dim, p.offset, t.result->verdict);
    assert_near(weight_error(t, &p), 0, 4);
    trial_free(t);
}

static void modes_get_their_weights_at_any_distance_and_dimension(UNUSED_STATE) {
    const pair pairs[] = {{1, 0.7, 100, .sd = 1},   {1, 0.3, -2000, .sd = 40},
                          {3, 0.05, 30, .sd = 0.5}, {5, 0.95, 14, .sd = 2},
                          {60, 0.4, 10, .sd = 1},   {200, 0.5, -25, .sd = 1}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        assert_weighed(pairs[i], true, (metro_options){.seed = 1 + i});
}

static void a_spike_gets_its_weight(UNUSED_STATE) {
    const size_t dims[] = {10, 16, 17, 40};
    for (size_t i = 0; i < COUNT_OF(dims); i++)
        assert_weighed((pair){dims[i], 0.5, 0, .sd = 0.05}, true, (metro_options){.seed = 1 + i});
}

/* Of the seeds from 1, those that pass with the right weights, within (-bound, bound). */
static int count_weighed(pair p, bool has_gradient, double bound, int seeds) {
    double lower[10], upper[10];
    for (size_t i = 0; i < COUNT_OF(lower); i++)
        lower[i] = -(upper[i] = bound);
    metro_callbacks model = model_of(&p, has_gradient);
    model.lower = lower, model.upper = upper;
    int count = 0;
    for (int seed = 1; seed <= seeds; seed++) {
        trial t = trial_run(model, (metro_options){.seed = (uint64_t)seed});
        count += t.result->outcome == METRO_CONVERGED && fabs(weight_error(t, &p)) < 4;
        trial_free(t);
    }
    return count;
}

/* Its basin has a millionth of the directions. */
static void a_narrow_mode_on_an_axis_the_diagonal_or_opposite_is_found(UNUSED_STATE) {
    const double ones[] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    const double home[] = {3, -1, 0, 2, -4, 1, -2, -3, 4, 1};
    const pair pairs[] = {{10, 0.5, 9, .sd = 0.2},
                          {10, 0.4, -5, .sd = 0.2, .way = ones},
                          {10, 0.6, -1.7, .sd = 0.2, .way = home, .home = home}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        assert_int_equal(count_weighed(pairs[i], true, INFINITY, 2), 2);
        assert_int_equal(count_weighed(pairs[i], true, 12, 2), 2);
        assert_int_equal(count_weighed(pairs[i], false, INFINITY, 1), 1);
    }
}

/* No ray leads there, and it is far outside the boxes around the first mode. */
static void the_whole_range_is_searched(UNUSED_STATE) {
    const double home[] = {70, 10, -40}, way[] = {-4, 7, 9};
    const pair p = {3, 0.5, 8, .sd = 0.3, .way = way, .home = home};
    assert_in_range(count_weighed(p, true, 100, 8), 7, 8);
    assert_in_range(count_weighed(p, true, INFINITY, 8), 7, 8);
}

static void every_tuned_sampler_jumps_with_any_number_of_chains(UNUSED_STATE) {
    const pair far = {2, 0.3, 40, .sd = 0.5};
    const metro_sampler samplers[] = {METRO_SAMPLER_METROPOLIS, METRO_SAMPLER_MALA,
                                      METRO_SAMPLER_HMC, METRO_SAMPLER_NUTS,
                                      METRO_SAMPLER_COMPONENTWISE};
    for (size_t i = 0; i < COUNT_OF(samplers); i++)
        assert_weighed(far, true, (metro_options){.sampler = samplers[i]});
    assert_weighed(far, false, (metro_options){0});
    assert_weighed(far, true, (metro_options){.chains = 1});
    assert_weighed(far, true, (metro_options){.chains = 21});
    assert_weighed(far, true, (metro_options){.warmup = 1000, .draws = 1000});
    assert_weighed(far, true, (metro_options){.temper = true});
    assert_weighed(far, true, (metro_options){.start = (double[]){0, 0}});
}

/* It is the control: the check of the weights can fail. */
static void one_mode_turns_the_search_off(UNUSED_STATE) {
    pair far = {2, 0.3, 40, .sd = 0.5};
    trial t = trial_run(model_of(&far, true), (metro_options){.one_mode = true});
    assert_int_equal(t.result->outcome, METRO_CONVERGED);
    assert_true(weight_error(t, &far) < -10);
    trial_free(t);
}

static void chains_that_cannot_jump_name_the_mode_that_they_miss(UNUSED_STATE) {
    pair far = {1, 0.5, 30, .sd = 1};
    trial t = trial_run(model_of(&far, true), (metro_options){.step = 1});
    assert_int_equal(t.result->outcome, METRO_NOT_CONVERGED);
    assert_contains(t.result->verdict, "the draws miss one");
    assert_contains(t.result->verdict, "near 30 in another");
    trial_free(t);
}

static void a_high_mode_with_no_mass_is_passed_over(UNUSED_STATE) {
    pair slight = {4, 1e-7, 6, .sd = 0.005};
    assert_true(pair_density((double[]){6, 0, 0, 0}, &slight) > 5);
    trial t = trial_run(model_of(&slight, true), (metro_options){.start = (double[]){6, 0, 0, 0}});
    assert_int_equal(t.result->outcome, METRO_CONVERGED);
    assert_false(ensemble_jumps(&t.run->all));
    assert_near(weight_error(t, &slight), 0, 1);
    trial_free(t);
}

/* Every start near 0 falls into a mode where sigma absorbs the offset. */
static void a_scale_that_hides_a_misfit_is_seen_through(UNUSED_STATE) {
    const double offsets[] = {110, -900, 25000};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        char source[300];
        (void)snprintf(source, sizeof source,
                       "parameters { real mu; real<lower=0> sigma; } model { mu ~ normal(0, %g); "
                       "linspaced_vector(200, %g - 1, %g + 1) ~ normal(mu, sigma); }",
                       fabs(offsets[i]) / 25, offsets[i], offsets[i]);
        trial t = trial_run_stan(source, (metro_options){.seed = 1 + i});
        assert_int_equal(t.result->outcome, METRO_CONVERGED);
        assert_near(trial_draw(t, 0, 0)[0], offsets[i], 1);
        trial_free(t);
    }
}

static trial run_mixture(int components) {
    char source[500];
    (void)snprintf(
        source, sizeof source,
        "transformed data { int K = %d; } parameters { vector[K] mu; } model { "
        "mu ~ normal(0, 20); for (k in 1:K) for (y in linspaced_vector(20, -1, 1)) { "
        "vector[K] lp = -square(y + 6 * k - 3 * K - mu) / 2; target += log_sum_exp(lp); } }",
        components);
    return trial_run_stan(source, (metro_options){.seed = 1});
}

static void mirror_images_are_named_and_too_many_end_the_run_early(UNUSED_STATE) {
    trial t = run_mixture(3);
    assert_int_equal(t.result->outcome, METRO_CONVERGED);
    assert_contains(t.result->notes, "between 6 modes");
    assert_contains(t.result->notes, "trade places");
    trial_free(t);
    t = run_mixture(5);
    assert_int_equal(t.result->outcome, METRO_NOT_CONVERGED);
    assert_contains(t.result->verdict, "mirror one another");
    assert_in_range(t.result->iterations, 1, 1500);
    trial_free(t);
}

static void starting_values_choose_among_mirror_images(UNUSED_STATE) {
    pair twins = {1, 0.5, 30, .sd = 1};
    const char *source = "parameters { real x; } model { 9 ~ normal(square(x), 0.1); }";
    trial t = trial_run_stan(source, (metro_options){.seed = 1});
    assert_contains(t.result->notes, "x changes its sign");
    trial_free(t);
    metro_data *values = metro_data_new(NULL);
    metro_data_set(values, "x", &(double){3}, 0, NULL, NULL);
    t = trial_run_stan(source, (metro_options){.seed = 1, .init_values = values});
    metro_data_free(values);
    assert_int_equal(t.result->outcome, METRO_CONVERGED);
    assert_false(ensemble_jumps(&t.run->all));
    trial_free(t);
    assert_weighed(twins, true, (metro_options){.start = (double[]){0}});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(modes_get_their_weights_at_any_distance_and_dimension),
        cmocka_unit_test(a_spike_gets_its_weight),
        cmocka_unit_test(a_narrow_mode_on_an_axis_the_diagonal_or_opposite_is_found),
        cmocka_unit_test(the_whole_range_is_searched),
        cmocka_unit_test(every_tuned_sampler_jumps_with_any_number_of_chains),
        cmocka_unit_test(one_mode_turns_the_search_off),
        cmocka_unit_test(chains_that_cannot_jump_name_the_mode_that_they_miss),
        cmocka_unit_test(a_high_mode_with_no_mass_is_passed_over),
        cmocka_unit_test(a_scale_that_hides_a_misfit_is_seen_through),
        cmocka_unit_test(mirror_images_are_named_and_too_many_end_the_run_early),
        cmocka_unit_test(starting_values_choose_among_mirror_images),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
