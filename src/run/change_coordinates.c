/* Chooses the chains' coordinates: first by the gain that is foreseen for a map, and then, if
 * warm-up shows that the run will be long, by a pilot in others. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "adapt/coordinates.h"
#include "adapt/pilot.h"
#include "run/run.h"

/* Coordinates that the run is not in. Their worker shares the model's workspace with its first. */
typedef struct alternative {
    coordinate_map *map; /* NULL for the model's own. */
    const metro_target *target;
    worker work;
    double *traced_at;
    map_budget budget;
    tally count;
} alternative;

/* Whoever fixes a step or a preconditioner, or picks a sampler that is defined by the coordinates,
 * means the model's own. */
static bool may_map(const metro_run *run) {
    const metro_options *o = &run->options;
    if (o->as_written || !run->target->make_map || run->temper || o->precondition ||
        run->shape_given || o->warmup == METRO_NO_WARMUP)
        return false;
    for (const move *self = run->all.moves; self < run->all.moves + run->all.move_count; self++) {
        if (!self->kernel->preconditioned || self->kernel->unadjusted || self->settings.step > 0)
            return false;
    }
    return true;
}

static bool has_draws(const metro_run *run) {
    const warmup *warm = &run->warm;
    return warm->has_window && !warm->climbing && run->iterations >= warm->origin + LEAST_APART;
}

static bool knows_other_regions(const metro_run *run) {
    return run->all.regions.count > 1 || run->warm.origin > run->warm.plan.first_iteration;
}

static metro_status points_of(metro_run *run, size_t index, model_points *at, metro_error *error) {
    worker *work = &run->workers->lent;
    return model_points_of(run, &run->all.groups[index], work, at) ? worker_fail(work, error)
                                                                   : METRO_OK;
}

static alternative no_map(const metro_run *run) {
    const worker *first = &run->workers->lent;
    return (alternative){.target = run->target,
                         .work = {model_workspace_of(run, first), .x = first->x}};
}

static map_budget budget_of(double cost) {
    return (map_budget){fmin(cost, MOST_MAP_COST), fmin(cost, MOST_MAP_COST)};
}

static void close_alternative(const alternative *other) {
    if (other->map && other->work.workspace)
        other->map->methods->unwrap(other->work.workspace);
    metro_target_free((metro_target *)other->map);
    free(other->traced_at);
}

/* Makes the best map that the budget allows, if there is any. */
static metro_status open_map(metro_run *run, alternative *other, metro_error *error) {
    model_points at;
    if (!(other->traced_at = calloc(run->all.dim, sizeof(double))))
        return fail_memory(error);
    TRY(points_of(run, 0, &at, error));
    lane_get(at.x, 0, run->all.dim, other->traced_at);
    TRY(run->target->make_map(run->target, other->traced_at, other->budget, &other->map, error));
    if (!other->map)
        return METRO_OK;
    other->target = &other->map->target;
    other->work.workspace = other->map->methods->wrap(other->map, other->work.workspace);
    return other->work.workspace ? METRO_OK : fail_memory(error);
}

/* The first set is the chains' present points, and the others reach back through the window. */
static metro_status gather_points(metro_run *run, size_t sets, lanes *points, metro_error *error) {
    const history *past = &run->warm.past;
    const size_t dim = run->all.dim, chains = run->all.chains < LANES ? run->all.chains : LANES;
    for (size_t n = 0; n < sets; n++) {
        lanes *x = points + n * dim;
        FOR_LANES (k) {
            const size_t turn = n * LANES + (size_t)k, back = turn / chains * chains;
            const lanes *from =
                sets == 1
                    ? run->all.groups->now.x
                    : history_at(past, 0, past->length - 1 - back * past->length / (sets * LANES)) +
                          SNAPSHOT_X;
            for (size_t i = 0; i < dim; i++)
                x[i].at[k] = from[i].at[turn % chains];
        }
        mapped_points at;
        if (run->map && !run->map->methods->to_model(run->workers->lent.workspace, x, &at))
            return fail_memory(error);
        if (run->map)
            memcpy(x, at.x, dim * sizeof *x);
    }
    return METRO_OK;
}

