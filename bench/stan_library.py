"""Compares every signature and operator of Stan's library with ours, and both with mpmath.

It fails unless each difference from Stan is one in which the function's definition sides with us.
"""

import argparse
import contextlib
import itertools
import os
import re
import shlex
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

import cmdstan
from common import BUILD, CommandError, print_header, print_row, run

sys.path.append(str(BUILD / "python"))
from calls import signatures
from calls.cases import cases_of, has_edges, written
from calls.compiled import Compiled
from calls.judge import Finding, Trial, Verdict, judge_draw
from calls.kernels import Kernels, is_scalar
from calls.signatures import Signature
from calls.stan_math import StanMath, takes_parameters
from calls.variants import Planner, Runner, program

Findings = Iterator[tuple[str, Finding]]


def batches(
    chosen: Iterable[Signature], key: Callable[[Signature], object], size: int
) -> Iterator[list[Signature]]:
    groups: dict[object, list[Signature]] = {}
    for signature in chosen:
        groups.setdefault(key(signature), []).append(signature)
    for group in groups.values():
        yield from (group[start : start + size] for start in range(0, len(group), size))


def kind(signature: Signature) -> object:
    """What may share a program. A size that varies would take all its calls off the lanes."""
    return signature.is_random, signature.has_jacobian, signature.name.startswith("csr_extract")


def at_edges(kernels: list[Signature], stan: StanMath) -> Findings:
    scalar_batches = batches(filter(is_scalar, kernels), kind, 12)
    container_batches = batches(itertools.filterfalse(is_scalar, kernels), kind, 6)
    for batch in itertools.chain(scalar_batches, container_batches):
        compiled = Compiled(batch)
        for kernel in batch:
            cases = cases_of(kernel, stan)
            sides = {"data": compiled.on_data(kernel, cases)}
            if takes_parameters(kernel):
                sides["parameters"] = compiled.on_parameters(kernel, cases)
            for number, case in enumerate(cases):
                theirs, call = stan.call(kernel, case), written(kernel, case)
                trial = Trial(kernel, case, theirs, sides["data"][number])
                for side, outcomes in sides.items():
                    ours = outcomes[number]
                    finding = (
                        judge_draw(kernel, case, ours, theirs)
                        if kernel.is_random
                        else trial.judge(ours)
                    )
                    yield f"{call} on {side}", finding


@contextlib.contextmanager
def without_optimisation(store: Path) -> Iterator[None]:
    """So many calls, which run once each, would take the C compiler too long otherwise."""
    wrapper, own = store / "cc-O0", os.environ.get("METROLANE_CC", "")
    text = f'#!/bin/sh\nexec {shlex.quote(own or "cc")} "$@" -O0\n'
    if not wrapper.exists() or wrapper.read_text() != text:
        wrapper.write_text(text)
        wrapper.chmod(0o755)
    os.environ["METROLANE_CC"] = str(wrapper)
    try:
        yield
    finally:
        os.environ["METROLANE_CC"] = own


def at_ordinary_values(
    chosen: list[Signature], listed: set[Signature], planner: Planner, stan: StanMath
) -> Findings:
    runner, source = Runner(stan), stan.folder / "derived.stan"
    with without_optimisation(stan.folder):
        for batch in batches(chosen, kind, 150):
            # No integer can stand for some reals, such as the mean of a proportion.
            planned = map(planner.plan, batch)
            variants = [each for each in planned if each.signature in listed or planner.works(each)]
            if derived := [each for each in variants if each.signature not in listed]:
                source.write_text(program(derived, stan)[0])
                run([stan.stanc, source])  # It accepts these too, with the same types.
            yield from zip(
                (str(each.signature) for each in variants), runner.run(variants), strict=True
            )


def report(title: str, findings: Findings, verbose: bool) -> bool:
    counts = Counter[Verdict]()
    for call, (verdict, detail) in findings:
        counts[verdict] += 1
        if verdict is Verdict.FAULT or (verbose and detail):
            print(f"{verdict.name}: {call}: {detail}", flush=True)
    print_header(title, "Count")
    for verdict in Verdict:
        print_row(verdict.value.capitalize().replace("stan", "Stan"), f"{counts[verdict]:,}")
    return not counts[Verdict.FAULT]


def main() -> None:
    np.seterr(all="ignore")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="?", default=".*", help="a regular expression (default: all)"
    )
    parser.add_argument("--only", choices=["edges", "signatures"], help="one of the two parts")
    parser.add_argument("--jobs", type=int, default=2, help="C++ compilers at once, of 2 GB each")
    parser.add_argument("--verbose", action="store_true", help="also list where Stan is wrong")
    cmdstan.add_options(parser)
    options = parser.parse_args()
    os.environ.setdefault("METROLANE_CACHE", str(BUILD / "cache-stan-library"))
    peer = cmdstan.from_options(options)
    peer.install()
    lines = run([peer.stanc(), "--dump-stan-math-signatures"]).stdout.splitlines()
    left_out = Counter(map(signatures.family_left_out, lines))
    listed = [signatures.parse(line) for line in lines if not signatures.family_left_out(line)]
    kernels = Kernels(listed)
    compiled = kernels.all()
    every = signatures.with_promotions(listed, compiled) + signatures.operators(listed)

    def named(candidates: list[Signature]) -> list[Signature]:
        return [each for each in candidates if re.fullmatch(options.names, each.name)]

    if not named(compiled):
        raise CommandError(f"no function's name matches {options.names}")
    print_header("Signatures", "Count")
    print_row("Listed by stanc", f"{len(lines):,}")
    for family in signatures.LEFT_OUT:
        print_row(f"Left out: {family}", f"{left_out[family]:,}")
    print_row("Added: operators, and integers for reals", f"{len(every) - len(listed):,}")
    with contextlib.closing(StanMath(peer, compiled)) as stan:
        stan.build(named(compiled), options.jobs)
        ordinary = at_ordinary_values(named(every), set(listed), Planner(kernels, stan), stan)
        edges = at_edges(list(filter(has_edges, named(compiled))), stan)
        parts = {
            "signatures": ("Signatures at ordinary values", ordinary),
            "edges": ("Calls of kernels, with edges", edges),
        }
        passed = [
            report(*parts[name], options.verbose) for name in parts if options.only in (None, name)
        ]
    sys.exit(not all(passed))


if __name__ == "__main__":
    try:
        main()
    except CommandError as fault:
        sys.exit(str(fault))
