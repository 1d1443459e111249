/* The draws of the corner plot, and which of them followed a divergence. */
#include <math.h>
#include <string.h>

#include "report/report.h"
#include "report/sketch.h"

enum { MOST_AXES = 6, MOST_OF_ONE_ARRAY = 2, MOST_DOTS = 3000, MOST_DIVERGED = 600, FENCE = 20 };

/* Places among the draws of all chains, as (draw, chain) is laid out. */
typedef struct picks {
    size_t at[MOST_DOTS], count;
} picks;

typedef struct corner {
    report *r;
    picks plain, diverged;
    size_t diverged_in_all;
    const variable *axes[MOST_AXES];
    size_t axis_count;
    size_t passed; /* The draws before this have been read. */
    double values[MOST_DOTS];
} corner;

static double value_at(const corner *c, size_t place, size_t column) {
    draws_view draws = c->r->run->draws;
    return draws.values[place * draws.columns + column];
}

/* The same, in a pass over rising places. */
static double next_value(corner *c, size_t place, size_t column) {
    draws_view draws = c->r->run->draws;
    size_t draw = place / draws.chains;
    for (c->passed = draw + 1 < c->passed ? 0 : c->passed; c->passed <= draw; c->passed++)
        draws_passing(draws, c->passed);
    return value_at(c, place, column);
}

/* Evenly through time, and through the chains in turn. */
static void pick_plain(corner *c) {
    draws_view draws = c->r->run->draws;
    size_t all = draws.draws * draws.chains;
    c->plain.count = all < MOST_DOTS ? all : MOST_DOTS;
    for (size_t i = 0; i < c->plain.count; i++)
        c->plain.at[i] = i * draws.draws / c->plain.count * draws.chains + i % draws.chains;
}

static void pick_diverged(corner *c) {
    const saved_run *run = c->r->run;
    size_t all = run->draws.draws * run->draws.chains, column = 0;
    while (column < run->draws.columns && strcmp(run->names[column], "divergent__") != 0)
        column++;
    for (size_t i = 0; column < run->draws.columns && i < all; i++)
        c->diverged_in_all += next_value(c, i, column) > 0;
    for (size_t i = 0, seen = 0; seen < c->diverged_in_all && i < all; i++) {
        if (next_value(c, i, column) > 0 &&
            seen++ * MOST_DIVERGED >= c->diverged.count * c->diverged_in_all)
            c->diverged.at[c->diverged.count++] = i;
    }
}

static bool may_add(const corner *c, const variable *v, size_t most_of_array) {
    const char *name = v->row->name;
    size_t stem = stem_length(name), kin = 0;
    for (size_t a = 0; a < c->axis_count; a++) {
        if (c->axes[a] == v)
            return false;
        kin += stem && strncmp(c->axes[a]->row->name, name, stem) == 0;
    }
    return c->axis_count < MOST_AXES && kin < most_of_array && has_plots(v->row) &&
           strcmp(name, "lp__") != 0;
}

/* How much the divergences keep to one end: 1 if they all lie beyond its 5% or 95% quantile. */
static double lopsidedness(const corner *c, const variable *v) {
    const metro_statistics *row = v->row;
    double sum = 0;
    for (size_t i = 0; i < c->diverged.count; i++) {
        double offset = value_at(c, c->diverged.at[i], v->column) - row->q50;
        double side = offset < 0 ? row->q50 - row->q5 : row->q95 - row->q50;
        sum += offset == 0 ? 0 : copysign(fmin(fabs(offset) / side, 1), offset);
    }
    return fabs(sum) / (double)c->diverged.count;
}

/* The variable that best locates the divergences, then the worst, from several arrays if it can. */
static void choose_axes(corner *c) {
    if (!c->r->variable_count)
        return;
    const variable *first = c->r->variables, *end = first + c->r->variable_count, *suspect = NULL;
    double most = 0;
    for (const variable *v = first; c->diverged.count && v < end; v++) {
        double score = may_add(c, v, 1) ? lopsidedness(c, v) : 0;
        suspect = score > most ? v : suspect;
        most = fmax(score, most);
    }
    if (suspect)
        c->axes[c->axis_count++] = suspect;
    const size_t quotas[] = {1, MOST_OF_ONE_ARRAY, MOST_AXES};
    for (size_t pass = 0; pass < COUNT_OF(quotas); pass++) {
        for (const variable *v = first; v < end; v++) {
            if (may_add(c, v, quotas[pass]))
                c->axes[c->axis_count++] = v;
        }
    }
}

/* The farthest outliers are brought in to a fence, so that the rest keep their resolution. */
static void pack_picks(corner *c, const variable *v, const picks *chosen) {
    bool is_log = suits_logs(v->row);
    double low = is_log ? log(v->row->q5) : v->row->q5;
    double high = is_log ? log(v->row->q95) : v->row->q95;
    double reach = high > low ? FENCE * (high - low) : INFINITY;
    for (size_t i = 0; i < chosen->count; i++) {
        double x = next_value(c, chosen->at[i], v->column);
        c->values[i] = fmin(fmax(is_log ? log(x) : x, low - reach), high + reach);
    }
    pack_series(&c->r->json, c->values, chosen->count, 2, digits_for(v->row));
}

static void pack_axis(corner *c, const variable *v) {
    json_out *out = &c->r->json;
    char name[NAME_CHARS];
    name_variable(c->r, v, name);
    json_bracket(out, '[');
    json_text(out, name);
    json_integer(out, v->column);
    json_boolean(out, suits_logs(v->row));
    pack_picks(c, v, &c->plain);
    pack_picks(c, v, &c->diverged);
    json_bracket(out, ']');
}

static void pack_divergences(const corner *c) {
    json_out *out = &c->r->json;
    json_text(out, "diverged");
    json_integer(out, c->diverged_in_all);
    json_text(out, "divergedAt");
    json_bracket(out, '[');
    for (size_t i = 0; i < c->diverged.count; i++)
        json_integer(out, c->diverged.at[i] / c->r->run->draws.chains);
    json_bracket(out, ']');
}

void pack_corner(report *r) {
    corner *c = ARENA_NEW(&r->memory, corner);
    if (!c) {
        r->page->failed = true;
        return;
    }
    c->r = r;
    pick_plain(c);
    pick_diverged(c);
    pack_divergences(c);
    choose_axes(c);
    if (c->axis_count < 2)
        return;
    json_text(&r->json, "corner");
    json_bracket(&r->json, '[');
    for (size_t a = 0; a < c->axis_count; a++)
        pack_axis(c, c->axes[a]);
    json_bracket(&r->json, ']');
}
