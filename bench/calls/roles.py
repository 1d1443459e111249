"""What each argument of a function of containers must be, and how to make an ordinary one."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from calls.signatures import Signature
from common import Array

# A role for each argument, where "." is any number. A list that starts with "..." is for the last.
ROLES = {
    r"(cholesky_decompose|inverse_spd|log_determinant_spd|eigenv.*_sym)": "covariance",
    r"(mdivide_left_spd|quad_form_sym)": "covariance .",
    r"mdivide_right_spd": ". covariance",
    r"(chol2inv|cholesky_factor_cov_unconstrain)": "factor",
    r"cov_matrix_unconstrain": "covariance",
    r"corr_matrix_unconstrain": "correlation",
    r"cholesky_factor_corr_unconstrain": "correlation_factor",
    r"simplex_unconstrain": "simplex",
    r"(positive_)?ordered_unconstrain": "ordered",
    r"unit_vector_unconstrain": "unit",
    r"sum_to_zero_unconstrain": "centred",
    r"stochastic_row_unconstrain": "simplex",
    r"stochastic_column_unconstrain": "column_simplex",
    r"(cholesky_factor_corr|corr_matrix)_(constrain|jacobian)": ". 3",
    r"cov_matrix_(constrain|jacobian)": ". 2",
    r"cholesky_factor_cov_(constrain|jacobian)": ". 2 2",
    r"multi_(normal|normal_prec|student_t)_(lpdf|rng)": "... covariance",
    r"multi_(normal|student_t)_cholesky_(lpdf|rng)": "... factor",
    r"multi_gp_lpdf": ". covariance positive",
    r"multi_gp_cholesky_lpdf": ". factor positive",
    r"(inv_)?wishart_lpdf": "covariance 5.5 covariance",
    r"(inv_)?wishart_cholesky_lpdf": "factor 5.5 factor",
    r"(inv_)?wishart_rng": "5.5 covariance",
    r"(inv_)?wishart_cholesky_rng": "5.5 factor",
    r"lkj_corr_lpdf": "correlation .",
    r"lkj_corr_cholesky_lpdf": "correlation_factor .",
    r"lkj_corr(_cholesky)?_rng": "3 .",
    r"lkj_cov_lpdf": "covariance . positive .",
    r"dirichlet_lpdf": "simplex positive",
    r"dirichlet_(multinomial_lpmf|rng)": "... positive",
    r"dirichlet_multinomial_rng": "positive 9",
    r"(categorical|multinomial)_lpmf|categorical_rng": "... simplex",
    r"multinomial_rng": "simplex 9",
    r"ordered_(logistic|probit)_.*": "... ordered",
    r"bernoulli_logit_glm_lpmf": "binary . . .",
    r"binomial_logit_glm_lpmf": ". 5 . . .",
    r"(normal_id|neg_binomial_2_log)_glm_.*|normal_.*": "... positive",
    r"bernoulli_lpmf": "binary simplex",
    r"pow": "positive .",
    r"hmm_.*": ". simplex simplex",
    r"gaussian_dlm_obs_lpdf": ". . . covariance covariance . covariance",
    r"gp_.*": "... positive",
    r"log_mix": "simplex .",
    r"quantile": ". simplex",
    r"hypergeometric_(3F2|pFq)": "positive positive_but_one 0.4",
    r"csr_matrix_times_vector": "2 3 . . row_starts .",
    r"csr_to_dense_matrix": "2 3 . . row_starts",
    r"linspaced_.*": "4 -1 8",
    r"one_hot_.*": "3 2",
    r"block|sub_col|sub_row": "... 1 2 2",
}


def roles_of(signature: Signature) -> list[str]:
    count = len(signature.formals)
    words = next((v for k, v in ROLES.items() if re.fullmatch(k, signature.name)), "").split()
    if signature.name == "to_matrix" and count > 1:
        words = [".", "9", "1", "0"] if signature.formals[0].rank == 2 else [".", "1", "3", "0"]
    if words[:1] == ["..."]:
        return ["."] * (count + 1 - len(words)) + words[1:]
    return (words + ["."] * count)[:count]


def unit(x: Array) -> Array:
    return np.asarray(x / np.sqrt(np.sum(x * x, axis=-1, keepdims=True)))


def factor(x: Array) -> Array:
    return np.asarray(np.tril(x, -1) + (0.6 + abs(x)) * np.eye(*x.shape[-2:]))


def times_transpose(x: Array) -> Array:
    """A matrix that is not square stays so."""
    product = x @ x.swapaxes(-1, -2)
    return (product + product.swapaxes(-1, -2)) / 2 if x.shape[-1] == x.shape[-2] else x


def shares(x: Array, axis: int) -> Array:
    return np.asarray(abs(x) / np.sum(abs(x), axis=axis, keepdims=True))


def centred(x: Array, rank: int) -> Array:
    for axis in range(-rank, 0):
        x = x - x.mean(axis=axis, keepdims=True)
    return x


# Each takes numbers that are not 0, and the rank of one vector or matrix among them.
MAKERS: dict[str, Callable[[Array, int], Array]] = {
    ".": lambda x, _: x,
    "positive": lambda x, _: abs(x),
    "positive_but_one": lambda x, _: abs(x[1:]),
    "binary": lambda x, _: x % 2,
    "row_starts": lambda x, _: np.minimum(1 + 2 * np.arange(x.size), x.size + 1.0),
    "ordered": lambda x, _: np.cumsum(abs(x), axis=-1),
    "simplex": lambda x, _: shares(x, -1) if x.ndim else abs(x) / 2,
    "column_simplex": lambda x, _: shares(x, -2),
    "unit": lambda x, _: unit(x),
    "centred": centred,
    "factor": lambda x, _: factor(x),
    "correlation_factor": lambda x, _: unit(factor(x)),
    "covariance": lambda x, rank: times_transpose(factor(x)) if rank == 2 else abs(x),
    "correlation": lambda x, _: times_transpose(unit(factor(x))),
}


def ordinary(role: str, numbers: Array, rank: int) -> Array:
    if role not in MAKERS:
        return np.full(numbers.shape, float(role))
    return np.asarray(MAKERS[role](numbers, rank)) if numbers.size else numbers


def direction(role: str, x: Array, at: tuple[int, ...], rank: int) -> Array | None:
    """A way to move element `at` that keeps the role, to first order."""
    move = np.zeros(x.shape)
    move[at] = 1
    is_matrix = rank == 2 and x.shape[-1] == x.shape[-2]
    if role in ("factor", "correlation_factor") and at[-1] > at[-2]:
        return None
    if role in ("covariance", "correlation") and is_matrix:
        is_free = at[-1] < at[-2] or (at[-1] == at[-2] and role == "covariance")
        return np.maximum(move, move.swapaxes(-1, -2)) if is_free else None
    if role in ("unit", "correlation_factor"):
        move[at[:-1]] -= x[at] * x[at[:-1]]
    elif role == "simplex" and x.ndim:
        move[at[:-1]] -= x[at[:-1]]
    elif role == "column_simplex":
        move[at[:-2]][:, at[-1]] -= x[at[:-2]][:, at[-1]]
    elif role == "centred":
        move = centred(move, rank)
    return move


def directions(role: str, x: Array, rank: int) -> Iterator[tuple[Array, float]]:
    """Off these, a gradient is a matter of convention. Each comes with its element's size."""
    for at in np.ndindex(x.shape):
        if np.isfinite(x[at]) and (move := direction(role, x, at, rank)) is not None:
            yield move, abs(float(x[at])) or 1.0
