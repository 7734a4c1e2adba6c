"""Seeded settings of slurm.conf that can make a job larger than it asks to be."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from random import Random

RESERVATION = "course"


@dataclass(frozen=True)
class SlurmSettings:
    cluster: list[str] = field(default_factory=list)  # each is KEY=VALUE
    partitions: dict[str, list[str]] = field(default_factory=dict)
    reserved: list[str] = field(default_factory=list)  # the node types of the one reservation

    def __str__(self) -> str:
        lines = [*self.cluster, *(f"PartitionName={line}" for line in self.partition_lines())]
        lines += [f"and a reservation of {', '.join(self.reserved)}"] * bool(self.reserved)
        return f"slurm.conf: {'; '.join(lines)}" if lines else ""

    def conf_lines(self) -> list[str]:
        """A cluster has one default for memory, so another removes the sandbox's own."""
        has_other = any(each.startswith("DefMemPerNode") for each in self.cluster)
        return self.cluster + ["DefMemPerCPU="] * has_other

    def partition_lines(self) -> list[str]:
        return [" ".join([name, *settings]) for name, settings in self.partitions.items()]

    def gives(self, setting: str) -> bool:
        """Whether the cluster or any partition has such a setting."""
        return setting in str(self)

    def default_cpus(self, partition: str) -> int:
        """For each GPU; 0 for no default."""
        settings = " ".join(self.partitions.get(partition, []) + self.cluster)
        found = re.search(r"DefCpuPerGPU=(\d+)", settings)
        return int(found[1]) if found else 0

    def is_exclusive(self, partition: str) -> bool:
        return "OverSubscribe=EXCLUSIVE" in self.partitions.get(partition, [])

    def in_place_of(self, partition: str) -> str:
        """Where a job for this partition goes."""
        found = re.search(r"Alternate=(\S+)", " ".join(self.partitions.get(partition, [])))
        return found[1] if found else partition


def _size(random: Random) -> str:
    """Some are within every GPU's share, some within a few, and some within none."""
    return random.choice(
        [
            f"DefCpuPerGPU={random.choice([2, 8, 16])}",
            f"DefCpuPerGPU={random.choice([2, 8, 16])}",
            f"DefMemPerCPU={random.choice([2000, 10000, 16000])}",
            f"DefMemPerNode={random.choice([16000, 90000, 200000])}",
            f"DefMemPerGPU={random.choice([16000, 90000, 150000])}",
            f"MaxMemPerCPU={random.choice([4000, 12000])}",
        ]
    )


def draw(random: Random, partitions: list[str]) -> SlurmSettings:
    cluster = [random.choice([_size(random)] * 5 + ["SelectTypeParameters=CR_Socket_Memory"])]
    *chosen, spare = random.sample(partitions, 4)
    closed = f"State=INACTIVE Alternate={spare}"
    others = ["MinNodes=2", "OverSubscribe=EXCLUSIVE", "LLN=YES", closed]
    return SlurmSettings(
        cluster, {name: [random.choice([_size(random), random.choice(others)])] for name in chosen}
    )
