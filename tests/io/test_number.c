#include "support/check.h"

#include <math.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "io/number.h"
#include "lanes/stream.h"

static void assert_reads_as_strtod(const char *chars) {
    const char *end;
    double expected = parse_real(chars, &end), actual = NAN;
    if (scan_decimal(chars, '.', &actual) != end || actual != expected ||
        !signbit(actual) != !signbit(expected))
        fail_test("%s was read as %a, not %a", chars, actual, expected);
}

static void awkward_numbers_round_correctly(UNUSED_STATE) {
    const char *const cases[] = {
        "-0",
        "+.5",
        "5.",
        "007.50",
        "1e",
        "1e+",
        "2.5E-3x",
        "1e22",
        "1e23",
        "4.9e-324",
        "1e-999",
        "0e9999999999",
        "3000000000",
        "9007199254740993",
        "18446744073709551616",
        "1.7976931348623157e308",
        "0.000000000000000000000000000001234",
        "1.00000000000000011102230246251565404236316680908203125000000000001"};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_reads_as_strtod(cases[i]);
}

/* Nineteen digits of a midpoint between doubles are the hardest case for the quick conversion. */
static void random_numbers_and_midpoints_round_correctly(UNUSED_STATE) {
    stream source = stream_open(1, STREAM_KERNEL, 0);
    char chars[64];
    for (int i = 0; i < 100000; i++) {
        double x = stream_normal(&source) * pow(10, i % 41 - 20), back = NAN;
        format_into(chars, sizeof chars, "%.*g", 1 + i % 20, x);
        assert_reads_as_strtod(chars);
        format_into(chars, sizeof chars, "%.19Lg", ((long double)x + nextafter(x, 0)) / 2);
        assert_reads_as_strtod(chars);
        spell_real(x, chars);
        assert_true(scan_decimal(chars, '.', &back) && back == x);
    }
}

static void rounded_numbers_are_spelt_as_by_printf(UNUSED_STATE) {
    stream source = stream_open(2, STREAM_KERNEL, 0);
    for (int i = 0; i < 20000; i++) {
        char ours[REAL_CHARS], theirs[REAL_CHARS];
        double x = (i % 7 ? stream_normal(&source) : 1) * pow(10, i % 23 - 8);
        assert_int_equal(spell_rounded(x, 9, ours), format_into(theirs, sizeof theirs, "%.9g", x));
        assert_string_equal(ours, theirs);
    }
}

static void what_is_no_finite_decimal_is_refused(UNUSED_STATE) {
    const char *const cases[] = {"", "-", ".", "e5", " 1", "--1", "inf", "1e309"};
    double value;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_null(scan_decimal(cases[i], '.', &value));
}

static void a_decimal_comma_works_on_both_paths(UNUSED_STATE) {
    double value;
    assert_true(scan_decimal("2,75", ',', &value) && value == 2.75);
    assert_true(scan_decimal("2,75e-100", ',', &value) && value == 2.75e-100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(awkward_numbers_round_correctly),
        cmocka_unit_test(random_numbers_and_midpoints_round_correctly),
        cmocka_unit_test(rounded_numbers_are_spelt_as_by_printf),
        cmocka_unit_test(what_is_no_finite_decimal_is_refused),
        cmocka_unit_test(a_decimal_comma_works_on_both_paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
