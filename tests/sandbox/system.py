"""What the sandbox needs from the machine: the installed Slurm, programs, ports and patience."""

from __future__ import annotations

import os
import random
import re
import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Callable, Iterator

PROJECT = Path(__file__).resolve().parents[2]
LOOPBACK = "127.0.0.1"
PATIENCE_SECONDS = int(os.environ.get("PATIENCE_SECONDS") or 120)


class SandboxError(Exception):
    """A failure whose text is all that the user needs."""


def build_folder() -> Path:
    """Where make put the plugins and the command."""
    return PROJECT / (os.environ.get("BUILD") or "build")


def search_path() -> str:
    """PATH with SLURM_PREFIX first, and the sbin folders that an ordinary user's lacks."""
    prefix = os.environ.get("SLURM_PREFIX")
    first = [f"{prefix}/bin", f"{prefix}/sbin"] if prefix else []
    last = ["/usr/local/sbin", "/usr/sbin", "/sbin", "/usr/libexec"]
    return ":".join(dict.fromkeys(first + os.environ["PATH"].split(":") + last))


def program(name: str) -> str:
    prefix = os.environ.get("SLURM_PREFIX")
    if prefix and name.startswith("slurm"):  # a daemon of another Slurm on the PATH will not do
        if not os.access(f"{prefix}/sbin/{name}", os.X_OK):
            raise SandboxError(f"the Slurm under {prefix} was built without {name}")
    found = shutil.which(name, path=search_path())
    if not found:
        raise SandboxError(f"{name} is not installed; `make dependencies` installs what is missing")
    return found


@lru_cache(maxsize=None)
def slurm_release() -> tuple[int, int]:
    """For example (24, 11)."""
    said = subprocess.run([program("slurmd"), "-V"], capture_output=True, text=True).stdout
    found = re.search(r"(\d+)\.(\d+)", said)
    if not found:
        raise SandboxError(f"cannot tell Slurm's release from `slurmd -V`: {said!r}")
    return int(found[1]), int(found[2])


def slurm_plugin_folder() -> Path:
    prefix = Path(program("slurmctld")).resolve().parent.parent
    for pattern in ("lib*/slurm*", "lib/*/slurm*"):
        for plugin in prefix.glob(f"{pattern}/select_cons_tres.so"):
            return plugin.parent
    raise SandboxError(f"Slurm's own plugins are not under {prefix}; set SLURM_PREFIX")


def accepts_connections(port: int, address: str = LOOPBACK) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((address, port)) == 0


@contextmanager
def free_ports(count: int) -> Iterator[list[int]]:
    """
    Ports below the range that the kernel hands out, so that no client takes one meanwhile. Until
    the block ends, an abstract socket of each one's name keeps other sandboxes from choosing it.
    """
    ports: list[int] = []
    with ExitStack() as claims:
        for port in random.SystemRandom().sample(range(10000, 32000), count + 1000):
            claim = claims.enter_context(socket.socket(socket.AF_UNIX))
            with socket.socket() as probe, suppress(OSError):
                claim.bind(f"\0gpu-policy-port-{port}")
                probe.bind((LOOPBACK, port))
                ports.append(port)
            if len(ports) == count:
                yield ports
                return
    raise SandboxError(f"there are not {count} free ports")


def unwind_on_signals() -> None:
    """Makes SIGTERM and SIGHUP act as Ctrl-C does, so that `finally` stops the daemons."""
    if threading.current_thread() is not threading.main_thread():
        return
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)


def wait_until(condition: Callable[[], bool], what: str, seconds: float = PATIENCE_SECONDS) -> None:
    deadline = time.monotonic() + seconds
    pause = 0.01
    while not condition():
        if time.monotonic() > deadline:
            raise SandboxError(f"waited {seconds:g} seconds for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
