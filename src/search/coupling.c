/* A slope that no moved coordinate enters stays the same, bit for bit. */
#include "search/coupling.h"

#include <string.h>

enum { LEAST_DIM = 8 * LANES, SET_GROWTH = 4 };
static const double STEP = 0.01; /* In standard deviations. */

typedef struct coupling_test {
    explorer *e;
    const double *scales;
    bool *is_uncoupled;
    const lanes *slopes; /* At the first chain's point, in every lane. */
} coupling_test;

/* Lane k moves the coordinates i that are still marked and have i % period == its own share of the
 * period; or with no period, those that have the bit first_bit + k. */
static bool is_moved(const coupling_test *t, size_t i, int k, size_t period, int first_bit) {
    return t->is_uncoupled[i] &&
           (period ? i % period == (size_t)k * period / LANES : i >> (first_bit + k) & 1);
}

static metro_status move_sets(const coupling_test *t, size_t period, int first_bit) {
    group *g = &t->e->lanes;
    for (size_t i = 0; i < g->dim; i++) {
        FOR_LANES (k)
            g->next.x[i].at[k] =
                g->now.x[i].at[k] + STEP * t->scales[i] * is_moved(t, i, k, period, first_bit);
    }
    return group_evaluate(g, &g->next, WITH_GRADIENT, ALL_LANES);
}

static bool is_neighbour(const coupling_test *t, size_t i, int k) {
    const group *g = &t->e->lanes;
    return t->is_uncoupled[i] && g->next.x[i].at[k] == g->now.x[i].at[k] &&
           g->next.gradient[i].at[k] != t->slopes[i].at[k];
}

static void drop_neighbours(const coupling_test *t, int k) {
    for (size_t i = 0; i < t->e->lanes.dim; i++)
        t->is_uncoupled[i] &= !is_neighbour(t, i, k);
}

/* A coordinate with many neighbours, such as a scale, is soon dropped as the neighbour of another.
 * Its own neighbours are spared, since the set that costs least for its size is the one to stay. */
static metro_status keep_cheapest_set(const coupling_test *t, size_t period) {
    lanes prices;
    TRY(move_sets(t, period, 0));
    FOR_LANES (k) {
        double moved = 0, neighbours = 0;
        for (size_t i = 0; i < t->e->lanes.dim; i++) {
            moved += is_moved(t, i, k, period, 0);
            neighbours += is_neighbour(t, i, k);
        }
        prices.at[k] = moved > 0 ? neighbours / moved : INFINITY;
    }
    drop_neighbours(t, lowest_lane(&prices));
    return METRO_OK;
}

metro_status find_uncoupled(explorer *e, const double *scales, bool *is_uncoupled) {
    group *g = &e->lanes;
    const bool pays = g->dim >= LEAST_DIM && g->target->has_gradient;
    memset(is_uncoupled, pays, g->dim);
    if (!pays)
        return METRO_OK;
    for (size_t i = 0; i < g->dim; i++)
        g->now.x[i] = lanes_of(e->chains[i].at[0]);
    TRY(group_evaluate(g, &g->now, WITH_GRADIENT, ALL_LANES));
    const coupling_test t = {e, scales, is_uncoupled, g->now.gradient};
    for (size_t period = g->dim; period >= LANES; period /= SET_GROWTH)
        TRY(keep_cheapest_set(&t, period));
    /* Any two differ in some bit, so no coupled pair is left. */
    for (int bit = 0; g->dim >> bit; bit += LANES) {
        TRY(move_sets(&t, 0, bit));
        FOR_LANES (k)
            drop_neighbours(&t, k);
    }
    return METRO_OK;
}
