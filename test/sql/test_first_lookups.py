"""A connection's first lookup decodes parts of large pages, on several threads, and must give what a scan gives."""

import os
import random
import shutil
import sqlite3
from contextlib import closing

import pyarrow.parquet as pq
import pytest

from support import connect, open_table, scan_stats
from support.writing import create, run

ROWS = 90_000
LOOKUP = "SELECT * FROM t WHERE a = ? AND b = ?"
COLUMNS = "a BIGINT, b INT, price BIGINT, sparse DOUBLE, flag BOOLEAN, text STRING, tags ARRAY<INT>"
KEYED = ", PRIMARY KEY (a, b), 'bucket'='1', 'write-only'='true'"


def insert(db, version, condition):
    """Each `a` has three rows, so some straddle pages. The text is long only at the start of a page."""
    run(
        db,
        f"""WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS - 1})
        INSERT OR REPLACE INTO t SELECT i / 3 * 982451653, i % 3, i * i * 7919 % 10000019 + {version},
          iif(i % 5 = 0, NULL, i * 0.37), i % 7 = 0,
          printf('%.*c %d %d', iif(i % 20000 < 2000, 200, 1), 'x', i * 2654435761 % 4294967291, i * i),
          json_array(i % 9, {version})
        FROM n WHERE {condition}""",
    )


@pytest.fixture(scope="module", params=["append", "keyed"])
def table(request, tmp_path_factory):
    """The table's path, and its rows by key."""
    path = tmp_path_factory.mktemp("first") / "t"
    with closing(connect()) as db:
        keyed = request.param == "keyed"
        create(db, path, f"{COLUMNS}{KEYED if keyed else ''}, 'parquet.enable.dictionary'='false'")
        insert(db, 0, "true")
        if keyed:
            insert(db, 1, "i % 4 = 0")
            run(db, "DELETE FROM t WHERE price % 11 = 0")
            insert(db, 2, "i % 5 = 0")
        return path, {row[:2]: row for row in db.execute("SELECT * FROM t")}


def key_of(row_number):
    return (row_number // 3 * 982451653, row_number % 3)


def first_lookup(path, key, threads):
    with closing(connect()) as db:
        db.execute("SELECT paimon_config('threads', ?)", (threads,))
        open_table(db, path)
        return db.execute(LOOKUP, key).fetchall()


@pytest.mark.parametrize("threads", [0, 1, 3])
def test_first_lookups_give_the_rows_of_a_scan(table, threads):
    path, rows = table
    edges = [edge + step for edge in (1, 1024, 4096, 5120, 20_000, 80_000, ROWS - 1) for step in (-1, 0, 1)]
    keys = [key_of(n) for n in edges + random.Random(threads).sample(range(ROWS), 60)]
    before = len(os.listdir("/proc/self/task"))
    for key in [*keys, (5, 0), (key_of(30_000)[0], 3), (key_of(30_000)[0] + 1, 0)]:
        assert first_lookup(path, key, threads) == ([rows[key]] if key in rows else []), key
    assert len(os.listdir("/proc/self/task")) <= before + threads  # A thread may linger briefly in /proc.


def test_repeated_lookups_end_up_in_the_cache(db, table):
    path, rows = table
    open_table(db, path)
    key = next(key for key in map(key_of, range(30_001, ROWS, 20)) if key in rows)
    for _ in range(4):
        assert db.execute(f"{LOOKUP} LIMIT 5", key).fetchall() == [rows[key]]
    assert scan_stats(db)["bytes_read"] == 0


@pytest.mark.parametrize("table", ["keyed"], indirect=True)
def test_a_search_stops_soon_after_the_key(db, table):
    db.execute("SELECT paimon_config('threads', 0)")
    open_table(db, table[0])
    assert db.execute(LOOKUP, (key_of(300)[0] + 1, 0)).fetchall() == []
    assert 0 < scan_stats(db)["rows_read"] <= 4 * 1024


def damage_last_byte(file, column):
    """Changes the last byte of the column's last page, far beyond the rows at the start of that page."""
    metadata = pq.read_metadata(file)
    chunk = metadata.row_group(0).column(metadata.schema.names.index(column))
    data = bytearray(file.read_bytes())
    data[chunk.data_page_offset + chunk.total_compressed_size - 1] ^= 1
    file.write_bytes(data)


@pytest.mark.parametrize("threads", [0, 3])
@pytest.mark.parametrize("column", ["a", "price", "text"])
def test_damage_is_reported_only_if_the_lookup_needs_the_page(table, tmp_path, column, threads):
    path, rows = table
    copy = shutil.copytree(path, tmp_path / "t")
    files = list(copy.glob("bucket-0/*.parquet"))
    damage_last_byte(max(files, key=lambda file: file.stat().st_size), column)
    never_updated = next(key for key in map(key_of, range(ROWS - 99, ROWS, 20)) if key in rows)
    with pytest.raises(sqlite3.DatabaseError, match=f"data file .*column '{column}'.*fails its checksum"):
        first_lookup(copy, never_updated, threads)
    elsewhere = key_of(ROWS - 100 if len(files) > 1 else 0)  # In the newest run, or on another page.
    assert first_lookup(copy, elsewhere, threads) == [rows[elsewhere]]
