"""Samples each posterior in a folder with many seeds, and prints how often the verdict is a pass
and whether a pass is ever wrong. Exits 1 if one is. Other options go to `metrolane sample`.

A posterior is a folder with model.stan, data.json and reference.json, whose "variables" give q5,
q50, q95 and, unless those are exact, ess_bulk. One with no variables is improper and must not pass.
"""

import argparse
import sys
from pathlib import Path
from statistics import median

from agreement import Z_LIMIT, compare, pool
from common import CommandError, Posterior, figure, print_header, print_row, sample


def survey(posterior: Posterior, seeds: int, options: list[str]) -> tuple[int, int, list[str]]:
    """Prints a row. Returns the passes, the wrong ones among them, and a line for each failure."""
    reference = posterior.parameters()
    passes, wrong, remarks, runs, gradients, seconds = 0, 0, [], [], [], []
    for seed in range(1, seeds + 1):
        label = f"{posterior.name}, seed {seed}"
        try:
            fit = sample([posterior.model, posterior.data, "--seed", seed, *options])
        except CommandError as fault:
            remarks.append(f"{label}: {str(fault).partition(' exited with ')[2]}")
            continue
        seconds.append(fit.cost.processor)
        gradients.append(fit.info["gradient_evaluations"])
        if fit.info["status"] != "converged":
            remarks.append(f"{label}: {fit.info['verdict']}")
            continue
        passes += 1
        if reference:
            runs.append(compare(fit.draws, fit.columns, reference))
        z, place = runs[-1].worst() if reference else (float("inf"), "an improper posterior")
        if z > Z_LIMIT:
            wrong += 1
            remarks.append(f"{label}: WRONG by {z:.1f} standard errors at {place}")
    worst = f"{max(run.worst()[0] for run in runs):.1f}" if runs else ""
    pooled = "{:.1f} ({})".format(*pool(runs).worst()) if runs else ""
    seconds = seconds or [0]
    costs = figure(median(gradients or [0])), f"{median(seconds):.2f}", f"{max(seconds):.2f}"
    print_row(posterior.name, f"{passes}/{seeds}", wrong, worst, pooled, *costs)
    return passes, wrong, remarks


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path, help="holds a folder for each posterior")
    parser.add_argument("--only", nargs="+", help="the posteriors to run (default: all)")
    parser.add_argument("--seeds", type=int, default=20)
    asked, options = parser.parse_known_args()
    names = asked.only or sorted(path.parent.name for path in asked.folder.glob("*/model.stan"))
    if not names:
        parser.error(f"there is no posterior in {asked.folder}")
    titles = "Pass", "Wrong", "Worst z", "Pooled z", "Gradients", "Median CPU, s", "Most CPU, s"
    print_header("Posterior", *titles)
    rows = [survey(Posterior(asked.folder / name), asked.seeds, options) for name in names]
    passes, wrong = sum(row[0] for row in rows), sum(row[1] for row in rows)
    print(f"\n{passes} of {len(rows) * asked.seeds} runs passed, and {wrong} of those are wrong.\n")
    for remark in (remark for row in rows for remark in row[2]):
        print("-", " ".join(remark.split()))
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
