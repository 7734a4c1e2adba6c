"""`make demo` and `make demo-shell`: a tour of the plugin on a private Slurm, or a prompt there."""

from __future__ import annotations

import argparse
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import indent

from sandbox import hardware, jobs
from sandbox.cluster import Cluster, temporary_cluster
from sandbox.config import Layout, Options
from sandbox.hardware import NodeType
from sandbox.system import SandboxError, build_folder

OWN_POLICY = Path(__file__).with_name("demo.json")
WELCOME = """
This shell talks to the private cluster only; `exit` stops it. Some things to try:

    gpu-policy table
    {greedy}
    gpu-policy explain -- {options}
    tail {folder}/log/slurmctld.log

Save a change to {policy}, and it is in force within two seconds.
"""


def _heading(text: str) -> None:
    print(f"\n\033[1m{text}\033[0m" if sys.stdout.isatty() else f"\n{text}")


def _show(text: str) -> None:
    if text.strip():
        print(indent(text.rstrip(), "    "))


def _ask_for(kind: NodeType, count: int, name: str = "") -> list[str]:
    """The options for some of a node type's first GPUs."""
    partition = [f"--partition={first}" for first in kind.partitions[:1]]
    return [*partition, f"--gres=gpu:{name or kind.gpus[0].model}:{count}"]


def _too_many_cpus(kind: NodeType) -> list[str]:
    cpus = min(kind.cpus, max(16, 2 * kind.cpus // len(kind.gpus)))
    return [*_ask_for(kind, 1), f"--cpus-per-task={cpus}"]


def _submit(cluster: Cluster, options: list[str]) -> jobs.Outcome:
    """Runs a batch job to its end, and shows what its user was told and given."""
    _show(f"$ sbatch {shlex.join(options)} job.sh")
    outcome = jobs.run(cluster, "sbatch", options)
    _show(outcome.said)
    for node in outcome.got.nodes if outcome.got else []:
        gpus = ", ".join(f"{name or 'GPU'} #{index}" for index, name in node.gpus.items())
        _show(f"-> {node.host} gave it {gpus}; CPUs: {node.cpus}; memory: {node.memory_mib}M")
    if outcome.got:
        _show("-> its srun step " + ("ran" if outcome.step_works else "failed"))
    return outcome


def _show_refusal(cluster: Cluster, kind: NodeType) -> None:
    _heading("3. A job that takes the CPUs of other GPUs is refused, and told how to get in")
    options = _too_many_cpus(kind)
    outcome = _submit(cluster, options)
    advice = re.search(r"Try: (--.*)", outcome.said)
    if outcome.got:
        _show("(This policy lets it in.)")
    elif advice:
        _heading("   The same job, with its first Try: line added")
        _submit(cluster, [*options, *shlex.split(advice[1])])


def _show_pair(cluster: Cluster, kinds: list[NodeType]) -> None:
    _heading("4. Two GPUs are an NVLink pair")
    kind = next((kind for kind in kinds if kind.has_nvlink), None)
    if not kind:
        _show("(No node type of this policy has NVLink.)")
        return
    if len(kind.gpus) > 2:
        if cluster.run("salloc", "--no-shell", "--immediate=1", *_ask_for(kind, 1)).returncode == 0:
            _show("(Another job already holds one of the GPUs.)")
    got = _submit(cluster, _ask_for(kind, 2)).got
    layout = Layout(Options(policy=cluster.folder / "gpu_policy.json"))
    for node in got.nodes if got else []:
        first, last = min(node.gpus), max(node.gpus)
        linked = layout.nodes[node.host].are_a_pair(node.gpus)
        _show(f"-> GPUs {first} and {last} are {'an NVLink pair' if linked else 'not linked'}")


def _tour(cluster: Cluster, policy: hardware.Json) -> None:
    kinds = hardware.node_types(policy)
    kind, model = kinds[0], kinds[0].gpus[0].model
    _heading("1. A job within its share is accepted")
    _submit(cluster, [*_ask_for(kind, 1), "--mem=1G"])
    _heading("2. Another name for the model is rewritten")
    aliases = hardware.as_list(policy.get("models", {}).get(model, {}).get("aliases"))
    _submit(cluster, _ask_for(kind, 1, [*aliases, model.swapcase()][0]))
    _show_refusal(cluster, kind)
    _show_pair(cluster, kinds)


def _shell(cluster: Cluster, policy: Path) -> None:
    live = cluster.folder / "gpu_policy.json"
    if policy != OWN_POLICY:  # so that the admin's edits outlast the cluster
        link = live.with_name("link.json")
        link.symlink_to(policy.resolve())
        link.rename(live)
    options = shlex.join(_too_many_cpus(hardware.node_types(hardware.read_policy(policy))[0]))
    greedy = f"sbatch {options} --wrap=hostname"
    print(
        WELCOME.format(greedy=greedy, options=options, folder=cluster.folder, policy=live.resolve())
    )
    # No start-up files: one of them could point Slurm's commands at a real cluster.
    shell = ["bash", "--norc", "--noprofile"] if shutil.which("bash") else ["sh"]
    environment = {**cluster.environment, "PS1": "demo$ ", "ENV": "", "BASH_ENV": ""}
    subprocess.run(shell, env=environment, cwd=cluster.folder / "work")


def _run(policy: Path, shell: bool) -> None:
    checked = subprocess.run([build_folder() / "gpu-policy", "check", policy])
    if checked.returncode:
        raise SandboxError(f"no cluster was started, as {policy} is not a valid policy")
    _heading("Starting a private Slurm with stand-in GPUs")
    with temporary_cluster(Options(policy=policy, client_plugin=shell)) as cluster:
        _show(cluster.ask("sinfo", "--Node", "--format=%16N %12P %5c %8m %G"))
        if shell:
            _shell(cluster, policy)
        else:
            _tour(cluster, hardware.read_policy(policy))
    _heading("The cluster is stopped, and its folder removed.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", type=Path, default=OWN_POLICY, help="its node types are built")
    parser.add_argument("--shell", action="store_true", help="a prompt in place of the tour")
    arguments = parser.parse_args()
    try:
        _run(arguments.policy.expanduser(), arguments.shell)
    except SandboxError as error:
        print(f"demo: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
