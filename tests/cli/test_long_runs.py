"""Runs that would go on for minutes, and are stopped from outside."""

import os
import pty
import resource
import select
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest

SLOW = ["--log-density", "-x^2/2", "--seed", 1, "--warmup", 200, "--thin", 1000]
ENDLESS = ["sample", *SLOW, "--draws", 10**6, "-o", "run"]


@pytest.fixture
def start(metrolane):
    started = []

    def start_one(*words, **options):
        started.append(metrolane.start(*words, **options))
        return started[-1]

    yield start_one
    for process in started:
        with process:
            process.kill()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_draws():
    return Path("run/run.json").exists() and len(np.load("run/draws.npy")) > 0


def assert_starts_the_unbroken_run(metrolane, run, *words):
    count = len(run.draws)
    whole = metrolane.sample(*SLOW, *words, "--draws", count + 5, output="whole", status=[0, 3])
    assert count > 0
    assert np.array_equal(run.draws, whole.draws[:count])
    metrolane("resume", "run", "--draws", count + 5, status=[0, 3])
    assert Path("run/draws.npy").read_bytes() == Path("whole/draws.npy").read_bytes()


@pytest.mark.parametrize(("sign", "chains"), [(signal.SIGINT, 8), (signal.SIGTERM, 24)])
def test_an_interrupt_exits_130_and_keeps_the_draws(metrolane, start, sign, chains):
    process = start(*ENDLESS, "--chains", chains, "--threads", 3)
    wait_until(has_draws)
    process.send_signal(sign)
    process.send_signal(sign)
    done = metrolane.finish(process, 130)
    assert "Interrupted" in done.stderr
    assert "\r" not in done.stderr
    run = metrolane.load("run")
    assert (run.record["status"], run.record["draws"]) == ("interrupted", len(run.draws))
    assert_starts_the_unbroken_run(metrolane, run, "--chains", chains)


def test_a_killed_run_can_be_read(metrolane, start):
    process = start(*ENDLESS)
    wait_until(has_draws)
    assert "another run is writing in 'run'" in metrolane("resume", "run", status=1).stderr
    assert "not empty" in metrolane(*ENDLESS, status=1).stderr
    process.kill()
    process.wait()
    record = metrolane.load("run").record
    assert (record["status"], record["warmup"], record["thin"]) == ("running", 200, 1000)
    assert "has not finished" in metrolane("summary", "run", status=3).stderr
    assert_starts_the_unbroken_run(metrolane, metrolane.load("run"))


def test_a_full_disk_stops_the_run_and_keeps_whole_draws(metrolane):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    metrolane.sample(*SLOW, "--draws", 1, output="builds the model", status=3)
    done = metrolane(*ENDLESS, "--thin", 1, status=1, preexec_fn=limit_files)
    assert "cannot write 'run/draws.npy': File too large" in done.stderr
    run = metrolane.load("run")
    assert run.record["status"] in ("running", "not_converged")
    assert_starts_the_unbroken_run(metrolane, run, "--thin", 1)


def test_a_disk_that_fills_at_the_very_end_is_an_error(metrolane):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    metrolane.sample(*SLOW, "--draws", 1, output="builds the model", status=3)
    done = metrolane("sample", *SLOW, "--draws", 3, "-o", "run", status=1, preexec_fn=limit_files)
    assert "cannot write 'run/checkpoint.bin': File too large" in done.stderr
    run = metrolane.load("run")
    assert "Stopped by an error" in run.record["verdict"]
    assert not Path("run/unfinished.tmp").exists()
    assert_starts_the_unbroken_run(metrolane, run)


def test_a_warm_up_goes_on_where_it_was(metrolane):
    words = ["--log-density", "-x^2/2", "--seed", 1, "--warmup", 100000, "--draws", 50]
    stopped, seconds = {}, 0.01
    while "checkpoint" not in stopped:  # A slow machine may not have started by then.
        shutil.rmtree("run", ignore_errors=True)
        metrolane("sample", *words, "-o", "run", "--max-time", seconds, status=3)
        stopped, seconds = metrolane.load("run").record, 2 * seconds
    assert stopped["draws"] == 0
    metrolane("resume", "run", "--max-time", 1e-9, status=3)
    assert metrolane.load("run").record == stopped
    metrolane("resume", "run", status=[0, 3])
    metrolane.sample(*words, output="whole", status=[0, 3])
    assert Path("run/draws.npy").read_bytes() == Path("whole/draws.npy").read_bytes()
    assert Path("run/run.json").read_bytes() == Path("whole/run.json").read_bytes()


def test_memory_does_not_grow_with_the_draws(metrolane, start):
    def peak_megabytes(*words):
        process = start(*words)
        return os.wait4(process.pid, 0)[2].ru_maxrss / 1024

    Path("wide.stan").write_text(
        "generated quantities { row_vector[2000] y = rep_row_vector(normal_rng(0, 1), 2000); }"
    )
    metrolane.sample("wide.stan", "--draws", 1, status=[0, 3])
    short = peak_megabytes("sample", "wide.stan", "--draws", 300, "-q", "-o", 300)
    long = peak_megabytes("sample", "wide.stan", "--draws", 1300, "-q", "-o", 1300)
    assert Path("1300/draws.npy").stat().st_size > 160e6
    assert long < short + 40
    assert peak_megabytes("summary", 1300) < short + 40
    rows = np.genfromtxt("1300/summary.csv", delimiter=",", names=True)
    assert rows["mean"][1:] == pytest.approx(np.load("1300/draws.npy", "r")[:, :, -1].mean())
    Path("1300/draws.npy").unlink()


def test_max_time_keeps_what_there_is(metrolane):
    metrolane(*ENDLESS, "--max-time", 0.3, status=[0, 3])
    assert 0 < len(metrolane.load("run").draws) < 10**6


@pytest.mark.parametrize(
    ("options", "word"), [([], b"sampling "), (["--warmup", 10**10], b"warm-up  ")]
)
def test_a_terminal_shows_progress_and_erases_it(metrolane, start, monkeypatch, options, word):
    monkeypatch.setenv("TERM", "xterm")
    ours, theirs = pty.openpty()
    screen = bytearray()

    def shows(text):
        while select.select([ours], [], [], 0)[0]:
            screen.extend(os.read(ours, 4096))
        return text in screen

    process = start(*ENDLESS, *options, stderr=theirs)
    wait_until(lambda: shows(word))
    process.send_signal(signal.SIGINT)
    wait_until(lambda: shows(b"\r\x1b[KInterrupted"))
    metrolane.finish(process, 130)
    os.close(ours)
    os.close(theirs)
