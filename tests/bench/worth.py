"""Runs the same seeded job mixes on stock Slurm and under the policy, and compares the outcome."""

from __future__ import annotations

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Iterator

from bench.report import machine, print_table
from bench.worth_figures import CPU_SHARE, MEMORY_SHARE, Request, Run, Site, figures, gpu_seconds
from sandbox.cluster import Cluster
from sandbox.config import Options
from sandbox.hardware import Json, expand_hosts
from sandbox.system import build_folder

SITES = [
    Site(nodes, gpus, demand) for nodes, gpus in ((4, 4), (2, 8)) for demand in (0.65, 0.95)
]
GREEDY_FRACTION = 0.15
SHORTEST_SECONDS, LONGEST_SECONDS = 2, 6
TICK_SECONDS = 0.05
# Accounting has whole seconds, and a job lasts only a few.
MOST_DISAGREEMENT = 0.1


@dataclass(frozen=True)
class Arm:
    """One cluster, with a partition for each site."""

    name: str
    plugins: str
    pairs: bool
    minutes: int  # every job's time limit; Slurm's backfill plans one day ahead


ARMS = [
    Arm("stock Slurm", "", False, 60),
    Arm("shares only", "gpu_policy", False, 60),
    Arm("shares and pairs", "gpu_policy", True, 60),
    Arm("past bf_window", "gpu_policy", True, 2 * 24 * 60),
]


