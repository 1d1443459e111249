"""Seeds for fuzz_runs.c: each file and record of the sound folders that it makes."""

import itertools
import json
import math
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

from campaign import harness
from seeds_data import npy

USES = 5
SEPARATOR = b"\x1e" * 4
LONGEST = 4096

FLAGS = [f"-max_len={LONGEST}", "-len_control=0"]
TOKENS = r"""null true -1 1e308 18446744073709551615 "running" "converged" "approximate" [] {}
"NaN" "\u0000" "\ud800" </script> <f8 init/x bound/x checksum/ matrix start keep"""
WORDS = [
    SEPARATOR,
    *TOKENS.split(),
    *(struct.pack("<Q", word) for word in (0, 1, 2, 9, 65536, 2**31, 2**61, 2**64 - 1)),
    *(struct.pack("<d", real) for real in (0.5, -1, 1e9, 1e300, 1e-300, math.inf, math.nan)),
]


def records(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = 8
    while at < len(content) - 8:
        name_size, size = struct.unpack_from("<QQ", content, at)
        start = at + 16 + name_size + -name_size % 8
        yield content[at + 16 : at + 15 + name_size], content[start : start + size]
        at = start + size + -size % 8


def changes(path: Path) -> Iterator[bytes]:
    name, content = path.name.encode(), path.read_bytes()
    yield name + b"\0" + content[:LONGEST]
    yield name + b"\0"
    for record, inside in records(content) if path.suffix == ".bin" else []:
        yield name + b":" + record + b"\0" + inside[: 4 if record == b"state" else LONGEST]


def other_shapes() -> Iterator[bytes]:
    """Draws and a record that agree, which single changes seldom make them do."""
    for shape in (0, 2**60, 1), (0, 65536, 1), (1, 1, 1), (9, 1, 3), (4, 17, 2):
        names = ["lp__", "alpha.1", "divergent__"][: shape[2]]
        record = {"format": 1, "status": "running", "chains": shape[1], "columns": names}
        values = b"".join(struct.pack("<d", i * i % 7) for i in range(math.prod(shape)))
        draws = b"draws.npy\0" + npy("<f8", False, shape, values)
        yield b"run.json\0" + json.dumps(record).encode() + SEPARATOR + draws


def seeds(program: Path) -> Iterator[bytes]:
    Path("empty").touch()
    subprocess.run([harness(program.parent, "runs"), "empty"], check=True, capture_output=True)
    for use, change in itertools.product(range(USES), other_shapes()):
        yield bytes([0, use]) + change
    for folder in range(6):  # As another build would find it.
        yield bytes([folder, 3 + folder % 2]) + b"checkpoint.bin:build\0"
    any_use, going_on = itertools.cycle(range(USES)), itertools.cycle([3, 4])
    for folder in sorted(Path("sound").iterdir()):
        yield from (bytes([int(folder.name), use]) for use in range(USES))
        for path in sorted(folder.iterdir()):
            for change in changes(path):
                name = change.split(b"\0")[0]
                is_shown = b":" not in name or b":trail" in name or b":model" in name
                yield bytes([int(folder.name), next(any_use if is_shown else going_on)]) + change
