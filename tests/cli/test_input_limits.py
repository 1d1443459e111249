"""The rows of docs/limits.md on files, options and memory. Each is refused under a cap on memory,
and with a cap on processor time that anything but a prompt refusal would pass."""

import json
import os
import resource
from pathlib import Path

import numpy as np
import pytest

# The sanitizers reserve terabytes of addresses, and an emulator ignores the cap.
pytestmark = [pytest.mark.unsanitized, pytest.mark.native]

MODEL = """data { int N; int D; vector[N] y; } parameters { vector[D] x; }
model { x ~ std_normal(); }"""
SAMPLE = "sample m.stan --set D=2"
SMALL = f"{SAMPLE} --set y=[]"
WIDE = "sample m.stan --set y=[] --set D="


def cap_resources():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (2, 2))


def write_npy(path, shape):
    with path.open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)


def write_folder(path, shape):
    path.mkdir()
    write_npy(path / "draws.npy", shape)
    record = {"format": 1, "status": "converged", "chains": shape[1], "columns": ["x"]}
    (path / "run.json").write_text(json.dumps(record))


def write_holes(path, size):
    with path.open("wb") as file:
        file.truncate(size)


INPUTS = {
    "huge.csv": lambda path: write_holes(path, 2**33 + 1),
    "large.csv": lambda path: write_holes(path, 2**32),
    "deep.json": lambda path: path.write_text('{"y": ' + "[" * 10**6),
    "thirteen.json": lambda path: path.write_text("[" * 13 + "]" * 13),
    "many.json": lambda path: path.write_text(json.dumps(dict.fromkeys(range(10001), 1))),
    "wide.csv": lambda path: path.write_text("a," * 10**6 + "y\n"),
    "chains.csv": lambda path: path.write_text(
        "chain,x\n" + "".join(f"{c},0.5\n" for c in range(10001))
    ),
    "claims.npy": lambda path: write_npy(path, (2**40,)),
    "wraps.npy": lambda path: write_npy(path, (2**32, 2**32)),
    "hollow.npy": lambda path: write_npy(path, (2**40, 0)),
    "pipe.npy": os.mkfifo,
    "long": lambda path: write_folder(path, (2**40, 1, 1)),
    "broad": lambda path: write_folder(path, (0, 2**60, 1)),
}

REFUSALS = {
    f"{SAMPLE} huge.csv": "over the limit of 8589934592 bytes",
    f"{SAMPLE} large.csv": "out of memory for reading 'large.csv'",
    f"{SAMPLE} /dev/zero": "not UTF-8 text",
    f"{SAMPLE} .": "Is a directory",
    f"{SAMPLE} deep.json": "nested more than 100 deep",
    f"{SAMPLE} y=thirteen.json": "more than 12 dimensions",
    f"{SAMPLE} many.json": "limit of 10000 variables",
    f"{SAMPLE} wide.csv": "from 1 to 1000000 columns",
    f"{SAMPLE} y=claims.npy": "shorter than its header says",
    f"{SAMPLE} y=wraps.npy": "shorter than its header says",
    f"{SAMPLE} y=hollow.npy": "'N'",
    f"{SAMPLE} y=pipe.npy": "is not a file",
    f"{SMALL} --init /dev/zero": "not UTF-8 text",
    f"{SMALL} --chains 65537": "at most 65536",
    f"{SMALL} --ess 2e9": "at most 1e9",
    f"{SMALL} --warmup 1e15": "1e15",
    f"{SMALL} --draws 1e8 --thin 1e8": "draws times thin",
    f"{SMALL} --sampler hmc --leapfrog 100001": "at most 100000 leapfrog steps",
    f"{WIDE}5001 --precondition dense": "5000",
    f"{WIDE}501 --sampler mmala": "500",
    f"{WIDE}50000001": "over the limit of 50000000",
    f"{WIDE}10000 --chains 65536": "65536 chains in 10000 dimensions need more than the 1.1 GB",
    "summary /dev/zero": "not UTF-8 text",
    "summary chains.csv": "limit of 10000 chains",
    "summary long": "shorter than its header says",
    "report broad": '"chains" is over 65536',
}


@pytest.mark.parametrize("command", REFUSALS)
def test_refused_at_once(metrolane, command):
    Path("m.stan").write_text(MODEL)
    metrolane("check", "m.stan")  # The compiler runs without the caps.
    words = command.split()
    for name in {word.removeprefix("y=") for word in words} & INPUTS.keys():
        INPUTS[name](Path(name))
    assert REFUSALS[command] in metrolane(*words, status=(1, 2), preexec_fn=cap_resources).stderr
    assert not Path("m-run").exists()


def test_a_model_that_outgrows_memory_is_an_error(metrolane):
    Path("m.stan").write_text("""data { int N; } parameters { real x; }
        model { vector[N] v = rep_vector(x, N); target += sort_asc(v)[1]; }""")
    Path("at.json").write_text('{"points": [{"unconstrained": [1]}]}')
    metrolane("logp", "m.stan", "--at=at.json", "--set=N=2")
    done = metrolane(
        "logp", "m.stan", "--at=at.json", "--set=N=1e9", status=1, preexec_fn=cap_resources
    )
    assert "memory" in done.stderr


def test_more_threads_than_are_used_change_nothing(metrolane, mean_model):
    many = metrolane.sample(*mean_model, "--threads", "1e14", output="many")
    assert np.array_equal(many.draws, metrolane.sample(*mean_model, "--threads", 1).draws)
