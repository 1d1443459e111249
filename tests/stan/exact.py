"""Tables of scalar expressions, each one program with a switch, and their check against mpmath."""

import mpmath as mp
import numpy as np

mp.mp.dps = 60
STEP = mp.mpf("1e-20")
REALS = "real x; real a; real b; real c;"


def switch(cases, declarations, statement="target += {};", data=""):
    branches = "\n".join(
        f"if (which == {k}) {{ {statement.format(case)} }}" for k, case in enumerate(cases)
    )
    return f"data {{ int which; {data} }} parameters {{ {declarations} }} model {{ {branches} }}"


def padded(point):
    return [*point, *[1.0] * (4 - len(point))]


def value_and_slopes(function, point):
    """Each slope comes with the size of its argument."""
    x = [mp.mpf(value) for value in point]
    value, slopes = mp.re(function(*x)), []
    for k, argument in enumerate(x):
        size = abs(argument) or 1
        moved = mp.re(function(*x[:k], argument + size * STEP, *x[k + 1 :]))
        slopes.append((float((moved - value) / (size * STEP)), float(size)))
    return float(value), slopes


def faults(function, point, value, gradient, floor):
    """Errors are relative, to 1e-11 of a value and 1e-8 of a slope, down to results of `floor`.
    They may also be as large as a change of 1e-14 in the arguments would make them."""
    exact, slopes = value_and_slopes(function, point)
    if not np.isfinite(exact):
        return [] if value == exact else [f"{point}: {value}, not {exact}"]
    slack = 1e-14 * sum(abs(slope) * size for slope, size in slopes) + 1e-300
    wrong = []
    if not abs(value - exact) <= 1e-11 * (abs(exact) + floor) + slack:
        wrong.append(f"{point}: {value}, not {exact}")
    for k, (slope, size) in enumerate(slopes):
        allowed = 1e-8 * abs(slope) + (1e-11 * (abs(exact) + floor) + 100 * slack) / size
        if not (gradient.ndim and abs(gradient[k] - slope) <= allowed):
            wrong.append(f"{point}: slope {k} of {gradient} is not {slope}")
    return wrong


def table_faults(stan, source, data, function, points, floor=0, level=None):
    values, gradients = stan.logp(source, [padded(point) for point in points], data, level)
    return [
        fault
        for point, value, gradient in zip(points, values, gradients, strict=True)
        for fault in faults(function, point, value, gradient, floor)
    ]


def normal_tail(z):
    return mp.ncdf(-z)


def gamma_tails(a, x):
    return mp.gammainc(a, 0, x, regularized=True), mp.gammainc(a, x, mp.inf, regularized=True)


def beta_tails(a, b, x, y):
    """With y = 1 - x. DLMF 8.17.8 gives the lesser tail as a series of positive terms."""
    if x * b > y * a and (y < 0.99 or x * b > 40 + 3 * a):
        return beta_tails(b, a, y, x)[::-1]
    series = mp.hyp2f1(a + b, 1, a + 1, x, maxterms=10**6)
    lower = x**a * y**b / (a * mp.beta(a, b)) * series
    return lower, 1 - lower


def log_of_first(wanted, other):
    return mp.log(wanted) if wanted < 0.5 else mp.log1p(-other)


def integral(function, cuts):
    """Scaled to its largest value, since the error that quad aims at is absolute."""
    size = max(function(cut) for cut in cuts)
    with mp.workdps(36):
        return size * mp.quad(lambda t: function(t) / size, cuts, method="gauss-legendre")
