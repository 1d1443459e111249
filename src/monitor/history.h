/* Snapshots of every chain over the later half of warm-up so far, in bounded memory. */
#ifndef METRO_MONITOR_HISTORY_H
#define METRO_MONITOR_HISTORY_H

#include "kernels/ensemble.h"

/* A snapshot is `width` lanes: the log density, x and, if it is wanted, the gradient. */
enum { SNAPSHOT_LOG_DENSITY, SNAPSHOT_X };

typedef struct history {
    const ensemble *all;
    bool with_gradient;
    size_t width, capacity;
    lanes *snapshots; /* A ring for each group. */
    uint64_t *times;  /* The ring's iterations, as the first group notes them. */
    struct history_cursor {
        _Alignas(64) uint64_t due; /* A cache line each, since threads write them. */
        size_t count;
    } * cursors;

    /* The window that history_survey last chose, and each chain's moments over it. */
    size_t first, length;
    double spacing; /* Iterations between snapshots, on average. */
    lanes *means, *variances;
} history;

metro_status history_open(history *past, const ensemble *all, bool with_gradient,
                          metro_error *error);
void history_close(history *past);

/* Forgets the snapshots, so that iterations count from 1 again. */
void history_clear(history *past);

/* Call this for each group after each iteration, counting from 1. */
metro_status history_record(history *past, group *chains, uint64_t iteration);

/* Makes the snapshots from iteration `since` on the window. False if that has too few snapshots. */
bool history_survey(history *past, uint64_t since);

/* Brings the window's moments up to date with its snapshots. */
void history_measure(history *past);

/* `copy` starts as {0}, and may be filled again. Of its memory it owns only `snapshots`. */
metro_status history_copy(const history *past, history *copy, metro_error *error);

/* Snapshot n of the window. */
static inline lanes *history_at(const history *past, size_t group_index, size_t n) {
    size_t place = (past->first + n) % past->capacity;
    return past->snapshots + (group_index * past->capacity + place) * past->width;
}

static inline double history_value(const history *past, size_t chain, size_t index, size_t n) {
    return history_at(past, chain / LANES, n)[index].at[chain % LANES];
}

static inline double history_mean(const history *past, size_t chain, size_t index) {
    return *chain_entry(past->means, past->width, chain, index);
}

static inline double history_variance(const history *past, size_t chain, size_t index) {
    return *chain_entry(past->variances, past->width, chain, index);
}

/* The variance of one entry over all chains, so with the spread between them, and its mean. */
double history_spread(const history *past, size_t index, double *mean);

/* The median absolute deviation, scaled to be the sd of a normal, and the median. */
double history_robust_spread(const history *past, size_t index, double *median);

/* One chain's mean of one entry over snapshots [begin, end) of the window. */
double history_average(const history *past, size_t chain, size_t index, size_t begin, size_t end);

/* Gives one chain the past of another. */
void history_copy_chain(history *past, size_t from, size_t to);

/* mean x + A mean gradient, which is exact for a normal target wherever the points lie. */
void history_find_centre(const history *past, const preconditioner *shape, lanes *centre);

#endif
