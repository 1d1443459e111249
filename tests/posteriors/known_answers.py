"""Awkward posteriors whose quantiles are known, and improper ones, which have none."""

import json
from dataclasses import dataclass, field

import numpy as np
from scipy import optimize, stats

from agreement import LEVELS
from hierarchy import TAU, solve

ERRORS = np.array([13, 9, 17, 12, 10, 10, 11, 16])


@dataclass(frozen=True)
class Case:
    model: str
    reference: dict = field(default_factory=dict)
    data: dict = field(default_factory=dict)

    def write(self, folder):
        """As bench/reliability.py reads it. Returns the model and the data."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "model.stan").write_text(self.model)
        (folder / "data.json").write_text(json.dumps(self.data, default=lambda a: a.tolist()))
        (folder / "reference.json").write_text(json.dumps({"variables": self.reference}))
        return folder / "model.stan", folder / "data.json"


def quantiles(law):
    return {key: law.ppf(level) for key, level in LEVELS.items()}


def normal_mixture(weights, means, sds):
    def excess(x, level):
        return np.dot(weights, stats.norm.cdf(x, means, sds)) - level

    return {key: optimize.brentq(excess, -1e3, 1e3, (level,)) for key, level in LEVELS.items()}


def funnel():
    v = stats.norm.ppf((np.arange(4000) + 0.5) / 4000, 0, 3)
    x = normal_mixture(np.full(v.size, 1 / v.size), 0, np.exp(v / 2))
    return Case(
        "parameters { real v; vector[9] x; }model { v ~ normal(0, 3); x ~ normal(0, exp(v / 2)); }",
        {"v": quantiles(stats.norm(0, 3))} | {f"x.{i + 1}": x for i in range(9)},
    )


def centred_hierarchy(y=(21, 3, -6, 11, 0, 4, 15, 9), sigma=ERRORS):
    exact = solve(np.array(y), np.array(sigma), stats.cauchy.logpdf(TAU, 0, 5))
    below = np.cumsum(exact.weights) - exact.weights / 2
    reference = {"tau": {key: np.interp(level, below, TAU) for key, level in LEVELS.items()}}
    for i, name in enumerate(["mu", *(f"theta.{j + 1}" for j in range(8))]):
        sds = np.sqrt(exact.variances[:, i])
        reference[name] = normal_mixture(exact.weights, exact.means[:, i], sds)
    model = """
    data { vector[8] y; vector[8] sigma; }
    parameters { real mu; real<lower=0> tau; vector[8] theta; }
    model {
      mu ~ normal(0, 5);
      tau ~ cauchy(0, 5);
      theta ~ normal(mu, tau);
      y ~ normal(theta, sigma);
    }
    """
    return Case(model, reference, {"y": y, "sigma": sigma})


def two_modes():
    return Case(
        "parameters { real x; }"
        "model { target += log_mix(0.3, normal_lpdf(x | -10, 1), normal_lpdf(x | 10, 1)); }",
        {"x": normal_mixture([0.3, 0.7], [-10, 10], 1)},
    )


def unequal_modes():
    """A chain that falls into the narrow mode tunes its step to it, and never leaves."""
    return Case(
        "parameters { real x; }"
        "model { target += log_mix(0.5, normal_lpdf(x | 0, 0.1), normal_lpdf(x | 20, 4)); }",
        {"x": normal_mixture([0.5, 0.5], [0, 20], [0.1, 4])},
    )


def mild_hierarchy():
    """The data are sharp enough that a short run can miss the neck."""
    return centred_hierarchy(sigma=ERRORS / 2)


def mild_funnel():
    model = """
    parameters { real v; vector[9] x; }
    model { v ~ normal(0, 1.5); x ~ normal(0, exp(v / 2)); }
    """
    return Case(model, {"v": quantiles(stats.norm(0, 1.5))})


def spikes_and_slabs():
    model = """
    parameters { vector[3] x; }
    model { for (u in x) target += log_mix(0.5, normal_lpdf(u | 0, 1), normal_lpdf(u | 0, 0.03)); }
    """
    each = normal_mixture([0.5, 0.5], 0, np.array([1, 0.03]))
    return Case(model, {f"x.{i + 1}": each for i in range(3)})


def undeclared_bounds():
    model = "parameters { vector[2] x; } model { x ~ exponential(1); }"
    return Case(model, {f"x.{i + 1}": quantiles(stats.expon) for i in range(2)})


def cauchy():
    return Case(
        "parameters { real x; } model { x ~ cauchy(0, 1); }", {"x": quantiles(stats.cauchy)}
    )


def ten_cauchys():
    model = "parameters { vector[10] x; } model { x ~ cauchy(0, 1); }"
    return Case(model, {f"x.{i + 1}": quantiles(stats.cauchy) for i in range(10)})


def joint_cauchy():
    model = """
    transformed data { matrix[6, 6] S = add_diag(rep_matrix(0.5, 6, 6), 0.5); }
    parameters { vector[6] x; }
    model { x ~ multi_student_t(1, rep_vector(3, 6), S); }
    """
    return Case(model, {f"x.{i + 1}": quantiles(stats.cauchy(3)) for i in range(6)})


def scales():
    sds = np.logspace(-5, 5, 11)
    return Case(
        "data { vector[11] s; } parameters { vector[11] x; } model { x ~ normal(0, s); }",
        {f"x.{i + 1}": quantiles(stats.norm(0, sd)) for i, sd in enumerate(sds)},
        {"s": sds},
    )


def unscaled_regression():
    """Prices on years and floor areas. With a flat prior on log sigma, beta is Student's t."""
    random = np.random.default_rng(1)
    x = np.column_stack([np.ones(60), random.integers(1990, 2020, 60), random.normal(9e4, 2e4, 60)])
    y = random.normal(x @ [-1.5e7, 7600, 2.4], 3e4)
    beta, squares = np.linalg.lstsq(x, y, rcond=None)[:2]
    errors = np.sqrt(squares / 57 * (np.linalg.pinv(x) ** 2).sum(axis=1))
    model = """
    data { matrix[60, 3] x; vector[60] y; }
    parameters { vector[3] beta; real<lower=0> sigma; }
    model { target += -log(sigma); y ~ normal(x * beta, sigma); }
    """
    reference = {f"beta.{i + 1}": quantiles(stats.t(57, beta[i], errors[i])) for i in range(3)}
    return Case(model, reference, {"x": x, "y": y})


