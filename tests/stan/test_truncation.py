"""Truncation, and the normalisers that people write by hand."""

import functools
import math

import numpy as np
import pytest
from exact import switch
from families import (
    CONTINUOUS,
    DISCRETE,
    FAMILIES,
    calls,
    count_names,
    differences,
    exact_at,
    normal_tail,
)
from mpmath import mp
from scipy import special, stats

pytestmark = pytest.mark.unsanitized

INF = math.inf
POINTS = [(0.3, 0.8), (-0.6, 1.7), (1.2, 2.4)]
FUNCTIONS = """functions {
  real decay_lpdf(real y, real r) { return log(r) - r * y; }
  real decay_lcdf(real y, real r) { return log1m_exp(-r * y); }
  real decay_lccdf(real y, real r) { return -r * y; }

  real below_lpdf(real y, real r) { return log(r) - r * y; }
  real below_lcdf(real y, real r) { return log1m_exp(-r * y); }
  real plain_lpdf(real y, real r) { return log(r) - r * y; }
  real plain_lcdf(real y, real r) { return log(1 - exp(-r * y)); }
  real f_lpdf(real y, real r) { return log(r) - r * y; }
  real f_lccdf(real y, real r) { return -r * y; }

  real bare_lpdf(real y, real m) { return 5 - square(y - m) / 2; }
  real bare_lcdf(real y, real m) { return normal_lcdf(y | m, 1); }
  real bare_lccdf(real y, real m) { return normal_lccdf(y | m, 1); }

  real lower_lpdf(real y, real m) { return normal_lpdf(y | m, 1); }
  real lower_lcdf(real y, real m) { real z = y - m; return log(Phi(z)); }
  real upper_lpdf(real y, real m) { return normal_lpdf(y | m, 1); }
  real upper_lccdf(real y, real m) { return normal_lccdf(y | m, 1); }
  real rest_lpdf(real y, real m) { return normal_lpdf(y | m, 1); }
  real rest_lcdf(real y, real m) { return normal_lcdf(y | m, 1); }
  real rest_lccdf(real y, real m) { return log1m_exp(rest_lcdf(y | m)); }

  real shared_lpdf(vector y, real m) { return normal_lpdf(y | m, 1); }
  real shared_lcdf(real y, real m) { return normal_lcdf(y | m, 1); }
  real shared_lccdf(real y, real m) { return normal_lccdf(y | m, 1); }

  real summed_lpdf(vector y, vector m, real s) { return normal_lpdf(y | m, s); }
  real summed_lcdf(real y, vector m, real s) { return normal_lcdf(y | m, s); }
  real summed_lccdf(real y, vector m, real s) { return normal_lccdf(y | m, s); }

  real both_lpdf(vector y, vector m) { return normal_lpdf(y | m, 1); }
  real both_lcdf(real y, vector m) { return normal_lcdf(y | m, 1); }
  real both_lccdf(real y, vector m) { return normal_lccdf(y | m, 1); }
  real both_lcdf(real y, real m) { return normal_lcdf(y | m, 1); }
  real both_lccdf(real y, real m) { return normal_lccdf(y | m, 1); }

  real loose_lpdf(vector y, vector m) { return normal_lpdf(y | m[1], 1); }
  real loose_lcdf(real y, vector m) { return normal_lcdf(y | m[1], 1); }

  real paired_lpdf(vector y, array[] vector p) { return normal_lpdf(y | p[ : , 1], p[ : , 2]); }
  real paired_lcdf(real y, vector p) { return normal_lcdf(y | p[1], p[2]); }

  real mixed_lpdf(real y, vector m) {
    return log_mix(0.5, normal_lpdf(y | m[1], 1), normal_lpdf(y | m[2], 1));
  }
  real mixed_lcdf(real y, vector m) {
    return log_mix(0.5, normal_lcdf(y | m[1], 1), normal_lcdf(y | m[2], 1));
  }

  real counts_lpmf(array[] int n, array[] real r) { return poisson_lpmf(n | r); }
  real counts_lcdf(int n, array[] real r) { return poisson_lcdf(n | r); }
  real counts_lccdf(int n, array[] real r) { return poisson_lccdf(n | r); }

  real poisson_log_lccdf(int n, real eta) { return poisson_lccdf(n | exp(eta)); }
}"""


