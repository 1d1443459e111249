/* Kernels that lean on the user's callbacks: proposals, opaque states, blocks and changes. */
#include <string.h>

#include "support/sampling.h"

static const metro_options LONG_RUN = {.chains = MANY_CHAINS, .draws = 4000};

static void draw_wide(void *state, metro_random *random, UNUSED_USER) {
    *(double *)state = 1 + 2 * metro_random_normal(random);
}

static double wide_density(const void *from, const void *to, UNUSED_USER) {
    assert_null(from);
    return -pow(*(const double *)to - 1, 2) / 8;
}

static void an_independence_sampler_needs_its_density(UNUSED_STATE) {
    metro_proposal wide = {METRO_PROPOSAL_INDEPENDENT, draw_wide, wide_density};
    metro_callbacks model = standard_normal(1);
    model.gradient = NULL, model.proposals = &wide, model.proposal_count = 1;
    trial t = trial_run(model, LONG_RUN);
    assert_string_equal(t.result->sampler, "mh");
    assert_mean(t, first, 0);
    assert_mean(t, first_squared, 1);
    trial_free(t);

    wide.kind = METRO_PROPOSAL_SYMMETRIC; /* A lie, which gives the product of the two densities. */
    t = trial_run(model, LONG_RUN);
    assert_true(mean_error(t, first, 0) > Z_LIMIT);
    assert_mean(t, first, 0.2);
    trial_free(t);

    wide = (metro_proposal){.draw = draw_wide};
    assert_contains(trial_error(model, LONG_RUN).message, "proposals[0] has no log_density");
}

static double gamma_3(const double *x, UNUSED_USER) {
    assert_true(x[0] > 0);
    return 2 * log(x[0]) - x[0];
}

static void gamma_3_gradient(const double *x, double *gradient, UNUSED_USER) {
    gradient[0] = 2 / x[0] - 1;
}

/* y ~ N(x + 1, x^2), which is often negative. */
static void draw_skewed(void *state, metro_random *random, UNUSED_USER) {
    double *x = state;
    *x += 1 + *x * metro_random_normal(random);
}

static double skewed_density(const void *from, const void *to, UNUSED_USER) {
    double x = *(const double *)from, y = *(const double *)to;
    return -log(x) - pow((y - x - 1) / x, 2) / 2;
}

static const metro_proposal skewed = {.draw = draw_skewed, .log_density = skewed_density};
static const metro_callbacks positive = {.dim = 1,
                                         .lower = (const double[]){0},
                                         .log_density = gamma_3,
                                         .gradient = gamma_3_gradient,
                                         .proposals = &skewed,
                                         .proposal_count = 1};

static void metropolis_hastings_replays(UNUSED_STATE) {
    trial t =
        trial_run(positive, (metro_options){METRO_SAMPLER_MH, .seed = 7, .start = (double[]){2},
                                            .warmup = METRO_NO_WARMUP, .draws = 200});
    for (uint32_t chain = 0; chain < LANES; chain++) {
        metro_random random = {stream_open(7, STREAM_KERNEL, chain)};
        stream uniforms = stream_open(7, STREAM_LOG_UNIFORMS, chain);
        double x = 2;
        for (size_t n = 0; n < 200; n++) {
            double y = x, u = stream_uniform(&uniforms);
            draw_skewed(&y, &random, NULL);
            if (y > 0 && u < exp(skewed_density(&y, &x, NULL) + gamma_3(&y, NULL)) /
                                 exp(skewed_density(&x, &y, NULL) + gamma_3(&x, NULL)))
                x = y;
            assert_near(trial_draw(t, n, chain)[0], x, 0);
        }
    }
    assert_near(t.result->acceptance, 0.5, 0.3);
    trial_free(t);
}

static void cycles_and_mixtures_keep_the_target(UNUSED_STATE) {
    const metro_move moves[] = {{METRO_SAMPLER_MH, .weight = 6},
                                {METRO_SAMPLER_MALA, .weight = 1},
                                {METRO_SAMPLER_COMPONENTWISE, .step = 0.5},
                                {METRO_SAMPLER_SMMALA, .step = 0.3},
                                {METRO_SAMPLER_HMC, .leapfrog = 2}};
    metro_options options = LONG_RUN;
    options.moves = moves, options.move_count = COUNT_OF(moves);
    for (int mixture = 0; mixture < 2; mixture++) {
        options.mixture = mixture;
        trial t = trial_run(positive, options);
        assert_string_equal(t.result->sampler, mixture ? "mixture" : "cycle");
        assert_mean(t, first, 3);
        assert_mean(t, first_squared, 12);
        trial_free(t);
    }
}

/* The state counts how often each proposal has been made. */
static void count_first(void *state, metro_random *random, UNUSED_USER) {
    (void)random;
    ((double *)state)[0]++;
}

static void count_second(void *state, metro_random *random, void *user) {
    count_first((double *)state + 1, random, user);
}

