"""The definitions of the functions of vectors and matrices, on NumPy arrays of mpmath's numbers.

A vector and a row vector are both of rank 1 here.
"""

import functools
from collections.abc import Callable
from typing import Any

import mpmath as mp
import numpy as np

from calls.exact_scalars import Definition, need


def each(function: Callable[[Any], Any], x: Any) -> Any:
    return np.frompyfunc(function, 1, 1)(x)


def eye(rows: int, cols: int | None = None) -> Any:
    return each(mp.mpf, np.eye(rows, cols))


def alike(*arrays: Any) -> int:
    return need(len({np.shape(x) for x in arrays}) == 1)


def square(a: Any) -> Any:
    return a + need(a.shape[0] == a.shape[1])


def symmetric(a: Any) -> Any:
    need(*(abs(square(a) - a.T) <= 1e-8).flat)
    return (a + a.T) / 2


def lower(a: Any) -> Any:
    return a + need(*(np.triu(a, 1) == 0).flat)


def is_zero(value: Any, a: Any) -> bool:
    """To the working precision, beside the elements of a."""
    return bool(abs(value) <= mp.eps * 1e6 * abs(a).max(initial=0))


def eliminate(a: Any, b: Any) -> tuple[Any, Any]:
    """Gauss and Jordan: the determinant of a, and a's inverse times b unless it is singular."""
    n, determinant = len(square(a)), mp.mpf(1)
    both = np.column_stack([a, b])
    for k in range(n):
        best = k + int(np.argmax(abs(both[k:, k])))
        both[[k, best]] = both[[best, k]]
        if is_zero(pivot := both[k, k], a[:, k]):
            return mp.mpf(0), None
        determinant *= pivot if best == k else -pivot
        row = both[k] / pivot
        both -= np.outer(both[:, k], row)
        both[k] = row
    return determinant, both[:, n:].reshape(b.shape)


def solve(a: Any, b: Any) -> Any:
    solution = eliminate(a, b)[1]
    return need(solution is not None) + solution


def inverse(a: Any) -> Any:
    return solve(a, eye(len(a)))


def determinant(a: Any) -> Any:
    return eliminate(a, a)[0]


def cholesky(a: Any) -> Any:
    a, factor = symmetric(a), 0 * eye(len(a))
    for k in range(len(a)):
        column = a[k:, k] - factor[k:, :k] @ factor[k, :k]
        need(column[0] > 0, not is_zero(column[0], a[k, k : k + 1]))
        factor[k:, k] = column / mp.sqrt(column[0])
    return factor


def definite(a: Any) -> Any:
    cholesky(a)
    return symmetric(a)


def from_mp(matrix: Any, rows: int, cols: int) -> Any:
    return np.array(list(matrix), dtype=object).reshape(rows, cols)


def to_mp(a: Any) -> Any:
    need(*map(mp.isfinite, a.flat))
    return mp.matrix(a.tolist())


def exponential(a: Any) -> Any:
    return from_mp(mp.expm(to_mp(square(a))), *a.shape) if square(a).size else a


def eigensystem(a: Any) -> tuple[Any, Any]:
    """With the values rising."""
    if not symmetric(a).size:
        return np.diag(a), a
    values, vectors = mp.eigsy(to_mp(symmetric(a)))
    return from_mp(values, len(a), 1)[:, 0], from_mp(vectors, *a.shape)


def orthonormal(columns: Any, spare: Any) -> Any:
    """Gram and Schmidt. A column that adds no direction is replaced by that of `spare`."""
    done = columns[:, :0]
    for k in range(spare.shape[1]):
        rest = columns[:, k] - done @ (columns[:, k] @ done) if k < columns.shape[1] else None
        if rest is None or is_zero(mp.norm(rest), columns):
            rest = spare[:, k] - done @ (spare[:, k] @ done)
        done = np.column_stack([done, rest / mp.norm(rest)])
    return done


def shaped(hint: Any, rows: int, cols: int) -> Any:
    """If we gave no result, any will do."""
    return each(
        mp.mpf, hint.reshape(rows, cols) if hint.size == rows * cols else np.eye(rows, cols) + 0.1
    )


def nearest_basis(values: Any, vectors: Any, count: int, hint: Any) -> Any:
    """Each column of the hint is projected on the space of its eigenvalue."""
    near = shaped(hint, len(vectors), count)
    for k in range(count):
        space = vectors[:, [is_zero(value - values[k], values * 1e6) for value in values]]
        near[:, k] = space @ (near[:, k] @ space)
    return orthonormal(near, near)


def left_vectors(a: Any, hint: Any) -> Any:
    return nearest_basis(*eigensystem(-a @ a.T + 0 * eye(len(a))), min(a.shape), hint)


def singular_values(a: Any) -> Any:
    return np.array(list(mp.svd_r(to_mp(a), compute_uv=False)) if a.size else [], dtype=object)


