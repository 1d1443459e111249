"""Estimates and diagnostics."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from metrolane._convert import optional_module

if TYPE_CHECKING:
    import pandas


class Statistics(NamedTuple):
    """One row. What is undefined is NaN, and `caveat` says why."""

    variable: str
    mean: float
    mcse: float
    sd: float
    q5: float
    q50: float
    q95: float
    ess_bulk: float
    ess_tail: float
    rhat: float
    tau: float
    caveat: str


class Summary(Mapping[str, Statistics]):
    """Rows by column name, such as "beta.1". It prints as the command line's table does."""

    def __init__(self, rows: list[Statistics], table: str, verdict: str) -> None:
        self._rows = {row.variable: row for row in rows}
        self._table, self._verdict = table.rstrip(), verdict

    def __getitem__(self, column: str) -> Statistics:
        return self._rows[column]

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def to_pandas(self) -> pandas.DataFrame:
        frame = optional_module("pandas").DataFrame(self.values(), columns=Statistics._fields)
        return frame.set_index("variable")

    def __repr__(self) -> str:
        return f"{self._table}\n\n{self._verdict}".lstrip("\n")

    def _repr_html_(self) -> str:
        lines = [re.split(r"\s{2,}", html.escape(s.strip())) for s in self._table.splitlines()]
        rows = []
        for number, cells in enumerate(lines):
            tag = "td" if number else "th"
            span = f' colspan="{len(lines[0])}"' if len(cells) == 1 else ""
            row = "".join(f"<{tag}>{cell}</{tag}>" for cell in cells[1:])
            rows.append(f'<tr><{tag}{span} style="text-align:left">{cells[0]}</{tag}>{row}</tr>')
        verdict = html.escape(self._verdict).replace("\n", "<br>")
        return f"<table>{''.join(rows)}</table><p>{verdict}</p>"
