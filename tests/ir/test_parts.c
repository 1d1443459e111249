/* A large model's loops run in parts. That must change nothing but rounding, and the threads must
 * change nothing at all. */
#include "support/check.h"

#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ir/program/host.h"
#include "support/models.h"

enum { DIM = 20 };

#define HEAD                                                                                       \
    "functions { real chain(real v, int n) { return n ? sin(chain(v, n - 1)) : v; } }"             \
    "transformed data { int N = 30011; matrix[N, 13] X; array[N] int y, g;"                        \
    "  for (n in 1:N) { X[n] = to_row_vector(normal_rng(rep_vector(0, 13), 0.3));"                 \
    "    y[n] = poisson_rng(7); g[n] = discrete_range_rng(1, 5); } }"                              \
    "parameters { vector[13] b; vector[5] z; real s, t; } model {"

static const char *const programs[] = {
    /* Sums of each kind, and constants that only some rows record. */
    HEAD "vector[5] a = s * z; y ~ neg_binomial_2_log(X * b + a[g] + z[g], exp(t)); }",
    /* Several loops, rows of their own, and a recursion that must stay whole. */
    HEAD "vector[N] mu = X * b; vector[N] h; mu += z[g]; h[1] = s;"
         "for (n in 2:N) h[n] = 0.5 * h[n - 1] + mu[n] * t; y ~ normal(mu + h, 3);"
         "for (n in 2:N) target += -square(mu[n] - mu[n - 1]); y ~ poisson_log(mu); }",
    /* A branch, calls that use the tape, and rejections before the loop and late in it. */
    HEAD "if (t > 1.2) reject(\"early\"); for (n in 1:N) { real v = X[n] * b;"
         "if (v > 0) target += chain(v * z[g[n]], 2);"
         "if (n > 20000 && s * n > 20000) reject(\"row \", n); } }",
};

typedef struct results {
    lanes log_density, gradient[DIM], plain_density;
    char reasons[LANES][80];
} results;

static results evaluate(const metro_target *target, void *space, const lanes *x, lane_set wanted) {
    results r = {0};
    metro_error error;
    if (target->methods->evaluate(space, x, wanted, &r.plain_density, NULL, &error) ||
        target->methods->evaluate(space, x, wanted, &r.log_density, r.gradient, &error))
        fail_test("%s", error.message);
    for (int k = 0; k < LANES; k++) {
        if (target->methods->explain(space, k, &error))
            format_into(r.reasons[k], sizeof r.reasons[k], "%s", error.message);
    }
    return r;
}

static void assert_lane_within(const results *a, const results *b, int k, double tolerance) {
    assert_string_equal(a->reasons[k], b->reasons[k]);
    double value = b->log_density.at[k];
    if (value == -INFINITY) {
        assert_true(a->log_density.at[k] == value && a->plain_density.at[k] == value);
        return;
    }
    assert_near(a->log_density.at[k], value, tolerance);
    assert_near(a->plain_density.at[k], b->plain_density.at[k], tolerance);
    for (int d = 0; d < DIM; d++)
        assert_near(a->gradient[d].at[k], b->gradient[d].at[k], tolerance);
}

static results evaluate_whole(metro_target *target, const lanes *x) {
    double cost = target->cost;
    target->cost = 0;
    void *space = target->methods->open(target, NULL);
    results whole = evaluate(target, space, x, ALL_LANES);
    assert_null(((workspace *)space)->crew);
    target->methods->close(space);
    target->cost = cost;
    return whole;
}

