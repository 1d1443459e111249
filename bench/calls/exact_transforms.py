"""The definitions of the transforms, in mpmath, as Stan's Reference Manual gives them."""

from typing import Any

import mpmath as mp
import numpy as np

from calls.exact_containers import cholesky, each, eye, lower, softmax
from calls.exact_multivariate import positive, simplex
from calls.exact_scalars import Definition, need, sigmoid

Constrained = tuple[Any, Any]  # With the log Jacobian.


def basis(size: int) -> Any:
    """Helmert's contrasts: orthonormal columns that add up to 0."""
    columns = 0 * eye(size, size - 1)
    for k in range(1, size):
        columns[: k + 1, k - 1] = np.array([1] * k + [-k]) / mp.sqrt(k * (k + 1))
    return columns


def bounded(y: Any, low: Any, high: Any) -> Constrained:
    need(low < high)
    if low == -mp.inf and high == mp.inf:
        return y, 0
    if mp.isinf(high - low):
        return low + mp.exp(y) if high == mp.inf else high - mp.exp(y), y
    return low * sigmoid(-y) + high * sigmoid(y), mp.log((high - low) * sigmoid(y) * sigmoid(-y))


def unbounded(x: Any, low: Any, high: Any) -> Any:
    need(low < high, low <= x <= high)
    sides = [
        sign * mp.log(sign * (x - end)) for sign, end in ((1, low), (-1, high)) if mp.isfinite(end)
    ]
    return x if not sides else -sides[0] if mp.isinf(low) else mp.fsum(sides)


def to_simplex(y: Any) -> Constrained:
    x = softmax(basis(len(y) + 1) @ y + mp.mpf(0))
    return x, mp.fsum(map(mp.log, x)) + mp.log(len(x)) / 2


def to_stochastic_rows(y: Any) -> Constrained:
    rows = [to_simplex(row) for row in y]
    x = np.array([row for row, _ in rows], dtype=object).reshape(len(y), y.shape[1] + 1)
    return x, mp.fsum(jacobian for _, jacobian in rows)


def from_stochastic_rows(x: Any) -> Any:
    return each(mp.log, x + need(*(simplex(row).size for row in x))) @ basis(x.shape[1])


def to_zero_sum(y: Any) -> Constrained:
    if y.ndim == 1:
        return basis(len(y) + 1) @ y, 0
    left, right = (np.roll(basis(size + 1), -1, axis=0) for size in y.shape)
    return left @ y @ right.T, 0


def from_zero_sum(x: Any) -> Any:
    need(*(abs(total) <= 1e-8 for axis in range(x.ndim) for total in np.ravel(x.sum(axis))))
    if x.ndim == 1:
        return x @ basis(len(x))
    left, right = (np.roll(basis(size), -1, axis=0) for size in x.shape)
    return left.T @ x @ right


def to_correlation_factor(y: Any, size: int, by_columns: bool = False) -> Constrained:
    places = np.triu_indices(size, 1)[::-1] if by_columns else np.tril_indices(size, -1)
    need(size >= 0, len(y) == len(places[0]))
    angles, factor, jacobian = 0 * eye(size), eye(size), mp.mpf(0)
    angles[places] = y
    for i in range(size):
        for j in range(i):
            jacobian += mp.log(factor[i, i] * mp.sech(angles[i, j]) ** 2)
            factor[i, j] = factor[i, i] * mp.tanh(angles[i, j])
            factor[i, i] *= mp.sech(angles[i, j])
    return factor, jacobian


def from_correlation_factor(factor: Any, by_columns: bool = False) -> Any:
    size = len(factor)
    need(factor.shape[1] == size, *(abs(mp.fdot(row, row) - 1) <= 1e-8 for row in lower(factor)))
    positive(np.diag(factor))
    places = np.triu_indices(size, 1)[::-1] if by_columns else np.tril_indices(size, -1)
    return [mp.atanh(factor[i, j] / mp.norm(factor[i, j:])) for i, j in zip(*places, strict=True)]


