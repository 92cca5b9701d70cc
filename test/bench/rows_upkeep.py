"""20,000 one-row commits with expiry on: the last thousand against the second thousand."""

import tempfile
import time
from contextlib import closing
from functools import cache
from pathlib import Path
from statistics import mean

import support
from bench.data import Data
from bench.harness import OURS, Contestant, Figures, Row, Sample, Target, Verdict

COMMITS = 20_000
WINDOW = 1_000
KEYS = 500
EARLY = "after 2,000 commits"
DEFINITION = "id INT NOT NULL, n INT, PRIMARY KEY (id), bucket=1, 'snapshot.num-retained.max'=20"


@cache
def _run() -> dict[str, list[tuple[int, float]]]:
    """For each measure, its samples, with the number of the commit that they follow."""
    samples: dict[str, list[tuple[int, float]]] = {"commit": [], "query": [], "files": []}
    with tempfile.TemporaryDirectory() as folder, closing(support.connect()) as db:
        db.execute(f"CREATE VIRTUAL TABLE t USING paimon('{folder}/t', {DEFINITION})")
        for number in range(COMMITS):
            start = time.perf_counter()
            db.execute("INSERT INTO t VALUES (?, ?)", (number % KEYS, number))
            committed = time.perf_counter()
            samples["commit"].append((number, committed - start))
            if number % 23 == 0:  # A prime, so as not to keep step with compaction.
                answer = db.execute("SELECT count(*), max(n) FROM t").fetchone()
                samples["query"].append((number, time.perf_counter() - committed))
                samples["files"].append((number, sum(path.is_file() for path in Path(folder).rglob("*"))))
                if answer != (min(number + 1, KEYS), number):
                    raise ValueError(f"read {answer} after commit {number}")
    return samples


def _window(measure: str, end: int) -> Contestant:
    return lambda _: Sample(mean(figure for number, figure in _run()[measure] if end - WINDOW <= number < end), None)


def _has_stopped_growing(figures: Figures) -> Verdict:
    ratio = figures[OURS] / figures[EARLY]
    return Verdict(f"within 1.25× of that {EARLY}", f"{ratio:.2f}×", ratio <= 1.25)


def rows(_: Data) -> list[Row]:
    return [
        Row(
            f"upkeep-{measure}",
            f"{title} after 20,000 commits",
            {OURS: _window(measure, COMMITS), EARLY: _window(measure, 2 * WINDOW)},
            [Target((OURS, EARLY), _has_stopped_growing)],
            unit,
        )
        for measure, title, unit in (
            ("commit", "A commit", "s"),
            ("query", "A query", "s"),
            ("files", "Files", "files"),
        )
    ]
