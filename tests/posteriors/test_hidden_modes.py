"""Modes that chains from the usual starts do not meet. Without the search, most runs are wrong."""

import itertools

import numpy as np
import pytest
from known_answers import Case, normal_mixture
from scipy import special, stats
from test_verdicts import assert_agrees, sample

from agreement import LEVELS

pytestmark = pytest.mark.unsanitized

LOG_SCALE = np.linspace(-8, 9, 6801)
SCALE = np.exp(LOG_SCALE)
CONTROL = "--one-mode", "--as-written"


def scale_quantiles(log_density):
    """From the marginal density of a scale, on the grid."""
    weights = special.softmax(log_density + LOG_SCALE)
    below = np.cumsum(weights) - weights / 2
    return {key: np.interp(level, below, SCALE) for key, level in LEVELS.items()}


def readings(count, mean, sd):
    return mean + sd * stats.norm.ppf((np.arange(count) + 0.5) / count)


def far_mean_likelihood(y, sd):
    """Of y ~ normal(mu, sd) and mu ~ normal(0, 10), with mu integrated out."""
    spread = -(len(y) - 1) * np.log(sd) - len(y) * y.var() / (2 * sd**2)
    return spread + stats.norm.logpdf(y.mean(), 0, np.sqrt(100 + sd**2 / len(y)))


def wide_mode_with_no_peak():
    """The joint density only rises with tau, but the mass is where tau is small."""
    y = readings(25, 120, 3)
    marginal = stats.cauchy.logpdf(SCALE, 0, 2.5) + far_mean_likelihood(y, np.hypot(SCALE, 1))
    model = """
    data { vector[25] y; }
    parameters { real mu; real<lower=0> tau; vector[25] z; }
    model {
      mu ~ normal(0, 10);
      tau ~ cauchy(0, 2.5);
      z ~ std_normal();
      y ~ normal(mu + tau * z, 1);
    }
    """
    return Case(model, {"tau": scale_quantiles(marginal)}, {"y": y})


def scale_with_no_declared_bound():
    y = readings(30, 165, 1)
    marginal = stats.cauchy.logpdf(SCALE, 0, 5) + far_mean_likelihood(y, SCALE)
    model = """
    data { vector[30] y; }
    parameters { real mu; real s; }
    model { mu ~ normal(0, 10); s ~ cauchy(0, 5); y ~ normal(mu, s); }
    """
    return Case(model, {"s": scale_quantiles(marginal)}, {"y": y})


def nearly_as_many_slopes_as_rows():
    rows, slopes, random = 90, 60, np.random.default_rng(3)
    x = random.normal(size=(rows, slopes))
    y = x @ random.normal(0, 2.5, slopes) + random.normal(0, 0.3, rows)
    variances, axes = np.linalg.eigh(x @ x.T)
    sds = np.sqrt(variances.clip(0) + SCALE[:, None] ** 2)
    marginal = stats.t.logpdf(SCALE, 3, 0, 2.5) + stats.norm.logpdf(y @ axes, 0, sds).sum(axis=1)
    model = """
    data { matrix[90, 60] x; vector[90] y; }
    parameters { vector[60] b; real<lower=0> s; }
    model { b ~ std_normal(); s ~ student_t(3, 0, 2.5); y ~ normal(x * b, s); }
    """
    return Case(model, {"s": scale_quantiles(marginal)}, {"x": x, "y": y})


def spike_at_zero():
    prior_sds = np.array([5, 1e-4])
    weights = special.softmax(np.log([0.1, 0.9]) + stats.norm.logpdf(3, 0, np.hypot(prior_sds, 1)))
    variances = 1 / (1 + prior_sds**-2)
    model = """
    parameters { real b; vector[5] other; }
    model {
      target += log_mix(0.1, normal_lpdf(b | 0, 5), normal_lpdf(b | 0, 1e-4));
      3 ~ normal(b, 1);
      other ~ normal(8, 1);
    }
    """
    return Case(model, {"b": normal_mixture(weights, 3 * variances, np.sqrt(variances))})


