/* The model's own code gives the density and its gradient, and the map is applied around that. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/policy.h"
#include "ir/gaussian/map.h"
#include "lanes/ops.h"

/* One group's arrays, which follow it in memory. */
typedef struct map_arrays {
    lanes shares[2]; /* Of the two stand-ins. */
    struct map_arrays *next;
    lanes *x, *values, *state_values, *border_values, *adjoints;
    factor_arrays factor;
} map_arrays;

typedef struct map_workspace {
    const gaussian_map *map;
    const target_methods *model;
    void *inner;
    const circuit_ops *circuits;
    const factor_ops *factors;
    lane_set lost, overflowed; /* In the latest evaluation. */
    map_arrays *spare; /* Under run_together, several groups are in mid-evaluation at once. */
} map_workspace;

static lanes *carve(lanes **next, size_t count) {
    *next += count;
    return *next - count;
}

static map_arrays *take_arrays(map_workspace *w) {
    map_arrays *a = w->spare;
    if (a) {
        w->spare = a->next;
        return a;
    }
    const gaussian_map *map = w->map;
    const size_t dim = map->base.target.dim, gates = (size_t)map->weights.gate_count;
    const size_t places = pattern_place_count(&map->pattern), size = (size_t)map->pattern.size;
    const size_t states = gates_of_either(&map->states.to_innovations, &map->states.to_states);
    const size_t border = gates_of_either(&map->border.from_noise, &map->border.from_sums);
    lanes *next = lanes_alloc(sizeof *a / sizeof(lanes) + dim + MOST_LONG_SUMS +
                              2 * (gates + states + border + places + size));
    if (!next)
        return NULL;
    a = (map_arrays *)carve(&next, sizeof *a / sizeof(lanes));
    a->x = carve(&next, dim);
    a->values = carve(&next, gates);
    a->state_values = carve(&next, states);
    a->border_values = carve(&next, border);
    a->adjoints = carve(&next, gates + states + border);
    a->factor.noise = carve(&next, MOST_LONG_SUMS);
    a->factor.places = carve(&next, places);
    a->factor.adjoints = carve(&next, places);
    a->factor.scales = carve(&next, size);
    a->factor.block = next;
    return a;
}

static void give_back(map_workspace *w, map_arrays *a) {
    a->next = w->spare;
    w->spare = a;
}

static border_work border_work_of(const map_workspace *w, const map_arrays *a) {
    return (border_work){w->circuits, a->border_values, a->adjoints};
}

/* t is the same in both sets of coordinates, so x may be in either. */
static void assemble_at(const map_workspace *w, map_arrays *a, const lanes *x) {
    const gaussian_map *map = w->map;
    const map_switch *aside = &map->quadratic.aside;
    a->shares[0] = ONES;
    for (int k = 0; aside->steepness != 0 && k < LANES; k++) {
        const double logit = aside->steepness * (x[aside->coordinate].at[k] - aside->middle);
        a->shares[0].at[k] = 1 / (1 + exp(logit));
        a->shares[1].at[k] = 1 / (1 + exp(-logit));
    }
    w->circuits->forward(&map->weights, x, a->values);
    memset(a->factor.places, 0, pattern_place_count(&map->pattern) * sizeof(lanes));
    w->factors->assemble(&map->entries, a->shares, a->values, a->factor);
    if (aside->steepness != 0)
        w->factors->assemble(&map->aside_entries, a->shares + 1, a->values, a->factor);
}

static void assemble_back(const map_workspace *w, const map_arrays *a, lanes *gradient) {
    const gaussian_map *map = w->map;
    const map_switch *aside = &map->quadratic.aside;
    lanes slopes[2] = {0};
    memset(a->adjoints, 0, (size_t)map->weights.gate_count * sizeof(lanes));
    w->factors->assemble_back(&map->entries, a->shares, a->values, a->factor, a->adjoints,
                              aside->steepness != 0 ? slopes : NULL);
    if (aside->steepness != 0) {
        w->factors->assemble_back(&map->aside_entries, a->shares + 1, a->values, a->factor,
                                  a->adjoints, slopes + 1);
        FOR_LANES (k)
            gradient[aside->coordinate].at[k] += aside->steepness * a->shares[0].at[k] *
                                                 a->shares[1].at[k] *
                                                 (slopes[1].at[k] - slopes[0].at[k]);
    }
    w->circuits->backward(&map->weights, a->values, a->adjoints, gradient);
}

static mapped_points factorise(const map_workspace *w, const map_arrays *a) {
    mapped_points out = {a->x, .scales = a->factor.scales};
    out.singular = w->factors->factorise(&w->map->pattern, a->factor, &out.log_jacobian);
    return out;
}

