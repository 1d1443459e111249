"""A term that the data make constant has a slope of 0, whatever infinities lie on the way to it."""

import numpy as np
import pytest
from scipy import special, stats

DOSE = np.array([0, 0.25, 1, 3, 0, 9])
POINTS = [[0.3, 0.2], [-0.4, 0.5], [0.1, -0.6]]

# Each curve of a dose d and two positive parameters, in Stan and in NumPy.
CURVES = {
    "1 / (1 + (a / d) ^ b)": lambda d, a, b: 1 / (1 + (a / d) ** b),
    "(d / a) ^ b / (1 + (d / a) ^ b)": lambda d, a, b: 1 / (1 + (a / d) ** b),
    "d ^ b * a": lambda d, a, b: d**b * a,
    "(a / d) ^ -b": lambda d, a, b: (d / a) ** b,
    "exp(b * log(d)) * a": lambda d, a, b: d**b * a,
    "inv_logit(b * (log(d) - log(a)))": lambda d, a, b: 1 / (1 + (a / d) ** b),
    "log1p_exp(b * log(a * d))": lambda d, a, b: np.log1p((a * d) ** b),
    "1 - exp(-exp(b * log(d / a)))": lambda d, a, b: 1 - np.exp(-((d / a) ** b)),
    "exp(-a * exp(-b * log10(d)))": lambda d, a, b: np.exp(-a * np.exp(-b * np.log10(d))),
    "exp(-a / (b * d))": lambda d, a, b: np.exp(-a / (b * d)),
    "Phi(a + b * log(d))": lambda d, a, b: special.ndtr(a + b * np.log(d)),
    "tanh(a / d) + atan(b / d)": lambda d, a, b: np.tanh(a / d) + np.arctan(b / d),
    "erf(a / sqrt(b * d))": lambda d, a, b: special.erf(a / np.sqrt(b * d)),
    "sqrt(d * a) + cbrt(d * b)": lambda d, a, b: np.sqrt(d * a) + np.cbrt(d * b),
    "cbrt(1 - exp(-a * d)) * b": lambda d, a, b: np.cbrt(1 - np.exp(-a * d)) * b,
    "hypot(a * d, b * d)": lambda d, a, b: d * np.hypot(a, b),
    "hypot((a + d) - a, (b + d) - b)": lambda d, a, b: d * 2**0.5,
    "atan2(a * d, b * d)": lambda d, a, b: np.arctan2(a * d, b * d),
    "acos(exp(-a * d)) + acosh(1 + b * d)": lambda d, a, b: (
        np.arccos(np.exp(-a * d)) + np.arccosh(1 + b * d)
    ),
    "distance([a * d, 1], [b * d, 1])": lambda d, a, b: d * abs(a - b),
    "lmultiply(a * d, b * d)": lambda d, a, b: special.xlogy(a * d, b * d),
    "gamma_p(a, b * d)": lambda d, a, b: special.gammainc(a, b * d),
    "log_sum_exp([a, b * log(d)])": lambda d, a, b: np.logaddexp(a, b * np.log(d)),
    "weibull_cdf(a * d | b, 2)": lambda d, a, b: 1 - np.exp(-((a * d / 2) ** b)),
    "lognormal_cdf(a * d | 0, b)": lambda d, a, b: special.ndtr(np.log(a * d) / b),
}


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("curve", CURVES)
def test_a_dose_of_zero(stan, curve):
    source = f"""
    data {{ int N; vector[N] dose; }} parameters {{ vector[2] p; }}
    model {{ real a = exp(p[1]), b = exp(p[2]); for (d in dose) 0.5 ~ normal({curve}, 1); }}"""

    def reference(p):
        return -0.5 * np.sum((0.5 - CURVES[curve](DOSE, *np.exp(p))) ** 2)

    stan.assert_density(source, reference, POINTS, {"N": DOSE.size, "dose": DOSE})


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("predictor", ["p[1] + exp(p[2]) * x[:, 2]", "x * [p[1], exp(p[2])]'"])
def test_the_log_of_that_dose_in_a_regression(stan, predictor):
    source = f"""
    data {{ int N; vector[N] dose; array[N] int y; }}
    transformed data {{ matrix[N, 2] x = append_col(ones_vector(N), log(dose)); }}
    parameters {{ vector[2] p; }}
    model {{ y ~ bernoulli_logit({predictor}); }}"""
    dose = np.append(0, np.linspace(0.1, 4, 140))
    y = (np.arange(dose.size) % 3 > 0).astype(int)

    def reference(p):
        return stats.bernoulli.logpmf(y, special.expit(p[0] + np.exp(p[1]) * np.log(dose))).sum()

    for level in stan.levels:
        stan.assert_density(source, reference, POINTS, {"N": y.size, "dose": dose, "y": y}, level)


