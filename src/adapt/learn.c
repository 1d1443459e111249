#include "adapt/learn.h"

#include <math.h>
#include <string.h>

#include "base/policy.h"

static void measure_ranges(const archive *learnt) {
    size_t dim = learnt->fitted.dim;
    for (size_t i = 0; i < dim; i++) {
        double least = INFINITY, greatest = -INFINITY;
        for (size_t j = 0; j < learnt->state->blocks * LANES; j++) {
            double value = learnt->state->points[j / LANES * dim + i].at[j % LANES];
            least = value < least ? value : least;
            greatest = value > greatest ? value : greatest;
        }
        learnt->ranges[i] = (lanes){{least, greatest}};
    }
}

/* Takes points evenly from the window, and returns how many differ from their chain's last. */
static size_t take_points(const archive *learnt, const history *past) {
    archive_state *state = learnt->state;
    size_t dim = past->all->dim, offered = past->length * past->all->chains, distinct = 0;
    state->blocks = offered / LANES < learnt->most_blocks ? offered / LANES : learnt->most_blocks;
    size_t count = state->blocks * LANES;
    double last = NAN;
    for (size_t j = 0; j < count; j++) {
        size_t taken = j * offered / count, chain = taken / past->length;
        const lanes *x = history_at(past, chain / LANES, taken % past->length) + SNAPSHOT_X;
        for (size_t i = 0; i < dim; i++)
            state->points[j / LANES * dim + i].at[j % LANES] = x[i].at[chain % LANES];
        distinct += x->at[chain % LANES] != last;
        last = x->at[chain % LANES];
    }
    measure_ranges(learnt);
    return distinct;
}

void learn_observe(const ensemble *all, const group *chains, move_range made) {
    for (const move *self = made.first; all->tried && self < made.end; self++) {
        const transition *record = record_of_move(chains, self);
        blend_tally *seen = &all->tried[chains->first_chain / LANES];
        FOR_LANES_IN (k, self->kernel->uses_archive ? chains->live : 0) {
            seen->tries[record->met.kind].at[k]++;
            seen->jumps[record->met.kind].at[k] += fmin(record->squared_jump.at[k], LONGEST_JUMP);
        }
    }
}

/* A kind's mean squared jump, or 0 if it has not been tried. Older tries then count for less. */
static double measure_worth(const ensemble *all, blend_kind kind) {
    double tries = 0, jumps = 0;
    for (size_t c = 0; c < all->chains; c++) {
        blend_tally *seen = &all->tried[c / LANES];
        tries += seen->tries[kind].at[c % LANES];
        jumps += seen->jumps[kind].at[c % LANES];
        seen->tries[kind].at[c % LANES] *= WORTH_KEPT;
        seen->jumps[kind].at[c % LANES] *= WORTH_KEPT;
    }
    return tries > 0 ? jumps / tries : 0;
}

/* A target that is far from normal has tails that the mixture misses, so its shares are more even.
 */
static void share_by_worth(const ensemble *all) {
    archive_state *state = all->learnt.state;
    int kinds = !state->blocks ? 1 : !state->components ? 2 : BLEND_KINDS;
    double weights[BLEND_KINDS] = {0}, total = 0, power = archive_is_curved(&all->learnt) ? 0.5 : 1;
    for (int kind = 0; kind < kinds; kind++)
        total += weights[kind] = pow(measure_worth(all, (blend_kind)kind), power) + 1e-100;
    for (int kind = 0; kind < BLEND_KINDS; kind++)
        state->shares[kind] =
            kind < kinds ? LEAST_KIND_SHARE + (1 - kinds * LEAST_KIND_SHARE) * weights[kind] / total
                         : 0;
}

/* While some chain climbs it may be bound for a mode of its own, and must not be drawn away to the
 * others. */
metro_status fill_archive(const archive *learnt, const history *past, double effective_size,
                          metro_error *error) {
    double distinct = (double)take_points(learnt, past);
    /* Chains in separate modes never mix, but each learns its own in about 2 dim moves. */
    effective_size = fmin(fmax(effective_size, distinct / (2 * (double)past->all->dim)), distinct);
    return learnt->fitted.storage ? fit_mixture(learnt, effective_size, error) : METRO_OK;
}

metro_status learn_archive(ensemble *all, const history *past, uint64_t now, double effective_size,
                           bool climbing, metro_error *error) {
    archive_state *state = all->learnt.state;
    if (!state || climbing || now < FIRST_ARCHIVE ||
        (double)now < ARCHIVE_GROWTH * (double)state->learnt_at)
        return METRO_OK;
    state->learnt_at = now;
    TRY(fill_archive(&all->learnt, past, effective_size, error));
    share_by_worth(all);
    return METRO_OK;
}

double learn_points_needed(const ensemble *all, double ess) {
    if (!all->learnt.fitted.storage)
        return 0;
    return fmin(archive_is_curved(&all->learnt) ? ess : ess / 4, ARCHIVE_POINTS);
}
