/* A derived log likelihood must equal one that is written out in generated quantities. */
#include "support/check.h"

#include <math.h>
#include <stdlib.h>

#include "base/arena.h"
#include "ir/program/program.h"
#include "stan/stan.h"
#include "support/models.h"

static const char preamble[] =
    "functions { real pair_lpdf(vector v, real m) { return normal_lpdf(v | m, 2); }"
    "  void fit_lp(vector v, real m) { v ~ normal(m, 1); } }"
    "transformed data { int N = 4; vector[N] y = [0.3, 1.2, 2.5, 0.7]'; int one = 1;"
    "  array[N] int c = {0, 2, 0, 1}, g = {1, 2, 2, 1}; matrix[N, 2] X = append_col(y, y .* y);"
    "  array[N] vector[2] v; for (n in 1:N) v[n] = X[n]'; }"
    "parameters { real m; real<lower=0> s; ordered[2] b; matrix[2, 2] B; }"
    "transformed parameters { vector[N] mu = m + X * b; }"
    "model { m ~ normal(0, 1); target += normal_lpdf(s | 0, 1) - log(s); b ~ normal(y[:2], 1);"
    "  for (k in 1:2) B[g[k]] ~ std_normal();";

/* Returns the run, whose last `count` columns are the expression for n from 1. */
static metro_run *run_of(const char *model, int count, const char *expected,
                         metro_target **target) {
    arena pool = {0};
    metro_error error;
    *target = target_of_stan(arena_format(
        &pool, "%s %s } generated quantities { vector[%d] l; for (n in 1:%d) l[n] = %s; }",
        preamble, model, count, count, expected));
    metro_options options = {.seed = 1, .chains = 2, .warmup = 20, .draws = 3};
    metro_run *run = metro_sample(*target, &options, &error);
    if (!run)
        fail_test("%s", error.message);
    arena_free(&pool);
    return run;
}

static void assert_derived(const char *model, int count, const char *expected) {
    metro_target *target;
    metro_error error;
    metro_run *run = run_of(model, count, expected, &target);
    const metro_result *result = metro_run_result(run);
    size_t found = 0, rows = result->draws * result->chains;
    if (metro_run_log_likelihood(run, target, &found, NULL, &error))
        fail_test("%s", error.message);
    assert_int_equal(found, count);
    double *values = calloc(rows * found, sizeof *values);
    assert_int_equal(metro_run_log_likelihood(run, target, &found, values, &error), METRO_OK);
    for (size_t k = 0; k < rows * found; k++) {
        double written =
            metro_run_draws(run)[(k / found + 1) * result->column_count - found + k % found];
        assert_near(values[k], written, 1e-12 * (1 + fabs(written)));
    }
    free(values);
    metro_run_free(run);
    metro_target_free(target);
}

static void test_a_vectorised_statement_gives_one_for_each_element(UNUSED_STATE) {
    assert_derived(
        "y ~ normal(mu, s) T[0, ]; one ~ poisson(s);"
        "target += poisson_log_glm_lupmf(c | X, m, b) + normal_lpdf(m | 0, 9);"
        "v ~ multi_normal(b, diag_matrix([s, 1]')); g ~ ordered_logistic(mu, b);"
        "g ~ categorical_logit_glm(X, b, B);",
        21,
        "n <= 4 ? normal_lpdf(y[n] | mu[n], s) - normal_lccdf(0 | mu[n], s)"
        ": n == 5 ? poisson_lpmf(1 | s) : n <= 9 ? poisson_log_lpmf(c[n - 5] | mu[n - 5])"
        ": n <= 13 ? normal_lpdf(v[n - 9] | b, [sqrt(s), 1])"
        ": n <= 17 ? ordered_logistic_lpmf(g[n - 13] | mu[n - 13], b)"
        ": categorical_logit_lpmf(g[n - 17] | b + (X[n - 17] * B)')");
}

