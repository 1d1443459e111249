#include "io/summary/cells.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "io/number.h"

const char *const cell_headings[CELLS] = {"mean", "mcse",     "sd",       "q5",   "q50",
                                          "q95",  "ess_bulk", "ess_tail", "rhat", "tau"};

/* The power of ten of the last digit, when x is shown to `digits` figures. */
static int last_place(double x, int digits) {
    return x == 0 || !isfinite(x) ? 0 : (int)floor(log10(fabs(x))) - digits + 1;
}

static void spell_to_place(char *cell, double x, int place) {
    int figures = last_place(x, 1) - place + 1;
    if (isnan(x))
        format_into(cell, CELL_CHARS, "-");
    else if (place >= -6 && place <= 3 && figures <= DBL_DIG)
        format_into(cell, CELL_CHARS, "%.*f", place < 0 ? -place : 0,
                    fabs(x) < 0.5 * pow(10, fmin(place, 0)) ? 0 : x);
    else
        format_into(cell, CELL_CHARS, "%.*e", (int)fmin(fmax(figures - 1, 1), DBL_DIG), x);
}

/* Heavy tails inflate the sd, so the quantiles have a say in how many digits mean something. */
void spell_row(const metro_statistics *row, char cells[CELLS][CELL_CHARS]) {
    double middle = (row->q95 - row->q5) / 3, scale = middle > 0 ? fmin(middle, row->sd) : row->sd;
    int place = last_place(scale / 3, 2), error_place = last_place(row->mcse, 1);
    const double locations[] = {row->mean, row->q5, row->q50, row->q95};
    for (int i = 0; i < 4; i++) {
        char *cell = cells[i ? i + 2 : 0];
        int own = last_place(locations[i], 2); /* A skewed scale must not round to zero. */
        if (scale > 0 || isnan(locations[i]))
            spell_to_place(cell, locations[i],
                           (row->q5 > 0 || row->q95 < 0) && own < place ? own : place);
        else
            format_into(cell, CELL_CHARS, "%g", locations[i]);
    }
    spell_to_place(cells[1], row->mcse,
                   error_place > place && error_place < place + 3 ? place : error_place);
    spell_to_place(cells[2], row->sd, last_place(row->sd / 3, 2));
    spell_to_place(cells[6], floor(row->ess_bulk), 0);
    spell_to_place(cells[7], floor(row->ess_tail), 0);
    spell_to_place(cells[8], row->rhat, -3);
    spell_to_place(cells[9], row->tau, row->tau < 100 ? -1 : 0);
}

size_t stem_length(const char *name) {
    for (size_t i = 0; name[i]; i++) {
        if ((name[i] == '.' || name[i] == '[') && is_digit(name[i + 1]))
            return i + 1;
    }
    return 0;
}

void spell_name(text *out, const char *column, const metro_levels *levels) {
    char label[LABEL_CHARS];
    text_format(out, "%s", column);
    if (metro_levels_label(levels, column, label, sizeof label))
        text_format(out, " %s", label);
}
