/* The no-U-turn sampler. Each chain has a tree of its own, and only the leapfrog steps are shared.
 * An iteration lasts until every chain has finished its tree. One that finishes early goes on to
 * the trees of later iterations, and queues their draws.
 *
 * A tree's random numbers depend only on its chain and its iteration. So the queue is scratch: if
 * anything disturbs the chains it is dropped, and no draw depends on how far a chain ran ahead. */
#include <math.h>
#include <string.h>

#include "base/policy.h"
#include "kernels/kernel.h"
#include "kernels/nuts_tree.h"

static const double MOST_LOG_WEIGHT = 690; /* Sums of weights stay finite. */
enum { MOST_LEAD = 32, QUEUE_COORDINATES = 1 << 15, TREE_STREAM_BITS = 20, USUAL_LEAVES = 15 };

typedef struct outcome {
    double acceptance; /* The mean over the leaves of min(1, weight). */
    double energy;
    double last_log_density; /* Where a doubling was abandoned; or 0. */
    bool diverged;
    double place[];
} outcome;

typedef struct runner {
    nuts_tree tree;
    uint64_t number; /* Of the tree that it grows, or will grow next: that of a transition. */
    double root_energy, acceptance;
    size_t steps;
} runner;

/* The move's memory starts with this. The arrays come after it. */
typedef struct forest {
    lane_stream normals;
    lanes step;
    runner runners[LANES];
    lane_set growing;
    size_t dim, capacity;
    uint64_t horizon; /* Trees before this one have a momentum, and may be grown. */
    lanes *edge;
    lanes *queue; /* A ring. Each entry is a momentum, its square, and an outcome for each lane. */
} forest;

static size_t most_depth(const move *self) {
    return (size_t)ilogb((double)self->settings.leapfrog + 1);
}

static size_t queue_capacity(size_t dim) {
    return (size_t)fmin(MOST_LEAD, 2 + QUEUE_COORDINATES / (double)dim);
}

static size_t outcome_memory(size_t dim) {
    return blocks_for(sizeof(outcome) / sizeof(double) + place_size(dim));
}

static size_t entry_memory(size_t dim) {
    return dim + 1 + LANES * outcome_memory(dim);
}

static lanes *momentum_of(const forest *all, uint64_t number) {
    return all->queue + number % all->capacity * entry_memory(all->dim);
}

static outcome *outcome_of(const forest *all, uint64_t number, int lane) {
    return (outcome *)(momentum_of(all, number) + all->dim + 1 +
                       (size_t)lane * outcome_memory(all->dim));
}

static metro_status plan(move *self, const metro_target *target, metro_error *error) {
    (void)error;
    size_t dim = target->dim;
    self->needs.memory = sizeof(forest) / sizeof(lanes) + end_size(dim) +
                         queue_capacity(dim) * entry_memory(dim) +
                         LANES * tree_memory(dim, most_depth(self));
    self->needs.evaluations = fmin(USUAL_LEAVES, (double)self->settings.leapfrog);
    self->needs.operations_each = 800 + 25 * (double)dim; /* A tree grows one lane at a time. */
    return METRO_OK;
}

/* Forgets all work done ahead, and stands each chain at `now`. */
static void clear(forest *all, const group *chains, const move *self) {
    size_t dim = all->dim = chains->dim;
    all->capacity = queue_capacity(dim);
    all->edge = (lanes *)(all + 1);
    all->queue = all->edge + end_size(dim);
    all->step = chains->steps[self->first_slot];
    all->growing = 0;
    all->horizon = chains->transitions;
    lane_stream_open(&all->normals, chains->target->level, chains->normals.source);
    all->normals.source.purpose = STREAM_TREE_MOMENTA;
    lane_stream_seek(&all->normals, all->horizon * dim);
    lanes *trees = all->queue + all->capacity * entry_memory(dim);
    FOR_LANES_IN (k, chains->live) {
        runner *each = &all->runners[k];
        each->number = all->horizon;
        each->tree = (nuts_tree){.ops = SIMD_PICK(span_op_table, chains->target->level),
                                 .dim = dim,
                                 .most_depth = most_depth(self),
                                 .edge = all->edge,
                                 .lane = k};
        tree_open(&each->tree, trees + (size_t)k * tree_memory(dim, most_depth(self)));
        lane_get(chains->now.log_density, k, place_size(dim), each->tree.chosen);
    }
}

