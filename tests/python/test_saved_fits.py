"""Fits that are loaded, saved again, pickled and extended."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import metrolane as ml

pytestmark = pytest.mark.filterwarnings("ignore::metrolane.ConvergenceWarning")
OLD = Path(__file__).resolve().parents[1] / "io" / "folders" / "0.1.0"


def normal(x, centre=(2.5,)):
    return -((x[0] - centre[0]) ** 2) / 2


def names_in(folder):
    return {str(path.relative_to(folder)) for path in Path(folder).rglob("*")}


def test_load_and_pickles_name_damaged_draws(groups, cities):
    fit = groups.sample(cities, seed=1, output="run")
    value = fit["mu"][3, 50, 1].tobytes()
    with pytest.raises(ml.DataError, match=r"draws\.npy has been changed"):
        pickle.loads(pickle.dumps(fit).replace(value, bytes(8)))
    loaded = ml.load("run")
    Path("run/draws.npy").touch()
    assert np.array_equal(loaded["mu"], fit["mu"])
    with Path("run/draws.npy").open("r+b") as file:
        file.seek(5000)
        file.write(bytes(8))
    with pytest.raises(ml.DataError, match=r"draws\.npy has been changed"):
        ml.load("run")
    for use in loaded.summary, lambda: loaded["mu"], lambda: pickle.dumps(loaded):
        with pytest.raises(ml.FileError, match="written over"):
            use()


def test_load_warns_of_a_damaged_file_that_it_can_do_without(groups, cities):
    fit = groups.sample(cities, seed=1, output="run")
    inputs = Path("run/inputs.bin")
    inputs.write_bytes(inputs.read_bytes().replace(b"normal", b"cauchy"))
    with pytest.warns(UserWarning, match=r"inputs\.bin has been changed"):
        loaded = ml.load("run")
    assert np.array_equal(loaded["mu"], fit["mu"])
    for use in lambda: loaded.save("copy"), lambda: loaded.extend(ess=5000):
        with pytest.raises(ml.DataError, match=r"inputs\.bin has been changed"):
            use()
    assert not Path("copy").exists()


def test_the_users_files_are_neither_pickled_nor_saved(groups, cities):
    fit = groups.sample(cities, seed=1, output="run")
    own = names_in("run")
    Path("run/private").mkdir()
    for name in "report.html", "private/patients.csv", "judged.npy", "density.npy":
        Path("run", name).write_text("a secret")
    Path("run/link").symlink_to("private")
    loaded = ml.load("run")
    assert b"a secret" not in pickle.dumps(loaded) + pickle.dumps(fit)
    loaded.save("copy")
    assert names_in("copy") == own
    for taken in "run", "run/private", "run/report.html":
        with pytest.raises(ml.FileError):
            loaded.save(taken)
    with pytest.raises(ml.FileError, match="never overwritten"):
        loaded.report("run/report.html")
    fit.extend(ess=3000)
    assert Path("run/report.html").read_text() == "a secret"


def test_a_loaded_fit_keeps_its_folder_when_the_working_one_changes(groups, cities, monkeypatch):
    groups.sample(cities, seed=1, output="run")
    loaded, own = ml.load("run"), names_in("run")
    monkeypatch.chdir("run")
    loaded.save("../copy")
    assert names_in("../copy") == own


@pytest.mark.parametrize("kind", sorted(path.name for path in OLD.iterdir()))
def test_a_folder_of_the_first_release_is_copied_whole_and_extended(kind):
    fit = ml.load(OLD / kind)
    fit.save("copy")
    for name in names_in(OLD / kind):
        assert Path("copy", name).read_bytes() == (OLD / kind / name).read_bytes()
    saved = fit["mu"]
    fit = pickle.loads(pickle.dumps(fit))
    if kind == "function":
        fit = ml.load("copy", normal, params=["mu"])
    assert np.array_equal(fit.extend(max_time=1e-9)["mu"], saved)
    fit.save("early")
    assert np.array_equal(ml.load("early")["mu"], saved)
    assert np.array_equal(fit.extend(draws=200)["mu"][:, : saved.shape[1]], saved)


@pytest.mark.parametrize("options", [{}, {"temper": True}, {"chains": 20, "output": "run"}])
def test_extend_refuses_a_function_whose_data_have_changed(options):
    centre = np.array([2.5])
    options = {"params": {"mu": (-50, 50)}, "args": (centre,), "seed": 1, "warmup": 50, **options}
    fit = ml.sample(normal, draws=20, **options)
    before = fit["mu"]
    centre += 0.01
    with pytest.raises(ml.UsageError, match="log density is different"):
        fit.extend(draws=40)
    assert np.array_equal(fit["mu"], before)
    centre[0] = 2.5
    whole = ml.sample(normal, draws=40, **{**options, "output": None})
    assert np.array_equal(fit.extend(draws=40)["mu"], whole["mu"])


def test_a_large_constant_hides_no_change():
    centre = np.array([2.5])
    fit = ml.sample(lambda x: normal(x, centre) - 1e9, params=1, seed=1, warmup=50, draws=20)
    centre += 1
    with pytest.raises(ml.UsageError, match="log density is different"):
        fit.extend(draws=40)


def test_roundings_that_depend_on_the_batch_are_no_change():
    def coarse(x):
        return normal(x.T) - 1e6 + 0.06 * (len(x) % 3)

    fit = ml.sample(coarse, params=1, vectorized=True, chains=21, seed=1, warmup=50, draws=20)
    assert fit.extend(draws=40).draws_per_chain == 40


def test_a_noisy_function_is_extended_unless_it_has_changed_beyond_its_noise():
    centre, random = np.array([2.5]), np.random.default_rng(1)
    fit = ml.sample(
        lambda x: normal(x, centre) + 0.1 * random.normal(), params=1, seed=1, warmup=50, draws=20
    )
    assert fit.extend(draws=40).draws_per_chain == 40
    centre += 10
    with pytest.raises(ml.UsageError, match="log density is different"):
        fit.extend(draws=60)


def test_another_function_is_refused_where_there_is_no_checkpoint():
    calls = iter(range(2000))

    def failing(x):
        return normal(x) + 0 * next(calls)

    params = {"mu": (0, None)}
    with pytest.raises(StopIteration) as caught:
        ml.sample(
            failing, params=params, seed=1, warmup=50, draws=1000, output="run", one_mode=True
        )
    saved = caught.value.fit["mu"]
    assert saved.size > 100
    shutil.copytree("run", "bare", ignore=shutil.ignore_patterns("checkpoint.bin"))
    record = Path("bare/run.json")
    if '"checkpoint"' in record.read_text():
        pytest.skip("this machine is so slow that the run wrote a checkpoint")
    with pytest.raises(ml.UsageError, match="log density is different"):
        ml.load("bare", normal, params=params, args=([3.0],))
    fit = ml.load("bare", normal, params=params).extend()
    assert np.array_equal(fit["mu"][:, : saved.shape[1]], saved)
