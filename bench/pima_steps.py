"""Steps per second on the Pima logistic regression, beside R's mcmc::metrop and BlackJAX's MALA.

Every tool gets one core and the same fixed step, and keeps all its draws. We are timed as a whole
process, diagnostics and files included; the others in their sampling loop alone.
"""

import argparse
import json
import os
import time
from pathlib import Path
from typing import Any, NamedTuple

from common import BENCH, Posterior, build, figure, print_header, print_row, run, sample

DELTA, TAU = 0.11, 0.008
STEPS = 1 << 16  # Over all chains.
REPEATS = 3


class Speed(NamedTuple):
    steps_per_second: float
    acceptance: float
    chains: int


def start_point(pima: Posterior) -> list[float]:
    return [float(word) for word in pima.typical_points().split()[: len(pima.parameters())]]


def time_metrolane(pima: Posterior, sampler: str, step: float) -> Speed:
    options = ["--sampler", sampler, "--step", step, "--init", "mode", "--warmup", 0, "--seed", 1]
    arguments = [pima.model, pima.data, *options, "--chains", 8, "--draws", STEPS // 8]
    fits = [sample(arguments) for _ in range(REPEATS)]
    return Speed(STEPS / min(fit.seconds for fit in fits), fits[0].info["acceptance"], 8)


def time_metrop(pima: Posterior) -> Speed:
    command = ["Rscript", BENCH / "metrop.R", pima.data, DELTA, STEPS, *start_point(pima)]
    seconds, acceptance = min([*map(float, run(command).stdout.split())] for _ in range(REPEATS))
    return Speed(STEPS / seconds, acceptance, 1)


def time_blackjax(pima: Posterior, chains: int) -> Speed:
    # Importing these starts JAX's threads, which must come after the process is held to one core.
    import blackjax
    import jax
    import jax.numpy as jnp

    data = json.loads(pima.data.read_text())
    flipped = jnp.array(data["X"]) * (1 - 2 * jnp.array(data["y"]))[:, None]
    mala = blackjax.mala(
        lambda beta: -jnp.log(1 + jnp.exp(flipped @ beta)).sum() - beta @ beta / 200, TAU
    )

    def step(states: Any, keys: Any) -> Any:
        states, info = jax.vmap(mala.step)(keys, states)
        return states, (states.position, info.is_accepted)

    states = jax.vmap(mala.init)(jnp.array([start_point(pima)] * chains))
    keys = jax.random.split(jax.random.key(1), (STEPS // chains, chains))
    loop = jax.jit(lambda *given: jax.lax.scan(step, *given)[1]).lower(states, keys).compile()
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        _, accepted = jax.block_until_ready(loop(states, keys))
        times.append(time.perf_counter() - start)
    return Speed(STEPS / min(times), float(accepted.mean()), chains)


def print_pair(settings: str, peer: str, theirs: Speed, ours: Speed) -> None:
    for tool, (rate, acceptance, chains) in ((peer, theirs), ("metrolane", ours)):
        ratio = rate / theirs.steps_per_second
        print_row(settings, tool, chains, figure(acceptance), figure(rate), figure(ratio))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the Pima posterior")
    pima = Posterior(parser.parse_args().folder)
    build("metrolane")
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    os.environ["JAX_ENABLE_X64"] = "1"
    print_header("Sampler", "Tool", "Chains", "Acceptance", "Steps per second", "Ratio")
    ours = time_metrolane(pima, "metropolis", DELTA)
    print_pair(f"Metropolis, δ = {DELTA}", "mcmc::metrop", time_metrop(pima), ours)
    best = max(time_blackjax(pima, chains) for chains in (1, 4, 16, 64, 256, 1024, 4096))
    print_pair(f"MALA, τ = {TAU}", "BlackJAX", best, time_metrolane(pima, "mala", TAU))


if __name__ == "__main__":
    main()