def cut_normal(y, m, s, low, high):
    m, low, high = (np.array(x) for x in (m, low, high))
    return stats.truncnorm.logpdf(y, (low - m) / s, (high - m) / s, m, s).sum()


def cut_poisson(y, rate, low, high):
    kept = np.arange(low, min(high, 600) + 1)[:, None]
    mass = special.logsumexp(stats.poisson.logpmf(kept, rate), axis=0)
    return (stats.poisson.logpmf(y, rate) - mass).sum()


def cut(distribution, y, low, high):
    return distribution.logpdf(y) - np.log(distribution.cdf(high) - distribution.cdf(low))


def cut_decay(y, rate, low, high):
    return np.log(rate) - rate * (y - low) - np.log(-np.expm1(-rate * (high - low)))


def cut_mixture(y, means, low, high):
    parts = stats.norm(means)
    return np.log(parts.pdf(y).sum() / (parts.cdf(high) - parts.cdf(low)).sum())


TRUNCATED = {
    "1 ~ normal(m, s) T[0, ]": lambda m, s: cut_normal(1, m, s, 0, INF),
    "[1, 2, 0] ~ normal(m, s) T[ , 3]": lambda m, s: cut_normal([1, 2, 0], m, s, -INF, 3),
    "[1, 2] ~ normal([m, 0], s) T[-1, s + 2]": lambda m, s: cut_normal(
        [1, 2], [m, 0], s, -1, s + 2
    ),
    "1 ~ normal([m, 0], s) T[-1, 2]": lambda m, s: cut_normal(1, [m, 0], s, -1, 2),
    "21 ~ normal(m, s) T[20, 22]": lambda m, s: cut_normal(21, m, s, 20, 22),
    "[70.1, 70] ~ normal(m, s) T[70, 71]": lambda m, s: cut_normal([70.1, 70], m, s, 70, 71),
    "-70 ~ normal(m, s) T[-71, -70]": lambda m, s: cut_normal(-70, m, s, -71, -70),
    "m ~ normal(0, s) T[0, 1]": lambda m, s: cut_normal(m, 0, s, 0, 1),
    "2 ~ poisson(s) T[2, ]": lambda m, s: cut_poisson(2, s, 2, INF),
    "2 ~ poisson(s) T[1, ]": lambda m, s: cut_poisson(2, s, 1, INF),
    "{1, 4} ~ poisson(s) T[1, 4]": lambda m, s: cut_poisson([1, 4], s, 1, 4),
    "{300, 301} ~ poisson(s) T[300, 310]": lambda m, s: cut_poisson([300, 301], s, 300, 310),
    "rep_vector(1, 0) ~ normal(m, s) T[0, 1]": lambda m, s: 0,
    # Bounds for each outcome
    "[1, 90] ~ normal(m, s) T[{0, 90}, [2, 91]']": (
        lambda m, s: cut_normal([1, 90], m, s, [0, 90], [2, 91])
    ),
    "[1, 2] ~ normal([m, 0], s) T[ , [3, s + 2]]": (
        lambda m, s: cut_normal([1, 2], [m, 0], s, -INF, [3, s + 2])
    ),
    "{1, 4} ~ poisson(s) T[{1, 3}, ]": (
        lambda m, s: cut_poisson(1, s, 1, INF) + cut_poisson(4, s, 3, INF)
    ),
    # Bounds at and beyond the ends of the support
    "s ~ inv_gamma(0.001, 0.001) T[0, ]": lambda m, s: stats.invgamma.logpdf(s, 1e-3, scale=1e-3),
    "1 ~ gamma(s / 100, 1) T[0.5, positive_infinity()]": (
        lambda m, s: cut(stats.gamma(s / 100), 1, 0.5, INF)
    ),
    "1 ~ lognormal(m, s) T[-1, 2]": lambda m, s: cut(stats.lognorm(s, scale=np.exp(m)), 1, 0, 2),
    "1 ~ frechet(s, 2) T[m, 2]": lambda m, s: (
        cut(stats.invweibull(s, scale=2), 1, m, 2) if m <= 1 else -INF
    ),
    "0.5 ~ beta(s, 2) T[0.2, 7]": lambda m, s: cut(stats.beta(s, 2), 0.5, 0.2, 1),
    "2 ~ pareto_type_2(m, s, 3) T[0, 4]": lambda m, s: cut(stats.lomax(3, m, s), 2, 0, 4),
    "2 ~ poisson(s) T[-3, 5]": lambda m, s: cut_poisson(2, s, 0, 5),
    "2 ~ decay(s) T[0, positive_infinity()]": lambda m, s: cut_decay(2, s, 0, INF),
    "2 ~ decay(s) T[negative_infinity(), 3]": lambda m, s: cut_decay(2, s, 0, 3),
    # The user's own
    "2.0 ~ decay(s) T[1, ]": lambda m, s: cut_decay(2, s, 1, INF),
    "2.0 ~ decay(s) T[1, 3]": lambda m, s: cut_decay(2, s, 1, 3),
    "2000 ~ decay(s) T[2000, 2001]": lambda m, s: cut_decay(2000, s, 2000, 2001),
    "1 ~ decay(s) T[1, 1 + 2 ^ -40]": lambda m, s: cut_decay(1, s, 1, 1 + 2**-40),
    "2 ~ below(s) T[1, ]": lambda m, s: cut_decay(2, s, 1, INF),
    "20 ~ below(s) T[20, 21]": lambda m, s: cut_decay(20, s, 20, 21),
    "2000 ~ below(s) T[2000, 2001]": lambda m, s: cut_decay(2000, s, 2000, 2001),
    "60 ~ plain(s) T[60, 61]": lambda m, s: cut_decay(60, s, 60, 61),
    "2 ~ plain(s * 1e-20) T[1, 3]": lambda m, s: cut_decay(2, s * 1e-20, 1, 3),
    "90 ~ lower(m) T[90, ]": lambda m, s: cut_normal(90, m, 1, 90, INF),
    "90 ~ lower(m) T[90, 91]": lambda m, s: cut_normal(90, m, 1, 90, 91),
    "-90 ~ upper(m) T[-91, -90]": lambda m, s: cut_normal(-90, m, 1, -91, -90),
    "90 ~ rest(m) T[90, 91]": lambda m, s: cut_normal(90, m, 1, 90, 91),
    "2 ~ f(s) T[ , 3]": lambda m, s: cut_decay(2, s, 0, 3),
    "2000 ~ f(s) T[2000, 2001]": lambda m, s: cut_decay(2000, s, 2000, 2001),
    "[1, 2]' ~ shared(m) T[0, ]": lambda m, s: cut_normal([1, 2], m, 1, 0, INF),
    "[61, 62]' ~ shared(m) T[60, 62]": lambda m, s: cut_normal([61, 62], m, 1, 60, 62),
    "[1, 2]' ~ summed([m, 0]', s) T[0, ]": lambda m, s: cut_normal([1, 2], [m, 0], s, 0, INF),
    "[1, 2]' ~ summed([m, 0]', s) T[ , 3]": lambda m, s: cut_normal([1, 2], [m, 0], s, -INF, 3),
    "[1, 2]' ~ summed([m, -50]', s) T[0, 3]": lambda m, s: cut_normal([1, 2], [m, -50], s, 0, 3),
    "[1, 2]' ~ summed([m, 0]', s) T[{0, 1}, ]": (
        lambda m, s: cut_normal([1, 2], [m, 0], s, [0, 1], INF)
    ),
    "[1, 2]' ~ both([m, s]') T[0, ]": lambda m, s: cut_normal([1, 2], [m, s], 1, 0, INF),
    "[1, 2]' ~ both([m, s]') T[0, 3]": lambda m, s: cut_normal([1, 2], [m, s], 1, 0, 3),
    "[1, 2]' ~ paired({[m, s]', [0, s]'}) T[0, 3]": (
        lambda m, s: cut_normal([1, 2], [m, 0], s, 0, 3)
    ),
    "1 ~ mixed([m, s]') T[0, ]": lambda m, s: cut_mixture(1, [m, s], 0, INF),
    "1 ~ mixed([m, s]') T[0, 2]": lambda m, s: cut_mixture(1, [m, s], 0, 2),
    "{1, 4} ~ counts({s, 2}) T[1, ]": lambda m, s: cut_poisson([1, 4], [s, 2], 1, INF),
    "{1, 4} ~ counts({s, 2}) T[1, 5]": lambda m, s: cut_poisson([1, 4], [s, 2], 1, 5),
    "{1, 4} ~ poisson_log([m, s]) T[1, ]": lambda m, s: cut_poisson([1, 4], np.exp([m, s]), 1, INF),
}
STATEMENTS = FUNCTIONS + switch(TRUNCATED, "real m; real s;", "{};")


