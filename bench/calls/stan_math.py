"""Stan's library, compiled by stanc and a C++ compiler into a few programs that answer calls."""

import shutil
import subprocess
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from calls.outcome import Arguments, Outcome
from calls.signatures import Signature, Type
from cmdstan import CmdStan, digest
from common import run

SERVER = Path(__file__).with_name("stan_math.hpp")
UNITS = 16
FLAGS = "-std=c++17 -O0 -w -pthread -D_REENTRANT -DBOOST_DISABLE_ASSERTS -DTBB_INTERFACE_NEW"
DATA_ONLY = ("to_int", "quantile", "linspaced_", "hmm_hidden_state_prob")
SHAPES = {"vector": "-1, 1", "row_vector": "1, -1", "matrix": "-1, -1"}


def takes_parameters(signature: Signature) -> bool:
    if signature.is_random or signature.name.startswith(DATA_ONLY):
        return False
    return any(not formal.is_int for formal in signature.formals)


def cpp_type(formal: Type, real: str) -> str:
    text = "int" if formal.is_int else real
    if formal.base in SHAPES:
        text = f"Eigen::Matrix<{text}, {SHAPES[formal.base]}>"
    return "std::vector<" * formal.dims + text + ">" * formal.dims


def function_name(number: int, kernel: Signature) -> str:
    return f"f{number}" + ("_rng" if kernel.is_random else "_jacobian" * kernel.has_jacobian)


def stan_function(number: int, kernel: Signature) -> str:
    names = [f"a{k}" for k in range(len(kernel.formals))]
    qualifier = "" if takes_parameters(kernel) else "data "
    formals = ", ".join(f"{qualifier}{formal} a{k}" for k, formal in enumerate(kernel.formals))
    head = f"{kernel.result} {function_name(number, kernel)}({formals})"
    return f"{head} {{ return {kernel.call(names)}; }}"


def cpp_caller(number: int, kernel: Signature) -> str:
    real = "var" if takes_parameters(kernel) else "double"
    reads = "".join(
        f"auto a{k} = argument<{cpp_type(formal, real)}>({formal.rank}); "
        for k, formal in enumerate(kernel.formals)
    )
    arguments = [f"a{k}" for k in range(len(kernel.formals))]
    arguments += ["rng"] * kernel.is_random + [
        "log_jacobian",
        "unused_target",
    ] * kernel.has_jacobian
    function = function_name(number, kernel) + "<true>" * kernel.has_jacobian
    call = f"unit_namespace::{function}({', '.join([*arguments, 'nullptr'])})"
    return f"[] {{ {reads}answer({call}); }},"


def parse_answer(line: str) -> Outcome:
    if not line.startswith("value"):
        return Outcome(line.removeprefix("error ").strip() or "Stan crashed or ran on")
    numbers, lists = [float(word) for word in line.split()[1:]], []
    while numbers:
        length = int(numbers[0])
        lists.append(np.array(numbers[1 : 1 + length]))
        numbers = numbers[1 + length :]
    dims, values, (log_jacobian,), gradient = lists
    return Outcome("", tuple(map(int, dims)), values, float(log_jacobian), gradient)


