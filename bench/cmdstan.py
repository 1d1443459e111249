"""CmdStan from conda-forge, built and run at its best."""

import hashlib
import json
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from common import BENCH, CommandError, Fit, Posterior, Yield, run, timed, yield_of

PACKAGE = "cmdstan=2.39"
# These replace conda's own settings, which put -O2 after -O3 and ask for -march=nocona.
SETTINGS = [
    "O=3",
    "CXXFLAGS=-march=native",
    "CPPFLAGS=-DNDEBUG",
    "STANCFLAGS=--O1",
    "STAN_NO_RANGE_CHECKS=true",
]
# Otherwise glibc hands large temporaries back to the kernel after every gradient.
KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(1 << 30), "MALLOC_MMAP_THRESHOLD_": str(32 << 20)}
MAIN_SOURCES = [BENCH / "cmdstan_main.cpp", BENCH / "stopwatch.h"]


def digest(*pieces: str) -> str:
    return hashlib.sha256("\0".join(pieces).encode()).hexdigest()[:12]


def check_optimised(log: str) -> None:
    """The last -O and -march of a command are the ones that count."""
    commands = [line.split() for line in log.splitlines() if " -c " in line]
    if not commands:
        raise CommandError(f"CmdStan's makefile compiled nothing:\n{log}")
    for words in commands:
        for prefix, wanted in (("-O", "-O3"), ("-march", "-march=native")):
            if [word for word in words if word.startswith(prefix)][-1:] != [wanted]:
                raise CommandError(f"CmdStan was not built with {wanted}: {' '.join(words)}")


@dataclass(frozen=True)
class CmdStan:
    prefix: Path  # The conda environment.
    store: Path  # Builds are kept here between runs.
    reuse: bool = False  # Whether sampling results that are kept there stand in for new ones.

    def build(self, posterior: Posterior) -> Path:
        sources = [source.read_text() for source in MAIN_SOURCES]
        folder = self.store / digest(str(self.prefix), *SETTINGS, *sources)
        program = folder / f"model_{digest(posterior.model.read_text())}"
        if program.exists():
            return program
        if not self.prefix.exists():
            run(["micromamba", "create", "-y", "-p", self.prefix, "-c", "conda-forge", PACKAGE])
        folder.mkdir(parents=True, exist_ok=True)
        for source in MAIN_SOURCES:
            shutil.copy2(source, folder)
        shutil.copy(posterior.model, program.with_suffix(".stan"))
        (compiler,) = (self.prefix / "bin").glob("*-conda-linux-gnu-g++")
        main = f"CMDSTAN_MAIN={folder / MAIN_SOURCES[0].name}"
        make = ["make", "-C", str(self.prefix / "bin/cmdstan"), f"CXX={compiler}", main, *SETTINGS]
        path = {"PATH": f"{self.prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        try:
            check_optimised(run([*make, program], env=path).stdout)
        except CommandError:
            program.unlink(missing_ok=True)
            raise
        return program

    def gradient_seconds(self, posterior: Posterior) -> float:
        command = [self.build(posterior), "time-gradient", posterior.data]
        return float(run(command, stdin=posterior.typical_points(), env=KEEP_MEMORY).stdout)

    def sample(self, posterior: Posterior, seed: int) -> Fit:
        """The default 4 x (1000 + 1000), one chain after another in one process."""
        with tempfile.TemporaryDirectory() as folder:
            command = [self.build(posterior), "sample", "num_chains=4", "random", f"seed={seed}"]
            command += ["data", f"file={posterior.data}"]
            command += ["output", f"file={folder}/draws.csv", "refresh=0"]
            seconds = timed(command, KEEP_MEMORY)
            chains = [
                [line for line in path.read_text().splitlines() if not line.startswith("#")]
                for path in sorted(Path(folder).glob("draws_*.csv"))
            ]
        draws = np.array([np.loadtxt(lines[1:], delimiter=",") for lines in chains])
        return Fit(seconds, chains[0][0].split(","), draws)

    def sampling_yield(self, posterior: Posterior, seed: int) -> Yield:
        record = Path(f"{self.build(posterior)}_{digest(posterior.data.read_text())}_{seed}.json")
        if not (self.reuse and record.exists()):
            record.write_text(json.dumps(yield_of(self.sample(posterior, seed), posterior)))
        return Yield(*json.loads(record.read_text()))
