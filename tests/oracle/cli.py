"""Deals a run's rounds to lanes, and turns its report into an exit status."""

from __future__ import annotations

import argparse
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

from oracle.excuses import EXCUSES
from oracle.owners import OwnerRound
from oracle.report import Report
from oracle.round import Round, Run, Stopped
from oracle.shares import ShareRound
from oracle.twins import TwinRound
from sandbox.system import SandboxError

PROGRAM = "python3 tests/oracle"
KINDS: dict[str, type[Round]] = {"--shares": ShareRound, "--owners": OwnerRound}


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
    kinds = parser.add_mutually_exclusive_group()
    for flag, meaning in (
        ("--shares", "rare requests, which must keep their share, and run or be told why not"),
        ("--owners", "plain ones beside owners, which must keep their places or be told"),
    ):
        kinds.add_argument(flag, dest="kind", action="store_const", const=flag, help=meaning)
    parser.add_argument("--lanes", type=int, default=6, metavar="N", help="rounds at once (6)")
    parser.add_argument("--verbose", action="store_true", help="also print what was excused")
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
    kind = KINDS.get(arguments.kind, TwinRound)
    rounds: dict[int, list[int]] = {}
    for number in sorted(arguments.only or range(arguments.requests)):
        rounds.setdefault(number // kind.LENGTH, []).append(number)
    command = " ".join(filter(None, [PROGRAM, arguments.kind, f"--seed {arguments.seed}"]))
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
