"""Times metrolane-mpi on one and two ranks, with slow likelihoods, and measures its traffic."""

import argparse
import contextlib
import json
import re
import shutil
import tempfile
from pathlib import Path

from common import print_header, print_row, run

# Each integrates a pendulum in 100,000 steps, of which no two can overlap.
MODELS = {
    "slow.c": """
        #include <math.h>
        #include <metrolane.h>
        static double log_density(const double *p, void *user) {
            double x = p[0], v = p[1];
            for (int n = 0; n < 100000; n++)
                x += 1e-5 * (v -= 1e-5 * sin(x));
            return -(x * x + v * v) / 2;
        }
        metro_status metro_define_target(const metro_data *data, metro_callbacks *c,
                                         metro_error *error) {
            *c = (metro_callbacks){.dim = 2, .log_density = log_density};
            return METRO_OK;
        }""",
    "slow.stan": """
        parameters { real x0, v0; }
        model {
          real x = x0, v = v0;
          for (n in 1:100000) { v -= 1e-5 * sin(x); x += 1e-5 * v; }
          target += -(x^2 + v^2) / 2;
        }""",
}
OPTIONS = ["--sampler", "metropolis", "--seed", "1", "--threads", "1", "--warmup", "40"]
MONITOR = ["--mca", "pml_monitoring_enable", "1", "--mca", "pml_monitoring_enable_output", "1"]


def sample(program: Path, ranks: int, model: str, draws: int, *flags: str) -> str:
    shutil.rmtree("run", ignore_errors=True)
    mpirun = ["mpirun", "--allow-run-as-root", "--mca", "btl", "self,vader", *flags]
    words = [program, "sample", model, *OPTIONS, "--draws", draws, "-o", "run"]
    return run([*mpirun, "-n", ranks, *words], statuses=(0, 3)).stdout


def seconds(output: str) -> float:
    """As the program reports them, so without the start of MPI itself."""
    (found,) = re.findall(r"after ([0-9.]+) s\.", output)
    return float(found)


def traffic(program: Path, draws: int) -> tuple[int, int]:
    """Bytes and messages in both directions, as Open MPI counts them."""
    output = sample(program, 2, "slow.c", draws, *MONITOR)
    counts = re.findall(r"(?m)^E\t\d\t\d\t(\d+) bytes\t(\d+) msgs", output)
    return sum(int(size) for size, _ in counts), sum(int(messages) for _, messages in counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="metrolane-mpi")
    parser.add_argument("--draws", type=int, default=300)
    options = parser.parse_args()
    program = options.program.resolve()
    with tempfile.TemporaryDirectory() as place, contextlib.chdir(place):
        print_header("Model", "ms for a point", "1 rank, s", "2 ranks, s", "Gain")
        for name, source in MODELS.items():
            Path(name).write_text(source)
            sample(program, 2, name, 1)
            one, two = (seconds(sample(program, ranks, name, options.draws)) for ranks in (1, 2))
            points = json.loads(Path("run/run.json").read_text())["density_evaluations"]
            print_row(name, f"{1e3 * one / points:.2f}", one, two, f"{one / two:.2f}")
        (size, sent), (more, later) = traffic(program, 10), traffic(program, 20)
        print(f"\nAn iteration: {(more - size) / 10} bytes in {(later - sent) / 10} messages")


if __name__ == "__main__":
    main()
