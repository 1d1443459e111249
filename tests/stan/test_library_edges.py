"""Functions at the edges of their domains, and conventions that follow Stan's."""

import mpmath as mp
import numpy as np
import pytest
from container_table import POINTS, assert_faults, assert_table, program
from exact import REALS, switch, table_faults
from scipy import stats


def skew_laplace(z, tau):
    return tau * mp.exp(2 * (1 - tau) * z) if z < 0 else 1 - (1 - tau) * mp.exp(-2 * tau * z)


# The functions and the points, at which a slope is taken towards larger values.
SLOPES = {
    "log_mix(x, a, b)": (
        lambda w, a, b: mp.log(w * mp.exp(a) + (1 - w) * mp.exp(b)),
        [(0, 0.3, -0.2), (1, 2, 3)],
    ),
    "gamma_q(1, x) + gamma_p(2, x)": (lambda x: 1 - x * mp.exp(-x), [(0,)]),
    "inc_beta(1, 3, x) + inv_inc_beta(1, 2, x)": (
        lambda x: 2 - (1 - x) ** 3 - mp.sqrt(1 - x),
        [(0,)],
    ),
    "inc_beta(x, 1, 0.3) + 2 * inc_beta(1, x, 0.4)": (
        lambda x: mp.mpf(0.3) ** x + 2 - 2 * mp.mpf(0.6) ** x,
        [(0,)],
    ),
    "determinant([[x, a], [b, c]])": (
        lambda x, a, b, c: x * c - a * b,
        [(1, 2, 3, 6), (0, 1, 0, 0), (0, 0, 0, 0)],
    ),
    "determinant(rep_matrix(x, 3, 3) + diag_matrix([a, 0, 0]'))": (lambda x, a: 0 * x, [(1, 0)]),
    "log_mix([x, 1 - x], [a, b]) + log_mix([x, 1 - x], {[a, b]})": (
        lambda w, a, b: 2 * mp.log(w * mp.exp(a) + (1 - w) * mp.exp(b)),
        [(0, 0.3, -0.2), (0.4, 0.3, -0.2)],
    ),
    "log_modified_bessel_first_kind(x, a)": (
        lambda v, x: mp.log(mp.besseli(1 if v == -1 else v, x)),
        [(-0.5, 1.7), (-1, 0.3), (-0.9, 300)],
    ),
    "ordered_probit_lpmf(2 | x, [a, b]')": (
        lambda x, a, b: mp.log(mp.ncdf(b - x) - mp.ncdf(a - x)),
        [(0.2, 1e-10, 3e-10), (3, 0, 2e-4), (3, 0, 3e-4), (0, 0, 2e-3), (0, 0, 3e-3), (1, -2, 4)],
    ),
    "ordered_probit_lpmf(2 | -x, [a, b]')": (
        lambda x, a, b: mp.log(mp.ncdf(-a - x) - mp.ncdf(-b - x)),
        [(9, 0, 1), (30, 0, 1), (30.5, 0, 1), (45, 0, 0.01), (300, -1, 1)],
    ),
    "skew_double_exponential_cdf(a | 1, b, x)": (
        lambda tau, y, s: skew_laplace((y - 1) / s, tau),
        [(0, 0.3, 2.4), (0, 2.4, 1.7), (0, 1, 2), (0.3, 2.4, 1.7)],
    ),
    "skew_double_exponential_cdf([a, 3] | [1, 2]', b, {x, 0.5})": (
        lambda tau, y, s: skew_laplace((y - 1) / s, tau) * skew_laplace(1 / s, 0.5),
        [(0, 0.3, 2.4), (0.3, 2.4, 1.7)],
    ),
    "bernoulli_cdf({0, 1, 0} | [1 - x, 0.3, a])": (
        lambda x, a: x * (1 - a),
        [(0, 0.2), (0.5, 0.2)],
    ),
    "binomial_cdf(4 | 5, 1 - x) + binomial_cdf(3 | 5, 1 - x)": (
        lambda x: 2 - 2 * (1 - x) ** 5 - 5 * x * (1 - x) ** 4,
        [(0,), (0.3,)],
    ),
    "positive_ordered_unconstrain([x, a]')[2]": (lambda x, a: mp.log(a - x), [(0, 2)]),
}


def test_values_and_slopes(stan):
    source = switch(SLOPES, REALS)
    for which, (call, (function, points)) in enumerate(SLOPES.items()):
        assert not table_faults(stan, source, {"which": which}, function, points), call


OUT_OF_RANGE = {
    "log1p(-x)": "log1p: the argument is -2, but must be at least -1",
    "log1m([0, x])[1]": "log1m: the argument is 2, but must be at most 1",
    "acosh(x - 2)": "acosh: the argument is 0, but must be at least 1",
    "atanh(x)": "atanh: the argument is 2, but must be from -1 to 1",
    "tgamma(-x)": "tgamma: the argument is -2, which is a pole",
    "binary_log_loss(0, x)": "must be at most 1",
    "lmgamma(x > 0 ? -1 : 1, x)": "must not be negative",
    "inc_beta(x - 2, 0, 0.5)": "both shapes are 0",
}


