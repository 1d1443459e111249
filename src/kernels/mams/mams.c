/* The Metropolis-adjusted microcanonical sampler (Robnik, Cohn-Gordon and Seljak 2025). The chain
 * moves at a constant speed in whitened coordinates, and the gradient only turns it. We make that
 * speed sqrt(dim), so a step means about what it does in HMC.
 *
 * All chains take the same number of steps, drawn uniformly from 1/2 to 3/2 times the length. */
#include "kernels/mams/mams.h"

#include <math.h>
#include <string.h>

#include "base/policy.h"
#include "kernels/mams/refine.h"

typedef struct mams_state {
    bool paired;
    size_t finest;
    const probe_records *probes;
} mams_state;

static mams_state *state_of(const move *self) {
    return self->state;
}

bool mams_refines(const move *self) {
    return self->kernel == &mams_kernel && state_of(self)->finest;
}

bool mams_is_probing(const move *self) {
    return self->kernel == &mams_kernel && state_of(self)->probes;
}

void mams_lend_probes(move *self, const probe_records *probes) {
    state_of(self)->probes = probes;
}

void mams_allow_refining(move *self, size_t most_steps) {
    state_of(self)->finest = most_steps;
}

void mams_pair_steps(move *self, bool paired) {
    state_of(self)->paired = paired;
}

double mams_least_length(const move *self) {
    return state_of(self)->paired ? 2 : 1;
}

/* Whoever lent the probes lends them again. */
static void serialise_state(serialiser *c, void *state) {
    mams_state *own = state;
    SERIALISE_STRUCT(c, own, EXCEPT(own->probes));
}

typedef struct probe {
    const probe_records *records;
    size_t ends[MARKS]; /* The steps to each mark. */
} probe;

double mark_factor(int mark) {
    static const double factors[MARKS] = {0.5, M_SQRT1_2, 1, M_SQRT2, 2};
    return factors[mark];
}

static metro_status plan(move *self, const metro_target *target, metro_error *error) {
    if (target->dim < 2)
        return fail(error, METRO_ERROR_USAGE,
                    "mams needs two dimensions or more, since it moves by turning; use mala");
    self->needs.memory = target->dim + refine_memory(target->dim);
    mams_pair_steps(self, self->tunes_length && target->dim >= LEAST_PAIRED_DIM);
    self->needs.operations = 300 + 35 * (double)target->dim;
    self->needs.operations_each = 300 + 12 * (double)target->dim;
    return METRO_OK;
}

static size_t steps_for(const move *self, double factor, double jitter) {
    double unit = mams_least_length(self);
    return (size_t)(unit *
                    fmax(1, floor(fmax(1, self->length * factor / unit) * (0.5 + jitter) + 0.5)));
}

static void note_marks(group *chains, const trajectory *path, size_t taken, const void *context) {
    const probe *marks = context;
    for (int mark = 0; mark < MARKS; mark++) {
        if (marks->ends[mark] != taken)
            continue;
        lanes log_ratio = trajectory_log_ratio(path);
        SIMD_PICK(mams_op_table, chains->target->level)
            ->add_jumps(chains->dim, &log_ratio, chains->now.x, chains->next.x,
                        marks->records->centre, mark_record_of(marks->records, chains, mark));
    }
}

static metro_status integrate_probe(group *chains, const move *self, trajectory *path,
                                    double jitter) {
    probe marks = {.records = state_of(self)->probes};
    for (int mark = 0; mark < MARKS; mark++) {
        path->steps = marks.ends[mark] = steps_for(self, mark_factor(mark), jitter);
        FOR_LANES (k)
            mark_record_of(marks.records, chains, mark).steps->at[k] += (double)path->steps;
    }
    path->watch = note_marks;
    path->context = &marks;
    return trajectory_integrate(chains, path);
}

/* A second try holds up every lane, so only some iterations allow one, and serve all the chains
 * that have been waiting. The step is tuned on first tries, so the record has their ratio. */
static metro_status advance_refining(group *chains, const move *self, trajectory *path) {
    lanes *aim = chains->memory + self->first_memory;
    bool allowed = stream_uniform(&chains->shared) < RETRY_SHARE;
    if (allowed)
        memcpy(aim, path->velocity, chains->dim * sizeof *aim);
    TRY(trajectory_integrate(chains, path));
    lanes first_ratio = trajectory_log_ratio(path);
    lane_set rough = refine_rough(chains, &first_ratio);
    if (rough && allowed)
        TRY(refine_trajectory(chains, path, aim, rough, state_of(self)->finest, aim + chains->dim));
    lane_set accepted =
        metropolis_test(chains, self->first_slot, &path->log_hastings, path->inside);
    path->made->met.has_retries = true;
    FOR_LANES_IN (k, rough) {
        path->made->met.hopeless++;
        path->made->log_ratio.at[k] = first_ratio.at[k];
    }
    group_accept(chains, accepted, WITH_GRADIENT);
    return METRO_OK;
}

static metro_status advance(group *chains, const move *self) {
    const mams_state *own = state_of(self);
    double jitter = stream_uniform(&chains->shared);
    trajectory path = {.from = &chains->now,
                       .to = &chains->next,
                       .velocity = chains->noise,
                       .step = chains->steps[self->first_slot],
                       .steps = steps_for(self, 1, jitter),
                       .paired = own->paired,
                       .inside = chains->live,
                       .made = record_of_move(chains, self)};
    TRY(group_know(chains, WITH_GRADIENT));
    trajectory_draw_velocity(chains, path.velocity);
    if (own->finest && !own->probes)
        return advance_refining(chains, self, &path);
    TRY(own->probes ? integrate_probe(chains, self, &path, jitter)
                    : trajectory_integrate(chains, &path));
    lane_set accepted = metropolis_test(chains, self->first_slot, &path.log_hastings, path.inside);
    group_accept(chains, accepted, WITH_GRADIENT);
    if (!own->finest)
        transition_note_divergences(path.made, path.inside);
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
                            .advance = advance,
                            .state_size = sizeof(mams_state),
                            .serialise_state = serialise_state};
