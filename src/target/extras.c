#include "target/extras.h"

#include <math.h>
#include <string.h>

#include "base/names.h"
#include "base/try.h"

enum { MOST_COORDINATES = 100000000 };

const metro_callbacks *target_callbacks(const metro_target *target) {
    static const metro_callbacks none = {0};
    return target->extras ? &target->extras->callbacks : &none;
}

metro_status extras_place(const metro_target *target, size_t i, double value, double *x,
                          metro_error *error) {
    interval range = target->extras->support[i];
    if (!interval_holds(range, value))
        return fail(error, METRO_ERROR_DATA,
                    "the initial value of '%s' is %g, but must lie strictly between %g and %g",
                    target->column_names[i], value, range.lower, range.upper);
    x[i] = extras_unconstrain(target->extras, i, value);
    return METRO_OK;
}

metro_status extras_fault(const target_extras *extras, metro_error *error) {
    if (!extras->callbacks.fault)
        return METRO_OK;
    metro_error reported;
    strcpy(reported.message, "a callback failed"); /* NOLINT: it fits. */
    metro_status status = extras->callbacks.fault(extras->callbacks.user, &reported);
    return status ? fail(error, status, "%s", reported.message) : METRO_OK;
}

/* NULL if the fields agree with one another. */
static const char *inconsistency(const metro_callbacks *c) {
    const metro_opaque *opaque = &c->opaque;
    if (opaque->size || opaque->start || opaque->log_density || opaque->observe) {
        if (!opaque->size || !opaque->start || !opaque->log_density || !opaque->observe)
            return "an opaque state needs its size, start, log_density and observe";
        if (c->log_density || c->gradient || c->batch || c->lower || c->upper || c->block_count ||
            c->change || c->metric)
            return "an opaque state cannot have the callbacks, bounds or blocks of a real vector";
        if (!c->proposal_count)
            return "an opaque state needs a proposal";
    } else if (!c->log_density == !c->batch) {
        return "give exactly one of log_density, batch and opaque";
    }
    if (c->gradient && c->batch)
        return "with batch, set batch_has_gradient in place of gradient";
    if (c->batch_has_gradient && !c->batch)
        return "batch_has_gradient is set, but batch is not";
    if (c->metric_derivatives && !c->metric)
        return "metric_derivatives is set, but metric is not";
    if (!c->blocks != !c->block_count)
        return "give both of blocks and block_count, or neither";
    if (!c->proposals != !c->proposal_count)
        return "give both of proposals and proposal_count, or neither";
    return NULL;
}

static metro_status check_proposals(const metro_callbacks *c, metro_error *error) {
    for (size_t i = 0; i < c->proposal_count; i++) {
        const metro_proposal *proposal = &c->proposals[i];
        if (!proposal->draw)
            return fail(error, METRO_ERROR_USAGE, "proposals[%zu] has no draw callback", i);
        if (!proposal->log_density && proposal->kind != METRO_PROPOSAL_SYMMETRIC)
            return fail(error, METRO_ERROR_USAGE,
                        "proposals[%zu] has no log_density: give one or, if J(y|x) = J(x|y), "
                        "declare it METRO_PROPOSAL_SYMMETRIC",
                        i);
    }
    return METRO_OK;
}

static metro_status copy_names(metro_callbacks *c, arena *pool, metro_error *error) {
    const char **names = ARENA_ARRAY(pool, const char *, c->dim);
    if (!names)
        return fail_memory(error);
    for (size_t i = 0; i < c->dim; i++) {
        if (c->names && (!c->names[i] || !*c->names[i]))
            return fail(error, METRO_ERROR_USAGE, "names[%zu] is empty", i);
        size_t length = c->names ? strlen(c->names[i]) : 0;
        if (length >= 2 && strcmp(c->names[i] + length - 2, "__") == 0)
            return fail(error, METRO_ERROR_USAGE,
                        "the name '%s' ends in __, which marks the sampler's own columns",
                        c->names[i]);
        names[i] =
            c->names ? arena_string(pool, c->names[i], length) : arena_format(pool, "x.%zu", i + 1);
        if (!names[i])
            return fail_memory(error);
    }
    c->names = names;
    return METRO_OK;
}

