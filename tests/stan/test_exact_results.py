"""A result that a double can hold comes out exactly, in every block and at every width."""

import math
from fractions import Fraction

import numpy as np
import pytest

TENS = [(float(f"1e{k}"), k) for k in range(-22, 23)]
TWOS = [(math.ldexp(1, k), k) for k in (-1074, -1022, -49, -3, 0, 3, 29, 31, 39, 47, 51, 1023)]
WHOLE = range(1, 200)

# Each expression of x, with pairs of an x and the result.
CASES = {
    "log10(x)": TENS,
    "floor(log10(x))": TENS,
    "log2(x)": TWOS,
    "ceil(log2(x))": TWOS,
    "exp2(x)": [(k, x) for x, k in TWOS],
    "2 ^ x": [(k, x) for x, k in TWOS],
    "10 ^ x": [(k, x) for x, k in TENS if k >= 0],
    "ldexp(x, 2090)": [(0, 0), (math.ldexp(1, -1074), math.ldexp(1, 1016))],
    "ldexp(x, -1074)": [(1.25, 5e-324), (0.5000001, 5e-324), (3, 1.5e-323)],
    "cbrt(x)": [(s * k**3, s * k) for k in WHOLE for s in (1, -1)],
    "sqrt(x)": [(k**2, k) for k in WHOLE],
    "x ^ 5": [(k, k**5) for k in WHOLE],
    "x ^ 1.5": [(k**2, k**3) for k in WHOLE],
    "(-2) ^ (x / 49)": [(49 * k, (-2) ** k) for k in range(1, 9)],
    "hypot(3 * x, 4 * x)": [(k, 5 * k) for k in WHOLE],
    "fma(x, 10, -1)": [(x, float(Fraction(x) * 10 - 1)) for x in (0.1, 0.3, 0.7)],
    "fma(x, x, -(x * x))": [(x, float(Fraction(x) ** 2 - Fraction(x * x))) for x in (0.1, 1.7)],
    "floor(x / 49)": [(49 * k, k) for k in WHOLE],
    "round(x / 98)": [(98 * k + 49, k + 1) for k in WHOLE],
    "to_int(x / 49)": [(49 * k, k) for k in WHOLE],
    "x / 49 >= 1": [(49, 1)],
    "fmod(x / 49, 1)": [(49 * k, 0) for k in WHOLE],
    "floor((ones * rep_vector(x / 49, 2))[1])": [(49 * k, 2 * k) for k in WHOLE],
    "floor(sum(ones * rep_vector(x / 49, 2)))": [(49 * k, 4 * k) for k in WHOLE],
    "log(x)": [(1, 0), (math.e, 1)],
    "exp(x)": [(0, 1)],
    "lgamma(x)": [(1, 0), (2, 0)],
    "tgamma(x)": [(k + 1, math.factorial(k)) for k in range(23)],
}
POINTS = [(x, which) for which, pairs in enumerate(CASES.values()) for x, _ in pairs]
RESULTS = [float(result) for pairs in CASES.values() for _, result in pairs]
FUNCTION = "".join(f"if (which == {k}) return {case};\n" for k, case in enumerate(CASES))
PREAMBLE = f"functions {{ real f(real x, real which, matrix ones) {{ {FUNCTION} return 0; }} }}"


def assert_exact(values):
    names = list(CASES)
    pairs = zip(POINTS, values, RESULTS, strict=True)
    assert {names[which]: (x, got) for (x, which), got, right in pairs if got != right} == {}


@pytest.mark.parametrize("statement", ["y[1] = {};", "for (i in 1:n) y[i] = {};"])
def test_in_the_log_density(stan, statement):
    value = "".join(
        f"if (which == {k}) {statement.format(case.replace('x', 'p[n]').replace('ep[n]', 'ex'))}"
        for k, case in enumerate(CASES)
    ).replace("p[n]", "p[i]" if "for" in statement else "p[1]")
    source = f"""
    data {{ int n; matrix[2 * n, 2] ones; }} parameters {{ vector[n] p; real which; }}
    model {{ vector[n] y; {value} target += y[1]; }}"""
    for level in stan.levels:
        assert_exact(stan.logp(source, POINTS, {"n": 1, "ones": np.ones((2, 2))}, level)[0])


def test_in_transformed_data_and_generated_quantities(stan, metrolane):
    each = "for (n in 1:N) {}[n] = f(at[n, 1], at[n, 2], ones);"
    source = f"""{PREAMBLE}
    data {{ int N; matrix[N, 2] at; matrix[2, 2] ones; }}
    transformed data {{ vector[N] t; {each.format("t")} }}
    generated quantities {{ vector[N] early = t; vector[N] late; {each.format("late")} }}"""
    files = stan.write(source, {"N": len(POINTS), "at": POINTS, "ones": np.ones((2, 2))})
    draw = metrolane.sample(*files, "--draws", 4).draws[0, 0]
    assert_exact(draw[-len(POINTS) :])
    assert_exact(draw[-2 * len(POINTS) : -len(POINTS)])


def test_of_literals(stan):
    source = """parameters { real x; }
    model { target += x * floor(log10(1000)) + ldexp(fma(0.1, 10, -1), 54) + (log2(8) == 3); }"""
    assert stan.logp(source, [10])[0][0] == 32


def test_slopes(stan):
    source = """data { vector[3] d; } parameters { vector[3] p; }
    model { target += log2(p[1]) * log10(p[2]) + exp2(p[3]) + fma(p[1], p[2], p[3]) + ldexp(p[1], 3)
                      + sum(square(fma(d, p[1], p[2]))); }"""
    d = np.array([0.5, -1, 2])

    def reference(p):
        rows = np.sum((d * p[0] + p[1]) ** 2)
        return np.log2(p[0]) * np.log10(p[1]) + 2 ** p[2] + p[0] * p[1] + p[2] + 8 * p[0] + rows

    stan.assert_density(source, reference, [[0.7, 2.5, -1.2]], {"d": d})


def test_a_sum_of_logs_takes_factors_of_any_size(stan):
    source = "data { int N; } parameters { vector[N] p; } model { target += sum(log(p)); }"
    sizes = [5e-324, 1e-310, 2.3e-308, 1.9, 1e308, 1.79e308, 0, -1, -1e-320, np.inf]
    points = [[a, 1.99, b] for a in sizes for b in sizes]
    with np.errstate(all="ignore"):
        right = np.log(points).sum(axis=1)
    for level in stan.levels:
        got = stan.logp(source, points, {"N": 3}, level)[0]
        assert got == pytest.approx(right, rel=1e-14, abs=1e-12, nan_ok=True)
