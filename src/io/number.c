#include "io/number.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "io/source.h"

enum { MOST_DIGITS = 19, MOST_EXACT_POWER = 22, HUGE_EXPONENT = 100000 };

static const double powers_of_ten[MOST_EXACT_POWER + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* digits * 10^exponent, if `count`, which leaves out leading zeros, is at most MOST_DIGITS. */
typedef struct decimal {
    uint64_t digits;
    ptrdiff_t count, exponent;
} decimal;

static inline const char *scan_digits(const char *at, decimal *number) {
    uint64_t digits = number->digits;
    while (number->count == 0 && *at == '0')
        at++;
    const char *start = at;
    for (; is_digit(*at); at++)
        digits = 10 * digits + (uint64_t)(*at - '0');
    number->digits = digits;
    number->count += at - start;
    return at;
}

static const char *scan_exponent(const char *start, decimal *number) {
    if (*start != 'e' && *start != 'E')
        return start;
    const char *at = start + 1 + (start[1] == '-' || start[1] == '+');
    if (!is_digit(*at))
        return start;
    ptrdiff_t exponent = 0;
    for (; is_digit(*at); at++)
        exponent = exponent < HUGE_EXPONENT ? 10 * exponent + (*at - '0') : exponent;
    number->exponent += start[1] == '-' ? -exponent : exponent;
    if (exponent >= HUGE_EXPONENT)
        number->count = PTRDIFF_MAX;
    return at;
}

/* Where both factors are exact, one operation rounds correctly (Clinger 1990). With x87's 64 bits
 * that covers 17 digits too, unless the result lands just halfway between two doubles. */
static bool convert_quickly(decimal number, double *value) {
    if (number.count > MOST_DIGITS || labs(number.exponent) > MOST_EXACT_POWER)
        return false;
    double power = powers_of_ten[labs(number.exponent)];
    if (number.digits <= 1ULL << DBL_MANT_DIG) {
        double digits = (double)(int64_t)number.digits;
        *value = number.exponent < 0 ? digits / power : digits * power;
        return true;
    }
#if defined(__x86_64__) && LDBL_MANT_DIG == 64
    long double digits = number.digits,
                wide = number.exponent < 0 ? digits / power : digits * power;
    uint64_t significand;
    memcpy(&significand, &wide, sizeof significand);
    *value = (double)wide;
    return significand % 2048 != 1024;
#else
    return false;
#endif
}

static bool convert_slowly(const char *start, const char *end, char mark, double *value) {
    char small[64];
    size_t length = (size_t)(end - start);
    char *copy = length < sizeof small ? small : malloc(length + 1);
    if (!copy)
        return false;
    for (size_t i = 0; i < length; i++)
        copy[i] = (char)(start[i] == mark ? '.' : start[i]);
    copy[length] = '\0';
    *value = parse_real(copy, NULL);
    if (copy != small)
        free(copy);
    return isfinite(*value);
}

__attribute__((noinline)) static const char *scan_in_full(const char *start, char mark,
                                                          double *value) {
    static const double signs[] = {1, -1};
    bool negative = *start == '-';
    start += negative | (*start == '+');
    decimal number = {0};
    const char *at = scan_digits(start, &number);
    bool has_digits = at > start;
    if (*at == mark) {
        const char *fraction = at + 1;
        at = scan_digits(fraction, &number);
        number.exponent = fraction - at;
        has_digits |= at > fraction;
    }
    if (!has_digits)
        return NULL;
    at = scan_exponent(at, &number);
    if (!convert_quickly(number, value) && !convert_slowly(start, at, mark, value))
        return NULL;
    *value *= signs[negative];
    return at;
}

/* Whole numbers of a digit or two are the commonest, and the most to a megabyte. */
const char *scan_decimal(const char *start, char mark, double *value) {
    if (is_digit(*start)) {
        bool has_two = is_digit(start[1]);
        const char *end = start + 1 + has_two;
        if (!is_digit(*end) && *end != mark && *end != 'e' && *end != 'E') {
            *value = has_two ? 10 * (*start - '0') + start[1] - '0' : *start - '0';
            return end;
        }
    }
    return scan_in_full(start, mark, value);
}

bool read_special(const char *chars, size_t length, double *value) {
    size_t sign = length > 0 && (*chars == '-' || *chars == '+');
    if (is_word(chars + sign, length - sign, "nan"))
        *value = NAN;
    else if (is_word(chars + sign, length - sign, "inf") ||
             is_word(chars + sign, length - sign, "infinity"))
        *value = *chars == '-' ? -INFINITY : INFINITY;
    else
        return false;
    return true;
}

static size_t spell_by_printf(double x, char chars[REAL_CHARS]) {
    size_t length = format_into(chars, REAL_CHARS, "%.15g", x);
    double back;
    if (scan_decimal(chars, '.', &back) && back == x)
        return length;
    return format_into(chars, REAL_CHARS, "%.17g", x);
}

/* Eight digits, with leading zeros. Halving keeps the divisions from waiting on one another. */
static inline void spell_eight(uint32_t digits, char *chars) {
    uint32_t high = digits / 10000, low = digits % 10000;
    const uint32_t pairs[] = {high / 100, high % 100, low / 100, low % 100};
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        chars[2 * i] = (char)('0' + pairs[i] / 10);
        chars[2 * i + 1] = (char)('0' + pairs[i] % 10);
    }
}

