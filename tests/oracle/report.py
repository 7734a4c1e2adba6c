"""What a run has found, and how that is printed."""

from __future__ import annotations

import threading
from collections import Counter
from dataclasses import dataclass, field
from textwrap import indent

from oracle.request import Request
from sandbox.system import slurm_release

KINDS = {
    "over-share": "accepted, and given more than its share",
    "against-rule": "accepted, and given what a rule forbids",
    "short": "accepted, and not given what it asked for",
    "changed": "given other CPUs, memory, GPUs or tasks than without the plugin",
    "step": "a plain srun works only without the plugin",
    "no-pair": "two GPUs without NVLink between them, and no notice",
    "broken": "accepted, but it does not start, though it could within its share",
    "refused": "refused, though it could run within its share",
    "no-advice": "refused for size, with no Try: line",
    "bad-advice": "a Try: line does not get it in",
    "explain": "gpu-policy explain differs from the controller",
    "trouble": "a daemon died, or Slurm stopped answering",
    "limit": "a stated limit: Slurm cannot run it within the policy, and says so in its own words",
}


@dataclass(frozen=True)
class Finding:
    kind: str
    request: Request
    detail: str


@dataclass
class Report:
    command: str  # that made this run, less the choice of requests
    verdicts: Counter[str] = field(default_factory=Counter)
    failures: list[tuple[int, str, Finding]] = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def count(self, verdict: str) -> None:
        with self.lock:
            self.verdicts[verdict] += 1

    def add(self, number: int, conditions: str, findings: list[Finding]) -> None:
        """One request's findings. `conditions` are the round's rules and settings."""
        first_of_kind = {each.kind: each for each in reversed(findings) if each.kind != "limit"}
        with self.lock:
            self.failures += [(number, conditions, each) for each in first_of_kind.values()]

    @property
    def is_green(self) -> bool:
        return not self.failures

    def print(self) -> None:
        for kind, meaning in KINDS.items():
            failures = [entry for entry in self.failures if entry[2].kind == kind]
            if failures:
                print(f"== {kind} ({len(failures)}): {meaning}\n")
            for number, conditions, each in sorted(failures, key=lambda entry: entry[0]):
                lines = [conditions, each.detail, f"again: {self.command} --only {number}"]
                print(each.request, indent("\n".join(filter(None, lines)), "    "), "", sep="\n")
        verdicts = ", ".join(f"{count} {name}" for name, count in sorted(self.verdicts.items()))
        release = "{}.{:02}".format(*slurm_release())
        print(f"Slurm {release}: {verdicts}; {len(self.failures)} failures")
