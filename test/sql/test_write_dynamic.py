"""Dynamic buckets whose key hashes do not fit the write's memory."""

import random
import sqlite3
import struct
from contextlib import closing

import pytest

from support import connect, open_table
from support.writing import create, one, run

KEYS = 30_000
SMALL = "'write-buffer-size'='64 kb', 'dynamic-bucket.target-row-num'=4000, 'write-only'=true"
SERIES = "WITH RECURSIVE s(i) AS (SELECT ?1 UNION ALL SELECT i + 1 FROM s WHERE i + 1 < ?2)"


def load(db, start, end, note):
    db.execute(f"{SERIES} INSERT INTO t SELECT i, i % 2, ?3 FROM s", (start, end, note))


def indexed(db, path):
    """Each partition's hashes, from all its buckets."""
    found = {}
    for partition, name in db.execute('SELECT "partition", file_name FROM indexes'):
        found.setdefault(partition, []).extend(struct.iter_unpack(">i", (path / "index" / name).read_bytes()))
    return found


@pytest.fixture
def path(db, tmp_path):
    made = create(db, tmp_path / "t", f"id INT, p INT, note INT, PRIMARY KEY (id, p), PARTITIONED BY (p), {SMALL}")
    db.execute(f"CREATE VIRTUAL TABLE indexes USING paimon('{made}$table_indexes')")
    return made


def test_each_key_stays_in_one_bucket(db, path):
    db.execute("BEGIN")
    load(db, 0, KEYS, 1)
    load(db, 0, KEYS // 2, 2)
    db.execute("COMMIT")
    load(db, KEYS // 4, 2 * KEYS, 3)
    db.execute(f"{SERIES} INSERT OR IGNORE INTO t SELECT i, i % 2, 4 FROM s", (0, 50))
    counts = db.execute("SELECT note, count(*) FROM t GROUP BY 1").fetchall()
    assert counts == [(2, KEYS // 4), (3, 2 * KEYS - KEYS // 4)]
    assert [(len(hashes), len(set(hashes))) for hashes in indexed(db, path).values()] == [(KEYS, KEYS)] * 2
    assert one(db, "SELECT max(row_count) FROM indexes") == 4000


def test_a_deleted_key_keeps_its_hash(db, path):
    db.execute("BEGIN")
    load(db, 0, 5000, 1)
    run(db, "DELETE FROM t WHERE id >= 10; COMMIT")
    assert one(db, "SELECT count(*) FROM t") == 10
    assert one(db, "SELECT sum(row_count) FROM indexes") == 5000


def test_no_room_for_the_hashes_fails_the_statement(db, path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(path / "absent"))
    with pytest.raises(sqlite3.OperationalError, match="temporary file for key hashes"):
        load(db, 0, KEYS, 1)
    assert one(db, "SELECT count(*) FROM t") == 0


def assert_each_key_is_indexed_once(db, path, keys):
    assert one(db, "SELECT count(*) FROM t") == keys
    assert sum(len(set(hashes)) for hashes in indexed(db, path).values()) == keys
    assert one(db, "SELECT sum(row_count) FROM indexes") == keys
    assert one(db, "SELECT paimon_check('t')") == "[]"


@pytest.mark.parametrize("is_sorted", [True, False])
def test_a_few_rows_do_not_load_the_index(db, path, monkeypatch, is_sorted):
    load(db, 0, KEYS + 1000, 1)
    for file in [] if is_sorted else (path / "index").iterdir():
        hashes = [file.read_bytes()[at : at + 4] for at in range(0, file.stat().st_size, 4)]
        random.Random(1).shuffle(hashes)
        file.write_bytes(b"".join(hashes))
    # The whole index does not fit the write's memory, so loading it would need a temporary file.
    monkeypatch.setenv("TMPDIR", str(path / "absent"))
    load(db, 17, 18, 2)
    load(db, -1, 0, 2)
    load(db, KEYS + 900, KEYS + 1100, 2)
    db.execute("INSERT OR IGNORE INTO t VALUES (20, 0, 3), (-2, 0, 3)")
    assert db.execute("SELECT note, count(*) FROM t WHERE note > 1 GROUP BY 1").fetchall() == [(2, 202), (3, 1)]
    monkeypatch.undo()
    assert_each_key_is_indexed_once(db, path, KEYS + 1102)
    assert one(db, "SELECT max(row_count) FROM indexes") == 4000


def test_the_index_is_loaded_after_the_searched_one_has_expired(db, path):
    load(db, 0, KEYS + 1000, 1)
    db.execute("BEGIN")
    load(db, -2, -1, 2)
    db.execute("SAVEPOINT flushes")
    load(db, -4, -3, 2)
    with closing(connect()) as other:
        open_table(other, path)
        load(other, KEYS + 1000, KEYS + 1010, 3)
        other.execute("SELECT paimon_expire('t', 1)")
    load(db, KEYS, KEYS + 3000, 4)
    db.execute("COMMIT")
    assert_each_key_is_indexed_once(db, path, KEYS + 3002)
