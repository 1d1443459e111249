#include "support/check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void fail_test_at(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprint_error(format, arguments);
    va_end(arguments);
    print_error("\n");
    _fail(file, line);
    abort();
}

void assert_near_at(const char *file, int line, const char *label, double actual, double expected,
                    double tolerance) {
    if (actual != expected && !(fabs(actual - expected) <= tolerance))
        fail_test_at(file, line, "%s is %.17g, not within %.3g of %.17g", label, actual, tolerance,
                     expected);
}

void assert_contains_at(const char *file, int line, const char *whole, const char *part) {
    if (!strstr(whole, part))
        fail_test_at(file, line, "\"%s\" is not in:\n%s", part, whole);
}
