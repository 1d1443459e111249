/* What warm-up adds to MAMS: steps in pairs, second tries and independent, under a low-rank
 * preconditioner. Each is written again here in scalar code and whitened coordinates, and must fail
 * the same tests with a flaw put in. */
#include <string.h>

#include "kernels/mams/mams.h"
#include "support/sampling.h"

enum { DIM = 3, MOST_STEPS = 40 };

/* x0 ~ N(0, 1), and the others are N(0, exp(2 x0)). */
static double funnel(const double *x, UNUSED_USER) {
    return -x[0] * x[0] / 2 - 2 * x[0] - (x[1] * x[1] + x[2] * x[2]) * exp(-2 * x[0]) / 2;
}

static void funnel_gradient(const double *x, double *g, UNUSED_USER) {
    double precision = exp(-2 * x[0]);
    g[0] = -x[0] - 2 + (x[1] * x[1] + x[2] * x[2]) * precision;
    g[1] = -x[1] * precision, g[2] = -x[2] * precision;
}

static const double SCALES[DIM] = {0.9, 1.2, 0.7}, DIRECTION[DIM] = {0.48, 0.6, 0.64};
static const double STRETCH = 0.5, STEP = 0.8, CENTRE[DIM] = {0.1, -0.2, 0.3};

static double dot(const double *a, const double *b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void normalise(double *v) {
    double length = sqrt(dot(v, v));
    for (int i = 0; i < DIM; i++)
        v[i] /= length;
}

static void widen(double by, double *z) {
    double along = dot(DIRECTION, z);
    for (int i = 0; i < DIM; i++)
        z[i] += by * along * DIRECTION[i];
}

static void point_of(const double *z, double *x) {
    memcpy(x, z, DIM * sizeof *x);
    widen(STRETCH, x);
    for (int i = 0; i < DIM; i++)
        x[i] = CENTRE[i] + SCALES[i] * x[i];
}

static double height(const double *z) {
    double x[DIM];
    point_of(z, x);
    return funnel(x, NULL);
}

typedef struct phase_point {
    double z[DIM], u[DIM];
} phase_point;

/* Returns the work. The forms in exp(-delta) cannot overflow. */
static double turn(phase_point *s, double length) {
    double x[DIM], e[DIM];
    point_of(s->z, x);
    funnel_gradient(x, e, NULL);
    for (int i = 0; i < DIM; i++)
        e[i] *= SCALES[i];
    widen(STRETCH, e);
    double delta = length * sqrt(dot(e, e)) / (DIM - 1), z = exp(-delta);
    normalise(e);
    double c = dot(s->u, e), cosh_z = (1 + z * z) / 2, sinh_z = (1 - z * z) / 2;
    for (int i = 0; i < DIM; i++)
        s->u[i] = z * s->u[i] + (sinh_z + c * (cosh_z - z)) * e[i];
    normalise(s->u);
    return (DIM - 1) * (delta + log(cosh_z + c * sinh_z));
}

typedef struct example {
    const char *name;
    bool paired, retries, independent;
} example;

static const example examples[] = {{"pairs", .paired = true},
                                   {"second tries", .retries = true},
                                   {"second tries in pairs", .paired = true, .retries = true},
                                   {"independent", .independent = true}};

static const example *chosen;
static bool flawed;

/* Gives the log ratio. Flaw, where there is no other: a pair's turns are not symmetric. */
static double integrate(phase_point *s, int steps, int parts) {
    double length = sqrt(DIM) * STEP / parts, ratio = -height(s->z);
    double outer = chosen->paired ? 0.42356 : 0.5,
           skew = flawed && !chosen->retries && !chosen->independent ? 0.4 : 0;
    for (int n = 0; n < steps * parts; n++) {
        double before = n % 2 ? 1 - outer : outer;
        ratio -= turn(s, (before + skew) * length);
        for (int i = 0; i < DIM; i++)
            s->z[i] += length * s->u[i];
        ratio -= turn(s, (1 - before - skew) * length);
    }
    return ratio + height(s->z);
}

/* Flaw: the way back is not checked. */
static double integrate_until_smooth(phase_point *s, int steps) {
    const phase_point start = *s;
    int parts = 1;
    double ratio = integrate(s, steps, parts);
    while (fabs(ratio) > 4) {
        parts *= 3;
        if (steps * parts > MOST_STEPS)
            return -INFINITY;
        *s = start;
        ratio = integrate(s, steps, parts);
    }
    for (int coarser = 1; coarser < parts && !flawed; coarser *= 3) {
        phase_point back = {{s->z[0], s->z[1], s->z[2]}, {-s->u[0], -s->u[1], -s->u[2]}};
        if (fabs(integrate(&back, steps, coarser)) <= 4)
            return -INFINITY;
    }
    return ratio;
}

enum { FREEDOM = 12 };
#define WIDENING (1 + 0.25 / sqrt(DIM))

/* Flaw: the proposal is taken to be symmetric. */
static double log_proposal(const double *z) {
    double squared = dot(z, z) / WIDENING;
    return flawed ? 0 : -(FREEDOM + DIM) / 2.0 * log1p(squared / FREEDOM);
}

static double propose_independently(phase_point *s, double chi_squared) {
    double ratio = log_proposal(s->z) - height(s->z);
    double distance = sqrt(WIDENING * dot(s->u, s->u) * FREEDOM / chi_squared);
    normalise(s->z), normalise(s->u);
    for (int i = 0; i < DIM; i++)
        s->z[i] = s->u[i] - 0.4 * s->z[i];
    normalise(s->z);
    for (int i = 0; i < DIM; i++)
        s->z[i] *= distance;
    return ratio + height(s->z) - log_proposal(s->z);
}

/* Advances the streams as the library does, and writes where each chain goes. */
static void textbook_iteration(group *chains, lanes *to) {
    bool independent = chosen->independent && stream_uniform(&chains->shared) < 0.5;
    double jitter = independent ? 0 : stream_uniform(&chains->shared);
    bool retries = chosen->retries && stream_uniform(&chains->shared) < 1.0 / 3;
    int steps =
        chosen->paired ? 2 * (int)lround(1.5 * (0.5 + jitter)) : (int)lround(3 * (0.5 + jitter));
    lanes noise[DIM], log_u[1 + FREEDOM / 2];
    size_t last = independent ? FREEDOM / 2 : 0;
    lane_stream_draw(&chains->normals, noise, DIM);
    lane_stream_draw(&chains->log_uniforms, log_u, 1 + last);
    FOR_LANES (k) {
        phase_point s;
        double x[DIM], chi_squared = 0;
        lane_get(chains->now.x, k, DIM, x);
        lane_get(noise, k, DIM, s.u);
        for (int i = 0; i < DIM; i++)
            s.z[i] = (x[i] - CENTRE[i]) / SCALES[i];
        widen(1 / (1 + STRETCH) - 1, s.z);
        for (size_t n = 0; n < last; n++)
            chi_squared -= 2 * log_u[n].at[k];
        if (!independent)
            normalise(s.u);
        double ratio = independent ? propose_independently(&s, chi_squared)
                       : retries   ? integrate_until_smooth(&s, steps)
                                   : integrate(&s, steps, 1);
        if (log_u[last].at[k] < ratio)
            point_of(s.z, x);
        lane_put(to, k, DIM, x);
    }
}

static trial start_example(size_t chains, size_t draws) {
    trial t = trial_start(
        (metro_callbacks){.dim = DIM, .log_density = funnel, .gradient = funnel_gradient},
        (metro_options){METRO_SAMPLER_MAMS, .step = STEP, .leapfrog = 3, .chains = chains,
                        .warmup = METRO_NO_WARMUP, .draws = draws});
    ensemble *all = &t.run->all;
    preconditioner *shape = &all->shape;
    preconditioner_close(shape);
    assert_int_equal(preconditioner_open(shape, all->ops, METRO_PRECONDITION_LOWRANK, DIM, NULL),
                     0);
    shape->rank = 1, shape->stretches[0] = STRETCH;
    for (int i = 0; i < DIM; i++) {
        shape->scales[i] = SCALES[i], shape->directions[i] = DIRECTION[i];
        shape->scaled[i] = SCALES[i] * DIRECTION[i];
        all->sides.independence.centre[i] = lanes_of(CENTRE[i]);
    }
    mams_pair_steps(all->moves, chosen->paired);
    mams_allow_refining(all->moves, chosen->retries ? MOST_STEPS : 0);
    all->sides.independence.share = chosen->independent ? 0.5 : 0;
    refreeze(all);
    return t;
}

static int disagreements(void) {
    enum { ITERATIONS = 300 };
    trial t = start_example(LANES, ITERATIONS);
    group *chains = t.run->all.groups, twin = *chains;
    int count = 0;
    for (int n = 0; n < ITERATIONS; n++) {
        lanes expected[DIM];
        textbook_iteration(&twin, expected);
        trial_step(t, 1);
        for (int i = 0; i < DIM; i++) {
            FOR_LANES (k)
                count += !(fabs(expected[i].at[k] - chains->now.x[i].at[k]) < 1e-6);
        }
    }
    assert_true(!chosen->retries || (chains->count.hopeless > 50 && chains->count.deep > 0));
    trial_free(t);
    return count;
}

static metro_status textbook_advance(group *chains, const move *self) {
    (void)self;
    textbook_iteration(chains, chains->now.x);
    return METRO_OK;
}

static double is_high(const double *x) {
    return x[0] > 1;
}

static double is_within_one_sd(const double *x) {
    return fabs(x[1]) < exp(x[0]);
}

static double worst_error(void) {
    static const kernel textbook = {.name = "textbook", .advance = textbook_advance};
    trial t = start_example(MANY_CHAINS, 8000);
    if (flawed) {
        t.run->all.moves->kernel = &textbook;
        t.run->all.sides.independence.share = 0; /* The textbook makes that choice too. */
        refreeze(&t.run->all);
    }
    trial_finish(t);
    double worst = fmax(fabs(mean_error(t, is_high, erfc(M_SQRT1_2) / 2)),
                        fabs(mean_error(t, is_within_one_sd, erf(M_SQRT1_2))));
    worst = fmax(worst, fabs(mean_error(t, first, 0)));
    trial_free(t);
    return worst;
}

static void each_variant_replays(UNUSED_STATE) {
    for (chosen = examples; chosen < examples + COUNT_OF(examples); chosen++) {
        flawed = false;
        int sound = disagreements();
        flawed = true;
        if (sound || !disagreements())
            fail_test("%s differs %d times, or replays when flawed", chosen->name, sound);
    }
}

static void each_variant_keeps_the_funnel(UNUSED_STATE) {
    for (chosen = examples; chosen < examples + COUNT_OF(examples); chosen++) {
        flawed = false;
        double sound = worst_error();
        flawed = true;
        double unsound = worst_error();
        if (!(sound < Z_LIMIT && unsound > Z_LIMIT))
            fail_test("%s errs by %g standard errors, and by %g when flawed", chosen->name, sound,
                      unsound);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_variant_replays),
        cmocka_unit_test(each_variant_keeps_the_funnel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
