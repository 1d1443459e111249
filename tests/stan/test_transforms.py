"""Constrained types: values are valid, the Jacobian is the determinant's, and --init goes back."""

import json
from pathlib import Path

import numpy as np
import pytest
from container_table import WEIGH, weigh
from scipy import linalg, special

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
    "sum_to_zero_matrix[3, 4]": (
        6,
        [3, 4],
        np.ravel,
        lambda x: np.allclose([*x.sum(0), *x.sum(1)], 0),
    ),
    "row_stochastic_matrix[2, 3]": (
        4,
        [2, 3],
        lambda x: x[:, :2].ravel(),
        lambda x: np.allclose(x.sum(1), 1),
    ),
    "column_stochastic_matrix[3, 2]": (
        4,
        [3, 2],
        lambda x: x[:2].ravel(),
        lambda x: np.allclose(x.sum(0), 1),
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


def helmert(size):
    return linalg.helmert(size).T


def correlation_factor(partial):
    """From the partial correlations below the diagonal."""
    left = np.cumprod(np.c_[np.ones(4), np.sqrt(1 - partial[:, :3] ** 2)], axis=1)
    return (partial + np.eye(4)) * left


def placed(places, y):
    matrix = np.zeros(np.max(places, axis=1) + 1)
    matrix[places] = y
    return matrix


def with_exp_diagonal(x):
    return np.where(np.eye(*x.shape), np.exp(x), x)


def squared(factor):
    return factor @ factor.T


def rotated(size):
    return np.roll(helmert(size), -1, axis=0)


def partial_by_rows(y):
    return np.pad(placed(np.tril_indices(4, -1), np.tanh(y)), [(0, 0), (0, 1)])


def partial_by_columns(y):
    return np.pad(placed(np.triu_indices(4, 1), np.tanh(y)).T, [(0, 0), (0, 1)])


# Each is (the type, its unconstrained argument y[k], the sizes that follow it, Stan's transform).
FLAT, WIDE = "vector[6]", "matrix[2, 3]"
FUNCTIONS = {
    "ordered": ("ordered[6]", FLAT, "", lambda y: np.cumsum([y[0], *np.exp(y[1:])])),
    "positive_ordered": ("positive_ordered[6]", FLAT, "", lambda y: np.exp(y).cumsum()),
    "simplex": ("simplex[7]", FLAT, "", lambda y: special.softmax(helmert(7) @ y)),
    "sum_to_zero": ("sum_to_zero_vector[7]", FLAT, "", lambda y: helmert(7) @ y),
    "sum_to_zero ": (
        "sum_to_zero_matrix[3, 4]",
        WIDE,
        "",
        lambda y: rotated(3) @ y.reshape(3, 2).T @ rotated(4).T,
    ),
    "stochastic_column": (
        "column_stochastic_matrix[3, 3]",
        WIDE,
        "",
        lambda y: special.softmax(helmert(3) @ y.reshape(3, 2).T, axis=0),
    ),
    "stochastic_row": (
        "row_stochastic_matrix[2, 4]",
        WIDE,
        "",
        lambda y: special.softmax(y.reshape(3, 2).T @ helmert(4).T, axis=1),
    ),
    "cholesky_factor_corr": (
        "cholesky_factor_corr[4]",
        FLAT,
        ", 4",
        lambda y: correlation_factor(partial_by_rows(y)),
    ),
    "corr_matrix": (
        "corr_matrix[4]",
        FLAT,
        ", 4",
        lambda y: squared(correlation_factor(partial_by_columns(y))),
    ),
    "cholesky_factor_cov": (
        "cholesky_factor_cov[3]",
        FLAT,
        ", 3, 3",
        lambda y: with_exp_diagonal(placed(LOWER, y)),
    ),
    "cov_matrix": (
        "cov_matrix[3]",
        FLAT,
        ", 3",
        lambda y: squared(with_exp_diagonal(placed(LOWER, y))),
    ),
    "unit_vector": ("unit_vector[6]", FLAT, "", lambda y: y / np.linalg.norm(y)),
    "lower_bound": ("vector<lower=2>[6]", FLAT, ", 2", lambda y: 2 + np.exp(y)),
    "upper_bound": ("vector<upper=2>[6]", FLAT, ", 2", lambda y: 2 - np.exp(y)),
    "lower_upper_bound": (
        "vector<lower=2, upper=5>[6]",
        FLAT,
        ", 2, 5",
        lambda y: 2 + 3 * special.expit(y),
    ),
    "offset_multiplier": ("vector<offset=2, multiplier=5>[6]", FLAT, ", 2, 5", lambda y: 2 + 5 * y),
}


@pytest.mark.parametrize("key", FUNCTIONS)
def test_the_functions_and_the_type_follow_the_reference_manual(stan, key):
    name, (declaration, free, sizes, transform) = key.strip(), FUNCTIONS[key]
    back = sizes if "bound" in name or "offset" in name else ""
    source = f"""functions {{ {WEIGH} }} data {{ int which; }}
        parameters {{ {declaration} x; array[2] {free} y; }}
        transformed parameters {{
          array[2] {declaration} z = {name}_constrain(y{sizes});
          if (which == 1) z = {name}_jacobian(y{sizes});
        }}
        model {{
          if (which == 2) target += weigh(to_vector(x));
          if (which == 3) target += weigh(to_vector({name}_unconstrain(z{back})[2]));
          target += weigh(to_vector(z[2]));
        }}"""
    y = np.random.default_rng(3).normal(size=6)
    [base, adjusted, declared, returned] = (
        stan.logp(source, [np.tile(y, 3)], {"which": which})[0][0] for which in range(4)
    )
    value = weigh(transform(y))
    assert declared - base == pytest.approx(value)
    assert adjusted - base == pytest.approx(2 * (base - value), abs=1e-10)
    assert returned - base == pytest.approx(value if name == "unit_vector" else weigh(y))


@pytest.mark.parametrize(
    ("declaration", "value", "message"),
    [
        ("sum_to_zero_matrix[2, 2]", [[1, -1], [1, -1]], "add up to 2, not to 0"),
        ("row_stochastic_matrix[2, 2]", [[1, 1], [0, 0]], "add up to 2, not to 1"),
        ("column_stochastic_matrix[2, 2]", [[2, 0], [-1, 1]], "must not be negative"),
    ],
)
def test_data_that_break_their_type(stan, declaration, value, message):
    source = f"data {{ {declaration} d; }} parameters {{ real x; }}"
    assert message in stan.error(source, {"d": value})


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
