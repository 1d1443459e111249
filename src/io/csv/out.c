#include "io/csv/out.h"

#include <csv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/number.h"

bool csv_is_formula(const char *chars) {
    char first = chars[strspn(chars, "' ")];
    return first && strchr("=+-@\t\r\n", first);
}

void csv_put_text(text *out, const char *chars) {
    text cell = {0};
    text_format(&cell, "%s%s", csv_is_formula(chars) ? "'" : "", chars);
    size_t room = 2 * cell.length + 2;
    char *quoted = cell.failed ? NULL : malloc(room);
    if (!quoted)
        out->failed = true;
    else if (strpbrk(chars, ",;|\"\t\r\n #"))
        text_append(out, quoted, csv_write(quoted, room, cell.chars, cell.length));
    else
        text_append(out, cell.chars, cell.length);
    free(quoted);
    text_free(&cell);
}

/* digits / 10^places, without the zeros at the end of its fraction. */
static size_t spell_fixed(uint64_t digits, int places, char *chars) {
    for (; places > 0 && digits % 10 == 0; places--)
        digits /= 10;
    char backwards[REAL_CHARS], *end = backwards + REAL_CHARS, *at = end;
    for (int written = 0; digits || written <= places; written++, digits /= 10) {
        if (written == places && places > 0)
            *--at = '.';
        *--at = (char)('0' + digits % 10);
    }
    memcpy(chars, at, (size_t)(end - at));
    return (size_t)(end - at);
}

/* For 1e-4 <= x < 1e15: what spell_real gives, without printf. Powers of ten are exact up to 10^22,
 * so x 10^places is exactly high + low (Dekker 1971), and rounds correctly to 17 digits. */
static size_t spell_moderate(double x, char *chars) {
    int places = 2;
    double power = 100;
    for (; x * power <= 1e16; places++)
        power *= 10;
    double high = x * power, low = fma(x, power, -high);
    uint64_t digits = (uint64_t)((int64_t)high + llrint(low)), fewer = (digits + 50) / 100;
    return (double)fewer / (power / 100) == x ? spell_fixed(fewer, places - 2, chars)
                                              : spell_fixed(digits, places, chars);
}

static size_t spell_cell(double x, char *chars) {
    double size = fabs(x);
    if (isnan(x))
        return format_into(chars, REAL_CHARS, "NaN");
    if (isinf(x))
        return format_into(chars, REAL_CHARS, x < 0 ? "-inf" : "inf");
    if (size >= 1e15 || (size < 1e-4 && size > 0))
        return spell_real(x, chars);
    size_t sign = signbit(x) != 0;
    *chars = '-';
    return sign + (size > 0 ? spell_moderate(size, chars + sign) : spell_fixed(0, 0, chars + sign));
}

void csv_put_reals(text *out, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char chars[1 + REAL_CHARS] = ",";
        size_t length = spell_cell(values[i], chars + 1);
        text_append(out, chars + (i == 0), length + (i > 0));
    }
}