/* Returns how many lanes were rejected. */
static int check_program(const char *source) {
    metro_target *target = target_of_stan(source);
    stream random = stream_open(5, STREAM_START, 0);
    lanes x[DIM];
    int rejected = 0;
    for (int k = 0; k < DIM * LANES; k++)
        x[k / LANES].at[k % LANES] = 0.3 * stream_normal(&random);
    x[DIM - 2].at[1] = x[DIM - 2].at[6] = 0.9;
    x[DIM - 1].at[4] = 1.5;
    results whole = evaluate_whole(target, x);
    void *space = target->methods->open(target, NULL);
    results serial = evaluate(target, space, x, ALL_LANES);
    assert_non_null(((workspace *)space)->crew);
    for (int k = 0; k < LANES; k++) {
        assert_lane_within(&serial, &whole, k, 1e-6);
        rejected += !isfinite(whole.log_density.at[k]);
    }
    static const lane_set subsets[] = {ALL_LANES, 0xAD, 0x80, 0x12, 0x05};
    for (size_t s = 0; s < COUNT_OF(subsets); s++) {
        target->methods->use_threads(space, 2 + s % 2);
        results threaded = evaluate(target, space, x, subsets[s]);
        for (int k = 0; k < LANES; k++) {
            if (subsets[s] >> k & 1)
                assert_lane_within(&threaded, &serial, k, 0);
        }
    }
    target->methods->close(space);
    metro_target_free(target);
    return rejected;
}

static void parts_agree_with_the_whole_and_threads_with_no_threads(UNUSED_STATE) {
    for (simd_level level = simd_best(); level > SIMD_scalar; level--) {
        setenv("METROLANE_SIMD", simd_levels[level].name, 1);
        assert_int_equal(check_program(programs[0]), 0);
        assert_int_equal(check_program(programs[1]), 0);
        assert_int_equal(check_program(programs[2]), 3);
    }
    unsetenv("METROLANE_SIMD");
}

static void many_short_loops_get_no_second_build(UNUSED_STATE) {
    text source = {0};
    text_format(&source,
                "transformed data { int N = 100; vector[N] y = linspaced_vector(N, 0, 1); }"
                "parameters { vector[%d] b; } model {",
                DIM);
    for (int k = 0; k < 200; k++)
        text_format(&source, "y ~ gumbel(b[%d] * y + %d, 300);", 1 + k % DIM, k);
    text_format(&source, "}");
    metro_target *target = target_of_stan(source.chars);
    void *space = target->methods->open(target, NULL);
    const lanes x[DIM] = {0};
    evaluate(target, space, x, ALL_LANES);
    assert_true(target->cost > 1e6);
    assert_null(((workspace *)space)->crew);
    target->methods->close(space);
    metro_target_free(target);
    text_free(&source);
}

typedef struct witness {
    double last_draw[LANES];
    int threads;
} witness;

static int count_threads(void) {
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    if (!tasks)
        skip();
    for (const struct dirent *entry; tasks && (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    if (tasks)
        closedir(tasks);
    return count;
}

static bool watch(const double *draw, size_t chains, size_t columns, void *user) {
    witness *seen = user;
    for (size_t k = 0; k < chains; k++)
        seen->last_draw[k] = draw[k * columns];
    seen->threads = count_threads();
    return true;
}

static void eight_chains_use_spare_threads_and_get_the_same_draws(UNUSED_STATE) {
    metro_target *target = target_of_stan(programs[0]);
    witness seen[2] = {0};
    for (size_t k = 0; k < 2; k++) {
        metro_error error;
        metro_options options = {.warmup = 10, .draws = 5, .seed = 1, .threads = 1 + 2 * k};
        options.on_draw = watch;
        options.user = &seen[k];
        metro_run *run = metro_sample(target, &options, &error);
        if (!run)
            fail_test("%s", error.message);
        metro_run_free(run);
    }
    assert_true(seen[1].threads >= 3 && seen[1].threads > seen[0].threads);
    assert_true(seen[0].last_draw[0] != seen[0].last_draw[1]);
    assert_memory_equal(seen[0].last_draw, seen[1].last_draw, sizeof seen[0].last_draw);
    metro_target_free(target);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_agree_with_the_whole_and_threads_with_no_threads),
        cmocka_unit_test(many_short_loops_get_no_second_build),
        cmocka_unit_test(eight_chains_use_spare_threads_and_get_the_same_draws),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
