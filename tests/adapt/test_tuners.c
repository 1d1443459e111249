/* Each tuner by itself, on made-up windows and made-up acceptance rates. */
#include "support/sampling.h"

#include "adapt/fit.h"
#include "adapt/independence.h"
#include "adapt/tail_index.h"
#include "adapt/tails.h"
#include "base/policy.h"
#include "monitor/mixing.h"
#include "monitor/runaway.h"

typedef struct bench {
    trial t;
    ensemble *all;
    history past;
    stream random;
} bench;

/* Moves one chain's two coordinates, at iteration n. */
typedef void path(stream *random, int chain, int n, double *x);

/* Keeps what the target says at the points of a path, as warm-up would. */
static void open_window(bench *b, metro_callbacks model, metro_sampler sampler, path *next) {
    *b = (bench){.t = trial_start(model, (metro_options){sampler, .threads = 1}),
                 .random = stream_open(5, STREAM_KERNEL, 0)};
    b->all = &b->t.run->all;
    assert_int_equal(history_open(&b->past, b->all, b->all->needs_gradient, NULL), METRO_OK);
    double x[LANES][2] = {{0}};
    for (int n = 1; n <= 48; n++) {
        FOR_LANES (k) {
            next(&b->random, k, n, x[k]);
            lane_put(b->all->groups->now.x, k, 2, x[k]);
        }
        assert_int_equal(ensemble_evaluate_anew(b->all, NULL), METRO_OK);
        assert_int_equal(history_record(&b->past, b->all->groups, (uint64_t)n), METRO_OK);
    }
    assert_true(history_survey(&b->past, 0));
}

static void close_window(bench *b) {
    history_close(&b->past);
    trial_free(b->t);
}

enum { POINTS = 48 * LANES };

#define PATH(name)                                                                                 \
    static void name(stream *random, __attribute__((unused)) int chain,                            \
                     __attribute__((unused)) int n, double *x)

PATH(standard) {
    x[0] = stream_normal(random), x[1] = stream_normal(random);
}

PATH(correlated) {
    x[1] = stream_normal(random);
    x[0] = 1.8 * x[1] + sqrt(0.76) * stream_normal(random);
}

PATH(misplaced) {
    x[0] = 5 + 0.3 * stream_normal(random), x[1] = -3 + 2 * stream_normal(random);
}

PATH(one_wild_chain) {
    correlated(random, chain, n, x);
    x[1] *= chain == 3 ? 1e4 : 1;
}

PATH(autoregressive) {
    x[0] = stream_normal(random);
    x[1] = n == 1 ? stream_normal(random) : 0.6 * x[1] + 0.8 * stream_normal(random);
}

PATH(two_camps) {
    standard(random, chain, n, x);
    x[0] += chain % 2 ? 20 : -20;
}

PATH(late_arrival) {
    standard(random, chain, n, x);
    x[0] += n <= 10 ? 30 : 0;
}

/* The greatest error in A, over the product of the true standard deviations. */
static double error_of_fit(metro_sampler sampler, path *points) {
    bench b;
    open_window(&b, correlated_normal(), sampler, points);
    for (int fit = 0; fit < 3; fit++)
        assert_int_equal(
            fit_preconditioner(&b.all->shape, &b.past, (fit_advice){POINTS, false}, NULL),
            METRO_OK);
    const double *r = b.all->shape.factor;
    double error =
        fmax(fabs(r[0] * r[0] - CORRELATED[0]) / 4, fabs(r[0] * r[2] - CORRELATED[1]) / 2);
    error = fmax(error, fabs(r[2] * r[2] + r[3] * r[3] - CORRELATED[3]));
    close_window(&b);
    return error;
}

static void gradients_make_the_fit_exact_wherever_the_points_lie(UNUSED_STATE) {
    double noise = Z_LIMIT * sqrt(2.0 / POINTS);
    assert_near(error_of_fit(METRO_SAMPLER_MALA, misplaced), 0, 1e-4);
    assert_true(error_of_fit(METRO_SAMPLER_METROPOLIS, misplaced) > noise);
    assert_near(error_of_fit(METRO_SAMPLER_METROPOLIS, correlated), 0, noise);
}

