"""What is wrong with an allocation. Each function yields a sentence a fault."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from typing import Iterator

from oracle.request import Request
from oracle.site import Candidate, Site, minutes
from sandbox.allocation import Allocation
from sandbox.hardware import Json, NodeType, as_list, size_mib

NO_MODEL = "no model named"


def _models_chosen(request: Request, got: Allocation) -> set[str]:
    """By the user, or else by the plugin. A whole node brings its other models too."""
    counts = " ".join(value for name, value in got.fields.items() if name.startswith("TresPer"))
    return set(request.gpu_types or re.findall(r"gpu:([^:=,\s]+)[:=]\d", counts))


def _may_have_whole_nodes(site: Site, request: Request, got: Allocation) -> bool:
    # Slurm gives an exclusive job all of a node's GPUs, so count those that it asked for.
    all_gpus = sum(len(site.type_of[node.host].gpus) for node in got.nodes)
    asked = request.gpus_on(len(got.nodes)) if request.is_exclusive else got.gpus
    asks_for_all = asked >= all_gpus
    choices = {
        settings.get("whole_node", "all_gpus")
        for _, model, settings in site.each_gpu(request, got)
        if model in (_models_chosen(request, got) or [model])
    }
    return choices <= ({"allow", "all_gpus"} if asks_for_all else {"allow"})


def _least_to_give(site: Site, got: Allocation) -> int:
    """Under CR_Socket, Slurm has no fewer CPUs to give than a socket of each node."""
    kinds = [site.type_of[node.host] for node in got.nodes]
    return sum(kind.cpus // kind.sockets for kind in kinds) * site.slurm.gives("CR_Socket")


def over_share(site: Site, request: Request, got: Allocation) -> Iterator[str]:
    if site.slurm.is_exclusive(got.fields["Partition"]):
        return
    if request.wants_whole_nodes and got.gpus:
        if not _may_have_whole_nodes(site, request, got):
            yield "whole nodes"
        return
    unit = "CPUs in whole sockets" if site.slurm.gives("CR_Socket") else "CPUs"
    for node in got.nodes:
        part = replace(got, nodes=[node])
        cpus, memory_mib = site.share(request, part)
        if not node.gpus:
            yield f"{node.cpus} CPUs and no GPU on {node.host}"
            continue
        if node.cpus > max(cpus, _least_to_give(site, part)):
            yield f"{node.cpus} {unit} on {node.host} for a share of {cpus}"
        if node.memory_mib > memory_mib:
            yield f"{node.memory_mib}M on {node.host} for a share of {memory_mib}M"


def _uses(request: Request, option: str) -> bool:
    """As `forbid` and `require` mean it."""
    if option == "--exclusive":  # =user and =mcs take no whole node
        return request.options.get("exclusive") in ("", "topo")
    if option == "--mem=0":
        return request.options.get("mem") == "0"
    return request.uses(option.removeprefix("--"))


def _broken_limits(
    request: Request, got: Allocation, gpus: int, kind: NodeType, settings: Json
) -> Iterator[str]:
    """`gpus` are the job's, and `kind` is the type of one of its nodes."""
    nodes, all_gpus = len(got.nodes), len(kind.gpus)
    of_its_model = sum(gpu.model in request.gpu_types for gpu in kind.gpus) or all_gpus
    tasks = request.tasks_on(nodes)
    has = {"max_gpus_per_job": gpus, "max_nodes": nodes, "max_tasks_per_gpu": tasks / gpus}
    for name, value in has.items():
        if value > settings.get(name, value):
            yield f"{value:g} against {name} {settings[name]}"
    if gpus < settings.get("min_gpus_per_job", 0):
        yield f"{gpus} against min_gpus_per_job {settings['min_gpus_per_job']}"
    most_nodes = {"fewest": math.ceil(gpus / of_its_model), "all_gpus": max(gpus // all_gpus, 1)}
    if nodes > most_nodes.get(settings.get("multi_node"), nodes):
        yield f"{gpus} GPUs on {nodes} nodes against multi_node {settings['multi_node']}"
    shortest, longest = settings.get("min_time", "0"), settings.get("max_time", "UNLIMITED")
    if not minutes(shortest) <= minutes(got.fields["TimeLimit"]) <= minutes(longest):
        yield f"{got.fields['TimeLimit']} against a time from {shortest} to {longest}"
    if got.cpus < gpus * settings.get("min_cpus_per_gpu", 0):
        yield f"{got.cpus} CPUs against min_cpus_per_gpu {settings['min_cpus_per_gpu']}"
    if settings.get("deny"):
        yield "a denied GPU"
    if settings.get("untyped") == "reject" and not request.gpu_type:
        yield NO_MODEL
    for option in as_list(settings.get("forbid")):
        if _uses(request, option):
            yield f"the forbidden {option}"
    for option in as_list(settings.get("require")):
        if not _uses(request, option):
            yield f"no {option}, which is required"


def against_rules(site: Site, request: Request, got: Allocation) -> Iterator[str]:
    """`request` is what the job means in the partition that it got."""
    partition = got.fields["Partition"]
    if not request.wants_gpu:
        if site.settings(request, partition).get("without_gpu") == "reject":
            yield "no GPU, where one is required"
        for node in got.nodes:
            where = Candidate(partition, site.type_of[node.host])
            most = site.settings_at(request, where)[0].get("max_cpus_without_gpu", got.cpus)
            if got.cpus > max(most, _least_to_give(site, got)):
                yield f"{got.cpus} CPUs against max_cpus_without_gpu {most}"
        return
    # An exclusive job's GPUs are Slurm's gift, not the user's choice.
    is_exclusive = request.is_exclusive or site.slurm.is_exclusive(partition)
    gpus = request.gpus_on(len(got.nodes)) if is_exclusive else got.gpus
    for node in got.nodes:
        kind = site.type_of[node.host]
        count = gpus // len(got.nodes) if is_exclusive else len(node.gpus)
        models = {kind.gpus[index].model for index in node.gpus}
        for model in models & (_models_chosen(request, got) or models) if is_exclusive else models:
            settings = site.settings(request, partition, kind.name, model)
            yield from _broken_limits(request, got, gpus, kind, settings)
            if count not in settings.get("allowed_gpus_per_node", [count]):
                yield f"{count} GPUs on {node.host}"


def _as_adjusted(site: Site, request: Request, got: Allocation) -> Request:
    """Without the options for whole nodes, where a rule has taken them off."""
    settings = site.settings(request, got.fields["Partition"])
    forbidden = [as_list(each.get("forbid")) for _, _, each in site.each_gpu(request, got)]
    is_forbidden = any(_uses(request, option) for options in forbidden for option in options)
    has_no_fault = _may_have_whole_nodes(site, request, got) and not is_forbidden
    if "whole_node" not in settings.get("adjust", []) or has_no_fault:
        return request
    all_gpus = sum(len(site.type_of[node.host].gpus) for node in got.nodes)
    if request.is_exclusive and got.gpus == all_gpus > request.gpus_on(len(got.nodes)):
        return request
    if {got.fields["OverSubscribe"], got.fields.get("Exclusive")} & {"USER", "MCS"}:
        return request
    request = request.plus({"mem": "1M"}) if _uses(request, "--mem=0") else request
    return request.without("exclusive", "core-spec", "thread-spec")


def beyond_policy(site: Site, request: Request, got: Allocation) -> list[tuple[str, str]]:
    """Each fault against the share or a rule, with its kind."""
    if site.is_unjudged(request, got.fields["Partition"]):
        return []
    meant = _as_adjusted(site, site.meaning(request, got.fields["Partition"]), got)
    faults = [("over-share", each) for each in over_share(site, meant, got) if meant.wants_gpu]
    faults += [("against-rule", each) for each in against_rules(site, meant, got)]
    if not request.wants_gpu:  # `untyped` does not bind the GPU that a rule adds
        faults = [each for each in faults if each[1] != NO_MODEL]
    return list(dict.fromkeys(faults))


def _misplaced(site: Site, request: Request, got: Allocation) -> Iterator[str]:
    hosts = {node.host for node in got.nodes}
    if not hosts >= set(request.items("nodelist")) or hosts & set(request.items("exclude")):
        yield "other hosts than it named"
    if len(hosts) > max(map(int, re.findall(r"\d+", request.options.get("nodes", ""))), default=99):
        yield "more nodes than it allows"
    for host in hosts:
        # Slurm itself lets --prefer stand in for the constraint.
        if not request.accepts_features(site.type_of[host].features) and not request.uses("prefer"):
            yield f"{host}, which lacks {request.options['constraint']}"
    models = {model for _, model, _ in site.each_gpu(request, got)}
    if request.gpu_type and models != set(request.gpu_types) and not request.wants_whole_nodes:
        yield f"{', '.join(sorted(models))} for {request.gpu_type}"


def _cpus_asked(request: Request, nodes: int) -> int:
    if request.uses("overcommit"):
        return 0
    for_gpus = request.number("cpus-per-gpu") * request.gpus_on(nodes)
    for_tasks = request.number("cpus-per-task") * request.tasks_on(nodes)
    return max(for_gpus or for_tasks, request.number("mincpus") * nodes)


def is_lucky(site: Site, request: Request, got: Allocation) -> bool:
    """
    Whether it asks for more CPUs than its share, and passes only because a socket is the least
    that Slurm gives, or because a node gave fewer than its GPUs ask for. Or whether only that
    socket brings it up to `min_cpus_per_gpu`.
    """
    partition = got.fields["Partition"]
    has_whole_nodes = request.wants_whole_nodes or site.slurm.is_exclusive(partition)
    if has_whole_nodes or not got.gpus or site.is_unjudged(request, partition):
        return False
    nodes, each_gpu = len(got.nodes), request.number("cpus-per-gpu")
    threads = site.type_of[got.nodes[0].host].threads
    in_cores = sum(math.ceil(each_gpu * len(node.gpus) / threads) * threads for node in got.nodes)
    tasks = 0 if request.uses("overcommit") else request.tasks_on(nodes)
    asked = max(_cpus_asked(request, nodes), tasks)
    if request.options.get("hint") == "nomultithread" or request.number("threads-per-core") == 1:
        asked *= threads
    elif site.slurm.gives("CR_Socket"):  # which hides that each node gives whole cores
        asked = math.ceil(asked / nodes / threads) * threads * nodes
    least = sum(each.get("min_cpus_per_gpu", 0) for _, _, each in site.each_gpu(request, got))
    if site.slurm.gives("CR_Socket") and 0 < _cpus_asked(request, nodes) <= asked < least:
        return True
    return max(asked, in_cores) > site.share(request, got)[0]


def short_of_request(site: Site, request: Request, got: Allocation) -> Iterator[str]:
    """`request` is what the job means in the partition that it got."""
    yield from _misplaced(site, request, got)
    nodes = len(got.nodes)
    gpus, cpus = request.gpus_on(nodes), _cpus_asked(request, nodes)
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


def gpus_to_link(request: Request, nodes: int) -> int:
    """The job's GPUs on each node; 0 if it has whole nodes, or it may be split unevenly."""
    if request.wants_whole_nodes:
        return 0
    return request.gpus_on(1) if nodes == 1 else request.gpu_count("gres", "gpus-per-node")
