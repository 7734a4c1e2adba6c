"""
The findings that do not fail a run. Each kind is a limit that docs/limits.md states, and has a cap.
"""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Callable

from oracle.finding import Finding
from oracle.request import GPU_OPTIONS, MEMORY_OPTIONS, Request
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


def _is_turned_away(finding: Finding) -> bool:
    by_slurm = finding.kind == "bad-advice" and finding.subject == "Slurm"
    return by_slurm or finding.kind in ("refused", "unexplained")


def _loses_a_half(finding: Finding) -> bool:
    """What may become of a request that contradicts itself."""
    if finding.kind in ("short", "against-rule"):
        return re.match(r"\d+ CPUs (of|against min_)", finding.subject) is not None
    if finding.got and finding.twin:
        return finding.got.cpus < finding.twin.cpus and _follows_the_size(finding)
    return _is_turned_away(finding) or finding.kind == "broken"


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
    gets_them |= finding.kind == "variable" and _follows_the_size(finding)
    is_affected = gets_them or _loses_a_half(finding)
    return is_affected and has_cpus and finding.request.uses("overcommit")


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


def _is_evened(finding: Finding) -> bool:
    def is_even(got: Allocation | None) -> bool:
        return got is not None and len({(len(node.gpus), node.cpus) for node in got.nodes}) == 1

    return _follows_the_size(finding) and is_even(finding.got) and not is_even(finding.twin)


def _is_filled(finding: Finding) -> bool:
    if "mem_per_tres" in finding.notes and re.fullmatch("SLURM_MEM_PER_(CPU|NODE)", finding.subject):
        return finding.values[0] == "unset" and not finding.request.uses(*MEMORY_OPTIONS)
    if "fill cpus" not in finding.notes or not _follows_the_size(finding):
        return False
    ours, stock = map(_slots, finding.values)
    return finding.subject != "srun" or ours == stock  # a bare srun must run as many tasks


def _has_cpus_by_task(finding: Finding) -> bool:
    if finding.request.uses("cpus-per-task"):
        return False
    if finding.kind == "refused":
        is_given = "fill" in finding.conditions or "min_cpus_per_gpu" in finding.conditions
        by_task = finding.request.uses("gpus-per-task", "ntasks-per-gpu")
        is_too_large = bool({"too-many-cpus", "too-much-memory"} & finding.notes)
        return "update" in finding.notes and is_given and by_task and is_too_large
    is_dealt_anew = _follows_the_size(finding) and "TASKS_PER_NODE" in finding.subject
    is_told = finding.subject in ("SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK", "SLURM_TRES_PER_TASK")
    return "cpus_per_task" in finding.notes and (is_dealt_anew or is_told)


def _has_tasks_for_slots(finding: Finding) -> bool:
    is_counted = _is_bound(finding) and "ntasks_per_node" in finding.notes
    is_told = finding.subject in ("SLURM_NTASKS", "SLURM_NPROCS") and finding.values[1] == "unset"
    runs_them = finding.subject == "srun" and finding.request.uses("mincpus")
    is_affected = is_told or (runs_them and not finding.is_failed_step)
    return slurm_release() < (23, 2) and is_counted and is_affected


def _is_lowered(finding: Finding) -> bool:
    is_memory = finding.kind == "variable" and "_MEM_" in finding.subject
    if "mem_per_node" in finding.notes:  # and with it the CPUs that MaxMemPerCPU adds
        is_memory |= "_PER_TASK" in finding.subject or "one after the other" in finding.values[0]
    has_list = len(finding.request.items("partition")) > 1  # whose defaults differ
    has_more = finding.kind == "grown" and finding.subject != "GPUs" and has_list
    return "lowered" in finding.notes and (is_memory or has_more or _follows_the_size(finding))


