"""The definitions of the distributions of one number, in mpmath."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import mpmath as mp

from calls.exact_scalars import (
    Definition,
    beta_tails,
    gamma_tails,
    integral,
    log_beta,
    log_choose,
    need,
    normal_cdf,
    sigmoid,
    times_log,
    widening,
)

Tails = tuple[Any, Any]
NEVER = -mp.inf


class Law(NamedTuple):
    log_density: Callable[[Any], Any]
    tails: Callable[[Any], Tails]  # The masses up to an outcome and above it.
    low: Any = -mp.inf
    high: Any = mp.inf


def exp(x: Any) -> Any:
    """Far below any double, the size of a result no longer matters."""
    return mp.exp(x) if x > -(mp.mpf(10) ** 400) else mp.mpf(0)


def by_hazard(hazard: Any) -> Tails:
    return (-mp.expm1(-hazard) if hazard < 1000 else 1), exp(-hazard)


def scaled(standard: Law, mu: Any, sigma: Any) -> Law:
    need(sigma > 0)
    return Law(
        lambda y: standard.log_density((y - mu) / sigma) - mp.log(sigma),
        lambda y: standard.tails((y - mu) / sigma),
        mu + sigma * standard.low,
        mu + sigma * standard.high,
    )


def inverted(law: Law) -> Law:
    return Law(
        lambda y: law.log_density(1 / y) - 2 * mp.log(y) if y else NEVER,
        lambda y: law.tails(1 / y)[::-1] if y else (0, 1),
        0,
    )


def exponentiated(law: Law) -> Law:
    return Law(
        lambda y: law.log_density(mp.log(y)) - mp.log(y) if y else NEVER,
        lambda y: law.tails(mp.log(y)) if y else (0, 1),
        0,
    )


def symmetric(log_density: Callable[[Any], Any], upper: Callable[[Any], Any]) -> Law:
    """`upper` is for outcomes that are not negative."""

    def tails(z: Any) -> Tails:
        lesser = upper(abs(z))
        return (lesser, 1 - lesser) if z < 0 else (1 - lesser, lesser)

    return Law(log_density, tails)


def log_phi(z: Any) -> Any:
    return -z * z / 2 - mp.log(2 * mp.pi) / 2


NORMAL = symmetric(log_phi, lambda z: normal_cdf(-z))
LOGISTIC = symmetric(lambda z: mp.log(sigmoid(z) * sigmoid(-z)), lambda z: sigmoid(-z))
GUMBEL = Law(lambda z: -z - mp.exp(-z), lambda z: by_hazard(mp.exp(-z))[::-1])
UNIFORM = Law(lambda _: 0, lambda z: (z, 1 - z), 0, 1)


def student(nu: Any) -> Law:
    need(nu > 0)
    half = mp.mpf(0.5)
    return symmetric(
        lambda z: -(nu + 1) / 2 * mp.log1p(z * z / nu) - log_beta(nu / 2, half) - mp.log(nu) / 2,
        lambda z: beta_tails(nu / 2, half, nu / (nu + z * z), z * z / (nu + z * z))[0] / 2,
    )


def laplace(tau: Any) -> Law:
    need(0 < tau < 1)

    def tails(z: Any) -> Tails:
        outer = tau * mp.exp(2 * (1 - tau) * z) if z < 0 else (1 - tau) * mp.exp(-2 * tau * z)
        return (outer, 1 - outer) if z < 0 else (1 - outer, outer)

    return Law(lambda z: mp.log(2 * tau * (1 - tau)) - 2 * z * (tau - (z < 0)), tails)


def exp_normal(rate: Any) -> Law:
    need(rate > 0)

    def lag(z: Any) -> Any:
        return mp.exp(rate * (rate / 2 - z)) * normal_cdf(z - rate)

    return Law(
        lambda z: mp.log(rate * lag(z)), lambda z: (normal_cdf(z) - lag(z), normal_cdf(-z) + lag(z))
    )


def skew_normal(alpha: Any) -> Law:
    def tails(z: Any) -> Tails:
        h, a = abs(z), abs(alpha)
        width = 1 / ((1 + a * a) * h + 1 + a)
        cuts = widening(h, width, h + 200 * width)
        short = 2 * integral(lambda u: mp.npdf(u) * normal_cdf(-a * u), cuts)
        outer = short if (z < 0) == (alpha > 0) else 2 * normal_cdf(-h) - short
        return (outer, 1 - outer) if z < 0 else (1 - outer, outer)

    return Law(lambda z: log_phi(z) + mp.log(2 * normal_cdf(alpha * z)), tails)


def von_mises(mu: Any, kappa: Any) -> Law:
    need(kappa >= 0)
    volume = 2 * mp.pi * mp.besseli(0, kappa)

    def mass(low: Any, high: Any) -> Any:
        turn, total = mp.floor(low / mp.pi), 0
        for k in range(3):
            ends = [min(max(end - (turn + k) * mp.pi, 0), mp.pi) for end in (low, high)]
            near, far = sorted(mp.pi - end if (turn + k) % 2 else end for end in ends)
            width = 1 / (1 + mp.sqrt(kappa) + kappa * mp.sin(near))
            if near < far:
                total += integral(lambda t: mp.exp(kappa * mp.cos(t)), widening(near, width, far))
        return total / volume

    def tails(y: Any) -> Tails:
        need(abs(y) <= mp.pi)
        return mass(-mp.pi - mu, y - mu), mass(y - mu, mp.pi - mu)

    return Law(lambda y: kappa * mp.cos(y - mu) - mp.log(volume), tails)


def gamma(a: Any, rate: Any) -> Law:
    need(a > 0, rate > 0)
    standard = Law(
        lambda x: times_log(a - 1, x) - x - mp.loggamma(a), lambda x: gamma_tails(a, x), 0
    )
    return scaled(standard, 0, 1 / mp.mpf(rate))


def beta(a: Any, b: Any) -> Law:
    need(a > 0, b > 0)
    return Law(
        lambda y: times_log(a - 1, y) + times_log(b - 1, 1 - y) - log_beta(a, b),
        lambda y: beta_tails(a, b, y, 1 - y),
        0,
        1,
    )


def weibull(a: Any) -> Law:
    need(a > 0)
    return Law(lambda z: mp.log(a) + times_log(a - 1, z) - z**a, lambda z: by_hazard(z**a), 0)


def lomax(a: Any) -> Law:
    need(a > 0)
    return Law(lambda z: mp.log(a) - (a + 1) * mp.log1p(z), lambda z: by_hazard(a * mp.log1p(z)), 0)


def loglogistic(scale: Any, shape: Any) -> Law:
    need(scale > 0, shape > 0)
    return Law(
        lambda y: (
            mp.log(shape / scale)
            + times_log(shape - 1, y / scale)
            - 2 * mp.log1p((y / scale) ** shape)
        ),
        exponentiated(scaled(LOGISTIC, mp.log(scale), 1 / shape)).tails,
        0,
    )


def counting(log_mass: Callable[[int], Any], low: int, high: Any = mp.inf) -> Law:
    """An endless upper tail is what the lower leaves, with digits to spare."""

    def mass(counts: Iterable[int]) -> Any:
        return mp.fsum(mp.exp(log_mass(k)) for k in counts)

    def tails(n: int) -> Tails:
        with mp.extradps(0 if high < mp.inf else 120):
            lower = mass(range(low, n + 1))
            return lower, mass(range(n + 1, high + 1)) if high < mp.inf else 1 - lower

    return Law(log_mass, tails, low, high)


def binomial(trials: int, p: Any, q: Any) -> Law:
    need(trials >= 0, p >= 0, q >= 0)
    return Law(
        lambda n: log_choose(trials, n) + times_log(n, p) * (n > 0) + times_log(trials - n, q),
        lambda n: beta_tails(mp.mpf(trials - n), mp.mpf(n + 1), q, p),
        0,
        trials,
    )


def poisson(mean: Any) -> Law:
    need(mean >= 0)
    return Law(
        lambda n: times_log(n, mean) - mean - mp.loggamma(n + 1),
        lambda n: gamma_tails(mp.mpf(n + 1), mean)[::-1],
        0,
    )


def negative_binomial(shape: Any, rate: Any) -> Law:
    need(shape > 0, rate > 0)
    p, q = rate / (1 + rate), 1 / (1 + rate)
    return Law(
        lambda n: log_choose(n + shape - 1, n) - shape * mp.log1p(1 / rate) + n * mp.log(q),
        lambda n: beta_tails(shape, mp.mpf(n + 1), p, q),
        0,
    )


def beta_binomial(trials: int, a: Any, b: Any) -> Law:
    need(trials >= 0, a > 0, b > 0)
    return counting(
        lambda n: log_choose(trials, n) + log_beta(a + n, b + trials - n) - log_beta(a, b),
        0,
        trials,
    )


def beta_negative_binomial(r: Any, a: Any, b: Any) -> Law:
    need(r > 0, a > 0, b > 0)
    return counting(lambda n: log_choose(n + r - 1, n) + log_beta(a + r, b + n) - log_beta(a, b), 0)


def urn(draws: int, a: int, b: int) -> Law:
    need(min(a, b, draws) >= 0, draws <= a + b)
    return counting(
        lambda n: log_choose(a, n) + log_choose(b, draws - n) - log_choose(a + b, draws),
        max(0, draws - b),
        min(a, draws),
    )


def yule_simon(a: Any) -> Law:
    need(a > 0)
    return Law(
        lambda n: mp.log(a) + log_beta(n, a + 1),
        lambda n: by_hazard(-mp.log(n) - log_beta(n, a + 1)),
        1,
    )


LAWS: dict[str, Callable[..., Law]] = {
    "std_normal": lambda: NORMAL,
    "normal": lambda mu, sigma: scaled(NORMAL, mu, sigma),
    "logistic": lambda mu, sigma: scaled(LOGISTIC, mu, sigma),
    "gumbel": lambda mu, sigma: scaled(GUMBEL, mu, sigma),
    "cauchy": lambda mu, sigma: scaled(student(mp.mpf(1)), mu, sigma),
    "student_t": lambda nu, mu, sigma: scaled(student(nu), mu, sigma),
    "double_exponential": lambda mu, sigma: scaled(laplace(mp.mpf(0.5)), mu, sigma),
    "skew_double_exponential": lambda mu, sigma, tau: scaled(laplace(tau), mu, sigma),
    "exp_mod_normal": lambda mu, sigma, rate: scaled(exp_normal(rate * sigma), mu, sigma),
    "skew_normal": lambda mu, sigma, alpha: scaled(skew_normal(alpha), mu, sigma),
    "uniform": lambda low, high: scaled(UNIFORM, low, high - low),
    "von_mises": von_mises,
    "beta": beta,
    "beta_proportion": lambda mu, kappa: beta(mu * kappa + need(kappa > 0), (1 - mu) * kappa),
    "lognormal": lambda mu, sigma: exponentiated(scaled(NORMAL, mu, sigma)),
    "loglogistic": loglogistic,
    "exponential": lambda rate: gamma(mp.mpf(1), rate),
    "gamma": gamma,
    "chi_square": lambda nu: gamma(nu / 2, 0.5),
    "inv_gamma": lambda a, scale: inverted(gamma(a, scale)),
    "inv_chi_square": lambda nu: inverted(gamma(nu / 2, 0.5)),
    "scaled_inv_chi_square": lambda nu, s: inverted(gamma(nu / 2, nu * s * s / 2 + need(s > 0))),
    "weibull": lambda a, sigma: scaled(weibull(a), 0, sigma),
    "frechet": lambda a, sigma: scaled(inverted(weibull(a)), 0, sigma),
    "rayleigh": lambda sigma: scaled(weibull(2), 0, sigma * mp.sqrt(2)),
    "pareto": lambda least, a: scaled(lomax(a), least, least),
    "pareto_type_2": lambda mu, scale, a: scaled(lomax(a), mu, scale),
    "bernoulli": lambda p: binomial(1, p, 1 - p),
    "bernoulli_logit": lambda x: binomial(1, sigmoid(x), sigmoid(-x)),
    "binomial": lambda trials, p: binomial(trials, p, 1 - p),
    "binomial_logit": lambda trials, x: binomial(trials, sigmoid(x), sigmoid(-x)),
    "beta_binomial": beta_binomial,
    "hypergeometric": urn,
    "discrete_range": lambda a, b: counting(lambda _: -mp.log(b - a + 1), a + need(a <= b), b),
    "poisson": poisson,
    "poisson_log": lambda x: poisson(mp.exp(x)),
    "neg_binomial": negative_binomial,
    "neg_binomial_2": lambda mu, phi: negative_binomial(phi, phi / mu + need(mu > 0)),
    "neg_binomial_2_log": lambda eta, phi: negative_binomial(phi, phi * mp.exp(-eta)),
    "beta_neg_binomial": beta_negative_binomial,
    "yule_simon": yule_simon,
}


def log_density(law: Law, y: Any) -> Any:
    return law.log_density(y) if law.low <= y <= law.high else NEVER


def tails(law: Law, y: Any) -> Tails:
    return (0, 1) if y < law.low else (1, 0) if y >= law.high else law.tails(y)


FORMS: dict[str, Callable[[Law, Any], Any]] = {
    "lpdf": log_density,
    "lpmf": log_density,
    "cdf": lambda law, y: tails(law, y)[0],
    "lcdf": lambda law, y: mp.log(tails(law, y)[0]),
    "lccdf": lambda law, y: mp.log(tails(law, y)[1]),
}


def definition(family: str, form: str) -> Definition:
    return lambda y, *parameters: FORMS[form](LAWS[family](*parameters), y)


DISTRIBUTIONS = {f"{family}_{form}": definition(family, form) for family in LAWS for form in FORMS}
