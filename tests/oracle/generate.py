"""Seeded requests. Sizes cluster around the shares, where the mistakes are."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from random import Random
from typing import TypeVar

from oracle.request import ARRAY, Options, Request
from oracle.site import DEFAULT_PARTITION, Site
from oracle.slurm_settings import RESERVATION
from sandbox.hardware import NodeType
from sandbox.system import slurm_release

CONSTRAINTS = ["nvlink", "pcie", "ib", "nvlink|pcie", "pcie|smt", "ib&smt", "nvlink&ib"]
SPECIALISED = ["core-spec", "thread-spec"]

# The weights and chances of plain requests are in percent of 9,760 public GPU job scripts, from the
# jobspec-database collection. What fewer than one in a hundred use has a chance of one.
GPUS_PER_NODE = {1: 68, 2: 9, 3: 2, 4: 13, 8: 7, 16: 1}
SEVERAL_NODES = 8
GPU_OPTIONS = {"gres": 81, "gpus": 11, "gpus-per-node": 7, "gpus-per-task": 3, "two": 2}
CPU_OPTIONS = {"cpus-per-task": 61, "cpus-per-gpu": 3, "": 36}
MEMORY_OPTIONS = {"mem": 54, "mem-per-cpu": 9, "mem-per-gpu": 1, "": 36}
WHOLE_NODES = 6
WHOLE_NODE_OPTIONS = [{"exclusive": ""}, {"mem": "0"}] * 3 + [{"exclusive": "user"}]
EXTRAS = [
    (3, {"hint": "nomultithread"}),
    (1, {"threads-per-core": "1"}),
    (1, {"distribution": "block:block"}),
    (1, {"distribution": "cyclic"}),
    (1, {"oversubscribe": ""}),
]
# The scripts say nothing of salloc and srun. One in four of sbatch's requests is 12 in a hundred.
CLIENTS = {"sbatch": 50, "salloc": 42, "srun": 8}
ARRAYS = 24

T = TypeVar("T")


def _weighted(random: Random, weights: dict[T, int]) -> T:
    return random.choices(list(weights), list(weights.values()))[0]


def _chance(random: Random, percent: float) -> bool:
    return random.random() * 100 < percent


def near(random: Random, limit: float) -> int:
    """Mostly at or under a limit, and sometimes just or far over it."""
    at = math.floor(limit)
    return max(1, random.choice([at, at, at, at - 1, at + 1, at // 2, at // 2, at // 4, at * 2]))


@dataclass(frozen=True)
class Aim:
    """The job that a request is drawn around."""

    kind: NodeType
    model: str
    name: str  # of the GPUs, with its colon; or ""
    per_node: int
    nodes: int


def _aim(random: Random, site: Site, client: str, per_node: int, nodes: int) -> Aim:
    """Above 8 for each node, it is for more GPUs than a node has."""
    kind = random.choice([*site.open_types, site.open_types[0]])
    model = random.choice(kind.gpus).model
    most = sum(gpu.model == model for gpu in kind.gpus)
    names = [model]
    if client == "sbatch":  # an interactive job with an old name is the client plugin's business
        names = [model] * 4 + [model.upper(), *site.models[model].get("aliases", [])]
    is_named = site.is_sliced(kind) or _chance(random, 10)  # which comes to 21 in a hundred
    name = f"{random.choice(names)}:" if is_named else ""
    return Aim(kind, model, name, most + 1 if per_node > 8 else min(per_node, most), nodes)


def _gpus(random: Random, aim: Aim) -> Options:
    total = aim.per_node * aim.nodes
    per_task = random.choice([1, 1, aim.per_node])
    gres = {"gres": f"gpu:{aim.name}{aim.per_node}"}
    in_all = {"gpus": f"{aim.name}{total}"}
    on_each = {"gpus-per-node": f"{aim.name}{aim.per_node}"}
    tasks = [{"ntasks": str(total // per_task)}, {"ntasks-per-node": str(aim.per_node // per_task)}]
    by_task = {"gpus-per-task": f"{aim.name}{per_task}", **random.choice(tasks)}
    both = random.choice([{**gres, **by_task}, {**in_all, **on_each}])
    forms = dict(zip(GPU_OPTIONS, [gres, in_all, on_each, by_task, both]))
    form = _weighted(random, GPU_OPTIONS)
    needs_nodes = aim.nodes > 1 and form != "gpus"
    if needs_nodes or _chance(random, 60):
        return {**forms[form], "nodes": str(aim.nodes)}
    return forms[form]


def _tasks(random: Random, request: Request, aim: Aim, cpus: float) -> Options:
    """Counts that agree."""
    if request.uses("ntasks", "ntasks-per-node", "ntasks-per-gpu"):
        return {}
    many = near(random, min(cpus / aim.nodes, 12))
    per_node = random.choice([1, 1, 1, aim.per_node, aim.per_node, aim.per_node, 2, 4, many])
    options = {"ntasks-per-node": str(per_node)} if _chance(random, 35) else {}
    if _chance(random, 36):
        is_uneven = aim.nodes > 1 and not options and _chance(random, 20)
        options["ntasks"] = str(per_node * aim.nodes + is_uneven)
    return options


def _cpus(random: Random, request: Request, aim: Aim, cpus: float) -> Options:
    if request.uses("cpus-per-gpu"):
        return {}
    tasks, gpus = max(request.tasks_on(aim.nodes), 1), max(request.gpus_on(aim.nodes), 1)
    figures = {
        "cpus-per-task": near(random, cpus / tasks),
        "cpus-per-gpu": max(near(random, cpus / gpus), math.ceil(tasks / gpus)),
    }
    name = _weighted(random, CPU_OPTIONS)
    return {name: str(figures[name])} if name else {}


def _memory(random: Random, request: Request, aim: Aim, memory_mib: float) -> Options:
    gpus = max(request.gpus_on(aim.nodes), 1)
    cpus = request.number("cpus-per-gpu") * gpus or request.tasks_on(aim.nodes) * (
        request.number("cpus-per-task") or 1
    )
    parts = {"mem": aim.nodes, "mem-per-cpu": cpus, "mem-per-gpu": gpus}
    name = _weighted(random, MEMORY_OPTIONS)
    return {name: f"{near(random, memory_mib / max(parts[name], 1))}M"} if name else {}


def _place(random: Random, site: Site, aim: Aim) -> Options:
    kind, options = aim.kind, {}
    if site.slurm.reserved:
        options["reservation"] = RESERVATION
    if _chance(random, 60 if DEFAULT_PARTITION in kind.partitions else 97):
        partitions = {random.choice(kind.partitions)}
        if _chance(random, 5):
            partitions.update(random.sample(site.partitions, 2))
        options["partition"] = ",".join(random.sample(sorted(partitions), len(partitions)))
    fitting = [
        c for c in CONSTRAINTS if Request("", {"constraint": c}).accepts_features(kind.features)
    ]
    if fitting and _chance(random, 18):  # on the types that have features, so 11 in a hundred
        options["constraint"] = random.choice(fitting)
    if _chance(random, 1):
        options["prefer"] = random.choice(CONSTRAINTS[:3])
    if _chance(random, 4):
        options["nodelist"] = ",".join(kind.hosts[-aim.nodes :])
    elif _chance(random, 3):
        options["exclude"] = ",".join(random.choice(site.types).hosts[: random.choice([1, 3])])
    if _chance(random, 50):
        options["time"] = random.choice(["30", "50", "50", "600"])
    return options


def _sized(random: Random, site: Site, request: Request, aim: Aim) -> Request:
    """With tasks, CPUs and memory near the share of its GPUs, and with a place."""
    settings = site.settings(request, aim.kind.partitions[0], aim.kind.name, aim.model)
    cpus, memory = (
        float(site.gpu_share(aim.kind, aim.model, settings, resource)) * request.gpus_on(aim.nodes)
        for resource in ("cpus", "memory")
    )
    for part, share in ((_tasks, cpus), (_cpus, cpus), (_memory, memory)):
        request = request.plus(part(random, request, aim, share))
    return Request(request.client, _place(random, site, aim)).plus(request.options)


def plain_request(random: Random, site: Site) -> Request:
    """Each option about as often as people write it."""
    client = _weighted(random, CLIENTS)
    nodes = 2 if _chance(random, SEVERAL_NODES) else 1
    wants_whole_nodes = _chance(random, WHOLE_NODES)
    per_node = 8 if wants_whole_nodes and _chance(random, 50) else _weighted(random, GPUS_PER_NODE)
    aim = _aim(random, site, client, per_node, nodes)
    made = _sized(random, site, Request(client, _gpus(random, aim)), aim)
    for percent, options in EXTRAS:
        if _chance(random, percent):
            made = made.plus(options)
    if wants_whole_nodes:
        options = random.choice(WHOLE_NODE_OPTIONS)
        made = made.without("oversubscribe", *MEMORY_OPTIONS if "mem" in options else [])
        made = made.plus(options)
    if client == "sbatch" and _chance(random, ARRAYS):
        made = made.plus({"array": ARRAY})
    if _chance(random, 3):
        return made.without(*(name for name in made.options if "gpu" in name or "gres" in name))
    return made


def _rare_options(random: Random, aim: Aim) -> list[Options]:
    """Each option of sbatch that bears on size and makes a request rare, at some value."""
    pick, nodes, total = random.choice, aim.nodes, aim.per_node * aim.nodes
    gpus = pick([aim.per_node] * 4 + [max(aim.per_node // 2, 1), 1])
    per_gpu = pick([1, 2, 3, 7])
    hosts = [pick(aim.kind.hosts) for _ in range(pick([1, 2, 3, 4]))]
    options: list[Options] = [
        {"gpus-per-socket": f"{aim.name}{gpus}", "sockets-per-node": "1"},
        {"gpus-per-socket": f"{aim.name}{-(-aim.per_node // 2)}", "sockets-per-node": "2"},
        {"gres-flags": "enforce-binding"},
        {"gres-flags": "disable-binding"},
        {"gpu-bind": pick(["closest", "single:1", "single:2", "per_task:1"])},
        {"nodes": f"{nodes}-{nodes + pick([1, 2])}"},
        {"spread-job": ""},
        {"use-min-nodes": ""},
        {"contiguous": ""},
        {"switches": "1"},
        {"distribution": f"plane={pick([1, 2, 2, 4])}"},
        {"distribution": "arbitrary", "nodelist": ",".join(hosts)},
        {"ntasks": str(nodes), "ntasks-per-node": str(pick([2, 4, 12]))},
        {"ntasks-per-socket": str(pick([1, 2, 4]))},
        {"ntasks-per-core": str(pick([1, 2]))},
        {"ntasks-per-gpu": str(per_gpu)},
        {"ntasks": str(total * per_gpu), "ntasks-per-gpu": str(per_gpu)},
        {"mincpus": str(near(random, aim.kind.cpus * aim.per_node / len(aim.kind.gpus)))},
        {"sockets-per-node": str(pick([1, 2]))},
        {"cores-per-socket": str(pick([1, 2, 4, 8]))},
        {"extra-node-info": pick(["1:2", "2:1", "2:4", "1:4:1", "2:2:2"])},
        {"overcommit": ""},
        {pick(SPECIALISED): str(pick([1, 2]))},
    ]
    models = sorted({gpu.model for gpu in aim.kind.gpus})
    if len(models) > 1:
        options += [{"gres": ",".join(f"gpu:{model}:{pick([1, 2])}" for model in models)}] * 4
    if slurm_release() >= (23, 2):
        options.append({"nodes": pick([f"{nodes},{nodes + 1}", "1-3:2"])})
    if slurm_release() >= (23, 11):
        options.append({"tres-per-task": f"gres/gpu:{aim.name}{pick([1, gpus])}"})
    if slurm_release() >= (24, 5):
        options.append(pick([{"exclusive": "topo"}, {"segment": str(pick([1, nodes]))}]))
    return options


def _plain_options(random: Random, aim: Aim) -> list[Options]:
    """At values that need not agree with the request's others, nor divide over its nodes."""
    pick, nodes, total = random.choice, aim.nodes, aim.per_node * aim.nodes
    gpus = pick([aim.per_node, max(aim.per_node // 2, 1), 1])
    methods = ["block", "cyclic", "block:block", "cyclic:fcyclic", "block,Pack", "block,NoPack"]
    return [
        {"gres": f"gpu:{aim.name}{gpus}"},
        {"gpus": f"{aim.name}{pick([total, total + 1])}"},
        {"gpus-per-node": f"{aim.name}{gpus}"},
        {"gpus-per-task": f"{aim.name}{gpus}"},
        {"nodes": str(pick([nodes, nodes, nodes + 1]))},
        {"nodelist": ",".join(aim.kind.hosts[: pick([1, 2, 3])])},
        {"distribution": pick(methods)},
        {"ntasks": str(pick([1, 2, 3, 4, total, total + 1, total * 2]))},
        {"ntasks-per-node": str(pick([1, 2, 3, 4]))},
        {"cpus-per-gpu": str(pick([1, 2, 4]))},
        {"threads-per-core": str(pick([1, 2]))},
        {"hint": pick(["nomultithread", "multithread", "compute_bound", "memory_bound"])},
        pick([{"exclusive": pick(["", "user", "mcs"])}, {"oversubscribe": ""}]),
    ]


def _without_clashes(request: Request, aim: Aim) -> Request:
    """Mends the commonest mixes that the clients or Slurm refuse whatever the policy."""
    clashes = {
        "ntasks-per-gpu": ("gpus-per-task", "gpus-per-socket", "tres-per-task", "ntasks-per-node"),
        "gpus-per-socket": ("gres", "gpus-per-node"),
        "tres-per-task": ("gpus-per-task",),
        "exclusive": ("oversubscribe",),
    }
    for name, others in clashes.items():
        if name in request.options:
            request = request.without(*others)
    if request.uses("gpus-per-task") and not request.uses("ntasks", "gpus"):
        tasks = request.number("ntasks-per-node") or aim.per_node
        return request.plus({"ntasks": str(tasks * aim.nodes)})
    if request.uses("ntasks-per-gpu") and not request.uses("ntasks", "gres", "gpus"):
        return request.plus({"gpus": f"{aim.name}{aim.per_node * aim.nodes}"})
    return request


def rare_request(random: Random, site: Site) -> Request:
    """One rare option, and up to three more of any kind. Mostly by salloc, which costs least."""
    client = random.choice(["salloc"] * 30 + ["sbatch", "srun"])
    per_node, nodes = random.choice([1, 1, 1, 2, 2, 2, 3, 4, 8]), random.choice([1, 1, 2])
    aim = _aim(random, site, client, per_node, nodes)
    totals = [{"gpus": f"{aim.name}{aim.per_node * nodes}"}, {"gpus-per-task": f"{aim.name}1"}]
    made = Request(client, random.choice([_gpus(random, aim)] * 3 + totals))
    rare = _rare_options(random, aim)
    more = random.sample(rare + _plain_options(random, aim), random.choice([0, 0, 1, 1, 2, 3]))
    for options in [*more, random.choice(rare)]:
        made = made.plus(options)
    if made.uses("ntasks") and made.uses("ntasks-per-gpu") and _chance(random, 50):
        made = made.without("gres", "gpus", "gpus-per-node")  # the tasks imply the GPUs
    made = _without_clashes(made, aim)
    return _sized(random, site, made, replace(aim, nodes=max(nodes, made.number("nodes"))))


def full_share(site: Site, kind: NodeType) -> Request:
    """Any two GPUs with all of their memory on each node, which is too much on two nodes."""
    model = kind.gpus[0].model
    options = {
        "partition": kind.partitions[0],
        "gpus": f"{model}:2",
        "gres-flags": "disable-binding",
        "mem": f"{int(2 * site.gpu_share(kind, model, {}, 'memory'))}M",
    }
    return Request("salloc", options)