@pytest.mark.parametrize("statement", TRUNCATED)
def test_a_truncated_density_is_right_up_to_a_constant(stan, statement):
    exact, data = TRUNCATED[statement], {"which": list(TRUNCATED).index(statement)}
    dropped = stan.logp(STATEMENTS, POINTS[:1], data)[0][0] - exact(*POINTS[0])
    assert np.isfinite(dropped)
    stan.assert_density(STATEMENTS, lambda x: exact(*x) + dropped, POINTS, data, tolerance=1e-10)


def test_a_density_without_its_constants_leaves_no_step_where_the_interval_gets_narrow(stan):
    source = f"{FUNCTIONS} parameters {{ real w; }} model {{ 0 ~ bare(0) T[0, w]; }}"
    widths = 10.0 ** np.arange(-9, -2)
    values, _ = stan.logp(source, widths)
    assert values == pytest.approx(5 - np.log(widths * stats.norm.pdf(0)), abs=1e-6)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("[1, 2]' ~ summed([m, 0, 1]'[1:n], 1) T[{0, 0, 0}, 3]", "do not match"),
        ("[1, 2]' ~ loose([m, 0, 1]') T[0, 3]", "for each outcome, but the sizes 2 and 3"),
        ("1 ~ normal(m, 1) T[[0, 0], ]", "a truncation's bound"),
        ("{1, 2} ~ poisson(m) T[[0, 0], ]", "a truncation's bound"),
        ("1 ~ bernoulli_logit(m) T[0, 1]", "'bernoulli_logit_lcdf' is unknown"),
        ("1 ~ normal(m, 1) T[n, ]", "is outside its truncation"),
    ],
)
def test_a_truncation_that_makes_no_sense_is_refused(stan, statement, message):
    source = f"{FUNCTIONS} data {{ int n; }} parameters {{ real m; }} model {{ {statement}; }}"
    assert message in stan.error(source, {"n": 2})


