"""
The findings that do not fail a run. Each kind is a limit that docs/limits.md states, and has a cap.
"""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Callable

from oracle import seen
from oracle.finding import Finding
from oracle.request import Request
from oracle.site import Site
from oracle.stage import TABLE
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


def _is_turned_away(finding: Finding) -> bool:
    by_slurm = finding.kind == "bad-advice" and finding.subject == "Slurm"
    return by_slurm or finding.kind in ("refused", "unexplained")


def _loses_a_half(finding: Finding) -> bool:
    """What may become of a request that contradicts itself."""
    if finding.kind in ("short", "against-rule"):
        unit = "(CPUs|MiB)" if finding.request.uses("mem-per-cpu") else "CPUs"
        return re.match(rf"\d+ {unit} (of|against min_)", finding.subject) is not None
    if finding.got and finding.twin:
        return finding.got.cpus < finding.twin.cpus and seen.follows_the_size(finding)
    return _is_turned_away(finding) or finding.kind in ("broken", "waits")


def _tasks(request: Request) -> int:
    return request.tasks_on(max(request.number("nodes"), 1))


def _more_per_node(finding: Finding) -> bool:
    request = finding.request
    return _loses_a_half(finding) and request.number("ntasks-per-node") > _tasks(request)


def _mincpus_above_tasks(finding: Finding) -> bool:
    request = finding.request
    tasks_each = math.ceil(_tasks(request) / max(request.number("nodes"), 1))
    is_above = request.number("mincpus") > tasks_each * max(request.number("cpus-per-task"), 1)
    has_tasks = request.uses("ntasks", "ntasks-per-node", "ntasks-per-gpu")
    has_default = "DefCpuPerGPU" in finding.conditions and request.uses("mincpus")
    is_short = finding.kind == "short" and has_default
    return _loses_a_half(finding) and (has_tasks and is_above or is_short)


def _fewer_cpus_than_tasks(finding: Finding) -> bool:
    request = finding.request
    cpus = request.number("cpus-per-gpu") * request.gpus_on(max(request.number("nodes"), 1))
    # The job is given a CPU for each task, where Slurm might have added GPUs.
    is_raised = finding.kind in ("grown", "variable") and "CPUS" in finding.subject.upper()
    return (is_raised or _loses_a_half(finding)) and 0 < cpus < _tasks(request)


def _overcommit_with_cpus(finding: Finding) -> bool:
    has_cpus = finding.request.uses("cpus-per-task", "cpus-per-gpu", "mincpus")
    has_cpus |= "min_cpus_per_gpu" in finding.subject
    gets_them = finding.kind == "grown" and finding.subject != "GPUs"
    is_affected = gets_them or _loses_a_half(finding)
    return is_affected and has_cpus and finding.request.uses("overcommit")


def _counts_every_socket(finding: Finding) -> bool:
    twin = finding.twin
    if finding.kind != "refused" or not twin or twin.gpus == len(twin.nodes):
        return False
    is_memory = "too-much-memory" in finding.notes
    if "CR_Socket" not in finding.conditions:
        return is_memory and seen.is_bound(finding) and twin.cpus == len(twin.nodes)
    is_cpus = "too-many-cpus" in finding.notes and seen.is_bound(finding)
    return is_cpus or is_memory and slurm_release() < (23, 2)


def _hides_overcommit(finding: Finding) -> bool:
    is_refused_update = finding.kind == "refused" and "update" in finding.notes
    return is_refused_update and finding.request.uses("overcommit")


def _pays_for_default_memory(finding: Finding) -> bool:
    is_for_default = "of its default memory (MaxMemPerCPU)" in finding.detail
    return finding.kind == "refused" and is_for_default


def _waits_for_fewer_nodes(finding: Finding) -> bool:
    is_spread = finding.twin is not None and len(finding.twin.nodes) > 1
    return finding.kind == "waits" and "max_nodes" in finding.notes and is_spread


def _waits_in_fewer_partitions(finding: Finding) -> bool:
    kept = re.search(r"kept to partition (\S+): the edits that it needs", finding.detail)
    if finding.kind != "waits" or not kept or not finding.twin:
        return False
    return finding.twin.fields["Partition"] not in kept[1].split(",")


def _is_held_with_implied_gpus(finding: Finding) -> bool:
    is_stuck = finding.kind == "broken" and "never starts" in finding.detail
    is_fixed = finding.request.has_implied_gpus and "max_nodes" in finding.notes
    return is_stuck and is_fixed and slurm_release() == (24, 11)


def _cannot_run_where_it_fits(finding: Finding) -> bool:
    return _is_turned_away(finding) and finding.kind != "refused" and not finding.twin


def _holds_more_sockets(finding: Finding) -> bool:
    if not finding.got or "whole sockets" not in finding.subject:
        return False
    return finding.got.gpus > 1 and slurm_release() < (23, 2)


