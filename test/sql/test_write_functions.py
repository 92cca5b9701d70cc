"""paimon_overwrite, paimon_commit_as, paimon_alter and paimon_compact."""

import sqlite3

import pytest

from support import connect, open_table
from support.writing import SQLITE_BUSY_SNAPSHOT, commits, create, files, numbered, one, rows, run

BY_DAY = "id INT, day DATE, PARTITIONED BY (day)"
DAYS = [(1, "2026-01-01"), (2, "2026-01-02"), (3, None)]
CALLS = {
    "paimon_overwrite('{}')": "BEGIN",
    "paimon_commit_as('{}', 'me', 1)": "BEGIN",
    "paimon_alter('{}', 'ADD COLUMN x INT')": "SELECT 1",
    "paimon_compact('{}')": "SELECT 1",
}


@pytest.fixture
def path(db, tmp_path):
    made = create(db, tmp_path / "t", "id INT, v STRING, PRIMARY KEY (id), bucket=1")
    db.execute("INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    return made


def partitioned(db, tmp_path, options=""):
    create(db, tmp_path / "t", BY_DAY + options)
    run(db, "INSERT INTO t VALUES (1, '2026-01-01'), (2, '2026-01-02'), (3, NULL); BEGIN")


@pytest.mark.parametrize(("call", "begin"), CALLS.items())
def test_refusals(db, path, call, begin):
    before = files(path)
    open_table(db, path, "frozen", {"readonly": True})
    open_table(db, path, "old", {"snapshot": 1})
    db.execute(f"CREATE VIEW stored AS SELECT {call.format('t')}")
    db.execute("SELECT 1" if begin == "BEGIN" else "BEGIN")
    with pytest.raises(sqlite3.OperationalError, match="between BEGIN and COMMIT|not work in a transaction"):
        db.execute(f"SELECT {call.format('t')}")
    db.commit()
    db.execute(begin)
    for name, reason in [("frozen", "readonly=true"), ("old", "past"), ("nosuch", "no Paimon table")]:
        with pytest.raises(sqlite3.OperationalError, match=reason):
            db.execute(f"SELECT {call.format(name)}")
    with pytest.raises(sqlite3.OperationalError, match="unsafe use"):
        db.execute("SELECT * FROM stored")
    db.commit()
    assert files(path) == before


def test_overwrite_replaces_the_table(db, path):
    run(db, "BEGIN; SELECT paimon_overwrite('main.t'); INSERT INTO t VALUES (3, 'c')")
    assert rows(db) == [(3, "c")]
    db.execute("COMMIT")
    assert rows(db) == [(3, "c")]
    assert commits(path)[-1]["commitKind"] == "OVERWRITE"
    run(db, "BEGIN; SELECT paimon_overwrite('t'); COMMIT")
    assert rows(db) == []


@pytest.mark.parametrize("first", ["SELECT 1", "INSERT INTO t VALUES (2, 'b')"])
def test_overwrite_is_undone_by_rollback_to(db, path, first):
    run(db, f"BEGIN; {first}; SAVEPOINT a; SELECT paimon_overwrite('t'); ROLLBACK TO a")
    run(db, "INSERT INTO t VALUES (3, 'c'); COMMIT")
    assert rows(db) == [(1, "a"), (2, "b"), (3, "c")]


def test_overwrite_replaces_the_partitions_that_get_rows(db, tmp_path):
    partitioned(db, tmp_path)
    run(db, "SELECT paimon_overwrite('t'); INSERT INTO t VALUES (4, '2026-01-01'); COMMIT")
    assert rows(db) == [*DAYS[1:], (4, "2026-01-01")]


@pytest.mark.parametrize(
    ("partition", "kept"), [('{"day": "2026-01-01"}', DAYS[1:]), ('{"day": null}', DAYS[:2]), ("{}", [])]
)
def test_static_overwrite_empties_what_it_names(db, tmp_path, partition, kept):
    partitioned(db, tmp_path, ", 'dynamic-partition-overwrite'=false")
    db.execute("SELECT paimon_overwrite('t', ?)", (partition,))
    db.execute("COMMIT")
    assert rows(db) == kept


@pytest.mark.parametrize(("partition", "kept"), [('{"day": "2026-01-01"}', DAYS[1:]), ('{"day": null}', DAYS[:2])])
def test_overwriting_a_named_partition_with_no_rows_empties_it(db, tmp_path, partition, kept):
    partitioned(db, tmp_path)
    db.execute("SELECT paimon_overwrite('t', ?)", (partition,))
    run(db, "INSERT INTO t SELECT * FROM t WHERE id > 9; COMMIT")
    assert rows(db) == kept


@pytest.mark.parametrize("dynamic", ["true", "false"])
@pytest.mark.parametrize(
    "layout",
    [
        "bucket=-1",
        "PARTITIONED BY (day)",
        "PRIMARY KEY (day, id), bucket=2",
        "PRIMARY KEY (day, id), PARTITIONED BY (day)",
        "PRIMARY KEY (day, id), PARTITIONED BY (day), 'deletion-vectors.enabled'=true",
        "PRIMARY KEY (day, id), 'merge-engine'='first-row'",
    ],
)
def test_a_table_can_be_overwritten_from_itself(db, tmp_path, layout, dynamic):
    create(db, tmp_path / "t", f"id INT, day INT, n INT, {layout}, 'dynamic-partition-overwrite'={dynamic}")
    run(db, "INSERT INTO t VALUES (1, 1, 1), (2, 1, 2), (3, 2, 3); BEGIN; SELECT paimon_overwrite('t')")
    assert len(rows(db)) == 3
    db.execute("INSERT INTO t SELECT id, day, n * 10 FROM t WHERE id > 1")
    assert rows(db) == [(2, 1, 20), (3, 2, 30)]
    db.execute("COMMIT")
    assert rows(db) == [(2, 1, 20), (3, 2, 30)]


@pytest.mark.parametrize("savepoint", ["SELECT 1", "SAVEPOINT a"])
@pytest.mark.parametrize("source", ["t", "same"])
@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM {0} WHERE id = 1 UNION ALL SELECT * FROM {0} WHERE id > 1",
        "SELECT 0, 'first' UNION ALL SELECT * FROM {0}",
        "SELECT id, (SELECT max(v) FROM {0} WHERE id <> outside.id) FROM {0} AS outside",
    ],
)
def test_the_first_statement_of_an_overwrite_reads_the_old_rows_to_its_end(db, path, savepoint, source, query):
    open_table(db, path, "same", {"readonly": True})
    expected = rows(db, f"({query.format(source)})")
    run(db, f"BEGIN; {savepoint}; SELECT paimon_overwrite('t'); INSERT INTO t {query.format(source)}")
    db.execute(f"INSERT INTO t SELECT max(id) + 1, count(*) FROM {source}")
    db.execute("COMMIT")
    assert rows(db) == [*expected, (3, str(len(expected)))]


