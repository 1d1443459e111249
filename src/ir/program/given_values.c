/* Turns the values that a user gives for some parameters into coordinates. A given value may have
 * bounds that depend on parameters that are not given, whose coordinates then move until it fits.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/try.h"
#include "ir/program/host.h"

/* A search takes steps of 1, 4, 1/4, 16 and so on, and goes on with a size for as long as it gains.
 */
enum { STEP_SIZES = 21, MOST_SWEEPS = 200 };

/* How far the declarations got, and by how much the bounds of the one at hand are missed. */
typedef struct progress {
    double declaration, excess;
    bool fits;
} progress;

typedef struct search {
    workspace *w;
    size_t dim;
    double *x, *output, *saved;
    progress best;
    metro_error *error;
} search;

static metro_status check_parameter_names(const array_program *ir, const metro_data *values,
                                          metro_error *error) {
    for (size_t k = 0; k < data_count(values); k++) {
        const char *name = data_at(values, k)->name;
        bool is_known = false;
        for (int d = 0; d < ir->declarations.count; d++)
            is_known |= ir->declarations.at[d].role == ROLE_PARAMETER &&
                        strcmp(ir->declarations.at[d].name, name) == 0;
        if (!is_known)
            return fail(error, METRO_ERROR_DATA,
                        "'%s' is given a value, but is not a parameter of the model", name);
    }
    return METRO_OK;
}

static metro_status run_at_point(search *s, bool *is_rejected) {
    s->w->frame.point = s->x;
    s->w->frame.result = s->output;
    memcpy(s->output + GIVEN_COORDINATES, s->x, s->dim * sizeof *s->x);
    return run_scalar(s->w, ENTRY_UNCONSTRAIN, is_rejected, s->error);
}

static metro_status measure(search *s, progress *found) {
    bool is_rejected = false;
    TRY(run_at_point(s, &is_rejected));
    double excess = s->output[GIVEN_EXCESS];
    *found =
        (progress){s->output[GIVEN_DECLARATION], isnan(excess) ? INFINITY : excess, !is_rejected};
    return METRO_OK;
}

static bool is_better(progress a, progress b) {
    if (a.fits || b.fits)
        return !b.fits;
    return a.declaration != b.declaration ? a.declaration > b.declaration : a.excess < b.excess;
}

/* Whether a step in these coordinates changes anything. Their steps differ, so as not to cancel. */
static metro_status find_effect(search *s, size_t first, size_t end, double step, bool *matters) {
    const size_t bytes = (end - first) * sizeof *s->x;
    progress found;
    memcpy(s->saved, s->x + first, bytes);
    for (size_t i = first; i < end; i++)
        s->x[i] += step * (1 + sin((double)i) / 2);
    TRY(measure(s, &found));
    memcpy(s->x + first, s->saved, bytes);
    *matters = is_better(found, s->best) || is_better(s->best, found);
    return METRO_OK;
}

/* The step doubles for as long as it gains. */
static metro_status move_coordinate(search *s, size_t i, double step) {
    for (int doublings = 0; !s->best.fits; doublings++) {
        const double before = s->x[i];
        progress found;
        s->x[i] += ldexp(step, doublings);
        TRY(measure(s, &found));
        if (!isfinite(s->x[i]) || !is_better(found, s->best)) {
            s->x[i] = before;
            break;
        }
        s->best = found;
    }
    return METRO_OK;
}

/* Bisects, so that coordinates on which no bound depends cost little, and stay as they are. */
static metro_status sweep(search *s, size_t first, size_t end, double step) {
    bool matters = false;
    if (s->best.fits || first == end)
        return METRO_OK;
    if (end - first == 1)
        return move_coordinate(s, first, step);
    TRY(find_effect(s, first, end, step, &matters));
    if (!matters)
        return METRO_OK;
    TRY(sweep(s, first, first + (end - first) / 2, step));
    return sweep(s, first + (end - first) / 2, end, step);
}

static metro_status make_room_for_given(search *s) {
    for (int sweeps = 0, size = 0; !s->best.fits && sweeps < MOST_SWEEPS && size < STEP_SIZES;
         sweeps++) {
        const progress before = s->best;
        double step = ldexp(1, size % 2 ? size + 1 : -size);
        TRY(sweep(s, 0, s->dim, step));
        TRY(sweep(s, 0, s->dim, -step));
        size += !is_better(s->best, before);
    }
    return METRO_OK;
}

static bool has_finite_coordinates(const search *s) {
    for (size_t i = 0; i < s->dim; i++) {
        if (!isfinite(s->output[GIVEN_COORDINATES + i]))
            return false;
    }
    return true;
}

/* A bad value's owner is found by giving one more declaration at a time. */
static metro_status refuse_edge(search *s, const array_program *ir) {
    int *culprit = &s->w->last_given;
    for (*culprit = 0; *culprit + 1 < ir->declarations.count; ++*culprit) {
        bool is_rejected = false;
        TRY(run_at_point(s, &is_rejected));
        if (!has_finite_coordinates(s))
            break;
    }
    return fail(s->error, METRO_ERROR_DATA,
                "a value that is given for '%s' is not finite, or lies on the edge of its range",
                ir->declarations.at[*culprit].name);
}

/* A value that cannot fit is named by the rejection at the point that came nearest. */
static metro_status place_given(search *s, const array_program *ir) {
    s->w->last_given = ir->declarations.count;
    TRY(measure(s, &s->best));
    if (!s->best.fits) {
        TRY(make_room_for_given(s));
        TRY(run_at_point(s, NULL));
    }
    if (!has_finite_coordinates(s))
        return refuse_edge(s, ir);
    memcpy(s->x, s->output + GIVEN_COORDINATES, s->dim * sizeof *s->x);
    return METRO_OK;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the search writes to x. */
metro_status unconstrain_given(void *space, const metro_data *values, double *x,
                               metro_error *error) {
    workspace *w = space;
    const array_program *ir = program_ir(w->model->program);
    search s = {.w = w, .dim = w->model->base.dim, .x = x, .saved = w->point, .error = error};
    TRY(check_parameter_names(ir, values, error));
    if (!x)
        return METRO_OK;
    w->values = values;
    s.output = calloc(GIVEN_COORDINATES + s.dim, sizeof *s.output);
    metro_status status = s.output ? place_given(&s, ir) : fail_memory(error);
    free(s.output);
    return status;
}
