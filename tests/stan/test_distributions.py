"""The univariate distributions against mpmath: densities and both tails, with their gradients."""

import numpy as np
import pytest
from exact import REALS, padded, switch, table_faults
from families import (
    CONTINUOUS,
    DISCRETE,
    FAMILIES,
    Family,
    beta_density,
    calls,
    faults_at,
    gamma_density,
    program,
    reference,
    split,
)

pytestmark = pytest.mark.unsanitized


@pytest.mark.parametrize("form", ["lpdf", "lcdf", "lccdf"])
def test_values_and_gradients(stan, form):
    wrong = [f for name in calls(form) for f in faults_at(stan, name, form, FAMILIES[name].points)]
    assert not wrong, "\n".join(wrong)


SHARP = {
    "gamma_lpdf(x | a, b)": (gamma_density, [(0.5 + 2**-24, 2**46, 2**47), (3, 1e7, 2)]),
    "inv_gamma_lpdf(x | a, b)": (
        CONTINUOUS["inv_gamma(x | a, b)"].density,
        [(2, 1e14, 2.0000001e14)],
    ),
    "beta_lpdf(x | a, b)": (beta_density, [(0.25 + 1e-8, 1e14, 3e14), (0.1, 1e7, 2e7)]),
}


def test_huge_shapes_do_not_cancel(stan):
    for which, (density, points) in enumerate(SHARP.values()):
        exact = reference(Family(density, None, points), "lpdf")
        assert not table_faults(stan, switch(SHARP, REALS), {"which": which}, exact, points, 1)


def first_point(name):
    data, reals = split(name, FAMILIES[name].points[0])
    return data, np.array(padded(reals))


def test_dropping_constants_changes_no_difference_and_no_gradient(stan):
    dropped = 0
    for which, name in enumerate(FAMILIES):
        counts, point = first_point(name)
        points, data = [point, point * [1.01, 1.02, 1.03, 1.04]], {"which": which, **counts}
        full, full_gradients = stan.logp(program("lpdf"), points, data)
        values, gradients = stan.logp(program("lupdf"), points, data)
        assert np.diff(values) == pytest.approx(np.diff(full), rel=1e-12, abs=1e-11), name
        assert np.array(gradients) == pytest.approx(np.array(full_gradients), rel=1e-12), name
        dropped += abs(values[0] - full[0]) > 1e-6
    assert dropped > 10


@pytest.mark.parametrize("form", ["lpdf", "lcdf", "lccdf"])
def test_a_negative_last_argument_rejects_the_point(stan, form):
    takes_any = (
        "std_normal",
        "skew_normal",
        "uniform",
        "hypergeometric",
        "discrete_range",
        "poisson_log",
    )
    for which, name in enumerate(calls(form)):
        if not name.startswith(takes_any) and "logit" not in name:
            counts, point = first_point(name)
            point["xabc".index(name[-2])] = -0.5
            values, _ = stan.logp(program(form), [point], {"which": which, **counts})
            assert values[0] == -np.inf, name


ENDS = {
    "beta": (0, 1),
    "beta_proportion": (0, 1),
    "pareto_type_2": (None, "Inf"),
    "frechet": (None, "Inf"),
}


def test_the_ends_of_the_range_are_certain_and_have_no_gradient(stan):
    """As when a truncation's bound is 0 or infinite. The impossible tail is -inf, and not NaN."""
    names = [name for name in calls("lcdf") if not name.startswith(("von_mises", "discrete_range"))]
    tails = [calls(form)[name].replace("(x", "(y") for name in names for form in ("lccdf", "lcdf")]
    source = switch(tails, REALS, data="int n; int m; real y;")
    order = list(FAMILIES)
    for k, name in enumerate(names):
        is_positive = (
            order.index("lognormal(x | a, b)")
            <= order.index(name)
            < order.index("uniform(x | a, b)")
        )
        ends = ENDS.get(name.split("(")[0], (0 if is_positive else "-Inf", "Inf"))
        for side, y in enumerate(ends[:1] if name in DISCRETE else ends):
            if y is None:
                continue
            point, data = first_point(name)[1], {"n": -1, "m": 30, "y": y}
            values, gradients = stan.logp(source, [point], {"which": 2 * k + side, **data})
            assert values[0] == 0, (name, y)
            assert (gradients[0] == 0).all(), (name, y)
            values, _ = stan.logp(source, [point], {"which": 2 * k + 1 - side, **data})
            assert values[0] == -np.inf, (name, y)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("y ~ normal(x, 1);", "the outcome is not a number"),
        ("x ~ cauchy(y, 1);", "but must be finite"),
        ("positive_infinity() ~ logistic(x, 1);", "the outcome is inf, but must be finite"),
        ("x ~ chi_square(-3);", "the degrees of freedom are -3"),
        ("target += gamma_lccdf(-1 | x, 1);", "the outcome is -1"),
    ],
)
def test_a_fault_in_the_data_is_named(stan, statement, message):
    source = f"data {{ real y; }} parameters {{ real x; }} model {{ {statement} }}"
    assert message in stan.error(source, {"y": "NaN"})