def test_no_mass_within_the_bounds_is_a_boundary_and_no_numerical_failure(stan):
    source = "parameters { real a; } model { 0.5 ~ uniform(a, a + 1) T[0, 1]; }"
    assert list(stan.logp(source, [0, 2])[0]) == [0, -INF]


def test_a_posterior_that_lies_far_up_the_tail_is_found(stan, metrolane):
    """The data look exponential, as a normal does far from its mean."""
    y = stats.expon.ppf((np.arange(40) + 0.5) / 40, scale=0.01)
    source = """data { vector[40] y; } parameters { real mu; }
                model { mu ~ normal(0, 100); y ~ normal(mu, 1) T[0, 2]; }"""
    grid = np.linspace(-250, -10, 500)
    logs = np.array([cut_normal(y, mu, 1, 0, 2) for mu in grid]) - (grid / 100) ** 2 / 2
    weights = special.softmax(logs)
    mean = weights @ grid
    sd = np.sqrt(weights @ (grid - mean) ** 2)
    draws = metrolane.sample(*stan.write(source, {"y": y}))["mu"]
    assert draws.mean() == pytest.approx(mean, abs=4 * sd / 1000**0.5)
    assert draws.std() == pytest.approx(sd, rel=0.1)


@pytest.mark.parametrize("sampler", ["auto", "nuts", "hmc", "metropolis"])
def test_draws_that_a_lost_normaliser_cuts_off_do_not_pass(stan, metrolane, sampler):
    """The user's tail is 0 above a rate of 745, as if it had underflowed."""
    source = """functions { real wait_lpdf(real y, real r) { return log(r) - r * y; }
                  real wait_lccdf(real y, real r) { return r < 745 ? -r * y : log(0); } }
                data { real low; } parameters { real<lower=0> r; real z; }
                model { r ~ gamma(100, 100 / low); z ~ std_normal(); 1 ~ wait(r) T[1, ]; }"""
    words = "--sampler", sampler
    done = metrolane("sample", "--seed", 1, *stan.write(source, {"low": 700}), *words, status=3)
    assert "plus infinity" in done.stdout + done.stderr
    metrolane.sample(*stan.write(source, {"low": 200}), *words)


def test_a_vague_prior_truncated_at_0_samples(stan, metrolane):
    source = """parameters { real<lower=0> v; }
                model { v ~ inv_gamma(0.001, 0.001) T[0, ];
                        rep_vector(2, 20) ~ normal(0, sqrt(v)); }"""
    exact = stats.invgamma(10.001, scale=40.001)
    draws = metrolane.sample(*stan.write(source, None))["v"]
    assert draws.mean() == pytest.approx(exact.mean(), abs=4 * exact.std() / 1000**0.5)


