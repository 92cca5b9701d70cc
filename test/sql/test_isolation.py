"""What a commit does about the commits that others have made since its transaction began."""

import json
import shutil
import sqlite3
import threading
import time
import uuid

import pytest

from support import connect, open_table, scan_stats
from support.writing import SQLITE_BUSY_SNAPSHOT, commits, create, numbered, one, rows, run

COLUMNS = "id INT, day INT, n INT"
VECTORS = "'deletion-vectors.enabled'=true"
LAYOUTS = {
    "fixed": "PRIMARY KEY (id), bucket=2",
    "dynamic": "PRIMARY KEY (id)",
    "fixed-vectors": f"PRIMARY KEY (id), bucket=2, {VECTORS}",
    "dynamic-vectors": f"PRIMARY KEY (id), {VECTORS}",
    "append": "bucket=-1",
    "append-vectors": VECTORS,
    "append-buckets": "bucket=2, 'bucket-key'=id",
}
READS = [
    "SELECT n FROM t WHERE id = 1",
    "SELECT sum(n) FROM t",
    "SELECT count(*) FROM t",
    "SELECT paimon_count('t')",
    "SELECT id FROM t WHERE n = 100",
    "SELECT id FROM t ORDER BY id LIMIT 1",
    "SELECT n FROM wanted CROSS JOIN t USING (id)",
    "SELECT n FROM wanted CROSS JOIN t ON n = wanted.id * 100",
    "SELECT n FROM same WHERE id = 1",
]


def pair(db, tmp_path, layout):
    """Makes the table with two rows, and returns a second connection to it."""
    path = create(db, tmp_path / "t", f"{COLUMNS}, {layout}")
    open_table(db, path, "same")
    run(db, "CREATE TABLE wanted(id INT); INSERT INTO wanted VALUES (1); INSERT INTO t VALUES (1, 1, 100), (2, 2, 50)")
    other = connect()
    open_table(other, path)
    return other


def conflicts(db):
    """Commits."""
    try:
        db.execute("COMMIT")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != SQLITE_BUSY_SNAPSHOT:
            raise
        return True
    return False


@pytest.mark.parametrize("read", READS)
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_write_fails_if_what_was_read_has_changed(db, tmp_path, layout, read):
    other = pair(db, tmp_path, layout)
    run(db, f"{read}; BEGIN; {read}")
    other.execute("DELETE FROM t WHERE id = 1")
    db.execute("INSERT INTO t VALUES (3, 3, 0)")
    assert conflicts(db)
    assert rows(db) == [(2, 2, 50)]
    run(db, f"BEGIN; {read}; INSERT INTO t VALUES (3, 3, 0)")
    assert not conflicts(db)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_row_that_was_found_absent_counts_as_read(db, tmp_path, layout):
    other = pair(db, tmp_path, layout)
    run(db, "BEGIN; SELECT * FROM t WHERE id = 7; INSERT INTO t VALUES (7, 1, 1)")
    other.execute("INSERT INTO t VALUES (7, 1, 2)")
    assert conflicts(db)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_read_after_the_first_write_counts_if_another_write_follows(db, tmp_path, layout):
    other = pair(db, tmp_path, layout)
    run(db, "BEGIN; INSERT INTO t VALUES (3, 3, 0); SELECT n FROM t WHERE id = 1; INSERT INTO t VALUES (4, 4, 0)")
    other.execute("UPDATE t SET n = 0 WHERE id = 1")
    assert conflicts(db)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize(
    ("read", "change"),
    [
        ("SELECT 1", "INSERT INTO t VALUES (1, 1, 0), (3, 3, 0)"),
        ("SELECT * FROM t WHERE id = 1", "INSERT INTO t VALUES (9, 9, 0)"),
        ("SELECT * FROM t", "SELECT paimon_compact('t')"),
        ("SELECT * FROM t(1)", "INSERT INTO t VALUES (1, 1, 0)"),
    ],
    ids=["blind", "other-rows", "compaction", "the-past"],
)
def test_what_does_not_conflict(db, tmp_path, layout, read, change):
    other = pair(db, tmp_path, layout)
    other.execute("INSERT INTO t VALUES (5, 5, 0)")
    run(db, f"BEGIN; {read}; INSERT INTO t VALUES (3, 3, 33)")
    run(other, change)
    assert not conflicts(db)
    assert (3, 3, 33) in rows(other)


