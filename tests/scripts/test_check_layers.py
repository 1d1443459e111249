import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TREE = {
    "docs/architecture.md": "## Folders\n| `base` | |\n| `run` | |\n| `cli` | |\n",
    "include/metrolane.h": "int metro_go(void);",
    "src/base/low.h": "",
    "src/base/low.c": "int low(void) { return 1; }",
    "src/run/deep/high.h": "",
    "src/run/high.c": "int low(void); int metro_go(void) { return low(); }",
}

pytestmark = [pytest.mark.unsanitized, pytest.mark.native]


def complaints(*folders):
    command = [sys.executable, ROOT / "scripts/check_layers.py", *folders]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == bool(done.stderr)
    return done.stderr


def plant(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.parametrize(
    ("file", "header", "fault"),
    [
        ("src/run/x.c", '"base/low.h"', ""),
        ("src/base/x.c", "<sys/stat.h>", ""),
        ("src/cli/x.c", '"metrolane.h"', ""),
        ("src/base/x.h", '"run/deep/high.h"', "x.h:2: src/base may not include from src/run"),
        ("src/base/x.c", '"../../src/run/deep/high.h"', "may not include from src/run"),
        ("src/cli/x.c", "<base/low.h>", "src/cli may not include from src/base"),
        ("python/core/x.c", '"../../src/base/low.h"', "python may not include from src/base"),
        ("src/attic/x.c", "<math.h>", "src/attic is not in the table"),
    ],
)
def test_a_folder_includes_only_from_those_above_it(tmp_path, file, header, fault):
    plant(tmp_path, TREE | {file: f"\n#include {header}\n"})
    found = complaints(tmp_path)
    assert fault in found if fault else not found


@pytest.mark.parametrize(
    ("file", "called", "fault"),
    [
        ("src/cli/x.c", "metro_go", ""),
        ("src/cli/x.c", "low", "src/cli may not use low, of src/base"),
        ("python/x.c", "low", "python may not use low"),
        ("src/base/x.c", "metro_go", "src/base may not use metro_go, of src/run"),
        ("src/run/x.c", "idle", "no other file uses idle"),
    ],
)
def test_calls_that_go_round_a_header_and_dead_code_are_seen(tmp_path, file, called, fault):
    code = f"int {called}(void); int main(void) {{ return {called}(); }}"
    files = TREE | {file: code + "int idle(void) { return 0; }" * (called == "idle")}
    plant(tmp_path, files)
    entries = [
        {"directory": str(tmp_path), "file": str(tmp_path / f), "command": f"cc -c {f} -o {f}.o"}
        for f in files
        if f.endswith(".c")
    ]
    for entry in entries:
        subprocess.run(entry["command"].split(), cwd=tmp_path, check=True)
    plant(tmp_path, {"compile_commands.json": json.dumps(entries)})
    found = complaints(tmp_path, tmp_path)
    assert fault in found if fault else not found


def test_this_build_keeps_to_the_table(metrolane):
    if not metrolane.path.with_name("metrolane-mpi").exists():
        pytest.skip("without metrolane-mpi, what only it uses would seem dead")
    assert complaints(ROOT, metrolane.path.parent) == ""
