"""INSERT, UPDATE and DELETE: what they store, and what they refuse."""

import math
import shutil
import sqlite3

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import connect, fixture_table, open_table
from support.writing import commits, create, files, numbered, one, rows, run

KEYED = "id INT, v STRING, n INT, PRIMARY KEY (id)"
LAYOUTS = {
    "append": "",
    "append with vectors": ", 'deletion-vectors.enabled'=true",
    "dynamic": ", PRIMARY KEY (id)",
    "fixed": ", PRIMARY KEY (id), bucket=2",
    "fixed with vectors": ", PRIMARY KEY (id), bucket=2, 'deletion-vectors.enabled'=true",
}
every_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


@pytest.fixture
def path(db, tmp_path):
    """A key table of two rows, as `t`."""
    made = create(db, tmp_path / "t", KEYED)
    db.execute("INSERT INTO t VALUES (1, 'a', 10), (2, 'b', 20)")
    return made


@pytest.mark.parametrize(
    ("kind", "given", "read"),
    [
        ("INT", " 42 ", 42),
        ("INT", 42.0, 42),
        ("INT", "", None),
        ("BOOLEAN", "true", 1),
        ("DOUBLE", 3, 3.0),
        ("DECIMAL(5, 2)", "1.005", 1.01),
        ("STRING", 7, "7"),
        ("STRING", 1e20, "1.0e+20"),
        ("STRING", "", ""),
        ("STRING", "a\0b", "a\0b"),
        ("BYTES", b"", b""),
        ("DATE", " 2026-01-02 ", "2026-01-02"),
        ("TIMESTAMP(3)", "2026-01-02T03:04", "2026-01-02 03:04:00"),
        ("TIMESTAMP(3)", "2026-01-02", "2026-01-02 00:00:00"),
        ("TIMESTAMP(3) WITH LOCAL TIME ZONE", "2026-01-02 03:04:05+01:00", "2026-01-02 02:04:05"),
        ("MAP<STRING, ARRAY<INT>>", '{"a": [1, null]}', '{"a":[1,null]}'),
    ],
)
def test_accepted_values(db, tmp_path, kind, given, read):
    create(db, tmp_path / "t", f"x {kind}")
    db.execute("INSERT INTO t VALUES (?)", (given,))
    assert rows(db) == [(read,)]


@pytest.mark.parametrize("verb", ["INSERT", "INSERT OR IGNORE", "INSERT OR REPLACE"])
@pytest.mark.parametrize(
    ("kind", "good", "bad", "shown"),
    [
        ("TINYINT", "1", "300", "300"),
        ("INT", "1", "1.5", "1.5"),
        ("INT NOT NULL", "1", "NULL", "NULL"),
        ("INT", "1", "x'00'", "x'00'"),
        ("VARCHAR(2)", "'a'", "'it''s'", "'it''s'"),
        ("VARCHAR(2)", "'a'", f"'a{'é' * 99}'", f"'a{'é' * 29}...'"),
        ("STRING", "'a'", "CAST(x'61FF' AS TEXT)", "x'61FF'"),
        ("DATE", "'2026-01-02'", "'03/04/2026'", "'03/04/2026'"),
        ("ARRAY<INT>", "'[]'", "'[1'", "'[1'"),
    ],
)
def test_a_bad_value_fails_the_whole_statement(db, tmp_path, verb, kind, good, bad, shown):
    create(db, tmp_path / "t", f"id INT, x {kind}")
    db.execute("BEGIN")
    db.execute(f"INSERT INTO t VALUES (1, {good})")
    for values in [f"(2, {bad})", f"(3, {good}), (4, {bad})"]:
        with pytest.raises(sqlite3.IntegrityError) as raised:
            db.execute(f"{verb} INTO t VALUES {values}")
        start, reason = str(raised.value).split(": ", 1)
        assert start == f"column 'x' of 't' cannot take {shown}"
        assert reason
    db.execute("COMMIT")
    assert db.execute("SELECT id FROM t").fetchall() == [(1,)]


def test_insert_is_an_upsert_unless_it_ignores(db, path):
    db.execute("INSERT INTO t (id, v) VALUES (1, 'new')")
    db.execute("INSERT OR REPLACE INTO t VALUES (3, 'c', 30)")
    assert db.execute("INSERT OR IGNORE INTO t VALUES (2, 'x', 0), (4, 'd', 40), (4, 'y', 0)").rowcount == 1
    assert rows(db) == [(1, "new", None), (2, "b", 20), (3, "c", 30), (4, "d", 40)]


