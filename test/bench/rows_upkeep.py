"""20,000 one-row commits with expiry on: the last thousand against the second thousand."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from itertools import islice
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


def _history(folder: Path) -> Iterator[dict[str, float]]:
    """Makes a commit for each step, and gives what it measured."""
    with closing(support.connect()) as db:
        db.execute(f"CREATE VIRTUAL TABLE t USING paimon('{folder}', {DEFINITION})")
        for number in range(COMMITS):
            start = time.perf_counter()
            db.execute("INSERT INTO t VALUES (?, ?)", (number % KEYS, number))
            committed = time.perf_counter()
            figures = {"commit": committed - start}
            if number % 23 == 0:  # A prime, so as not to keep step with compaction.
                answer = db.execute("SELECT count(*), max(n) FROM t").fetchone()
                figures["query"] = time.perf_counter() - committed
                figures["files"] = sum(path.is_file() for path in folder.rglob("*"))
                if answer != (min(number + 1, KEYS), number):
                    raise ValueError(f"read {answer} after commit {number}")
            yield figures


@cache
def _run() -> list[dict[str, dict[str, float]]]:
    """Two tables take turns, so that a machine whose speed drifts treats both windows alike."""
    with tempfile.TemporaryDirectory() as folder:
        late = islice(_history(Path(folder, "late")), COMMITS - WINDOW, None)
        early = islice(_history(Path(folder, "early")), WINDOW, 2 * WINDOW)
        return [{OURS: one, EARLY: other} for one, other in zip(late, early, strict=True)]


def _window(measure: str, name: str) -> Contestant:
    return lambda _: Sample(mean(step[name][measure] for step in _run() if measure in step[name]), None)


def _has_stopped_growing(figures: Figures) -> Verdict:
    ratio = figures[OURS] / figures[EARLY]
    return Verdict(f"within 1.25× of that {EARLY}", f"{ratio:.2f}×", ratio <= 1.25)


def rows(_: Data) -> list[Row]:
    return [
        Row(
            f"upkeep-{measure}",
            f"{title} after 20,000 commits",
            {OURS: _window(measure, OURS), EARLY: _window(measure, EARLY)},
            [Target((OURS, EARLY), _has_stopped_growing)],
            unit,
        )
        for measure, title, unit in (
            ("commit", "A commit", "s"),
            ("query", "A query", "s"),
            ("files", "Files", "files"),
        )
    ]
