"""Constraints, heavy tails and products of effects, against quadrature."""

import numpy as np
import pytest
from known_answers import LEVELS, Case
from scipy import linalg, special, stats
from test_hidden_modes import SCALE, scale_quantiles
from test_rescaled import is_rescaled
from test_verdicts import assert_agrees, sample

pytestmark = pytest.mark.unsanitized

COARSE = SCALE[::20]
NODES, WEIGHTS = special.roots_hermitenorm(100)


def quantiles_from_coarse(log_density):
    return scale_quantiles(np.interp(np.log(SCALE), np.log(COARSE), log_density))


AREAS = 60
FIELDS = {
    "soft": "vector[60] phi; } model { sum(phi) ~ normal(0, 0.06);",
    "last is minus the rest": "vector[59] free; } model {"
    "vector[60] phi = append_row(free, -sum(free));",
    "built in": "sum_to_zero_vector[60] phi; } model {",
    "less its mean": "vector[60] free; } model {"
    "mean(free) ~ std_normal(); vector[60] phi = free - mean(free);",
}


def spatial_field(spelling):
    """An intrinsic autoregression on a ring with chords. The intercept takes the constant."""
    first = np.tile(np.arange(AREAS), 2)
    second = (first + np.repeat([1, 7], AREAS)) % AREAS
    differences = np.eye(AREAS)[first] - np.eye(AREAS)[second]
    values, vectors = linalg.eigh(differences.T @ differences)
    y = 40 + np.random.default_rng(3).normal(0, 1.1, AREAS)
    sds = np.sqrt(1 + SCALE[:, None] ** 2 / values[1:])
    marginal = stats.norm.logpdf(y @ vectors[:, 1:], 0, sds).sum(1) + stats.norm.logpdf(SCALE, 0, 2)
    model = f"""
    data {{ array[120] int first, second; vector[60] y; }}
    parameters {{ real mu; real<lower=0> tau; {FIELDS[spelling]}
      target += -0.5 * dot_self(phi[first] - phi[second]) / tau^2 - 59 * log(tau);
      tau ~ normal(0, 2);
      y ~ normal(mu + phi, 1);
    }}
    """
    data = {"first": first + 1, "second": second + 1, "y": y}
    return Case(model, {"tau": scale_quantiles(marginal)}, data)


@pytest.mark.parametrize("spelling", FIELDS)
def test_a_field_that_sums_to_zero_passes_and_is_right(metrolane, spelling):
    case = spatial_field(spelling)
    run = sample(metrolane, case)
    assert is_rescaled(run)
    assert_agrees(run, case.reference)


def test_effects_that_sum_to_zero_with_one_term_too_many_are_refused(metrolane):
    """Eight densities on seven dimensions leave 1 / tau, and these data do not rule out 0."""
    model = """
    data { vector[8] y; }
    parameters { real mu; real<lower=0> tau; sum_to_zero_vector[8] a; }
    model { tau ~ std_normal(); a ~ normal(0, tau); y ~ normal(mu + a, 1); }
    """
    case = Case(model, data={"y": np.linspace(-1, 1, 8)})
    for seed in (1, 2, 3):
        assert (
            "target += log(scale)" in sample(metrolane, case, seed=seed, status=3).record["verdict"]
        )


def test_a_tail_that_large_data_round_away_is_refused(metrolane):
    model = """
    data { vector[8] y; }
    parameters { real mu; real<lower=0> tau; vector[8] a; }
    model { tau ~ gamma(0.3, 1); a ~ normal(mu, tau); y ~ normal(a, 0.5); }
    """
    case = Case(model, data={"y": 1e6 + np.linspace(-0.5, 0.5, 8)})
    for seed in (1, 2, 3, 4):
        assert "lost in rounding" in sample(metrolane, case, seed=seed, status=3).record["verdict"]


