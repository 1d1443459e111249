import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/check_layers.py"


@pytest.mark.parametrize(
    ("folder", "header", "fault"),
    [
        ("lanes", '"base/error.h"', ""),
        ("base", "<sys/stat.h>", ""),
        ("base", '"lanes/lanes.h"', "x.c:2: base may not include from lanes"),
        ("run", '"../stan/parse.h"', "run may not include from stan"),
        ("cli", '"base/error.h"', "cli may not include from base"),
        ("attic", "<math.h>", "'attic' is not among the layers"),
    ],
)
def test_a_folder_uses_only_those_before_it(tmp_path, folder, header, fault):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "x.c").write_text(f"\n#include {header}\n")
    command = [sys.executable, SCRIPT, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == bool(fault)
    assert fault in done.stderr
