"""The table of findings is that of the code."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_each_kind_is_listed_once_and_notes_are_marked():
    header = (ROOT / "src/diagnose/findings.h").read_text()
    defined = [
        (name, role == "NOTE") for name, role in re.findall(r"X\(\w+, (\w+), (\w+)\)", header)
    ]
    section = (ROOT / "docs/diagnostics.md").read_text().split("### Findings")[1].split("\n#")[0]
    cells = " ".join(re.findall(r"^\| (`[^|]+)\|", section, re.MULTILINE))
    listed = [(name, bool(mark)) for name, mark in re.findall(r"`(\w+)`(\\\*)?", cells)]
    assert len(listed) > 40
    assert sorted(listed) == sorted(defined)
