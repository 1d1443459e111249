"""check_programs.py BUILD TARGET [RUNS]: puts what a campaign has accepted to the C compiler.

The C of every program in the corpus must compile. So many of them are then built and sampled, with
made-up data, which must end in a result or a message."""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

BATCH = 100
ENTRY = re.compile(
    r"^(typedef struct (__attr|\{ char unused)|static model_outcome|__attr|#if IS_IN_OBJECT)", re.M
)
OWN_NAME = re.compile(
    r"\b(model_(?:setup|prepare|write|gradient|density|unconstrain)\w*|(?:passes|inputs)\d+)"
)
DATA_BLOCK = re.compile(r"(?<!transformed )\bdata\s*\{(.*?)\}", re.DOTALL)
DATUM = re.compile(r"(?:array\[(.*?)\])?\s*(\w+)\s*(?:<.*>)?\s*(?:\[(.*)\])?\s*(\w+)\s*$")
LONG_LOOP = re.compile(rb"\bfor \([^{;]*\d{8}")  # On lanes, no time limit stops a counted loop.
SIZE = 3


def emitted(harness: Path, files: list[Path]) -> list[str]:
    env = {**os.environ, "METRO_FUZZ_PRINT": "1"}
    done = subprocess.run([harness, *files], env=env, capture_output=True, text=True, check=True)
    return done.stdout.split("\f")[1:]


def compile_together(prologue: str, entries: list[str]) -> None:
    renamed = (OWN_NAME.sub(rf"\1_of{k}", entry) for k, entry in enumerate(entries))
    Path("batch.c").write_text(prologue + "".join(renamed))
    strict = ["-Werror=incompatible-pointer-types", "-Werror=int-conversion"]
    subprocess.run([os.environ.get("CC", "cc"), "-fsyntax-only", *strict, "batch.c"], check=True)


def compile_all(harness: Path, files: list[Path]) -> int:
    seen: set[int] = set()
    for first in range(0, len(files), BATCH):
        by_prologue: dict[str, list[str]] = {}
        for unit in emitted(harness, files[first : first + BATCH]):
            start = ENTRY.search(unit)
            assert start
            if hash(unit) not in seen:
                seen.add(hash(unit))
                by_prologue.setdefault(unit[: start.start()], []).append(unit[start.start() :])
        for prologue, entries in by_prologue.items():
            compile_together(prologue, entries)
    return len(seen)


def made_up(sizes: list[int], is_integer: bool, pick: random.Random) -> object:
    if sizes:
        return [made_up(sizes[1:], is_integer, pick) for _ in range(sizes[0])]
    return 1 if is_integer else pick.random()


def data_for(source: str, pick: random.Random) -> dict[str, object]:
    block = DATA_BLOCK.search(re.sub("//.*", "", source))
    data = {}
    for line in block[1].split(";") if block else []:
        if found := DATUM.search(line):
            written = ",".join(filter(None, (found[1], found[3]))).replace(" ", "").split(",")
            sizes = [min(int(size), 9) if size.isdecimal() else SIZE for size in written if size]
            is_size = found[2] == "int" and not sizes
            data[found[4]] = SIZE if is_size else made_up(sizes, found[2] == "int", pick)
    return data


def sample(program: Path, target: str, path: Path, pick: random.Random) -> int:
    source = path.read_text(errors="replace").partition("\0")[0]
    Path("data.json").write_text(json.dumps(data_for(source, pick)))
    Path("model.stan").write_text(source)
    model = ["model.stan", "data.json"] if target == "stan" else [f"--log-density={source}"]
    short = ["--warmup", "10", "--draws", "5", "--max-time", "1", "--seed", "1", "--quiet"]
    with tempfile.TemporaryDirectory() as folder:
        command = [str(program), "sample", *model, *short, "-o", folder]
        done = subprocess.run(command, capture_output=True, errors="replace", timeout=300)
    if done.returncode not in (0, 1, 3) or re.search(
        "Sanitizer|runtime error|C compiler", done.stderr
    ):
        sys.exit(f"{path}:\n{done.stderr[-3000:]}")
    return done.returncode


def check(build: Path, target: str, runs: int) -> None:
    """Works in the current folder."""
    harness = build / "tests" / "fuzz" / f"fuzz_{target}"
    files = sorted((build / "fuzz" / target / "corpus").iterdir())
    print(f"{target}: {compile_all(harness, files)} distinct entry points compile", flush=True)
    pick = random.Random(len(files))
    pick.shuffle(files)
    brief = (path for path in files if not LONG_LOOP.search(path.read_bytes()))
    accepted = (path for path in brief if emitted(harness, [path]))
    ends = [
        sample(build / "metrolane", target, path, pick)
        for _, path in zip(range(runs), accepted, strict=False)
    ]
    print(f"{target}: of {len(ends)} programs run, {ends.count(1)} ended in a message", flush=True)


if __name__ == "__main__":
    build_folder = Path(sys.argv[1]).resolve()
    os.environ["METROLANE_CACHE"] = str(build_folder / "cache")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        check(build_folder, sys.argv[2], int(sys.argv[3]) if sys.argv[3:] else 0)
