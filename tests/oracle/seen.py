"""Recognises the differences that docs/limits.md lists under "What an edited job sees"."""

from __future__ import annotations

import re

from oracle.finding import Finding
from oracle.request import MEMORY_OPTIONS
from sandbox.allocation import Allocation
from sandbox.system import slurm_release


def _slots(value: str) -> int:
    """Reads "4(x2),1" from a variable, or "4 tasks with 1 GPUs" from a step."""
    if " tasks" in value:
        return sum(map(int, re.findall(r"(\d+) tasks", value)))
    runs = re.findall(r"(\d+)(?:\(x(\d+)\))?", value)
    return sum(int(each) * int(nodes or 1) for each, nodes in runs)


def follows_the_size(finding: Finding) -> bool:
    """It only shows that the nodes gave other amounts: no step fails, and no CPU loses its slot."""
    if finding.kind not in ("variable", "step") or finding.is_failed_step:
        return False
    assert finding.got and finding.twin
    if finding.kind == "variable" and "TASKS_PER_NODE" not in finding.subject:
        return re.search(r"_ON_NODE|CPUS_PER_NODE", finding.subject) is not None
    ours, stock = map(_slots, finding.values)
    return ours == stock or ours * finding.twin.cpus >= stock * finding.got.cpus


def is_bound(finding: Finding) -> bool:
    return finding.request.options.get("gres-flags") == "enforce-binding"


def is_evened(finding: Finding) -> bool:
    def is_even(got: Allocation, with_cpus: bool) -> bool:
        return len({(len(node.gpus), node.cpus * with_cpus) for node in got.nodes}) == 1

    got, twin = finding.got, finding.twin
    if not (got and twin and follows_the_size(finding)):
        return False
    return any(is_even(got, each) and not is_even(twin, each) for each in (False, True))


def has_default_cancelled(finding: Finding) -> bool:
    request = finding.request
    is_silent = request.uses("ntasks-per-gpu") and not request.uses("cpus-per-task", "cpus-per-gpu")
    is_edited = bool({"cpus_per_tres", "cpus_per_task"} & finding.notes)
    has_default = "DefCpuPerGPU" in finding.conditions
    return is_silent and is_edited and has_default and follows_the_size(finding)


def is_unspread(finding: Finding) -> bool:
    return "spread_job" in finding.notes and follows_the_size(finding)


def is_filled(finding: Finding) -> bool:
    if "mem_per_tres" in finding.notes and re.search("MEM_PER_(CPU|NODE)", finding.subject):
        return finding.values[0] == "unset" and not finding.request.uses(*MEMORY_OPTIONS)
    if "fill cpus" not in finding.notes or not follows_the_size(finding):
        return False
    ours, stock = map(_slots, finding.values)
    return finding.subject != "srun" or ours == stock  # a bare srun must run as many tasks


def is_lowered(finding: Finding) -> bool:
    is_memory = finding.kind == "variable" and "_MEM_" in finding.subject
    if "mem_per_node" in finding.notes:  # and with it the CPUs that MaxMemPerCPU adds
        is_memory |= "_PER_TASK" in finding.subject or "one after the other" in finding.values[0]
        is_memory |= finding.subject == "CPUs" and "MaxMemPerCPU" in finding.conditions
    has_list = len(finding.request.items("partition")) > 1  # whose defaults differ
    has_more = finding.kind == "grown" and finding.subject != "GPUs" and has_list
    return "lowered" in finding.notes and (is_memory or has_more or follows_the_size(finding))


def has_filled_tasks(finding: Finding) -> bool:
    has_own = finding.request.uses("ntasks", "ntasks-per-node", "ntasks-per-gpu")
    is_filled = "fill tasks" in finding.notes and not has_own
    if not is_filled or finding.kind not in ("variable", "step") or finding.is_failed_step:
        return False
    return finding.kind == "step" or bool(re.search("TASK|NPROCS|CPUS", finding.subject))


