"""What a job and its user see, with the plugin and without: variables, steps, and the client."""

from __future__ import annotations

import re
import shlex
from collections import Counter
from pathlib import Path
from random import Random
from typing import Iterator

from oracle.finding import Finding
from oracle.request import Request
from sandbox.jobs import Outcome

PROBE = Path(__file__).with_name("probe")
PATTERNS = ["--exact", "--exclusive", "gpu-each", "one-gpu", "mpirun"]  # a probe tries one
# What salloc and srun say or not, as the timing falls out.
CHATTER = r"Waiting for resource|ready for job|has been revoked|Relinquishing|Granted"
# Its port was last used by a job of another cluster, whose slurmctld still writes to it.
STRAY_MESSAGE = r"[Mm]unge|authenticat"


def probe(random: Random, request: Request) -> str:
    """The command that looks round the job."""
    if request.client == "srun":
        return shlex.quote(str(PROBE))
    gpus_each = request.gpu_count("gres", "gpus-per-node") or min(request.gpus_on(1), 2) or 1
    return shlex.join([str(PROBE), str(gpus_each), random.choice(PATTERNS)])


def _seen(outcome: Outcome) -> dict[str, str]:
    seen = dict(re.findall(r"(?m)^sees (.+?): (.*)$", outcome.printed))
    if tasks := re.findall(r"(?m)^task on \S* GPUs=(.*)$", outcome.printed):
        each = sorted(Counter(len(re.findall(r"\d+", gpus)) for gpus in tasks).items())
        seen["srun"] = ", ".join(f"{count} tasks with {gpus} GPUs" for gpus, count in each)
    return seen


def _said(outcome: Outcome) -> set[str]:
    """The client's own lines."""
    lines = [re.sub(r"\d+", "N", line) for line in outcome.said.splitlines()]
    beside_the_point = f"{CHATTER}|{STRAY_MESSAGE}|GPU policy: "
    return {line for line in lines if not re.search(beside_the_point, line)}


def differences(request: Request, ours: Outcome, twin: Outcome) -> Iterator[Finding]:
    for line in sorted(_said(ours) - _said(twin)):
        yield Finding("noise", request, line)
    here, there = _seen(ours), _seen(twin)
    for name in sorted(here.keys() | there.keys()):
        mine, stock = here.get(name, "unset"), there.get(name, "unset")
        # What fails without the plugin is no measure.
        if mine != stock and not stock.startswith("fails"):
            kind = "variable" if name.isupper() else "step"
            detail = f"{name}: {mine}; stock: {stock}"
            yield Finding(kind, request, detail, name, values=(mine, stock))
