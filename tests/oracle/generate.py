"""Seeded requests. Sizes cluster around the shares, where the mistakes are."""

from __future__ import annotations

import math
from dataclasses import dataclass
from random import Random

from oracle.request import Options, Request
from oracle.site import DEFAULT_PARTITION, Site
from sandbox.hardware import NodeType
from sandbox.system import slurm_release

UNSAID: Options = {}
CONSTRAINTS = ["nvlink", "pcie", "ib", "nvlink|pcie", "pcie|smt", "ib&smt", "nvlink&ib"]
SPECIALISED = ["core-spec", "thread-spec"]
RARE_OPTIONS: list[Options] = [
    {"exclusive": ""},
    {"exclusive": "user"},
    {"overcommit": ""},
    {"spread-job": ""},
    {"use-min-nodes": ""},
    {"gres-flags": "enforce-binding"},
    {"gres-flags": "disable-binding"},
    {"hint": "nomultithread"},
    {"threads-per-core": "1"},
    {"ntasks-per-core": "1"},
    {"sockets-per-node": "1"},
    {"cores-per-socket": "2"},
    {"time": "30"},
    {"time": "600"},
]


def near(random: Random, limit: float) -> int:
    """Mostly at or under a limit, and sometimes just or far over it."""
    at = math.floor(limit)
    return max(1, random.choice([at, at, at, at - 1, at + 1, at // 2, at // 2, at // 4, at * 2]))


def _gpu_name(random: Random, site: Site, model: str, client: str) -> str:
    """With its colon. An interactive job with a legacy name is the client plugin's business."""
    chance = random.random()
    if chance < 0.3:
        return ""
    if chance < 0.5 and client == "sbatch":
        return f"{random.choice([model.upper(), *site.models[model].get('aliases', [])])}:"
    return f"{model}:"


def _gpus(random: Random, name: str, per_node: int, nodes: int) -> Options:
    total = per_node * nodes
    per_task = random.choice([count for count in (1, 1, 2) if per_node % count == 0])
    per_gpu = random.choice([1, 2, 3, 7])
    options = random.choice(
        [{"gres": f"gpu:{name}{per_node}"}] * 4
        + [{"gpus": f"{name}{total}"}] * 3
        + [{"gpus-per-node": f"{name}{per_node}"}] * 2
        + [
            {"gpus-per-task": f"{name}{per_task}", "ntasks": str(total // per_task)},
            {"gpus-per-task": f"{name}{per_task}", "ntasks-per-node": str(per_node // per_task)},
            {"gpus-per-socket": f"{name}{per_node}", "sockets-per-node": "1"},
            {"gpus": f"{name}{total}", "ntasks-per-gpu": str(per_gpu)},
            {"ntasks": str(total * per_gpu), "ntasks-per-gpu": str(per_gpu)},
        ]
    )
    chance = random.random()
    if chance < 0.12:
        return {**options, "nodes": f"{nodes}-{nodes + random.choice([1, 2])}"}
    return {**options, "nodes": str(nodes)} if chance < (0.8 if nodes > 1 else 0.35) else options


def _tasks(random: Random, request: Request, nodes: int, cpus: float) -> Options:
    if request.uses("ntasks", "ntasks-per-node", "ntasks-per-gpu"):
        return {}
    if request.uses("gpus-per-task") and random.random() < 0.7:  # the GPUs imply a count
        return {}
    per_node = random.choice([1, 2, 2, 3, 4, near(random, min(cpus / nodes, 12))])
    choices: list[Options] = [UNSAID] * 4 + [
        {"ntasks": str(per_node * nodes)},
        {"ntasks": str(per_node * nodes + 1)},
        {"ntasks-per-node": str(per_node)},
        {"ntasks": str(per_node * nodes), "ntasks-per-node": str(per_node * random.choice([1, 4]))},
    ]
    return random.choice(choices)


def _cpus(random: Random, request: Request, nodes: int, cpus: float) -> Options:
    choices: list[Options] = [UNSAID] * 2 + [
        {"cpus-per-task": str(near(random, cpus / max(request.tasks_on(nodes), 1)))}
    ] * 5
    choices += [{"cpus-per-gpu": str(near(random, cpus / max(request.gpus_on(nodes), 1)))}] * 2
    return random.choice([*choices, {"mincpus": str(near(random, cpus / nodes))}])


def _memory(random: Random, request: Request, nodes: int, memory_mib: float) -> Options:
    gpus = max(request.gpus_on(nodes), 1)
    cpus = request.number("cpus-per-gpu") * gpus or request.tasks_on(nodes) * (
        request.number("cpus-per-task") or 1
    )
    parts = {"mem": nodes, "mem-per-cpu": cpus, "mem-per-gpu": gpus}
    name = random.choice(["", "", "", "mem", "mem", "mem-per-cpu", "mem-per-gpu"])
    if random.random() < 0.03:
        return {"mem": "0"}
    return {name: f"{near(random, memory_mib / max(parts[name], 1))}M"} if name else {}


def _place(random: Random, site: Site, kind: NodeType, nodes: int) -> Options:
    options = {}
    if random.random() < (0.5 if DEFAULT_PARTITION in kind.partitions else 0.9):
        partitions = {
            random.choice(kind.partitions),
            *random.sample(site.partitions, random.choice([0, 0, 1, 2])),
        }
        options["partition"] = ",".join(random.sample(sorted(partitions), len(partitions)))
    fitting = [
        c for c in CONSTRAINTS if Request("", {"constraint": c}).accepts_features(kind.features)
    ]
    if fitting and random.random() < 0.2:
        options["constraint"] = random.choice(fitting)
    if random.random() < 0.08:
        options["prefer"] = random.choice(CONSTRAINTS[:3])
    if random.random() < 0.08:
        options["nodelist"] = ",".join(kind.hosts[-nodes:])
    elif random.random() < 0.08:
        options["exclude"] = ",".join(random.choice(site.types).hosts[: random.choice([1, 3])])
    return options


@dataclass(frozen=True)
class Aim:
    """The job that a request is drawn around."""

    kind: NodeType
    name: str  # of the GPUs, with its colon; or ""
    per_node: int
    nodes: int


def _layout_options(random: Random, aim: Aim) -> list[Options]:
    """Each option of sbatch that bears on GPUs, tasks or place, at some value."""
    pick, nodes, total = random.choice, aim.nodes, aim.per_node * aim.nodes
    gpus = pick([aim.per_node] * 4 + [max(aim.per_node // 2, 1), 1])
    per_task = pick([1, gpus])
    hosts = [pick(aim.kind.hosts) for _ in range(pick([1, 2, 3, 4]))]
    methods = ["block", "cyclic", "block:block", "cyclic:fcyclic", "block,Pack", "block,NoPack"]
    options: list[Options] = [
        {"gres": f"gpu:{aim.name}{gpus}"},
        {"gpus": f"{aim.name}{pick([total] * 4 + [total + 1])}"},
        {"gpus-per-node": f"{aim.name}{gpus}"},
        {"gpus-per-task": f"{aim.name}{per_task}"},
        {"gpus-per-task": f"{aim.name}{per_task}", "ntasks": str(total // per_task)},
        {"gpus-per-socket": f"{aim.name}{gpus}", "sockets-per-node": "1"},
        {"gpus-per-socket": f"{aim.name}{-(-aim.per_node // 2)}", "sockets-per-node": "2"},
        {"gres-flags": "enforce-binding"},
        {"gres-flags": "disable-binding"},
        {"gpu-bind": pick(["closest", "single:1", "single:2", "per_task:1"])},
        {"nodes": f"{nodes}-{nodes + pick([1, 2])}"},
        {"nodes": str(pick([nodes, nodes, nodes + 1]))},
        {"spread-job": ""},
        {"use-min-nodes": ""},
        {"contiguous": ""},
        {"switches": "1"},
        {"nodelist": ",".join(sorted(set(hosts)))},
        {"distribution": pick(methods)},
        {"distribution": f"plane={pick([1, 2, 2, 4])}"},
        {"distribution": "arbitrary", "nodelist": ",".join(hosts)},
        {"ntasks": str(pick([1, 2, 3, 4, total, total + 1, total * 2]))},
        {"ntasks-per-node": str(pick([1, 2, 3, 4]))},
        {"ntasks-per-socket": str(pick([1, 2, 4]))},
        {"ntasks-per-core": str(pick([1, 2]))},
        {"ntasks-per-gpu": str(pick([1, 2, 3]))},
        {"sockets-per-node": str(pick([1, 2]))},
        {"cores-per-socket": str(pick([1, 2, 4, 8]))},
        {"threads-per-core": str(pick([1, 2]))},
        {"extra-node-info": pick(["1:2", "2:1", "2:4", "1:4:1", "2:2:2"])},
        {"hint": pick(["nomultithread", "multithread", "compute_bound", "memory_bound"])},
        {"overcommit": ""},
        {"oversubscribe": ""},
        pick([{"exclusive": pick(["", "user", "mcs"])}, {pick(SPECIALISED): str(pick([1, 2]))}]),
    ]
    models = sorted({gpu.model for gpu in aim.kind.gpus})
    if len(models) > 1:
        options += [{"gres": ",".join(f"gpu:{model}:{pick([1, 2])}" for model in models)}] * 4
    if slurm_release() >= (23, 2):
        options.append({"nodes": pick([f"{nodes},{nodes + 1}", "1-3:2"])})
    if slurm_release() >= (23, 11):
        options.append({"tres-per-task": f"gres/gpu:{aim.name}{per_task}"})
    if slurm_release() >= (24, 5):
        options.append(pick([{"exclusive": "topo"}, {"segment": str(pick([1, nodes]))}]))
    return options


def _without_clashes(request: Request) -> Request:
    """Drops one of two options that the clients do not take together."""
    if request.uses("gpus-per-task", "gpus-per-socket"):
        request = request.without("ntasks-per-gpu")
    if request.uses("exclusive"):
        request = request.without("oversubscribe")
    if "tres-per-task" in request.options:
        request = request.without("gpus-per-task")
    return request


def _draw(random: Random, site: Site, client: str, odd_options: int) -> Request:
    kind = random.choice([*site.types, site.types[0]])
    model = random.choice(kind.gpus).model
    most = sum(gpu.model == model for gpu in kind.gpus)
    per_node = min(random.choice([1, 1, 1, 2, 2, 2, 3, 4, most]), most)
    per_node += most * (random.random() < 0.03)
    nodes = random.choice([1, 1, 1, 1, 2, 2])
    aim = Aim(kind, _gpu_name(random, site, model, client), per_node, nodes)
    made = Request(client, _gpus(random, aim.name, per_node, nodes))
    for options in random.sample(_layout_options(random, aim), odd_options):
        made = made.plus(options)
    made = _without_clashes(made)

    nodes = max(nodes, made.number("nodes"))
    settings = site.settings(made, kind.partitions[0], kind.name, model)
    cpus, memory = (
        float(site.gpu_share(kind, model, settings, resource)) * made.gpus_on(nodes)
        for resource in ("cpus", "memory")
    )
    parts = [(_tasks, cpus), (_cpus, cpus), (_memory, memory)]
    if odd_options and random.random() < 0.2:
        parts.insert(1, (_cpus, cpus))
    for part, share in parts:
        made = made.plus(part(random, made, nodes, share))
    return Request(client, _place(random, site, kind, nodes)).plus(made.options)


def everyday_request(random: Random, site: Site) -> Request:
    """One GPU option, and sizes and places as people write them."""
    made = _draw(random, site, random.choice(["sbatch", "sbatch", "salloc", "salloc", "srun"]), 0)
    for _ in range(random.choice([0, 0, 0, 1, 1, 2])):
        made = made.plus(random.choice(RARE_OPTIONS))
    if random.random() < 0.04:
        return made.without(*(name for name in made.options if "gpu" in name or "gres" in name))
    return made


def any_request(random: Random, site: Site) -> Request:
    """With any options that bear on size or place. Mostly by salloc, which costs least."""
    client = random.choice(["salloc"] * 30 + ["sbatch", "srun"])
    return _draw(random, site, client, random.choice([0, 1, 1, 1, 2, 2, 2, 3, 4]))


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
