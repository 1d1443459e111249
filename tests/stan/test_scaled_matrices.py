"""Taking a real out of a product with a matrix of data must change no result and no error.

Each program is compared with a twin in which a function hides the product."""

import json
import os
import random

import numpy as np
import pytest

PREAMBLE = """
functions {
  matrix hidden(matrix a) { return a; }
  real mixed_lpdf(vector y, vector mu, real s, matrix a) {
    return multi_normal_lupdf(y | mu, <<s * a>>);
  }
}
data {
  int N; int P; matrix[N, N] A; matrix[N, P] X; vector[N] x; vector[N] y; array[2] vector[N] ys;
}
parameters { real s; real a; vector[P] b; }
"""
PRODUCTS = ["s * A", "A * s", "A / s", "square(s) * A", "-s * (-A) * 2", "(A + A) .* s", "s * A'"]
LOCATIONS = [
    "X * b",
    "a + X * b - x * a",
    "rep_vector(a, N)",
    "(s * X) * exp(b) / 2",
    "x",
    "sin(a * x)",
]
USES = [
    "y ~ multi_normal(MU, @);",
    "target += multi_normal_lpdf(y - (MU) | zeros_vector(N), @);",
    "ys ~ multi_normal(MU, @);",
    "for (j in 1:2) ys[j] ~ multi_normal(MU, @);",
    "y' ~ multi_normal(MU, @);",
    "y ~ multi_normal_prec(MU, @);",
    "target += multi_normal_prec_lpdf(ys | MU, @);",
    "y ~ multi_student_t(4, MU, @);",
    "target += multi_student_t_lpdf(ys | 3 + square(a), MU, @);",
    "y ~ multi_normal_cholesky(MU, @);",
    "matrix[N, N] L = cholesky_decompose(@); y ~ multi_normal_cholesky(MU, L);",
    "target += y' * (cholesky_decompose(@) * (MU));",
    "target += y' * (inverse(@) * (MU)) + log_determinant(@);",
    "target += y' * (inverse_spd(@) * (MU)) + log_determinant_spd(@);",
    "target += y' * ((@) \\ (MU)) + sum((a * X') / (@));",
    "target += y' * mdivide_left_spd(@, MU) + mdivide_right_spd((MU)', @) * x;",
]


def data_of(rng, n, columns=2):
    root = rng.normal(size=(n, n))
    return {
        "N": n, "P": columns, "A": root @ root.T + np.eye(n), "X": rng.normal(size=(n, columns)),
        "x": rng.normal(size=n), "y": rng.normal(size=n), "ys": rng.normal(size=(2, n)),
    }  # fmt: skip


def spellings(source):
    return [source.replace("<<", opening).replace(">>", ")") for opening in ("(", "hidden(")]


def outcome(stan, source, data, points):
    """What logp says of each point."""
    return json.loads(stan.run_logp(source, points, data, None, 0).stdout)["points"]


def assert_same(stan, blocks, data, scales=(0.7, 1.9, -0.6, 0)):
    rng = np.random.default_rng(0)
    points = [[s, *rng.normal(size=1 + data["P"])] for s in scales]
    found, plain = (outcome(stan, source, data, points) for source in spellings(PREAMBLE + blocks))
    for one, other in zip(found, plain, strict=True):
        value = float(other["log_density"])
        if not np.isfinite(value):
            assert not np.isfinite(float(one["log_density"]))
            continue
        assert float(one["log_density"]) == pytest.approx(value, rel=1e-10, abs=1e-10)
        assert one["gradient"] == pytest.approx(other["gradient"], rel=1e-8, abs=1e-9)
    return found


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_SCALED_MATRICES", len(USES)))))
def test_value_gradient_and_domain(stan, seed):
    pick, rng = random.Random(seed), np.random.default_rng(seed)
    product, location = f"<<{pick.choice(PRODUCTS)}>>", pick.choice(LOCATIONS)
    start, use = "", USES[seed % len(USES)]
    if pick.random() < 0.5:
        start, product = f"matrix[N, N] S; vector[N] mu = {location}; S = {product};", "S"
        location = "mu"
    model = f"model {{ {start} {use.replace('@', product).replace('MU', location)} }}"
    data = data_of(rng, 6)
    found = assert_same(stan, model, data)
    assert np.isfinite(float(found[0]["log_density"]))
    lopsided, indefinite = data["A"].copy(), data["A"].copy()
    lopsided[3, 1] += 0.1
    indefinite[4, 4] = -1
    for matrix in (-data["A"], lopsided, indefinite):
        assert_same(stan, model, data | {"A": matrix})
    for n, columns in ((1, 3), (3, 0), (0, 0)):
        assert_same(stan, model, data_of(rng, n, columns))


@pytest.mark.parametrize(
    "blocks",
    [
        "transformed parameters { cov_matrix[N] S = <<s * A>>; }"
        "model { y ~ multi_normal(X * b, S); }",
        "model { y ~ mixed(X * b, s, A); y ~ mixed(a * x, s, 2 * A); }",
        "model { matrix[N, N] B = 2 * A; y ~ multi_normal(X * b, <<B>>);"
        "  y ~ multi_normal(X * b, <<A>>); }",
        "model { if (a > 0) y ~ multi_normal(X * b, <<s * A>>); }",
        "model { real t = s; matrix[N, N] S = <<t * A>>; t = 3; y ~ multi_normal(t * X * b, S); }",
        "model { matrix[N, N] S = <<s * A>>;"
        "  for (j in 1:2) { y ~ multi_normal(x, S); S[1, 1] += 1; } }",
    ],
)
def test_where_the_product_stands(stan, blocks):
    assert_same(stan, blocks, data_of(np.random.default_rng(1), 5))


@pytest.mark.parametrize("family", ["multi_normal", "multi_normal_cholesky"])
def test_the_messages_are_the_same(stan, family):
    data = data_of(np.random.default_rng(2), 5)
    lopsided, indefinite = data["A"].copy(), data["A"].copy()
    lopsided[3, 1] += 3e-9  # Within the tolerance until it is scaled.
    indefinite[2, 2] = -1
    source = PREAMBLE + f"model {{ y ~ {family}(X * b, <<s * A>>); }}"
    cases = [(data["A"], -1), (data["A"], 0), (indefinite, 2), (indefinite, -2), (lopsided, -10)]
    for matrix, s in cases:
        found, plain = (
            stan.refusal(spelling, data | {"A": matrix}, {"s": s, "a": 0, "b": [1, 2]})
            for spelling in spellings(source)
        )
        assert found == plain


@pytest.mark.parametrize("family", ["multi_normal", "multi_normal_prec"])
def test_a_component_that_is_infinitely_far_has_no_weight(stan, family):
    source = f"""
    data {{ matrix[2, 2] K; vector[2] y, w; }} parameters {{ real a, p; }}
    model {{ target += log_sum_exp(p, {family}_lpdf(y | a * w + log([1, 0]'), K)); }}"""
    data = {"K": [[2, 1], [1, 2]], "y": [1, 2], "w": [3, 1]}
    stan.assert_density(source, lambda x: x[1], [[0.3, 0.7], [-1, 2]], data)
