"""Random load on each layout that `gpu-policy topology --socket-per-group` gives a guarantee."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

from churn import Load, groups_of
from sandbox.cluster import temporary_cluster
from sandbox.config import Options
from sandbox.hardware import Json, node_types
from sandbox.system import build_folder

MATRICES = Path(__file__).parent / "cli" / "matrices"
# Each matrix, with the cores of one of its packages.
LAYOUTS = {"four-bridges": 32, "four-way-bridges": 32, "one-bridge": 6}
PACKAGES = 2


def policy_for(layout: str) -> Json:
    command = [str(build_folder() / "gpu-policy"), "topology", "--json", "--socket-per-group"]
    command += ["--model=a100", "--hosts=gpu[1-2]", "--memory=64G", "--threads-per-core=1"]
    command += [f"--sockets={PACKAGES}", f"--cpus={PACKAGES * LAYOUTS[layout]}"]
    plan = subprocess.check_output([*command, str(MATRICES / f"{layout}.txt")])
    return {**json.loads(plan)["policy"], "rules": [{"links": "require"}]}


def holds(layout: str, starts: int, seed: int) -> bool:
    # Each slurmd sees the real packages, as it would on such a node.
    os.environ["HWLOC_SYNTHETIC"] = f"package:{PACKAGES} core:{LAYOUTS[layout]} pu:1"
    os.environ["HWLOC_THISSYSTEM"] = "1"
    policy = policy_for(layout)
    most_gpus = max(map(len, groups_of(node_types(policy)[0])))
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(policy, file)
        file.flush()
        options = Options(Path(file.name), nodes_per_type=2, partitions=[layout])
        with temporary_cluster(options) as cluster:
            load = Load(cluster, layout, Random(seed), most_gpus=most_gpus)
            print(load.run(starts), flush=True)
    return not load.faults


def main() -> int:
    parser = argparse.ArgumentParser(prog="make links", description=__doc__)
    parser.add_argument("--starts", type=int, default=500, help="of linked jobs, on each layout")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--layout", action="append", choices=LAYOUTS, help="only this one")
    arguments = parser.parse_args()
    layouts = arguments.layout or LAYOUTS
    results = [holds(layout, arguments.starts, arguments.seed) for layout in layouts]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
