"""Finds the best step of Metropolis and MALA on standard normals, and plots it against theory.

As d grows, Metropolis is best at delta^2 ~ 1/d, accepting 0.234 (Roberts, Gelman and Gilks 1997),
and MALA at tau ~ d^(-1/3), accepting 0.574 (Roberts and Rosenthal 1998).
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from common import BENCH, BUILD, Array, build, figure, print_header, print_row, run

DIMS = (10, 30, 100, 300, 1000)
FACTORS = np.geomspace(0.4, 2.5, 11)  # The scales that are tried, around the theory's.


@dataclass(frozen=True)
class Theory:
    """The best scale is constant * d^exponent, and the step is the scale to `step_power`."""

    sampler: str
    title: str
    scale: str
    step_power: float
    constant: float
    exponent: float
    acceptance: float

    def best_scale(self, dim: int) -> float:
        return float(self.constant * dim**self.exponent)


THEORIES = (
    Theory("metropolis", "Metropolis", "δ²", 0.5, 2.381**2, -1, 0.234),
    Theory("mala", "MALA", "τ", 1, 1.650**2 / 2, -1 / 3, 0.574),
)


@dataclass(frozen=True)
class Sweep:
    acceptances: Array
    jumps: Array
    best_scale: float
    best_acceptance: float


def measure(theory: Theory, dim: int, scale: float) -> list[float]:
    options = ["sampler", theory.sampler, "step", scale**theory.step_power, "seed", dim]
    done = run([BUILD / "jump_distance", dim, *options, "warmup", 2000, "draws", 20000])
    return [float(word) for word in done.stdout.split()]


def sweep(theory: Theory, dim: int) -> Sweep:
    """The peak is that of a cubic through the longest mean jump and its four neighbours."""
    scales = theory.best_scale(dim) * FACTORS
    acceptances, jumps = np.array([measure(theory, dim, scale) for scale in scales]).T
    top = int(np.argmax(jumps))
    if not 2 <= top < len(scales) - 2:
        raise RuntimeError(f"{theory.title}, d = {dim}: the best step is far from the theory's")
    near = slice(top - 2, top + 3)
    curve = np.polynomial.Polynomial.fit(np.log(scales[near]), jumps[near], 3)
    log_scales, heights = curve.linspace(1000)
    best = float(np.exp(log_scales[np.argmax(heights)]))
    return Sweep(acceptances, jumps, best, measure(theory, dim, best)[0])


def plot(results: dict[Theory, list[Sweep]], path: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "scaling", "font.size": 9})
    canvas, (*panels, law) = plt.subplots(1, 3, figsize=(10, 3.2), layout="constrained")
    for panel, marker, (theory, sweeps) in zip(panels, "os", results.items(), strict=True):
        for dim, one in zip(DIMS, sweeps, strict=True):
            panel.plot(one.acceptances, one.jumps / one.jumps.max(), ".-", label=f"d = {dim}")
        panel.axvline(theory.acceptance, color="gray", linestyle="--")
        panel.set(
            title=f"{theory.title} (dashed: {theory.acceptance})", xlim=(0, 1), ylim=(0, 1.05)
        )
        panel.set(xlabel="Acceptance rate", ylabel="Mean squared jump, relative to the best")
        law.loglog(DIMS, [theory.best_scale(dim) for dim in DIMS], "--", color="gray")
        label = f"{theory.title}, {theory.scale}"
        law.loglog(DIMS, [one.best_scale for one in sweeps], f"k{marker}", label=label)
    law.set(title="Best step (dashed: theory)", xlabel="Dimension d")
    panels[0].legend(frameon=False)
    law.legend(frameon=False)
    canvas.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, default=BENCH.parent / "docs/scaling.svg")
    path = parser.parse_args().plot
    build("jump_distance")
    results = {theory: [sweep(theory, dim) for dim in DIMS] for theory in THEORIES}
    print_header("d", *[x for t in THEORIES for x in (f"{t.title}: best {t.scale}", "acceptance")])
    for dim, *sweeps in zip(DIMS, *results.values(), strict=True):
        print_row(dim, *[figure(x) for s in sweeps for x in (s.best_scale, s.best_acceptance)])
    slopes = [
        np.polyfit(np.log(DIMS), np.log([one.best_scale for one in sweeps]), 1)[0]
        for sweeps in results.values()
    ]
    print_row("Fitted power of d", *[x for slope in slopes for x in (figure(slope), "")])
    print_row("Theory", *[figure(x) for t in THEORIES for x in (t.exponent, t.acceptance)])
    plot(results, path)


if __name__ == "__main__":
    main()
