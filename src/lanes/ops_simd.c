#include "lanes/ops.h"

#include "lanes/exp_log.h"
#include "lanes/parts.h"

static void combine(size_t count, const lanes *a, const lanes *x, const lanes *b, const lanes *y,
                    lanes *out) {
    vec first[PARTS], second[PARTS];
    FOR_PARTS (p) {
        first[p] = PART(*a, p);
        second[p] = PART(*b, p);
    }
    for (size_t i = 0; i < count; i++) {
        FOR_PARTS (p)
            PART(out[i], p) = first[p] * PART(x[i], p) + second[p] * PART(y[i], p);
    }
}

VEC_INLINE vec part_or_zero(const lanes *array, size_t i, int p) {
    if (!array)
        return vec_splat(0);
    return PART(array[i], p);
}

static void scale(size_t count, const double *factors, const lanes *x, const lanes *base,
                  lanes *out) {
    for (size_t i = 0; i < count; i++) {
        double factor = factors[i];
        FOR_PARTS (p)
            PART(out[i], p) = part_or_zero(base, i, p) + factor * PART(x[i], p);
    }
}

enum { MOST_ROWS = METRO_WIDTH >= 4 ? 4 : METRO_WIDTH }; /* Their sums fit in the registers. */

VEC_INLINE void multiply_rows(const matrix_view *m, size_t first, size_t rows, const lanes *x,
                              const lanes *base, lanes *out) {
    vec sums[MOST_ROWS][PARTS];
    UNROLLED for (size_t r = 0; r < rows; r++) {
        FOR_PARTS (p)
            sums[r][p] = vec_splat(0);
    }
    size_t begin = m->shape == MATRIX_UPPER ? first : 0;
    size_t end = m->shape == MATRIX_LOWER ? first + rows : m->columns;
    for (size_t j = begin; j < end; j++) {
        const double *column = m->at + first * m->row_stride + j * m->column_stride;
        UNROLLED for (size_t r = 0; r < rows; r++) {
            FOR_PARTS (p)
                sums[r][p] += column[r * m->row_stride] * PART(x[j], p);
        }
    }
    UNROLLED for (size_t r = 0; r < rows; r++) {
        FOR_PARTS (p)
            PART(out[first + r], p) = part_or_zero(base, first + r, p) + sums[r][p];
    }
}

static void multiply(const matrix_view *shared, const lanes *x, const lanes *base, lanes *out) {
    const matrix_view m = *shared; /* A vector store might otherwise change it. */
    size_t row = 0;
    for (; row + MOST_ROWS <= m.rows; row += MOST_ROWS)
        multiply_rows(&m, row, MOST_ROWS, x, base, out);
    for (; MOST_ROWS > 2 && row + 2 <= m.rows; row += 2)
        multiply_rows(&m, row, 2, x, base, out);
    for (; row < m.rows; row++)
        multiply_rows(&m, row, 1, x, base, out);
}

static void substitute(size_t dim, const double *lower, lanes *x) {
    for (size_t i = 0; i < dim; i++, lower += dim) {
        vec rest[PARTS];
        FOR_PARTS (p)
            rest[p] = PART(x[i], p);
        for (size_t j = 0; j < i; j++) {
            FOR_PARTS (p)
                rest[p] -= lower[j] * PART(x[j], p);
        }
        FOR_PARTS (p)
            PART(x[i], p) = rest[p] * (1 / lower[i]);
    }
}

static void dot(size_t count, const lanes *x, const lanes *y, lanes *sum) {
    vec even[PARTS], odd[PARTS];
    FOR_PARTS (p) {
        even[p] = odd[p] = vec_splat(0);
        if (count % 2)
            even[p] = PART(x[0], p) * PART(y[0], p);
    }
    for (size_t i = count % 2; i < count; i += 2) {
        FOR_PARTS (p) {
            odd[p] += PART(x[i], p) * PART(y[i], p);
            even[p] += PART(x[i + 1], p) * PART(y[i + 1], p);
        }
    }
    FOR_PARTS (p)
        PART(*sum, p) = even[p] + odd[p];
}

static void add_offsets(size_t count, const lanes *x, const lanes *y, lanes *sums, lanes *squares) {
    for (size_t i = 0; i < count; i++) {
        FOR_PARTS (p) {
            vec offset = PART(x[i], p) - PART(y[i], p);
            PART(squares[i], p) += offset * offset;
            if (sums)
                PART(sums[i], p) += offset;
        }
    }
}

