"""Hierarchies whose scale has two modes, on many seeds: a search may miss one only now and then."""

import numpy as np
import pytest
from known_answers import Case
from scipy import optimize, special, stats
from test_hidden_modes import readings
from test_verdicts import sample

pytestmark = pytest.mark.unsanitized

STEP = 0.05
EFFECTS = np.arange(-1200, 2000) * STEP
TAU = np.geomspace(0.02, 60, 70)[:, None]
READINGS = readings(100, 24.7, 1.3)
COUNTS = stats.poisson.ppf((np.arange(250) + 0.5) / 250, 5.6).round() ** 1.2 // 1.6

# The statements, the outcomes, the prior's mean, and the log densities of an effect and an outcome.
HIERARCHIES = {
    "student": (
        "a ~ normal(mu, tau); y ~ student_t(4, a, 1);",
        *(READINGS, 0, lambda z: -(z**2) / 2, lambda y, a: stats.t.logpdf(y - a, 4)),
    ),
    "laplace": (
        "a ~ double_exponential(mu, tau); y ~ normal(a, 1);",
        *(READINGS, 0, lambda z: -abs(z), stats.norm.logpdf),
    ),
    "poisson": (
        "a ~ std_normal(); target += y .* (mu + tau * a) - exp(mu + tau * a);",
        *(COUNTS, -8, lambda z: -(z**2) / 2, lambda y, a: y * (a - 1.5) - np.exp(a)),
    ),
}


def torn_in_half(kind):
    """The prior of mu is far from the data, and so wide that tau absorbs the gap half the time."""
    statements, y, centre, effect, outcome = HIERARCHIES[kind]
    mu = EFFECTS[(centre - 4 < EFFECTS) & (y.mean() + 4 > EFFECTS)][::2]
    rows = np.exp(outcome(y, EFFECTS[:, None]))
    sums = np.array([np.exp(effect((EFFECTS - mu[:, None]) / t)) @ rows for t in TAU])
    totals = np.exp(effect(np.arange(-20000, 20000) * STEP / TAU)).sum(1, keepdims=True)
    joint = np.log(sums + 1e-300).sum(2) - len(y) * np.log(totals)
    joint += stats.cauchy.logpdf(TAU) + np.log(TAU)

    def excess(sd):
        return special.softmax(joint + stats.norm.logpdf(mu, centre, sd))[TAU[:, 0] > 3].sum() - 0.5

    model = f"""
    data {{ vector[{len(y)}] y; }}
    parameters {{ real mu; real<lower=0> tau; vector[{len(y)}] a; }}
    model {{
      mu ~ normal({centre}, {optimize.brentq(excess, 0.1, 5)}); tau ~ cauchy(0, 1); {statements}
    }}
    """
    return Case(model, data={"y": y})


def assert_share(metrolane, case, seeds, is_counted, share):
    for seed in seeds:
        found = is_counted(sample(metrolane, case, seed=seed)).mean()
        assert abs(found - share) < 5 * np.sqrt(share * (1 - share) / 1000) + 1e-3, seed


@pytest.mark.parametrize(
    ("kind", "seeds"),
    [
        *((kind, 3) for kind in HIERARCHIES),
        *(pytest.param(kind, 20, marks=pytest.mark.slow) for kind in HIERARCHIES),
    ],
)
def test_the_scale_that_absorbs_a_far_prior_gets_its_weight(metrolane, kind, seeds):
    assert_share(metrolane, torn_in_half(kind), range(1, seeds + 1), lambda r: r["tau"] > 3, 0.5)


