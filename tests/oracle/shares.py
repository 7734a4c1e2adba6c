"""
The round of rare requests. Each must keep its share, and must run or get the policy's message.

Jobs stay on their nodes, so that the first of a wave meet idle nodes and the later ones partly full
ones. A request that is refused is sent again as a Try: line has it, which lies just at the share.
"""

from __future__ import annotations

import re
import subprocess
from dataclasses import dataclass, replace

from oracle import generate, promises
from oracle.finding import Finding
from oracle.judge import Judge
from oracle.report import STARTED
from oracle.request import Request
from oracle.round import Round
from oracle.stage import Crowd
from oracle.updates import Started
from oracle.witness import Witness, advice_in, run
from sandbox import allocation
from sandbox.allocation import Allocation
from sandbox.jobs import Outcome
from sandbox.system import PATIENCE_SECONDS, slurm_release, wait_until

WAVE_LENGTH = 16  # requests; after each wave most jobs end


@dataclass(frozen=True)
class Sent:
    number: int
    request: Request
    job: str  # "" once it has ended
    got: Allocation | None  # None until it has been looked up


class ShareRound(Round):
    LENGTH = 320
    UPDATED = 0.05
    IS_PLAIN = False

    def request(self, number: int) -> Request:
        request = generate.rare_request(self.run.random("request", number), self.site)
        # There a step with fewer tasks than nodes can crash a slurmctld with no plugin loaded.
        may_crash = self.site.slurm.gives("MinNodes") and slurm_release() < (23, 2)
        if request.client == "srun" and may_crash:
            return replace(request, client="salloc")
        return request

    def send(self, numbers: list[int]) -> None:
        self._turned_away: dict[int, Request] = {}
        started = {n: each for n, each in self._send_in_waves(numbers[-1]).items() if n in numbers}
        self._spread({number: first.request for number, (first, _) in started.items()})
        for number, (first, others) in started.items():
            self.turn_to(number)
            self.record(self._as_met(first, others))
            self.update(first, None)
        judge = Judge(self.site, self.stage.guarded, Witness(self.site, self.stage.stock))
        for number, request in self._turned_away.items():
            if number in numbers:
                self.turn_to(number)
                self._send_to_idle_nodes(judge, request)

    def _send_to_idle_nodes(self, judge: Judge, request: Request) -> None:
        """For one that neither ran nor got our message. It may only have lacked room."""
        outcome = self._run(request)
        self.run.report.count(STARTED if outcome.got else "invalid")
        if outcome.got or outcome.refused:
            self.record(self._findings(request, outcome.got, "on idle nodes"))
            return
        # That option crashes these releases' slurmctld, with no plugin loaded.
        if (24, 5) <= slurm_release() <= (24, 11):
            request = request.without("spread-job")
        if not run(self.stage.stock, request.with_gpu_types(self.site.model_named)).got:
            return
        # If it runs on the node types that it is kept to, it is an edit that stops it.
        kept = judge.explain(request).kept
        places = [each for each in self.site.candidates(request) if each.kind.name in kept]
        there = judge.witness.testify(request, places)
        twin = there.good or there.bad
        if twin and not judge.witness.runs_on_all_like_nodes(request, twin):
            twin = None
        kind = "broken" if twin and there.good else "unexplained"
        detail = f"{outcome}\nwithout the plugin, on {', '.join(sorted(kept))}: {twin}"
        self.record([Finding(kind, request, detail, twin=twin)])

    def _send_in_waves(self, last: int) -> dict[int, tuple[Started, list[Allocation]]]:
        """
        Returns each job that started, with those that ran beside it. A request meets what the
        earlier ones have left, so none of those can be skipped.
        """
        started = {}
        running: dict[str, Allocation] = {}
        for start in range(last - last % self.LENGTH, last + 1, WAVE_LENGTH):
            numbers = range(start, min(start + WAVE_LENGTH, last + 1))
            wave = list(filter(None, map(self._start, numbers)))
            shown = self._show([sent.job for sent in wave if sent.job])
            for sent in wave:
                got = sent.got or shown[sent.job]
                started[sent.number] = Started(sent.request, got), list(running.values())
                if sent.job:
                    running[sent.job] = got
            random = self.run.random("endings", start)
            staying = random.choice([0, 0.2, 0.3])
            ending = [job for job in running if random.random() >= staying]
            self._end(ending)
            running = {job: got for job, got in running.items() if job not in ending}
        self._end(list(running))
        return started

    def _spread(self, requests: dict[int, Request]) -> None:
        """Sends those that leave their nodes to Slurm again, to where it must take the most."""
        movable = [
            (number, request)
            for number, request in requests.items()
            if request.uses("gpus", "gpus-per-task") and not request.uses("nodes")
            if request.gpus_on(1) > 1 and request.client == "salloc"
        ]
        last = self.number
        movable += [(last, generate.full_share(self.site, kind)) for kind in self.site.types]
        crowd = Crowd(1)
        with crowd.on(self.site, self.stage.guarded):
            for number, request in movable:
                self.turn_to(number)
                got = self._run(request).got
                self.run.report.count("sent into a crowd")
                self.record(self._findings(request, got, str(crowd)))

    def _start(self, number: int) -> Sent | None:
        request = self.turn_to(number)
        outcome, job = self._submit(request)
        advice = advice_in(outcome)
        if outcome.refused and advice:
            self.run.report.count("sent again as advised")
            request = request.advised(self.run.random("advice", number).choice(advice))
            outcome, job = self._submit(request)
        if job or outcome.got:
            self.run.report.count(STARTED)
            return Sent(number, request, job, outcome.got)
        if outcome.refused:
            self.run.report.count("refused")
        else:
            self._turned_away[number] = request
        return None

    def _submit(self, request: Request) -> tuple[Outcome, str]:
        """Also returns the job's id, if it stays."""
        if request.client != "salloc":
            return self._run(request), ""
        said = self.stage.guarded.run("salloc", "--no-shell", "--immediate=1", *request.words())
        granted = re.search(r"Granted job allocation (\d+)", said.stderr)
        # With MinNodes in one of several partitions, 22.05 grants no nodes, and then revokes them.
        stays = granted and "revoked" not in said.stderr
        return Outcome(said.stderr, "", None), granted[1] if granted and stays else ""

    def _run(self, request: Request) -> Outcome:
        return run(self.stage.guarded, request)

    def _show(self, ids: list[str]) -> dict[str, Allocation]:
        shown = subprocess.run(
            ["scontrol", "--details"],
            input="".join(f"show job {job}\n" for job in ids),
            env=self.stage.guarded.environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        ).stdout
        found = [allocation.parse(text) for text in re.split(r"\b(?=JobId=)", shown)[1:]]
        return {each.fields["JobId"]: each for each in found}

    def _end(self, ids: list[str]) -> None:
        cluster = self.stage.guarded
        if ids:
            cluster.ask("scancel", *ids)
            wait_until(lambda: not cluster.ask("squeue", "-h", "-t", "completing"), "jobs to end")

    def _findings(self, request: Request, got: Allocation | None, where: str) -> list[Finding]:
        faults = promises.beyond_policy(self.site, request, got) if got else []
        return [Finding(kind, request, f"{where}: {why}: {got}", why, got) for kind, why in faults]

    def _as_met(self, first: Started, others: list[Allocation]) -> list[Finding]:
        hosts = {node.host for node in first.got.nodes}
        beside = [str(node) for other in others for node in other.nodes if node.host in hosts]
        return self._findings(first.request, first.got, f"beside {'; '.join(beside)}")
