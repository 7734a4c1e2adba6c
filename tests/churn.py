"""Starts and ends random jobs on a running private cluster, and checks each one's linked GPUs."""

from __future__ import annotations

import argparse
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from sandbox import allocation
from sandbox.allocation import Allocation, NodeGrant
from sandbox.cluster import Cluster
from sandbox.config import Layout, Options
from sandbox.hardware import NodeType, expand_hosts
from sandbox.system import wait_until

MOST_STEPS_FOR_A_START = 50
MOST_FAULTS = 5
MOST_NODES_PER_TYPE = 8
# For {n} GPUs on a node, and whether each of them has a task. All but the last are for one node.
SPELLINGS = {
    "--gres=gpu:{n}": False,
    "--gres=gpu:{n} --ntasks={n}": True,
    "--gpus={n}": False,
    "--gpus-per-node={n} --ntasks-per-node={n}": True,
    "--gpus-per-task=1 --ntasks={n}": True,
    "--gpus-per-task={n} --ntasks=1": False,
    "--ntasks={n} --ntasks-per-gpu=1": True,
    "--gres=gpu:{n} --nodes=2": False,
}


@dataclass(frozen=True)
class Request:
    options: str
    nodes: int
    gpus: int  # on each node, as are its CPUs
    cpus: int


def groups_of(kind: NodeType) -> set[frozenset[int]]:
    return {gpu.linked_to | {index} for index, gpu in enumerate(kind.gpus) if gpu.linked_to}


