#include <string.h>

#include "ir/gaussian/factor.h"
#include "lanes/parts.h"
#include "runtime/log_product.h"

/* Of Q_kk. A smaller pivot has too few digits left for the gradient to guide a trajectory. */
static const double LEAST_PIVOT = 1e-12;

/* Of |u_i|, times what its pivot has lost by cancellation: a few dozen roundings of its mean. */
static const double LEAST_SCALE = 1e-14;

VEC_INLINE lane_set lanes_where(const vec_mask *holds) {
    lane_set found = 0;
    FOR_PARTS (p)
        found |= vec_mask_bits(holds[p]) << p * METRO_WIDTH;
    return found;
}

VEC_INLINE vec_mask is_number(vec x) {
    return (vec_mask)(x == x); /* NOLINT(misc-redundant-expression) */
}

/* A coefficient on the side of a branch that is not taken may have no value. It counts as 0. One
 * that overflows loses its pivot. */
static void assemble(const assembly *whole, const lanes *weight, const lanes *values,
                     factor_arrays f) {
    const assembly a = *whole; /* Vector stores may alias anything that a pointer reaches. */
    for (int run = 0, e = 0; run < a.run_count; run++) {
        const entry_run r = a.runs[run];
        lanes value;
        FOR_PARTS (p) {
            vec product = PART(values[r.left], p) * PART(values[r.right], p);
            PART(value, p) = PART(*weight, p) * vec_keep(is_number(product), product);
        }
        for (const int end = r.end; e < end; e++) {
            lanes *to = &f.places[a.places[e]];
            const double constant = a.constants[e];
            FOR_PARTS (p)
                PART(*to, p) += constant * PART(value, p);
        }
    }
}

static void assemble_back(const assembly *whole, const lanes *weight, const lanes *values,
                          factor_arrays f, lanes *gate_adjoints, lanes *weight_adjoint) {
    const assembly a = *whole;
    lanes total = {0};
    for (int run = 0, e = 0; run < a.run_count; e = a.runs[run++].end) {
        const entry_run r = a.runs[run];
        lanes sum = {0};
        for (const int end = r.left > NODE_ONE || weight_adjoint ? r.end : 0; e < end; e++) {
            FOR_PARTS (p)
                PART(sum, p) += a.constants[e] * PART(f.adjoints[a.places[e]], p);
        }
        FOR_PARTS (p) {
            vec left = PART(values[r.left], p), right = PART(values[r.right], p);
            vec_mask counts = is_number(left * right);
            vec by_right = vec_keep(counts, PART(sum, p) * right);
            PART(gate_adjoints[r.left], p) += PART(*weight, p) * by_right;
            PART(gate_adjoints[r.right], p) +=
                PART(*weight, p) * vec_keep(counts, PART(sum, p) * left);
            PART(total, p) += vec_keep(counts, by_right * left);
        }
    }
    if (weight_adjoint)
        *weight_adjoint = total;
}

VEC_INLINE long pairs_among(long count) {
    return count * (count - 1) / 2;
}

/* Takes l_i q_j from each (i, j) of a column's rows, and l_i r_k from r_i, but for j in its
 * tail. */
VEC_INLINE const int *eliminate(const sparse_pattern *s, int k, lanes *places, const lanes *inverse,
                                const int *update, int tail) {
    const int *rows = s->rows, end = s->starts[k + 1];
    lanes *r = places + s->size, *below = r + s->size;
    const lanes own = r[k];
    for (int j = s->starts[k]; j < end - tail; j++) {
        const int row = rows[j];
        lanes l;
        FOR_PARTS (p) {
            PART(l, p) = PART(below[j], p) * PART(*inverse, p);
            PART(places[row], p) -= PART(l, p) * PART(below[j], p);
            PART(r[row], p) -= PART(l, p) * PART(own, p);
            PART(below[j], p) = PART(l, p);
        }
        for (int i = j + 1; i < end; i++) {
            lanes *to = &places[*update++];
            FOR_PARTS (p)
                PART(*to, p) -= PART(l, p) * PART(below[i], p);
        }
    }
    return update + pairs_among(tail);
}

