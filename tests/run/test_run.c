/* Repeatability, stepping, stopping and verdicts. */
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/sampling.h"

static pthread_t caller;
static int other_threads;

/* Slow enough to be worth threads. */
static double watched_normal(const double *x, UNUSED_USER) {
    if (!pthread_equal(pthread_self(), caller))
        __atomic_store_n(&other_threads, 1, __ATOMIC_RELAXED);
    for (volatile int spin = 0; spin < 1000; spin = spin + 1) {
    }
    return -(x[0] * x[0] + x[1] * x[1]) / 2;
}

static void threads_change_no_bit_and_need_leave(UNUSED_STATE) {
    metro_callbacks model = standard_normal(2);
    model.log_density = watched_normal;
    caller = pthread_self();
    metro_options options = {.chains = 27, .threads = 1, .ess = 30000};
    trial one = trial_run(model, options);
    options.threads = 4, model.thread_safe = false;
    trial unsafe = trial_run(model, options);
    assert_int_equal(other_threads, 0);
    model.thread_safe = true;
    trial four = trial_run(model, options);
    assert_int_equal(other_threads, 1);
    assert_int_equal(four.result->iterations, one.result->iterations);
    assert_true(same_draws(one, four, one.result->draws) && same_draws(one, unsafe, 10));
    assert_near(four.result->thermalisation, one.result->thermalisation, 0);
    trial_free(one), trial_free(unsafe), trial_free(four);
}

static void chains_and_seeds_all_differ(UNUSED_STATE) {
    double last[8];
    for (size_t s = 0; s < 2; s++) {
        trial t = trial_run(
            standard_normal(1),
            (metro_options){.chains = 4, .seed = 7 + s, .start = (double[]){0}, .draws = 9});
        for (size_t c = 0; c < 4; c++)
            last[4 * s + c] = trial_draw(t, 8, c)[0];
        trial_free(t);
    }
    for (size_t i = 0; i < 64; i++)
        assert_int_equal(last[i / 8] == last[i % 8], i / 8 == i % 8);
}

static void a_chain_does_not_depend_on_its_neighbours(UNUSED_STATE) {
    metro_options options = {.step = 0.2, .warmup = METRO_NO_WARMUP, .draws = 50, .chains = 1};
    trial alone = trial_run(correlated_normal(), options);
    options.chains = 13;
    trial crowd = trial_run(correlated_normal(), options);
    assert_memory_equal(trial_draw(alone, 49, 0), trial_draw(crowd, 49, 0), 2 * sizeof(double));
    trial_free(alone), trial_free(crowd);
}

static void unseeded_children_differ(UNUSED_STATE) {
    metro_callbacks model = standard_normal(1);
    metro_target *target = metro_target_from_callbacks(&model, NULL);
    double draws[2];
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    for (int i = 0; i < 2; i++) {
        pid_t child = fork();
        if (child == 0) {
            metro_run *run = metro_sample(target, &(metro_options){.draws = 1}, NULL);
            _exit(write(ends[1], run ? metro_run_draws(run) : draws, sizeof *draws) < 0 || !run);
        }
        int status;
        assert_true(waitpid(child, &status, 0) == child && status == 0);
        assert_int_equal(read(ends[0], &draws[i], sizeof *draws), sizeof *draws);
    }
    assert_true(draws[0] != draws[1]);
    close(ends[0]), close(ends[1]);
    metro_target_free(target);
}

