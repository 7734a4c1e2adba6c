"""Times the hook inside real controllers, beside Slurm's Lua plugin. Exits 1 if a row misses."""

from __future__ import annotations

import argparse
import getpass
import grp
import itertools
import json
import os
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
from sandbox.system import build_folder, wait_until

EMPTY_SCRIPT = """\
function slurm_job_submit(job, partitions, uid) return slurm.SUCCESS end
function slurm_job_modify(change, job, partitions, uid) return slurm.SUCCESS end
"""
BURST_JOBS, ROUNDS_PER_BURST = 100, 10
SECONDS_BETWEEN_SAVES = 0.4
# The most CPUs for one GPU that some node type gives; with no model named, most do.
MOST_CPUS = {"": 8, "rtx_2080_ti": 16, "rtx_3090": 16, "v100": 6, "a100_80gb": 4}
# These have one name in Slurm, so stock Slurm takes them too, and no policy renames them.
TYPED_MODELS = ["rtx_3090", "v100", "a100_80gb"]

# A controller, and the label of a kind of request.
Series = tuple[str, str]
STEADY: list[Series] = [
    ("clocks", "no-gpu"),
    ("lua", "typed"),
    ("script", "mix"),
    ("fleet", "typed"),
    ("fleet", "mix"),
    ("fleet", "no-gpu"),
    ("fleet", "!refused"),
    ("accounts", "mix"),
    ("x1", "typed"),
    ("x10", "typed"),
]
RELOADING: list[Series] = [("lua", "reloading"), ("fleet", "reloading")]


class Requests:
    """Each has its own memory and time limit, so none is like another."""

    def __init__(self) -> None:
        self._draw = random.Random(1)
        self._minutes = itertools.count(1)

    def _size(self, models: list[str]) -> tuple[str, int, int, int]:
        """GPUs as Slurm writes them, their number, the CPUs of each, and MiB: within the share."""
        model, gpus = self._draw.choice(models), self._draw.choice([1, 1, 1, 2, 2, 4])
        cpus, mib = self._draw.randint(1, MOST_CPUS[model]), self._draw.randint(4096, 48 * 1024)
        return f"{model}:{gpus}".lstrip(":"), gpus, cpus, gpus * mib

    def options(self, label: str) -> list[str]:
        """The mix is typed or not, in any spelling: many are steered, and some renamed."""
        is_mix = label in ("mix", "reloading")
        name, gpus, cpus, mib = self._size(list(MOST_CPUS) if is_mix else TYPED_MODELS)
        if label == "!refused":
            cpus += max(MOST_CPUS.values())
        asks, sizes = ["--gres=gpu:"], [f"-c{cpus * gpus}"]
        if is_mix:
            asks += ["--gpus=", "--gpus-per-node="]
            sizes += [f"-N1 -n{gpus} -c{cpus}", f"--cpus-per-gpu={cpus}"]
        words = [*self._draw.choice(sizes).split(), f"--mem={mib}M", f"--time={next(self._minutes)}"]
        return words if label == "no-gpu" else [self._draw.choice(asks) + name, *words]

    def line_for_client(self) -> str:
        name, gpus, cpus, mib = self._size(["", *TYPED_MODELS])
        return f"hold gpu:{name} {cpus * gpus} {mib} {next(self._minutes)}\n"


def policy_on_people() -> dict[str, Any]:
    """The fleet, with rules that need each job's default account and its owner's groups."""
    policy: dict[str, Any] = json.loads(FLEET.read_text())
    policy["rules"] = [
        {"when": {"account": "course"}, "max_gpus_per_job": 1},
        {"when": {"account": "physics"}, "max_gpus_per_job": 16},
        {"when": {"group": "visitors"}, "max_time": "4:00:00"},
        {"when": {"group": grp.getgrgid(os.getgid()).gr_name}, "max_nodes": 4},
    ]
    return policy


