#include "kernels/ensemble.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/jump.h"

enum { MOST_LEAPFROG = 100000 };

/* NULL if the settings suit the kernel. */
static const char *unsuitable(const kernel *method, const metro_move *settings) {
    bool walks = method == &metropolis_kernel || method == &componentwise_kernel;
    if (!(settings->step >= 0 && isfinite(settings->step)))
        return "needs a step that is positive and finite";
    if (!(settings->accept >= 0 && settings->accept < 1))
        return "needs an acceptance rate between 0 and 1";
    if (!(settings->weight >= 0 && isfinite(settings->weight)))
        return "needs a weight that is positive and finite";
    if (!method->usual_step && (settings->step > 0 || settings->accept > 0))
        return "has no step to fix or tune";
    if (settings->step > 0 && settings->accept > 0)
        return "cannot both fix its step and tune it to an acceptance rate";
    if (settings->leapfrog && !method->leapfrog)
        return "takes no leapfrog steps; hmc, mams and nuts do";
    if (settings->leapfrog > MOST_LEAPFROG)
        return "takes at most 100000 leapfrog steps";
    if (settings->walk != METRO_WALK_NORMAL && !(walks && settings->walk == METRO_WALK_UNIFORM))
        return "has no such proposal; metropolis and componentwise can be normal or uniform";
    return NULL;
}

static metro_status plan_move(move *self, const metro_target *target, metro_move settings,
                              bool alone, metro_error *error) {
    const kernel *method = kernel_of(settings.sampler);
    if (!method)
        return fail(error, METRO_ERROR_USAGE, "there is no sampler number %d", settings.sampler);
    if (!target->dim) {
        method = &fixed_kernel;
        settings = (metro_move){0};
    }
    const char *problem = unsuitable(method, &settings);
    if (target_is_opaque(target) && method != &mh_kernel)
        problem = "cannot move an opaque state; mh can";
    else if (method->needs_gradient && !target->has_gradient)
        problem = "needs a gradient, and the target has none; metropolis needs none";
    if (problem)
        return fail(error, METRO_ERROR_USAGE, "the sampler %s %s", method->name, problem);
    bool may_tighten = method->can_diverge && settings.step == 0 && settings.accept == 0;
    settings.accept = settings.accept > 0 ? settings.accept : method->accept;
    bool tunes_length = alone && method->can_probe && !settings.leapfrog;
    settings.leapfrog = settings.leapfrog ? settings.leapfrog : method->leapfrog;
    settings.weight = settings.weight > 0 ? settings.weight : 1;
    *self = (move){
        .kernel = method,
        .settings = settings,
        .length = method->can_probe ? (double)settings.leapfrog : 1,
        .overrun = 1,
        .tunes_length = tunes_length,
        .may_tighten = may_tighten,
        .needs = {.slots = 1, .evaluations = 1, .operations = 100 + 25 * (double)target->dim}};
    if (method->state_size && !(self->state = calloc(1, method->state_size)))
        return fail_memory(error);
    return method->plan ? method->plan(self, target, error) : METRO_OK;
}

/* MALA climbs faster than trajectories do, and copes with jumps in the density. It shares their
 * slot, and so the tuning of their step, and has their price, so that budgets stay as they are. */
static void add_langevin(ensemble *all) {
    move *added = &all->moves[all->move_count++];
    *added = *all->moves;
    added->kernel = &mala_kernel;
    added->state = NULL;
    added->settings.accept = mala_kernel.accept;
    added->settings.weight = 0;
    added->length = 1;
    added->first_memory += added->needs.memory;
    added->needs.memory = 0;
    all->mixture = true;
}