def _has_filled_tasks(finding: Finding) -> bool:
    has_own = finding.request.uses("ntasks", "ntasks-per-node", "ntasks-per-gpu")
    is_filled = "fill tasks" in finding.notes and not has_own
    if not is_filled or finding.kind not in ("variable", "step") or finding.is_failed_step:
        return False
    return finding.kind == "step" or bool(re.search("TASK|NPROCS|CPUS", finding.subject))


def _is_bound(finding: Finding) -> bool:
    return finding.request.options.get("gres-flags") == "enforce-binding"


def _has_no_unasked_cpus(finding: Finding) -> bool:
    if not (finding.got and finding.twin and finding.got.cpus < finding.twin.cpus):
        return False
    if "block_sockets" in finding.notes and _follows_the_size(finding):
        return True
    # Slurm had made tasks of those CPUs, or a step had used them.
    has_no_count = not finding.request.uses("ntasks", "ntasks-per-node", "ntasks-per-gpu")
    has_fewer_tasks = has_no_count and re.search("TASKS|NPROCS|^(srun|mpirun)$", finding.subject)
    lacks_cpus = "More processors requested" in finding.values[0]
    is_affected = has_fewer_tasks or lacks_cpus or _follows_the_size(finding)
    return _is_bound(finding) and bool(is_affected)


def _has_slots_for_held_cpus(finding: Finding) -> bool:
    if not finding.got or "ntasks_per_node" not in finding.notes:
        return False
    nodes = len(finding.got.nodes)
    if not finding.request.number("ntasks") % nodes:
        return False
    if finding.kind == "grown":
        return _is_bound(finding) and finding.subject != "GPUs"
    is_slots = finding.subject in ("SLURM_TASKS_PER_NODE", "mpirun") and not finding.is_failed_step
    return is_slots and 0 < _slots(finding.values[0]) - _slots(finding.values[1]) < nodes


def _has_least_slots(finding: Finding) -> bool:
    is_counted = {"pair", "ntasks_per_node"} <= finding.notes and not finding.request.uses("ntasks")
    if not is_counted or finding.subject not in ("SLURM_TASKS_PER_NODE", "mpirun"):
        return False
    ours, stock = map(_slots, finding.values)
    # Only a thread that the job did not ask for may lack its slot.
    return slurm_release() >= (26, 5) and finding.got is not None and (
        0 < stock - ours <= len(finding.got.nodes) <= ours
    )


def _has_written_gpus(finding: Finding) -> bool:
    is_implied = not finding.request.uses(*GPU_OPTIONS) and finding.request.wants_gpu
    is_small_step = finding.kind == "step" and finding.subject not in ("srun", "mpirun")
    return is_implied and is_small_step and "tres_per_job" in finding.notes


def _counts_every_socket(finding: Finding) -> bool:
    if finding.kind != "refused" or "CR_Socket" not in finding.conditions:
        return False
    is_memory = "too-much-memory" in finding.notes and slurm_release() < (23, 2)
    has_several = finding.twin is not None and finding.twin.gpus > len(finding.twin.nodes)
    return has_several and (is_memory or (_is_bound(finding) and "too-many-cpus" in finding.notes))


def _hides_overcommit(finding: Finding) -> bool:
    is_refused_update = finding.kind == "refused" and "update" in finding.notes
    return is_refused_update and finding.request.uses("overcommit")


def _pays_for_default_memory(finding: Finding) -> bool:
    is_for_default = "of its default memory (MaxMemPerCPU)" in finding.detail
    return finding.kind == "refused" and is_for_default


def _is_far_from_a_way_in(finding: Finding) -> bool:
    return finding.kind == "no-advice"


def _waits_for_fewer_nodes(finding: Finding) -> bool:
    is_spread = finding.twin is not None and len(finding.twin.nodes) > 1
    return finding.kind == "waits" and "max_nodes" in finding.notes and is_spread


def _cannot_run_where_it_fits(finding: Finding) -> bool:
    return _is_turned_away(finding) and finding.kind != "refused" and not finding.twin


