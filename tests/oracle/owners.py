"""
The round on a cluster with owners: a job keeps each place where it may run, or is told of the loss.

One partition is a lab's own. Slurm tries it first, and the policy only watches there, or is off.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Iterator

from oracle import generate
from oracle.finding import Finding
from oracle.judge import Decision, Judge
from oracle.report import STARTED
from oracle.request import Request
from oracle.round import Round
from oracle.site import Candidate
from oracle.slurm_settings import SlurmSettings
from oracle.stage import only_free
from oracle.witness import Witness, run
from sandbox.hardware import Json, NodeType

LABS = ["long", "short"]  # each shares nodes with two other partitions
TOLD = {"moved", "narrowed"}


class OwnerRound(Round):
    LENGTH = 25
    UPDATED = 0
    IS_PLAIN = True

    @property
    def _lab(self) -> str:
        return LABS[self.number // self.LENGTH % len(LABS)]

    def settings(self, index: int) -> SlurmSettings:
        return SlurmSettings(partitions={self._lab: ["PriorityTier=10"]})

    def policies(self, index: int) -> Iterator[list[Json]]:
        mode = self.run.random("mode", index).choice(["off", "audit"])
        for drawn in super().policies(index):
            # That rule turns a loss that would be told into a refusal.
            kept = [rule for rule in drawn if "partition_list" not in rule]
            yield [*kept, {"when": {"partition": self._lab}, "mode": mode}]

    def request(self, number: int) -> Request:
        """Most are the owners', who list another partition beside their own."""
        random = self.run.random("request", number)
        request = generate.plain_request(random, self.site).with_gpu_types(self.site.model_named)
        request = replace(request.without("array"), client="salloc")
        if random.random() < 0.2:
            return request
        listed = sorted({self._lab, *self.site.partitions_for(request), "gpu"})
        return request.plus({"partition": ",".join(random.sample(listed, len(listed)))})

    def send(self, numbers: list[int]) -> None:
        judge = Judge(self.site, self.stage.guarded, Witness(self.site, self.stage.stock))
        silent = {}
        for number in numbers:
            request = self.turn_to(number)
            outcome, findings = judge.judge(request, self.run.random("steps", number))
            self.record(findings)
            self.run.report.count(STARTED if outcome.got else "turned away")
            if outcome.got and not TOLD & set(outcome.codes):
                silent[number] = judge.explain(request)
        for kind in self.site.types:
            with only_free(self.stage.guarded, kind):
                for number, decision in silent.items():
                    found = self._send_to(judge, kind, self.turn_to(number), decision)
                    self.record(decision.noted_in(found))

    def _send_to(
        self, judge: Judge, kind: NodeType, request: Request, decision: Decision
    ) -> list[Finding]:
        """For when only this type's nodes are free."""
        places = [each for each in self.site.candidates(request) if each.kind == kind]
        if not places or not decision.edits:
            return []
        self.run.report.count("sent to one node type")
        outcome = run(judge.guarded, request)
        if outcome.got:
            return judge.check_allocation(request, outcome.got)
        for place in places:
            good = judge.witness.testify(request, [place]).good
            if good and not self._is_kept_for_a_pair(request, place, decision):
                detail = f"with only {kind.name} free: {outcome}\nwithout the plugin: {good}"
                return [Finding("lost-place", request, detail, twin=good)]
        return []

    def _is_kept_for_a_pair(self, request: Request, place: Candidate, decision: Decision) -> bool:
        """The rule on pairs closes nodes that have none. The loss of a whole model must be told."""
        if "pair" not in decision.codes or self.site.is_unjudged(request, place.partition):
            return False
        kept = [kind for kind in self.site.types if kind.name in decision.kept]
        has_the_model = any(kind.gpus[0].model == place.kind.gpus[0].model for kind in kept)
        return has_the_model and not place.kind.has_nvlink
