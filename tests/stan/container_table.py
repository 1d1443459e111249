"""Tables of expressions over containers. A switch picks one of the cases in a program."""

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


def in_programs(table, declarations="", size=4):
    """The C compiler takes less time over several short programs than over one long one."""
    cases = list(table)
    for first in range(0, len(cases), size):
        part = cases[first : first + size]
        yield from ((program(part, declarations), k, case) for k, case in enumerate(part))


def weigh(result):
    values = np.array(result, dtype=float).T.ravel()
    return values @ np.sqrt(np.arange(1, values.size + 1))


def assert_table(stan, table, declarations=""):
    for source, which, case in in_programs(table, declarations):
        print(case)
        reference = lambda point, f=table[case]: weigh(f(unpack(point)))  # noqa: E731
        stan.assert_density(source, reference, POINTS, {"which": which})


def assert_faults(stan, table):
    """Each case has a message, or None if it only rejects the point."""
    for source, which, case in in_programs(table):
        if message := table[case]:
            assert message in stan.error(source, {"which": which}, POINTS[0]), case
        else:
            assert stan.logp(source, POINTS[:1], {"which": which})[0] == [-np.inf], case
