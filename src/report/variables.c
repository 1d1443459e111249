/* Each variable's row and sketch. The worst get the finest sketches, and the rest share out the
 * room that is left: at 10,000 variables each still has a coarse one. */
#include <string.h>

#include "report/report.h"
#include "report/sketch.h"

enum { MOST_PAGE_BYTES = 4800000, SURELY_FINE = 10, SURELY_PLOTTED = 100, MOST_FINE = 60 };

/* About what a row takes, beside its name. */
enum { ROW_BYTES = 85 };

typedef struct grade {
    detail most;
    int width;       /* Characters for each number. */
    ptrdiff_t bytes; /* About what it takes. */
} grade;

static const grade fine = {
    {MOST_CHAINS, MOST_POINTS, MOST_BINS, MOST_RANK_BINS, MOST_LAGS}, 2, 12000};
static const grade medium = {{8, 640, 40, MOST_RANK_BINS, MOST_LAGS}, 2, 1900};
static const grade coarse = {{8, 160, 20, 5, 11}, 1, 330};

/* `room` is what is left for the sketches of this variable and those after it. */
static const grade *choose_grade(const report *r, size_t place, ptrdiff_t room) {
    ptrdiff_t spare = room - (ptrdiff_t)(r->variable_count - place) * coarse.bytes;
    if (place < SURELY_FINE || (place < MOST_FINE && spare > 20 * fine.bytes))
        return &fine;
    if (place < SURELY_PLOTTED || spare > medium.bytes)
        return &medium;
    return room > coarse.bytes ? &coarse : NULL;
}

static void pack_sketch(report *r, const variable *v, const grade *g) {
    json_out *out = &r->json;
    const sketch *s = sketch_column(r->sketcher, (size_t)(v - r->variables), v->row, g->most);
    if (!s)
        return;
    int digits = digits_for(v->row);
    json_bracket(out, '[');
    json_integer(out, (uint64_t)g->width);
    json_integer(out, s->chains);
    json_integer(out, (uint64_t)s->trace_is_log + s->bins_are_log);
    json_integer(out, s->stride);
    pack_series(out, s->trace, s->chains * s->length, g->width, digits);
    pack_real(out, s->low, digits + 1);
    pack_real(out, s->high, digits + 1);
    pack_real(out, s->outside, 2);
    pack_series(out, s->shares, s->bins, g->width, 1 + g->width);
    pack_series(out, s->ranks, s->chains * s->rank_bins, g->width, 1 + g->width);
    json_integer(out, s->lag_step);
    pack_series(out, s->correlations, s->lags, g->width, 1 + g->width);
    json_bracket(out, ']');
}

static void pack_variable(report *r, const variable *v, const grade *g) {
    json_out *out = &r->json;
    char name[NAME_CHARS], cells[CELLS][CELL_CHARS], joined[CELLS * CELL_CHARS];
    name_variable(r, v, name);
    spell_row(v->row, cells);
    for (size_t i = 0, length = 0; i < CELLS; i++)
        length += format_into(joined + length, sizeof joined - length, i ? " %s" : "%s", cells[i]);
    json_bracket(out, '[');
    json_text(out, name);
    json_integer(out, v->column);
    json_text(out, joined);
    json_integer(out, marked_cells(v));
    json_text(out, metro_caveat_text(v->row->caveat));
    if (g && has_plots(v->row))
        pack_sketch(r, v, g);
    json_bracket(out, ']');
}

static ptrdiff_t row_bytes(const report *r, const variable *v) {
    char name[NAME_CHARS];
    name_variable(r, v, name);
    return ROW_BYTES + (ptrdiff_t)strlen(name);
}

void pack_variables(report *r) {
    ptrdiff_t rows = 0;
    for (size_t i = 0; i < r->variable_count; i++)
        rows += row_bytes(r, &r->variables[i]);
    json_text(&r->json, "variables");
    json_bracket(&r->json, '[');
    size_t place = 0;
    for (flush_json(r); place < r->variable_count && r->page->length < MOST_PAGE_BYTES; place++) {
        const variable *v = &r->variables[place];
        pack_variable(r, v,
                      choose_grade(r, place, MOST_PAGE_BYTES - (ptrdiff_t)r->page->length - rows));
        rows -= row_bytes(r, v);
        flush_json(r);
    }
    json_bracket(&r->json, ']');
    json_text(&r->json, "omitted");
    json_integer(&r->json, r->variable_count - place);
}