static void copy_where(size_t count, lane_set chosen, const lanes *from, lanes *to) {
    vec_mask masks[PARTS];
    FOR_PARTS (p)
        masks[p] = vec_mask_from_bits(chosen >> p * METRO_WIDTH);
    for (size_t i = 0; i < count; i++) {
        FOR_PARTS (p)
            PART(to[i], p) = vec_select(masks[p], PART(from[i], p), PART(to[i], p));
    }
}

#define ELEMENTWISE(name, function)                                                                \
    static void name(size_t count, const lanes *x, lanes *out) {                                   \
        for (size_t i = 0; i < count; i++) {                                                       \
            FOR_PARTS (p)                                                                          \
                PART(out[i], p) = function(PART(x[i], p));                                         \
        }                                                                                          \
    }
ELEMENTWISE(exp_each, vec_exp)
ELEMENTWISE(log_each, vec_log)
ELEMENTWISE(sqrt_each, vec_sqrt)

static lane_set less(const lanes *x, const lanes *y) {
    lane_set set = 0;
    FOR_PARTS (p)
        set |= vec_mask_bits((vec_mask)(PART(*x, p) < PART(*y, p))) << p * METRO_WIDTH;
    return set;
}

/* NaN unless x is finite. A union of such bits is again a zero or a NaN. */
VEC_INLINE vec_bits zero_or_nan(const lanes *x, int p) {
    return (vec_bits)(PART(*x, p) * 0);
}

static lane_set all_finite(size_t count, const lanes *x) {
    lane_set set = 0;
    FOR_PARTS (p) {
        vec_bits any = {0};
        size_t i = 0;
        for (; i + 4 <= count; i += 4)
            any |= (zero_or_nan(x + i, p) | zero_or_nan(x + i + 1, p)) |
                   (zero_or_nan(x + i + 2, p) | zero_or_nan(x + i + 3, p));
        for (; i < count; i++)
            any |= zero_or_nan(x + i, p);
        set |= vec_mask_bits((vec_mask)((vec)any == 0)) << p * METRO_WIDTH;
    }
    return set;
}

static lane_set cholesky(size_t dim, lanes *matrix) {
    lane_set definite = ALL_LANES;
    for (size_t i = 0; i < dim; i++) {
        lanes *row = matrix + i * dim;
        for (size_t j = 0; j <= i; j++) {
            lanes known;
            dot(j, row, matrix + j * dim, &known);
            FOR_PARTS (p) {
                vec rest = PART(row[j], p) - PART(known, p);
                if (j < i)
                    PART(row[j], p) = rest / PART(matrix[j * dim + j], p);
                else
                    PART(row[j], p) = vec_sqrt(rest);
            }
        }
        definite &= less(&ZEROS, &row[i]) & all_finite(1, &row[i]);
    }
    return definite;
}

static void solve_lower(size_t dim, const lanes *factor, lanes *x) {
    for (size_t i = 0; i < dim; i++) {
        lanes known;
        dot(i, factor + i * dim, x, &known);
        FOR_PARTS (p)
            PART(x[i], p) = (PART(x[i], p) - PART(known, p)) / PART(factor[i * dim + i], p);
    }
}

static void solve_upper(size_t dim, const lanes *factor, lanes *x) {
    for (size_t i = dim; i--;) {
        FOR_PARTS (p) {
            vec solved = PART(x[i], p) /= PART(factor[i * dim + i], p);
            for (size_t j = 0; j < i; j++)
                PART(x[j], p) -= solved * PART(factor[i * dim + j], p);
        }
    }
}

static void multiply_upper(size_t dim, const lanes *factor, lanes *x) {
    for (size_t j = 0; j < dim; j++) {
        FOR_PARTS (p) {
            vec sum = vec_splat(0);
            for (size_t i = j; i < dim; i++)
                sum += PART(factor[i * dim + j], p) * PART(x[i], p);
            PART(x[j], p) = sum;
        }
    }
}

const lane_ops PER_LEVEL(lane_op_table) = {
    .combine = combine,
    .scale = scale,
    .multiply = multiply,
    .substitute = substitute,
    .dot = dot,
    .add_offsets = add_offsets,
    .copy_where = copy_where,
    .exp = exp_each,
    .log = log_each,
    .sqrt = sqrt_each,
    .less = less,
    .finite = all_finite,
    .cholesky = cholesky,
    .solve_lower = solve_lower,
    .solve_upper = solve_upper,
    .multiply_upper = multiply_upper,
};