static mapped_points apply_map(const map_workspace *w, map_arrays *a, const lanes *x) {
    const gaussian_map *map = w->map;
    for (size_t k = 0; k < map->base.target.dim - map->base.block_size; k++)
        a->x[map->others[k]] = x[map->others[k]];
    assemble_at(w, a, x);
    mapped_points out = factorise(w, a);
    if (map->border.sum_count) {
        w->factors->find_noise(&map->pattern, a->factor, x);
        border_to_model(&map->border, &map->pattern, a->factor, border_work_of(w, a),
                        &out.log_jacobian);
        FOR_LANES (k)
            out.singular |= (lane_set)!isfinite(out.log_jacobian.at[k]) << k;
    }
    out.singular |= w->factors->to_model(&map->pattern, a->factor, x, a->x);
    states_to_innovations(&map->states, w->circuits, a->x, a->state_values, &out.log_jacobian);
    return out;
}

static mapped_points apply_inverse(const map_workspace *w, map_arrays *a, const lanes *model_x) {
    const gaussian_map *map = w->map;
    memcpy(a->x, model_x, map->base.target.dim * sizeof *model_x);
    states_from_innovations(&map->states, w->circuits, a->x, a->state_values);
    assemble_at(w, a, model_x);
    if (map->border.sum_count)
        w->factors->find_sums(&map->pattern, a->factor, a->x);
    const mapped_points out = factorise(w, a);
    if (map->border.sum_count)
        border_from_model(&map->border, &map->pattern, a->factor, border_work_of(w, a));
    w->factors->from_model(&map->pattern, a->factor, a->x, a->x);
    return out;
}

static bool convert(map_workspace *w, const lanes *x, bool is_inverse, mapped_points *out) {
    map_arrays *a = take_arrays(w);
    if (!a)
        return false;
    *out = is_inverse ? apply_inverse(w, a, x) : apply_map(w, a, x);
    give_back(w, a);
    return true;
}

static bool to_model(void *space, const lanes *x, mapped_points *out) {
    return convert(space, x, false, out);
}

static bool from_model(void *space, const lanes *model_x, mapped_points *out) {
    return convert(space, model_x, true, out);
}

static void pull_back(const map_workspace *w, const map_arrays *a, const lanes *x,
                      lanes *gradient) {
    states_pull_back(&w->map->states, w->circuits, a->state_values, a->adjoints, gradient);
    w->factors->solve_back(&w->map->pattern, a->factor, gradient);
    if (w->map->border.sum_count)
        border_pull_back(&w->map->border, &w->map->pattern, a->factor, border_work_of(w, a));
    w->factors->factorise_back(&w->map->pattern, a->factor, x, gradient);
    assemble_back(w, a, gradient);
}

/* Where the map fails, the model is still asked, since it may rule the point out. */
static metro_status evaluate(void *space, const lanes *x, lane_set wanted, lanes *log_density,
                             lanes *gradient, metro_error *error) {
    map_workspace *w = space;
    map_arrays *a = take_arrays(w);
    if (!a)
        return fail_memory(error);
    mapped_points at = apply_map(w, a, x);
    lane_set lost = at.singular;
    metro_status status = w->model->evaluate(w->inner, a->x, wanted, log_density, gradient, error);
    FOR_LANES (k) {
        if (log_density->at[k] == -INFINITY)
            lost &= ~(1U << k);
        else
            log_density->at[k] += lane_in(lost, k) ? NAN : at.log_jacobian.at[k];
    }
    w->lost = lost;
    w->overflowed = 0;
    for (int k = 0; lost && k < w->map->pattern.block_size; k++) {
        FOR_LANES_IN (lane, lost)
            w->overflowed |= (lane_set)(at.scales[k].at[lane] == 0) << lane;
    }
    if (gradient && !status)
        pull_back(w, a, x, gradient);
    give_back(w, a);
    return status;
}

static metro_status write_columns(void *space, const double *x, stream *random, double *columns,
                                  metro_error *error) {
    map_workspace *w = space;
    const size_t dim = w->map->base.target.dim;
    lanes *spread = lanes_alloc(dim);
    mapped_points at;
    for (size_t i = 0; spread && i < dim; i++)
        spread[i] = lanes_of(x[i]);
    if (!spread || !to_model(w, spread, &at)) {
        free(spread);
        return fail_memory(error);
    }
    double *model_x = (double *)spread;
    lane_get(at.x, 0, dim, model_x);
    metro_status status = w->model->write(w->inner, model_x, random, columns, error);
    free(spread);
    return status;
}

static void set_tentative(void *space, bool tentative) {
    const map_workspace *w = space;
    w->model->set_tentative(w->inner, tentative);
}

static void use_threads(void *space, size_t most) {
    const map_workspace *w = space;
    w->model->use_threads(w->inner, most);
}

static void rest(void *space) {
    const map_workspace *w = space;
    if (w->model->rest)
        w->model->rest(w->inner);
}

static bool run_together(void *space, pool_task *task, void *context, size_t count) {
    const map_workspace *w = space;
    return w->model->run_together && w->model->run_together(w->inner, task, context, count);
}

