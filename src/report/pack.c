#include <float.h>
#include <math.h>
#include <string.h>

#include "io/number.h"
#include "report/report.h"

static const char BASE_64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

int digits_for(const metro_statistics *row) {
    double spread = row->q95 > row->q5 ? row->q95 - row->q5 : row->sd;
    double size = fmax(fmax(fabs(row->q5), fabs(row->q95)), spread);
    return (int)fmin(4 + ceil(log10(size / spread)), DBL_DECIMAL_DIG);
}

static double rounded(double value, int digits) {
    char chars[REAL_CHARS];
    format_into(chars, sizeof chars, "%.*g", digits, value);
    return parse_real(chars, NULL);
}

void pack_real(json_out *out, double value, int digits) {
    json_real(out, rounded(value, digits));
}

void pack_series(json_out *out, const double *values, size_t count, int width, int digits) {
    double low = count ? values[0] : 0, high = low;
    for (size_t i = 1; i < count; i++) {
        low = fmin(low, values[i]);
        high = fmax(high, values[i]);
    }
    low = rounded(low, digits);
    high = rounded(high, digits);
    text packed = {0};
    text_format(&packed, "%.*g %.*g ", digits, low, digits, high);
    double top = (1 << 6 * width) - 1;
    for (size_t i = 0; i < count; i++) {
        double place = high > low ? (values[i] - low) / (high - low) : 0;
        long code = lrint(top * fmin(fmax(place, 0), 1));
        for (int k = width; k-- > 0;)
            text_append(&packed, &BASE_64[code >> 6 * k & 63], 1);
    }
    out->written.failed |= packed.failed;
    json_text(out, packed.failed ? "" : packed.chars);
    text_free(&packed);
}

/* JSON has '<' only inside strings, where it may be escaped. */
void flush_json(report *r) {
    text *json = &r->json.written;
    r->page->failed |= json->failed;
    for (size_t at = 0; at < json->length && !json->failed; at++) {
        size_t plain = strcspn(json->chars + at, "<");
        text_append(r->page, json->chars + at, plain);
        at += plain;
        if (at < json->length)
            text_format(r->page, "\\u003c");
    }
    json->length = 0;
}
