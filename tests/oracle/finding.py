"""A broken promise, with the evidence that an excuse may look at."""

from __future__ import annotations

from dataclasses import dataclass

from oracle.request import Request
from sandbox.allocation import Allocation

KINDS = {
    "over-share": "accepted, and given more than its share",
    "against-rule": "accepted, and given what a rule forbids",
    "short": "accepted, and not given what it asked for",
    "grown": "given more CPUs, memory or GPUs than without the plugin",
    "variable": "a variable in the job differs from that without the plugin",
    "step": "a step runs otherwise than without the plugin",
    "noise": "the client prints what it does not print without the plugin",
    "no-pair": "GPUs without NVLink between them, where it should have a pair",
    "broken": "accepted, but it does not start, though it could within its share",
    "waits": "it waits in a crowd, where it could start within its share",
    "lost-place": "it is kept off nodes where it would keep the policy, and was not told",
    "unexplained": "it could run only outside the policy, and Slurm turns it away in its own words",
    "refused": "refused, though it could run within its share",
    "no-advice": "refused for size, with no Try: line",
    "bad-advice": "a Try: line does not get it in",
    "explain": "gpu-policy explain differs from the controller",
    "trouble": "a daemon died, or Slurm stopped answering",
}


@dataclass(frozen=True)
class Finding:
    kind: str
    request: Request
    detail: str
    subject: str = ""  # the variable, step or resource that differs
    got: Allocation | None = None
    twin: Allocation | None = None  # without the plugin
    notes: frozenset[str] = frozenset()  # the codes, the edited fields, and what rules may fill
    conditions: str = ""  # the round's rules and settings
    values: tuple[str, str] = ("", "")  # of a variable or step, with the plugin and without

    @property
    def is_failed_step(self) -> bool:
        return self.values[0].startswith("fails")