def test_or_fail_keeps_the_rows_before_and_or_rollback_none(db, path):
    with pytest.raises(sqlite3.IntegrityError):
        db.execute("INSERT OR FAIL INTO t VALUES (3, 'c', 30), (4, 'd', 'x'), (5, 'e', 50)")
    db.execute("BEGIN")
    db.execute("DELETE FROM t")
    with pytest.raises(sqlite3.IntegrityError):
        db.execute("INSERT OR ROLLBACK INTO t VALUES (NULL, 'd', 40)")
    assert not db.in_transaction
    assert [row[0] for row in rows(db)] == [1, 2, 3]


@pytest.mark.parametrize(("mode", "kept"), [("FAIL", [(3, "c", 30)]), ("ROLLBACK", [])])
def test_or_fail_and_or_rollback_replace_no_row(db, path, mode, kept):
    before = rows(db)
    for taken in 1, 3:
        with pytest.raises(sqlite3.IntegrityError, match="a row with this primary key exists in 't'"):
            db.execute(f"INSERT OR {mode} INTO t VALUES (3, 'c', 30), ({taken}, 'x', 0), (5, 'e', 50)")
        assert rows(db) == before + kept


def test_moving_a_key(db, path):
    with pytest.raises(sqlite3.IntegrityError):
        db.execute("UPDATE t SET id = 2 WHERE id = 1")
    assert db.execute("UPDATE OR IGNORE t SET id = 2 WHERE id = 1").rowcount == 0
    db.execute("UPDATE t SET id = 3 WHERE id = 1")
    assert rows(db) == [(2, "b", 20), (3, "a", 10)]
    db.execute("UPDATE OR REPLACE t SET id = 2 WHERE id = 3")
    assert rows(db) == [(2, "a", 10)]


@every_layout
@pytest.mark.parametrize(
    "update",
    ["UPDATE t SET n = id + 1", "UPDATE t SET n = l.n FROM l WHERE l.id = t.id", "UPDATE narrow SET n = id + 1"],
)
def test_update_keeps_the_exact_value_of_other_columns(db, tmp_path, layout, update):
    wide = "1234567890123456789012345678.0123456789"
    path = create(db, tmp_path / "t", f"id INT, n INT, d DECIMAL(38, 10), f DOUBLE, a ARRAY<FLOAT>{layout}")
    db.execute("INSERT INTO t VALUES (1, 0, ?, 'NaN', '[\"NaN\"]'), (2, 0, NULL, -0.0, NULL)", (wide,))
    open_table(db, path, "narrow", {"columns": "n, id"})
    db.execute("CREATE TABLE l AS SELECT id, id + 1 AS n FROM t UNION ALL SELECT id, id + 1 FROM t")
    before = set(path.rglob("*.parquet"))
    db.execute(update)
    open_table(db, path, "exact", {"decimals": "text"})
    assert db.execute("SELECT id, n, d FROM exact ORDER BY 1").fetchall() == [(1, 2, wide), (2, 3, None)]
    # SQL shows NaN as NULL, so ask the files.
    written = [row for file in set(path.rglob("*.parquet")) - before for row in pq.read_table(file).to_pylist()]
    assert {row["id"] for row in written} == {1, 2}
    for row in written:
        if row["id"] == 1:
            assert math.isnan(row["f"]) and math.isnan(row["a"][0])
        else:
            assert math.copysign(1, row["f"]) == -1


@every_layout
def test_a_statement_that_changes_no_row_publishes_nothing(db, tmp_path, layout):
    path = create(db, tmp_path / "t", f"id INT, n INT{layout}")
    db.execute("INSERT INTO t VALUES (1, 1)")
    before = files(path)
    run(db, "UPDATE t SET n = 0 WHERE id = 9; DELETE FROM t WHERE n = 9; INSERT INTO t SELECT 1, 1 WHERE 0")
    assert files(path) == before


def test_a_table_of_some_columns(db, path):
    open_table(db, path, "part", {"columns": "n, id"})
    db.execute("INSERT INTO part VALUES (30, 3)")
    db.execute("DELETE FROM part WHERE n = 10")
    assert rows(db) == [(2, "b", 20), (3, None, 30)]
    open_table(db, path, "keyless", {"columns": "v"})
    with pytest.raises(sqlite3.IntegrityError, match="column 'id' of 'keyless' cannot take NULL"):
        db.execute("INSERT INTO keyless VALUES ('x')")


