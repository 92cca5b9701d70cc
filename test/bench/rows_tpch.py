"""The 22 queries of TPC-H on key tables, beside native tables that have the same primary keys and no other index."""

import functools
import sqlite3
import statistics
import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

import support
from bench import tpch
from bench.data import Data
from bench.harness import OURS, Answer, Bench, Contestant, Row, Sample, within
from bench.readers import NATIVE

# Without more indexes, SQLite's plans for some queries are quadratic.
_TIME_LIMIT = 20.0


def _digest(result: list[Any]) -> Answer:
    """The number of rows, and for each column the sum of its numbers or of the lengths of its texts."""
    totals = (sum(len(v) if isinstance(v, str) else v or 0 for v in column) for column in zip(*result, strict=True))
    return (float(len(result)), *map(float, totals))


def _run(db: sqlite3.Connection, prepare: Callable[[], object], sql: str) -> Sample:
    alarm = threading.Timer(_TIME_LIMIT, db.interrupt)
    alarm.start()
    start = time.perf_counter()
    try:
        prepare()
        result = db.execute(sql).fetchall()
        return Sample(time.perf_counter() - start, _digest(result))
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
            raise
        return Sample(_TIME_LIMIT, None, cut_short=True)
    finally:
        alarm.cancel()


def _ours(data: Data, sql: str) -> Sample:
    folder = tpch.key_tables(data)
    with closing(support.connect()) as db:
        return _run(db, lambda: [support.open_table(db, folder / name, name) for name in tpch.TABLES], sql)


def _native(data: Data, sql: str) -> Sample:
    with closing(sqlite3.connect(tpch.native_tables(data), check_same_thread=False)) as db:
        db.execute("PRAGMA cache_size = -262144")  # As much as our cache has.
        return _run(db, lambda: None, sql)


_ENGINES = {OURS: _ours, NATIVE: _native}


@functools.cache
def _measure(engine: str, sql: str, bench: Bench) -> Sample:
    return bench.best(lambda: _ENGINES[engine](bench.data, sql))


def _mean(engine: str) -> Contestant:
    def measure(bench: Bench) -> Sample:
        samples = [_measure(engine, sql, bench) for sql in tpch.QUERIES]
        mean = statistics.geometric_mean(sample.figure for sample in samples)
        return Sample(mean, None, cut_short=any(sample.cut_short for sample in samples))

    return measure


def rows(_: Data) -> list[Row]:
    each = [
        Row(
            f"tpch-{number}",
            f"TPC-H Q{number}, key tables",
            {engine: functools.partial(_measure, engine, sql) for engine in _ENGINES},
            [within(NATIVE, 3)],
        )
        for number, sql in enumerate(tpch.QUERIES, 1)
    ]
    means = {engine: _mean(engine) for engine in _ENGINES}
    return [*each, Row("tpch-mean", "Geometric mean of the 22 queries", means, [within(NATIVE, 1)])]
