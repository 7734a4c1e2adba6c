"""A request that starts on idle nodes, sent again while other jobs hold most of the GPUs."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from oracle.finding import Finding
from oracle.judge import Decision, Judge
from oracle.stage import Crowd
from oracle.updates import Started, on_stock
from oracle.witness import run
from sandbox import jobs
from sandbox.system import wait_until


@dataclass
class Crowding:
    judge: Judge
    crowd: Crowd
    queued: dict[int, tuple[Started, Decision, str]] = field(default_factory=dict)  # with its job

    def _in_crowd(self, findings: list[Finding], decision: Decision) -> list[Finding]:
        placed = [replace(each, detail=f"{self.crowd}: {each.detail}") for each in findings]
        return decision.noted_in(placed)

    def send(self, number: int, first: Started) -> list[Finding]:
        """By salloc, which says at once that a job must wait. One that must is then queued."""
        judge = self.judge
        asking = replace(first.request, client="salloc").with_gpu_types(judge.site.model_named)
        decision = judge.explain(asking)
        outcome = run(judge.guarded, asking)
        if outcome.got:
            found = judge.check_allocation(asking, outcome.got, decision.codes)
            return self._in_crowd(found, decision)
        if outcome.refused:  # by a rule on the job's type
            return []
        self._queue(number, replace(first, request=replace(first.request, client="sbatch")))
        if "insufficient priority" in outcome.said:  # a held job is ahead, so Slurm did not try
            return []
        if "moved" in decision.codes:  # it was told in which partitions it waits
            return []
        good = judge.witness.testify(asking).good
        if not good or ("pair" in decision.codes and not judge.site.is_linked(good)):
            return []
        if not judge.witness.runs_on_any_nodes(asking):
            return []
        waits = Finding("waits", asking, f"{outcome}\nwithout the plugin: {good}", twin=good)
        return self._in_crowd([waits], decision)

    def _queue(self, number: int, first: Started) -> None:
        """Slurm changes a job as it tries to place it, so it is held only after a try."""
        cluster = self.judge.guarded
        job, _ = jobs.send(cluster, ["sbatch", *first.request.words()])
        if job:
            look = ("squeue", "--noheader", "--format=%T %r", f"--jobs={job}")
            wait_until(lambda: cluster.ask(*look) != "PENDING None\n", f"a try of job {job}")
            cluster.run("scontrol", "hold", job)
            self.queued[number] = first, self.judge.explain(first.request), job

    def release(self, number: int) -> list[Finding]:
        """For when the crowd has left: a job that waited must start now."""
        first, decision, job = self.queued[number]
        self.judge.guarded.run("scontrol", "release", job)
        outcome = jobs.collect(self.judge.guarded, job, "")
        found = []
        if outcome.got:
            found = self.judge.check_allocation(first.request, outcome.got, decision.codes)
        elif decision.edits and on_stock(self.judge.witness, first, []):
            found = [Finding("broken", first.request, f"after the crowd has left, {outcome}")]
        return self._in_crowd(found, decision)
