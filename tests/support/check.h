/* cmocka, and the assertions that it lacks. */
#ifndef METRO_TESTS_CHECK_H
#define METRO_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* The library has a function of this name. */
#undef fail_msg

#define UNUSED_STATE __attribute__((unused)) void **state

#define fail_test(...) fail_test_at(__FILE__, __LINE__, __VA_ARGS__)
#define assert_near(actual, expected, tolerance)                                                   \
    assert_near_at(__FILE__, __LINE__, #actual, actual, expected, tolerance)
#define assert_contains(whole, part) assert_contains_at(__FILE__, __LINE__, whole, part)

_Noreturn void fail_test_at(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* NaN is near nothing. */
void assert_near_at(const char *file, int line, const char *label, double actual, double expected,
                    double tolerance);
void assert_contains_at(const char *file, int line, const char *whole, const char *part);

#endif
