"""The full round: each request on a cluster with the plugin, and on a like one without."""

from __future__ import annotations

from oracle import generate
from oracle.judge import Judge
from oracle.request import Request
from oracle.round import Round
from oracle.stage import Crowd
from sandbox.system import slurm_release

FAVOUR_LENGTH = 4  # requests for which Slurm prefers one node type


class TwinRound(Round):
    LENGTH = 20

    def request(self, number: int) -> Request:
        request = generate.everyday_request(self.run.random("request", number), self.site)
        # That option crashes this release's slurmctld, with no plugin loaded.
        return request.without("spread-job") if slurm_release() == (24, 11) else request

    def turn_to(self, number: int) -> Request:
        favourite = self.run.random("favour", number // FAVOUR_LENGTH).choice(self.site.types)
        self.stage.favour(favourite.hosts)
        return super().turn_to(number)

    def send(self, numbers: list[int]) -> None:
        judge = Judge(self.site, self.stage.guarded, self.stage.stock)
        started = []
        for number in numbers:
            request = self.turn_to(number)
            verdict, findings = judge.judge(request)
            self.run.report.count(verdict)
            self.record(findings)
            if verdict == "started" and request.gpus_on(1) > 1:
                started.append(number)
        crowd = Crowd(self.run.random("crowd", numbers[0] // self.LENGTH).choice([1, 2, 2, 3]))
        with crowd.on(self.stage.guarded):
            for number in started:
                self.record(judge.judge_crowded(self.turn_to(number), crowd.free_gpus))
