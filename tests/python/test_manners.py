"""Signals, threads, forks, locales and progress."""

import concurrent.futures
import contextlib
import itertools
import multiprocessing
import os
import signal
import sys
import threading
import time
import types

import numpy as np
import pytest

import metrolane as ml
from metrolane import _watch

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
ENDLESS = {"seed": 1, "warmup": 100, "draws": 10**7, "thin": 100}


def normal(x):
    return -(x**2).sum(axis=1) / 2


def interrupt_once_there_are_draws():
    started, sent = time.monotonic(), []

    def report(progress):
        if progress.draws > 4 and time.monotonic() > started + 0.2 and not sent:
            sent.append(os.kill(os.getpid(), signal.SIGINT))

    return report


@pytest.mark.parametrize("compiled", [True, False])
def test_ctrl_c_keeps_the_draws_and_the_run_can_go_on(groups, cities, compiled):
    target = groups.bind(cities) if compiled else ml.Function(normal, ["mu"], vectorized=True)
    with pytest.raises(KeyboardInterrupt) as caught:
        target.sample(progress=interrupt_once_there_are_draws(), **ENDLESS)
    fit = caught.value.fit
    assert fit.status == "interrupted"
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    draws = fit.draws_per_chain + 150
    whole = target.sample(**ENDLESS | {"draws": draws})
    assert np.array_equal(fit.extend(draws=draws)["mu"], whole["mu"])


def test_ctrl_c_does_not_wait_for_a_slow_function():
    calls = itertools.count()

    def stuck(x):
        if next(calls) == 206:
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(60)
            pytest.fail("the function was left to finish")
        return normal(x)

    with pytest.raises(KeyboardInterrupt) as caught:
        ml.sample(stuck, params=1, vectorized=True, warmup=100, draws=1000, one_mode=True)
    assert caught.value.fit.status == "interrupted"
    assert "Interrupted after 99 draws" in caught.value.fit.verdict


@pytest.mark.filterwarnings("ignore:This run is set to hold")
@pytest.mark.parametrize("call", ["sample", "extend"])
def test_ctrl_c_ends_a_loop_of_fits_that_catches_their_errors(groups, cities, call):
    fit, begun = groups.sample(cities, seed=1), []

    def loop():
        for n in range(3):
            begun.append(n)
            with contextlib.suppress(Exception):
                progress = interrupt_once_there_are_draws()
                if call == "sample":
                    groups.sample(cities, progress=progress, **ENDLESS)
                fit.extend(ess=1e9, progress=progress)

    with pytest.raises(KeyboardInterrupt) as caught:
        loop()
    assert begun == [0]
    assert caught.value.fit.draws_per_chain > 4
    assert (caught.value.fit is fit) == (call == "extend")


def test_ctrl_c_ends_an_endless_loop_in_transformed_data():
    model = ml.Model("transformed data { int n = 0; while (n >= 0) n = (n + 1) % 5; }")
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        model.bind()


def test_a_handler_of_the_users_own_is_left_in_charge(groups, cities):
    def refuse(*_):
        raise TimeoutError

    previous = signal.signal(signal.SIGINT, refuse)
    try:
        with pytest.raises(TimeoutError) as caught:
            groups.sample(cities, progress=interrupt_once_there_are_draws(), **ENDLESS)
        assert signal.getsignal(signal.SIGINT) is refuse
    finally:
        signal.signal(signal.SIGINT, previous)
    assert caught.value.fit.draws_per_chain > 4


def test_python_runs_while_a_compiled_model_samples(groups, cities):
    """Nothing here lets go of the GIL but the run, which only the other thread can end."""
    target, ready, other_ran = groups.bind(cities), threading.Lock(), []
    ready.acquire()

    def report(_):
        if other_ran:
            raise EOFError
        if ready.locked():
            ready.release()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    other = threading.Thread(target=lambda: other_ran.append(ready.acquire()))
    try:
        other.start()
        with pytest.raises(EOFError):
            target.sample(progress=report, max_time=30, **ENDLESS)
    finally:
        sys.setswitchinterval(interval)
        other.join()


def fit_both(model, data, seed):
    compiled = model.sample(data, seed=seed, chains=16, threads=2)
    return compiled, ml.sample(normal, params=2, vectorized=True, seed=seed, chains=16)


@pytest.mark.parametrize("workers", ["threads", "fork", "spawn"])
def test_threads_and_processes_give_the_serial_draws(groups, cities, workers):
    serial = [fit_both(groups, cities, seed) for seed in (1, 2, 3)]
    if workers == "threads":
        pool = concurrent.futures.ThreadPoolExecutor(3)
    else:
        pool = concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context(workers))
    with pool:
        results = list(pool.map(fit_both, [groups] * 3, [cities] * 3, (1, 2, 3), timeout=120))
    for ours, theirs in zip(serial, results, strict=True):
        assert np.array_equal(ours[0]["mu"], theirs[0]["mu"])
        assert np.array_equal(ours[1]["x"], theirs[1]["x"])


def test_a_function_may_itself_sample(groups, cities):
    inner = []

    def logp(x):
        if len(x) > 8 and not inner:
            inner.append(ml.sample(normal, params=1, vectorized=True, chains=16, seed=1))
        return normal(x)

    outer = ml.sample(logp, params=1, vectorized=True, chains=16, seed=1)
    assert np.array_equal(inner[0]["x"], outer["x"])


def test_a_decimal_comma_changes_nothing(tmp_path, monkeypatch):
    import locale
    import subprocess

    def run(constant):
        source = (
            f"data {{ real m; }} parameters {{ real x; }} model {{ x ~ normal(m, {constant}); }}"
        )
        fit = ml.sample(source, {"m": 2.75}, seed=1, accept=0.85)
        return str(fit), fit["x"].tobytes()

    subprocess.run(
        ["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8"], check=True
    )
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    plain, previous = run("0.25"), locale.setlocale(locale.LC_ALL)
    try:
        locale.setlocale(locale.LC_ALL, "de_DE.UTF-8")
        assert locale.str(0.5) == "0,5"
        assert run("0.250") == plain
    finally:
        locale.setlocale(locale.LC_ALL, previous)


def test_a_notebook_gets_one_line_that_is_updated_and_cleared(monkeypatch):
    shown = []

    def display(bundle, **_):
        shown.append(("new", bundle["text/plain"]))
        return types.SimpleNamespace(
            update=lambda b, **_: shown.append(("update", b["text/plain"]))
        )

    def slow(x):
        time.sleep(0.002)
        return normal(x)

    shell = types.SimpleNamespace(kernel=None)
    ipython = types.SimpleNamespace(
        get_ipython=lambda: shell, display=types.SimpleNamespace(display=display)
    )
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    monkeypatch.setattr(_watch, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(_watch, "_REDRAW_SECONDS", 0)
    for quiet in True, False:
        assert not shown
        with pytest.warns(ml.ConvergenceWarning):
            ml.sample(slow, params=1, vectorized=True, warmup=50, draws=50, quiet=quiet)
    assert [kind for kind, _ in shown] == ["new"] + ["update"] * (len(shown) - 1)
    assert shown[-2][1].startswith("sampling [#")
    assert shown[-1][1] == ""
