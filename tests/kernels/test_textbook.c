/* Each built-in kernel against the textbook's, which is written here in plain scalar code and
 * shares only the random numbers. With a flaw put in, the textbook's kernel must fail the same
 * tests. */
#include <string.h>

#include "support/sampling.h"

/* x ~ N(0, 1) and y ~ N(sin x, 1). Its Hessian is indefinite in places. */
static double wave(const double *x, UNUSED_USER) {
    return -(x[0] * x[0] + pow(x[1] - sin(x[0]), 2)) / 2;
}

static void wave_gradient(const double *x, double *g, UNUSED_USER) {
    g[1] = sin(x[0]) - x[1];
    g[0] = -x[0] - g[1] * cos(x[0]);
}

/* No Hessian, so the drift of Xifara et al. differs from the earlier one. */
static void curved_metric(const double *x, double *g, UNUSED_USER) {
    g[0] = 1 + x[0] * x[0];
    g[1] = g[2] = sin(x[0] + 2 * x[1]) / 2;
    g[3] = 1 + x[1] * x[1] / 2;
}

static void curved_derivatives(const double *x, double *d, UNUSED_USER) {
    d[0] = 2 * x[0];
    d[1] = d[2] = cos(x[0] + 2 * x[1]) / 2;
    d[5] = d[6] = 2 * d[1];
    d[7] = x[1];
}

/* |H| = (H^2 + |det H| I) / (|l1| + |l2|) for 2 x 2. */
static void absolute_hessian(const double *x, double *g, UNUSED_USER) {
    double b = -cos(x[0]), a = 1 + b * b + (x[1] - sin(x[0])) * sin(x[0]), det = fabs(a - b * b);
    double sum = sqrt(a * a + 2 * b * b + 1 + 2 * det);
    g[0] = (a * a + b * b + det) / sum;
    g[1] = g[2] = b * (a + 1) / sum;
    g[3] = (b * b + 1 + det) / sum;
}

typedef struct example {
    const char *name;
    metro_options options;
    void (*metric)(const double *x, double *g, void *user);
    void (*derivatives)(const double *x, double *d, void *user);
    double tolerance; /* Wider where the library takes finite differences. */
} example;

static const double MATRIX[4] = {1, 0.6, 0.6, 1.5};

static const example examples[] = {
    {"normal walk", {METRO_SAMPLER_METROPOLIS, .step = 1.5}, .tolerance = 1e-12},
    {"uniform walk",
     {METRO_SAMPLER_METROPOLIS, .step = 2, .walk = METRO_WALK_UNIFORM, .matrix = MATRIX},
     .tolerance = 1e-12},
    {"normal sweep", {METRO_SAMPLER_COMPONENTWISE, .step = 2}, .tolerance = 1e-12},
    {"uniform sweep",
     {METRO_SAMPLER_COMPONENTWISE, .step = 3, .walk = METRO_WALK_UNIFORM},
     .tolerance = 1e-12},
    {"ULA", {METRO_SAMPLER_ULA, .step = 0.1, .matrix = MATRIX}, .tolerance = 1e-12},
    {"MALA", {METRO_SAMPLER_MALA, .step = 0.6}, .tolerance = 1e-12},
    {"MALA with A", {METRO_SAMPLER_MALA, .step = 0.6, .matrix = MATRIX}, .tolerance = 1e-12},
    {"HMC", {METRO_SAMPLER_HMC, .step = 0.7, .leapfrog = 3, .matrix = MATRIX}, .tolerance = 1e-11},
    {"MAMS", {METRO_SAMPLER_MAMS, .step = 1, .leapfrog = 2, .matrix = MATRIX}, .tolerance = 1e-9},
    {"simplified manifold", {METRO_SAMPLER_SMMALA, .step = 0.7}, curved_metric, NULL, 1e-12},
    {"manifold", {METRO_SAMPLER_MMALA, .step = 0.7}, curved_metric, curved_derivatives, 1e-8},
    {"manifold by differences", {METRO_SAMPLER_MMALA, .step = 0.7}, curved_metric, NULL, 1e-4},
    {"simplified SoftAbs", {METRO_SAMPLER_SMMALA, .step = 0.5}, absolute_hessian, NULL, 1e-3},
    {"SoftAbs", {METRO_SAMPLER_MMALA, .step = 0.5}, absolute_hessian, NULL, 0.05},
};

typedef struct step {
    const example *of;
    bool flawed;
    double z[2], log_u[2], jitter;
    double x[2], log_ratio; /* x comes in and goes out. */
} step;