static void moves_are_made_in_turn_or_by_weight(UNUSED_STATE) {
    metro_callbacks flat = standard_normal(0);
    flat.dim = flat.proposal_count = 2;
    flat.proposals = (metro_proposal[]){{METRO_PROPOSAL_SYMMETRIC, .draw = count_first},
                                        {METRO_PROPOSAL_SYMMETRIC, .draw = count_second}};
    metro_options options = {METRO_SAMPLER_MH, .start = (double[]){0, 0}, .warmup = METRO_NO_WARMUP,
                             .draws = 1, .thin = 10000};
    trial t = trial_run(flat, options);
    assert_memory_equal(trial_draw(t, 0, 3), ((double[]){10000, 10000}), 2 * sizeof(double));
    trial_free(t);

    options.sampler = METRO_SAMPLER_AUTO, options.mixture = true, options.move_count = 2;
    options.moves =
        (metro_move[]){{METRO_SAMPLER_MH, .weight = 4}, {METRO_SAMPLER_MH, .proposal = 1}};
    t = trial_run(flat, options);
    assert_near(trial_draw(t, 0, 3)[0], 8000, Z_LIMIT * sqrt(10000 * 0.8 * 0.2));
    assert_near(trial_draw(t, 0, 3)[0] + trial_draw(t, 0, 3)[1], 10000, 0);
    trial_free(t);
}

/* Permutations of five, weighted by 2 to the number of fixed points. */
enum { ITEMS = 5 };

static void identity(void *state, metro_random *random, UNUSED_USER) {
    (void)random;
    memcpy(state, "\0\1\2\3\4", ITEMS);
}

static void count_fixed(const void *state, double *count, UNUSED_USER) {
    *count = 0;
    for (int i = 0; i < ITEMS; i++)
        *count += ((const char *)state)[i] == i;
}

static double permutation_density(const void *state, void *user) {
    double count;
    count_fixed(state, &count, user);
    return count * log(2);
}

static void transpose(void *state, metro_random *random, UNUSED_USER) {
    char *a = (char *)state + metro_random_index(random, ITEMS);
    char *b = (char *)state + metro_random_index(random, ITEMS), held = *a;
    *a = *b, *b = held;
}

/* 44, 45, 20, 10 and 1 permutations have 0, 1, 2, 3 and 5 fixed points. */
static void an_opaque_state_has_its_exact_law(UNUSED_STATE) {
    metro_callbacks model = {.dim = 1,
                             .opaque = {ITEMS, identity, permutation_density, count_fixed},
                             .proposals =
                                 &(metro_proposal){METRO_PROPOSAL_SYMMETRIC, .draw = transpose},
                             .proposal_count = 1};
    trial t = trial_run(model, LONG_RUN);
    assert_int_equal(t.result->outcome, METRO_CONVERGED);
    assert_mean(t, first, (90.0 + 2 * 80 + 3 * 80 + 5 * 32) / (44 + 90 + 80 + 80 + 32));
    trial_free(t);
    assert_contains(
        trial_error(model, (metro_options){METRO_SAMPLER_METROPOLIS, .seed = 1}).message,
        "cannot move an opaque state");
}

/* A chain of springs: x_0, x_1 - x_0, x_2 - x_1, ... are N(0, 1). x_0 is positive. */
enum { LINKS = 6 };

static double springs(const double *x, void *user) {
    ++*(long *)user;
    double sum = 0;
    for (size_t i = 0; i < LINKS; i++)
        sum -= pow(x[i] - (i ? x[i - 1] : 0), 2) / 2;
    return sum;
}

static double springs_change(const double *x, const metro_block *block, const double *values,
                             UNUSED_USER) {
    double y[LINKS];
    memcpy(y, x, sizeof y);
    for (size_t j = 0; j < block->count; j++)
        y[block->indexes[j]] = values[j];
    return springs(y, &(long){0}) - springs(x, &(long){0});
}

static double halved_change(const double *x, const metro_block *block, const double *values,
                            void *user) {
    return springs_change(x, block, values, user) / 2;
}

static void a_change_callback_gives_the_same_chain_with_one_evaluation_a_sweep(UNUSED_STATE) {
    long calls = 0;
    metro_callbacks model = {
        .dim = LINKS,
        .lower = (double[]){0, -INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY},
        .log_density = springs,
        .blocks =
            (metro_block[]){{(size_t[]){1, 0}, 2}, {(size_t[]){1}, 1}, {(size_t[]){2, 3, 4, 5}, 4}},
        .user = &calls};
    metro_options options = LONG_RUN;
    options.sampler = METRO_SAMPLER_COMPONENTWISE, options.step = 0.8, options.warmup = 500;
    options.one_mode = true;
    const metro_block *blocks = model.blocks;
    for (model.block_count = 0; model.block_count <= 3; model.block_count += 3) {
        model.blocks = model.block_count ? blocks : NULL, model.change = NULL;
        trial plain = trial_run(model, options);
        model.change = springs_change, calls = 0;
        trial quick = trial_run(model, options);
        assert_int_equal(calls, MANY_CHAINS * (1 + quick.result->iterations));
        assert_true(same_draws(plain, quick, options.draws));
        assert_mean(quick, second, sqrt(2 / M_PI));
        assert_mean(quick, second_squared, 2);
        trial_free(plain), trial_free(quick);
    }
    model.block_count = 3, model.change = halved_change;
    assert_contains(trial_error(model, options).message, "the change callback adds up to");
    model.block_count = 2;
    assert_contains(trial_error(model, options).message, "'x.3' is in no block");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_independence_sampler_needs_its_density),
        cmocka_unit_test(metropolis_hastings_replays),
        cmocka_unit_test(cycles_and_mixtures_keep_the_target),
        cmocka_unit_test(moves_are_made_in_turn_or_by_weight),
        cmocka_unit_test(an_opaque_state_has_its_exact_law),
        cmocka_unit_test(a_change_callback_gives_the_same_chain_with_one_evaluation_a_sweep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
