"""Runs one job that should not have to wait, and reports what became of it."""

from __future__ import annotations

import re
import time
from dataclasses import dataclass
from subprocess import TimeoutExpired

from sandbox import allocation
from sandbox.allocation import Allocation
from sandbox.cluster import Cluster
from sandbox.system import wait_until

# The last task of an array has the array's own id, for which scontrol shows every task.
THIS_JOB = "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"
# Slurm 26.05 shows these scripts with the job, so only whole lines count as their output.
LOOK = f"scontrol --details show job {THIS_JOB}; echo TaskVariable=$SLURM_NTASKS"
TASK = "echo a-task-ran"
STEP = f"timeout 60 srun --immediate=10 {TASK} 2>&1; echo StepStatus=$?"
# The scheduler runs each second. A job that it holds back at two looks will wait for ever.
LOOK_SECONDS = 1.5
# It gives no reason for one whose hosts contradict its other options.
UNEXPLAINED_SECONDS = 30


@dataclass(frozen=True)
class Outcome:
    said: str  # by the client
    printed: str  # by the job
    got: Allocation | None  # None unless the job started

    @property
    def message(self) -> list[str]:
        """The policy's lines, without the client's prefixes."""
        return re.findall(r"^(?:\w+: )*((?:GPU policy|Try|Help): .*)$", self.said, re.MULTILINE)

    @property
    def codes(self) -> list[str]:
        return re.findall(r"\[([a-z-]+)\]$", self.said, re.MULTILINE)

    @property
    def refused(self) -> bool:
        return not self.got and any(line.startswith("Help: ") for line in self.message)

    @property
    def step_works(self) -> bool:
        return "StepStatus=0" in self.printed.splitlines()

    @property
    def step_output(self) -> str:
        return " | ".join(self.printed.partition("\nTaskVariable=")[2].splitlines()[1:])

    @property
    def step_tasks(self) -> int:
        return self.printed.splitlines().count("a-task-ran")

    def __str__(self) -> str:
        if not self.got:
            return " | ".join(re.sub(r"(?m)^s\w+: (error: )?", "", self.said).strip().splitlines())
        return str(self.got)


def _outcome(said: str, printed: str) -> Outcome:
    got = allocation.parse(printed)
    return Outcome(said, printed, got if got.nodes else None)


def _script(*commands: str) -> str:
    return "; ".join(filter(None, [LOOK, *commands, "echo TheEnd"]))


def send(cluster: Cluster, sbatch: list[str], *commands: str) -> tuple[str, str]:
    """Queues a batch job for `collect`. Returns its id, or "", and what the client said."""
    sent = cluster.run(*sbatch, "--parsable", f"--wrap={_script(*commands)}")
    return "" if sent.returncode else sent.stdout.strip(), sent.stderr


def _wait_for_free_nodes(cluster: Cluster, outcome: Outcome) -> Outcome:
    if outcome.got:
        fields = outcome.got.fields
        is_task = "ArrayTaskId" in fields
        job = f"{fields['ArrayJobId']}_{fields['ArrayTaskId']}" if is_task else fields["JobId"]
        wait_until(lambda: not cluster.has_job(job), f"the end of {job}")
    return outcome


def collect(cluster: Cluster, job: str, said: str) -> Outcome:
    """Takes what `send` returned, and returns once the job has ended or been given up."""
    if not job:
        return Outcome(said, "", None)
    output = cluster.folder / "work" / f"slurm-{job}.out"
    reasons: list[str] = []
    next_look = time.monotonic() + LOOK_SECONDS
    no_reason_by = next_look + UNEXPLAINED_SECONDS

    def has_ended_or_is_stuck() -> bool:
        nonlocal next_look
        if output.exists() and "TheEnd" in output.read_text().splitlines():
            return True
        if time.monotonic() < next_look:
            return False
        next_look = time.monotonic() + LOOK_SECONDS
        state, reason = cluster.ask("squeue", "-ht", "all", "-j", job, "-o", "%T %r").split(" ", 1)
        if state == "PENDING" and (reason.strip() != "None" or next_look > no_reason_by):
            reasons.append(reason.strip())
        return state in ("FAILED", "CANCELLED") or (state == "PENDING" and len(reasons) > 1)

    wait_until(has_ended_or_is_stuck, f"job {job}")
    if not output.exists():
        cluster.ask("scancel", job)
        return Outcome(f"{said}it never starts: {reasons[-1:]}", "", None)
    return _wait_for_free_nodes(cluster, _outcome(said, output.read_text()))


def run(
    cluster: Cluster, client: str, options: list[str], with_step: bool = True, probe: str = ""
) -> Outcome:
    """
    Sends a job by sbatch, salloc or srun, and returns once its nodes are free again. The job ends
    with the command `probe`; under srun, each task does.
    """
    commands = [STEP * with_step, probe]
    if client == "sbatch":
        return collect(cluster, *send(cluster, ["sbatch", *options], *commands))
    script = _script(*commands)
    if client == "srun":  # it is the step
        script = f'[ "$SLURM_PROCID" != 0 ] || {{ {LOOK}; echo StepStatus=0; }}; {TASK}; {probe}'
    try:
        ran = cluster.run(client, "--immediate=1", *options, "sh", "-c", script)
        said, printed = ran.stderr, ran.stdout
    except TimeoutExpired as hung:
        # With no plugin too, one salloc of 26.05 in a few thousand hangs once its job has ended.
        said, printed = (hung.stderr or b"").decode(), (hung.stdout or b"").decode()
        if "Relinquishing job allocation" not in said:
            raise
    return _wait_for_free_nodes(cluster, _outcome(said, printed))