static void invert(const double *m, double *inverse) {
    double det = m[0] * m[3] - m[1] * m[2];
    memcpy(inverse, (double[]){m[3] / det, -m[1] / det, -m[2] / det, m[0] / det}, 4 * sizeof *m);
}

static void cholesky(const double *m, double *l) {
    l[0] = sqrt(m[0]), l[1] = 0, l[2] = m[2] / l[0], l[3] = sqrt(m[3] - l[2] * l[2]);
}

static void add_product(double factor, const double *m, const double *v, double *sum) {
    sum[0] += factor * (m[0] * v[0] + m[1] * v[1]);
    sum[1] += factor * (m[2] * v[0] + m[3] * v[1]);
}

/* A(x), and the R with R R' = A that the library uses. */
static void shape_at(const example *e, const double *x, double *a, double *r) {
    double g[4], l[4];
    memcpy(a, e->options.matrix ? MATRIX : (double[]){1, 0, 0, 1}, sizeof g);
    cholesky(a, r);
    if (e->metric) {
        e->metric(x, g, NULL);
        invert(g, a);
        cholesky(g, l);
        invert((double[]){l[0], l[2], 0, l[3]}, r);
    }
}

static void add_divergence(const example *e, const double *x, double *mean) {
    double a[4], r[4], g[4], divergence[2] = {0}, lowered[2] = {0};
    for (int j = 0; j < 2; j++) {
        for (int side = -1; side <= 1; side += 2) {
            shape_at(e, (double[]){x[0] + !j * side * 1e-5, x[1] + j * side * 1e-5}, a, r);
            add_product(side / 2e-5, a, (double[]){!j, j}, divergence);
        }
    }
    e->metric(x, g, NULL);
    add_product(1, g, divergence, lowered);
    double squared = lowered[0] * divergence[0] + lowered[1] * divergence[1];
    double share = e->metric == absolute_hessian ? fmin(1, sqrt(2 / squared)) : 1;
    add_product(share * e->options.step, (double[]){1, 0, 0, 1}, divergence, mean);
}

static void langevin_mean(const example *e, const double *x, double *mean) {
    double a[4], r[4], g[2];
    shape_at(e, x, a, r);
    wave_gradient(x, g, NULL);
    memcpy(mean, x, sizeof g);
    add_product(e->options.step, a, g, mean);
    if (e->options.sampler == METRO_SAMPLER_MMALA)
        add_divergence(e, x, mean);
}

static double langevin_log_q(const step *s, const double *from, const double *to) {
    double mean[2], a[4], r[4], whitener[4], z[2] = {0};
    langevin_mean(s->of, from, mean);
    shape_at(s->of, from, a, r);
    invert(r, whitener);
    add_product(1, whitener, (double[]){to[0] - mean[0], to[1] - mean[1]}, z);
    double log_det = s->flawed ? 0 : log(r[0] * r[3]);
    return -(z[0] * z[0] + z[1] * z[1]) / (4 * s->of->options.step) - log_det;
}

static void decide(step *s, const double *y, double log_ratio, double log_u) {
    s->log_ratio = log_ratio;
    if (log_u < log_ratio)
        memcpy(s->x, y, sizeof s->x);
}

/* Flaws: ULA has a variance for an sd, MALA no Hastings term, and manifold MALA no determinant. */
static void langevin_step(step *s) {
    double variance = 2 * s->of->options.step, y[2], a[4], r[4];
    bool unadjusted = s->of->options.sampler == METRO_SAMPLER_ULA;
    langevin_mean(s->of, s->x, y);
    shape_at(s->of, s->x, a, r);
    add_product(s->flawed && unadjusted ? variance : sqrt(variance), r, s->z, y);
    double ratio = wave(y, NULL) - wave(s->x, NULL);
    if (!s->flawed || s->of->metric)
        ratio += langevin_log_q(s, y, s->x) - langevin_log_q(s, s->x, y);
    decide(s, y, unadjusted ? 0 : ratio, s->log_u[0]);
}

/* Flaw: the proposal is off centre. */
static void walk_step(step *s) {
    double y[2] = {s->x[0] + s->flawed * 0.1, s->x[1]}, a[4], r[4];
    shape_at(s->of, s->x, a, r);
    add_product(s->of->options.step, r, s->z, y);
    decide(s, y, wave(y, NULL) - wave(s->x, NULL), s->log_u[0]);
}