/* Unweighted, it would multiply a variance by 10^7. */
static void one_wild_chain_cannot_swamp_a_fit(UNUSED_STATE) {
    assert_near(error_of_fit(METRO_SAMPLER_METROPOLIS, one_wild_chain), 0, HEAVIEST_CHAIN);
}

static void a_window_shows_how_the_chains_mix(UNUSED_STATE) {
    const struct {
        path *points;
        double least_tau, most_tau;
        uint64_t arrival;
    } cases[] = {{standard, 1, 1.5, 0},
                 {autoregressive, 2.5, 6.5, 0}, /* (1 + 0.6) / (1 - 0.6) */
                 {two_camps, 1000, INFINITY, 0},
                 {late_arrival, 5, INFINITY, 11}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bench b;
        double tau;
        open_window(&b, standard_normal(2), METRO_SAMPLER_MALA, cases[i].points);
        assert_int_equal(mixing_time(&b.past, &tau, NULL), METRO_OK);
        if (!(cases[i].least_tau <= tau && tau <= cases[i].most_tau))
            fail_test("case %zu has a correlation time of %g", i, tau);
        assert_int_equal(mixing_arrival(&b.past), cases[i].arrival);
        assert_int_equal(mixing_drifts(&b.past), cases[i].arrival > 0);
        close_window(&b);
    }
}

/* Acceptance is exp(-step / scale), so the right step is -log(aim) scale. */
static void observe_steps(step_tuner *tuner, double scale) {
    group *chains = tuner->all->groups;
    FOR_LANES (k)
        chains->latest->log_ratio.at[k] = -chains->steps->at[k] / scale;
    tuner_observe(tuner, chains, (move_range){tuner->all->moves, tuner->all->moves + 1});
}

static void a_step_is_found_from_ten_orders_away_and_then_refined(UNUSED_STATE) {
    for (int power = -10; power <= 10; power += 20) {
        trial t = trial_start(standard_normal(2), (metro_options){.sampler = METRO_SAMPLER_MALA});
        step_tuner *tuner = &t.run->warm.tuner;
        double scale = pow(10, power), right = -log(mala_kernel.accept) * scale;
        for (int n = 0; n < 50; n++)
            observe_steps(tuner, scale);
        assert_near(log(*ensemble_step(tuner->all, 5, 0) / right), 0, 0.5);
        assert_int_equal(tuner_pool(tuner, NULL), METRO_OK);
        for (int n = 0; n < 10; n++) {
            observe_steps(tuner, 2 * scale);
            tuner_update(tuner);
        }
        assert_near(*ensemble_step(tuner->all, 5, 0) / right, 2, 0.05);
        trial_free(t);
    }
}

static void probation_tightens_in_proportion_to_the_goal(UNUSED_STATE) {
    trial t = trial_start(standard_normal(2), (metro_options){.sampler = METRO_SAMPLER_HMC});
    troubles seen = {.tests = 1000, .hopeless = 7};
    assert_near(probation_tighten(&t.run->all, seen, 1), 1, 0);
    assert_near(probation_tighten(&t.run->all, seen, 2), 0.5, 0);
    assert_near(t.run->all.moves->settings.accept, 0.95, 1e-12);
    trial_free(t);
}

/* The probes' jumps grow with the mark until `best`, where the draws become independent. */
static double length_after_probes(int best, uint64_t walls) {
    bench b;
    open_window(&b, standard_normal(2), METRO_SAMPLER_AUTO, standard);
    length_tuner *tuner = &b.t.run->warm.lengths;
    length_review(tuner, &b.past, 48);
    tuner->tuned->length = 40;
    for (int mark = 0; mark < MARKS; mark++) {
        mark_record sums = mark_record_of(&tuner->probes, b.all->groups, mark);
        double jump = 2.2 * fmin(1, pow(mark_factor(mark) / mark_factor(best), 2));
        *sums.steps = lanes_of(10 * 40 * mark_factor(mark));
        for (size_t i = 0; i < 2; i++)
            sums.plain[i] = sums.folded[i] = lanes_of(10 * jump);
    }
    b.all->groups->count.walls += walls;
    length_review(tuner, &b.past, 58);
    double length = tuner->tuned->length;
    close_window(&b);
    return length;
}

