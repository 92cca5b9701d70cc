"""The results as Markdown."""

import platform
import re
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bench.harness import CORES, OURS, Row, Sample, Verdict, agree
from bench.readers import DUCKDB, FLOOR, JAVA, NATIVE, PYPAIMON, RUST, WARM

# These get a column each; a baseline that belongs to one row is named in the last column.
_COLUMNS = (OURS, WARM, NATIVE, FLOOR, DUCKDB, JAVA, PYPAIMON, RUST)


@dataclass
class Outcome:
    row: Row
    samples: dict[str, Sample] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    @property
    def verdicts(self) -> list[Verdict]:
        figures = {name: sample.figure for name, sample in self.samples.items()}
        return [target.judge(figures) for target in self.row.targets if set(target.needs) <= set(figures)]

    @property
    def problems(self) -> list[str]:
        """Failures, and answers that differ."""
        found = [f"{name} failed: {reason}" for name, reason in self.failures.items()]
        answers = {name: sample.answer for name, sample in self.samples.items() if sample.answer is not None}
        if not all(agree(one, other) for one in answers.values() for other in answers.values()):
            found.append(f"the answers differ: {answers}")
        return found

    def cell(self, name: str) -> str:
        if name not in self.samples:
            return "failed" if name in self.failures else ""
        sample = self.samples[name]
        return ("over " if sample.cut_short else "") + _figure(sample.figure, self.row.unit)


def _figure(value: float, unit: str) -> str:
    if unit != "s":
        return f"{value:.0f} {unit}"
    if value < 1e-4:
        return f"{value * 1e6:.1f} µs"
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.{0 if value >= 0.01 else 2}f} ms"


def _table(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *lines))


def _machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else platform.machine()}, {CORES} cores"


def markdown(outcomes: Sequence[Outcome], scale: float, repeats: int) -> str:
    figures = [
        [
            outcome.row.title,
            *map(outcome.cell, _COLUMNS),
            "; ".join(f"{name}: {outcome.cell(name)}" for name in outcome.samples if name not in _COLUMNS),
        ]
        for outcome in outcomes
    ]
    verdicts = [
        [outcome.row.title, verdict.target, verdict.measured, "yes" if verdict.met else "**no**"]
        for outcome in outcomes
        for verdict in outcome.verdicts
    ]
    problems = [f"- {outcome.row.title}: {problem}" for outcome in outcomes for problem in outcome.problems]
    return "\n\n".join(
        [
            f"TPC-H lineitem at scale {scale:g}; SQLite {sqlite3.sqlite_version}; {_machine()}; "
            f"best of up to {repeats} runs.",
            _table(["Work", *_COLUMNS, "Baseline"], figures),
            _table(["Work", "Target, with our cache empty", "Measured", "Met"], verdicts),
            "\n".join(problems) or "All answers agree.",
        ]
    )