def _holds_more_sockets(finding: Finding) -> bool:
    if not finding.got or "whole sockets" not in finding.subject:
        return False
    return finding.got.gpus > 1 and slurm_release() < (23, 2)


def _lacks_least_cpus(finding: Finding) -> bool:
    is_below = finding.kind == "against-rule" and "min_cpus_per_gpu" in finding.subject
    has_total = finding.request.uses("gpus", "gpus-per-task")
    return is_below and has_total and finding.request.uses("ntasks-per-node")


def _has_other_mark(finding: Finding) -> bool:
    if finding.subject != "SLURM_TRES_PER_TASK" or "renamed" not in finding.notes:
        return False
    ours, stock = (value.replace("=", ":") for value in finding.values)
    return ours == stock


def _must_resubmit(finding: Finding) -> bool:
    return finding.kind == "refused" and "resubmit" in finding.notes


def _may_lose_gpus(finding: Finding) -> bool:
    is_unclear = finding.kind == "refused" and "unclear-gpus" in finding.notes
    return is_unclear and finding.request.uses("overcommit")


EXCUSES = [
    Excuse("tasks-per-node", "more `--ntasks-per-node` than `--ntasks`", 1, _more_per_node),
    Excuse("mincpus", "`--mincpus` above what the tasks take", 1, _mincpus_above_tasks),
    Excuse("cpus-per-gpu", "fewer CPUs by `--cpus-per-gpu` than tasks", 3, _fewer_cpus_than_tasks),
    Excuse("overcommit", "`--overcommit` with a CPU count", 2, _overcommit_with_cpus),
    Excuse("slurms-reasons", "Slurm may have its own reasons", 1, _cannot_run_where_it_fits),
    Excuse("sockets", "may hold every socket that its GPUs are on", 1, _holds_more_sockets),
    Excuse("least-cpus", "22.05 may give fewer", 0.5, _lacks_least_cpus),
    Excuse("node-cap", "waits for that many nodes", 2, _waits_for_fewer_nodes),
    Excuse("unclear-gpus", "Where Slurm's count of GPUs varies", 0.5, _may_lose_gpus),
    Excuse("resubmit", "Some updates cannot be made", 2, _must_resubmit),
    Excuse("hidden-overcommit", "Slurm shows no filter the `--overcommit`", 0.5, _hides_overcommit),
    Excuse("every-socket", "each socket that its GPUs may be on", 0.5, _counts_every_socket),
    Excuse("default-memory", "even beside `--mem-per-gpu`", 0.5, _pays_for_default_memory),
    Excuse("short-search", "The search is short", 0.3, _is_far_from_a_way_in),
    Excuse("even-split", "an even split over its nodes", 3, _is_evened),
    Excuse("count-mark", "`:` before the count in `SLURM_TRES_PER_TASK`", 2, _has_other_mark),
    Excuse("filled", "the CPUs or memory that it was given", 5, _is_filled),
    Excuse("filled-tasks", "a task for each GPU", 3, _has_filled_tasks),
    Excuse("lowered", "the smallest share among its node types", 3, _is_lowered),
    Excuse("unasked-cpus", "no more CPUs than it asked for", 1, _has_no_unasked_cpus),
    Excuse("by-task", "as if by `--cpus-per-task`", 1, _has_cpus_by_task),
    Excuse("bound-tasks", "a task for each slot", 0.5, _has_tasks_for_slots),
    Excuse("odd-tasks", "a slot for each CPU that it holds", 0.5, _has_slots_for_held_cpus),
    Excuse("least-slots", "the least that any of its node types", 0.5, _has_least_slots),
    Excuse("written-gpus", "a smaller step needs its own `--gpus`", 0.5, _has_written_gpus),
]


def excuse_for(finding: Finding) -> Excuse | None:
    return next((excuse for excuse in EXCUSES if excuse.applies(finding)), None)
