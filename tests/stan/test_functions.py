"""The library's functions against NumPy and SciPy. Each table is one program with a switch."""

import numpy as np
import pytest
from scipy import linalg, special, stats

TOLERANCE = 2e-13


def switch(cases, declarations, statement):
    branches = "\n".join(
        f"if (which == {k}) {{ {statement.format(case)} }}" for k, case in enumerate(cases)
    )
    return f"data {{ int which; }} parameters {{ {declarations} }} model {{ {branches} }}"


ANY, POSITIVE, UNIT = [-2.3, -0.4, 0.7, 3.1], [0.05, 0.9, 4.2, 37.0], [0.05, 0.3, 0.6, 0.95]
ONE_ARGUMENT = {
    "abs": (abs, ANY),
    "fabs": (abs, ANY),
    "floor": (np.floor, ANY),
    "ceil": (np.ceil, ANY),
    "round": (np.round, ANY),
    "trunc": (np.trunc, ANY),
    "to_int": (np.trunc, ANY),
    "step": (lambda x: float(x >= 0), ANY),
    "int_step": (lambda x: float(x > 0), ANY),
    "square": (np.square, ANY),
    "sqrt": (np.sqrt, POSITIVE),
    "cbrt": (np.cbrt, ANY),
    "inv": (np.reciprocal, ANY),
    "inv_sqrt": (lambda x: x**-0.5, POSITIVE),
    "inv_square": (lambda x: x**-2, ANY),
    "exp": (np.exp, ANY),
    "exp2": (np.exp2, ANY),
    "expm1": (np.expm1, ANY),
    "log": (np.log, POSITIVE),
    "log2": (np.log2, POSITIVE),
    "log10": (np.log10, POSITIVE),
    "log1p": (np.log1p, POSITIVE),
    "log1m": (lambda x: np.log1p(-x), UNIT),
    **{name: (getattr(np, name), ANY) for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]},
    "asin": (np.arcsin, UNIT),
    "acos": (np.arccos, UNIT),
    "atan": (np.arctan, ANY),
    "asinh": (np.arcsinh, ANY),
    "acosh": (np.arccosh, [1.1, 7.0]),
    "atanh": (np.arctanh, UNIT),
    "inv_logit": (special.expit, [*ANY, 0.0, -800.0, 800.0]),
    "logit": (special.logit, UNIT),
    "inv_cloglog": (lambda x: -np.expm1(-np.exp(x)), ANY),
    "log1p_exp": (lambda x: np.logaddexp(0, x), [*ANY, 0.0, -800.0, 800.0]),
    "log_inv_logit": (special.log_expit, [*ANY, -800.0]),
    "log1m_inv_logit": (lambda x: special.log_expit(-x), [*ANY, 800.0]),
    "log1m_exp": (lambda x: np.log(-np.expm1(x)), [-0.05, -0.6, -0.8, -9.0]),
    "erf": (special.erf, ANY),
    "erfc": (special.erfc, ANY),
    "Phi": (special.ndtr, ANY),
    "Phi_approx": (lambda x: special.expit(0.07056 * x**3 + 1.5976 * x), ANY),
    "lgamma": (special.gammaln, [*POSITIVE, *ANY, 9.99, 10.01, 1e6]),
    "digamma": (special.digamma, [*POSITIVE, *ANY, 9.99, 10.01, 1e6]),
}


@pytest.mark.parametrize("level", ["scalar", "sse2", None])
@pytest.mark.parametrize(
    "statement",
    ["target += {}(x);", "vector[1] v = [x]'; for (i in 1:(which >= 0)) target += {}(v[i]);"],
    ids=["called", "in a loop"],
)
def test_functions_of_one_argument(stan, statement, level):
    if level and level not in stan.levels:
        pytest.skip("another processor's level")
    source = switch(ONE_ARGUMENT, "real x;", statement)
    for which, (function, points) in enumerate(ONE_ARGUMENT.values()):
        reference = lambda x, f=function: f(x[0])  # noqa: E731
        stan.assert_density(source, reference, points, {"which": which}, level, TOLERANCE)


def log_choose(n, k):
    return special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)


