#include "search/crossing.h"

#include <math.h>

#include "base/policy.h"

typedef struct mode {
    const double *x;
    size_t stride;
    double log_density, log_mass;
} mode;

typedef struct crossing {
    explorer *e;
    const double *scales;
    mode modes[MOST_REGIONS + MOST_CANDIDATES];
    size_t count;
    double least_log_mass;
    int laid;       /* The lanes of `next` that wait to be evaluated... */
    lanes foreseen; /* ...and their log densities, if the target is a product. */
    lanes heights;  /* Those of the lanes of `now`. */
} crossing;

static void add_region(crossing *c, const region *part) {
    c->modes[c->count++] = (mode){part->summit->at, LANES, part->facts.peak, part->facts.log_mass};
}

static double distance(const crossing *c, const mode *a, const mode *b) {
    double squared = 0;
    for (size_t i = 0; i < c->e->lanes.dim; i++)
        squared += pow((a->x[i * a->stride] - b->x[i * b->stride]) / c->scales[i], 2);
    return sqrt(squared);
}

static metro_status evaluate_laid(crossing *c) {
    TRY(c->laid ? explorer_evaluate(c->e) : METRO_OK);
    for (int k = 0; k < c->laid; k++) {
        if (c->e->lanes.next.log_density->at[k] > c->foreseen.at[k] - WORTH_A_LOOK)
            explorer_offer(c->e, k, &c->heights);
    }
    c->laid = 0;
    return METRO_OK;
}

static metro_status try_sum(crossing *c, const mode *a, const mode *b, const mode *origin) {
    if (a->log_mass + b->log_mass - origin->log_mass < c->least_log_mass)
        return METRO_OK;
    lanes *x = c->e->lanes.next.x;
    const mode sum = {.x = &x->at[c->laid], .stride = LANES};
    for (size_t i = 0; i < c->e->lanes.dim; i++)
        x[i].at[c->laid] =
            a->x[i * a->stride] + b->x[i * b->stride] - origin->x[i * origin->stride];
    double near = fmin(distance(c, a, origin), distance(c, b, origin)) / 2;
    for (size_t n = 0; n < c->count; n++) {
        if (distance(c, &sum, &c->modes[n]) <= near)
            return METRO_OK;
    }
    c->foreseen.at[c->laid++] = a->log_density + b->log_density - origin->log_density;
    return c->laid == LANES ? evaluate_laid(c) : METRO_OK;
}

metro_status cross_modes(const peak_list *peaks, explorer *e, const region *here, lane_set *found) {
    crossing c = {e, here->shape.scales,
                  .least_log_mass = peaks_greatest_log_mass(peaks) - NEGLIGIBLE,
                  .heights = lanes_of(-INFINITY)};
    add_region(&c, here);
    FOR_REGIONS (part, peaks->regions) {
        if (part != here)
            add_region(&c, part);
    }
    for (size_t n = 0; n < peaks->state.count; n++) {
        const candidate *each = &peaks->state.candidates[n];
        if (candidate_is_peak(each))
            c.modes[c.count++] =
                (mode){candidate_point(peaks, n), 1, each->log_density, each->log_mass};
    }
    const mode *own = c.modes;
    for (const mode *a = own + 1; a < own + c.count; a++) {
        for (const mode *b = own + 1; b < a; b++) {
            TRY(try_sum(&c, a, b, own));
            TRY(try_sum(&c, own, a, b));
            TRY(try_sum(&c, own, b, a));
        }
    }
    TRY(evaluate_laid(&c));
    *found = e->lanes.ops->finite(1, &c.heights);
    return METRO_OK;
}