@pytest.mark.parametrize("store", ["MEMORY", "FILE"])
@pytest.mark.parametrize("opens_first", [True, False])
def test_reads_count_after_the_temporary_tables_were_dropped(db, tmp_path, store, opens_first):
    other = pair(db, tmp_path, LAYOUTS["fixed"])
    db = connect(tmp_path / "local.db")
    steps = [lambda: open_table(db, tmp_path / "t"), lambda: db.execute(f"PRAGMA temp_store = {store}")]
    for step in steps if opens_first else reversed(steps):
        step()
    for end in "ROLLBACK", "COMMIT", "COMMIT":
        run(db, f"BEGIN; SELECT * FROM t; {end}; BEGIN; SELECT n FROM t WHERE id = 1")
        other.execute("UPDATE t SET n = n + 1")
        db.execute("INSERT INTO t VALUES (1, 1, 0)")
        assert conflicts(db)


@pytest.mark.parametrize("ends_first", [True, False])
def test_a_query_that_is_open_at_begin_is_part_of_the_transaction(db, tmp_path, ends_first):
    other = pair(db, tmp_path, LAYOUTS["append"])
    query = db.execute("SELECT * FROM t")
    other.execute("INSERT INTO t VALUES (3, 3, 0)")
    db.execute("BEGIN")
    found = list(query) if ends_first else query
    db.execute("SELECT paimon_overwrite('t')")
    db.executemany("INSERT INTO t VALUES (?, ?, ?)", found)
    assert conflicts(db)
    assert len(rows(db)) == 3


def test_a_join_index_of_an_earlier_transaction_counts_as_a_read(db, tmp_path):
    other = pair(db, tmp_path, LAYOUTS["fixed"])
    create(db, tmp_path / "jobs", "job INT", "jobs")
    run(db, "INSERT INTO jobs VALUES (1), (2), (3); INSERT INTO wanted VALUES (2), (3), (4)")
    join = "SELECT n FROM wanted CROSS JOIN t ON day = wanted.id"
    jobs = db.execute("SELECT * FROM jobs")  # While it is open, so is the index.
    run(db, f"BEGIN; {join}; COMMIT; BEGIN; {join}")
    assert scan_stats(db)["join_indexes"] == 1
    other.execute("UPDATE t SET n = 0")
    db.execute("INSERT INTO t VALUES (1, 1, 101)")
    assert conflicts(db)
    jobs.close()


def test_a_change_to_another_partition_does_not_conflict(db, tmp_path):
    other = pair(db, tmp_path, "PRIMARY KEY (day, id), PARTITIONED BY (day), bucket=1")
    run(db, "BEGIN; INSERT INTO t SELECT id, day, n + 1 FROM t WHERE day = 1")
    other.execute("UPDATE t SET n = 0 WHERE day = 2")
    assert not conflicts(db)


@pytest.mark.parametrize("dropped", [1, 2])
def test_an_overwrite_from_itself_loses_no_row_that_came_meanwhile(db, tmp_path, dropped):
    other = pair(db, tmp_path, "bucket=-1")
    run(db, f"BEGIN; SELECT paimon_overwrite('t'); INSERT INTO t SELECT * FROM t WHERE id > {dropped}")
    other.execute("INSERT INTO t VALUES (3, 3, 0)")
    assert conflicts(db)
    assert len(rows(db)) == 3


@pytest.mark.parametrize(
    "change",
    [
        "SELECT paimon_rollback('t', 1)",
        "SELECT paimon_rollback('t', 1); INSERT INTO t VALUES (9, 9, 0)",
        "UPDATE t SET n = 0; INSERT INTO t VALUES (9, 9, 0); SELECT paimon_expire('t', 1)",
    ],
)
def test_a_history_that_cannot_be_checked_is_a_conflict(db, tmp_path, change):
    other = pair(db, tmp_path, LAYOUTS["fixed"])
    run(db, "UPDATE t SET n = 7 WHERE id = 1; BEGIN; SELECT n FROM t WHERE id = 1; INSERT INTO t VALUES (3, 3, 7)")
    run(other, change)
    assert conflicts(db)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_blind_write_outlives_the_expiry_of_its_snapshot(db, tmp_path, layout):
    other = pair(db, tmp_path, layout)
    run(db, "BEGIN; INSERT INTO t VALUES (3, 3, 0)")
    run(other, "UPDATE t SET n = 0; SELECT paimon_compact('t'); SELECT paimon_expire('t', 1)")
    run(db, "INSERT INTO t VALUES (4, 4, 0); COMMIT")
    assert rows(db) == [(1, 1, 0), (2, 2, 0), (3, 3, 0), (4, 4, 0)]
    assert one(db, "SELECT paimon_check('t')") == "[]"


