"""Deals a run's rounds to lanes, and turns its report into an exit status."""

from __future__ import annotations

import argparse
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

from oracle.report import Report
from oracle.round import Round, Run, Stopped
from oracle.shares import ShareRound
from oracle.twins import TwinRound
from sandbox.system import SandboxError

PROGRAM = "python3 tests/oracle"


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
    return parser.parse_args()


def _play(kind: type[Round], run: Run, index: int, numbers: list[int]) -> None:
    try:
        with suppress(Stopped), ExitStack() as stack:
            if not run.stopping.is_set():
                kind(stack, run, index).play(numbers)
    except BaseException:
        run.stopping.set()
        raise


def main() -> int:
    arguments = _arguments()
    kind: type[Round] = ShareRound if arguments.shares else TwinRound
    rounds: dict[int, list[int]] = {}
    for number in sorted(arguments.only or range(arguments.requests)):
        rounds.setdefault(number // kind.LENGTH, []).append(number)
    command = f"{PROGRAM}{' --shares' * arguments.shares} --seed {arguments.seed}"
    run = Run(arguments.seed, Report(command))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: run.stopping.set())
    with ThreadPoolExecutor(arguments.lanes) as pool:
        played = [pool.submit(_play, kind, run, *entry) for entry in rounds.items()]
    run.report.print()
    for error in filter(None, (each.exception() for each in played)):
        if not isinstance(error, SandboxError):
            raise error
        print(f"oracle: {error}", file=sys.stderr)
    if run.stopping.is_set():
        return 2
    return 0 if run.report.is_green else 1