metro_status ensemble_plan(ensemble *all, const metro_target *target, const metro_move *moves,
                           size_t move_count, bool mixture, metro_error *error) {
    *all = (ensemble){.target = target,
                      .ops = SIMD_PICK(lane_op_table, target->level),
                      .dim = target->dim,
                      .moves = calloc(move_count + 1, sizeof(move)),
                      .move_count = move_count,
                      .mixture = mixture && move_count > 1};
    if (!all->moves)
        return fail_memory(error);
    size_t memory = 0;
    bool only_mh = true;
    for (size_t m = 0; m < move_count; m++) {
        move *self = &all->moves[m];
        TRY(plan_move(self, target, moves[m], move_count == 1, error));
        self->given = moves[m];
        self->first_slot = all->slot_count;
        self->first_memory = memory;
        all->slot_count += self->needs.slots;
        memory += self->needs.memory;
        all->needs_gradient |= self->kernel->needs_gradient;
        all->preconditioned |= self->kernel->preconditioned;
        all->unadjusted |= self->kernel->unadjusted;
        all->can_diverge |= self->kernel->can_diverge;
        all->uses_archive |= self->kernel->uses_archive;
        only_mh &= self->kernel == &mh_kernel;
    }
    if (all->moves->tunes_length)
        add_langevin(all);
    if (only_mh && target->extras)
        all->target = target->extras->direct;
    return METRO_OK;
}

metro_status ensemble_plan_like(ensemble *all, const metro_target *target, const ensemble *model,
                                metro_error *error) {
    const size_t count = model->moves->tunes_length ? 1 : model->move_count;
    metro_move *moves = calloc(count, sizeof *moves);
    if (!moves)
        return fail_memory(error);
    for (size_t m = 0; m < count; m++)
        moves[m] = model->moves[m].given;
    metro_status status = ensemble_plan(all, target, moves, count, model->mixture, error);
    free(moves);
    return status;
}

/* All of a group's arrays are one allocation, which starts at `now.log_density`. */
static size_t opaque_stride(const ensemble *all) {
    size_t align = _Alignof(max_align_t);
    return (target_callbacks(all->target)->opaque.size + align - 1) / align * align;
}

static size_t move_memory(const ensemble *all) {
    const move *last = &all->moves[all->move_count - 1];
    return last->first_memory + last->needs.memory;
}

/* Of the arrays that allocate_arrays lays out. */
static size_t group_lanes(const ensemble *all) {
    size_t opaque_size = opaque_stride(all) * LANES / sizeof(lanes);
    size_t slots = all->slot_count * (1 + sizeof(transition) / sizeof(lanes));
    return 2 * (1 + 4 * all->dim + opaque_size) + all->dim + slots + move_memory(all);
}

/* The groups are filled one by one, so the system would grant them all and then end the process. */
static metro_status check_room(const ensemble *all, size_t groups, metro_error *error) {
    size_t room = memory_size();
    if (target_callbacks(all->target)->opaque.size <= room &&
        group_lanes(all) <= room / sizeof(lanes) / groups)
        return METRO_OK;
    return fail(error, METRO_ERROR_MEMORY,
                "%zu chains in %zu dimensions need more than the %.1f GB of memory that there is",
                all->chains, all->dim, (double)room / 1e9);
}

static bool allocate_arrays(const ensemble *all, group *chains) {
    size_t dim = all->dim, point_size = 1 + 3 * dim, memory = move_memory(all);
    size_t bytes = chains->opaque_stride = opaque_stride(all);
    size_t opaque_size = bytes * LANES / sizeof(lanes);
    lanes *first = lanes_alloc(group_lanes(all));
    if (!first)
        return false;
    chains->now = point_at(first, dim);
    chains->next = point_at(first + point_size, dim);
    chains->noise = first + 2 * point_size;
    chains->shift = chains->noise + dim;
    chains->lost = chains->shift + dim;
    chains->steps = chains->lost + dim;
    chains->latest = (transition *)(chains->steps + all->slot_count);
    chains->memory = (lanes *)(chains->latest + all->slot_count);
    if (bytes) {
        chains->now.opaque = (unsigned char *)(chains->memory + memory);
        chains->next.opaque = (unsigned char *)(chains->memory + memory + opaque_size);
    }
    return true;
}

static void open_streams(const ensemble *all, group *chains) {
    uint32_t first = (uint32_t)chains->first_chain;
    simd_level level = all->target->level;
    lane_stream_open(&chains->normals, level, stream_open(all->seed, STREAM_NORMALS, first));
    lane_stream_open(&chains->uniforms, level, stream_open(all->seed, STREAM_UNIFORMS, first));
    lane_stream_open(&chains->log_uniforms, level,
                     stream_open(all->seed, STREAM_LOG_UNIFORMS, first));
    FOR_LANES (k)
        chains->user_random[k].source = stream_open(all->seed, STREAM_KERNEL, first + (uint32_t)k);
    chains->shared = stream_open(all->seed, STREAM_SHARED, 0);
}

