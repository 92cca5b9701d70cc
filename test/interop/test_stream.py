"""$changes has what Java's streaming reader gets, and Java honours our consumers."""

import random
import sqlite3

import pytest

from support import assert_same_rows, open_table

TABLES = {
    "none": {},
    "input": {"changelog-producer": "input"},
    "lookup": {"changelog-producer": "lookup"},
    "lookup with vectors": {"changelog-producer": "lookup", "deletion-vectors.enabled": True},
    "full-compaction": {"changelog-producer": "full-compaction"},
    "partial-update": {"merge-engine": "partial-update", "partial-update.remove-record-on-delete": True},
    "append": {"bucket": -1},
}


@pytest.mark.parametrize("name", TABLES)
def test_the_stream_is_javas(java, db, tmp_path, name):
    rng = random.Random(name)
    key = [] if name == "append" else ["id"]
    table = java.create(tmp_path / "t", "id INT, n INT", primary_key=key, options={"bucket": 2} | TABLES[name])
    for step in range(5):
        rows = [[rng.randrange(12), rng.randrange(100)] for _ in range(10)]
        kinds = rng.choices(("+I", "+U", "-D"), k=len(rows)) if key else []
        table.write(rows, kinds=kinds, overwrite={} if step == 3 else None)
        if step % 2 == 0:
            table.compact()
    for overwrites in (False, True):
        options = {"streaming-read-overwrite" if key else "streaming-read-append-overwrite": overwrites}
        open_table(db, f"{table.path}$changes", options=options)
        if overwrites and TABLES[name].get("changelog-producer") in ("lookup", "full-compaction"):
            with pytest.raises(sqlite3.OperationalError, match="cannot be true"):  # Java refuses it too.
                db.execute("SELECT * FROM t")
            break
        expected = table.changes(2, options)
        rows = db.execute("SELECT * FROM t WHERE _snapshot_id >= 2").fetchall()
        assert_same_rows(expected, rows)
        for key_value in range(12):
            assert [list(row) for row in rows if row[2] == key_value] == [r for r in expected.rows if r[2] == key_value]


def test_a_changelog_that_outlives_its_snapshot(java, db, tmp_path):
    options = {"bucket": 1, "changelog-producer": "input", "changelog.num-retained.max": 100}
    options |= {"snapshot.num-retained.min": 1, "snapshot.num-retained.max": 1, "changelog.num-retained.min": 50}
    table = java.create(tmp_path / "t", "id INT", primary_key=["id"], options=options)
    for number in range(3):
        table.write([[number]])
    assert table.snapshot_ids() == [3]
    open_table(db, f"{table.path}$changes")
    assert db.execute("SELECT id FROM t WHERE _snapshot_id > 0").fetchall() == [(0,), (1,), (2,)]


def test_javas_expiry_stops_at_our_consumer(java, db, tmp_path):
    table = java.create(tmp_path / "t", "id INT")
    for number in range(4):
        table.write([[number]])
    open_table(db, table.path)
    db.execute("SELECT paimon_consume('t', 'ours', 3)")
    table.expire(keep=1)
    assert table.snapshot_ids() == [3, 4]
    assert table.dump(system="consumers").rows == [["ours", 3]]
