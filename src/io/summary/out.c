/* A summary as CSV and as JSON. */
#include "io/summary/out.h"

#include <math.h>
#include <string.h>

#include "base/arena.h"
#include "base/arguments.h"
#include "io/csv/out.h"
#include "io/json/out.h"
#include "io/number.h"

/* A location needs all its digits, since it may be large beside the spread. */
enum { SOME_DIGITS = 9 };
#define FIELD(name, is_location)                                                                   \
    { #name, offsetof(metro_statistics, name), is_location }
static const struct {
    const char *name;
    size_t offset;
    bool is_location;
} fields[] = {FIELD(mean, true),      FIELD(mcse, false),     FIELD(sd, false),
              FIELD(q5, true),        FIELD(q50, true),       FIELD(q95, true),
              FIELD(ess_bulk, false), FIELD(ess_tail, false), FIELD(rhat, false),
              FIELD(tau, false)};

static double field_of(const metro_statistics *row, size_t field) {
    double value;
    memcpy(&value, (const char *)row + fields[field].offset, sizeof value);
    return value;
}

void summary_to_csv(const metro_summary *summary, text *out) {
    text_format(out, "variable");
    for (size_t f = 0; f < COUNT_OF(fields); f++)
        text_format(out, ",%s", fields[f].name);
    text_format(out, "\n");
    for (size_t i = 0; i < metro_summary_size(summary); i++) {
        const metro_statistics *row = metro_summary_row(summary, i);
        csv_put_text(out, row->name);
        for (size_t f = 0; f < COUNT_OF(fields); f++) {
            double value = field_of(row, f);
            char chars[1 + REAL_CHARS] = ",NaN";
            size_t length = isnan(value) ? 3
                            : fields[f].is_location && isfinite(value)
                                ? spell_real(value, chars + 1)
                                : spell_rounded(value, SOME_DIGITS, chars + 1);
            text_append(out, chars, 1 + length);
        }
        text_append(out, "\n", 1);
    }
}

static void write_row(json_out *out, const metro_statistics *row) {
    json_bracket(out, '{');
    json_text(out, "variable");
    json_text(out, row->name);
    for (size_t f = 0; f < COUNT_OF(fields); f++) {
        json_text(out, fields[f].name);
        json_real(out, field_of(row, f));
    }
    if (row->caveat) {
        json_text(out, "caveat");
        json_text(out, metro_caveat_text(row->caveat));
    }
    json_bracket(out, '}');
}

char *metro_summary_to_json(const metro_summary *summary, metro_error *error) {
    if (CHECK_GIVEN(error, summary))
        return NULL;
    json_out out;
    json_start(&out, true);
    json_bracket(&out, '{');
    json_text(&out, "chains");
    json_integer(&out, metro_summary_chains(summary));
    json_text(&out, "draws");
    json_integer(&out, metro_summary_draws(summary));
    json_text(&out, "passes");
    json_boolean(&out, metro_summary_passes(summary));
    json_text(&out, "verdict");
    json_text(&out, metro_summary_verdict(summary));
    json_text(&out, "variables");
    json_bracket(&out, '[');
    for (size_t i = 0; i < metro_summary_size(summary); i++)
        write_row(&out, metro_summary_row(summary, i));
    json_bracket(&out, ']');
    json_bracket(&out, '}');
    return json_finish(&out, error);
}
