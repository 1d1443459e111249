"""Hierarchical models as people write them, against quadrature and by calibration."""

import json
from pathlib import Path

import numpy as np
import pytest
from known_answers import Case
from scipy import special, stats
from test_hidden_modes import SCALE, scale_quantiles
from test_verdicts import assert_agrees, sample

pytestmark = pytest.mark.unsanitized

Y = np.random.default_rng(5).normal(2, 1.1, 30)
ONE_WAY = """
functions { real squares(vector v) { return dot_product(v, v); } }
data { vector[30] y; }
parameters { real mu; real<lower=0> tau; vector%s[30] v; }
model { mu ~ normal(0, 5); tau ~ normal(0, 2); %s }
"""
SPELLINGS = {
    "centred": ("", "v ~ normal(mu, tau); y ~ normal(v, 1);"),
    "non-centred": ("", "v ~ std_normal(); y ~ normal(mu + tau * v, 1);"),
    "multiplier": ("<offset=mu, multiplier=tau>", "v ~ normal(mu, tau); y ~ normal(v, 1);"),
    "by precision": (
        "",
        "real p = inv_square(tau); target += 15 * log(p) - p * squares(v - mu) / 2;"
        "for (j in 1:30) target += normal_lpdf(y[j] | v[j], 1);",
    ),
    "as one vector": (
        "",
        "v ~ multi_normal(rep_vector(mu, 30), diag_matrix(rep_vector(tau^2, 30)));"
        "y ~ normal(v, 1);",
    ),
}


def one_way(spelling):
    sd = np.hypot(SCALE, 1)
    marginal = stats.norm.logpdf(SCALE, 0, 2) - 29 * np.log(sd) - 30 * Y.var() / (2 * sd**2)
    marginal += stats.norm.logpdf(Y.mean(), 0, np.sqrt(25 + sd**2 / 30))
    return Case(ONE_WAY % SPELLINGS[spelling], {"tau": scale_quantiles(marginal)}, {"y": Y})


def is_rescaled(run):
    return "Rescaled" in json.dumps(run.record["notes"])


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_a_funnel_passes_and_is_right(metrolane, spelling):
    case = one_way(spelling)
    for seed in (1, 2):
        run = sample(metrolane, case, seed=seed)
        assert_agrees(run, case.reference)
        assert is_rescaled(run) or spelling in ("non-centred", "multiplier")


@pytest.mark.parametrize("sampler", ["mala", "metropolis", "nuts"])
def test_tuned_samplers_get_the_map_too(metrolane, sampler):
    case = one_way("centred")
    run = sample(metrolane, case, "--sampler", sampler, status=(0, 3))
    assert is_rescaled(run)
    assert_agrees(run, case.reference)


@pytest.mark.parametrize(
    "options", ["--as-written", "--step=0.01", "--precondition=diag", "--sampler=componentwise"]
)
def test_some_options_keep_the_models_coordinates(metrolane, options):
    words = [options, "--warmup", 50, "--draws", 10]
    assert not is_rescaled(sample(metrolane, one_way("centred"), *words, status=3))


@pytest.mark.parametrize(
    ("bounds", "statements"),
    [
        SPELLINGS["multiplier"],
        ("", "mu + tau * v ~ normal(mu, tau); target += 30 * log(tau);"),
    ],
)
def test_a_scale_that_is_lost_in_rounding_holds_no_mass(metrolane, bounds, statements):
    """Where mu + tau v rounds to mu, the density as computed would be flat in v."""
    files = Case(ONE_WAY % (bounds, statements), data={"y": Y}).write(Path("case"))
    points = [{"unconstrained": [2, log_tau, *[0.5] * 30]} for log_tau in (-25, -45)]
    Path("at.json").write_text(json.dumps({"points": points}))
    found = json.loads(metrolane("logp", *files, "--at", "at.json").stdout)["points"]
    assert [np.isfinite(float(point["log_density"])) for point in found] == [True, False]


