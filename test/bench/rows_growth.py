"""Planning among many files, and how time and memory grow with rows, files, snapshots and columns."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import support
from bench import readers, summaries, tpch
from bench.data import Data
from bench.harness import OURS, Bench, Contestant, Row, Sample, faster_than, timed, within
from bench.query import EVERY_COLUMN, Statement
from bench.readers import JAVA
from bench.rows_arrow import open_cold
from bench.rows_memory import peak
from sqlite_paimon import col
from support.writing import create

_TENTH = "a tenth"
_PARTITIONS = 1000
_TOP_GROUPS = "SELECT {}, sum(l_quantity) FROM lineitem GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10"
_SERIES = "WITH RECURSIVE s(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n + 1 < ?) SELECT {} FROM s"


def _written(name: str, definition: str, values: str, rows: int, commits: int) -> readers.Table:
    """A write-only table. We write it in memory, since syncing so many files would take long."""

    def make(path: Path) -> None:
        with tempfile.TemporaryDirectory(dir="/dev/shm") as folder, closing(support.connect()) as db:
            create(db, Path(folder) / "t", f"{definition}, 'write-only' = 'true'")
            for _ in range(commits):
                db.execute(f"REPLACE INTO t {_SERIES.format(values)}", (rows,))
            shutil.copytree(Path(folder) / "t", path)

    return lambda data: data.cached(f"growth.db/{name}", make)


def _files(count: int) -> readers.Table:
    """Each commit adds a file to every partition, so no manifest can be skipped for what its commit wrote."""
    definition = "day INT, id BIGINT, PARTITIONED BY (day)"
    return _written(f"files_{count}", definition, "n, n", _PARTITIONS, count // _PARTITIONS)


def _snapshots(count: int) -> readers.Table:
    return _written(f"snapshots_{count}", "id BIGINT", "n", 1, count)


def _columns(count: int) -> readers.Table:
    definition = ", ".join(f"c{n} BIGINT" for n in range(count))
    return _written(f"columns_{count}", definition, ", ".join(f"n * {n} % 1009" for n in range(count)), 10_000, 1)


def _peak_of_merge(count: int) -> Contestant:
    """Decoding ahead may take a quarter of `memory`, so that is set low enough for both sizes to use it up."""
    definition = "id BIGINT, n BIGINT, name STRING, PRIMARY KEY (id), bucket = 1"
    table = _written(f"keys_{count}", definition, "n, n * 7919 % 1000003, 'name ' || n", count, 2)
    setup = ["SELECT paimon_config('memory', '16 mb')"]
    return peak(table, Statement("SELECT count(id), count(n), count(name) FROM lineitem", setup), lambda _: count)


def _tenth_of_lineitem(data: Data) -> Path:
    with closing(Data(data.directory.parent, data.scale / 10)) as smaller:
        return smaller.keyed()


def _our_planning(bench: Bench) -> Sample:
    path = _files(100_000)(bench.data)

    def attempt() -> Sample:
        seconds = timed(lambda: (float(len(open_cold(path).read(where=col("day") == 500).splits())),)).figure
        return Sample(seconds, (float(open_cold(path).read(where=col("day") == 500).count()),))

    return bench.best(attempt)


def _java_planning(bench: Bench) -> Sample:
    table = bench.data.java().table(_files(100_000)(bench.data))

    def attempt() -> Sample:
        scan = table.scan(where=[("day", "=", 500)])
        return Sample(scan.planning, (float(scan.rows),))

    for _ in range(10):
        attempt()
    return bench.best(attempt)


def _growth(name: str, what: str, large: Contestant, small: Contestant) -> Row:
    contestants = {OURS: large, _TENTH: readers.baseline(small)}
    return Row(f"growth-{name}", f"Ten times the {name}: {what}", contestants, [within(_TENTH, 11)])


def _summary_growth(name: str, what: str, sql: str) -> Row:
    large, small = (summaries.fast(table, summaries.Summary(sql)) for table in (Data.keyed, _tenth_of_lineitem))
    return replace(_growth("rows", f"{what}, fast path", large, small), name=f"growth-summary-{name}")


def _by_count(
    name: str, what: str, table: Callable[[int], readers.Table], count: int, result: Callable[[int], str]
) -> Row:
    large, small = (
        readers.ours_cold(table(n), Statement(f"SELECT {result(n)} FROM lineitem")) for n in (count, count // 10)
    )
    return _growth(name, what, large, small)


def rows(_: Data) -> list[Row]:
    return [
        Row(
            "plan",
            "Planning one partition among 100,000 files",
            {OURS: _our_planning, JAVA: _java_planning},
            [faster_than(JAVA, 5)],
        ),
        _growth(
            "rows",
            "every column of the key table",
            readers.ours_cold(Data.keyed, EVERY_COLUMN),
            readers.ours_cold(_tenth_of_lineitem, EVERY_COLUMN),
        ),
        Row(
            "growth-memory",
            "Ten times the rows: peak memory of merging 10 million keys, with `memory` at 16 MB",
            {OURS: _peak_of_merge(10_000_000), _TENTH: readers.baseline(_peak_of_merge(1_000_000))},
            [within(_TENTH, 1.25, "memory")],
            "MiB",
        ),
        _summary_growth("q1", "Q1", tpch.QUERIES[0]),
        _summary_growth("parts", "200,000 groups", _TOP_GROUPS.format("l_partkey")),
        _summary_growth("orders", "1.5 million groups", _TOP_GROUPS.format("l_orderkey")),
        _summary_growth("comments", "4.6 million groups of text", _TOP_GROUPS.format("l_comment")),
        _by_count("files", "a sum over 100,000", _files, 100_000, lambda _: "sum(id)"),
        _by_count("snapshots", "a sum after 5,000", _snapshots, 5000, lambda _: "count(*), sum(id)"),
        _by_count("columns", "all of 1,000", _columns, 1000, lambda n: ", ".join(f"sum(c{i})" for i in range(n))),
    ]
