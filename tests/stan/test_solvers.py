"""Functions that take a function: the ODE solvers and reduce_sum."""

import json
import resource
from pathlib import Path

import numpy as np
import pytest
from scipy import integrate

from ode_problems import CONSTRUCTS, SMOOTH, STIFF, SWITCHED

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


PROBLEMS = STIFF | SMOOTH | SWITCHED | CONSTRUCTS


@pytest.mark.parametrize("name", PROBLEMS)
def test_value_and_gradient_meet_the_tolerance(stan, name):
    """The tolerance is for one step. The reference's own differences are good to about 1e-7."""
    problem = PROBLEMS[name]
    points = problem.points()
    exact_values, exact_gradients = problem.answers(points)
    for tolerance in (1e-6, 1e-10):
        source, data = problem.program(tolerance)
        values, gradients = stan.logp(source, points, data)
        assert values == pytest.approx(exact_values, abs=10 * tolerance)
        slack = 50 * problem.condition * tolerance + 1e-7
        assert np.array(gradients) == pytest.approx(np.array(exact_gradients), abs=slack, rel=slack)


@pytest.mark.parametrize("name", ["fast binding with infusions", "three stores that stay empty"])
def test_a_lane_depends_on_its_own_point_alone_at_every_width(stan, name):
    source, data = PROBLEMS[name].program(1e-7)
    points = np.random.default_rng(3).normal(size=(8, len(PROBLEMS[name].p)))
    points[::3, 0] -= 7
    widest = stan.logp(source, points, data)
    for level in stan.levels:
        together = stan.logp(source, points, data, level)
        assert together[0] == pytest.approx(widest[0], abs=1e-5)
        for point, value, gradient in zip(points, *together, strict=True):
            alone = stan.logp(source, [point], data, level)
            assert (alone[0][0], *alone[1][0]) == (value, *gradient)


@pytest.mark.parametrize(
    ("solver", "rate", "point", "exact"),
    [
        ("ode_bdf", "t < 0.5 ? 1 : 0", (0.05, 0), 0.152495),
        ("ode_rk45", "t >= on && t < on + 1 ? 1 : 0", (0.05, 15), 0.653838),
        ("ode_ckrk", "step(t - on) * step(on + 0.1 - t)", (0, 13), 0.1),
        ("ode_adams", "100 * t^3 * exp(-4 * t)", (0.04, 0), 600 * np.exp(-0.96) / 3.96**4),
    ],
)
def test_no_dose_is_missed_at_the_default_tolerances(stan, solver, rate, point, exact):
    source = f"""
    functions {{ vector f(real t, vector y, real k, real on) {{ return ({rate}) - k * y; }} }}
    parameters {{ real k, on; }}
    model {{ target += {solver}(f, [0]', 0, {{4., 8, 12, 24}}, k, on)[4, 1]; }}"""
    assert stan.logp(source, [point])[0] == pytest.approx([exact], abs=2e-6)


@pytest.mark.parametrize("solver", ["ode_bdf", "ode_rk45"])
def test_a_prior_is_not_cut_off_where_the_system_is_stiff(metrolane, assert_mean, solver):
    Path("model.stan").write_text(f"""
    functions {{
      vector f(real t, vector y, real k) {{ return [cos(t) - k * y[1], k * y[1] - y[2] / 9]'; }}
    }}
    parameters {{ real log_k; }}
    transformed parameters {{
      real last = {solver}(f, [1, 0]', 0, linspaced_array(100, 1, 100), exp(log_k))[100, 2];
    }}
    model {{ log_k ~ normal(5, 3); }}""")
    run = metrolane.sample("model.stan", "--sampler", "metropolis")
    assert_mean(run["log_k"], 5)
    assert_mean((run["log_k"] - 5) ** 2, 9)
    k = np.exp(run["log_k"])
    settled = (k * np.exp(100j) / (k + 1j) / (1 / 9 + 1j)).real
    assert run["last"][k > 1] == pytest.approx(settled[k > 1], abs=1e-4)


@pytest.mark.parametrize(
    "rate",
    ["exp(gamma_lpdf(t | n + 1, k))", "k * (k * t)^n * exp(-k * t) / tgamma(n + 1)"],
)
def test_no_transit_chain_is_missed_without_sensitivities(stan, rate):
    """Transformed data solve for the state alone, as generated quantities do."""
    source = f"""
    functions {{
      vector f(real t, vector y, real n, real k) {{ return (k * t < 400 ? {rate} : 0) - y / 500; }}
    }}
    data {{ int M; array[M] vector[4] cases; }}
    transformed data {{
      real worst = 0;
      for (c in cases) {{
        real n = c[1], k = (n + 1) / c[2];
        real exact = exp(-c[3] / 500) * (c[4] + (k / (k - 0.002))^(n + 1));
        worst = fmax(worst, abs(ode_rk45(f, [c[4]]', 0, {{c[3]}}, n, k)[1, 1] - exact));
      }}
    }}
    parameters {{ real x; }}
    model {{ target += worst; }}"""
    cases = np.exp(np.random.default_rng(5).uniform([0, -3, 4.5, 0], [4.5, 1.5, 7, 1], (5000, 4)))
    cases[::2, 3] = 0
    assert 0 < stan.logp(source, [0], {"M": len(cases), "cases": cases})[0][0] < 2e-5


