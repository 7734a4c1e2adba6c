"""The command line of the sandbox."""

from __future__ import annotations

import argparse
import dataclasses
import sys
from pathlib import Path

from sandbox.cluster import Cluster
from sandbox.config import Options
from sandbox.system import SandboxError

DESCRIPTION = """\
Runs a private Slurm with stand-in GPUs in a folder, with the plugins from $BUILD.

  python3 tests/sandbox start --dir /tmp/try --policy examples/mixed-fleet.json
  . /tmp/try/env && sinfo
  python3 tests/sandbox stop --dir /tmp/try

In the folder: slurm.conf, gpu_policy.json (the live policy), state/, log/slurmctld.log,
run/DAEMON.pid, and bin/as-owner, which runs a client as neither root nor SlurmUser.
"""

ACTIONS = {
    "stop": "cancel the jobs and stop every daemon; the folder stays",
    "cancel": "cancel every job, and wait until the nodes are free",
    "restart": "stop the primary slurmctld and start it again",
    "stop-controller": "stop the primary slurmctld",
    "start-controller": "start the primary slurmctld again",
}


def _add_start_options(parser: argparse.ArgumentParser) -> None:
    def value(
        flag: str, metavar: str, text: str, kind: type = str, dest: str | None = None
    ) -> None:
        parser.add_argument(flag, metavar=metavar, help=text, type=kind, dest=dest)

    def repeated(flag: str, dest: str, metavar: str, text: str, kind: type = str) -> None:
        parser.add_argument(flag, dest=dest, metavar=metavar, help=text, type=kind, action="append")

    def switch(flag: str, dest: str, const: object, text: str) -> None:
        parser.add_argument(flag, dest=dest, const=const, help=text, action="store_const")

    parser.add_argument("--policy", metavar="FILE", type=Path, required=True, help="its node types")
    switch("--no-policy", "install_policy", False, "build the nodes, but install no policy")
    switch("--no-plugin", "plugins", "", "stock Slurm")
    value("--plugins", "LIST", "JobSubmitPlugins (gpu_policy)")
    switch("--client-plugin", "client_plugin", True, "CliFilterPlugins=gpu_policy")
    repeated("--plugin-dir", "plugin_dirs", "DIR", "another folder of plugins", Path)
    value("--nodes-per-type", "N", "the first N of hosts, or TYPE-1 to TYPE-N (1)", int)
    repeated("--host", "hosts", "NAME", "run this one of a type's hosts too")
    value("--cpu-nodes", "N", "nodes without GPUs: cpu-1 to cpu-N, with 32 CPUs and 128G", int)
    repeated("--cpu-partition", "cpu_partitions", "NAME", "where those are (everywhere)")
    repeated("--partition", "partitions", "'NAME [KEY=VALUE...]'", "add or change a partition")
    value("--default-partition", "NAME", "(the first that the policy names, or main)")
    repeated("--conf", "conf", "KEY=VALUE", "a slurm.conf line; replaces ours; KEY= removes it")
    repeated("--gres-conf", "gres_conf", "LINE", "a gres.conf line")
    value("--node-gres", "LIST", "more resources on each GPU node, such as shard:8")
    repeated("--node", "node_settings", "'NAME KEY=VALUE...'", "more for one node; Gres= is added")
    repeated("--controller-env", "controller_env", "NAME=VALUE", "a variable for slurmctld")
    switch("--backup", "backup", True, "a backup controller, with log/backup.log")
    switch("--accounting", "accounting", True, "slurmdbd on a private MariaDB")
    switch("--rest", "rest", True, "slurmrestd on the socket $SANDBOX_REST_SOCKET")
    value("--ends-with", "PID", "stop the cluster once this process has ended", int)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python3 tests/sandbox",
        description=DESCRIPTION,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    actions = parser.add_subparsers(dest="action", required=True)
    for name, text in {"start": "start a cluster, and write DIR/env", **ACTIONS}.items():
        action = actions.add_parser(name, help=text, description=text)
        action.add_argument("--dir", type=Path, required=True, help="the cluster's folder")
        if name == "start":
            _add_start_options(action)
    return parser


def _act(arguments: argparse.Namespace) -> None:
    cluster = Cluster(arguments.dir)
    if arguments.action == "start":
        given = {key.name: getattr(arguments, key.name) for key in dataclasses.fields(Options)}
        options = Options(**{key: value for key, value in given.items() if value is not None})
        cluster.start(dataclasses.replace(options, ends_with=arguments.ends_with))
        return
    if not (cluster.folder / "run").is_dir():
        raise SandboxError(f"there is no cluster in {cluster.folder}")
    if arguments.action == "stop":
        cluster.stop()
    if arguments.action == "cancel":
        cluster.cancel_jobs()
    if arguments.action in ("stop-controller", "restart"):
        cluster.daemons.stop(["slurmctld"])
    if arguments.action in ("start-controller", "restart"):
        cluster.start_controller()


def main() -> int:
    try:
        _act(_parser().parse_args())
    except SandboxError as error:
        print(f"sandbox: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
