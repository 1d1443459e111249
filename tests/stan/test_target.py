"""What `~` drops, what target() gives, and which NaN arguments reject a point."""

import numpy as np
import pytest
from scipy import stats

POINTS = [-1.3, -0.2, 0.4, 1.1, 2.6]
Y = np.array([0.3, -1.1, 0.8])
FUNCTIONS = """functions {
  real either_lpdf(vector y, real x) {
    if (x > 0) return normal_lupdf(y | x, 2);
    return cauchy_lupdf(y | x, 3);
  }
  void first_lp(vector y, real x, int n) {
    if (n > 0) { y[n] ~ normal(x, 2); first_lp(y, x, n - 1); }
  }
}"""


def either(x):
    return (stats.norm(x, 2) if x > 0 else stats.cauchy(x, 3)).logpdf(Y).sum()


def first(x):
    return stats.norm.logpdf(Y[: 1 + (x > 0) + (x > 1)], x, 2).sum()


CHOSEN = {
    "if (x > 0) y ~ normal(x, 2); else y ~ cauchy(x, 3);": either,
    "target += x > 0 ? normal_lupdf(y | x, 2) : cauchy_lupdf(y | x, 3);": either,
    "y ~ either(x);": either,
    "for (i in 1:n) y[i] ~ normal(x, 2);": first,
    "for (i in 1:3) { if (i > n) break; y[i] ~ normal(x, 2); }": first,
    "int i = 0; while (i < n) { i += 1; y[i] ~ normal(x, 2); }": first,
    "y[1:n] ~ normal(x, 2);": first,
    "first_lp(y, x, n);": first,
    "if (x > 0) first_lp(y, x, 3);": lambda x: (x > 0) * stats.norm.logpdf(Y, x, 2).sum(),
    "if (x > 0) y ~ normal(0, 2);": lambda x: (x > 0) * stats.norm.logpdf(Y, 0, 2).sum(),
    "y ~ normal(x, x > 0 ? 2 : 5);": lambda x: stats.norm.logpdf(Y, x, 2 if x > 0 else 5).sum(),
    "n ~ poisson(4);": lambda x: stats.poisson.logpmf(1 + (x > 0) + (x > 1), 4),
    "1.5 ~ uniform(0, n);": lambda x: stats.uniform.logpdf(1.5, 0, 1 + (x > 0) + (x > 1)),
}


@pytest.mark.parametrize("statement", CHOSEN)
def test_a_term_that_a_parameter_chooses_is_no_constant(stan, statement):
    source = f"""{FUNCTIONS} data {{ vector[3] y; }} parameters {{ real x; }}
                 model {{ int n = 1 + (x > 0) + (x > 1); {statement} }}"""
    exact = CHOSEN[statement]
    dropped = stan.logp(source, POINTS[-1:], {"y": Y})[0][0] - exact(POINTS[-1])
    stan.assert_density(source, lambda x: exact(float(x[0])) + dropped, POINTS, {"y": Y})


def test_a_term_that_the_data_choose_is_dropped(stan):
    source = f"""{FUNCTIONS} data {{ vector[3] y; }} parameters {{ real x; }}
    model {{
      for (value in y) {{ real copy = value; if (copy > 0) value ~ normal(x, 2); }}
      y ~ cauchy(0, 3); first_lp(y, x, 1); exp(x) ~ chi_square(2);
    }}"""

    def reference(x):
        return -np.sum((Y[[0, 0, 2]] - x[0]) ** 2) / 8 - np.exp(x[0]) / 2

    stan.assert_density(source, reference, POINTS, {"y": Y})


def test_a_saved_target_has_no_jacobian_and_no_terms_of_a_tilde(stan, metrolane):
    source = """
    functions {
      real noted_lp(real s) { s ~ exponential(1); target += -s; return target(); }
      real stretched_jacobian(real s) { jacobian += -s / 2; return s; }
    }
    parameters { real<lower=0> s; simplex[3] w; }
    transformed parameters {
      real at_first = target(), noted = noted_lp(s);
      jacobian += -s / 4;
      real same = stretched_jacobian(s), at_last = target();
    }"""
    run = metrolane.sample(*stan.write(source, None))
    assert (run["at_first"] == 0).all()
    assert (run["noted"] == -run["s"]).all()
    assert (run["at_last"] == -run["s"]).all()


def test_in_the_density_it_has_both(stan):
    source = """
    functions { void noted_lp(real s) { s ~ exponential(1); } }
    parameters { real<lower=0> s; }
    transformed parameters { noted_lp(s); jacobian += s^2; real so_far = target(); }
    model { target += 2 * so_far; }"""
    stan.assert_density(source, lambda u: 3 * (u[0] - np.exp(u[0]) + np.exp(2 * u[0])), POINTS)


@pytest.mark.parametrize("level", ["scalar", None])
def test_it_passes_through_recursive_functions(stan, level):
    source = """
    functions {
      void grow_lp(real x) { if (x > 0) { target += x * target(); grow_lp(x - 1); target += 1; } }
    }
    parameters { real x; }
    model { target += x; grow_lp(x); target += -target() / 4; }"""

    def reference(x):
        factors = np.arange(x[0], 0, -1)
        return 0.75 * (x[0] * np.prod(1 + factors) + factors.size)

    stan.assert_density(source, reference, POINTS, level=level)


@pytest.mark.parametrize(
    "statement",
    [
        "target += fmax(normal_lpdf(1 | z, 1), -9);",
        "target += max({cauchy_lpdf(z | 0, 1), -9}) < 0;",
        "real lp = normal_lpdf(y | z * y, 1); if (lp > -99) target += lp;",
        "real unused = student_t_lpdf(1 | 3, z, 1);",
        "target += step(logistic_lcdf(1 | z, 1));",
        "target += fmin(multi_normal_lpdf(y | z * y, identity_matrix(3)), 0);",
        "target += fmax(bernoulli_logit_lpmf(1 | z), -9);",
        "target += fmax(binomial_logit_lpmf(1 | 3, z), -9);",
        "target += fmax(poisson_log_lpmf(1 | z), -9);",
        "target += fmax(categorical_logit_lpmf(1 | z * y), -9);",
        "target += fmax(ordered_logistic_lpmf(1 | z, [0, 1]'), -9);",
        "target += fmax(ordered_probit_lpmf(2 | z, [0, 1]'), -9);",
        "target += fmax(log_mix(0.5, z, 0), -9);",
        "1 ~ bernoulli(fmin(Phi(z), 0.999));",
        "z ~ uniform(-9, 9);",
        "y ~ normal(z * y, 1);",
    ],
)
def test_a_nan_argument_rejects_the_point(stan, statement):
    source = f"""data {{ vector[3] y; }} parameters {{ real x; }}
                 model {{ real z = sqrt(x); {statement} }}"""
    assert np.isfinite(stan.logp(source, [-1, 1], {"y": Y})[0]).tolist() == [False, True]