def unused_parameter():
    return Case("parameters { real x; real unused; } model { x ~ std_normal(); }")


def separated_data():
    x = np.linspace(-2, 2, 20)
    model = """
    data { vector[20] x; array[20] int y; }
    parameters { real a; real b; }
    model { y ~ bernoulli_logit(a + b * x); }
    """
    return Case(model, data={"x": x, "y": (x > 0.3).astype(int)})


def only_the_sum():
    return Case("parameters { real a; real b; } model { [1.2, 0.4, 2.1] ~ normal(a + b, 1); }")


def cut_off_by_underflow():
    """It mixes perfectly down to the least positive number."""
    return Case("parameters { real<lower=0, upper=1> p; } model { target += -log(p); }", {})


def cut_off_by_rounding():
    return Case("parameters { real<lower=0, upper=1> p; } model { target += -log1m(p); }", {})


def timestamp():
    """The log density starts at -1e24, where rounding is far larger than any small step's gain."""
    model = "parameters { real a; real t; } model { a ~ std_normal(); t ~ normal(1.7e12, 1); }"
    return Case(model, {"a": quantiles(stats.norm), "t": quantiles(stats.norm(1.7e12))})


def julian_date():
    """In log t the density curves upwards all the way from the start."""
    model = """
    parameters { real a; real<lower=0> t; }
    model { a ~ std_normal(); t ~ normal(2459000.5, 0.001); }
    """
    return Case(model, {"a": quantiles(stats.norm), "t": quantiles(stats.norm(2459000.5, 0.001))})


def jump():
    """Below x = 0 the density is a ninth as high, so it holds a tenth of the mass."""
    model = (
        "parameters { vector[2] x; } model { x ~ std_normal(); if (x[1] < 0) target += -log(9); }"
    )
    points = stats.norm.ppf([0.25, 0.5 + 0.4 / 1.8, 0.5 + 0.85 / 1.8])
    return Case(
        model, {"x.1": dict(zip(LEVELS, points, strict=True)), "x.2": quantiles(stats.norm)}
    )


def correlation():
    """Its diagonal is 1 but for rounding."""
    model = "parameters { corr_matrix[3] C; } model { C ~ lkj_corr(2); }"
    return Case(model, {"C.1.2": quantiles(stats.beta(2.5, 2.5, -1, 2))})


def onset():
    """A finite density at a bound, with a spread of a few thousand steps between numbers."""
    model = "parameters { real<upper=1.7e9> t; } model { target += 2000 * (t - 1.7e9); }"
    return Case(model, {"t": quantiles(stats.weibull_max(1, 1.7e9, 1 / 2000))})


def cut_off_at_both_ends():
    return Case("parameters { real<lower=-1, upper=1> r; } model { target += -log1m(r^2); }", {})


def plateau():
    model = "parameters { real x, y; } model { target += log(exp(-x^2 / 2) + 0.01) - y^2 / 2; }"
    return Case(model, {})


def huge_cauchy():
    model = "parameters { real a; real b; } model { a ~ std_normal(); b ~ cauchy(1e15, 1e14); }"
    return Case(model, {"b": quantiles(stats.cauchy(1e15, 1e14))})


def steep_beta():
    model = "parameters { real<lower=0, upper=1> p; } model { p ~ beta(0.15, 0.15); }"
    return Case(model, {"p": quantiles(stats.beta(0.15, 0.15))})


MUST_PASS = [cauchy, scales, unscaled_regression, timestamp, julian_date]
HEAVY = [ten_cauchys, joint_cauchy]
NARROW = [
    mild_funnel,
    spikes_and_slabs,
    undeclared_bounds,
    huge_cauchy,
    steep_beta,
    jump,
    correlation,
    onset,
]
MAY_FAIL = [funnel, centred_hierarchy, mild_hierarchy, two_modes]
IMPROPER = [
    unused_parameter,
    separated_data,
    only_the_sum,
    cut_off_by_underflow,
    cut_off_by_rounding,
]
