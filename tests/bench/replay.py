"""Times `gpu-policy replay`, `waste` and `report` on made-up input: replay.py COMMAND POLICY."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from itertools import count, islice
from pathlib import Path
from random import Random
from typing import Iterator, NamedTuple

SIZES = (100_000, 1_000_000)
LOG_BYTES = (10**8, 10**9)
RUNS = 3
USERS = 2000
HEADER = (
    "JobID|User|Group|Account|Partition|QOS|Reservation|ReqTRES|AllocTRES|Timelimit|Constraints"
    "|SubmitLine\n"
)
NODES = 1000
FACTS = (
    f"NodeName=n[1-{NODES}] CPUs=48 RealMemory=524288 Gres=gpu:a100:4\n"
    f"PartitionName=gpu Nodes=n[1-{NODES}] SelectTypeParameters=CR_CORE_MEMORY\n"
)
RUN_HEADER = "JobID|User|Account|Partition|ReqTRES|AllocTRES|NodeList|Eligible|Start|End\n"


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float
    refused: int


def job(number: int, models: list[str], random: Random) -> str:
    """Every job has GPUs, which is the slow case. A third have all their options on record."""
    user = random.randrange(USERS)
    model = random.choice([*models, ""])
    gpus = random.choice([1, 1, 1, 2, 4, 8])
    cpus = gpus * random.choice([1, 2, 4, 4, 4, 6, 8, 16])
    memory = gpus * random.choice([8, 16, 32, 48, 64, 128])
    typed = f"gres/gpu:{model}={gpus}," if model else ""
    tres = f"billing={cpus},cpu={cpus},{typed}gres/gpu={gpus},mem={memory}G,node=1"
    options = f"--gpus={model}{':' * bool(model)}{gpus} -c {cpus} --mem={memory}G -t 240"
    line = random.choice([f"srun {options} python train.py", "sbatch job.sh", "sbatch -J x run.sh"])
    who = f"user{user}|group{user % 50}|project{user % 200}"
    return f"{number}|{who}|gpu{user % 4}|normal||{tres}|{tres}|04:00:00||{line}\n"


def placed_jobs(random: Random) -> Iterator[tuple[str, str]]:
    """The TRES and hosts of one round of jobs, which fill every node as far as they fit."""
    for first in range(1, NODES, 4):
        if random.random() < 0.2:
            yield "cpu=192,gres/gpu=16,mem=1024G,node=4", f"n[{first}-{first + 3}]"
            continue
        for node in range(first, first + 4):
            free_gpus, free_cpus = 4, 48
            while True:
                gpus = random.choice([1, 1, 1, 2])
                cpus = gpus * random.choice([4, 8, 12, 12, 12, 24])
                free_gpus, free_cpus = free_gpus - gpus, free_cpus - cpus
                if min(free_gpus, free_cpus) < 0:
                    break
                yield f"cpu={cpus},gres/gpu={gpus},mem={64 * gpus}G,node=1", f"n{node}"


def past_runs(random: Random) -> Iterator[str]:
    """A round takes a day, so a million jobs take more than a year."""
    numbers = count(1)
    for midnight in count(1_900_000_000, 86400):
        for tres, hosts in placed_jobs(random):
            start = midnight + random.randrange(40000)
            moments = start - random.randrange(60), start, start + random.randrange(1, 46000)
            times = "|".join(time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(t)) for t in moments)
            user = random.randrange(USERS)
            yield f"{next(numbers)}|user{user}|project{user % 200}|gpu|{tres}|{tres}|{hosts}|{times}\n"


def log_lines(number: int, random: Random) -> str:
    """Every fourth line is a refusal, far more than a real log has, and few requests repeat."""
    stamp = f"[2025-{1 + number // 10**6:02}-{1 + number // 40_000 % 25:02}T08:00:00.000]"
    user, cpus = random.randrange(USERS), random.randrange(7, 200)
    return (
        f"{stamp} _slurm_rpc_submit_batch_job: JobId={number} InitPrio=4294901759 usec=312\n"
        f"{stamp} sched: Allocate JobId={number} NodeList=gpu17 #CPUs=4 Partition=gpu\n"
        f"{stamp} _job_complete: JobId={number} WEXITSTATUS 0\n"
        f"{stamp} gpu_policy: submit user=user{user} uid={user} verdict=refuse mode=enforce"
        f' code=too-many-cpus request="tres_per_node=gpu:1 cpus_per_task={cpus}'
        f' mem_per_node={user}M" edits="" rule=none limit=6 name="train"\n'
    )


def measure(command: list[str], field: str, jobs: int) -> Run:
    """A child's ru_maxrss starts from its parent's size, so the peak is read from /proc."""
    with tempfile.TemporaryFile() as report:
        start, peak_kib = time.monotonic(), 0
        child = subprocess.Popen(command, stdout=report)
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            status = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text())
            peak_kib = int(status[1]) if status else peak_kib
            time.sleep(0.01)
        seconds = time.monotonic() - start
        report.seek(0)
        counts = json.load(report)
    if counts[field] != jobs:
        sys.exit(f"{command[1]} counted {counts[field]} jobs of {jobs}")
    cpu_seconds = ended[2].ru_utime + ended[2].ru_stime
    return Run(seconds, cpu_seconds, peak_kib * 1024 / 1e6, counts.get("refused", 0))


def time_waste(program: str) -> None:
    print("\n    waste    seconds  CPU seconds  peak memory")
    for jobs in SIZES:
        with tempfile.TemporaryDirectory(prefix="gpu-policy.") as folder:
            facts, history = Path(folder, "facts"), Path(folder, "history")
            facts.write_text(FACTS)
            with history.open("w") as file:
                file.write(RUN_HEADER)
                file.writelines(islice(past_runs(Random(1)), jobs))
            command = [program, "waste", "--json", "--facts", str(facts), str(history)]
            median = sorted(measure(command, "gpu_jobs", jobs) for _ in range(RUNS))[RUNS // 2]
        print(f"{jobs:9,} {median.seconds:10.1f} {median.cpu_seconds:12.1f} {median.peak_mb:9.1f} MB")


def time_report(program: str) -> None:
    print("\n   log    seconds  CPU seconds  peak memory")
    for size in LOG_BYTES:
        with tempfile.NamedTemporaryFile("w", prefix="gpu-policy.") as log:
            random, written, jobs = Random(1), 0, 0
            while written < size:
                written += log.write(log_lines(jobs, random))
                jobs += 1
            log.flush()
            command = [program, "report", "--json", log.name]
            median = sorted(measure(command, "refused", jobs) for _ in range(RUNS))[RUNS // 2]
        print(
            f"{size / 1e9:3.1f} GB {median.seconds:10.1f} {median.cpu_seconds:12.1f}"
            f" {median.peak_mb:9.1f} MB"
        )


def main(program: str, policy: str) -> None:
    models = list(json.loads(Path(policy).read_text())["models"])
    print(f"{os.cpu_count()} CPUs; load average {os.getloadavg()[0]:.1f}; the median of {RUNS} runs")
    print("     jobs  refused  jobs a second  a CPU second  peak memory")
    for jobs in SIZES:
        with tempfile.NamedTemporaryFile("w", prefix="gpu-policy.") as history:
            random = Random(1)
            history.write(HEADER)
            history.writelines(job(number + 1, models, random) for number in range(jobs))
            history.flush()
            command = [program, "replay", "--json", "--policy", policy, history.name]
            runs = [measure(command, "gpu_jobs", jobs) for _ in range(RUNS)]
        median = sorted(runs)[RUNS // 2]
        print(
            f"{jobs:9,} {median.refused / jobs:8.0%} {jobs / median.seconds:14,.0f}"
            f" {jobs / median.cpu_seconds:13,.0f} {median.peak_mb:9.1f} MB"
        )
    time_waste(program)
    time_report(program)


if __name__ == "__main__":
    main(*sys.argv[1:])
