"""Runs on the cluster without the plugin, which show what a request could have had."""

from __future__ import annotations

from dataclasses import dataclass, replace

from oracle import promises
from oracle.request import MEMORY_OPTIONS, Request
from oracle.site import Candidate, Site
from oracle.stage import CROWD_PARTITION
from sandbox import jobs
from sandbox.allocation import Allocation
from sandbox.cluster import Cluster
from sandbox.jobs import Outcome

ANY_RULE_ALLOWS = "50"  # minutes


def run(cluster: Cluster, request: Request, probe: str = "") -> Outcome:
    """An array is sent as one job."""
    words = request.without("array").words()
    return jobs.run(cluster, request.client, words, with_step=False, probe=probe)


def run_each_task(cluster: Cluster, request: Request, probe: str) -> list[Outcome]:
    """Only the first task of an array runs the probe."""
    if not request.uses("array"):
        return [run(cluster, request, probe)]
    in_first = probe and f'[ "$SLURM_ARRAY_TASK_ID" != 0 ] || {probe}'
    job, said = jobs.send(cluster, ["sbatch", *request.words()], in_first)
    first = jobs.collect(cluster, job and f"{job}_0", said)
    if first.got:
        return [first, jobs.collect(cluster, f"{job}_1", said)]
    if job:
        cluster.run("scancel", job)
    return [first]


def advice_in(outcome: Outcome) -> list[str]:
    """The Try: lines, less any that points to the crowd's own partition, which has no policy."""
    lines = [line.removeprefix("Try: ") for line in outcome.message if line.startswith("Try: ")]
    return [line for line in lines if CROWD_PARTITION not in line]


@dataclass(frozen=True)
class Testimony:
    good: Allocation | None = None  # within the policy, and with all that was asked for
    bad: Allocation | None = None  # otherwise


@dataclass(frozen=True)
class Witness:
    site: Site
    stock: Cluster

    def only_on(self, request: Request, hosts: list[str]) -> Request:
        others = [host for host in self.site.type_of if host not in hosts]
        return request.plus({"exclude": ",".join(others)}) if others else request

    def _default_is_too_many(self, request: Request, partition: str, hosts: list[str]) -> bool:
        site = self.site
        shares = [
            site.gpu_share(kind, model, site.settings(request, partition, kind.name, model), "cpus")
            for kind in (site.type_of[host] for host in hosts)
            for model in {gpu.model for gpu in kind.gpus}
            if partition in kind.partitions
        ]
        return any(site.slurm.default_cpus(partition) > share for share in shares)

    def confined(self, request: Request, partition: str, hosts: list[str]) -> Request:
        """What the user means, on no other hosts than these, and without too large a default."""
        if not request.uses("time"):
            request = request.plus({"time": ANY_RULE_ALLOWS})
        if self.site.slurm.is_exclusive(partition):  # no share binds there, so none is too large
            return self.only_on(self.site.meaning(request, partition), hosts)
        if self.site.slurm.gives("DefMem") and not request.uses(*MEMORY_OPTIONS):
            request = request.plus({"mem": "1G"})
        has_cpus = request.uses("cpus-per-task", "cpus-per-gpu")
        if not has_cpus and self._default_is_too_many(request, partition, hosts):
            request = request.plus({"cpus-per-task": "1"})
        return self.only_on(self.site.meaning(request, partition), hosts)

    def keeps_the_policy(self, request: Request, got: Allocation) -> bool:
        """GPUs that Slurm throws in unasked earn no share."""
        meant = self.site.meaning(request, got.fields["Partition"])
        unasked = got.gpus > meant.gpus_on(len(got.nodes)) and not request.wants_whole_nodes
        lacks = any(promises.short_of_request(self.site, meant, got))
        if unasked or lacks or promises.is_lucky(self.site, meant, got):
            return False
        return not promises.beyond_policy(self.site, request, got)

    def _on_fewest_nodes(self, request: Request, candidate: Candidate) -> Allocation | None:
        usable = [host for host in candidate.kind.hosts if host not in request.items("exclude")]
        hosts = list(dict.fromkeys(request.items("nodelist") + usable))
        least = max(request.number("nodes"), len(request.items("nodelist")), 1)
        for count in range(least, len(hosts) + 1):
            # salloc is quicker than sbatch, and they seldom differ.
            placed = self.confined(request, candidate.partition, hosts[:count])
            quick = replace(placed, client="salloc") if placed.client == "sbatch" else placed
            got = run(self.stock, quick).got
            if got and placed != quick and self.keeps_the_policy(request, got):
                got = run(self.stock, placed).got
            if got:
                return got
        return None

    def testify(self, request: Request, candidates: list[Candidate] | None = None) -> Testimony:
        """Tries each node type that is open to the request, on as few nodes as will do."""
        bad = None
        for candidate in self.site.candidates(request) if candidates is None else candidates:
            got = self._on_fewest_nodes(request, candidate)
            if got and self.keeps_the_policy(request, got):
                return Testimony(good=got)
            bad = bad or got
        return Testimony(bad=bad)

    def runs_on_all_like_nodes(self, request: Request, good: Allocation) -> bool:
        """Slurm can turn a request away just because it has more nodes to choose from."""
        kind = self.site.type_of[good.nodes[0].host]
        hosts = [host for host in kind.hosts if host not in request.items("exclude")]
        placed = self.confined(request, good.fields["Partition"], hosts)
        return bool(run(self.stock, placed).got) and self.runs_on_any_nodes(request)

    def runs_on_any_nodes(self, request: Request) -> bool:
        """A try on one node type, or in one partition, can spoil a job for the next."""
        listed = list(dict.fromkeys(each.partition for each in self.site.candidates(request)))
        placed = self.confined(request, listed[0], list(self.site.type_of))
        return bool(run(self.stock, placed.plus({"partition": ",".join(listed)})).got)

    def loses_a_partition(self, request: Request) -> bool:
        """Under a rule that refuses such a job."""
        named = request.items("partition")
        if all(self.site.settings(request, p).get("partition_list") != "refuse" for p in named):
            return False
        candidates = self.site.candidates(request)
        return not all(
            self.testify(request, [each for each in candidates if each.partition == p]).good
            for p in self.site.partitions_for(request)
        )
