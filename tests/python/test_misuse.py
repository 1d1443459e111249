"""No misuse crashes the interpreter or loses a fit."""

import dataclasses
import gc
import pickle
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest

import metrolane as ml

pytestmark = pytest.mark.filterwarnings("ignore::metrolane.ConvergenceWarning")
PLAIN = {"params": 2, "vectorized": True, "seed": 1}


def normal(x):
    return -(x**2).sum(axis=1) / 2


class Failing:
    """Raises once, in the given call."""

    def __init__(self, call, error):
        self.left, self.error = call, error

    def __call__(self, x):
        self.left -= 1
        if self.left == 0:
            raise self.error
        return -(x**2).sum(axis=-1) / 2


def test_changed_attributes_reach_no_memory(groups, cities):
    with pytest.raises(ml.UsageError, match="bind"):
        ml.Target(None)
    target = groups.bind(cities)
    fit = target.sample(seed=1)
    target.dim = fit.draws_per_chain = 1
    for misuse in (
        lambda: target.log_density_gradient(np.zeros((1000, 1))),
        lambda: target.sample(precondition=np.eye(1)),
        lambda: fit["mu"],
        fit.log_likelihood,
    ):
        with pytest.raises(ValueError, match=r"are needed|cannot reshape"):
            misuse()


@pytest.mark.parametrize("name", ["draws.npy", "inputs.bin", "checkpoint.bin"])
def test_a_loaded_fit_notices_that_its_files_were_written_over(groups, cities, name):
    small = groups.sample(cities, seed=1, output="run")
    before, loaded = small["mu"], [ml.load("run"), ml.load("run", groups.bind(cities))]
    Path("run", name).write_bytes(b"")
    for fit in loaded:
        for use in fit.to_pandas, fit.report, fit.extend, fit.log_likelihood:
            with pytest.raises(ml.FileError, match="written over"):
                use()
    assert np.array_equal(small["mu"], before)


def test_a_large_fit_outlasts_its_folder_but_not_being_written_over(groups, cities):
    first, second = (groups.sample(cities, seed=1, draws=4000, output=name) for name in "ab")
    shutil.rmtree("a")
    first.save("a")
    assert np.array_equal(ml.load("a")["mu"], second["mu"])
    Path("b").rename("moved")
    np.save("moved/draws.npy", np.zeros(3))
    with pytest.raises(ml.FileError, match="written over"):
        second["mu"]


def test_a_loaded_fit_is_untouched_when_its_folder_is_resumed(groups, cities, metrolane):
    before = groups.sample(cities, seed=1, output="run")["mu"]
    loaded = ml.load("run")
    metrolane("resume", "run", "--ess", 3000)
    assert np.array_equal(loaded["mu"], before)


@pytest.mark.parametrize("use", ["extend", "summary", "to_pandas"])
def test_a_fit_cannot_be_used_within_its_own_run(use):
    uses = []

    def logp(x):
        if uses:
            uses.pop()()
        return normal(x)

    fit = ml.sample(logp, **PLAIN)
    before = fit["x"]
    uses.append(getattr(fit, use))
    with pytest.raises(ml.UsageError, match="within its own run"):
        fit.extend(ess=2000)
    assert np.array_equal(fit.extend(ess=2000)["x"][:, : before.shape[1]], before)


def test_a_warning_that_is_made_an_error_carries_the_fit():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(ml.ConvergenceWarning) as caught:
            ml.sample(normal, draws=5, **PLAIN)
    assert caught.value.fit.extend(ess=1000).converged


@dataclasses.dataclass(frozen=True)
class FrozenError(Exception):
    pass


@pytest.mark.parametrize("error", [KeyError, StopIteration, SystemExit, FrozenError])
def test_a_run_goes_on_after_any_exception(error):
    with pytest.raises(error) as caught:
        ml.sample(Failing(1500, error()), params=1, seed=1, warmup=100, draws=300, one_mode=True)
    fit = caught.value.fit
    before = fit["x"]
    assert 0 < before.shape[1] < 100
    assert np.array_equal(pickle.loads(pickle.dumps(fit))["x"], before)
    assert fit.extend().draws_per_chain == 300
    assert np.array_equal(fit["x"][:, : before.shape[1]], before)


def test_a_run_that_failed_with_no_draws_leaves_its_folder_to_the_next():
    Path("run").mkdir()
    with pytest.raises(KeyError) as caught:
        ml.sample(Failing(50, KeyError()), output="run", warmup=100, one_mode=True, **PLAIN)
    fit = ml.sample(normal, output="run", **PLAIN)
    assert caught.value.fit.draws_per_chain == 0
    del caught
    gc.collect()
    assert np.array_equal(ml.load("run")["x"], fit["x"])


def test_a_function_may_return_one_array_again_and_again(assert_mean):
    value, gradient = np.zeros(()), np.zeros(2)

    def both(x):
        value[()], gradient[:] = -x @ x / 2, -x
        return value, gradient

    assert_mean(ml.sample(both, params=2, gradient=True, seed=1)["x.1"].T ** 2, 1)


def test_a_masked_value_rejects_its_point():
    target = ml.Function(lambda x: np.ma.log(x[:, 0]), 1, vectorized=True)
    assert np.isfinite(target.log_density([[-1], [2]])).tolist() == [False, True]


def test_what_users_of_other_samplers_will_try():
    fit = ml.sample(normal, progress=True, output=b"run", **PLAIN)
    assert ("x" in fit, "x.2" in fit, "y" in fit) == (True, True, False)
    assert ml.load("run").converged


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_function_with_the_wrong_sign_is_suspected():
    with pytest.warns(ml.ConvergenceWarning, match="gives the log of a density"):
        ml.sample(lambda x: -normal(x), warmup=1000, draws=200, **PLAIN)
