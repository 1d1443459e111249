"""Folders that version 0.1.0 wrote open whole, and resume. In each, mu is N(2.5, 1)."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

OLD = Path(__file__).resolve().parents[1] / "io" / "folders" / "0.1.0"
KINDS = sorted(path.name for path in OLD.iterdir())


@pytest.mark.parametrize("kind", KINDS)
def test_it_opens_whole(metrolane, kind):
    old = metrolane.load(shutil.copytree(OLD / kind, "run"))
    page = metrolane("report", "run", "-o", "-")
    assert not page.stderr
    assert ("does not hold the model" in page.stdout) == (kind == "function")
    assert ('"exact":' in page.stdout) == (kind == "formula")
    assert ("Rome" in page.stdout) == (kind == "kept")
    if kind == "in_warmup":
        return
    done = metrolane("summary", "run", "--json", status=0 if kind == "stan" else 3)
    assert "damaged" not in done.stdout
    assert json.loads(done.stdout)["variables"][1]["mean"] == pytest.approx(old["mu"].mean())
    metrolane("export", "run", "-o", "draws.csv")
    exported = np.genfromtxt("draws.csv", delimiter=",", names=True)["mu"]
    assert np.array_equal(exported, old["mu"].T.ravel())


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "function"])
def test_it_resumes_and_keeps_every_draw(metrolane, assert_mean, kind):
    old = metrolane.load(shutil.copytree(OLD / kind, "run"))
    for words in ["--max-time", 1e-9], [], ["--ess", 4000]:
        metrolane("resume", "run", *words, status=0 if "--ess" in words else [0, 3])
        run = metrolane.load("run")
        assert run.record["columns"] == old.record["columns"]
        assert np.array_equal(run.draws[: len(old.draws)], old.draws)
    assert "damaged" not in metrolane("summary", "run").stdout
    assert_mean(run["mu"], 2.5)
    assert_mean(run["mu"] ** 2, 7.25)


def test_lp_keeps_its_constant_where_this_version_has_another(metrolane, monkeypatch):
    shutil.copytree(OLD.with_name("0.1.0-other-density") / "constant", "run")
    metrolane("resume", "run", "--draws", 20, status=3)
    metrolane("resume", "run", "--draws", 30, status=3)
    monkeypatch.setenv("METROLANE_SIMD", "scalar")
    metrolane("resume", "run", "--draws", 40, status=3)
    run = metrolane.load("run")
    assert run["lp__"] == pytest.approx(2 - (run["mu"] - 2.5) ** 2 / 2)


def test_draws_of_a_density_that_was_wrong_are_not_added_to(metrolane):
    old = metrolane.load(shutil.copytree(OLD.with_name("0.1.0-other-density") / "shape", "run"))
    assert "another distribution" in metrolane("resume", "run", "--draws", 20, status=1).stderr
    assert np.array_equal(metrolane.load("run").draws, old.draws)


def test_draws_with_no_checkpoint_are_followed_by_new_random_numbers(metrolane):
    """A warm-up of another length would shift the old ones, and the chains would repeat draws."""
    shutil.copytree(OLD / "full_disk", "run")
    Path("mean.json").write_text('{"N": 4, "y": [1, 2, 3, 4]}')
    metrolane("resume", "run", status=[0, 3])
    words = ["run/model.stan", "mean.json", "--chains", 2, "--draws", 2000]
    fresh = metrolane.sample(*words, output="fresh", status=[0, 3])
    assert not np.isin(metrolane.load("run")["mu"][100:], fresh["mu"]).any()
