"""What a row of the benchmark is, and how it is measured and checked."""

import functools
import math
import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from bench.data import Data

OURS = "ours, cache empty"
CORES = len(os.sched_getaffinity(0))
_SECONDS_PER_CONTESTANT = 3.0

Answer: TypeAlias = tuple[float, ...]


@dataclass(frozen=True)
class Sample:
    figure: float  # Seconds, unless the row has another unit.
    answer: Answer | None  # None for a baseline that does other work, or a run that was cut short.
    cut_short: bool = False  # The true figure is higher.


@dataclass(frozen=True)
class Bench:
    data: Data
    repeats: int
    earlier: Path | None = None  # The build that runs plain SQL where the fast path is compared with it.

    def best(self, attempt: Callable[[], Sample]) -> Sample:
        """The best of `repeats` attempts. A slow contestant gets fewer, so that a run stays short."""
        start = time.perf_counter()
        samples = [attempt()]
        while len(samples) < self.repeats and time.perf_counter() - start < _SECONDS_PER_CONTESTANT:
            samples.append(attempt())
        if not all(agree(sample.answer, samples[0].answer) for sample in samples):
            raise ValueError(f"the answer changed between runs: {[sample.answer for sample in samples]}")
        return min(samples, key=lambda sample: sample.figure)


Contestant: TypeAlias = Callable[[Bench], Sample]


def timed(work: Callable[[], Answer | None]) -> Sample:
    start = time.perf_counter()
    answer = work()
    return Sample(time.perf_counter() - start, answer)


def once(contestant: Contestant) -> Contestant:
    """For a slow peer, which takes part in the first round only."""
    return functools.cache(contestant)


def agree(one: Answer | None, other: Answer | None) -> bool:
    """Allows only for the rounding of floating-point sums; a sum of integers must be exact."""
    if one is None or other is None:
        return True
    return len(one) == len(other) and all(
        a == b if a.is_integer() and b.is_integer() else math.isclose(a, b, rel_tol=1e-11)
        for a, b in zip(one, other, strict=True)
    )


@dataclass(frozen=True)
class Comparison:
    peer: str
    speed: float  # The peer's figure over ours.


@dataclass(frozen=True)
class Verdict:
    target: str
    measured: str
    met: bool
    comparison: Comparison | None = None


Figures: TypeAlias = Mapping[str, float]


@dataclass(frozen=True)
class Target:
    """A bound on our figure. `needs` are the contestants that it is judged by."""

    needs: tuple[str, ...]
    judge: Callable[[Figures], Verdict]


def faster_than(peer: str, factor: float) -> Target:
    def judge(figures: Figures) -> Verdict:
        ratio = figures[peer] / figures[OURS]
        return Verdict(
            f"{factor:g}× faster than {peer}", f"{ratio:.2f}× as fast", ratio >= factor, Comparison(peer, ratio)
        )

    return Target((OURS, peer), judge)


def within(peer: str, factor: float, what: str = "time") -> Target:
    def judge(figures: Figures) -> Verdict:
        ratio = figures[OURS] / figures[peer]
        return Verdict(
            f"within {factor:g}× of {peer}",
            f"{ratio:.2f}× the {what}",
            ratio <= factor,
            Comparison(peer, 1 / ratio),
        )

    return Target((OURS, peer), judge)


def under(limit: float, unit: str) -> Target:
    def judge(figures: Figures) -> Verdict:
        return Verdict(f"under {limit:g} {unit}", f"{figures[OURS]:.0f} {unit}", figures[OURS] < limit)

    return Target((OURS,), judge)


@dataclass(frozen=True)
class Row:
    name: str  # For the command line.
    title: str
    contestants: Mapping[str, Contestant]
    targets: Sequence[Target] = ()
    unit: str = "s"