@pytest.mark.parametrize("seeds", [3, pytest.param(150, marks=pytest.mark.slow)])
def test_a_lone_chain_in_the_other_mode_does_not_hide_it(metrolane, seeds):
    rng = np.random.default_rng(6)
    group = rng.integers(150, size=150)
    y = rng.normal(25 + rng.normal(0, 0.6, 150)[group])
    _, index, sizes = np.unique(group, return_inverse=True, return_counts=True)
    means = np.bincount(index, y) / sizes
    tau, sigma = np.geomspace(1e-3, 60, 400)[:, None], np.geomspace(0.5, 2, 60)
    weights = 1 / (tau[..., None] ** 2 + sigma[:, None] ** 2 / sizes)
    joint = stats.cauchy.logpdf(tau, 0, 2.5) + np.log(tau * sigma) - sigma
    joint -= (150 - len(sizes)) * np.log(sigma) + ((y - means[index]) ** 2).sum() / (2 * sigma**2)
    joint += (np.log(weights).sum(2) - weights @ means**2) / 2

    def excess(sd):
        precision = weights.sum(2) + sd**-2
        whole = joint + ((weights @ means) ** 2 / precision - np.log(precision)) / 2
        return special.softmax(whole)[tau[:, 0] > 3].sum() - 0.5

    model = f"""
    data {{ array[150] int group; vector[150] y; }}
    parameters {{ real mu; real<lower=0> tau, sigma; vector[150] z; }}
    model {{
      mu ~ normal(0, {optimize.brentq(excess, 0.1, 5)});
      tau ~ cauchy(0, 2.5); sigma ~ exponential(1); z ~ std_normal();
      y ~ normal(mu + tau * z[group], sigma);
    }}
    """
    case = Case(model, data={"group": group + 1, "y": y})
    assert_share(metrolane, case, range(1, seeds + 1), lambda r: r["tau"] > 3, 0.5)


def test_of_two_crossed_scales_the_right_one_absorbs_the_mean(metrolane):
    rng = np.random.default_rng(2)
    i, j = np.arange(200) % 40, rng.integers(40, size=200)
    y = rng.normal(50 + rng.normal(0, 0.65, 40)[i] + rng.normal(0, 0.85, 40)[j])
    grid = np.geomspace(0.05, 120, 40)

    def marginal(s, t):
        covariance = 1 + np.eye(200) + s**2 * (i == i[:, None]) + t**2 * (j == j[:, None])
        spread = np.linalg.slogdet(covariance)[1] + y @ np.linalg.solve(covariance, y)
        return -spread / 2 + np.log(s * t / (1 + s**2) / (1 + t**2))

    pairs = [(s, t) for s in grid for t in grid if min(s, t) < 3 and max(s, t) > 20]
    share = special.softmax([marginal(*pair) for pair in pairs]) @ [s < t for s, t in pairs]
    model = """
    data { array[200] int i, j; vector[200] y; }
    parameters { real mu; real<lower=0> s, t; vector[40] a, b; }
    model {
      mu ~ std_normal(); [s, t] ~ cauchy(0, 1); a ~ normal(0, s); b ~ normal(0, t);
      y ~ normal(mu + a[i] + b[j], 1);
    }
    """
    case = Case(model, data={"i": i + 1, "j": j + 1, "y": y})
    assert_share(metrolane, case, range(1, 13), lambda r: r["s"] < r["t"], share)


def test_a_precision_has_modes_that_are_eleven_orders_apart(metrolane):
    """Under gamma(1, 5e-5), no effects at all are about as likely as those of these large data."""
    means, half_gaps = readings(80, 0, 1540), readings(80, 0, 690)
    effects, noise = np.geomspace(1e-9, 1e6, 1500)[:, None], np.geomspace(1e-7, 3e-6, 200)
    joint = np.log(effects * noise) - 5e-5 * (effects + noise)
    for values, variance in ((means, 1 / effects + 0.5 / noise), (half_gaps, 0.5 / noise)):
        joint = joint - 40 * np.log(variance) - values @ values / (2 * variance)
    share = special.softmax(joint)[effects[:, 0] < 1e-2].sum()
    assert 0.05 < share < 0.95
    model = """
    data { vector[80] first, second; }
    parameters { real<lower=0> effects, noise; vector[80] z; }
    model {
      [effects, noise] ~ gamma(1, 5e-5); z ~ std_normal();
      first ~ normal(z / sqrt(effects), inv_sqrt(noise));
      second ~ normal(z / sqrt(effects), inv_sqrt(noise));
    }
    """
    case = Case(model, data={"first": means + half_gaps, "second": means - half_gaps})
    assert_share(metrolane, case, range(1, 13), lambda r: r["effects"] < 1e-2, share)
