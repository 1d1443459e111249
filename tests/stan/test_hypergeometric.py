"""Hypergeometric series that cancel, dip or converge slowly, against mpmath."""

import mpmath as mp
import pytest
from exact import REALS, switch, table_faults


def hyp2f1(a, b, c, z):
    """With its usual digits, mpmath stops where the terms dip."""
    with mp.extradps(max(0, int(-c))):
        return mp.hyp2f1(a, b, c, z)


def dilogarithm(z):
    return mp.polylog(2, z) / z


GAUSS = [
    (-3, 8, 2.5, 0.999),
    (-30, 18.5, 2.5, 0.97),
    (-60, 70.5, 1.5, 0.5),
    (20.5, -13.25, 3, 0.9999),
    (-40, 12.25, -0.7, 0.3),
    (0.3, 12.25, -0.7, -1e10),
    (0.5, 1.5, 2.01, 1 - 1e-12),
    (0.5, 2, -1500.5, 0.5),
    (0.3, 12.25, -0.7, 0),
]
OTHERS = {
    "hypergeometric_pFq([x]', [a]', b)": (
        mp.hyp1f1,
        [(1.5, 2.5, -40), (-25, 1.5, 60), (3, 2, -300)],
    ),
    "hypergeometric_3F2({x, 12.5, 3}, {a, 2}, b)": (
        lambda a, b, z: mp.hyp3f2(a, 12.5, 3, b, 2, z),
        [(-20, 1.5, 0.6), (-7.5, 1.5, 0.7)],
    ),
    "hypergeometric_3F2({1, 1, 1}, {2, 2}, x)": (
        dilogarithm,
        [(0.9999,), (1 - 1e-10,), (-0.9999,)],
    ),
    "hypergeometric_2F1(1, x, a, 2 - b)": (
        lambda b, c, y: mp.hyp2f1(1, b, c, 2 - y),
        [(0.5, 3.25, 1)],
    ),
    "hypergeometric_pFq(zeros_vector(0), [1.5]', -square(x) / 4)": (mp.sinc, [(40,), (200,)]),
}


def test_gauss_function(stan):
    source = switch(["hypergeometric_2F1(x, a, b, c)"], REALS)
    assert not table_faults(stan, source, {"which": 0}, hyp2f1, GAUSS)


@pytest.mark.parametrize("call", OTHERS)
def test_other_series(stan, call):
    assert not table_faults(stan, switch([call], REALS), {"which": 0}, *OTHERS[call])


def test_on_data(stan):
    source = """data { array[4] real y; }
                transformed data { real f = hypergeometric_2F1(y[1], y[2], y[3], y[4]); }
                parameters { real x; } model { target += f * x; }"""
    exact = {point: hyp2f1(*point) for point in GAUSS}
    # A root, a polynomial whose lower parameter is a pole beyond its end, and Gauss's sum.
    exact |= {
        (-1, 2, 1, 0.5): 0,
        (2, -2, -4, 0.5): 1.625,
        (0.5, 0.5, 1.02, 1): mp.hyp2f1(0.5, 0.5, 1.02, 1),
    }
    for point, value in exact.items():
        got = stan.logp(source, [1], {"y": point})[0][0]
        assert got == pytest.approx(float(value), rel=1e-10, abs=0), point
    assert "does not converge" in stan.error(source, {"y": [1, 2, 2.5, 1]})
    assert "lower parameter" in stan.error(source, {"y": [1, -5, -4, 0.5]})
    assert "cancels over" in stan.error(source, {"y": [-400, 400.5, 1.5, 0.9]})
