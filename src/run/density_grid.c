/* The points are u = centre + reach tan(angle) on the unconstrained scale, at even angles. Half of
 * them lie among the draws, and the rest reach far enough out to weigh a Cauchy's tails. */
#include "run/density_grid.h"

#include <math.h>
#include <string.h>

#include "run/run.h"

enum { BISECTIONS = 64 };
static const double MOST_AT_AN_END = 0.01;
static const double NUDGE = 1e-5; /* Of the reach: the step of a central difference. */

typedef struct surveyor {
    const metro_target *target;
    void *workspace;
    double sense; /* 1 if x rises with u, and -1 under a lone upper bound. */
    double centre, reach;
    metro_error ignored;
} surveyor;

static double constrained(surveyor *s, double u) {
    double x, signed_u = s->sense * u;
    stream unused = {0};
    return s->target->methods->write(s->workspace, &signed_u, &unused, &x, &s->ignored) ? NAN : x;
}

/* By bisection on asinh(u), since the model's own inverse would have to be compiled. */
static double unconstrained(surveyor *s, double x) {
    double low = -700, high = 700;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        *(constrained(s, sinh(middle)) < x ? &low : &high) = middle;
    }
    return sinh(high);
}

/* Fills LANES points with x and the log of their density, and gives their log weights in the
 * midpoint rule. The gradient is asked for because every model has that entry built. */
static bool survey(surveyor *s, size_t first, density_grid *grid, double *log_weights) {
    lanes u, log_density, gradient;
    double offsets[LANES];
    for (size_t k = 0; k < LANES; k++) {
        offsets[k] = tan(M_PI * (((double)(first + k) + 0.5) / GRID_POINTS - 0.5));
        u.at[k] = s->sense * (s->centre + s->reach * offsets[k]);
    }
    if (s->target->methods->evaluate(s->workspace, &u, (1U << LANES) - 1, &log_density, &gradient,
                                     &s->ignored))
        return false;
    for (size_t k = 0; k < LANES; k++) {
        double at = s->sense * u.at[k], log_p = fmax(log_density.at[k], -INFINITY);
        double above = at + NUDGE * s->reach, below = at - NUDGE * s->reach;
        double right = constrained(s, above), left = constrained(s, below);
        log_p = log_p < INFINITY ? log_p : -INFINITY;
        grid->points[first + k][GRID_X] = left / 2 + right / 2;
        grid->points[first + k][GRID_DENSITY] = log_p - log((right - left) / (above - below));
        log_weights[first + k] =
            log_p + log(M_PI / GRID_POINTS * s->reach * (1 + offsets[k] * offsets[k]));
    }
    return true;
}

/* Returns the number of points that are left when those that round to a bound have gone. Much mass
 * at an end means that the integral is infinite, or out of reach, and leaves none. */
static size_t normalise(density_grid *grid, const double *log_weights) {
    double top = -INFINITY, total = 0;
    for (size_t i = 0; i < GRID_POINTS; i++)
        top = fmax(top, log_weights[i]);
    for (size_t i = 0; i < GRID_POINTS; i++)
        total += exp(log_weights[i] - top);
    if (exp(fmax(log_weights[0], log_weights[GRID_POINTS - 1]) - top) > MOST_AT_AN_END * total)
        return 0;
    size_t kept = 0;
    for (size_t i = 0; i < GRID_POINTS; i++) {
        double x = grid->points[i][GRID_X];
        double density = exp(grid->points[i][GRID_DENSITY] - top) / total;
        if (isfinite(x) && isfinite(density) && (!kept || x > grid->points[kept - 1][GRID_X])) {
            grid->points[kept][GRID_X] = x;
            grid->points[kept++][GRID_DENSITY] = density;
        }
    }
    return kept;
}

/* A formula may fail far from the draws, where it is negative. That part has no mass. */
static size_t tabulate(surveyor *s, const metro_statistics *row, density_grid *grid) {
    s->sense = constrained(s, 1) < constrained(s, -1) ? -1 : 1;
    double low = unconstrained(s, row->q5), high = unconstrained(s, row->q95);
    s->centre = low / 2 + high / 2;
    s->reach = high / 2 - low / 2;
    double log_weights[GRID_POINTS];
    for (size_t first = 0; first < GRID_POINTS; first += LANES) {
        if (survey(s, first, grid, log_weights))
            continue;
        for (size_t i = first; i < first + LANES; i++) {
            grid->points[i][GRID_X] = grid->points[i][GRID_DENSITY] = NAN;
            log_weights[i] = -INFINITY;
        }
    }
    return normalise(grid, log_weights);
}

bool density_grid_suits(const metro_target *target) {
    return target->origin.kind == ORIGIN_FORMULA && target->dim == 1;
}

static size_t work_out(density_grid *grid, const metro_run *run) {
    const metro_target *target = run->target;
    const metro_summary *summary = shown_summary(run);
    if (!density_grid_suits(target) || !summary)
        return 0;
    const metro_statistics *row = metro_summary_row(summary, 1);
    surveyor s = {.target = target, .sense = 1};
    if (!row || !(row->q95 > row->q5) || !(s.workspace = target->methods->open(target, &s.ignored)))
        return 0;
    size_t count = tabulate(&s, row, grid);
    target->methods->close(s.workspace);
    return count;
}

/* A report can do without it, so a file that is missing or damaged is no error. */
static size_t read_saved(density_grid *grid, const saved_run *run) {
    saved_run finder = {.result.folder = run->result.folder};
    mapped_file mapping = {0};
    draws_view saved;
    size_t count = 0;
    if (saved_run_owner(run, RESULT_DENSITY) == OWNER_RUN &&
        !saved_run_array(&finder, DENSITY_FILE, &mapping, &saved, NULL) &&
        saved.draws <= GRID_POINTS && saved.chains == 1 && saved.columns == GRID_COLUMNS) {
        count = saved.draws;
        memcpy(grid->points, saved.values, count * sizeof *grid->points);
    }
    unmap_file(&mapping);
    saved_run_free(&finder);
    return count;
}

draws_view density_grid_of(density_grid *grid, const metro_run *run) {
    size_t count = run->recorded ? read_saved(grid, run->recorded) : work_out(grid, run);
    return (draws_view){
        .values = grid->points[0], .draws = count, .chains = 1, .columns = GRID_COLUMNS};
}

size_t density_grid_file(density_grid *grid, const metro_run *run) {
    draws_view view = density_grid_of(grid, run);
    npy_write_header(view, grid->header);
    return view.draws ? sizeof grid->header + view.draws * sizeof *grid->points : 0;
}