@dataclass
class Load:
    """Jobs within their share, on one partition whose linked nodes are alike."""

    cluster: Cluster
    partition: str
    random: Random
    by_socket: bool = True  # Slurm has a socket for each group, so any spelling can wait for one
    always: bool = True  # else a job is to be linked only where a group is free
    most_gpus: int = 2
    running: dict[str, Allocation] = field(default_factory=dict)
    starts: int = 0
    waits: int = 0
    waits_for_cores: int = 0  # those with a group free, but too few cores beside it
    faults: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        policy = self.cluster.folder / "gpu_policy.json"
        known = Layout(Options(policy=policy, nodes_per_type=MOST_NODES_PER_TYPE)).nodes
        hosts = self.cluster.ask("sinfo", "-hN", "-p", self.partition, "-o", "%N").split()
        self.nodes = {host: known[host] for host in hosts}
        self.linked = [host for host in hosts if known[host].has_nvlink]
        self.kind = known[self.linked[0]]
        self.taken_cores: dict[str, set[tuple[str, int]]] = {}  # by job

    def _start(self, options: str) -> Allocation | None:
        """None where the job would have to wait, or is refused."""
        command = ["salloc", "--no-shell", "--immediate=1", "-p", self.partition, *options.split()]
        granted = re.search(r"Granted job allocation (\d+)", self.cluster.run(*command).stderr)
        if not granted:
            return None
        shown = self.cluster.ask("scontrol", "-d", "show", "job", granted[1])
        self.running[granted[1]] = allocation.parse(shown)
        self.taken_cores[granted[1]] = {
            (host, int(cpu) // self.kind.threads)
            for hosts, cpus in re.findall(r"\sNodes=(\S+) CPU_IDs=(\S+)", shown)
            for host in expand_hosts(hosts)
            for cpu in expand_hosts(f"[{cpus}]")
        }
        return self.running[granted[1]]

    def _end(self, count: int) -> None:
        jobs = self.random.sample(list(self.running), min(count, len(self.running)))
        if not jobs:
            return
        for job in jobs:
            del self.running[job], self.taken_cores[job]
        self.cluster.ask("scancel", *jobs)
        listing = ("squeue", "--noheader", "--format=%i")
        wait_until(lambda: set(jobs).isdisjoint(self.cluster.ask(*listing).split()), "jobs to end")

    def _sockets_with_room(self, host: str, gpus: int, but: NodeGrant | None = None) -> set[int]:
        """Those with a group that has this many GPUs free, or would have but for one grant."""
        grants = [each for got in self.running.values() for each in got.nodes if each is not but]
        taken = {index for each in grants if each.host == host for index in each.gpus}
        free = [group for group in groups_of(self.kind) if len(group - taken) >= gpus]
        return {self.kind.gpus[min(group)].socket for group in free}

    def _free_cpus(self, host: str, socket: int) -> int:
        size = self.kind.cores_per_socket
        cores = {(host, core) for core in range(socket * size, (socket + 1) * size)}
        return len(cores.difference(*self.taken_cores.values())) * self.kind.threads

    def _is_split(self, grant: NodeGrant) -> bool:
        kind = self.nodes[grant.host]
        if any(group.issuperset(grant.gpus) for group in groups_of(kind)):
            return False
        if self.always or not kind.has_nvlink:
            return True
        # With Cores= in gres.conf, Slurm looks only on the socket that gives the job its CPUs.
        sockets = self._sockets_with_room(grant.host, len(grant.gpus), but=grant)
        if kind.binds_gpus_to_cores:
            sockets &= {kind.gpus[index].socket for index in grant.gpus}
        return bool(sockets)

    def _check_wait(self, request: Request) -> None:
        self.waits += 1
        room = {host: self._sockets_with_room(host, request.gpus) for host in self.linked}
        fitting = [
            host
            for host, sockets in room.items()
            if any(self._free_cpus(host, socket) >= request.cpus for socket in sockets)
        ]
        if len(fitting) >= request.nodes:
            self.faults.append(f"{request.options} waits, with a group free on {fitting}")
        elif sum(map(bool, room.values())) >= request.nodes:
            self.waits_for_cores += 1

    def _cpus_per_gpu(self) -> int:
        return self.kind.cpus // len(self.kind.gpus)

    def _draw(self) -> Request:
        spellings = list(SPELLINGS)
        if not self.by_socket:
            spellings = [each for each in spellings[:-1] if "--gpus-per-task" not in each]
        spelling = self.random.choice(spellings)
        gpus = self.random.randint(2, self.most_gpus)
        most = min(gpus * self._cpus_per_gpu(), self.kind.cores_per_socket * self.kind.threads)
        if not SPELLINGS[spelling] and "task" not in spelling and self.random.random() < 0.4:
            option, count = "--cpus-per-gpu", gpus
        else:
            option, count = "--cpus-per-task", gpus if SPELLINGS[spelling] else 1
        each = self.random.randint(1, most // count)
        nodes = 2 if "--nodes" in spelling else 1
        return Request(f"{spelling.format(n=gpus)} {option}={each}", nodes, gpus, each * count)

    def _start_linked_job(self) -> bool:
        request = self._draw()
        got = self._start(request.options)
        if not got:
            if self.by_socket:
                self._check_wait(request)
            return False
        self.starts += 1
        if any(map(self._is_split, got.nodes)):
            self.faults.append(f"split: {request.options}: {got}")
        elif any((len(each.gpus), each.cpus) != (request.gpus, request.cpus) for each in got.nodes):
            self.faults.append(f"not what {request.options} asks for: {got}")
        return True

    def _step(self) -> None:
        """A job ends only when another cannot start, so the free GPUs are few and scattered."""
        if self.random.random() < 0.4:
            cpus = self.random.randint(1, self._cpus_per_gpu())
            if self._start(f"--gres=gpu:1 --cpus-per-task={cpus}"):
                return
        elif self._start_linked_job():
            return
        self._end(self.random.choice([2, 2, 2, 6]))

    def run(self, starts: int) -> str:
        """Returns the faults, a line each, and a summary."""
        for _ in range(starts * MOST_STEPS_FOR_A_START):
            if self.starts == starts or len(self.faults) == MOST_FAULTS:
                break
            self._step()
        else:
            self.faults.append(f"only {self.starts} linked jobs started")
        summary = (
            f"{self.partition}: {self.starts} starts, {self.waits} waits "
            f"({self.waits_for_cores} for the cores of a free group), {len(self.faults)} faults"
        )
        return "\n".join([*self.faults, summary])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dir", type=Path, required=True, help="the cluster's folder")
    parser.add_argument("--partition", default="main")
    parser.add_argument("--expect", choices=["always", "by-link", "if-free"], required=True)
    parser.add_argument("--most-gpus", type=int, default=2, help="of a linked job, on a node")
    parser.add_argument("--starts", type=int, default=15)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    load = Load(
        Cluster(arguments.dir),
        arguments.partition,
        Random(arguments.seed),
        by_socket=arguments.expect == "always",
        always=arguments.expect != "if-free",
        most_gpus=arguments.most_gpus,
    )
    print(load.run(arguments.starts))
    return 1 if load.faults else 0


if __name__ == "__main__":
    sys.exit(main())
