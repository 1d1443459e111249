/* Before ranks share a target, they make sure that they all have the same one. */
#include "target/ranks.h"

#include <stdlib.h>
#include <string.h>

#include "run/run.h"
#include "target/extras.h"

typedef struct greeting {
    metro_error fault;
    uint64_t build, level, model;
} greeting;

static uint64_t mixed(uint64_t sum, const void *bytes, size_t size) {
    return checksum_of((uint64_t[]){sum, checksum_of(bytes, size)}, sizeof(uint64_t[2]));
}

static uint64_t digest(const metro_target *target) {
    const model_origin *origin = &target->origin;
    const uint64_t facts[] = {target->dim, target->column_count, target->has_gradient, origin->seed,
                              origin->is_log};
    uint64_t sum = checksum_of(facts, sizeof facts);
    for (size_t i = 0; i < origin->file_count; i++)
        sum = mixed(sum, origin->files[i].chars, origin->files[i].length);
    for (size_t i = 0; i < origin->bound_count; i++) {
        const metro_bound *bound = &origin->bounds[i];
        sum = mixed(sum, bound->name, strlen(bound->name));
        sum = mixed(sum, &(interval){bound->lower, bound->upper}, sizeof(interval));
    }
    if (target->extras)
        sum = mixed(sum, target->extras->support, target->dim * sizeof(interval));
    for (size_t i = 0; i < origin->datum_count; i++) {
        const model_datum *datum = &origin->data[i];
        sum = mixed(sum, datum->integers ? (const void *)datum->integers : datum->reals,
                    datum->count * sizeof(double));
    }
    return sum;
}

static void compare(greeting *own, const greeting *other, int rank) {
    metro_error *fault = &own->fault;
    if (fault->status)
        return;
    if (other->fault.status)
        fail(fault, other->fault.status, "%s (on rank %d)", other->fault.message, rank);
    else if (other->build != own->build)
        fail(fault, METRO_ERROR_USAGE, "rank %d has another build of metrolane than rank 0", rank);
    else if (other->level != own->level)
        fail(fault, METRO_ERROR_USAGE,
             "rank %d uses another instruction set than rank 0; set METROLANE_SIMD on all ranks to "
             "one that they all have",
             rank);
    else if (other->model != own->model)
        fail(fault, METRO_ERROR_DATA, "rank %d has another model, data or seed than rank 0", rank);
}

/* Leaves every rank with the fault of the lowest that has one. */
static void agree(greeting *own, const metro_ranks *ranks) {
    if (ranks->rank) {
        ranks->send(0, own, sizeof *own, ranks->user);
        ranks->receive(0, &own->fault, sizeof own->fault, ranks->user);
        return;
    }
    for (int rank = 1; rank < ranks->count; rank++) {
        greeting other;
        ranks->receive(rank, &other, sizeof other, ranks->user);
        compare(own, &other, rank);
    }
    for (int rank = 1; rank < ranks->count; rank++)
        ranks->send(rank, &own->fault, sizeof own->fault, ranks->user);
}

static metro_status check_ranks(const metro_ranks *ranks, metro_error *error) {
    if (ranks && ranks->rank >= 0 && ranks->rank < ranks->count &&
        (ranks->count == 1 || (ranks->send && ranks->receive)))
        return METRO_OK;
    return fail(error, METRO_ERROR_USAGE,
                "ranks needs send, receive and a rank from 0 to count - 1");
}

metro_status metro_target_share(metro_target *target, const metro_ranks *ranks,
                                metro_error *error) {
    TRY(check_ranks(ranks, error));
    greeting own = {.build = checksum_of(build_fingerprint, strlen(build_fingerprint))};
    evaluator means = {0};
    leader *lead = ranks->rank ? NULL : leader_new(ranks);
    if (!target) {
        bool knows_why = error && error->status;
        fail(&own.fault, knows_why ? error->status : METRO_ERROR_USAGE, "%s",
             knows_why ? error->message : "there is no target to share");
    } else if (!ranks->rank && !lead) {
        fail_memory(&own.fault);
    } else if (!evaluator_open(&means, target, &own.fault)) {
        own.level = target->level;
        own.model = digest(target);
    }
    agree(&own, ranks);
    if (!own.fault.status && !ranks->rank) {
        ranks_lead(lead, target, means);
        return METRO_OK;
    }
    if (!own.fault.status)
        ranks_follow(&means, ranks);
    evaluator_close(&means);
    free(lead);
    return own.fault.status ? fail(error, own.fault.status, "%s", own.fault.message) : METRO_OK;
}

const char *metro_common_simd(const metro_ranks *ranks) {
    if (check_ranks(ranks, NULL))
        return NULL;
    simd_level level, other;
    bool is_known = !simd_choose(&level, NULL);
    if (!is_known)
        level = simd_best();
    if (ranks->rank) {
        ranks->send(0, &level, sizeof level, ranks->user);
        ranks->receive(0, &level, sizeof level, ranks->user);
    }
    for (int rank = 1; !ranks->rank && rank < ranks->count; rank++) {
        ranks->receive(rank, &other, sizeof other, ranks->user);
        level = other < level ? other : level;
    }
    for (int rank = 1; !ranks->rank && rank < ranks->count; rank++)
        ranks->send(rank, &level, sizeof level, ranks->user);
    return is_known ? simd_levels[level].name : NULL;
}
