#include "run/places.h"

#include <math.h>
#include <string.h>

static const double BEYOND_NOISE = 10;

static size_t place_bytes(const ensemble *all) {
    size_t opaque = target_callbacks(all->target)->opaque.size;
    return sizeof(double) + (opaque ? opaque : all->dim * sizeof(double));
}

size_t places_bytes(const metro_run *run) {
    return run->all.chains * place_bytes(&run->all);
}

void places_put(record_writer *out, const metro_run *run) {
    const ensemble *all = &run->all;
    double *x = run->workers[0].lent.x;
    model_points at;
    for (size_t c = 0; c < all->chains; c++) {
        const group *chains = &all->groups[c / LANES];
        int lane = (int)(c % LANES);
        if (!lane)
            (void)model_points_of(run, chains, &run->workers[0].lent, &at);
        lane_get(at.x, lane, all->dim, x);
        record_put(out, &at.log_density.at[lane], sizeof(double));
        record_put(out, chains->now.opaque ? group_opaque(chains, &chains->now, lane) : x,
                   place_bytes(all) - sizeof(double));
    }
}

/* Puts a group's saved places in `next`. Gives the log densities that they had. */
static lanes propose_places(const ensemble *all, group *chains, const char *places) {
    lanes saved = {0};
    size_t size = place_bytes(all) - sizeof(double);
    FOR_LANES_IN (k, chains->live) {
        const char *place = places + (chains->first_chain + (size_t)k) * place_bytes(all);
        double *x = chains->worker->x;
        memcpy(&saved.at[k], place, sizeof(double));
        memcpy(chains->next.opaque ? group_opaque(chains, &chains->next, k) : x,
               place + sizeof(double), size);
        if (!chains->next.opaque)
            lane_put(chains->next.x, k, all->dim, x);
    }
    return saved;
}

/* A large constant in the log density must not hide a change that matters. */
static double rounding_of(double log_density) {
    return fmin(1e-6 * (1 + fabs(log_density)), 0.01 + 1e-12 * fabs(log_density));
}

static agreement compare_densities(const lanes *a, const lanes *b, lane_set live) {
    agreement worst = SAME_BITS;
    FOR_LANES_IN (k, live) {
        if (!(fabs(a->at[k] - b->at[k]) <= rounding_of(a->at[k])))
            return DIFFERENT;
        worst = a->at[k] == b->at[k] ? worst : SAME_BUT_ROUNDING;
    }
    return worst;
}

/* A target that disagrees with itself is an estimate, which only a change far beyond its noise can
 * be held against. Under normal noise, the estimates that a chain holds are too high by its
 * variance. */
static metro_status allow_for_noise(group *chains, point_extent extent, const lanes *saved,
                                    agreement *found) {
    lanes first = *chains->next.log_density;
    double noise = 0, least_change = INFINITY;
    bool is_noisy = false;
    for (int n = 0; n < LANES; n++) {
        /* Roundings may depend on the size of a batch, so the repeats grow to the whole group. */
        lane_set some = chains->live & ((2U << n) - 1);
        TRY(group_evaluate(chains, &chains->next, extent, some));
        const lanes *again = chains->next.log_density;
        is_noisy |= compare_densities(&first, again, some) == DIFFERENT;
        FOR_LANES_IN (k, some) {
            noise = fmax(noise, fabs(again->at[k] - first.at[k]));
            least_change = fmin(least_change, fabs(again->at[k] - saved->at[k]));
        }
    }
    if (is_noisy && !(least_change > noise * (BEYOND_NOISE + noise)))
        *found = SAME_BUT_ROUNDING;
    return METRO_OK;
}

static metro_status evaluate_places(const ensemble *all, group *chains, const char *places,
                                    agreement *found) {
    point_extent extent = all->needs_gradient ? WITH_GRADIENT : WITH_DENSITY;
    lanes saved = propose_places(all, chains, places);
    tally before = chains->count;
    metro_status status = group_evaluate(chains, &chains->next, extent, chains->live);
    if (!status)
        *found = compare_densities(&saved, chains->next.log_density, chains->live);
    if (!status && *found == DIFFERENT &&
        all->ops->finite(1, chains->next.log_density) & chains->live)
        status = allow_for_noise(chains, extent, &saved, found);
    chains->count = before;
    return status;
}

metro_status places_try(metro_run *run, const char *places, agreement *worst, metro_error *error) {
    const ensemble *all = &run->all;
    worker *work = &run->workers[0].lent;
    *worst = SAME_BITS;
    for (group *chains = all->groups; chains < all->groups + all->group_count; chains++) {
        agreement own = SAME_BITS;
        worker in_model = *work;
        in_model.workspace = model_workspace_of(run, work);
        chains->worker = &in_model;
        chains->target = run->map ? run->target : all->target;
        metro_status status = evaluate_places(all, chains, places, &own);
        chains->worker = work;
        chains->target = all->target;
        if (status)
            return fail(error, status, "%s", in_model.error.message);
        *worst = own > *worst ? own : *worst;
    }
    return METRO_OK;
}

void places_measure_change(const metro_run *run, const char *places, double *least, double *most) {
    const ensemble *all = &run->all;
    *least = INFINITY;
    *most = -INFINITY;
    for (size_t c = 0; c < all->chains; c++) {
        double saved;
        memcpy(&saved, places + c * place_bytes(all), sizeof saved);
        double change = saved - all->groups[c / LANES].next.log_density->at[c % LANES];
        *least = fmin(*least, change);
        *most = isfinite(change) ? fmax(*most, change) : INFINITY;
    }
}

metro_status fail_other_density(metro_error *error) {
    return fail(error, METRO_ERROR_USAGE,
                "this target is not that of the run: its log density is different where the chains "
                "stand. If its data have changed, start a new run");
}

/* Releases `places`. */
static metro_status check_gathered(metro_run *run, text *places, metro_error *error) {
    agreement found = SAME_BITS;
    metro_status status = places->failed || !places->chars
                              ? fail_memory(error)
                              : places_try(run, places->chars, &found, error);
    text_free(places);
    return !status && found == DIFFERENT ? fail_other_density(error) : status;
}

/* An interrupt may have cut the search for starting points short. */
metro_status places_check_now(metro_run *run, metro_error *error) {
    if (!run->target->extras || !totals_so_far(run).iterations)
        return METRO_OK;
    record_writer out = {0};
    places_put(&out, run);
    return check_gathered(run, &out.buffer, error);
}

metro_status places_check_last_draw(metro_run *run, metro_error *error) {
    const metro_target *target = run->all.target;
    draws_view saved = run->store.saved.all;
    if (!saved.draws || !target->extras || target_is_opaque(target))
        return METRO_OK;
    text places = {0};
    const double *row = saved.values + (saved.draws - 1) * saved.chains * saved.columns;
    for (size_t c = 0; c < saved.chains; c++, row += saved.columns) {
        text_append(&places, (const char *)&row[COLUMN_LOG_DENSITY], sizeof *row);
        for (size_t i = 0; i < target->dim; i++) {
            double x = extras_unconstrain(target->extras, i, row[run->store.own_columns + i]);
            text_append(&places, (const char *)&x, sizeof x);
        }
    }
    return check_gathered(run, &places, error);
}