def test_rows_can_be_restored_from_the_past(db, path):
    db.execute("UPDATE t SET n = 0")
    db.execute("UPDATE t SET n = old.n FROM t(1) AS old WHERE old.id = t.id AND (old.v = 'a' OR old.n = 99)")
    assert rows(db) == [(1, "a", 10), (2, "b", 0)]


def test_last_insert_rowid_is_left_alone(db, path):
    run(db, "CREATE TABLE l(x); INSERT INTO l(rowid) VALUES (7); INSERT INTO t VALUES (3, 'c', 30)")
    assert one(db, "SELECT last_insert_rowid()") == 7


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("INSERT INTO t (rowid, id) VALUES (5, 5)", "rowid"),
        ("INSERT INTO t (_paimon_version, id) VALUES (1, 5)", "hidden column"),
        ("UPDATE t SET rowid = rowid + 1", "rowid"),
        ("UPDATE t SET _paimon_version = 9", "hidden column"),
        ("UPDATE t SET n = 0 WHERE _paimon_version = 1", "the past is read-only"),
        ("DELETE FROM t WHERE _paimon_version = 1", "the past is read-only"),
    ],
)
def test_refused_statements(db, path, sql, reason):
    before = files(path)
    with pytest.raises(sqlite3.OperationalError, match=reason):
        db.execute(sql)
    assert files(path) == before


@pytest.mark.parametrize("in_transaction", [False, True])
@pytest.mark.parametrize(
    ("suffix", "options", "reason"),
    [
        ("", {"readonly": True}, "readonly=true"),
        ("", {"snapshot": 1}, "past"),
        ("$audit_log", {}, "system table"),
        ("$snapshots", {}, "system table"),
    ],
)
def test_tables_that_take_no_writes(db, path, in_transaction, suffix, options, reason):
    before = files(path)
    db.execute("BEGIN" if in_transaction else "SELECT 1")
    open_table(db, f"{path}{suffix}", "other", options)
    for sql in ["INSERT INTO other SELECT * FROM other", "DELETE FROM other"]:
        with pytest.raises(sqlite3.OperationalError, match=reason):
            db.execute(sql)
    db.commit()
    assert files(path) == before


def test_bare_files_take_no_writes(db, tmp_path):
    pq.write_table(pa.table({"x": [1]}), tmp_path / "a.parquet")
    open_table(db, tmp_path)
    with pytest.raises(sqlite3.OperationalError, match="files"):
        db.execute("INSERT INTO t VALUES (2)")
    assert files(tmp_path) == {tmp_path / "a.parquet"}


@pytest.mark.parametrize(("case", "reason"), [("bucket_cross_partition", "(?i)cross"), ("data_evolution", "evolution")])
def test_kinds_of_table_refused_by_name(db, tmp_path, case, reason):
    open_table(db, shutil.copytree(fixture_table(case), tmp_path / "t"))
    with pytest.raises(sqlite3.OperationalError, match=reason):
        db.execute("INSERT INTO t SELECT * FROM t")


def test_inserts_go_through_the_merge_engine(db, tmp_path):
    create(db, tmp_path / "p", f"{KEYED}, 'merge-engine'='partial-update'", "p")
    create(db, tmp_path / "a", f"{KEYED}, 'merge-engine'=aggregation, 'fields.n.aggregate-function'=sum", "a")
    create(db, tmp_path / "f", f"{KEYED}, 'merge-engine'='first-row'", "f")
    for table, merged in [("p", (1, "x", 2)), ("a", (1, "x", 3)), ("f", (1, "x", 1))]:
        db.execute(f"INSERT INTO {table} VALUES (1, 'x', 1)")
        db.execute(f"INSERT INTO {table} VALUES (1, NULL, 2)")
        assert rows(db, table) == [merged]
    for sql, engine in [
        ("DELETE FROM p", "partial-update"),
        ("UPDATE a SET n = 0", "aggregation"),
        ("UPDATE f SET n = 0", "first-row"),
    ]:
        with pytest.raises(sqlite3.OperationalError, match=engine):
            db.execute(sql)