@pytest.mark.parametrize("hidden", ["'deletion-vectors.enabled'=true", "'merge-engine'='first-row'"])
@pytest.mark.parametrize("upgrade", ["true", "false"])
def test_no_snapshot_lacks_both_the_old_rows_and_the_new(db, tmp_path, hidden, upgrade):
    path = create(db, tmp_path / "t", f"id INT PRIMARY KEY, bucket=1, {hidden}, 'overwrite-upgrade'={upgrade}")
    run(db, "INSERT INTO t VALUES (1); BEGIN; SELECT paimon_overwrite('t'); INSERT INTO t VALUES (2); COMMIT")
    assert rows(db, f"t({commits(path)[-1]['id']})") == [(2,)]


@pytest.mark.parametrize("vectors", ["true", "false"])
def test_the_rows_of_an_overwrite_are_not_postponed(db, tmp_path, vectors):
    create(db, tmp_path / "t", f"id INT PRIMARY KEY, bucket=-2, 'deletion-vectors.enabled'={vectors}")
    run(db, "BEGIN; SELECT paimon_overwrite('t'); INSERT INTO t VALUES (1), (2); COMMIT")
    assert rows(db) == [(1,), (2,)]


def test_overwrite_takes_numbers_and_refuses_rows_outside(db, tmp_path):
    create(db, tmp_path / "t", 'id INT, "the shop" BIGINT, PARTITIONED BY ("the shop")')
    run(db, """INSERT INTO t VALUES (1, 7), (2, 8); BEGIN; SELECT paimon_overwrite('t', '{"the shop": 7}')""")
    with pytest.raises(sqlite3.OperationalError, match="partition"):
        db.execute("INSERT INTO t VALUES (3, 8)")
    run(db, "INSERT INTO t VALUES (4, 7); COMMIT")
    assert rows(db) == [(2, 8), (4, 7)]