def pseudoinverse(a: Any) -> Any:
    values, vectors = eigensystem(a.T @ a + 0 * eye(a.shape[1]))
    inverses = [0 if is_zero(value, values) else 1 / value for value in values]
    return vectors * np.array(inverses, dtype=object) @ vectors.T @ a.T


def q_factor(a: Any, count: int, hint: Any) -> Any:
    return orthonormal(a, shaped(hint, len(a), count))


def r_factor(a: Any, count: int, hint: Any) -> Any:
    """It is unique if the first columns are independent, and else any triangle with r' r = a' a."""
    steps, given = min(a.shape), shaped(hint, count, a.shape[1])
    if determinant(a[:, :steps].T @ a[:, :steps] + 0 * eye(steps)):
        return np.vstack([orthonormal(a, a[:, :steps]).T @ a, 0 * given[steps:]])
    fits = abs(np.triu(given).T @ np.triu(given) - a.T @ a).max() <= 1e-12 * abs(a).max() ** 2
    is_moved = any(float(x) != x for x in a.flat)  # There it has no derivative.
    return np.triu(given) + need(fits, not is_moved)


def log_sum_exp(*parts: Any) -> Any:
    return mp.log(mp.fsum(mp.exp(x) for part in parts for x in np.ravel(part)))


def softmax(x: Any) -> Any:
    return each(mp.exp, x - log_sum_exp(x))


def log_mix(weights: Any, *rest: Any) -> Any:
    if len(rest) == 2:
        weights, rest = np.array([weights, 1 - weights]), (np.array(rest),)
    need(*(0 <= weight <= 1 for weight in weights))
    rows = np.atleast_2d(rest[0])
    return mp.fsum(log_sum_exp(each(mp.log, weights) + row + alike(weights, row)) for row in rows)


def variance(x: Any) -> Any:
    return mp.fsum(((x - mp.fsum(x.flat) / x.size) ** 2).flat) / max(x.size - 1, 1)


def quantile(x: Any, p: Any) -> Any:
    def one(chance: Any) -> Any:
        low, part = divmod((len(x) - 1) * chance + need(0 <= chance <= 1), 1)
        return ordered[int(low)] * (1 - part) + (ordered[int(low) + 1] * part if part else 0)

    ordered = sorted(x)
    need(not any(map(mp.isnan, x)))
    return each(one, p)


def order(x: Any, hint: Any) -> Any:
    """Ties may come in any order."""
    need(not any(map(mp.isnan, x)))
    places = hint.astype(int) - 1
    is_right = sorted(places) == list(range(len(x))) and list(x[places]) == sorted(x)
    return 1 + (places if is_right else np.argsort(x))


def covariance(correlation: Callable[..., Any], extras: int = 0) -> Definition:
    def matrix(x: Any, *rest: Any) -> Any:
        z, magnitude, scale, *more = rest if len(rest) == 3 + extras else (x, *rest)
        need(*(value > 0 for value in (magnitude, *np.ravel(scale), *more)))
        need(not np.ndim(scale) or all(a.shape == scale.shape for a in x))
        gaps = [[(a - b + alike(a, b)) / scale for b in z] for a in x]
        lengths = np.array([[mp.norm(np.ravel(gap)) for gap in row] for row in gaps], dtype=object)
        return each(lambda r: magnitude**2 * correlation(r, scale, *more), lengths)

    return matrix


def dot_product_covariance(x: Any, *rest: Any) -> Any:
    z, bias = rest if len(rest) == 2 else (x, *rest)
    return [[need(bias >= 0) + bias**2 + alike(a, b) + np.sum(a * b) for b in z] for a in x]


def sparse(m: int, n: int, w: Any, v: Any, u: Any) -> Any:
    need(m >= 0, n >= 0, len(w) == len(v) == u[-1] - 1, len(u) == m + 1, u[0] == 1)
    need(*(1 <= column <= n for column in v), list(u) == sorted(u))
    dense = 0 * eye(m, n)
    for i in range(m):
        for k in range(u[i] - 1, u[i + 1] - 1):
            dense[i, v[k] - 1] += w[k]
    return dense


def part(x: Any, *starts_and_lengths: tuple[int, int]) -> Any:
    for size, (start, length) in zip(x.shape, starts_and_lengths, strict=False):
        need(length >= 0, start >= 1, start + length - 1 <= size)
    return x[tuple(slice(start - 1, start - 1 + length) for start, length in starts_and_lengths)]


def quadratic(a: Any, x: Any) -> Any:
    return x.T @ square(a) @ x


def extreme(choose: Callable[..., Any], empty: Any) -> Definition:
    def function(*parts: Any) -> Any:
        values = [x for each_part in parts for x in np.ravel(each_part)]
        return need(not any(map(mp.isnan, values))) + choose(values, default=empty)

    return function