def _lacks_least_cpus(finding: Finding) -> bool:
    is_below = finding.kind == "against-rule" and "min_cpus_per_gpu" in finding.subject
    if is_below and finding.request.uses("ntasks-per-gpu") and finding.got:
        is_spread = len(finding.got.nodes) > 1 and slurm_release() < (23, 2)
        if is_spread or ("update" in finding.notes and slurm_release() == (24, 11)):
            return True
    has_total = finding.request.uses("gpus", "gpus-per-task")
    return is_below and has_total and finding.request.uses("ntasks-per-node")


def _takes_whole_nodes_along(finding: Finding) -> bool:
    is_count = finding.kind == "against-rule" and re.match(r"\d+ GPUs on \w+$", finding.subject)
    if not is_count or not finding.got or "EXCLUSIVE" not in finding.conditions:
        return False
    kinds = Site(TABLE).type_of
    is_whole = all(node.cpus == kinds[node.host].cpus for node in finding.got.nodes)
    return is_whole and slurm_release() < (23, 2)


def _must_resubmit(finding: Finding) -> bool:
    return finding.kind == "refused" and "resubmit" in finding.notes


def _may_lose_gpus(finding: Finding) -> bool:
    is_unclear = finding.kind == "refused" and "unclear-gpus" in finding.notes
    return is_unclear and finding.request.uses("overcommit")


EXCUSES = [
    Excuse("tasks-per-node", "more `--ntasks-per-node` than `--ntasks`", 1, _more_per_node),
    Excuse("mincpus", "`--mincpus` above what the tasks take", 1, _mincpus_above_tasks),
    Excuse("cpus-per-gpu", "fewer CPUs by `--cpus-per-gpu` than tasks", 3, _fewer_cpus_than_tasks),
    Excuse("overcommit", "`--overcommit` with a CPU count", 1, _overcommit_with_cpus),
    Excuse("slurms-reasons", "Slurm may have its own reasons", 1, _cannot_run_where_it_fits),
    Excuse("sockets", "may hold every socket that its GPUs are on", 1, _holds_more_sockets),
    Excuse("listed-exclusive", "in its other partitions too", 0.5, _takes_whole_nodes_along),
    Excuse("least-cpus", "22.05 may give fewer", 0.5, _lacks_least_cpus),
    Excuse("node-cap", "waits for that many nodes", 2, _waits_for_fewer_nodes),
    Excuse("one-list", "it loses the later partition", 0.5, _waits_in_fewer_partitions),
    Excuse("held-implied", "24.11 never starts a held job", 0.5, _is_held_with_implied_gpus),
    Excuse("unclear-gpus", "Where Slurm's count of GPUs varies", 0.5, _may_lose_gpus),
    Excuse("resubmit", "Some updates cannot be made", 2, _must_resubmit),
    Excuse("hidden-overcommit", "Slurm shows no filter the `--overcommit`", 0.5, _hides_overcommit),
    Excuse("every-socket", "each socket that its GPUs may be on", 0.5, _counts_every_socket),
    Excuse("default-memory", "even beside `--mem-per-gpu`", 0.5, _pays_for_default_memory),
    Excuse("even-split", "An even split over its nodes", 3, seen.is_evened),
    Excuse("no-default", "as Slurm gives on one node", 0.5, seen.has_default_cancelled),
    Excuse("unspread", "dealt out as without that option", 0.5, seen.is_unspread),
    Excuse("count-mark", "`:` before the count in `SLURM_TRES_PER_TASK`", 2, seen.has_other_mark),
    Excuse("filled", "the CPUs or memory that it was given", 5, seen.is_filled),
    Excuse("filled-tasks", "a task for each GPU", 3, seen.has_filled_tasks),
    Excuse("lowered", "the smallest share among its node types", 3, seen.is_lowered),
    Excuse("unasked-cpus", "no more CPUs than it asked for", 1, seen.has_no_unasked_cpus),
    Excuse("asked-cpus", "might have given one on each node", 1, seen.has_overcommitted_cpus),
    Excuse("by-task", "as if by `--cpus-per-task`", 1, seen.has_cpus_by_task),
    Excuse("bound-tasks", "a task for each slot", 0.5, seen.has_tasks_for_slots),
    Excuse("odd-tasks", "a slot for each CPU that it holds", 0.5, seen.has_slots_for_held_cpus),
    Excuse("least-slots", "the least that any of its node types", 0.5, seen.has_least_slots),
    Excuse("written-gpus", "a smaller step needs its own `--gpus`", 0.5, seen.has_written_gpus),
]


def excuse_for(finding: Finding) -> Excuse | None:
    return next((excuse for excuse in EXCUSES if excuse.applies(finding)), None)