def join_account(site: Timed) -> None:
    """Returns once the controller gives our jobs that account, as the rule on it shows."""
    user = getpass.getuser()
    site.cluster.ask("sacctmgr", "--immediate", "add", "account", "physics")
    site.cluster.ask("sacctmgr", "--immediate", "add", "user", user, "Account=physics")
    site.cluster.run("sacctmgr", "--immediate", "modify", "user", user, "set", "DefaultAccount=physics")
    too_large = ["sbatch", "--test-only", "--gpus=17", "--wrap=true"]
    wait_until(lambda: "[too-many-gpus]" in site.cluster.run(*too_large).stderr, "the account's rule")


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
            sites[name].submit(label, requests.options(label))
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

    lua, script, typed = ("lua", "typed"), ("script", "mix"), ("fleet", "typed")
    yield row("accepted typed job / empty Lua", typed, lua, 1)
    yield row("the mix of requests / mixed-fleet.lua", ("fleet", "mix"), script, 0.4)
    yield row("the same, under rules on accounts and groups", ("accounts", "mix"), script, 0.5)
    reloading = ("fleet", "reloading"), ("lua", "reloading")
    yield row("the mix during reloads / empty Lua, 99th percentile", *reloading, None, 99)
    yield row("job without GPUs / empty Lua", ("fleet", "no-gpu"), lua, 0.1)
    yield row("refusal with its log line / empty Lua", ("fleet", "!refused"), lua, None)
    yield row("typed job, policy x10 / x1", ("x10", "typed"), ("x1", "typed"), 2)


def rate_row(folder: Path, requests: Requests, bursts: int) -> Row:
    """The same bursts, by turns, through Slurm's API: sbatch's own start would hide the hook."""
    with ExitStack() as stack:
        clients, rates = {}, {}
        for name, policy in (("with", json.loads(FLEET.read_text())), ("without", None)):
            site = Timed(stack, folder / name, policy)
            clients[name] = stack.enter_context(
                subprocess.Popen(
                    [build_folder() / "tests/bench/client"],
                    env=site.cluster.environment,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
            rates[name] = list[float]()
        for turn in range(bursts):
            lines = "".join(requests.line_for_client() for _ in range(BURST_JOBS))
            for name in sorted(clients, reverse=turn % 2 == 1):
                rates[name].append(BURST_JOBS / seconds_to_send(clients[name], lines))
    ours, beside = (percentile(rates[name], 50) for name in ("with", "without"))
    return Row("submissions a second / no plugin", ours, beside, "/s", 0.95, is_least=True)


def seconds_to_send(client: subprocess.Popen[str], lines: str) -> float:
    assert client.stdin and client.stdout
    started = time.monotonic()
    client.stdin.write(lines)
    client.stdin.flush()
    for line in lines.splitlines():
        if not client.stdout.readline():
            sys.exit(f"bench: Slurm did not take: {line}")
    return time.monotonic() - started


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
        sites["accounts"] = Timed(stack, folder / "accounts", policy_on_people(), accounting=True)
        join_account(sites["accounts"])
        loads = list(load_rows(sites))
        print(f"Submitting about {rounds * (len(STEADY) + 2)} jobs...", file=sys.stderr)
        stream(sites, STEADY, requests, rounds)
        stream(sites, RELOADING, requests, rounds, keep_saving(sites["fleet"]))

        clocks = percentile(sites["clocks"].microseconds("no-gpu"), 50)
        log = (sites["fleet"].folder / "log/slurmctld.log").read_text()
        whole = re.findall(r"SUBMIT_BATCH_JOB .*ave_time:(\d+)", sites["clocks"].cluster.ask("sdiag"))
        print(f"{machine(sites['fleet'].cluster)}.")
        print(f"{rounds} jobs a series; {log.count('gpu_policy: loaded ') - 1} reloads.")
        print(f"The two clocks take {clocks:.2f} µs, which is subtracted.")
        print(f"With no filter, slurmctld spends a mean of {whole[0]} µs on a submission.")
        hooks = list(hook_rows(sites, clocks))
    return [*hooks, rate_row(folder, requests, max(1, rounds // ROUNDS_PER_BURST)), *loads]


def main() -> int:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("--rounds", type=int, default=400, help="jobs in each series")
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