TWO_ARGUMENTS = {
    "x ^ y": np.power,
    "pow(x, y) + x ^ 2 + x ^ 3 + x ^ 4 + y ^ 0.5 + y ^ -1 + y ^ -2 + x ^ -0.5 + x ^ 1 + x ^ 0": (
        lambda x, y: x**y + x**2 + x**3 + x**4 + y**0.5 + 1 / y + y**-2 + x**-0.5 + x + 1
    ),
    "x / y": np.divide,
    "atan2(x, -y)": lambda x, y: np.arctan2(x, -y),
    "fmin(x, y) + 2 * fmax(x, y)": lambda x, y: min(x, y) + 2 * max(x, y),
    "fmin(x, not_a_number()) + fmax(not_a_number(), y)": np.add,
    "fdim(x, y)": lambda x, y: max(x - y, 0),
    "fma(x, y, 2)": lambda x, y: x * y + 2,
    "lmultiply(x, y)": special.xlogy,
    "log_sum_exp(x, y)": np.logaddexp,
    "log_sum_exp(x, log_sum_exp(log(y * exp(-1e3 * (1 + y))), negative_infinity()))": lambda x, y: (
        x
    ),
    "log_diff_exp(x + y, y)": lambda x, y: y + np.log(np.expm1(x)),
    "log_mix(inv_logit(x), y, -y)": lambda x, y: np.log(
        special.expit(x) * np.exp(y) + special.expit(-x) * np.exp(-y)
    ),
    "lbeta(x, y)": special.betaln,
    "lchoose(x + y, y)": lambda x, y: log_choose(x + y, y),
    "log_rising_factorial(x, y)": lambda x, y: np.log(special.poch(x, y)),
    "log_rising_factorial(1e12 * x, y)": lambda x, y: (
        y * np.log(1e12 * x) + y * (y - 1) / (2e12 * x)
    ),
    "is_nan(log(-x)) + 2 * is_inf(y / 0) + 4 * is_nan(x) + 8 * is_inf(y)": lambda x, y: 3,
    "pi() + e() + sqrt2() + log2() + log10() + x / machine_precision() * 1e-16": lambda x, y: (
        np.pi + np.e + 2**0.5 + np.log(20) + x * 2.0**52 * 1e-16
    ),
}


def test_functions_of_two_arguments(stan):
    source = switch(TWO_ARGUMENTS, "real x; real y;", "target += {};")
    points = [(0.3, 1.9), (2.2, 0.4), (11.5, 3.0)]
    for which, function in enumerate(TWO_ARGUMENTS.values()):
        stan.assert_density(source, lambda x, f=function: f(*x), points, {"which": which})


def squared_exponential(x, magnitude, scale):
    return magnitude**2 * np.exp(-(np.subtract.outer(x, x) ** 2) / (2 * scale**2))


