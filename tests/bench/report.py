"""What both benchmarks print: where they ran, and Markdown tables."""

from __future__ import annotations

import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from sandbox.cluster import Cluster


@dataclass(frozen=True)
class Row:
    """A figure beside its reference, and the most, or the least, that their ratio may be."""

    what: str
    ours: float
    beside: float
    unit: str
    limit: float | None
    is_least: bool = False

    @property
    def is_met(self) -> bool:
        if self.limit is None:
            return True
        ratio = self.ours / self.beside
        return ratio >= self.limit if self.is_least else ratio <= self.limit

    def cells(self) -> list[str]:
        figures = [f"{figure:.2f} {self.unit}" for figure in (self.ours, self.beside)]
        cells = [self.what, *figures, f"{self.ours / self.beside:.2f}"]
        if self.limit is None:
            return [*cells, "", ""]
        target = f"{'≥' if self.is_least else '≤'} {self.limit:g}"
        return [*cells, target, "yes" if self.is_met else "NO"]


def print_rows(rows: Sequence[Row]) -> int:
    """Returns the exit status: 1 where any row has missed its target."""
    print_table(["what", "ours", "beside", "ratio", "target", "met"], [r.cells() for r in rows])
    return int(not all(row.is_met for row in rows))


def percentile(values: Sequence[float], percent: int) -> float:
    return sorted(values)[(len(values) - 1) * percent // 100]


def machine(cluster: Cluster) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{cluster.ask('sinfo', '--version').strip()}; {os.cpu_count()} CPUs of "
        f"{model[1] if model else platform.machine()}; load average {os.getloadavg()[0]:.1f}"
    )


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows)]
    print()
    for row in (header, ["-" * width for width in widths], *rows):
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |")