static void the_length_moves_to_the_cheapest_mark_but_not_into_walls(UNUSED_STATE) {
    for (int best = 0; best < MARKS; best++)
        assert_near(length_after_probes(best, 0) / 40 / mark_factor(best), 1, 0.05);
    assert_near(length_after_probes(MARKS - 1, 20), 20, 0);
}

static void independence_needs_a_proposal_that_fits(UNUSED_STATE) {
    bench b;
    open_window(&b, correlated_normal(), METRO_SAMPLER_AUTO, correlated);
    length_stop_probing(&b.t.run->warm.lengths);
    assert_false(independence_suits(&b.past));
    assert_int_equal(preconditioner_set_matrix(&b.all->shape, CORRELATED, NULL), METRO_OK);
    assert_true(independence_suits(&b.past));
    close_window(&b);
}

/* The second coordinate is a Student's t; or, for no degrees of freedom, a normal on a plateau. */
typedef struct far_shape {
    double freedom, plateau;
} far_shape;

static double shaped(const double *x, void *user) {
    const far_shape *s = user;
    double square = x[1] * x[1];
    return -x[0] * x[0] / 2 + (s->freedom > 0 ? -(s->freedom + 1) / 2 * log1p(square / s->freedom)
                                              : log(exp(-square / 2) + s->plateau));
}

static void the_tail_index_tells_heavy_tails_and_improper_ones(UNUSED_STATE) {
    struct {
        far_shape shape;
        bool is_heavy, is_improper;
    } cases[] = {{{1, 0}, true, false},  {{3, 0}, true, false},   {{6, 0}, false, false},
                 {{0, 0}, false, false}, {{0, 1e-2}, true, true}, {{0, 1e-20}, false, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bench b;
        metro_callbacks model = {.dim = 2, .log_density = shaped, .user = &cases[i].shape};
        open_window(&b, model, METRO_SAMPLER_METROPOLIS, standard);
        assert_int_equal(tail_index_measure(b.all, &b.past, false, NULL), METRO_OK);
        assert_false(b.all->sides.scaling.tails[0].has_low_index);
        assert_int_equal(tails_are_suspect(b.all), cases[i].is_heavy);
        assert_false(has_run_away(b.all, false));
        assert_int_equal(tail_index_measure(b.all, &b.past, true, NULL), METRO_OK);
        assert_int_equal(has_run_away(b.all, false), cases[i].is_improper);
        close_window(&b);
    }
}

static void every_tuned_sampler_has_its_tails_measured(UNUSED_STATE) {
    for (int n = 0; n < 4; n++) {
        far_shape shape = {n % 2 ? 2 : 0, 0};
        metro_callbacks model = {.dim = 2, .log_density = shaped, .user = &shape};
        trial t = trial_run(model, (metro_options){METRO_SAMPLER_METROPOLIS,
                                                   .warmup = n < 2 ? 0 : 600, .draws = 1});
        assert_int_equal(tails_are_suspect(&t.run->all), n % 2);
        trial_free(t);
    }
}

static double count_tentative(const double *x, void *user) {
    *(int *)user += metro_point_is_tentative();
    return -x[0] * x[0] / 2 - x[1] * x[1] / 2;
}

static void one_mode_keeps_a_callback_near_the_chains(UNUSED_STATE) {
    for (int one_mode = 0; one_mode < 2; one_mode++) {
        int far_points = 0;
        metro_callbacks model = {.dim = 2, .log_density = count_tentative, .user = &far_points};
        trial_free(trial_run(model, (metro_options){.one_mode = one_mode, .draws = 1}));
        assert_int_equal(far_points == 0, one_mode);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_make_the_fit_exact_wherever_the_points_lie),
        cmocka_unit_test(one_wild_chain_cannot_swamp_a_fit),
        cmocka_unit_test(a_window_shows_how_the_chains_mix),
        cmocka_unit_test(a_step_is_found_from_ten_orders_away_and_then_refined),
        cmocka_unit_test(probation_tightens_in_proportion_to_the_goal),
        cmocka_unit_test(the_length_moves_to_the_cheapest_mark_but_not_into_walls),
        cmocka_unit_test(independence_needs_a_proposal_that_fits),
        cmocka_unit_test(the_tail_index_tells_heavy_tails_and_improper_ones),
        cmocka_unit_test(every_tuned_sampler_has_its_tails_measured),
        cmocka_unit_test(one_mode_keeps_a_callback_near_the_chains),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