static void stepping_and_looking_change_no_draw(UNUSED_STATE) {
    metro_options options = {METRO_SAMPLER_METROPOLIS, .chains = 9};
    trial whole = trial_run(correlated_normal(), options);
    trial stepped = trial_start(correlated_normal(), options);
    uint64_t asked = 0;
    for (uint64_t n = 0; stepped.result->outcome == METRO_RUNNING; asked += n++ % 7) {
        assert_int_equal(stepped.result->iterations, asked);
        assert_null(metro_run_summary(stepped.run));
        assert_int_equal(metro_run_position(stepped.run, 8, (double[4]){0}, NULL), METRO_OK);
        trial_step(stepped, n % 7);
    }
    assert_true(whole.result->thin > 1);
    assert_true(same_draws(whole, stepped, whole.result->draws));
    assert_string_equal(whole.result->verdict, stepped.result->verdict);
    trial_free(whole), trial_free(stepped);
}

static void a_short_run_is_a_prefix_of_a_long_one(UNUSED_STATE) {
    trial brief = trial_run(correlated_normal(), (metro_options){.draws = 1});
    trial longer = trial_run(correlated_normal(), (metro_options){.draws = 20000});
    assert_true(same_draws(brief, longer, 1));
    assert_null(strstr(brief.result->verdict, "step"));
    trial_free(brief), trial_free(longer);
}

static void thinning_keeps_every_nth_iteration(UNUSED_STATE) {
    trial all = trial_run(standard_normal(1), (metro_options){.warmup = 100, .draws = 30});
    trial some =
        trial_run(standard_normal(1), (metro_options){.warmup = 100, .draws = 10, .thin = 3});
    for (size_t n = 0; n < 10; n++)
        assert_near(trial_draw(some, n, 2)[0], trial_draw(all, 3 * n + 2, 2)[0], 0);
    assert_near(some.result->acceptance, all.result->acceptance, 0);
    trial_free(all), trial_free(some);
}

static void any_number_of_chains_reaches_the_goal(UNUSED_STATE) {
    const size_t counts[] = {1, 3, 16, 256};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        trial t = trial_run(correlated_normal(), (metro_options){.chains = counts[i], .ess = 3000});
        assert_int_equal(t.result->outcome, METRO_CONVERGED);
        for (size_t row = 1; row <= 2; row++) {
            const metro_statistics *x = metro_summary_row(metro_run_summary(t.run), row);
            assert_true(x->ess_bulk >= 3000 && x->ess_tail >= 3000);
            assert_true(x->rhat <= (counts[i] > MOST_UNNESTED ? 1.1 : 1.01));
            assert_near(x->mean, 0, Z_LIMIT * x->mcse);
        }
        trial_free(t);
    }
}

typedef struct watcher {
    size_t calls, stop_at;
    volatile sig_atomic_t flag;
    double latest[LANES * 3];
} watcher;

static bool take_draw(const double *draw, size_t chains, size_t columns, void *user) {
    watcher *w = user;
    memcpy(w->latest, draw, chains * columns * sizeof *draw);
    return ++w->calls != w->stop_at;
}

static double raising_normal(const double *x, void *user) {
    watcher *w = user;
    w->flag |= ++w->calls == w->stop_at;
    return -x[0] * x[0] / 2;
}

static metro_status report_flag(void *user, metro_error *error) {
    return ((watcher *)user)->flag ? fail(error, METRO_ERROR_DATA, "the flag is up") : METRO_OK;
}

static void whatever_stops_a_run_leaves_a_prefix_of_it(UNUSED_STATE) {
    watcher w = {0};
    metro_callbacks model = {.dim = 1, .log_density = raising_normal, .user = &w};
    const metro_options plain = {.warmup = 100, .draws = 50000, .one_mode = true, .user = &w};
    trial whole = trial_run(model, plain);
    metro_options options = plain;

    w = (watcher){.stop_at = 2000}, options.interrupt = &w.flag;
    trial t = trial_run(model, options);
    assert_int_equal(t.result->outcome, METRO_INTERRUPTED);
    assert_true(t.result->draws < plain.draws && same_draws(whole, t, t.result->draws));
    trial_free(t);

    w = (watcher){.stop_at = 50};
    t = trial_run(model, options);
    assert_string_equal(t.result->verdict, "Interrupted before the first kept draw.");
    trial_free(t);

    w = (watcher){.stop_at = 8 * (1 + 100 + 40) + 3}, model.fault = report_flag;
    t = trial_start(model, plain);
    for (int again = 0; again < 2; again++) {
        metro_error error;
        assert_int_equal(metro_run_finish(t.run, &error), METRO_ERROR_DATA);
        assert_string_equal(error.message, "the flag is up");
    }
    assert_true(t.result->draws == 40 && same_draws(whole, t, 40));
    assert_int_equal(t.result->outcome, METRO_NOT_CONVERGED);
    trial_free(t), trial_free(whole);
}

