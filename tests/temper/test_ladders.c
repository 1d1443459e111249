#include "support/sampling.h"

#include "base/arena.h"
#include "run/tempering.h"

/* 3 (0.3 N(-6, 1) + 0.7 N(6, 0.5^2)) in the first coordinate, and N(0, 1) in the second. */
static double part(const double *x, int which) {
    double sd = which ? 0.5 : 1, z = (x[0] - (which ? 6 : -6)) / sd;
    return log(3 * (which ? 0.7 : 0.3) / (2 * M_PI * sd)) - (z * z + x[1] * x[1]) / 2;
}

static double two_modes(const double *x, UNUSED_USER) {
    double a = part(x, 0), b = part(x, 1);
    return fmax(a, b) + log1p(exp(-fabs(a - b)));
}

static void two_modes_gradient(const double *x, double *gradient, void *user) {
    double right = exp(part(x, 1) - two_modes(x, user));
    gradient[0] = -(1 - right) * (x[0] + 6) - right * 4 * (x[0] - 6);
    gradient[1] = -x[1];
}

static double two_modes_change(const double *x, const metro_block *block, const double *values,
                               void *user) {
    double y[2] = {x[0], x[1]};
    y[block->indexes[0]] = values[0];
    return two_modes(y, user) - two_modes(x, user);
}

static void stay(void *state, metro_random *random, UNUSED_USER) {
    (void)state, (void)random;
}

static void hop(void *state, metro_random *random, UNUSED_USER) {
    for (int i = 0; i < 2; i++)
        ((double *)state)[i] += metro_random_normal(random);
}

static const metro_proposal proposals[] = {{.kind = METRO_PROPOSAL_SYMMETRIC, .draw = hop},
                                           {.kind = METRO_PROPOSAL_SYMMETRIC, .draw = stay}};
static const metro_callbacks model = {.dim = 2,
                                      .log_density = two_modes,
                                      .gradient = two_modes_gradient,
                                      .change = two_modes_change,
                                      .proposals = proposals,
                                      .proposal_count = 2};

static double is_right(const double *x) {
    return x[0] > 0;
}

/* The first reference is a t with four degrees of freedom and a scale of 5. */
static double log_ratio_at(const double *x) {
    return two_modes(x, NULL) + log(50 * M_PI) + 3 * log1p((x[0] * x[0] + x[1] * x[1]) / 100);
}

/* The rungs' own moves stay put, so the reference's draws and the swaps are all that happens. */
static void test_swaps_replay(UNUSED_STATE) {
    enum { RUNGS = 16, SCANS = 15 };
    const metro_move still = {.sampler = METRO_SAMPLER_MH, .proposal = 1};
    trial t = trial_start(model, (metro_options){.temper = true,
                                                 .moves = &still,
                                                 .move_count = 1,
                                                 .chains = 1,
                                                 .start = (double[]){6, 0}});
    const ladders *l = &t.run->temper->ladders;
    lane_stream normals = t.run->all.groups->normals, logs = t.run->all.groups->log_uniforms;
    double x[RUNGS + 1][2];
    int swaps = 0, offers = 0;
    for (size_t r = 1; r <= RUNGS; r++)
        lane_get(t.run->all.groups->now.x, 0, 2, x[r]);
    for (size_t scan = 0; scan < SCANS; scan++) {
        double chi_squared = -2 * lane_stream_next(&logs)->at[0];
        chi_squared -= 2 * lane_stream_next(&logs)->at[0];
        for (int i = 0; i < 2; i++)
            x[0][i] = 5 * lane_stream_next(&normals)->at[0] / sqrt(chi_squared / 4);
        for (size_t r = scan % 2; r < RUNGS; r += 2, offers++) {
            double gap = l->state.betas[r + 1] - l->state.betas[r];
            if (lane_stream_next(&logs)->at[0] >=
                gap * (log_ratio_at(x[r]) - log_ratio_at(x[r + 1])))
                continue;
            swaps++;
            for (int i = 0; i < 2; i++) {
                double kept = x[r][i];
                x[r][i] = x[r + 1][i];
                x[r + 1][i] = kept;
            }
        }
        trial_step(t, 1);
        for (size_t r = 1; r <= RUNGS; r++) {
            const point *at = &rung_group(l, 0, r)->now;
            double blend = two_modes(x[r], NULL) - (1 - l->state.betas[r]) * log_ratio_at(x[r]);
            assert_near(at->x[0].at[rung_lane(r)], x[r][0], 1e-12);
            assert_near(at->log_density->at[rung_lane(r)], blend, 1e-9);
        }
        assert_near(t.run->all.groups->now.x[1].at[0], x[RUNGS][1], 1e-12);
    }
    assert_in_range(swaps, 1, offers - 1);
    trial_free(t);
}

static double evidence_error(trial t) {
    return (t.result->log_normaliser - log(3)) / t.result->log_normaliser_error;
}

static void test_every_kernel_weighs_the_modes(UNUSED_STATE) {
    static const metro_move moves[] = {{.sampler = METRO_SAMPLER_METROPOLIS},
                                       {.sampler = METRO_SAMPLER_COMPONENTWISE},
                                       {.sampler = METRO_SAMPLER_MH},
                                       {.sampler = METRO_SAMPLER_MALA},
                                       {.sampler = METRO_SAMPLER_DE},
                                       {.sampler = METRO_SAMPLER_BLEND},
                                       {.sampler = METRO_SAMPLER_MAMS},
                                       {.sampler = METRO_SAMPLER_HMC, .leapfrog = 3},
                                       {.sampler = METRO_SAMPLER_NUTS, .leapfrog = 7}};
    for (size_t m = 0; m < COUNT_OF(moves); m++) {
        trial t = trial_run(model, (metro_options){.temper = true,
                                                   .moves = &moves[m],
                                                   .move_count = 1,
                                                   .chains = MANY_CHAINS + 1,
                                                   .warmup = 250,
                                                   .draws = 250});
        assert_mean(t, is_right, 0.7);
        assert_mean(t, first, 2.4);
        assert_mean(t, second_squared, 1);
        assert_near(evidence_error(t), 0, Z_LIMIT);
        assert_true(t.result->log_normaliser_error < 0.05 && t.result->round_trips > 100);
        trial_free(t);
    }
}

static void test_draws_that_are_not_from_the_reference_fail(UNUSED_STATE) {
    trial t = trial_start(
        model,
        (metro_options){.temper = true, .chains = MANY_CHAINS + 1, .warmup = 250, .draws = 250});
    trial_step(t, 250);
    t.run->temper->ladders.hot.whitener.factor[0] /= 3;
    trial_finish(t);
    assert_true(fabs(evidence_error(t)) > Z_LIMIT);
    trial_free(t);
}

static void test_threads_change_nothing(UNUSED_STATE) {
    metro_callbacks safe = model;
    safe.thread_safe = true;
    metro_options options = {
        .temper = true, .chains = 12, .threads = 1, .warmup = 100, .draws = 50};
    trial one = trial_run(safe, options);
    options.threads = 2;
    trial two = trial_run(safe, options);
    assert_true(same_draws(one, two, 50));
    assert_near(one.result->log_normaliser, two.result->log_normaliser, 0);
    trial_free(one);
    trial_free(two);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_swaps_replay),
        cmocka_unit_test(test_every_kernel_weighs_the_modes),
        cmocka_unit_test(test_draws_that_are_not_from_the_reference_fail),
        cmocka_unit_test(test_threads_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