@pytest.mark.parametrize("options", ["bucket=-2", "bucket=1, 'write-only'=true, 'deletion-vectors.enabled'=true"])
def test_rows_that_wait_unseen_stop_changes_until_a_compaction(db, tmp_path, options):
    create(db, tmp_path / "t", f"{KEYED}, {options}")
    db.execute("INSERT INTO t VALUES (1, 'a', 10)")
    assert rows(db) == []
    for sql in ["UPDATE t SET n = 0", "DELETE FROM t", "INSERT OR IGNORE INTO t VALUES (1, 'b', 0)"]:
        with pytest.raises(sqlite3.OperationalError, match="paimon_compact"):
            db.execute(sql)
    run(db, "CREATE TABLE l(x); BEGIN; INSERT INTO t SELECT * FROM t; DELETE FROM l WHERE x NOT IN (SELECT id FROM t)")
    with pytest.raises(sqlite3.OperationalError, match="paimon_compact"):
        db.execute("/* In a transaction. */ WITH s AS (SELECT 1) DELETE FROM t WHERE id IN s")
    run(db, "COMMIT; SELECT paimon_compact('t')")
    assert rows(db) == [(1, "a", 10)]
    assert db.execute("DELETE FROM t").rowcount == 1


def test_a_statement_that_cannot_be_inspected_counts_as_a_change(db, tmp_path):
    create(db, tmp_path / "t", f"{KEYED}, bucket=-2")
    db.execute("INSERT INTO t VALUES (1, 'a', 10)")
    asked = []

    def allow_one_delete(action, table, *_):
        asked.append((action, table))
        return sqlite3.SQLITE_DENY if asked.count((sqlite3.SQLITE_DELETE, "t")) > 1 else sqlite3.SQLITE_OK

    db.set_authorizer(allow_one_delete)
    with pytest.raises(sqlite3.OperationalError, match="paimon_compact"):
        db.execute("DELETE FROM t")


@pytest.mark.parametrize("options", ["bucket=1", "bucket=-2"])
def test_an_input_changelog_has_every_record(db, tmp_path, options):
    path = create(db, tmp_path / "t", f"{KEYED}, {options}, 'changelog-producer'='input'")
    run(db, "BEGIN; INSERT INTO t VALUES (2, 'a', 1), (1, 'a', 2), (2, 'a', 3)")
    assert rows(db) == [(1, "a", 2), (2, "a", 3)]
    run(db, "COMMIT; SELECT paimon_compact('t')")
    assert rows(db) == [(1, "a", 2), (2, "a", 3)]
    assert sum(snapshot.get("changelogRecordCount", 0) for snapshot in numbered(path, "snapshot")) == 3
    assert len(list(path.glob("bucket-postpone/*"))) == (options == "bucket=-2")


def test_an_overwrite_leaves_no_changelog_files(db, tmp_path):
    path = create(db, tmp_path / "t", f"{KEYED}, 'changelog-producer'='input'")
    run(db, "BEGIN; INSERT INTO t VALUES (1, 'a', 1); SELECT paimon_overwrite('t'); COMMIT")
    assert rows(db) == [(1, "a", 1)]
    assert list(path.rglob("changelog-*")) == []


def test_a_stored_trigger_writes_only_with_trust(tmp_path):
    db = connect(tmp_path / "local.db")
    path = create(db, tmp_path / "t", "x INT")
    run(db, "CREATE TABLE l(x); CREATE TRIGGER copy AFTER INSERT ON l BEGIN INSERT INTO t VALUES (new.x); END")
    with pytest.raises(sqlite3.OperationalError, match="unsafe use"):
        db.execute("INSERT INTO l VALUES (1)")
    db.execute("SELECT paimon_config('trust_schema', 1)")
    db.execute("INSERT INTO l VALUES (2), (3)")
    assert rows(db) == [(2,), (3,)]
    assert len(commits(path)) == 1


def test_threads_write_the_same_file(tmp_path):
    written = set()
    for threads in (0, 4):
        db = connect()
        db.execute("SELECT paimon_config('threads', ?)", (threads,))
        path = create(
            db, tmp_path / str(threads), "a ARRAY<ROW<x INT, y TEXT>>, n INT, s TEXT, m MAP<TEXT, INT>, r DOUBLE"
        )
        db.execute(
            """WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s LIMIT 50000)
            INSERT INTO t SELECT json_array(json_object('x', i)), nullif(i % 7, 0), i * i,
              json_object('k', i), i FROM s"""
        )
        assert one(db, "SELECT sum(a ->> '$[0].x' = r AND m ->> 'k' = r AND s + 0 = r * r) FROM t") == 50000
        written |= {file.read_bytes() for file in path.glob("bucket-0/*")}
    assert len(written) == 1
