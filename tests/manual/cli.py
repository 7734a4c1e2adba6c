"""The command line of the manual's test."""

from __future__ import annotations

import argparse
import os
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Iterator

from manual.blocks import check_block
from manual.desk import Desk
from manual.page import Page, Stale, check_link, read_page
from sandbox.system import PROJECT, SandboxError

DESCRIPTION = """\
Checks the links and code blocks of each page. By its language, a block is:

  json      a policy, which the page goes on with; or a rule or a list of rules, which replace
            that policy's. It must pass `gpu-policy check`. `json output` is any other JSON.
            A page starts with examples/mixed-fleet.json; <!-- policy: PATH --> names another.
            One with "discover" runs on the nodes of the last one without.
  console   commands after "$ ", each with what it prints; "..." stands for anything. They run
            beside gpu_policy.json, job.sh and examples/, and Slurm's on a private cluster.
            A command with nothing below it only has to succeed.
  sh        commands for the reader's own machine. They are not run, but their make targets and
            gpu-policy options must exist.
  text, ini, lua, c   only shown.

With file=NAME after its language, a block is saved for the commands below it.
"""


def _faults(page: Page, desk: Desk) -> Iterator[tuple[int, Exception]]:
    for line, target in page.links:
        try:
            check_link(page, target)
        except Stale as fault:
            yield line, fault
    for block in page.blocks:
        try:
            check_block(block, desk)
        except (Stale, SandboxError, OSError, subprocess.TimeoutExpired) as fault:
            yield block.line, fault


def _check_page(path: Path) -> bool:
    page = read_page(path)
    with tempfile.TemporaryDirectory(prefix="gpu-policy.") as folder:
        desk = Desk(Path(folder))
        with desk.clusters:
            faults = list(_faults(page, desk))
    name = os.path.relpath(path)
    for line, fault in faults:
        print(f"{name}:{line}: {str(fault).rstrip()}")
    print(f"{name}: {len(page.blocks)} blocks, {len(page.links)} links, {len(faults)} stale")
    return not faults


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    parser = argparse.ArgumentParser(
        prog="python3 tests/manual",
        description=DESCRIPTION,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("pages", nargs="*", type=Path, help="(*.md and docs/*.md)")
    pages = parser.parse_args().pages or sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")])
    return 0 if all([_check_page(path) for path in pages]) else 1
