"""Holds the plugin to its promises for one request."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, replace
from typing import Iterator

from oracle import promises
from oracle.report import Finding
from oracle.request import Request
from oracle.site import Candidate, Site
from sandbox import jobs
from sandbox.allocation import Allocation
from sandbox.cluster import Cluster
from sandbox.jobs import Outcome

SIZE_CODES = re.compile(r"\[(too-many-cpus|too-much-memory|too-many-gpus|whole-node)\]")


def _try(cluster: Cluster, request: Request, with_step: bool = True) -> Outcome:
    return jobs.run(cluster, request.client, request.words(), with_step)


@dataclass(frozen=True)
class Judge:
    site: Site
    guarded: Cluster  # with the plugin
    stock: Cluster

    def judge(self, request: Request) -> tuple[str, list[Finding]]:
        """Returns "started", "refused" or "invalid" (Slurm's own verdict), and what is wrong."""
        outcome = _try(self.guarded, request)
        codes, found = self._compare_with_explain(request, outcome)
        if outcome.got:
            return "started", found + self._check_started(request, outcome, outcome.got, codes)
        # Releases drop one half of such a request or the other, and not on every node alike.
        if not request.contradicts_itself:
            found += self._check_turned_away(request, outcome)
        return "refused" if outcome.refused else "invalid", found

    def judge_crowded(self, request: Request, free: int) -> list[Finding]:
        """By salloc, which says at once that a job must wait."""
        request = replace(request, client="salloc")
        request = request.with_gpu_types(self.site.model_named)
        outcome = _try(self.guarded, request, with_step=False)
        return [
            replace(each, detail=f"with {free} GPUs free on each node: {each.detail}")
            for each in self._check_allocation(request, outcome, outcome.codes)
        ]

    def _compare_with_explain(
        self, request: Request, outcome: Outcome
    ) -> tuple[list[str], list[Finding]]:
        """Also returns the decision's codes."""
        words = [request.client, *request.words()]
        ran = self.guarded.run("gpu-policy", "explain", "--json", "--", *words)
        if not ran.stdout:
            sent = outcome.got or outcome.message
            return [], [Finding("explain", request, ran.stderr.strip())] if sent else []
        result = json.loads(ran.stdout)
        expected = (result["message"] or "").splitlines()
        # Where the client or Slurm itself objects, the user may never see our words.
        if expected == outcome.message or not (outcome.got or outcome.message):
            return result["codes"], []
        detail = f"explain: {' | '.join(expected)}\nslurmctld: {' | '.join(outcome.message)}"
        return result["codes"], [Finding("explain", request, detail)]

    def _faults(self, request: Request, got: Allocation) -> Iterator[tuple[str, str]]:
        meant = self.site.meaning(request, got.fields["Partition"])
        if meant.wants_gpu:
            yield from (
                ("over-share", fault) for fault in promises.over_share(self.site, meant, got)
            )
        yield from (
            ("against-rule", fault) for fault in promises.against_rules(self.site, meant, got)
        )

    def _check_allocation(
        self, request: Request, outcome: Outcome, codes: list[str]
    ) -> list[Finding]:
        got = outcome.got
        if not got:
            return []
        faults = list(dict.fromkeys(self._faults(request, got)))
        if got.fields["Partition"] not in self.site.partitions_for(request):
            faults.append(("short", "another partition"))
        allowed_types = {candidate.kind.name for candidate in self.site.candidates(request)}
        for kind in {
            self.site.type_of[node.host].name: self.site.type_of[node.host] for node in got.nodes
        }.values():
            if self.site.is_sliced(kind) and kind.name not in allowed_types:
                faults.append(("short", "a slice, for a request that names no model"))
        if "pair" in codes and not self.site.is_linked(got):
            faults.append(("no-pair", "it was promised a pair"))
        return [Finding(kind, request, f"{fault}: {outcome}") for kind, fault in faults]

    def _check_started(
        self, request: Request, outcome: Outcome, got: Allocation, codes: list[str]
    ) -> list[Finding]:
        found = self._check_allocation(request, outcome, codes)
        meant = self.site.meaning(request, got.fields["Partition"])
        twin = _try(self.stock, self._only_on(meant, [node.host for node in got.nodes]))
        lacks = set(promises.short_of_request(self.site, meant, got))
        if twin.got:
            lacks -= set(promises.short_of_request(self.site, meant, twin.got))
            found += self._check_against_twin(request, outcome, twin)
        if not request.contradicts_itself:
            found += [Finding("short", request, f"{fault}: {outcome}") for fault in sorted(lacks)]
        if not {"pair", "no-pair"} & set(codes) and self._lost_its_pair(request, got):
            found.append(Finding("no-pair", request, str(outcome)))
        return found

    def _lost_its_pair(self, request: Request, got: Allocation) -> bool:
        if not promises.is_pair_job(request, len(got.nodes)) or self.site.is_linked(got):
            return False
        linked = [
            candidate
            for candidate in self.site.candidates(request)
            if candidate.partition == got.fields["Partition"]
            and candidate.kind.gpus[0].linked_to
            and self.site.settings(
                request, candidate.partition, candidate.kind.name, candidate.kind.gpus[0].model
            ).get("pairs")
            != "off"
        ]
        return self._witnesses(request, linked)[0] is not None

    def _check_against_twin(
        self, request: Request, ours: Outcome, twin: Outcome
    ) -> list[Finding]:
        """The twin is the same request on the same nodes of the stock cluster."""
        assert ours.got and twin.got
        if twin.step_works and not ours.step_works:
            return [Finding("step", request, ours.step_output)]
        # Where Slurm left to itself passes a limit, the plugin has to make a difference.
        if len(ours.got.nodes) != len(twin.got.nodes) or any(self._faults(request, twin.got)):
            return []
        # Nor is the twin a measure where Slurm gave it less than it asked for.
        meant = self.site.meaning(request, twin.got.fields["Partition"])
        if request.contradicts_itself or any(promises.short_of_request(self.site, meant, twin.got)):
            return []
        # A stated limit: under the user's own binding, uneven tasks are rounded up.
        nodes = len(ours.got.nodes)
        is_bound = request.options.get("gres-flags") == "enforce-binding"
        if is_bound and request.tasks_on(nodes) % nodes:
            return []
        # A job has one figure wherever it runs, so any candidate's rule may have set it.
        settings = [
            self.site.settings(request, candidate.partition, candidate.kind.name, gpu.model)
            for candidate in self.site.candidates(request)
            for gpu in candidate.kind.gpus
        ]
        filled = {name for each in settings for name in each.get("fill", [])}
        if any("min_cpus_per_gpu" in each for each in settings):
            filled.add("cpus")
        # Slurm may give more than was asked, so having less than the twin is left to "short".
        grown = {
            "GPUs": ours.got.gpus > twin.got.gpus,
            "CPUs": ours.got.cpus > twin.got.cpus and "cpus" not in filled,
            "memory": ours.got.memory_mib > twin.got.memory_mib and not filled,
            "tasks": twin.step_works
            and ours.step_tasks not in (twin.step_tasks, request.tasks_on(len(ours.got.nodes))),
        }
        what = ", ".join(name for name, differs in grown.items() if differs)
        detail = (
            f"{what}\nwith: {ours} tasks={ours.step_tasks}\nwithout: {twin} tasks={twin.step_tasks}"
        )
        return [Finding("changed", request, detail)] if what else []

    def _only_on(self, request: Request, hosts: list[str]) -> Request:
        others = [host for host in self.site.type_of if host not in hosts]
        return request.plus({"exclude": ",".join(others)})

    def _on_fewest_nodes(self, request: Request, candidate: Candidate) -> Outcome | None:
        """A run without the plugin, or None where Slurm cannot run it there."""
        meant = self.site.meaning(request, candidate.partition)
        meant = meant if meant.uses("time") else meant.plus({"time": "1"})
        usable = [host for host in candidate.kind.hosts if host not in request.items("exclude")]
        hosts = list(dict.fromkeys(request.items("nodelist") + usable))
        least = max(request.number("nodes"), len(request.items("nodelist")), 1)
        for count in range(least, len(hosts) + 1):
            # salloc is quicker than sbatch, and they seldom differ.
            placed = self._only_on(meant, hosts[:count])
            quick = replace(placed, client="salloc") if placed.client == "sbatch" else placed
            outcome = _try(self.stock, quick, with_step=False)
            if outcome.got and placed != quick and self._keeps_the_policy(request, outcome.got):
                outcome = _try(self.stock, placed, with_step=False)
            if outcome.got:
                return outcome
        return None

    def _keeps_the_policy(self, request: Request, got: Allocation) -> bool:
        """GPUs that Slurm throws in unasked earn no share."""
        meant = self.site.meaning(request, got.fields["Partition"])
        unasked = got.gpus > meant.gpus_on(len(got.nodes)) and not request.wants_whole_nodes
        lacks = promises.short_of_request(self.site, meant, got)
        return not (unasked or any(self._faults(request, got)) or any(lacks))

    def _witnesses(
        self, request: Request, candidates: list[Candidate]
    ) -> tuple[Outcome | None, bool]:
        """A run without the plugin that keeps the policy; and whether it ran at all."""
        any_ran = False
        for candidate in candidates:
            outcome = self._on_fewest_nodes(request, candidate)
            if outcome and outcome.got and self._keeps_the_policy(request, outcome.got):
                return outcome, True
            any_ran |= outcome is not None
        return None, any_ran

    def _runs_on_all_like_nodes(self, request: Request, witness: Outcome) -> bool:
        """A witness is kept to the fewest nodes, and Slurm can break a job by giving it more."""
        assert witness.got
        meant = self.site.meaning(request, witness.got.fields["Partition"])
        kind = self.site.type_of[witness.got.nodes[0].host]
        hosts = [host for host in kind.hosts if host not in request.items("exclude")]
        return _try(self.stock, self._only_on(meant, hosts), with_step=False).got is not None

    def _check_turned_away(self, request: Request, outcome: Outcome) -> list[Finding]:
        witness, runs_on_stock = self._witnesses(request, self.site.candidates(request))
        if witness:
            kind = "refused" if outcome.refused else "broken"
            if not outcome.refused and not self._runs_on_all_like_nodes(request, witness):
                kind = "limit"
            return [Finding(kind, request, f"{outcome}\nwithout the plugin: {witness}")]
        if not outcome.refused:
            return [Finding("limit", request, str(outcome))] if runs_on_stock else []
        advice = [
            line.removeprefix("Try: ") for line in outcome.message if line.startswith("Try: ")
        ]
        if not advice and runs_on_stock and SIZE_CODES.search(outcome.said):
            return [Finding("no-advice", request, str(outcome))]
        return [
            each for line in advice for each in self._check_advice(request, line, runs_on_stock)
        ]

    def _check_advice(
        self, request: Request, advice: str, runs_on_stock: bool
    ) -> list[Finding]:
        mended = request.advised(advice)
        outcome = _try(self.guarded, mended, with_step=False)
        # A request that Slurm could never run may be wrong in ways that no policy can see.
        if outcome.refused or (runs_on_stock and not outcome.got):
            witness, _ = self._witnesses(mended, self.site.candidates(mended))
            detail = f"Try: {advice}\n{outcome}\nwithout the plugin: {witness or 'no good run'}"
            kind = "bad-advice" if outcome.refused or witness else "limit"
            return [Finding(kind, request, detail)]
        return self._check_allocation(mended, outcome, [])
