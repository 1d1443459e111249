/* What the kernels de and blend learn in warm-up: past points, a t_mixture fitted to them, and how
 * often to make each kind of proposal. None of it changes once a draw has been kept. */
#ifndef METRO_KERNELS_ARCHIVE_H
#define METRO_KERNELS_ARCHIVE_H

#include "base/serialiser.h"
#include "density/mixture.h"

enum { ARCHIVE_POINTS = 2048, MOST_MIXTURE_DIM = 100 };

typedef enum blend_kind {
    BLEND_WALK,
    BLEND_DIFFERENCE,
    BLEND_NEARBY,
    BLEND_INDEPENDENT,
    BLEND_KINDS
} blend_kind;

/* For one group. It counts each kind's proposals and sums their squared jumps. */
typedef struct blend_tally {
    lanes tries[BLEND_KINDS], jumps[BLEND_KINDS];
} blend_tally;

typedef struct archive_state {
    double shares[BLEND_KINDS]; /* They add up to 1. */
    uint64_t learnt_at;         /* An iteration. */
    size_t blocks, components;  /* In use. A block is LANES points. */
    lanes points[];             /* The ranges and the mixture's components follow them. */
} archive_state;

typedef struct archive {
    archive_state *state; /* NULL if no move uses it. */
    size_t most_blocks;
    lanes *
        ranges; /* For each coordinate, the points' least in lane 0 and their greatest in lane 1. */
    t_mixture fitted; /* With no storage if no move uses it. See archive_mixture for its count. */
} archive;

/* Until it has learnt something, every proposal is a random walk's. */
metro_status archive_open(archive *learnt, const lane_ops *ops, size_t dim, bool with_mixture,
                          metro_error *error);
void archive_close(archive *learnt);

/* `copy` starts as {0}. */
metro_status archive_copy(archive *copy, const archive *model, metro_error *error);
void archive_serialise(serialiser *c, archive *learnt);

/* Whether one t, beside the Cauchy, was not enough. */
static inline bool archive_is_curved(const archive *learnt) {
    return learnt->state->components > 2;
}

static inline t_mixture archive_mixture(const archive *learnt) {
    t_mixture parts = learnt->fitted;
    parts.count = learnt->state->components;
    return parts;
}

#endif
