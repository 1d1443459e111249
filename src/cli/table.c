/* The summary table. */
#include <ctype.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "cli.h"

enum {
    CELLS = 10,
    CELL_CHARS = 32,
    MOST_UNFOLDED_ROWS = 40,
    LONGEST_UNFOLDED = 10,
    SHOWN_OF_FOLD = 4
};

static const char *const headings[CELLS] = {"mean", "mcse",     "sd",       "q5",   "q50",
                                            "q95",  "ess_bulk", "ess_tail", "rhat", "tau"};

/* The rows are gone through twice: to measure the columns, and to print them. */
typedef struct table {
    const metro_summary *summary;
    bool folds, printing;
    int name_width, widths[CELLS];
} table;

/* The power of ten of the last digit, when x is shown to `digits` figures. */
static int last_place(double x, int digits) {
    return x == 0 || !isfinite(x) ? 0 : (int)floor(log10(fabs(x))) - digits + 1;
}

static void spell_to_place(char *cell, double x, int place) {
    int figures = last_place(x, 1) - place + 1;
    if (isnan(x))
        (void)snprintf(cell, CELL_CHARS, "-");
    else if (place >= -6 && place <= 3 && figures <= DBL_DIG)
        (void)snprintf(cell, CELL_CHARS, "%.*f", place < 0 ? -place : 0,
                       fabs(x) < 0.5 * pow(10, fmin(place, 0)) ? 0 : x);
    else
        (void)snprintf(cell, CELL_CHARS, "%.*e", (int)fmin(fmax(figures - 1, 1), DBL_DIG), x);
}

/* Heavy tails inflate the sd, so the quantiles have a say in how many digits mean something. */
static void spell_row(const metro_statistics *row, char cells[CELLS][CELL_CHARS]) {
    double middle = (row->q95 - row->q5) / 3, scale = middle > 0 ? fmin(middle, row->sd) : row->sd;
    int place = last_place(scale / 3, 2), error_place = last_place(row->mcse, 1);
    const double locations[] = {row->mean, row->q5, row->q50, row->q95};
    for (int i = 0; i < 4; i++) {
        char *cell = cells[i ? i + 2 : 0];
        if (scale > 0 || isnan(locations[i]))
            spell_to_place(cell, locations[i], place);
        else
            (void)snprintf(cell, CELL_CHARS, "%g", locations[i]);
    }
    spell_to_place(cells[1], row->mcse,
                   error_place > place && error_place < place + 3 ? place : error_place);
    spell_to_place(cells[2], row->sd, last_place(row->sd / 3, 2));
    spell_to_place(cells[6], floor(row->ess_bulk), 0);
    spell_to_place(cells[7], floor(row->ess_tail), 0);
    spell_to_place(cells[8], row->rhat, -3);
    spell_to_place(cells[9], row->tau, row->tau < 100 ? -1 : 0);
}

static int count_characters(const char *utf8) {
    int count = 0;
    for (; *utf8; utf8++)
        count += (*utf8 & 0xC0) != 0x80;
    return count;
}

static void widen(int *width, int needed) {
    *width = needed > *width ? needed : *width;
}

static void put_line(table *t, const char *name, const char *const cells[CELLS],
                     const char *remark) {
    widen(&t->name_width, count_characters(name));
    for (int i = 0; i < CELLS; i++)
        widen(&t->widths[i], (int)strlen(cells[i]));
    if (!t->printing)
        return;
    print_safely(stdout, name);
    printf("%*s", t->name_width - count_characters(name), "");
    for (int i = 0; i < CELLS; i++)
        printf("  %*s", t->widths[i], cells[i]);
    printf("%s%s\n", *remark ? "  " : "", remark);
}

static void put_row(table *t, const metro_statistics *row) {
    char cells[CELLS][CELL_CHARS];
    const char *texts[CELLS];
    spell_row(row, cells);
    for (int i = 0; i < CELLS; i++)
        texts[i] = cells[i];
    put_line(t, row->name, texts, metro_caveat_text(row->caveat));
}

static void put_fold(const table *t, size_t first, size_t end) {
    double ess = NAN, rhat = NAN;
    size_t undefined = 0;
    for (size_t i = first; i < end; i++) {
        const metro_statistics *row = metro_summary_row(t->summary, i);
        ess = fmin(ess, fmin(row->ess_bulk, row->ess_tail));
        rhat = fmax(rhat, row->rhat);
        undefined += isnan(row->rhat) && row->caveat != METRO_CAVEAT_CONSTANT;
    }
    printf("  ... %zu more", end - first);
    if (!isnan(ess))
        printf(", with ESS from %.0f and R-hat up to %.3f", floor(ess), rhat);
    if (undefined)
        printf(", %zu without diagnostics", undefined);
    printf(" (--all shows them)\n");
}

/* The length of "beta" in beta.1.2 or beta[1,2], with the character after it; or 0. */
static size_t stem_length(const char *name) {
    for (size_t i = 0; name[i]; i++) {
        if ((name[i] == '.' || name[i] == '[') && isdigit((unsigned char)name[i + 1]))
            return i + 1;
    }
    return 0;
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
    put_line(t, "variable", headings, "");
    for (size_t first = 0, end; first < metro_summary_size(t->summary); first = end) {
        end = end_of_array(t->summary, first);
        size_t cut = t->folds && end - first > LONGEST_UNFOLDED ? first + SHOWN_OF_FOLD : end;
        for (size_t i = first; i < cut; i++)
            put_row(t, metro_summary_row(t->summary, i));
        if (cut < end && t->printing)
            put_fold(t, cut, end);
    }
}

void print_table(const metro_summary *summary, bool all_rows) {
    table t = {summary, .folds = !all_rows && metro_summary_size(summary) > MOST_UNFOLDED_ROWS};
    put_table(&t);
    t.printing = true;
    put_table(&t);
    printf("\n");
}