static void set_first_steps(const ensemble *all, group *chains) {
    FOR_MOVES (self, all) {
        double step = self->settings.step > 0    ? self->settings.step
                      : self->kernel->usual_step ? self->kernel->usual_step(all->dim)
                                                 : NAN;
        for (size_t s = 0; s < self->needs.slots; s++)
            chains->steps[self->first_slot + s] = lanes_of(step);
    }
}

static metro_status open_archive(ensemble *all, size_t groups, metro_error *error) {
    bool blends = false;
    for (const move *self = all->moves; self < all->moves + all->move_count; self++)
        blends |= self->kernel == &blend_kernel;
    if (!all->uses_archive)
        return METRO_OK;
    TRY(archive_open(&all->learnt, all->ops, all->dim, blends, error));
    all->tried = (blend_tally *)lanes_alloc(groups * (sizeof(blend_tally) / sizeof(lanes)));
    return all->tried ? METRO_OK : fail_memory(error);
}

static metro_status open_side_moves(ensemble *all, metro_error *error) {
    all->sides.independence.centre = lanes_alloc(all->dim + 1);
    all->sides.scaling.tails = calloc(all->dim + 1, sizeof(tail));
    return all->sides.independence.centre && all->sides.scaling.tails ? METRO_OK
                                                                      : fail_memory(error);
}

metro_status ensemble_open(ensemble *all, size_t chains, uint64_t seed, metro_precondition form,
                           metro_error *error) {
    TRY(preconditioner_open(&all->shape, all->ops, form, all->dim, error));
    size_t group_count = (chains + LANES - 1) / LANES;
    all->chains = chains;
    all->seed = seed;
    TRY(check_room(all, group_count, error));
    TRY(open_archive(all, group_count, error));
    TRY(open_side_moves(all, error));
    all->groups = (group *)lanes_alloc(group_count * (sizeof(group) / sizeof(lanes)));
    if (!all->groups)
        return fail_memory(error);
    all->group_count = group_count;
    for (size_t g = 0; g < group_count; g++) {
        group *each = &all->groups[g];
        size_t size = chains - g * LANES < LANES ? chains - g * LANES : LANES;
        each->target = all->target;
        each->ops = all->ops;
        each->shape = &all->shape;
        each->learnt = &all->learnt;
        each->sides = &all->sides;
        each->dim = all->dim;
        each->first_chain = g * LANES;
        each->live = (1U << size) - 1;
        if (!allocate_arrays(all, each))
            return fail_memory(error);
        open_streams(all, each);
        set_first_steps(all, each);
    }
    return METRO_OK;
}

void ensemble_close(ensemble *all) {
    plan_release(all->frozen);
    for (size_t g = 0; g < all->group_count; g++)
        free(all->groups[g].now.log_density);
    free(all->groups);
    for (size_t m = 0; all->moves && m < all->move_count; m++)
        free(all->moves[m].state);
    free(all->moves);
    free(all->sides.independence.centre);
    free(all->sides.scaling.tails);
    preconditioner_close(&all->shape);
    regions_close(&all->regions);
    free(all->jump_memory);
    archive_close(&all->learnt);
    free(all->tried);
}

const char *ensemble_name(const ensemble *all) {
    if (ensemble_has_one_move(all))
        return ensemble_lead(all)->kernel->name;
    for (size_t m = 1; m < all->move_count; m++) {
        if (all->moves[m].kernel != &mh_kernel || all->moves[0].kernel != &mh_kernel)
            return all->mixture ? "mixture" : "cycle";
    }
    return all->moves->kernel->name;
}

bool ensemble_can_be_shaped(const ensemble *all) {
    for (size_t m = 0; m < all->move_count; m++) {
        if (all->moves[m].kernel->preconditioned && all->moves[m].settings.step > 0)
            return false;
    }
    return all->preconditioned;
}

