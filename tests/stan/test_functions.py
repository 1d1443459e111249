"""Elementary functions and broadcast densities against NumPy and SciPy."""

import math

import numpy as np
import pytest
from exact import switch
from scipy import special, stats

TOLERANCE = 2e-13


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


# p is in (0, 1); a and b are positive.
DENSITIES = {
    "normal_lpdf({p, 2} | [a, 1], b)": lambda p, a, b: stats.norm.logpdf([p, 2], [a, 1], b).sum(),
    "bernoulli_lpmf({0, 1, 1} | p)": lambda p, a, b: stats.bernoulli.logpmf([0, 1, 1], p).sum(),
    "bernoulli_logit_lpmf({0, 1} | [a, b])": lambda p, a, b: special.log_expit([-a, b]).sum(),
    "binomial_lpmf({0, 2, 7} | 7, p)": lambda p, a, b: stats.binom.logpmf([0, 2, 7], 7, p).sum(),
    "poisson_lpmf({0, 4} | a)": lambda p, a, b: stats.poisson.logpmf([0, 4], a).sum(),
    "poisson_lccdf({-1, 0, 4} | a)": lambda p, a, b: stats.poisson.logsf([0, 4], a).sum(),
    "gamma_lcdf({p, 2} | [a, b], 3)": lambda p, a, b: stats.gamma.logcdf([3 * p, 6], [a, b]).sum(),
    "student_t_cdf({-1, 2} | a, p, b)": lambda p, a, b: stats.t.cdf([-1, 2], a, p, b).prod(),
    "neg_binomial_2_lpmf({0, 5} | a, b)": (
        lambda p, a, b: stats.nbinom.logpmf([0, 5], b, b / (a + b)).sum()
    ),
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


def test_densities_of_containers(stan):
    source = switch(DENSITIES, "real p; real a; real b;", "target += {};")
    for which, density in enumerate(DENSITIES.values()):
        stan.assert_density(source, lambda x, f=density: f(*x), DENSITY_POINTS, {"which": which})


def test_a_users_overload_neither_hides_nor_changes_the_library(stan):
    source = """
    functions {
      real normal_cdf(vector v) { return 7; }
      real poisson_log_glm_lpmf(int n, real a) { return a; }
      real log1p_exp(real a) { return 100 * a; }
    }
    parameters { real x; }
    model {
      target += normal_cdf(x | 0, 1) + normal_cdf([x]') + log1p_exp(x) + log_inv_logit(x);
      target += poisson_log_glm_lpmf(1 | x) + poisson_log_glm_lpmf({1} | [[2]], 0, [x]');
    }"""

    def reference(point):
        x = point[0]
        cdf = math.erfc(-x / math.sqrt(2)) / 2
        return cdf + 7 + 100 * x - math.log1p(math.exp(-x)) + x + 2 * x - math.exp(2 * x)

    stan.assert_density(source, reference, [0.3])


def test_binomial_tails_have_their_slopes_at_the_ends(stan):
    source = """parameters { vector[4] p; } model {
      target += binomial_lcdf(0 | 5, p[1]) + binomial_lccdf(4 | 5, p[2]);
      target += binomial_lcdf(2 | 5, p[3]) + binomial_lccdf(2 | 5, p[4]);
    }"""
    values, gradients = stan.logp(source, [[0, 1, 0, 1]])
    assert values[0] == 0
    assert gradients[0] == pytest.approx([-5, 5, 0, 0])
