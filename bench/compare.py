"""Compares effective draws per second with other samplers', on folders of posteriors.

scout   runs every peer with one seed, to find each posterior's best
race    runs that peer, CmdStan's default and metrolane with three seeds
ours    runs metrolane's side of the race again
report  prints the tables, and draws the plot

Results are saved as they come, and a peer's run that is saved is not repeated.
"""

import argparse
import math
import os
import sys
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from multiprocessing import Queue, get_context
from pathlib import Path
from statistics import median

import cmdstan
from common import BUILD, CommandError, Cost, Fit, Posterior, figure, posteriors_in, sample
from jobs import CHAINS, DRAWS, Job, apart
from peers import peers_for
from records import (
    BUILD_STEP,
    DEFAULT,
    OURS,
    OURS_AVX2,
    OURS_COLD,
    SCOUTING,
    Record,
    Records,
    judge,
)
from standings import report

SEEDS = (1, 2, 3)
LONGEST_RUN = 300  # Seconds. A peer whose chain is stuck may never end.
LONG = 120  # Seconds. A peer that needs more runs one chain.
REPEATS, REPEAT_SECONDS = 9, 0.5

Task = Callable[[], None]


def chains_after(scouted: Record) -> int:
    return CHAINS if CHAINS * scouted.processor <= LONG * scouted.chains else 1


def steadied(once: Callable[[], Fit]) -> Fit:
    """One seed gives the same draws each time, so a short run is repeated for its median cost."""
    fit = once()
    repeats = min(REPEATS, round(REPEAT_SECONDS / fit.cost.processor))
    costs = [fit.cost, *(once().cost for _ in range(repeats - 1))]
    return replace(fit, cost=Cost(*map(median, zip(*costs, strict=True))))


def our_run(posterior: Posterior, seed: int, env: Mapping[str, str], cold: bool = False) -> Fit:
    with tempfile.TemporaryDirectory() as empty:
        arguments = [posterior.model, posterior.data, "--ess", 2000, "--seed", seed]
        return sample(arguments, {**env, "METROLANE_CACHE": empty} if cold else env)


@dataclass(frozen=True)
class Comparison:
    records: Records
    cmdstan: cmdstan.CmdStan

    def save(self, record: Record) -> Record:
        self.records.add(record)
        outcome = f"{figure(record.processor)} s, ESS {record.ess:.0f} {record.fault}"
        outcome = outcome if record.processor or record.fault else "cut off"
        print(f"{record.posterior}: {record.tool}, seed {record.seed}: {outcome}", file=sys.stderr)
        return record

    def run_peer(self, posterior: Posterior, tool: str, job: Job) -> Record:
        peer = peers_for(posterior, self.cmdstan)[tool]
        try:
            return judge(posterior, tool, job.seed, apart(partial(peer, posterior, job)))
        except TimeoutError:
            return Record(posterior.name, tool, job.seed, chains=job.chains)
        except CommandError as fault:
            return Record(posterior.name, tool, job.seed, chains=job.chains, fault=str(fault))

    def scout_one(self, posterior: Posterior, tool: str) -> Record:
        """A lone chain goes first, cut off once even independent draws could not make it the best.
        All four follow if they are cheap, or if it came near the best."""
        best = self.records.scouted(posterior)
        pace = best[0].processor / best[0].ess if best else math.inf
        job = Job(SCOUTING, 1, DRAWS * pace, counted=tool == DEFAULT)
        lone = self.run_peer(posterior, tool, job)
        contends = lone.processor < 1.4 * lone.ess * pace and chains_after(lone) == CHAINS
        if not lone.ess or not (contends or lone.processor < 1):
            return lone
        four = self.run_peer(posterior, tool, replace(job, chains=CHAINS, limit=CHAINS * job.limit))
        return replace(four, gradients=CHAINS * lone.gradients) if four.fault else four

    def scout(self, posterior: Posterior) -> None:
        self.cmdstan.build(posterior)
        for tool in peers_for(posterior, self.cmdstan):
            if (tool, SCOUTING) not in self.records.of(posterior):
                self.save(self.scout_one(posterior, tool))

    def race_peer(self, posterior: Posterior, tool: str, job: Job) -> None:
        self.save(self.run_peer(posterior, tool, job))

    def race_build(self, posterior: Posterior) -> None:
        self.save(Record(posterior.name, BUILD_STEP, 1, *self.cmdstan.build_cost(posterior)))

    def race_ours(self, posterior: Posterior, tool: str, env: Mapping[str, str]) -> None:
        first = our_run(posterior, SEEDS[0], env)  # Fills the cache.
        for seed in SEEDS:
            fit = steadied(partial(our_run, posterior, seed, env, cold=tool == OURS_COLD))
            self.save(judge(posterior, tool, seed, fit))
        if tool == OURS and first.info["simd"] == "avx512":
            self.race_ours(posterior, OURS_AVX2, {"METROLANE_SIMD": "avx2"})

    def our_tasks(self, posteriors: list[Posterior], tools: list[str]) -> list[Task]:
        return [partial(self.race_ours, one, tool, {}) for tool in tools for one in posteriors]

    def peer_tasks(self, posteriors: list[Posterior]) -> list[Task]:
        """What is not saved yet: the runs, longest first, and then the builds."""
        runs: list[tuple[float, Task]] = []
        builds: list[Task] = []
        for posterior in posteriors:
            saved = self.records.of(posterior)
            if (DEFAULT, SCOUTING) not in saved:
                raise CommandError(f"{posterior.name} has not been scouted")
            best = [one.tool for one in self.records.scouted(posterior)[:1]]
            for tool, seed in product({DEFAULT, *best}, SEEDS):
                scouted = saved[tool, SCOUTING]
                job = Job(seed, chains_after(scouted), LONGEST_RUN)
                if (tool, seed) not in saved:
                    seconds = scouted.processor * job.chains / scouted.chains
                    runs.append((seconds, partial(self.race_peer, posterior, tool, job)))
            if (BUILD_STEP, 1) not in saved:
                builds.append(partial(self.race_build, posterior))
        return [task for _, task in sorted(runs, key=lambda run: -run[0])] + builds