void ensemble_copy_chain(ensemble *all, size_t from, size_t to) {
    const group *source = &all->groups[from / LANES];
    group *chains = &all->groups[to / LANES];
    for (size_t i = 0; i < 1 + all->dim; i++)
        chains->now.log_density[i].at[to % LANES] = source->now.log_density[i].at[from % LANES];
    for (size_t s = 0; s < all->slot_count; s++)
        *ensemble_step(all, to, s) = *ensemble_step(all, from, s);
    chains->known = WITH_DENSITY;
    chains->last_mover = NULL;
}

void ensemble_reshaped(ensemble *all) {
    for (size_t g = 0; g < all->group_count; g++) {
        if (all->groups[g].known == WITH_WHITENED)
            all->groups[g].known = WITH_GRADIENT;
    }
}

metro_status ensemble_evaluate_anew(ensemble *all, metro_error *error) {
    for (group *chains = all->groups; chains < all->groups + all->group_count; chains++) {
        chains->known = all->needs_gradient ? WITH_GRADIENT : WITH_DENSITY;
        chains->last_mover = NULL;
        metro_status status = group_evaluate(chains, &chains->now, chains->known, chains->live);
        if (status)
            return worker_fail(chains->worker, error);
    }
    return METRO_OK;
}

metro_status ensemble_begin_jumps(ensemble *all, bool shapes_by_region, metro_error *error) {
    all->shapes_by_region = shapes_by_region;
    all->jump_memory = lanes_alloc(all->group_count * jump_memory(all->dim));
    return all->jump_memory ? METRO_OK : fail_memory(error);
}

void ensemble_forget_tuning(ensemble *all) {
    for (size_t g = 0; g < all->group_count; g++)
        set_first_steps(all, &all->groups[g]);
    scaling_settings *scaling = &all->sides.scaling;
    *scaling = (scaling_settings){.tails = scaling->tails};
    if (scaling->tails)
        memset(scaling->tails, 0, all->dim * sizeof *scaling->tails);
}

static sampling_plan draft_of(const ensemble *all) {
    return (sampling_plan){.moves = all->moves,
                           .move_count = all->move_count,
                           .mixture = all->mixture,
                           .sides = &all->sides,
                           .shape = &all->shape,
                           .learnt = &all->learnt,
                           .regions = ensemble_jumps(all) ? &all->regions : NULL,
                           .shapes_by_region = all->shapes_by_region};
}

static void change_plan(ensemble *all, const sampling_plan *from, const sampling_plan *to) {
    for (group *chains = all->groups; chains < all->groups + all->group_count; chains++) {
        chains->shape = to->shape;
        chains->learnt = to->learnt;
        chains->sides = to->sides;
        if (chains->last_mover)
            chains->last_mover = to->moves + (chains->last_mover - from->moves);
    }
}

void ensemble_replace(ensemble *all, const ensemble *fresh) {
    for (size_t g = 0; g < all->group_count; g++) {
        const group *from = &all->groups[g];
        group *to = &fresh->groups[g];
        to->normals = from->normals;
        to->uniforms = from->uniforms;
        to->log_uniforms = from->log_uniforms;
        to->shared = from->shared;
        to->transitions = from->transitions;
        to->count = from->count;
    }
    ensemble_close(all);
    *all = *fresh;
    all->measured_passes = all->groups->count.passes;
    const sampling_plan draft = draft_of(all);
    change_plan(all, &draft, &draft);
}

void ensemble_thaw(ensemble *all) {
    if (!all->frozen)
        return;
    sampling_plan draft = draft_of(all);
    change_plan(all, all->frozen, &draft);
    plan_release(all->frozen);
    all->frozen = NULL;
}

metro_status ensemble_freeze(ensemble *all, metro_error *error) {
    sampling_plan draft = draft_of(all);
    ensemble_thaw(all);
    if (!(all->frozen = plan_freeze(&draft, all->groups->steps, all->slot_count)))
        return fail_memory(error);
    change_plan(all, &draft, all->frozen);
    return METRO_OK;
}

metro_status ensemble_iterate(const ensemble *all, group *chains, move_range *made) {
    lanes *memory = all->jump_memory;
    if (memory)
        memory += chains->first_chain / LANES * jump_memory(all->dim);
    if (all->frozen)
        return plan_iterate(all->frozen, chains, memory, made);
    sampling_plan draft = draft_of(all);
    return plan_iterate(&draft, chains, memory, made);
}
