"""What following the cluster costs an idle slurmctld, beside a stock one with the same nodes."""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from bench.report import machine, print_table
from sandbox.cluster import Cluster, temporary_cluster
from sandbox.config import Options

MOST_PERCENT = 0.5
# The plugin asks for the nodes more often in its first minute, and then every 50 s.
SETTLE_SECONDS = 65
MEASURE_SECONDS = 100
NODES_IN_A_RACK = 40
MODELS = ["a100", "h100", "h200", "l40s", "v100"]
FIRST_NODE = {"version": 1, "discover": True, "node_types": {"first": {"gpus": {"a100": 4}}}}


def site_lines(nodes: int) -> list[str]:
    """Nodes that are powered down, so that slurmctld tries to reach none of them."""
    lines = ["SuspendProgram=/bin/true", "ResumeProgram=/bin/true", "SuspendTime=100000"]
    lines.append("PrivateData=cloud")  # or 22.05 would not list them
    for first in range(0, nodes, NODES_IN_A_RACK):
        rack, last = first // NODES_IN_A_RACK, min(first + NODES_IN_A_RACK, nodes) - 1
        model = MODELS[rack % len(MODELS)]
        lines.append(
            f"NodeName=gpu[{first:05}-{last:05}] State=CLOUD Sockets=2 CoresPerSocket=32"
            f" RealMemory={512000 + rack} Gres=gpu:{model}:4 Features=ib,{model},rack{rack}"
        )
    for share in (1, 2, 4, 8):
        lines.append(f"PartitionName=part{share} Nodes=gpu[00000-{nodes // share - 1:05}]")
    return lines


def cpu_seconds(cluster: Cluster) -> float:
    """Of all its threads, also those that answered a request and have ended."""
    pid = int((cluster.folder / "run" / "slurmctld.pid").read_text())
    process_clock = ~pid << 3 | 2  # what clock_getcpuclockid gives on Linux
    return time.clock_gettime(process_clock)


def main() -> int:
    parser = argparse.ArgumentParser(prog="make bench-idle", description=__doc__)
    parser.add_argument("--nodes", type=int, default=5000)
    nodes = parser.parse_args().nodes
    with ExitStack() as stack:
        policy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "policy.json"
        policy.write_text(json.dumps(FIRST_NODE))
        stock, ours = (
            stack.enter_context(
                temporary_cluster(Options(policy, plugins=plugins, conf=site_lines(nodes)))
            )
            for plugins in ("", "gpu_policy")
        )
        time.sleep(SETTLE_SECONDS)
        known = (ours.folder / "state" / "gpu_policy.cluster.conf").read_text()
        if f"{nodes - 1:05}] CPUs=64" not in known:
            sys.exit("the plugin does not know the nodes, so there is nothing to measure")
        before = [cpu_seconds(cluster) for cluster in (stock, ours)]
        time.sleep(MEASURE_SECONDS)
        percents = [
            100 * (cpu_seconds(cluster) - start) / MEASURE_SECONDS
            for cluster, start in zip((stock, ours), before)
        ]
        print(machine(ours))
    added = percents[1] - percents[0]
    is_met = added < MOST_PERCENT
    row = [f"idle, {nodes} nodes", *(f"{value:.2f}%" for value in (*percents, added))]
    print_table(
        ["share of a core", "stock", "with the plugin", "added", f"under {MOST_PERCENT}%"],
        [[*row, "yes" if is_met else "NO"]],
    )
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
