"""Runs a file of cases, as `gpu-policy test` reads it, on a running private cluster."""

from __future__ import annotations

import argparse
import json
import re
import sys
from pathlib import Path
from typing import Iterator

from sandbox import jobs
from sandbox.cluster import Cluster
from sandbox.hardware import Json
from sandbox.jobs import Outcome
from sandbox.system import SandboxError, wait_until

# The fields that `scontrol show job` prints as they were set. `gpu-policy test` checks the rest.
SHOWN_AS = {
    "tres_per_job": "TresPerJob",
    "tres_per_node": "TresPerNode",
    "tres_per_socket": "TresPerSocket",
    "cpus_per_tres": "CpusPerTres",
    "mem_per_tres": "MemPerTres",
    "features": "Features",
    "exc_nodes": "ExcNodeList",
    "time_limit": "TimeLimit",
    "partition": "Partition",
    "prefer": "Prefer",
}
# Notices that a user is given only where a rule says so.
UNTOLD = {"pair", "no-pair"}


def _prepare(cluster: Cluster, case: Json) -> list[str]:
    """Gives the cluster the case's defaults, and returns its options."""
    defaults = dict(case["defaults"])
    partition = defaults.pop("partition")
    if any(defaults.values()) or case["groups"] or case["user"] != "user":
        raise SandboxError(f"line {case['line']}: a cluster can only be given a default partition")
    if partition:
        cluster.ask("scontrol", "update", f"PartitionName={partition}", "Default=YES")
    return [word for word in case["arguments"] if word != "--pty"]  # there is no terminal


def _code_differences(expected: Json, codes: list[str]) -> Iterator[str]:
    yield from (f"no [{code}]" for code in expected["codes"] if code not in codes)
    yield from (f"[{code}]" for code in expected["absent_codes"] if code in codes)


def _field_differences(cluster: Cluster, expected: Json, fields: dict[str, str]) -> Iterator[str]:
    for field in expected["fields"].keys() & SHOWN_AS.keys():
        shown = re.sub(r"gres[:/]|^\(null\)$", "", fields.get(SHOWN_AS[field], ""))
        wanted = expected["fields"][field]
        if field == "exc_nodes" and shown and wanted:  # Slurm sorts and merges a list
            shown, wanted = (
                cluster.ask("scontrol", "show", "hostlistsorted", hosts) for hosts in (shown, wanted)
            )
        if shown != wanted:
            yield f"{field}={shown}"


def _differences(cluster: Cluster, case: Json, outcome: Outcome) -> Iterator[str]:
    expected, result = case["expected"], case["result"]
    untold = [code for code in UNTOLD & {*result["codes"]} if f"[{code}]" not in result["message"]]
    yield from _code_differences(expected, outcome.codes + untold)
    if expected["verdict"] == "refuse":
        if outcome.got or not outcome.message:
            yield "the policy did not refuse it"
    elif not outcome.got:
        yield "it did not start"
    else:
        if not outcome.step_works:
            yield f"its step failed: {outcome.step_output}"
        yield from _field_differences(cluster, expected, outcome.got.fields)


def _run_alone(cluster: Cluster, case: Json) -> Iterator[tuple[Json, str]]:
    outcome = jobs.run(cluster, case["client"], _prepare(cluster, case))
    if differences := "; ".join(_differences(cluster, case, outcome)):
        yield case, f"{differences}\n    {outcome}"


def _shown(cluster: Cluster, job: str) -> dict[str, str]:
    return dict(re.findall(r"(\S+?)=(\S*)", cluster.ask("scontrol", "show", "job", job)))


def _update_differences(cluster: Cluster, job: str, case: Json) -> Iterator[str]:
    """The verdict and its codes are read from the log, since 22.05 passes on no message."""
    log, expected = cluster.folder / "log" / "slurmctld.log", case["expected"]
    start = log.stat().st_size
    sender = [] if case["user"] == "root" else ["as-owner"]
    sent = cluster.run(*sender, "scontrol", "update", f"JobId={job}", *case["arguments"])
    lines = log.read_bytes()[start:].decode(errors="replace")
    logged = re.search(r"gpu_policy: update .* verdict=(\w+) .* code=(\S+)", lines)
    verdict, codes = logged.groups() if logged else ("accept", "")
    if verdict != expected["verdict"]:
        yield f"the verdict is {verdict} ({codes})"
    elif bool(sent.returncode) != (verdict == "refuse"):
        yield f"scontrol exits with {sent.returncode}: {sent.stderr}"
    yield from _code_differences(expected, codes.split(","))
    yield from _field_differences(cluster, expected, _shown(cluster, job))


def _run_updated(cluster: Cluster, first: Json, updates: list[Json]) -> Iterator[tuple[Json, str]]:
    """The owner's job is held through its updates, and must then be able to start."""
    if first["client"] != "sbatch":
        raise SandboxError(f"line {first['line']}: a cluster can only update a job of sbatch")
    sbatch = ["as-owner", "sbatch", "--hold", "--parsable", "--output=/dev/null", "--chdir=/"]
    sent = cluster.run(*sbatch, *_prepare(cluster, first), "--wrap=sleep 600")
    if sent.returncode:
        yield first, f"it was refused: {sent.stderr}"
        return
    job = sent.stdout.strip()
    for difference in _field_differences(cluster, first["expected"], _shown(cluster, job)):
        yield first, difference
    for case in updates:
        if differences := "; ".join(_update_differences(cluster, job, case)):
            yield case, differences
    cluster.ask("scontrol", "release", job)
    try:
        wait_until(lambda: _shown(cluster, job)["JobState"] != "PENDING", "the job's start", 20)
    except SandboxError:
        yield updates[-1], f"the job never starts: {_shown(cluster, job)['Reason']}"
    cluster.ask("scancel", job)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dir", type=Path, required=True, help="the cluster's folder")
    parser.add_argument("cases", type=Path)
    arguments = parser.parse_args()
    cluster = Cluster(arguments.dir)
    read = cluster.run("gpu-policy", "test", "--json", str(arguments.cases.resolve()))
    if not read.stdout:
        sys.exit(read.stderr)
    cases, failed = json.loads(read.stdout)["cases"], 0
    by_job: list[list[Json]] = []
    for case in cases:
        if case["client"] != "scontrol":
            by_job.append([])
        by_job[-1].append(case)
    for first, *updates in by_job:
        failures = _run_updated(cluster, first, updates) if updates else _run_alone(cluster, first)
        for case, differences in failures:
            print(f"{arguments.cases}:{case['line']}: {differences}")
            failed += 1
    print(f"{len(cases)} cases, {failed} failed")
    return 1 if failed or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