/* The rest, for the panel that ends at column `last`. `update` is for the pairs of its tail. */
static void eliminate_panel(const sparse_pattern *s, int last, lanes *places, const int *update) {
    const int tail = s->tails[last], *rows = s->rows + s->starts[last + 1] - tail;
    lanes *r = places + s->size, *columns[PANEL];
    for (int w = 0; w < PANEL; w++)
        columns[w] = r + s->size + s->starts[last + 1 - w] - tail;
    for (int j = 0; j < tail; j++) {
        vec l[PANEL][PARTS];
        UNROLLED for (int w = 0; w < PANEL; w++) {
            FOR_PARTS (p) {
                l[w][p] = PART(columns[w][j], p) * PART(places[last - w], p);
                PART(places[rows[j]], p) -= l[w][p] * PART(columns[w][j], p);
                PART(r[rows[j]], p) -= l[w][p] * PART(r[last - w], p);
                PART(columns[w][j], p) = l[w][p];
            }
        }
        for (int i = j + 1; i < tail; i++) {
            lanes *to = &places[*update++];
            FOR_PARTS (p) {
                vec entry = PART(*to, p);
                UNROLLED for (int w = 0; w < PANEL; w++) entry -= l[w][p] * PART(columns[w][i], p);
                PART(*to, p) = entry;
            }
        }
    }
}

/* The roots come in a loop of their own, where no column waits for them. */
static lane_set factorise(const sparse_pattern *pattern, factor_arrays f, lanes *log_jacobian) {
    const sparse_pattern s = *pattern;
    const int *update = s.updates;
    vec_mask is_lost[PARTS] = {0};
    memcpy(f.scales, f.places, (size_t)s.size * sizeof *f.scales);
    for (int k = 0, tail = 0; k < s.block_size; k++) {
        lanes inverse;
        tail |= s.tails[k + PANEL - 1];
        FOR_PARTS (p) {
            vec whole = PART(f.scales[k], p), pivot = PART(f.places[k], p);
            is_lost[p] |= ~(vec_mask)(pivot > LEAST_PIVOT * whole);
            PART(inverse, p) = 1 / pivot;
            PART(f.adjoints[k], p) = LEAST_SCALE * whole * PART(inverse, p);
            PART(f.places[k], p) = PART(inverse, p);
        }
        update = eliminate(&s, k, f.places, &inverse, update, tail);
        if (s.tails[k]) {
            eliminate_panel(&s, k, f.places, update - pairs_among(tail));
            tail = 0;
        }
    }
    for (int p = 0; p < PARTS; p++) {
        log_product volume = log_product_start();
        for (int k = 0; k < s.block_size; k++) {
            PART(f.scales[k], p) = vec_sqrt(PART(f.places[k], p));
            log_product_times(&volume, PART(f.scales[k], p));
        }
        PART(*log_jacobian, p) = log_product_end(&volume);
    }
    return lanes_where(is_lost);
}

/* The mean of u_k given those after it. The diagonal's places now hold 1 / D. */
VEC_INLINE lanes conditional_mean(const sparse_pattern *s, factor_arrays f, int k) {
    const lanes *r = f.places + s->size, *below = r + s->size;
    lanes mean;
    FOR_PARTS (p)
        PART(mean, p) = PART(r[k], p) * PART(f.places[k], p);
    for (int j = s->starts[k + 1] - 1; j >= s->starts[k]; j--) {
        FOR_PARTS (p)
            PART(mean, p) -= PART(below[j], p) * PART(f.block[s->rows[j]], p);
    }
    return mean;
}

static lane_set to_model(const sparse_pattern *pattern, factor_arrays f, const lanes *x,
                         lanes *model_x) {
    const sparse_pattern s = *pattern;
    vec_mask is_lost[PARTS] = {0};
    for (int k = s.block_size - 1; k >= 0; k--) {
        const lanes mean = conditional_mean(&s, f, k);
        const int i = s.coordinates[k];
        FOR_PARTS (p) {
            vec u = PART(mean, p) + PART(f.scales[k], p) * PART(x[i], p);
            PART(model_x[i], p) = PART(f.block[k], p) = u;
            is_lost[p] |= (vec_mask)(PART(f.scales[k], p) < PART(f.adjoints[k], p) * vec_abs(u));
        }
    }
    return lanes_where(is_lost);
}

static void from_model(const sparse_pattern *s, factor_arrays f, const lanes *model_x, lanes *x) {
    for (int k = s->block_size - 1; k >= 0; k--) {
        const lanes mean = conditional_mean(s, f, k);
        f.block[k] = model_x[s->coordinates[k]];
        FOR_PARTS (p)
            PART(x[s->coordinates[k]], p) =
                (PART(f.block[k], p) - PART(mean, p)) / PART(f.scales[k], p);
    }
}

