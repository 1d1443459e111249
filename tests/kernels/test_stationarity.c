/* Every kernel leaves its target invariant: alone, in a cycle, in a mixture, tempered and
 * between jumps.
 *
 * Warm-up tunes and freezes the moves. Then, over and over, the chains are put at exact draws of
 * the target and make a few iterations. Their ends are independent exact draws, however slowly the
 * kernel mixes. A kernel in KERNELS is tested without being named here. */
#include "support/sampling.h"

#include "kernels/mams/mams.h"
#include "run/tempering.h"

enum { DIM = 3, ITERATIONS = 4, ROUNDS = 2000, TEMPERED_ROUNDS = 250 };

/* The target is curved, its width varies, and one tail is very light. This maps it to N(0, I), and
 * returns the log of the Jacobian. */
static double to_normal(const double *x, double *z) {
    z[0] = x[0];
    z[1] = (x[1] - x[0] * x[0] / 2) * exp(-x[0] / 2);
    z[2] = sinh(x[2] - x[0]);
    return -x[0] / 2 + log1p(z[2] * z[2]) / 2;
}

static void draw_target(stream *random, double *x) {
    x[0] = stream_normal(random);
    x[1] = x[0] * x[0] / 2 + exp(x[0] / 2) * stream_normal(random);
    x[2] = x[0] + asinh(stream_normal(random));
}

static double log_density(const double *x, UNUSED_USER) {
    double z[DIM], log_jacobian = to_normal(x, z);
    return log_jacobian - (z[0] * z[0] + z[1] * z[1] + z[2] * z[2] + DIM * log(2 * M_PI)) / 2;
}

static void gradient(const double *x, double *g, UNUSED_USER) {
    double z[DIM];
    to_normal(x, z);
    g[1] = -z[1] * exp(-x[0] / 2);
    g[2] = -z[2] * z[2] * z[2] / sqrt(1 + z[2] * z[2]);
    g[0] = -x[0] - 0.5 + z[1] * z[1] / 2 - x[0] * g[1] - g[2];
}

static void metric(const double *x, double *matrix, UNUSED_USER) {
    matrix[0] = 2 + x[0] * x[0], matrix[4] = 1 + 1 / (1 + x[0] * x[0]), matrix[8] = 2;
    matrix[2] = matrix[6] = -1;
}

static void propose(void *state, metro_random *random, UNUSED_USER) {
    for (double *x = state; x < (double *)state + DIM; x++)
        *x = 0.8 * *x + 0.7 * metro_random_normal(random);
}

static double log_proposal(const void *from, const void *to, UNUSED_USER) {
    double sum = 0;
    for (int i = 0; i < DIM; i++)
        sum -= pow((((const double *)to)[i] - 0.8 * ((const double *)from)[i]) / 0.7, 2) / 2;
    return sum;
}

static const metro_proposal PROPOSAL = {METRO_PROPOSAL_GENERAL, propose, log_proposal};
static const metro_callbacks TARGET = {.dim = DIM,
                                       .log_density = log_density,
                                       .gradient = gradient,
                                       .metric = metric,
                                       .proposals = &PROPOSAL,
                                       .proposal_count = 1};

/* Each has mean 0 and variance 1 under the target. */
enum { STATISTICS = 4 * DIM + 1 };

static void add_statistics(const double *x, double *sums) {
    double z[DIM], beyond = erfc(M_SQRT2);
    to_normal(x, z);
    for (size_t i = 0; i < DIM; i++) {
        sums[4 * i] += z[i];
        sums[4 * i + 1] += (z[i] * z[i] - 1) / M_SQRT2;
        sums[4 * i + 2] += z[i] * z[(i + 1) % DIM];
        sums[4 * i + 3] += ((fabs(z[i]) > 2) - beyond) / sqrt(beyond * (1 - beyond));
        sums[STATISTICS - 1] += (z[i] * z[i] - 1) / sqrt(2 * DIM);
    }
}

static void start_chains(group *chains, stream *random) {
    FOR_LANES (k) {
        double x[DIM];
        draw_target(random, x);
        lane_put(chains->now.x, k, DIM, x);
        chains->now.log_density->at[k] = log_density(x, NULL);
    }
    chains->known = WITH_DENSITY;
    chains->last_mover = NULL;
}

/* By rejection: q^(1 - beta) p^beta is at most the mixture (1 - beta) q + beta p. */
static void start_rung(ladders *l, size_t rung, stream *random) {
    group *cold = l->cold->groups;
    double beta = l->state.betas[rung], x[DIM];
    for (size_t ladder = 0; ladder < LANES;) {
        reference_draw(&l->hot, cold);
        FOR_LANES (k) {
            draw_target(random, x);
            if (stream_uniform(random) < beta)
                lane_put(cold->next.x, k, DIM, x);
        }
        lanes log_q = reference_density(&l->hot, cold->next.x, NULL, l->groups->scratch);
        for (int k = 0; k < LANES && ladder < LANES; k++) {
            lane_get(cold->next.x, k, DIM, x);
            double ratio = exp(log_density(x, NULL) - log_q.at[k]);
            if (stream_uniform(random) * (1 - beta + beta * ratio) < pow(ratio, beta))
                lane_put(rung_group(l, ladder++, rung)->now.x, rung_lane(rung), DIM, x);
        }
    }
}

