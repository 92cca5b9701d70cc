"""The contestants for summaries of lineitem, whose answers may have many rows. Each run has a new connection."""

import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import sqlite_paimon
import support
from bench import readers
from bench.harness import Bench, Contestant, Sample, once
from bench.query import digest


@dataclass(frozen=True)
class Summary:
    sql: str
    duck_sql: str | None = None  # Where DuckDB's dialect differs.
    parameters: Sequence[Sequence[object]] = ((),)  # The query runs once with each.

    def rows(self, db: sqlite3.Connection) -> list[Any]:
        return [row for values in self.parameters for row in db.execute(self.sql, values).fetchall()]


def timed_rows(fetch: Callable[[], list[Any]]) -> Sample:
    start = time.perf_counter()
    rows = fetch()
    return Sample(time.perf_counter() - start, digest(rows))


def connect_fast() -> sqlite3.Connection:
    return sqlite_paimon.connect(":memory:", isolation_level=None, check_same_thread=False)


def _ours(connect: Callable[[Bench], sqlite3.Connection], table: readers.Table, summary: Summary) -> Contestant:
    """The time includes opening the table."""

    def attempt(bench: Bench) -> Sample:
        path = table(bench.data)

        def fetch() -> list[Any]:
            support.open_table(db, path, "lineitem")
            return summary.rows(db)

        with closing(connect(bench)) as db:
            return timed_rows(fetch)

    return lambda bench: bench.best(lambda: attempt(bench))


def fast(table: readers.Table, summary: Summary) -> Contestant:
    return _ours(lambda _: connect_fast(), table, summary)


def plain(table: readers.Table, summary: Summary) -> Contestant:
    return _ours(lambda _: support.connect(), table, summary)


def plain_in_earlier_build(table: readers.Table, summary: Summary) -> Contestant:
    """Without the option --earlier, this build stands in."""
    return _ours(lambda bench: support.connect(extension=bench.earlier or support.EXTENSION), table, summary)


def native(summary: Summary) -> Contestant:
    def measure(bench: Bench) -> Sample:
        with closing(sqlite3.connect(bench.data.native())) as db:
            return bench.best(lambda: timed_rows(lambda: summary.rows(db)))

    return once(measure)


def duck(table: readers.Table, summary: Summary) -> Contestant:
    def attempt(bench: Bench) -> Sample:
        with readers.connect_duck({"lineitem": readers.lineitem_view(table(bench.data))}) as db:
            return timed_rows(lambda: db.execute(summary.duck_sql or summary.sql).fetchall())

    return lambda bench: bench.best(lambda: attempt(bench))
