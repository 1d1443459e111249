#include "kernels/group.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static metro_status evaluate_opaque(group *chains, point *at, lane_set wanted) {
    const metro_callbacks *c = &chains->target->extras->callbacks;
    FOR_LANES_IN (k, wanted)
        at->log_density->at[k] = c->opaque.log_density(group_opaque(chains, at, k), c->user);
    return extras_fault(chains->target->extras, &chains->worker->error);
}

static void note_lost(group *chains, const point *at, lane_set wanted) {
    lane_set lost = 0;
    FOR_LANES_IN (k, wanted)
        lost |= (lane_set) !(at->log_density->at[k] < INFINITY) << k;
    if (!lost || !(lost &= chains->ops->finite(chains->dim, at->x)))
        return;
    chains->ops->copy_where(chains->dim, lost, at->x, chains->lost);
    chains->has_lost |= lost;
}

metro_status group_evaluate(group *chains, point *at, point_extent extent, lane_set wanted) {
    if (!wanted)
        return METRO_OK;
    unsigned count = wanted == ALL_LANES ? LANES : (unsigned)__builtin_popcount(wanted);
    chains->count.passes++;
    chains->count.densities += count;
    chains->count.gradients += extent >= WITH_GRADIENT ? count : 0;
    if (at->opaque)
        return evaluate_opaque(chains, at, wanted);
    TRY(chains->target->methods->evaluate(chains->worker->workspace, at->x, wanted, at->log_density,
                                          extent >= WITH_GRADIENT ? at->gradient : NULL,
                                          &chains->worker->error));
    if (chains->lost && wanted & ~chains->ops->finite(1, at->log_density))
        note_lost(chains, at, wanted);
    if (extent == WITH_WHITENED)
        preconditioner_whiten(chains->shape, at->gradient, at->whitened);
    return METRO_OK;
}

metro_status group_know(group *chains, point_extent extent) {
    if (chains->known >= extent)
        return METRO_OK;
    if (chains->known == WITH_DENSITY)
        TRY(group_evaluate(chains, &chains->now, extent, chains->live));
    else
        preconditioner_whiten(chains->shape, chains->now.gradient, chains->now.whitened);
    chains->known = extent;
    return METRO_OK;
}

metro_status group_observe(group *chains) {
    if (!chains->now.opaque)
        return METRO_OK;
    const metro_callbacks *c = &chains->target->extras->callbacks;
    FOR_LANES_IN (k, chains->live) {
        c->opaque.observe(group_opaque(chains, &chains->now, k), chains->worker->x, c->user);
        lane_put(chains->now.x, k, chains->dim, chains->worker->x);
    }
    return extras_fault(chains->target->extras, &chains->worker->error);
}

static lane_set test(group *chains, transition *made, const lanes *log_hastings,
                     lane_set proposed) {
    const lanes *next = chains->next.log_density, *now = chains->now.log_density;
    const lanes *hastings = log_hastings ? log_hastings : &ZEROS;
    lanes ratio;
    FOR_LANES (k)
        ratio.at[k] = next->at[k] - now->at[k] + hastings->at[k];
    lane_set usual = proposed & chains->ops->finite(1, &ratio);
    if (usual != chains->live) {
        FOR_LANES_IN (k, chains->live & ~usual) {
            bool meant = next->at[k] == -INFINITY || ratio.at[k] == -INFINITY;
            if (lane_in(proposed, k) && !meant)
                transition_note_nan(made, k, next->at[k]);
            ratio.at[k] = -INFINITY;
        }
    }
    made->log_ratio = ratio;
    /* Always drawn, so that no stream depends on a decision. */
    made->met.accepted = usual & chains->ops->less(lane_stream_next(&chains->log_uniforms), &ratio);
    return made->met.accepted;
}

lane_set metropolis_test(group *chains, size_t slot, const lanes *log_hastings, lane_set proposed) {
    return test(chains, &chains->latest[slot], log_hastings, proposed);
}

lane_set metropolis_test_aside(group *chains, const lanes *log_hastings) {
    return test(chains, &(transition){0}, log_hastings, chains->live);
}

void group_accept(group *chains, lane_set accepted, point_extent extent) {
    size_t arrays = chains->now.opaque ? 0 : 1 + (size_t)extent;
    chains->ops->copy_where(1 + arrays * chains->dim, accepted, chains->next.log_density,
                            chains->now.log_density);
    chains->known = extent;
    if (!chains->now.opaque)
        return;
    FOR_LANES_IN (k, accepted)
        memcpy(group_opaque(chains, &chains->now, k), group_opaque(chains, &chains->next, k),
               chains->opaque_stride);
}

/* On the user's scale if the target can give that, and otherwise unconstrained. */
static void describe_point(group *chains, const lanes *x, int lane, text *out) {
    enum { MOST_SHOWN = 8 };
    const metro_target *target = chains->target;
    worker *work = chains->worker;
    double *columns = calloc(target->column_count + 1, sizeof *columns);
    stream random = stream_open(0, STREAM_GENERATED_QUANTITIES, 0);
    lane_get(x, lane, chains->dim, work->x);
    bool named = columns &&
                 !target->methods->write(work->workspace, work->x, &random, columns, &work->error);
    size_t count = named ? target->parameter_column_count : chains->dim;
    text_format(out, "%s", named ? "" : "the unconstrained point ");
    for (size_t i = 0; i < count && i < MOST_SHOWN; i++)
        text_format(out, "%s%s%s%.6g", i ? ", " : "", named ? target->column_names[i] : "",
                    named ? " = " : "", named ? columns[i] : work->x[i]);
    text_format(out, "%s", count > MOST_SHOWN ? ", ..." : "");
    free(columns);
}

metro_status group_fail(group *chains, lane_set culprits, const char *what, const lanes *x,
                        const char *advice) {
    int lane = __builtin_ctz(culprits);
    text place = {0};
    describe_point(chains, x, lane, &place);
    fail(&chains->worker->error, METRO_ERROR_SAMPLING, "chain %zu: %s at %s; %s",
         chains->first_chain + (size_t)lane + 1, what, place.failed ? "its point" : place.chars,
         advice);
    text_free(&place);
    return METRO_ERROR_SAMPLING;
}
