"""Times the hook inside real controllers, beside Slurm's Lua plugin. Exits 1 if a row misses."""

from __future__ import annotations

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Callable, Iterator

from bench.large import LargeSites
from bench.report import Row, machine, percentile, print_rows
from bench.timed import FLEET, Timed
from sandbox.hardware import as_list
from sandbox.system import build_folder

EMPTY_SCRIPT = """\
function slurm_job_submit(job, partitions, uid) return slurm.SUCCESS end
function slurm_job_modify(change, job, partitions, uid) return slurm.SUCCESS end
"""
DIFFERENT_REQUESTS = 200
SECONDS_BETWEEN_SAVES = 0.4
# The most CPUs for one GPU that some node type gives; with no model named, most do.
MOST_CPUS = {"": 8, "rtx_2080_ti": 16, "rtx_3090": 16, "v100": 6, "a100_80gb": 4}
NO_GPU = ["-c4 --mem=16G", "-n16 --mem-per-cpu=2G"]
TYPED = ["--gres=gpu:rtx_3090:1 -c8 --mem=32G", "--gpus=v100:1 -c6 --mem-per-cpu=4G"]
REFUSED = ["--gres=gpu:v100:1 -c16", "--gpus=rtx_3090:1 --mem=200G"]

# A controller, and the label of a kind of request.
Series = tuple[str, str]
STEADY: list[Series] = [
    ("clocks", "no-gpu"),
    ("lua", "accepted"),
    ("lua", "new"),
    ("lua", "no-gpu"),
    ("script", "accepted"),
    ("fleet", "accepted"),
    ("fleet", "new"),
    ("fleet", "unlike"),
    ("fleet", "no-gpu"),
    ("fleet", "!refused"),
    ("fleet", "!refused-new"),
    ("x1", "typed"),
    ("x10", "typed"),
]
RELOADING: list[Series] = [("lua", "reloading"), ("fleet", "reloading")]


def accepted_request(draw: random.Random) -> str:
    """Typed or not, and of any size within the share: many are steered, and some renamed."""
    model, gpus = draw.choice(list(MOST_CPUS)), draw.choice([1, 1, 1, 2, 2, 4])
    option = draw.choice(["--gres=gpu:", "--gpus=", "--gpus-per-node="])
    cpus = draw.randint(1, MOST_CPUS[model])
    size = draw.choice([f"-c{cpus * gpus}", f"-N1 -n{gpus} -c{cpus}", f"--cpus-per-gpu={cpus}"])
    memory = gpus * draw.choice([8, 16, 32, 48])
    return f"{option}{model + ':' if model else ''}{gpus} {size} --mem={memory}G"


class Requests:
    def __init__(self) -> None:
        self._draw = random.Random(1)
        self._unused = self._draw.sample(range(1, 50000), 49999)
        different: set[str] = set()
        while len(different) < DIFFERENT_REQUESTS:
            different.add(accepted_request(self._draw))
        self.accepted = sorted(different)

    def _nearby(self, word: str) -> str:
        size = re.fullmatch(r"--mem=(\d+)G", word)
        return f"--mem={int(size[1]) * 1024 - self._draw.randrange(4096)}M" if size else word

    def next(self, label: str) -> list[str]:
        """
        Memory and a time limit of its own make a request one that has never come before. A count
        of switches makes it unlike any in more than those, so that it needs a full decision.
        """
        pools = {"no-gpu": NO_GPU, "typed": TYPED, "!refused": REFUSED, "!refused-new": REFUSED}
        request = self._draw.choice(pools.get(label, self.accepted)).split()
        if label in ("new", "!refused-new"):
            request = [self._nearby(word) for word in request]
            request.append(f"--time={self._unused.pop()}")
        if label in ("unlike", "typed"):
            request.append(f"--switches={self._unused.pop()}")
        return request


def scaled_policy(times: int) -> dict[str, Any]:
    """The fleet, with rules of each kind added, and all of that repeated under other names."""
    fleet = json.loads(FLEET.read_text())
    policy: dict[str, Any] = {"version": 1, "models": {}, "node_types": {}, "rules": []}
    for copy in range(times):
        tag = f"-copy{copy}" if copy else ""
        for name, model in fleet["models"].items():
            aliases = [alias + tag for alias in as_list(model.get("aliases"))]
            policy["models"][name + tag] = {**model, **({"aliases": aliases} if aliases else {})}
            policy["rules"].append({"when": {"model": name + tag}, "max_gpus_per_job": 32})
        for name, node in fleet["node_types"].items():
            (model, count), *_ = node["gpus"].items()
            twin = {key: value for key, value in node.items() if key not in ("hosts", "gres_type")}
            twin["gpus"] = {model + tag: count}
            policy["node_types"][name + tag] = twin if copy else node
        policy["rules"] += [
            {"when": {"partition": f"short{tag}"}, "max_time": "4:00:00"},
            {"when": {"partition": f"course{tag}-*"}, "max_gpus_per_job": 1},
            {"when": {"reservation": f"maintenance{tag}"}, "mode": "warn"},
        ]
    return policy


def stream(
    sites: dict[str, Timed],
    series: list[Series],
    requests: Requests,
    rounds: int,
    between: Callable[[], None] = lambda: None,
) -> None:
    """One job of each series a round, shuffled, so that all meet the same noise."""
    order = random.Random(1)
    for _ in range(rounds):
        for name, label in order.sample(series, len(series)):
            sites[name].submit(label, requests.next(label))
        between()


