"""Transactions: what is published when, beside readers, other writers and SQLite's own locks."""

import sqlite3
import threading
import time
import uuid

import pytest

from support import connect, open_table, scan_stats
from support.writing import SQLITE_BUSY, SQLITE_BUSY_SNAPSHOT, commits, create, files, numbered, one, rows, run

KEYED = "id INT, n INT, PRIMARY KEY (id), bucket=1"
SERIES = "WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < {})"


@pytest.fixture
def path(db, tmp_path):
    made = create(db, tmp_path / "t", KEYED)
    db.execute("INSERT INTO t VALUES (1, 0)")
    return made


@pytest.fixture
def other(path):
    """A second connection to the same table."""
    connection = connect()
    open_table(connection, path)
    yield connection
    connection.close()


def test_a_transaction_is_one_snapshot_that_only_it_sees_before(db, path, other):
    run(db, "BEGIN; INSERT INTO t VALUES (2, 0), (3, 0); UPDATE t SET n = id; DELETE FROM t WHERE n = 2")
    assert rows(db) == [(1, 1), (3, 3)]
    assert one(db, "SELECT paimon_count('t')") == 2
    assert rows(db, "t(1)") == rows(other) == [(1, 0)]
    db.execute("COMMIT")
    assert rows(other) == [(1, 1), (3, 3)]
    assert len(commits(path)) == 2


@pytest.mark.parametrize("undo", ["ROLLBACK", "ROLLBACK TO a; COMMIT", None])
def test_undoing_spilled_rows_leaves_no_files(path, undo):
    before = files(path)
    db = connect()
    open_table(db, path)
    db.execute("SELECT paimon_config('memory', '64 kb')")
    run(db, f"BEGIN; SAVEPOINT a; {SERIES.format(50_000)} INSERT INTO t SELECT i, i FROM s")
    assert one(db, "SELECT sum(n) FROM t") == 50_000 * 50_001 // 2
    run(db, undo or "")
    db.close()
    assert files(path) == before


def test_a_table_that_joins_late_leaves_the_savepoints_of_others_alone(db, path, tmp_path):
    create(db, tmp_path / "u", "x INT", "u")
    run(
        db,
        "BEGIN; INSERT INTO t VALUES (2, 0); SAVEPOINT a; INSERT INTO t VALUES (3, 0); SAVEPOINT b;"
        "INSERT INTO t VALUES (4, 0); INSERT INTO u VALUES (1); ROLLBACK TO b",
    )
    assert ([row[0] for row in rows(db)], rows(db, "u")) == ([1, 2, 3], [])
    run(db, "INSERT INTO u VALUES (2); ROLLBACK TO a; INSERT INTO u VALUES (3); COMMIT")
    assert ([row[0] for row in rows(db)], rows(db, "u")) == ([1, 2], [(3,)])


def test_names_for_one_directory_share_its_writes(db, path, tmp_path):
    (tmp_path / "link").symlink_to(path)
    open_table(db, tmp_path / "link", "linked")
    open_table(db, path, "tuned", {"file.format": "avro"})
    run(db, "BEGIN; INSERT INTO t VALUES (2, 0); UPDATE linked SET n = 5")
    assert rows(db) == rows(db, "tuned") == [(1, 5), (2, 5)]
    with pytest.raises(sqlite3.OperationalError, match="other options"):
        db.execute("DELETE FROM tuned")
    db.execute("COMMIT")
    assert len(commits(path)) == 2


def test_writes_survive_a_reconnect(db, path):
    run(
        db,
        "CREATE TABLE l(x); BEGIN; INSERT INTO t VALUES (2, 0); ALTER TABLE l ADD COLUMN y;"
        "SAVEPOINT a; CREATE TABLE m(x); DELETE FROM t; ROLLBACK TO a; UPDATE t SET n = 7; COMMIT",
    )
    assert rows(db) == [(1, 7), (2, 7)]
    assert len(commits(path)) == 2


def test_a_join_index_does_not_outlive_a_write(db, path):
    join = "SELECT count(t.id) FROM l LEFT JOIN t ON t.n = l.i"
    run(db, f"CREATE TABLE l AS {SERIES.format(200)} SELECT i FROM s; BEGIN; INSERT INTO t SELECT i, i FROM l")
    assert one(db, join) == 200
    assert scan_stats(db)["join_indexes"] == 1
    run(db, "SAVEPOINT a; DELETE FROM t WHERE id > 50")
    assert one(db, join) == 50
    db.execute("ROLLBACK TO a")
    assert one(db, join) == 200