def test_laplace_effects_pass_and_are_right(metrolane):
    y = np.random.default_rng(8).normal(0, 1.1, 12)
    tau = SCALE[:, None]
    sides = [special.log_ndtr(side * y - 1 / tau) - side * y / tau for side in (1, -1)]
    each = np.logaddexp(*sides) + 0.5 / tau**2 - np.log(2 * tau)
    each = np.where(tau < 1e-3, stats.norm.logpdf(y), each)
    reference = {"tau": scale_quantiles(each.sum(1) + stats.norm.logpdf(SCALE))}
    model = """
    data { vector[12] y; }
    parameters { real<lower=0> tau; vector[12] a; }
    model { tau ~ std_normal(); a ~ double_exponential(0, tau); y ~ normal(a, 1); }
    """
    run = sample(metrolane, Case(model, data={"y": y}))
    assert is_rescaled(run)
    assert_agrees(run, reference)


def groups_with_own_sds():
    """The log sds hardly differ, so they have a funnel, and they multiply the common mean."""
    y = np.random.default_rng(6).normal(3, 1, (10, 6))
    mu = np.linspace(2, 4, 81)
    squares = ((y[None] - mu[:, None, None]) ** 2).sum(-1)
    log_sd = np.clip(COARSE[:, None] * NODES, -30, 30)
    each = -6 * log_sd - squares[..., None, None] * np.exp(-2 * log_sd) / 2
    joint = special.logsumexp(each, axis=-1, b=WEIGHTS).sum(1)
    marginal = special.logsumexp(joint, axis=0) + stats.norm.logpdf(COARSE)
    model = """
    data { array[10] vector[6] y; }
    parameters { real mu; real<lower=0> tau; vector[10] log_sd; }
    model {
      tau ~ std_normal();
      log_sd ~ normal(0, tau);
      for (j in 1:10) y[j] ~ normal(mu, exp(log_sd[j]));
    }
    """
    return Case(model, {"tau": quantiles_from_coarse(marginal)}, {"y": y})


def test_effects_on_a_log_sd_are_rescaled_once_there_are_draws(metrolane):
    case = groups_with_own_sds()
    for seed in (1, 2):
        run = sample(metrolane, case, seed=seed)
        assert "Rescaled 11" in run.record["notes"]
        assert "from iteration" in run.record["notes"]
        assert_agrees(run, case.reference)


def outlying_group(groups, place):
    """One mode, with a small tau, takes the last group's rows for outliers."""
    y = np.random.default_rng(7).normal(0, 0.5, (groups, 5))
    y[-1] += place
    near = np.linspace(-5, 5, 501)
    marginal = stats.cauchy.logpdf(COARSE)
    for rows in y:
        centre = np.median(rows)
        drawn = stats.t.logpdf(rows, 3, (np.minimum(COARSE, 0.3)[:, None] * NODES)[..., None], 0.5)
        under_prior = special.logsumexp(drawn.sum(-1), axis=1, b=WEIGHTS / WEIGHTS.sum())
        grid = np.concatenate([near, centre + near]) if centre > 10 else near
        fitted = stats.t.logpdf(rows, 3, grid[:, None], 0.5).sum(-1)
        on_grid = stats.norm.logpdf(grid, 0, COARSE[:, None]) + fitted
        marginal += np.where(COARSE < 0.3, under_prior, special.logsumexp(on_grid, axis=1, b=0.02))
    model = f"""
    data {{ array[{groups}] vector[5] y; }}
    parameters {{ real<lower=0> tau; vector[{groups}] a; }}
    model {{
      tau ~ cauchy(0, 1);
      a ~ normal(0, tau);
      for (j in 1:{groups}) y[j] ~ student_t(3, a[j], 0.5);
    }}
    """
    share = special.softmax(marginal + np.log(COARSE))[COARSE > 2].sum()
    return Case(model, data={"y": y}), share


