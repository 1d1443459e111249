/* Says, before they are written, that a run's draws will be very large, and which are the largest.
 */
#include <math.h>
#include <string.h>

#include "run/run.h"

static const double GIGABYTE = 1e9;
/* Of a gigabyte. Until it has made this much, a run may only be waiting to be interrupted. */
static const double LEAST_SIZE_TO_WARN = 0.03;
enum { MOST_LISTED = 3 };

typedef struct variable_size {
    const char *name; /* Of its first column. */
    size_t length, columns;
} variable_size;

static void rank_variable(variable_size largest[MOST_LISTED], variable_size found) {
    for (int k = 0; k < MOST_LISTED; k++) {
        if (found.columns > largest[k].columns) {
            memmove(largest + k + 1, largest + k, (size_t)(MOST_LISTED - 1 - k) * sizeof found);
            largest[k] = found;
            return;
        }
    }
}

/* A variable's columns stand together. */
static void find_largest(const draw_store *store, variable_size largest[MOST_LISTED]) {
    variable_size now = {0};
    for (size_t j = store->own_columns; j < store->columns; j++, now.columns++) {
        size_t length = strcspn(store->names[j], ".[");
        if (!now.name || length != now.length || strncmp(store->names[j], now.name, length) != 0) {
            rank_variable(largest, now);
            now = (variable_size){store->names[j], length, 0};
        }
    }
    rank_variable(largest, now);
}

bool size_warning(const metro_run *run, double elapsed, char *words, size_t room) {
    const metro_options *o = &run->options;
    const double made = (double)run->store.count + 1;
    const double columns = (double)(run->store.columns + run->chosen.columns);
    const double draw_size = columns * (double)run->all.chains * sizeof(double) / GIGABYTE;
    if (o->discard_draws || !run->thin || made * draw_size < LEAST_SIZE_TO_WARN)
        return false;
    double draws = stopping_foreseen_end(&run->stop);
    const double size =
        draw_size * (o->max_time > 0 ? fmin(draws, made * o->max_time / elapsed) : draws);
    if (!(size > 1))
        return false;
    variable_size largest[MOST_LISTED] = {0};
    find_largest(shown_store(run), largest);
    size_t used = format_into(words, room, "This run is set to %s about %.1f GB of draws%s.",
                              run->output.folder ? "write" : "hold", size,
                              run->output.folder ? "" : " in memory");
    for (int k = 0; k < MOST_LISTED && largest[k].columns && used < room; k++) {
        bool is_last = k + 1 == MOST_LISTED || !largest[k + 1].columns;
        used += format_into(words + used, room - used, "%s %.*s (%.0f%%)%s",
                            k ? "," : " The most goes to",
                            (int)(largest[k].length < 64 ? largest[k].length : 64), largest[k].name,
                            100 * (double)largest[k].columns / columns, is_last ? "." : "");
    }
    return true;
}
