"""Special functions against mpmath, with their gradients, far into their tails."""

import mpmath as mp
import numpy as np
import pytest
from exact import REALS, beta_tails, gamma_tails, integral, padded, switch, table_faults
from scipy import special


def each(*values):
    return [(value,) for value in values]


def newton(residual, slope, x):
    for _ in range(5):
        x -= residual(x) / slope(x)
    return x


def normal_quantile(log_p):
    if log_p > -0.5:
        return -normal_quantile(mp.log(-mp.expm1(log_p)))
    start = mp.mpf(special.ndtri_exp(float(log_p)))
    return newton(lambda z: mp.log(mp.ncdf(z)) - log_p, lambda z: mp.npdf(z) / mp.ncdf(z), start)


def beta_quantile(a, b, p):
    return newton(
        lambda x: beta_tails(a, b, x, 1 - x)[0] - p,
        lambda x: x ** (a - 1) * (1 - x) ** (b - 1) / mp.beta(a, b),
        mp.mpf(special.betaincinv(float(a), float(b), float(p))),
    )


def owens_t(h, a):
    cuts = mp.linspace(0, mp.atan(a), 5)
    return integral(lambda t: mp.exp(-((h / mp.cos(t)) ** 2) / 2), cuts) / (2 * mp.pi)


def sharp_gamma_p(a, x):
    """The density is negligible 14 standard deviations below its mean."""
    constant, cuts = mp.loggamma(a), mp.linspace(a - 14 * mp.sqrt(a), x, 3)
    with mp.workdps(50):
        return mp.quad(lambda t: mp.exp((a - 1) * mp.log(t) - t - constant), cuts)


def log_choose(n, k):
    return mp.log(mp.binomial(n, k))


