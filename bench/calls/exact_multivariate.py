"""The definitions of the densities of vectors, matrices, categories and regressions, in mpmath."""

import itertools
from collections.abc import Callable
from typing import Any

import mpmath as mp
import numpy as np

from calls.exact_containers import (
    alike,
    cholesky,
    definite,
    determinant,
    each,
    eye,
    inverse,
    log_sum_exp,
    lower,
    solve,
    square,
    symmetric,
)
from calls.exact_distributions import DISTRIBUTIONS
from calls.exact_scalars import SCALARS, Definition, need, normal_cdf, sigmoid, times_log


def together(*arguments: tuple[Any, int]) -> list[tuple[Any, ...]]:
    """Each is one value of the given rank, which all cases share, or an array of them."""
    counts = {len(x) for x, rank in arguments if np.ndim(x) > rank}
    need(len(counts) <= 1)
    return [
        tuple(x[n] if np.ndim(x) > rank else x for x, rank in arguments)
        for n in range(max(counts, default=1))
    ]


def simplex(p: Any) -> Any:
    return p + need(*(x >= 0 for x in p), abs(mp.fsum(p) - 1) <= 1e-8)


def positive(x: Any) -> Any:
    return x + need(*(value > 0 for value in np.ravel(x)))


def squared(factor: Any) -> Any:
    """What lies above the diagonal is not read."""
    positive(np.diag(square(factor)))
    return np.tril(factor) @ np.tril(factor).T


def log_det(a: Any) -> Any:
    return mp.log(determinant(definite(a)))


def elliptical(y: Any, mu: Any, sigma: Any, profile: Callable[[Any, int], Any]) -> Any:
    volume = log_det(sigma)
    gaps = (a - b + alike(a, b) for a, b in together((y, 1), (mu, 1)))
    return mp.fsum(profile(mp.fdot(gap, solve(sigma, gap)), len(gap)) - volume / 2 for gap in gaps)


def multi_normal(y: Any, mu: Any, sigma: Any) -> Any:
    return elliptical(y, mu, sigma, lambda q, k: -(q + k * mp.log(2 * mp.pi)) / 2)


def multi_student(y: Any, nu: Any, mu: Any, sigma: Any) -> Any:
    def profile(q: Any, k: int) -> Any:
        constant = mp.loggamma((nu + k) / 2) - mp.loggamma(nu / 2) - k * mp.log(nu * mp.pi) / 2
        return constant - (nu + k) / 2 * mp.log1p(q / nu)

    return need(nu > 0) + elliptical(y, mu, sigma, profile)


def multi_gp(y: Any, sigma: Any, w: Any) -> Any:
    rows = together((y, 1), (positive(w), 0))
    return 0 * log_det(sigma) + mp.fsum(multi_normal(row, 0 * row, sigma / p) for row, p in rows)


def wishart(w: Any, nu: Any, s: Any) -> Any:
    k = len(s) + alike(w, s) + need(nu > len(s) - 1)
    constant = nu * k * mp.log(2) / 2 + SCALARS["lmgamma"](k, nu / 2)
    return ((nu - k - 1) * log_det(w) - np.trace(solve(s, w)) - nu * log_det(s)) / 2 - constant


def inverse_wishart(w: Any, nu: Any, s: Any) -> Any:
    return wishart(inverse(definite(w)), nu, inverse(definite(s))) - (len(w) + 1) * log_det(w)


def of_factors(density: Definition) -> Definition:
    def function(factor: Any, nu: Any, s: Any) -> Any:
        stretch = (mp.log(2 * x ** (len(factor) - k)) for k, x in enumerate(np.diag(factor)))
        return density(squared(lower(factor)), nu, squared(lower(s))) + mp.fsum(stretch)

    return function


def lkj_volume(size: int, eta: Any) -> Any:
    """Lewandowski, Kurowicka and Joe (2009), equation 16."""
    shapes = ((k, positive(eta) + mp.mpf(k - 1) / 2) for k in range(1, size))
    total = mp.fsum(k * ((2 * b - 1) * mp.log(2) + SCALARS["lbeta"](b, b)) for k, b in shapes)
    return need(eta > 0) + total