static void extend_horizon(forest *all, const group *chains) {
    if (all->horizon == chains->transitions + all->capacity)
        return;
    lanes *momentum = momentum_of(all, all->horizon++);
    lane_stream_draw(&all->normals, momentum, all->dim);
    chains->ops->dot(all->dim, momentum, momentum, momentum + all->dim);
}

static void plant(forest *all, const group *chains, int lane) {
    runner *each = &all->runners[lane];
    if (each->number == all->horizon)
        return;
    stream random = stream_open(all->normals.source.seed, STREAM_TREE_CHOICES,
                                (uint32_t)chains->first_chain + (uint32_t)lane);
    random.position = each->number << TREE_STREAM_BITS;
    const lanes *momentum = momentum_of(all, each->number);
    each->root_energy = momentum[all->dim].at[lane] / 2 - *each->tree.chosen;
    tree_plant(&each->tree, momentum, each->root_energy, random);
    each->acceptance = 0;
    each->steps = 0;
    all->growing |= 1U << lane;
}

/* One step from the edge of each growing tree. Gives the squared momenta midway, and after. */
static metro_status leapfrog(forest *all, group *chains, lanes *squared) {
    size_t dim = all->dim;
    point edge = point_at(all->edge, dim);
    lanes *momentum = all->edge + place_size(dim), whole, half;
    FOR_LANES (k) {
        whole.at[k] = all->runners[k].tree.backwards ? -all->step.at[k] : all->step.at[k];
        half.at[k] = whole.at[k] / 2;
    }
    const lane_ops *ops = chains->ops;
    ops->combine(dim, &ONES, momentum, &half, edge.whitened, momentum);
    ops->combine(dim, &whole, momentum, &ZEROS, momentum, chains->shift);
    preconditioner_move(chains->shape, edge.x, chains->shift, edge.x);
    TRY(group_evaluate(chains, &edge, WITH_WHITENED, all->growing));
    ops->dot(dim, momentum, momentum, &squared[0]);
    ops->combine(dim, &ONES, momentum, &half, edge.whitened, momentum);
    ops->dot(dim, momentum, momentum, &squared[1]);
    return METRO_OK;
}

static outcome *finish(forest *all, int lane) {
    runner *each = &all->runners[lane];
    outcome *made = outcome_of(all, each->number++, lane);
    *made = (outcome){.acceptance = each->acceptance / (double)each->steps,
                      .energy = each->tree.chosen_energy};
    memcpy(made->place, each->tree.chosen, place_size(all->dim) * sizeof(double));
    all->growing &= ~(1U << lane);
    return made;
}

/* The doubling in progress is void. Meeting a wall at an ordinary speed is no divergence. */
static void abandon(forest *all, int lane, double squared_speed) {
    double log_density = all->edge->at[lane];
    outcome *made = finish(all, lane);
    made->last_log_density = log_density;
    made->diverged =
        isfinite(log_density) || !(squared_speed / 2 < DIVERGENT_ENERGY + (double)all->dim);
}

static metro_status grow(forest *all, group *chains) {
    lanes squared[2], log_weight, weight;
    TRY(leapfrog(all, chains, squared));
    FOR_LANES (k) {
        log_weight.at[k] = all->runners[k].root_energy + all->edge->at[k] - squared[1].at[k] / 2;
        weight.at[k] = log_weight.at[k] < MOST_LOG_WEIGHT ? log_weight.at[k] : MOST_LOG_WEIGHT;
    }
    chains->ops->exp(1, &weight, &weight);
    FOR_LANES_IN (k, all->growing) {
        runner *each = &all->runners[k];
        each->steps++;
        if (isfinite(log_weight.at[k]) && log_weight.at[k] >= -DIVERGENT_ENERGY) {
            each->acceptance += weight.at[k] < 1 ? weight.at[k] : 1;
            if (tree_grow(&each->tree, weight.at[k], squared[1].at[k] / 2 - all->edge->at[k]))
                continue;
            finish(all, k);
        } else {
            abandon(all, k, squared[0].at[k]);
        }
        plant(all, chains, k);
    }
    return METRO_OK;
}