# v is a vector of 3, m a 2 x 3 matrix, and s = m' m + I.
CONTAINERS = {
    "[size(v), size(m), rows(m), cols(m), rows(v), cols(v), rows(v'), cols(v'), num_elements({m, m})]": (
        lambda v, m, s: [3, 6, 2, 3, 3, 1, 1, 3, 12]
    ),
    "dims({m, m, m, m})": lambda v, m, s: [4, 2, 3],
    "rep_array(v, 2)[2] + rep_vector(v[1], 3) + ones_vector(3) + zeros_vector(3)": (
        lambda v, m, s: v + v[0] + 1
    ),
    "rep_matrix(v, 2)' + 2 * rep_matrix(v', 2) + rep_matrix(v[2], 2, 3)": (
        lambda v, m, s: 3 * np.array([v, v]) + v[1]
    ),
    "to_vector(m) + 2 * to_row_vector(m)' + 4 * to_vector(to_array_1d(m))": lambda v, m, s: (
        7 * m.T.ravel()
    ),
    "to_array_1d(to_array_2d(m))": lambda v, m, s: m.ravel(),
    "to_matrix(m, 3, 2)": lambda v, m, s: m.reshape(3, 2, order="F"),
    "to_matrix({v', 2 * v'}) + to_matrix(to_array_2d(m))": lambda v, m, s: m + [v, 2 * v],
    "to_matrix(v) * to_matrix(v')": lambda v, m, s: np.outer(v, v),
    "[col(m, 2)', sub_row(m, 2, 2, 2), sub_col(s, 2, 1, 2)', head(row(m, 1), 2), tail(v, 2)']": (
        lambda v, m, s: [m[:, 1], m[1, 1:], s[1:, 0], m[0, :2], v[1:]]
    ),
    "block(s, 2, 1, 2, 3)": lambda v, m, s: s[1:],
    "append_row(append_row(1, v), append_row(segment(v, 2, 1), 5))": lambda v, m, s: [
        1,
        *v,
        v[1],
        5,
    ],
    "append_row(append_row(v', m), append_row(append_row(m, v'), append_row(v', v')))": (
        lambda v, m, s: np.vstack([v, m, m, v, v, v])
    ),
    "append_col(append_col(v, s), append_col(append_col(s, v), append_col(v, v)))": (
        lambda v, m, s: np.column_stack([v, s, s, v, v, v])
    ),
    "append_col(append_col(1, v'), append_col(v', 2))": lambda v, m, s: [1, *v, *v, 2],
    "[sum(v), sum(m), prod(v), prod(m), sum({1, 2}), prod({2, 3}), max({1, 7, 2}), min({4, -1})]": (
        lambda v, m, s: [v.sum(), m.sum(), v.prod(), m.prod(), 3, 6, 7, -1]
    ),
    "[max(v), min(v), max(m), min(m), min(1, 2), max(1, 2)]": (
        lambda v, m, s: [v.max(), v.min(), m.max(), m.min(), 1, 2]
    ),
    "[mean(v), sd(v), variance(v), mean(m), sd(m), variance(m)]": (
        lambda v, m, s: [
            f(x)
            for x in (v, m)
            for f in (np.mean, lambda x: x.std(ddof=1), lambda x: x.var(ddof=1))
        ]
    ),
    "cumulative_sum(v) + to_vector(cumulative_sum({1, 2, 3}))": lambda v, m, s: (
        v.cumsum() + [1, 3, 6]
    ),
    "[log_sum_exp(v + 900), log_sum_exp(m)]": (
        lambda v, m, s: [special.logsumexp(v) + 900, special.logsumexp(m)]
    ),
    "[softmax(v + 900)', log_softmax(v)']": lambda v, m, s: [
        special.softmax(v),
        special.log_softmax(v),
    ],
    "[dot_product(v, m[1]), dot_self(v), quad_form(s, v), v' * v]": (
        lambda v, m, s: [v @ m[0], v @ v, v @ s @ v, v @ v]
    ),
    "tcrossprod(m) + quad_form(s, transpose(m))": lambda v, m, s: m @ m.T + m @ s @ m.T,
    "[m[1] * s, (s * v)', diagonal(s)']": lambda v, m, s: [m[0] @ s, s @ v, np.diag(s)],
    "v * m[2] + diag_matrix(v) + add_diag(s, v[1])": (
        lambda v, m, s: np.outer(v, m[1]) + np.diag(v) + s + v[0] * np.eye(3)
    ),
    "diag_pre_multiply(v, s) + 2 * diag_post_multiply(s, v) + 4 * quad_form_diag(s, v)": (
        lambda v, m, s: v[:, None] * s + 2 * s * v + 4 * np.outer(v, v) * s
    ),
    "multiply_lower_tri_self_transpose(m')": lambda v, m, s: np.tril(m.T) @ np.tril(m.T).T,
    "cholesky_decompose(s)": lambda v, m, s: np.linalg.cholesky(s),
    "mdivide_left_tri_low(s, v)": lambda v, m, s: linalg.solve_triangular(s, v, lower=True),
    "gp_exp_quad_cov(to_array_1d(v), s[1, 1], s[2, 2])": (
        lambda v, m, s: squared_exponential(v, s[0, 0], s[1, 1])
    ),
    "(m .* m - m ./ exp(m) + 2 ./ (1 + m .^ 2)) / 3": (
        lambda v, m, s: (m * m - m / np.exp(m) + 2 / (1 + m**2)) / 3
    ),
}


def test_functions_of_containers(stan):
    """Each element gets its own weight, so that one out of place shows."""
    statement = "int k = 0; for (value in {}) {{ k += 1; target += value * sqrt(k); }}"
    source = switch(CONTAINERS, "vector[3] v; matrix[2, 3] m;", statement).replace(
        "model {", "model { matrix[3, 3] s = crossprod(m) + identity_matrix(3);"
    )
    points = np.random.default_rng(1).normal(size=(3, 9))

    for which, function in enumerate(CONTAINERS.values()):

        def reference(x, function=function):
            m = x[3:].reshape(3, 2).T
            values = np.array(function(x[:3], m, m.T @ m + np.eye(3))).T.ravel()
            return values @ np.sqrt(np.arange(1, values.size + 1))

        stan.assert_density(source, reference, points, {"which": which})


