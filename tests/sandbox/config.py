"""Writes slurm.conf, gres.conf and cgroup.conf for a private cluster."""

from __future__ import annotations

import os
import pwd
import re
import socket
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from sandbox import hardware
from sandbox.hardware import NodeType
from sandbox.system import LOOPBACK, slurm_plugin_folder, slurm_release

BACKUP_ADDRESS = "127.0.0.2"


@dataclass
class Options:
    """What cluster to build. `python3 tests/sandbox start --help` describes each."""

    policy: Path
    install_policy: bool = True
    plugins: str = "gpu_policy"
    client_plugin: bool = False
    plugin_dirs: list[Path] = field(default_factory=list)
    nodes_per_type: int = 1
    hosts: list[str] = field(default_factory=list)
    cpu_nodes: int = 0
    cpu_partitions: list[str] = field(default_factory=list)
    partitions: list[str] = field(default_factory=list)
    default_partition: str = ""
    conf: list[str] = field(default_factory=list)
    gres_conf: list[str] = field(default_factory=list)
    node_gres: str = ""
    node_settings: list[str] = field(default_factory=list)
    controller_env: list[str] = field(default_factory=list)
    backup: bool = False
    accounting: bool = False
    rest: bool = False
    ends_with: int | None = field(default_factory=os.getpid)


@dataclass(frozen=True)
class Ports:
    controller: int
    database: int
    accounting: int
    nodes: list[int]


def user_name() -> str:
    return pwd.getpwuid(os.getuid()).pw_name


def short_host_name() -> str:
    return socket.gethostname().partition(".")[0]


def _host_name_is_loopback() -> bool:
    """Slurm listens either everywhere or on the address of the machine's name."""
    try:
        return socket.gethostbyname(socket.gethostname()) == LOOPBACK
    except OSError:
        return False


class Layout:
    """Which nodes run, and the partitions that hold them."""

    def __init__(self, options: Options) -> None:
        policy = hardware.read_policy(options.policy)
        types = hardware.node_types(policy)
        self.nodes: dict[str, NodeType] = {}
        self.absent: dict[str, NodeType] = {}  # named by the policy, so Slurm must know of them
        for kind in types:
            stem = re.sub(r"[^A-Za-z0-9-]", "-", kind.name)
            invented = [f"{stem}-{number + 1}" for number in range(options.nodes_per_type)]
            for position, host in enumerate(kind.hosts or invented):
                runs = position < options.nodes_per_type or host in options.hosts
                (self.nodes if runs else self.absent)[host] = kind
        plain = NodeType("cpu", [], [], 32, 128 * 1024, 2, 1, [], options.cpu_partitions)
        self.nodes.update({f"cpu-{number + 1}": plain for number in range(options.cpu_nodes)})

        names = [name for kind in types for name in kind.partitions] or ["main"]
        names += options.cpu_partitions
        if not all(kind.partitions for kind in self.nodes.values()):
            names += hardware.partitions_in_rules(policy)
        self.partitions = {name: "" for name in names}
        for partition in options.partitions:
            name, _, settings = partition.partition(" ")
            self.partitions[name] = settings
        self.default_partition = options.default_partition or names[0]

    def hosts_in(self, partition: str) -> list[str]:
        return [
            host
            for host, kind in self.nodes.items()
            if not kind.partitions or partition in kind.partitions
        ]


def _node_line(host: str, kind: NodeType, more_gres: str) -> str:
    counts = Counter(gpu.gres_type for gpu in kind.gpus)
    gres = [f"gpu:{name}:{count}" if name else f"gpu:{count}" for name, count in counts.items()]
    words = [
        f"NodeName={host} NodeAddr={LOOPBACK} RealMemory={kind.memory_mib} Sockets={kind.sockets}",
        f"CoresPerSocket={kind.cores_per_socket} ThreadsPerCore={kind.threads}",
    ]
    spare_cores = kind.sockets * kind.cores_per_socket - kind.cpus // kind.threads
    if spare_cores:
        words.append(f"CoreSpecCount={spare_cores}")
    if gres:
        words.append("Gres=" + ",".join(gres + ([more_gres] if more_gres else [])))
    if kind.features:
        words.append("Features=" + ",".join(kind.features))
    return " ".join(words)


def _with_settings(line: str, host: str, options: Options) -> str:
    for name, *words in map(str.split, options.node_settings):
        for word in words if name == host else []:
            is_gres = word.startswith("Gres=")
            line = re.sub(r" Gres=\S+", rf"\g<0>,{word[5:]}", line) if is_gres else f"{line} {word}"
    return line


def _node_and_partition_lines(layout: Layout, options: Options, ports: Ports) -> list[str]:
    lines = [
        _with_settings(f"{_node_line(host, kind, options.node_gres)} Port={port}", host, options)
        for (host, kind), port in zip(layout.nodes.items(), ports.nodes)
    ]
    lines += [f"{_node_line(host, kind, '')} State=FUTURE" for host, kind in layout.absent.items()]
    for name, settings in layout.partitions.items():
        words = [f"PartitionName={name}", *settings.split()]
        if name == layout.default_partition:
            words.append("Default=YES")
        if layout.hosts_in(name) and not re.search(r"\bNodes=", settings):
            words.append("Nodes=" + ",".join(layout.hosts_in(name)))
        lines.append(" ".join(words))
    return lines


