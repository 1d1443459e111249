"""The univariate distributions at extreme but legal arguments, against mpmath."""

import itertools
import math

import numpy as np
import pytest
from exact import REALS, padded, switch
from families import DISCRETE, FAMILIES, calls, faults_at
from mpmath import mp
from scipy import stats

pytestmark = pytest.mark.unsanitized

# Squares of these are within the range of doubles.
SIZES = [1e-130, 1e-30, 1e-6, 0.3, 1.1, 7, 45, 800, 1e6, 1e30, 1e130]
LINE = [0, *SIZES, *(-x for x in SIZES)]
SHAPES = [1e-8, 1e-3, 0.7, 1, 30, 1e4, 1e8]
SCALES = [1e-12, 2, 1e12]
PLACES = [(0, 1e-12), (0.25, 2), (0, 1e12)]
CHANCES = [1e-300, 1e-12, 1e-3, 0.3, 0.5, 0.999, 1 - 1e-12]
COUNTS = [0, 1, 2, 9, 11, 60, 5000, 10**6, 2 * 10**9]
LOGS = [-800, -40, -1, 0, 3, 14, 40, 700]


def grid(*axes):
    return list(itertools.product(*axes))


def around(centre, spread):
    return [x for z in (-40, -6, -1, 0.01, 1, 6, 40) if (x := centre + z * spread) > 0]


def positive(peak, *axes):
    """Outcomes of every size, and some about the centre and spread that `peak` gives."""
    return [
        (x, *rest) for rest in grid(*axes) for x in [1e-305, *SIZES, 1e305, *around(*peak(*rest))]
    ]


def located(*axes):
    return [((z + at) * s, at * s, s, *rest) for z, (at, s), *rest in grid(LINE, PLACES, *axes)]


def in_unit_interval(shapes, *axes):
    def outcomes(a, b):
        mean = a / (a + b)
        return [*CHANCES, *around(mean, math.sqrt(mean * b / (a + b) / (a + b + 1)))]

    return [(x, *rest) for rest in grid(*axes) for x in outcomes(*shapes(*rest)) if x < 1]


def with_trials(trials, *axes):
    counts = {(n, m) for m in trials for n in (0, 1, 0.3 * m, 0.5 * m, m - 1, m) if 0 <= n <= m}
    return [(int(n), m, *rest) for n, m in sorted(counts) for rest in grid(*axes)]


