"""to_arviz, with whichever ArviZ is installed. The slow tier runs this with ArviZ 1 too."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import metrolane as ml

# ArviZ uses parts of xarray and matplotlib that those mean to remove.
pytestmark = [
    pytest.mark.unsanitized,
    pytest.mark.filterwarnings("ignore:DataTree.ds is deprecated:FutureWarning"),
    pytest.mark.filterwarnings("ignore::matplotlib.MatplotlibDeprecationWarning"),
]

TWO_OUTCOMES = """
data { int N; vector[N] y; array[N] int k; }
parameters { real m; real<lower=0> rate; }
model { y ~ normal(m, 1); k ~ poisson(rate); }
generated quantities {
  array[N] real y_rep = normal_rng(rep_vector(m, N), 1);
  array[N] int k_rep = poisson_rng(rep_vector(rate, N));
  array[N + 5] real y_ahead = normal_rng(rep_vector(m, N + 5), 1);
  int<lower=0> total = sum(k_rep);
  array[2, 2] int table = {{1, 2}, {3, total}};
  real whole = total;
  { int local = 1; }
}
"""
RANDOM = np.random.default_rng(4)
DATA = {"y": RANDOM.normal(1, 1, 30), "k": RANDOM.poisson(4, 30)}
CHECKS = {"predictive": {"y": "y_rep", "k": "k_rep"}, "observed": DATA}


@pytest.fixture
def az():
    import arviz

    return arviz


@pytest.fixture
def fit():
    return ml.sample(TWO_OUTCOMES, DATA, seed=1, ess=4000)


def pit_of(az, tree, name):
    if az.__version__.startswith("0."):
        return az.loo_pit(tree, y=name)
    return az.loo_pit(tree, var_names=name)[name].values


def plot_checks(az, tree, name):
    if az.__version__.startswith("0."):
        axes = az.plot_ppc(tree, var_names=name, num_pp_samples=5)
    else:
        axes = az.plot_ppc_dist(tree, var_names=name, num_samples=5).get_viz("figure").axes[0]
    axes.figure.canvas.draw()
    return axes.lines


def exact_pit(y):
    """With a flat prior, y[n] given the others is normal."""
    return stats.norm.cdf(y, (y.sum() - y) / (len(y) - 1), np.sqrt(1 + 1 / (len(y) - 1)))


def test_each_observed_variable_has_its_loo_and_its_pit(az, fit):
    tree = fit.to_arviz(log_likelihood=True, **CHECKS)
    assert set(tree.log_likelihood.data_vars) == {"y", "k"}
    y = DATA["y"]
    exact = stats.norm.logpdf(y, (y.sum() - y) / 29, np.sqrt(1 + 1 / 29)).sum()
    loo = az.loo(tree, var_name="y")
    assert (loo.elpd if hasattr(loo, "elpd") else loo.elpd_loo) == pytest.approx(exact, abs=0.15)
    np.testing.assert_allclose(pit_of(az, tree, "y"), exact_pit(y), atol=0.04)
    assert len(plot_checks(az, tree, "y")) > 5


def test_a_model_s_own_log_lik_takes_the_name_of_its_check(az):
    own = "vector[N] log_lik; for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | m, 1); real whole"
    fit = ml.sample(TWO_OUTCOMES.replace("real whole", own), DATA, seed=1, ess=4000)
    assert list(fit.to_arviz().log_likelihood.data_vars) == ["log_lik"]
    tree = fit.to_arviz(predictive={"y": "y_rep"}, observed=DATA, dims={"y": ["row"]})
    assert tree.log_likelihood["y"].dims == ("chain", "draw", "row")
    np.testing.assert_allclose(pit_of(az, tree, "y"), exact_pit(DATA["y"]), atol=0.04)


@pytest.mark.parametrize("labels", [{}, {"dims": {"y": ["day"]}, "coords": {"day": range(30)}}])
def test_predictions_of_another_length(az, fit, labels):
    tree = fit.to_arviz(log_likelihood=True, predictive={"y": "y_ahead"}, observed=DATA, **labels)
    assert np.array_equal(tree.posterior_predictive["y"], fit["y_ahead"])
    assert np.array_equal(tree.observed_data["y"], DATA["y"])
    assert tree.log_likelihood["y"].shape[2] == 30
    assert len(plot_checks(az, tree, "y")) > 5


def test_rows_without_a_density_are_left_out_by_label(az):
    model = TWO_OUTCOMES.replace("y ~ normal(m, 1); k", "y[6:] ~ normal(m, 1); k")
    fit = ml.sample(model.replace("N + 5", "N - 5"), DATA, seed=1, ess=4000)
    rest = DATA["y"][5:]
    tree = fit.to_arviz(log_likelihood=True, predictive={"y": "y_ahead"}, observed={"y": rest})
    assert tree.log_likelihood["y_dim_0"].values.tolist() == list(range(6, 31))
    np.testing.assert_allclose(pit_of(az, tree, "y"), exact_pit(rest), atol=0.04)


@pytest.mark.usefixtures("az")
def test_a_matrix_keeps_its_shape():
    y = np.arange(6.0).reshape(2, 3)
    start = "data { matrix[2, 3] y; } parameters { real m; } model {"
    fit = ml.sample(start + "to_vector(y) ~ normal(m, 2); }", {"y": y}, seed=1)
    expected = stats.norm.logpdf(y, fit["m"][..., None, None], 2)
    np.testing.assert_allclose(fit.to_arviz(log_likelihood=True).log_likelihood["y"], expected)
    fit = ml.sample(start + "y[:, 3] ~ normal(m, 2); }", {"y": y}, seed=1)
    labels = fit.to_arviz(log_likelihood=True).log_likelihood["y_row"]
    assert labels.values.tolist() == ["1,3", "2,3"]


@pytest.mark.usefixtures("az")
def test_integers_stay_integers(fit):
    fit.save("run")
    for each in fit, ml.load("run"), pickle.loads(pickle.dumps(fit)):
        tree = each.to_arviz(**CHECKS)
        kinds = {name: values.dtype.kind for name, values in tree.posterior.items()}
        assert kinds == dict.fromkeys(["m", "rate", "y_ahead", "whole"], "f") | {
            "total": "i",
            "table": "i",
        }
        assert tree.posterior_predictive["k"].dtype == tree.observed_data["k"].dtype == np.int64
        assert np.array_equal(tree.posterior["table"], fit["table"])


@pytest.mark.usefixtures("az")
def test_integers_that_failed_stay_nan():
    fit = ml.sample(
        "parameters { real m; } model { m ~ normal(1, 1); }"
        "generated quantities { int k = poisson_rng(m); }",
        seed=1,
    )
    assert np.array_equal(np.isnan(fit.to_arviz().posterior["k"]), fit["m"] < 0)


NORMAL = "parameters { vector[10] x; } model { x ~ std_normal(); }"


@pytest.mark.parametrize("sampler", ["nuts", "hmc"])
def test_the_energy_is_that_of_a_standard_normal_momentum(az, sampler, assert_mean):
    fit = ml.sample(NORMAL, sampler=sampler, seed=1, draws=4000)
    kinetic = fit.stats["energy__"] + fit.stats["lp__"]
    assert kinetic.min() > 0
    assert_mean(kinetic.T, 5)
    assert_mean(((kinetic - 5) ** 2).T, 5)
    assert_mean(((kinetic - 5) * fit.stats["lp__"]).T, 0)
    # Each trajectory starts with a new kinetic energy: E(dE^2) = 10, and var(E) = 10.
    bfmi = az.bfmi(fit.to_arviz())
    assert np.mean(bfmi if isinstance(bfmi, np.ndarray) else bfmi["energy"]) == pytest.approx(
        1, abs=0.15
    )


@pytest.mark.parametrize("sampler", ["nuts", "hmc"])
def test_a_trajectory_with_tiny_steps_keeps_its_energy(sampler):
    """The energy after it is then the potential before it, plus a kinetic energy."""
    fit = ml.sample(NORMAL, sampler=sampler, step=0.05, leapfrog=31, seed=1, draws=2000)
    start = fit.stats["energy__"][:, 1:] + fit.stats["lp__"][:, :-1]
    assert start.min() > 0
    assert stats.kstest(start.ravel(), stats.gamma(5).cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    "options", [{"sampler": "mams"}, {"sampler": "mala"}, {"sampler": "hmc", "temper": True}]
)
def test_other_kernels_have_no_energy(options):
    assert "energy__" not in ml.sample(NORMAL, seed=1, **options).stats


def test_a_folder_without_energy_goes_on_without_it():
    shutil.copytree(Path(__file__).parents[1] / "io/folders/0.1.0/nuts", "run")
    fit = ml.load("run")
    before, columns = fit["lp__"], fit.columns
    fit.extend(draws=2000).save("longer")
    fit = ml.load("longer").extend(draws=2100)
    assert "energy__" not in fit.columns == columns
    assert np.array_equal(fit["lp__"][:, : before.shape[1]], before)