def log_between(tails, low, high):
    """From the side where less is lost. `tails` gives both at a point."""
    (below_low, above_low), (below_high, above_high) = tails(low), tails(high)
    return mp.log(below_high - below_low if below_low < 0.5 else above_low - above_high)


def intervals(start, step):
    return [(start, start + step * width) for width in (3, 0.01, 1e-5, 1e-11)]


# For each family its arguments, and where its intervals start: low, central and high.
ON_THE_LINE = (-1e3, 0.7, 1e3)
POSITIVE = (1e-9, 1.3, 3e3)
STARTS = {
    "std_normal": ((), ON_THE_LINE),
    "normal": ((0.5, 2), ON_THE_LINE),
    "cauchy": ((0.5, 2), (-1e12, 0.7, 1e12)),
    "double_exponential": ((0.5, 0.2), ON_THE_LINE),
    "logistic": ((0.5, 0.2), ON_THE_LINE),
    "gumbel": ((0.5, 0.2), (-2, 0.7, 1e3)),
    "student_t": ((1e6, 0.5, 2), ON_THE_LINE),
    "exp_mod_normal": ((0.5, 2, 3), ON_THE_LINE),
    "skew_normal": ((0.5, 2, -3), (-100, 0.7, 100)),
    "skew_double_exponential": ((0.5, 0.2, 0.3), ON_THE_LINE),
    "lognormal": ((0.5, 0.1), POSITIVE),
    "exponential": ((2,), POSITIVE),
    "gamma": ((0.001, 2), POSITIVE),
    "inv_gamma": ((300, 200), (0.01, 0.6, 3e3)),
    "chi_square": ((3,), POSITIVE),
    "inv_chi_square": ((300,), (1e-4, 3e-3, 3e3)),
    "scaled_inv_chi_square": ((300, 1.1), (0.01, 1.3, 3e3)),
    "weibull": ((1.5, 2), POSITIVE),
    "frechet": ((150, 1.3), (1.25, 1.3, 3e3)),
    "rayleigh": ((2,), POSITIVE),
    "loglogistic": ((1.3, 150), POSITIVE),
    "pareto": ((1, 150), (1.000001, 1.01, 3e3)),
    "pareto_type_2": ((0, 2, 150), (1e-9, 0.01, 3e3)),
    "uniform": ((0, 2), (1e-9, 0.4)),
    "beta": ((30, 3000), (1e-9, 0.01, 0.24)),
    "beta_proportion": ((0.01, 3000), (1e-9, 0.01, 0.24)),
    "von_mises": ((-1, 2000), (-3, -1.01, 0.5)),
    "bernoulli": ((0.3,), (0, 1)),
    "binomial": ((10**6, 0.3), (5, 300000, 900000)),
    "beta_binomial": ((2000, 500, 5000), (3, 180, 1900)),
    "discrete_range": ((10**9,), (0, 5 * 10**8, 10**9 - 1)),
    "poisson": ((1e6,), (5, 10**6, 2 * 10**6)),
    "neg_binomial": ((1.5, 1e-8), (5, 10**8, 2 * 10**9)),
    "neg_binomial_2": ((3, 2), (0, 3, 5000)),
    "beta_neg_binomial": ((3, 5000, 2), (0, 2, 300)),
    "yule_simon": ((200,), (1, 2, 10**6)),
}
BEFORE_SUPPORT = {"discrete_range(n | -2, m)": -3, "yule_simon(n | x)": 0}


def mass_program(names):
    """The truncated density less the whole one is minus the log mass.
    Its bounds are the first parameters."""
    statements = []
    for name in names:
        family, rest = name.rstrip(")").split("(")
        arguments = rest.partition("|")[2]
        y, ending, bounds = ("n", "mf", "n, last") if name in DISCRETE else ("y", "df", "low, high")
        call = f"{family}_lup{ending}({y}{' |' if arguments else ''}{arguments})"
        statements.append(f"target += -{call}; {y} ~ {family}({arguments}) T[{bounds}];")
    declared = "real low; real high; real x; real a; real b; real c;"
    return switch(statements, declared, "{}", "real y; int n; int last; int m;")