PAIRS = [(0.3, 1.9), (2.2, 0.4), (11.5, 3.0), (9999, 2.5), (3e15, 2.5), (2e9, 5e9), (1e-30, 3)]
GAMMA_POINTS = [(0.3, 1.9), (4, 2), (40, 700), (12.5, 1e-9), (1e-10, 0.2), (5000, 5010)]
BESSEL_POINTS = each(1e-3, 0.7, 12.5, 31, 300)
BRANCH = -0.36787944117144233
# Accurate relative to their values.
RELATIVE = {
    "Phi(x)": (mp.ncdf, each(-37, -8, -1.1, 0, 0.4, 3, 9)),
    "inv_Phi(x)": (
        lambda p: normal_quantile(mp.log(p)),
        each(1e-300, 1e-5, 0.3, 0.5004, 0.502, 1 - 1e-12),
    ),
    "std_normal_qf(x)": (lambda p: normal_quantile(mp.log(p)), each(0.9)),
    "std_normal_log_qf(x)": (normal_quantile, each(-1e12, -800, -3, -0.6, -1e-200)),
    "inv_erfc(x)": (
        lambda x: -normal_quantile(mp.log(x / 2)) / mp.sqrt(2),
        each(1e-100, 0.4, 1 + 1e-9, 1.7),
    ),
    "owens_t(x, a)": (owens_t, [(0, 0.5), (1.2, -1), (-0.3, 4), (6, -20), (20, 0.9), (2, 1e-9)]),
    "tgamma(x)": (mp.gamma, each(-2.5, 1e-5, 0.7, 5, 150.5)),
    "trigamma(x)": (lambda x: mp.psi(1, x), each(-2.3, 1e-5, 0.7, 19.5, 20.5, 1e9)),
    "beta(x, a)": (mp.beta, PAIRS[:3]),
    "rising_factorial(x, 4)": (lambda x: mp.rf(x, 4), each(-2.5, -1, 0.7)),
    "falling_factorial(x, 4)": (lambda x: mp.ff(x, 4), each(-2.5, 2, 7.5)),
    "gamma_p(x, a)": (lambda a, x: gamma_tails(a, x)[0], GAMMA_POINTS),
    "gamma_q(x, a)": (lambda a, x: gamma_tails(a, x)[1], GAMMA_POINTS),
    "1 - gamma_q(x, a)": (sharp_gamma_p, [(1e10, 1e10 + 25000), (4e6, 4e6 - 1000)]),
    "inc_beta(x, a, b)": (
        lambda a, b, x: beta_tails(a, b, x, 1 - x)[0],
        [(2, 3, 0.4), (0.1, 0.2, 0.99), (30, 1, 1e-5)],
    ),
    "inv_inc_beta(x, a, b)": (
        beta_quantile,
        [(2, 3, 0.4), (0.1, 0.2, 0.7), (30, 900, 1e-80), (5, 40, 1 - 1e-9)],
    ),
    "bessel_first_kind(-3, x)": (lambda x: mp.besselj(-3, x), [*BESSEL_POINTS, (-2,)]),
    "bessel_second_kind(2, x)": (lambda x: mp.bessely(2, x), BESSEL_POINTS),
    "modified_bessel_first_kind(0, x)": (lambda x: mp.besseli(0, x), [*BESSEL_POINTS, (-2,)]),
    "modified_bessel_first_kind(-3, x)": (lambda x: mp.besseli(3, x), [*BESSEL_POINTS, (-2,)]),
    "modified_bessel_second_kind(0, x)": (lambda x: mp.besselk(0, x), each(1e-30, 0.7, 300)),
    "modified_bessel_second_kind(-25, x)": (lambda x: mp.besselk(25, x), each(1e-3, 3, 300)),
    "lambert_w0(x)": (
        mp.lambertw,
        each(BRANCH + 1e-9, -0.3678, -0.3, -0.27, 0, 1e-200, 0.5, 40, 1e300),
    ),
    "lambert_wm1(x)": (
        lambda x: mp.lambertw(x, -1),
        each(BRANCH + 1e-9, -0.3678, -0.3, -0.27, -1e-5, -1e-300),
    ),
    "hypot(x, a)": (mp.hypot, [(3, -4), (1e200, 2e200)]),
    "fmod(x, a)": (lambda x, y: x - int(x / y) * y, [(7.5, 2), (-7.5, 2), (1, -3)]),
    "ldexp(x, -1030)": (lambda x: mp.ldexp(x, -1030), each(3e200)),
    "binary_log_loss(0, x) + 2 * binary_log_loss(1, a)": (
        lambda p, q: -mp.log1p(-p) - 2 * mp.log(q),
        [(0.3, 0.8)],
    ),
    "log_inv_logit_diff(x, a)": (
        lambda x, y: mp.log(mp.sinh((x - y) / 2) / (2 * mp.cosh(x / 2) * mp.cosh(y / 2))),
        [(1, -0.5), (901, 900), (-900, -900.001)],
    ),
    "hypergeometric_1F0(x, a)": (lambda a, z: mp.hyper([a], [], z), [(2.5, -0.7), (-1.5, 0.9)]),
    "hypergeometric_2F1(x, a, b, c)": (
        mp.hyp2f1,
        [
            (0.5, 1.5, 2.5, 0.7),
            (3, 0.4, 1.2, -40),
            (-2, 1.5, 3, 0.3),
            (1, 1, 2, 0.995),
            (2, 3, 4, 0),
            (0.5, 1.5, 2, 1 - 1e-9),
            (2.5, 4, 1.2, 0.9995),
            (0.3, 0.4, 9, 0.99),
            (1.2, 0.7, 3, -1e9),
        ],
    ),
    "hypergeometric_2F1(x, a, b, 1)": (lambda *x: mp.hyp2f1(*x, 1), [(0.5, 0.7, 2.9)]),
    "hypergeometric_3F2({x, 1.5, 2}, [a, 4], b)": (
        lambda a, b, z: mp.hyp3f2(a, 1.5, 2, b, 4, z),
        [(0.5, 3, -0.6)],
    ),
    "hypergeometric_pFq([x]', [a]', b)": (mp.hyp1f1, [(0.5, 3, -4), (2, 0.7, 90)]),
}
# Logs that pass through 0, and are accurate relative to 1 + their size.
ABSOLUTE = {
    "lbeta(x, a)": (lambda a, b: mp.log(mp.beta(a, b)), [*PAIRS, (2, 2)]),
    "lchoose(x, a)": (
        log_choose,
        [(7, 3), (6, 3), (0, 0), (5, 5), (2.5, -0.5), (2.5, 3.2), (3e15, 2), (2e9, 1e9)],
    ),
    "log_rising_factorial(x, a)": (
        lambda x, n: mp.log(mp.rf(x, n)),
        [*PAIRS, (3, 0), (2e4, -19999.5), (2e4, -3)],
    ),
    "log_falling_factorial(x, a)": (
        lambda x, n: mp.log(mp.ff(x, n)),
        [(7.5, 3), (3, 0), (3e15, 2.5), (2e4, 2e4)],
    ),
    "lmgamma(3, x)": (
        lambda x: mp.log(mp.pi**1.5 * mp.gamma(x) * mp.gamma(x - 0.5) * mp.gamma(x - 1)),
        each(1.2, 40),
    ),
    "log_modified_bessel_first_kind(x, a)": (
        lambda v, x: mp.log(mp.besseli(v, x, maxterms=10**5)),
        [
            (0, 0.3),
            (0.5, 26),
            (2.5, 1e-200),
            (2.5, 28),
            (2.5, 28.2),
            (1.5, 1e12),
            (60, 900),
            (3000, 2),
            (2000, 2500),
        ],
    ),
}
TABLE = RELATIVE | ABSOLUTE


