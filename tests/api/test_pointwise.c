/* A derived log likelihood must equal one that is written out in generated quantities. */
#include "support/check.h"

#include <math.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/text.h"
#include "support/models.h"

static const char preamble[] =
    "functions { real pair_lpdf(vector v, real m) { return normal_lpdf(v | m, 2); } }"
    "transformed data { int N = 4; vector[N] y = [0.3, 1.2, 2.5, 0.7]'; int one = 1;"
    "  array[N] int c = {0, 2, 0, 1}, g = {1, 2, 2, 1}; matrix[N, 2] X = append_col(y, y .* y);"
    "  array[N] vector[2] v; for (n in 1:N) v[n] = [y[n], y[n]^2]'; }"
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

/* `names` are those of the observed variables, each with its number of observations. */
static void assert_derived(const char *model, const char *names, int count, const char *expected) {
    metro_target *target;
    metro_error error;
    metro_run *run = run_of(model, count, expected, &target);
    const metro_result *result = metro_run_result(run);
    metro_likelihood *likelihood = metro_likelihood_new(run, NULL, &error);
    if (!likelihood)
        fail_test("%s", error.message);
    text listed = {0};
    size_t found = 0, rows = result->draws * result->chains;
    const metro_observed *variable;
    for (size_t v = 0; (variable = metro_likelihood_variable(likelihood, v)); v++) {
        text_format(&listed, "%s%s:%zu", v ? " " : "", variable->name, variable->count);
        assert_int_equal(variable->first, found);
        found += variable->count;
    }
    assert_string_equal(listed.chars, names);
    assert_int_equal(metro_likelihood_size(likelihood), count);
    double *values = calloc(rows * (size_t)count, sizeof *values);
    for (size_t t = 0; t < result->draws; t++)
        assert_int_equal(
            metro_likelihood_values(likelihood, t, 1, values + t * result->chains * found, &error),
            METRO_OK);
    for (size_t k = 0; k < rows * found; k++) {
        double written =
            metro_run_draws(run)[(k / found + 1) * result->column_count - found + k % found];
        assert_near(values[k], written, 1e-12 * (1 + fabs(written)));
    }
    assert_int_equal(metro_likelihood_values(likelihood, 1, result->draws, values, &error),
                     METRO_ERROR_USAGE);
    free(values);
    text_free(&listed);
    metro_likelihood_free(likelihood);
    metro_run_free(run);
    metro_target_free(target);
}

static void test_a_vectorised_statement_gives_one_for_each_element(UNUSED_STATE) {
    assert_derived(
        "y ~ normal(mu, s) T[0, ]; one ~ poisson(s);"
        "target += poisson_log_glm_lupmf(c | X, m, b) + normal_lpdf(m | 0, 9);"
        "v ~ multi_normal(b, diag_matrix([s, 1]')); g ~ ordered_logistic(mu, b);"
        "g ~ categorical_logit_glm(X, b, B);",
        "y:4 one:1 c:4 g:4 v:4", 17,
        "n <= 4 ? normal_lpdf(y[n] | mu[n], s) - normal_lccdf(0 | mu[n], s)"
        ": n == 5 ? poisson_lpmf(1 | s) : n <= 9 ? poisson_log_lpmf(c[n - 5] | mu[n - 5])"
        ": n > 13 ? normal_lpdf(v[n - 13] | b, [sqrt(s), 1])"
        ": ordered_logistic_lpmf(g[n - 9] | mu[n - 9], b)"
        "+ categorical_logit_lpmf(g[n - 9] | b + (X[n - 9] * B)')");
}

static void test_terms_in_a_loop_belong_to_the_row_beside_them(UNUSED_STATE) {
    assert_derived("for (n in 1:size(mu)) { vector[2] parts; B[1, 1] ~ normal(0, 5);"
                   "  if (n == N) continue;"
                   "  for (k in 1:2) parts[k] = normal_lpdf(y[n] | b[k], s);"
                   "  target += y[n] * log_sum_exp(parts) - normal_lccdf(0 | m, s); }"
                   "for (n in 1:N) if (c[n] == 0) 1 ~ bernoulli_logit(m); else c[n] ~ poisson(s);"
                   "for (n in 1:N) v[n] ~ pair(m);",
                   "y:3 c:4 v:4", 11,
                   "n > 7 ? normal_lpdf(v[n - 7] | m, 2)"
                   ": n > 3 ? (c[n - 3] ? poisson_lpmf(c[n - 3] | s) : log_inv_logit(m))"
                   ": y[n] * log_sum_exp(normal_lpdf(y[n] | b[1], s), normal_lpdf(y[n] | b[2], s))"
                   "- normal_lccdf(0 | m, s)");
}

