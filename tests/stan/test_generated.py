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
    "beta_proportion_rng(0.25, 8)": stats.beta(2, 6),
    "exp_mod_normal_rng(1, 2, 0.25)": stats.exponnorm(2, 1, 2),
    "skew_normal_rng(1, 2, -3)": stats.skewnorm(-3, 1, 2),
    "skew_double_exponential_rng(1, 2, 0.2)": stats.laplace_asymmetric(0.5, 1, 2.5),
    "gumbel_rng(1, 2)": stats.gumbel_r(1, 2),
    "inv_chi_square_rng(3)": stats.invgamma(1.5, scale=0.5),
    "scaled_inv_chi_square_rng(3, 2)": stats.invgamma(1.5, scale=6),
    "frechet_rng(1.5, 2)": stats.invweibull(1.5, scale=2),
    "rayleigh_rng(2)": stats.rayleigh(scale=2),
    "loglogistic_rng(2, 3)": stats.fisk(3, scale=2),
    "pareto_rng(2, 3)": stats.pareto(3, scale=2),
    "pareto_type_2_rng(1, 2, 3)": stats.lomax(3, 1, 2),
    "von_mises_rng(1, 0.4)": stats.vonmises(0.4, 1),
    "von_mises_rng(-1, 0.7)": stats.vonmises(0.7, 2 * np.pi - 1),
    "von_mises_rng(1, 1e10)": stats.norm(1, 1e-5),
    "bernoulli_rng(0.3)": stats.bernoulli(0.3),
    "bernoulli_logit_rng(1)": stats.bernoulli(special.expit(1)),
    "bernoulli_logit_glm_rng([[1], [2]], [0, -3]', [2]')[2]": stats.bernoulli(special.expit(1)),
    "binomial_rng(12, 0.7)": stats.binom(12, 0.7),
    "binomial_rng(5000, 0.2)": stats.binom(5000, 0.2),
    "poisson_rng(3.5)": stats.poisson(3.5),
    "poisson_rng(31)": stats.poisson(31),
    "poisson_log_rng(12)": stats.poisson(np.exp(12)),
    "neg_binomial_2_log_rng(2, 1.5)": stats.nbinom(1.5, 1.5 / (np.exp(2) + 1.5)),
    "neg_binomial_2_rng(80, 3)": stats.nbinom(3, 3 / 83),
    "neg_binomial_2_rng(6, 1e18)": stats.poisson(6),
    "neg_binomial_2_rng(4, 0.5)": stats.nbinom(0.5, 1 / 9),
    "neg_binomial_rng(2.5, 0.25)": stats.nbinom(2.5, 0.2),
    "beta_binomial_rng(12, 0.5, 2)": stats.betabinom(12, 0.5, 2),
    "beta_neg_binomial_rng(3, 6, 2)": stats.betanbinom(3, 6, 2),
    "hypergeometric_rng(9, 20, 7)": stats.hypergeom(27, 20, 9),
    "discrete_range_rng(-2, 7)": stats.randint(-2, 8),
    "yule_simon_rng(2.5)": stats.yulesimon(2.5),
}
PARAMETER = "parameters { real x; } model { x ~ std_normal(); }"


def distance_in_errors(values, distribution):
    """Kolmogorov's statistic times sqrt(n), which exceeds 2.5 with a chance under 1e-5."""
    points, counts = np.unique(values, return_counts=True)
    return abs(counts.cumsum() / values.size - distribution.cdf(points)).max() * values.size**0.5


def test_each_generator_has_its_distribution(stan, metrolane):
    declaration = f"array[{len(DRAWS)}] real r = {{{', '.join(DRAWS)}}};"
    source = f"{PARAMETER} generated quantities {{ {declaration} }}"
    run = metrolane.sample(*stan.write(source, None), "--draws", 5000)
    for k, (call, distribution) in enumerate(DRAWS.items(), start=1):
        assert distance_in_errors(run[f"r.{k}"].ravel(), distribution) < 2.5, call
    assert distance_in_errors(run["r.3"].ravel(), stats.norm(1, 2.2)) > 2.5
    assert np.unique(run["r.1"]).size == run["r.1"].size


def test_transformed_data_are_drawn_once_for_all_chains(stan, metrolane):
    source = f"""transformed data {{ real u = uniform_rng(0, 1); }} {PARAMETER}
                 generated quantities {{ real v = u; }}"""
    assert np.unique(metrolane.sample(*stan.write(source, None))["v"]).size == 1


def test_a_domain_error_leaves_that_draw_of_the_generated_quantities_unset(stan, metrolane):
    source = """parameters { real x; } transformed parameters { real t = 2 * x; }
                model { x ~ std_normal(); }
                generated quantities { real first = 1; real y = normal_rng(0, x); }"""
    run = metrolane.sample(*stan.write(source, None))
    assert (run["t"] == 2 * run["x"]).all()
    assert (np.isnan(run["first"]) == (run["x"] <= 0)).all()
    assert (np.isnan(run["y"]) == (run["x"] <= 0)).all()
    told = metrolane("sample", "model.stan", "--chains", 16).stderr
    assert told.count("model.stan:3:65: normal_rng: the scale is -") == 1


def test_draws_that_take_much_arithmetic_are_thinned_more(stan, metrolane):
    source = """data { int N; } parameters { vector[30] x; } model { x ~ std_normal(); }
                generated quantities { real s = 0; for (n in 1:N) s += exp(x[1] / n); }"""
    options = "--sampler", "componentwise"
    light, heavy = (
        metrolane.sample(*stan.write(source, {"N": count}), *options, output=str(count)).record
        for count in (1, 3000)
    )
    assert heavy["warmup"] == light["warmup"]
    assert heavy["thin"] > light["thin"]