def test_a_plateau_that_reaches_past_the_arithmetic_is_refused(metrolane):
    """Some percent of the mass has a tau too small for a centred model's numbers."""
    model = one_way("centred").model.replace("normal(0, 2)", "gamma(0.1, 0.1)")
    run = sample(metrolane, Case(model, data={"y": 1.3 * Y}), status=3)
    assert "lost in rounding" in run.record["verdict"]


def test_lp_is_the_models_own(metrolane):
    run = sample(metrolane, one_way("centred"))
    mu, tau = run["mu"][..., None], run["tau"]
    v = np.stack([run[f"v.{j + 1}"] for j in range(30)], axis=-1)
    squares = (mu[..., 0] / 5) ** 2 + (tau / 2) ** 2 + ((Y - v) ** 2).sum(-1)
    squares += ((v - mu) ** 2).sum(-1) / tau**2
    assert is_rescaled(run)
    np.testing.assert_allclose(run["lp__"], -squares / 2 - 29 * np.log(tau), atol=1e-6)


def test_starting_values_are_the_models_own(metrolane):
    """One short random-walk step cannot undo a start that is hundreds of sds out."""
    Path("init.json").write_text(json.dumps({"mu": 0, "tau": 1, "v": [500.0] * 30}))
    words = ["--sampler", "metropolis", "--init", "init.json", "--warmup", 1, "--draws", 1]
    run = sample(metrolane, one_way("centred"), *words, status=3)
    assert is_rescaled(run)
    assert abs(np.median(run["v.7"]) - 500) < 50


def rare_events():
    """Most groups have no event, so that no quadratic stands in well for their likelihood."""
    events = np.array([0] * 14 + [1, 1, 1, 2, 3, 6])
    nodes, weights = special.roots_hermitenorm(80)
    scales, mu = SCALE[:4000:10], np.linspace(-9, 3, 121)
    chance = special.expit(mu[:, None, None] + scales[:, None] * nodes)
    joint = stats.norm.logpdf(mu, 0, 3)[:, None] + stats.norm.logpdf(scales, 0, 1)
    for count, groups in zip(*np.unique(events, return_counts=True), strict=True):
        likelihood = (chance**count * (1 - chance) ** (12 - count)) @ weights
        joint = joint + groups * np.log(likelihood)
    marginal = np.interp(SCALE, scales, special.logsumexp(joint, axis=0), right=-np.inf)
    model = """
    data { array[20] int events; }
    parameters { real mu; real<lower=0> tau; vector[20] odds; }
    model {
      mu ~ normal(0, 3);
      tau ~ normal(0, 1);
      odds ~ normal(mu, tau);
      events ~ binomial_logit(12, odds);
    }
    """
    return Case(model, {"tau": scale_quantiles(marginal)}, {"events": events})


def test_a_poor_stand_in_gives_the_right_posterior(metrolane):
    case = rare_events()
    run = sample(metrolane, case, "--ess", 8000)
    assert is_rescaled(run)
    assert_agrees(run, case.reference)
    run["tau"][:] *= 1.1
    with pytest.raises(AssertionError):
        assert_agrees(run, case.reference)


VARYING_SLOPES = """
data { array[96] int g; vector[96] x; array[96] int y; }
parameters { vector[2] mu; vector<lower=0>[2] tau; vector[8] a; vector[8] b; }
model {
  mu ~ normal(0, 1);
  tau ~ normal(0, 1);
  a ~ normal(mu[1], tau[1]);
  b ~ normal(mu[2], tau[2]);
  y ~ bernoulli_logit(a[g] + b[g] .* x);
}
"""