CONTAINERS: dict[str, Definition] = {
    "sum": lambda x: mp.fsum(x.flat),
    "prod": lambda x: mp.fprod(x.flat),
    "mean": lambda x: mp.fsum(x.flat) / x.size,
    "variance": variance,
    "sd": lambda x: mp.sqrt(variance(x)),
    "max": extreme(max, -mp.inf),
    "min": extreme(min, mp.inf),
    "norm1": lambda x: mp.fsum(abs(x)),
    "norm2": lambda x: mp.sqrt(mp.fdot(x, x)),
    "distance": lambda x, y: mp.norm(x - y + alike(x, y)),
    "squared_distance": lambda x, y: np.sum((x - y + alike(x, y)) ** 2),
    "dot_product": lambda x, y: mp.fdot(x, y) + alike(x, y),
    "log_sum_exp": log_sum_exp,
    "softmax": softmax,
    "log_softmax": lambda x: x - log_sum_exp(x),
    "log_mix": log_mix,
    "quantile": quantile,
    "sort_asc": lambda x: x[order(x, np.empty(0)) - 1],
    "sort_desc": lambda x: x[order(-x, np.empty(0)) - 1],
    "segment": lambda x, i, n: part(x, (i, n)),
    "head": lambda x, n: part(x, (1, n)),
    "tail": lambda x, n: part(x, (len(x) - n + 1, n)),
    "block": lambda x, i, j, m, n: part(x, (i, m), (j, n)),
    "sub_col": lambda x, i, j, n: part(x, (i, n), (j, 1)),
    "sub_row": lambda x, i, j, n: part(x, (i, 1), (j, n)),
    "to_matrix": lambda x: x,
    "trace": lambda a: np.trace(a),
    "trace_dot": lambda a, b: np.trace(a @ b) + alike(a, b.T),
    "quad_form": quadratic,
    "quad_form_sym": lambda a, x: quadratic(symmetric(a), x),
    "trace_quad_form": lambda a, x: np.trace(np.atleast_2d(quadratic(a, x))),
    "trace_gen_quad_form": lambda d, a, x: np.trace(square(d) @ quadratic(a, x)),
    "crossprod": lambda x: x.T @ x,
    "tcrossprod": lambda x: x @ x.T,
    "multiply_lower_tri_self_transpose": lambda x: np.tril(x) @ np.tril(x).T,
    "inverse": inverse,
    "inverse_spd": lambda a: inverse(definite(a)),
    "chol2inv": lambda a: inverse(lower(square(a)) @ a.T),
    "cholesky_decompose": cholesky,
    "determinant": determinant,
    "log_determinant": lambda a: mp.log(abs(determinant(a))),
    "log_determinant_spd": lambda a: mp.log(determinant(definite(a))),
    "mdivide_left": solve,
    "mdivide_right": lambda b, a: solve(a.T, b.T).T,
    "mdivide_left_spd": lambda a, b: solve(definite(a), b),
    "mdivide_right_spd": lambda b, a: solve(definite(a), b.T).T,
    "mdivide_left_tri_low": lambda a, b: solve(np.tril(a), b),
    "mdivide_right_tri_low": lambda b, a: solve(np.tril(a).T, b.T).T,
    "generalized_inverse": pseudoinverse,
    "eigenvalues_sym": lambda a: eigensystem(a)[0],
    "singular_values": singular_values,
    "matrix_exp": exponential,
    "matrix_exp_multiply": lambda a, b: exponential(a) @ b,
    "scale_matrix_exp_multiply": lambda t, a, b: exponential(a * t) @ b,
    "matrix_power": lambda a, n: functools.reduce(
        np.matmul, [a] * n, eye(len(square(a)) + need(n >= 0))
    ),
    "gp_exp_quad_cov": covariance(lambda r, _: mp.exp(-r * r / 2)),
    "gp_exponential_cov": covariance(lambda r, _: mp.exp(-r)),
    "gp_matern32_cov": covariance(lambda r, _: (1 + (s := mp.sqrt(3) * r)) * mp.exp(-s)),
    "gp_matern52_cov": covariance(
        lambda r, _: (1 + (s := mp.sqrt(5) * r) + s * s / 3) * mp.exp(-s)
    ),
    "gp_periodic_cov": covariance(
        lambda r, scale, period: mp.exp(-2 * (mp.sinpi(r * scale / period) / scale) ** 2), 1
    ),
    "gp_dot_prod_cov": dot_product_covariance,
    "csr_to_dense_matrix": sparse,
    "csr_matrix_times_vector": lambda m, n, w, v, u, b: sparse(m, n, w, v, u) @ b,
}

# These have several right results, and take ours as a last argument to choose among them.
NEAREST: dict[str, Definition] = {
    "eigenvectors_sym": lambda a, hint: nearest_basis(*eigensystem(a), len(a), hint),
    "svd_U": left_vectors,
    "svd_V": lambda a, hint: left_vectors(a.T, hint),
    "qr_Q": lambda a, hint: q_factor(a, len(a), hint),
    "qr_thin_Q": lambda a, hint: q_factor(a, min(a.shape), hint),
    "qr_R": lambda a, hint: r_factor(a, len(a), hint),
    "qr_thin_R": lambda a, hint: r_factor(a, min(a.shape), hint),
    "sort_indices_asc": order,
    "sort_indices_desc": lambda x, hint: order(-x, hint),
}