@pytest.mark.parametrize(("groups", "least", "most"), [(15, 0.999, 1), (19, 0.05, 0.95)])
def test_the_mode_that_fits_an_outlying_group_gets_its_weight(metrolane, groups, least, most):
    case, share = outlying_group(groups, 300)
    assert least < share <= most + 1e-9
    for seed in (1, 2, 3):
        found = (sample(metrolane, case, seed=seed)["tau"] > 2).mean()
        assert abs(found - share) < 5 * np.sqrt(share * (1 - share) / 1000) + 1e-3


@pytest.mark.parametrize("options", [(), ("--as-written",)])
def test_an_imprecise_study_far_out_is_not_shrunk_by_mistake(metrolane, options):
    """Under a t prior its effect has a mode near 0, and a far heavier one near its estimate."""
    y = np.append(np.linspace(-2, 2, 29), 800)
    model = """
    data { vector[30] y, se; }
    parameters { real<lower=0> tau; vector[30] a; }
    model { tau ~ std_normal(); a ~ student_t(4, 0, tau); y ~ normal(a, se); }
    """
    case = Case(model, data={"y": y, "se": np.append(np.full(29, 0.1), 80)})
    for seed in (1, 2, 3):
        assert np.quantile(sample(metrolane, case, *options, seed=seed)["a.30"], LEVELS["q5"]) > 500


@pytest.mark.parametrize("options", [(), ("--as-written",)])
def test_a_mode_on_the_way_to_a_neck_gets_its_weight(metrolane, options):
    """The density rises all the way as tau grows. Its marginal has a second mode near 15."""
    y = 19.1 + 0.95 * stats.norm.ppf((np.arange(60) + 0.5) / 60)
    mu, tau = np.arange(-3, 21, 0.1)[:, None], np.geomspace(0.3, 40, 100)
    joint = stats.norm.logpdf(mu) + stats.t.logpdf(tau, 3, scale=2.5) + np.log(tau)
    errors, weights = special.roots_hermitenorm(9)
    for each in y:
        joint += np.log(
            stats.t.pdf(((each - mu) / tau)[..., None] + 0.3 * errors / tau[:, None], 4)
            @ weights
            / tau
        )
    share = special.softmax(joint)[:, tau > 4].sum()
    model = """
    data { vector[60] y; }
    parameters { real mu; real<lower=0> tau; vector[60] z; }
    model {
      mu ~ std_normal(); tau ~ student_t(3, 0, 2.5); z ~ student_t(4, 0, 1);
      y ~ normal(mu + tau * z, 0.3);
    }
    """
    assert 0.05 < share < 0.95
    for seed in (1, 2):
        found = (
            sample(metrolane, Case(model, data={"y": y}), *options, seed=seed)["tau"] > 4
        ).mean()
        assert abs(found - share) < 5 * np.sqrt(share * (1 - share) / 1000)


def centred_process():
    """The block's scales hardly move, so no gain is foreseen; its directions do."""
    x = np.linspace(0, 6, 40)
    y = np.sin(x) + np.random.default_rng(9).normal(0, 0.4, 40)
    marginal = stats.invgamma.logpdf(COARSE, 5, scale=5)
    for k, length in enumerate(COARSE):
        covariance = np.exp(-0.5 * (np.subtract.outer(x, x) / length) ** 2) + 0.160001 * np.eye(40)
        marginal[k] += stats.multivariate_normal.logpdf(y, cov=covariance)
    model = """
    data { array[40] real x; vector[40] y; }
    parameters { real<lower=0> rho; vector[40] f; }
    model {
      rho ~ inv_gamma(5, 5);
      f ~ multi_normal(zeros_vector(40), add_diag(gp_exp_quad_cov(x, 1, rho), 1e-6));
      y ~ normal(f, 0.4);
    }
    """
    return Case(model, {"rho": quantiles_from_coarse(marginal)}, {"x": x, "y": y})


