"""Functions that take a function: the ODE solvers and reduce_sum."""

import numpy as np
import pytest
from scipy import integrate

TIMES = np.array([0.5, 1.0, 1.0, 4.0, 9.0])
WEIGHTS = np.arange(1.0, 11).reshape(5, 2)
POINTS = 0.3 * np.random.default_rng(4).normal(size=(9, 4))
OSCILLATOR = """
functions {{
  vector slope(real t, vector y, vector rate, real drive, array[] int n) {{
    return [y[2], -rate[1] * sin(y[1]) - rate[2] * y[2] + drive * cos(n[1] * t)]';
  }}
  array[] real old_slope(real t, array[] real y, array[] real theta,
                         array[] real x_r, array[] int x_i) {{
    return to_array_1d(slope(t, to_vector(y), to_vector(theta), x_r[1], x_i));
  }}
}}
data {{ array[5] real ts; matrix[5, 2] weights; }}
parameters {{ vector[4] x; }}
model {{
  vector[2] rate = exp(x[1:2]);
  for (i in 1:1) {{
    array[5] {0} path = {1};
    for (k in 1:5) target += weights[k] * to_vector(path[k]);
  }}
}}"""
NEW = "slope, [x[3], 1]', x[4] - 2, ts"
OLD = "old_slope, {x[3], 1}, x[4] - 2, ts, to_array_1d(rate), {0.7}, {2}"


def oscillator(x):
    def slope(t, y):
        return [y[1], -np.exp(x[0]) * np.sin(y[0]) - np.exp(x[1]) * y[1] + 0.7 * np.cos(2 * t)]

    solution = integrate.solve_ivp(
        slope, (x[3] - 2, 9), [x[2], 1], "DOP853", dense_output=True, rtol=1e-13, atol=1e-13
    )
    return (solution.sol(TIMES).T * WEIGHTS).sum()


def differences(function, x, h=1e-5):
    return np.array([function(x + h * e) - function(x - h * e) for e in np.eye(x.size)]) / (2 * h)


@pytest.fixture(scope="module")
def oscillator_answers():
    return [(oscillator(x), differences(oscillator, x)) for x in POINTS]


@pytest.mark.parametrize(
    ("call", "tolerance"),
    [
        (f"ode_rk45({NEW}, rate, 0.7, {{2}})", 1e-6),
        (f"ode_ckrk_tol({NEW}, 1e-9, 1e-9, 1000, rate, 0.7, {{2}})", 1e-9),
        (f"ode_bdf({NEW}, rate, 0.7, {{2}})", 1e-9),
        (f"integrate_ode_rk45({OLD})", 1e-6),
        (f"integrate_ode_bdf({OLD}, 1e-7, 1e-7, 1e3)", 1e-7),
    ],
    ids=lambda value: str(value).partition("(")[0],
)
def test_a_driven_pendulum(stan, oscillator_answers, call, tolerance):
    """Errors add up over the steps, and the weights add up to 55."""
    source = OSCILLATOR.format("vector[2]", call)
    if call.startswith("integrate"):
        source = source.replace("array[5] vector[2] path", "array[5, 2] real path")
    values, gradients = stan.logp(source, POINTS, {"ts": TIMES, "weights": WEIGHTS})
    for value, gradient, (exact, slopes) in zip(values, gradients, oscillator_answers, strict=True):
        assert value == pytest.approx(exact, abs=200 * tolerance)
        assert gradient == pytest.approx(slopes, abs=2000 * tolerance + 1e-6)


ROBERTSON = """
functions {{
  vector reactions(real t, vector y, vector k) {{
    real a = k[1] * y[1] - k[3] * y[2] * y[3];
    return [-a, a - k[2] * square(y[2]), k[2] * square(y[2])]';
  }}
}}
parameters {{ vector[3] x; }}
model {{
  vector[3] k = [0.04, 3e7, 1e4]' .* exp(x);
  target += sum(log({}(reactions, [1, 0, 0]', 0, {{4000}}, 1e-8, 1e-12, 2000, k)[1]));
}}"""


def robertson(x):
    k = np.array([0.04, 3e7, 1e4]) * np.exp(x)

    def reactions(_, y):
        a = k[0] * y[0] - k[2] * y[1] * y[2]
        return [-a, a - k[1] * y[1] ** 2, k[1] * y[1] ** 2]

    solution = integrate.solve_ivp(reactions, (0, 4000), [1, 0, 0], "LSODA", rtol=1e-12, atol=1e-18)
    return np.log(solution.y[:, -1]).sum()


def test_only_the_stiff_solver_gets_through_a_stiff_problem(stan):
    points = POINTS[:3, :3]
    values, gradients = stan.logp(ROBERTSON.format("ode_bdf_tol"), points)
    for x, value, gradient in zip(points, values, gradients, strict=True):
        assert value == pytest.approx(robertson(x), abs=1e-5)
        assert gradient == pytest.approx(differences(robertson, x, 1e-3), abs=1e-4)
    assert (stan.logp(ROBERTSON.format("ode_rk45_tol"), points)[0] == -np.inf).all()


def test_a_solution_that_blows_up_rejects_its_own_lane(stan):
    source = """functions { vector f(real t, vector y) { return square(y); } }
                parameters { real a; real end; }
                model { target += ode_rk45_tol(f, [a]', 0, {end}, 1e-11, 1e-11, 100000)[1, 1]; }"""
    stan.assert_density(
        source,
        lambda x: x[0] / (1 - x.prod()) if x.prod() < 1 else -np.inf,
        [(0.5, 1), (3, 1), (-2, 0.7)],
        tolerance=1e-9,
    )


def test_reduce_sum_is_a_plain_call(stan):
    source = """
    functions {
      real part_lpmf(array[] int y, int first, int last, vector eta) {
        return poisson_log_lupmf(y | eta[first:last]);
      }
    }
    parameters { vector[2] x; }
    model {
      target += reduce_sum(part_lupmf, {3, 1}, 1, x);
      target += 2 * reduce_sum_static(part_lpmf, {3, 1}, 1, x);
    }"""
    reference = lambda x: 3 * (x @ [3, 1] - np.exp(x).sum()) - 2 * np.log(6)  # noqa: E731
    stan.assert_density(source, reference, POINTS[:, :2])


def test_a_callback_that_does_not_fit_is_reported_at_the_call(stan):
    source = """functions { vector f(real t, vector y) { return y; } } parameters { real x; }
model { target += ode_rk45(f, [x]', 0, {1}, 2.5)[1, 1]; }"""
    assert "model.stan:2:19: 'f' does not take (real, vector, real)" in stan.error(source)
