#include "monitor/edges.h"

#include <math.h>
#include <stdlib.h>

#include "base/policy.h"

enum { MOST_HALVINGS = 100, MOST_CENTRED = 200 };

/* Shares of the way from each chain to its NaN, on either side of the edge. */
typedef struct bracket {
    lanes inside, outside;
    lanes log_density, when_near; /* At `inside`: now, and when the two came EDGE_NEAR. */
    lane_set open, notable;
} bracket;

static void place_at(const group *chains, const lanes *share, lanes *x) {
    for (size_t i = 0; i < chains->dim; i++) {
        FOR_LANES (k) {
            double from = chains->now.x[i].at[k];
            x[i].at[k] = from + share->at[k] * (chains->lost[i].at[k] - from);
        }
    }
}

static void narrow(bracket *b, int k, double middle, double log_density, double least) {
    if (log_density < INFINITY) {
        b->inside.at[k] = middle;
        b->log_density.at[k] = log_density;
    } else {
        b->outside.at[k] = middle;
    }
    double gap = b->outside.at[k] - b->inside.at[k], latest = b->log_density.at[k];
    if (gap > EDGE_NEAR * b->inside.at[k])
        b->when_near.at[k] = latest;
    bool is_found = gap <= EDGE_NEAREST * b->inside.at[k];
    b->notable |= (lane_set)(is_found && latest > fmax(least, b->when_near.at[k] - EDGE_FALL)) << k;
    b->open &= ~((lane_set)is_found << k);
}

static metro_status bisect(const group *chains, void *workspace, double least, bracket *b, lanes *x,
                           metro_error *error) {
    for (int n = 0; n < MOST_HALVINGS && b->open; n++) {
        lanes middle, log_density;
        FOR_LANES (k)
            middle.at[k] = (b->inside.at[k] + b->outside.at[k]) / 2;
        place_at(chains, &middle, x);
        TRY(chains->target->methods->evaluate(workspace, x, b->open, &log_density, NULL, error));
        lane_set tried = b->open;
        FOR_LANES_IN (k, tried)
            narrow(b, k, middle.at[k], log_density.at[k], least);
    }
    return METRO_OK;
}

static double mean_of_chains(const group *chains, size_t coordinate) {
    double sum = 0;
    FOR_LANES_IN (k, chains->live)
        sum += chains->now.x[coordinate].at[k];
    return sum / __builtin_popcount(chains->live);
}

/* A coordinate that can go to the chains' mean and back out as far on the other side, with the
 * failure remaining, has no part in it. It is put at the mean, so that the others stand out. */
static metro_status centre_bystanders(const group *chains, void *workspace, int lane, lanes *x,
                                      double *place, metro_error *error) {
    for (size_t i = 0; i < chains->dim; i++)
        x[i] = lanes_of(x[i].at[lane]);
    for (size_t i = 0; i < chains->dim && i < MOST_CENTRED; i++) {
        lanes log_density, failing = x[i];
        double mean = mean_of_chains(chains, i);
        x[i].at[0] = mean;
        x[i].at[1] = 2 * mean - failing.at[1];
        TRY(chains->target->methods->evaluate(workspace, x, 3, &log_density, NULL, error));
        place[i] = log_density.at[0] < INFINITY || log_density.at[1] < INFINITY ? place[i] : mean;
        x[i] = failing;
    }
    return METRO_OK;
}

/* Over how many of its scales the density falls by a factor of e, along the coordinate that is
 * furthest out at the edge. */
static metro_status measure_reach(const group *chains, void *workspace, const double *place,
                                  lanes *x, double *reach, metro_error *error) {
    const double *scales = chains->shape->scales;
    size_t furthest = 0;
    double most = 0;
    for (size_t i = 0; i < chains->dim; i++) {
        double distance = (place[i] - mean_of_chains(chains, i)) / scales[i];
        furthest = fabs(distance) > fabs(most) ? i : furthest;
        most = furthest == i ? distance : most;
        x[i] = lanes_of(place[i]);
    }
    lanes log_density;
    x[furthest].at[1] -= copysign(scales[furthest], most);
    TRY(chains->target->methods->evaluate(workspace, x, 3, &log_density, NULL, error));
    double rise = log_density.at[1] - log_density.at[0];
    *reach = rise < 1 && fabs(most) > 1 ? 1 / fmax(rise, 1 / MOST_EDGE_REACH) : 1;
    return METRO_OK;
}

static metro_status describe_edge(const group *chains, void *workspace, const bracket *b, lanes *x,
                                  double *place, edge_survey *survey, metro_error *error) {
    const target_methods *methods = chains->target->methods;
    int lane = __builtin_ctz(b->notable);
    lanes log_density;
    place_at(chains, &b->inside, x);
    lane_get(x, lane, chains->dim, place);
    TRY(measure_reach(chains, workspace, place, x, &survey->reach, error));
    place_at(chains, &b->outside, x);
    if (methods->explain) {
        TRY(methods->evaluate(workspace, x, 1U << lane, &log_density, NULL, error));
        methods->explain(workspace, lane, &survey->reason);
    }
    return centre_bystanders(chains, workspace, lane, x, place, error);
}

metro_status edges_survey(const group *chains, void *workspace, double least, edge_survey *survey,
                          double *place, metro_error *error) {
    if (!chains->has_lost)
        return METRO_OK;
    lanes *x = lanes_alloc(chains->dim);
    if (!x)
        return fail_memory(error);
    const target_methods *methods = chains->target->methods;
    bracket b = {
        .outside = ONES, .log_density = *chains->now.log_density, .open = chains->has_lost};
    /* This shows the target what work is usual, whatever the workspace did last. */
    metro_status status =
        methods->evaluate(workspace, chains->now.x, chains->live, &(lanes){0}, NULL, error);
    if (methods->set_tentative)
        methods->set_tentative(workspace, true);
    status = status ? status : bisect(chains, workspace, least, &b, x, error);
    if (!status && b.notable && !survey->notable)
        status = describe_edge(chains, workspace, &b, x, place, survey, error);
    if (methods->set_tentative)
        methods->set_tentative(workspace, false);
    survey->tried += __builtin_popcount(chains->has_lost);
    survey->notable += __builtin_popcount(b.notable);
    free(x);
    return status;
}
