"""The definitions of the functions of scalars, in mpmath. Each raises outside its domain."""

import functools
import itertools
import operator
from collections.abc import Callable
from typing import Any

import mpmath as mp

Definition = Callable[..., Any]


def need(*conditions: object) -> int:
    """Gives 0, so that a formula can add it."""
    if not all(conditions):
        raise ValueError("outside the domain")
    return 0


def sigmoid(x: Any) -> Any:
    return 1 / (1 + mp.exp(-x))


def log1m_exp(x: Any) -> Any:
    return mp.log(-mp.expm1(x)) if x > -1 else mp.log1p(-mp.exp(x))


def times_log(a: Any, b: Any) -> Any:
    return 0 if a == b == 0 else a * mp.log(b + need(b >= 0))


def normal_cdf(z: Any) -> Any:
    if abs(z) > 1e20:
        return 1 if z > 0 else mp.npdf(z) / -z
    return mp.ncdf(z)


def root(rising: Callable[[Any], Any], slope: Callable[[Any], Any], start: Any) -> Any:
    """Newton's method, for a concave function."""
    x = mp.mpf(start)
    while abs(step := rising(x) / slope(x)) > mp.sqrt(mp.eps) * (1 + abs(x)):
        x -= step
    return x - step


def normal_log_quantile(log_p: Any) -> Any:
    need(log_p <= 0)
    if log_p > -mp.log(2):
        return -normal_log_quantile(log1m_exp(log_p))
    if log_p < -1e40:
        return -mp.sqrt(-2 * log_p)
    start = -mp.sqrt(-2 * log_p)
    return root(
        lambda z: mp.log(normal_cdf(z)) - log_p, lambda z: mp.npdf(z) / normal_cdf(z), start
    )


def normal_quantile(p: Any) -> Any:
    return need(p >= 0) if p == 0.5 or p < 0 else normal_log_quantile(mp.log(p))


def fraction(terms: Callable[[int], tuple[Any, Any]]) -> Any:
    """1 / (b0 + a1 / (b1 + a2 / (b2 + ...))), by Lentz's method."""
    value = upper = terms(0)[1]
    lower, k = mp.mpf(0), 0
    while True:
        k += 1
        a, b = terms(k)
        upper, lower = b + a / upper, 1 / (b + a * lower)
        value *= upper * lower
        if abs(upper * lower - 1) < 1e3 * mp.eps:
            return 1 / value


def sharp_lower_gamma(a: Any, x: Any) -> Any:
    """Near the mean of a large shape, where series are slow: the integral over log(t / a)."""
    spread, end = 1 / mp.sqrt(a), mp.log(x / a)
    reach = int(mp.sqrt(2 * mp.mp.prec))
    cuts = [end - k * spread for k in range(reach, -1, -1)]
    area = mp.quad(lambda u: mp.exp(a * (u - mp.expm1(u))), cuts, method="gauss-legendre")
    return area * mp.exp(a * mp.log(a) - a - mp.loggamma(a))


def gamma_tails(a: Any, x: Any) -> tuple[Any, Any]:
    """DLMF 8.5.1 and 8.9.2."""
    need(a > 0, x >= 0)
    if a > 1e6 and abs(x - a) < mp.sqrt(a):
        lower = sharp_lower_gamma(a, x)
        return lower, 1 - lower
    kernel = mp.exp(times_log(a, x) - x - mp.loggamma(a))
    if x < a + 30:
        lower = kernel / a * mp.hyp1f1(1, a + 1, x, maxterms=10**7)
        return lower, 1 - lower
    upper = kernel * fraction(lambda k: (k * (a - k), x - a + 2 * k + 1))
    return 1 - upper, upper


def log_beta(a: Any, b: Any) -> Any:
    need(a >= 0, b >= 0)
    if a + b == mp.inf:
        return need(a, b) - mp.inf
    return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b) if a * b else mp.inf


def beta_tails(a: Any, b: Any, x: Any, y: Any) -> tuple[Any, Any]:
    """With y = 1 - x. DLMF 8.17.22."""
    need(a > 0, b > 0, x >= 0, y >= 0)
    if x * (b + 1) > y * (a + 1):
        return beta_tails(b, a, y, x)[::-1]

    def terms(k: int) -> tuple[Any, Any]:
        m = k // 2
        top = -(a + m) * (a + b + m) if k % 2 else m * (b - m)
        return top * x / ((a + k - 1) * (a + k)) if k else 0, mp.mpf(1)

    lower = mp.exp(a * mp.log(x) + b * mp.log(y) - log_beta(a, b)) / a * fraction(terms)
    return lower, 1 - lower


