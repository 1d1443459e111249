"""Times `metrolane summary` beside stansummary and ArviZ, on 1,000 columns of 8,000 draws."""

import argparse
import os
import tempfile
from pathlib import Path

import arviz
import numpy as np

import cmdstan
from common import METROLANE, Array, figure, measure, print_header, print_row, run, timed

CHAINS, DRAWS, COLUMNS = 8, 1000, 1000
MODEL = f"parameters {{ vector[{COLUMNS}] x; }} model {{ x ~ std_normal(); }}"


def write_chains(draws: Array, folder: Path) -> list[Path]:
    """With the eight digits that CmdStan prints."""
    header = ",".join(["lp__", *(f"x.{j + 1}" for j in range(COLUMNS))])
    paths = [folder / f"chain_{chain}.csv" for chain in range(CHAINS)]
    for path, chain in zip(paths, draws, strict=True):
        np.savetxt(path, chain, "%.8g", ",", header=header, comments="")
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    cmdstan.add_options(parser)
    stansummary = cmdstan.from_options(parser.parse_args()).prefix / "bin/cmdstan/bin/stansummary"
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    with tempfile.TemporaryDirectory() as name:
        model, saved = Path(name, "model.stan"), Path(name, "run")
        model.write_text(MODEL)
        run([METROLANE, "sample", model, "--draws", DRAWS, "--seed", 1, "-o", saved])
        draws = np.load(saved / "draws.npy").swapaxes(0, 1)[:, :, [0, *range(-COLUMNS, 0)]]
        files = write_chains(draws, Path(name))
        ours = {
            "a run folder": timed([METROLANE, "summary", saved]),
            "CSV files": timed([METROLANE, "summary", *files]),
        }
        theirs = {
            "stansummary, CSV files": timed([stansummary, *files]),
            "ArviZ, an array in memory": measure(lambda: arviz.summary({"x": draws}))[1],
        }
    print_header("Tool", "Seconds", *(f"Ratio to metrolane on {source}" for source in ours))
    for source, cost in ours.items():
        print_row(f"metrolane, {source}", figure(cost.processor), "", "")
    for tool, cost in theirs.items():
        ratios = [cost.processor / own.processor for own in ours.values()]
        print_row(tool, *map(figure, [cost.processor, *ratios]))


if __name__ == "__main__":
    main()
