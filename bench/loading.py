"""loading.py [MEGABYTES [CASE ...]]: time and memory from a data file to a model that is ready."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from common import METROLANE, print_header, print_row, run, weighed

MATRIX = "int N; int K; matrix[N, K] x;"
GROUPED = "int N; int J; array[N] int<lower=1, upper=J> g; vector[N] y;"
RANDOM = np.random.default_rng(1)
ROWS = 2000


class Case(NamedTuple):
    ending: str
    declarations: str
    head: str
    block: Callable[[int], str]  # Of rows, given its number.
    tail: str = ""


def repeated(text: str) -> Callable[[int], str]:
    return lambda _: text


def table(width: int, cell: Callable[[float], str], row: str = "{}\n", delimiter: str = ",") -> str:
    values = RANDOM.normal(size=(max(ROWS * 50 // max(width, 50), 1), width)).tolist()
    return "".join(row.format(delimiter.join(map(cell, numbers))) for numbers in values)


def header(width: int, delimiter: str = ",") -> str:
    return delimiter.join(f"x{k + 1}" for k in range(width)) + "\n"


def digit(x: float) -> str:
    return str(int(x > 0))


def with_comma(x: float) -> str:
    return f"{x:.3f}".replace(".", ",")


def labelled(number: int) -> str:
    rows = range(number * ROWS, (number + 1) * ROWS)
    return "".join(f'"{i}","town {i % 997}",{i % 89}.25\n' for i in rows)


def cases() -> Iterator[tuple[str, Case]]:
    yield "CSV, 17 digits", Case("csv", MATRIX, header(50), repeated(table(50, repr)))
    yield "CSV, 1 digit", Case("csv", MATRIX, header(50), repeated(table(50, digit)))
    yield "CSV, 20,000 columns", Case("csv", MATRIX, header(20000), repeated(table(20000, digit)))
    commas = table(10, with_comma, "{}\r\n", ";")
    yield "CSV, decimal commas", Case("csv", MATRIX, header(10, ";"), repeated(commas))
    quoted = table(10, '"{:.2f}"'.format)
    yield "CSV, all quoted", Case("csv", MATRIX, header(10), repeated(quoted))
    yield "CSV, row names and levels", Case("csv", GROUPED, '"","g","y"\n', labelled)
    letters = table(1, lambda x: "ab"[x > 0] + ",1")
    yield "CSV, one-letter levels", Case("csv", GROUPED, "g,y\n", repeated(letters))
    rows = table(50, repr, "[{}],\n", ", ")
    yield "JSON, 17 digits", Case("json", MATRIX, '{"x": [', repeated(rows), f"{[0] * 50}]}}")
    integers, digits = "int N; array[N] int x;", table(50, digit, "{},")
    yield "JSON, 1 digit", Case("json", integers, '{"x": [', repeated(digits), "0]}")
    pairs = table(2, digit, "[{}],")
    yield "JSON, rows of 2 digits", Case("json", MATRIX, '{"x": [', repeated(pairs), "[0,0]]}")


def write_text(path: Path, case: Case, size: int) -> None:
    with path.open("w", newline="") as file:
        file.write(case.head)
        written = number = 0
        while written < size:
            written += file.write(case.block(number))
            number += 1
        file.write(case.tail)


def write_array(path: Path, size: int, *, by_columns: bool) -> None:
    block = RANDOM.normal(size=(ROWS, 50)).tobytes()
    count = max(size // len(block), 1)
    with path.open("wb") as file:
        shape = {"descr": "<f8", "fortran_order": by_columns, "shape": (count * ROWS, 50)}
        np.lib.format.write_array_header_1_0(file, shape)
        file.writelines([block] * count)


def load(name: str, declarations: str, path: Path) -> None:
    model, points = path.with_name("model.stan"), path.with_name("points.json")
    model.write_text(f"data {{ {declarations} }} parameters {{ real mu; }}")
    points.write_text('{"points": []}')
    run([METROLANE, "check", model])
    data = f"x={path}" if path.suffix == ".npy" else str(path)
    usage = weighed([METROLANE, "logp", model, data, f"--at={points}"])
    memory = usage.peak_bytes / path.stat().st_size
    print_row(name, f"{usage.wall:.2f}", f"{usage.processor:.2f}", f"{memory:.1f}")


def main(megabytes: str = "100", *chosen: str) -> None:
    def is_chosen(name: str) -> bool:
        return not chosen or any(part in name for part in chosen)

    size = int(float(megabytes) * 1e6)
    print_header("File", "Seconds", "Processor seconds", "Peak memory / size")
    with tempfile.TemporaryDirectory() as folder:
        for name, case in cases():
            if is_chosen(name):
                write_text(path := Path(folder, f"data.{case.ending}"), case, size)
                load(name, case.declarations, path)
        for name, by_columns in [("NumPy, by rows", False), ("NumPy, by columns", True)]:
            if is_chosen(name):
                write_array(path := Path(folder, "data.npy"), size, by_columns=by_columns)
                load(name, MATRIX, path)


if __name__ == "__main__":
    main(*sys.argv[1:])
