"""A held job that its owner changes with `scontrol update`, and then lets go."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from random import Random

from oracle import promises
from oracle.finding import Finding
from oracle.generate import CONSTRAINTS, near
from oracle.request import MEMORY_OPTIONS, Options, Request
from oracle.site import Site
from oracle.stage import log_of
from oracle.witness import Witness
from sandbox import jobs
from sandbox.allocation import Allocation
from sandbox.cluster import Cluster
from sandbox.jobs import Outcome
from sandbox.system import slurm_release


@dataclass(frozen=True)
class Started:
    """A request, and what it got with no update."""

    request: Request
    got: Allocation


@dataclass(frozen=True)
class Update:
    fields: str
    options: Options  # that would have asked for the same
    cpus: int = 0  # in all, which no option asks for
    is_count: bool = False


def _draw(random: Random, site: Site, request: Request, got: Allocation) -> list[Update]:
    """
    Sizes lie around the share of what the job got before. There may be no change at all, since
    Slurm counts a job's tasks anew even when it is only released.
    """
    pick, nodes = random.choice, len(got.nodes)
    share_cpus, share_mib = site.share(request, got)
    tasks = request.tasks_on(nodes)
    each, total = near(random, share_cpus / tasks), near(random, share_cpus)
    node_cpus, gpu_cpus = near(random, share_cpus / nodes), near(random, share_cpus / got.gpus)
    node_mib = pick([0, *[near(random, share_mib / nodes)] * 5])
    cpu_mib, gpu_mib = near(random, share_mib / got.cpus), near(random, share_mib / got.gpus)
    count, new_nodes, new_tasks = pick([1, 2, 3, 4]), pick(["1", "2", "1-3"]), pick([1, 2, 4, 12])
    name = f"{site.model_named(request.gpu_type)}:".lstrip(":")
    gres = "gres/gpu" if slurm_release() >= (23, 11) else "gres:gpu"
    feature, partition, kind = pick(CONSTRAINTS), pick(site.partitions), pick(site.types)
    counts = [
        Update(f"CPUsPerTask={each}", {"cpus-per-task": str(each)}),
        Update(
            f"CPUsPerTask={each} MinCPUsNode={each} NumCPUs={each * tasks}",
            {"cpus-per-task": str(each)},
            each * tasks,
        ),
        Update(f"NumCPUs={total}", {}, total),
        Update(f"MinCPUsNode={node_cpus}", {"mincpus": str(node_cpus)}),
        Update(f"CpusPerTres={gres}:{gpu_cpus}", {"cpus-per-gpu": str(gpu_cpus)}),
        Update(f"NumTasks={new_tasks}", {"ntasks": str(new_tasks)}),
        Update(f"NumNodes={new_nodes}", {"nodes": new_nodes}),
        Update(f"TresPerNode={gres}:{name}{count}", {"gres": f"gpu:{name}{count}"}),
        Update("ReqThreads=1", {"threads-per-core": "1"}),
    ]
    short_list = [
        Update(f"MinMemoryNode={node_mib}", {"mem": f"{node_mib}M" if node_mib else "0"}),
        Update(f"MinMemoryCPU={cpu_mib}", {"mem-per-cpu": f"{cpu_mib}M"}),
        Update(f"MemPerTres={gres}:{gpu_mib}", {"mem-per-gpu": f"{gpu_mib}M"}),
        Update("TimeLimit=25", {"time": "25"}),
        Update(f"Features={feature}", {"constraint": feature}),
        Update("Features=", {"constraint": ""}),
        Update("Features=typo", {}),  # Slurm fails there, with a part of the update applied
        Update(f"Prefer={CONSTRAINTS[1]}", {"prefer": CONSTRAINTS[1]}),
        Update(f"Partition={partition}", {"partition": partition}),
        Update(f"ReqNodeList={kind.hosts[0]}", {"nodelist": kind.hosts[0]}),
        Update(f"ExcNodeList={kind.hosts[0]}", {"exclude": kind.hosts[0]}),
    ]
    every = short_list + [replace(each, is_count=True) for each in counts]
    return random.sample(every, pick([0, 1, 1, 1, 1, 2, 2]))


@dataclass(frozen=True)
class Result:
    is_applied: bool
    codes: frozenset[str]  # of the policy's refusal
    said: str
    outcome: Outcome


def _refusal_codes(cluster: Cluster, job: str) -> frozenset[str]:
    """From the log, since Slurm 22.05 passes no message on."""
    line = rf"gpu_policy: update job={job} .* verdict=refuse .*?code=(\S+)"
    found = re.search(line, log_of(cluster))
    return frozenset(found[1].split(",") if found else [])


def _play(cluster: Cluster, request: Request, fields: list[str]) -> Result | None:
    """None where the job is not accepted to begin with."""
    job, _ = jobs.send(cluster, ["as-owner", "sbatch", "--hold", *request.words()])
    if not job:
        return None
    ran = cluster.run("as-owner", "scontrol", "update", f"JobId={job}", "Comment=x", *fields)
    said = " ".join((ran.stdout + ran.stderr).split())
    cluster.run("as-owner", "scontrol", "release", job)
    outcome = jobs.collect(cluster, job, "")
    return Result(not ran.returncode, _refusal_codes(cluster, job), said, outcome)


def _updated(request: Request, updates: list[Update]) -> Request:
    for update in sorted(updates, key=lambda each: "mem-per-gpu" in each.options):
        if update.options.keys() & {"mem", "mem-per-cpu"}:  # MemPerTres replaces neither
            request = request.without(*MEMORY_OPTIONS)
        if "gres" in update.options:
            request = request.without("gpus-per-node")
        request = request.plus(update.options)
    return request


def on_stock(witness: Witness, first: Started, fields: list[str]) -> Allocation | None:
    """What the job gets without the plugin, held and updated, on the node type that it had."""
    kind = witness.site.type_of[first.got.nodes[0].host]
    hosts = [host for host in kind.hosts if host not in first.request.items("exclude")]
    partition = first.got.fields["Partition"]
    # Slurm breaks some jobs by itself, and some only where they have other nodes to choose from.
    got = None
    for allowed in (list(witness.site.type_of), hosts):
        request = witness.confined(first.request, partition, allowed)
        stock = _play(witness.stock, replace(request, client="sbatch"), fields)
        got = stock.outcome.got if stock and stock.is_applied else None
        if not got:
            break
    return got


def check(
    random: Random, site: Site, guarded: Cluster, witness: Witness | None, first: Started
) -> tuple[str, list[Finding]]:
    """Also returns the verdict. Without a witness, only the share and the rules are judged."""
    request = replace(first.request, client="sbatch")
    updates = _draw(random, site, request, first.got)
    fields = " ".join(update.fields for update in updates).split()
    ours = _play(guarded, request, fields)
    if not ours:
        return "not sent", []
    wanted, got = _updated(request, updates), ours.outcome.got
    became = wanted if ours.is_applied else request
    faults = promises.beyond_policy(site, became, got) if got else []

    twin = None
    if witness and ours.codes and not got and on_stock(witness, Started(request, first.got), []):
        faults.append(("broken", "the update was refused, and yet the job changed"))
    # Only the short list is promised: any change of a count may be answered so.
    must_resubmit = ours.codes == {"resubmit"} and any(update.is_count for update in updates)
    if witness and not must_resubmit and (ours.codes or not got):
        twin = on_stock(witness, Started(request, first.got), fields)
        has_total = twin and all(twin.cpus >= update.cpus for update in updates)
        # A total would be too much on the job's fewest nodes, where a busy cluster puts it.
        if twin and any(update.cpus for update in updates) and "NumNodes" not in " ".join(fields):
            has_total = has_total and len(twin.nodes) <= max(request.number("nodes"), 1)
        is_good = twin and has_total and witness.keeps_the_policy(wanted, twin)
        # On idle nodes a job may keep its share only because it is spread over many. And by chance,
        # Slurm starts or strands one with a preference that it would refuse in a new job.
        if is_good and (ours.codes or wanted.uses("prefer")):
            is_good = bool(witness.testify(wanted).good) and not witness.loses_a_partition(wanted)
        if is_good:
            faults.append(("refused" if ours.codes else "broken", f"without the plugin: {twin}"))

    story = f"held, update {' '.join(fields)}: {ours.said or 'done'}\nreleased: {ours.outcome}"
    notes = ours.codes | {"update", *(field.partition("=")[0] for field in fields)}
    findings = [Finding(k, request, f"{story}\n{why}", why, got, twin, notes) for k, why in faults]
    return "refused" if ours.codes else "accepted", findings
