"""Writing through SQL: a bulk INSERT … SELECT, its memory, and one-row commits to a table with a long history."""

import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import support
from bench.data import KEY, Data
from bench.harness import OURS, Bench, Contestant, Row, Sample, timed, within
from bench.query import first_row
from bench.readers import NATIVE
from support.writing import create

_DEFINITION = """
    l_orderkey BIGINT, l_partkey BIGINT, l_suppkey BIGINT, l_linenumber INT, l_quantity DECIMAL(15, 2),
    l_extendedprice DECIMAL(15, 2), l_discount DECIMAL(15, 2), l_tax DECIMAL(15, 2), l_returnflag TEXT,
    l_linestatus TEXT, l_shipdate DATE, l_commitdate DATE, l_receiptdate DATE, l_shipinstruct TEXT,
    l_shipmode TEXT, l_comment TEXT"""
_TABLES = (("append", "append table", ""), ("keyed", "key table", f", PRIMARY KEY ({', '.join(KEY)})"))
# The filter keeps SQLite from copying a native table's records whole, without looking at them.
_LOAD = "INSERT INTO t SELECT * FROM source.lineitem WHERE rowid <= ?"
_CHECK = "SELECT count(*), sum(l_partkey), sum(length(l_comment)) FROM t"

_TENTH = "a tenth of the rows"
_FIFTIETH = "the 50th commit"
_COMMITS_AVERAGED = 20

# A tenth of the rows must already fill the write buffer. VmHWM starts afresh at exec.
_CHILD = r"""
import re, sys, support.writing
source, path, definition, load, count = sys.argv[1:]
db = support.connect()
db.execute("SELECT paimon_config('cache', 0), paimon_config('memory', '32 mb')")
db.execute("ATTACH ? AS source", (source,))
support.writing.create(db, path, definition)
assert db.execute(load, (int(count),)).rowcount == int(count)
print(re.search(r"VmHWM:\s*(\d+)", open("/proc/self/status").read())[1])
"""


@contextmanager
def _scratch(data: Data) -> Iterator[Path]:
    """On the same disk as the data, since the time includes syncing."""
    data.directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=data.directory) as folder:
        yield Path(folder)


def _load(key: str, native: bool) -> Contestant:
    def attempt(data: Data) -> Sample:
        count = data.row_count()
        with _scratch(data) as folder, closing(support.connect(folder / "local.db")) as db:
            db.execute("ATTACH ? AS source", (str(data.native()),))
            if native:
                db.execute(f"CREATE TABLE t ({_DEFINITION}{key})")
            else:
                create(db, folder / "t", _DEFINITION + key)
            seconds = timed(lambda: first_row([[db.execute(_LOAD, (count,)).rowcount]])).figure
            return Sample(seconds, first_row(db.execute(_CHECK)))

    return lambda bench: bench.best(lambda: attempt(bench.data))


def _peak(key: str, divisor: int) -> Contestant:
    def measure(bench: Bench) -> Sample:
        with _scratch(bench.data) as folder:
            arguments = [bench.data.native(), folder / "t", _DEFINITION + key, _LOAD, bench.data.row_count() // divisor]
            command = [sys.executable, "-c", _CHILD, *map(str, arguments)]
            return Sample(int(subprocess.check_output(command, cwd=support.ROOT / "test")) / 1024, None)

    return measure


def _commit(db: sqlite3.Connection, number: int) -> float:
    start = time.perf_counter()
    db.execute("INSERT INTO t VALUES (?, 1, 'text')", (number,))
    return time.perf_counter() - start


def _nth_commit(key: str, count: int) -> Contestant:
    """The mean of the commits that lead up to it, as every few bring a compaction."""

    def measure(bench: Bench) -> Sample:
        with _scratch(bench.data) as folder, closing(support.connect()) as db:
            create(db, folder / "t", f"l_orderkey BIGINT, l_linenumber INT, l_comment TEXT{key}")
            seconds = [_commit(db, number) for number in range(count)]
            if (found := db.execute("SELECT count(DISTINCT l_orderkey) FROM t").fetchone()[0]) != count:
                raise ValueError(f"{count} commits left {found} rows")
            return Sample(statistics.mean(seconds[-_COMMITS_AVERAGED:]), None)

    return measure


def rows(_: Data) -> list[Row]:
    return [
        row
        for name, title, key in _TABLES
        for row in (
            Row(
                f"insert-{name}",
                f"`INSERT … SELECT`, {title}",
                {OURS: _load(key, native=False), NATIVE: _load(key, native=True)},
                [within(NATIVE, 1)],
            ),
            Row(
                f"insert-memory-{name}",
                f"Peak memory of `INSERT … SELECT` with `memory` at 32 MiB, {title}",
                {OURS: _peak(key, 1), _TENTH: _peak(key, 10)},
                [within(_TENTH, 1.1, "memory")],
                "MiB",
            ),
            Row(
                f"commit-{name}",
                f"The 5,000th one-row commit, {title}",
                {OURS: _nth_commit(key, 5000), _FIFTIETH: _nth_commit(key, 50)},
                [within(_FIFTIETH, 2)],
            ),
        )
    ]