def log_mass(name, counts, low, high, *reals):
    def tails(y):
        is_before = name in DISCRETE and y == BEFORE_SUPPORT.get(name, -1)
        return (0, 1) if is_before else FAMILIES[name].tails(y, *counts, *reals)

    return log_between(tails, low - (name in DISCRETE), high)


def mass_faults(stan, names):
    source, wrong = mass_program(names), []
    for which, name in enumerate(names):
        arguments, starts = STARTS[name.split("(")[0]]
        counts = arguments[: len(count_names(name)[1:])]
        reals = arguments[len(counts) :]

        between = functools.partial(log_mass, name, counts)
        for start in starts:
            spans = [(start, start), (start, start + 1)] if name in DISCRETE else None
            for low, high in spans or intervals(start, min(abs(start), 1 + abs(start) / 1e3)):
                data = {"which": which, "y": low, "n": 0, "last": 0, "m": [*counts, 0][0]}
                if name in CONTINUOUS:
                    point, used = (low, high, *reals), [0, 1, 3, 4, 5]
                    exact = exact_at(between, point)
                else:
                    point, used = reals, [2, 3, 4]
                    data |= {"n": low, "last": high}
                    exact = exact_at(functools.partial(between, low, high), point)
                whole = np.ones(6)
                whole[used[: len(point)]] = point
                (value,), (gradient,) = stan.logp(source, [whole], data)
                value, gradient = -value, -gradient[used] if gradient.ndim else gradient
                found = differences(
                    point, exact, value, gradient, 10 + data["n"] / 1e4, is_exact=True
                )
                wrong += [f"{name} [{low}, {high}] {fault}" for fault in found]
    return wrong


def test_the_mass_of_far_and_narrow_intervals(stan):
    common = ("normal(", "lognormal(", "gamma(", "weibull(", "poisson(", "neg_binomial_2(")
    wrong = mass_faults(stan, [name for name in FAMILIES if name.startswith(common)])
    assert not wrong, "\n".join(wrong)


@pytest.mark.slow
@pytest.mark.parametrize("name", calls("lcdf"))
def test_the_mass_of_far_and_narrow_intervals_in_every_family(stan, name):
    wrong = mass_faults(stan, [name])
    assert not wrong, "\n".join(wrong)


def normal_between(m, s, low, high):
    return log_between(lambda y: (normal_tail((m - y) / s), normal_tail((y - m) / s)), low, high)


def standard_between(m, s, low, high):
    return normal_between(0, 1, low, high)


def above(m, s, low, high):
    return mp.log(normal_tail((low - m) / s))


def below(m, s, low, high):
    return mp.log(normal_tail((m - low) / s))


BY_HAND = {
    "log_diff_exp(normal_lcdf(high | m, s), normal_lcdf(low | m, s))": normal_between,
    "log_diff_exp(normal_lccdf(low | m, s), normal_lccdf(high | m, s))": normal_between,
    "log(normal_cdf(high | m, s) - normal_cdf(low | m, s))": normal_between,
    "log(Phi(high) - Phi(low))": standard_between,
    "log1m_exp(normal_lcdf(low | m, s))": above,
    "log_diff_exp(0, normal_lcdf(low | m, s))": above,
    "log(1 - normal_cdf(low | m, s))": above,
    "log1m(Phi((low - m) / s))": above,
    "log(normal_cdf(low | m, s))": below,
    "sum(log(Phi([high]') - Phi([low]')))": standard_between,
    "sum(log1m(Phi(([low]' - m) / s)))": above,
    "sum(log(Phi({(low - m) / s})))": below,
    "log1m_exp(normal_lccdf(low | m, s))": below,
}


IN_STEPS = {f"target += {form};": exact for form, exact in BY_HAND.items()} | {
    "real z = Phi(high) - Phi(low); target += log(z);": standard_between,
    "real a = normal_lcdf(low | m, s); real b = normal_lcdf(high | m, s);"
    "target += log_diff_exp(b, a);": normal_between,
    "real mu; real z; mu = m; for (n in 1:2) { z = normal_cdf(low | mu, s);"
    "target += log1m(z) / 2; }": above,
    "real z = chance(high, m, s) - chance(low, m, s);"
    "for (n in 1:2) target += log(z) / 2;": normal_between,
}
CHANCE = (
    "functions { real chance(real y, real m, real s) { real z = normal_cdf(y | m, s); return z; } }"
)