@pytest.mark.parametrize("begin", ["SELECT 1", "BEGIN"])
def test_writing_while_a_query_is_open(db, path, begin):
    db.execute("INSERT INTO t VALUES (2, 0), (3, 0), (4, 0)")
    db.execute(begin)
    seen = []
    for (key,) in db.execute("SELECT id FROM t"):
        seen.append(key)
        db.execute("UPDATE t SET n = n + 1")
        db.execute("INSERT INTO t VALUES (?, 0)", (key + 10,))
    db.commit()
    assert seen == [1, 2, 3, 4]
    assert [row[1] for row in rows(db)] == [4, 4, 4, 4, 3, 2, 1, 0]


def test_each_firing_of_a_trigger_sees_the_one_before(db, path):
    run(
        db,
        "CREATE TABLE l(x); CREATE TRIGGER tally AFTER INSERT ON l BEGIN UPDATE t SET n = n + new.x; END;"
        "INSERT INTO l VALUES (1), (2), (3)",
    )
    assert rows(db) == [(1, 6)]
    assert len(commits(path)) == 2


def test_a_trigger_reads_and_edits_what_it_has_just_inserted(db, path):
    run(
        db,
        "CREATE TABLE l(x); CREATE TRIGGER copy AFTER INSERT ON l BEGIN INSERT INTO t VALUES (new.x, 1);"
        "INSERT OR IGNORE INTO t VALUES (new.x, 9); INSERT INTO t VALUES (-new.x, 1);"
        "UPDATE t SET n = n + 1 WHERE id = -new.x; END; INSERT INTO l VALUES (2), (3)",
    )
    assert rows(db) == [(-3, 2), (-2, 2), (1, 0), (2, 1), (3, 1)]


@pytest.mark.parametrize("begin", ["SELECT 1", "BEGIN"])
@pytest.mark.parametrize("bad", [10, 4999])
def test_a_row_that_the_engine_refuses_fails_its_own_statement(db, tmp_path, begin, bad):
    path = create(db, tmp_path / "t", "id INT, kind STRING, PRIMARY KEY (id), 'rowkind.field'=kind")
    db.execute(begin)
    with pytest.raises(sqlite3.OperationalError, match="kind"):
        db.execute(f"{SERIES.format(5000)} INSERT INTO t SELECT i, iif(i = {bad}, 'what', '+I') FROM s")
    db.execute("INSERT INTO t VALUES (0, '+I')")
    db.commit()
    assert rows(db) == [(0, "+I")]
    assert len(commits(path)) == 1


def test_drop_table_is_refused_while_writes_are_pending(db, path):
    run(db, "BEGIN; INSERT INTO t VALUES (2, 0)")
    with pytest.raises(sqlite3.OperationalError, match="locked"):
        db.execute("DROP TABLE t")
    db.execute("COMMIT")
    assert rows(db) == [(1, 0), (2, 0)]


def test_a_lost_race_is_retried(db, path, other):
    run(db, "BEGIN; INSERT INTO t VALUES (1, 1), (2, 1)")
    other.execute("INSERT INTO t VALUES (3, 2)")
    db.execute("COMMIT")
    assert rows(other) == [(1, 1), (2, 1), (3, 2)]


@pytest.mark.parametrize("layout", [KEYED, "id INT, n INT", "id INT, n INT, 'deletion-vectors.enabled'=true"])
def test_a_conflict_rolls_back_every_table(db, tmp_path, layout):
    path, first = create(db, tmp_path / "t", layout), create(db, tmp_path / "u", "x INT", "u")
    run(db, "CREATE TABLE l(x); INSERT INTO t VALUES (1, 0), (2, 0)")
    other = connect()
    open_table(other, path)
    run(db, "BEGIN; INSERT INTO l VALUES (1); INSERT INTO u VALUES (1); UPDATE t SET n = n + 1 WHERE id = 1")
    other.execute("UPDATE t SET n = n + 10 WHERE id = 1")
    with pytest.raises(sqlite3.OperationalError) as raised:
        db.execute("COMMIT")
    assert raised.value.sqlite_errorcode == SQLITE_BUSY_SNAPSHOT
    assert not db.in_transaction
    assert rows(db, "l") == []
    assert files(first) == {first / "schema" / "schema-0"}
    db.execute("UPDATE t SET n = n + 1 WHERE id = 1")
    assert rows(db) == [(1, 11), (2, 0)]