static void start_ladders(ladders *l, stream *random) {
    size_t top = l->state.rungs;
    for (size_t rung = 1; rung < top; rung++)
        start_rung(l, rung, random);
    FOR_LANES (k)
        copy_lane(l->cold->groups->now.x, k, rung_group(l, (size_t)k, top)->now.x, rung_lane(top),
                  DIM);
    l->groups->state.is_fresh = false;
}

/* The rungs of a ladder that are in the target's bulk. Their mean number must not change. */
static double rungs_in_bulk(const ladders *l, int ladder) {
    double count = 0, x[DIM];
    for (size_t rung = 1; l && rung <= l->state.rungs; rung++) {
        lane_get(rung_group(l, (size_t)ladder, rung)->now.x, rung_lane(rung), DIM, x);
        count += log_density(x, NULL) > -5;
    }
    return count;
}

/* The greatest error of a statistic, in standard errors. */
static double worst_error(trial t, int rounds) {
    group *chains = t.run->all.groups;
    ladders *l = t.run->temper ? &t.run->temper->ladders : NULL;
    stream random = stream_open(99, STREAM_KERNEL, 0);
    double sums[STATISTICS] = {0}, drift = 0, drift_squares = 0;
    int moved = 0;
    for (int round = 0; round < rounds; round++) {
        start_chains(chains, &random);
        if (l)
            start_ladders(l, &random);
        lanes before = *chains->now.log_density, in_bulk;
        FOR_LANES (k)
            in_bulk.at[k] = rungs_in_bulk(l, k);
        for (int n = 0; n < ITERATIONS; n++)
            assert_int_equal(l ? ladders_scan(l, chains)
                               : ensemble_iterate(&t.run->all, chains, &(move_range){0}),
                             METRO_OK);
        FOR_LANES (k) {
            double x[DIM];
            lane_get(chains->now.x, k, DIM, x);
            add_statistics(x, sums);
            assert_near(chains->now.log_density->at[k], log_density(x, NULL), 1e-6);
            moved += chains->now.log_density->at[k] != before.at[k];
            double change = rungs_in_bulk(l, k) - in_bulk.at[k];
            drift += change, drift_squares += change * change;
        }
    }
    assert_true(moved > rounds * LANES / 4); /* Standing still would pass. */
    double worst = l ? fabs(drift) / sqrt(drift_squares) : 0;
    for (int s = 0; s < STATISTICS; s++)
        worst = fmax(worst, fabs(sums[s]) / sqrt(rounds * LANES));
    return worst;
}

/* The control: a kernel whose accept test counts the ratio of the densities twice. */
static const kernel *sound_kernel;

static metro_status advance_wrongly(group *chains, const move *self) {
    lanes before[1 + DIM];
    move sound = *self;
    sound.kernel = sound_kernel;
    chains->ops->copy_where(1 + DIM, ALL_LANES, chains->now.log_density, before);
    TRY(sound_kernel->advance(chains, &sound));
    lanes rise = *lane_stream_next(&chains->log_uniforms);
    chains->ops->combine(1, &ONES, &rise, &ONES, before, &rise);
    chains->ops->copy_where(1 + DIM, chains->ops->less(chains->now.log_density, &rise), before,
                            chains->now.log_density);
    chains->known = WITH_DENSITY;
    return METRO_OK;
}

static void break_last_move(trial t) {
    static kernel broken;
    ladders *l = t.run->temper ? &t.run->temper->ladders : NULL;
    for (size_t n = 0; n < (l ? tier_count(l) : 1); n++) {
        ensemble *all = l ? &l->tiers[n].all : &t.run->all;
        move *last = all->moves + (ensemble_moves(all).end - 1 - all->moves);
        broken = *(sound_kernel = last->kernel);
        broken.advance = advance_wrongly;
        last->kernel = &broken;
        refreeze(all);
    }
}

static trial frozen(metro_options options) {
    options.chains = LANES, options.threads = 1, options.draws = 1, options.warmup = 200;
    return trial_run(TARGET, options);
}

/* The control must fail on half the draws. Frees the trial. */
static void assert_stationary(trial t, const char *name) {
    int rounds = t.run->temper ? TEMPERED_ROUNDS : ROUNDS;
    double error = worst_error(t, rounds);
    break_last_move(t);
    double control = worst_error(t, rounds / 2);
    if (!(error < Z_LIMIT && control > Z_LIMIT))
        fail_test("%s is out by %.1f standard errors, and its control by %.1f", name, error,
                  control);
    trial_free(t);
}