@pytest.mark.filterwarnings("ignore:divide by zero")
def test_in_a_model_that_is_large_enough_to_run_in_parts(stan):
    source = """
    data { int N; }
    transformed data {
      matrix[N, 2] x = append_col(ones_vector(N), log(linspaced_vector(N, 0, 4)));
    }
    parameters { vector[2] p; }
    model { target += -inv_logit(x * [p[1], exp(p[2])]'); }"""
    dose = np.linspace(0, 4, 50_000)

    def reference(p):
        return -special.expit(p[0] + np.exp(p[1]) * np.log(dose)).sum()

    stan.assert_density(source, reference, POINTS, {"N": dose.size})


def test_each_lane_keeps_its_own_gradient_and_prints_once(stan):
    source = """parameters { real x; real y; }
    model { print("at ", x); target += cbrt(floor(x) * y) - y^2; }"""
    points = [[0.5, 1], [8, 1], [0.2, 3], [-1, 8]]
    assert np.array(stan.logp(source, points)[1]) == pytest.approx(
        np.array([[0, -2], [0, 2 / 3 - 2], [0, -6], [0, -1 / 12 - 16]])
    )
    assert stan.run_logp(source, points, None, None, 0).stderr.count("at ") == 4


@pytest.mark.filterwarnings("ignore:divide by zero")
def test_a_hill_curve_with_a_control_is_sampled(stan, metrolane, assert_mean):
    source = """
    data { int N; vector[N] dose; vector[N] y; }
    parameters { real<lower=0> half; real<lower=0> power; }
    model {
      half ~ lognormal(0, 1); power ~ lognormal(0, 1);
      y ~ normal(inv(1 + (half ./ dose) .^ power), 0.1);
    }"""
    y = np.array([0.05, 0.1, 0.35, 0.7, -0.03, 0.95])
    run = metrolane.sample(*stan.write(source, {"N": y.size, "dose": DOSE, "y": y}))
    u, v = np.meshgrid(*[np.linspace(-3, 3, 300)] * 2)
    misfit = (y - 1 / (1 + (np.exp(u)[..., None] / DOSE) ** np.exp(v)[..., None])) / 0.1
    weights = np.exp(-0.5 * (u**2 + v**2 + (misfit**2).sum(axis=-1)))
    assert_mean(run["half"], np.average(np.exp(u), weights=weights))
    assert_mean(run["power"], np.average(np.exp(v), weights=weights))


@pytest.mark.parametrize(
    "call",
    [
        "binomial_logit_lpmf(0 | 5, m + s * log(dose))",
        "binomial_logit_lpmf(5 | 5, m - s * log(dose))",
        "neg_binomial_2_log_lpmf(0 | m + s * log(dose), s)",
    ],
)
def test_a_count_that_a_dose_of_0_makes_certain(stan, call):
    source = f"data {{ real dose; }} parameters {{ real m, s; }} model {{ target += {call}; }}"
    stan.assert_density(source, lambda x: 0, [(0.3, 0.8), (-0.6, 1.7)], {"dose": 0})


def test_a_power_keeps_its_slopes_where_its_base_overflows_or_underflows(stan):
    source = "parameters { real a, y; } model { target += pow(exp(a), y); }"
    points = [[a, y] for a in (-800, 800, 0) for y in (-0.001, 0.001, 0)]
    for (a, y), value, gradient in zip(points, *stan.logp(source, points), strict=True):
        assert value == pytest.approx(np.exp(a * y), rel=1e-13)
        assert gradient == pytest.approx([y * value, a * value], rel=1e-13)
