"""What all rounds have: clusters of their own, numbered requests, and a report to add to."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from random import Random
from subprocess import TimeoutExpired
from typing import ClassVar, Iterator

from oracle import rules, slurm_settings, updates
from oracle.finding import Finding
from oracle.report import Report
from oracle.request import Request
from oracle.site import Site
from oracle.slurm_settings import SlurmSettings
from oracle.stage import TABLE, Stage
from oracle.witness import Witness
from sandbox.hardware import Json
from sandbox.system import SandboxError


@dataclass
class Run:
    seed: int
    report: Report
    stopping: threading.Event = field(default_factory=threading.Event)

    def random(self, purpose: str, number: int) -> Random:
        """No draw depends on an earlier one, so a part of a run can be played again alone."""
        return Random(f"{self.seed} {purpose} {number}")


class Stopped(Exception):
    """The run was interrupted."""


class Round(ABC):
    """
    Every second round is under random rules, every fourth fills, and every third is under random
    settings of Slurm. Every eighth round of plain requests is inside a reservation.
    """

    LENGTH: ClassVar[int]  # in requests
    UPDATED: ClassVar[float]  # of the jobs that start
    IS_PLAIN: ClassVar[bool]

    def __init__(self, stack: ExitStack, run: Run, index: int) -> None:
        self.run = run
        self.number = index * self.LENGTH  # of the request in hand
        self.stage = Stage(stack, self.policies(index), self.settings(index))
        self.site = self.stage.site

    def settings(self, index: int) -> SlurmSettings:
        random, site = self.run.random("settings", index), Site(TABLE)
        drawn = slurm_settings.draw(random, site.partitions) if index % 3 == 2 else SlurmSettings()
        if self.IS_PLAIN and index % 8 == 3:
            return replace(drawn, reserved=[kind.name for kind in random.sample(site.types, 4)])
        return drawn

    def policies(self, index: int) -> Iterator[list[Json]]:
        """Rules to choose from, since random ones may contradict themselves."""
        random = self.run.random("rules", index)
        count = index % 2 * random.randint(1, 4)
        fills = index % 4 == 1
        # A plain request must get all that it asks for, so no rule may adjust it.
        adjusts = not self.IS_PLAIN and index % 6 == 1
        for _ in range(20):
            drawn = [rules.rule(random, Site(TABLE)) for _ in range(count)]
            yield [rules.fill(random)] * fills + drawn + [rules.adjust(random)] * adjusts

    @abstractmethod
    def request(self, number: int) -> Request:
        """The same for every call."""

    @abstractmethod
    def send(self, numbers: list[int]) -> None:
        """Sends these requests, and records what comes of them."""

    def turn_to(self, number: int) -> Request:
        if self.run.stopping.is_set():
            raise Stopped
        if self.stage.casualties():
            raise SandboxError("the round is given up")
        self.number = number
        return self.request(number)

    def record(self, findings: list[Finding]) -> None:
        if self.run.stopping.is_set():  # the signal may have reached a client too
            raise Stopped
        if not self.IS_PLAIN:
            findings = [each for each in findings if each.kind != "against-rule"]
        self.run.report.add(self.number, self.stage.conditions, findings)

    def update(self, first: updates.Started, witness: Witness | None) -> None:
        """Sends some of the requests that have started again, to be changed while they wait."""
        random = self.run.random("update", self.number)
        if first.got.gpus and random.random() < self.UPDATED:
            verdict, findings = updates.check(random, self.site, self.stage.guarded, witness, first)
            self.run.report.count(f"updates {verdict}")
            self.record(findings)

    def play(self, numbers: list[int]) -> None:
        try:
            self.send(numbers)
        except (SandboxError, TimeoutExpired) as error:
            detail = f"{self.stage.casualties()}{error}"
            self.record([Finding("trouble", self.request(self.number), detail)])
