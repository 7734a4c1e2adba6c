"""Sites of many node types, whose nodes exist only in slurm.conf, and what they cost the hook."""

from __future__ import annotations

import json
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Iterator

from bench.report import Row, percentile
from bench.timed import Timed
from sandbox.hardware import Json

HOSTS_PER_TYPE = 84
PARTITIONS = ["p0", "p1", "p2"]
GPUS, MEMORY_MIB = 4, 512 * 1024
ROUNDS = 9
ARRAY_TASKS = 500
LEAST_IDLE_SECONDS = 60
# Only its hosts keep this off the half of the node types that have fewer CPUs.
STEERED = [f"--partition={','.join(PARTITIONS)}", "--gres=gpu:1", "-c14", "--mem=8G"]


def _hosts(number: int, first: int = 1, last: int = HOSTS_PER_TYPE) -> str:
    return f"n[{number * HOSTS_PER_TYPE + first:05}-{number * HOSTS_PER_TYPE + last:05}]"


def _cpus(number: int) -> int:
    return 32 + 4 * (number % 10)


def policy(types: int) -> Json:
    """Ten node types a model, and five rules a node type: of each kind, some with wildcards."""
    node_types, rules = {}, []
    for number in range(types):
        name, model, partition = f"t{number}", f"m{number // 10}", PARTITIONS[number % 3]
        node_types[name] = {
            "hosts": _hosts(number),
            "partitions": [partition],
            "gpus": {model: GPUS},
            "cpus": _cpus(number),
            "memory": f"{MEMORY_MIB}M",
        }
        rules += [
            {"when": {"node_type": name}, "max_gpus_per_job": 64},
            {"when": {"model": model, "qos": f"q{number}"}, "max_nodes": 8},
            {"when": {"account": f"a{number}", "partition": partition}, "max_time": "4:00:00"},
            {"when": {"user": f"u{number}"}, "max_cpus_per_gpu": 20},
            {"when": {"reservation": f"r{number}-*"}, "mode": "warn"},
        ]
    return {"version": 1, "node_types": node_types, "rules": rules}


def _conf(types: int) -> list[str]:
    """Cloud nodes that are powered down, since slurmctld never tries to reach those."""
    lines = ["SuspendProgram=/bin/true", "ResumeProgram=/bin/true", "SuspendTime=3600"]
    lines += ["PrivateData=cloud", "TreeWidth=65533", f"MaxArraySize={ARRAY_TASKS + 1}"]
    # It takes minutes to start with the GPUs of 50,000 nodes, so there most are only announced.
    present = HOSTS_PER_TYPE if types <= 60 else 1
    for number in range(types):
        size = f"CPUs={_cpus(number)} RealMemory={MEMORY_MIB} Gres=gpu:m{number // 10}:{GPUS}"
        lines.append(f"NodeName={_hosts(number, last=present)} State=CLOUD {size}")
        if present < HOSTS_PER_TYPE:
            lines.append(f"NodeName={_hosts(number, first=present + 1)} State=FUTURE")
    for offset, partition in enumerate(PARTITIONS):
        hosts = ",".join(_hosts(number, last=present) for number in range(offset, types, len(PARTITIONS)))
        lines.append(f"PartitionName={partition} Nodes={hosts}")
    return lines


def _start(stack: ExitStack, folder: Path, types: int, has_plugin: bool = True) -> Timed:
    one_node = folder.with_suffix(".json")
    one_node.write_text(json.dumps({"version": 1, "node_types": {"real": {"gpus": {"m0": 1}}}}))
    return Timed(stack, folder, policy(types) if has_plugin else None, one_node, _conf(types))


def _update(site: Timed, label: str, job: str, *words: str) -> None:
    command = ["as-owner", "scontrol", "update", f"JobId={job}", f"Comment={label}", *words]
    if label.startswith("!"):
        site.cluster.run(*command)
    else:
        site.cluster.ask(*command)


def _owners_job(site: Timed, *request: str) -> str:
    sbatch = ["as-owner", "sbatch", "--hold", "--parsable", "--chdir=/", "--wrap=true"]
    return site.cluster.ask(*sbatch, *request).strip()


