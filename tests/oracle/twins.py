"""The round of plain requests: each on a cluster with the plugin, and on a like one without."""

from __future__ import annotations

from oracle import generate
from oracle.crowding import Crowding
from oracle.finding import Finding
from oracle.judge import Judge
from oracle.report import STARTED
from oracle.request import Request
from oracle.round import Round
from oracle.stage import Crowd, broken_pairs
from oracle.updates import Started
from oracle.witness import Witness, run

FAVOUR_LENGTH = 4  # requests for which Slurm prefers one node type
FREE_GPUS = [3, 2, 1, 3, 2]  # on each node, in the crowds of successive rounds


class TwinRound(Round):
    LENGTH = 25
    UPDATED = 0.2
    IS_PLAIN = True

    def request(self, number: int) -> Request:
        return generate.plain_request(self.run.random("request", number), self.site)

    def turn_to(self, number: int) -> Request:
        favourite = self.run.random("favour", number // FAVOUR_LENGTH).choice(self.site.types)
        self.stage.favour(favourite.hosts)
        return super().turn_to(number)

    def send(self, numbers: list[int]) -> None:
        judge = Judge(self.site, self.stage.guarded, Witness(self.site, self.stage.stock))
        started = {}
        for number in numbers:
            request = self.turn_to(number)
            outcome, findings = judge.judge(request, self.run.random("steps", number))
            self.record(findings)
            verdict = STARTED if outcome.got else "refused" if outcome.refused else "invalid"
            self.run.report.count(verdict)
            if outcome.got and outcome.got.gpus:
                started[number] = Started(request.without("array"), outcome.got)
                self.update(started[number], judge.witness)
        self._crowd(judge, {number: each for number, each in started.items() if each.got.gpus > 1})
        if not self.stage.conditions:
            self._tempt_with_split_gpus(judge)

    def _tempt_with_split_gpus(self, judge: Judge) -> None:
        """A crowd seldom leaves only unlinked GPUs, so this does it on purpose."""
        kind = self.site.types[0]
        with broken_pairs(self.stage.guarded, kind):
            for gpus in ({"gres": "gpu:2"}, {"gpus": "2"}):
                request = Request("salloc", {**gpus, "nodelist": kind.hosts[0]})
                if got := run(self.stage.guarded, request).got:
                    self.record([Finding("no-pair", request, f"with no pair free: {got}")])

    def _crowd(self, judge: Judge, started: dict[int, Started]) -> None:
        free_gpus = FREE_GPUS[self.number // self.LENGTH % len(FREE_GPUS)]
        crowding = Crowding(judge, Crowd(free_gpus))
        with crowding.crowd.on(self.site, self.stage.guarded, self.stage.stock):
            for number, first in started.items():
                self.turn_to(number)
                self.record(crowding.send(number, first))
                self.run.report.count("sent into a crowd")
        for number in crowding.queued:
            self.turn_to(number)
            self.record(crowding.release(number))