/* Flaw: the second test compares with the point before the sweep. */
static void sweep_step(step *s) {
    double stale = wave(s->x, NULL);
    for (int i = 0; i < 2; i++) {
        double y[2] = {s->x[0], s->x[1]};
        y[i] += s->of->options.step * s->z[i];
        decide(s, y, wave(y, NULL) - (s->flawed ? stale : wave(s->x, NULL)), s->log_u[i]);
    }
}

static double energy(const double *x, const double *p) {
    double velocity[2] = {0};
    add_product(1, MATRIX, p, velocity);
    return (p[0] * velocity[0] + p[1] * velocity[1]) / 2 - wave(x, NULL);
}

/* Flaw: the momentum is drawn with the wrong triangle of the factor. */
static void hamiltonian_step(step *s) {
    double epsilon = s->of->options.step, y[2] = {s->x[0], s->x[1]}, p[2] = {0}, r[4], root[4],
           g[2];
    cholesky(MATRIX, r);
    invert(s->flawed ? r : (double[]){r[0], r[2], 0, r[3]}, root);
    add_product(1, root, s->z, p);
    double before = energy(y, p);
    for (size_t half = 0; half < 2 * s->of->options.leapfrog; half++) {
        if (half % 2)
            add_product(epsilon, MATRIX, p, y);
        wave_gradient(y, g, NULL);
        add_product(epsilon / 2, (double[]){1, 0, 0, 1}, g, p);
    }
    decide(s, y, before - energy(y, p), s->log_u[0]);
}

/* Turns the unit velocity u for a path of the given length, and returns the work. */
static double turn(const double *r, const double *x, double length, double *u) {
    double g[2], pull[2] = {0};
    wave_gradient(x, g, NULL);
    add_product(1, (double[]){r[0], r[2], r[1], r[3]}, g, pull);
    double size = hypot(pull[0], pull[1]), c = (u[0] * pull[0] + u[1] * pull[1]) / size;
    double delta = length * size, divisor = cosh(delta) + c * sinh(delta);
    for (int i = 0; i < 2; i++)
        u[i] = (u[i] + (sinh(delta) + c * (cosh(delta) - 1)) * pull[i] / size) / divisor;
    return log(divisor);
}

/* Flaw: the work is reckoned with dim in place of dim - 1. */
static void microcanonical_step(step *s) {
    double length = M_SQRT2 * s->of->options.step, y[2] = {s->x[0], s->x[1]}, r[4], work = 0;
    double u[2] = {s->z[0] / hypot(s->z[0], s->z[1]), s->z[1] / hypot(s->z[0], s->z[1])};
    cholesky(MATRIX, r);
    for (long n = lround((double)s->of->options.leapfrog * (0.5 + s->jitter)); n > 0; n--) {
        work += turn(r, y, length / 2, u);
        add_product(length, r, u, y);
        work += turn(r, y, length / 2, u);
    }
    decide(s, y, wave(y, NULL) - wave(s->x, NULL) - (1 + s->flawed) * work, s->log_u[0]);
}

/* Advances `twin`'s streams as the library's kernel would, and its points as the textbook does. */
static void textbook_steps(const example *e, bool flawed, group *twin, step *steps) {
    metro_sampler sampler = e->options.sampler;
    bool uniform = e->options.walk == METRO_WALK_UNIFORM;
    lanes z[2], log_u[2] = {0};
    lane_stream_draw(uniform ? &twin->uniforms : &twin->normals, z, 2);
    lane_stream_draw(&twin->log_uniforms, log_u, sampler == METRO_SAMPLER_COMPONENTWISE ? 2 : 1);
    double jitter = stream_uniform(&twin->shared);
    FOR_LANES (k) {
        step *s = &steps[k];
        *s = (step){.of = e, .flawed = flawed, .jitter = jitter};
        lane_get(twin->now.x, k, 2, s->x);
        lane_get(log_u, k, 2, s->log_u);
        for (int i = 0; i < 2; i++)
            s->z[i] = uniform ? 2 * z[i].at[k] - 1 : z[i].at[k];
        (sampler == METRO_SAMPLER_METROPOLIS      ? walk_step
         : sampler == METRO_SAMPLER_COMPONENTWISE ? sweep_step
         : sampler == METRO_SAMPLER_MAMS          ? microcanonical_step
         : sampler == METRO_SAMPLER_HMC           ? hamiltonian_step
                                                  : langevin_step)(s);
    }
}