def test_transactions_on_the_same_tables_publish_them_in_the_same_order(db, tmp_path):
    """The loser of a race then loses at the first table, when it has published nothing."""
    paths = [create(db, tmp_path / name, "n INT", name) for name in "ab"]
    # A commit waits for a Java writer that has such a file for the same id.
    draft = paths[0] / "snapshot" / f".snapshot-1.{uuid.uuid4()}.tmp"
    draft.parent.mkdir()
    draft.touch()
    script = "BEGIN; INSERT INTO b VALUES (1); INSERT INTO a VALUES (1); COMMIT"
    writer = threading.Thread(target=run, args=(db, script))
    writer.start()
    while writer.is_alive() and not commits(paths[0]):
        time.sleep(0.001)
    assert commits(paths[1]) == []
    draft.unlink()
    writer.join()
    assert rows(db, "b") == [(1,)]


@pytest.mark.parametrize("hint", ["1", "2", "99", "", "junk"])
def test_a_commit_fills_no_gap_among_snapshots(db, tmp_path, hint):
    path = create(db, tmp_path / "t", "id INT, 'write-only'=true")
    for i in range(1, 6):
        db.execute("INSERT INTO t VALUES (?)", (i,))
    (path / "snapshot" / "snapshot-3").unlink()
    (path / "snapshot" / "LATEST").write_text(hint)
    db = connect()
    open_table(db, path)
    db.execute("INSERT INTO t VALUES (6)")
    assert [snapshot["id"] for snapshot in numbered(path, "snapshot")] == [1, 2, 4, 5, 6]
    assert rows(db) == [(i,) for i in range(1, 7)]


def test_a_snapshot_that_java_renames_over_ours_is_reported(db, tmp_path):
    path = create(db, tmp_path / "t", "id INT")
    db.execute("INSERT INTO t VALUES (1)")
    open_table(db, shutil.copytree(path, tmp_path / "theirs"), "theirs")
    db.execute("INSERT INTO theirs VALUES (2)")
    shutil.copytree(tmp_path / "theirs", path, ignore=shutil.ignore_patterns("snapshot", "schema"), dirs_exist_ok=True)
    # Java has written its snapshot under this name, and has found the id free.
    draft, target = path / "snapshot" / f".snapshot-2.{uuid.uuid4()}.tmp", path / "snapshot" / "snapshot-2"
    draft.write_text(json.dumps(numbered(tmp_path / "theirs", "snapshot")[1] | {"commitUser": "java"}))

    def rename():
        while not target.exists():
            time.sleep(0.001)
        draft.rename(target)

    java = threading.Thread(target=rename, daemon=True)
    java.start()
    with pytest.raises(sqlite3.OperationalError, match="replaced by one of user 'java'.*is not in the table") as raised:
        db.execute("INSERT INTO t VALUES (3)")
    assert raised.value.sqlite_errorcode == SQLITE_BUSY_SNAPSHOT
    db.execute("INSERT INTO t VALUES (3)")
    assert rows(db) == [(1,), (2,), (3,)]


class TestStrictMode:
    LAYOUT = "PRIMARY KEY (day, id), PARTITIONED BY (day), bucket=1, 'write-only'=true"
    OVERWRITE = "BEGIN; SELECT paimon_overwrite('t'); INSERT INTO t VALUES (5, {}, 0); COMMIT"
    INSERT = "INSERT INTO t VALUES (6, {}, 0)"

    @pytest.mark.parametrize("key", ["commit.last-safe-snapshot", "commit.strict-mode.last-safe-snapshot"])
    @pytest.mark.parametrize(
        ("theirs", "ours", "refused"),
        [
            (OVERWRITE.format(1), INSERT.format(1), True),
            ("SELECT paimon_compact('t')", INSERT.format(1), True),
            (INSERT.format(1), OVERWRITE.format(1), True),
            (INSERT.format(1), INSERT.format(1), False),
            (OVERWRITE.format(2), INSERT.format(1), False),
        ],
    )
    def test_commits_after_the_last_safe_snapshot(self, db, tmp_path, key, theirs, ours, refused):
        run(pair(db, tmp_path, self.LAYOUT), theirs)
        open_table(db, tmp_path / "t", options={key: 1})
        before = len(commits(tmp_path / "t"))
        if refused:
            with pytest.raises(sqlite3.OperationalError, match=f"snapshot 2, which option '{key}' does not allow"):
                run(db, ours)
        else:
            run(db, ours)
        assert len(commits(tmp_path / "t")) == before + (not refused)

    @pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
    def test_only_other_connections_count(self, db, tmp_path, layout):
        other = pair(db, tmp_path, layout)
        open_table(db, tmp_path / "t", options={"commit.last-safe-snapshot": one(db, "SELECT _paimon_version FROM t")})
        for i in range(12):
            db.execute("INSERT INTO t VALUES (?, 1, 0)", (i,))
        run(db, "SELECT paimon_compact('t'); DELETE FROM t WHERE id = 3")
        run(other, self.OVERWRITE.format(1))
        with pytest.raises(sqlite3.OperationalError, match="does not allow"):
            db.execute(self.INSERT.format(1))
