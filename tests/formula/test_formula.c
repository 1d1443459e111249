#include "support/check.h"

#include <math.h>

#include "base/arena.h"
#include "support/models.h"

static metro_target *target_of_formula(const char *formula, bool is_log) {
    metro_error error;
    return target_of_model(metro_model_from_formula(formula, is_log, NULL, 0, &error), &error);
}

static void a_density_keeps_its_log_where_it_underflows(UNUSED_STATE) {
    const struct {
        const char *formula;
        double x, log_density, slope;
    } cases[] = {
        {"exp(-(x-100)^2/2)", 0, -5000, 100},
        {"e**(-(x-100)**2/2) / sqrt(2*pi)", 0, -5000 - log(2 * M_PI) / 2, 100},
        {"exp(-x^2/2) * (2 + sin(5*x))", 60, -1800 + log(2 + sin(300)),
         -60 + 5 * cos(300) / (2 + sin(300))},
        {"0.3 * exp(-(x-100)^2/2) + 0.7 * exp(-(x+100)^2/2)", 0, -5000, -40},
        {"exp(-x) - exp(-2*x)", 900, -900, -1},
        {"-x * -x * sqrt(exp(-x^2))", -50, log(2500) - 1250, 50 - 2.0 / 50},
        {"x^400 * (1 - x)^600", 0.01, 400 * log(0.01) + 600 * log(0.99), 40000 - 600 / 0.99},
        {"x > 0 ? exp(-1000*x) : 1/2 * exp(2000*x)", -1, -2000 - M_LN2, 2000},
        {"1 / (1 + exp(x))^2", 800, -1600, -2},
        {"1 + x^2", 0, 0, 0},
        {"x^2 * exp(-x) + exp(x)", 0, 0, 1},
        {"(0 < x < 1) * exp(-x^2) + (-3 < x <= -1 < 0)", -0.5, -INFINITY, 0},
        {"(0 < x < 1) * exp(-x^2)", 0.5, -0.25, -1},
        {"(1 + x / abs(x)) * exp(-x^2)", -1.53, -INFINITY, 0},
        {"choose(10, 3) * max(x, 0) / 3000000000", 0.5, log(60 / 3e9), 2},
        {"ln(x)", M_E, 0, 1 / M_E},
    };
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        metro_target *target = target_of_formula(cases[k].formula, false);
        double value, slope;
        assert_int_equal(metro_target_log_density(target, 1, &cases[k].x, &value, &slope, NULL),
                         METRO_OK);
        assert_near(value, cases[k].log_density, 1e-10);
        if (isfinite(value))
            assert_near(slope, cases[k].slope, 1e-9);
        metro_target_free(target);
    }
}

static void a_negative_density_is_an_error_and_zero_is_not(UNUSED_STATE) {
    metro_target *target = target_of_formula("b * exp(-a^2)", false);
    double zero[] = {0, 1}, negative[] = {-2, 40}, value;
    metro_error error;
    assert_int_equal(metro_target_log_density(target, 1, zero, &value, NULL, &error), METRO_OK);
    assert_true(value == -INFINITY);
    assert_int_equal(metro_target_log_density(target, 1, negative, &value, NULL, &error),
                     METRO_ERROR_MODEL);
    assert_contains(error.message, "the density is negative at b = -2, a = 40");
    metro_target_free(target);
}

static void bounds_bring_their_jacobians(UNUSED_STATE) {
    const metro_bound bounds[] = {{"y", 0, 2}, {"x", 1, INFINITY}};
    metro_error error;
    metro_target *target =
        target_of_model(metro_model_from_formula("-x - y", true, bounds, 2, &error), &error);
    double point[] = {log(3), 0}, value;
    assert_int_equal(metro_target_log_density(target, 1, point, &value, NULL, &error), METRO_OK);
    assert_near(value, -4 - 1 + log(3) + log(0.5), 1e-14);
    metro_target_free(target);
}

static void faults_are_named(UNUSED_STATE) {
    const struct {
        const char *formula, *message;
        metro_bound bound;
    } cases[] = {
        {"exp(-2x)", "formula:1:7: expected ',' or ')' before 'x'", {"x", 0, 1}},
        {"2 x", "formula:1:3: expected an operator", {"x", 0, 1}},
        {"", "expected an expression", {"x", 0, 1}},
        {"pi", "has no variable", {"x", 0, 1}},
        {"x[1]", "no index", {"x", 0, 1}},
        {"x; } generated quantities {", "expected an operator", {"x", 0, 1}},
        {"epx(x)", "did you mean 'exp'?", {"x", 0, 1}},
        {"x", "a bound on 'y', which is not a variable", {"y", 0, 1}},
        {"x", "is not below", {"x", 1, 1}},
    };
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        metro_error error;
        assert_null(metro_model_from_formula(cases[k].formula, false, &cases[k].bound, 1, &error));
        assert_contains(error.message, cases[k].message);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_density_keeps_its_log_where_it_underflows),
        cmocka_unit_test(a_negative_density_is_an_error_and_zero_is_not),
        cmocka_unit_test(bounds_bring_their_jacobians),
        cmocka_unit_test(faults_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
