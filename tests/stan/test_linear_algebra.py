"""Products, factorisations and covariance functions, against NumPy and SciPy."""

from pathlib import Path

import numpy as np
import pytest
from container_table import POINTS, assert_faults, assert_table, program
from numpy.linalg import cholesky, inv, solve
from scipy import linalg
from scipy.spatial.distance import cdist

PRODUCTS = {
    "(m .* m - m ./ exp(m) + 2 ./ (1 + m .^ 2)) / 3": (
        lambda x: (x.m * x.m - x.m / np.exp(x.m) + 2 / (1 + x.m**2)) / 3
    ),
    "add(subtract(2, minus(a)), elt_multiply(plus(a), elt_divide(divide(s, 2), exp(a))))": (
        lambda x: 2 + x.a + x.a * x.s / 2 / np.exp(x.a)
    ),
    "multiply(multiply(v, multiply(v', a)), multiply(multiply(v', multiply(a, v)), a))": (
        lambda x: np.outer(x.v, x.v @ x.a) @ x.a * (x.v @ x.a @ x.v)
    ),
    "v[{divide(7, elt_divide(5, 2)), add(0, elt_multiply(1, 1)), subtract(multiply(2, 2), 1)}]": (
        lambda x: x.v[[2, 0, 2]]
    ),
    "[dot_product(v, m[1]), quad_form(a, v), quad_form_sym(s, v), trace_quad_form(a, v)]": (
        lambda x: [x.v @ x.m[0], x.v @ x.a @ x.v, x.v @ x.s @ x.v, x.v @ x.a @ x.v]
    ),
    "[rows_dot_product(a, s)', columns_dot_product(a, s), rows_dot_self(a)']": (
        lambda x: [(x.a * x.s).sum(1), (x.a * x.s).sum(0), (x.a**2).sum(1)]
    ),
    "append_row(rows_dot_self(v), append_row(rows_dot_self(v'), columns_dot_self(v)'))": (
        lambda x: [*x.v**2, x.v @ x.v, x.v @ x.v]
    ),
    "tcrossprod(m) + quad_form(a, transpose(m)) + 2 * quad_form_sym(s, m')": (
        lambda x: x.m @ (np.eye(3) + x.a + 2 * x.s) @ x.m.T
    ),
    "columns_dot_self(m) + trace(a) + trace(none)": lambda x: (x.m**2).sum(0) + np.trace(x.a),
    "[trace_dot(a, a), trace_quad_form(a, m'), trace_gen_quad_form(a, a, a')]": (
        lambda x: [np.trace(y) for y in (x.a @ x.a, x.m @ x.a @ x.m.T, x.a @ x.a @ x.a @ x.a.T)]
    ),
    "[m[1] * a, (a * v)', diagonal(a)']": lambda x: [x.m[0] @ x.a, x.a @ x.v, np.diag(x.a)],
    "v * m[2] + diag_matrix(v) + add_diag(a, m[1]) + identity_matrix(3)": (
        lambda x: np.outer(x.v, x.m[1]) + x.a + np.diag(x.v + x.m[0] + 1)
    ),
    "diag_pre_multiply(v, a) + 2 * diag_post_multiply(a, v) + 4 * quad_form_diag(a, v)": (
        lambda x: x.v[:, None] * x.a + 2 * x.a * x.v + 4 * np.outer(x.v, x.v) * x.a
    ),
    "multiply_lower_tri_self_transpose(m')": lambda x: np.tril(x.m.T) @ np.tril(x.m.T).T,
    "symmetrize_from_lower_tri(a)": lambda x: np.tril(x.a) + np.tril(x.a, -1).T,
    "matrix_power(a, 5) + matrix_power(a, 0)": lambda x: np.linalg.matrix_power(x.a, 5) + np.eye(3),
    "matrix_exp(a)": lambda x: linalg.expm(x.a),
    "matrix_exp_multiply(0.01 * a, m') + scale_matrix_exp_multiply(9, a - a', m')": (
        lambda x: (linalg.expm(0.01 * x.a) + linalg.expm(9 * (x.a - x.a.T))) @ x.m.T
    ),
}

# A pivot of 0 makes elimination without swaps fail.
HOLLOW = "(a - diag_matrix(diagonal(a)))"


