#include "adapt/map/fitter.h"

#include "base/cutoff.h"

metro_status fitter_convert(const map_fitter *f, const lanes *x, bool is_inverse,
                            mapped_points *out) {
    const map_methods *methods = f->map->methods;
    return (is_inverse ? methods->from_model : methods->to_model)(f->workspace, x, out)
               ? METRO_OK
               : fail_memory(&f->g->worker->error);
}

metro_status fitter_fit(const map_fitter *f, const lanes *model_x, double weight) {
    return f->map->methods->fit(f->map, model_x, weight) ? METRO_OK
                                                         : fail_memory(&f->g->worker->error);
}

void fitter_go_to_mode(const map_fitter *f) {
    for (size_t i = 0; i < f->dim; i++)
        f->g->now.x[i] = lanes_of(f->mode[i]);
}

static metro_status evaluate_now(const map_fitter *f) {
    return group_evaluate(f->g, &f->g->now, WITH_GRADIENT, ALL_LANES);
}

metro_status fitter_ask_model(const map_fitter *f, lanes *log_density) {
    f->g->count.gradients += LANES;
    f->g->count.densities += LANES;
    return f->map->model->methods->evaluate(f->map->methods->model_workspace(f->workspace),
                                            f->points, ALL_LANES, log_density, f->g->next.gradient,
                                            &f->g->worker->error);
}

lane_set fitter_valid_lanes(const map_fitter *f) {
    return f->g->ops->finite(1 + 2 * f->dim, f->g->now.log_density);
}

metro_status fitter_find_mode(map_fitter *f, int rounds) {
    mapped_points at;
    TRY(evaluate_now(f));
    climb_plan plan = {fitter_valid_lanes(f), rounds, MAP_CLIMB_GAIN, .is_free = f->is_free,
                       .longest_step = f->longest_step};
    TRY(rounds ? climb_to_modes(f->g, plan, &(lane_set){0}) : METRO_OK);
    TRY(fitter_convert(f, f->g->now.x, false, &at));
    int best = highest_lane(f->g->now.log_density, fitter_valid_lanes(f) & ~at.singular);
    if (!(f->is_valid = best >= 0 && !cutoff_is_due()))
        return METRO_OK;
    f->peak = f->g->now.log_density->at[best];
    lane_get(f->g->now.x, best, f->dim, f->mode);
    lane_get(f->g->now.gradient, best, f->dim, f->gradient);
    lane_get(at.x, best, f->dim, f->block);
    lane_get(at.scales, best, f->map->block_size, f->scales);
    return METRO_OK;
}

size_t fitter_probe_count(const map_fitter *f, size_t most) {
    return f->map->mover_count < most ? f->map->mover_count : most;
}

int fitter_probed_mover(const map_fitter *f, size_t n, size_t most) {
    return f->map
        ->movers[n ? n * (f->map->mover_count - 1) / (fitter_probe_count(f, most) - 1) : 0];
}

metro_status fitter_move_along(const map_fitter *f, int mover, const lanes *offsets) {
    fitter_go_to_mode(f);
    FOR_LANES (k)
        f->g->now.x[mover].at[k] += offsets->at[k];
    return evaluate_now(f);
}
