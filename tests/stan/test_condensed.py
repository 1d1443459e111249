"""Sufficient statistics must be as accurate as the sum over rows, on awkward data too."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

REGRESSION = """
data { int N; int K; matrix[N, K] X; vector[N] y; vector[N] w; }
parameters { real a; vector[K] b; }
model { for (n in 1:N) target += w[n] * normal_lupdf(y[n] | a + X[n] * b, 1); }
"""
EPSILON = np.finfo(float).eps


def exact(values):
    return np.vectorize(Fraction, otypes=[object])(values)


def assert_as_accurate_as_rows(stan, x, y, point):
    """Against rational arithmetic. A row's residual has a rounding error of about epsilon times the
    size of its terms, and the bounds are what such errors can do to the value and the slopes."""
    design = np.column_stack([np.ones(len(y)), x])
    data = {"N": len(y), "K": x.shape[1], "X": x, "y": y, "w": np.ones(len(y))}
    (value,), (gradient,) = stan.logp(REGRESSION, [point], data)
    residuals = exact(y) - exact(design) @ exact(point)
    slack = 8 * EPSILON * np.linalg.norm(abs(design) @ abs(point) + abs(y))
    size = float(residuals @ residuals) ** 0.5
    assert slack < 1e-4 * size
    assert value == pytest.approx(-0.5 * size**2, rel=0, abs=slack * size)
    errors = gradient - (residuals @ exact(design)).astype(float)
    assert (abs(errors) <= slack * np.linalg.norm(design, axis=0)).all()
    raw = y @ y - 2 * point @ (design.T @ y) + point @ (design.T @ design) @ point
    assert abs(raw - size**2) > 100 * slack * size, "raw sums of squares would do here"


def test_a_large_offset(stan):
    rng = np.random.default_rng(1)
    x = 1e7 + rng.normal(size=(20000, 1))  # Several batches.
    y = 1e9 + 3 * x[:, 0] + rng.normal(size=len(x))
    assert_as_accurate_as_rows(stan, x, y, np.array([1e9 + 0.01, 3]))


def test_columns_that_are_nearly_or_wholly_dependent(stan):
    rng = np.random.default_rng(2)
    year = rng.uniform(1990, 2020, 600)
    x = np.column_stack([year, year**2, year**3, 2 * year, np.zeros(600), np.ones(600)])
    point = np.array([5, 1, -2, 0.25, 3, 7, -1.0])
    assert_as_accurate_as_rows(stan, x, point[0] + x @ point[1:] + rng.normal(size=600), point)


@pytest.mark.parametrize("rows", [0, 1, 2, 50])
@pytest.mark.parametrize("columns", [0, 3])
def test_any_shape_and_weights_of_any_sign(stan, rows, columns):
    rng = np.random.default_rng(3)
    x, y = rng.normal(size=(rows, columns)), rng.normal(size=rows)
    for w in (rng.integers(0, 3, rows), rng.normal(size=rows)):
        stan.assert_density(
            REGRESSION,
            lambda p, w=w: -0.5 * w @ (y - p[0] - x @ p[1:]) ** 2,
            [rng.normal(size=1 + columns)],
            {"N": rows, "K": columns, "X": x, "y": y, "w": w},
        )


def test_data_that_are_not_finite_behave_as_in_a_plain_loop(stan):
    source = """
    data { int N; vector[N] y; vector[N] s; } parameters { real m; }
    model { for (n in 1:N) if (!is_nan(y[n])) target += -square((y[n] - m) / s[n]); }"""
    y, s = np.arange(40.0), np.ones(40)
    y[3], s[5] = np.nan, np.inf
    stan.assert_density(
        source, lambda m: -np.nansum(((y - m) / s) ** 2), [0.5], {"N": 40, "y": y, "s": s}
    )
    y[7] = np.inf
    assert stan.logp(source, [0.5], {"N": 40, "y": y, "s": s})[0][0] == -np.inf


def test_checks_still_hold_for_merged_rows(stan):
    source = """
    data { int N; array[N] int g; vector[N] y; } parameters { vector[2] s; }
    model { y ~ normal(0, s[g]); }"""
    data = {"N": 40, "g": [1] * 39 + [2], "y": np.arange(40.0)}
    values, _ = stan.logp(source, [[1, 1], [1, -1]], data)
    assert values.tolist() == [pytest.approx(-0.5 * data["y"] @ data["y"]), -np.inf]
    data["g"][20] = 3
    assert "the index 3 is outside 1 to 2" in stan.error(source, data, [1, 1])


def test_a_row_under_a_branch_is_read_only_where_it_exists(stan):
    source = """
    data { int N; int K; matrix[K, 1] Z; } parameters { vector[K] b; }
    model { for (n in 1:N) {
      real m = b[1]; if (n <= cols(Z)) m += dot_product(Z[:, n], b); target += -square(m); } }"""
    data = {"N": 5_000_000, "K": 2, "Z": [[1], [2]]}
    assert stan.logp(source, [[1, 1]], data)[0][0] == -(5_000_000 - 1) - 4**2


def test_a_sum_of_products_of_integers_is_no_row_product(stan):
    source = """
    data { int K; array[K, K] int c; } parameters { vector[K] b; }
    model {
      array[K] int z; for (k in 1:K) z[k] = b[k] > 0;
      for (n in 1:K) { int s = 0; for (k in 1:K) s += z[k] * c[n, k]; target += s %/% 2 * b[n]; }
    }"""
    c = np.array([[1, 2, 3], [5, 1, 4], [0, 7, 2]])
    points = [[1, -1, 2], [-1, 3, 0.5]]
    stan.assert_density(source, lambda b: c @ (b > 0) // 2 @ b, points, {"K": 3, "c": c})


def test_sums_that_are_used_after_their_loop(stan):
    source = """
    data { int N; vector[N] y; array[N] int g; } parameters { vector[2] b; }
    model {
      real squares = b[1], positive = 0, running = 0;
      for (n in 1:N) {
        squares += square(y[n] - b[g[n]]);
        if (b[g[n]] > 0) positive += b[1];
        running += b[g[n]];
        target += running - 0.5 * g[n] * square(y[n] - b[1]) + -y[n] * square(b[2] - g[n]);
      }
      target += squares * positive;
    }"""
    rng = np.random.default_rng(4)
    y, g = rng.uniform(size=40), rng.integers(1, 3, 40)

    def reference(b):
        own = b[g - 1]
        terms = own.cumsum() - 0.5 * g * (y - b[0]) ** 2 - y * (b[1] - g) ** 2
        return terms.sum() + (b[0] + ((y - own) ** 2).sum()) * b[0] * (own > 0).sum()

    stan.assert_density(source, reference, [[0.5, -1], [1, 2]], {"N": 40, "y": y, "g": g})


@pytest.mark.parametrize("rows", [12, 13, 200])
def test_many_vectors_with_one_mean(stan, rows):
    source = """
    data { int N; array[N] row_vector[3] y; } parameters { vector[3] mu; matrix[3, 3] A; }
    model { target += multi_normal_lpdf(y | mu, add_diag(tcrossprod(A), 1)); }"""
    rng = np.random.default_rng(5)
    y = rng.normal(2, 3, (rows, 3))

    def reference(p):
        root = p[3:].reshape(3, 3).T
        return stats.multivariate_normal(p[:3], root @ root.T + np.eye(3)).logpdf(y).sum()

    stan.assert_density(source, reference, rng.normal(size=(2, 12)), {"N": rows, "y": y})
    y[-1, 1] = np.nan
    assert "not a number" in stan.error(source, {"N": rows, "y": y}, np.zeros(12))