def test_doses_count_towards_the_step_limit(stan):
    source = """
    functions { vector f(real t, vector y, real tau) { return [fmod(t, tau) < tau / 2]'; } }
    parameters { real period; }
    model { target += ode_rk45_tol(f, [0]', 0, {10}, 1e-6, 1e-6, 1000, period)[1, 1]; }"""
    assert stan.logp(source, [0.5, 1e-7])[0] == pytest.approx([5, -np.inf])


SPRING = """
functions { vector f(real t, vector y, real w) { return w * [y[2], -y[1]]'; } }
data { real end; int most; }
parameters { real w; }
model { target += ode_rk45_tol(f, [1, 0]', 0, {end}, 1e-12, 1e-12, most, w)[1, 1]; }"""


@pytest.mark.unsanitized
@pytest.mark.native
def test_two_million_steps_take_no_memory(stan):
    stan.logp(SPRING, [1], {"end": 1, "most": 100})  # The compiler needs more room.
    words = ["logp", *stan.write(SPRING, {"end": 3e5, "most": 10**8}), "--at", "points.json"]
    done = stan.program(
        *words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (100 << 20,) * 2)
    )
    (answer,) = json.loads(done.stdout)["points"]
    assert answer["log_density"] == pytest.approx(np.cos(3e5), abs=1e-6)
    assert answer["gradient"] == pytest.approx([-3e5 * np.sin(3e5)], rel=1e-5)


def test_the_step_limit_is_the_callers(stan):
    values, _ = stan.logp(SPRING, [0.1, 100], {"end": 10, "most": 100})
    assert values == pytest.approx([np.cos(1), -np.inf])


@pytest.mark.parametrize(
    ("slope", "message"),
    [
        ("return square(y);", "ode_rk45: the solver cannot get past time 1.0000"),
        ('if (t > 1.5) reject("too late"); return y;', "too late"),
        ("return [1, 2]';", "the state has size 1, but its derivative has size 2"),
    ],
)
def test_a_failure_names_its_cause(stan, slope, message):
    source = f"""functions {{ vector f(real t, vector y) {{ {slope} }} }}
    transformed data {{ real y = ode_rk45(f, [1]', 0, {{2}})[1, 1]; }} parameters {{ real x; }}"""
    assert message in stan.error(source)


def test_solutions_chain_through_loops_branches_and_functions(stan):
    """Each subject has two boluses; the second solution starts from the first's end."""
    source = """
    functions {
      vector f(real t, vector y, matrix rates, int j) { return -rates[j, t < 1 ? 1 : 2] * y; }
      real level(real y, int left, matrix rates, int j) {
        if (left == 0) return y;
        return level(ode_adams(f, [y + 1]', 0, {2}, rates, j)[1, 1], left - 1, rates, j);
      }
    }
    data { int J; }
    parameters { matrix[J, 2] rates; }
    model { for (j in 1:J) if (rates[j, 1] > 0) target += square(level(0, 2, rates, j)); }"""

    def reference(x):
        kept = np.exp(-x[:2] - x[2:])
        return (((kept + 1) * kept) ** 2)[x[:2] > 0].sum()

    stan.assert_density(source, reference, POINTS, {"J": 2}, tolerance=1e-8)
    on_lanes = source.replace("rates[j, t < 1 ? 1 : 2]", "(t < 1 ? rates[j, 1] : rates[j, 2])")
    stan.assert_density(on_lanes, reference, POINTS, {"J": 2}, tolerance=1e-8)


def test_a_long_right_side_that_reads_the_data(stan):
    """It goes to the C compiler in pieces."""
    terms = "".join(f"rate += d[{k % 3 + 1}] * y[1] * {1 + k / 1000};" for k in range(900))
    source = f"""
    functions {{
      vector f(real t, vector y, real k, vector d) {{ real rate = 0; {terms} return [-k * rate]'; }}
    }}
    data {{ vector[3] d; }}
    parameters {{ real k; }}
    model {{ target += ode_adams(f, [1]', 0, {{1}}, k, d)[1, 1]; }}"""
    d = np.array([1, 2, 3]) / 1000
    total = sum(d[k % 3] * (1 + k / 1000) for k in range(900))
    stan.assert_density(source, lambda x: np.exp(-total * x[0]), [0.3], {"d": d}, tolerance=1e-9)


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


@pytest.mark.parametrize(
    "rates", [(159, 1.74e-11, 1.75), (15.5, 9e-13, 4.79), (40, 1e-13, 0.3)], ids=str
)
def test_a_state_far_below_the_tolerance_may_still_matter(stan, rates):
    """Once the dose is used up, y / (K + y) changes on a scale that the tolerance cannot see."""
    source = """
    functions { vector f(real t, vector y, vector p) {
        return [15 * p[1] * exp(-p[1] * t) - 60 * p[3] * y[1] / (p[2] + y[1])]'; } }
    parameters { vector[3] x; }
    model { target += ode_bdf_tol(f, [0]', 0, {3.0}, 1e-10, 1e-10, 20000, exp(x))[1, 1]; }"""
    values, _ = stan.logp(source, [np.log(rates)])
    assert abs(values[0]) < 1e-9