def test_values_and_gradients(stan):
    source, wrong = switch(TABLE, REALS), []
    for which, (call, (function, points)) in enumerate(TABLE.items()):
        found = table_faults(stan, source, {"which": which}, function, points, call in ABSOLUTE)
        wrong += [f"{call} {fault}" for fault in found]
    assert not wrong, "\n".join(wrong)


def test_a_slightly_wrong_function_is_caught(stan):
    for factor in (lambda x: 1 + 1e-9, lambda x: 1 + 1e-6 * (x - 0.5)):
        skewed = lambda x, factor=factor: mp.ncdf(x) * factor(x)  # noqa: E731
        assert table_faults(stan, switch(TABLE, REALS), {"which": 0}, skewed, [(0.5,)])


def test_a_lane_is_not_touched_by_its_neighbours(stan):
    """Iterations stop lane by lane, so a point gives the same bits alone as in company."""
    source = switch(TABLE, REALS)
    for which, (call, (_, points)) in enumerate(TABLE.items()):
        if "gamma_" in call or "inc_beta" in call or call.startswith("log_modified"):
            listed = [*map(padded, points), [-1, 1e300, 0, 0]]
            values, gradients = stan.logp(source, listed, {"which": which})
            for k, point in enumerate(listed[:-1]):
                value, gradient = stan.logp(source, [point], {"which": which})
                assert (values[k], *gradients[k]) == (value[0], *gradient[0]), call


