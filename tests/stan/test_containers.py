"""Making, cutting, joining, reducing and sorting containers, against NumPy and SciPy."""

import numpy as np
import pytest
from container_table import assert_faults, assert_table
from scipy import sparse, special

SHAPES = {
    "[size(v), size(m), rows(m), cols(m), rows(v), cols(v), rows(v'), cols(v')]": (
        lambda x: [3, 6, 2, 3, 3, 1, 1, 3]
    ),
    "[num_elements({m, m}), size(dims(1)), size(dims(v[1]))]": lambda x: [12, 0, 0],
    "dims({m, m, m, m})": lambda x: [4, 2, 3],
    "rep_array(v, 2)[2] + rep_vector(v[1], 3) + rep_row_vector(2, 3)'": lambda x: x.v + x.v[0] + 2,
    "rep_matrix(v, 2)' + 2 * rep_matrix(v', 2) + rep_matrix(v[2], 2, 3)": (
        lambda x: 3 * np.array([x.v, x.v]) + x.v[1]
    ),
    "[ones_vector(2)', ones_row_vector(2), zeros_vector(2)', zeros_row_vector(2)]": (
        lambda x: [[1, 1], [1, 1], [0, 0], [0, 0]]
    ),
    "to_matrix({ones_array(2), zeros_array(2), ones_int_array(2), zeros_int_array(2)})": (
        lambda x: [[1, 1], [0, 0], [1, 1], [0, 0]]
    ),
    "[one_hot_vector(3, 1)', one_hot_row_vector(3, 3), uniform_simplex(3)']": (
        lambda x: [[1, 0, 0], [0, 0, 1], [1 / 3] * 3]
    ),
    "append_array(one_hot_array(2, 2), one_hot_int_array(3, 2))": lambda x: [0, 1, 0, 1, 0],
    "[linspaced_vector(4, -1, 5)', linspaced_row_vector(4, 2, 2)]": (
        lambda x: [[-1, 1, 3, 5], [2, 2, 2, 2]]
    ),
    "append_array(linspaced_array(0, 1, 2), linspaced_array(1, 1, 2))": lambda x: [2],
    "append_array(linspaced_int_array(3, 2, 7), linspaced_int_array(5, 1, 3))": (
        lambda x: [2, 4, 6, 1, 1, 2, 2, 3]
    ),
    "to_vector(m) + 2 * to_row_vector(m)' + 4 * to_vector(to_array_1d(m))": (
        lambda x: 7 * x.m.T.ravel()
    ),
    "to_array_1d({to_array_2d(m), to_array_2d(2 * m)})": lambda x: np.ravel([x.m, 2 * x.m]),
    "v[to_array_1d({{{1, 3}}, {{2, 2}}})]": lambda x: x.v[[0, 2, 1, 1]],
    "to_matrix(m, 3, 2) + 2 * to_matrix(m, 3, 2, 1) + 4 * to_matrix(m, 3, 2, 0)": (
        lambda x: 3 * x.m.reshape(3, 2, order="F") + 4 * x.m.T
    ),
    "to_matrix({1, 2, 3, 4, 5, 6}, 2, 3, 0)": lambda x: [[1, 2, 3], [4, 5, 6]],
    "to_matrix({v', 2 * v'}) + to_matrix(to_array_2d(m))": lambda x: x.m + np.outer([1, 2], x.v),
    "to_matrix(v) * to_matrix(v')": lambda x: np.outer(x.v, x.v),
    "[col(m, 2)', sub_row(m, 2, 2, 2), sub_col(s, 2, 1, 2)', head(row(m, 1), 2), tail(v, 2)']": (
        lambda x: [x.m[:, 1], x.m[1, 1:], x.s[1:, 0], x.m[0, :2], x.v[1:]]
    ),
    "block(a, 2, 1, 2, 3)": lambda x: x.a[1:],
    "tail(head({a, s, -a}, 2), 1)[1] + segment({a, s}, 1, 1)[1]": lambda x: x.s + x.a,
    "reverse(v) + reverse(m[1])' + reverse({v, 2 * v})[1] + v[reverse({1, 1, 2})]": (
        lambda x: (x.v + x.m[0])[::-1] + 2 * x.v + x.v[[1, 0, 0]]
    ),
    "to_matrix(append_array({m[1], m[2]}, {v'}))": lambda x: np.vstack([x.m, x.v]),
    "append_array({1, 2}, append_array({v[1]}, to_array_1d(empty)))": lambda x: [1, 2, x.v[0]],
    "append_row(append_row(1, v), append_row(segment(v, 2, 1), 5))": (
        lambda x: [1, *x.v, x.v[1], 5]
    ),
    "append_row(append_row(v', m), append_row(append_row(m, v'), append_row(v', v')))": (
        lambda x: np.vstack([x.v, x.m, x.m, x.v, x.v, x.v])
    ),
    "append_col(append_col(v, s), append_col(append_col(s, v), append_col(v, v)))": (
        lambda x: np.column_stack([x.v, x.s, x.s, x.v, x.v, x.v])
    ),
    "append_col(append_col(1, v'), append_col(v', 2))": lambda x: [1, *x.v, *x.v, 2],
}


def mixture(weights, logs):
    return special.logsumexp(logs, b=special.softmax(weights))


