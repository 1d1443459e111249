/* Points where a computation fails give NaN, and tentative ones never end the run. */
#include "support/check.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "lanes/ops.h"
#include "support/models.h"
#include "target/target.h"

#define ALL_AT(x) ((lanes[]){lanes_of(x)})
#define OF_X(body) "parameters { real x; } model { " body " }"
#define SPRING(steps)                                                                              \
    "functions { vector f(real t, vector y, real k) { return [k * y[2], -k * y[1]]'; } }" OF_X(    \
        "target += ode_rk45_tol(f, [1, 0]', 0, {1.0}, 1e-6, 1e-6, " steps ", x)[1, 1];")

typedef struct probe {
    metro_target *target;
    void *workspace;
    lanes value, slope;
    metro_error error;
} probe;

static probe probe_of(metro_target *target) {
    return (probe){.target = target, .workspace = target->methods->open(target, NULL)};
}

static void probe_free(probe *p) {
    p->target->methods->close(p->workspace);
    metro_target_free(p->target);
}

static metro_status evaluate(probe *p, const lanes *x, bool tentative) {
    const target_methods *methods = p->target->methods;
    methods->set_tentative(p->workspace, tentative);
    return methods->evaluate(p->workspace, x, ALL_LANES, &p->value,
                             p->target->has_gradient ? &p->slope : NULL, &p->error);
}

static const char *reason_for(probe *p, int lane) {
    assert_true(p->target->methods->explain(p->workspace, lane, &p->error));
    return p->error.message;
}

static void assert_only_culprits_fail(probe *p, double culprit) {
    lanes x = {{1, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7}};
    assert_int_equal(evaluate(p, &x, false), METRO_OK);
    const probe usual = *p;
    x.at[1] = x.at[6] = culprit;
    assert_int_equal(evaluate(p, &x, true), METRO_OK);
    FOR_LANES (k) {
        if (k == 1 || k == 6)
            assert_true(isnan(p->value.at[k]));
        else
            assert_true(p->value.at[k] == usual.value.at[k] && p->slope.at[k] == usual.slope.at[k]);
    }
}

static void a_tentative_point_fails_alone(UNUSED_STATE) {
    static const char *const cases[][2] = {
        {OF_X("if (x > 9) fatal_error(\"far\"); target += sin(x);"), "far"},
        {OF_X("target += x * [1, 2][1 + 2 * (x > 9)];"), "the index 3"},
        {OF_X("real v = x; while (v > 9) v += 1; target += sin(v);"), "more work"},
        {OF_X("for (n in 1:(1 + 2000000000 * (x > 9))) target += sin(n * x);"), "more work"},
        {OF_X("vector[2 + 2000000000 * (x > 9)] v; v[1] = x; v[2] = 2 * x;"
              "target += v[1 + (x > 1)];"),
         "memory"},
        {"functions { real f(real v) { return v > 9 ? sin(f(v + 1)) : v; } }" OF_X(
             "target += f(x);"),
         "more work"},
        {SPRING("2000000000"), "cannot get past time"},
    };
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        probe p = probe_of(target_of_stan(cases[c][0]));
        assert_only_culprits_fail(&p, 1e7);
        assert_contains(reason_for(&p, 6), cases[c][1]);
        if (c < 2)
            assert_int_equal(evaluate(&p, ALL_AT(1e7), false), METRO_ERROR_MODEL);
        probe_free(&p);
    }
}

/* A pass of the outer loop takes x + 1 passes of the inner. */
static void the_limit_follows_the_latest_ordinary_work_on_any_threads(UNUSED_STATE) {
    for (size_t threads = 1; threads <= 2; threads++) {
        probe p = probe_of(target_of_stan(
            "transformed data { vector[20000] y = linspaced_vector(20000, 0.1, 0.9); }" OF_X(
                "for (n in 1:20000) { real v = y[n]; while (v < x) v += 1; target += sin(v * x); "
                "}")));
        p.target->methods->use_threads(p.workspace, threads);
        assert_int_equal(evaluate(&p, ALL_AT(9), false), METRO_OK);
        assert_int_equal(evaluate(&p, ALL_AT(1), false), METRO_OK);
        assert_int_equal(evaluate(&p, &(lanes){{1, 6, 9, 1, 1, 1, 1, 1}}, true), METRO_OK);
        assert_true(isfinite(p.value.at[1]) && isnan(p.value.at[2]));
        assert_int_equal(evaluate(&p, ALL_AT(9), false), METRO_OK);
        assert_true(isfinite(p.value.at[2]));
        probe_free(&p);
    }
}

