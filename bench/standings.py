"""The comparison's tables and plot."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from statistics import geometric_mean, median

from common import Posterior, figure, print_header, print_row
from jobs import CHAINS
from records import BUILD_STEP, DEFAULT, OURS, OURS_AVX2, OURS_COLD, SCOUTING, Record, Records


@dataclass(frozen=True)
class Side:
    """One tool on one posterior: medians over the runs that passed, or NaN if none did."""

    tool: str
    seconds: float
    rate: float  # Effective draws per second.
    gradients_per_draw: float
    lone: bool  # Whether one chain stood for the four.

    @property
    def label(self) -> str:
        return self.tool + "¹" * self.lone


def middle(values: Iterable[float]) -> float:
    return median(list(values) or [math.nan])


def side_of(tool: str, saved: Iterable[Record], clock: str) -> Side:
    """Until a peer has raced, its scouting run stands in. That run alone counts its gradients."""
    runs = [one for one in saved if one.tool == tool]
    raced = [one for one in runs if one.seed != SCOUTING] or runs
    passed = [one for one in raced if not one.fault]
    if raced and raced[0].seed == SCOUTING:
        clock = "processor"
    per_chain = middle(one.gradients / one.chains for one in runs if one.gradients)
    return Side(
        tool,
        middle(getattr(one, clock) for one in passed),
        middle(one.ess / getattr(one, clock) for one in passed),
        middle((one.gradients or per_chain * one.chains) / one.ess for one in passed if one.ess),
        any(one.chains == 1 for one in passed),
    )


@dataclass(frozen=True)
class Standing:
    posterior: Posterior
    default: Side
    best: Side
    ours: Side
    avx2: Side
    cold_ratio: float  # From source to answer.
    cold_seconds: float
    faults: list[Record]

    @property
    def over_default(self) -> float:
        return self.ours.rate / self.default.rate

    @property
    def over_best(self) -> float:
        return self.ours.rate / self.best.rate

    @property
    def fewer_gradients(self) -> float:
        return self.default.gradients_per_draw / self.ours.gradients_per_draw


def standing_of(posterior: Posterior, records: Records, clock: str) -> Standing:
    saved = list(records.of(posterior).values())
    default, ours, cold, build = (
        side_of(tool, saved, clock) for tool in (DEFAULT, OURS, OURS_COLD, BUILD_STEP)
    )
    rivals = [side_of(one.tool, saved, clock) for one in records.scouted(posterior)]
    best = next((side for side in rivals if side.rate > 0), default)
    native = any(one.tool == OURS and one.simd == "avx2" for one in saved)
    return Standing(
        posterior,
        default,
        default if default.rate > best.rate else best,
        ours,
        ours if native else side_of(OURS_AVX2, saved, clock),
        (build.seconds + default.seconds * (CHAINS if default.lone else 1)) / cold.seconds,
        cold.seconds,
        [one for one in saved if one.fault and one.tool != OURS_COLD],
    )


def cell(value: float) -> str:
    return figure(value) if math.isfinite(value) else "-"


def over(
    standings: list[Standing],
    ratio: Callable[[Standing], float],
    statistic: Callable[[list[float]], float] = geometric_mean,
) -> str:
    known = [value for value in map(ratio, standings) if math.isfinite(value)]
    return cell(statistic(known)) if known else "-"


SUMMARY: dict[str, Callable[[list[Standing]], str]] = {
    "ESS/s over CmdStan's default, geometric mean": lambda rows: over(
        rows, lambda s: s.over_default
    ),
    "ESS/s over CmdStan's default, least": lambda rows: over(rows, lambda s: s.over_default, min),
    "ESS/s over the best peer, geometric mean": lambda rows: over(rows, lambda s: s.over_best),
    "ESS/s over the best peer, least": lambda rows: over(rows, lambda s: s.over_best, min),
    "With AVX2, over CmdStan's default, geometric mean": lambda rows: over(
        rows, lambda s: s.avx2.rate / s.default.rate
    ),
    "Gain over CmdStan in time per gradient, geometric mean": lambda rows: over(
        rows, lambda s: s.over_default / s.fewer_gradients
    ),
    "Gain in gradients per effective draw, geometric mean": lambda rows: over(
        rows, lambda s: s.fewer_gradients
    ),
    "Source to answer, over CmdStan, median": lambda rows: over(
        rows, lambda s: s.cold_ratio, median
    ),
    "Runs of ours that failed": lambda rows: str(
        sum(run.tool == OURS for one in rows for run in one.faults)
    ),
}


def print_summary(sets: dict[str, list[Standing]]) -> None:
    print_header("Figure", *(f"{name} ({len(rows)})" for name, rows in sets.items()))
    for title, summarise in SUMMARY.items():
        print_row(title, *map(summarise, sets.values()))


def print_rates(standings: list[Standing]) -> None:
    print_header(
        "Posterior",
        "CmdStan, ESS/s",
        "Best peer",
        "ESS/s",
        "metrolane, ms",
        "ESS/s",
        "Over CmdStan",
        "Over the best",
    )
    for one in standings:
        ours = 1e3 * one.ours.seconds, one.ours.rate, one.over_default, one.over_best
        theirs = (
            cell(one.default.rate) + "¹" * one.default.lone,
            one.best.label,
            cell(one.best.rate),
        )
        print_row(one.posterior.name, *theirs, *map(cell, ours))


def print_split(standings: list[Standing]) -> None:
    print_header(
        "Posterior",
        "CmdStan, µs",
        "metrolane, µs",
        "Gain",
        "CmdStan, gradients",
        "metrolane, gradients",
        "Gain",
        "Empty cache, ms",
        "Over CmdStan",
    )
    for one in standings:
        counts = one.default.gradients_per_draw, one.ours.gradients_per_draw
        costs = 1e6 / one.default.rate / counts[0], 1e6 / one.ours.rate / counts[1]
        cells = *costs, costs[0] / costs[1], *counts, one.fewer_gradients
        print_row(one.posterior.name, *map(cell, (*cells, 1e3 * one.cold_seconds, one.cold_ratio)))


def print_faults(standings: list[Standing]) -> None:
    print_header("Posterior", "Runs left out")
    for one in standings:
        if faults := [f"{run.tool}, seed {run.seed}: {run.fault}" for run in one.faults]:
            print_row(one.posterior.name, "; ".join(" ".join(text.split()) for text in faults))


def plot(sets: dict[str, list[Standing]], path: Path) -> None:
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "comparison", "font.size": 9})
    sizes = [len(rows) for rows in sets.values()]
    canvas, panels = plt.subplots(
        len(sets),
        sharex=True,
        squeeze=False,
        height_ratios=sizes,
        figsize=(8, 1.6 + 0.2 * sum(sizes)),
        layout="constrained",
    )
    for panel, (name, rows) in zip(panels.flat, sets.items(), strict=True):
        names = [one.posterior.name for one in rows]
        panel.semilogx([one.over_best for one in rows], names, "o", label="the best peer")
        panel.semilogx(
            [one.over_default for one in rows], names, "s", mfc="none", label="CmdStan's default"
        )
        panel.axvline(1, color="gray")
        panel.grid(alpha=0.3)
        panel.set_title(name, loc="left")
    panels[-1, 0].set_xlabel("metrolane's effective draws per second, as a multiple of theirs")
    panels[-1, 0].xaxis.set_major_formatter("{x:,g}")
    canvas.legend(
        *panels[0, 0].get_legend_handles_labels(), loc="outside upper right", ncols=2, frameon=False
    )
    canvas.savefig(path, metadata={"Date": None})


def report(posteriors: list[Posterior], records: Records, clock: str, svg: Path | None) -> None:
    """Each folder of posteriors is a set. Within it, the worst ratio to the best peer is first."""
    sets = {
        folder.name: sorted(
            (standing_of(one, records, clock) for one in group), key=lambda s: s.over_best
        )
        for folder, group in groupby(posteriors, lambda one: one.folder.parent)
    }
    print_summary(sets)
    for table in (print_rates, print_split, print_faults):
        table([one for rows in sets.values() for one in rows])
    if svg:
        plot(sets, svg)