def lkj(r: Any, eta: Any) -> Any:
    need(*(abs(x - 1) <= 1e-8 for x in np.diag(r)))
    return (eta - 1) * log_det(r) - lkj_volume(len(r), eta)


def lkj_factor(factor: Any, eta: Any) -> Any:
    size, diagonal = len(lower(square(factor))), list(enumerate(positive(np.diag(factor)), 1))
    kernel = mp.fsum((size - k + 2 * eta - 2) * mp.log(x) for k, x in diagonal[1:])
    return kernel - lkj_volume(size, eta)


def lkj_covariance(s: Any, mu: Any, sigma: Any, eta: Any) -> Any:
    scales = each(mp.sqrt, np.diag(definite(s)))
    return summed("lognormal_lpdf", scales, mu, sigma) + lkj(s / np.outer(scales, scales), eta)


def summed(name: str, *arguments: Any) -> Any:
    return mp.fsum(DISTRIBUTIONS[name](*one) for one in together(*((x, 0) for x in arguments)))


def log_multibeta(alpha: Any) -> Any:
    return mp.fsum(map(mp.loggamma, positive(alpha))) - mp.loggamma(mp.fsum(alpha))


def dirichlet(p: Any, alpha: Any) -> Any:
    return mp.fsum(
        mp.fsum(map(times_log, a - 1, simplex(x))) - log_multibeta(a) + alike(x, a)
        for x, a in together((p, 1), (alpha, 1))
    )


def arrangements(counts: Any) -> Any:
    need(*(count >= 0 for count in counts))
    return mp.loggamma(sum(counts) + 1) - mp.fsum(mp.loggamma(count + 1) for count in counts)


def multinomial(counts: Any, p: Any) -> Any:
    return arrangements(counts) + alike(counts, p) + mp.fsum(map(times_log, counts, simplex(p)))


def chances(logits: Any) -> Any:
    return each(mp.exp, logits - log_sum_exp(logits))


def categorical(n: Any, p: Any) -> Any:
    return 0 * mp.fsum(simplex(p)) + mp.fsum(mp.log(p[k - 1 + need(k >= 1)]) for k in np.ravel(n))


def ordinal(cdf: Callable[[Any], Any]) -> Definition:
    def one(n: int, eta: Any, c: Any) -> Any:
        need(n >= 1, *(a < b for a, b in itertools.pairwise(c)))
        low, high = [-mp.inf, *c][n - 1] - eta, [*c, mp.inf][n - 1] - eta
        low, high = (-high, -low) if low > 0 else (low, high)
        return mp.log((1 if high == mp.inf else cdf(high)) - (0 if low == -mp.inf else cdf(low)))

    return lambda n, eta, c: mp.fsum(itertools.starmap(one, together((n, 0), (eta, 0), (c, 1))))


def regression(name: str, outcomes: int = 1) -> Definition:
    def function(*arguments: Any) -> Any:
        x, alpha, beta, *rest = arguments[outcomes:]
        eta = [a + b for a, b in together((alpha, 0), (x @ beta, 0))]
        shared = np.ndim(alpha) == 0 and x.ndim == 1
        return summed(name, *arguments[:outcomes], eta[0] if shared else eta, *rest)

    return function


def categorical_regression(n: Any, x: Any, alpha: Any, beta: Any) -> Any:
    cases = together((n, 0), (x @ beta + need(len(alpha) == beta.shape[1]), 1))
    return mp.fsum(categorical(k, chances(alpha + eta)) for k, eta in cases)


def path_weights(log_omegas: Any, gamma: Any, rho: Any) -> dict[tuple[int, ...], Any]:
    """Of every sequence of states."""
    states, steps = log_omegas.shape
    need(len(simplex(rho)) == len(square(gamma)) == states, *(simplex(row).size for row in gamma))
    omegas = each(mp.exp, log_omegas)
    return {
        path: mp.fprod(rho[k] for k in path[:1])
        * mp.fprod(gamma[step] for step in itertools.pairwise(path))
        * mp.fprod(omegas[k, n] for n, k in enumerate(path))
        for path in itertools.product(range(states), repeat=steps)
    }


