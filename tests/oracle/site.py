"""The policy as the manual describes it, worked out again without any of the engine's code."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from fractions import Fraction
from typing import Iterator

from oracle.request import GPU_OPTIONS, Request
from oracle.slurm_settings import SlurmSettings
from sandbox import hardware
from sandbox.allocation import Allocation
from sandbox.hardware import Json, NodeType, amount, as_list, for_model

DEFAULT_PARTITION = "gpu"


@dataclass(frozen=True)
class Candidate:
    partition: str
    kind: NodeType


def minutes(time: str) -> float:
    """Reads "90", and what scontrol prints: "1-02:00:00" or "UNLIMITED"."""
    if time == "UNLIMITED":
        return math.inf
    days, _, clock = time.rpartition("-")
    parts = [int(part) for part in clock.split(":")]
    return int(days or 0) * 1440 + (parts[0] * 60 + parts[1] if len(parts) == 3 else parts[0])


class Site:
    def __init__(self, policy: Json, slurm: SlurmSettings = SlurmSettings()) -> None:
        self.policy = policy
        self.slurm = slurm
        self.types = hardware.node_types(policy)
        self.type_of = {host: kind for kind in self.types for host in kind.hosts}
        self.partitions = list(dict.fromkeys(p for kind in self.types for p in kind.partitions))
        self.models = policy["models"]
        # Where there is a reservation, every request names it.
        self.open_types = [kind for kind in self.types if kind.name in slurm.reserved] or self.types

    def model_named(self, name: str) -> str:
        """ "" where there is none."""
        for model, entry in self.models.items():
            if name.lower() in (known.lower() for known in [model, *entry.get("aliases", [])]):
                return str(model)
        return ""

    def settings(
        self, request: Request, partition: str, node_type: str = "", model: str = ""
    ) -> Json:
        facts = {
            "partition": partition,
            "node_type": node_type,
            "model": model,
            "job_type": "batch" if request.client == "sbatch" else "interactive",
        }

        def matches(match: Json) -> bool:
            return all(
                any(fnmatchcase(facts[key], pattern) for pattern in as_list(patterns))
                for key, patterns in match.items()
            )

        settings = {}
        for rule in self.policy.get("rules", []):
            if matches(rule.get("when", {})) and not ("unless" in rule and matches(rule["unless"])):
                settings.update(rule)
        if "mode" in settings:  # the oracle's rules name only those that let every job in
            return {"mode": settings["mode"], "pairs": "off"}
        return {key: value for key, value in settings.items() if value is not None}

    def settings_at(self, request: Request, where: Candidate) -> list[Json]:
        """For each of the node type's models."""
        models = dict.fromkeys(gpu.model for gpu in where.kind.gpus)
        return [self.settings(request, where.partition, where.kind.name, each) for each in models]

    def fills(self, request: Request) -> set[str]:
        """What a rule may add. A job has one figure wherever it runs, so any candidate's counts."""
        filled: set[str] = set()
        for candidate in self.candidates(request):
            for settings in self.settings_at(request, candidate):
                filled.update(settings.get("fill", []), ["cpus"] * ("min_cpus_per_gpu" in settings))
        return filled

    def is_unjudged(self, request: Request, partition: str) -> bool:
        return "mode" in self.settings(request, partition)

    def is_route(self, request: Request, partition: str) -> bool:
        return bool(self.settings(request, partition).get("route"))

    def partitions_for(self, request: Request) -> list[str]:
        routed = [each for each in self.partitions if self.is_route(request, each)]
        unsaid = [*routed, DEFAULT_PARTITION] if request.wants_gpu else [DEFAULT_PARTITION]
        named = request.items("partition") or unsaid
        return list(dict.fromkeys(map(self.slurm.in_place_of, named)))

    def _types_for(self, request: Request, partition: str, model: str) -> list[NodeType]:
        return [
            kind
            for kind in self.open_types
            if partition in kind.partitions
            and (not model or any(gpu.model == model for gpu in kind.gpus))
            and request.accepts_features(kind.features)
            and set(kind.hosts) - set(request.items("exclude"))
            and set(kind.hosts) >= set(request.items("nodelist"))
        ]

    def renamed(self, request: Request, partition: str) -> Request:
        """With the GPU that a rule adds, and under the names that Slurm knows."""
        if not request.wants_gpu and self.settings(request, partition).get("without_gpu") == "add":
            request = request.plus({"gres": "gpu:1"})
        return request.with_gpu_types(self.model_named).plus({"partition": partition})

    def meaning(self, request: Request, partition: str) -> Request:
        """What to ask of a Slurm without the plugin, for the job that the user means."""
        request = self.renamed(request, partition)
        model = self.settings(request, partition).get("default_model")
        # A default gives way where the user's own choice of place rules it out.
        if not model or request.gpu_type or not self._types_for(request, partition, model):
            return request
        if request.wants_gpu and not request.uses(*GPU_OPTIONS):
            request = request.plus({"gpus": str(request.gpus_on(1))})
        return request.with_gpu_types(lambda _: str(model))

    def is_sliced(self, kind: NodeType) -> bool:
        return all(self.models[gpu.model].get("slice") for gpu in kind.gpus)

    def candidates(self, request: Request) -> list[Candidate]:
        found = []
        for partition in self.partitions_for(request):
            model = self.meaning(request, partition).gpu_type
            found += [Candidate(partition, k) for k in self._types_for(request, partition, model)]
        open_to_it = [
            candidate
            for candidate in found
            if self.settings(request, candidate.partition).get("untyped") != "reject"
            and not all(each.get("deny") for each in self.settings_at(request, candidate))
        ]
        if all(self.is_sliced(candidate.kind) for candidate in open_to_it):
            return found
        return [
            candidate
            for candidate in found
            if not self.is_sliced(candidate.kind)
            or self.meaning(request, candidate.partition).gpu_type
            or not request.wants_gpu
        ]

    def gpu_share(self, kind: NodeType, model: str, settings: Json, resource: str) -> Fraction:
        """One GPU's "cpus", or its "memory" in MiB."""
        entry = self.policy["node_types"][kind.name]
        stated = settings.get(f"max_{resource}_per_gpu") or for_model(
            entry.get(f"{resource}_per_gpu"), model
        )
        share = amount(stated) if stated else amount(entry[resource]) / len(kind.gpus)
        return max(share, amount(settings.get(f"allow_{resource}_per_gpu", 0)))

    def each_gpu(self, request: Request, got: Allocation) -> Iterator[tuple[NodeType, str, Json]]:
        """The node type, the model and the settings of each GPU in an allocation."""
        for node in got.nodes:
            kind = self.type_of[node.host]
            for index in node.gpus:
                model = kind.gpus[index].model
                yield kind, model, self.settings(request, got.fields["Partition"], kind.name, model)

    def share(self, request: Request, got: Allocation) -> tuple[int, int]:
        """The CPUs and MiB that go with an allocation's GPUs. Each node's are rounded alone."""
        cpus = memory_mib = 0
        for node in got.nodes:
            kind = self.type_of[node.host]
            gpus = list(self.each_gpu(request, replace(got, nodes=[node])))
            cores = sum(self.gpu_share(*gpu, "cpus") for gpu in gpus) // kind.threads
            cpus += max(cores, 1) * kind.threads
            memory = sum(self.gpu_share(*gpu, "memory") for gpu in gpus)
            memory_mib += min(int(memory), kind.memory_mib)
        return cpus, memory_mib

    def links(self, request: Request, where: Candidate, gpus: int) -> bool:
        """Whether the rules want so many GPUs linked there, and a group could hold them."""
        settings = self.settings_at(request, where)[0]
        wanted = settings.get("pairs") != "off" if gpus == 2 else settings.get("links") == "require"
        return wanted and any(len(gpu.linked_to) + 1 >= gpus for gpu in where.kind.gpus)

    def is_linked(self, got: Allocation) -> bool:
        """Whether each node gave several GPUs, with NVLink between any two."""
        for node in got.nodes:
            first, *others = node.gpus or [0]
            if not others or not set(others) <= self.type_of[node.host].gpus[first].linked_to:
                return False
        return True
