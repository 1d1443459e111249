/* Uncoupled coordinates, and Laplace's approximation that takes them together. */
#include "support/sampling.h"

#include "search/coupling.h"
#include "search/laplace.h"

enum { DIM = 200, HUBS = 6 };

/* A normal with precision I + the sum of a a' over its terms. Each term ties an effect to two of
 * the hubs, which are spread among the coordinates. With `are_chained`, neighbours are tied too. */
static bool are_chained;

static size_t hub(size_t n) {
    return n % HUBS * 37;
}

static bool is_hub(size_t i) {
    return i % 37 == 0;
}

static double tied(const double *x, double *gradient) {
    double sum = 0;
    for (size_t i = 0; i < DIM; i++) {
        sum -= x[i] * x[i] / 2;
        gradient[i] = -x[i];
    }
    for (size_t i = 0; i < DIM; i++) {
        const size_t first = hub(i), second = are_chained && i ? i - 1 : hub(i + 1);
        const double term = is_hub(i) ? 0 : x[i] + 0.5 * x[first] - 0.3 * x[second] - 1;
        sum -= term * term / 2;
        gradient[i] -= term;
        gradient[first] -= 0.5 * term;
        gradient[second] += 0.3 * term;
    }
    return sum;
}

static double density(const double *x, UNUSED_USER) {
    return tied(x, (double[DIM]){0});
}

static void slopes(const double *x, double *gradient, UNUSED_USER) {
    tied(x, gradient);
}

typedef struct bench {
    trial t;
    history past;
    explorer e;
    preconditioner axes;
    bool is_uncoupled[DIM];
} bench;

static void open_bench(bench *b, bool chained) {
    are_chained = chained;
    b->t = trial_start((metro_callbacks){.dim = DIM, .log_density = density, .gradient = slopes},
                       (metro_options){METRO_SAMPLER_MALA, .threads = 1});
    ensemble *all = &b->t.run->all;
    assert_int_equal(history_open(&b->past, all, false, NULL), METRO_OK);
    for (uint64_t n = 1; n <= 48; n++)
        assert_int_equal(history_record(&b->past, all->groups, n), METRO_OK);
    assert_true(history_survey(&b->past, 0));
    assert_int_equal(explorer_open(&b->e, &b->past, NULL), METRO_OK);
    b->axes = preconditioner_axes(&all->shape);
    assert_int_equal(find_uncoupled(&b->e, b->axes.scales, b->is_uncoupled), METRO_OK);
}

static void close_bench(bench *b) {
    assert_int_equal(explorer_close(&b->e, false, METRO_OK, NULL), METRO_OK);
    history_close(&b->past);
    trial_free(b->t);
}

static void the_effects_are_uncoupled_and_their_hubs_are_not(void **state) {
    (void)state;
    bench b;
    open_bench(&b, false);
    for (size_t i = 0; i < DIM; i++)
        assert_int_equal(b.is_uncoupled[i], !is_hub(i));
    assert_true(b.e.lanes.count.passes < 10);
    close_bench(&b);
}

static void no_two_neighbours_are_both_marked(void **state) {
    (void)state;
    bench b;
    open_bench(&b, true);
    size_t marked = 0;
    for (size_t i = 1; i < DIM; i++) {
        assert_false(b.is_uncoupled[i] && b.is_uncoupled[i - 1] && !is_hub(i));
        marked += b.is_uncoupled[i];
    }
    assert_true(marked > DIM / 10);
    close_bench(&b);
}

static laplace fit_at_origin(bench *b, const bool *is_uncoupled, double *step) {
    laplace fit = {.is_mode = true};
    for (size_t i = 0; i < DIM; i++)
        b->e.is_free[i] = lanes_of(i != 37 && i != 5);
    b->e.lanes.count.passes = 0;
    const profile_shape profile = {b->e.is_free, is_uncoupled};
    assert_int_equal(laplace_at(&b->e, &b->axes, (double[DIM]){0}, &profile, &fit), METRO_OK);
    lane_get(b->e.lanes.shift, 0, DIM, step);
    return fit;
}

static void the_short_way_gives_the_volume_and_step_of_the_whole_hessian(void **state) {
    (void)state;
    for (int chained = 0; chained < 2; chained++) {
        bench b;
        double step[DIM], short_step[DIM];
        open_bench(&b, chained);
        const laplace whole = fit_at_origin(&b, NULL, step);
        const laplace quick = fit_at_origin(&b, b.is_uncoupled, short_step);
        assert_true(whole.is_definite && quick.is_definite && whole.newton_gain > 1);
        assert_true(b.e.lanes.count.passes <= (chained ? DIM / LANES : 2));
        assert_near(quick.log_volume, whole.log_volume, 1e-6);
        assert_near(quick.newton_gain, whole.newton_gain, 1e-6);
        for (size_t i = 0; i < DIM; i++)
            assert_near(short_step[i], step[i], 1e-6);
        close_bench(&b);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_effects_are_uncoupled_and_their_hubs_are_not),
        cmocka_unit_test(no_two_neighbours_are_both_marked),
        cmocka_unit_test(the_short_way_gives_the_volume_and_step_of_the_whole_hessian),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