def take_core(cores: "Queue[int]") -> None:
    os.sched_setaffinity(0, [cores.get()])


def perform(tasks: list[Task], jobs: int) -> None:
    """Each job is held to a core of its own. With none, the tasks run here, on any core."""
    if not jobs:
        for task in tasks:
            task()
        return
    context = get_context("fork")
    cores = context.Queue()
    for core in sorted(os.sched_getaffinity(0), reverse=True):
        cores.put(core)
    jobs = min(jobs, len(os.sched_getaffinity(0)))
    with ProcessPoolExecutor(jobs, context, take_core, (cores,)) as pool:
        for future in [pool.submit(task) for task in tasks]:
            future.result()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("stage", choices=["scout", "race", "ours", "report"])
    parser.add_argument("folders", type=Path, nargs="+", help="each holds a folder per posterior")
    parser.add_argument("--only", nargs="+", default=[], help="these posteriors (default: all)")
    parser.add_argument("--records", type=Path, default=BUILD / "comparison.jsonl")
    parser.add_argument(
        "--jobs", type=int, default=1, help="runs at once, a core each; 0: unpinned"
    )
    parser.add_argument("--warm", action="store_true", help="skip our runs with an empty cache")
    parser.add_argument("--clock", choices=Cost._fields, default="wall", help="for the report")
    parser.add_argument("--plot", type=Path, help="the SVG file that the report writes")
    cmdstan.add_options(parser)
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    posteriors = posteriors_in(options.folders, options.only)
    comparison = Comparison(Records(options.records), cmdstan.from_options(options))
    if options.stage == "scout":
        perform([partial(comparison.scout, posterior) for posterior in posteriors], options.jobs)
        return
    if options.stage != "report":
        theirs = comparison.peer_tasks(posteriors) if options.stage == "race" else []
        ours = comparison.our_tasks(posteriors, [OURS] if options.warm else [OURS, OURS_COLD])
        perform(ours + theirs, options.jobs)
    report(posteriors, comparison.records, options.clock, options.plot)


if __name__ == "__main__":
    try:
        main()
    except CommandError as fault:
        sys.exit(str(fault))
