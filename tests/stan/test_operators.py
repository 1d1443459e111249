"""Operators between scalars and containers, against NumPy."""

import numpy as np
from container_table import assert_table

TABLE = {
    "v ^ 2": lambda x: x.v**2,
    "2 ^ v'": lambda x: 2**x.v,
    "exp(v) ^ v": lambda x: np.exp(x.v) ** x.v,
    "a ^ 2": lambda x: x.a * x.a,
    "to_array_1d(v) ^ {1, 2, 3}": lambda x: x.v ** [1, 2, 3],
    "({m, 2 * m} ^ 3)[2]": lambda x: 8 * x.m**3,
    "{1, 2, 3} ^ v[1]": lambda x: np.array([1, 2, 3]) ** x.v[0],
    "-v ^ 2": lambda x: -(x.v**2),
    "1 / exp(v)": lambda x: np.exp(-x.v),
    "v[1] / exp(v')": lambda x: x.v[0] * np.exp(-x.v),
    "2 / exp(a)": lambda x: 2 * np.exp(-x.a),
    "v' / s": lambda x: np.linalg.solve(x.s, x.v),
}


def test_operators(stan):
    assert_table(stan, TABLE)


def test_the_deepest_array_of_ints_flattens_to_ints(stan):
    source = """data { array[1, 1, 1, 1, 1, 1, 1, 1, 2] int n; } parameters { real x; }
                model { target += x * (to_array_1d(n)[2] / 2); }"""
    stan.assert_density(
        source, lambda x: 2 * x[0], [0.5], {"n": np.reshape([1, 5], (1,) * 8 + (2,))}
    )


def test_the_largest_type_in_stans_signatures(stan):
    source = """data { array[1, 1, 1, 1, 1, 1, 1, 1, 2] matrix[1, 3] y; } parameters { real x; }
        model { target += x * num_elements(y) + exp(y)[1, 1, 1, 1, 1, 1, 1, 1, 2, 1, 3]; }"""
    y = np.arange(6.0).reshape((1,) * 8 + (2, 1, 3))
    stan.assert_density(source, lambda x: 6 * x[0] + np.exp(5), [0.5], {"y": y})
