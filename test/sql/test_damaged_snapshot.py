"""A newest snapshot that cannot be read: the present is an error, and the past and the repairs still work."""

import json
import re
import sqlite3

import pytest

from support import connect, open_table
from support.writing import create, edit_snapshot, files, one, rows, run

DAMAGE = {
    "empty": lambda text: b"",
    "truncated": lambda text: text[: len(text) // 2],
    "zeros": lambda text: bytes(len(text)),
    "garbage": lambda text: b"\xff\xfe not a snapshot",
    "other JSON": lambda text: b'{"id": 3}',
    "a list": lambda text: b"[]",
    "another id": lambda text: json.dumps(json.loads(text) | {"id": 2}).encode(),
}
ADVICE = r"snapshot-3'.*newest snapshot.*paimon_rollback\(table, 2\)"


def fill(db, path):
    create(db, path, "k INT PRIMARY KEY, bucket=1")
    for n in (1, 2, 3):
        db.execute("INSERT INTO t VALUES (?)", (n,))
        edit_snapshot(path, n, timeMillis=1000 * n)
    db.execute("SELECT paimon_create_tag('t', 'first', 1)")
    return path


def damage(path, number, kind="empty"):
    file = path / f"snapshot/snapshot-{number}"
    text = DAMAGE[kind](file.read_bytes())
    file.unlink()
    file.write_bytes(text)


@pytest.mark.parametrize("reopened", [False, True])
@pytest.mark.parametrize("kind", DAMAGE)
def test_the_past_a_check_and_a_rollback_work(db, tmp_path, kind, reopened):
    path = fill(db, tmp_path / "t")
    damage(path, 3, kind)
    if reopened:
        db.execute("DROP TABLE t")
        open_table(db, path)
    with pytest.raises(sqlite3.DatabaseError, match=ADVICE):
        rows(db)
    assert rows(db, "t(2)") == [(1,), (2,)]
    assert rows(db, "t('first')") == [(1,)]
    (fault,) = json.loads(one(db, "SELECT paimon_check('t')"))
    assert (fault["problem"], fault["file"]) == ("unreadable_file", "snapshot-3")
    assert re.search(ADVICE, fault["detail"])
    db.execute("SELECT paimon_rollback('t', 2)")
    db.execute("INSERT INTO t VALUES (4)")
    assert rows(db) == [(1,), (2,), (4,)]
    assert one(db, "SELECT paimon_check('t')") == "[]"


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*) FROM t",
        "SELECT * FROM t WHERE k = 1",
        "SELECT * FROM t WHERE k = 1 AND k = 2 OR k > 0 ORDER BY k DESC LIMIT 1",
        "INSERT INTO t VALUES (9)",
        "UPDATE t SET k = 9",
        "DELETE FROM t",
        "BEGIN; SELECT paimon_overwrite('t')",
        "SELECT paimon_compact('t')",
        "SELECT paimon_expire('t', 1)",
        "SELECT paimon_remove_orphans('t', '0 s')",
        "SELECT paimon_create_tag('t', 'now')",
        "SELECT paimon_delete_tag('t', 'first')",
        "SELECT paimon_alter('t', 'ADD COLUMN v INT')",
        "SELECT paimon_sync('t', 'copy')",
    ],
)
def test_all_that_needs_the_present_is_refused(db, tmp_path, sql):
    path = fill(db, tmp_path / "t")
    damage(path, 3)
    before = files(path)
    db.execute("DROP TABLE t")
    open_table(db, path)
    with pytest.raises(sqlite3.DatabaseError, match=ADVICE):
        run(db, sql)
    assert files(path) == before


def test_a_stored_definition_can_be_repaired_from_a_new_connection(tmp_path):
    db = connect(tmp_path / "db")
    path = fill(db, tmp_path / "t")
    db.close()
    damage(path, 3)
    db = connect(tmp_path / "db")
    db.execute("SELECT paimon_rollback('t', 'first')")
    assert rows(db) == [(1,)]
    db.close()


def test_a_check_names_each_damaged_snapshot_and_looks_at_the_last_good_one(db, tmp_path):
    path = fill(db, tmp_path / "t")
    for number in (2, 3):
        damage(path, number)
    for file in path.glob("bucket-0/*"):
        file.unlink()
    faults = json.loads(one(db, "SELECT paimon_check('t')"))
    assert [fault["problem"] for fault in faults] == ["unreadable_file", "unreadable_file", "missing_file"]
    assert "paimon_rollback(table, 1)" in faults[1]["detail"]


def test_with_no_good_snapshot_the_table_does_not_pass_for_empty(db, tmp_path):
    path = create(db, tmp_path / "t", "k INT")
    db.execute("INSERT INTO t VALUES (1)")
    damage(path, 1)
    with pytest.raises(sqlite3.DatabaseError, match="no older one can be read"):
        rows(db)
    assert [fault["file"] for fault in json.loads(one(db, "SELECT paimon_check('t')"))] == ["snapshot-1"]


def test_travel_by_time_works_unless_the_damaged_snapshot_could_be_meant(db, tmp_path):
    path = fill(db, tmp_path / "t")
    db.execute("INSERT INTO t VALUES (4)")
    for number in (3, 4):
        damage(path, number)
    db.execute(f"CREATE VIRTUAL TABLE early USING paimon('{path}', scan.timestamp-millis=1500)")
    assert rows(db, "early") == [(1,)]
    with pytest.raises(sqlite3.DatabaseError, match="snapshot-3"):
        db.execute(f"CREATE VIRTUAL TABLE late USING paimon('{path}', scan.timestamp-millis=2500)")


def test_the_tags_can_be_listed_but_not_the_files(db, tmp_path):
    damage(fill(db, tmp_path / "t"), 3)
    assert one(db, f"SELECT tag_name FROM {open_table(db, tmp_path / 't$tags', 'tags')}") == "first"
    with pytest.raises(sqlite3.OperationalError, match=ADVICE):
        rows(db, open_table(db, tmp_path / "t$files", "listed"))
