"""What a run has found and excused, and how that is printed."""

from __future__ import annotations

import threading
from collections import Counter
from dataclasses import dataclass, field, replace
from textwrap import indent

from oracle.excuses import EXCUSES, Excuse, excuse_for
from oracle.finding import KINDS, Finding
from sandbox.system import slurm_release

STARTED = "started"
# A refusal cannot pass a share, so a run in which few jobs start has shown nothing.
FLOOR_PERCENT = 40
FLOOR_FROM = 50  # requests; fewer may all be refused with reason


@dataclass(frozen=True)
class Entry:
    number: int
    conditions: str  # the round's rules and settings
    findings: list[Finding]  # of one kind


@dataclass
class Report:
    command: str  # that made this run, less the choice of requests
    requests: int
    counts: Counter[str] = field(default_factory=Counter)
    failures: dict[str, list[Entry]] = field(default_factory=dict)  # by kind
    excused: dict[Excuse, list[Entry]] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def count(self, what: str) -> None:
        with self.lock:
            self.counts[what] += 1

    def add(self, number: int, conditions: str, findings: list[Finding]) -> None:
        groups: dict[Excuse | str, list[Finding]] = {}
        for each in findings:
            excuse = excuse_for(replace(each, conditions=conditions))
            groups.setdefault(excuse or each.kind, []).append(each)
        with self.lock:
            for key, group in groups.items():
                entry = Entry(number, conditions, group)
                if isinstance(key, Excuse):
                    self.excused.setdefault(key, []).append(entry)
                else:
                    self.failures.setdefault(key, []).append(entry)

    def _uses(self, excuse: Excuse) -> int:
        return len({entry.number for entry in self.excused.get(excuse, [])})

    def _is_overused(self, excuse: Excuse) -> bool:
        return self._uses(excuse) > excuse.cap(self.requests)

    @property
    def _is_below_floor(self) -> bool:
        too_few = self.counts[STARTED] * 100 < self.requests * FLOOR_PERCENT
        return too_few and self.requests >= FLOOR_FROM

    @property
    def is_green(self) -> bool:
        return not (self.failures or self._is_below_floor or any(map(self._is_overused, EXCUSES)))

    def _print_entries(self, heading: str, entries: list[Entry]) -> None:
        print(f"== {heading}\n")
        for entry in sorted(entries, key=lambda entry: entry.number):
            details = {line: 0 for each in entry.findings for line in each.detail.splitlines()}
            notes = " ".join(sorted(entry.findings[0].notes))
            lines = [entry.conditions, *details, notes and f"codes and edits: {notes}"]
            lines.append(f"again: {self.command} --only {entry.number}")
            print(entry.findings[0].request)
            print(indent("\n".join(filter(None, lines)), "    "), end="\n\n")

    def print(self, with_excused: bool) -> None:
        for kind, meaning in KINDS.items():
            if entries := self.failures.get(kind):
                self._print_entries(f"{kind} ({len(entries)}): {meaning}", entries)
        for excuse, entries in self.excused.items():
            if with_excused or self._is_overused(excuse):
                self._print_entries(f"excused as {excuse.name}", entries)
        if self._is_below_floor:
            started = self.counts[STARTED]
            print(f"== floor ({started} of {self.requests}): under {FLOOR_PERCENT}% started\n")
        print(f"{'excuse':24} used   cap  stated in")
        for excuse in EXCUSES:
            figures = f"{self._uses(excuse):4} {excuse.cap(self.requests):5}"
            alarm = "  PAST ITS CAP" if self._is_overused(excuse) else ""
            print(f"{excuse.name:24} {figures}  {excuse.place()}{alarm}")
        counts = ", ".join(f"{count} {what}" for what, count in sorted(self.counts.items()))
        failures = sum(map(len, self.failures.values()))
        print("Slurm {}.{:02}:".format(*slurm_release()), f"{counts}; {failures} failures")
