/* The curves that belong to the run as a whole. */
#include <math.h>

#include "report/report.h"
#include "run/density_grid.h"

enum { MOST_RECORDS = 400, MOST_TRAILS = 16, LEAST_SHOWN = 50 };

static double trail_at(draws_view trail, size_t row, size_t chain, size_t column) {
    return trail.values[(row * trail.chains + chain) * trail.columns + column];
}

/* Warm-up, or the time to thermalise if that is longer, and as long again. */
static size_t records_to_show(const saved_run *run) {
    double end =
        2 * fmax(fmax((double)run->result.warmup, run->result.thermalisation), LEAST_SHOWN);
    end = saved_run_knows_tuning(run) ? end : INFINITY;
    size_t count = 0;
    while (count < run->trail.draws && trail_at(run->trail, count, 0, TRAIL_ITERATION) <= end)
        count++;
    return count;
}

static void pack_trails(report *r, const char *key, size_t column, size_t chains, int digits) {
    draws_view trail = r->run->trail;
    size_t records = records_to_show(r->run), stride = 1 + records / MOST_RECORDS;
    json_text(&r->json, key);
    json_bracket(&r->json, '[');
    for (size_t c = 0; c < chains && c < trail.chains; c++) {
        json_bracket(&r->json, '[');
        for (size_t t = 0; t < records; t += stride)
            pack_real(&r->json, trail_at(trail, t, c, column), digits);
        json_bracket(&r->json, ']');
    }
    json_bracket(&r->json, ']');
}

void pack_warmup(report *r) {
    json_out *out = &r->json;
    if (records_to_show(r->run) < 2)
        return;
    json_text(out, "warmup");
    json_bracket(out, '{');
    json_text(out, "length");
    json_real(out, saved_run_knows_tuning(r->run) ? (double)r->run->result.warmup : NAN);
    json_text(out, "thermalisation");
    json_real(out, r->run->result.thermalisation);
    pack_trails(r, "iterations", TRAIL_ITERATION, 1, 15);
    pack_trails(r, "logDensity", TRAIL_LOG_DENSITY, MOST_TRAILS, 10);
    pack_trails(r, "step", TRAIL_STEP, MOST_TRAILS, 3);
    pack_trails(r, "acceptance", TRAIL_ACCEPTANCE, MOST_TRAILS, 2);
    json_bracket(out, '}');
}

void pack_density(report *r) {
    draws_view grid = r->density;
    if (grid.draws == 0)
        return;
    json_text(&r->json, "exact");
    json_bracket(&r->json, '[');
    for (size_t i = 0; i < grid.draws; i++) {
        json_bracket(&r->json, '[');
        pack_real(&r->json, grid.values[i * GRID_COLUMNS + GRID_X], 15);
        pack_real(&r->json, grid.values[i * GRID_COLUMNS + GRID_DENSITY], 4);
        json_bracket(&r->json, ']');
    }
    json_bracket(&r->json, ']');
}
