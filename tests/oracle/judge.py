"""Holds the plugin to its promises for one request. It excuses nothing: excuses.py does."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from random import Random
from string import digits

from oracle import promises, sight
from oracle.finding import Finding
from oracle.request import Request
from oracle.site import Site
from oracle.witness import Witness, advice_in, run, run_each_task
from sandbox.allocation import Allocation
from sandbox.cluster import Cluster
from sandbox.jobs import Outcome

SIZE_CODES = {"too-many-cpus", "too-much-memory", "too-many-gpus", "whole-node"}
STEERING = {"partition", "features", "prefer", "exc_nodes", "admin_comment"}  # which no step sees


@dataclass(frozen=True)
class Decision:
    """As `gpu-policy explain` has it."""

    message: list[str]
    codes: frozenset[str] = frozenset()
    edits: frozenset[str] = frozenset()  # the fields
    kept: frozenset[str] = frozenset()  # the node types

    def noted_in(self, findings: list[Finding]) -> list[Finding]:
        return [replace(each, notes=each.notes | self.codes | self.edits) for each in findings]


@dataclass(frozen=True)
class Judge:
    site: Site
    guarded: Cluster  # with the plugin
    witness: Witness

    @cached_property
    def _facts(self) -> Path:
        """Saved once, since asking Slurm costs `explain` more than all else."""
        path = self.guarded.folder / "cluster.facts"
        path.write_text(self.guarded.ask("gpu-policy", "cluster"))
        return path

    def explain(self, request: Request) -> Decision:
        words = [f"--facts={self._facts}", "--", request.client, *request.words()]
        ran = self.guarded.run("gpu-policy", "explain", "--json", *words)
        if not ran.stdout:
            return Decision(ran.stderr.splitlines())
        result = json.loads(ran.stdout)
        edits = frozenset(edit["field"] for edit in result["edits"])
        kept = frozenset(each["node_type"] for each in result["candidates"] if each["kept"])
        message = (result["message"] or "").splitlines()
        return Decision(message, frozenset(result["codes"]), edits, kept)

    def judge(self, request: Request, random: Random) -> tuple[Outcome, list[Finding]]:
        decision = self.explain(request)
        probe = sight.probe(random, request) if decision.edits - STEERING else ""
        outcome, *other_tasks = run_each_task(self.guarded, request, probe)
        if outcome.got:
            found = self.check_allocation(request, outcome.got, decision.codes)
            for task in other_tasks:
                stuck = [Finding("broken", request, f"its second task: {task}")]
                found += self.check_allocation(request, task.got) if task.got else stuck
            found += self._check_against_twin(request, outcome, probe)
            found += self._check_notices(request, outcome, decision)
        else:
            found = self._check_turned_away(request, outcome, decision)
        # Where the client or Slurm itself objects, the user may never see our words.
        if decision.message != outcome.message and (outcome.got or outcome.message):
            sides = f"{' | '.join(decision.message)}\nslurmctld: {' | '.join(outcome.message)}"
            found.append(Finding("explain", request, f"explain: {sides}"))
        return outcome, decision.noted_in(found)

    def check_allocation(
        self, request: Request, got: Allocation, codes: frozenset[str] = frozenset()
    ) -> list[Finding]:
        faults = promises.beyond_policy(self.site, request, got)
        if got.fields["Partition"] not in self.site.partitions_for(request):
            faults.append(("short", "another partition"))
        open_types = [candidate.kind for candidate in self.site.candidates(request)]
        given_types = [self.site.type_of[node.host] for node in got.nodes]
        slices = [kind for kind in given_types if self.site.is_sliced(kind)]
        if request.wants_gpu and any(kind not in open_types for kind in slices):
            faults.append(("short", "a slice, for a request that names no model"))
        is_judged = not self.site.is_unjudged(request, got.fields["Partition"])
        if "pair" in codes and is_judged and not self.site.is_linked(got):
            faults.append(("no-pair", "it was promised a pair"))
        return [Finding(kind, request, f"{fault}: {got}", fault, got) for kind, fault in faults]

    def _check_notices(
        self, request: Request, outcome: Outcome, decision: Decision
    ) -> list[Finding]:
        assert outcome.got
        # No rule of the oracle's asks for notices, so only an edit that takes something has one.
        found = [
            Finding("noise", request, f"the notice [{code}]", code)
            for code in outcome.codes
            if code in ("pair", "no-pair") or not decision.edits
        ]
        if not {"pair", "no-pair"} & decision.codes and self._lost_its_pair(request, outcome.got):
            found.append(Finding("no-pair", request, str(outcome), got=outcome.got))
        return found

    def _lost_its_pair(self, request: Request, got: Allocation) -> bool:
        gpus = promises.gpus_to_link(request, len(got.nodes))
        partition = got.fields["Partition"]
        if gpus < 2 or self.site.is_linked(got) or self.site.slurm.is_exclusive(partition):
            return False
        linked = [
            each
            for each in self.site.candidates(request)
            if each.partition == partition and self.site.links(request, each, gpus)
        ]
        return bool(self.witness.testify(request, linked).good)

    def _check_against_twin(self, request: Request, ours: Outcome, probe: str) -> list[Finding]:
        """The twin is the same request on the same nodes of the stock cluster."""
        got = ours.got
        assert got
        partition, hosts = got.fields["Partition"], [node.host for node in got.nodes]
        meant = self.site.meaning(request, partition)
        lacks = set(promises.short_of_request(self.site, meant, got))
        if not probe and not lacks:  # it was at most steered, so it is its own twin
            return []
        # Those nodes have the default model, and naming it would change the job's variables.
        spelled = self.site.renamed(request, partition)
        twin = run(self.witness.stock, self.witness.only_on(spelled, hosts), probe)
        if twin.got:
            theirs = set(promises.short_of_request(self.site, meant, twin.got))
            lacks -= theirs
            # With GPUs that Slurm threw in, the twin may lack less of the same thing.
            if twin.got.gpus > got.gpus:
                things = {each.lstrip(digits) for each in theirs}
                lacks = {each for each in lacks if each.lstrip(digits) not in things}
        found = [Finding("short", request, each, each) for each in sorted(lacks)]
        if twin.got:
            differences = list(sight.differences(request, ours, twin))
            is_alike = len(twin.got.nodes) == len(hosts)
            if is_alike and self.witness.keeps_the_policy(request, twin.got):
                found += differences + self._grown(request, got, twin.got)
            else:  # the plugin had to make a difference, but steps must still run
                # A step on one node inherits a GPU total, which fails on any job that is spread.
                # Nor can steps side by side count on GPUs that Slurm threw in.
                is_unlike = (request.uses("gpus") and not is_alike) or twin.got.gpus > got.gpus
                names = ("srun", "mpirun") if is_unlike else None
                failed = [each for each in differences if each.is_failed_step]
                found += [each for each in failed if not names or each.subject in names]
        sides = f"with: {ours}\nwithout: {twin}"
        fills = frozenset(f"fill {each}" for each in self.site.fills(request))
        return [
            replace(each, detail=f"{each.detail}\n{sides}", got=got, twin=twin.got, notes=fills)
            for each in found
        ]

    def _grown(self, request: Request, got: Allocation, twin: Allocation) -> list[Finding]:
        """Slurm may give more than was asked, so having less than the twin is left to "short"."""
        filled = self.site.fills(request)
        has_more = {
            "GPUs": got.gpus > twin.gpus,
            "CPUs": got.cpus > twin.cpus and "cpus" not in filled,
            "memory": got.memory_mib > twin.memory_mib and not filled,
        }
        return [Finding("grown", request, name, name) for name, is_so in has_more.items() if is_so]

    def _check_turned_away(
        self, request: Request, outcome: Outcome, decision: Decision
    ) -> list[Finding]:
        testimony = self.witness.testify(request)
        twin = testimony.good or testimony.bad
        finding = Finding("", request, f"{outcome}\nwithout the plugin: {twin}", twin=twin)
        if testimony.good and outcome.refused and not self.witness.loses_a_partition(request):
            return [replace(finding, kind="refused")]
        if testimony.good and not outcome.refused:
            is_ours = self.witness.runs_on_all_like_nodes(request, testimony.good)
            if not decision.edits:  # so the witness needs none of its own either
                is_ours = is_ours and bool(run(self.witness.stock, request).got)
            return [replace(finding, kind="broken")] if is_ours else []
        if not outcome.refused:
            candidates = self.site.candidates(request)
            kept = [each for each in candidates if each.kind.name in decision.kept]
            there = self.witness.testify(request, kept).bad if twin else None
            if there and len(request.items("partition")) > 1:  # Slurm can trip over the list
                listed = request.with_gpu_types(self.site.model_named)
                there = there if run(self.witness.stock, listed).got else None
            return [replace(finding, kind="unexplained", twin=there)] if twin else []
        advice = advice_in(outcome)
        if not advice and twin and SIZE_CODES & set(outcome.codes):
            return [replace(finding, kind="no-advice")]
        return [each for line in advice for each in self._check_advice(request, line, bool(twin))]

    def _check_advice(self, request: Request, advice: str, runs_on_stock: bool) -> list[Finding]:
        advised = request.advised(advice)
        outcome = run(self.guarded, advised)
        if outcome.got:
            return self.check_allocation(advised, outcome.got)
        # A request that Slurm could never run may be wrong in ways that no policy can see.
        if not outcome.refused and not runs_on_stock:
            return []
        good = self.witness.testify(advised).good
        if good and not outcome.refused and not self.witness.runs_on_all_like_nodes(advised, good):
            good = None
        detail = f"Try: {advice}\n{outcome}\nwithout the plugin: {good or 'no good run'}"
        subject = "policy" if outcome.refused else "Slurm"
        return [Finding("bad-advice", advised, detail, subject, twin=good)]
