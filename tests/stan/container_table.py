"""Tables of expressions over containers. Each table is one program with a switch."""

from types import SimpleNamespace

import numpy as np

PARAMETERS = "parameters { vector[3] v; matrix[2, 3] m; matrix[3, 3] a; }"
LOCALS = "matrix[3, 3] s = add_diag(crossprod(m), 1); matrix[0, 0] none; vector[0] empty;"
# Each element gets its own weight, so that one out of place shows.
WEIGH = """real weigh(vector x) {
             real total = 0; for (k in 1:size(x)) total += x[k] * sqrt(k); return total; }"""
POINTS = np.random.default_rng(1).normal(size=(5, 18))


def unpack(point):
    """The variables of PARAMETERS and LOCALS. a is square, and s is positive definite."""
    m = point[3:9].reshape(3, 2).T
    return SimpleNamespace(v=point[:3], m=m, a=point[9:].reshape(3, 3).T, s=m.T @ m + np.eye(3))


def program(cases, declarations=""):
    branches = "\n".join(
        f"if (which == {k}) target += weigh(to_vector({case}));" for k, case in enumerate(cases)
    )
    return f"""functions {{ {WEIGH} }} data {{ int which; }} {PARAMETERS}
               model {{ {LOCALS} {declarations}\n{branches} }}"""


def weigh(result):
    values = np.array(result, dtype=float).T.ravel()
    return values @ np.sqrt(np.arange(1, values.size + 1))


def assert_table(stan, table, declarations="", tolerance=1e-11):
    source = program(table, declarations)
    for which, (case, function) in enumerate(table.items()):
        print(case)
        reference = lambda point, f=function: weigh(f(unpack(point)))  # noqa: E731
        stan.assert_density(source, reference, POINTS, {"which": which}, tolerance=tolerance)


def assert_faults(stan, table):
    """Each case has a message, or None if it only rejects the point."""
    source = program(table)
    for which, (case, message) in enumerate(table.items()):
        if message:
            assert message in stan.error(source, {"which": which}, POINTS[0]), case
        else:
            assert stan.logp(source, POINTS[:1], {"which": which})[0] == [-np.inf], case