POINTS = {
    "std_normal": grid(LINE),
    "normal": located(),
    "cauchy": located(),
    "double_exponential": [point for point in located() if point[0] != point[1]],
    "logistic": located(),
    "gumbel": located(),
    "student_t": [(x, nu, mu, s) for x, mu, s, nu in located([*SHAPES, 1e15])],
    "exp_mod_normal": grid([x for x in LINE if abs(x) < 1e7], [0], [2], SHAPES),
    "skew_normal": grid(
        [0, 1e-6, -0.3, 1.1, -7, 7, 45, -800, 1e6], [0], [2], [-1e8, -0.7, 1e-8, 30]
    ),
    "skew_double_exponential": [point for point in located(CHANCES[1:]) if point[0] != point[1]],
    "lognormal": positive(
        lambda mu, s: (math.exp(mu), s * math.exp(mu)), [-600, 0, 3], [1e-6, 0.5, 1e3]
    ),
    "exponential": grid(SIZES, SIZES[1:-1]),
    "gamma": positive(lambda a, b: (a / b, a**0.5 / b), SHAPES, SCALES),
    "inv_gamma": positive(lambda a, b: (b / a, b / a**1.5), SHAPES, SCALES),
    "chi_square": positive(lambda nu: (nu, nu**0.5), SHAPES),
    "inv_chi_square": positive(lambda nu: (1 / nu, nu**-1.5), SHAPES),
    "scaled_inv_chi_square": positive(lambda nu, s: (s * s, s * s / nu**0.5), SHAPES, SCALES),
    "weibull": positive(lambda a, s: (s, s / a), SHAPES[:-1], SCALES),
    "frechet": positive(lambda a, s: (s, s / a), SHAPES[:-1], SCALES),
    "rayleigh": positive(lambda s: (s, s), SCALES),
    "loglogistic": positive(lambda s, b: (s, s / b), SCALES, SHAPES),
    "pareto": [(s * (1 + x), s, a) for x, s, a in grid(SIZES[2:], SCALES, SHAPES)],
    "pareto_type_2": grid(SIZES, [0], SCALES, SHAPES),
    "uniform": [(p * s, 0, s) for p, s in grid(CHANCES[1:], SCALES)],
    "beta": in_unit_interval(lambda a, b: (a, b), SHAPES, SHAPES),
    "beta_proportion": in_unit_interval(
        lambda mu, k: (mu * k, (1 - mu) * k), [1e-9, 0.3, 0.999], [1e-3, 5, 1e8]
    ),
    "von_mises": grid([-3.1415, -1, 1e-4, 2, 3.14], [0, 3, -8], [1e-8, 0.7, 30, 1e4, 1e8]),
    "bernoulli": grid([0, 1], CHANCES),
    "bernoulli_logit": grid([0, 1], LINE),
    "binomial": with_trials([0, 1, 7, 900, 10**6, 2 * 10**9], CHANCES),
    "binomial_logit": with_trials([0, 1, 7, 10**6], [*LOGS, 1e30, -1e30]),
    "beta_binomial": with_trials([1, 7, 900], SHAPES[::2], [1e-3, 2, 1e8]),
    "hypergeometric": [(n, m) for n, m in with_trials([9, 900, 10**6]) if n > 1],
    "discrete_range": with_trials([0, 9, 2 * 10**9]),
    "poisson": [(n, x) for n in COUNTS for x in [*SIZES, *around(n + 1, (n + 1) ** 0.5)]],
    "poisson_log": grid(COUNTS, LOGS),
    "neg_binomial": grid(COUNTS, SHAPES, [1e-12, 1e-6, 2, 100, 1e12]),
    "neg_binomial_2": grid(COUNTS, [1e-12, 2, 60, 1e6, 1e12], [*SHAPES, 1e15]),
    "neg_binomial_2_log": grid(COUNTS, LOGS, [*SHAPES, 1e15]),
    "beta_neg_binomial": grid([0, 1, 9, 300], [1e-6, 2, 1e4], [1e-3, 1.5, 30, 1e6], [1e-3, 3, 1e6]),
    "yule_simon": grid(COUNTS[1:], SHAPES),
}
CASES = [(name, form) for form in ("lpdf", "lcdf", "lccdf") for name in calls(form)]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "form"), CASES)
def test_every_point(stan, name, form):
    wrong = faults_at(stan, name, form, POINTS[name.split("(")[0]], levels=(None, "scalar"))
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("form", ["lpdf", "lcdf", "lccdf"])
def test_a_few_points_of_each_family(stan, form):
    random, wrong = np.random.default_rng(1), []
    for name in calls(form):
        points = POINTS[name.split("(")[0]]
        chosen = sorted(random.choice(len(points), 3, replace=False))
        wrong += faults_at(stan, name, form, [points[k] for k in chosen])
    assert not wrong, "\n".join(wrong)