static void draws_can_go_to_a_callback_alone(UNUSED_STATE) {
    watcher w = {.stop_at = 90000};
    metro_options options = {METRO_SAMPLER_MALA, .draws = 100000, .on_draw = take_draw, .user = &w};
    trial kept = trial_run(standard_normal(1), options);
    assert_int_equal(kept.result->outcome, METRO_INTERRUPTED);
    assert_int_equal(kept.result->draws, 90000);
    w.calls = 0, options.discard_draws = true;
    trial t = trial_run(standard_normal(1), options);
    assert_near(w.latest[COUNT_OF(w.latest) - 1], trial_draw(kept, 89999, LANES - 1)[0], 0);
    assert_true(!metro_run_draws(t.run) && !metro_run_summary(t.run));
    trial_free(kept), trial_free(t);
}

static void assert_not_converged(metro_callbacks model, metro_options options, const char *reason) {
    trial t = trial_run(model, options);
    assert_int_equal(t.result->outcome, METRO_NOT_CONVERGED);
    assert_contains(t.result->verdict, reason);
    trial_free(t);
}

static void a_failed_run_says_why(UNUSED_STATE) {
    metro_callbacks normal = standard_normal(1), improper = normal;
    improper.dim = 2;
    assert_not_converged(normal, (metro_options){.draws = 20}, "Give more --draws");
    assert_not_converged(normal, (metro_options){.max_time = 1e-9}, "time ran out");
    assert_not_converged(normal, (metro_options){.step = 1e9, .warmup = 10, .draws = 100},
                         "No proposal was accepted");
    assert_not_converged(normal,
                         (metro_options){METRO_SAMPLER_HMC, .step = 3, .warmup = 1, .draws = 100},
                         "trajectories diverged");
    assert_not_converged(
        normal,
        (metro_options){
            .step = 0.9, .start = (double[]){1e6}, .warmup = METRO_NO_WARMUP, .draws = 20000},
        "still on their way");
    assert_not_converged(improper, (metro_options){.seed = 1}, "x.2 ran away");
    improper.lower = (double[]){-INFINITY, 0};
    assert_not_converged(improper, (metro_options){.sampler = METRO_SAMPLER_BLEND}, "x.2 ran away");
}

/* A narrow coordinate and a wide one. `user` is the furthest that the second has been,
 * but for the search's points. */
static double unequal(const double *x, void *user) {
    if (!metro_point_is_tentative())
        *(double *)user = fmax(*(double *)user, fabs(x[1]));
    return -pow(x[0] / 1e-3, 2) / 2 - pow(x[1] / 1e4, 2) / 2;
}

static void warm_up_asks_a_proper_target_for_no_absurd_point(UNUSED_STATE) {
    for (uint64_t seed = 1; seed <= 5; seed++) {
        double furthest = 0;
        trial t = trial_run((metro_callbacks){.dim = 2, .log_density = unequal, .user = &furthest},
                            (metro_options){.seed = seed, .start = (double[]){0, 0}});
        assert_int_equal(t.result->outcome, METRO_CONVERGED);
        assert_in_range(furthest / 1e4, 3, 300);
        trial_free(t);
    }
}

