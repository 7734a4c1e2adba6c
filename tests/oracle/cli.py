"""Deals a run's rounds to lanes, and turns its report into an exit status."""

from __future__ import annotations

import argparse
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import Union

from oracle.excuses import EXCUSES
from oracle.report import Report
from oracle.round import Run, Stopped
from oracle.shares import ShareRound
from oracle.twins import TwinRound
from sandbox.system import SandboxError

PROGRAM = "python3 tests/oracle"
Kind = Union[type[ShareRound], type[TwinRound]]


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog=PROGRAM,
        description="Sends random requests to Slurm with and without the plugin from $BUILD. "
        "Exits 1 where what they get breaks a promise.",
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--requests", type=int, default=200, metavar="N")
    parser.add_argument(
        "--only", type=int, nargs="+", metavar="NUMBER", help="just these of the seed's"
    )
    parser.add_argument(
        "--shares", action="store_true", help="quick: any options, judged by shares and rules alone"
    )
    parser.add_argument("--lanes", type=int, default=6, metavar="N", help="rounds at once (6)")
    parser.add_argument("--verbose", action="store_true", help="also print what was excused")
    return parser.parse_args()


def _play(kind: Kind, run: Run, index: int, numbers: list[int]) -> None:
    try:
        with suppress(Stopped), ExitStack() as stack:
            if not run.stopping.is_set():
                kind(stack, run, index).play(numbers)
    except BaseException:
        run.stopping.set()
        raise


def main() -> int:
    arguments = _arguments()
    kind: Kind = ShareRound if arguments.shares else TwinRound
    rounds: dict[int, list[int]] = {}
    for number in sorted(arguments.only or range(arguments.requests)):
        rounds.setdefault(number // kind.LENGTH, []).append(number)
    command = f"{PROGRAM}{' --shares' * arguments.shares} --seed {arguments.seed}"
    run = Run(arguments.seed, Report(command, sum(map(len, rounds.values()))))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: run.stopping.set())
    for excuse in EXCUSES:
        excuse.place()
    with ThreadPoolExecutor(arguments.lanes) as pool:
        played = [pool.submit(_play, kind, run, *entry) for entry in rounds.items()]
    run.report.print(with_excused=arguments.verbose)
    for error in filter(None, (each.exception() for each in played)):
        if not isinstance(error, SandboxError):
            raise error
        print(f"oracle: {error}", file=sys.stderr)
    if run.stopping.is_set():
        return 2
    return 0 if run.report.is_green else 1
