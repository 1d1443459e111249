/* The summary as a table for a terminal. */
#include <math.h>
#include <string.h>
#include <utf8proc.h>

#include "base/arena.h"
#include "base/arguments.h"
#include "io/summary/cells.h"

enum {
    MOST_UNFOLDED_ROWS = 40,
    LONGEST_UNFOLDED = 10,
    SHOWN_OF_FOLD = 4,
    WIDEST_NAME = 24,
    NARROWEST_NAME = 14
};

/* The first ones are those of spell_row. ESS is the lesser of the two. */
enum { MEAN, MCSE, SD, Q5, Q50, Q95, ESS_BULK, ESS_TAIL, RHAT, TAU, ESS, HISTOGRAM, COLUMNS };

static const int order[COLUMNS] = {MEAN,     MCSE,     SD,  Q5,   Q50, Q95,
                                   ESS_BULK, ESS_TAIL, ESS, RHAT, TAU, HISTOGRAM};

/* What a table gives up, step by step, to fit a line. 0 stands for the ends of long names. */
static const unsigned sacrifices[] = {1U << TAU,
                                      1U << ESS_BULK | 1U << ESS_TAIL | 1U << ESS,
                                      1U << Q50,
                                      1U << MCSE,
                                      0,
                                      1U << HISTOGRAM,
                                      1U << Q5 | 1U << Q95};

static const double DOUBTFUL_RHAT = 1.01, DOUBTFUL_ESS = 400;

#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define YELLOW "\033[33m"
#define CYAN "\033[36m"
#define PLAIN "\033[0m"

/* The rows are gone through twice: to measure the columns, and to write them. */
typedef struct table {
    const metro_summary *summary;
    metro_table_style style;
    bool folds, writing;
    unsigned shown;
    int name_width, widths[COLUMNS];
    text out, name;
} table;

typedef struct line {
    char cells[COLUMNS][CELL_CHARS];
    const char *colours[COLUMNS];
    const unsigned char *histogram;
} line;

static void widen(int *width, int needed) {
    *width = needed > *width ? needed : *width;
}

static void put_padding(table *t, int count) {
    text_format(&t->out, "%*s", count > 0 ? count : 0, "");
}

static void put_coloured(table *t, const char *colour, const char *chars) {
    bool is_coloured = colour && t->style.colour;
    text_format(&t->out, "%s%s%s", is_coloured ? colour : "", chars, is_coloured ? PLAIN : "");
}

/* Returns the character's width on a terminal, or -1 for one that would control it. */
static int measure_character(const char *at, size_t *length) {
    utf8proc_int32_t code;
    utf8proc_ssize_t taken = utf8proc_iterate((const utf8proc_uint8_t *)at, -1, &code);
    *length = taken < 0 ? 1 : (size_t)taken;
    if (code < ' ' || (code >= 0x7F && code < 0xA0))
        return -1;
    return code < 0x7F ? 1 : utf8proc_charwidth(code);
}

/* Writes as much as fits `room`, if there is an `out`, and returns the width of that. */
static int put_characters(text *out, const char *chars, int room) {
    int used = 0;
    for (size_t length; *chars; chars += length) {
        int width = measure_character(chars, &length), taken = width < 0 ? 1 : width;
        if (used + taken > room)
            break;
        used += taken;
        if (out)
            text_append(out, width < 0 ? "?" : chars, width < 0 ? 1 : length);
    }
    return used;
}

/* A name that is too long keeps a short last word, which is often what sets it apart. */
static void put_name(table *t, const char *name) {
    enum { LONGEST_TAIL = 4 };
    bool is_cut = put_characters(NULL, name, INT32_MAX) > t->name_width;
    const char *space = strrchr(name, ' ');
    const char *tail = is_cut && space && strlen(space + 1) <= LONGEST_TAIL ? space + 1 : "";
    int used = is_cut + put_characters(NULL, tail, LONGEST_TAIL);
    used += put_characters(&t->out, name, t->name_width - used);
    if (is_cut)
        text_format(&t->out, "%s", t->style.ascii ? "~" : "\u2026");
    put_characters(&t->out, tail, LONGEST_TAIL);
    put_padding(t, t->name_width - used);
}

