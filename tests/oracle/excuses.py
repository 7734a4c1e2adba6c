"""
The findings that do not fail a run. Each kind is a limit that docs/limits.md states, and has a cap.
"""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Callable

from oracle.finding import Finding
from oracle.request import MEMORY_OPTIONS
from oracle.site import Site
from oracle.stage import TABLE
from sandbox.allocation import Allocation
from sandbox.system import PROJECT, SandboxError, slurm_release

LIMITS = "docs/limits.md"


@dataclass(frozen=True)
class Excuse:
    name: str
    quote: str  # from LIMITS
    percent: float  # of a run's requests, at most
    applies: Callable[[Finding], bool]

    def cap(self, requests: int) -> int:
        return math.ceil(requests * self.percent / 100)

    def place(self) -> str:
        text = (PROJECT / LIMITS).read_text()
        found = re.search(r"\s+".join(map(re.escape, self.quote.split())), text)
        if not found:
            raise SandboxError(f'{LIMITS} lacks what the excuse {self.name} cites: "{self.quote}"')
        return f"{LIMITS}:{len(text[: found.start() + 1].splitlines())}"


def _slots(value: str) -> int:
    """Reads "4(x2),1" from a variable, or "4 tasks with 1 GPUs" from a step."""
    if " tasks" in value:
        return sum(map(int, re.findall(r"(\d+) tasks", value)))
    runs = re.findall(r"(\d+)(?:\(x(\d+)\))?", value)
    return sum(int(each) * int(nodes or 1) for each, nodes in runs)


def _follows_the_size(finding: Finding) -> bool:
    """It only shows that the nodes gave other amounts: no step fails, and no CPU loses its slot."""
    if finding.kind not in ("variable", "step") or finding.is_failed_step:
        return False
    assert finding.got and finding.twin
    if finding.kind == "variable" and "TASKS_PER_NODE" not in finding.subject:
        return re.search(r"_ON_NODE|CPUS_PER_NODE", finding.subject) is not None
    ours, stock = map(_slots, finding.values)
    return ours == stock or ours * finding.twin.cpus >= stock * finding.got.cpus


def _is_filled(finding: Finding) -> bool:
    if "mem_per_tres" in finding.notes and re.search("MEM_PER_(CPU|NODE)", finding.subject):
        return finding.values[0] == "unset" and not finding.request.uses(*MEMORY_OPTIONS)
    if "fill cpus" not in finding.notes or not _follows_the_size(finding):
        return False
    ours, stock = map(_slots, finding.values)
    return finding.subject != "srun" or ours == stock  # a bare srun must run as many tasks


def _has_filled_tasks(finding: Finding) -> bool:
    has_own = finding.request.uses("ntasks", "ntasks-per-node")
    if has_own or "fill tasks" not in finding.notes or finding.is_failed_step:
        return False
    is_told = finding.kind == "variable" and re.search("TASK|NPROCS|CPUS", finding.subject)
    return finding.kind == "step" or bool(is_told)


def _is_lowered(finding: Finding) -> bool:
    is_memory = finding.kind == "variable" and "_MEM_" in finding.subject
    if "mem_per_node" in finding.notes:  # and with it the CPUs that MaxMemPerCPU adds
        is_memory |= "_PER_TASK" in finding.subject or "one after the other" in finding.values[0]
        is_memory |= finding.subject == "CPUs" and "MaxMemPerCPU" in finding.conditions
    has_list = len(finding.request.items("partition")) > 1  # whose defaults differ
    has_more = finding.kind == "grown" and finding.subject != "GPUs" and has_list
    return "lowered" in finding.notes and (is_memory or has_more or _follows_the_size(finding))


def _sees_what_it_was_given(finding: Finding) -> bool:
    return _is_filled(finding) or _has_filled_tasks(finding) or _is_lowered(finding)


def _is_evened(finding: Finding) -> bool:
    def is_even(got: Allocation, with_cpus: bool) -> bool:
        return len({(len(node.gpus), node.cpus * with_cpus) for node in got.nodes}) == 1

    got, twin = finding.got, finding.twin
    if not (got and twin and _follows_the_size(finding)):
        return False
    return any(is_even(got, each) and not is_even(twin, each) for each in (False, True))


def _waits_for_fewer_nodes(finding: Finding) -> bool:
    is_spread = finding.twin is not None and len(finding.twin.nodes) > 1
    return finding.kind == "waits" and "max_nodes" in finding.notes and is_spread


def _cannot_run_where_it_fits(finding: Finding) -> bool:
    by_slurm = finding.kind == "bad-advice" and finding.subject == "Slurm"
    return (by_slurm or finding.kind == "unexplained") and not finding.twin


def _has_other_sockets(finding: Finding) -> bool:
    """Only 22.05 gives too many, and so counts their memory. Later releases are told how few."""
    if "CR_Socket" not in finding.conditions:
        return False
    if slurm_release() >= (23, 2):
        return "block_sockets" in finding.notes and _follows_the_size(finding)
    if finding.kind == "refused" and finding.twin:
        return "too-much-memory" in finding.notes and finding.twin.gpus > len(finding.twin.nodes)
    return finding.got is not None and finding.got.gpus > 1 and "whole sockets" in finding.subject


def _takes_whole_nodes_along(finding: Finding) -> bool:
    is_count = finding.kind == "against-rule" and re.match(r"\d+ GPUs on \w+$", finding.subject)
    if not is_count or not finding.got or "EXCLUSIVE" not in finding.conditions:
        return False
    kinds = Site(TABLE).type_of
    is_whole = all(node.cpus == kinds[node.host].cpus for node in finding.got.nodes)
    return is_whole and slurm_release() < (23, 2)


def _has_other_task_variables(finding: Finding) -> bool:
    """Slots differ by less than one a node, or the same CPUs and GPUs are written another way."""
    if finding.kind not in ("variable", "step") or finding.is_failed_step or not finding.got:
        return False
    if finding.subject in ("SLURM_TASKS_PER_NODE", "mpirun"):
        ours, stock = map(_slots, finding.values)
        is_counted = bool({"ntasks_per_node", "cpus_per_task"} & finding.notes)
        return is_counted and abs(ours - stock) <= len(finding.got.nodes) <= ours
    if finding.subject == "SLURM_TRES_PER_TASK" and "renamed" in finding.notes:
        return len({value.replace("=", ":") for value in finding.values}) == 1
    is_by_task = "cpus_per_task" in finding.notes and not finding.request.uses("cpus-per-task")
    return is_by_task and finding.subject.endswith(("_CPUS_PER_TASK", "_TRES_PER_TASK"))


def _must_resubmit(finding: Finding) -> bool:
    return finding.kind == "refused" and "resubmit" in finding.notes


EXCUSES = [
    Excuse("given", "the CPUs or memory that it was given", 10, _sees_what_it_was_given),
    Excuse("even-split", "An even split over its nodes", 1, _is_evened),
    Excuse("node-cap", "waits for that many nodes", 1, _waits_for_fewer_nodes),
    Excuse("slurms-reasons", "Slurm may have its own reasons", 1, _cannot_run_where_it_fits),
    Excuse("sockets", "may hold every socket that its GPUs are on", 1, _has_other_sockets),
    Excuse("listed-exclusive", "in its other partitions too", 0.5, _takes_whole_nodes_along),
    Excuse("task-variables", "`SLURM_TASKS_PER_NODE`", 1, _has_other_task_variables),
    Excuse("resubmit", "Some updates cannot be made", 0.5, _must_resubmit),
]


def excuse_for(finding: Finding) -> Excuse | None:
    return next((excuse for excuse in EXCUSES if excuse.applies(finding)), None)