/* The entries j of column k that are in multipliers' rows, with the numbers of their sums. */
#define FOR_MULTIPLIERS(j, sum, s, k)                                                              \
    for (int j = (s)->starts[(k) + 1] - 1, sum;                                                    \
         j >= (s)->starts[k] && ((sum) = (s)->rows[j] - (s)->size + pattern_sum_count(s)) >= 0;    \
         (j)--)

/* A multiplier's row says that its sum, plus its entries times the earlier variables, is r. */
static void find_sums(const sparse_pattern *s, factor_arrays f, const lanes *model_x) {
    const int count = pattern_sum_count(s);
    const lanes *below = f.places + 2 * (size_t)s->size;
    lanes *sums = memcpy(f.block + s->block_size, below - count, (size_t)count * sizeof *sums);
    for (int k = 0; k < s->block_size + count; k++) {
        const lanes *value = k < s->block_size ? &model_x[s->coordinates[k]] : &f.block[k];
        FOR_MULTIPLIERS (j, sum, s, k) {
            for (int p = 0; p < PARTS && k < s->block_size + sum; p++)
                PART(sums[sum], p) -= PART(below[j], p) * PART(*value, p);
        }
    }
}

static void find_noise(const sparse_pattern *s, factor_arrays f, const lanes *x) {
    const lanes *below = f.places + 2 * (size_t)s->size;
    memset(f.noise, 0, (size_t)pattern_sum_count(s) * sizeof *f.noise);
    for (int k = 0; k < s->block_size; k++) {
        FOR_MULTIPLIERS (j, sum, s, k) {
            FOR_PARTS (p)
                PART(f.noise[sum], p) +=
                    PART(below[j], p) * PART(x[s->coordinates[k]], p) / PART(f.scales[k], p);
        }
    }
}

/* Leaves g = L^-1 (the gradient in u) in the adjoints of r. */
static void solve_back(const sparse_pattern *s, factor_arrays f, lanes *gradient) {
    const lanes *below = f.places + 2 * (size_t)s->size;
    lanes *g = f.adjoints + s->size;
    memset(g + s->block_size, 0, (size_t)(s->size - s->block_size) * sizeof *g);
    for (int k = 0; k < s->block_size; k++)
        g[k] = gradient[s->coordinates[k]];
    for (int k = 0; k < s->block_size; k++) {
        const lanes own = g[k];
        for (int j = s->starts[k], end = s->starts[k + 1]; j < end; j++) {
            lanes *to = &g[s->rows[j]];
            FOR_PARTS (p)
                PART(*to, p) -= PART(below[j], p) * PART(own, p);
        }
        FOR_PARTS (p)
            PART(gradient[s->coordinates[k]], p) = PART(own, p) * PART(f.scales[k], p);
    }
}

VEC_INLINE void add_products(vec v[PANEL][PARTS], const lanes *adjoint, const lanes *const *columns,
                             int i) {
    UNROLLED for (int w = 0; w < PANEL; w++) {
        FOR_PARTS (p)
            v[w][p] += PART(*adjoint, p) * PART(columns[w][i], p);
    }
}

/* Leaves the tail's part of v, as below, in the adjoints of the panel's tails. */
static void panel_back(const sparse_pattern *s, factor_arrays f, int last, const int *update) {
    const int tail = s->tails[last], *rows = s->rows + s->starts[last + 1] - tail;
    const lanes *columns[PANEL];
    for (int w = 0; w < PANEL; w++)
        columns[w] = f.places + 2 * (size_t)s->size + s->starts[last + 1 - w] - tail;
    const int *own = update;
    for (int j = 0; j < tail; j++) {
        vec v[PANEL][PARTS];
        UNROLLED for (int w = 0; w < PANEL; w++) {
            FOR_PARTS (p)
                v[w][p] = 2 * PART(f.adjoints[rows[j]], p) * PART(columns[w][j], p);
        }
        for (int i = 0, at = j - 1; i < j; at += tail - 2 - i++)
            add_products(v, &f.adjoints[update[at]], columns, i);
        for (int i = j + 1; i < tail; i++)
            add_products(v, &f.adjoints[*own++], columns, i);
        UNROLLED for (int w = 0; w < PANEL; w++) {
            FOR_PARTS (p)
                PART(f.adjoints[columns[w] - f.places + j], p) = v[w][p];
        }
    }
}

