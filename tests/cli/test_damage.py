"""Every reader holds what it reads against the folder's checksums."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

OLD = Path(__file__).resolve().parents[1] / "io" / "folders" / "0.1.0"
READERS = [
    ["summary", "run"],
    ["summary", "run", "--json"],
    ["report", "run", "-o", "out/page.html"],
    ["export", "run", "-o", "out/draws.csv"],
    ["export", "run", "-o", "out/chains"],
]
TOWNS = """
data { int N, J; array[N] int<lower=1, upper=J> town; vector[N] y; }
parameters { real mu; vector[J] a; }
model { mu ~ normal(2.5, 1); y ~ normal(a[town], 1); }
"""


def overwrite(path, at, new):
    with path.open("r+b") as file:
        file.seek(at)
        file.write(new)


def flip(path, at):
    overwrite(path, at, bytes([path.read_bytes()[at] ^ 1]))


def edit(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new, 1))


def recount(path, change):
    draws = np.load(path)
    np.save(path, np.resize(draws, (len(draws) + change, *draws.shape[1:])))


DAMAGE = {
    "first value": lambda path: flip(path, 128),
    "last value": lambda path: flip(path, path.stat().st_size - 8),
    "zeros": lambda path: overwrite(path, 512, bytes(64)),
    "chains swapped": lambda path: np.save(path, np.load(path)[:, ::-1]),
    "cut short": lambda path: os.truncate(path, path.stat().st_size - 8),
    "fewer draws": lambda path: recount(path, -1),
    "more draws": lambda path: recount(path, 1),
    "padding": lambda path: flip(path, 120),
    "byte order": lambda path: edit(path, b"<f8", b">f8"),
    "another run's": lambda path: shutil.copy(Path("other", path.name), path),
}


@pytest.fixture
def towns(metrolane):
    Path("towns.stan").write_text(TOWNS)
    Path("towns.csv").write_text("town,y\nOslo,1\nRome,2\n")
    Path("more.csv").write_text("town,y\nBern,5\nRiga,2\n")
    for name, data in ("sound", "towns.csv"), ("other", "more.csv"):
        words = ["--chains", 2, "--draws", 20, "--keep", "mu,a[2]"]
        metrolane.sample("towns.stan", data, *words, output=name, status=3)


def fresh_copy(source):
    for name in "run", "out":
        shutil.rmtree(name, ignore_errors=True)
    Path("out").mkdir()
    return shutil.copytree(source, Path("run"))


def assert_all_refuse(metrolane, name):
    for words in [*READERS, ["resume", "run", "--draws", 2000]]:
        done = metrolane(*words, status=1)
        assert name in done.stderr
        assert not done.stdout
    assert not list(Path("out").iterdir())


def assert_all_tell(metrolane, name, readers=READERS):
    for words in readers:
        done = metrolane(*words, status=[0, 3])
        assert f"run/{name} " in done.stdout + done.stderr


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("writer", ["this version", "0.1.0"])
def test_damaged_draws_are_named_by_every_reader(metrolane, towns, writer, damage):
    if writer == "0.1.0":
        np.save("other/draws.npy", np.load(OLD / "kept" / "draws.npy") + 1)
    DAMAGE[damage](fresh_copy("sound" if writer != "0.1.0" else OLD / "kept") / "draws.npy")
    assert_all_refuse(metrolane, "draws.npy")


def test_the_two_required_files_are_enough_for_the_check(metrolane, mean_model):
    metrolane.sample(*mean_model, output="sound")
    for path in fresh_copy("sound").iterdir():
        if path.name not in ("draws.npy", "run.json"):
            path.unlink()
    done = metrolane("summary", "run")
    assert (done.stdout, done.stderr) == (metrolane("summary", "sound").stdout, "")
    flip(Path("run/draws.npy"), 4000)
    assert "draws.npy has been changed" in metrolane("summary", "run", status=1).stderr


@pytest.mark.parametrize("damage", ["first value", "fewer draws"])
def test_a_killed_run_is_checked_as_far_as_its_checkpoint(metrolane, damage):
    draws = fresh_copy(OLD / "killed") / "draws.npy"
    assert "73 draws" in metrolane("summary", "run", status=3).stdout
    flip(draws, 128) if damage == "first value" else recount(draws, -70)
    assert_all_refuse(metrolane, "draws.npy")


def test_a_run_that_lost_its_last_draws_to_a_power_cut_is_read_and_resumed(metrolane):
    draws = fresh_copy(OLD / "killed") / "draws.npy"
    saved = np.load(draws)
    os.truncate(draws, 128 + saved[:40].nbytes + 12)
    assert_all_tell(metrolane, "draws.npy")
    metrolane("resume", "run", "--max-time", 1e-9, status=3)
    assert np.array_equal(np.load(draws), saved[:40])
    assert "cut short" not in metrolane("summary", "run", status=3).stdout
    os.truncate(fresh_copy(OLD / "killed") / "draws.npy", 128 + saved[:5].nbytes)
    assert_all_refuse(metrolane, "draws.npy")


def test_no_changed_byte_of_the_record_changes_what_is_shown(metrolane, towns):
    record = fresh_copy("sound") / "run.json"
    sound, refused = metrolane("report", "run", "-o", "-").stdout, 0
    for at in range(0, record.stat().st_size, 3):
        flip(record, at)
        done = metrolane("report", "run", "-o", "-", status=[0, 1])
        assert "run.json" in done.stderr if done.returncode else done.stdout == sound
        refused += done.returncode
        flip(record, at)
    assert refused > 0.9 * record.stat().st_size / 3


def test_a_record_may_be_laid_out_anew_and_added_to_but_not_changed(metrolane, mean_model):
    record = metrolane.sample(*mean_model, "--temper", "--draws", 10, status=3).record
    sound = metrolane("summary", "run", status=3).stdout
    Path("run/run.json").write_text(json.dumps({"project": [1, {}], **record}, sort_keys=True))
    assert metrolane("summary", "run", status=3).stdout == sound
    Path("run/run.json").write_text(json.dumps({**record, "status": "converged"}))
    assert "run.json has been changed" in metrolane("summary", "run", status=1).stderr


@pytest.mark.parametrize("member", ["seed", "warmup", "acceptance"])
def test_a_record_with_no_checksum_is_held_against_the_other_files(metrolane, member):
    record = json.loads((fresh_copy(OLD / "stan") / "run.json").read_text())
    Path("run/run.json").write_text(json.dumps({**record, member: 2}))
    assert_all_refuse(metrolane, "run.json")


@pytest.mark.parametrize(
    "name", ["inputs.bin", "checkpoint.bin", "model.stan", "judged.npy", "summary.csv"]
)
def test_damage_to_another_file_is_named_and_the_draws_are_still_read(metrolane, towns, name):
    metrolane("export", "sound", "-o", "sound.csv")
    for damage in "cut short", "another run's", "middle":
        path = fresh_copy("sound") / name
        if (name, damage) == ("model.stan", "another run's"):
            continue
        flip(path, path.stat().st_size // 2) if damage == "middle" else DAMAGE[damage](path)
        assert_all_tell(metrolane, name)
        assert f"run/{name} " in Path("out/page.html").read_text()
        assert Path("out/draws.csv").read_bytes() == Path("sound.csv").read_bytes()
        assert name in metrolane("resume", "run", "--draws", 30, status=1).stderr


def test_what_is_damaged_is_not_shown(metrolane, towns):
    edit(fresh_copy("sound") / "levels.json", b"Rome", b"Roma")
    edit(Path("run/inputs.bin"), b"normal(2.5", b"normal(7.5")
    table = metrolane("summary", "run", status=3)
    page = metrolane("report", "run", "-o", "-").stdout
    assert "levels.json has been changed" in table.stderr
    assert "levels.json has been changed" in page
    assert "Roma" not in table.stdout + page
    assert "normal(7.5" not in page


def test_a_damaged_density_is_not_drawn(metrolane):
    metrolane.sample("--density", "exp(-x^2)", output="sound")
    assert '"exact":' in metrolane("report", "sound", "-o", "-").stdout
    flip(fresh_copy("sound") / "density.npy", 8000)
    assert_all_tell(metrolane, "density.npy")
    assert '"exact":' not in Path("out/page.html").read_text()


def test_beside_large_data_the_model_is_checked_and_the_data_wait_for_their_use(metrolane):
    Path("m.stan").write_text(
        "data { int N; vector[N] y; } parameters { real mu; } model { y ~ normal(mu, 1); }"
    )
    np.save("y.npy", np.linspace(-1, 1, 100_000))
    metrolane.sample("m.stan", "y=y.npy", output="sound")
    edit(fresh_copy("sound") / "inputs.bin", b"normal(mu, 1)", b"normal(mu, 3)")
    assert_all_tell(metrolane, "inputs.bin", READERS[2:])
    flip(fresh_copy("sound") / "inputs.bin", 400_000)
    assert not metrolane("report", "run").stderr
    assert "inputs.bin has been changed" in metrolane("resume", "run", status=1).stderr
