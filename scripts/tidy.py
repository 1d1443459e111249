"""tidy.py BUILD FILE...: runs clang-tidy on all processors, once on each file.

A *_simd.c file is in the compile commands once for each level, and is checked at the highest.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Huge pages save the analyser a tenth of its time.
ENVIRONMENT = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", **os.environ}


def is_clean(commands: str, file: str) -> bool:
    command = ["clang-tidy", "--quiet", "-p", commands, file]
    done = subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT, check=False)
    if done.returncode:
        print(done.stdout or done.stderr, end="", flush=True)
    return done.returncode == 0


def main(build: Path, files: list[str]) -> int:
    entries = json.loads((build / "compile_commands.json").read_text())
    last_of_each = {entry["file"]: entry for entry in entries}
    with tempfile.TemporaryDirectory() as commands, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(commands, "compile_commands.json").write_text(json.dumps([*last_of_each.values()]))
        results = list(pool.map(lambda file: is_clean(commands, file), files))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