@pytest.mark.parametrize("partition", [None, "day=1", "[]", "5", '{"day": []}', '{"id": 1}', '{"day": "soon"}'])
def test_a_bad_partition_overwrites_nothing(db, tmp_path, partition):
    partitioned(db, tmp_path, ", 'dynamic-partition-overwrite'=false")
    with pytest.raises(sqlite3.OperationalError, match="partition|day"):
        db.execute("SELECT paimon_overwrite('t', ?)", (partition,))
    db.execute("COMMIT")
    assert rows(db) == DAYS


def test_commit_as_delivers_once(db, tmp_path):
    path = create(db, tmp_path / "t", "x INT")
    for identifier, is_new in [(5, 1), (5, 0), (4, 0), (6, 1)]:
        run(db, f"BEGIN; INSERT INTO t VALUES ({identifier})")
        assert one(db, "SELECT paimon_commit_as('t', 'me', ?)", identifier) == is_new
        db.execute("COMMIT")
    assert rows(db) == [(5,), (6,)]
    assert [(commit["commitUser"], commit["commitIdentifier"]) for commit in commits(path)] == [("me", 5), ("me", 6)]
    assert len(list(path.rglob("*.parquet"))) == 2


def test_commit_as_twice_at_once_is_a_conflict(db, tmp_path):
    other = connect()
    open_table(other, create(db, tmp_path / "t", "x INT"))
    for connection in (db, other):
        run(connection, "BEGIN; SELECT paimon_commit_as('t', 'me', 1); INSERT INTO t VALUES (1)")
    other.execute("COMMIT")
    with pytest.raises(sqlite3.OperationalError) as raised:
        db.execute("COMMIT")
    assert raised.value.sqlite_errorcode == SQLITE_BUSY_SNAPSHOT
    assert rows(db) == [(1,)]


def test_a_transaction_has_one_identity_until_it_is_rolled_back(db, path):
    run(db, "BEGIN; DELETE FROM t; SAVEPOINT a; SELECT paimon_commit_as('t', 'me', 1)")
    with pytest.raises(sqlite3.OperationalError, match="already commits"):
        db.execute("SELECT paimon_commit_as('t', 'me', 2)")
    run(db, "ROLLBACK TO a; SELECT paimon_commit_as('t', 'me', 2); COMMIT")
    assert commits(path)[-1]["commitIdentifier"] == 2


@pytest.mark.parametrize("arguments", ["NULL, 1", "'', 1", "'me', NULL", "'me', -1", "'me', 1.5", f"'me', {2**63 - 1}"])
def test_commit_as_checks_its_arguments(db, path, arguments):
    db.execute("BEGIN")
    with pytest.raises(sqlite3.OperationalError, match="paimon_commit_as takes"):
        db.execute(f"SELECT paimon_commit_as('t', {arguments})")


def test_commit_as_does_not_guess_after_expiry(db, path):
    db.execute("DELETE FROM t WHERE id = 1")
    (path / "snapshot" / "snapshot-1").unlink()
    db.execute("BEGIN")
    with pytest.raises(sqlite3.OperationalError, match="expired"):
        db.execute("SELECT paimon_commit_as('t', 'me', 1)")


def test_alter_shows_the_new_columns_at_once(db, path):
    other = connect()
    open_table(other, path)
    db.execute("SELECT paimon_alter('t', 'ADD COLUMN note STRING')")
    db.execute("UPDATE t SET note = 'x' WHERE id = 1")
    other.execute("UPDATE t SET v = 'z'")  # It does not know of the column, and must keep it.
    assert rows(db) == [(1, "z", "x"), (2, "z", None)]
    with pytest.raises(sqlite3.OperationalError, match="'id'"):
        db.execute("SELECT paimon_alter('t', 'DROP COLUMN id')")
    assert len(numbered(path, "schema")) == 2


def test_compact_returns_its_snapshot(db, path):
    db.execute("DELETE FROM t WHERE id = 1")
    assert one(db, "SELECT paimon_compact('t')") == 3
    assert one(db, "SELECT paimon_compact('t')") == 0
    assert numbered(path, "snapshot")[-1]["totalRecordCount"] == 1
    assert rows(db) == [(2, "b")]