class StanMath:
    def __init__(self, cmdstan: CmdStan, kernels: Iterable[Signature]) -> None:
        self.prefix = cmdstan.prefix
        self.stanc = cmdstan.stanc()
        # Clang is the quicker at these templates.
        self.compiler = shutil.which("clang++") or str(cmdstan.compiler())
        recipe = digest(str(self.prefix), self.compiler, FLAGS, SERVER.read_text())
        self.folder = cmdstan.store / f"library_{recipe}"
        self.units: dict[int, list[Signature]] = defaultdict(list)
        self.places: dict[Signature, tuple[int, int]] = {}
        for kernel in kernels:
            unit = zlib.crc32(kernel.name.encode()) % UNITS
            self.places[kernel] = unit, len(self.units[unit])
            self.units[unit].append(kernel)
        self.programs = {
            unit: self.folder / f"unit_{digest(*map(str, kernels))}"
            for unit, kernels in self.units.items()
        }
        # Answers are kept between runs, since some take a second.
        self.folder.mkdir(parents=True, exist_ok=True)
        self.record = (self.folder / "answers.txt").open("a+", buffering=1)
        self.record.seek(0)
        self.answers = dict(line.split("\t", 1) for line in self.record if line.endswith("\n"))
        self.servers: dict[int, subprocess.Popen[str]] = {}

    def compile(self, *words: object) -> None:
        stan = self.prefix / "bin/cmdstan/stan"
        math = stan / "lib/stan_math"
        headers = [stan / "src", math, *math.glob("lib/eigen_*"), *math.glob("lib/boost_*")]
        headers += [*math.glob("lib/sundials_*/include"), *math.glob("lib/sundials_*/src/sundials")]
        includes = [f"-I{folder}" for folder in headers]
        run(
            [
                self.compiler,
                *FLAGS.split(),
                *includes,
                "-idirafter",
                self.prefix / "include",
                *words,
            ]
        )

    def build_unit(self, unit: int) -> None:
        program, kernels = self.programs[unit], list(enumerate(self.units[unit]))
        source, cpp = program.with_suffix(".stan"), program.with_suffix(".cpp")
        functions = "\n".join(stan_function(*each) for each in kernels)
        source.write_text(f"functions {{\n{functions}\n}}\n")
        run([self.stanc, "--name=unit", source, f"--o={cpp}"])
        definitions = cpp.read_text().partition("\nclass unit ")[0]
        callers = "\n".join(cpp_caller(*each) for each in kernels)
        cpp.write_text(
            f"{definitions}\n}}\nusing namespace serve;\n"
            f"void (*const kernels[])() = {{\n{callers}\n}};\nint main() {{ run(kernels); }}\n"
        )
        libraries = [self.prefix / "lib/libtbb.so", f"-Wl,-rpath,{self.prefix / 'lib'}"]
        libraries += ["-Wl,--allow-shlib-undefined", "-s"]
        unfinished = program.with_suffix(".part")
        self.compile("-include", self.folder / SERVER.name, cpp, *libraries, "-o", unfinished)
        unfinished.rename(program)

    def build(self, kernels: Collection[Signature], jobs: int) -> None:
        """The units that hold these, unless they are built already."""
        units = sorted({self.places[kernel][0] for kernel in kernels})
        missing = [unit for unit in units if not self.programs[unit].exists()]
        header = self.folder / SERVER.name
        precompiled = header.with_suffix(".hpp.gch")
        if missing and not precompiled.exists():
            shutil.copy(SERVER, header)
            eager = ["-fpch-instantiate-templates"] if "clang" in self.compiler else []
            self.compile("-x", "c++-header", header, *eager, "-o", precompiled)
        with ThreadPoolExecutor(jobs) as pool:
            list(pool.map(self.build_unit, missing))

    def ask(self, unit: int, request: str) -> str:
        if unit not in self.servers:
            pipe = subprocess.PIPE
            self.servers[unit] = subprocess.Popen(
                [self.programs[unit]], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
            )
        server = self.servers[unit]
        assert server.stdin
        assert server.stdout
        server.stdin.write(request + "\n")
        server.stdin.flush()
        line = server.stdout.readline()
        if not line.endswith("\n"):
            self.servers.pop(unit).communicate()
            line = "\n"
        return line

    def request(self, kernel: Signature, arguments: Arguments) -> tuple[int, str]:
        unit, number = self.places[kernel]
        words = (repr(word) for x in arguments for word in (*x.shape, *x.ravel().tolist()))
        return unit, " ".join([str(number), *words])

    def call(self, kernel: Signature, arguments: Arguments) -> Outcome:
        unit, request = self.request(kernel, arguments)
        key = f"{self.programs[unit].name} {request}"
        if key not in self.answers:
            self.answers[key] = self.ask(unit, request)
            self.record.write(f"{key}\t{self.answers[key]}")
        return parse_answer(self.answers[key])

    def draws(self, kernel: Signature, arguments: Arguments, count: int) -> list[Outcome]:
        request = self.request(kernel, arguments)
        return [parse_answer(self.ask(*request)) for _ in range(count)]

    def close(self) -> None:
        self.record.close()
        while self.servers:
            self.servers.popitem()[1].communicate()