def test_a_pilot_finds_the_gain_that_was_not_foreseen(metrolane):
    case = centred_process()
    run = sample(metrolane, case)
    assert "from iteration" in run.record["notes"]
    assert_agrees(run, case.reference)


@pytest.mark.parametrize("make", [groups_with_own_sds, lambda: outlying_group(19, 300)[0]])
def test_later_and_double_maps_give_the_same_bytes_on_threads_and_resumed(metrolane, make):
    case, words = make(), ("--chains", 16, "--draws")
    whole = sample(metrolane, case, *words, 60, "--threads", 1, status=(0, 3))
    sample(metrolane, case, *words, 10, "--threads", 2, status=3)
    folder = f"run 1 {(*words, 10, '--threads', 2)}"
    metrolane("resume", folder, "--draws", 60, status=(0, 3))
    assert is_rescaled(whole)
    assert np.array_equal(metrolane.load(folder).draws, whole.draws)


@pytest.mark.slow
def test_the_long_tail_that_groups_without_events_allow_is_covered(metrolane):
    """Short runs miss a fifth of the upper 5% of tau, which ten of them together would show."""
    mu, effect = np.linspace(-25, 25, 201), np.linspace(-7, 7, 1401)
    joint = stats.norm.logpdf(mu, 0, 5)[:, None] + stats.cauchy.logpdf(COARSE, 0, 2.5)
    weights = special.softmax(-(effect**2) / 2)
    for k, tau in enumerate(COARSE):
        chance = special.expit(mu[:, None] + tau * effect)
        for count in (0, 0, 20, 7):
            likelihood = chance**count * (1 - chance) ** (20 - count) @ weights
            joint[:, k] += np.log(likelihood + 1e-300) - 1e3 * (tau > 3000)
    edge = quantiles_from_coarse(special.logsumexp(joint, axis=0))["q95"]
    model = """
    data { array[4] int events; }
    parameters { real mu; real<lower=0> tau; vector[4] z; }
    model {
      mu ~ normal(0, 5);
      tau ~ cauchy(0, 2.5);
      z ~ std_normal();
      events ~ binomial_logit(20, mu + tau * z);
    }
    """
    case = Case(model, data={"events": [0, 0, 20, 7]})
    runs = [sample(metrolane, case, seed=seed, status=(0, 3)) for seed in range(1, 11)]
    shares = [(run["tau"] > edge).mean() for run in runs if run.record["status"] == "converged"]
    assert len(shares) >= 8
    assert abs(np.mean(shares) - 0.05) < 0.007


@pytest.mark.parametrize("make", [groups_with_own_sds, centred_process])
def test_a_run_that_is_stopped_before_its_coordinates_are_final_resumes_alike(metrolane, make):
    case = make()
    whole = sample(metrolane, case)
    for seconds in (0.002, 0.006, 0.02):
        sample(metrolane, case, "--max-time", seconds, status=(0, 3))
        folder = f"run 1 {('--max-time', seconds)}"
        metrolane("resume", folder)
        assert np.array_equal(metrolane.load(folder).draws, whole.draws)


def test_an_intercept_beside_thousands_of_crossed_effects_mixes_as_they_do(metrolane):
    rng = np.random.default_rng(4)
    i, j = rng.integers(4000, size=40_000), rng.integers(400, size=40_000)
    y = rng.normal(rng.normal(0, 0.7, 4000)[i] + rng.normal(0, 0.4, 400)[j])
    model = """
    data { array[40000] int i, j; vector[40000] y; }
    parameters { real mu; vector[4000] a; vector[400] b; }
    model { a ~ normal(0, 0.7); b ~ normal(0, 0.4); y ~ normal(mu + a[i] + b[j], 1); }
    """
    case = Case(model, data={"i": i + 1, "j": j + 1, "y": y})
    for seed in (1, 2):
        run = sample(metrolane, case, "--as-written", "--keep", "mu", seed=seed)
        assert run.record["gradient_evaluations"] < 45_000