def narrow_mode_on_the_diagonal():
    model = """
    parameters { vector[40] x; }
    model { target += log_mix(0.5, normal_lpdf(x | 0, 1), normal_lpdf(x | 5, 0.6)); }
    """
    return Case(model, {"x.1": normal_mixture([0.5, 0.5], [0, 5], [1, 0.6])})


def one_far_group_among_many():
    y = readings(40, 150, 1)
    marginal = stats.cauchy.logpdf(SCALE, 0, 5) + far_mean_likelihood(y, SCALE)
    model = """
    data { vector[40] y; }
    parameters { vector[30] mu; vector<lower=0>[30] s; }
    model {
      mu ~ normal(0, 10);
      s ~ cauchy(0, 5);
      for (k in 1:30) y - 149 * (k != 17) ~ normal(mu[k], s[k]);
    }
    """
    return Case(model, {"s.17": scale_quantiles(marginal)}, {"y": y})


def shared_spike():
    prior_sds = np.array([1, 0.05])
    evidence = 12 * stats.norm.logpdf(1.2, 0, np.hypot(prior_sds, 1))
    variances = 1 / (1 + prior_sds**-2)
    model = """
    parameters { vector[12] b; }
    model {
      target += log_mix(0.5, normal_lpdf(b | 0, 1), normal_lpdf(b | 0, 0.05));
      1.2 ~ normal(b, 1);
    }
    """
    exact = normal_mixture(special.softmax(evidence), 1.2 * variances, np.sqrt(variances))
    return Case(model, {"b.1": exact})


def wide_mode_around_a_narrow_one():
    model = """
    parameters { vector[30] x; }
    model { target += log_mix(0.5, normal_lpdf(x | 0, 1), normal_lpdf(x | 0, 20)); }
    """
    return Case(model, {"x.1": normal_mixture([0.5, 0.5], 0, [1, 20])})


def narrow_mode_at_a_row_of_the_data():
    centre = 6 * np.cos(np.arange(25) ** 2)
    model = """
    data { int D; matrix[2, D] m; }
    parameters { vector[D] x; }
    model { target += log_mix(0.5, normal_lpdf(x | m[1], 1), normal_lpdf(x | m[2], 0.3)); }
    """
    exact = normal_mixture([0.5, 0.5], [0, centre[0]], [1, 0.3])
    return Case(model, {"x.1": exact}, {"D": 25, "m": np.array([0 * centre, centre])})


def wide_mode_too_low_for_a_valley():
    centre = 5.4 * np.cos(np.arange(10) ** 2)
    model = f"""
    parameters {{ vector[10] x; }}
    model {{
      target += log_mix(0.7, normal_lpdf(x | 0, 1), normal_lpdf(x | {centre.tolist()}', 3));
    }}
    """
    return Case(model, {"x.1": normal_mixture([0.7, 0.3], [0, centre[0]], [1, 3])})


HIDDEN = [
    wide_mode_too_low_for_a_valley,
    wide_mode_with_no_peak,
    scale_with_no_declared_bound,
    nearly_as_many_slopes_as_rows,
    spike_at_zero,
    narrow_mode_on_the_diagonal,
    narrow_mode_at_a_row_of_the_data,
    shared_spike,
    wide_mode_around_a_narrow_one,
    one_far_group_among_many,
]


@pytest.mark.parametrize("make", HIDDEN)
@pytest.mark.parametrize("options", [[], ["--as-written"]])
def test_a_hidden_mode_is_found_and_weighed(metrolane, make, options):
    case = make()
    runs = [sample(metrolane, case, *options, seed=seed, status=(0, 3)) for seed in (1, 2, 3, 4)]
    passes = [run for run in runs if run.record["status"] == "converged"]
    assert len(passes) >= 3
    for run in passes:
        assert_agrees(run, case.reference)


@pytest.mark.parametrize("make", HIDDEN[1:])
def test_the_control_misses_it(metrolane, make):
    case = make()
    with pytest.raises(AssertionError):
        assert_agrees(sample(metrolane, case, *CONTROL, status=(0, 3)), case.reference)


