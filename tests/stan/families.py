"""The univariate distributions in mpmath, and the check of the library against them."""

import functools
import itertools
import math
import re
from typing import NamedTuple

from exact import REALS, log_of_first, padded, switch
from mpmath import besseli, beta, binomial, cos, gamma, mp, npdf, pi, rf, sqrt
from mpmath.calculus.quadrature import GaussLegendre

GAUSS_LEGENDRE = GaussLegendre(mp).calc_nodes(4, mp.prec)


def exp(x):
    """Far beyond what a double's log can hold, mpmath would run out of memory."""
    return mp.exp(x) if abs(x) < 10**400 else mp.inf if x > 0 else mp.zero


def expm1(x):
    return mp.expm1(x) if abs(x) < 1 else exp(x) - 1


def normal_tail(z):
    if abs(z) < 1e12:
        return mp.ncdf(-z)
    return npdf(z) / z * (1 - z**-2 + 3 * z**-4) if z > 0 else 1 - normal_tail(-z)


def continued_fraction(first, term):
    """first + a1 / (b1 + a2 / (b2 + ...)), where term(k) is (ak, bk), by Lentz's method."""
    value, upper, lower, small = first, first, 0, mp.mpf("1e-55")
    for k in range(1, 10**6):
        a, b = term(k)
        lower, upper = 1 / (b + a * lower or small**2), b + a / upper or small**2
        value *= upper * lower
        if abs(upper * lower - 1) < small and k > 1:
            return value
    raise ArithmeticError("the fraction does not converge")


