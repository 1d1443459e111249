/* The Metropolis-adjusted microcanonical sampler (Robnik, Cohn-Gordon and Seljak 2025). The chain
 * moves at a constant speed in whitened coordinates, and the gradient only turns it. We make that
 * speed sqrt(dim), so a step means about what it does in HMC.
 *
 * All chains take the same number of steps, drawn uniformly from 1/2 to 3/2 times the length. */
#include "kernels/mams.h"

#include <math.h>

typedef struct flight {
    const mams_ops *ops;
    size_t ends[MARKS], steps; /* The steps to each mark, if it probes, and in all. */
    lanes step, log_hastings;
    lane_set inside; /* The lanes that have met no point of zero density. */
} flight;

double mark_factor(int mark) {
    static const double factors[MARKS] = {0.5, M_SQRT1_2, 1, M_SQRT2, 2};
    return factors[mark];
}

static metro_status plan(move *self, const metro_target *target, metro_error *error) {
    if (target->dim < 2)
        return fail(error, METRO_ERROR_USAGE,
                    "mams needs two dimensions or more, since it moves by turning; use mala");
    self->needs.memory = self->tunes_length ? MARKS * (1 + 2 * target->dim) : 0;
    self->needs.operations_each = 300 + 12 * (double)target->dim;
    return METRO_OK;
}

static size_t steps_for(double length, double jitter) {
    return (size_t)fmax(1, floor(fmax(1, length) * (0.5 + jitter) + 0.5));
}

static void turn(group *chains, flight *path, const point *at, double share) {
    path->ops->turn(chains->dim, &path->step, share, at->whitened, chains->noise, chains->shift,
                    &path->log_hastings);
}

static void note_marks(group *chains, const move *self, const flight *path, size_t taken) {
    lanes log_ratio;
    FOR_LANES (k)
        log_ratio.at[k] = lane_in(path->inside, k)
                              ? chains->next.log_density->at[k] - chains->now.log_density->at[k] +
                                    path->log_hastings.at[k]
                              : NAN;
    for (int mark = 0; mark < MARKS; mark++) {
        if (path->ends[mark] == taken)
            path->ops->add_jumps(chains->dim, &log_ratio, chains->now.x, chains->next.x,
                                 self->probe_centre, mark_record_of(chains, self, mark));
    }
}

static bool at_mark(const flight *path, size_t taken) {
    for (int mark = 0; mark < MARKS; mark++) {
        if (path->ends[mark] == taken)
            return true;
    }
    return false;
}

/* Two half turns in a row are one whole turn, unless the energy is wanted between them. */
static metro_status fly(group *chains, const move *self, flight *path) {
    const point *from = &chains->now;
    double share = 0.5;
    for (size_t taken = 1; taken <= path->steps && path->inside; taken++, from = &chains->next) {
        turn(chains, path, from, share);
        preconditioner_move(chains->shape, from->x, chains->shift, chains->next.x);
        TRY(group_evaluate(chains, &chains->next, WITH_WHITENED, path->inside));
        lane_set lost = path->inside & ~chains->ops->finite(1, chains->next.log_density);
        FOR_LANES_IN (k, lost) {
            chains->count.walls++;
            chains->count.nans += chains->next.log_density->at[k] != -INFINITY;
        }
        path->inside &= ~lost;
        bool marked = self->probe_centre && at_mark(path, taken);
        share = marked ? 0.5 : 1;
        if (marked || taken == path->steps)
            turn(chains, path, &chains->next, 0.5);
        if (marked)
            note_marks(chains, self, path, taken);
    }
    return METRO_OK;
}

static metro_status advance(group *chains, const move *self) {
    double jitter = stream_uniform(&chains->shared);
    flight path = {.ops = SIMD_PICK(mams_op_table, chains->target->level),
                   .steps = steps_for(self->length, jitter),
                   .step = chains->steps[self->first_slot],
                   .inside = chains->live};
    for (int mark = 0; self->probe_centre && mark < MARKS; mark++) {
        path.steps = path.ends[mark] = steps_for(self->length * mark_factor(mark), jitter);
        FOR_LANES (k)
            mark_record_of(chains, self, mark).steps->at[k] += (double)path.steps;
    }
    TRY(group_know(chains, WITH_WHITENED));
    lane_stream_draw(&chains->normals, chains->noise, chains->dim);
    TRY(fly(chains, self, &path));
    lane_set accepted = metropolis_test(chains, self->first_slot, &path.log_hastings, path.inside);
    group_accept(chains, accepted, WITH_WHITENED);
    group_count_divergences(chains, self->first_slot, path.inside);
    return METRO_OK;
}

static double usual_step(size_t dim) {
    return 1.5 * leapfrog_usual_step(dim);
}

const kernel mams_kernel = {.name = "mams",
                            .needs_gradient = true,
                            .preconditioned = true,
                            .can_diverge = true,
                            .can_probe = true,
                            .accept = 0.8,
                            .leapfrog = 10,
                            .usual_step = usual_step,
                            .step_power = 1,
                            .plan = plan,
                            .advance = advance};