INF = math.inf
# Each call, with its data y, its parameters, and its value and gradient.
EDGES = [
    *[
        (f"{family}_{form}(y | x, a)", y, (shape, rate), value, (0, 0))
        for family in ("gamma", "inv_gamma", "scaled_inv_chi_square", "weibull", "frechet")
        for shape, rate in [(1e-8, 1), (1e-3, 1e-3), (0.01, 1), (1e9, 1e9)]
        for form, y, value in [
            ("lcdf", INF, 0),
            ("lccdf", 0, 0),
            ("lcdf", 0, -INF),
            ("lccdf", INF, -INF),
            ("lpdf", INF, -INF),
        ]
    ],
    *[
        (f"{call}", y, (0.5, 2, 3), -INF, ())
        for y, listed in [
            (INF, "lognormal loglogistic pareto"),
            (INF, "normal cauchy gumbel double_exponential uniform"),
            (-INF, "normal cauchy gumbel double_exponential uniform"),
        ]
        for call in (f"{family}_lpdf(y | x, a)" for family in listed.split())
    ],
    *[
        (f"{family}_lpdf(y | x, a, b)", y, (0.5, 2, third), -INF, ())
        for family, third in [("skew_normal", 0), ("exp_mod_normal", 3), ("student_t", 3)]
        for y in (INF, -INF)
    ],
    *[
        (f"{family}_lpdf(y | x)", INF, (5,), -INF, ())
        for family in ("rayleigh", "exponential", "chi_square", "inv_chi_square")
    ],
    ("beta_lpdf(y | x, a)", 0, (1e7, 1e7), -INF, ()),
    ("beta_lpdf(y | 1, x)", 0, (4,), math.log(4), (0.25,)),
    ("beta_lpdf(y | x, 1)", 1, (4,), math.log(4), (0.25,)),
    ("beta_lcdf(y | x, a)", 1, (1e-8, 1e8), 0, (0, 0)),
    ("beta_lccdf(y | x, a)", 0, (1e-8, 1e8), 0, (0, 0)),
    ("weibull_lpdf(y | 1, x)", 0, (4,), -math.log(4), (-0.25,)),
    ("student_t_lcdf(y | x, a, b)", INF, (1e-3, 0, 1), 0, (0, 0, 0)),
    ("student_t_lcdf(y | x, a, b)", -INF, (1e8, 0, 1), -INF, ()),
    ("von_mises_lcdf(y | x, a)", math.pi, (1, 3), 0, (0, 0)),
    ("von_mises_lccdf(y | x, a)", -math.pi, (1, 3), 0, (0, 0)),
    ("bernoulli_lpmf(0 | x)", 0, (0,), 0, (-1,)),
    ("bernoulli_lpmf(1 | x)", 0, (1,), 0, (1,)),
    ("bernoulli_lpmf(1 | x)", 0, (0,), -INF, ()),
    ("bernoulli_logit_lpmf(1 | y)", INF, (), 0, ()),
    ("binomial_lpmf(0 | 5, x)", 0, (0,), 0, (-5,)),
    ("binomial_lpmf(5 | 5, x)", 0, (1,), 0, (5,)),
    ("binomial_lpmf(2 | 5, x)", 0, (1,), -INF, ()),
    ("binomial_lcdf(0 | 5, x)", 0, (0,), 0, (-5,)),
    ("binomial_lcdf(2 | 5, x)", 0, (0,), 0, (0,)),
    ("binomial_lcdf(2 | 5, x)", 0, (1,), -INF, ()),
    ("binomial_lccdf(2 | 5, x)", 0, (1,), 0, (0,)),
    ("binomial_lccdf(4 | 5, x)", 0, (1,), 0, (5,)),
    ("binomial_lccdf(2 | 5, x)", 0, (0,), -INF, ()),
    ("binomial_logit_lpmf(7 | 7, x)", 0, (1e30,), 0, (0,)),
    ("binomial_logit_lpmf(1 | 1, x)", 0, (0,), -math.log(2), (0.5,)),
    ("poisson_lpmf(0 | x)", 0, (0,), 0, (-1,)),
    ("poisson_lpmf(2 | x)", 0, (0,), -INF, ()),
    ("poisson_lpmf(2 | y)", INF, (), -INF, ()),
    ("poisson_log_lpmf(2 | y)", INF, (), -INF, ()),
    ("poisson_lpmf(2 | exp(x))", 0, (800,), -INF, ()),
    ("gamma_lpdf(exp(x) | 3, a)", 0, (800,), -INF, ()),
    ("skew_double_exponential_lcdf(y | 1, 1, x)", 1, (1,), 0, (1,)),
    ("poisson_log_lpmf(0 | y)", -INF, (), 0, ()),
    ("poisson_lcdf(2 | x)", 0, (0,), 0, (0,)),
    ("poisson_lccdf(2 | x)", 0, (0,), -INF, ()),
    ("poisson_lcdf(2 | y)", INF, (), -INF, ()),
    ("poisson_lccdf(2 | y)", INF, (), 0, ()),
    ("log(gamma_p(x, y))", INF, (0.01,), 0, (0,)),
    ("gamma_q(x, y)", INF, (0.01,), 0, (0,)),
]


