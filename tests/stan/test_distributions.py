"""The univariate distributions against mpmath: densities and both tails, with their gradients."""

from typing import NamedTuple

import numpy as np
import pytest
from exact import (
    REALS,
    beta_tails,
    gamma_tails,
    integral,
    log_of_first,
    normal_tail,
    padded,
    switch,
    table_faults,
)
from mpmath import besseli, beta, binomial, cos, exp, expm1, gamma, mp, npdf, pi, rf, sqrt

pytestmark = pytest.mark.unsanitized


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


def skew_normal_cdf(z, alpha):
    """Owen's T by its defining integral, or where that would cancel, the rest of that integral."""
    is_short = z < 0 < alpha
    cuts = (
        mp.linspace(mp.atan(alpha), mp.atan(alpha - 14 / z), 4)
        if is_short
        else mp.linspace(0, mp.atan(alpha), 3)
    )
    area = integral(lambda t: exp(-((z / cos(t)) ** 2) / 2), cuts) / pi
    return area if is_short else normal_tail(-z) - area


def von_mises_density(x, mu, kappa):
    return exp(kappa * cos(x - mu)) / (2 * pi * besseli(0, kappa))


def von_mises_mass(low, high, mu, kappa):
    mass = integral(lambda t: exp(kappa * cos(t - mu)), mp.linspace(low, high, 9))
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


def summed(mass, last=None):
    def tails(n, *rest):
        below = mp.fsum(mass(k, *rest) for k in range(n + 1))
        return below, mp.fsum(mass(k, *rest) for k in range(n + 1, last + 1)) if last else 1 - below

    return tails


def binomial_mass(n, p):
    return binomial(900, n) * p**n * (1 - p) ** (900 - n)


def beta_binomial_mass(n, a, b):
    return binomial(30, n) * rf(a, n) * rf(b, 30 - n) / rf(a + b, 30)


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


def expit(x):
    return 1 / (1 + exp(-x))


