"""Planning among many files, and how the time grows with rows, files, snapshots and columns."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import support
from bench import readers
from bench.data import Data
from bench.harness import OURS, Bench, Contestant, Row, Sample, faster_than, timed, within
from bench.query import EVERY_COLUMN, Statement
from bench.readers import JAVA
from bench.rows_arrow import open_cold
from sqlite_paimon import col
from support.writing import create

_TENTH = "a tenth"
_PARTITIONS = 1000
_SERIES = "WITH RECURSIVE s(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n + 1 < ?) SELECT {} FROM s"


def _written(name: str, definition: str, values: str, rows: int, commits: int) -> readers.Table:
    """A write-only table. We write it in memory, since syncing so many files would take long."""

    def make(path: Path) -> None:
        with tempfile.TemporaryDirectory(dir="/dev/shm") as folder, closing(support.connect()) as db:
            create(db, Path(folder) / "t", f"{definition}, 'write-only' = 'true'")
            for _ in range(commits):
                db.execute(f"INSERT INTO t {_SERIES.format(values)}", (rows,))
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
        _by_count("files", "a sum over 100,000", _files, 100_000, lambda _: "sum(id)"),
        _by_count("snapshots", "a sum after 5,000", _snapshots, 5000, lambda _: "count(*), sum(id)"),
        _by_count("columns", "all of 1,000", _columns, 1000, lambda n: ", ".join(f"sum(c{i})" for i in range(n))),
    ]