def keep_saving(site: Timed) -> Callable[[], None]:
    policy, draft = site.folder / "gpu_policy.json", site.folder / "draft"

    def save() -> None:
        if time.time() - policy.stat().st_mtime > SECONDS_BETWEEN_SAVES:
            draft.write_text(policy.read_text() + "\n")
            draft.replace(policy)

    return save


def hook_rows(sites: dict[str, Timed], clocks: float) -> Iterator[Row]:
    def row(what: str, ours: Series, beside: Series, limit: float | None, percent: int = 50) -> Row:
        first, second = (
            percentile(sites[name].microseconds(label), percent) - clocks
            for name, label in (ours, beside)
        )
        return Row(what, first, second, "µs", limit)

    lua, script, accepted = ("lua", "accepted"), ("script", "accepted"), ("fleet", "accepted")
    yield row(f"accepted GPU job, of {DIFFERENT_REQUESTS} requests / empty Lua", accepted, lua, 0.25)
    yield row("the same, 99th percentile", accepted, lua, 1, 99)
    yield row("the same, during reloads", ("fleet", "reloading"), ("lua", "reloading"), 1, 99)
    yield row("accepted, no request twice / empty Lua", ("fleet", "new"), ("lua", "new"), 1)
    yield row("the same, unlike any earlier one", ("fleet", "unlike"), ("lua", "new"), None)
    yield row("job without GPUs / empty Lua", ("fleet", "no-gpu"), ("lua", "no-gpu"), 0.1)
    yield row("refusal with its log line / empty Lua", ("fleet", "!refused"), lua, 2)
    yield row("the same, no request twice", ("fleet", "!refused-new"), lua, None)
    yield row("accepted GPU job / mixed-fleet.lua", accepted, script, None)
    yield row("the same, unlike any earlier one", ("fleet", "unlike"), script, None)
    yield row("typed request, unlike any, policy x10 / x1", ("x10", "typed"), ("x1", "typed"), 2)


def load_rows(sites: dict[str, Timed]) -> Iterator[Row]:
    policies = [sites[name].folder / "gpu_policy.json" for name in ("fleet", "x1", "x10")]
    output = subprocess.check_output([build_folder() / "tests/bench/load", *policies], text=True)
    fleet, small, large = ([int(word) for word in line.split()] for line in output.splitlines())
    yield Row("load time, policy x10 / x1", large[0] / 1e6, small[0] / 1e6, "ms", 12)
    yield Row("peak memory of a load, x10 / x1", large[1] / 1024, small[1] / 1024, "KiB", 12)
    yield Row("memory held, x10 / x1", large[2] / 1024, small[2] / 1024, "KiB", 12)
    yield Row("memory held by mixed-fleet / a budget", fleet[2] / 1024, 256, "KiB", 1)


def fleet_rows(folder: Path, rounds: int) -> list[Row]:
    filters: dict[str, Any] = {
        "clocks": None,
        "lua": EMPTY_SCRIPT,
        "script": Path(__file__).with_name("mixed-fleet.lua").read_text(),
        "fleet": json.loads(FLEET.read_text()),
        "x1": scaled_policy(1),
        "x10": scaled_policy(10),
    }
    requests = Requests()
    with ExitStack() as stack:
        sites = {name: Timed(stack, folder / name, each) for name, each in filters.items()}
        loads = list(load_rows(sites))
        print(f"Submitting about {rounds * (len(STEADY) + 2)} jobs...", file=sys.stderr)
        for request in requests.accepted:  # as on a controller that has run for a while
            sites["fleet"].submit("", request.split())
            sites["fleet"].submit("", [*request.split(), "--time=60"])
        stream(sites, STEADY, requests, rounds)
        stream(sites, RELOADING, requests, rounds, keep_saving(sites["fleet"]))

        clocks = percentile(sites["clocks"].microseconds("no-gpu"), 50)
        log = (sites["fleet"].folder / "log/slurmctld.log").read_text()
        whole = re.findall(r"SUBMIT_BATCH_JOB .*ave_time:(\d+)", sites["clocks"].cluster.ask("sdiag"))
        print(f"{machine(sites['fleet'].cluster)}.")
        print(f"{rounds} jobs a series; {log.count('gpu_policy: loaded ') - 1} reloads.")
        print(f"The two clocks take {clocks:.2f} µs, which is subtracted.")
        print(f"With no filter, slurmctld spends a mean of {whole[0]} µs on a submission.")
        rows = [*hook_rows(sites, clocks), *loads]
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("--rounds", type=int, default=500, help="jobs in each series")
    parser.add_argument("--only", choices=["fleet", "large"], help="run one half of the rows")
    arguments = parser.parse_args()
    rows: list[Row] = []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gpu-policy.")))
        folder.chmod(0o755)  # for the owner of the jobs that are updated
        large = None if arguments.only == "fleet" else LargeSites(stack, folder)
        if arguments.only != "large":
            rows += fleet_rows(folder, arguments.rounds)
        if large:
            rows += [large.idle_row(), *large.rows()]
    return print_rows(rows)


if __name__ == "__main__":
    sys.exit(main())
