"""Where a page's commands run: a scratch folder, a policy, and a cluster once one is needed."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

from manual.page import Stale
from sandbox.cluster import FOREIGN_PREFIXES, Cluster, temporary_cluster
from sandbox.config import Options
from sandbox.hardware import Json
from sandbox.system import PATIENCE_SECONDS, PROJECT, build_folder, search_path

FIRST_POLICY = PROJECT / "examples" / "mixed-fleet.json"
ASKS_SLURM = re.compile(
    r"\b(sbatch|srun|salloc|scontrol|squeue|sinfo|scancel)\b"
    r"|gpu-policy (init|status|report|why|cluster|check --cluster)"
)


class Desk:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.clusters = ExitStack()
        self._policy = folder / "gpu_policy.json"
        self._hardware = folder / "nodes.json"  # the last policy that described every node
        self._cluster: Cluster | None = None
        self._node_types: Json = None
        shutil.copytree(PROJECT / "examples", folder / "examples")
        shutil.copyfile(FIRST_POLICY, self._policy)
        shutil.copyfile(FIRST_POLICY, self._hardware)
        (folder / "slurm.conf").touch()
        (folder / "job.sh").write_text("#!/bin/sh\nsleep 600\n")

    def policy(self) -> Json:
        return json.loads(self._policy.read_text())

    def use_policy(self, text: str) -> None:
        (self.folder / "draft.json").write_text(text)
        checked = self.run("gpu-policy check draft.json")
        if checked.returncode:
            raise Stale(checked.stdout)
        (self.folder / "draft.json").rename(self._policy)
        if not self.policy().get("discover"):
            shutil.copyfile(self._policy, self._hardware)

    def run(self, command: str) -> subprocess.CompletedProcess[str]:
        """Its stdout holds its stderr too, as a terminal would."""
        own = {k: v for k, v in os.environ.items() if not k.startswith(FOREIGN_PREFIXES)}
        # With no cluster, a client finds an empty slurm.conf, and so never the machine's own Slurm.
        offline = {
            **own,
            "PATH": f"{build_folder()}:{search_path()}",
            "SLURM_CONF": str(self.folder / "slurm.conf"),
        }
        return subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            env=self._live_cluster().environment if ASKS_SLURM.search(command) else offline,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE_SECONDS,
        )

    def end_jobs(self) -> None:
        if self._cluster:
            self._cluster.cancel_jobs()

    def _live_cluster(self) -> Cluster:
        node_types = json.loads(self._hardware.read_text())["node_types"]
        if not self._cluster or node_types != self._node_types:
            self.clusters.close()
            self._cluster = self.clusters.enter_context(temporary_cluster(Options(self._hardware)))
            self._node_types = node_types
        self._cluster.install_policy(self._policy.read_text())
        return self._cluster
