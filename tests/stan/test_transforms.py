"""Constrained types: each value is valid, the Jacobian is the determinant's, and --init goes back."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import special

LOWER, BELOW = np.tril_indices(3), np.tril_indices(3, -1)


def is_correlation(r):
    return np.allclose(np.diag(r), 1) and np.allclose(r, r.T) and min(np.linalg.eigvalsh(r)) > 0


# Each is (type, coordinates, shape, the entries that the density is over, what must hold).
TYPES = {
    "vector<lower=-1>[2]": (2, [2], np.ravel, lambda x: (x > -1).all()),
    "row_vector<upper=[1, -2]>[2]": (2, [2], np.ravel, lambda x: (x < [1, -2]).all()),
    "matrix<lower=-3, upper=5>[2, 3]": (6, [2, 3], np.ravel, lambda x: (abs(x - 1) < 4).all()),
    "vector<lower=[-1e999, 0, -1e999]', upper=[2, 1e999, 1e999]'>[3]": (
        (3, [3], np.ravel, lambda x: x[0] < 2 and x[1] > 0)
    ),
    "vector<offset=2, multiplier=[3, 5]'>[2]": (2, [2], np.ravel, lambda x: np.isfinite(x).all()),
    "ordered[3]": (3, [3], np.ravel, lambda x: (np.diff(x) > 0).all()),
    "positive_ordered[3]": (3, [3], np.ravel, lambda x: (np.diff([0, *x]) > 0).all()),
    "simplex[4]": (3, [4], lambda x: x[:3], lambda x: np.isclose(x.sum(), 1) and (x > 0).all()),
    "array[2] simplex[3]": (
        4,
        [2, 3],
        lambda x: x[:, :2].ravel(),
        lambda x: np.allclose(x.sum(1), 1),
    ),
    "sum_to_zero_vector[4]": (3, [4], np.ravel, lambda x: np.isclose(x.sum(), 0)),
    "cholesky_factor_corr[3]": (3, [3, 3], lambda x: x[BELOW], lambda x: is_correlation(x @ x.T)),
    "corr_matrix[4]": (6, [4, 4], lambda x: x[np.tril_indices(4, -1)], is_correlation),
    "cholesky_factor_cov[3, 2]": (
        5,
        [3, 2],
        lambda x: x[np.tril_indices(3, 0, 2)],
        lambda x: x[0, 1] == 0,
    ),
    "cov_matrix[3]": (6, [3, 3], lambda x: x[LOWER], lambda x: min(np.linalg.eigvalsh(x)) > 0),
}


def value_and_slopes(stan, declaration, shape, point):
    """The program adds one element to the Jacobian, or none."""
    subscript = ", ".join(f"at[{d + 1}]" for d in range(len(shape)))
    source = f"""data {{ array[{len(shape)}] int at; }} parameters {{ {declaration} x; }}
                 model {{ if (at[1] > 0) target += x[{subscript}]; }}"""
    [jacobian], [base] = stan.logp(source, [point], {"at": [0] * len(shape)})
    value, slopes = np.empty(shape), np.empty([point.size, *shape])
    for index in np.ndindex(*shape):
        [total], [gradient] = stan.logp(source, [point], {"at": np.add(index, 1)})
        value[index], slopes[:, *index] = total - jacobian, gradient - base
    return jacobian, value, slopes


@pytest.mark.parametrize("declaration", TYPES)
def test_jacobian_and_the_way_back(stan, metrolane, declaration):
    dim, shape, entries, holds = TYPES[declaration]
    point = np.random.default_rng(dim).normal(size=dim)
    jacobian, value, slopes = value_and_slopes(stan, declaration, shape, point)
    assert holds(value)
    matrix = np.array([entries(slope) for slope in slopes])
    assert jacobian == pytest.approx(np.linalg.slogdet(matrix @ matrix.T)[1] / 2, abs=1e-9)

    Path("init.json").write_text(json.dumps({"x": value.tolist()}))
    files = stan.write(f"parameters {{ {declaration} x; }}", None)
    still = ["--step", 1e-24, "--warmup", 0, "--draws", 1, "--chains", 1, "--sampler", "mala"]
    run = metrolane.sample(*files, "--init", "init.json", *still, status=3)
    assert run.draws[0, 0, -value.size :] == pytest.approx(value.T.ravel(), abs=1e-8)


def test_a_unit_vector_has_a_normal_radius(stan):
    source = "parameters { unit_vector[3] x; } model { target += x[2]; }"
    stan.assert_density(source, lambda y: y[1] / np.linalg.norm(y) - y @ y / 2, [(1, -2, 0.5)])


def test_a_bound_that_uses_an_earlier_parameter(stan):
    source = """parameters { real<lower=0> a; array[2] real<lower=-a, upper=2 * a> b; }
                model { target += b[1] * b[2]; }"""

    def reference(y):
        a, share = np.exp(y[0]), special.expit(y[1:])
        return y[0] + np.log(3 * a * share * (1 - share)).sum() + (3 * a * share - a).prod()

    stan.assert_density(source, reference, np.random.default_rng(0).normal(size=(9, 3)))


def test_the_three_orders_of_elements(stan, metrolane):
    source = """data { array[2] matrix[2, 3] d; } parameters { array[2] matrix[2, 3] m; }
                model { for (k in 1:2) to_vector(m[k]) ~ normal(to_vector(d[k]), 1e-3); }"""
    d = np.arange(12.0).reshape(2, 2, 3)
    _, [gradient] = stan.logp(source, [np.zeros(12)], {"d": d})
    assert gradient * 1e-6 == pytest.approx(d.transpose(0, 2, 1).ravel())

    run = metrolane.sample(*stan.write(source, {"d": d}))
    assert run.record["columns"][-12:-9] == ["m.1.1.1", "m.2.1.1", "m.1.2.1"]
    assert run.draws[:, :, -12:].mean(axis=(0, 1)) == pytest.approx(d.T.ravel(), abs=1e-3)