def has_other_mark(finding: Finding) -> bool:
    if finding.subject != "SLURM_TRES_PER_TASK" or "renamed" not in finding.notes:
        return False
    ours, stock = (value.replace("=", ":") for value in finding.values)
    return ours == stock


def has_no_unasked_cpus(finding: Finding) -> bool:
    if not (finding.got and finding.twin and finding.got.cpus < finding.twin.cpus):
        return False
    has_own_figure = finding.request.uses("cpus-per-gpu") and "cpus_per_task" in finding.notes
    if ("block_sockets" in finding.notes or has_own_figure) and follows_the_size(finding):
        return True
    # Slurm had made tasks of those CPUs, or a step had used them.
    has_no_count = not finding.request.uses("ntasks", "ntasks-per-node", "ntasks-per-gpu")
    has_fewer_tasks = has_no_count and re.search("TASKS|NPROCS|^(srun|mpirun)$", finding.subject)
    lacks_cpus = "More processors requested" in finding.values[0]
    is_affected = has_fewer_tasks or lacks_cpus or follows_the_size(finding)
    return is_bound(finding) and bool(is_affected)


def has_overcommitted_cpus(finding: Finding) -> bool:
    request = finding.request
    has_cpus = request.uses("cpus-per-gpu", "cpus-per-task", "mincpus")
    is_told = finding.kind == "variable" and follows_the_size(finding)
    return has_cpus and request.uses("overcommit") and is_told and slurm_release() < (23, 2)


def has_cpus_by_task(finding: Finding) -> bool:
    if finding.request.uses("cpus-per-task"):
        return False
    is_dealt_anew = follows_the_size(finding) and "TASKS_PER_NODE" in finding.subject
    is_told = finding.subject.endswith(("_CPUS_PER_TASK", "_TRES_PER_TASK"))
    return "cpus_per_task" in finding.notes and (is_dealt_anew or is_told)


def has_tasks_for_slots(finding: Finding) -> bool:
    is_counted = is_bound(finding) and "ntasks_per_node" in finding.notes
    is_told = finding.subject in ("SLURM_NTASKS", "SLURM_NPROCS") and finding.values[1] == "unset"
    return slurm_release() < (23, 2) and is_counted and is_told


def has_slots_for_held_cpus(finding: Finding) -> bool:
    if finding.kind == "refused" and finding.twin:
        is_odd = finding.request.number("ntasks") % len(finding.twin.nodes) != 0
        return is_odd and is_bound(finding)
    if not finding.got or "ntasks_per_node" not in finding.notes:
        return False
    nodes = len(finding.got.nodes)
    if not finding.request.number("ntasks") % nodes:
        return False
    if finding.kind == "grown":
        return is_bound(finding) and finding.subject != "GPUs"
    is_slots = finding.subject in ("SLURM_TASKS_PER_NODE", "mpirun") and not finding.is_failed_step
    return is_slots and 0 < _slots(finding.values[0]) - _slots(finding.values[1]) < nodes


def has_least_slots(finding: Finding) -> bool:
    is_counted = "ntasks_per_node" in finding.notes and not finding.request.uses("ntasks")
    if not is_counted or finding.subject not in ("SLURM_TASKS_PER_NODE", "mpirun"):
        return False
    if slurm_release() < (26, 5) or not finding.got or finding.is_failed_step:
        return False
    ours, stock = map(_slots, finding.values)
    # Only a thread, or a part of a socket, that the job did not ask for may lack its slot.
    if is_bound(finding) and "CR_Socket" in finding.conditions:
        return finding.request.number("mincpus") <= ours < stock
    return "pair" in finding.notes and 0 < stock - ours <= len(finding.got.nodes) <= ours


def has_written_gpus(finding: Finding) -> bool:
    is_small_step = finding.kind == "step" and finding.subject not in ("srun", "mpirun")
    return finding.request.has_implied_gpus and is_small_step and "tres_per_job" in finding.notes