def ordered_logistic(n, eta, cuts):
    return np.log(-np.diff([1, *special.expit(eta - np.array(cuts)), 0])[n - 1])


def lkj_2_by_2(r, eta):
    return stats.beta.logpdf((r + 1) / 2, eta, eta) - np.log(2)


def lkj_3_by_3_uniform(r):
    """The 3 x 3 correlation matrices fill a volume of pi^2 / 2."""
    return -np.log(np.pi**2 / 2) + 0 * r


def normal_2d(y, a, b):
    return stats.multivariate_normal.logpdf(y, [a, 0], [[b + 1, 0.5], [0.5, 1]])


# p is in (0, 1); a and b are positive.
DENSITIES = {
    "std_normal_lpdf(a)": lambda p, a, b: stats.norm.logpdf(a),
    "normal_lpdf(p | a, b)": lambda p, a, b: stats.norm.logpdf(p, a, b),
    "normal_lpdf({p, 2} | [a, 1], b)": lambda p, a, b: stats.norm.logpdf([p, 2], [a, 1], b).sum(),
    "lognormal_lpdf(p | a, b)": lambda p, a, b: stats.lognorm.logpdf(p, b, scale=np.exp(a)),
    "student_t_lpdf(3 | a, p, b)": lambda p, a, b: stats.t.logpdf(3, a, p, b),
    "student_t_lpdf(3 | 1e15 * a, p, b)": lambda p, a, b: stats.norm.logpdf(3, p, b),
    "cauchy_lpdf(p | a, b)": lambda p, a, b: stats.cauchy.logpdf(p, a, b),
    "double_exponential_lpdf(p | a, b)": lambda p, a, b: stats.laplace.logpdf(p, a, b),
    "logistic_lpdf(p | a, b)": lambda p, a, b: stats.logistic.logpdf(p, a, b),
    "exponential_lpdf(a | b)": lambda p, a, b: stats.expon.logpdf(a, scale=1 / b),
    "gamma_lpdf(p | a, b)": lambda p, a, b: stats.gamma.logpdf(p, a, scale=1 / b),
    "inv_gamma_lpdf(p | a, b)": lambda p, a, b: stats.invgamma.logpdf(p, a, scale=b),
    "chi_square_lpdf(a | b)": lambda p, a, b: stats.chi2.logpdf(a, b),
    "weibull_lpdf(p | a, b)": lambda p, a, b: stats.weibull_min.logpdf(p, a, scale=b),
    "beta_lpdf(p | a, b)": lambda p, a, b: stats.beta.logpdf(p, a, b),
    "uniform_lpdf(0.5 | -a, p)": lambda p, a, b: stats.uniform.logpdf(0.5, -a, p + a),
    "bernoulli_lpmf({0, 1, 1} | p)": lambda p, a, b: stats.bernoulli.logpmf([0, 1, 1], p).sum(),
    "bernoulli_logit_lpmf({0, 1} | [a, b])": lambda p, a, b: special.log_expit([-a, b]).sum(),
    "binomial_lpmf({0, 2, 7} | 7, p)": lambda p, a, b: stats.binom.logpmf([0, 2, 7], 7, p).sum(),
    "binomial_lpmf(0 | 3, 0 * p) + binomial_lpmf(3 | 3, 1 + 0 * p)": lambda p, a, b: 0,
    "binomial_logit_lpmf(2 | 7, a)": lambda p, a, b: stats.binom.logpmf(2, 7, special.expit(a)),
    "poisson_lpmf({0, 4} | a)": lambda p, a, b: stats.poisson.logpmf([0, 4], a).sum(),
    "poisson_log_lpmf(4 | a)": lambda p, a, b: stats.poisson.logpmf(4, np.exp(a)),
    "neg_binomial_2_lpmf({0, 5} | a, b)": (
        lambda p, a, b: stats.nbinom.logpmf([0, 5], b, b / (a + b)).sum()
    ),
    "neg_binomial_2_log_lpmf(5 | a, 1e15 * b)": lambda p, a, b: stats.poisson.logpmf(5, np.exp(a)),
    "categorical_lpmf(2 | [p, 1 - p]') + categorical_lpmf({1, 1} | [p, 1 - p]')": (
        lambda p, a, b: np.log((1 - p) * p * p)
    ),
    "categorical_logit_lpmf(3 | [p, a, b]') + categorical_logit_lpmf({1, 2} | [p, a, b]')": (
        lambda p, a, b: special.log_softmax([p, a, b]).sum()
    ),
    "ordered_logistic_lpmf({1, 2, 2, 3} | p, [-a, b]')": (
        lambda p, a, b: sum(ordered_logistic(n, p, [-a, b]) for n in (1, 2, 2, 3))
    ),
    "dirichlet_lpdf([p, 1 - p]' | [a, b]')": lambda p, a, b: stats.beta.logpdf(p, a, b),
    "multi_normal_lpdf([p, 1]' | [a, 0]', [[b + 1, 0.5], [0.5, 1]])": (
        lambda p, a, b: normal_2d([p, 1], a, b)
    ),
    "multi_normal_lpdf({[p, 1]', [0, p]'} | [a, 0]', [[b + 1, 0.5], [0.5, 1]])": (
        lambda p, a, b: normal_2d([[p, 1], [0, p]], a, b).sum()
    ),
    "lkj_corr_lpdf([[1, p], [p, 1]] | a)": lambda p, a, b: lkj_2_by_2(p, a),
    "lkj_corr_lpdf([[1, p, 0], [p, 1, 0], [0, 0, 1]] | 1)": lambda p, a, b: lkj_3_by_3_uniform(p),
    "lkj_corr_cholesky_lpdf([[1, 0], [p, sqrt(1 - p * p)]] | a)": lambda p, a, b: lkj_2_by_2(p, a),
    "normal_id_glm_lpdf([1, 2]' | [[1, 3], [2, 5]], p, [a, 1]', b)": (
        lambda p, a, b: stats.norm.logpdf([1, 2], [p + a + 3, p + 2 * a + 5], b).sum()
    ),
    "bernoulli_logit_glm_lpmf({1, 0} | [[1], [2]], [p, b]', [a]')": (
        lambda p, a, b: special.log_expit([p + a, -b - 2 * a]).sum()
    ),
    "poisson_log_glm_lpmf({3} | [[0.5]], p, [a]')": (
        lambda p, a, b: stats.poisson.logpmf(3, np.exp(p + a / 2))
    ),
    "neg_binomial_2_log_glm_lpmf({3} | [[0.5]], p, [a]', b)": (
        lambda p, a, b: stats.nbinom.logpmf(3, b, b / (np.exp(p + a / 2) + b))
    ),
}
DENSITY_POINTS = [(0.3, 1.9, 0.6), (0.8, 0.4, 2.7), (0.6, 3.5, 12.0)]