static bool explain(void *space, int lane, metro_error *reason) {
    const map_workspace *w = space;
    if (lane_in(w->overflowed, lane))
        return fail(reason, METRO_ERROR_SAMPLING,
                    "a scale sinks to 0 without limit, so the posterior may be improper; give it a "
                    "prior that keeps it from 0. A normal density of effects that sum to zero also "
                    "needs target += log(scale)");
    if (lane_in(w->lost, lane))
        return fail(reason, METRO_ERROR_SAMPLING,
                    "a scale is so small that its effects are lost in rounding; give it a prior "
                    "that keeps it from 0, or non-centre them");
    return w->model->explain(w->inner, lane, reason);
}

static double write_cost(void *space) {
    const map_workspace *w = space;
    return w->model->write_cost(w->inner);
}

static void *wrap(const coordinate_map *map, void *inner) {
    map_workspace *w = malloc(sizeof *w);
    if (!w)
        return NULL;
    *w = (map_workspace){(const gaussian_map *)map, map->model->methods, inner,
                         SIMD_PICK(circuit_op_table, map->target.level),
                         .factors = SIMD_PICK(factor_op_table, map->target.level)};
    if ((w->spare = take_arrays(w)))
        return w;
    free(w);
    return NULL;
}

static void *model_workspace(void *space) {
    return ((map_workspace *)space)->inner;
}

static void *unwrap(void *space) {
    map_workspace *w = space;
    void *inner = w->inner;
    while (w->spare)
        free(take_arrays(w));
    free(w);
    return inner;
}

static void *open_workspace(const metro_target *target, metro_error *error) {
    const coordinate_map *map = (const coordinate_map *)target;
    void *inner = map->model->methods->open(map->model, error);
    void *w = inner ? wrap(map, inner) : NULL;
    if (inner && !w) {
        map->model->methods->close(inner);
        fail_memory(error);
    }
    return w;
}

static void close_workspace(void *space) {
    const target_methods *model = ((map_workspace *)space)->model;
    model->close(unwrap(space));
}

static void destroy(metro_target *target) {
    gaussian_map *map = (gaussian_map *)target;
    stand_in_freeze(&map->base);
    arena_free(&map->kept);
    free(map);
}

static void mark_next_mode(gaussian_map *map) {
    metro_target *target = &map->base.target;
    map->landmarks[target->landmark_count++] =
        (landmark){0, target->dim, map->modes + map->base.mode_count++ * target->dim, 1};
}

static void add_mode(coordinate_map *base, const double *x) {
    gaussian_map *map = (gaussian_map *)base;
    if (map->base.mode_count == MOST_MODES)
        return;
    memcpy(map->modes + map->base.mode_count * base->target.dim, x, base->target.dim * sizeof *x);
    mark_next_mode(map);
}

static void serialise_map(serialiser *c, coordinate_map *base) {
    gaussian_map *map = (gaussian_map *)base;
    const size_t modes = serialise_number(c, map->base.mode_count, MOST_MODES);
    SERIALISE_ARRAY(c, map->modes, modes * base->target.dim);
    while (map->base.mode_count < modes)
        mark_next_mode(map);
    base->hides_neck = serialise_number(c, base->hides_neck, 1);
    base->misfits_tail = serialise_number(c, base->misfits_tail, 1);
    stand_in_serialise(c, base);
}

/* Values from the data say nothing of z. */
static void keep_landmarks(gaussian_map *map) {
    const metro_target *model = map->base.model;
    landmark *kept = map->landmarks =
        ARENA_ARRAY(&map->kept, landmark, model->landmark_count + MOST_MODES);
    map->modes = ARENA_ARRAY(&map->kept, double, MOST_MODES * model->dim);
    map->base.target.landmarks = kept;
    for (size_t k = 0; k < model->landmark_count; k++) {
        if (!map->base.is_mapped[model->landmarks[k].first])
            kept[map->base.target.landmark_count++] = model->landmarks[k];
    }
}

void mapped_target_open(gaussian_map *map, double added_cost) {
    static const target_methods as_target = {.destroy = destroy,
                                             .open = open_workspace,
                                             .close = close_workspace,
                                             .evaluate = evaluate,
                                             .set_tentative = set_tentative,
                                             .use_threads = use_threads,
                                             .rest = rest,
                                             .run_together = run_together,
                                             .explain = explain,
                                             .write = write_columns,
                                             .write_cost = write_cost};
    static const map_methods as_map = {wrap,
                                       unwrap,
                                       model_workspace,
                                       to_model,
                                       from_model,
                                       stand_in_fit,
                                       stand_in_set_aside,
                                       add_mode,
                                       stand_in_freeze,
                                       serialise_map};
    const metro_target *model = map->base.model;
    map->base.methods = &as_map;
    map->base.target = (metro_target){
        .methods = &as_target,
        .level = model->level,
        .dim = model->dim,
        .has_gradient = true,
        .thread_safe = model->thread_safe,
        .column_count = model->column_count,
        .parameter_column_count = model->parameter_column_count,
        .column_names = model->column_names,
        .is_whitened = map->base.needs_draws ? NULL : map->base.is_mapped,
        .laplace_error = map->base.has_stand_in * LAPLACE_ERROR_EACH * (double)map->base.block_size,
        .cost = model->cost + added_cost};
    keep_landmarks(map);
}