static metro_status check_names_differ(const metro_callbacks *c, metro_error *error) {
    const char *repeated;
    if (!find_repeated_name(c->names, c->dim, &repeated))
        return fail_memory(error);
    return repeated ? fail(error, METRO_ERROR_USAGE, "the name '%s' is given twice", repeated)
                    : METRO_OK;
}

static metro_status copy_bounds(target_extras *extras, arena *pool, metro_error *error) {
    metro_callbacks *c = &extras->callbacks;
    interval *support = ARENA_ARRAY(pool, interval, c->dim);
    if (!support)
        return fail_memory(error);
    for (size_t i = 0; i < c->dim; i++) {
        interval range = {c->lower ? c->lower[i] : -INFINITY, c->upper ? c->upper[i] : INFINITY};
        bool too_wide =
            isfinite(range.lower) && isfinite(range.upper) && !isfinite(range.upper - range.lower);
        if (!interval_holds(range, nextafter(range.lower, INFINITY)) || too_wide)
            return fail(error, METRO_ERROR_USAGE, "the bounds of '%s', %g and %g, %s", c->names[i],
                        range.lower, range.upper,
                        too_wide ? "are too far apart: use INFINITY" : "leave it no room");
        extras->transformed |= isfinite(range.lower) || isfinite(range.upper);
        support[i] = range;
    }
    extras->support = support;
    c->lower = c->upper = NULL;
    return METRO_OK;
}

/* `latest[i]` is 1 + the last block so far that holds coordinate i. */
static metro_status check_block(const metro_callbacks *c, size_t b, size_t *latest,
                                metro_error *error) {
    const metro_block *block = &c->blocks[b];
    if (!block->count || !block->indexes)
        return fail(error, METRO_ERROR_USAGE, "blocks[%zu] is empty", b);
    for (size_t j = 0; j < block->count; j++) {
        size_t i = block->indexes[j];
        if (i >= c->dim || latest[i] == b + 1)
            return fail(error, METRO_ERROR_USAGE, "blocks[%zu] holds the index %zu%s", b, i,
                        i >= c->dim ? ", which is not below dim" : " twice");
        latest[i] = b + 1;
    }
    return METRO_OK;
}

static metro_status copy_blocks(metro_callbacks *c, arena *pool, metro_error *error) {
    if (!c->block_count)
        return METRO_OK;
    metro_block *blocks = ARENA_ARRAY(pool, metro_block, c->block_count);
    size_t *latest = ARENA_ARRAY(pool, size_t, c->dim);
    if (!blocks || !latest)
        return fail_memory(error);
    for (size_t b = 0; b < c->block_count; b++) {
        TRY(check_block(c, b, latest, error));
        blocks[b].count = c->blocks[b].count;
        blocks[b].indexes =
            arena_copy(pool, c->blocks[b].indexes, blocks[b].count * sizeof(size_t));
        if (!blocks[b].indexes)
            return fail_memory(error);
    }
    c->blocks = blocks;
    for (size_t i = 0; i < c->dim; i++) {
        if (!latest[i])
            return fail(error, METRO_ERROR_USAGE, "'%s' is in no block, so it would never move",
                        c->names[i]);
    }
    return METRO_OK;
}

metro_status extras_from_callbacks(target_extras *extras, const metro_callbacks *callbacks,
                                   arena *pool, metro_error *error) {
    *extras = (target_extras){.callbacks = *callbacks};
    metro_callbacks *c = &extras->callbacks;
    if (c->dim < 1 || c->dim > MOST_COORDINATES)
        return fail(error, METRO_ERROR_USAGE, "dim is %zu, but must be from 1 to %d", c->dim,
                    MOST_COORDINATES);
    const char *problem = inconsistency(c);
    if (problem)
        return fail(error, METRO_ERROR_USAGE, "callbacks: %s", problem);
    TRY(check_proposals(c, error));
    TRY(copy_names(c, pool, error));
    if (callbacks->names)
        TRY(check_names_differ(c, error));
    TRY(copy_bounds(extras, pool, error));
    TRY(copy_blocks(c, pool, error));
    c->proposals = arena_copy(pool, c->proposals, c->proposal_count * sizeof *c->proposals);
    return c->proposals ? METRO_OK : fail_memory(error);
}
