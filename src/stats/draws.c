#include "stats/draws.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WINDOW_BYTES = 4 << 20, MOST_RESIDENT = 64 << 20 };
enum { LEAST_PANEL = 16 << 20, MOST_PANEL = 64 << 20, USUAL_PANELS = 16 };

static size_t bytes_of(draws_view draws) {
    return draws.draws * draws.chains * draws.columns * sizeof(double);
}

/* The pages stay in the system's cache, and come back if they are read again. */
void draws_let_go(draws_view draws, size_t draw) {
    size_t draw_bytes = draws.chains * draws.columns * sizeof(double);
    size_t window = WINDOW_BYTES / draw_bytes + 1;
    if (draw % window || bytes_of(draws) <= MOST_RESIDENT)
        return;
    size_t end = draw ? draw : draws.draws, first = end > 2 * window ? end - 2 * window : 0;
    char *start = (char *)draws.values + first * draw_bytes;
    size_t lead = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
    (void)madvise(start - lead, lead + (end - first) * draw_bytes, MADV_DONTNEED);
}

size_t draws_panel_width(draws_view draws) {
    if (draws.mapped != draws.values || bytes_of(draws) <= MOST_RESIDENT)
        return 0;
    size_t bytes = bytes_of(draws) / USUAL_PANELS;
    bytes = bytes < LEAST_PANEL ? LEAST_PANEL : bytes > MOST_PANEL ? MOST_PANEL : bytes;
    return bytes / (draws.draws * draws.chains * sizeof(double));
}

/* Rows lie too far apart for the processor to fetch the next of itself. */
void draws_copy_rows(draws_view draws, size_t from, size_t to, size_t first, size_t count,
                     double *panel) {
    enum { LINE = 8, LINES_AHEAD = 32 };
    const size_t rows = to * draws.chains, ahead = 1 + (size_t)LINES_AHEAD * LINE / count;
    for (size_t n = from; n < to; n++) {
        draws_passing(draws, n);
        for (size_t row = n * draws.chains; row < (n + 1) * draws.chains; row++) {
            const double *values = draws.values + row * draws.columns + first;
            for (size_t j = 0; row + ahead < rows && j < count && j < (size_t)LINES_AHEAD * LINE;
                 j += LINE)
                __builtin_prefetch(values + ahead * draws.columns + j);
            memcpy(panel + row * count, values, count * sizeof *panel);
        }
    }
}

draws_view draws_copy_panel(draws_view draws, size_t first, size_t count, double *panel) {
    draws_copy_rows(draws, 0, draws.draws, first, count, panel);
    return (draws_view){panel, draws.draws, draws.chains, count, NULL};
}

void draws_copy_by_chain(draws_view draws, const size_t *columns, size_t count, double *out) {
    const double *row = draws.values;
    for (size_t n = 0; n < draws.draws; n++) {
        draws_passing(draws, n);
        for (size_t c = 0; c < draws.chains; c++, row += draws.columns) {
            for (size_t i = 0; i < count; i++)
                out[(c * draws.draws + n) * count + i] = row[columns[i]];
        }
    }
}