static trial start_example(const example *e, size_t chains, size_t discarded, size_t draws) {
    metro_options options = e->options;
    options.chains = chains, options.warmup = discarded, options.draws = draws;
    return trial_start((metro_callbacks){.dim = 2,
                                         .log_density = wave,
                                         .gradient = wave_gradient,
                                         .metric = e->metric == curved_metric ? e->metric : NULL,
                                         .metric_derivatives = e->derivatives},
                       options);
}

/* Differences mean little where the Hessian is nearly singular. */
static bool well_conditioned(const example *e, const lanes *x, int lane) {
    double g[4];
    absolute_hessian((double[]){x[0].at[lane], x[1].at[lane]}, g, NULL);
    return e->metric != absolute_hessian || g[0] * g[3] - g[1] * g[2] > 0.3;
}

static bool agrees(const step *s, const group *chains, int lane) {
    const example *e = s->of;
    double ratio =
        chains->latest[e->options.sampler == METRO_SAMPLER_COMPONENTWISE].log_ratio.at[lane];
    double room = e->tolerance * (1 + fabs(ratio)), x[2];
    lane_get(chains->now.x, lane, 2, x);
    bool close_call = fabs(ratio - s->log_u[0]) < room;
    return fabs(ratio - s->log_ratio) <= room &&
           chains->now.log_density->at[lane] == wave(x, NULL) &&
           (close_call || hypot(x[0] - s->x[0], x[1] - s->x[1]) <= e->tolerance);
}

static bool replays(const example *e, bool flawed) {
    enum { STEPS = 100 };
    trial t = start_example(e, LANES, METRO_NO_WARMUP, STEPS);
    group *chains = t.run->all.groups, twin = *chains;
    int compared = 0, agreed = 0;
    for (int n = 0; n < STEPS; n++) {
        step steps[LANES];
        lanes before[2] = {chains->now.x[0], chains->now.x[1]};
        textbook_steps(e, flawed, &twin, steps);
        trial_step(t, 1);
        FOR_LANES (k) {
            if (well_conditioned(e, before, k) && well_conditioned(e, chains->next.x, k)) {
                compared++;
                agreed += agrees(&steps[k], chains, k);
            }
        }
    }
    assert_true(compared > STEPS * LANES / 2);
    if (e->options.sampler != METRO_SAMPLER_ULA)
        assert_near(t.result->acceptance, 0.55, 0.4); /* Both outcomes were common. */
    trial_free(t);
    return agreed == compared;
}

static const example *flawed_example;

static metro_status flawed_advance(group *chains, const move *self) {
    (void)self;
    step steps[LANES];
    textbook_steps(flawed_example, true, chains, steps);
    FOR_LANES (k)
        lane_put(chains->now.x, k, 2, steps[k].x);
    return METRO_OK;
}

static double worst_moment(const example *e, bool flawed) {
    static const kernel flawed_kernel = {.name = "flawed", .advance = flawed_advance};
    trial t = start_example(e, MANY_CHAINS, 500, 5000);
    flawed_example = e;
    if (flawed)
        t.run->all.moves->kernel = &flawed_kernel;
    refreeze(&t.run->all);
    trial_finish(t);
    double errors[] = {mean_error(t, first, 0), mean_error(t, second, 0),
                       mean_error(t, first_squared, 1),
                       mean_error(t, second_squared, 1.5 - exp(-2) / 2),
                       mean_error(t, first_times_second, exp(-0.5))};
    trial_free(t);
    double worst = 0;
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        worst = fabs(errors[i]) <= worst ? worst : fabs(errors[i]);
    return worst;
}

static void each_kernel_replays(UNUSED_STATE) {
    for (const example *e = examples; e < examples + COUNT_OF(examples); e++) {
        if (!replays(e, false) || replays(e, true))
            fail_test("%s does not replay, or its flawed form does", e->name);
    }
}

static void each_exact_kernel_has_the_targets_moments(UNUSED_STATE) {
    for (const example *e = examples; e < examples + COUNT_OF(examples); e++) {
        if (e->options.sampler == METRO_SAMPLER_ULA)
            continue; /* Its bias is tested where it is known, on a normal target. */
        double sound = worst_moment(e, false), flawed = worst_moment(e, true);
        if (!(sound < Z_LIMIT && flawed > Z_LIMIT))
            fail_test("%s errs by %g standard errors, and by %g when flawed", e->name, sound,
                      flawed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kernel_replays),
        cmocka_unit_test(each_exact_kernel_has_the_targets_moments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
