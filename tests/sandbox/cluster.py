"""One private cluster in one folder: start it, talk to it, stop it."""

from __future__ import annotations

import os
import pwd
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Iterator

from sandbox import accounting, config
from sandbox.config import BACKUP_ADDRESS, Layout, Options, Ports
from sandbox.daemons import Daemons
from sandbox.system import (
    LOOPBACK,
    PATIENCE_SECONDS,
    SandboxError,
    accepts_connections,
    build_folder,
    free_ports,
    program,
    search_path,
    slurm_release,
    unwind_on_signals,
    wait_until,
)

# An account that every Linux has, and that is neither root nor SlurmUser.
OWNER = "daemon"
# Variables by which a surrounding job or a user's profile would change our requests.
FOREIGN_PREFIXES = ("SLURM_", "SBATCH_", "SALLOC_", "SRUN_", "SQUEUE_", "SINFO_", "GPU_POLICY_")


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.variables = {
            "SANDBOX": str(self.folder),
            "SANDBOX_OWNER": OWNER,
            "SANDBOX_PYTHON": sys.executable,
            "SANDBOX_REST_SOCKET": str(self.folder / "work" / "rest.socket"),
            "SLURM_CONF": str(self.folder / "slurm.conf"),
            "PATH": f"{self.folder}/bin:{search_path()}",
        }
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(FOREIGN_PREFIXES)}
        self.environment = {**inherited, **self.variables}
        self._mark = {"SANDBOX_DAEMON": str(self.folder)}
        self.daemons = Daemons(self.folder, {**self.environment, **self._mark})

    def run(
        self, *command: str, seconds: float = PATIENCE_SECONDS
    ) -> subprocess.CompletedProcess[str]:
        """Runs a client in the cluster's work folder, and returns whatever came of it."""
        return subprocess.run(
            command,
            env=self.environment,
            cwd=self.folder / "work",
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=seconds,
        )

    def ask(self, *command: str) -> str:
        """The output of a client that must succeed."""
        result = self.run(*command)
        if result.returncode:
            raise SandboxError(f"{shlex.join(command)} failed: {result.stdout}{result.stderr}")
        return result.stdout

    def start(self, options: Options) -> None:
        """Returns once every node takes jobs. After a failure nothing is left running."""
        unwind_on_signals()
        layout = Layout(options)
        self._make_folders()
        self._install(options)
        with free_ports(3 + len(layout.nodes)) as numbers:
            ports = Ports(numbers[0], numbers[1], numbers[2], numbers[3:])
            config.write(self.folder, layout, options, ports)
            (self.folder / "run" / "controller.port").write_text(str(ports.controller))
            try:
                self._start_daemons(layout, options, ports)
            except BaseException:
                self._stop_daemons()
                raise
        exports = [
            f"export {name}={shlex.quote(value)}\n" for name, value in self.variables.items()
        ]
        (self.folder / "env").write_text("".join(exports))

    def stop(self) -> None:
        if self.daemons.pid("slurmctld") or self.daemons.pid("backup"):
            with suppress(SandboxError, subprocess.TimeoutExpired):
                self.cancel_jobs(seconds=10)
        self._stop_daemons()

    def has_job(self, job: str) -> bool:
        """Whether it waits, runs or still holds its nodes."""
        return job in self.ask("squeue", "--all", "--noheader", "--format=%i").split()

    def cancel_jobs(self, seconds: float = PATIENCE_SECONDS) -> None:
        """Returns once the cluster is empty."""

        def is_empty() -> bool:
            jobs = self.run("squeue", "--all", "--noheader", "--format=%F", seconds=seconds).stdout
            if jobs:
                self.run("scancel", "--quiet", *set(jobs.split()), seconds=seconds)
            return not jobs

        wait_until(is_empty, "the jobs to end", seconds)

    def install_policy(self, text: str) -> None:
        """Returns once the controller has it in force."""
        live, draft = self.folder / "gpu_policy.json", self.folder / "next.json"
        if live.read_text() == text:
            return

        def loads() -> int:
            return (
                (self.folder / "log" / "slurmctld.log").read_bytes().count(b"gpu_policy: loaded ")
            )

        before = loads()
        draft.write_text(text)
        draft.rename(live)
        wait_until(lambda: loads() > before, "the policy to load")

    def start_controller(self) -> None:
        """Starts the primary slurmctld on the state that it saved."""
        port = int((self.folder / "run" / "controller.port").read_text())
        answers = self._cluster_answers()
        self.daemons.start("slurmctld")
        self.daemons.wait_for(["slurmctld"], lambda: accepts_connections(port))
        self.daemons.wait_for(["slurmctld"], lambda: self.run("sinfo").returncode == 0)
        conf = (self.folder / "slurm.conf").read_text()
        if re.search(r"^JobSubmitPlugins=.*gpu_policy", conf, re.MULTILINE):
            self.daemons.wait_for(["slurmctld"], lambda: self._cluster_answers() > answers)

    def _cluster_answers(self) -> int:
        """How often the plugin has heard from Slurm what the cluster is."""
        log = self.folder / "log" / "slurmctld.log"
        return log.read_bytes().count(b"gpu_policy: knows the cluster") if log.exists() else 0

    def _start_daemons(self, layout: Layout, options: Options, ports: Ports) -> None:
        if options.ends_with:
            self._start_warden(options.ends_with)
        self._start_munge("munge", {})
        self._prepare_owner()
        if options.accounting:
            accounting.start(self.folder, self.daemons, ports)
            self.ask("sacctmgr", "--immediate", "add", "cluster", "sandbox")
        self._start_controllers(options)
        self._start_nodes(layout)
        if options.rest:
            self._start_rest()

    def _stop_daemons(self) -> None:
        names = self.daemons.names()
        # Only the controllers have anything to finish: they unload the plugins under test.
        self.daemons.stop([name for name in names if name == "backup"])
        self.daemons.stop([name for name in names if name == "slurmctld"])
        self.daemons.stop(names, signal.SIGKILL)
        self.daemons.end_leftovers(f"SANDBOX_DAEMON={self.folder}")

    def _make_folders(self) -> None:
        if self.folder.exists() and any(self.folder.glob("run/*.command")):
            raise SandboxError(f"{self.folder} has held a cluster already; choose another folder")
        for name in ("", "bin", "dev", "log", "plugins", "run", "spool", "state", "work"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
            (self.folder / name).chmod(0o1777 if name == "work" else 0o755)

    def _install(self, options: Options) -> None:
        """Copies, so that a rebuild cannot disturb the cluster, and the owner can read them."""
        wanted = ["cli_filter_gpu_policy.so"] if options.client_plugin else []
        if "gpu_policy" in options.plugins.split(","):
            wanted.append("job_submit_gpu_policy.so")
        for name in wanted:
            if not (build_folder() / name).exists():
                raise SandboxError(f"{build_folder() / name} is missing: run make, or set BUILD")
            shutil.copy(build_folder() / name, self.folder / "plugins")
        if (build_folder() / "gpu-policy").exists():
            shutil.copy(build_folder() / "gpu-policy", self.folder / "bin")
        if options.install_policy:
            shutil.copyfile(options.policy, self.folder / "gpu_policy.json")

    def _preload(self, *names: str) -> dict[str, str]:
        """The environment that preloads some of the C files here."""
        library = self.folder / "plugins" / f"{names[0]}.so"
        if not library.exists():
            sources = [str(Path(__file__).with_name(f"{name}.c")) for name in names]
            compiler = [program("cc"), "-D_GNU_SOURCE", "-shared", "-fPIC"]
            self.ask(*compiler, "-o", str(library), *sources, "-ldl")
        return {"LD_PRELOAD": str(library)}

    def _stand_in(self, **roles: str) -> dict[str, str]:
        return {**self._preload("stand_in"), **roles}

    def _start_warden(self, pid: int) -> None:
        """Stops the cluster after a process that could not, as when it is killed outright."""
        stop = [sys.executable, str(Path(__file__).parent), "stop", "--dir", str(self.folder)]
        # Unmarked and in the background, or `stop` would end itself with the other daemons.
        script = f"tail --pid={pid} -f /dev/null; env -u SANDBOX_DAEMON {shlex.join(stop)} &"
        self.daemons.define("warden", ["sh", "-c", script], {})
        self.daemons.start("warden")

    def _start_munge(self, name: str, environment: dict[str, str]) -> None:
        key = self.folder / "munge.key"
        if not key.exists():
            key.touch(mode=0o600)
            key.write_bytes(os.urandom(128))
        stem = self.folder / "run" / name
        command = [program("munged"), "--foreground", "--force", f"--key-file={key}"]
        command += [
            f"--socket={stem}.socket",
            f"--pid-file={stem}.own-pid",
            f"--seed-file={stem}.seed",
        ]
        self.daemons.define(name, command, environment)
        self.daemons.start(name)
        self.daemons.wait_for([name], Path(f"{stem}.own-pid").exists)

    def _prepare_owner(self) -> None:
        """Writes bin/as-owner. Without root, a second munged vouches for the owner."""
        owner = pwd.getpwnam(OWNER)
        if os.getuid() == 0:
            words = [program("setpriv"), f"--reuid={owner.pw_uid}", f"--regid={owner.pw_gid}"]
            words += ["--init-groups", "env"]
        else:
            uid = str(owner.pw_uid)
            self._start_munge("owner-munge", self._stand_in(STAND_IN_PEER=uid))
            conf = self.folder / "owner.conf"
            text = (self.folder / "slurm.conf").read_text()
            conf.write_text(text.replace("/munge.socket", "/owner-munge.socket"))
            role = self._stand_in(STAND_IN_USER=uid, STAND_IN_PEER=uid, SLURM_CONF=str(conf))
            words = ["env", *(f"{name}={value}" for name, value in role.items())]
        script = self.folder / "bin" / "as-owner"
        script.write_text(
            f'#!/bin/sh\nexec {shlex.join(words)} USER={OWNER} LOGNAME={OWNER} "$@"\n'
        )
        script.chmod(0o755)

    def _start_controllers(self, options: Options) -> None:
        command = [program("slurmctld"), "-D"]
        extra = dict(setting.split("=", 1) for setting in options.controller_env)

        def define(name: str, address: str, *arguments: str) -> None:
            role = self._stand_in(STAND_IN_HOST=address) if options.backup else {}
            libraries = [os.environ.get("CONTROLLER_PRELOAD"), extra.get("LD_PRELOAD")]
            preload = " ".join(filter(None, [*libraries, role.get("LD_PRELOAD")]))
            self.daemons.define(
                name, [*command, *arguments], {**extra, **role, "LD_PRELOAD": preload}
            )

        define("slurmctld", LOOPBACK)
        self.start_controller()
        if options.backup:
            # Its own pid file: a slurmctld ends the one that it finds in there.
            conf = self.folder / "backup.conf"
            text = (self.folder / "slurm.conf").read_text()
            conf.write_text(
                text.replace("/slurmctld.own", "/backup.own").replace(
                    "/slurmctld.log", "/backup.log"
                )
            )
            define("backup", BACKUP_ADDRESS, "-f", str(conf))
            self.daemons.start("backup")
            self.daemons.wait_for(
                ["backup"], lambda: self.run("scontrol", "ping").stdout.count("is UP") == 2
            )

    def _start_nodes(self, layout: Layout) -> None:
        names = [f"slurmd-{host}" for host in layout.nodes]
        environment = self._preload("one_munge", *(["one_user"] if os.getuid() else []))
        for name, host in zip(names, layout.nodes):
            (self.folder / "spool" / host).mkdir()
            self.daemons.define(name, [program("slurmd"), "-D", "-N", host], environment)
            self.daemons.start(name)

        def all_idle() -> bool:
            nodes = self.ask("scontrol", "--oneliner", "show", "node", ",".join(layout.nodes))
            for node in nodes.splitlines():
                if "INVALID_REG" in node or "+DRAIN" in node:
                    raise SandboxError(f"Slurm rejects a node: {node}")
            return nodes.count(" State=IDLE ") == len(layout.nodes)

        self.daemons.wait_for([*names, "slurmctld"], all_idle)

    def _start_rest(self) -> None:
        """slurmrestd will not run as root or SlurmUser, so it is the owner's, as are its jobs."""
        path = self.variables["SANDBOX_REST_SOCKET"]
        command = [f"{self.folder}/bin/as-owner", program("slurmrestd"), "-a", "rest_auth/local"]
        plugin = "slurmctld" if slurm_release() >= (23, 11) else "v0.0.38"
        self.daemons.define("slurmrestd", [*command, "-s", plugin, f"unix:{path}"], {})
        self.daemons.start("slurmrestd")
        self.daemons.wait_for(["slurmrestd"], Path(path).exists)


@contextmanager
def temporary_cluster(options: Options) -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory(prefix="gpu-policy.") as folder:
        cluster = Cluster(Path(folder))
        cluster.start(options)
        try:
            yield cluster
        finally:
            cluster.stop()