def hidden_states(log_omegas: Any, gamma: Any, rho: Any) -> Any:
    paths, totals = path_weights(log_omegas, gamma, rho), 0 * eye(*log_omegas.shape)
    for path, weight in paths.items():
        totals[list(path), range(len(path))] += weight
    return totals / mp.fsum(paths.values())


def dynamic_linear(y: Any, f: Any, g: Any, v: Any, w: Any, m: Any, c: Any) -> Any:
    """The Kalman filter."""
    v, total = np.diag(v) if v.ndim == 1 else v, mp.mpf(0)
    need(alike(g, w, c) == 0, f.shape == (len(m), len(y)), len(v) == len(y), len(g) == len(m))
    for matrix in (v, w, c):
        cholesky(symmetric(matrix) + eye(len(matrix)) * (1e-30 + abs(matrix).max(initial=0) / 1e20))
    for outcome in y.T:
        m, c = g @ m, g @ c @ g.T + w
        spread = f.T @ c @ f + v
        spread = (spread + spread.T) / 2
        total += multi_normal(outcome, f.T @ m, spread)
        gain = solve(spread, f.T @ c).T
        m, c = m + gain @ (outcome - f.T @ m), c - gain @ f.T @ c
    return total


MULTIVARIATE: dict[str, Definition] = {
    "multi_normal_lpdf": multi_normal,
    "multi_normal_prec_lpdf": lambda y, mu, omega: multi_normal(y, mu, inverse(definite(omega))),
    "multi_normal_cholesky_lpdf": lambda y, mu, factor: multi_normal(y, mu, squared(factor)),
    "multi_student_t_lpdf": multi_student,
    "multi_student_t_cholesky_lpdf": lambda y, nu, mu, x: multi_student(y, nu, mu, squared(x)),
    "multi_gp_lpdf": multi_gp,
    "multi_gp_cholesky_lpdf": lambda y, factor, w: multi_gp(y, squared(factor), w),
    "wishart_lpdf": wishart,
    "inv_wishart_lpdf": inverse_wishart,
    "wishart_cholesky_lpdf": of_factors(wishart),
    "inv_wishart_cholesky_lpdf": of_factors(inverse_wishart),
    "lkj_corr_lpdf": lkj,
    "lkj_corr_cholesky_lpdf": lkj_factor,
    "lkj_cov_lpdf": lkj_covariance,
    "dirichlet_lpdf": dirichlet,
    "dirichlet_multinomial_lpmf": lambda n, alpha: (
        arrangements(n) + alike(n, alpha) + log_multibeta(alpha + n) - log_multibeta(alpha)
    ),
    "multinomial_lpmf": multinomial,
    "multinomial_logit_lpmf": lambda n, beta: multinomial(n, chances(beta)),
    "categorical_lpmf": categorical,
    "categorical_logit_lpmf": lambda n, beta: categorical(n, chances(beta)),
    "categorical_logit_glm_lpmf": categorical_regression,
    "ordered_logistic_lpmf": ordinal(sigmoid),
    "ordered_probit_lpmf": ordinal(normal_cdf),
    "ordered_logistic_glm_lpmf": lambda n, x, beta, c: ordinal(sigmoid)(n, x @ beta, c),
    "bernoulli_logit_glm_lpmf": regression("bernoulli_logit_lpmf"),
    "binomial_logit_glm_lpmf": regression("binomial_logit_lpmf", outcomes=2),
    "poisson_log_glm_lpmf": regression("poisson_log_lpmf"),
    "neg_binomial_2_log_glm_lpmf": regression("neg_binomial_2_log_lpmf"),
    "normal_id_glm_lpdf": regression("normal_lpdf"),
    "hmm_marginal": lambda *model: mp.log(mp.fsum(path_weights(*model).values())),
    "hmm_latent_lpmf": lambda path, *model: mp.log(path_weights(*model)[tuple(path - 1)]),
    "hmm_hidden_state_prob": hidden_states,
    "gaussian_dlm_obs_lpdf": dynamic_linear,
}