static void count_prints(const char *lines, void *count) {
    *(size_t *)count += strlen(lines);
}

static void a_tentative_point_prints_nothing(UNUSED_STATE) {
    size_t printed = 0;
    metro_error error;
    metro_model *model = metro_model_from_stan(OF_X("print(x); target += x;"), "test", &error);
    assert_non_null(model);
    metro_model_set_printer(model, count_prints, &printed);
    probe p = probe_of(target_of_model(model, &error));
    assert_int_equal(evaluate(&p, ALL_AT(1), true), METRO_OK);
    assert_int_equal(printed, 0);
    assert_int_equal(evaluate(&p, ALL_AT(1), false), METRO_OK);
    assert_int_equal(printed, 2 * LANES);
    probe_free(&p);
}

typedef struct fussy {
    metro_status when_far, pending;
    bool was_tentative;
} fussy;

static double fussy_density(const double *x, void *user) {
    fussy *own = user;
    own->was_tentative = metro_point_is_tentative();
    own->pending = *x > 9 ? own->when_far : own->pending;
    return -*x;
}

static metro_status fussy_fault(void *user, metro_error *error) {
    fussy *own = user;
    metro_status status = own->pending;
    own->pending = METRO_OK;
    return status ? fail(error, status, "far") : METRO_OK;
}

static void only_a_callbacks_fault_of_the_model_is_forgiven(UNUSED_STATE) {
    fussy own = {.when_far = METRO_ERROR_MODEL};
    metro_callbacks callbacks = {
        .dim = 1, .log_density = fussy_density, .fault = fussy_fault, .user = &own};
    probe p = probe_of(metro_target_from_callbacks(&callbacks, NULL));
    assert_only_culprits_fail(&p, 10);
    assert_true(own.was_tentative && !metro_point_is_tentative());
    assert_int_equal(evaluate(&p, ALL_AT(10), false), METRO_ERROR_MODEL);
    assert_false(own.was_tentative);
    own.when_far = METRO_ERROR_MEMORY;
    assert_int_equal(evaluate(&p, ALL_AT(10), true), METRO_ERROR_MEMORY);
    probe_free(&p);
}

static void failed_arithmetic_is_no_boundary(UNUSED_STATE) {
    static const struct {
        const char *source;
        double x;
        bool is_boundary;
        const char *reason;
    } cases[] = {
        {OF_X("if (x < 1) reject(\"x is \", x);"), 0, true, "x is 0"},
        {OF_X("1 ~ normal(0, x);"), -1, true, "the scale is -1"},
        {OF_X("7 ~ uniform(x, 5);"), 6, true, "lower bound, 6"},
        {OF_X("x ~ exponential(1);"), -2, true, "the outcome is -2"},
        {OF_X("1 ~ normal(0, exp(x) * 2 + square(exp(x)));"), -800, false, "the scale is 0"},
        {OF_X("1 ~ logistic(0, exp(x) * 2 + square(exp(x)));"), 800, false, "the scale is inf"},
        {"parameters { real x; } transformed parameters { real<lower=1> y = sqrt(x); }", 0, true,
         "y is 0"},
        {"parameters { real x; } transformed parameters { real<lower=1> y = sqrt(x); }", -1, false,
         "y is NaN"},
        {OF_X("target += cholesky_decompose([[1 + x, 1], [1, 1 + x]])[2, 2];"), 1e-20, false,
         "positive definite"},
        {SPRING("50"), 1e4, false, "the solver cannot"},
    };
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        probe p = probe_of(target_of_stan(cases[c].source));
        assert_int_equal(evaluate(&p, ALL_AT(cases[c].x), false), METRO_OK);
        if (cases[c].is_boundary ? p.value.at[3] != -INFINITY : !isnan(p.value.at[3]))
            fail_test("%s gives %g at %g", cases[c].source, p.value.at[3], cases[c].x);
        assert_contains(reason_for(&p, 3), cases[c].reason);
        double shown, slope;
        assert_int_equal(metro_target_log_density(p.target, 1, &cases[c].x, &shown, &slope, NULL),
                         METRO_OK);
        assert_true(shown == -INFINITY);
        probe_free(&p);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tentative_point_fails_alone),
        cmocka_unit_test(the_limit_follows_the_latest_ordinary_work_on_any_threads),
        cmocka_unit_test(a_tentative_point_prints_nothing),
        cmocka_unit_test(only_a_callbacks_fault_of_the_model_is_forgiven),
        cmocka_unit_test(failed_arithmetic_is_no_boundary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