static void far_bounds_keep_their_precision_or_are_refused(UNUSED_STATE) {
    metro_callbacks normal = standard_normal(1);
    normal.lower = (double[]){-1e20}, normal.upper = (double[]){1e20};
    trial t =
        trial_run(normal, (metro_options){.sampler = METRO_SAMPLER_BLEND, .chains = MANY_CHAINS});
    assert_mean(t, first_squared, 1);
    trial_free(t);
    normal.lower = (double[]){-1e16}, normal.upper = (double[]){3e16};
    t = trial_run(normal,
                  (metro_options){METRO_SAMPLER_METROPOLIS, .start = (double[]){0}, .ess = 100});
    assert_int_equal(t.result->outcome, METRO_NOT_CONVERGED);
    trial_free(t);
}

static void an_unused_parameter_ends_warm_up_early(UNUSED_STATE) {
    metro_callbacks improper = standard_normal(1);
    improper.dim = 2;
    trial t = trial_run(improper, (metro_options){.sampler = METRO_SAMPLER_BLEND});
    assert_contains(t.result->verdict, "x.2 ran away");
    assert_in_range(t.result->iterations, 1, 5000);
    trial_free(t);
}

/* Neal's funnel: v ~ N(0, 9), and nine coordinates with variance exp(v). */
static double funnel(const double *x, UNUSED_USER) {
    double sum = -x[0] * x[0] / 18;
    for (int i = 1; i < 10; i++)
        sum -= (x[i] * x[i] * exp(-x[0]) + x[0]) / 2;
    return sum;
}

static void funnel_gradient(const double *x, double *gradient, UNUSED_USER) {
    gradient[0] = -x[0] / 9;
    for (int i = 1; i < 10; i++) {
        gradient[i] = -x[i] * exp(-x[0]);
        gradient[0] -= (x[i] * gradient[i] + 1) / 2;
    }
}

static void a_funnel_that_the_chains_cannot_enter_is_reported(UNUSED_STATE) {
    metro_callbacks model = {.dim = 10, .log_density = funnel, .gradient = funnel_gradient};
    for (uint64_t seed = 1; seed <= 3; seed++)
        assert_not_converged(
            model, (metro_options){METRO_SAMPLER_HMC, .draws = 1000, .thin = 10, .seed = seed},
            "narrow part");
}

static void a_model_without_parameters_gives_independent_draws(UNUSED_STATE) {
    trial t = trial_run_stan("generated quantities { real y = normal_rng(3, 2); }",
                             (metro_options){.seed = 1, .chains = MANY_CHAINS});
    assert_int_equal(t.result->outcome, METRO_CONVERGED);
    assert_int_equal(t.result->iterations, 1000 / MANY_CHAINS + 1);
    assert_mean(t, first_squared, 13);
    trial_free(t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_change_no_bit_and_need_leave),
        cmocka_unit_test(chains_and_seeds_all_differ),
        cmocka_unit_test(a_chain_does_not_depend_on_its_neighbours),
        cmocka_unit_test(unseeded_children_differ),
        cmocka_unit_test(stepping_and_looking_change_no_draw),
        cmocka_unit_test(a_short_run_is_a_prefix_of_a_long_one),
        cmocka_unit_test(thinning_keeps_every_nth_iteration),
        cmocka_unit_test(any_number_of_chains_reaches_the_goal),
        cmocka_unit_test(whatever_stops_a_run_leaves_a_prefix_of_it),
        cmocka_unit_test(draws_can_go_to_a_callback_alone),
        cmocka_unit_test(a_failed_run_says_why),
        cmocka_unit_test(far_bounds_keep_their_precision_or_are_refused),
        cmocka_unit_test(warm_up_asks_a_proper_target_for_no_absurd_point),
        cmocka_unit_test(an_unused_parameter_ends_warm_up_early),
        cmocka_unit_test(a_funnel_that_the_chains_cannot_enter_is_reported),
        cmocka_unit_test(a_model_without_parameters_gives_independent_draws),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
