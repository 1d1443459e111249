/* In the whitened coordinates y of the block and the sums, the constraints are V'y = 0. With
 * V'V = R'R and E the sums' axes, the block reflector (Schreiber and Parlett 1988)
 *     y = (z, 0) - (V R^-1 + E) c,      (R + V_s)' c = V_u' z
 * is an isometry from z onto that subspace. V_u' z is the `noise`, and the multipliers are
 * R^-1 c plus those of the mean. */
#include "ir/gaussian/border.h"

#include <string.h>

#include "lanes/ops.h"

typedef struct column {
    multiple at[MOST_LONG_SUMS];
} column;

typedef struct square {
    column at[MOST_LONG_SUMS]; /* By rows. */
} square;

typedef struct border_algebra {
    graph g;
    int size;
    square f, r, v; /* F'F is the sums' precision, and v is V_s. */
    column whitened_mean, mean_multipliers, given;
} border_algebra;

static multiple minus_product(graph *g, multiple from, multiple x, multiple y) {
    return graph_add(g, from, graph_scaled(graph_multiply(g, x, y), -1));
}

static multiple quotient(graph *g, multiple x, multiple y) {
    return graph_apply(g, OP_DIV, (multiple[]){x, y});
}

static square transposed(const border_algebra *b, square a) {
    square t = a;
    for (int i = 0; i < b->size; i++) {
        for (int j = 0; j < b->size; j++)
            t.at[i].at[j] = a.at[j].at[i];
    }
    return t;
}

static column plus(border_algebra *b, column x, double factor, column y) {
    for (int i = 0; i < b->size; i++)
        x.at[i] = graph_add(&b->g, x.at[i], graph_scaled(y.at[i], factor));
    return x;
}

/* x - A y */
static column residual(border_algebra *b, column x, square a, column y) {
    for (int i = 0; i < b->size; i++) {
        for (int j = 0; j < b->size; j++)
            x.at[i] = minus_product(&b->g, x.at[i], a.at[i].at[j], y.at[j]);
    }
    return x;
}

/* Gauss-Jordan elimination. No matrix here has a leading minor of 0. */
static column solve(border_algebra *b, square a, column x) {
    for (int k = 0; k < b->size; k++) {
        for (int i = 0; i < b->size; i++) {
            if (i == k)
                continue;
            const multiple share = quotient(&b->g, a.at[i].at[k], a.at[k].at[k]);
            x.at[i] = minus_product(&b->g, x.at[i], share, x.at[k]);
            for (int j = k + 1; j < b->size; j++)
                a.at[i].at[j] = minus_product(&b->g, a.at[i].at[j], share, a.at[k].at[j]);
        }
    }
    for (int k = 0; k < b->size; k++)
        x.at[k] = quotient(&b->g, x.at[k], a.at[k].at[k]);
    return x;
}

/* The upper triangular U with U'U = A. */
static square cholesky(border_algebra *b, square a) {
    for (int i = 0; i < b->size; i++) {
        for (int j = 0; j < b->size; j++) {
            multiple *entry = &a.at[i].at[j];
            for (int k = 0; k < i; k++)
                *entry = minus_product(&b->g, *entry, a.at[k].at[i], a.at[k].at[j]);
            *entry = j < i    ? graph_constant(0)
                     : j == i ? graph_apply(&b->g, OP_SQRT, entry)
                              : quotient(&b->g, *entry, a.at[i].at[i]);
        }
    }
    return a;
}

static multiple input(int index) {
    return graph_whole(NODE_COORDINATES + index);
}

static multiple entry(int i, int j) {
    return i >= j ? input(i * (i + 1) / 2 + j) : entry(j, i);
}

static void factorise_border(border_algebra *b) {
    const int n = b->size, first_of_r = n * (2 * n + 1);
    square precision = {0}, coupling = {0}, gram = {0}, v_columns = {0};
    column of_sums = {0}, of_multipliers = {0};
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            precision.at[i].at[j] = entry(i, j);
            coupling.at[i].at[j] = entry(n + i, j);
            gram.at[i].at[j] = entry(n + i, n + j);
        }
        of_sums.at[i] = input(first_of_r + i);
        of_multipliers.at[i] = input(first_of_r + n + i);
        b->given.at[i] = input(first_of_r + 2 * n + i);
    }
    b->f = cholesky(b, precision);
    for (int i = 0; i < n; i++)
        v_columns.at[i] = solve(b, transposed(b, b->f), coupling.at[i]);
    b->v = transposed(b, v_columns);
    for (int i = 0; i < n; i++) {
        const column negated = residual(b, gram.at[i], v_columns, v_columns.at[i]);
        gram.at[i] = plus(b, negated, -2, negated);
    }
    b->r = cholesky(b, gram);
    b->whitened_mean = solve(b, transposed(b, b->f), of_sums);
    const column misfit = residual(b, of_multipliers, v_columns, b->whitened_mean);
    b->mean_multipliers = solve(b, gram, plus(b, misfit, -2, misfit));
}

