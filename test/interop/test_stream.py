"""$changes has what Java's streaming reader gets, and Java honours our consumers."""

import random
import sqlite3

import pytest

from support import assert_same_rows, open_table
from support.read_api import Builder
from support.writing import numbered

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


@pytest.mark.parametrize("producer", ["none", "input"])
def test_a_stream_scan_starts_where_the_options_start_javas(java, tmp_path, producer):
    """With the input producer, the changelogs of the first snapshots outlive them."""
    options = {"bucket": 1, "changelog-producer": producer}
    options |= {"snapshot.num-retained.min": 5, "snapshot.num-retained.max": 5}
    options |= {"changelog.num-retained.min": 50, "changelog.num-retained.max": 100} if producer == "input" else {}
    table = java.create(tmp_path / "t", "id INT, n INT", primary_key=["id"], options=options)
    times = []
    for step in range(6):
        table.write([[step % 4, step]])
        times.append(numbered(table.path, "snapshot")[-1]["timeMillis"])
        if step == 3:
            table.compact()
    table.set_consumer("job", 6)
    assert table.snapshot_ids()[0] > 2
    for start in [
        {},
        {"scan.mode": "latest"},
        {"scan.mode": "LATEST-FULL"},
        {"log.scan": "compacted-full"},
        {"scan.snapshot-id": 4},
        {"scan.snapshot-id": 2},
        {"scan.snapshot-id": 8},
        {"scan.mode": "from-snapshot", "scan.snapshot-id": 1},
        {"scan.mode": "from-snapshot-full", "scan.snapshot-id": 4},
        {"scan.mode": "from-snapshot-full", "scan.snapshot-id": 1},
        {"scan.timestamp-millis": 0},
        {"scan.timestamp-millis": times[1]},
        {"scan.mode": "from-timestamp", "log.scan.timestamp-millis": times[4]},
        {"scan.timestamp": "2999-01-01 00:00:00"},
        {"consumer-id": "job"},
        {"consumer-id": "job", "scan.snapshot-id": 4},
        {"consumer-id": "job", "scan.snapshot-id": 4, "consumer.ignore-progress": True},
        {"consumer-id": "new", "scan.mode": "latest"},
        {"scan.snapshot-id": 4, "streaming.read.snapshot.delay": "1 d"},
    ]:
        builder = Builder.of(f"{table.path}$changes", start)
        ours = [list(row) for row in builder.changes(builder.follow())]
        assert ours == table.changes(None, start).rows, start
