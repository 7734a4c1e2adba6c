"""A request as its user types it, and what can be read from it without asking Slurm."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Callable

from sandbox.hardware import expand_hosts

Options = dict[str, str]  # by long name; "" for a bare flag

GPU_OPTIONS = ("gres", "gpus", "gpus-per-node", "gpus-per-task", "gpus-per-socket")
MEMORY_OPTIONS = ("mem", "mem-per-cpu", "mem-per-gpu")
ARRAY = "0-1%1"  # two tasks, one after the other
NODE_PARTS = ("sockets-per-node", "cores-per-socket", "threads-per-core")


def _plainly(name: str, value: str) -> Options:
    """The options that this one is short for, without the "gpu:" of --gres."""
    if name == "extra-node-info":
        return dict(zip(NODE_PARTS, value.split(":")))
    if name == "tres-per-task":
        counts = {"gpus-per-task": r"gres/gpu[:=]([^,]+)", "cpus-per-task": r"cpu=(\d+)"}
        found = {option: re.search(pattern, value) for option, pattern in counts.items()}
        return {option: each[1].replace("=", ":") for option, each in found.items() if each}
    return {name: re.sub(r"\bgpu:", "", value) if name == "gres" else value}


@dataclass(frozen=True)
class Request:
    client: str  # sbatch, salloc or srun
    options: Options

    def __str__(self) -> str:
        return shlex.join([self.client, *self.words()])

    def words(self) -> list[str]:
        return [
            f"--{name}={value}" if value else f"--{name}" for name, value in self.options.items()
        ]

    @cached_property
    def _plain(self) -> Options:
        return {k: v for option in self.options.items() for k, v in _plainly(*option).items()}

    def uses(self, *names: str) -> bool:
        return any(name in self._plain for name in names)

    def number(self, name: str) -> int:
        """0 where the option is absent; the first of a range or a list."""
        return int(re.split("[-,]", self._plain.get(name, "0"))[0])

    def items(self, name: str) -> list[str]:
        return expand_hosts(self.options.get(name, ""))

    def plus(self, options: Options) -> Request:
        """As if these were typed after the user's own."""
        return replace(
            self.without(*options), options={**self.without(*options).options, **options}
        )

    def without(self, *names: str) -> Request:
        return replace(self, options={k: v for k, v in self.options.items() if k not in names})

    def advised(self, advice: str) -> Request:
        """As a user would change it on reading a Try: line."""
        client = re.match(r"as an? \w+ job \((\w+)\)", advice)
        added = shlex.split("".join(re.findall(r"(?:^|with )(--.*)", advice)))
        return (
            replace(self, client=client[1] if client else self.client)
            .without(*re.findall(r"without --([a-z-]+)", advice))
            .plus({name[2:]: value for name, _, value in (word.partition("=") for word in added)})
        )

    def _gpus_in(self, name: str) -> list[tuple[str, int]]:
        """Each type, or "" for none, with its count."""
        items = [item.rpartition(":") for item in self._plain.get(name, "").split(",") if item]
        return [(gpu_type, int(count)) for gpu_type, _, count in items]

    @property
    def wants_gpu(self) -> bool:
        return self.uses(*GPU_OPTIONS, "ntasks-per-gpu")

    @property
    def gpu_types(self) -> list[str]:
        """As typed."""
        named = [gpu_type for name in GPU_OPTIONS for gpu_type, _ in self._gpus_in(name)]
        return list(dict.fromkeys(filter(None, named)))

    @property
    def gpu_type(self) -> str:
        """The first; "" for none."""
        return next(iter(self.gpu_types), "")

    def gpu_count(self, *names: str) -> int:
        return max(sum(count for _, count in self._gpus_in(name)) for name in names)

    def with_gpu_types(self, rename: Callable[[str], str]) -> Request:
        """`rename` is given each type, and "" for each count that has none."""
        options = dict(self.options)
        for name in filter(self.uses, GPU_OPTIONS):
            items = [f"{rename(old)}:{count}".lstrip(":") for old, count in self._gpus_in(name)]
            if name in options:
                options[name] = ",".join("gpu:" * (name == "gres") + item for item in items)
            else:
                others = re.findall(r"cpu=\d+", options["tres-per-task"])
                options["tres-per-task"] = ",".join([f"gres/gpu:{items[0]}", *others])
        return replace(self, options=options)

    def tasks_on(self, nodes: int) -> int:
        """The fewest tasks that the options promise."""
        if self.uses("ntasks"):
            return max(self.number("ntasks"), nodes)
        if self.uses("ntasks-per-gpu"):
            return self.number("ntasks-per-gpu") * self.without("ntasks-per-gpu").gpus_on(nodes)
        if self.uses("gpus") and self.uses("gpus-per-task"):
            return max(self.gpu_count("gpus") // self.gpu_count("gpus-per-task"), 1)
        return nodes * (self.number("ntasks-per-node") or 1)

    def gpus_on(self, nodes: int) -> int:
        """The fewest GPUs that the options promise."""
        if self.uses("ntasks-per-gpu") and not self.uses(*GPU_OPTIONS):
            return max(self.number("ntasks") // self.number("ntasks-per-gpu"), 1)
        return max(
            self.gpu_count("gpus"),
            self.gpu_count("gpus-per-task") * self.without("ntasks-per-gpu").tasks_on(nodes),
            self.gpu_count("gpus-per-socket") * self.number("sockets-per-node") * nodes,
            self.gpu_count("gres", "gpus-per-node") * nodes,
        )

    @property
    def is_exclusive(self) -> bool:
        """Slurm gives such a job all of a node's GPUs."""
        shuts_out_all = self.options.get("exclusive") in ("", "topo")
        return shuts_out_all or self.uses("core-spec", "thread-spec")

    @property
    def wants_whole_nodes(self) -> bool:
        shuts_out_users = self.options.get("exclusive") in ("user", "mcs")
        return self.is_exclusive or shuts_out_users or self.options.get("mem") == "0"

    def accepts_features(self, features: list[str]) -> bool:
        """The generator writes no parentheses, and never mixes & with |."""
        constraint = self.options.get("constraint")
        return not constraint or any(
            all(term in features for term in choice.split("&")) for choice in constraint.split("|")
        )