static void test_tails_belong_to_the_density_beside_them(UNUSED_STATE) {
    assert_derived("target += 2 * normal_lpdf(m | one, N) - normal_lccdf(0 | one, N);"
                   "for (n in 1:N) target += normal_lpdf(y[n] | m, s) - normal_lccdf(b[1] | m, s);"
                   "for (n in 1:2) target += y[n] * normal_lccdf(one | m, s);",
                   "y:4 one:2", 6,
                   "n <= 4 ? normal_lpdf(y[n] | m, s) - normal_lccdf(b[1] | m, s)"
                   ": y[n - 4] * normal_lccdf(1 | m, s)");
}

static void test_rows_say_which_elements_are_observed(UNUSED_STATE) {
    metro_target *target;
    metro_run *run =
        run_of("X[{4, 2}, 2] ~ normal(m, s); v[2:3] ~ multi_normal(b, identity_matrix(2));", 1, "0",
               &target);
    metro_likelihood *likelihood = metro_likelihood_new(run, target, NULL);
    const metro_observed *cells = metro_likelihood_variable(likelihood, 0),
                         *rows = metro_likelihood_variable(likelihood, 1);
    assert_int_equal(cells->rank, 2);
    assert_memory_equal(cells->shape, ((size_t[]){4, 2}), 2 * sizeof(size_t));
    assert_memory_equal(cells->rows, ((size_t[]){3, 7}), 2 * sizeof(size_t));
    assert_int_equal(rows->rank, 1);
    assert_int_equal(rows->shape[0], 4);
    assert_memory_equal(rows->rows, ((size_t[]){1, 2}), 2 * sizeof(size_t));
    metro_error error;
    assert_int_equal(metro_run_log_likelihood(run, target, &(size_t){0}, NULL, &error),
                     METRO_ERROR_USAGE);
    assert_contains(error.message, "both 'X' and 'v'");
    metro_likelihood_free(likelihood);
    metro_run_free(run);
    metro_target_free(target);
}

static void test_one_call_serves_for_one_variable_even_before_any_draw(UNUSED_STATE) {
    metro_target *target;
    metro_run *run =
        run_of("y[{3, 1, 4, 2}] ~ normal(m, s);", 4, "normal_lpdf(y[n] | m, s)", &target);
    metro_run *unstarted = metro_run_new(target, NULL, NULL);
    size_t count = 0, width = metro_run_result(run)->column_count;
    double values[3 * 2 * 4];
    assert_int_equal(metro_run_log_likelihood(unstarted, target, &count, NULL, NULL), METRO_OK);
    assert_int_equal(count, 4);
    assert_int_equal(metro_run_log_likelihood(run, target, &count, values, NULL), METRO_OK);
    for (size_t k = 0; k < COUNT_OF(values); k++)
        assert_near(values[k], metro_run_draws(run)[(k / 4 + 1) * width - 4 + k % 4], 1e-10);
    metro_run_free(unstarted);
    metro_run_free(run);
    metro_target_free(target);
}

static void test_what_is_not_certain_is_refused(UNUSED_STATE) {
    static const char *const cases[][2] = {
        {"", "no density of data"},
        {"for (n in 1:N) { y[n] ~ normal(m, s); target += log(s); }", "the prior or of"},
        {"y ~ normal(m, s); target += -N * normal_lccdf(0 | m, s);", "the prior or of"},
        {"y ~ normal(m, s); target += -normal_lccdf(y | m, s);", "one by one"},
        {"y ~ normal(m, s); for (n in 1:N) if (c[n]) target += log(s);", "no density of one row"},
        {"y ~ normal(m, s); target += -rows(y) * log(Phi(m / s));", "the prior or of"},
        {"y ~ normal(m, s); for (n in 1:N) target += -normal_lccdf(one | m, s);",
         "the prior or of"},
        {"for (k in 1:2) target += normal_lpdf(b[k] | m, s) - normal_lccdf(one | m, s);",
         "no density of data"},
        {"for (k in 1:2) { y[k] ~ normal(b[k], 1); b[k] ~ normal(m, s);"
         "  target += -normal_lccdf(0 | m, s); }",
         "the prior or of"},
        {"for (k in 1:2) { y[k] ~ normal(b[k], 1); target += c[k] * normal_lpdf(b[k] | m, s); }",
         "the prior or of"},
    };
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        metro_target *target;
        metro_error error = {0};
        metro_run *run = run_of(cases[k][0], 1, "0", &target);
        if (metro_likelihood_new(run, target, &error))
            fail_test("%s", cases[k][0]);
        assert_int_equal(error.status, METRO_ERROR_MODEL);
        assert_contains(error.message, cases[k][1]);
        metro_run_free(run);
        metro_target_free(target);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_vectorised_statement_gives_one_for_each_element),
        cmocka_unit_test(test_terms_in_a_loop_belong_to_the_row_beside_them),
        cmocka_unit_test(test_tails_belong_to_the_density_beside_them),
        cmocka_unit_test(test_rows_say_which_elements_are_observed),
        cmocka_unit_test(test_one_call_serves_for_one_variable_even_before_any_draw),
        cmocka_unit_test(test_what_is_not_certain_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