static square reflector(border_algebra *b) {
    square sum = b->r;
    for (int i = 0; i < b->size; i++)
        sum.at[i] = plus(b, sum.at[i], 1, b->v.at[i]);
    return sum;
}

static void build_from_noise(border_algebra *b, circuit *out, arena *kept) {
    const int n = b->size;
    const column c = solve(b, transposed(b, reflector(b)), b->given);
    const column multipliers = plus(b, b->mean_multipliers, 1, solve(b, b->r, c));
    const column sums =
        solve(b, b->f, residual(b, plus(b, b->whitened_mean, -1, c), b->v, multipliers));
    multiple outputs[MOST_BORDER + 1], log_jacobian = graph_constant(0);
    for (int i = 0; i < n; i++) {
        const multiple both = graph_multiply(&b->g, b->f.at[i].at[i], b->r.at[i].at[i]);
        log_jacobian =
            graph_add(&b->g, log_jacobian, graph_scaled(graph_apply(&b->g, OP_log, &both), -1));
        outputs[i] = sums.at[i];
        outputs[n + i] = multipliers.at[i];
    }
    outputs[2 * (size_t)n] = log_jacobian;
    circuit_of_outputs(out, kept, &b->g, outputs, 2 * n + 1, true);
}

static void build_from_sums(border_algebra *b, circuit *out, arena *kept) {
    const column rest =
        residual(b, residual(b, b->whitened_mean, b->f, b->given), b->v, b->mean_multipliers);
    const column multipliers = plus(b, b->mean_multipliers, 1, solve(b, reflector(b), rest));
    circuit_of_outputs(out, kept, &b->g, multipliers.at, b->size, false);
}

void border_build(matrix_border *border, arena *kept, arena *scratch, const sparse_pattern *p) {
    border_algebra b = {.size = border->sum_count = pattern_sum_count(p)};
    if (!b.size)
        return;
    for (int i = p->block_size; i < p->size; i++) {
        for (int j = p->block_size; j <= i; j++)
            border->places[border->place_count++] = pattern_place(p, i, j);
    }
    for (int i = p->block_size; i < p->size; i++)
        border->places[border->place_count++] = p->size + i;
    graph_open(&b.g, scratch, border->place_count + b.size);
    factorise_border(&b);
    build_from_noise(&b, &border->from_noise, kept);
    build_from_sums(&b, &border->from_sums, kept);
}

static void run(const matrix_border *border, const circuit *c, factor_arrays f, const lanes *given,
                border_work work) {
    lanes inputs[MOST_BORDER_PLACES + MOST_LONG_SUMS];
    for (int k = 0; k < border->place_count; k++)
        inputs[k] = f.places[border->places[k]];
    memcpy(inputs + border->place_count, given, (size_t)border->sum_count * sizeof *given);
    work.ops->forward(c, inputs, work.values);
}

void border_to_model(const matrix_border *border, const sparse_pattern *p, factor_arrays f,
                     border_work work, lanes *log_jacobian) {
    run(border, &border->from_noise, f, f.noise, work);
    for (int k = p->block_size; k < p->size; k++)
        circuit_get(&border->from_noise, k - p->block_size, work.values, &f.block[k]);
    circuit_add_to(&border->from_noise, 2 * border->sum_count, work.values, log_jacobian);
}

void border_from_model(const matrix_border *border, const sparse_pattern *p, factor_arrays f,
                       border_work work) {
    lanes *sums = f.block + p->block_size;
    run(border, &border->from_sums, f, sums, work);
    for (int k = 0; k < border->sum_count; k++)
        circuit_get(&border->from_sums, k, work.values, &sums[border->sum_count + k]);
}

void border_pull_back(const matrix_border *border, const sparse_pattern *p, factor_arrays f,
                      border_work work) {
    const circuit *c = &border->from_noise;
    lanes slopes[MOST_BORDER_PLACES + MOST_LONG_SUMS];
    memset(slopes, 0, (size_t)(border->place_count + border->sum_count) * sizeof *slopes);
    memset(work.adjoints, 0, (size_t)c->gate_count * sizeof *work.adjoints);
    for (int k = p->block_size; k < p->size; k++)
        circuit_seed(c, k - p->block_size, &f.adjoints[p->size + k], work.adjoints);
    circuit_seed(c, 2 * border->sum_count, &ONES, work.adjoints);
    work.ops->backward(c, work.values, work.adjoints, slopes);
    for (int k = 0; k < border->place_count; k++)
        f.adjoints[border->places[k]] = slopes[k];
    memcpy(f.noise, slopes + border->place_count, (size_t)border->sum_count * sizeof *slopes);
}
