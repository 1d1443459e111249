"""Kills runs at random moments, resumes them, and compares their folders with unbroken runs'."""

import argparse
import contextlib
import json
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

FILES = {
    "prior.stan": "real prior(real x) { return normal_lpdf(x | 0, 5); }",
    "schools.stan": """
        functions {
        #include prior.stan
        }
        data { int J; vector[J] y, s; }
        transformed data { real noise = normal_rng(0, 0.1); }
        parameters { real mu; real<lower=0> tau; vector[J] z; }
        model {
          target += prior(mu) + prior(tau);
          z ~ std_normal();
          y ~ normal(mu + noise + tau * z, s);
        }
        generated quantities { real next = normal_rng(mu, tau); }""",
    "schools.json": '{"J": 5, "y": [21, 4, -6, 9, 1], "s": [14, 9, 17, 10, 8]}',
    "ring.c": """
        #include <metrolane.h>
        static double log_density(const double *x, void *user) {
            double r = x[0] * x[0] + x[1] * x[1] - 1;
            return -r * r;
        }
        metro_status metro_define_target(const metro_data *data, metro_callbacks *c,
                                         metro_error *error) {
            *c = (metro_callbacks){.dim = 2, .log_density = log_density, .thread_safe = true};
            return METRO_OK;
        }""",
}
SCHOOLS = ["schools.stan", "schools.json"]
RUNS = [
    [*SCHOOLS, "--warmup", 40000, "--draws", 500, "--thin", 80],
    [*SCHOOLS, "--ess", 300000, "--keep", "mu,next"],
    [*SCHOOLS, "--sampler", "nuts", "--chains", 11, "--warmup", 8000, "--draws", 8000],
    ["--density", "x * exp(-x)", "--bound", "x=0:inf", "--sampler", "mala", "--ess", 4000000],
    ["ring.c", "--sampler", "componentwise", "--warmup", 500000, "--draws", 500, "--thin", 1000],
]
COMPARED = ["draws.npy", "run.json", "summary.csv"]


def run_for(command: list[str], seconds: float | None, sign: int = signal.SIGKILL) -> bool:
    """Whether the command was cut short."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            process.send_signal(sign)
        complaints = process.communicate()[1].decode()
    if process.returncode not in (0, 3, 130, -sign):
        sys.exit(f"{' '.join(command)} ended with {process.returncode}:\n{complaints}")
    return process.returncode not in (0, 3)


def moment_of(folder: Path) -> str:
    """Also checks that what a kill has left can be read."""
    if not folder.exists():
        return "before the folder"
    json.loads((folder / "run.json").read_text())
    if not (folder / "checkpoint.bin").exists():
        return "before a checkpoint"
    return "in sampling" if len(np.load(folder / "draws.npy")) else "in warm-up"


def campaign(program: str, words: list[str], kills: int, chooser: random.Random) -> Counter[str]:
    """A run is killed up to eight times, so kills of `resume` are among them."""
    whole, broken = Path("whole"), Path("broken")
    sample = [program, "sample", *words, "--seed", "1", "-q", "-o"]
    resume = [program, "resume", "-q", str(broken)]
    run_for([*sample, "builds", "--max-time", "0.01"], None)
    started = time.monotonic()
    run_for([*sample, str(whole)], None)
    seconds = time.monotonic() - started
    moments: Counter[str] = Counter()
    while moments.total() < kills:
        for _ in range(min(8, kills - moments.total())):
            command = resume if broken.exists() else [*sample, str(broken)]
            if not run_for(command, 0.6 * seconds * chooser.random()):
                break
            moments[moment_of(broken)] += 1
        run_for(resume if broken.exists() else [*sample, str(broken)], None)
        for name in COMPARED:
            if (whole / name).read_bytes() != (broken / name).read_bytes():
                sys.exit(f"{' '.join(words)}: {name} differs from that of the unbroken run")
        shutil.rmtree(broken)
    shutil.rmtree(whole)
    shutil.rmtree("builds")
    return moments


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--runs", type=int, default=len(RUNS), help="how many kinds of run")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    program, chooser = str(options.program.resolve()), random.Random(options.seed)
    moments: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as place, contextlib.chdir(place):
        for name, contents in FILES.items():
            Path(name).write_text(contents)
        for number, words in enumerate(RUNS[: options.runs]):
            share = len(range(number, options.kills, options.runs))
            if share:
                moments += campaign(program, list(map(str, words)), share, chooser)
    print(f"{moments.total()} kills, all resumed to the same bytes:", dict(moments))


if __name__ == "__main__":
    main()
