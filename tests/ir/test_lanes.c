/* A lane's results must depend on its own point alone, bit for bit. */
#include "support/check.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "support/models.h"
#include "target/target.h"

enum { DIM = 3 };

static const char *const programs[] = {
    "transformed data { matrix[300, 3] X; array[300] int y;"
    "  for (n in 1:300) { X[n] = to_row_vector(normal_rng([0, 0, 0], 1)); y[n] = "
    "bernoulli_rng(0.4); } }"
    "parameters { vector[3] x; }"
    "model { y ~ bernoulli_logit(X * x); if (x[1] > 0) y ~ bernoulli_logit(sqrt(x[1]) * (X * x));"
    "  y ~ neg_binomial_2_log(x[1], exp(12 * x[2])); for (n in 1:300) target += lgamma(n * x[3]) / "
    "1e3; }",

    "functions { real halve(real v, real stop) { return v < stop ? v : sin(halve(v / 2, stop)); } }"
    "parameters { vector[3] x; }"
    "model { real v = 5 + x[1]; if (x[3] > 1) reject(\"large\");"
    "  while (!(v < 1 + square(x[2]))) { v /= 1.5; target += log(v); }"
    "  target += halve(4 * exp(x[2]), 1); x[1] ~ normal(0, x[2] + 1); }",

    "parameters { vector[3] x; } model { target += exp(x[1 + (x[2] > 0)]) * x[3]; }",
};

typedef struct results {
    lanes log_density, gradient[DIM], plain_density;
} results;

static results evaluate(const metro_target *target, const lanes *x, lane_set wanted) {
    results r;
    metro_error error;
    void *workspace = target->methods->open(target, &error);
    assert_non_null(workspace);
    if (target->methods->evaluate(workspace, x, wanted, &r.log_density, r.gradient, &error) ||
        target->methods->evaluate(workspace, x, wanted, &r.plain_density, NULL, &error))
        fail_test("%s", error.message);
    target->methods->close(workspace);
    return r;
}

static void assert_same_lane(const results *a, int i, const results *b, int j) {
    assert_memory_equal(&a->log_density.at[i], &b->log_density.at[j], sizeof(double));
    assert_memory_equal(&a->plain_density.at[i], &b->plain_density.at[j], sizeof(double));
    for (int d = 0; d < DIM && isfinite(a->log_density.at[i]); d++)
        assert_memory_equal(&a->gradient[d].at[i], &b->gradient[d].at[j], sizeof(double));
}

/* Returns how many lanes were rejected. */
static int check_group(const metro_target *target, stream *random) {
    static const double fillers[] = {NAN, INFINITY, 0, -1.5};
    lanes x[DIM], alone[DIM];
    int rejected = 0;
    for (int k = 0; k < DIM * LANES; k++)
        x[k / LANES].at[k % LANES] = stream_normal(random);
    results together = evaluate(target, x, ALL_LANES);
    for (int lane = 0; lane < LANES; lane++) {
        int moved = (3 * lane + 5) % LANES;
        for (int k = 0; k < DIM * LANES; k++)
            alone[k / LANES].at[k % LANES] =
                k % LANES == moved ? x[k / LANES].at[lane] : fillers[lane % 4];
        results among_fillers = evaluate(target, alone, ALL_LANES);
        results by_itself = evaluate(target, alone, 1U << moved);
        assert_same_lane(&together, lane, &among_fillers, moved);
        assert_same_lane(&together, lane, &by_itself, moved);
        double value = together.log_density.at[lane];
        assert_near(together.plain_density.at[lane], value, 1e-12 * (1 + fabs(value)));
        rejected += !isfinite(value);
    }
    return rejected;
}

static void no_lane_depends_on_its_neighbours(UNUSED_STATE) {
    for (simd_level level = 0; level <= simd_best(); level++) {
        stream random = stream_open(3, STREAM_START, 0);
        int rejected = 0;
        setenv("METROLANE_SIMD", simd_levels[level].name, 1);
        for (size_t p = 0; p < COUNT_OF(programs); p++) {
            metro_target *target = target_of_stan(programs[p]);
            assert_int_equal(target->level, level);
            for (int group = 0; group < 4; group++)
                rejected += check_group(target, &random);
            metro_target_free(target);
        }
        assert_in_range(rejected, 1, 2 * LANES);
    }
    unsetenv("METROLANE_SIMD");
}

static void a_rejection_is_explained_for_its_own_lane(UNUSED_STATE) {
    metro_target *target = target_of_stan("parameters { real s; } model { 1 ~ normal(0, s); }");
    lanes x = {{1, 2, -3, 4, 5, 6, -7, 8}}, log_density;
    metro_error reason;
    void *workspace = target->methods->open(target, &reason);
    assert_int_equal(target->methods->evaluate(workspace, &x, ALL_LANES, &log_density, NULL, NULL),
                     METRO_OK);
    assert_false(target->methods->explain(workspace, 1, &reason));
    assert_true(target->methods->explain(workspace, 6, &reason));
    assert_contains(reason.message, "test:1:36: normal_lpdf: the scale is -7");
    target->methods->close(workspace);
    metro_target_free(target);
}

static void *density_at_two(void *target) {
    double x = 2, value = 0;
    metro_target_log_density(target, 1, &x, &value, NULL, NULL);
    return value == -2 ? target : NULL;
}

static void threads_may_ask_for_an_unbuilt_entry_at_once(UNUSED_STATE) {
    metro_target *target = target_of_stan("parameters { real x; } model { x ~ std_normal(); }");
    pthread_t threads[4];
    for (size_t k = 0; k < COUNT_OF(threads); k++)
        assert_int_equal(pthread_create(&threads[k], NULL, density_at_two, target), 0);
    for (size_t k = 0; k < COUNT_OF(threads); k++) {
        void *answer;
        pthread_join(threads[k], &answer);
        assert_ptr_equal(answer, target);
    }
    metro_target_free(target);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_lane_depends_on_its_neighbours),
        cmocka_unit_test(a_rejection_is_explained_for_its_own_lane),
        cmocka_unit_test(threads_may_ask_for_an_unbuilt_entry_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