def hollow(a):
    return a - np.diag(np.diag(a))


SOLVERS = {
    "cholesky_decompose(s)": lambda x: cholesky(x.s),
    "append_col(a \\ v, (v' / a)')": lambda x: np.c_[solve(x.a, x.v), solve(x.a.T, x.v)],
    "mdivide_left(a, m') + 2 * mdivide_right(m, a)'": (
        lambda x: solve(x.a, x.m.T) + 2 * solve(x.a.T, x.m.T)
    ),
    f"inverse({HOLLOW})": lambda x: inv(hollow(x.a)),
    "mdivide_left_spd(s, v) + 2 * mdivide_right_spd(m[1], s)'": (
        lambda x: solve(x.s, x.v + 2 * x.m[0])
    ),
    "mdivide_right_spd(m, s)": lambda x: x.m @ inv(x.s),
    "mdivide_left_tri_low(s, v) + 2 * mdivide_right_tri_low(v', s)'": (
        lambda x: solve(np.tril(x.s), x.v) + 2 * solve(np.triu(x.s), x.v)
    ),
    "mdivide_left_tri_low(s, m') + 2 * mdivide_right_tri_low(m, s)'": (
        lambda x: solve(np.tril(x.s), x.m.T) + 2 * solve(np.triu(x.s), x.m.T)
    ),
    "inverse_spd(s) + 2 * chol2inv([[2, 0, 0], [v[1], 1, 0], [v[2], v[3], 3]])": (
        lambda x: (
            inv(x.s)
            + 2 * linalg.cho_solve(([[2, 0, 0], [x.v[0], 1, 0], [*x.v[1:], 3]], True), np.eye(3))
        )
    ),
    f"[determinant({HOLLOW}), log_determinant(a), log_determinant_spd(s)]": (
        lambda x: [linalg.det(hollow(x.a)), *np.log(abs(linalg.det([x.a, x.s])))]
    ),
    "[determinant(none), determinant([[1, 2], [2, 4]]), size(inverse(none))]": lambda x: [1, 0, 0],
}


def signed_qr(a):
    q, r = np.linalg.qr(a, "complete")
    signs = np.ones(len(a))
    signs[: min(a.shape)] = np.sign(np.diag(r))
    return q * signs, signs[:, None] * r


def signless(vectors):
    return vectors * vectors[0]


def signless_text(call):
    return f"diag_post_multiply({call}, {call}[1])"


DECOMPOSITIONS = {
    "append_col(qr_Q(m'), qr_R(m'))": lambda x: np.hstack(signed_qr(x.m.T)),
    "append_row(qr_thin_Q(m'), qr_thin_R(m)')": (
        lambda x: np.vstack([signed_qr(x.m.T)[0][:, :2], signed_qr(x.m)[1].T])
    ),
    "eigenvalues_sym(a + a')": lambda x: np.linalg.eigvalsh(x.a + x.a.T),
    "eigenvalues_sym(add_diag(v * v', 1))": lambda x: [1, 1, 1 + x.v @ x.v],
    signless_text("eigenvectors_sym(a + a')"): lambda x: signless(np.linalg.eigh(x.a + x.a.T)[1]),
    "append_row(singular_values(a), singular_values(m))": (
        lambda x: [*linalg.svdvals(x.a), *linalg.svdvals(x.m)]
    ),
    "diag_post_multiply(svd_U(m), [1, 3]) * svd_V(m)'": (
        lambda x: np.linalg.svd(x.m)[0] * [1, 3] @ np.linalg.svd(x.m)[2][:2]
    ),
    "generalized_inverse(m)": lambda x: linalg.pinv(x.m),
    "generalized_inverse(a[:, :2] * m)": lambda x: linalg.pinv(x.a[:, :2] @ x.m),
}

KERNELS = {
    "exp_quad": lambda r: np.exp(-(r**2) / 2),
    "exponential": lambda r: np.exp(-r),
    "matern32": lambda r: (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r),
    "matern52": lambda r: (1 + 5**0.5 * r + 5 / 3 * r**2) * np.exp(-(5**0.5) * r),
}
INPUTS = """array[3] real t = to_array_1d(v); array[3] vector[3] z = {a[1]', a[2]', a[1]'};
            array[3] real scales = to_array_1d(diagonal(s));"""