static bool is_ready(const forest *all, const group *chains) {
    FOR_LANES_IN (k, chains->live) {
        if (all->runners[k].number == chains->transitions)
            return false;
    }
    return true;
}

/* A tree counts as accepted if it moves the chain. The step is tuned by its mean acceptance. */
static void deliver(const forest *all, group *chains, transition *record) {
    lanes acceptance = ONES;
    lane_set moved = 0;
    FOR_LANES_IN (k, chains->live) {
        const outcome *made = outcome_of(all, chains->transitions, k);
        for (size_t i = 0; i < all->dim && !lane_in(moved, k); i++)
            moved |= (lane_set)(made->place[1 + i] != chains->now.x[i].at[k]) << k;
        record->met.hopeless += made->diverged;
        lane_put(chains->now.log_density, k, place_size(all->dim), made->place);
        acceptance.at[k] = made->acceptance;
        record->energy.at[k] = made->energy;
        record->met.diverged |= (lane_set)made->diverged << k;
        if (!(made->last_log_density < INFINITY))
            transition_note_nan(record, k, made->last_log_density);
    }
    chains->ops->log(1, &acceptance, &record->log_ratio);
    record->met.accepted = moved;
}

static bool is_disturbed(const forest *all, const group *chains, const move *self) {
    bool disturbed = chains->last_mover != self || chains->known < WITH_WHITENED;
    FOR_LANES_IN (k, chains->live)
        disturbed |= all->step.at[k] != chains->steps[self->first_slot].at[k];
    return disturbed;
}

/* The lead grows by one with each calm iteration, so little is wasted while warm-up interferes. */
static metro_status advance(group *chains, const move *self) {
    forest *all = (forest *)(chains->memory + self->first_memory);
    if (is_disturbed(all, chains, self)) {
        TRY(group_know(chains, WITH_WHITENED));
        clear(all, chains, self);
    } else {
        extend_horizon(all, chains);
    }
    extend_horizon(all, chains);
    FOR_LANES_IN (k, chains->live & ~all->growing)
        plant(all, chains, k);
    while (!is_ready(all, chains))
        TRY(grow(all, chains));
    deliver(all, chains, record_of_move(chains, self));
    return METRO_OK;
}

static void serialise_runner(serialiser *c, runner *each) {
    nuts_tree *tree = &each->tree;
    SERIALISE_STRUCT(c, each, EXCEPT(tree->ops), EXCEPT(tree->edge), EXCEPT(tree->far_end),
                     EXCEPT(tree->momenta), EXCEPT(tree->chosen), EXCEPT(tree->candidate));
    double *other = tree->candidate;
    bool swapped = tree->chosen > other;
    if (serialise_number(c, swapped, 1) != swapped) {
        tree->candidate = tree->chosen;
        tree->chosen = other;
    }
}

/* Work done ahead changes no tree, but warm-up counts its cost. Clearing sets the pointers. */
static void serialise_forest(serialiser *c, group *chains, const move *self) {
    forest *all = (forest *)(chains->memory + self->first_memory);
    if (chains->last_mover != self)
        return;
    if (c->from)
        clear(all, chains, self);
    SERIALISE_STRUCT(c, all, EXCEPT(all->normals), EXCEPT(all->runners), EXCEPT(all->edge),
                     EXCEPT(all->queue));
    lane_stream_serialise(c, &all->normals);
    FOR_LANES_IN (k, chains->live)
        serialise_runner(c, &all->runners[k]);
    SERIALISE_ARRAY(c, all->edge, self->needs.memory - sizeof *all / sizeof(lanes));
}

const kernel nuts_kernel = {.name = "nuts",
                            .needs_gradient = true,
                            .preconditioned = true,
                            .can_diverge = true,
                            .has_energy = true,
                            .accept = 0.8,
                            .leapfrog = 1023,
                            .usual_step = leapfrog_usual_step,
                            .step_power = 1,
                            .plan = plan,
                            .advance = advance,
                            .serialise = serialise_forest};