@pytest.mark.parametrize("form", IN_STEPS)
def test_a_normaliser_written_by_hand_keeps_its_digits(stan, form):
    source = CHANCE + switch(IN_STEPS, "real m; real s; real low; real high;", "{}")
    points = [(0.5, 2, *ends) for start in (-200, 0.7, 200) for ends in intervals(start, 1)]
    found = stan.logp(source, points, {"which": list(IN_STEPS).index(form)})
    for point, value, gradient in zip(points, *found, strict=True):
        exact = exact_at(IN_STEPS[form], point)
        assert not differences(point, exact, value, gradient, 10, is_exact=True)


def test_what_only_looks_like_a_normaliser_stays_as_written(stan):
    forms = {
        "log_diff_exp(normal_lcdf(1 | m, s), normal_lcdf(0 | 2, s))": (
            lambda m, s: np.log(stats.norm.cdf(1, m, s) - stats.norm.cdf(0, 2, s))
        ),
        "log_diff_exp(normal_lccdf(-1 | m, s), normal_lcdf(-2 | m, s))": (
            lambda m, s: np.log(stats.norm.sf(-1, m, s) - stats.norm.cdf(-2, m, s))
        ),
        "log1m_exp(normal_lcdf({0, 1} | m, s))": (
            lambda m, s: np.log1p(-stats.norm.cdf([0, 1], m, s).prod())
        ),
        "log_diff_exp(poisson_lcdf(301 | s), poisson_lcdf(300 | s))": (
            lambda m, s: stats.poisson.logpmf(301, s)
        ),
        "log_diff_exp(gamma_lcdf(2 | s, 1), gamma_lcdf(m | s, 1))": (
            lambda m, s: np.log(np.diff(stats.gamma.cdf([m, 2], s))[0]) if m > 0 else -INF
        ),
    }
    source = switch(forms, "real m; real s;")
    for which, exact in enumerate(forms.values()):
        stan.assert_density(source, lambda x, f=exact: f(*x), POINTS, {"which": which})


# In each, log(z) must take the value that z has, and not that of an expression that gave it one.
CHANGED = {
    "real a = m; real z = Phi(a); a = s; target += log(z);": lambda m, s: [m],
    "real z = Phi(m); z = Phi(s); target += log(z);": lambda m, s: [s],
    "real z = Phi(m); if (m > 0) z = Phi(s); target += log(z);": lambda m, s: [s if m > 0 else m],
    "real z = Phi(m); if (m > 0) z = Phi(s); else target += log(z);": lambda m, s: (
        [m] * int(m <= 0)
    ),
    "real z = Phi(m); for (n in 1:2) { target += log(z); z = Phi(s); }": lambda m, s: [m, s],
    "vector[1] a = [m]'; real z = Phi(a[1]); for (n in 1:2) { target += log(z); a[1] = s; }": (
        lambda m, s: [m, m]
    ),
    "vector[2] z = Phi([m, m]'); z[2] = Phi(s); target += log(z);": lambda m, s: [m, s],
    "real z = m; z = Phi(z); target += log(z);": lambda m, s: [m],
    "real z = Phi(m + target()); target += log(Phi(s)); target += log(z);": lambda m, s: [m, s],
    "real z = Phi(m); int n = 0; while (log(z) < -1e-9 && n < 3) { target += log(z); z = 1;"
    "n += 1; }": lambda m, s: [m],
    "int n = 1; target += log(halved(n, 2 * n));": lambda m, s: [0.5],
    "target += log(halved(1, 2));": lambda m, s: [0.5],
}


@pytest.mark.parametrize("statements", CHANGED)
def test_a_chance_keeps_the_value_that_it_was_given(stan, statements):
    source = "functions { real halved(real a, real b) { return Phi(a / b); } }" + switch(
        CHANGED, "real m; real s;", "{}"
    )
    stan.assert_density(
        source,
        lambda x: stats.norm.logcdf(CHANGED[statements](*x)).sum(),
        POINTS,
        {"which": list(CHANGED).index(statements)},
    )


def test_functions_that_only_call_each_other_are_not_followed_for_ever(stan):
    source = """functions { real f(real x) { return g(x); } real g(real x) { return 1 - f(x); } }
                data { int n; } parameters { real m; } model { if (n) target += log(f(m)); }"""
    assert stan.logp(source, [0.5], {"n": 0})[0] == [0]
