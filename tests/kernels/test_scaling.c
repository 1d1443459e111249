/* Scaling moves, written again in scalar code; and warm-up's choice of the coordinates that get
 * them.
 */
#include <string.h>

#include "support/sampling.h"

enum { DIM = 3 };

/* The outer two are Cauchy, and the middle one is normal. */
static double mixed(const double *x, UNUSED_USER) {
    return -log1p(x[0] * x[0]) - x[1] * x[1] / 2 - log1p(x[2] * x[2]);
}

static void mixed_gradient(const double *x, double *g, UNUSED_USER) {
    g[0] = -2 * x[0] / (1 + x[0] * x[0]), g[1] = -x[1], g[2] = -2 * x[2] / (1 + x[2] * x[2]);
}

static const metro_callbacks MIXED = {.dim = DIM, .log_density = mixed, .gradient = mixed_gradient};
static const tail TAILS[DIM] = {
    {.centre = 0.3, .is_heavy = true}, {.centre = -0.2}, {.centre = 0.1, .is_heavy = true}};

static bool flawed; /* A joint move gets the Hastings ratio of a single one. */

static metro_status textbook_advance(group *chains, const move *self) {
    (void)self;
    double kind = stream_uniform(&chains->shared), which = stream_uniform(&chains->shared);
    bool is_joint = kind < 0.3;
    bool moves[DIM] = {is_joint || which < 0.5, is_joint && kind >= 0.15, is_joint || which >= 0.5};
    double reach = is_joint && which >= 0.5 ? SCALING_REACH / 3 : SCALING_REACH;
    lanes u[2], log_u = *lane_stream_next(&chains->log_uniforms);
    lane_stream_draw(&chains->uniforms, u, 2);
    FOR_LANES (k) {
        double x[DIM], y[DIM], factor = exp(reach * (2 * u[0].at[k] - 1));
        double sign = !is_joint && u[1].at[k] < 0.25 ? -1 : 1;
        lane_get(chains->now.x, k, DIM, x);
        for (int i = 0; i < DIM; i++)
            y[i] = moves[i] ? TAILS[i].centre + sign * factor * (x[i] - TAILS[i].centre) : x[i];
        int count = flawed ? 1 : moves[0] + moves[1] + moves[2];
        if (log_u.at[k] < mixed(y, NULL) - mixed(x, NULL) + count * log(factor))
            lane_put(chains->now.x, k, DIM, y);
    }
    return METRO_OK;
}

static trial start_with(const kernel *method, size_t chains, size_t draws) {
    trial t = trial_start(MIXED, (metro_options){METRO_SAMPLER_MALA, .step = 1, .chains = chains,
                                                 .warmup = METRO_NO_WARMUP, .draws = draws});
    t.run->all.moves->kernel = method;
    memcpy(t.run->all.sides.scaling.tails, TAILS, sizeof TAILS);
    t.run->all.sides.scaling.heavy_count = 2;
    refreeze(&t.run->all);
    return t;
}

static const kernel ours = {.name = "scaling", .advance = scaling_step};
static const kernel textbook = {.name = "textbook", .advance = textbook_advance};

static int disagreements(void) {
    enum { ITERATIONS = 400 };
    trial a = start_with(&ours, LANES, ITERATIONS), b = start_with(&textbook, LANES, ITERATIONS);
    trial_finish(a);
    trial_finish(b);
    int count = 0, moved = 0;
    for (size_t n = 1; n < (size_t)ITERATIONS * LANES; n++) {
        const double *x = trial_draw(a, n / LANES, n % LANES);
        for (int i = 0; i < DIM; i++)
            count +=
                !(fabs(x[i] - trial_draw(b, n / LANES, n % LANES)[i]) < 1e-9 * (1 + fabs(x[i])));
        moved += n >= LANES && x[0] != trial_draw(a, n / LANES - 1, n % LANES)[0];
    }
    assert_in_range(moved, ITERATIONS, ITERATIONS * LANES / 2);
    trial_free(a);
    trial_free(b);
    return count;
}

static void scaling_moves_replay(UNUSED_STATE) {
    flawed = false;
    assert_int_equal(disagreements(), 0);
    flawed = true;
    assert_true(disagreements() > 0);
}

static double is_far(const double *x) {
    return fabs(x[0]) > 100;
}

static double last_is_low(const double *x) {
    return x[2] < -1;
}

static double worst_error(const kernel *method) {
    trial t = start_with(method, MANY_CHAINS, 10000);
    trial_finish(t);
    double worst = fmax(fabs(mean_error(t, is_far, M_2_PI * atan(0.01))),
                        fabs(mean_error(t, last_is_low, 0.25)));
    trial_free(t);
    return worst;
}

static void scaling_moves_keep_a_cauchy(UNUSED_STATE) {
    flawed = true;
    assert_near(worst_error(&ours), 0, Z_LIMIT);
    assert_true(worst_error(&textbook) > Z_LIMIT);
}

/* `expected` has an x for each coordinate that is heavy. */
static void assert_heavy(trial t, const char *expected) {
    const ensemble *all = &t.run->all;
    char found[8] = "";
    for (size_t i = 0; i < all->dim; i++)
        found[i] = all->sides.scaling.tails[i].is_heavy ? 'x' : '.';
    assert_string_equal(found, expected);
    trial_free(t);
}

static void warm_up_finds_power_laws_alone(UNUSED_STATE) {
    const metro_options options = {.chains = 16, .draws = 10};
    assert_heavy(trial_run_stan("parameters { real a, b, c, d; real<lower=0> e; } model {"
                                "a ~ normal(0, 9); b ~ cauchy(500, 0.1); c ~ logistic(0, 1);"
                                "d ~ student_t(2, 0, 30); e ~ cauchy(0, 1); }",
                                options),
                 ".x.x.");
    assert_heavy(trial_run(MIXED, (metro_options){.chains = 16, .draws = 10, .warmup = 2000}),
                 "x.x");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scaling_moves_replay),
        cmocka_unit_test(scaling_moves_keep_a_cauchy),
        cmocka_unit_test(warm_up_finds_power_laws_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
