"""What can be done with a fit."""

import gc
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import metrolane as ml


@pytest.fixture
def fit(groups, cities):
    names = np.array(["<b>Oslo", "Åre"])[cities["city"] - 1]
    return groups.sample(pd.DataFrame({"city": names, "y": cities["y"]}), seed=1)


def test_the_summary(fit):
    summary = fit.summary()
    assert summary["mu.2"].mean == pytest.approx(fit["mu.2"].mean())
    assert summary["m.1.1"].caveat == "constant"
    assert summary.to_pandas().loc["mu.1", "sd"] == pytest.approx(fit["mu.1"].std(ddof=1))
    for text in str(fit), fit._repr_html_():
        assert all(part in text for part in ("ess_bulk", "Åre", "Converged", "seed 1"))
    assert "city" in str(fit).split(fit.sampler)[0]  # What was made of the data comes first.
    assert "&lt;b&gt;Oslo" in fit._repr_html_()
    assert fit.levels("mu") == fit.levels("city") == ["<b>Oslo", "Åre"]


def test_extending_keeps_the_draws_and_old_arrays(fit):
    before = fit.draws["mu"]
    assert fit.extend(ess=6000) is fit
    assert fit.summary()["mu.1"].ess_bulk >= 6000
    assert fit.draws_per_chain == fit.draws["mu"].shape[1] > before.shape[1]
    assert np.array_equal(fit.draws["mu"][:, : before.shape[1]], before)
    with pytest.raises(TypeError, match="chains"):
        fit.extend(chains=3)


def test_saved_and_pickled_fits_go_on_as_the_original_does(fit, metrolane):
    fit.save("ré sult")
    saved = Path("ré sult/draws.npy").read_bytes()
    ml.load("ré sult").save("again")
    copies = [ml.load("ré sult"), ml.load(Path("again")), pickle.loads(pickle.dumps(fit))]
    for copy in copies:
        assert (copy.converged, copy.seed, str(copy.summary())) == (True, 1, str(fit.summary()))
        assert np.array_equal(copy.log_likelihood(), fit.log_likelihood())
    fit.extend(draws=900)
    for copy in copies:
        assert np.array_equal(copy.extend(draws=900)["mu"], fit["mu"])
    assert Path("ré sult/draws.npy").read_bytes() == saved
    metrolane("resume", "again", "--draws", 900)
    assert np.array_equal(ml.load("again")["mu"], fit["mu"])
    for each in fit, ml.load("again"):
        with pytest.raises(ml.FileError):
            each.save("ré sult")


def test_a_loaded_fit_never_turns_into_another_run(fit, groups, cities):
    fit.save("run")
    loaded = ml.load("run")
    shutil.rmtree("run")
    groups.sample(cities | {"y": cities["y"] + 100}, output="run", seed=1)
    for use in loaded.extend, loaded.log_likelihood, lambda: loaded.save("copy"):
        with pytest.raises(ml.FileError, match="has changed"):
            use()
    assert np.array_equal(loaded["mu"], fit["mu"])


def test_a_functions_run_goes_on_when_it_is_given_again():
    def logp(x):
        return -x @ x / 2

    fit = ml.sample(logp, params=["a", "b"], seed=1)
    fit.save("run")
    with pytest.raises(ml.MetrolaneError, match=r"callback|function"):
        ml.load("run").extend(ess=2000)
    again = ml.load("run", logp, params=["a", "b"]).extend(ess=2000)
    assert np.array_equal(again["a"], fit.extend(ess=2000)["a"])


def test_reports_and_exports(fit):
    assert "<html" in fit.report().read_text()
    fit.export("all.csv")
    fit.export("chains", "stan-csv")
    frame = fit.to_pandas()
    assert frame.loc[(3, 5), "mu.2"] == fit["mu"][2, 4, 1]
    assert pd.read_csv("all.csv").shape[0] == len(frame)
    assert len(list(Path("chains").glob("*.csv"))) == fit.chains


def test_the_log_likelihood_has_its_constants(fit, cities):
    misfit = (cities["y"] - fit["mu"][:, :, cities["city"] - 1]) / 2
    assert np.allclose(fit.log_likelihood(), -(misfit**2) / 2 - np.log(2 * np.sqrt(2 * np.pi)))


def test_a_likelihood_that_cannot_be_derived_is_refused():
    fit = ml.sample(
        "data { vector[3] y; } parameters { real m; }\nmodel { y - m ~ std_normal(); }",
        {"y": [1, 2, 3]},
    )
    with pytest.raises(ml.ModelError, match=":2"):
        fit.log_likelihood()


@pytest.mark.unsanitized
def test_arviz_and_loo(groups):
    import arviz

    y = np.random.default_rng(1).normal(3, 2, 40)
    fit = groups.sample({"city": ["a", "b"] * 20, "y": y}, seed=1, ess=4000)
    tree = fit.to_arviz(log_likelihood=True, predictive={"z": "m"}, observed={"z": np.ones((2, 3))})
    assert np.array_equal(tree.posterior["mu"].sel(city="b"), fit["mu.2"])
    assert (tree.posterior_predictive["z"].sel(z_dim_0=2, z_dim_1=1) == 21).all()
    assert tree.sample_stats["diverging"].dtype == bool
    rest = (y.reshape(20, 2).sum(axis=0) - y.reshape(20, 2)) / 19
    variance = 4 + 4 / 19
    exact = (-((y - rest.ravel()) ** 2) / variance - np.log(2 * np.pi * variance)).sum() / 2
    loo = arviz.loo(tree)
    assert (loo.elpd if hasattr(loo, "elpd") else loo.elpd_loo) == pytest.approx(exact, abs=0.15)


@pytest.mark.unsanitized
def test_plots(fit):
    figure = fit.plot("mu", "m.1.1")
    assert [axes.get_ylabel() for axes in figure.axes[::2]] == ["mu.1", "mu.2", "m.1.1"]
    assert np.array_equal(figure.axes[3].lines[4].get_ydata(), fit["mu.2"][4])


@pytest.mark.unsanitized
def test_refitting_holds_no_memory(groups, cities):
    def pages_after(count):
        for seed in range(count):
            groups.sample(cities, seed=seed).summary()
        return int(Path("/proc/self/statm").read_text().split()[1])

    gc.disable()
    try:
        assert -pages_after(20) + pages_after(200) < 500  # Each fit's draws fill 50 pages.
    finally:
        gc.enable()
