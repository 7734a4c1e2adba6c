"""The nodes that a policy describes. Shares no code with the engine, so it can judge the engine."""

from __future__ import annotations

import json
import math
import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, Collection

from sandbox.system import SandboxError

Json = Any

# For a node type that states neither a total nor a share.
ASSUMED_CPUS_PER_GPU = 8
ASSUMED_MIB_PER_GPU = 64 * 1024


@dataclass(frozen=True)
class Gpu:
    model: str
    gres_type: str
    socket: int
    linked_to: frozenset[int]


@dataclass(frozen=True)
class NodeType:
    name: str
    hosts: list[str]  # empty where the policy lists none
    gpus: list[Gpu]  # by Slurm's index
    cpus: int
    memory_mib: int
    sockets: int
    threads: int
    features: list[str]
    partitions: list[str]  # empty for any

    @property
    def cores_per_socket(self) -> int:
        return math.ceil(self.cpus / self.threads / self.sockets)

    @property
    def has_nvlink(self) -> bool:
        return any(gpu.linked_to for gpu in self.gpus)

    @property
    def binds_gpus_to_cores(self) -> bool:
        """As `gpu-policy topology` advises: not where a socket has several GPUs but no bridge."""
        bridged = {gpu.socket for gpu in self.gpus if gpu.linked_to}
        others = [gpu.socket for gpu in self.gpus if gpu.socket not in bridged]
        return not bridged or len(others) == len(set(others))

    def are_a_pair(self, indices: Collection[int]) -> bool:
        return len(indices) == 2 and max(indices) in self.gpus[min(indices)].linked_to


def read_policy(path: Path) -> Json:
    try:
        return json.loads(path.read_bytes(), parse_float=Fraction)
    except (OSError, ValueError) as error:
        raise SandboxError(f"{path}: {error}") from error


def as_list(value: Json) -> list[Json]:
    """In a policy, one item will do for a list."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def for_model(value: Json, model: str) -> Json:
    """Reads a key that takes one value, or one for each model."""
    return value.get(model) if isinstance(value, dict) else value


def size_mib(size: str) -> Fraction:
    found = re.fullmatch(r"\s*([\d.]+)\s*([KMGTP])(i?B)?\s*", size, re.IGNORECASE)
    if not found:
        raise ValueError(f"{size!r} is not a size")
    return Fraction(found[1]) * Fraction(1024) ** ("KMGTP".index(found[2].upper()) - 1)


def amount(value: Json) -> Fraction:
    """A number of CPUs, or a size in MiB."""
    return size_mib(value) if isinstance(value, str) else Fraction(value)


def expand_hosts(hostlist: str) -> list[str]:
    """Turns "a[1-2],b" into a1, a2 and b."""
    hosts = []
    for item in re.findall(r"(?:[^,\s\[]|\[[^\]]*\])+", hostlist):
        found = re.fullmatch(r"([^\[]*)\[([^\]]*)\](.*)", item)
        if not found:
            hosts.append(item)
            continue
        for span in found[2].split(","):
            first, _, last = span.partition("-")
            for number in range(int(first), int(last or first) + 1):
                hosts += expand_hosts(f"{found[1]}{number:0{len(first)}}{found[3]}")
    return hosts


def _gpus(entry: Json, sockets: int) -> list[Gpu]:
    models = [model for model, count in entry["gpus"].items() for _ in range(count)]
    nvlink = entry.get("nvlink")
    groups = [{"gpus": list(range(len(models)))}] if nvlink == "all" else as_list(nvlink)
    gpus = []
    for index, model in enumerate(models):
        group: Json = next((group for group in groups if index in as_list(group["gpus"])), {})
        gres_type = for_model(entry.get("gres_type"), model)
        gpus.append(
            Gpu(
                model=model,
                gres_type=model if gres_type is None else gres_type,
                socket=group.get("socket", index * sockets // len(models)),
                linked_to=frozenset(as_list(group.get("gpus"))) - {index},
            )
        )
    return gpus


def _total(entry: Json, key: str, assumed: int) -> int:
    """The node's CPUs or MiB: as stated, or else enough for the share of every GPU."""
    if key in entry:
        return int(amount(entry[key]))
    if f"{key}_by_gpu_count" in entry:
        return int(max(amount(share) for share in as_list(entry[f"{key}_by_gpu_count"])))
    total = Fraction(0)
    for model, count in entry["gpus"].items():
        share = for_model(entry.get(f"{key}_per_gpu"), model)
        total += count * (assumed if share is None else amount(share))
    return math.ceil(total)


def _node_type(name: str, entry: Json) -> NodeType:
    sockets = entry.get("sockets", 1)
    threads = entry.get("threads_per_core", 1)
    cpus = _total(entry, "cpus", ASSUMED_CPUS_PER_GPU)
    if "cpus" not in entry:
        cpus += -cpus % (sockets * threads)
    return NodeType(
        name=name,
        hosts=expand_hosts(",".join(as_list(entry.get("hosts")))),
        gpus=_gpus(entry, sockets),
        cpus=cpus,
        memory_mib=_total(entry, "memory", ASSUMED_MIB_PER_GPU),
        sockets=sockets,
        threads=threads,
        features=as_list(entry.get("features")),
        partitions=as_list(entry.get("partitions")),
    )


def node_types(policy: Json) -> list[NodeType]:
    try:
        return [_node_type(name, entry) for name, entry in policy["node_types"].items()]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise SandboxError(
            f"cannot build nodes from this policy ({error!r}); `gpu-policy check` says why"
        ) from error


def partitions_in_rules(policy: Json) -> list[str]:
    """The partitions that rules name outright, not by a pattern."""
    return [
        name
        for rule in as_list(policy.get("rules"))
        for match in ("when", "unless")
        for name in as_list((rule.get(match) or {}).get("partition"))
        if not re.search(r"[*?\[]", name)
    ]