def _gres_lines(folder: Path, host: str, kind: NodeType) -> list[str]:
    lines = []
    for index, gpu in enumerate(kind.gpus):
        device = folder / "dev" / f"gpu{index}"
        if not device.is_symlink():
            device.symlink_to("/dev/null")
        first_core = gpu.socket * kind.cores_per_socket
        words = [f"NodeName={host} Name=gpu"]
        if gpu.gres_type:
            words.append(f"Type={gpu.gres_type}")
        words.append(f"File={device}")
        if kind.binds_gpus_to_cores:
            words.append(f"Cores={first_core}-{first_core + kind.cores_per_socket - 1}")
        if kind.has_nvlink:
            links = [
                "-1" if other == index else "2" if other in gpu.linked_to else "0"
                for other in range(len(kind.gpus))
            ]
            words.append("Links=" + ",".join(links))
        lines.append(" ".join(words))
    return lines


def _settings(folder: Path, options: Options, ports: Ports) -> dict[str, str]:
    more_gres = [item.partition(":")[0] for item in options.node_gres.split(",") if item]
    plugin_dirs = [folder / "plugins", *options.plugin_dirs, slurm_plugin_folder()]
    settings = {
        "ClusterName": "sandbox",
        "SlurmctldPort": str(ports.controller),
        "SlurmUser": user_name(),
        "SlurmdUser": user_name(),
        "AuthType": "auth/munge",
        "AuthInfo": f"socket={folder}/run/munge.socket",
        "PluginDir": ":".join(map(str, plugin_dirs)),
        "StateSaveLocation": f"{folder}/state",
        "SlurmdSpoolDir": f"{folder}/spool/%n",
        "SlurmctldPidFile": f"{folder}/run/slurmctld.own-pid",
        "SlurmdPidFile": f"{folder}/run/slurmd-%n.own-pid",
        "SlurmctldLogFile": f"{folder}/log/slurmctld.log",
        "SlurmdLogFile": f"{folder}/log/slurmd-%n.log",
        "MailProg": "/bin/true",
        # proctrack/pgid waits seconds for a job's orphans, which a container's init is slow to reap.
        "ProctrackType": "proctrack/linuxproc",
        "TaskPlugin": "task/none",
        "MpiDefault": "none",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_Core_Memory",
        "GresTypes": ",".join(["gpu", *more_gres]),
        # Without a default, a job that names no memory takes all of a node's.
        "DefMemPerCPU": "100",
        "SlurmdParameters": "config_overrides",
        "SchedulerParameters": "batch_sched_delay=0,sched_min_interval=0,sched_interval=1,"
        "bf_interval=1,requeue_delay=1",
        "ReturnToService": "2",
        "KillWait": "2",
        "MessageTimeout": "30",
    }
    if _host_name_is_loopback():
        settings["CommunicationParameters"] = "NoInAddrAny,NoCtldInAddrAny"
    if options.plugins:
        settings["JobSubmitPlugins"] = options.plugins
    if options.client_plugin:
        settings["CliFilterPlugins"] = "gpu_policy"
    if options.backup:
        settings.setdefault("CommunicationParameters", "NoCtldInAddrAny")
        settings["SlurmctldTimeout"] = "6"
    if options.accounting:
        settings["AccountingStorageType"] = "accounting_storage/slurmdbd"
        settings["AccountingStorageHost"] = LOOPBACK
        settings["AccountingStoragePort"] = str(ports.accounting)
        settings["AccountingStoragePass"] = f"{folder}/run/munge.socket"
        settings["AccountingStorageTRES"] = "gres/gpu"
    return settings


def write(folder: Path, layout: Layout, options: Options, ports: Ports) -> None:
    replaced = {line.partition("=")[0].lower() for line in options.conf}
    lines = [f"SlurmctldHost={short_host_name()}({LOOPBACK})"]
    if options.backup:
        lines = [f"SlurmctldHost={address}({address})" for address in (LOOPBACK, BACKUP_ADDRESS)]
    lines += [
        f"{key}={value}"
        for key, value in _settings(folder, options, ports).items()
        if key.lower() not in replaced
    ]
    lines += _node_and_partition_lines(layout, options, ports)
    lines += [line for line in options.conf if not line.endswith("=")]
    (folder / "slurm.conf").write_text("\n".join(lines) + "\n")

    gres = [line for host, kind in layout.nodes.items() for line in _gres_lines(folder, host, kind)]
    (folder / "gres.conf").write_text("\n".join(gres + options.gres_conf) + "\n")
    if slurm_release() >= (24, 5):
        (folder / "cgroup.conf").write_text("CgroupPlugin=disabled\n")