def inc_beta(a: Any, b: Any, x: Any) -> Any:
    """A shape of 0 puts all the mass at one end."""
    need(a >= 0, b >= 0, a + b > 0, 0 <= x <= 1)
    return beta_tails(a, b, x, 1 - x)[0] if a * b else int(x == 1 or (a == 0 and x > 0))


def beta_quantile(a: Any, b: Any, p: Any) -> Any:
    need(a > 0, b > 0, 0 <= p <= 1)
    if p in (0, 1):
        return p

    def tail(t: Any) -> Any:
        return beta_tails(a, b, sigmoid(t), sigmoid(-t))[0]

    def slope(t: Any) -> Any:
        return sigmoid(t) ** a * sigmoid(-t) ** b / mp.beta(a, b) / tail(t)

    if p > 0.5 or (p == 0.5 and a > b):
        return 1 - beta_quantile(b, a, 1 - p)
    return sigmoid(root(lambda t: mp.log(tail(t) / p), slope, mp.log(a / b)))


@functools.cache
def gauss_rule() -> Any:
    """Of 48 points on [-1, 1]."""
    return mp.calculus.quadrature.GaussLegendre(mp.mp).calc_nodes(5, 200)


def integral(function: Callable[[Any], Any], cuts: list[Any]) -> Any:
    """Of a positive function that is smooth and has no peak between two cuts."""
    size = max(map(function, cuts))
    total = 0
    for low, high in itertools.pairwise(cuts):
        if max(function(low), function(high)) > size * 1e-40:
            half = (high - low) / 2
            total += half * mp.fsum(w * function(low + half * (1 + x)) for x, w in gauss_rule())
    return total


def widening(start: Any, width: Any, end: Any) -> list[Any]:
    """Cuts for an integrand that falls from `start`, on a scale of at least `width`."""
    cuts = [start]
    while start + width < end:
        cuts.append(start + width)
        width *= 3
    return [*cuts, end]


def owens_t(h: Any, a: Any) -> Any:
    if h == 0:
        return mp.atan(a) / (2 * mp.pi)
    cuts = widening(0, 1 / max(1, abs(h)), min(abs(a), 20 / abs(h), 1e30))
    area = integral(lambda x: mp.exp(-((h * x) ** 2) / 2) / (1 + x * x), cuts)
    return mp.sign(a) * area * mp.npdf(h) / mp.sqrt(2 * mp.pi)


def log_abs_gamma(x: Any) -> Any:
    return mp.inf if x <= 0 and mp.isint(x) else mp.re(mp.loggamma(x))


def log_choose(n: Any, k: Any) -> Any:
    need(n >= -1, k >= -1, k <= n + 1)
    return log_abs_gamma(n + 1) - log_abs_gamma(k + 1) - log_abs_gamma(n - k + 1) if k else 0


def stepping_product(x: Any, n: int, step: int) -> Any:
    """That of an int must fit in one."""
    product = mp.fprod(x + k * step for k in range(n))
    return product + need(n >= 0, not isinstance(x, int) or abs(product) < 2**31)


def log_bessel_i(v: Any, x: Any) -> Any:
    """For a large order, DLMF 10.41.3 to the term in 1 / v^2."""
    need(v >= -1, x >= 0)
    if -1 < v < 0 and x == 0:
        return mp.inf
    if v < 1e5 or x == 0:
        return mp.log(mp.besseli(1 if v == -1 else v, x))
    r = mp.hypot(v, x)
    return r - v * mp.asinh(v / x) - mp.log(2 * mp.pi * r) / 2 + mp.log(debye_sum(v, v / r))


def debye_sum(v: Any, p: Any) -> Any:
    return (
        1 + (3 * p - 5 * p**3) / (24 * v) + (81 * p**2 - 462 * p**4 + 385 * p**6) / (1152 * v * v)
    )


def bessel_k(v: Any, x: Any) -> Any:
    """For a large order, DLMF 10.41.4."""
    need(x > 0)
    if abs(v) < 1e5:
        return mp.besselk(v, x)
    v, r = abs(v), mp.hypot(v, x)
    return mp.exp(v * mp.asinh(v / x) - r) * mp.sqrt(mp.pi / (2 * r)) * debye_sum(-v, v / r)


