"""No command loses a saved draw, or a file of the user's."""

import json
import mmap
import resource
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest

ANY = [0, 3]
FILES = ["draws.npy", "summary.csv", "run.json"]


def contents(folder, names=None):
    paths = [Path(folder, name) for name in names] if names else Path(folder).iterdir()
    return {path.name: path.read_bytes() for path in paths}


def with_room_for(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def as_if_killed(folder):
    """A run that is going has not yet written checksums for its draws."""
    record = json.loads(Path(folder, "run.json").read_text())
    record = {key: value for key, value in record.items() if "check" not in key}
    Path(folder, "run.json").write_text(json.dumps({**record, "status": "running"}))
    Path(folder, "summary.csv").unlink(missing_ok=True)


@pytest.fixture(params=["no checkpoint", "earlier checkpoint", "unkept parameter"])
def behind(request, metrolane, mean_model):
    """The folder 'run' has 3000 draws that a full disk cut short, and 'whole' has all 4000."""
    words = [*mean_model, "--chains", 2, "--thin", 3, "--sampler", "metropolis", "--step", 0.02]
    words += ["--keep", "twice"] * (request.param == "unkept parameter")
    for folder in "whole", "run":
        metrolane.sample(*words, "--draws", 10, output=folder, status=3)
    metrolane("resume", "whole", "--draws", 4000, status=3)
    room = with_room_for(128 + 3000 * np.load("run/draws.npy")[0].nbytes)
    assert "too large" in metrolane("resume", "run", "--draws", 4000, status=1, **room).stderr
    if request.param == "no checkpoint":
        as_if_killed("run")
        Path("run/checkpoint.bin").unlink()
    saved = np.load("run/draws.npy")
    assert len(saved) == 3000
    return saved


def assert_holds(metrolane, saved):
    run = metrolane.load("run")
    assert np.array_equal(run.draws[: len(saved)], saved)
    assert f"{len(run.draws)} draws" in metrolane("summary", "run", status=ANY).stdout
    return run


def test_a_resume_that_stops_early_or_fails_keeps_every_draw(metrolane, behind):
    done = metrolane("resume", "run", "--max-time", 1e-9, status=3)
    assert "3000 saved draws" in done.stderr
    assert assert_holds(metrolane, behind).record["draws"] == 3000
    for room in 100, 70_000:
        metrolane("resume", "run", "--draws", 4000, status=1, **with_room_for(room))
        assert_holds(metrolane, behind)
    metrolane("resume", "run", "--draws", 4000, status=3)
    assert contents("run", FILES) == contents("whole", FILES)


def test_a_smaller_goal_keeps_every_draw(metrolane, behind):
    assert "3000 draws" in metrolane("resume", "run", "--draws", 20, status=2).stderr
    assert_holds(metrolane, behind)
    metrolane("resume", "run", "--ess", 1, status=ANY)
    assert_holds(metrolane, behind)


def test_another_instruction_set_keeps_every_draw(metrolane, behind, monkeypatch):
    simd = metrolane.load("run").record["simd"]
    if simd == "scalar":
        pytest.skip("there is no other")
    monkeypatch.setenv("METROLANE_SIMD", "scalar")
    metrolane("resume", "run", "--max-time", 1e-9, status=3)
    as_if_killed("run")
    metrolane("resume", "run", "--draws", 4000, status=3)
    assert len(assert_holds(metrolane, behind).draws) == 4000


def test_a_reader_keeps_what_it_has_mapped(metrolane, behind):
    with Path("run/draws.npy").open("rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    before = mapped[128:]
    for words in ["--max-time", 1e-9], ["--ess", 1]:
        metrolane("resume", "run", *words, status=ANY)
        assert mapped.size() >= len(mapped)
        assert mapped[128:] == before


def test_a_goal_that_was_reached_before_the_last_saved_draw_is_not_the_end(metrolane, mean_model):
    metrolane.sample(*mean_model, "--ess", 400)
    early = Path("run/checkpoint.bin").read_bytes()
    metrolane("resume", "run", "--ess", 20_000)
    saved, table = np.load("run/draws.npy"), Path("run/summary.csv").read_bytes()
    Path("run/checkpoint.bin").write_bytes(early)
    metrolane("resume", "run")
    assert np.array_equal(np.load("run/draws.npy"), saved)
    assert Path("run/summary.csv").read_bytes() == table


def test_a_damaged_draw_that_no_checksum_covers_is_made_again(metrolane, mean_model):
    metrolane.sample(*mean_model, "--draws", 10, status=3)
    metrolane("resume", "run", "--draws", 500, "--max-time", 1e-9, status=3)
    early = Path("run/checkpoint.bin").read_bytes()
    metrolane("resume", "run", status=ANY)
    sound = np.load("run/draws.npy")
    Path("run/checkpoint.bin").write_bytes(early)
    as_if_killed("run")
    np.load("run/draws.npy", mmap_mode="r+")[200:203, 1] = 0
    assert "3 of the draws in draws.npy" in metrolane("resume", "run", status=ANY).stdout
    assert np.array_equal(np.load("run/draws.npy"), sound)


@pytest.mark.parametrize("sign", [signal.SIGKILL, signal.SIGINT])
def test_readers_beside_resumes_that_are_killed_see_no_fewer_draws(metrolane, mean_model, sign):
    metrolane.sample(*mean_model, "--draws", 10, "--thin", 20, status=3)
    saved = np.load("run/draws.npy")
    for round_ in range(6):
        process = metrolane.start("resume", "run", "--draws", 10**6)
        until = time.monotonic() + 0.1 * round_
        while time.monotonic() < until:
            done = metrolane("summary", "run", "--json", status=3)
            assert json.loads(done.stdout)["draws"] >= len(saved)
            assert "damaged" not in done.stdout
        process.send_signal(sign)
        metrolane.finish(process, [130, -sign])
        saved = assert_holds(metrolane, saved).draws


def write_an_edited_report(metrolane):
    metrolane("report", "run")
    with Path("run/report.html").open("a") as page:
        page.write("<p>Use this one in the paper.</p>")


@pytest.mark.parametrize(
    "write", [lambda _: Path("run/report.html").write_text("mine"), write_an_edited_report]
)
def test_the_users_files_in_a_run_folder_are_left_alone(metrolane, mean_model, write):
    metrolane.sample(*mean_model)
    write(metrolane)
    names = ["report.html", "notes.txt", "density.npy", "judged.npy", "report.html.partial-1"]
    for name in names[1:]:
        Path("run", name).write_text("mine")
    mine = contents("run", names)
    assert "never overwritten" in metrolane("report", "run", status=1).stderr
    metrolane("report", "run", "-o", "run/report.html", status=1)
    metrolane("resume", "run", "--ess", 3000)
    assert contents("run", names) == mine


def test_a_report_of_fewer_draws_is_replaced_and_removed(metrolane, mean_model):
    metrolane.sample(*mean_model)
    for _ in range(2):
        metrolane("report", "run")
    metrolane("resume", "run", "--ess", 3000)
    assert not Path("run/report.html").exists()


@pytest.mark.parametrize("killed", [False, True])
def test_the_users_own_summary_stops_a_resume(metrolane, mean_model, killed):
    metrolane.sample(*mean_model)
    table = Path("run/summary.csv").read_text()
    if killed:
        as_if_killed("run")
    Path("run/summary.csv").write_text(",mean,hdi\nmu,2.5,1\n" if killed else table + "mine,1\n")
    before = contents("run")
    assert "summary.csv is not what" in metrolane("resume", "run", "--ess", 3000, status=1).stderr
    assert contents("run") == before
    shutil.move("run/summary.csv", "mine.csv")
    metrolane("resume", "run", "--ess", 3000)


def test_nothing_is_written_under_the_name_of_a_runs_own_file(metrolane, mean_model):
    metrolane.sample(*mean_model)
    as_if_killed("run")
    before = contents("run")
    Path("link").symlink_to("run/draws.npy")
    Path("dangling").symlink_to("nowhere")
    for name in [*before, "summary.csv", "judged.npy", "levels.json", "../link", "../dangling"]:
        for words in ["export", "--format", "csv"], ["report"]:
            done = metrolane(*words, "run", "-o", f"run/{name}", status=1)
            assert "never overwritten" in done.stderr
    metrolane("export", "run", "--format", "stan-csv", "-o", "run", status=1)
    assert contents("run") == before
    assert Path("dangling").is_symlink()
