"""What a fit costs to hold and to read."""

import copy
import gc
import os
import pickle
import subprocess
import sys
import tracemalloc
import warnings
import weakref
from pathlib import Path

import numpy as np
import pytest

import metrolane as ml

pytestmark = pytest.mark.filterwarnings("ignore::metrolane.ConvergenceWarning")
WIDE = """parameters { real x; } model { x ~ std_normal(); }
generated quantities { vector[6000] wide = rep_vector(1, 6000); row_vector[2] pair = [x, -x]; }"""


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


@pytest.fixture(params=["at once", "on first use"])
def _either_way_of_copying(request, monkeypatch):
    if request.param == "on first use":
        monkeypatch.setattr("metrolane._run._MOST_VALUES_COPIED_AT_ONCE", 0)


def test_reading_one_variable_copies_only_that():
    ml.sample(WIDE, seed=1, draws=400, output="run")
    fit = ml.load("run")
    assert list(fit.draws) == ["x", "wide", "pair"]
    before = resident_bytes()
    tracemalloc.start()
    try:
        assert "wide" in fit.draws
        x, pair = fit.draws["x"], fit.draws.get("pair")
        assert tracemalloc.get_traced_memory()[1] < 1e6
    finally:
        tracemalloc.stop()
    assert resident_bytes() - before < Path("run/draws.npy").stat().st_size / 4
    assert np.array_equal(pair[..., 1], -x)


@pytest.mark.parametrize(
    "read",
    [
        dict,
        copy.copy,
        copy.deepcopy,
        lambda draws: draws.copy(),
        lambda draws: {**draws},
        lambda draws: draws | {},
        lambda draws: {} | draws,
        lambda draws: dict(draws.items()),
        lambda draws: dict(reversed(draws.items())),
        lambda draws: dict(draws.values().mapping),
        lambda draws: dict(zip(draws, draws.values(), strict=True)),
        lambda draws: pickle.loads(pickle.dumps(draws)),
        lambda draws: dict([draws.popitem(), draws.popitem()]),
        lambda draws: {"m": draws.pop("m"), "mu": draws.setdefault("mu")},
    ],
)
@pytest.mark.usefixtures("_either_way_of_copying")
def test_the_draws_behave_as_a_dict_of_arrays(groups, cities, read):
    fit = groups.sample(cities, seed=1)
    assert isinstance(fit.draws, dict)
    found = read(fit.draws)
    assert sorted(dict.keys(found)) == ["m", "mu"]
    for name, values in dict.items(found):
        assert np.array_equal(values, fit[name])


@pytest.mark.usefixtures("_either_way_of_copying")
def test_the_draws_stay_as_they_were_when_the_fit_changes_or_goes(groups, cities):
    fit = groups.sample(cities, seed=1)
    draws, before = fit.draws, fit["mu"]
    assert draws["m"] is fit.draws["m"]
    assert fit.extend(ess=5000).draws["mu"].shape[1] > before.shape[1]
    gone = weakref.ref(fit)
    gc.disable()
    try:
        del fit
        assert gone() is None
    finally:
        gc.enable()
    assert np.array_equal(draws["mu"], before)
    assert "array(" in repr(draws)


@pytest.mark.usefixtures("_either_way_of_copying")
def test_earlier_draws_can_be_read_in_a_callback(groups, cities):
    fit = groups.sample(cities, seed=1)
    draws, before = fit.draws, fit["m"]

    def read_and_stop(_):
        assert np.array_equal(draws["m"], before)
        raise InterruptedError

    with pytest.raises(InterruptedError):
        fit.extend(draws=200_000, progress=read_and_stop)


def test_small_draws_outlast_their_file(groups, cities):
    before = groups.sample(cities, seed=1, output="run")["m"]
    draws = ml.load("run").draws
    Path("run/draws.npy").write_bytes(b"")
    assert np.array_equal(draws["m"], before)


@pytest.mark.unsanitized
def test_many_fits_hold_no_descriptors_and_little_memory():
    script = """
import os, resource, metrolane as ml
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
model = ml.Model("parameters { real x; } model { x ~ std_normal(); }")
def sizes():
    return [int(n) * os.sysconf("SC_PAGESIZE") for n in open("/proc/self/statm").read().split()[:2]]
model.sample(seed=1)
before = sizes()
fits = [model.sample(seed=i, threads=1, output=f"run{i}") for i in range(300)]
print(*((now - then) / 300 for now, then in zip(sizes(), before)))
assert fits[0].extend(ess=3000).draws_per_chain == ml.load("run0").draws_per_chain
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    virtual, resident = map(float, done.stdout.split())
    assert virtual < 1.5e6
    assert resident < 3e5


def test_a_fit_goes_on_in_its_folder_only_while_that_is_in_its_place(groups, cities, monkeypatch):
    fit, home = groups.sample(cities, seed=1, output="run"), Path.cwd()
    monkeypatch.chdir("run")
    assert fit.extend(ess=2000).draws_per_chain == ml.load(home / "run").draws_per_chain
    monkeypatch.chdir(home)
    fit = groups.sample(cities, seed=1, output="other")
    Path("other").rename("moved")
    with pytest.raises(ml.FileError, match=r"moved.*load\(new_path\)\.extend\(\)"):
        fit.extend(ess=2000)
    assert ml.load("moved").extend(ess=2000).draws_per_chain > fit.draws_per_chain
    Path("moved").rename("other")
    assert fit.extend(ess=2000).draws_per_chain == ml.load("other").draws_per_chain


def test_a_gigabyte_of_draws_is_announced_before_it_is_made():
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "This run is set to")
        with pytest.raises(UserWarning, match=r"hold about 3\.8 GB.*wide \(100%\).*keep=") as told:
            ml.sample(WIDE, seed=1, draws=10000)
        assert told.value.fit.draws_per_chain < 200
        ml.sample(WIDE, seed=1, draws=10000, keep=["pair"])
        ml.sample(WIDE, seed=1, draws=200)