def test_an_argument_out_of_range_is_an_error(stan):
    """A NaN would vanish in fmax."""
    on_parameters = switch(OUT_OF_RANGE, "real x;", "target += fmax({}, 0);")
    on_data = switch(OUT_OF_RANGE, "real y;", "target += fmax({}, y);", "real x;")
    for which, (call, message) in enumerate(OUT_OF_RANGE.items()):
        assert stan.logp(on_parameters, [2], {"which": which})[0] == [-np.inf], call
        assert message in stan.error(on_data, {"which": which, "x": 2}), call


def debye(v, x):
    """K of a large order, by DLMF 10.41.4."""
    r = mp.hypot(v, x)
    first = (3 * v / r - 5 * (v / r) ** 3) / (24 * v)
    return mp.exp(v * mp.asinh(mp.mpf(v) / x) - r) * mp.sqrt(mp.pi / (2 * r)) * (1 - first)


# z is 0 and i is infinite, on lanes.
LIMITS = {
    "fdim(-i, -i)": 0,
    "weibull_lpdf(1.7 | z + 1e14, 1.7)": mp.log(1e14 / 1.7) - 1,
    "weibull_lpdf(12.25 | z + 1e10, 12.25)": mp.log(1e10 / 12.25) - 1,
    "frechet_lpdf(12.25 | z + 1e10, 12.25)": mp.log(1e10 / 12.25) - 1,
    "frechet_lpdf(1.7 | z + 1e14, 1.7)": mp.log(1e14 / 1.7) - 1,
    "exp(multi_normal_cholesky_lpdf([i, 1, 2] | [z, z, z], [[1, 0, 0], [1, 1, 0], [1, 2, 1]]))": 0,
    "is_nan(qr_Q([[1, 2], [3, z * i]])[2, 2])": 1,
    "hypergeometric_1F0(i, z)": 1,
    "log_mix(z, 0, -1000) + log_mix(z + 1, -900, 0)": -1900,
    "exp(lchoose(i, z - 1))": 0,
    "is_nan(owens_t(i, z * i))": 1,
    "exp(lower_bound_unconstrain(z, 0))": 0,
    "cholesky_factor_corr_constrain([i]', 2)[2, 2]": 0,
    "bessel_first_kind(2000000, z + 3)": 0,
    "bessel_second_kind(-2000001, z + 3) == i": 1,
    # DLMF 10.19.8 at the turning point.
    "bessel_first_kind(1500000, z + 1500000)": mp.cbrt(2 / mp.mpf(1500000)) * mp.airyai(0),
    "modified_bessel_second_kind(2000000, z + 1325487)": debye(2000000, 1325487),
}


def test_limits(stan):
    source = switch(LIMITS, "real x;", "real z = 0 * x, i = inv(z); target += {};")
    for which, (call, exact) in enumerate(LIMITS.items()):
        value = stan.logp(source, [1], {"which": which})[0][0]
        assert value == pytest.approx(float(exact), rel=1e-8, abs=0), call


def test_empty_containers(stan):
    table = {
        "[size(simplex_unconstrain(rep_array(empty, 0))), 1]": lambda x: [0, 1],
        "[dirichlet_lpdf(rep_array(empty, 0) | empty), 1]": lambda x: [0, 1],
        "dims(gp_dot_prod_cov(rep_array(empty, 0), {v, v}, 1))": lambda x: [0, 2],
    }
    assert_table(stan, table)
    faults = {
        "rows_dot_product(none, rep_matrix(v', 0))": "do not match",
        "gp_matern32_cov({v}, 1, {1.0, 2.0})": "do not match",
    }
    assert_faults(stan, faults)


def test_one_normal_vector_reads_the_lower_triangle_of_its_factor(stan):
    def normal(y, x):
        factor = np.tril(np.exp(x.a / 4))
        return stats.multivariate_normal(x.m[0], factor @ factor.T).logpdf(y)

    table = {
        "[multi_normal_cholesky_lpdf(v | m[1]', exp(a / 4))]": lambda x: normal(x.v, x),
        "[multi_normal_cholesky_lpdf(m[2] | m[1], exp(a / 4))]": lambda x: normal(x.m[1], x),
    }
    assert_table(stan, table)
    refused = ["{v} | v, exp(a)", "v | {v}, exp(a)", "v | v, -exp(a)"]
    assert_faults(stan, {f"[multi_normal_cholesky_lpdf({case})]": None for case in refused})


# The signs of the first row of V that Stan 2.39 gives, at each of POINTS.
SIGNS = {
    "a": [[-1, 1, 1], [-1, 1, 1], [1, -1, 1], [1, 1, 1], [1, 1, 1]],
    "m": [[-1, 1], [-1, -1], [-1, 1], [-1, -1], [-1, -1]],
    "m'": [[1, 1], [-1, 1], [1, 1], [-1, 1], [1, 1]],
}


def test_singular_vectors_have_the_signs_of_stans(stan):
    source = program([f"[sqrt(2 + svd_V({name})[1] ./ abs(svd_V({name})[1]))]" for name in SIGNS])
    for which, signs in enumerate(SIGNS.values()):
        expected = np.sqrt(2 + np.array(signs)) @ np.sqrt(np.arange(1, len(signs[0]) + 1))
        assert stan.logp(source, POINTS, {"which": which})[0] == pytest.approx(expected)