/* Its companions leave a gradient behind them, and none. */
static void check_every_kernel(size_t companions, metro_options options,
                               trial (*make)(metro_options)) {
    for (metro_sampler s = METRO_SAMPLER_AUTO + 1; kernel_of(s); s++) {
        metro_move moves[] = {{.sampler = METRO_SAMPLER_MALA},
                              {.sampler = METRO_SAMPLER_METROPOLIS},
                              {.sampler = s, .weight = 2}};
        options.moves = moves + 2 - companions, options.move_count = 1 + companions;
        if (!kernel_of(s)->unadjusted)
            assert_stationary(make(options), kernel_of(s)->name);
    }
}

static void every_kernel_is_stationary_alone(UNUSED_STATE) {
    check_every_kernel(0, (metro_options){0}, frozen);
}

static void every_kernel_is_stationary_in_a_cycle(UNUSED_STATE) {
    check_every_kernel(2, (metro_options){0}, frozen);
}

static void every_kernel_is_stationary_in_a_mixture(UNUSED_STATE) {
    check_every_kernel(2, (metro_options){.mixture = true}, frozen);
}

static void every_kernel_is_stationary_when_tempered(UNUSED_STATE) {
    check_every_kernel(0, (metro_options){.temper = true}, frozen);
}

/* Three regions that overlap, with shapes, steps and weights that suit the target ill. */
static trial frozen_with_jumps(metro_options options) {
    options.one_mode = true;
    trial t = frozen(options);
    ensemble *all = &t.run->all;
    regions_close(&all->regions);
    for (int r = 0; r < 3; r++) {
        assert_int_equal(regions_add(&all->regions, &all->shape, NULL), METRO_OK);
        region *part = &all->regions.at[r];
        scatter_multiply_root(&part->shape, 0.4 + 0.3 * r);
        part->centre[0] = part->centre[2] = lanes_of(r - 1);
        part->facts = (struct region_facts){.log_volume = preconditioner_log_volume(&part->shape),
                                            .weight = (3 - r) / 6.0,
                                            .step = 1 + 0.2 * r};
    }
    assert_int_equal(ensemble_begin_jumps(all, true, NULL), METRO_OK);
    refreeze(all);
    return t;
}

static void every_kernel_is_stationary_between_jumps(UNUSED_STATE) {
    check_every_kernel(0, (metro_options){0}, frozen_with_jumps);
    check_every_kernel(2, (metro_options){0}, frozen_with_jumps);
}

static void pairs_of_steps_and_second_tries_are_stationary(UNUSED_STATE) {
    for (int paired = 0; paired < 2; paired++) {
        trial t = frozen((metro_options){.sampler = METRO_SAMPLER_MAMS});
        mams_pair_steps(t.run->all.moves, paired);
        *t.run->all.groups->steps = lanes_of(2.5 * t.result->step_size);
        refreeze(&t.run->all);
        uint64_t deep = t.run->all.groups->count.deep;
        assert_near(worst_error(t, 5 * ROUNDS), 0, Z_LIMIT); /* They are a small share. */
        assert_true(t.run->all.groups->count.deep > deep);
        assert_stationary(t, "mams");
    }
}

static void side_moves_are_stationary(UNUSED_STATE) {
    for (int scales = 0; scales < 2; scales++) {
        trial t = frozen((metro_options){.sampler = METRO_SAMPLER_MALA});
        side_moves *sides = &t.run->all.sides;
        sides->independence.share = scales ? 0 : 0.5;
        sides->independence.centre[1] = lanes_of(0.5);
        sides->scaling.rate = scales ? 1.5 : 0;
        sides->scaling.heavy_count = 2;
        sides->scaling.tails[1] = sides->scaling.tails[2] = (tail){.centre = 1, .is_heavy = true};
        refreeze(&t.run->all);
        assert_stationary(t, scales ? "scaling" : "independence");
    }
}

static double far_below_zero(const double *x, UNUSED_USER) {
    return -2e15 - x[0] * x[0] / 2;
}

/* Its log density moves in steps of 1/4, which changes the variance by under 1%. */
static void the_accept_test_makes_no_allowance_for_rounding(UNUSED_STATE) {
    trial t = trial_run(
        (metro_callbacks){.dim = 1, .log_density = far_below_zero},
        (metro_options){METRO_SAMPLER_METROPOLIS, .step = 2, .chains = MANY_CHAINS, .draws = 500});
    assert_mean(t, first_squared, 1);
    trial_free(t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kernel_is_stationary_alone),
        cmocka_unit_test(every_kernel_is_stationary_in_a_cycle),
        cmocka_unit_test(every_kernel_is_stationary_in_a_mixture),
        cmocka_unit_test(every_kernel_is_stationary_when_tempered),
        cmocka_unit_test(every_kernel_is_stationary_between_jumps),
        cmocka_unit_test(pairs_of_steps_and_second_tries_are_stationary),
        cmocka_unit_test(side_moves_are_stationary),
        cmocka_unit_test(the_accept_test_makes_no_allowance_for_rounding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
