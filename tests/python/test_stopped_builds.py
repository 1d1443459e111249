"""A build that is stopped leaves no compiler running, and a fork during one leaves no lock held."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

MODEL = "parameters { real x; } model { x ~ normal(0, 1); }"
SLOW_COMPILER = """#!/bin/sh
trap '' INT TERM
sleep 100 &
echo $$ $! >>pids
wait
"""


@pytest.fixture
def slow_compiler(monkeypatch):
    Path("m.stan").write_text(MODEL)
    Path("m.c").write_text("int nothing;")
    Path("slow").write_text(SLOW_COMPILER)
    Path("slow").chmod(0o700)
    Path("pids").touch()
    monkeypatch.setenv("METROLANE_CC", str(Path("slow").resolve()))
    yield
    for pid in running():
        os.kill(pid, signal.SIGKILL)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def running():
    return [pid for pid in map(int, Path("pids").read_text().split()) if is_running(pid)]


def wait_until(is_done):
    deadline = time.monotonic() + 30
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def start_python(code):
    return subprocess.Popen(
        [sys.executable, "-c", f"import metrolane\n{code}"], stderr=subprocess.PIPE, text=True
    )


@pytest.mark.parametrize("model", ["m.stan", "m.c"])
@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("host", ["program", "python"])
def test_a_signal_ends_the_compilers(metrolane, slow_compiler, host, sign, model):
    if host == "program":
        process = metrolane.start("sample", model)
    else:
        process = start_python(f"try: metrolane.sample('{model}')\nexcept Exception: pass")
    wait_until(running)
    time.sleep(0.05)
    process.send_signal(sign)
    done = metrolane.finish(process, [130, -sign])
    assert ("KeyboardInterrupt" in done.stderr) == ((host, sign) == ("python", signal.SIGINT))
    wait_until(lambda: not running())


@pytest.mark.parametrize("host", ["program", "python"])
def test_the_time_limit_ends_the_compilers(metrolane, slow_compiler, host, monkeypatch):
    monkeypatch.setenv("METROLANE_CACHE", "cache")
    if host == "program":
        process = metrolane.start("sample", "m.stan", "--max-time", 0.1)
    else:
        process = start_python("metrolane.sample('m.stan', max_time=0.1)")
    assert "time ran out while the model was being built" in metrolane.finish(process, 1).stderr
    assert Path("pids").read_text()
    wait_until(lambda: not running())
    assert not list(Path("cache").iterdir())


def test_ctrl_c_ends_a_build_that_a_run_has_asked_for(metrolane, slow_compiler):
    Path("slow").write_text(SLOW_COMPILER.replace("trap", '[ -e built ] || exec cc "$@"\ntrap'))
    metrolane.sample("m.stan")
    Path("built").touch()
    process = metrolane.start("sample", "m.stan", "--sampler", "metropolis")
    wait_until(running)
    process.send_signal(signal.SIGTERM)
    metrolane.finish(process, 130)
    wait_until(lambda: not running())


FORKS = """
import os, signal, sys, threading, time, warnings
warnings.simplefilter("ignore")
{prepare}
def busy():
    while not done:
        {work}
done, thread = False, threading.Thread(target=lambda: busy())
thread.start()
try:
    for _ in range({forks}):
        if (child := os.fork()) == 0:
            signal.alarm(20)
            {work}
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
finally:
    done = True
"""
PRINTING = MODEL.replace("model {", 'model { print("x");')
WORK = {
    "printing": (
        "sys.stdout = open(os.devnull, 'w'); target = metrolane.Model(PRINTING).bind()",
        "target.log_density_gradient([[0.0]] * 64)",
        20,
    ),
    "building on first use": (
        "os.environ['METROLANE_CACHE'] = 'cache'; target = metrolane.Model(MODEL).bind()",
        "target.log_density([0.0])",
        3,
    ),
}


@pytest.mark.parametrize("kind", WORK)
def test_a_child_can_do_what_another_thread_was_doing_at_the_fork(metrolane, kind):
    prepare, work, forks = WORK[kind]
    code = FORKS.format(prepare=prepare, work=work, forks=forks)
    metrolane.finish(start_python(f"{MODEL=}\n{PRINTING=}\n{code}"), 0)
