#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "io/csv/out.h"
#include "io/number.h"
#include "support/check.h"

static void expect_spelling(double x, const char *expected) {
    text cell = {0};
    csv_put_reals(&cell, &x, 1);
    assert_string_equal(cell.chars, expected);
    text_free(&cell);
}

static void expect_as_printf(double x) {
    char expected[REAL_CHARS];
    format_into(expected, sizeof expected, "%.15g", x);
    if (parse_real(expected, NULL) != x)
        format_into(expected, sizeof expected, "%.17g", x);
    expect_spelling(x, expected);
    assert_true(parse_real(expected, NULL) == x);
}

static void numbers_have_the_digits_of_printf(UNUSED_STATE) {
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < 30000; i++) {
        double x = (2 * erand48(seed) - 1) * pow(10, 24 * erand48(seed) - 7);
        expect_as_printf(x);
        expect_as_printf(round(x * 1000) / 1000);
    }
    for (int power = -6; power < 18; power++) {
        double x = pow(10, power);
        expect_as_printf(x);
        expect_as_printf(nextafter(x, 0));
        expect_as_printf(nextafter(x, INFINITY));
    }
    const double extremes[] = {0, -0.0, DBL_MAX, DBL_MIN, DBL_TRUE_MIN, 0x1p53, 3e9};
    for (size_t i = 0; i < COUNT_OF(extremes); i++)
        expect_as_printf(extremes[i]);
}

static void special_values_are_spelled_as_readers_expect(UNUSED_STATE) {
    expect_spelling(-NAN, "NaN");
    expect_spelling(INFINITY, "inf");
    expect_spelling(-INFINITY, "-inf");
}

static void text_cannot_become_a_formula_or_another_cell(UNUSED_STATE) {
    const char *const cases[][2] = {
        {"beta.1", "beta.1"},
        {"=1+1", "'=1+1"},
        {"-x", "'-x"},
        {"@x", "'@x"},
        {"+x", "'+x"},
        {" =x", "\"' =x\""},
        {"'=x", "''=x"},
        {"'tis", "'tis"},
        {"a,=b", "\"a,=b\""},
        {"a\n=b", "\"a\n=b\""},
        {"\"a\"", "\"\"\"a\"\"\""},
        {"a#b", "\"a#b\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        text cell = {0};
        csv_put_text(&cell, cases[i][0]);
        assert_string_equal(cell.chars, cases[i][1]);
        text_free(&cell);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_have_the_digits_of_printf),
        cmocka_unit_test(special_values_are_spelled_as_readers_expect),
        cmocka_unit_test(text_cannot_become_a_formula_or_another_cell),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
