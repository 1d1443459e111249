import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("METROLANE", ROOT / "build" / "metrolane")).resolve()

# A shell starts background jobs with Ctrl-C ignored, and some tests wait for one.
signal.signal(signal.SIGINT, signal.default_int_handler)

# With a flat prior and a known sd of 2, mu is N(mean(y), 4 / N) = N(2.5, 1).
MEAN_MODEL = """
data { int<lower=1> N; vector[N] y; }
parameters { real mu; }
model { y ~ normal(mu, 2); }
generated quantities { real twice = 2 * mu; int size = N; }
"""


class Run:
    """A run folder, read with nothing but NumPy and json."""

    def __init__(self, folder):
        self.record = json.loads(Path(folder, "run.json").read_text())
        self.draws = np.load(Path(folder, "draws.npy"))

    def __getitem__(self, column):
        return self.draws[:, :, self.record["columns"].index(column)]


class Program:
    def start(self, *words, **options):
        # What `make sanitize` preloads for Python would clash with the program's own copy.
        env = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": env, **options}
        return subprocess.Popen([self.path, *map(str, words)], text=True, **options)

    def finish(self, process, status):
        try:
            out, err = process.communicate(timeout=120)
        finally:
            process.kill()
        assert process.returncode in np.atleast_1d(status), f"{out}\n{err}"
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def __call__(self, *words, status=0, **options):
        return self.finish(self.start(*words, **options), status)

    def sample(self, *words, output="run", status=0):
        self("sample", "--seed", 1, "-o", output, *words, status=status)
        return Run(output)

    load = Run
    path = PROGRAM


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return Path(os.environ.get("METROLANE_CACHE") or tmp_path_factory.mktemp("cache")).resolve()


@pytest.fixture
def metrolane(tmp_path, monkeypatch, cache):
    """Runs the program in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("METROLANE_CACHE", str(cache))
    return Program()


@pytest.fixture
def counts_model(metrolane):
    """A centred hierarchy with Poisson outcomes, whose effects are rescaled with a stand-in."""
    Path("counts.stan").write_text("""
        parameters { real mu; real<lower=0> tau; vector[6] theta; }
        model {
          mu ~ normal(0, 3);
          tau ~ normal(0, 1);
          theta ~ normal(mu, tau);
          {3, 0, 7, 4, 2, 5} ~ poisson_log(theta);
        }
    """)
    return ["counts.stan"]


@pytest.fixture
def mean_model(metrolane):
    Path("my models").mkdir()
    model, data = Path("my models/the mean.stan"), Path("my models/it's $data.json")
    model.write_text(MEAN_MODEL)
    data.write_text('{"N": 4, "y": [1, 2, 3.0, 4], "comment": "unused"}')
    return model, data


@pytest.fixture
def assert_mean():
    """Within five standard errors, which come from the means of eight batches in each chain."""

    def check(values, truth):
        batches = np.concatenate([part.mean(axis=0) for part in np.array_split(values, 8)])
        error = batches.std(ddof=1) / np.sqrt(batches.size)
        assert abs(values.mean() - truth) < 5 * error
        assert error < 0.1 * values.std()

    return check
