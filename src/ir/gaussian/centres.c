#include "ir/gaussian/centres.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/cutoff.h"
#include "ir/gaussian/block.h"
#include "ir/graph/circuit.h"
#include "lanes/ops.h"

/* A dearer model than this, for each coordinate, is taken to be a likelihood. */
static const double MOST_COST_EACH = 600;
enum { MOST_ITERATIONS = 60 };

typedef struct centre_finder {
    metro_target *target;
    landmark *list;
    arena scratch;
    jmp_buf escape;
    graph g;
    circuit quadratics;
    int gates[MOST_CENTRES], count;
    lanes *work;
} centre_finder;

/* The quadratics in all the coordinates that are arguments of something else than a quadratic. */
static void find_quadratics(centre_finder *f) {
    graph *g = &f->g;
    const int count = g->nodes.count;
    gaussian_block all = {count, memset(ARENA_ARRAY(g->pool, bool, g->dim), true, (size_t)g->dim),
                          .degrees = ARENA_ARRAY(g->pool, unsigned char, count)};
    bool *is_output = ARENA_ARRAY(g->pool, bool, count);
    block_measure(&all, g);
    for (int at = 0; at < count; at++) {
        const int arguments[] = {g->nodes.at[at].a, g->nodes.at[at].b, g->nodes.at[at].c};
        for (int k = 0; k < 3 && all.degrees[at] == DEGREE_OTHER; k++) {
            if (all.degrees[arguments[k]] != DEGREE_SQUARE || is_output[arguments[k]])
                continue;
            if (f->count == MOST_CENTRES)
                graph_give_up(g);
            is_output[f->gates[f->count++] = arguments[k]] = true;
        }
    }
    if (!f->count)
        graph_give_up(g);
    const int *gate_of = circuit_build(&f->quadratics, g->pool, g, is_output, NULL);
    for (int n = 0; n < f->count; n++)
        f->gates[n] = gate_of[f->gates[n]];
}

/* Lane k is for quadratic first + k. */
static void find_gradient(const centre_finder *f, int first, const lanes *x, lanes *gradient) {
    const circuit_ops *ops = SIMD_PICK(circuit_op_table, f->target->level);
    const size_t gates = (size_t)f->quadratics.gate_count;
    lanes *values = f->work, *adjoints = memset(values + gates, 0, gates * sizeof(lanes));
    for (int k = 0; k < LANES && first + k < f->count; k++)
        adjoints[f->gates[first + k]].at[k] = 1;
    ops->forward(&f->quadratics, x, values);
    ops->backward(&f->quadratics, values, adjoints,
                  memset(gradient, 0, f->target->dim * sizeof *x));
}

/* Conjugate gradients from 0. The Hessian times p is the gradient at p less that at 0. */
static const lanes *solve(const centre_finder *f, int first) {
    const lane_ops *ops = SIMD_PICK(lane_op_table, f->target->level);
    const size_t dim = f->target->dim;
    const lanes minus_one = lanes_of(-1);
    lanes *x = memset(f->work + 2 * (size_t)f->quadratics.gate_count, 0, dim * sizeof *x);
    lanes *at_zero = x + dim, *residual = x + 2 * dim, *p = x + 3 * dim, *product = x + 4 * dim;
    lanes size, least, curvature, step, share;
    find_gradient(f, first, x, at_zero);
    memcpy(p, memcpy(residual, at_zero, dim * sizeof *x), dim * sizeof *x);
    ops->dot(dim, residual, residual, &size);
    FOR_LANES (k)
        least.at[k] = 1e-12 * size.at[k];
    for (int n = 0; n < MOST_ITERATIONS && ops->less(&least, &size); n++) {
        const lanes before = size;
        find_gradient(f, first, p, product);
        ops->combine(dim, &ONES, product, &minus_one, at_zero, product);
        ops->dot(dim, p, product, &curvature);
        FOR_LANES (k)
            step.at[k] = size.at[k] > least.at[k] ? -size.at[k] / curvature.at[k] : 0;
        ops->combine(dim, &ONES, x, &step, p, x);
        ops->combine(dim, &ONES, residual, &step, product, residual);
        ops->dot(dim, residual, residual, &size);
        FOR_LANES (k)
            share.at[k] = before.at[k] > 0 ? size.at[k] / before.at[k] : 0;
        ops->combine(dim, &ONES, residual, &share, p, p);
    }
    return x;
}

/* It spans the coordinates that have moved from 0. A centre at 0 is probed anyway. */
static void add_centre(centre_finder *f, const lanes *x, int lane, arena *kept) {
    size_t first = 0, end = f->target->dim;
    while (first < end && x[first].at[lane] == 0)
        first++;
    while (first < end && x[end - 1].at[lane] == 0)
        end--;
    double *values = ARENA_ARRAY(kept, double, end - first);
    if (!values)
        longjmp(f->escape, METRO_ERROR_MEMORY);
    lane_get(x + first, lane, end - first, values);
    if (first < end)
        f->list[f->target->landmark_count++] = (landmark){first, end - first, values, 1};
}

static void find_all(centre_finder *f, const listing *code, trace_input input, arena *kept) {
    const size_t dim = f->target->dim;
    graph_open(&f->g, &f->scratch, (int)dim);
    double *point = ARENA_ARRAY(&f->scratch, double, dim);
    for (size_t i = 0; i < dim; i++)
        point[i] = sin((double)i + 1); /* No two alike. */
    input.point = point;
    trace_density(&f->g, code, input);
    find_quadratics(f);
    if (!(f->work = lanes_alloc(2 * (size_t)f->quadratics.gate_count + 5 * dim)))
        longjmp(f->escape, METRO_ERROR_MEMORY);
    for (int first = 0; first < f->count; first += LANES) {
        const lanes *x = solve(f, first);
        FOR_LANES_IN (k, SIMD_PICK(lane_op_table, f->target->level)->finite(dim, x))
            add_centre(f, x, k, kept);
    }
}

static bool lacks_memory(centre_finder *f, const listing *code, trace_input input, arena *kept) {
    f->scratch.escape = &f->escape;
    switch (setjmp(f->escape)) {
    case 0: find_all(f, code, input, kept); return false;
    case GRAPH_GIVEN_UP: return false;
    default: return true;
    }
}

/* The work is bounded by the model's cost, and the clock must not decide what is found. */
metro_status find_centres(metro_target *target, landmark *list, const listing *code,
                          trace_input input, arena *kept, metro_error *error) {
    if (!code->may_mix || target->cost > MOST_COST_EACH * (double)target->dim)
        return METRO_OK;
    centre_finder f = {target, .list = list};
    const cutoff saved = cutoff_swap((cutoff){0});
    const bool has_failed = lacks_memory(&f, code, input, kept);
    cutoff_swap(saved);
    arena_free(&f.scratch);
    free(f.work);
    return has_failed ? fail_memory(error) : METRO_OK;
}