def oscillating_bessel(v: Any, x: Any, second: bool) -> Any:
    """For a large order, DLMF 10.20.4 and 10.20.5, whose next terms are of the order 1 / v^2."""
    need(x > 0 or not second)
    if abs(v) < 1e5:
        return (mp.bessely if second else mp.besselj)(v, x)
    n, z = abs(v), x / abs(v) + mp.mpf("1e-25") * (x == abs(v))
    with mp.extradps(80):
        root = mp.sqrt(abs(1 - z * z))
        zeta = (
            mp.sign(1 - z)
            * mp.cbrt(1.5 * (mp.asech(z) - root if z < 1 else root - mp.asec(z))) ** 2
        )
        cubic = 5 / (24 * root**3) - mp.sign(1 - z) / (8 * root)
        b = -5 / (48 * zeta**2) + cubic / mp.sqrt(abs(zeta))
    airy, at = mp.airybi if second else mp.airyai, mp.cbrt(n) ** 2 * zeta
    terms = airy(at) / mp.cbrt(n) + airy(at, derivative=1) * b / mp.cbrt(n) ** 5
    sign = (-1 if second else 1) * (-1 if v < 0 and n % 2 else 1)
    return sign * (4 * zeta / (1 - z * z)) ** 0.25 * terms


def slow_series(a: Any, b: Any, z: Any) -> Any:
    """At 1 or near -1. Levin's transformation sums it from 60 terms, but loses many digits."""
    with mp.extradps(100):
        terms = [mp.mpf(1)]
        for k in range(60):
            ratio = mp.fprod(top + k for top in a) / mp.fprod(bottom + k for bottom in b)
            terms.append(terms[-1] * ratio * z / (k + 1))
        return mp.levin(variant="u").update(terms)[0]


def hypergeometric(a: Any, b: Any, z: Any) -> Any:
    """A lower parameter that is a whole number below 1 is a pole, unless the series ends first."""
    ends = min((-top for top in a if top <= 0 and mp.isint(top)), default=mp.inf)
    need(*(bottom > 0 or not mp.isint(bottom) or -bottom >= ends for bottom in b))
    if ends < mp.inf:
        return mp.hyper(list(a), list(b), z, zeroprec=4000)
    need(len(a) <= len(b) + 1 or z == 0)
    need(len(a) <= len(b) or z < 1 or (z == 1 and sum(b) > sum(a)))
    if len(a) > max(2, len(b)) and (z == 1 or -1 <= z < -0.9):
        return slow_series(a, b, z)
    if len(a) > max(2, len(b)) and z > 1 - 1e-12 and sum(b) > sum(a) + 1:  # DLMF 16.3.1
        slope = mp.fprod(a) / mp.fprod(b) * slow_series(a + 1, b + 1, 1)
        return slow_series(a, b, 1) + (z - 1) * slope
    # mpmath would stop where the terms dip, which rise again up to a negative lower parameter.
    with mp.extradps(int(max([0, *(-bottom for bottom in b)]))):
        return mp.re(mp.hyper(list(a), list(b), z))


def power(x: Any, y: Any) -> Any:
    return mp.inf if x == 0 and y < 0 else mp.power(x, y)


def quotient(a: Any, b: Any) -> Any:
    return int(mp.mpf(a) / b) if isinstance(a, int) else a / b


def remainder(a: Any, b: Any) -> Any:
    return need(b) + mp.sign(a) * mp.fmod(abs(a), abs(b))


def same_names(*names: str) -> dict[str, Definition]:
    return {name: getattr(mp, name) for name in names}