@pytest.mark.parametrize("level", ["scalar", None])
def test_the_edges_of_outcomes_and_of_parameters(stan, level):
    """What is impossible goes in a mixture, where it must neither reject nor spoil the gradient."""
    listed = list(dict.fromkeys(call for call, *_ in EDGES))
    source = switch(listed, REALS, "target += log_sum_exp({}, other);", "real y; real other;")
    wrong = []
    for call, y, point, value, slopes in EDGES:
        other = 0 if value == -INF else -INF
        data = {"which": listed.index(call), "y": str(y) if math.isinf(y) else y}
        data["other"] = str(other) if other else other
        (found,), (gradient,) = stan.logp(source, [padded(point)], data, level)
        if not (
            found == pytest.approx(max(value, other), abs=1e-13)
            and np.isfinite(gradient).all()
            and np.allclose(gradient[: len(slopes)], slopes)
        ):
            wrong.append(f"{call} at {y}, {point}: {found}, {gradient}")
    assert not wrong, "\n".join(wrong)


# The arguments of each generator. Small shapes put much of the mass beyond the range of doubles.
DRAWN = [
    ("normal", 1e300, 1e295),
    ("cauchy", 0, 1e-290),
    ("logistic", 0, 1e290),
    ("gumbel", 0, 1e-290),
    ("double_exponential", 0, 1e290),
    ("student_t", 1e-3, 0, 1),
    ("student_t", 0.02, 0, 1),
    ("student_t", 1e15, 0, 1),
    ("exp_mod_normal", 0, 1, 1e-8),
    ("exp_mod_normal", 0, 1, 1e8),
    ("skew_normal", 0, 1, -1e8),
    ("skew_double_exponential", 0, 1, 1e-9),
    ("lognormal", 0, 1000),
    ("exponential", 1e-290),
    ("gamma", 1e-3, 1e-3),
    ("gamma", 1e-3, 1e-200),
    ("gamma", 1e8, 1e300),
    ("inv_gamma", 1e-3, 1e-3),
    ("inv_gamma", 1e-3, 1e-200),
    ("chi_square", 1e8),
    ("inv_chi_square", 1e-2),
    ("scaled_inv_chi_square", 1e8, 1e100),
    ("weibull", 3e-3, 1),
    ("weibull", 1e8, 1),
    ("frechet", 3e-3, 1),
    ("rayleigh", 1e-290),
    ("loglogistic", 1, 1e-3),
    ("pareto", 1, 1e-3),
    ("pareto_type_2", 0, 1, 1e15),
    ("uniform", -1e300, 1e300),
    ("beta", 1e-3, 1e-3),
    ("beta", 1e-3, 1e8),
    ("beta", 1e8, 1e8),
    ("beta_proportion", 1e-9, 1e12),
    ("von_mises", 0, 1e-300),
    ("bernoulli", 1e-3),
    ("binomial", 2 * 10**9, 0.3),
    ("binomial", 2 * 10**9, 1e-9),
    ("binomial", 2 * 10**9, 1 - 1e-9),
    ("beta_binomial", 500, 1e-3, 1e-3),
    ("beta_binomial", 500, 1e12, 1e12),
    ("poisson", 1e-3),
    ("poisson", 1e9),
    ("neg_binomial", 1e-3, 1e-6),
    ("neg_binomial", 1e12, 1e6),
    ("neg_binomial_2", 1e6, 1e8),
    ("neg_binomial_2", 40, 0.5),
    ("neg_binomial_2", 0.01, 1e-3),
    ("beta_neg_binomial", 1e8, 1e8, 3),
    ("yule_simon", 1e3),
    ("discrete_range", 2 * 10**9),
]
CERTAIN = {
    "bernoulli_rng(0)": 0,
    "bernoulli_rng(1)": 1,
    "binomial_rng(2000000000, 0)": 0,
    "binomial_rng(2000000000, 1)": 2 * 10**9,
    "binomial_rng(0, 0.5)": 0,
    "poisson_rng(0)": 0,
    "poisson_log_rng(-800)": 0,
    "hypergeometric_rng(0, 3, 4)": 0,
    "hypergeometric_rng(7, 3, 4)": 3,
    "hypergeometric_rng(3, 0, 4)": 0,
    "discrete_range_rng(-5, -5)": -5,
}