static metro_status fit_map(metro_run *run, alternative *other, map_use use, double *gain,
                            metro_error *error) {
    const size_t sets = other->map->needs_draws ? DRAW_SETS : 1;
    *gain = 0;
    if (other->map->needs_draws && !has_draws(run))
        return METRO_OK;
    lanes *points = lanes_alloc(sets * run->all.dim);
    metro_status status = points ? gather_points(run, sets, points, error) : fail_memory(error);
    const map_request request = {points, sets, ~run->all.seed, use};
    if (!status)
        status = coordinates_fit(other->map, &other->work, request, &other->count, gain, error);
    free(points);
    return status;
}

/* Random starts are taken as they are, to be starts in the new coordinates. Any other point, or one
 * that is not valid there, stays at its place in the model's. */
static metro_status place_group(alternative *other, const lanes *model_x, group *chains,
                                point_extent extent, lane_set kept, bool *is_valid) {
    const size_t dim = chains->dim, checked = extent == WITH_DENSITY ? 1 : 1 + 2 * dim;
    mapped_points at;
    chains->worker = &other->work;
    chains->ops->copy_where(dim, ALL_LANES, model_x, chains->now.x);
    for (int attempt = 0; attempt < 2; attempt++) {
        if (kept && other->map) {
            if (!other->map->methods->from_model(other->work.workspace, model_x, &at))
                return fail_memory(&other->work.error);
            chains->ops->copy_where(dim, kept, at.x, chains->now.x);
        }
        TRY(group_evaluate(chains, &chains->now, chains->known = extent, chains->live));
        if (!(kept = chains->live & ~chains->ops->finite(checked, chains->now.log_density)))
            break;
    }
    *is_valid &= !kept;
    return METRO_OK;
}

/* Opens an ensemble that stands where the run's first chains do. */
static metro_status open_chains(metro_run *run, alternative *other, ensemble *fresh, size_t chains,
                                uint64_t seed, bool *is_valid, metro_error *error) {
    const lane_set kept = run->has_chosen_starts || run->iterations ? ALL_LANES : 0;
    TRY(run_open_other_chains(run, other->target, fresh, chains, seed, error));
    for (size_t g = 0; *is_valid && g < fresh->group_count; g++) {
        model_points at;
        TRY(points_of(run, g, &at, error));
        if (place_group(other, at.x, &fresh->groups[g],
                        fresh->needs_gradient ? WITH_GRADIENT : WITH_DENSITY, kept, is_valid))
            return worker_fail(&other->work, error);
    }
    return METRO_OK;
}

/* The other workers will be equipped again when threads next start. */
static void hand_over_workers(metro_run *run, alternative *other) {
    pool_stop(run->clock.pool);
    run->clock.pool = NULL;
    for (run_worker *hand = run->workers + 1; hand < run->workers + run->worker_count; hand++) {
        if (hand->lent.workspace)
            run->all.target->methods->close(hand->lent.workspace);
        hand->lent.workspace = NULL;
    }
    if (run->map)
        run->map->methods->unwrap(run->workers->lent.workspace);
    run->workers->lent.workspace = other->work.workspace;
}

/* The regions that the chains have been to are worth a look in the new coordinates too. */
static metro_status mark_regions(metro_run *run, alternative *other, metro_error *error) {
    worker *work = &run->workers->lent;
    FOR_REGIONS (part, &run->all.regions) {
        mapped_points in_model = {.x = part->centre}, at;
        if ((run->map && !run->map->methods->to_model(work->workspace, part->centre, &in_model)) ||
            !other->map->methods->from_model(other->work.workspace, in_model.x, &at))
            return fail_memory(error);
        lane_get(at.x, 0, run->all.dim, work->x);
        other->map->methods->add_mode(other->map, work->x);
    }
    return METRO_OK;
}