/* With A the adjoints of the entries that column k updated, made symmetric with a doubled
 * diagonal, v = A l and e_i = g u_i + adj(r_i) r_k:
 *     adj(q_i) = -v_i - e_i / d,      adj(r_k) = g / d - sum of l_i adj(r_i),
 *     adj(d) = sum of l_i (v_i / 2 + e_i / d) - g r_k / d^2 - (g z / sqrt(d) + 1) / (2 d). */
VEC_INLINE void column_back(const sparse_pattern *s, factor_arrays f, int k, const int *update,
                            int tail, const lanes *z) {
    const int first = s->starts[k], end = s->starts[k + 1];
    const lanes *below = f.places + 2 * (size_t)s->size;
    lanes *r_adjoints = f.adjoints + s->size, *below_adjoints = r_adjoints + s->size;
    const lanes g = r_adjoints[k], inverse = f.places[k], r = f.places[s->size + k];
    lanes own, pivot;
    FOR_PARTS (p) {
        vec spread = PART(g, p) * PART(*z, p) * PART(f.scales[k], p);
        PART(own, p) = PART(g, p) * PART(inverse, p);
        PART(pivot, p) = -PART(inverse, p) * (PART(own, p) * PART(r, p) + 0.5 * (spread + 1));
    }
    for (int j = first; j < end - tail; j++) {
        FOR_PARTS (p)
            PART(below_adjoints[j], p) = 2 * PART(f.adjoints[s->rows[j]], p) * PART(below[j], p);
    }
    for (int j = first; j < end; j++) {
        const int row = s->rows[j];
        const lanes l = below[j];
        lanes v = below_adjoints[j];
        for (int i = j < end - tail ? j + 1 : end; i < end; i++) {
            const lanes *from = &f.adjoints[*update++];
            FOR_PARTS (p) {
                PART(v, p) += PART(*from, p) * PART(below[i], p);
                PART(below_adjoints[i], p) += PART(*from, p) * PART(l, p);
            }
        }
        FOR_PARTS (p) {
            vec e = PART(inverse, p) *
                    (PART(g, p) * PART(f.block[row], p) + PART(r_adjoints[row], p) * PART(r, p));
            PART(own, p) -= PART(l, p) * PART(r_adjoints[row], p);
            PART(pivot, p) += PART(l, p) * (0.5 * PART(v, p) + e);
            PART(below_adjoints[j], p) = -PART(v, p) - e;
        }
    }
    r_adjoints[k] = own;
    f.adjoints[k] = pivot;
}

/* The noise has the term q z / sqrt(d), for a multiplier's entry q of column k. */
VEC_INLINE void noise_back(const sparse_pattern *s, factor_arrays f, int k, const lanes *z,
                           lanes *gradient) {
    FOR_MULTIPLIERS (j, sum, s, k) {
        const size_t place = 2 * (size_t)s->size + (size_t)j;
        FOR_PARTS (p) {
            vec l = PART(f.places[place], p), scale = PART(f.scales[k], p);
            vec slope = PART(f.noise[sum], p) * PART(*z, p) * scale;
            PART(f.adjoints[place], p) += slope;
            PART(f.adjoints[k], p) -= 0.5 * l * slope;
            PART(*gradient, p) += PART(f.noise[sum], p) * l / scale;
        }
    }
}

static void factorise_back(const sparse_pattern *pattern, factor_arrays f, const lanes *x,
                           lanes *gradient) {
    const sparse_pattern s = *pattern;
    const int *update = s.updates + s.update_count;
    for (int k = s.block_size - 1, first = 0, tail = 0; k >= 0; k--) {
        if (s.tails[k]) {
            first = k - PANEL + 1;
            tail = s.tails[k];
            panel_back(&s, f, k, update - pairs_among(tail));
        }
        update -= pairs_among(s.starts[k + 1] - s.starts[k]);
        column_back(&s, f, k, update, k >= first ? tail : 0, &x[s.coordinates[k]]);
        if (s.size > s.block_size)
            noise_back(&s, f, k, &x[s.coordinates[k]], &gradient[s.coordinates[k]]);
    }
}

const factor_ops PER_LEVEL(factor_op_table) = {assemble,   factorise,      to_model,
                                               from_model, find_sums,      find_noise,
                                               solve_back, factorise_back, assemble_back};