def ranks_of_truth(metrolane, seed):
    random = np.random.default_rng(seed)
    mu, tau = random.normal(size=2), abs(random.normal(size=2))
    a, b = random.normal(mu, tau, (8, 2)).T
    g, x = np.arange(96) % 8, random.normal(size=96)
    y = random.binomial(1, special.expit(a[g] + b[g] * x))
    case = Case(VARYING_SLOPES, data={"g": g + 1, "x": x, "y": y})
    run = sample(metrolane, case, "--quiet", seed=seed, status=(0, 3))
    truth = {"mu.1": mu[0], "mu.2": mu[1], "tau.1": tau[0], "tau.2": tau[1], "b.3": b[2]}
    rows = np.linspace(0, run["lp__"].size - 1, 99).astype(int)
    ranks = [(run[name].T.ravel()[rows] < value).sum() for name, value in truth.items()]
    return run.record["status"] == "converged", ranks


@pytest.mark.slow
def test_a_centred_logistic_model_with_varying_slopes_is_calibrated(metrolane):
    """Talts et al. (2018). Every run counts, whatever its verdict."""
    trials = [ranks_of_truth(metrolane, seed) for seed in range(1, 301)]
    passed, ranks = map(np.array, zip(*trials, strict=True))

    def least_p(found):
        return min(stats.chisquare(np.histogram(r, 10, (0, 100))[0]).pvalue for r in found.T)

    assert passed.mean() > 0.95
    assert least_p(ranks) > 1e-4
    assert least_p(ranks * 3 // 4) < 1e-4, "draws that are too large"


def test_the_one_signal_under_a_tight_horseshoe_is_found(metrolane):
    """Its local scale lies e^11 above the others', beyond a valley."""
    y = np.random.default_rng(2).normal(size=80)
    y[57] = 7.5
    log_scale = np.linspace(-10, 25, 7001)
    joint = stats.norm.logpdf(7.5, 0, np.hypot(1, 1e-4 * np.exp(log_scale)))
    weights = special.softmax(joint + stats.cauchy.logpdf(np.exp(log_scale)) + log_scale)
    assert weights[log_scale > 8].sum() > 0.999
    model = """
    data { vector[80] y; }
    parameters { vector[80] z; vector<lower=0>[80] local; }
    model { local ~ cauchy(0, 1); z ~ std_normal(); y ~ normal(1e-4 * local .* z, 1); }
    """
    for seed in range(1, 7):
        run = sample(metrolane, Case(model, data={"y": y}), seed=seed)
        assert (np.log(run["local.58"]) > 8).mean() > 0.99


def test_a_non_centred_series_finds_the_unit_root_that_absorbs_its_mean(metrolane):
    """The prior holds mu near 0, and the data are near 11."""
    noise = np.random.default_rng(4).normal(0, 0.5, 300)
    model = """
    data { vector[300] y; }
    parameters { real mu; real<lower=-1, upper=1> phi; real<lower=0> q; vector[300] e; }
    model {
      vector[300] h = q * e;
      h[1] /= sqrt(1 - phi^2);
      for (t in 2:300) h[t] += phi * h[t - 1];
      mu ~ std_normal();
      q ~ std_normal();
      e ~ std_normal();
      y ~ normal(mu + h, 0.5);
    }
    """
    run = sample(metrolane, Case(model, data={"y": 11 + noise}), status=(0, 3))
    assert is_rescaled(run)
    assert np.quantile(run["phi"], 0.05) > 0.99


@pytest.mark.parametrize(
    "statement",
    [
        "if (w > -2.5) 0 ~ normal(1e-3 * sqrt(w + 2.5) * v[1], 1); else 0 ~ normal(0, 1);",
        "zeros_vector(20) ~ normal(cumulative_sum(1e-3 * fmax(w + 2.5, 0) * e), 1);",
    ],
)
def test_the_map_holds_on_both_sides_of_a_branch(metrolane, statement):
    """The statements hardly touch the two modes of w, and all the chains start in the upper."""
    model = f"""
    data {{ vector[30] y; }}
    parameters {{ real w; real<lower=0> tau; vector[30] v; vector[20] e; }}
    model {{
      target += log_mix(0.5, normal_lpdf(w | -1, 0.25), normal_lpdf(w | -4, 0.25));
      tau ~ std_normal();
      v ~ normal(0, tau);
      e ~ std_normal();
      y ~ normal(v, 3);
      {statement}
    }}
    """
    run = sample(metrolane, Case(model, data={"y": Y}))
    assert is_rescaled(run)
    assert abs((run["w"] < -2.5).mean() - 0.5) < 5 * np.sqrt(0.25 / 1000)


@pytest.mark.parametrize(
    ("statement", "low_share"),
    [
        (
            "if (w > -2.5) zeros_vector(40) ~ normal(cumulative_sum(1e-3 * sqrt(w + 2.5) * e), 1);"
            "else zeros_vector(40) ~ normal(0, 1);",
            0.5,
        ),
        (
            "real c = 0.01 * fmax(w + 2.5, 0); zeros_vector(20) ~ normal(e[:20] + c * mean(e), 1);"
            "zeros_vector(20) ~ normal(e[21:] + c^2 * mean(e), 1);",
            0.5,
        ),
        ("target += -(w + 2.5) * e[1]^2 - e[1]^4 / 4;", None),
    ],
)
def test_no_mode_is_lost_where_a_map_would_have_no_value(metrolane, statement, low_share):
    if low_share is None:
        w, e = np.meshgrid(np.linspace(-6, 1, 700), np.linspace(-6, 6, 600))
        density = stats.norm.pdf(w, -1, 0.25) + stats.norm.pdf(w, -4, 0.25)
        density *= np.exp(-(w + 3) * e**2 - e**4 / 4)
        low_share = density[w < -2.5].sum() / density.sum()
    model = f"""
    data {{ vector[30] y; }}
    parameters {{ real w; real<lower=0> tau; vector[30] v; vector[40] e; }}
    model {{
      target += log_mix(0.5, normal_lpdf(w | -1, 0.25), normal_lpdf(w | -4, 0.25));
      tau ~ std_normal();
      v ~ std_normal();
      e ~ std_normal();
      y ~ normal(tau * v, 1);
      {statement}
    }}
    """
    run = sample(metrolane, Case(model, data={"y": Y}))
    error = np.sqrt(low_share * (1 - low_share) / 1000)
    assert abs((run["w"] < -2.5).mean() - low_share) < 5 * error


def test_a_non_centred_walk_keeps_the_smallest_scales_of_its_prior(metrolane):
    """Its states are centred, so the map would round them away."""
    model = """
    data { vector[30] y; }
    parameters { real<lower=0> s; vector[30] e; }
    model { s ~ gamma(0.1, 0.1); e ~ std_normal(); y ~ normal(2 + cumulative_sum(s * e), 1); }
    """
    steps = np.arange(1, 31)
    values, vectors = np.linalg.eigh(np.minimum.outer(steps, steps))
    s = stats.gamma.ppf((np.arange(20000) + 0.5) / 20000, 0.1, scale=10)
    weights = stats.norm.pdf((Y - 2) @ vectors, 0, np.sqrt(1 + s[:, None] ** 2 * values)).prod(1)
    share = weights[s < 1e-6].sum() / weights.sum()
    run = sample(metrolane, Case(model, data={"y": Y}))
    assert abs((run["s"] < 1e-6).mean() - share) < 5 * np.sqrt(share * (1 - share) / 1000)


def test_a_centred_prior_with_no_data_is_rescaled(metrolane):
    model = """
    parameters { real mu; real<lower=0> tau; vector[8] a; }
    model { mu ~ std_normal(); tau ~ std_normal(); a ~ normal(mu, tau); }
    """
    run = sample(metrolane, Case(model))
    assert is_rescaled(run)
    assert_agrees(run, {"tau": scale_quantiles(stats.norm.logpdf(SCALE))})
