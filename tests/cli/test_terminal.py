"""What a person sees: the program in a terminal of some width, and the levels in its table."""

import fcntl
import json
import os
import pty
import re
import struct
import termios
from pathlib import Path

import numpy as np
import pytest

ESCAPE = re.compile(r"\x1b\[[0-9;]*[mK]")
BLOCKS = " ▁▂▃▄▅▆▇█"
MODEL = """
data { int N; int J; int K; array[N] int<lower=1, upper=J> city; matrix[N, K] X; vector[N] y; }
parameters { vector[J] alpha; vector[K] beta; }
model { beta ~ normal(0, 0.01); y ~ normal(alpha[city] + X * beta, 1); }
generated quantities { matrix[J, K] both = alpha * beta'; }
"""
CITIES = {"Zürich": 30, '</script>, "x"': 0, "Boston": 20, "=1+1": 10, "東京\x1b[2J": 40}


@pytest.fixture
def in_terminal(metrolane):
    def run(*words, columns=80, status=0, **settings):
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", "LC_ALL": "C.UTF-8", **settings}
        process = metrolane.start(*words, stdout=theirs, stderr=theirs, env=env)
        os.close(theirs)
        shown = b""
        try:
            while chunk := os.read(ours, 65536):
                shown += chunk
        except OSError:  # The other end has closed.
            pass
        os.close(ours)
        metrolane.finish(process, status)
        return shown.decode().replace("\r\n", "\n")

    return run


@pytest.fixture
def cities(metrolane):
    Path("m.stan").write_text(MODEL)
    quoted = {name: name.replace('"', '""') for name in CITIES}
    rows = "".join(f'"{quoted[name]}",{y},1,2\n' for name, y in CITIES.items())
    Path("d.csv").write_text("city,y,age,dose\n" + rows)
    return "sample", "m.stan", "d.csv", "--columns", "X=age,dose", "--seed=1", "-o", "run"


def test_levels_are_saved_and_shown_beside_their_indexes(metrolane, cities, assert_mean):
    printed = [metrolane(*cities).stdout, metrolane("summary", "run").stdout]
    assert "inferred J = 5 (levels of city), N = 5 (size of city), K = 2" in printed[0]
    Path("d.csv").unlink()
    printed.append(metrolane("resume", "run", "--ess", 3000).stdout)
    for text in printed:
        for name in ("alpha.3 Boston", "beta.2 dose", "both.4.1 Zürich, age", "alpha.5 東京?[2J"):
            assert f"\n{name} " in text
    saved = json.loads(Path("run/levels.json").read_text())[0]
    assert saved == {
        "source": "city",
        "labels": sorted(CITIES),
        "codes": ["city"],
        "indexes": [["alpha", 1], ["both", 1]],
    }
    for j, name in enumerate(saved["labels"], start=1):
        assert_mean(metrolane.load("run")[f"alpha.{j}"], CITIES[name])


def test_the_table_fits_the_terminal(metrolane, cities, in_terminal):
    metrolane(*cities)
    for columns, headings in [
        (140, "mean mcse sd q5 q50 q95 ess_bulk ess_tail rhat tau histogram"),
        (80, "mean sd q5 q95 ess rhat histogram"),
        (50, "mean sd ess rhat"),
    ]:
        table = ESCAPE.sub("", in_terminal("summary", "run", columns=columns)).split("\n\n")[1]
        assert table.split("\n")[0].split()[1:] == headings.split()
        assert max(map(len, table.splitlines())) <= columns


def test_colour_and_blocks_only_where_they_are_wanted(metrolane, cities, in_terminal):
    assert "\x1b" not in metrolane(*cities).stdout
    assert "\x1b[" in in_terminal("summary", "run")
    assert "\x1b" not in in_terminal("summary", "run", NO_COLOR="1")
    assert "\x1b" not in in_terminal("summary", "run", TERM="dumb")
    assert "\x1b" not in in_terminal("summary", "nothing", status=1, NO_COLOR="1")
    assert "█" in in_terminal("summary", "run")
    assert "█" not in in_terminal("summary", "run", LC_ALL="C")


def test_histograms_show_the_shape_and_a_fold_shows_its_worst_row(metrolane):
    rng = np.random.default_rng(1)
    columns = {f"b.{i}": rng.normal(size=4000) for i in range(1, 50)}
    columns["b.1"] = rng.exponential(size=4000)
    columns["b.2"] += 20 * (rng.random(4000) < 0.5)
    columns["b.3"] = rng.permutation(np.arange(4000) % 24)
    columns["b.30"] = columns["b.30"].cumsum()
    table = np.column_stack(list(columns.values()))
    np.savetxt("d.csv", table, "%g", ",", header=",".join(columns), comments="")
    env = {**os.environ, "LC_ALL": "C.UTF-8"}
    heading, *lines = metrolane("summary", "d.csv", status=3, env=env).stdout.splitlines()[2:9]
    start = heading.index("histogram")
    bars = [[BLOCKS.index(c) for c in line[start : start + 12]] for line in lines[:3]]
    assert bars[0] == sorted(bars[0], reverse=True)
    assert (bars[0][0], bars[0][-1]) == (8, 1)
    assert bars[1][4:8] == [0] * 4
    assert min(max(bars[1][:4]), max(bars[1][8:])) >= 7
    assert bars[2] == [8] * 12
    assert lines[4].startswith("b.30 ")
    assert lines[5].startswith("  ... 44 more")


def test_progress_tells_the_ess_and_the_time_left(in_terminal):
    words = "--log-density=-x^2/2", "--draws=1000000", "--thin=1000", "--max-time=1"
    shown = in_terminal("sample", *words, "-o", "run", columns=70, status=(0, 3))
    frames = shown.split("\r\x1b[K")[1:-1]
    assert re.fullmatch(r"sampling +\d+% [█░]+ ESS ~\d+, [01] s left, \d+ draws", frames[-1])
    assert max(map(len, frames)) < 70
