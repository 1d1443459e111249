#include "kernels/archive.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/try.h"

static const double MOST_BYTES = 32e6;

metro_status archive_open(archive *learnt, const lane_ops *ops, size_t dim, bool with_mixture,
                          metro_error *error) {
    double affordable = MOST_BYTES / (double)(dim * sizeof(lanes));
    size_t blocks = (size_t)fmax(2, fmin((double)ARCHIVE_POINTS / LANES, affordable));
    bool fits = with_mixture && dim <= MOST_MIXTURE_DIM;
    size_t fitted = fits ? MOST_COMPONENTS * component_doubles(dim) / LANES + 1 : 0;
    size_t size = sizeof(archive_state) / sizeof(lanes) + (blocks + 1) * dim + fitted;
    archive_state *state = (archive_state *)lanes_alloc(size);
    if (!state)
        return fail_memory(error);
    state->shares[BLEND_WALK] = 1;
    *learnt = (archive){.state = state, .most_blocks = blocks, .fitted = {.ops = ops, .dim = dim}};
    learnt->ranges = state->points + blocks * dim;
    if (fits)
        learnt->fitted.storage = (double *)(learnt->ranges + dim);
    return METRO_OK;
}

void archive_close(archive *learnt) {
    free(learnt->state);
}

metro_status archive_copy(archive *copy, const archive *model, metro_error *error) {
    const t_mixture *fitted = &model->fitted;
    const archive_state *state = model->state;
    if (!state)
        return METRO_OK;
    TRY(archive_open(copy, fitted->ops, fitted->dim, fitted->storage != NULL, error));
    memcpy(copy->state, state, sizeof *state + state->blocks * fitted->dim * sizeof(lanes));
    memcpy(copy->ranges, model->ranges, fitted->dim * sizeof(lanes));
    if (copy->fitted.storage)
        memcpy(copy->fitted.storage, fitted->storage,
               state->components * component_doubles(fitted->dim) * sizeof(double));
    return METRO_OK;
}

void archive_serialise(serialiser *c, archive *learnt) {
    archive_state *state = learnt->state;
    serialise_same(c, learnt->most_blocks);
    if (!state)
        return;
    size_t dim = learnt->fitted.dim;
    SERIALISE(c, state->shares);
    SERIALISE(c, state->learnt_at);
    state->blocks = serialise_number(c, state->blocks, learnt->most_blocks);
    state->components =
        serialise_number(c, state->components, learnt->fitted.storage ? MOST_COMPONENTS : 0);
    serialise(c, state->points, state->blocks * dim * sizeof(lanes));
    SERIALISE_ARRAY(c, learnt->ranges, dim);
    SERIALISE_ARRAY(c, learnt->fitted.storage, state->components * component_doubles(dim));
}
