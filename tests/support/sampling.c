#include "support/sampling.h"

#include <string.h>

trial trial_start(metro_callbacks model, metro_options options) {
    metro_error error;
    options.seed += !options.seed;
    trial t = {.target = metro_target_from_callbacks(&model, &error)};
    t.run = t.target ? metro_run_new(t.target, &options, &error) : NULL;
    if (!t.run)
        fail_test("%s", error.message);
    t.result = metro_run_result(t.run);
    return t;
}

void trial_step(trial t, uint64_t iterations) {
    metro_error error;
    if (metro_run_step(t.run, iterations, &error))
        fail_test("%s", error.message);
}

void trial_finish(trial t) {
    trial_step(t, UINT64_MAX);
}

trial trial_run(metro_callbacks model, metro_options options) {
    trial t = trial_start(model, options);
    trial_finish(t);
    return t;
}

trial trial_run_stan(const char *source, metro_options options) {
    metro_error error;
    metro_model *model = metro_model_from_stan(source, "test.stan", &error);
    trial t = {.target = model ? metro_target_from_model(model, NULL, 1, &error) : NULL};
    t.run = t.target ? metro_sample(t.target, &options, &error) : NULL;
    if (!t.run)
        fail_test("%s", error.message);
    metro_model_free(model);
    t.result = metro_run_result(t.run);
    return t;
}

void trial_free(trial t) {
    metro_run_free(t.run);
    metro_target_free(t.target);
}

metro_error trial_error(metro_callbacks model, metro_options options) {
    metro_error error;
    options.seed += !options.seed;
    metro_target *target = metro_target_from_callbacks(&model, &error);
    metro_run *run = target ? metro_sample(target, &options, &error) : NULL;
    if (run)
        fail_test("there was no error, but: %s", metro_run_result(run)->verdict);
    metro_target_free(target);
    return error;
}

const double *trial_draw(trial t, size_t draw, size_t chain) {
    return metro_run_draws(t.run) + (draw * t.result->chains + chain) * t.result->column_count +
           t.run->store.own_columns;
}

bool same_draws(trial a, trial b, size_t draws) {
    assert_true(draws > 0 && draws <= a.result->draws && draws <= b.result->draws);
    size_t bytes = draws * a.result->chains * a.result->column_count * sizeof(double);
    return memcmp(metro_run_draws(a.run), metro_run_draws(b.run), bytes) == 0;
}

double first(const double *x) {
    return x[0];
}

double first_squared(const double *x) {
    return x[0] * x[0];
}

double second(const double *x) {
    return x[1];
}

double second_squared(const double *x) {
    return x[1] * x[1];
}

double first_times_second(const double *x) {
    return x[0] * x[1];
}

double mean_error(trial t, statistic *f, double truth) {
    assert_true(t.result->chains >= MANY_CHAINS);
    double chains = (double)t.result->chains, sum = 0, squares = 0;
    for (size_t c = 0; c < t.result->chains; c++) {
        double miss = 0;
        for (size_t d = 0; d < t.result->draws; d++)
            miss += (f(trial_draw(t, d, c)) - truth) / (double)t.result->draws;
        sum += miss;
        squares += miss * miss;
    }
    return sum / sqrt(chains * (squares - sum * sum / chains) / (chains - 1));
}

void force_noise(trial t, const double *z, size_t count, size_t accepts) {
    group *chains = t.run->all.groups;
    chains->normals.source.position = RANDOM_BATCH - count;
    for (size_t i = 0; i < count; i++)
        chains->normals.batch[RANDOM_BATCH - count + i] = lanes_of(z[i]);
    chains->log_uniforms.source.position = RANDOM_BATCH - accepts;
    for (size_t i = RANDOM_BATCH - accepts; i < RANDOM_BATCH; i++)
        chains->log_uniforms.batch[i] = lanes_of(-INFINITY);
}

void refreeze(ensemble *all) {
    assert_int_equal(ensemble_freeze(all, NULL), METRO_OK);
}

double log_ratio(trial t, size_t slot) {
    return t.run->all.groups->latest[slot].log_ratio.at[0];
}

/* `user` is the dimension. */
static double normal_density(const double *x, void *user) {
    double sum = 0;
    for (size_t i = 0; i < (uintptr_t)user; i++)
        sum -= x[i] * x[i] / 2;
    return sum;
}

static void normal_gradient(const double *x, double *gradient, void *user) {
    for (size_t i = 0; i < (uintptr_t)user; i++)
        gradient[i] = -x[i];
}

metro_callbacks standard_normal(size_t dim) {
    return (metro_callbacks){.dim = dim,
                             .log_density = normal_density,
                             .gradient = normal_gradient,
                             .thread_safe = true,
                             .user = (void *)dim}; /* NOLINT(performance-no-int-to-ptr) */
}

const double CORRELATED[4] = {4, 1.8, 1.8, 1};

static void correlated_gradient(const double *x, double *gradient, UNUSED_USER) {
    gradient[0] = -(x[0] - 1.8 * x[1]) / 0.76;
    gradient[1] = -(4 * x[1] - 1.8 * x[0]) / 0.76;
}

static double correlated_density(const double *x, void *user) {
    double gradient[2];
    correlated_gradient(x, gradient, user);
    return (x[0] * gradient[0] + x[1] * gradient[1]) / 2;
}

metro_callbacks correlated_normal(void) {
    return (metro_callbacks){.dim = 2,
                             .log_density = correlated_density,
                             .gradient = correlated_gradient,
                             .thread_safe = true};
}