/* digits / 10^places, without the zeros at the end of its fraction. */
static size_t spell_fixed(uint64_t digits, size_t places, char *chars) {
    enum { EIGHT = 100000000, WIDTH = 24 };
    char all[WIDTH];
    spell_eight((uint32_t)(digits / EIGHT / EIGHT), all);
    spell_eight((uint32_t)(digits / EIGHT % EIGHT), all + 8);
    spell_eight((uint32_t)(digits % EIGHT), all + 16);
    size_t point = WIDTH - places, first = point > 6 ? 6 : point - 1, end = WIDTH;
    while (first + 1 < point && all[first] == '0')
        first++;
    while (end > point && all[end - 1] == '0')
        end--;
    memcpy(chars, all + first, point - first);
    chars[point - first] = '.';
    memcpy(chars + point - first + 1, all + point, end - point);
    return end - first + (end > point);
}

/* The places after the point at which x has so many digits. `least` must not be too many. */
static size_t places_for(double x, size_t digits, size_t least) {
    size_t places = least;
    for (size_t step = 16; step; step /= 2) {
        size_t more = places + step < MOST_EXACT_POWER ? places + step : MOST_EXACT_POWER;
        places = x * powers_of_ten[more - 1] <= powers_of_ten[digits - 1] ? more : places;
    }
    return places;
}

/* For 1e-4 <= x < 1e15: printf's digits in a tenth of its time. x 10^places is exactly high + low
 * (Dekker 1971), and so rounds correctly to 17 digits. */
static size_t spell_moderate(double x, char *chars) {
    size_t places = places_for(x, 17, 2);
    double high = x * powers_of_ten[places], low = fma(x, powers_of_ten[places], -high);
    uint64_t digits = (uint64_t)((int64_t)high + llrint(low)), fewer = (digits + 50) / 100;
    bool is_enough = (double)(int64_t)fewer / powers_of_ten[places - 2] == x;
    return spell_fixed(is_enough ? 100 * fewer : digits, places, chars);
}

size_t spell_real(double x, char chars[REAL_CHARS]) {
    double size = fabs(x);
    if (!(size < 1e15) || (size < 1e-4 && size > 0))
        return spell_by_printf(x, chars);
    size_t length = signbit(x) != 0;
    *chars = '-';
    length += size > 0 ? spell_moderate(size, chars + length) : spell_fixed(0, 0, chars + length);
    chars[length] = '\0';
    return length;
}

size_t spell_rounded(double x, size_t digits, char chars[REAL_CHARS]) {
    if (!(x >= 1e-4 && x < powers_of_ten[digits - 1]))
        return format_into(chars, REAL_CHARS, "%.*g", (int)digits, x);
    size_t places = places_for(x, digits, 0);
    size_t length = spell_fixed((uint64_t)llrint(x * powers_of_ten[places]), places, chars);
    chars[length] = '\0';
    return length;
}
