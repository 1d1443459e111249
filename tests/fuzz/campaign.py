"""Fuzzes targets one after another, each for so many seconds of processor time.

Target NAME is fuzz_NAME.c. Beside it, seeds_NAME.py has `seeds(program)`, which yields the first
inputs and may run the command line in the current folder, and may have `WORDS`, a dictionary for
the mutator, `FLAGS` for libFuzzer, and `afterwards(build)`, a further check of the corpus. What a
campaign learns and finds stays in BUILD/fuzz/NAME.
"""

import argparse
import hashlib
import importlib
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from types import ModuleType

TARGETS = sorted(path.stem.removeprefix("fuzz_") for path in Path(__file__).parent.glob("fuzz_*.c"))
LIMITS = ["-timeout=10", "-rss_limit_mb=2048", "-print_final_stats=1"]


def recipe(target: str) -> ModuleType:
    return importlib.import_module(f"seeds_{target}")


def harness(build: Path, target: str) -> Path:
    return build / "tests" / "fuzz" / f"fuzz_{target}"


def write_seeds(build: Path, target: str, corpus: Path) -> None:
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in recipe(target).seeds(build / "metrolane"):
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def write_dictionary(target: str, path: Path) -> None:
    words = getattr(recipe(target), "WORDS", [])
    encoded = (word.encode() if isinstance(word, str) else word for word in words)
    path.write_text("".join('"\\x' + word.hex(" ").replace(" ", "\\x") + '"\n' for word in encoded))


def seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fuzz(build: Path, target: str, seconds: float) -> bool:
    """libFuzzer counts the wall clock, so on a busy machine it is started again."""
    home = build / "fuzz" / target
    write_seeds(build, target, home / "corpus")
    write_dictionary(target, home / "words")
    command = [str(harness(build, target)), str(home / "corpus"), f"-artifact_prefix={home}/"]
    command += LIMITS + getattr(recipe(target), "FLAGS", [])
    if (home / "words").stat().st_size:
        command.append(f"-dict={home / 'words'}")
    start = seconds_of_children()
    while (used := seconds_of_children() - start) < seconds:
        if subprocess.call([*command, f"-max_total_time={int(seconds - used) + 1}"]):
            return False
    print(f"{target}: nothing found in {used:.0f} s of processor time", flush=True)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda path: Path(path).resolve())
    parser.add_argument("seconds", type=float)
    parser.add_argument("targets", nargs="+", choices=TARGETS)
    arguments = parser.parse_args()
    os.environ["METROLANE_CACHE"] = str(arguments.build / "cache")
    for target in arguments.targets:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            if not fuzz(arguments.build, target, arguments.seconds):
                sys.exit(f"{target}: the input that failed is in {arguments.build}/fuzz/{target}")
            if afterwards := getattr(recipe(target), "afterwards", None):
                afterwards(arguments.build)


if __name__ == "__main__":
    main()
