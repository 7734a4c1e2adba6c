"""What `make bench-worth` makes of the jobs that ran: splits, waits and idle GPU time."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field
from statistics import mean

CPU_SHARE, MEMORY_SHARE = 3, 48 * 1024  # of a GPU


@dataclass(frozen=True)
class Site:
    nodes: int
    gpus: int  # of a node, bridged 0 to 1, 2 to 3, and so on
    demand: float  # the GPU time asked for, over what the nodes have

    @property
    def partition(self) -> str:
        return f"g{self.gpus}d{self.demand * 100:.0f}"

    def __str__(self) -> str:
        return f"{self.nodes}x{self.gpus} GPUs, {self.demand:.0%}"


@dataclass(frozen=True)
class Request:
    arrival: float
    gpus: int
    cpus: int
    memory_mib: int
    seconds: float


@dataclass
class Run:
    request: Request
    submitted: float
    was_refused: bool
    start: float = math.inf
    end: float = math.inf
    node: str = ""  # this and the rest are what Slurm gave it
    cpus: int = 0
    gpus: set[int] = field(default_factory=set)


def is_pair(gpus: set[int]) -> bool:
    return len({gpu // 2 for gpu in gpus}) == 1


def idle_gpus(site: Site, running: list[Run], waiting: list[Run]) -> Counter[str]:
    """Of the GPUs that are free at one moment: `stranded` ones, and `unpaired` ones.

    The first lack their share of CPUs or memory. The second are no pair, but could otherwise have
    served a 2-GPU job that waits.
    """
    idle: Counter[str] = Counter()
    for node in {run.node for run in running}:
        here = [run for run in running if run.node == node]
        free = set(range(site.gpus)).difference(*(run.gpus for run in here))
        cpu_shares = sum(run.cpus for run in here) / CPU_SHARE
        memory_shares = sum(run.request.memory_mib for run in here) / MEMORY_SHARE
        usable = min(len(free), site.gpus - math.ceil(max(cpu_shares, memory_shares)))
        idle["stranded"] += len(free) - usable
        if not any(gpu ^ 1 in free for gpu in free):
            idle["unpaired"] += usable // 2 * 2
    wanted = sum(2 for run in waiting if len(run.gpus) == 2)
    idle["unpaired"] = min(idle["unpaired"], wanted)
    return idle


def gpu_seconds(site: Site, runs: list[Run]) -> dict[str, float]:
    """All that one mix had, and what was idle while some job waited: in all, and by cause."""
    moments = sorted(moment for run in runs for moment in (run.submitted, run.start, run.end))
    gpus = site.nodes * site.gpus
    totals = {"all": gpus * (moments[-1] - moments[0]), "idle": 0, "stranded": 0, "unpaired": 0}
    for begin, end in zip(moments, moments[1:]):
        waiting = [run for run in runs if run.submitted <= begin < run.start]
        if not waiting:
            continue
        running = [run for run in runs if run.start <= begin < run.end]
        idle = idle_gpus(site, running, waiting)
        idle["idle"] = gpus - sum(len(run.gpus) for run in running)
        for cause, count in idle.items():
            totals[cause] += count * (end - begin)
    return totals


def figures(site: Site, mixes: list[list[Run]]) -> dict[str, str]:
    def waits(runs: list[Run], gpus: int) -> list[float]:
        return [run.start - run.submitted for run in runs if len(run.gpus) == gpus]

    def part_of_all(cause: str) -> str:
        return f"{sum(time[cause] for time in times) / sum(time['all'] for time in times):.1%}"

    runs = [run for mix in mixes for run in mix]
    times = [gpu_seconds(site, mix) for mix in mixes]
    twos = [run.gpus for run in runs if len(run.gpus) == 2]
    split = sum(not is_pair(gpus) for gpus in twos)
    means = [mean(waits(mix, 2)) for mix in mixes]
    return {
        "split": f"{split} of {len(twos)}",
        "2-GPU wait": f"{mean(waits(runs, 2)):.1f} ({min(means):.1f} to {max(means):.1f})",
        "worst": f"{max(waits(runs, 2)):.1f}",
        "1-GPU wait": f"{mean(waits(runs, 1)):.1f}",
        "idle": part_of_all("idle"),
        "stranded": part_of_all("stranded"),
        "unpaired": part_of_all("unpaired"),
        "refused": f"{sum(run.was_refused for run in runs)} of {len(runs)}",
    }
