/* NUTS against a plain recursive one, which shares only the random numbers. With a flaw put in,
 * the recursive one must fail. */
#include <string.h>

#include "support/sampling.h"

enum { DIM = 3 };

/* x ~ N(0, 1), y ~ N(sin x, 1), and exp(z) ~ Gamma(2, 1), whose steep side makes long steps
 * diverge. */
static double bent(const double *x, UNUSED_USER) {
    return -(x[0] * x[0] + pow(x[1] - sin(x[0]), 2)) / 2 + 2 * x[2] - exp(x[2]);
}

static void bent_gradient(const double *x, double *g, UNUSED_USER) {
    g[1] = sin(x[0]) - x[1];
    g[0] = -x[0] - g[1] * cos(x[0]);
    g[2] = 2 - exp(x[2]);
}

static const metro_callbacks BENT = {
    .dim = DIM, .log_density = bent, .gradient = bent_gradient, .thread_safe = true};

static double gamma_variate(const double *x) {
    return exp(x[2]);
}

typedef enum flaw { NO_FLAW, NO_CHECKS_ACROSS, EQUAL_WEIGHTS, ALWAYS_FORWARDS, FLAWS } flaw;

typedef struct phase {
    double x[DIM], p[DIM];
} phase;

typedef struct subtree {
    phase first, last;
    double sum[DIM];
} subtree;

typedef struct reference {
    flaw flaw;
    double root[DIM][DIM], step; /* R, where A = R R'. */
    int most_depth;
    stream random;
    phase candidate;
    double energy, new_weight, threshold, acceptance;
    int steps;
    bool diverged;
} reference;

