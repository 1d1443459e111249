"""Judges runs, and keeps the results in a file of JSON lines, so that a comparison can resume."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import arviz
import numpy as np

from agreement import Z_LIMIT, compare
from common import Fit, Posterior, ess

OURS = "metrolane"
OURS_COLD = "metrolane, empty cache"
OURS_AVX2 = "metrolane, AVX2"
DEFAULT = "CmdStan"
BUILD_STEP = "CmdStan's build"
SCOUTING = 0  # The seed of the runs that find the best peer.

# Peers are judged leniently, since to leave one out can only flatter us.
RHAT_LIMIT = 1.05
DIVERGENT_SHARE = 0.01


@dataclass(frozen=True)
class Record:
    posterior: str
    tool: str
    seed: int
    wall: float = 0
    processor: float = 0
    chains: int = 0
    ess: float = 0  # The least bulk or tail ESS over the parameters.
    gradients: float = 0  # Warm-up included; 0 if they were not counted, or only in a failed run.
    fault: str = ""  # Why the run does not count.
    simd: str = ""


def fault_of(fit: Fit, posterior: Posterior) -> str:
    if "status" in fit.info and fit.info["status"] != "converged":
        return str(fit.info["verdict"])
    if (share := fit.info["divergences"] / fit.draws[:, :, 0].size) > DIVERGENT_SHARE:
        return f"{share:.0%} of transitions diverged"
    if "status" not in fit.info:
        chains = max(2, len(fit.draws))  # ArviZ wants two, so a lone chain is cut in half.
        columns = (fit.column(name).reshape(chains, -1) for name in posterior.parameters())
        if not (rhat := np.max([arviz.rhat(column) for column in columns])) <= RHAT_LIMIT:
            return f"R-hat is {rhat:.2f}"
    z, place = compare(fit.draws, fit.columns, posterior.parameters()).worst()
    return f"{place} is {z:.1f} standard errors from the reference" if z > Z_LIMIT else ""


def judge(posterior: Posterior, tool: str, seed: int, fit: Fit) -> Record:
    columns = map(fit.column, posterior.parameters())
    least = np.min([ess(column, method) for column in columns for method in ("bulk", "tail")])
    fault = fault_of(fit, posterior)
    return Record(
        posterior.name,
        tool,
        seed,
        *fit.cost,
        chains=len(fit.draws),
        ess=float(least),
        gradients=0 if fault else float(fit.info.get("gradient_evaluations", 0)),
        fault=fault,
        simd=fit.info.get("simd", ""),
    )


@dataclass(frozen=True)
class Records:
    """A later line replaces an earlier one of the same run. Several processes may add to it."""

    path: Path

    def add(self, record: Record) -> None:
        with self.path.open("a") as file:
            file.write(json.dumps(asdict(record)) + "\n")

    def of(self, posterior: Posterior) -> dict[tuple[str, int], Record]:
        """By tool and seed."""
        lines = self.path.read_text().splitlines() if self.path.exists() else []
        records = (Record(**json.loads(line)) for line in lines)
        return {(one.tool, one.seed): one for one in records if one.posterior == posterior.name}

    def scouted(self, posterior: Posterior) -> list[Record]:
        """The peers that passed, best first. Processor time holds on a machine that is in use."""
        records = self.of(posterior).values()
        passed = [one for one in records if one.seed == SCOUTING and one.ess and not one.fault]
        return sorted(passed, key=lambda one: one.processor / one.ess)
