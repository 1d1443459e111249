"""CmdStan from conda-forge, built and run at its best."""

import argparse
import hashlib
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from common import BENCH, BUILD, CommandError, Cost, Fit, Posterior, measure, run, timed
from jobs import DRAWS, Job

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

    def install(self) -> None:
        if not self.prefix.exists():
            run(["micromamba", "create", "-y", "-p", self.prefix, "-c", "conda-forge", PACKAGE])

    def stanc(self) -> Path:
        return self.prefix / "bin/cmdstan/bin/stanc"

    def compiler(self) -> Path:
        (compiler,) = (self.prefix / "bin").glob("*-conda-linux-gnu-g++")
        return compiler

    def build(self, posterior: Posterior, again: bool = False) -> Path:
        sources = [source.read_text() for source in MAIN_SOURCES]
        folder = self.store / digest(str(self.prefix), *SETTINGS, *sources)
        program = folder / f"model_{digest(posterior.model.read_text())}"
        if program.exists() and not again:
            return program
        self.install()
        folder.mkdir(parents=True, exist_ok=True)
        for source in MAIN_SOURCES:
            if not (folder / source.name).exists():  # A newer date would rebuild it.
                shutil.copy(source, folder)
        program.with_suffix(".stan").unlink(missing_ok=True)
        shutil.copyfile(posterior.model, program.with_suffix(".stan"))
        compiler = self.compiler()
        main = f"CMDSTAN_MAIN={folder / MAIN_SOURCES[0].name}"
        make = ["make", "-C", str(self.prefix / "bin/cmdstan"), f"CXX={compiler}", main, *SETTINGS]
        path = {"PATH": f"{self.prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        try:
            check_optimised(run([*make, program], env=path).stdout)
        except CommandError:
            program.unlink(missing_ok=True)
            raise
        return program

    def build_cost(self, posterior: Posterior) -> Cost:
        """Of the model alone: the main program and the precompiled header are made first."""
        self.build(posterior)
        return measure(lambda: self.build(posterior, again=True))[1]

    def gradient_seconds(self, posterior: Posterior) -> float:
        command = [self.build(posterior), "time-gradient", posterior.data]
        return float(run(command, stdin=posterior.typical_points(), env=KEEP_MEMORY).stdout)

    def sample(self, posterior: Posterior, job: Job, metric: str) -> Fit:
        """One chain after another in one process. Only a saved warm-up shows its gradients."""
        with tempfile.TemporaryDirectory() as folder:
            command = [self.build(posterior), "sample", f"num_chains={job.chains}"]
            command += [f"save_warmup={int(job.counted)}", "algorithm=hmc", f"metric={metric}"]
            command += ["random", f"seed={job.seed}", "data", f"file={posterior.data}"]
            command += ["output", f"file={folder}/draws.csv", "refresh=0"]
            with job.limited():
                cost = timed(command, KEEP_MEMORY)
            chains = [
                [line for line in path.read_text().splitlines() if not line.startswith("#")]
                for path in sorted(Path(folder).glob("draws*.csv"))
            ]
        columns = chains[0][0].split(",")
        rows = np.array([np.loadtxt(lines[1:], delimiter=",") for lines in chains])
        info = {"divergences": rows[:, -DRAWS:, columns.index("divergent__")].sum()}
        if job.counted:
            info["gradient_evaluations"] = rows[:, :, columns.index("n_leapfrog__")].sum()
        return Fit(cost, columns, rows[:, -DRAWS:], info)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cmdstan",
        type=Path,
        default=BUILD / "cmdstan",
        help="a conda environment with CmdStan, made by micromamba if absent",
    )
    parser.add_argument(
        "--store", type=Path, default=BUILD / "cmdstan-models", help="keeps CmdStan's builds"
    )


def from_options(options: argparse.Namespace) -> CmdStan:
    return CmdStan(options.cmdstan.resolve(), options.store.resolve())