static double dot(const double *a, const double *b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static double energy(const phase *z) {
    return dot(z->p, z->p) / 2 - bent(z->x, NULL);
}

static void kick(const reference *r, phase *z, double step) {
    double g[DIM];
    bent_gradient(z->x, g, NULL);
    for (int i = 0; i < DIM; i++) {
        for (int j = 0; j < DIM; j++)
            z->p[i] += step * r->root[j][i] * g[j];
    }
}

static bool add_leaf(reference *r, phase z, double step, subtree *leaf) {
    kick(r, &z, step / 2);
    for (int i = 0; i < DIM; i++)
        z.x[i] += step * dot(r->root[i], z.p);
    kick(r, &z, step / 2);
    *leaf = (subtree){z, z, {z.p[0], z.p[1], z.p[2]}};
    r->steps++;
    r->diverged = !(energy(&z) - r->energy <= 1000);
    if (r->diverged)
        return false;
    double weight = exp(r->energy - energy(&z));
    r->acceptance += fmin(1, weight);
    r->new_weight += r->flaw == EQUAL_WEIGHTS ? 1 : weight;
    if (r->new_weight > r->threshold) {
        r->candidate = z;
        r->threshold = r->new_weight / stream_uniform(&r->random);
    }
    return true;
}

static bool goes_on(const phase *one, const phase *other, const double *sum, const double *more) {
    return dot(one->p, sum) + dot(one->p, more) > 0 && dot(other->p, sum) + dot(other->p, more) > 0;
}

static bool merge(const reference *r, subtree *a, const subtree *b) {
    bool whole = goes_on(&a->first, &b->last, a->sum, b->sum);
    bool across = goes_on(&a->first, &b->first, a->sum, b->first.p) &&
                  goes_on(&a->last, &b->last, a->last.p, b->sum);
    for (int i = 0; i < DIM; i++)
        a->sum[i] += b->sum[i];
    a->last = b->last;
    return whole && (across || r->flaw == NO_CHECKS_ACROSS);
}

static bool build(reference *r, phase from, double step, int depth, subtree *made) {
    subtree later;
    if (depth == 0)
        return add_leaf(r, from, step, made);
    return build(r, from, step, depth - 1, made) && build(r, made->last, step, depth - 1, &later) &&
           merge(r, made, &later);
}

static phase grow_tree(reference *r, phase z) {
    phase ends[2] = {z, z};
    subtree whole = {.sum = {z.p[0], z.p[1], z.p[2]}}, added;
    double weight = 1;
    r->energy = energy(&z);
    r->acceptance = r->steps = 0;
    for (int depth = 0; depth < r->most_depth; depth++) {
        bool back = stream_uniform(&r->random) < 0.5 && r->flaw != ALWAYS_FORWARDS;
        r->new_weight = r->threshold = 0;
        if (!build(r, ends[back], back ? -r->step : r->step, depth, &added))
            break;
        z = stream_uniform(&r->random) < r->new_weight / weight ? r->candidate : z;
        weight += r->new_weight;
        whole.first = ends[!back];
        whole.last = ends[back];
        ends[back] = added.last;
        if (!merge(r, &whole, &added))
            break;
    }
    return z;
}

static reference reference_of(trial t, flaw kind) {
    const ensemble *all = &t.run->all;
    reference r = {.flaw = kind,
                   .most_depth = (int)log2((double)all->moves->settings.leapfrog + 1)};
    for (int j = 0; j < DIM; j++) {
        lanes column[DIM] = {0}, zeros[DIM] = {0};
        column[j] = ONES;
        preconditioner_move(&all->shape, zeros, column, zeros);
        for (int i = 0; i < DIM; i++)
            r.root[i][j] = zeros[i].at[0];
    }
    return r;
}

/* Gives each lane's tree of that number its momentum, and `r` the choices of one lane. */
static void deal(trial t, uint64_t number, int lane, reference *r, phase *z) {
    lane_stream normals;
    lanes momentum[DIM];
    lane_stream_open(&normals, t.target->level, stream_open(t.run->all.seed, STREAM_NORMALS, 0));
    normals.source.purpose = STREAM_TREE_MOMENTA;
    lane_stream_seek(&normals, number * DIM);
    lane_stream_draw(&normals, momentum, DIM);
    lane_get(momentum, lane, DIM, z->p);
    r->random = stream_open(t.run->all.seed, STREAM_TREE_CHOICES, (uint32_t)lane);
    r->random.position = number << 20;
}

typedef struct replay {
    int misses, divergences, longest, steps;
} replay;

static void replay_iteration(trial t, flaw kind, replay *seen) {
    const group *chains = t.run->all.groups;
    reference r[LANES];
    phase z[LANES];
    tally before = chains->count;
    FOR_LANES_IN (k, chains->live) {
        r[k] = reference_of(t, kind);
        r[k].step = chains->steps->at[k];
        lane_get(chains->now.x, k, DIM, z[k].x);
        deal(t, before.tests, k, &r[k], &z[k]);
    }
    trial_step(t, 1);
    FOR_LANES_IN (k, chains->live) {
        phase drawn = grow_tree(&r[k], z[k]);
        double miss = fabs(chains->now.log_density->at[k] - bent(drawn.x, NULL)) +
                      fabs(exp(chains->latest->log_ratio.at[k]) - r[k].acceptance / r[k].steps);
        for (int i = 0; i < DIM; i++)
            miss += fabs(chains->now.x[i].at[k] - drawn.x[i]);
        seen->misses += !(miss < 1e-9) ||
                        chains->count.diverged[k] - before.diverged[k] != r[k].diverged ||
                        chains->count.accepted[k] - before.accepted[k] != (drawn.x[0] != z[k].x[0]);
        seen->divergences += r[k].diverged;
        seen->longest = r[k].steps > seen->longest ? r[k].steps : seen->longest;
        seen->steps += r[k].steps;
    }
}

enum { REPLAYED = 300 };

static replay replay_run(trial t, flaw kind) {
    replay seen = {0};
    for (int n = 0; n < REPLAYED; n++)
        replay_iteration(t, kind, &seen);
    trial_free(t);
    return seen;
}

static trial start(metro_options options) {
    options.sampler = METRO_SAMPLER_NUTS;
    options.draws = REPLAYED;
    return trial_start(BENT, options);
}

static void replays_the_recursion(UNUSED_STATE) {
    static const double matrix[] = {1, 0.6, 0.2, 0.6, 1.5, -0.3, 0.2, -0.3, 0.8};
    replay deep = replay_run(start((metro_options){.step = 0.1, .matrix = matrix}), NO_FLAW);
    replay wild = replay_run(start((metro_options){.step = 1.2, .chains = 5}), NO_FLAW);
    replay capped = replay_run(start((metro_options){.step = 0.2, .leapfrog = 10}), NO_FLAW);
    assert_int_equal(deep.misses + wild.misses + capped.misses, 0);
    assert_true(deep.longest >= 63 && wild.divergences > 0);
    assert_int_equal(capped.longest, 7);
}

static void no_flawed_recursion_replays(UNUSED_STATE) {
    for (flaw kind = NO_FLAW + 1; kind < FLAWS; kind++)
        assert_true(replay_run(start((metro_options){.step = 0.4}), kind).misses > 10);
}

/* Warm-up changes the step and the preconditioner under trees that were grown ahead. */
static void replays_through_warm_up_in_every_form(UNUSED_STATE) {
    for (int form = METRO_PRECONDITION_NONE; form <= METRO_PRECONDITION_DENSE; form++) {
        trial t = start((metro_options){.precondition = (metro_precondition)form, .warmup = 200});
        assert_int_equal(replay_run(t, NO_FLAW).misses, 0);
    }
}

static void samples_the_target(UNUSED_STATE) {
    for (int form = METRO_PRECONDITION_NONE; form <= METRO_PRECONDITION_DENSE; form++) {
        trial t = trial_run(BENT, (metro_options){METRO_SAMPLER_NUTS, .chains = MANY_CHAINS,
                                                  .precondition = (metro_precondition)form,
                                                  .draws = 2000});
        assert_mean(t, first_squared, 1);
        assert_mean(t, first_times_second, exp(-0.5));
        assert_mean(t, second_squared, 1.5 - exp(-2) / 2);
        assert_mean(t, gamma_variate, 2);
        assert_int_equal(t.result->outcome, METRO_CONVERGED);
        trial_free(t);
    }
}

/* Puts the draws of the recursion in place of the run's own. */
static double recursion_error(flaw kind) {
    trial t = trial_run(BENT, (metro_options){METRO_SAMPLER_NUTS, .chains = MANY_CHAINS,
                                              .step = 0.8, .draws = 2000});
    reference r = reference_of(t, kind);
    r.step = 0.8;
    r.random = stream_open(1, STREAM_KERNEL, 0);
    phase z = {0};
    for (size_t n = 0; n < MANY_CHAINS * t.result->draws; n++) {
        for (int i = 0; i < DIM; i++)
            z.p[i] = stream_normal(&r.random);
        z = grow_tree(&r, z);
        memcpy((double *)trial_draw(t, n % t.result->draws, n / t.result->draws), z.x, sizeof z.x);
    }
    double error = fmax(fabs(mean_error(t, second_squared, 1.5 - exp(-2) / 2)),
                        fabs(mean_error(t, gamma_variate, 2)));
    trial_free(t);
    return error;
}

static void equal_weights_miss_the_target(UNUSED_STATE) {
    assert_true(recursion_error(NO_FLAW) < Z_LIMIT);
    assert_true(recursion_error(EQUAL_WEIGHTS) > Z_LIMIT);
}

static void draws_depend_on_neither_threads_nor_neighbours(UNUSED_STATE) {
    metro_options options = {METRO_SAMPLER_NUTS, .chains = 20, .threads = 1, .draws = 500};
    trial alone = trial_run(BENT, options);
    options.threads = 3;
    trial shared = trial_run(BENT, options);
    assert_true(same_draws(alone, shared, 500));
    options = (metro_options){METRO_SAMPLER_NUTS, .step = 0.3, .warmup = 1, .draws = 500};
    trial many = trial_run(BENT, options);
    options.chains = 2;
    trial few = trial_run(BENT, options);
    assert_memory_equal(trial_draw(many, 499, 1), trial_draw(few, 499, 1), sizeof(double[DIM]));
    trial_free(alone), trial_free(shared), trial_free(many), trial_free(few);
}

static void shares_a_chain_with_other_moves(UNUSED_STATE) {
    const metro_move moves[] = {{.sampler = METRO_SAMPLER_NUTS},
                                {.sampler = METRO_SAMPLER_METROPOLIS}};
    for (int mixture = 0; mixture < 2; mixture++) {
        trial t = trial_run(BENT, (metro_options){.moves = moves,
                                                  .move_count = 2,
                                                  .mixture = mixture,
                                                  .chains = MANY_CHAINS,
                                                  .draws = 1000});
        assert_mean(t, first_times_second, exp(-0.5));
        assert_mean(t, gamma_variate, 2);
        trial_free(t);
    }
}

static const target_methods *real_methods;
static int batches;

static metro_status count_batch(void *workspace, const lanes *x, lane_set wanted,
                                lanes *log_density, lanes *gradient, metro_error *error) {
    batches++;
    return real_methods->evaluate(workspace, x, wanted, log_density, gradient, error);
}

/* Chains that waited for the longest tree would fill under two thirds of the lanes. */
static void keeps_the_lanes_full(UNUSED_STATE) {
    trial t = start((metro_options){.step = 0.2, .warmup = 1});
    real_methods = t.target->methods;
    target_methods counting = *real_methods;
    counting.evaluate = count_batch;
    t.target->methods = &counting;
    replay seen = {0};
    uint64_t before = t.run->all.groups->count.gradients;
    for (int n = 0; n < REPLAYED; n++)
        replay_iteration(t, NO_FLAW, &seen);
    assert_true(seen.steps > 0.9 * LANES * batches);
    assert_in_range(t.run->all.groups->count.gradients - before, seen.steps, LANES * batches);
    t.target->methods = real_methods;
    trial_free(t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replays_the_recursion),
        cmocka_unit_test(no_flawed_recursion_replays),
        cmocka_unit_test(replays_through_warm_up_in_every_form),
        cmocka_unit_test(samples_the_target),
        cmocka_unit_test(equal_weights_miss_the_target),
        cmocka_unit_test(draws_depend_on_neither_threads_nor_neighbours),
        cmocka_unit_test(shares_a_chain_with_other_moves),
        cmocka_unit_test(keeps_the_lanes_full),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
