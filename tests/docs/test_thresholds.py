"""The table of thresholds is that of the code."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_each_threshold_is_listed_with_its_value():
    policy = (ROOT / "src/base/policy.h").read_text().split("==== The verdict")[1]
    defined = re.findall(r"\b([A-Z][A-Z_]+) (?:= )?(\d[\d.e-]*)", policy)
    page = (ROOT / "docs/diagnostics.md").read_text()
    listed = {}
    for names, values in re.findall(r"^\| (`[A-Z_`, ]+`) \| ([^|]+) \|", page, re.MULTILINE):
        listed |= zip(re.findall(r"\w+", names), map(float, values.split(",")), strict=True)
    assert len(listed) > 30
    assert listed == {name: float(value) for name, value in defined}
