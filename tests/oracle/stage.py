"""The clusters of one round, under its seeded rules, and the conditions that requests meet."""

from __future__ import annotations

import json
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Iterator

from oracle.site import DEFAULT_PARTITION, Site
from oracle.slurm_settings import RESERVATION, SlurmSettings
from sandbox import allocation
from sandbox.cluster import OWNER, Cluster, temporary_cluster
from sandbox.config import Options, user_name
from sandbox.hardware import Json, NodeType, read_policy
from sandbox.system import SandboxError, build_folder, wait_until

TABLE = read_policy(Path(__file__).with_name("site.json"))
HOSTS = ",".join(Site(TABLE).type_of)
CROWD_PARTITION = "crowd"
KNOWS = "gpu_policy: knows the cluster"


def log_of(cluster: Cluster) -> str:
    return (cluster.folder / "log" / "slurmctld.log").read_text(errors="replace")


@dataclass(frozen=True)
class Crowd:
    """Other jobs on every node. With little room on each, Slurm spreads a job as far as it may."""

    free_gpus: int
    busy_cpus: float = 0  # as a part of the node's

    def __str__(self) -> str:
        cpus = f", and {self.busy_cpus:.0%} of its CPUs busy" if self.busy_cpus else ""
        return f"with {self.free_gpus} GPUs free on each node{cpus}"

    @contextmanager
    def on(self, site: Site, *clusters: Cluster) -> Iterator[None]:
        for cluster in clusters:
            for kind in site.open_types:
                cluster.ask(
                    "salloc",
                    "--no-shell",
                    f"--partition={CROWD_PARTITION}",
                    f"--nodelist={','.join(kind.hosts)}",
                    f"--gres=gpu:{max(len(kind.gpus) - self.free_gpus, 0)}",
                    f"--cpus-per-task={max(int(kind.cpus * self.busy_cpus), 1)}",
                    "--mem=1M",
                    *[f"--reservation={RESERVATION}"] * bool(site.slurm.reserved),
                )
        yield
        for cluster in clusters:
            _dismiss_crowd(cluster)


def _dismiss_crowd(cluster: Cluster) -> None:
    cluster.ask("scancel", f"--partition={CROWD_PARTITION}")
    look = ("squeue", "--noheader", f"--partition={CROWD_PARTITION}")
    wait_until(lambda: not cluster.ask(*look), "the crowd to leave")


@contextmanager
def only_free(cluster: Cluster, kind: NodeType) -> Iterator[None]:
    """Another job holds every node of the other types."""
    others = ",".join(host for host in Site(TABLE).type_of if host not in kind.hosts)
    place = [f"--partition={CROWD_PARTITION}", f"--nodelist={others}"]
    cluster.ask("salloc", "--no-shell", *place, "--exclusive", "--mem=1M")
    yield
    _dismiss_crowd(cluster)


@contextmanager
def broken_pairs(cluster: Cluster, kind: NodeType) -> Iterator[None]:
    """Leaves every second GPU of the type's first node free, so that no two of them are a pair."""
    place = [f"--partition={CROWD_PARTITION}", f"--nodelist={kind.hosts[0]}"]
    for _ in kind.gpus:
        cluster.ask("salloc", "--no-shell", *place, "--gres=gpu:1", "--mem=1M")
    for job in cluster.ask("squeue", "--noheader", "--format=%i", place[0]).split():
        got = allocation.parse(cluster.ask("scontrol", "--details", "show", "job", job))
        if min(got.nodes[0].gpus) % 2:
            cluster.ask("scancel", job)
            wait_until(lambda: not cluster.has_job(job), f"the end of {job}")
    yield
    cluster.cancel_jobs()


class Stage:
    """Each cluster starts when it is first wanted, and stops with `stack`."""

    def __init__(
        self, stack: ExitStack, rule_sets: Iterator[list[Json]], slurm: SlurmSettings
    ) -> None:
        self._stack = stack
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gpu-policy.")))
        # On 22.05 the cluster's DefMemPerGPU would count even beside the crowd's --mem.
        crowd = f"{CROWD_PARTITION} Nodes={HOSTS} DefMemPerGPU=1"
        self._options = Options(
            policy=folder / "gpu_policy.json",
            nodes_per_type=3,
            default_partition=DEFAULT_PARTITION,
            partitions=[crowd, *slurm.partition_lines()],
            conf=["MinJobAge=30", "AllowSpecResourcesUsage=YES", *slurm.conf_lines()],
        )
        drawn = self._write_first_valid(rule_sets)
        self.site = Site({**TABLE, "rules": drawn}, slurm)
        lines = [f"rules: {json.dumps(drawn)}" * bool(drawn), str(slurm)]
        self.conditions = "\n".join(filter(None, lines))
        self._started: dict[str, Cluster] = {}
        self._favoured = ""

    def _write_first_valid(self, rule_sets: Iterator[list[Json]]) -> list[Json]:
        unjudged = {"when": {"partition": CROWD_PARTITION}, "mode": "off"}
        check = [str(build_folder() / "gpu-policy"), "check", str(self._options.policy)]
        for drawn in rule_sets:
            self._options.policy.write_text(json.dumps({**TABLE, "rules": [*drawn, unjudged]}))
            checked = subprocess.run(check, capture_output=True, text=True)
            if checked.returncode == 0:
                return drawn
        raise SandboxError(f"the oracle's policy is not valid:\n{checked.stdout}{checked.stderr}")

    def _start(self, name: str, options: Options) -> Cluster:
        cluster = self._started[name] = self._stack.enter_context(temporary_cluster(options))
        if self.site.slurm.reserved:
            known = log_of(cluster).count(KNOWS)
            hosts = ",".join(host for kind in self.site.open_types for host in kind.hosts)
            terms = f"Nodes={hosts} Users={user_name()},{OWNER} StartTime=now Duration=infinite"
            cluster.ask("scontrol", "create", f"ReservationName={RESERVATION}", *terms.split())
            if options.plugins:
                wait_until(lambda: log_of(cluster).count(KNOWS) > known, "word of the reservation")
        return cluster

    @cached_property
    def guarded(self) -> Cluster:
        return self._start("with the plugin", self._options)

    @cached_property
    def stock(self) -> Cluster:
        return self._start("without the plugin", replace(self._options, plugins=""))

    def favour(self, hosts: list[str]) -> None:
        """An empty cluster would always give its first nodes, and hide a lack of steering."""
        if self._favoured != ",".join(hosts):
            self._favoured = ",".join(hosts)
            for names, weight in ((HOSTS, 10), (self._favoured, 1)):
                for cluster in (self.guarded, self.stock):
                    cluster.ask("scontrol", "update", f"NodeName={names}", f"Weight={weight}")

    def casualties(self) -> str:
        dead = [name for name, each in self._started.items() if not each.daemons.pid("slurmctld")]
        return "".join(f"slurmctld died {name}\n" for name in dead)