def test_many_light_modes_are_refused_together(metrolane):
    """In each of 10 groups a large scale has a few percent of the mass."""
    y = readings(12, 100, 1)
    far = special.softmax(
        stats.cauchy.logpdf(SCALE, 0, 5) + far_mean_likelihood(y, SCALE) + LOG_SCALE
    )
    assert 0.005 < far[SCALE > 20].sum() < 0.995
    model = """
    data { vector[12] y; }
    parameters { vector[10] mu; vector<lower=0>[10] s; }
    model { mu ~ normal(0, 10); s ~ cauchy(0, 5); for (k in 1:10) y ~ normal(mu[k], s[k]); }
    """
    run = sample(metrolane, Case(model, data={"y": y}), status=3)
    assert "separate modes" in run.record["verdict"]


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--as-written"]])
def test_a_rough_marginal_mode_does_not_hide_a_heavier_peak(metrolane, options):
    """The offset may go into mu, sigma or tau, and the mode with a large tau has the mass."""
    means, gaps = readings(200, 235, 2.1), readings(200, 0, 1.4)
    sigma = SCALE[(SCALE > 0.5) & (SCALE < 2), None]
    within = -200 * np.log(sigma) - (gaps**2).sum() / (4 * sigma**2) - sigma + np.log(sigma)
    sd = np.sqrt(SCALE**2 + sigma**2 / 2)
    between = -199 * np.log(sd) - 200 * means.var() / (2 * sd**2) - SCALE
    between += stats.norm.logpdf(235, 0, np.sqrt(25 + sd**2 / 200))
    exact = scale_quantiles(special.logsumexp(within + between, axis=0))
    model = """
    data { matrix[200, 2] y; }
    parameters { real mu; real<lower=0> tau; real<lower=0> sigma; vector[200] a; }
    model {
      mu ~ normal(0, 5);
      tau ~ exponential(1);
      sigma ~ exponential(1);
      a ~ normal(0, tau);
      for (k in 1:2) y[:, k] ~ normal(mu + a, sigma);
    }
    """
    case = Case(model, {"tau": exact}, {"y": means[:, None] + np.outer(gaps, [-0.5, 0.5])})
    for seed in range(1, 41):
        run = sample(metrolane, case, *options, seed=seed, status=(0, 3))
        if run.record["status"] == "converged":
            assert_agrees(run, case.reference)
        else:
            assert "modes" in run.record["verdict"]


def assert_no_wrong_pass(metrolane, case, seeds, least_passes):
    passes = 0
    for seed in range(1, seeds + 1):
        run = sample(metrolane, case, seed=seed, status=(0, 3))
        if run.record["status"] == "converged":
            passes += 1
            assert_agrees(run, case.reference)
    assert passes >= least_passes


@pytest.mark.slow
def test_coordinates_with_two_modes_each_have_all_their_combinations(metrolane):
    """Each outlier is either believed or not, and the eight modes have like masses."""
    y, grid = np.array([30, 40, -50, 0.3, -1]), np.linspace(-100, 100, 20_001)
    believed = np.array(
        [
            special.softmax(stats.t.logpdf(grid, 5) + stats.t.logpdf(grid, 5, one, 0.9))
            @ (grid / one > 0.5)
            for one in y[:3]
        ]
    )
    model = """
    data { vector[5] y; }
    parameters { vector[5] x; }
    model { x ~ student_t(5, 0, 1); y ~ student_t(5, x, 0.9); }
    """
    passes = 0
    for seed in range(1, 9):
        run = sample(metrolane, Case(model, data={"y": y}), seed=seed, status=(0, 3))
        if run.record["status"] != "converged":
            continue
        passes += 1
        sides = run.draws[..., -5:-2] / y[:3] > 0.5
        for mode in itertools.product([False, True], repeat=3):
            exact = np.where(mode, believed, 1 - believed).prod()
            share = (sides == mode).all(axis=-1).mean()
            assert abs(share - exact) < 5 * np.sqrt(exact * (1 - exact) / 500)
    assert passes >= 7