SCALARS: dict[str, Definition] = {
    **same_names("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh"),
    **same_names("asinh", "acosh", "atanh", "exp", "expm1", "log", "log1p", "sqrt", "hypot"),
    **same_names("erf", "floor", "ceil", "ldexp"),
    "erfc": lambda x: 2 * normal_cdf(-x * mp.sqrt(2)),
    "abs": abs,
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "elt_multiply": operator.mul,
    "divide": quotient,
    "elt_divide": quotient,
    "modulus": remainder,
    "fmod": remainder,
    "fdim": lambda a, b: max(a - b, 0),
    "fma": lambda a, b, c: a * b + c,
    "fmin": min,
    "fmax": max,
    "trunc": lambda x: mp.sign(x) * mp.floor(abs(x)),
    "round": lambda x: mp.sign(x) * mp.floor(abs(x) + 0.5),
    "cbrt": lambda x: mp.sign(x) * mp.cbrt(abs(x)),
    "pow": power,
    "square": lambda x: x * x,
    "inv": lambda x: power(x, -1),
    "inv_sqrt": lambda x: power(x, -0.5),
    "inv_square": lambda x: power(x, -2),
    "exp2": lambda x: mp.exp(x * mp.log(2)),
    "log2": lambda x=None: mp.log(2) if x is None else mp.log(x, 2),
    "log10": lambda x=None: mp.log(10) if x is None else mp.log10(x),
    "log1m": lambda x: mp.log1p(-x),
    "lmultiply": times_log,
    "logit": lambda p: mp.log(p) - mp.log1p(-p),
    "inv_logit": sigmoid,
    "inv_cloglog": lambda x: -mp.expm1(-mp.exp(min(x, 1000))),
    "log1p_exp": lambda x: mp.log1p(mp.exp(x)),
    "log1m_exp": log1m_exp,
    "log_inv_logit": lambda x: -mp.log1p(mp.exp(-x)),
    "log1m_inv_logit": lambda x: -mp.log1p(mp.exp(x)),
    "log_diff_exp": lambda a, b: a + log1m_exp(b - a),
    "log_inv_logit_diff": lambda a, b: (
        log1m_exp(b - a) - mp.log1p(mp.exp(-a)) - mp.log1p(mp.exp(b))
    ),
    "binary_log_loss": lambda y, p: need(y in (0, 1), 0 <= p <= 1) - mp.log(p if y else 1 - p),
    "Phi": normal_cdf,
    "Phi_approx": lambda x: sigmoid(mp.mpf(0.07056) * x**3 + mp.mpf(1.5976) * x),
    "inv_Phi": normal_quantile,
    "std_normal_qf": normal_quantile,
    "std_normal_log_qf": normal_log_quantile,
    "inv_erfc": lambda x: -normal_quantile(x / 2) / mp.sqrt(2),
    "owens_t": owens_t,
    "tgamma": mp.gamma,
    "lgamma": log_abs_gamma,
    "digamma": mp.digamma,
    "trigamma": lambda x: mp.psi(1, x) if x > 0 else (mp.pi / mp.sinpi(x)) ** 2 - mp.psi(1, 1 - x),
    "lmgamma": lambda k, x: (
        need(k >= 0, x > (k - 1) / 2)
        + k * (k - 1) * mp.log(mp.pi) / 4
        + mp.fsum(log_abs_gamma(x - mp.mpf(j) / 2) for j in range(k))
    ),
    "lbeta": log_beta,
    "beta": lambda a, b: mp.exp(log_beta(a, b)),
    "lchoose": log_choose,
    "choose": lambda n, k: need(n >= 0, k >= 0, (ways := mp.binomial(n, k)) < 2**31) + ways,
    "rising_factorial": lambda x, n: stepping_product(x, n, 1),
    "falling_factorial": lambda x, n: stepping_product(x, n, -1),
    "log_rising_factorial": lambda x, n: (
        need(x > 0, x + n >= 0) + log_abs_gamma(x + n) - log_abs_gamma(x)
    ),
    "log_falling_factorial": lambda x, n: (
        need(x > 0, n <= x + 1) + log_abs_gamma(x + 1) - log_abs_gamma(x + 1 - n)
    ),
    "gamma_p": lambda a, x: gamma_tails(a, x)[0],
    "gamma_q": lambda a, x: gamma_tails(a, x)[1],
    "inc_beta": inc_beta,
    "inv_inc_beta": beta_quantile,
    "bessel_first_kind": lambda v, x: oscillating_bessel(v, x, second=False),
    "bessel_second_kind": lambda v, x: oscillating_bessel(v, x, second=True),
    "modified_bessel_first_kind": lambda v, x: (
        (-1 if x < 0 and v % 2 else 1) * mp.exp(log_bessel_i(abs(v), abs(x)))
    ),
    "modified_bessel_second_kind": bessel_k,
    "log_modified_bessel_first_kind": log_bessel_i,
    "lambert_w0": mp.lambertw,
    "lambert_wm1": lambda x: mp.lambertw(x, -1),
    "hypergeometric_1F0": lambda a, z: need(abs(z) < 1) + (1 - z) ** -a,
    "hypergeometric_2F1": lambda a, b, c, z: hypergeometric([a, b], [c], z),
    "hypergeometric_3F2": lambda a, b, z: need(len(a) == 3, len(b) == 2) + hypergeometric(a, b, z),
    "hypergeometric_pFq": hypergeometric,
}
