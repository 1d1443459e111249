"""The functions that we compute on lanes, against mpmath to a few ulps over their whole ranges:
inline and called, at each level, and whatever the other lanes hold."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import mpmath as mp
import numpy as np
from exact import switch
from scipy import special

EPSILON, TINY = np.finfo(float).eps, np.finfo(float).tiny
RANDOM = np.random.default_rng(1)


def even(low, high):
    return RANDOM.uniform(low, high, 40)


def by_logs(low, high):
    return np.exp(even(np.log(low), np.log(high)))


def around(*edges):
    return [np.nextafter(edge, side) for edge in edges for side in (-np.inf, edge, np.inf)]


def joined(*parts):
    return np.concatenate(parts)


def both_signs(*parts):
    return joined(*parts, -joined(*parts))


def log_Phi(z):  # noqa: N802
    if z < -1e6:
        return -z * z / 2 - mp.log(-z * mp.sqrt(2 * mp.pi)) - 1 / z**2
    return mp.log(mp.ncdf(z)) if z < 0 else mp.log1p(-mp.ncdf(-z))


def log_Phi_slope(z):  # noqa: N802
    return -z - 1 / z if z < -1e6 else mp.npdf(z) / mp.ncdf(z)


def quantile(log_p):
    if log_p > -0.6:
        return -quantile(mp.log(-mp.expm1(log_p)))
    z = mp.mpf(special.ndtri_exp(float(log_p)))
    for _ in range(5):
        z -= (log_Phi(z) - log_p) / log_Phi_slope(z)
    return z if abs(z) > 1e-50 else 0


def erf_slope(x):
    return 2 * mp.exp(-x * x) / mp.sqrt(mp.pi)


def gaussian(x):
    """The ulps that the rounding of a square costs in exp(-x^2)."""
    return 1 + x * x


class Row(NamedTuple):
    value: Callable
    slope: Callable | None
    points: np.ndarray
    ulps: float
    floor: float = 0  # Errors are relative to this plus the result.
    growth: Callable = lambda _: 1  # Of the ulps.
    slope_growth: Callable = lambda _: 1


WIDE = both_signs([0], even(0, 1), even(0, 45), by_logs(1e-300, 700))
HYPERBOLIC = joined(WIDE, both_signs(around(709), [710.4]))
ANGLES = both_signs(
    [0], even(0, 7), by_logs(1e-300, 1e300), by_logs(1, 1e7), around(1e6),
    np.pi / 2 * by_logs(1, 6e5).round(),
)  # fmt: skip
NORMAL = both_signs([0], even(0, 6), even(0, 37), by_logs(1e-300, 1))
ERF = both_signs([0], even(0, 3), even(0, 26), by_logs(1e-300, 1), around(0.5))
GAMMA = joined(even(0, 3), even(0, 25), by_logs(1e-150, 1e300), around(1, 2, 10, 20), [1e305])
CHANCES = joined(
    even(0, 1), by_logs(1e-307, 1), 1 - by_logs(1e-16, 1), 0.5 + by_logs(1e-16, 0.1),
    around(0.5, 0.5 - 0.1875**0.5),
)  # fmt: skip
TABLE = {
    "expm1(x)": Row(mp.expm1, mp.exp, joined(WIDE, around(40), [709.7]), 3),
    "log1m_exp(x)": Row(
        lambda x: mp.log(-mp.expm1(x)) if x > -1 else mp.log1p(-mp.exp(x)),
        lambda x: -1 / mp.expm1(-x),
        -joined(even(0, 40), by_logs(1e-300, 700), around(np.log(2))),
        4,
    ),
    "tanh(x)": Row(mp.tanh, None, joined(WIDE, [1e308]), 3),
    "sinh(x)": Row(mp.sinh, mp.cosh, HYPERBOLIC, 4),
    "cosh(x)": Row(mp.cosh, mp.sinh, HYPERBOLIC, 4),
    "asinh(x)": Row(mp.asinh, None, both_signs(WIDE, by_logs(1, 1.7e308), around(1e100)), 3),
    "acosh(x)": Row(mp.acosh, None, 1 + joined(by_logs(1e-16, 9), by_logs(1, 1.7e308)), 3),
    "atanh(x)": Row(mp.atanh, None, both_signs(CHANCES), 3),
    "sin(x)": Row(mp.sin, mp.cos, ANGLES, 2),
    "cos(x)": Row(mp.cos, lambda x: -mp.sin(x), ANGLES, 2),
    "erf(x)": Row(mp.erf, erf_slope, ERF, 4, slope_growth=gaussian),
    "erfc(x)": Row(mp.erfc, lambda x: -erf_slope(x), ERF, 6, slope_growth=gaussian),
    "Phi(x)": Row(mp.ncdf, mp.npdf, NORMAL, 4, 0, gaussian, gaussian),
    "std_normal_lcdf(x |)": Row(
        log_Phi,
        log_Phi_slope,
        joined(NORMAL, -by_logs(1, 1e150), around(-(2.0**50))),
        5,
        0,
        lambda z: gaussian(max(z, 0)),
        lambda z: gaussian(max(z, 0)),
    ),
    "inv_Phi(x)": Row(
        lambda p: quantile(mp.log(p)),
        lambda p: 1 / mp.npdf(quantile(mp.log(p))),
        CHANCES,
        5,
        slope_growth=lambda p: gaussian(special.ndtri(p)),
    ),
    "std_normal_log_qf(x)": Row(
        quantile,
        lambda log_p: 1 / log_Phi_slope(quantile(log_p)),
        -joined(even(0, 4), by_logs(1e-300, 1), by_logs(1, 1e4), by_logs(1, 1e300), around(750)),
        5,
        1,
        slope_growth=lambda log_p: 1 + max(-np.log(-log_p), 0),
    ),
    "lgamma(x)": Row(mp.loggamma, mp.digamma, GAMMA, 12, 1),
    "digamma(x)": Row(mp.digamma, lambda x: mp.psi(1, x), GAMMA, 12, 1),
    "pow(x, 1.7)": Row(
        lambda x: x**1.7,
        lambda x: 1.7 * x ** (mp.mpf(1.7) - 1),
        joined([0, 1], even(0, 3), by_logs(1e-170, 1e170)),
        3,
        0,
        *[lambda x: 1 + 1.7 * abs(np.log(x or 1))] * 2,
    ),
    "pow(x, three)": Row(
        lambda x: x**3,
        lambda x: 3 * x**2,
        both_signs([0, 1], even(0, 3), by_logs(1e-100, 1e100)),
        3,
        0,
        *[lambda x: 1 + 3 * abs(np.log(abs(x) or 1))] * 2,
    ),
    "pow(2.5, x)": Row(
        lambda x: 2.5**x,
        lambda x: 2.5**x * mp.log(2.5),
        WIDE,
        3,
        0,
        *[lambda x: 1 + abs(x)] * 2,
    ),
}
# The result passes through an array, so that its log is not taken of a product instead.
STATEMENT = """vector[one] y;
    if (in_loop) for (i in 1:one) {{ real x = v[i]; y[i] = {0}; }}
    else {{ real x = v[1]; y[1] = {0}; }}
    target += y[1];"""
SOURCE = switch(TABLE, "vector[one] v;", STATEMENT, "int in_loop, one; real three;")


@functools.cache
def expected(call):
    """The values and the slopes."""
    row = TABLE[call]
    with mp.workdps(60):
        functions = [row.value, row.slope] if row.slope else [row.value]
        return [np.array([float(f(mp.mpf(x))) for x in row.points]) for f in functions]


def computed(stan, call, points, in_loop, level):
    data = {"which": list(TABLE).index(call), "in_loop": in_loop, "one": 1, "three": 3}
    values, gradients = stan.logp(SOURCE, points, data, level)
    return values, np.array([slope.item() for slope in gradients])


def misses(call, results):
    row, wrong = TABLE[call], []
    for kind, found, exact, growth in zip(
        ("value", "slope"), results, expected(call), (row.growth, row.slope_growth), strict=False
    ):
        size = (row.floor + abs(exact) + TINY) * [growth(x) * EPSILON for x in row.points]
        ulps = np.nan_to_num(abs(found - exact) / size, nan=np.inf)
        if ulps.max() > row.ulps + (kind == "slope"):
            wrong.append(f"{call} {kind} at {row.points[ulps.argmax()]!r}: {ulps.max():.3g} ulps")
    return wrong


def test_values_and_slopes(stan):
    wrong = [
        f"{level}, in a loop {in_loop}: {miss}"
        for level in stan.levels
        for in_loop in (0, 1)
        for call, row in TABLE.items()
        for miss in misses(call, computed(stan, call, row.points, in_loop, level))
    ]
    assert not wrong, "\n".join(wrong)


def test_a_few_ulps_too_many_are_caught():
    for call in TABLE:
        assert not misses(call, expected(call))
        assert misses(call, [(1 - 40 * EPSILON) * expected(call)[0]])


def test_a_lane_is_not_touched_by_its_neighbours(stan):
    """In order, a vector's lanes mostly take one way through a function. Shuffled, they do not."""
    for call, row in TABLE.items():
        points = np.sort(row.points)
        order = np.random.default_rng(2).permutation(points.size)
        for in_loop in (0, 1):
            together = np.array(computed(stan, call, points, in_loop, None))
            apart = np.array(computed(stan, call, points[order], in_loop, None))
            assert together[:, order].tobytes() == apart.tobytes(), call