@pytest.mark.slow
@pytest.mark.parametrize(("groups", "sd", "is_marginal"), [(50, 1.39, False), (12, 1.83, True)])
def test_a_long_low_plateau_gets_its_mass(metrolane, groups, sd, is_marginal):
    """The prior is nearly level in log tau, and the data cannot tell small values apart."""
    y = readings(groups, 1, sd)
    log_tau = np.linspace(-400, 5, 40_501)
    tau = np.exp(log_tau)
    weights = special.softmax(0.05 * (log_tau - tau) + far_mean_likelihood(y, np.hypot(tau, 1)))
    exact = weights[tau < 1e-3].sum()
    assert 0.02 < exact < 0.1
    effects, likelihood = (
        ("", "y ~ normal(mu, hypot(tau, 1));")
        if is_marginal
        else (f"vector[{groups}] z;", "z ~ std_normal(); y ~ normal(mu + tau * z, 1);")
    )
    model = f"""
    data {{ vector[{groups}] y; }}
    parameters {{ real mu; real<lower=0> tau; {effects} }}
    model {{ mu ~ normal(0, 10); tau ~ gamma(0.05, 0.05); {likelihood} }}
    """
    for seed in range(1, 21):
        run = sample(metrolane, Case(model, data={"y": y}), seed=seed)
        share = (run.draws[..., run.record["columns"].index("tau")] < 1e-3).mean()
        assert abs(share - exact) < 4 * np.sqrt(exact * (1 - exact) / 1000)


@pytest.mark.slow
@pytest.mark.parametrize(("centre", "sd"), [([8.0], 0.02), ([3.5, -2.8], 0.09)])
def test_a_needle_within_the_bulk_is_found(metrolane, centre, sd):
    model = f"""
    parameters {{ vector[{len(centre)}] x; }}
    model {{ target += log_mix(0.7, normal_lpdf(x | 0, 3), normal_lpdf(x | {centre}', {sd})); }}
    """
    case = Case(model, {"x.1": normal_mixture([0.7, 0.3], [0, centre[0]], [3, sd])})
    assert_no_wrong_pass(metrolane, case, seeds=30, least_passes=24)


@pytest.mark.slow
def test_peaks_that_are_found_before_the_chains_settle_are_weighed_again(metrolane):
    """A random walk is slow to settle, and the shape that it has meanwhile misjudges any mass."""
    centres = np.random.default_rng(20).normal(0, 4, (3, 20))
    model = """
    data { array[3] vector[20] m; }
    parameters { vector[20] x; }
    model { target += log_sum_exp([for_each]); }
    generated quantities { int first = distance(x, m[1]) < 10; }
    """.replace("for_each", ", ".join(f"normal_lpdf(x | m[{k}], 1)" for k in (1, 2, 3)))
    case = Case(model, data={"m": centres})
    for seed in range(1, 9):
        run = sample(metrolane, case, "--sampler", "metropolis", seed=seed)
        assert abs(run["first"].mean() - 1 / 3) < 5 * np.sqrt(2 / 9 / 1000)


@pytest.mark.parametrize(
    "density",
    [
        "log_mix(0.6, normal_lpdf(x | 0, 2), normal_lpdf(x | centre, 0.8))",
        "log_sum_exp([log(0.6) + normal_lpdf(x | 0, 2),"
        "  log(0.4) + multi_normal_lpdf(x | centre, add_diag(rep_matrix(0.2, 10, 10), 0.4))])",
    ],
)
def test_a_narrow_component_is_found_from_the_program(metrolane, density):
    """Its basin takes up about a ten-thousandth of the directions from the other's centre."""
    model = f"""
    parameters {{ vector[10] x; }}
    model {{ vector[10] centre = [7, -5, 3, 9, -6, -4, 8, 2, -7, 5]'; target += {density}; }}
    """
    share = (sample(metrolane, Case(model))["x.4"] > 6.5).mean()
    assert abs(share - 0.4) < 5 * np.sqrt(0.24 / 1000)
