"""What is wrong with an allocation. Each function yields a sentence a fault."""

from __future__ import annotations

from typing import Iterator

from oracle.request import Request
from oracle.site import Site, minutes
from sandbox.allocation import Allocation
from sandbox.hardware import Json, as_list, size_mib


def _may_have_whole_nodes(site: Site, request: Request, got: Allocation) -> bool:
    # Slurm gives an exclusive job all of a node's GPUs, so count those that it asked for.
    all_gpus = sum(len(site.type_of[node.host].gpus) for node in got.nodes)
    asks_for_all = request.gpus_on(len(got.nodes)) >= all_gpus
    choices = {
        settings.get("whole_node", "all_gpus") for _, _, settings in site.each_gpu(request, got)
    }
    return choices <= ({"allow", "all_gpus"} if asks_for_all else {"allow"})


def over_share(site: Site, request: Request, got: Allocation) -> Iterator[str]:
    if not got.gpus:
        yield f"{got.cpus} CPUs and no GPU"
        return
    if request.wants_whole_nodes:
        if not _may_have_whole_nodes(site, request, got):
            yield "whole nodes"
        return
    cpus, memory_mib = site.share(request, got)
    if got.cpus > cpus:
        yield f"{got.cpus} CPUs for a share of {cpus}"
    if got.memory_mib > memory_mib:
        yield f"{got.memory_mib}M for a share of {memory_mib}M"


def _broken_limits(request: Request, got: Allocation, settings: Json) -> Iterator[str]:
    # An exclusive job's GPUs are Slurm's gift, not the user's choice.
    gpus = request.gpus_on(len(got.nodes)) if request.is_exclusive else got.gpus
    tasks = request.tasks_on(len(got.nodes))
    if request.uses("cores-per-socket", "sockets-per-node"):  # the client makes tasks of these
        tasks = max(tasks, int(got.fields["NumTasks"].replace("N/A", "0")))
    has = {
        "max_gpus_per_job": gpus,
        "max_nodes": len(got.nodes),
        "max_tasks_per_gpu": tasks / gpus,
    }
    for name, value in has.items():
        if value > settings.get(name, value):
            yield f"{value:g} against {name} {settings[name]}"
    if "max_time" in settings and minutes(got.fields["TimeLimit"]) > minutes(settings["max_time"]):
        yield f"{got.fields['TimeLimit']} against max_time {settings['max_time']}"
    if got.cpus < gpus * settings.get("min_cpus_per_gpu", 0):
        yield f"{got.cpus} CPUs against min_cpus_per_gpu {settings['min_cpus_per_gpu']}"
    if settings.get("deny"):
        yield "a denied GPU"
    if settings.get("untyped") == "reject" and not request.gpu_type:
        yield "no model named"
    for option in as_list(settings.get("forbid")):
        # --exclusive=user and =mcs take no whole node, and are not meant.
        is_harmless = option == "--exclusive" and request.options.get("exclusive") in ("user", "mcs")
        if request.uses(option.removeprefix("--")) and not is_harmless:
            yield f"the forbidden {option}"


def against_rules(site: Site, request: Request, got: Allocation) -> Iterator[str]:
    """`request` is what the job means in the partition that it got."""
    partition = got.fields["Partition"]
    if not request.wants_gpu:
        if site.settings(request, partition).get("without_gpu") == "reject":
            yield "no GPU, where one is required"
        return
    for node in got.nodes:
        kind = site.type_of[node.host]
        count = len(node.gpus)
        if request.is_exclusive:
            count = request.gpus_on(len(got.nodes)) // len(got.nodes)
        for model in {kind.gpus[index].model for index in node.gpus}:
            settings = site.settings(request, partition, kind.name, model)
            yield from _broken_limits(request, got, settings)
            if count not in settings.get("allowed_gpus_per_node", [count]):
                yield f"{count} GPUs on {node.host}"


def beyond_policy(site: Site, request: Request, got: Allocation) -> list[tuple[str, str]]:
    """Each fault against the share or a rule, with its kind."""
    meant = site.meaning(request, got.fields["Partition"])
    faults = [("over-share", each) for each in over_share(site, meant, got) if meant.wants_gpu]
    faults += [("against-rule", each) for each in against_rules(site, meant, got)]
    return list(dict.fromkeys(faults))


def _misplaced(site: Site, request: Request, got: Allocation) -> Iterator[str]:
    hosts = {node.host for node in got.nodes}
    if not hosts >= set(request.items("nodelist")) or hosts & set(request.items("exclude")):
        yield "other hosts than it named"
    for host in hosts:
        # Slurm itself lets --prefer stand in for the constraint.
        if not request.accepts_features(site.type_of[host].features) and not request.uses("prefer"):
            yield f"{host}, which lacks {request.options['constraint']}"
    models = {model for _, model, _ in site.each_gpu(request, got)}
    if request.gpu_type and models != set(request.gpu_types) and not request.wants_whole_nodes:
        yield f"{', '.join(sorted(models))} for {request.gpu_type}"


def short_of_request(site: Site, request: Request, got: Allocation) -> Iterator[str]:
    """`request` is what the job means in the partition that it got."""
    yield from _misplaced(site, request, got)
    nodes = len(got.nodes)
    gpus = request.gpus_on(nodes)
    cpus = request.number("cpus-per-gpu") * gpus or request.number(
        "cpus-per-task"
    ) * request.tasks_on(nodes)
    cpus = max(cpus, request.number("mincpus") * nodes)
    if request.uses("overcommit"):
        cpus = 0
    times = {"mem": nodes, "mem-per-gpu": gpus, "mem-per-cpu": cpus}
    memory = sum(
        size_mib(request.options[name]) * count
        for name, count in times.items()
        if request.options.get(name, "0") != "0"
    )
    for what, has, asked in (
        ("nodes", nodes, request.number("nodes")),
        ("GPUs", got.gpus, gpus),
        ("CPUs", got.cpus, cpus),
        ("MiB", got.memory_mib, memory),
    ):
        if has < asked:
            yield f"{has} {what} of {asked}"


def is_pair_job(request: Request, nodes: int) -> bool:
    """Two GPUs on each node, from a user who has not opted out."""
    opted_out = request.uses("sockets-per-node", "gpus-per-socket") or request.wants_whole_nodes
    if opted_out or request.options.get("gres-flags") == "disable-binding":
        return False
    return request.gpu_count("gres", "gpus-per-node") == 2 or (
        nodes == 1 and request.gpus_on(1) == 2
    )
