"""A private controller whose filter is chained between the two clocks of clock.c."""

from __future__ import annotations

import json
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Sequence

from sandbox.cluster import Cluster
from sandbox.config import Options
from sandbox.hardware import Json
from sandbox.system import build_folder, wait_until

FLEET = Path("examples/mixed-fleet.json")


class Timed:
    """`filter_is` is a policy, the text of a Lua script, or None for no filter at all."""

    def __init__(
        self,
        stack: ExitStack,
        folder: Path,
        filter_is: Json | str | None,
        nodes_of: Path = FLEET,
        conf: Sequence[str] = (),
        accounting: bool = False,
    ) -> None:
        self.cluster, self.folder = Cluster(folder), folder
        folder.mkdir()
        plugins = ["clock_start", "clock_stop"]
        if isinstance(filter_is, str):
            (folder / "job_submit.lua").write_text(filter_is)
            plugins.insert(1, "lua")
        elif filter_is:
            (folder / "gpu_policy.json").write_text(json.dumps(filter_is, indent=2))
            plugins.insert(1, "gpu_policy")
        self.cluster.start(
            Options(
                nodes_of,
                install_policy=False,
                accounting=accounting,
                plugins=",".join(plugins),
                plugin_dirs=[build_folder() / "tests/bench"],
                conf=["MaxJobCount=1000000", *conf],
                controller_env=[
                    f"BENCH_SAMPLES={folder}/samples",
                    f"BENCH_PLUGIN={folder}/plugins/job_submit_gpu_policy.so",
                ],
            )
        )
        stack.callback(self.cluster.stop)
        if "gpu_policy" in plugins:
            wait_until((folder / "state/gpu_policy.cluster.conf").exists, "the live cluster to be known")

    def submit(self, label: str, request: Sequence[str]) -> str:
        """Returns the held job's id. A label that starts with '!' is of one that may be refused."""
        sbatch = ["sbatch", "--hold", "--parsable", "--chdir=/", "--wrap=true"]
        if label:
            sbatch.append(f"--comment={label}")
        sent = self.cluster.run(*sbatch, *request)
        if label.startswith("!refused"):
            is_as_meant = "Try: " in sent.stderr
        else:
            is_as_meant = label.startswith("!") or not sent.returncode
        if not is_as_meant:
            sys.exit(f"bench: {' '.join(request)[:200]} should be {label}: {sent.stderr[:2000]}")
        return sent.stdout.strip()

    def microseconds(self, label: str) -> list[float]:
        lines = [line.split() for line in (self.folder / "samples").read_text().splitlines()]
        return [int(nanoseconds) / 1000 for name, nanoseconds, _ in lines if name == label]

    def cpu_seconds(self) -> float:
        """Of all its threads, those that have ended too. The clock's id is Linux's."""
        pid = self.cluster.daemons.pid("slurmctld")
        assert pid
        return time.clock_gettime(~pid << 3 | 2)