def draws_of(stan, metrolane, listed):
    source = f"generated quantities {{ array[{len(listed)}] real r = {{{', '.join(listed)}}}; }}"
    run = metrolane.sample(*stan.write(source, None), "--draws", 2500)
    return [np.sort(run[f"r.{k + 1}"].ravel()) for k in range(len(listed))]


def distance_in_errors(draws, cdf, top=1e300):
    """At a few of the draws, kept within the range of doubles. As Kolmogorov's statistic times
    sqrt(n), it exceeds 2.5 with a chance under 1e-5."""
    points = np.unique(draws[draws.size // 16 :: draws.size // 8])
    points = np.where((draws[0] >= 0) & (points < 1e-300), 1e-300, points).clip(-1e305, top)
    shares = np.searchsorted(draws, points, side="right") / draws.size
    return (
        max(abs(share - cdf(x)) for x, share in zip(points, shares, strict=True)) * draws.size**0.5
    )


def test_generators_at_extreme_parameters(stan, metrolane):
    listed = [
        f"{family}_rng({'-2, ' * (family == 'discrete_range')}{', '.join(map(repr, rest))})"
        for family, *rest in DRAWN
    ]
    distances = {}
    for (family, *rest), call, draws in zip(
        DRAWN, listed, draws_of(stan, metrolane, listed), strict=True
    ):
        name = next(name for name in FAMILIES if name.startswith(f"{family}("))
        outcome = int if name in DISCRETE else mp.mpf
        exact = [x if isinstance(x, int) and name in DISCRETE else mp.mpf(x) for x in rest]
        top = 1 - 1e-9 if family in ("beta", "beta_proportion") else 1e305
        tails = FAMILIES[name].tails
        assert not np.isnan(draws).any(), call
        distances[call] = distance_in_errors(
            draws, lambda x, f=tails, o=outcome, e=exact: f(o(x), *e)[0], top
        )
    assert not {call: distance for call, distance in distances.items() if not distance < 2.5}


def test_generators_whose_draw_is_certain(stan, metrolane):
    for call, draws in zip(CERTAIN, draws_of(stan, metrolane, CERTAIN), strict=True):
        assert (draws == CERTAIN[call]).all(), call


def test_counts_beyond_32_bits(stan, metrolane):
    limits = {
        "poisson_rng(1e9)": stats.norm(1e9, math.sqrt(1e9)),
        "beta_neg_binomial_rng(1e10, 1.7, 0.85)": stats.betaprime(0.85, 1.7, scale=1e10),
    }
    for call, draws in zip(limits, draws_of(stan, metrolane, limits), strict=True):
        assert distance_in_errors(draws, limits[call].cdf) < 2.5, call
    source = "transformed data { int n = poisson_rng(2 ^ 30); } parameters { real x; }"
    assert "must be from 0 to 2^30" in stan.error(source)


def test_large_urns(stan, metrolane):
    urns = [(10**9, 2 * 10**9, 2 * 10**9), (10**9, 5, 2 * 10**9), (3, 10**9, 10**9), (40, 21, 20)]
    listed = [f"hypergeometric_rng{urn}" for urn in urns]
    exact = [
        stats.norm(5e8 - 0.5, math.sqrt(1e9 * 0.75) / 2),
        stats.binom(5, 0.5),
        stats.binom(3, 0.5),
        stats.hypergeom(41, 21, 40),
    ]
    for call, draws, limit in zip(listed, draws_of(stan, metrolane, listed), exact, strict=True):
        assert distance_in_errors(draws, limit.cdf) < 2.5, call
    assert distance_in_errors(draws, stats.hypergeom(42, 21, 40).cdf) > 2.5