static void put_histogram(table *t, const unsigned char *bars) {
    static const char *const blocks[] = {" ",      "\u2581", "\u2582", "\u2583", "\u2584",
                                         "\u2585", "\u2586", "\u2587", "\u2588"};
    static const char *const marks[] = {" ", "_", ".", ",", "-", "=", "+", "*", "#"};
    char drawing[3 * METRO_HISTOGRAM_BINS + 1] = "";
    size_t length = 0;
    for (int i = 0; i < METRO_HISTOGRAM_BINS; i++)
        length += format_into(drawing + length, sizeof drawing - length, "%s",
                              (t->style.ascii ? marks : blocks)[(bars[i] + 31) / 32]);
    put_coloured(t, CYAN, drawing);
}

static void end_line(table *t) {
    while (t->out.length && t->out.chars[t->out.length - 1] == ' ')
        t->out.length--;
    text_append(&t->out, "\n", 1);
}

static void put_line(table *t, const char *name, const line *l, const char *remark) {
    if (!t->writing) {
        widen(&t->name_width, put_characters(NULL, name, INT32_MAX));
        for (int c = 0; c < COLUMNS; c++)
            widen(&t->widths[c], (int)strlen(l->cells[c]));
        return;
    }
    put_name(t, name);
    for (const int *c = order; c < order + COLUMNS; c++) {
        if (!(t->shown >> *c & 1))
            continue;
        put_padding(t, 2 + (*c == HISTOGRAM ? 0 : t->widths[*c] - (int)strlen(l->cells[*c])));
        if (*c == HISTOGRAM && l->histogram)
            put_histogram(t, l->histogram);
        else
            put_coloured(t, l->colours[*c], l->cells[*c]);
    }
    put_padding(t, 2);
    put_coloured(t, *remark ? FAINT : NULL, remark);
    end_line(t);
}

static void put_headings(table *t) {
    line l = {.cells = {[ESS] = "ess", [HISTOGRAM] = "histogram"}};
    for (int c = 0; c < CELLS; c++)
        format_into(l.cells[c], CELL_CHARS, "%s", cell_headings[c]);
    for (int c = 0; c < COLUMNS; c++)
        l.colours[c] = BOLD;
    put_line(t, "variable", &l, "");
}

static double lesser_ess(const metro_statistics *row) {
    return fmin(row->ess_bulk, row->ess_tail);
}

static void put_row(table *t, size_t index) {
    const metro_statistics *row = metro_summary_row(t->summary, index);
    line l = {.histogram = row->histogram};
    spell_row(row, l.cells);
    int lesser = row->ess_tail < row->ess_bulk ? ESS_TAIL : ESS_BULK;
    memcpy(l.cells[ESS], l.cells[lesser], CELL_CHARS);
    l.colours[ESS_BULK] = row->ess_bulk < DOUBTFUL_ESS ? YELLOW : NULL;
    l.colours[ESS_TAIL] = row->ess_tail < DOUBTFUL_ESS ? YELLOW : NULL;
    l.colours[ESS] = l.colours[lesser];
    l.colours[RHAT] = row->rhat > DOUBTFUL_RHAT ? YELLOW : NULL;
    t->name.length = 0;
    spell_name(&t->name, row->name, t->style.levels);
    if (!t->name.failed)
        put_line(t, t->name.chars, &l, metro_caveat_text(row->caveat));
}

static bool is_undefined(const metro_statistics *row) {
    return isnan(row->rhat) && row->caveat != METRO_CAVEAT_CONSTANT;
}