def test_an_upsert_of_rows_just_read_loses_no_update(db, path, other):
    run(db, "BEGIN; INSERT INTO t SELECT id, n + 1 FROM t")
    other.execute("INSERT INTO t VALUES (1, 10)")
    with pytest.raises(sqlite3.OperationalError) as raised:
        db.execute("COMMIT")
    assert raised.value.sqlite_errorcode == SQLITE_BUSY_SNAPSHOT
    assert rows(db) == [(1, 10)]


def test_commits_compact_by_themselves(db, path):
    for i in range(20):
        db.execute("INSERT INTO t VALUES (1, ?)", (i,))
    open_table(db, f"{path}$files", "live")
    assert "COMPACT" in {snapshot["commitKind"] for snapshot in numbered(path, "snapshot")}
    assert one(db, "SELECT count(*) FROM live") <= 5
    assert rows(db) == [(1, 19)]


def test_every_table_is_published_before_any_is_compacted(tmp_path):
    """While the snapshot of the first table's compaction is held up, others can read the database and both tables."""
    db, reader = connect(tmp_path / "local.db"), connect(tmp_path / "local.db")
    first = create(db, tmp_path / "t", f"{KEYED}, 'full-compaction.delta-commits'=1")
    create(db, tmp_path / "u", KEYED, "u")
    # A commit waits for a Java writer that has such a file for the same id.
    draft = first / "snapshot" / f".snapshot-2.{uuid.uuid4()}.tmp"
    draft.parent.mkdir()
    draft.touch()
    script = "BEGIN; INSERT INTO t VALUES (1, 1); INSERT INTO u VALUES (1, 1); COMMIT"
    writer = threading.Thread(target=run, args=(db, script))
    writer.start()
    while writer.is_alive() and not (first / "snapshot" / "snapshot-2").exists():
        time.sleep(0.001)
    reader.execute("PRAGMA busy_timeout = 0")
    assert (rows(reader), rows(reader, "u")) == ([(1, 1)], [(1, 1)])
    draft.unlink()
    writer.join()
    assert [snapshot["commitKind"] for snapshot in numbered(first, "snapshot")] == ["APPEND", "COMPACT"]


class TestALockedDatabase:
    @pytest.fixture
    def local(self, tmp_path):
        """A connection to a database file that holds `t`, and another that is reading that file."""
        db, reader = connect(tmp_path / "local.db"), connect(tmp_path / "local.db")
        path = create(db, tmp_path / "t", "x INT")
        db.execute("PRAGMA busy_timeout = 20")
        run(reader, "BEGIN; SELECT * FROM sqlite_schema")
        yield db, reader, path
        db.close()
        reader.close()

    @staticmethod
    def assert_busy(db, sql):
        with pytest.raises(sqlite3.OperationalError, match="database is locked") as raised:
            db.execute(sql)
        assert raised.value.sqlite_errorcode == SQLITE_BUSY

    def test_autocommit_publishes_nothing(self, local):
        db, reader, path = local
        self.assert_busy(db, "INSERT INTO t VALUES (1)")
        assert files(path) == {path / "schema" / "schema-0"}
        reader.execute("COMMIT")
        db.execute("INSERT INTO t VALUES (1)")
        assert rows(reader) == [(1,)]

    @pytest.mark.parametrize(("end", "kept"), [("COMMIT", [(1,), (3,)]), ("ROLLBACK", [])])
    def test_the_transaction_goes_on(self, local, end, kept):
        db, reader, path = local
        run(db, "BEGIN; INSERT INTO t VALUES (1); SAVEPOINT a; INSERT INTO t VALUES (2)")
        self.assert_busy(db, "COMMIT")
        assert commits(path) == []
        run(db, "ROLLBACK TO a; INSERT INTO t VALUES (3)")
        reader.execute("COMMIT")
        db.execute(end)
        assert rows(reader) == kept
        assert len(commits(path)) == len(kept) // 2

    def test_busy_timeout_is_waited_out(self, local):
        db, reader, _ = local
        db.execute("PRAGMA busy_timeout = 30000")
        timer = threading.Timer(0.2, reader.execute, ["COMMIT"])
        timer.start()
        db.execute("INSERT INTO t VALUES (1)")
        timer.join()
        assert rows(reader) == [(1,)]

    def test_a_reader_does_not_stop_a_write_ahead_log(self, local):
        db, reader, _ = local
        reader.execute("COMMIT")
        db.execute("PRAGMA journal_mode = WAL").fetchall()
        run(reader, "BEGIN; SELECT * FROM sqlite_schema")
        db.execute("INSERT INTO t VALUES (1)")
        assert rows(db) == [(1,)]
