"""The 22 queries of TPC-H on key tables.

In plain SQL they run beside native tables that have the same primary keys and no other index. Through
sqlite_paimon.connect() they run beside DuckDB on the tables' Parquet files.
"""

import functools
import re
import sqlite3
import statistics
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import support
from bench import readers, summaries, tpch
from bench.data import Data
from bench.harness import OURS, Bench, Contestant, Row, Sample, within
from bench.query import digest
from bench.readers import DUCKDB, NATIVE

# Without more indexes, SQLite's plans for some queries are quadratic.
_TIME_LIMIT = 20.0


def _run(db: sqlite3.Connection, prepare: Callable[[], object], sql: str) -> Sample:
    alarm = threading.Timer(_TIME_LIMIT, db.interrupt)
    alarm.start()
    start = time.perf_counter()
    try:
        prepare()
        result = db.execute(sql).fetchall()
        return Sample(time.perf_counter() - start, digest(result))
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
            raise
        return Sample(_TIME_LIMIT, None, cut_short=True)
    finally:
        alarm.cancel()


def _ours(connect: Callable[[], sqlite3.Connection], data: Data, sql: str) -> Sample:
    folder = tpch.key_tables(data)
    with closing(connect()) as db:
        return _run(db, lambda: [support.open_table(db, folder / name, name) for name in tpch.TABLES], sql)


def _native(data: Data, sql: str) -> Sample:
    with closing(sqlite3.connect(tpch.native_tables(data), check_same_thread=False)) as db:
        db.execute("PRAGMA cache_size = -262144")  # As much as our cache has.
        return _run(db, lambda: None, sql)


@functools.cache
def _parquet_view(table: Path) -> str:
    """No key was written twice, so DuckDB need not merge. It must only leave out the files that compaction replaced."""
    with closing(support.connect()) as db:
        support.open_table(db, f"{table}$files")
        files = [path for (path,) in db.execute("SELECT file_path FROM t")]
    return f"SELECT COLUMNS('^[a-z]') FROM read_parquet({files})"


def _duck(data: Data, sql: str) -> Sample:
    folder = tpch.key_tables(data)
    in_dialect = re.sub(r"substr\((\w+date), 1, 4\)", r"year(\1)", sql).replace("iif(", "if(")
    with readers.connect_duck({name: _parquet_view(folder / name) for name in tpch.TABLES}) as db:
        return summaries.timed_rows(lambda: db.execute(in_dialect).fetchall())


_Engine = Callable[[Data, str], Sample]


@functools.cache
def _measure(engine: _Engine, sql: str, bench: Bench) -> Sample:
    return bench.best(lambda: engine(bench.data, sql))


def _mean(engine: _Engine) -> Contestant:
    def measure(bench: Bench) -> Sample:
        samples = [_measure(engine, sql, bench) for sql in tpch.QUERIES]
        mean = statistics.geometric_mean(sample.figure for sample in samples)
        return Sample(mean, None, cut_short=any(sample.cut_short for sample in samples))

    return measure


def _rows(prefix: str, how: str, ours: _Engine, peer_name: str, peer: _Engine) -> list[Row]:
    engines = {OURS: ours, peer_name: peer}
    each = [
        Row(
            f"{prefix}-{number}",
            f"TPC-H Q{number}, {how}",
            {name: functools.partial(_measure, engine, sql) for name, engine in engines.items()},
            [within(peer_name, 3)],
        )
        for number, sql in enumerate(tpch.QUERIES, 1)
    ]
    means = {name: _mean(engine) for name, engine in engines.items()}
    return [*each, Row(f"{prefix}-mean", f"Geometric mean of the 22 queries, {how}", means, [within(peer_name, 1)])]


def rows(_: Data) -> list[Row]:
    return [
        *_rows("tpch", "plain SQL", functools.partial(_ours, support.connect), NATIVE, _native),
        *_rows("tpch-fast", "fast path", functools.partial(_ours, summaries.connect_fast), DUCKDB, _duck),
    ]