/* Over 1 if the row is in doubt. */
static double doubt(const metro_statistics *row) {
    return is_undefined(row)
               ? INFINITY
               : fmax((row->rhat - 1) / (DOUBTFUL_RHAT - 1), DOUBTFUL_ESS / lesser_ess(row));
}

/* The worst row is shown if it is in doubt. */
static void put_fold(table *t, size_t first, size_t end) {
    size_t worst = end, undefined = 0;
    double most = 1, ess = NAN, rhat = NAN;
    for (size_t i = first; i < end; i++) {
        if (doubt(metro_summary_row(t->summary, i)) > most)
            most = doubt(metro_summary_row(t->summary, worst = i));
    }
    if (worst < end)
        put_row(t, worst);
    for (size_t i = first; t->writing && i < end; i++) {
        const metro_statistics *row = metro_summary_row(t->summary, i);
        ess = i == worst ? ess : fmin(ess, lesser_ess(row));
        rhat = i == worst ? rhat : fmax(rhat, row->rhat);
        undefined += i != worst && is_undefined(row);
    }
    if (!t->writing)
        return;
    char words[160];
    size_t length = format_into(words, sizeof words, "  ... %zu more", end - first - (worst < end));
    if (!isnan(ess))
        length +=
            format_into(words + length, sizeof words - length,
                        ", with ESS from %.0f and R-hat up to %.3f", floor(ess), fmin(rhat, 1e9));
    if (undefined)
        format_into(words + length, sizeof words - length, ", %zu without diagnostics", undefined);
    put_coloured(t, FAINT, words);
    end_line(t);
}

static size_t end_of_array(const metro_summary *summary, size_t first) {
    const char *name = metro_summary_row(summary, first)->name;
    size_t length = stem_length(name), end = first + 1;
    while (length && end < metro_summary_size(summary) &&
           strncmp(metro_summary_row(summary, end)->name, name, length) == 0)
        end++;
    return end;
}

static void put_table(table *t) {
    put_headings(t);
    for (size_t first = 0, end; first < metro_summary_size(t->summary); first = end) {
        end = end_of_array(t->summary, first);
        size_t cut = t->folds && end - first > LONGEST_UNFOLDED ? first + SHOWN_OF_FOLD : end;
        for (size_t i = first; i < cut; i++)
            put_row(t, i);
        if (cut < end)
            put_fold(t, cut, end);
    }
}

/* What a line leaves for the name. Remarks are rare, and may run over. */
static int room_for_names(const table *t) {
    int room = t->style.width && t->style.width < INT32_MAX ? (int)t->style.width : INT32_MAX;
    for (int c = 0; c < COLUMNS; c++)
        room -= t->shown >> c & 1 ? 2 + t->widths[c] : 0;
    return room;
}

static void fit_to_width(table *t) {
    int least = t->name_width < WIDEST_NAME ? t->name_width : WIDEST_NAME;
    t->shown = ~(1U << ESS);
    for (size_t i = 0; i < COUNT_OF(sacrifices) && room_for_names(t) < least; i++) {
        t->shown ^= sacrifices[i];
        least = sacrifices[i] || least < NARROWEST_NAME ? least : NARROWEST_NAME;
    }
    widen(&least, room_for_names(t));
    t->name_width = t->name_width < least ? t->name_width : least;
}

char *metro_summary_to_text(const metro_summary *summary, const metro_table_style *style,
                            metro_error *error) {
    if (CHECK_GIVEN(error, summary))
        return NULL;
    table t = {summary, style ? *style : (metro_table_style){0},
               .widths[HISTOGRAM] = METRO_HISTOGRAM_BINS};
    t.folds = !t.style.all_rows && metro_summary_size(summary) > MOST_UNFOLDED_ROWS;
    put_table(&t);
    fit_to_width(&t);
    t.writing = true;
    put_table(&t);
    if (t.out.failed || t.name.failed) {
        text_free(&t.out);
        fail_memory(error);
    }
    text_free(&t.name);
    return t.out.chars;
}
