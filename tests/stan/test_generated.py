"""Random draws in transformed data and generated quantities."""

import numpy as np
from scipy import special, stats

DRAWS = {
    "uniform_rng(-1, 3)": stats.uniform(-1, 4),
    "std_normal_rng()": stats.norm(),
    "normal_rng(1, 2)": stats.norm(1, 2),
    "normal_rng([5, 1], {1, 2})[2]": stats.norm(1, 2),
    "lognormal_rng(1, 0.5)": stats.lognorm(0.5, scale=np.e),
    "cauchy_rng(1, 2)": stats.cauchy(1, 2),
    "logistic_rng(1, 2)": stats.logistic(1, 2),
    "double_exponential_rng(1, 2)": stats.laplace(1, 2),
    "exponential_rng(4)": stats.expon(scale=0.25),
    "gamma_rng(0.2, 4)": stats.gamma(0.2, scale=0.25),
    "gamma_rng(7.5, 4)": stats.gamma(7.5, scale=0.25),
    "inv_gamma_rng(3, 2)": stats.invgamma(3, scale=2),
    "chi_square_rng(3)": stats.chi2(3),
    "weibull_rng(1.5, 2)": stats.weibull_min(1.5, scale=2),
    "student_t_rng(3, 1, 2)": stats.t(3, 1, 2),
    "beta_rng(0.5, 3)": stats.beta(0.5, 3),
    "dirichlet_rng([1, 2, 3]')[2]": stats.beta(2, 4),
    "sum(multi_normal_rng([1, 2]', [[4, 1.8], [1.8, 1]]))": stats.norm(3, 8.6**0.5),
    "bernoulli_rng(0.3)": stats.bernoulli(0.3),
    "bernoulli_logit_rng(1)": stats.bernoulli(special.expit(1)),
    "binomial_rng(12, 0.7)": stats.binom(12, 0.7),
    "binomial_rng(5000, 0.2)": stats.binom(5000, 0.2),
    "poisson_rng(3.5)": stats.poisson(3.5),
    "poisson_rng(31)": stats.poisson(31),
    "poisson_log_rng(12)": stats.poisson(np.exp(12)),
    "neg_binomial_2_log_rng(2, 1.5)": stats.nbinom(1.5, 1.5 / (np.exp(2) + 1.5)),
    "categorical_logit_rng(log([1, 3, 6]'))": stats.rv_discrete(
        values=([1, 2, 3], [0.1, 0.3, 0.6])
    ),
}
PARAMETER = "parameters { real x; } model { x ~ std_normal(); }"


def distance_in_errors(values, distribution):
    """Kolmogorov's statistic times sqrt(n), which exceeds 2.5 with a chance under 1e-5."""
    points, counts = np.unique(values, return_counts=True)
    return abs(counts.cumsum() / values.size - distribution.cdf(points)).max() * values.size**0.5


def test_each_generator_has_its_distribution(stan, metrolane):
    source = f"{PARAMETER} generated quantities {{ array[{len(DRAWS)}] real r = {{{', '.join(DRAWS)}}}; }}"
    run = metrolane.sample(*stan.write(source, None), "--draws", 5000)
    for k, (call, distribution) in enumerate(DRAWS.items(), start=1):
        assert distance_in_errors(run[f"r.{k}"].ravel(), distribution) < 2.5, call
    assert distance_in_errors(run["r.3"].ravel(), stats.norm(1, 2.2)) > 2.5
    assert np.unique(run["r.1"]).size == run["r.1"].size


def test_transformed_data_are_drawn_once_for_all_chains(stan, metrolane):
    source = f"transformed data {{ real u = uniform_rng(0, 1); }} {PARAMETER} generated quantities {{ real v = u; }}"
    assert np.unique(metrolane.sample(*stan.write(source, None))["v"]).size == 1


def test_a_domain_error_leaves_that_draw_of_the_generated_quantities_unset(stan, metrolane):
    source = """parameters { real x; } transformed parameters { real t = 2 * x; } model { x ~ std_normal(); }
                generated quantities { real first = 1; real y = normal_rng(0, x); }"""
    run = metrolane.sample(*stan.write(source, None))
    assert (run["t"] == 2 * run["x"]).all()
    assert (np.isnan(run["first"]) == (run["x"] <= 0)).all()
    assert (np.isnan(run["y"]) == (run["x"] <= 0)).all()