def _hard_requests(turn: int) -> list[list[str]]:
    """The lists that multiply, in each case at the most that is judged or just past it."""
    partitions, qos = STEERED[0], "--qos=" + ",".join(f"q{number}" for number in range(8))
    requests = [
        [partitions, qos, "--gpus=512", "-n512", "-c9", "-N1-10000"],
        [partitions, qos, "--gres=gpu:2", "-c99", "--mem=999G"],
        [partitions, "--gres=gpu:2", "-c99", "--mem=999G", "-n8"],
        [*STEERED, "-c99", "--constraint=" + "|".join(f"f{number}" for number in range(250))],
        [*STEERED, "-c99", "--exclude=x[1-50000]"],
        [*STEERED, "-c99", "--exclude=x[1-60000],y[1-55000]"],
    ]
    return [[*request, f"--time={turn + 1}"] for request in requests]


def _hard_updates(turn: int) -> list[list[str]]:
    risky = [f"MinMemoryNode={1000 + turn}", "TimeMin=1", "TimeLimit=5", "NumCPUs=15"]
    return [
        [*risky, "Features=a&b&c&d&e&f&g&h"],
        [*risky, "QOS=" + ",".join(f"q{number}" for number in range(8))],
        ["MinMemoryNode=999000", "ExcNodeList=n[00002-50000]"],
        ["MinMemoryNode=999000", "ExcNodeList=x[1-60000]"],
    ]


def _median_ms(site: Timed, label: str) -> float:
    return percentile(site.microseconds(label), 50) / 1000


class LargeSites:
    """60 node types, 300 rules and 5,040 hosts; and ten times that."""

    def __init__(self, stack: ExitStack, folder: Path) -> None:
        self._stack, self._folder = stack, folder
        self._small = _start(stack, folder / "small", 60)
        self._stock = _start(stack, folder / "stock", 60, has_plugin=False)
        self._idle_since = time.monotonic(), self._extra_cpu_seconds()

    def _extra_cpu_seconds(self) -> float:
        return self._small.cpu_seconds() - self._stock.cpu_seconds()

    def idle_row(self) -> Row:
        """Since the start, and so with the quicker looks of a controller's first minute."""
        since, used = self._idle_since
        time.sleep(max(0, since + LEAST_IDLE_SECONDS - time.monotonic()))
        percent = 100 * (self._extra_cpu_seconds() - used) / (time.monotonic() - since)
        return Row("idle at 5,040 nodes, beyond stock Slurm / a budget", percent, 0.5, "% CPU", 1)

    def rows(self) -> Iterator[Row]:
        small, large = self._small, _start(self._stack, self._folder / "large", 600)
        for turn in range(ROUNDS):
            for site in (small, large):
                site.submit("!refused", [*STEERED, "-c64", f"--time={turn + 1}"])
        what = "refused in 3 partitions, 600 node types / 60"
        yield Row(what, _median_ms(large, "!refused"), _median_ms(small, "!refused"), "ms", 12)

        job = _owners_job(large, *STEERED)
        for turn in range(ROUNDS):
            _update(large, "update", job, f"MinMemoryNode={1000 + turn}")
        what = "update of a job steered by hosts, 50,400 hosts / a budget"
        yield Row(what, _median_ms(large, "update"), 10, "ms", 1)

        job = _owners_job(small, *STEERED, f"--array=0-{ARRAY_TASKS}")
        _update(small, "split", f"{job}_[1-{ARRAY_TASKS - 1}]")
        _update(small, "array", job, "MinMemoryNode=1000")
        calls = small.microseconds("array")
        assert len(calls) == ARRAY_TASKS, len(calls)
        what = f"one update of {ARRAY_TASKS} such array tasks, 5,040 hosts / a budget"
        yield Row(what, sum(calls) / 1000, 100, "ms", 1)

        for turn in range(3):
            for number, request in enumerate(_hard_requests(turn)):
                large.submit(f"!hard{number}", request)
        job = _owners_job(large, *STEERED, "--time=60")
        for turn in range(3):
            for number, words in enumerate(_hard_updates(turn)):
                _update(large, f"!harder{number}", job, *words)
        labels = [f"!hard{number}" for number in range(len(_hard_requests(0)))]
        labels += [f"!harder{number}" for number in range(len(_hard_updates(0)))]
        slowest = max(_median_ms(large, label) for label in labels)
        yield Row("the slowest submission or update found / a budget", slowest, 50, "ms", 1)