REDUCTIONS = {
    "[sum(v), sum(m), prod(v), prod(m), sum({1, 2}), prod({2, 3}), max({1, 7}), min({4, -1})]": (
        lambda x: [x.v.sum(), x.m.sum(), x.v.prod(), x.m.prod(), 3, 6, 7, -1]
    ),
    "[max(v), min(v), max(m), min(m)]": lambda x: [x.v.max(), x.v.min(), x.m.max(), x.m.min()],
    "[mean(v), sd(v), variance(v), mean(m), sd(m), variance(m), sd(v[:1])]": (
        lambda x: [*(f for y in (x.v, x.m) for f in (y.mean(), y.std(ddof=1), y.var(ddof=1))), 0]
    ),
    "[sum(empty), prod(empty), exp(max(empty)), exp(-min(empty)), exp(log_sum_exp(empty))]": (
        lambda x: [0, 1, 0, 0, 0]
    ),
    "cumulative_sum(v) + to_vector(cumulative_sum({1, 2, 3}))": lambda x: np.cumsum(
        np.add(x.v, [1, 2, 3])
    ),
    "[log_sum_exp(v + 900) - 900, log_sum_exp(m)]": (
        lambda x: [special.logsumexp(x.v), special.logsumexp(x.m)]
    ),
    "[softmax(v + 900)', log_softmax(v)']": (
        lambda x: [special.softmax(x.v), special.log_softmax(x.v)]
    ),
    "[norm1(v), norm2(v), dot_self(v), distance(v, m[1]), squared_distance(v', m[1])]": (
        lambda x: [
            abs(x.v).sum(),
            np.linalg.norm(x.v),
            x.v @ x.v,
            np.linalg.norm(x.v - x.m[0]),
            ((x.v - x.m[0]) ** 2).sum(),
        ]
    ),
    "[distance(v, v), norm2(empty), squared_distance(v[1], 2)]": (
        lambda x: [0, 0, (x.v[0] - 2) ** 2]
    ),
    "[log_mix(softmax(v), m[1]), log_mix(softmax(v)', {m[1], m[2]})]": (
        lambda x: [mixture(x.v, x.m[0]), mixture(x.v, x.m[0]) + mixture(x.v, x.m[1])]
    ),
    "[sort_asc(to_vector(a))', sort_desc(to_row_vector(a))]": (
        lambda x: [np.sort(x.a, None), np.sort(x.a, None)[::-1]]
    ),
    "to_matrix({sort_indices_asc(to_vector(m)), sort_indices_desc(to_vector(m))})": (
        lambda x: [np.argsort(x.m.T, None) + 1, np.argsort(-x.m.T, None) + 1]
    ),
    "to_matrix({sort_asc({3, 1, 3}), sort_desc({1, 3, 2}), sort_indices_desc({3, 1, 3})})": (
        lambda x: [[1, 3, 3], [3, 2, 1], [1, 3, 2]]
    ),
    "[rank(v, 2), rank({4, 4, 1}, 1)]": lambda x: [(x.v < x.v[1]).sum(), 1],
    "append_array(quantile({3, 1, 9, 4}, {0, 0.4, 1}), {quantile([2, 7], 0.3)})": (
        lambda x: [*np.quantile([3, 1, 9, 4], [0, 0.4, 1]), 3.5]
    ),
}

HOLES = np.array([[0, 2, 3], [0, 0, 0], [5, 0, 0]])
CSR = "{2, 3, 1}, {1, 3, 3, 4}"


def filled(values):
    return sparse.csr_array((values, [1, 2, 0], [0, 2, 2, 3])).toarray()


SPARSE = {
    f"csr_extract_w({HOLES.tolist()})": lambda x: sparse.csr_array(HOLES).data,
    f"csr_extract_v({HOLES.tolist()})": lambda x: sparse.csr_array(HOLES).indices + 1,
    f"csr_extract_u({HOLES.tolist()})": lambda x: sparse.csr_array(HOLES).indptr + 1,
    f"csr_to_dense_matrix(3, 3, v, {CSR})": lambda x: filled(x.v),
    f"csr_matrix_times_vector(3, 3, v, {CSR}, m[1]')": lambda x: filled(x.v) @ x.m[0],
}


@pytest.mark.parametrize("table", [SHAPES, REDUCTIONS, SPARSE], ids=["shapes", "sums", "sparse"])
def test_values_and_gradients(stan, table):
    assert_table(stan, table)


def test_a_size_that_a_parameter_decides(stan):
    case = f"csr_extract_w(a .* {HOLES.tolist()})"
    assert_table(stan, {case: lambda x: sparse.csr_array(x.a * HOLES).data})


def test_the_sorting_network_at_every_size(stan):
    source = """data { int n; } parameters { vector[n] x; }
                model { target += sort_asc(x)' * linspaced_vector(n, 1, n); }"""
    for n in [*range(1, 20), 31, 32, 33, 1000]:
        points = np.random.default_rng(n).integers(n, size=(8, n))
        ranks = points.argsort(kind="stable").argsort() + 1
        assert (np.array(stan.logp(source, points, {"n": n})[1]) == ranks).all()


def test_faults(stan):
    assert_faults(
        stan,
        {
            "head(v, 4)": "4",
            "tail(v, -1)": "must not be negative",
            "to_matrix(m, 2, 2, 0)": "cannot fill",
            "append_array({v}, {v[:2]})[1]": "size",
            "[distance(v, v[:2])]": "do not match",
            "[mean(empty)]": "empty",
            "one_hot_vector(3, 4)": "from 1 to 3",
            "linspaced_vector(3, 2, 1)": "no finite range",
            "[quantile([1, 2], 1.5)]": "from 0 to 1",
            "csr_to_dense_matrix(3, 3, v, {2, 4, 1}, {1, 3, 3, 4})": "4",
            f"csr_matrix_times_vector(2, 3, v, {CSR}, v)": "do not match",
            "sort_indices_asc(sqrt(-exp(v)))": None,
            "[log_mix(1 + exp(v), v)]": None,
        },
    )