# A point starts with the outcome, which is data.
DISCRETE = {
    "bernoulli(n | x)": Family(
        lambda n, p: p if n else 1 - p,
        lambda n, p: (1, 0) if n else (1 - p, p),
        [(0, 0.3), (1, 1e-40)],
    ),
    "bernoulli_logit(n | x)": Family(
        lambda n, x: expit(x if n else -x), None, [(0, 0.3), (1, -900)]
    ),
    "binomial(n | 900, x)": Family(
        binomial_mass,
        lambda n, p: beta_tails(900 - n, n + 1, 1 - p, p),
        [(0, 0.9), (0, 1e-20), (270, 0.3), (899, 0.1), (400, 0.3)],
    ),
    "binomial_logit(n | 900, x)": Family(
        lambda n, x: binomial_mass(n, expit(x)), None, [(3, -2), (800, 50)]
    ),
    "beta_binomial(n | 30, x, a)": Family(
        beta_binomial_mass,
        summed(beta_binomial_mass, 30),
        [(0, 0.4, 2), (12, 3, 5), (29, 2, 1e6), (9, 1e15, 2e15)],
    ),
    "hypergeometric(n | 9, 20, 7)": Family(
        lambda n: binomial(20, n) * binomial(7, 9 - n) / binomial(27, 9), None, [(2,), (6,), (9,)]
    ),
    "discrete_range(n | -2, 7)": Family(
        lambda n: 0.1, lambda n: ((n + 3) / 10, (7 - n) / 10), [(-2,), (3,), (7,)]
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
        summed(beta_neg_binomial_mass),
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
# A sum of masses and a difference of lgammas near 0 are accurate only absolutely.
SUMMED = ("beta_binomial", "beta_neg_binomial", "yule_simon", "von_mises")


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
    return switch(calls(form).values(), REALS, data="int n;")


def reference(family, form):
    if form == "lpdf":
        return lambda *x: mp.log(family.density(*x))
    return lambda *x: log_of_first(*family.tails(*x)[:: 1 if form == "lcdf" else -1])


@pytest.mark.parametrize("form", ["lpdf", "lcdf", "lccdf"])
def test_values_and_gradients(stan, form):
    wrong = []
    for which, name in enumerate(calls(form)):
        family, function = FAMILIES[name], reference(FAMILIES[name], form)
        floor = 1 if form == "lpdf" or name.startswith(SUMMED) else 0
        runs = [(0, function, family.points)]
        if name in DISCRETE:
            runs = [(n, lambda *x, n=n, f=function: f(n, *x), [rest]) for n, *rest in family.points]
        for n, exact, points in runs:
            found = table_faults(
                stan, program(form), {"which": which, "n": n}, exact, points, floor
            )
            wrong += [f"{name} {n} {fault}" for fault in found]
    assert not wrong, "\n".join(wrong)


SHARP = {
    "gamma_lpdf(x | a, b)": (gamma_density, [(0.5 + 2**-24, 2**46, 2**47), (3, 1e7, 2)]),
    "inv_gamma_lpdf(x | a, b)": (
        CONTINUOUS["inv_gamma(x | a, b)"].density,
        [(2, 1e14, 2.0000001e14)],
    ),
    "beta_lpdf(x | a, b)": (beta_density, [(0.25 + 1e-8, 1e14, 3e14), (0.1, 1e7, 2e7)]),
}


def test_huge_shapes_do_not_cancel(stan):
    for which, (density, points) in enumerate(SHARP.values()):
        exact = reference(Family(density, None, points), "lpdf")
        assert not table_faults(stan, switch(SHARP, REALS), {"which": which}, exact, points, 1)


def first_point(name):
    point = FAMILIES[name].points[0]
    return (
        (point[0], np.array(padded(point[1:])))
        if name in DISCRETE
        else (0, np.array(padded(point)))
    )


def test_dropping_constants_changes_no_difference_and_no_gradient(stan):
    dropped = 0
    for which, name in enumerate(FAMILIES):
        n, point = first_point(name)
        points, data = [point, point * [1.01, 1.02, 1.03, 1.04]], {"which": which, "n": n}
        full, full_gradients = stan.logp(program("lpdf"), points, data)
        values, gradients = stan.logp(program("lupdf"), points, data)
        assert np.diff(values) == pytest.approx(np.diff(full), rel=1e-12, abs=1e-11), name
        assert np.array(gradients) == pytest.approx(np.array(full_gradients), rel=1e-12), name
        dropped += abs(values[0] - full[0]) > 1e-6
    assert dropped > 10


@pytest.mark.parametrize("form", ["lpdf", "lcdf", "lccdf"])
def test_a_negative_last_argument_rejects_the_point(stan, form):
    takes_any = (
        "std_normal",
        "skew_normal",
        "uniform",
        "hypergeometric",
        "discrete_range",
        "poisson_log",
    )
    for which, name in enumerate(calls(form)):
        if not name.startswith(takes_any) and "logit" not in name:
            n, point = first_point(name)
            point["xabc".index(name[-2])] = -0.5
            values, _ = stan.logp(program(form), [point], {"which": which, "n": n})
            assert values[0] == -np.inf, name


ENDS = {
    "beta": (0, 1),
    "beta_proportion": (0, 1),
    "pareto_type_2": (None, "Inf"),
    "frechet": (None, "Inf"),
}


def test_the_ends_of_the_range_are_certain_and_have_no_gradient(stan):
    """As when a truncation's bound is 0 or infinite. The impossible tail is -inf, and not NaN."""
    names = [name for name in calls("lcdf") if not name.startswith(("von_mises", "discrete_range"))]
    tails = [calls(form)[name].replace("(x", "(y") for name in names for form in ("lccdf", "lcdf")]
    source = switch(tails, REALS, data="int n; real y;")
    order = list(FAMILIES)
    for k, name in enumerate(names):
        is_positive = (
            order.index("lognormal(x | a, b)")
            <= order.index(name)
            < order.index("uniform(x | a, b)")
        )
        ends = ENDS.get(name.split("(")[0], (0 if is_positive else "-Inf", "Inf"))
        for side, y in enumerate(ends[:1] if name in DISCRETE else ends):
            if y is None:
                continue
            point, data = first_point(name)[1], {"n": -1, "y": y}
            values, gradients = stan.logp(source, [point], {"which": 2 * k + side, **data})
            assert values[0] == 0, (name, y)
            assert (gradients[0] == 0).all(), (name, y)
            values, _ = stan.logp(source, [point], {"which": 2 * k + 1 - side, **data})
            assert values[0] == -np.inf, (name, y)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("y ~ normal(x, 1);", "the outcome is not a number"),
        ("x ~ cauchy(y, 1);", "but must be finite"),
        ("x ~ chi_square(-3);", "the degrees of freedom are -3"),
        ("target += gamma_lccdf(-1 | x, 1);", "the outcome is -1"),
    ],
)
def test_a_fault_in_the_data_is_named(stan, statement, message):
    source = f"data {{ real y; }} parameters {{ real x; }} model {{ {statement} }}"
    assert message in stan.error(source, {"y": "NaN"})