def gamma_tails(a, x):
    """DLMF 8.9.1, and the even part of 8.9.2."""
    a, x = mp.mpf(a), mp.mpf(x)
    front = exp(a * mp.log(x) - x - mp.loggamma(a))
    if x < a + 10:
        lower = front / continued_fraction(
            a, lambda k: (-(a + k // 2) * x if k % 2 else k // 2 * x, a + k)
        )
        return lower, 1 - lower
    upper = front / continued_fraction(x + 1 - a, lambda k: (k * (a - k), x + 2 * k + 1 - a))
    return 1 - upper, upper


def beta_tails(a, b, x, y):
    """With y = 1 - x. DLMF 8.17.22."""
    a, b = mp.mpf(a), mp.mpf(b)
    if x * (b + 1) > y * (a + 1):
        return beta_tails(b, a, y, x)[::-1]

    def term(k):
        m = k // 2
        top = -(a + m) * (a + b + m) if k % 2 else m * (b - m)
        return top * x / ((a + k - 1) * (a + k)), 1

    lower = x**a * y**b / (a * beta(a, b)) / continued_fraction(mp.one, term)
    return lower, 1 - lower


class Family(NamedTuple):
    """`tails` gives the chances of at most and of more than the outcome."""

    density: object
    tails: object
    points: list


def located(density, upper_tail, distances):
    """A symmetric family with a location and a scale."""
    return Family(
        lambda x, a, b: density((x - a) / b) / b,
        lambda x, a, b: (upper_tail((a - x) / b), upper_tail((x - a) / b)),
        [(0.5 + 2 * side * z, 0.5, 2) for z in distances for side in (-1, 1)],
    )


def decay(amount):
    return -expm1(-amount), exp(-amount)


def gamma_density(x, a, b):
    return b**a * x ** (a - 1) * exp(-b * x) / gamma(a)


def gamma_family(shape_and_rate, points):
    return Family(
        lambda x, *rest: gamma_density(x, *shape_and_rate(*rest)),
        lambda x, *rest: gamma_tails(shape_and_rate(*rest)[0], x * shape_and_rate(*rest)[1]),
        points,
    )


def inverse(family):
    return Family(
        lambda x, *rest: family.density(1 / x, *rest) / x**2,
        lambda x, *rest: family.tails(1 / x, *rest)[::-1],
        family.points,
    )


def student_tails(x, nu, mu, sigma):
    square = ((x - mu) / sigma) ** 2
    beyond = beta_tails(nu / 2, 0.5, nu / (nu + square), square / (nu + square))[0] / 2
    return (beyond, 1 - beyond) if x < mu else (1 - beyond, beyond)


def exp_normal_lag(x, mu, sigma, rate):
    z, v = (x - mu) / sigma, rate * sigma
    return exp(v * v / 2 - v * z) * normal_tail(v - z)


def falling_integral(function, start, end, width):
    """Of a function that falls from `start`, at first over about `width`, on panels that widen."""
    span = end - start
    steps = [width * 3**k for k in range(200) if width * 3**k < abs(span)]
    cuts, top = [0], function(start)
    for step in [*steps, abs(span)]:
        cuts.append(step)
        if function(start + mp.sign(span) * step) < top * mp.mpf("1e-45"):
            break
    area = mp.zero
    for near, far in itertools.pairwise(cuts):
        half, middle = mp.sign(span) * (far - near) / 2, start + mp.sign(span) * (near + far) / 2
        area += abs(half) * mp.fsum(w * function(middle + half * t) for t, w in GAUSS_LEGENDRE)
    return area


def skew_normal_cdf(z, alpha):
    """From Owen's integral of exp(-z^2 (1 + t^2) / 2) / (1 + t^2), taken over t > |alpha|."""
    if z == 0:
        return mp.atan2(1, alpha) / pi
    a = abs(alpha)
    width = min(1 + a, 1 / (abs(z) + z * z * a))
    rest = falling_integral(
        lambda u: exp(-z * z * u * (a + u / 2)) / (1 + (a + u) ** 2), 0, mp.inf, width
    )
    short = rest * exp(-z * z * (1 + a * a) / 2) / pi
    if z < 0:
        return short if alpha > 0 else 2 * normal_tail(-z) - short
    return mp.erf(z / sqrt(2)) + short if alpha > 0 else 1 - short


def von_mises_density(x, mu, kappa):
    return exp(kappa * cos(x - mu)) / (2 * pi * besseli(0, kappa))


def von_mises_mass(low, high, mu, kappa):
    """The range is cut where the density turns, and each piece taken from its higher end."""
    turns = [mu + k * pi for k in range(-9, 10) if low < mu + k * pi < high]
    mass = mp.zero
    for ends in itertools.pairwise([low, *turns, high]):
        bottom, top = sorted(ends, key=lambda t: cos(t - mu))
        width = 1 / (1 + sqrt(kappa) + kappa * abs(mp.sin(top - mu)))
        mass += falling_integral(lambda t: exp(kappa * cos(t - mu)), top, bottom, width)
    return mass / (2 * pi * besseli(0, kappa))


def skew_laplace_tails(x, mu, sigma, tau):
    z = (x - mu) / sigma
    beyond = tau * exp(2 * (1 - tau) * z) if z < 0 else (1 - tau) * exp(-2 * tau * z)
    return (beyond, 1 - beyond) if z < 0 else (1 - beyond, beyond)


def beta_density(x, a, b):
    return x ** (a - 1) * (1 - x) ** (b - 1) / beta(a, b)


FREEDOMS = [(0.4, 3), (7, 0.5), (1e-9, 12), (4000, 30)]
SHAPES = [(0.4, 1.7, 2), (7, 0.5, 3), (1e-60, 4, 1), (900, 2.5, 0.5)]
CONTINUOUS = {
    "std_normal(x)": Family(
        npdf, lambda x: (normal_tail(-x), normal_tail(x)), [(-1e6,), (-38,), (0,), (1.3,), (30,)]
    ),
    "normal(x | a, b)": located(npdf, normal_tail, [0, 0.3, 2, 6, 25, 1e4]),
    "cauchy(x | a, b)": located(
        lambda z: 1 / (pi * (1 + z * z)), lambda z: mp.atan2(1, z) / pi, [0, 0.3, 5, 1e40]
    ),
    "double_exponential(x | a, b)": located(
        lambda z: exp(-abs(z)) / 2, lambda z: exp(-z) / 2 if z > 0 else 1 - exp(z) / 2, [0.3, 900]
    ),
    "logistic(x | a, b)": located(
        lambda z: exp(z) / (1 + exp(z)) ** 2, lambda z: 1 / (1 + exp(z)), [0, 0.3, 50, 900]
    ),
    "gumbel(x | a, b)": Family(
        lambda x, a, b: exp((a - x) / b - exp((a - x) / b)) / b,
        lambda x, a, b: decay(exp((a - x) / b))[::-1],
        [(0.3, 1, 2), (-9, 1, 2), (70, 1, 2), (2000, 1, 2)],
    ),
    "student_t(x | a, b, c)": Family(
        lambda x, a, b, c: (
            (1 + ((x - b) / c) ** 2 / a) ** (-(a + 1) / 2) / (sqrt(a) * beta(a / 2, 0.5) * c)
        ),
        student_tails,
        [(x, nu, 0.5, 2) for x in (-1e30, -9, 0.5, 0.5001, 2.9) for nu in (0.02, 3, 45.5)]
        + [(-3, 1e15, 0.5, 2), (1.1, 1e9, 0.5, 2), (14, 1e15, 0.5, 2)],
    ),
    "exp_mod_normal(x | a, b, c)": Family(
        lambda x, a, b, c: c * exp_normal_lag(x, a, b, c),
        lambda x, a, b, c: (
            normal_tail((a - x) / b) - exp_normal_lag(x, a, b, c),
            normal_tail((x - a) / b) + exp_normal_lag(x, a, b, c),
        ),
        [(x, 0.5, 2, c) for x in (-200, -1, 3, 70) for c in (0.05, 1.5, 1e7)],
    ),
    "skew_normal(x | a, b, c)": Family(
        lambda x, a, b, c: 2 / b * npdf((x - a) / b) * normal_tail(c * (a - x) / b),
        lambda x, a, b, c: (skew_normal_cdf((x - a) / b, c), skew_normal_cdf((a - x) / b, -c)),
        [(1.9, 0.5, 2, 0.7), (-9, 0.5, 2, 4), (9, 0.5, 2, 0), (1.5, 0.5, 2, -9)],
    ),
    "skew_double_exponential(x | a, b, c)": Family(
        lambda x, a, b, c: 2 * c * (1 - c) / b * exp(-2 * (1 - c if x < a else c) * abs(x - a) / b),
        skew_laplace_tails,
        [(x, 0.5, 2, c) for x in (-3000, -1, 2, 3000) for c in (0.01, 0.7)],
    ),
    "lognormal(x | a, b)": Family(
        lambda x, a, b: npdf(mp.log(x), a, b) / x,
        lambda x, a, b: (normal_tail((a - mp.log(x)) / b), normal_tail((mp.log(x) - a) / b)),
        SHAPES,
    ),
    "exponential(x | a)": gamma_family(lambda a: (1, a), FREEDOMS),
    "gamma(x | a, b)": gamma_family(
        lambda a, b: (a, b),
        [
            *SHAPES,
            (0.5, 1e-12, 1),
            (1e-200, 1e-7, 1),
            (3, 1e-12, 1),
            (1.95, 1, 1),
            (1e9, 3, 1),
            (510, 1000, 2),
        ],
    ),
    "inv_gamma(x | a, b)": inverse(
        gamma_family(lambda a, b: (a, b), [*SHAPES[:2], (1e-5, 4, 1), (1e60, 4, 1)])
    ),
    "chi_square(x | a)": gamma_family(lambda a: (a / 2, 0.5), FREEDOMS),
    "inv_chi_square(x | a)": inverse(gamma_family(lambda a: (a / 2, 0.5), FREEDOMS)),
    "scaled_inv_chi_square(x | a, b)": inverse(
        gamma_family(lambda a, b: (a / 2, a * b * b / 2), SHAPES[:2])
    ),
    "weibull(x | a, b)": Family(
        lambda x, a, b: a / b * (x / b) ** (a - 1) * exp(-((x / b) ** a)),
        lambda x, a, b: decay((x / b) ** a),
        [*SHAPES, (1e-200, 4, 1)],
    ),
    "frechet(x | a, b)": Family(
        lambda x, a, b: a / b * (x / b) ** (-a - 1) * exp(-((b / x) ** a)),
        lambda x, a, b: decay((b / x) ** a)[::-1],
        [*SHAPES[:2], (1e-3, 4, 1), (1e200, 4, 1)],
    ),
    "rayleigh(x | a)": Family(
        lambda x, a: x / a**2 * exp(-((x / a) ** 2) / 2),
        lambda x, a: decay((x / a) ** 2 / 2),
        FREEDOMS,
    ),
    "loglogistic(x | a, b)": Family(
        lambda x, a, b: b / a * (x / a) ** (b - 1) / (1 + (x / a) ** b) ** 2,
        lambda x, a, b: (1 / (1 + (a / x) ** b), 1 / (1 + (x / a) ** b)),
        SHAPES,
    ),
    "pareto(x | a, b)": Family(
        lambda x, a, b: b * a**b / x ** (b + 1),
        lambda x, a, b: decay(b * mp.log(x / a)),
        [(2, 1.5, 3), (1.5001, 1.5, 0.2), (1e100, 2, 9)],
    ),
    "pareto_type_2(x | a, b, c)": Family(
        lambda x, a, b, c: c / b * (1 + (x - a) / b) ** (-c - 1),
        lambda x, a, b, c: decay(c * mp.log1p((x - a) / b)),
        [(2, -1.5, 3, 0.7), (1e-8, 1e-9, 2, 3), (1e100, 2, 9, 5), (2, 1, 1e14, 3e14)],
    ),
    "uniform(x | a, b)": Family(
        lambda x, a, b: 1 / (b - a),
        lambda x, a, b: ((x - a) / (b - a), (b - x) / (b - a)),
        [(0.3, -1, 2), (2e-30, 1e-30, 2)],
    ),
    "beta(x | a, b)": Family(
        beta_density,
        lambda x, a, b: beta_tails(a, b, x, 1 - x),
        [
            (x, a, b)
            for x in (1e-40, 0.2, 0.55, 0.999)
            for a, b in [(0.4, 2.5), (3, 2), (1e-9, 4), (300, 250)]
        ]
        + [(2e-14, 3.5, 1e14), (0.3, 1e-8, 1e-12)],
    ),
    "beta_proportion(x | a, b)": Family(
        lambda x, a, b: beta_density(x, a * b, (1 - a) * b),
        lambda x, a, b: beta_tails(a * b, (1 - a) * b, x, 1 - x),
        [(0.3, 0.6, 5), (0.9, 0.01, 800)],
    ),
    "von_mises(x | a, b)": Family(
        von_mises_density,
        lambda x, a, b: (von_mises_mass(-pi, x, a, b), von_mises_mass(x, pi, a, b)),
        [(0.3, 0, 2), (-2, 1, 20), (2.5, -8, 0.1), (1, 2.9, 150)],
    ),
}


def binomial_mass(n, m, p):
    return binomial(m, n) * p**n * (1 - p) ** (m - n)


def binomial_tails(n, m, p):
    return beta_tails(m - n, n + 1, 1 - p, p) if n < m else (1, 0)


def beta_binomial_mass(n, m, a, b):
    return binomial(m, n) * rf(a, n) * rf(b, m - n) / rf(a + b, m)


def running_sum(first, ratio, count):
    total = term = first
    for k in range(count - 1):
        term *= ratio(k)
        total += term
    return total if count else 0


def beta_binomial_tails(n, m, a, b):
    def at_most(n, a, b):
        def ratio(k):
            return (m - k) * (a + k) / ((k + 1) * (b + (m - k - 1)))

        return running_sum(beta_binomial_mass(0, m, a, b), ratio, n + 1)

    return at_most(n, a, b), at_most(m - n - 1, b, a)


def poisson_mass(n, mean):
    return mean**n * exp(-mean) / gamma(n + 1)


def neg_binomial(shape_and_rate, points, has_tails=True):
    def mass(n, *rest):
        a, b = shape_and_rate(*rest)
        return rf(a, n) / gamma(n + 1) * (b / (1 + b)) ** a / (1 + b) ** n

    def tails(n, *rest):
        a, b = shape_and_rate(*rest)
        return beta_tails(a, n + 1, b / (1 + b), 1 / (1 + b))

    return Family(mass, tails if has_tails else None, points)


def beta_neg_binomial_mass(n, r, a, b):
    return rf(r, n) / gamma(n + 1) * beta(a + r, b + n) / beta(a, b)


def beta_neg_binomial_tails(n, r, a, b):
    """A small upper tail is summed if its terms fall fast, and else found with more digits."""

    def ratio(k):
        return (r + k) * (b + k) / ((k + 1) * (r + a + b + k))

    with mp.workdps(160):
        below = running_sum(beta_neg_binomial_mass(0, r, a, b), ratio, n + 1)
        if a < 1000 or below < 0.999:
            return below, 1 - below
    first = beta_neg_binomial_mass(n + 1, r, a, b)
    return below, running_sum(first, lambda k: ratio(n + 1 + k), 400)


def expit(x):
    return 1 / (1 + exp(-x))


# A point starts with the outcome n, and with m if the call has it. Those are data.
DISCRETE = {
    "bernoulli(n | x)": Family(
        lambda n, p: p if n else 1 - p,
        lambda n, p: (1, 0) if n else (1 - p, p),
        [(0, 0.3), (1, 1e-40)],
    ),
    "bernoulli_logit(n | x)": Family(
        lambda n, x: expit(x if n else -x), None, [(0, 0.3), (1, -900)]
    ),
    "binomial(n | m, x)": Family(
        binomial_mass,
        binomial_tails,
        [(n, 900, p) for n, p in [(0, 0.9), (0, 1e-20), (270, 0.3), (899, 0.1), (400, 0.3)]],
    ),
    "binomial_logit(n | m, x)": Family(
        lambda n, m, x: binomial(m, n) * expit(x) ** n * expit(-x) ** (m - n),
        None,
        [(3, 900, -2), (800, 900, 50)],
    ),
    "beta_binomial(n | m, x, a)": Family(
        beta_binomial_mass,
        beta_binomial_tails,
        [(0, 30, 0.4, 2), (12, 30, 3, 5), (29, 30, 2, 1e6), (9, 30, 1e15, 2e15)],
    ),
    "hypergeometric(n | m, 2 * m + 2, m - 2)": Family(
        lambda n, m: binomial(2 * m + 2, n) * binomial(m - 2, m - n) / binomial(3 * m, m),
        None,
        [(2, 9), (6, 9), (9, 9)],
    ),
    "discrete_range(n | -2, m)": Family(
        lambda n, m: mp.one / (m + 3),
        lambda n, m: (mp.mpf(n + 3) / (m + 3), mp.mpf(m - n) / (m + 3)),
        [(-2, 7), (3, 7), (7, 7)],
    ),
    "poisson(n | x)": Family(
        poisson_mass,
        lambda n, x: gamma_tails(n + 1, x)[::-1],
        [(0, 2.5), (4, 2.5), (3, 1e-30), (2, 5000), (1000, 990), (3000, 2)],
    ),
    "poisson_log(n | x)": Family(lambda n, x: poisson_mass(n, exp(x)), None, [(0, 1.5), (4, -900)]),
    "neg_binomial(n | x, a)": neg_binomial(
        lambda a, b: (a, b), [(0, 1.5, 2), (9, 0.2, 1e-3), (5, 1e15, 3e14)]
    ),
    "neg_binomial_2(n | x, a)": neg_binomial(
        lambda mu, phi: (phi, phi / mu),
        [(0, 1.5, 2), (900, 3, 0.7), (5, 3.5, 1e15), (2, 1e9, 4), (3, 2, 1e-9)],
    ),
    "neg_binomial_2_log(n | x, a)": neg_binomial(
        lambda eta, phi: (phi, phi / exp(eta)),
        [(5, 1.5, 2), (5, 1, 1e15), (1, -900, 2), (10, 2, 1e-200), (11, 2, 3), (10, 2, 3)],
        has_tails=False,
    ),
    "beta_neg_binomial(n | x, a, b)": Family(
        beta_neg_binomial_mass,
        beta_neg_binomial_tails,
        [
            (3, 2.5, 1.5, 4),
            (60, 2, 9, 1.5),
            (4, 0.5, 300, 2),
            (0, 1e-6, 0.7, 2),
            (5, 1e14, 3e14, 2),
        ],
    ),
    "yule_simon(n | x)": Family(
        lambda n, a: a * beta(n, a + 1),
        lambda n, a: (1 - n * beta(n, a + 1), n * beta(n, a + 1)),
        [(1, 0.4), (7, 3), (2000000000, 2.5), (3, 1e12)],
    ),
}
FAMILIES = CONTINUOUS | DISCRETE


def calls(form):
    """Maps each family that has the form to its call."""
    endings = {
        name: form.replace("df", "mf") if name in DISCRETE and "c" not in form else form
        for name in FAMILIES
    }
    return {
        name: name.replace("(", f"_{endings[name]}(")
        for name, family in FAMILIES.items()
        if family.tails or "c" not in form
    }


def program(form):
    return switch(calls(form).values(), REALS, data="int n; int m;")


def reference(family, form):
    if form == "lpdf":
        return lambda *x: mp.log(family.density(*x))
    return lambda *x: log_of_first(*family.tails(*x)[:: 1 if form == "lcdf" else -1])


def count_names(name):
    return [n for n in "nm" if re.search(rf"\b{n}\b", name)]


def split(name, point):
    """A point's data, and its parameters."""
    names = count_names(name)
    return {"n": 0, "m": 0} | dict(zip(names, point, strict=False)), point[len(names) :]


class Exact(NamedTuple):
    """A value, and the slopes and curvatures in the log of each argument's size."""

    value: float
    slopes: list
    curvatures: list


def exact_at(function, point):
    x, step = [mp.mpf(value) for value in point], mp.mpf("1e-22")
    value = mp.re(function(*x))
    if not math.isfinite(float(value)):
        return Exact(float(value), [], [])
    moved = [
        [mp.re(function(*x[:k], own * (1 + side), *x[k + 1 :])) for side in (-step, step)]
        for k, own in enumerate(x)
    ]
    return Exact(
        float(value),
        [float((up - down) / (2 * step)) for down, up in moved],
        [float((up + down - 2 * value) / step**2) for down, up in moved],
    )


def differences(point, exact, value, gradient, floor, tolerance=1e-10, is_exact=False):
    """Errors are relative, to `tolerance` of a value and 1e-8 of a slope, down to results of
    `floor`. Unless `is_exact`, they may also be as large as roundings of the arguments, or of their
    logs, would make them."""
    if not math.isfinite(exact.value):
        return [] if value == exact.value else [f"{point}: {value}, not {exact.value}"]
    rounding = 1e-14 * max([1, *(abs(math.log(abs(x))) / 10 for x in point if x)])
    rounding *= not is_exact
    allowed = (
        tolerance * (abs(exact.value) + floor) + rounding * sum(map(abs, exact.slopes)) + 1e-290
    )
    if not abs(value - exact.value) <= allowed:
        return [f"{point}: {value}, not {exact.value}"]
    allowed = 10 * allowed + rounding * sum(map(abs, exact.curvatures))
    return [
        f"{point}: slope {k} of {gradient} is not {slope / x}"
        for k, (x, slope) in enumerate(zip(point, exact.slopes, strict=True))
        if x
        and 1e-290 < abs(slope / x) + allowed / abs(x) < 1e290
        and not (
            gradient.ndim and abs(float(gradient[k]) * x - slope) <= 1e-8 * abs(slope) + allowed
        )
    ]


def faults_at(stan, name, form, points, levels=(None,)):
    """What differs from mpmath. A count n brings terms of n log n, which cancel in its mass."""
    function, wrong = reference(FAMILIES[name], form), []
    # A tail of 0.001 that is 1 minus a sum of masses has lost three digits.
    tolerance = 1e-8 if "beta_" in name and name in DISCRETE and form != "lpdf" else 1e-10
    which = list(calls(form)).index(name)
    for data, group in itertools.groupby(points, lambda point: split(name, point)[0]):
        reals = [split(name, point)[1] for point in group]
        counts = [data[n] for n in count_names(name)]
        floor = 1 + 1e-3 * max([0, *counts]) if form == "lpdf" else 0
        exact = [exact_at(functools.partial(function, *counts), point) for point in reals]
        for level in levels:
            found = stan.logp(program(form), map(padded, reals), {"which": which, **data}, level)
            for row in zip(reals, exact, *found, strict=True):
                wrong += [
                    f"{name} {form} {counts} {fault}"
                    for fault in differences(*row, floor, tolerance)
                ]
    return wrong
