/* Lanes that are no chains, for the search to evaluate at points of its own. Nothing that the model
 * does at such a point ends the run: see `set_tentative` in target.h. */
#ifndef METRO_SEARCH_EXPLORER_H
#define METRO_SEARCH_EXPLORER_H

#include "monitor/history.h"

typedef struct explorer {
    group lanes;
    group *host;         /* The first group of chains, whose worker it borrows. */
    const history *past; /* Surveyed. */
    lanes *chains;       /* The latest points of LANES chains. */
    lanes *is_free;      /* Scratch: dim lanes. */
} explorer;

metro_status explorer_open(explorer *e, const history *past, metro_error *error);

/* Adds its evaluations to the run's. */
void explorer_charge(const explorer *e);

/* If `counts`, the run is charged for the evaluations. Gives the worker's error, with `status`. */
metro_status explorer_close(explorer *e, bool counts, metro_status status, metro_error *error);

/* The log density alone of `next`, by whichever entry of the target the chains use. */
metro_status explorer_evaluate(explorer *e);

/* A lane of `next` takes the place of the lane of `now` with the lowest of the `heights`, if it is
 * higher. */
void explorer_offer(explorer *e, int lane, lanes *heights);

/* Whether the log density dips well below both ends, on the line from x to the first lane of
 * `other`. */
metro_status explorer_find_valley(explorer *e, const double *x, const lanes *other, bool *found);

/* Whether there is no valley between x and the window's nearest point, by these `scales`. */
metro_status explorer_window_covers(explorer *e, const double *x, const double *scales,
                                    bool *covers);

#endif
