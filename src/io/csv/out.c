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

static size_t spell_cell(double x, char *chars) {
    if (isfinite(x))
        return spell_real(x, chars);
    return format_into(chars, REAL_CHARS, isnan(x) ? "NaN" : x < 0 ? "-inf" : "inf");
}

void csv_put_reals(text *out, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char chars[1 + REAL_CHARS] = ",";
        size_t length = spell_cell(values[i], chars + 1);
        text_append(out, chars + (i == 0), length + (i > 0));
    }
}