def test_densities_with_their_constants(stan):
    source = switch(DENSITIES, "real p; real a; real b;", "target += {};")
    for which, density in enumerate(DENSITIES.values()):
        stan.assert_density(source, lambda x, f=density: f(*x), DENSITY_POINTS, {"which": which})


def test_dropping_constants_changes_no_difference(stan):
    cases = [case.replace("_lpdf", "_lupdf").replace("_lpmf", "_lupmf") for case in DENSITIES]
    source = switch(cases, "real p; real a; real b;", "target += {};")
    dropped = 0
    for which, density in enumerate(DENSITIES.values()):
        values, _ = stan.logp(source, DENSITY_POINTS, {"which": which})
        full = np.array([density(*point) for point in DENSITY_POINTS], dtype=float)
        inside = np.isfinite(full)
        assert (np.isfinite(values) == inside).all()
        gaps = values[inside] - full[inside]
        assert np.ptp(gaps) < 1e-10
        dropped += abs(gaps[0]) > 1e-6
    assert dropped > 10


def test_arguments_out_of_range_reject_the_point(stan):
    """With b negative, every density that needs it positive must give no finite value."""
    cases = [case for case in DENSITIES if case.endswith(("b)", "b]')")) and "logit" not in case]
    source = switch(cases, "real p; real a; real b;", "target += {};")
    for which, case in enumerate(cases):
        values, _ = stan.logp(source, [(0.3, 1.9, -2.0), (0.3, 1.9, 2.0)], {"which": which})
        assert values[0] == -np.inf, case
        assert np.isfinite(values[1]), case