def node_type(site: Site, arm: Arm) -> Json:
    """Two real sockets, and a bridge on each two GPUs. For pairs, each bridge has a socket."""
    bridges = site.gpus // 2
    sockets = bridges if arm.pairs else 2
    return {
        "partitions": [site.partition],
        "gpus": {"v100": site.gpus},
        "cpus": site.gpus * CPU_SHARE,
        "memory": f"{site.gpus * MEMORY_SHARE}M",
        "sockets": sockets,
        "nvlink": [
            {"gpus": [2 * bridge, 2 * bridge + 1], "socket": bridge * sockets // bridges}
            for bridge in range(bridges)
        ],
        "hosts": f"{site.partition}-[1-{site.nodes}]",
    }


def start_cluster(folder: Path, arm: Arm) -> Cluster:
    policy = {
        "version": 1,
        "node_types": {site.partition: node_type(site, arm) for site in SITES},
        "rules": [{"pairs": "require" if arm.pairs else "off"}],
    }
    file = folder.with_suffix(".json")
    file.write_text(json.dumps(policy))
    conf = ["PriorityType=priority/basic", "MinJobAge=2"]  # first come, first served
    most_nodes = max(site.nodes for site in SITES)
    cluster = Cluster(folder)
    options = Options(file, plugins=arm.plugins, nodes_per_type=most_nodes, conf=conf)
    cluster.start(replace(options, accounting=not arm.plugins))
    return cluster


def job_mix(site: Site, seconds: float, seed: int) -> list[Request]:
    """A job asks for its share, or, if greedy, for most of the CPUs or memory of four GPUs."""
    dice = random.Random(seed)
    requests = []
    gpu_seconds = site.demand * site.nodes * site.gpus * seconds
    while gpu_seconds > 0:
        gpus = dice.choices([1, 2, 4], [60, 35, 5])[0]
        cpus, memory_mib = gpus * CPU_SHARE, gpus * MEMORY_SHARE
        if gpus < 4 and dice.random() < GREEDY_FRACTION:
            cpus, memory_mib = dice.choice([(10, memory_mib), (cpus, MEMORY_SHARE * 10 // 3)])
        length = dice.uniform(SHORTEST_SECONDS, LONGEST_SECONDS)
        requests.append(Request(dice.uniform(0, seconds), gpus, cpus, memory_mib, length))
        gpu_seconds -= gpus * length
    return requests


class Client:
    """tests/bench/client.c, on one cluster."""

    def __init__(self, cluster: Cluster) -> None:
        self.process = subprocess.Popen(
            build_folder() / "tests" / "bench" / "client",
            env=cluster.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=(cluster.folder / "log" / "client.log").open("w"),
            text=True,
        )

    def ask(self, *words: object) -> str:
        assert self.process.stdin and self.process.stdout
        print(*words, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            sys.exit(f"bench: Slurm did not answer {words}")
        return answer.strip()

    def running(self) -> Iterator[tuple[str, str, int, set[int]]]:
        """Each job's id, node, CPUs and GPUs."""
        for found in re.finditer(r"(\d+) (\S+) (\d+) \S+IDX:([\d,-]+)\);", self.ask("list")):
            yield found[1], found[2], int(found[3]), set(map(int, expand_hosts(f"[{found[4]}]")))


class Partition:
    """Plays one site's mixes in turn, each on empty nodes. A job is a bare allocation."""

    def __init__(self, client: Client, arm: Arm, site: Site, mixes: list[list[Request]]) -> None:
        self.client, self.arm, self.site, self.mixes = client, arm, site, mixes
        self.played: list[list[Run]] = []
        self.coming: list[Request] = []
        self.jobs: dict[str, Run] = {}  # those that wait or run
        self.origin = 0.0

    def _allocate(self, request: Request) -> str:
        sizes = request.gpus, request.cpus, request.memory_mib
        return self.client.ask("allocate", self.site.partition, *sizes, self.arm.minutes)

    def _submit(self, request: Request, now: float) -> None:
        """A refused job comes straight back, at its share."""
        job = self._allocate(request)
        was_refused = job == "0"
        if was_refused:
            share = request.gpus * CPU_SHARE, request.gpus * MEMORY_SHARE
            request = replace(request, cpus=share[0], memory_mib=share[1])
            job = self._allocate(request)
        if job == "0":
            sys.exit(f"bench: a job within its share was refused: {request}")
        self.jobs[job] = Run(request, now, was_refused)
        self.played[-1].append(self.jobs[job])

    def advance(self) -> bool:
        """Sends and ends what is due. False once all mixes have run."""
        now = time.monotonic()
        if not self.coming and not self.jobs:
            if len(self.played) == len(self.mixes):
                return False
            self.coming = sorted(self.mixes[len(self.played)], key=lambda each: -each.arrival)
            self.played.append([])
            self.origin = now
        for job, run in list(self.jobs.items()):
            if run.start + run.request.seconds <= now:
                run.end = now
                self.client.ask("cancel", job)
                del self.jobs[job]
        while self.coming and self.origin + self.coming[-1].arrival <= now:
            self._submit(self.coming.pop(), now)
        return True


def play(cluster: Cluster, arm: Arm, seconds: float, seeds: range) -> dict[Site, list[list[Run]]]:
    client = Client(cluster)
    partitions = [
        Partition(client, arm, site, [job_mix(site, seconds, seed) for seed in seeds])
        for site in SITES
    ]
    with client.process:
        while sum(partition.advance() for partition in partitions):
            time.sleep(TICK_SECONDS)
            jobs = {job: run for each in partitions for job, run in each.jobs.items()}
            for job, node, cpus, gpus in client.running():
                run = jobs[job]
                if not run.node:
                    run.start, run.node, run.cpus, run.gpus = time.monotonic(), node, cpus, gpus
    return {partition.site: partition.played for partition in partitions}


def stranded_by_waste(cluster: Cluster) -> float:
    """GPU seconds that were stranded while jobs waited, once slurmdbd has every job's end."""
    ends = ["sacct", "--allusers", "--allocations", "--starttime=now-1days", "--format=End"]
    cluster.daemons.wait_for(["slurmdbd"], lambda: "Unknown" not in cluster.ask(*ends))
    hours = json.loads(cluster.ask("gpu-policy", "waste", "--json"))["gpu_hours"]
    return 3600 * float(hours["stranded_while_jobs_waited"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-worth", description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="over which a mix arrives")
    parser.add_argument("--seed", type=int, default=1, help="the first")
    parser.add_argument("--seeds", type=int, default=3, help="how many")
    parser.add_argument("--jobs", type=int, help="about how many in a mix, in place of --seconds")
    arguments = parser.parse_args()
    seconds = arguments.seconds
    if arguments.jobs:
        seconds *= arguments.jobs / len(job_mix(SITES[0], seconds, arguments.seed))
    seeds = range(arguments.seed, arguments.seed + arguments.seeds)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gpu-policy.")))
        clusters = {}
        for number, arm in enumerate(ARMS):
            clusters[arm] = start_cluster(scratch / f"arm{number}", arm)
            stack.callback(clusters[arm].stop)
        print(f"Running {len(seeds)} mixes of {seconds:.0f} seconds each...", file=sys.stderr)
        with ThreadPoolExecutor(len(ARMS)) as pool:
            played = list(pool.map(lambda arm: play(clusters[arm], arm, seconds, seeds), ARMS))
        print(f"{machine(clusters[ARMS[0]])}.\nSeeds {', '.join(map(str, seeds))}.")
        by_waste = stranded_by_waste(clusters[ARMS[0]])
    rows = [
        {"site": str(site), "cluster": arm.name, **figures(site, runs[site])}
        for site in SITES
        for arm, runs in zip(ARMS, played)
    ]
    print_table(list(rows[0]), [list(row.values()) for row in rows])
    own = sum(gpu_seconds(site, mix)["stranded"] for site in SITES for mix in played[0][site])
    print(f"\nStranded on stock Slurm: {own:.0f} GPU seconds; by `gpu-policy waste`, {by_waste:.0f}.")
    if abs(by_waste - own) > MOST_DISAGREEMENT * own:
        sys.exit("bench: `gpu-policy waste` does not agree")


if __name__ == "__main__":
    main()
