"""Chooses posteriors from posteriordb by a fixed seed, and lays them out for the other scripts."""

import argparse
import json
import random
import re
import shutil
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from agreement import LEVELS
from common import Posterior, dotted, ess

SEED = 1
COUNT = 12
TUNED_ON = {"eight", "hudson", "kidiq", "mcycle"}  # Data sets of the posteriors that were profiled.


def unzipped(path: Path) -> bytes:
    with zipfile.ZipFile(path) as archive:
        return archive.read(path.stem)


def choose(names: list[str]) -> list[str]:
    """A name is DATA-MODEL. Data with the same first word, as nes1972 and nes2000, are one."""
    by_data = defaultdict(list)
    for name in sorted(names):
        by_data[re.split("[^A-Za-z]", name)[0]].append(name)
    chooser = random.Random(SEED)
    chosen = chooser.sample(sorted(by_data.keys() - TUNED_ON), COUNT)
    return sorted(chooser.choice(by_data[data]) for data in chosen)


def reference(chains: list[dict[str, list[float]]], model: str) -> dict[str, Any]:
    """Of the variables that have reference draws, those that the parameters block declares."""
    code = re.sub(r"//.*|/\*[\s\S]*?\*/", "", model)
    (block,) = re.findall(r"(?m)^parameters\s*\{([^}]*)\}", code)
    variables = {}
    for name in chains[0]:
        if re.search(rf"\b{name.split('[')[0]}\s*[;,]", block):
            draws = np.array([chain[name] for chain in chains])
            quantiles = {key: float(np.quantile(draws, level)) for key, level in LEVELS.items()}
            variables[dotted(name)] = {**quantiles, "ess_bulk": ess(draws, "bulk")}
    return {"variables": variables}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path, help="posteriordb's folder posterior_database")
    parser.add_argument("output", type=Path, help="gets a folder for each posterior")
    options = parser.parse_args()
    draws = options.database / "reference_posteriors/draws/draws"
    for name in choose([path.name.removesuffix(".json.zip") for path in draws.glob("*.json.zip")]):
        data, model = name.split("-")
        posterior = Posterior(options.output / name)
        posterior.folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(options.database / f"models/stan/{model}.stan", posterior.model)
        posterior.data.write_bytes(unzipped(options.database / f"data/data/{data}.json.zip"))
        chains = json.loads(unzipped(draws / f"{name}.json.zip"))
        posterior.reference.write_text(json.dumps(reference(chains, posterior.model.read_text())))
        print(name)


if __name__ == "__main__":
    main()
