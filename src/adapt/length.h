/* The length of a trajectory, chosen by measured worth: the effective draws of the slowest
 * coordinates for each gradient, as probing trajectories find them at several lengths at once.
 *
 * Until the first review the mixture's weight is on MALA, which climbs far faster: its moves grow
 * with the gradient. */
#ifndef METRO_ADAPT_LENGTH_H
#define METRO_ADAPT_LENGTH_H

#include "kernels/mams/mams.h"
#include "monitor/history.h"
#include "monitor/troubles.h"

typedef struct length_tuner {
    ensemble *all;
    move *tuned; /* NULL if no move's length is tuned. */
    probe_records probes;
    double *variances; /* Scratch. */
    uint64_t since;    /* When the present probes began... */
    troubles before;   /* ...and what had been met by then. */
    bool stays_langevin;
} length_tuner;

metro_status length_open(length_tuner *tuner, ensemble *all, metro_error *error);
void length_close(length_tuner *tuner);
void length_serialise(serialiser *c, length_tuner *tuner, const ensemble *all);

static inline bool length_is_probing(const length_tuner *tuner) {
    return tuner->tuned && mams_is_probing(tuner->tuned);
}

static inline bool length_is_langevin(const length_tuner *tuner) {
    return tuner->tuned && tuner->tuned->settings.weight == 0;
}

/* Once the probes have seen enough, moves the length to where they point, and probes around that.
 * The window must be surveyed. A density with jumps sends the weight back to MALA for good. */
void length_review(length_tuner *tuner, const history *past, uint64_t now);

void length_stop_probing(length_tuner *tuner);

#endif