def periodic(x, distances):
    return x.s[0, 0] ** 2 * np.exp(-2 * (np.sin(np.pi * distances / x.s[2, 2]) / x.s[1, 1]) ** 2)


def covariances(name, kernel):
    def points(x):
        return x.a[[0, 1, 0]]

    return {
        f"gp_{name}_cov(t, s[1, 1], s[2, 2])": (
            lambda x: x.s[0, 0] ** 2 * kernel(abs(x.v[:, None] - x.v) / x.s[1, 1])
        ),
        f"gp_{name}_cov(z, {{v}}, 2, s[2, 2])": (
            lambda x: 4 * kernel(cdist(points(x), [x.v]) / x.s[1, 1])
        ),
        f"gp_{name}_cov(z, 2, scales)": (
            lambda x: 4 * kernel(cdist(points(x) / np.diag(x.s), points(x) / np.diag(x.s)))
        ),
    }


COVARIANCES = {
    **{case: f for name in KERNELS for case, f in covariances(name, KERNELS[name]).items()},
    "gp_periodic_cov(t, s[1, 1], s[2, 2], s[3, 3])": lambda x: periodic(x, x.v[:, None] - x.v),
    "gp_periodic_cov(z[:2], {v}, s[1, 1], s[2, 2], s[3, 3])": (
        lambda x: periodic(x, cdist(x.a[:2], [x.v]))
    ),
    "gp_dot_prod_cov(t, s[1, 1])": lambda x: x.s[0, 0] ** 2 + np.outer(x.v, x.v),
    "gp_dot_prod_cov(z[:2], {v}, 0)": lambda x: x.a[:2] @ x.v,
}


@pytest.mark.parametrize(
    "table", [PRODUCTS, SOLVERS, DECOMPOSITIONS], ids=["products", "solvers", "decompositions"]
)
def test_values_and_gradients(stan, table):
    assert_table(stan, table)


def test_covariance_functions(stan):
    assert_table(stan, COVARIANCES, INPUTS)


def generated_code(stan, monkeypatch, cases):
    """What the C compiler is given. It is a script that keeps its input and builds nothing."""
    Path("code").write_text("")
    Path("cc").write_text(
        f'#!/bin/sh\nfor f; do case $f in *.c) cat "$f" >> "{Path.cwd()}/code";; esac; done\n'
    )
    Path("cc").chmod(0o700)
    monkeypatch.setenv("METROLANE_CC", str(Path("cc").resolve()))
    stan.run_logp(program(cases), POINTS, {"which": 0}, stan.levels[1], 1)
    return Path("code").read_text()


def test_pivots_and_iterations_keep_the_lanes_in_lock_step(stan, monkeypatch):
    cases = [*SOLVERS, *DECOMPOSITIONS, "matrix_exp(a)", "sort_asc(v)"]
    assert "vec target" in generated_code(stan, monkeypatch, cases)
    assert "double target" in generated_code(stan, monkeypatch, ["v[sort_indices_asc(v)]"])


def awkward_matrices():
    normal = np.random.default_rng(2).normal
    yield from (normal(size=(30, 17)), normal(size=(4, 9)), normal(size=(1, 1)))
    yield from (1e-100 * normal(size=(5, 5)), 1e100 * normal(size=(5, 5)))
    yield from (np.zeros((3, 2)), np.eye(4)[::-1], np.ones((5, 5)), np.diag([3.0, 0, 3, -1]))
    yield from (normal(size=(8, 2)) @ normal(size=(2, 6)), np.eye(6, k=1), linalg.hilbert(7))


