"""Runs a page's blocks in order, in the working folder, which is made to look like a checkout.

| Language | What happens |
| sh       | Each command must succeed. A block that starts with #! is one script. |
| console  | The same for each `$ command`, unless `echo $?` is next. Its output is compared. |
| python   | It runs, and shares its names with the page's later blocks. |
| c        | It compiles with no warning. A `main` is run. |
| stan     | `metrolane check` passes it. |
| output   | What the Python or C block before it printed. |
| json     | It parses. |
| text     | It holds no command. |

The blocks that quote the sources are left to test_recipes.py.
"""

import contextlib
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from markdown_pages import COMMAND, ROOT, commands_of
from not_run import stand_in

REGRESSION = """
data { int N; int K; matrix[N, K] X; vector[N] y; }
parameters { real mu; vector[K] beta; }
model { mu ~ std_normal(); beta ~ std_normal(); y ~ normal(mu + X * beta, 1); }
"""

WITH_PROPOSAL = """
#include <metrolane.h>
static double normal(const double *x, void *user) { return -*x * *x / 2; }
static void draw(void *x, metro_random *r, void *user) { *(double *)x += metro_random_normal(r); }
static const metro_proposal walk = {METRO_PROPOSAL_SYMMETRIC, draw};
metro_status metro_define_target(const metro_data *data, metro_callbacks *c, metro_error *error) {
    *c = (metro_callbacks){.dim = 1, .log_density = normal, .proposals = &walk};
    c->proposal_count = 1;
    return METRO_OK;
}
"""

# A run with no seed could fail once in a long while. Slurm's srun starts one rank.
SEEDING = """#!/bin/sh
case "$*" in *--seed*|*--help*) ;; sample*) set -- "$@" --seed 1 ;; esac
exec {} "$@"
"""
LAUNCHER = '#!/bin/sh\nexec "$@"\n'


def write_script(path, text):
    path.write_text(text)
    path.chmod(0o755)


def make_checkout(program):
    """Returns the environment for it."""
    for name in "bench", "docs", "examples", "include", "scripts", "src":
        Path(name).symlink_to(ROOT / name)
    build = Path("build").absolute()
    build.mkdir()
    for library in program.parent.glob("libmetrolane.*"):
        (build / library.name).symlink_to(library)
    for each in program, *program.parent.glob("metrolane-mpi"):
        write_script(build / each.name, SEEDING.format(shlex.quote(str(each))))
    write_script(build / "srun", LAUNCHER)
    return os.environ | {
        "PATH": os.pathsep.join([str(build), str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PYTHONPATH": str(program.parent / "python"),
        "LC_ALL": "C.UTF-8",
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "OMPI_MCA_btl": "self,vader",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_hwloc_base_binding_policy": "none",
    }


def make_readers_files():
    """What the reference pages suppose that their reader has."""
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(20, 3)), rng.normal(size=20)
    Path("model.stan").write_text(REGRESSION)
    Path("model.c").write_text(WITH_PROPOSAL)
    Path("data.json").write_text(json.dumps({"X": x.tolist(), "y": y.tolist()}))
    Path("points.json").write_text('{"points": [{"unconstrained": [0, 1, 2, 3]}]}')
    np.save("x.npy", x)
    np.save("y.npy", y)
    tables = {
        "survey.csv": ("y,age,income", np.c_[y, x[:, :2]]),
        "houses.csv": ("y,x1,x2,x3", np.c_[y, x]),
        "counties.csv": ("uranium", y[:5]),
        "output_1.csv": ("a,b", rng.normal(size=(1000, 2))),
        "output_2.csv": ("a,b", rng.normal(size=(1000, 2))),
    }
    for name, (header, rows) in tables.items():
        np.savetxt(name, rows, delimiter=",", header=header, comments="")


class Runner:
    def __init__(self, program):
        self.environment = make_checkout(program)
        make_readers_files()
        self.names = {"__name__": "__main__"}
        self.printed = None

    def shell(self, command, place, may_fail=False):
        done = subprocess.run(
            ["sh", "-ec", command],
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=300,
            check=False,
        )
        assert may_fail or done.returncode == 0, f"{place}: {command}\n{done.stdout}"
        return done

    def supply_run(self, text):
        """The run folders that a page uses, and does not make."""
        for name in "fit", "model-run":
            is_used = re.search(rf"(resume|summary|report|export) {name}\b|\"{name}[/\"]", text)
            if is_used and f"-o {name}" not in text and not Path(name).exists():
                self.shell(f"metrolane sample model.stan data.json -o {name}", name)

    def run(self, block):
        """Returns the text that the block should have."""
        assert hasattr(self, f"run_{block.language}"), f"{block.place}: name the language"
        if block.file_name:
            Path(block.file_name).write_text(block.text)
        return getattr(self, f"run_{block.language}")(block) or block.text

    def run_sh(self, block):
        if block.text.startswith("#!"):  # A job that is submitted again goes on.
            shutil.rmtree("fit", ignore_errors=True)
            self.shell(block.text + block.text, block.place)
            return
        for line in block.text.replace("\\\n", "").splitlines():
            for command in line.split(" && ") if line.split("#")[0].strip() else []:
                if not stand_in(command):
                    self.shell(command, block.place)

    def run_console(self, block):
        commands, text, status = [command for command, _ in commands_of(block)], "", 0
        for command, following in zip(commands, [*commands[1:], None], strict=True):
            if command == "echo $?":
                output = f"{status}\n"
            else:
                done = self.shell(command, block.place, may_fail=following == "echo $?")
                output, status = done.stdout, done.returncode
            text += f"$ {command}\n{output}"
        return text

    def run_python(self, block):
        if block.file_name:  # A command runs it.
            return
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(block.text, block.place, "exec"), self.names)
        self.printed = printed.getvalue()

    def run_c(self, block):
        Path("block.c").write_text(block.text)
        uses_mpi = "metrolane_mpi.h" in block.text
        flags = "-std=c11 -Wall -Werror -Iinclude block.c"
        if "int main(" not in block.text:
            self.shell(f"cc -fsyntax-only {flags}", block.place)
            return
        libraries = '-Lbuild -lmetrolane -lm -Wl,-rpath,"$PWD/build"'
        self.shell(f"{'mpicc' if uses_mpi else 'cc'} {flags} {libraries}", block.place)
        self.printed = self.shell(
            "mpirun -n 2 ./a.out" if uses_mpi else "./a.out", block.place
        ).stdout

    def run_stan(self, block):
        Path("block.stan").write_text(block.text)
        self.shell("metrolane check block.stan", block.place)

    def run_output(self, block):
        printed, self.printed = self.printed, None
        assert printed, f"{block.place}: nothing was printed before this"
        return printed

    def run_json(self, block):
        json.loads(block.text)

    def run_text(self, block):
        assert not COMMAND.search(block.text), f"{block.place}: this would not be run"


def is_quotation(block):
    """Of the sources, as the recipes of CONTRIBUTING.md and the lines for CMake are."""
    return block.language in ("diff", "cmake") or (block.file_name or "").startswith("src/")


def run_page(blocks, program):
    """Returns the runner, and each block with the text that it should have."""
    runner = Runner(program)
    blocks = [block for block in blocks if not is_quotation(block)]
    runner.supply_run("".join(block.text for block in blocks))
    return runner, [(block, runner.run(block)) for block in blocks]
