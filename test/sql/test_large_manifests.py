"""A filter on partitions decodes only their entries of a large manifest, and several threads share the manifests."""

import shutil
import sqlite3
from contextlib import closing

import fastavro
import pytest

from support import connect, open_table, scan_stats
from support.writing import create

DAYS = 700
SERIES = f"WITH RECURSIVE s(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n + 1 < {DAYS})"


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("manifests") / "t"
    with closing(connect()) as db:
        options = "'write-only' = 'true', 'manifest.compression' = 'none'"
        create(db, path, f"day INT, id BIGINT, note STRING, PARTITIONED BY (day), {options}")
        for commit in range(3):
            db.execute(f"INSERT INTO t {SERIES} SELECT nullif(n, 0), {commit} * {DAYS} + n, 'note ' || n FROM s")
        db.execute(f"DELETE FROM t WHERE id BETWEEN {DAYS} AND {DAYS} + 300")
    assert sum(file.stat().st_size > 128 << 10 for file in path.glob("manifest/*")) >= 3
    return path


def largest_manifest(table):
    return max(table.glob("manifest/*"), key=lambda file: file.stat().st_size)


@pytest.mark.parametrize("threads", [0, 3])
@pytest.mark.parametrize("cache", ["0", "64 mb"])
@pytest.mark.parametrize(
    ("condition", "count"),
    [("{} = 5", 2), ("{} = 699", 3), ("{} IS NULL", 2), ("{} IN (1, 300, 301)", 7), ("{} > 0", 1797), ("{} = 700", 0)],
)
def test_rows_and_rowids_are_those_of_a_full_scan(db, table, threads, cache, condition, count):
    db.execute("SELECT paimon_config('threads', ?), paimon_config('cache', ?)", (threads, cache))
    open_table(db, table)
    query = f"SELECT rowid, * FROM t WHERE {condition} ORDER BY id"
    answers, partitions = [], []
    for _ in range(3):
        answers.append(db.execute(query.format("day")).fetchall())
        partitions.append(scan_stats(db)["partitions_skipped"])
    assert len(answers[0]) == count
    assert answers == [db.execute(query.format("+day")).fetchall()] * 3
    assert len(set(partitions)) == 1


@pytest.mark.parametrize("threads", [0, 3])
@pytest.mark.parametrize("damage", [b"\xff" * 400, b"\x7e" * 400])
def test_damage_among_other_partitions_is_reported(db, table, tmp_path, threads, damage):
    manifest = largest_manifest(shutil.copytree(table, tmp_path / "t", ignore=shutil.ignore_patterns("day=*")))
    with manifest.open("rb") as file:
        block = next(fastavro.block_reader(file))
    with manifest.open("r+b") as file:
        file.seek(block.offset + block.size // 2)
        file.write(damage)
    db.execute("SELECT paimon_config('threads', ?)", (threads,))
    open_table(db, tmp_path / "t")
    with pytest.raises(sqlite3.DatabaseError, match=f"{manifest.name}.*Avro block at byte"):
        db.execute("SELECT * FROM t WHERE day = 699").fetchall()


def test_a_scan_of_more_files_than_are_cached(db, table):
    db.execute("SELECT paimon_config('cache', '8 mb')")
    open_table(db, table)
    kept = [n for n in range(3 * DAYS) if not DAYS <= n <= DAYS + 300]
    for _ in range(3):
        assert sorted(db.execute("SELECT id, note FROM t")) == [(n, f"note {n % DAYS}") for n in kept]
