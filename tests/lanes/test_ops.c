/* Each operation at each level, against plain loops. */
#include <math.h>
#include <string.h>

#include "support/check.h"

#include "lanes/ops.h"
#include "lanes/stream.h"

enum { MOST = 11 };

static const lane_ops *ops;
static stream source;

static void fill(lanes *array, size_t count) {
    for (size_t i = 0; i < count; i++) {
        FOR_LANES (k)
            array[i].at[k] = stream_normal(&source);
    }
}

static void vectors(size_t n) {
    lanes a, b, x[MOST], y[MOST], combined[MOST], scaled[MOST], squares[MOST] = {0}, dot;
    lanes sums[MOST] = {0}, blended[MOST];
    double factors[MOST];
    fill(&a, 1), fill(&b, 1), fill(x, MOST), fill(y, MOST);
    lane_get(y, 0, MOST, factors);
    ops->combine(n, &a, x, &b, y, combined);
    ops->scale(n, factors, x, y, scaled);
    ops->dot(n, x, y, &dot);
    ops->add_offsets(n, x, y, sums, squares);
    ops->copy_where(n, 0x96, x, memcpy(blended, y, sizeof y));
    FOR_LANES (k) {
        for (size_t i = 0; i < n; i++) {
            double xi = x[i].at[k], yi = y[i].at[k];
            assert_near(combined[i].at[k], a.at[k] * xi + b.at[k] * yi, 1e-14);
            assert_near(scaled[i].at[k], yi + factors[i] * xi, 1e-14);
            assert_near(sums[i].at[k], xi - yi, 0);
            assert_near(squares[i].at[k], (xi - yi) * (xi - yi), 0);
            assert_near(blended[i].at[k], lane_in(0x96, k) ? xi : yi, 0);
            dot.at[k] -= xi * yi;
        }
        assert_near(dot.at[k], 0, 1e-13);
    }
}

static void product(matrix_view m) {
    lanes x[MOST], base[MOST], out[MOST];
    fill(x, MOST), fill(base, MOST);
    ops->multiply(&m, x, base, out);
    FOR_LANES (k) {
        for (size_t i = 0; i < m.rows; i++) {
            double sum = base[i].at[k];
            for (size_t j = 0; j < m.columns; j++)
                sum += m.at[i * m.row_stride + j * m.column_stride] * x[j].at[k];
            assert_near(out[i].at[k], sum, 1e-13);
        }
    }
}

static void products(size_t n) {
    double full[MOST * 3], lower[MOST * MOST];
    for (size_t i = 0; i < n * 3; i++)
        full[i] = stream_normal(&source);
    for (size_t i = 0; i < n * n; i++)
        lower[i] = i % n <= i / n ? stream_normal(&source) : 0;
    matrix_view triangle = {lower, n, n, n, 1, MATRIX_LOWER};
    product(view_rows(full, n, 3));
    product(view_transposed(view_rows(full, n, 3)));
    product(triangle);
    product(view_transposed(triangle));
}

/* Solves G x = b, where G is diagonally dominant in every lane but the last. */
static void factorisation(size_t n) {
    lanes g[MOST * MOST], factor[MOST * MOST], b[MOST], half[MOST], x[MOST];
    fill(g, n * n), fill(b, MOST);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < i; j++)
            g[j * n + i] = g[i * n + j];
        g[i * n + i] = lanes_of(30);
    }
    g[n * n - 1].at[LANES - 1] = -1;
    assert_int_equal(ops->cholesky(n, memcpy(factor, g, sizeof g)), ALL_LANES >> 1);
    ops->solve_lower(n, factor, memcpy(half, b, sizeof b));
    ops->solve_upper(n, factor, memcpy(x, half, sizeof b));
    for (size_t i = 0; i < n; i++) {
        lanes row;
        ops->dot(n, g + i * n, x, &row);
        FOR_LANES_IN (k, ALL_LANES >> 1)
            assert_near(row.at[k], b[i].at[k], 1e-13);
    }
    ops->multiply_upper(n, factor, x);
    for (size_t i = 0; i < n; i++)
        assert_near(x[i].at[2], half[i].at[2], 1e-13);
}

static void special_values(void) {
    const lanes x[2] = {{{1, NAN, INFINITY, -INFINITY, 0, -1, 4, 1e308}}, {{[6] = NAN}}};
    const lanes half = lanes_of(0.5);
    assert_int_equal(ops->finite(1, x), 0xf1);
    assert_int_equal(ops->finite(2, x), 0xb1);
    lanes longer[9] = {[8] = lanes_of(-1e308)};
    for (int k = 0; k < 7; k++)
        longer[k + 2].at[k] = k % 2 ? NAN : -INFINITY;
    assert_int_equal(ops->finite(9, longer), 0x80);
    assert_int_equal(ops->less(x, &half), 0x38);
    lanes exps, logs, roots;
    ops->exp(1, x, &exps), ops->log(1, x, &logs), ops->sqrt(1, x, &roots);
    assert_near(exps.at[3], 0, 0);
    assert_near(exps.at[5], exp(-1), 1e-15);
    assert_near(logs.at[6], log(4), 1e-15);
    assert_near(roots.at[6], 2, 0);
}

static void every_level_agrees_with_plain_loops(UNUSED_STATE) {
    source = stream_open(1, STREAM_PROBES, 0);
    for (simd_level level = 0; level <= simd_best(); level++) {
        ops = SIMD_PICK(lane_op_table, level);
        special_values();
        for (size_t n = 1; n <= MOST; n++) {
            vectors(n);
            products(n);
            factorisation(n);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_level_agrees_with_plain_loops)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
