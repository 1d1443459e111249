"""Starts for large constrained variables, and for given values whose bounds depend on others."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import special


@pytest.mark.parametrize("size", [30, 35, pytest.param(100, marks=pytest.mark.slow)])
def test_a_large_correlation_matrix(stan, metrolane, assert_mean, size):
    source = "data { int K; } parameters { corr_matrix[K] R; } model { R ~ lkj_corr(2); }"
    run = metrolane.sample(*stan.write(source, {"K": size}))
    for column in ("R.1.2", f"R.{size - 1}.{size}"):
        assert_mean(run[column] ** 2, 1 / (size + 3))


def test_a_large_covariance_matrix_of_normal_data(stan, metrolane, assert_mean):
    source = """
    data { int N; int K; array[N] vector[K] y; } parameters { cov_matrix[K] S; }
    model { S ~ inv_wishart(K + 2, identity_matrix(K)); y ~ multi_normal(zeros_vector(K), S); }"""
    y = np.random.default_rng(1).normal(size=(200, 30))
    run = metrolane.sample(*stan.write(source, {"N": 200, "K": 30, "y": y}))
    mean = (np.eye(30) + y.T @ y) / 201
    for i, j in ((1, 1), (30, 30), (30, 29)):
        assert_mean(run[f"S.{i}.{j}"], mean[i - 1, j - 1])


def test_a_start_that_is_valid_but_nearly_singular_is_left(stan, metrolane):
    source = """
    data { int K; } parameters { cholesky_factor_corr[K] L; }
    model { ones_vector(K) ~ multi_normal_cholesky(zeros_vector(K), L); }
    generated quantities { real misfit = dot_self(mdivide_left_tri_low(L, ones_vector(K))); }"""
    assert starts(stan, metrolane, source, data={"K": 60})["misfit"].max() < 1e8


def test_a_long_ordered_vector(stan, metrolane, assert_mean):
    """The chances of the classes are Dirichlet, and the last is 0 to rounding beyond 8.3."""
    source = """
    data { int K; } parameters { ordered[K] c; }
    model { c ~ std_normal(); target += 3 * log(append_row(Phi(c), 1) - append_row(0, Phi(c))); }"""
    run = metrolane.sample(*stan.write(source, {"K": 60}))
    for k in (1, 20, 60):
        assert_mean(special.ndtr(run[f"c.{k}"]), k / 61)


def starts(stan, metrolane, source, given=None, data=None, status=(0, 3)):
    """The chains all but stand still."""
    Path("init.json").write_text(json.dumps(given))
    still = ["--sampler", "metropolis", "--step", "1e-12", "--warmup", "0", "--draws", "4"]
    words = [*stan.write(source, data), *still, *(["--init", "init.json"] if given else [])]
    if status == 1:
        return metrolane("sample", *words, status=1).stderr
    return metrolane.sample(*words, status=status)


SHARES = "real<lower=0, upper=1> p; real<lower=0, upper=1 - p> q;"


@pytest.mark.parametrize(
    ("declarations", "value"),
    [
        (SHARES, 0.2),
        (SHARES, 0.9999),
        ("real a; real<lower=a> q;", -5000),
        ("real a; real<lower=a, upper=a + 0.001> q;", 17.3),
        ("real a; real b; real<lower=a, upper=b> c; real<lower=c, upper=b> q;", 40),
        ("real a; real b; real<lower=a, upper=b> c; real q;", 1),
        ("real a; real<multiplier=a> q;", 3),
        ("real a; real<lower=log(a)> q;", -3),
        ("simplex[40] w; real<lower=0, upper=w[7]> q;", 0.9),
        ("vector[200] a; vector[200] b; vector<lower=a, upper=b>[200] q;", [-9, 9] * 100),
    ],
)
def test_the_other_parameters_make_room_for_a_given_value(stan, metrolane, declarations, value):
    source = f"parameters {{ real free; {declarations} }} model {{ free ~ std_normal(); }}"
    run = starts(stan, metrolane, source, {"q": value})
    assert run["q" if np.isscalar(value) else "q.200"] == pytest.approx(np.ravel(value)[-1])
    assert sorted(np.floor(2 * run["free"][0])) == list(range(-4, 4))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"q": 1.5}, "q is 1.5, but must be at most 1\n"),
        ({"q": -1}, "q is -1, but must be at least 0\n"),
        ({"p": 0.9, "q": 0.2}, "q is 0.2, but must be at most 0.1\n"),
        ({"p": 2, "q": 0.2}, "p is 2, but must be at most 1\n"),
    ],
)
def test_a_value_that_cannot_fit_is_named(stan, metrolane, given, message):
    assert message in starts(stan, metrolane, f"parameters {{ {SHARES} }}", given, status=1)


@pytest.mark.parametrize("given", [None, {"p": 0.5}, {"p": 0.5, "q": 1}])
@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ('if (p < 99) reject("too low");', "too low"),
        ("q ~ normal(0, -exp(p));", "must be positive"),
        ("target += ode_rk45(f, [1]', 0, {5.0}, p)[1, 1];", "too late"),
    ],
)
def test_a_start_that_the_model_rejects_gives_the_cause(stan, metrolane, given, statement, cause):
    source = f"""
    functions {{ vector f(real t, vector y, real k) {{
        if (t > 3) reject("too ", "late"); return -k * y; }} }}
    parameters {{ real p; real q; }} model {{ {statement} }}"""
    assert cause in starts(stan, metrolane, source, given, status=1)


def test_names_are_checked_before_any_folder_is_made(stan, metrolane):
    Path("init.json").write_text('{"salary": 1}')
    Path("file").touch()
    words = [*stan.write("parameters { real p; }", None), "--init=init.json", "-o", "file/run"]
    assert "'salary' is given a value" in metrolane("sample", *words, status=1).stderr