def to_correlation(y: Any, size: int) -> Constrained:
    factor, jacobian = to_correlation_factor(y, size, by_columns=True)
    stretch = mp.fsum((size - k) * mp.log(x) for k, x in enumerate(np.diag(factor), 1))
    return factor @ factor.T, jacobian + stretch


def to_factor(y: Any, rows: int, cols: int) -> Constrained:
    places = np.tril_indices(rows, 0, cols)
    need(rows >= cols >= 0, len(y) == len(places[0]))
    factor = 0 * eye(rows, cols)
    factor[places] = y
    logs = np.diag(factor).copy()
    factor[range(cols), range(cols)] = each(mp.exp, logs)
    return factor, mp.fsum(logs)


def from_factor(factor: Any) -> Any:
    rows, cols = factor.shape
    logs = lower(factor) + need(rows >= cols)
    logs[range(cols), range(cols)] = each(mp.log, positive(np.diag(factor)))
    return logs[np.tril_indices(rows, 0, cols)]


def to_covariance(y: Any, size: int) -> Constrained:
    factor = to_factor(y, size, size)[0]
    stretch = (mp.log(2 * x ** (size - k + 1)) for k, x in enumerate(np.diag(factor)))
    return factor @ factor.T, mp.fsum(stretch)


def transposed(constrained: Constrained) -> Constrained:
    return constrained[0].T, constrained[1]


def gaps(x: Any) -> Any:
    return each(mp.log, positive(np.diff(x)))


# The way there, and the way back.
WAYS: dict[str, tuple[Definition, Definition]] = {
    "ordered": (
        lambda y: (np.cumsum([*y[:1], *map(mp.exp, y[1:])]), mp.fsum(y[1:])),
        lambda x: [*x[:1], *gaps(x)],
    ),
    "positive_ordered": (
        lambda y: (np.cumsum(each(mp.exp, y)), mp.fsum(y)),
        lambda x: [*map(mp.log, x[:1]), *gaps(x)],
    ),
    "unit_vector": (
        lambda y: (y / mp.norm(y) + need(len(y)), -mp.fdot(y, y) / 2),
        lambda x: x + need(abs(mp.fdot(x, x) - 1) <= 1e-8),
    ),
    "simplex": (to_simplex, lambda x: from_stochastic_rows(x[None])),
    "stochastic_row": (to_stochastic_rows, from_stochastic_rows),
    "stochastic_column": (
        lambda y: transposed(to_stochastic_rows(y.T)),
        lambda x: from_stochastic_rows(x.T).T,
    ),
    "sum_to_zero": (to_zero_sum, from_zero_sum),
    "cholesky_factor_corr": (to_correlation_factor, from_correlation_factor),
    "corr_matrix": (to_correlation, lambda r: from_correlation_factor(cholesky(r), True)),
    "cholesky_factor_cov": (to_factor, from_factor),
    "cov_matrix": (to_covariance, lambda s: from_factor(cholesky(s))),
    "lower_bound": (
        lambda y, low: bounded(y, low, mp.inf),
        lambda x, low: unbounded(x, low, mp.inf),
    ),
    "upper_bound": (
        lambda y, top: bounded(y, -mp.inf, top),
        lambda x, top: unbounded(x, -mp.inf, top),
    ),
    "lower_upper_bound": (bounded, unbounded),
    "offset_multiplier": (
        lambda y, shift, scale: (shift + positive(scale) * y, mp.log(scale)),
        lambda x, shift, scale: (x - shift) / positive(scale),
    ),
}


def without_jacobian(there: Definition) -> Definition:
    return lambda *arguments: there(*arguments)[0]


def over_array(transform: Definition, has_jacobian: bool) -> Definition:
    def function(array: Any, *sizes: int) -> Any:
        results = [transform(one, *sizes) for one in array]
        if not has_jacobian:
            return results
        return [x for x, _ in results], mp.fsum(jacobian for _, jacobian in results)

    return function


TRANSFORMS: dict[str, Definition] = {
    f"{name}_{form}": definition
    for name, (there, back) in WAYS.items()
    for form, definition in (
        ("constrain", without_jacobian(there)),
        ("jacobian", there),
        ("unconstrain", back),
    )
}