def test_decompositions_of_awkward_matrices(stan, metrolane):
    source = """data { int M; int N; matrix[M, N] a; matrix[N, N] s; }
        transformed data { int K = min(M, N); } parameters { real x; } model { x ~ std_normal(); }
        generated quantities {
          matrix[M, K] u = svd_U(a), q = qr_thin_Q(a); matrix[N, K] v = svd_V(a);
          vector[K] d = singular_values(a); matrix[K, N] r = qr_thin_R(a);
          matrix[N, M] g = generalized_inverse(a);
          matrix[N, N] e = eigenvectors_sym(s); vector[N] w = eigenvalues_sym(s);
        }"""
    for number, a in enumerate(awkward_matrices()):
        (m, n), s = a.shape, a.T @ a
        files = stan.write(source, {"M": m, "N": n, "a": a, "s": s})
        once = ["--warmup", 0, "--draws", 1, "--chains", 1]
        run = metrolane.sample(*files, *once, output=f"run{number}", status=3)
        names = np.array([column.split(".")[0] for column in run.record["columns"]])
        u, q, v, d, r, g, e, w = (run.draws[0, 0, names == name] for name in "uqvdrgew")
        u, q, v, e, g = (
            y.reshape(-1, size).T for y, size in zip((u, q, v, e, g), (m, m, n, n, n), strict=True)
        )
        slack, square_slack = 1e-13 * abs(a).max(), 1e-13 * abs(s).max()
        for basis in (u, q, v, e):
            assert basis.T @ basis == pytest.approx(np.eye(basis.shape[1]), abs=1e-13)
        assert d == pytest.approx(linalg.svdvals(a), abs=slack)
        assert u * d @ v.T == pytest.approx(a, abs=slack)
        assert q @ r.reshape(n, -1).T == pytest.approx(a, abs=slack)
        assert g == pytest.approx(linalg.pinv(a), abs=1e-7 * abs(linalg.pinv(a)).max())
        assert w == pytest.approx(np.linalg.eigvalsh(s), abs=square_slack)
        assert e * w @ e.T == pytest.approx(s, abs=square_slack)


def test_faults(stan):
    assert_faults(
        stan,
        {
            "inverse(m)": "must be square",
            "mdivide_left_tri_low(a, v[:2])": "do not match",
            "mdivide_left_spd(s, m)": "do not match",
            "rows_dot_product(a, m)": "do not match",
            "add_diag(m, v)": "do not match",
            "matrix_power(a, -1)": "must not be negative",
            "gp_matern32_cov({v, v}, 1, {1, 2})": "do not match",
            "cholesky_decompose(-s)": None,
            "cholesky_decompose(add_diag(a, 99))": None,
            "eigenvalues_sym(a)": None,
            "singular_values(a / 0)": None,
            "matrix_exp(a / 0)": None,
            "chol2inv(s)": None,
            "gp_exp_quad_cov({1, 2}, -s[1, 1], 1)": None,
            "gp_exponential_cov({1, 2}, 1, -s[1, 1])": None,
        },
    )


@pytest.mark.parametrize("size", [0, 1, 2, 3, 4, 11])
def test_cholesky_across_tiles_in_recursions_and_under_masks(stan, size):
    source = """
    functions {
      real deep(matrix s, int n) { return n ? deep(s, n - 1) : sum(sin(cholesky_decompose(s))); }
    }
    data { int N; matrix[N, N] a; vector[N] y; }
    parameters { vector[3] x; }
    model {
      matrix[N, N] s = add_diag(exp(x[1]) * a, exp(x[2]));
      target += dot_self(mdivide_left_tri_low(cholesky_decompose(s'), y + x[3]));
      target += x[3] * (deep(a, 1) + deep(s, 2));
      for (k in 1 : 2) {
        if (x[3] > 0) s = add_diag(crossprod(cholesky_decompose(s)), x[3]);
      }
      target += sum(cholesky_decompose(s));
    }"""
    rng = np.random.default_rng(size)
    root, y, eye = rng.normal(size=(size, size)), rng.normal(size=size), np.eye(size)
    a = root @ root.T / 4 + eye

    def reference(x):
        s = np.exp(x[0]) * a + np.exp(x[1]) * eye
        total = np.sum(solve(cholesky(s), y + x[2]) ** 2)
        total += x[2] * (np.sin(cholesky(a)).sum() + np.sin(cholesky(s)).sum())
        for _ in range(2 if x[2] > 0 else 0):
            s = cholesky(s).T @ cholesky(s) + x[2] * eye
        return total + cholesky(s).sum()

    for level in stan.levels:
        data = {"N": size, "a": a, "y": y}
        stan.assert_density(source, reference, rng.normal(size=(9, 3)), data, level)