static void test_a_pass_through_a_loop_is_one_observation(UNUSED_STATE) {
    assert_derived("for (n in 1:size(mu)) { vector[2] parts; B[1, 1] ~ normal(0, 5);"
                   "  if (n == N) continue;"
                   "  for (k in 1:2) parts[k] = normal_lpdf(y[n] | b[k], s);"
                   "  target += y[n] * log_sum_exp(parts) - normal_lccdf(0 | m, s);"
                   "  if (c[n] == 0) 1 ~ bernoulli_logit(m); else c[n] ~ poisson(s);"
                   "  v[n] ~ pair(m); }",
                   3,
                   "y[n] * log_sum_exp(normal_lpdf(y[n] | b[1], s), normal_lpdf(y[n] | b[2], s))"
                   "- normal_lccdf(0 | m, s) + normal_lpdf(v[n] | m, 2)"
                   "+ (c[n] ? poisson_lpmf(c[n] | s) : log_inv_logit(m))");
}

static void test_tails_belong_to_the_density_beside_them(UNUSED_STATE) {
    assert_derived("target += 2 * normal_lpdf(m | one, N) - normal_lccdf(0 | one, N);"
                   "for (n in 1:N) target += normal_lpdf(y[n] | m, s) - normal_lccdf(b[1] | m, s);"
                   "for (n in 1:2) target += y[n] * normal_lccdf(one | m, s);",
                   6,
                   "n <= 4 ? normal_lpdf(y[n] | m, s) - normal_lccdf(b[1] | m, s)"
                   ": y[n - 4] * normal_lccdf(1 | m, s)");
}

static void pointwise_front_end(array_builder *b, const void *source) {
    compile_stan_pointwise(b, source);
}

static void test_what_is_not_certain_is_refused(UNUSED_STATE) {
    static const char *const cases[][2] = {
        {"", "no density of data"},
        {"y - mu ~ normal(0, s);", "the prior or of the likelihood"},
        {"for (n in 1:N) { y[n] ~ normal(m, s); target += log(s); }", "the prior or of"},
        {"y ~ normal(m, s); target += -N * normal_lccdf(0 | m, s);", "one by one"},
        {"y ~ normal(m, s); target += -dot_self(y - mu);", "one by one"},
        {"y ~ multi_normal(mu, identity_matrix(N));", "one by one"},
        {"y ~ normal(m, s); target += -normal_lccdf(y | m, s);", "one by one"},
        {"real sum = 0; for (n in 1:N) sum += normal_lpdf(y[n] | m, s); target += sum;",
         "terms of many observations"},
        {"y ~ normal(m, s); for (n in 1:N) if (c[n]) target += log(s);", "no density of one row"},
        {"for (n in 1:N) { y ~ normal(m, s); if (m > 9) break; }", "a parameter decides"},
        {"y ~ normal(m, s); fit_lp(y, m);", "this function may add terms"},
        {"y ~ normal(m, s); fit_lp([one]', m);", "this function may add terms"},
        {"y ~ normal(m, s); target += -rows(y) * log(Phi(m / s));", "the prior or of"},
        {"y ~ normal(m, s); for (n in 1:N) target += -normal_lccdf(one | m, s);", "no density of"},
        {"for (k in 1:2) target += normal_lpdf(b[k] | m, s) - normal_lccdf(one | m, s);",
         "no density of one row"},
        {"for (k in 1:2) { y[k] ~ normal(b[k], 1); b[k] ~ normal(m, s);"
         "  target += -normal_lccdf(0 | m, s); }",
         "the prior or of"},
        {"for (k in 1:2) { y[k] ~ normal(b[k], 1); target += c[k] * normal_lpdf(b[k] | m, s); }",
         "the prior or of"},
        {"for (k in 1:2) target += normal_lpdf(y[k] | b[k], 1) + 2 * normal_lpdf(b[k] | m, s);",
         "the prior or of"},
    };
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        arena pool = {0};
        metro_error error = {0};
        const char *source = arena_format(&pool, "%s %s }", preamble, cases[k][0]);
        assert_null(program_compile(read_stan, pointwise_front_end,
                                    &(stan_input){"model", source, NULL}, &error));
        assert_int_equal(error.status, METRO_ERROR_MODEL);
        assert_contains(error.message, cases[k][1]);
        arena_free(&pool);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_vectorised_statement_gives_one_for_each_element),
        cmocka_unit_test(test_a_pass_through_a_loop_is_one_observation),
        cmocka_unit_test(test_tails_belong_to_the_density_beside_them),
        cmocka_unit_test(test_what_is_not_certain_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
