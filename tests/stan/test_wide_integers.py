"""Integers that depend on the parameters have 64 bits, though lanes hold them as doubles."""

import pytest

BIG = 1_000_000_001
POINTS = [[x] for x in (-1.5, 0.3, 1.2, -0.2, 2.5, 0.7, -3.0, 1.9, 0.1, -0.6, 4.0)]

# Each sets h from k, which is 0 or 3.
CASES = {
    "h = k * big * big;": lambda k: k * BIG**2,
    "h = -k * big * big - k;": lambda k: -k * BIG**2 - k,
    "h = k; for (i in 1:55) h += h + k;": lambda k: k * (2**56 - 1),
    "h = sum(rep_array(k * big * 700001, 99));": lambda k: k * BIG * 700001 * 99,
    "h = k > 0 ? huge : 5;": lambda k: BIG**2 if k else 5,
    "if (k > 0) h = huge;": lambda k: BIG**2 if k else 0,
    "h = (huge + k) - (huge - 1);": lambda k: k + 1,
    "h = huge %/% (k * 1000 + 1);": lambda k: BIG**2 // (k * 1000 + 1),
    "h = max({-huge, huge + k}) + min({huge, huge - k});": lambda k: 2 * BIG**2,
    "h = cumulative_sum({huge, k})[2];": lambda k: BIG**2 + k,
    "h = power(k, 37);": lambda k: k**37,
}


@pytest.mark.parametrize("case", CASES)
def test_in_a_log_density(stan, case):
    source = f"""
    functions {{ int power(int k, int n) {{ return n == 0 ? 1 : k * power(k, n - 1); }} }}
    data {{ int big; }} transformed data {{ int huge = big * big; }} parameters {{ real x; }}
    model {{ int k = 3 * (x > 0), h = 0; {case} target += abs(h % 1009) * x - x ^ 2; }}"""

    def reference(x):
        return abs(CASES[case](3 * int(x[0] > 0))) % 1009 * x[0] - x[0] ** 2

    stan.assert_density(source, reference, POINTS, {"big": BIG})


def test_in_a_differential_equation(stan):
    source = """
    functions { vector f(real t, vector y, real x, int big) {
      return [(3 * (y[1] > -1e9) * big * big) % 1009 * x]'; } }
    data { int big; } parameters { real x; }
    model { target += ode_rk45(f, [0]', 0, {1.0}, x, big)[1, 1]; }"""
    stan.assert_density(source, lambda x: 3 * BIG**2 % 1009 * x[0], POINTS, {"big": BIG})


def test_as_the_key_of_rows_that_would_be_merged(stan):
    source = """
    data { int big; } transformed data { array[200] int h = rep_array(big * big, 200); }
    parameters { real x; }
    model { for (n in 1:200) target += x * ((h[n] + (x > 0)) % 1000); }"""

    def reference(x):
        return 200 * x[0] * ((BIG**2 + int(x[0] > 0)) % 1000)

    stan.assert_density(source, reference, POINTS, {"big": BIG})