# z is 0 and i is infinite, on lanes.
EDGES = {
    "lbeta(z, 2)": np.inf,
    "lbeta(z, z)": np.inf,
    "lbeta(i, 2)": -np.inf,
    "lbeta(i, i)": -np.inf,
    "lchoose(z, z)": 0,
    "lchoose(z - 1, z)": 0,
    "lchoose(3, z - 1)": -np.inf,
    "lchoose(3, z + 4)": -np.inf,
    "lchoose(i, z)": 0,
    "log_rising_factorial(2, i)": np.inf,
    "Phi(i)": 1,
    "Phi(-i)": 0,
    "inv_Phi(z)": -np.inf,
    "inv_Phi(z + 1)": np.inf,
    "inv_Phi(z + 0.5)": 0,
    "std_normal_log_qf(-i)": -np.inf,
    "owens_t(i, 2)": 0,
    "owens_t(z, i)": 0.25,
    "owens_t(1, z)": 0,
    "gamma_p(2, z)": 0,
    "gamma_p(2, i)": 1,
    "gamma_q(2, z)": 1,
    "gamma_q(2, i)": 0,
    "gamma_p(z + 1e40, 1e40)": 0.5,
    "inc_beta(z + 1e40, 1e40, 0.5)": 0.5,
    "inc_beta(2, 3, z)": 0,
    "inc_beta(2, 3, z + 1)": 1,
    "inc_beta(z, 3, 0.5)": 1,
    "inv_inc_beta(2, 3, z + 1)": 1,
    "log_modified_bessel_first_kind(0, z)": 0,
    "log_modified_bessel_first_kind(1, z)": -np.inf,
    "modified_bessel_first_kind(2, z)": 0,
    "modified_bessel_second_kind(1, i)": 0,
    f"lambert_w0(z + {BRANCH})": -1,
    "lambert_wm1(z)": -np.inf,
    "log_inv_logit_diff(i, z)": -np.log(2),
    "log_inv_logit_diff(z, -i)": -np.log(2),
    "log_diff_exp(z, z)": -np.inf,
    "poisson_log_lpmf(0 | -i)": 0,
    "poisson_lpmf(0 | z)": 0,
    "poisson_lpmf(1 | z)": -np.inf,
    "binomial_lpmf(0 | 3, z) + binomial_lpmf(3 | 3, z + 1)": 0,
    "binomial_lcdf(1 | 3, z)": 0,
    "lognormal_lpdf(z | 1, 2)": -np.inf,
    "weibull_lpdf(z | 1, 2)": -np.log(2),
    "weibull_lpdf(z - 1 | 1, 2)": -np.inf,
    "chi_square_lpdf(z | 2)": -np.log(2),
    "beta_lpdf(z | 1, 2) + beta_lpdf(z + 1 | 2, 1)": np.log(4),
    "von_mises_lpdf(1 | 2, z)": -np.log(2 * np.pi),
    "von_mises_lcdf(pi() | z, 3)": 0,
    "von_mises_lcdf(-pi() | z, 3)": -np.inf,
    "choose(33, 16)": 1166803110,
    "choose(2, 3)": 0,
    "choose(0, 0)": 1,
    "rising_factorial(3, 2) %/% 1 + falling_factorial(5, 2) %/% 1 + modulus(-7, 4)": 29,
    "logical_and(1, 0) + 2 * logical_or(1, 0) + 4 * logical_negation(z)": 6,
    "logical_eq(z, 0) + 2 * logical_neq(z, 0)": 1,
    "logical_lt(z, 0) + 2 * logical_lte(z, 0) + 4 * logical_gt(i, 0) + 8 * logical_gte(z, 1)": 6,
}


def test_edges(stan):
    """Clipping keeps an infinite result apart from a rejection."""
    statement = (
        "real z = 0 * x, i = inv(z), r = {}; target += abs(r) > 1e10 ? (r > 0 ? 1e10 : -1e10) : r;"
    )
    source = switch(EDGES, "real x;", statement)
    wrong = {}
    for which, (call, exact) in enumerate(EDGES.items()):
        value = stan.logp(source, [1], {"which": which})[0][0]
        if value != pytest.approx(np.clip(exact, -1e10, 1e10), rel=1e-13, abs=1e-13):
            wrong[call] = value
    assert not wrong, wrong


OUT_OF_RANGE = [
    "inv_Phi(x)",
    "std_normal_log_qf(-x)",
    "lbeta(x, 1)",
    "lchoose(3, x)",
    "log_rising_factorial(x, 1)",
    "log_falling_factorial(x, 1)",
    "gamma_p(x, 1)",
    "gamma_q(1, x)",
    "inc_beta(1, 2, x)",
    "inv_inc_beta(x, 2, 0.5)",
    "lambert_w0(x)",
    "lambert_wm1(-x)",
    "log_modified_bessel_first_kind(1, x)",
    "bessel_second_kind(1, x)",
    "hypergeometric_1F0(1, x)",
    "hypergeometric_2F1(1, 2, 3.5, -x)",
]


def test_an_argument_out_of_range_rejects_the_point(stan):
    source = switch(OUT_OF_RANGE, "real x;", "real unused = {};")
    for which, call in enumerate(OUT_OF_RANGE):
        assert list(stan.logp(source, [-2, 0.2], {"which": which})[0]) == [-np.inf, 0], call
