"""Compares the ESS on the Pima logistic regression with Girolami and Calderhead (2011, table 5)."""

import argparse
from pathlib import Path

import numpy as np

from common import Posterior, build, ess, figure, print_header, print_row, sample

# Our options, and their least, median and greatest ESS over the coefficients.
CASES = {
    "--sampler componentwise --precondition none": (347, 552, 980),
    "--sampler mala --precondition none": (316, 550, 895),
    "--sampler mmala --step 0.5": (1135, 1286, 1412),
    "--sampler smmala --step 0.5": (1046, 1160, 1300),
}
SETTINGS = "--chains 32 --warmup 5000 --draws 5000 --init mode --seed 1"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the Pima posterior")
    pima = Posterior(parser.parse_args().folder)
    build("metrolane")
    print_header("Options", "Acceptance", "Least, median, greatest ESS", "Published", "Share")
    for options, published in CASES.items():
        fit = sample([pima.model, pima.data, *options.split(), *SETTINGS.split()])
        sizes = [[ess(chain, "mean") for chain in fit.column(name)] for name in pima.parameters()]
        ours = np.percentile(sizes, [0, 50, 100], axis=0).mean(axis=1)
        print_row(
            f"`{options}`",
            figure(fit.info["acceptance"]),
            ", ".join(f"{size:.0f}" for size in ours),
            ", ".join(map(str, published)),
            ", ".join(f"{share:.0%}" for share in ours / published),
        )


if __name__ == "__main__":
    main()
