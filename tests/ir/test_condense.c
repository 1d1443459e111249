/* Where rows condense, the work of a gradient must not grow with their number. */
#include "support/check.h"

#include "base/arena.h"
#include "support/models.h"
#include "target/target.h"

static double cost_of_blocks(const char *blocks, int rows) {
    arena pool = {0};
    metro_target *target = target_of_stan(arena_format(
        &pool,
        "transformed data { int N = %d; matrix[N, 3] X, F; vector[N] y; array[N] int g, c;"
        "  for (n in 1:N) { X[n] = to_row_vector(normal_rng([0, 0, 0], 1)); y[n] = normal_rng(0, "
        "1);"
        "    g[n] = n %% 5 + 1; c[n] = n %% 7; F[n] = [n %% 2, n %% 3, 1]; } }"
        "parameters { real a; real<lower=0> s; vector[3] b; vector[5] u; } %s",
        rows, blocks));
    double cost = target->cost;
    metro_target_free(target);
    arena_free(&pool);
    return cost;
}

static double cost_of(const char *likelihood, int rows) {
    arena pool = {0};
    double cost = cost_of_blocks(arena_format(&pool, "model { %s }", likelihood), rows);
    arena_free(&pool);
    return cost;
}

static void test_the_work_is_the_same_for_more_rows(UNUSED_STATE) {
    static const char *const likelihoods[] = {
        "vector[N] mu = a + X * b; for (n in 1:N) mu[n] += u[g[n]]; y ~ normal(mu, s * exp(u[g]));",
        "for (n in 4:N) { real m = a; for (k in 1:3) m += b[k] * y[n - k]; y[n] ~ normal(m, s); }",
        "exp(y) ~ lognormal(a, s); c ~ neg_binomial_2_log(F * b, s);",
        "exp(y) ~ exponential(s); for (j in 1:5) c ~ poisson_log(u[j] + F * b);",
        "for (n in 1:N) { n ~ poisson_log(u[g[n]]); n ~ binomial_logit(N + 1, u[g[n]]); }",
        "target += -dot_self(y - X * b) / s; for (n in 1:N) target += -0.5 * c[n] * (y[n] - a)^2;",
    };
    for (size_t k = 0; k < COUNT_OF(likelihoods); k++)
        assert_near(cost_of(likelihoods[k], 30000), cost_of(likelihoods[k], 300), 0);
}

static void test_equal_passes_run_once(UNUSED_STATE) {
    static const char *const blocks[] = {
        "model { for (n in 1:N) { real h = a; for (t in 1:c[n]) h = h * s + F[n, t % 3 + 1];"
        "  target += sin(h); } }",
        "model { for (n in 1:N) { real h = a; for (t in 1:9) { if (t > c[n]) break; h = sin(h); }"
        "  target += h; } }",
        "model { vector[20] h; int at = 1; for (n in 1:N) { h[1] = a;"
        "  for (t in 2:20) h[t] = sin(h[t - 1] + c[at]); target += h[20]; at += 1; } }",
        "model { int at = 0; for (n in 1:N %/% 35) { real h = a;"
        "  for (t in 1:35) h = sin(h + c[at + t]); target += h; at += 35; } }",
        "transformed parameters { matrix<lower=0>[N, 20] A, B;"
        "  for (n in 1:N) for (t in 1:20) A[n, t] = s * g[n] + t;"
        "  for (n in 1:N) { B[n, 1] = s; for (t in 2:20) B[n, t] = B[n, t - 1] / A[n, t]; } }"
        "model { for (n in 1:N) target += log(B[n, c[n] + 1]); }",
    };
    for (size_t k = 0; k < COUNT_OF(blocks); k++)
        assert_near(cost_of_blocks(blocks[k], 3000), cost_of_blocks(blocks[k], 300), 0);
}

static void test_a_scaled_matrix_is_factorised_once(UNUSED_STATE) {
    static const char *const likelihoods[] = {
        "y ~ multi_normal(a + X * b, square(s) * add_diag(tcrossprod(F), 1));",
        "matrix[N, N] K = add_diag(tcrossprod(F), 1), S; vector[N] mu = X * b; S = K / s;"
        "  for (j in 1:5) y ~ multi_student_t(4, mu + u[j], S);",
        "matrix[N, N] K = add_diag(tcrossprod(F), 1); y ~ multi_normal_prec(X * b, inverse(K) * s);"
        "  target += log_determinant(s * K) + log_determinant_spd(s * inverse(K));",
    };
    for (size_t k = 0; k < COUNT_OF(likelihoods); k++)
        assert_near(cost_of(likelihoods[k], 90), cost_of(likelihoods[k], 30), 0);
}

static void test_distinct_rows_stay(UNUSED_STATE) {
    const char *likelihood = "c ~ poisson_log(X * b);";
    assert_near(cost_of(likelihood, 3000) / cost_of(likelihood, 300), 10, 0.5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_work_is_the_same_for_more_rows),
        cmocka_unit_test(test_equal_passes_run_once),
        cmocka_unit_test(test_a_scaled_matrix_is_factorised_once),
        cmocka_unit_test(test_distinct_rows_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