/* Warm-up begins again. `other` is left with the run's former map, for freeing. */
static metro_status adopt(metro_run *run, alternative *other, metro_error *error) {
    ensemble fresh = {0};
    bool is_valid = true;
    TRY(other->map && knows_other_regions(run) ? mark_regions(run, other, error) : METRO_OK);
    metro_status status =
        open_chains(run, other, &fresh, run->all.chains, run->all.seed, &is_valid, error);
    if (status || !is_valid) {
        ensemble_close(&fresh);
        return status;
    }
    hand_over_workers(run, other);
    warmup_close(&run->warm);
    ensemble_replace(&run->all, &fresh);
    for (size_t g = 0; g < run->all.group_count; g++)
        run->all.groups[g].worker = &run->workers->lent;
    const alternative former = {run->map, .traced_at = run->traced_at, .count = other->count};
    run->map = other->map;
    run->traced_at = other->traced_at;
    free(run->log_jacobians);
    run->log_jacobians = NULL;
    run->jacobian_room = 0;
    run->coordinates.budget = other->budget;
    run->coordinates.changes++;
    run->clock.slice = 0;
    *other = former;
    trace_forget(&run->path);
    return run_set_out(run, error);
}

/* A part of the block that gains much shows that the rest is likely to have a neck too. */
static metro_status widen_map(metro_run *run, alternative *other, double gain, metro_error *error) {
    alternative wider = no_map(run);
    wider.budget = budget_of(GAIN_FOR_NECK * gain * step_work(other->target));
    if (wider.budget.any < 2 * other->budget.any)
        return METRO_OK;
    wider.count = other->count;
    metro_status status = open_map(run, &wider, error);
    gain = 0;
    if (!status && wider.map && wider.map->block_size > other->map->block_size)
        status = fit_map(run, &wider, MAP_IF_OF_USE, &gain, error);
    other->count = wider.count;
    if (gain > 1) {
        close_alternative(other);
        *other = wider;
    } else
        close_alternative(&wider);
    return status;
}

static metro_status forecast(metro_run *run, alternative *other, map_budget budget, double *gain,
                             metro_error *error) {
    const tally count = other->count;
    close_alternative(other);
    *other = no_map(run);
    other->budget = budget;
    other->count = count;
    TRY(open_map(run, other, error));
    run->coordinates.awaits_draws = other->map && other->map->needs_draws && !has_draws(run);
    *gain = 0;
    return other->map ? fit_map(run, other, MAP_IF_IT_PAYS, gain, error) : METRO_OK;
}

/* An exact marginal is the surest way to the modes of the scales, so it may cost more. */
static metro_status choose_by_forecast(metro_run *run, alternative *other, metro_error *error) {
    const map_budget usual =
        budget_of(fmax(FIRST_MAP_COST * step_work(run->target), SLIGHT_MAP_COST));
    double gain;
    TRY(forecast(run, other, (map_budget){usual.any, fmax(usual.any, EXACT_MAP_COST)}, &gain,
                 error));
    if (other->map && other->map->is_dear && !(gain > 1))
        TRY(forecast(run, other, usual, &gain, error));
    if (!other->map || !(gain > 1))
        return METRO_OK;
    TRY(other->map->is_partial ? widen_map(run, other, gain, error) : METRO_OK);
    return cutoff_is_due() ? METRO_OK : adopt(run, other, error);
}

static double run_work_ahead(const metro_run *run) {
    const uint64_t passes = run->all.groups->count.passes - run->coordinates.first_pass;
    return work_ahead(&run->warm, run->all.chains, (double)passes * step_work(run->all.target));
}

static metro_status run_pilot(metro_run *run, alternative *other, double most_work, double *work,
                              metro_error *error) {
    ensemble pilot = {0};
    bool is_valid = true;
    const size_t chains = run->all.chains;
    metro_status status = open_chains(run, other, &pilot, chains < LANES ? chains : LANES,
                                      ~run->all.seed, &is_valid, error);
    if (!status && is_valid)
        status = pilot_run(&pilot, run->warm.plan, chains, most_work, work, error);
    if (pilot.groups) {
        other->count.densities += pilot.groups->count.densities;
        other->count.gradients += pilot.groups->count.gradients;
    }
    ensemble_close(&pilot);
    return status;
}

