"""The formulas of the tests, and a call of each function of the library that takes numbers."""

import re
from collections.abc import Iterator
from pathlib import Path

import check_programs
import seeds_stan

FLAGS = ["-max_len=300", "-mutate_depth=3", "-len_control=0", "-entropic=0"]
WORDS = ["**", "pi", "e", "ln(", "max(x,y)", "<x<", "<=", "?", ":", "||", "!", "3000000000", "__"]


def seeds(program: Path) -> Iterator[bytes]:
    written = seeds_stan.c_strings(seeds_stan.ROOT / "tests" / "formula" / "test_formula.c")
    calls = seeds_stan.library_calls().values()
    plain = [call for call in calls if not re.search(r"\b[Mf]\b|_rng|_lc?cdf|_jacobian", call)]
    for name, value in {"N": "2", "a": "x", "v": "[x, y]'"}.items():
        plain = [re.sub(rf"\b{name}\b", value, call) for call in plain]
    return (text.encode() for text in (*written, *plain))


def afterwards(build: Path) -> None:
    check_programs.check(build, "formula", runs=20)