/* An exact map that is cheap cannot be bettered. Without a map, a pilot would look good by missing
 * a neck or a mode. */
static bool may_leave_map(const metro_run *run) {
    const coordinate_map *map = run->map;
    return map && map->mode_count < 2 && !map->hides_neck && !knows_other_regions(run) &&
           (map->has_stand_in || step_work(&map->target) > LEAVING_MARGIN * step_work(run->target));
}

static metro_status choose_by_pilot(metro_run *run, alternative *other, metro_error *error) {
    const double ahead = run_work_ahead(run);
    double work = INFINITY, gain = INFINITY;
    other->budget = budget_of(ahead / PILOT_STEPS_AHEAD);
    if (!run->map || (run->map->is_partial && other->budget.any > run->coordinates.budget.any))
        TRY(open_map(run, other, error));
    if (other->map && run->map && other->map->block_size <= run->map->block_size) {
        close_alternative(other);
        *other = no_map(run);
    }
    double most_work = ahead / (other->map ? 1 : LEAVING_MARGIN);
    const double least_work = PILOT_STEPS_AHEAD * step_work(other->target);
    if (other->map && least_work > most_work)
        run->coordinates.pilot_due = least_work;
    if ((!other->map && !may_leave_map(run)) || least_work > most_work)
        return METRO_OK;
    TRY(other->map ? fit_map(run, other, MAP_IF_OF_USE, &gain, error) : METRO_OK);
    if (other->map && other->map->hides_neck && !run->map)
        most_work *= GAIN_FOR_NECK;
    if (gain > 1 && other->map && !run->map && !other->map->is_partial &&
        other->map->mode_count > 1)
        return cutoff_is_due() ? METRO_OK
                               : adopt(run, other, error); /* A pilot would not settle. */
    TRY(gain > 1 ? run_pilot(run, other, PILOT_SHARE * most_work, &work, error) : METRO_OK);
    return work < most_work && !cutoff_is_due() ? adopt(run, other, error) : METRO_OK;
}

metro_status coordinates_choose(metro_run *run, metro_error *error) {
    coordinate_choice *choice = &run->coordinates;
    const coordinate_choice former = *choice;
    const coordinate_map *before = run->map;
    const bool by_forecast = !run->iterations || choice->awaits_draws;
    const double ahead = by_forecast ? 0 : run_work_ahead(run);
    alternative other = no_map(run);
    metro_status status = METRO_OK;
    choice->pilot_due = PILOT_GROWTH * ahead;
    if (may_map(run))
        status = (by_forecast ? choose_by_forecast : choose_by_pilot)(run, &other, error);
    const bool has_changed = run->map != before;
    close_alternative(&other);
    if (!has_changed && cutoff_is_due()) {
        *choice = former;
        return status;
    }
    run->all.groups->count.densities += other.count.densities;
    run->all.groups->count.gradients += other.count.gradients;
    choice->is_made = true;
    choice->first_pass = has_changed ? run->all.groups->count.passes : choice->first_pass;
    choice->pilot_due = fmax(has_changed ? 0 : choice->pilot_due, usual_work(run->all.target));
    return status;
}

void coordinates_review(metro_run *run) {
    const warmup *warm = &run->warm;
    coordinate_choice *choice = &run->coordinates;
    const bool has_room =
        !warm->plan.length || run->iterations < warm->plan.length / VISITS_IN_FIXED;
    if (!may_map(run) || !has_room || choice->changes == MOST_COORDINATE_CHANGES ||
        warm->ran_away || warm->stage >= WARMUP_PROBATION)
        return;
    if (choice->awaits_draws ? has_draws(run) : run_work_ahead(run) > choice->pilot_due)
        choice->is_made = false;
}
