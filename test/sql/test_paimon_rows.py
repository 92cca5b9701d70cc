"""paimon_rows gives the rows of its SELECT, and reads tables as the extension's own cursors do."""

import sqlite3

import pytest

from support import connect, open_table, scan_stats
from support.engine import assert_declines, assert_runs, rows_call, through_rows
from support.extension import literal
from support.writing import SQLITE_BUSY_SNAPSHOT, create, one

SUMMARY = "SELECT city, sum(n) FROM t GROUP BY city"
# No version of the engine computes hex().
BY_SQLITE = "SELECT city, sum(n) FROM t WHERE hex(n) != '' GROUP BY city"
TOTALS = [("Oslo", 4), ("Rome", 2)]


@pytest.fixture
def path(db, tmp_path):
    create(db, tmp_path / "t", "id INT PRIMARY KEY, city STRING, n INT, day DATE, price DECIMAL(10, 2), bucket=2")
    db.execute("INSERT INTO t VALUES (1, 'Oslo', 1, '2026-01-02', 1.5), (2, 'Rome', 2, '2026-01-03', 2)")
    db.execute("INSERT INTO t VALUES (3, 'Oslo', 3, '2026-01-01', NULL)")
    return tmp_path / "t"


def runs(db):
    stats = scan_stats(db)
    return stats["engine_runs"], stats["engine_declines"]


def test_a_pooled_column_compares_as_the_tables_own(db, path):
    call = rows_call("SELECT id, day, CAST(n AS TEXT), price, n FROM t", "i1 d16 t2 r1 v64")
    query = (
        f"SELECT i1, v1 FROM {call} WHERE i1 = '2' AND d16 = '2026-01-03T00:00' AND t2 = 2 AND r1 = '2' AND v64 != '2'"
    )
    assert db.execute(query).fetchall() == [(2, None)]
    assert runs(db) == (1, 0)
    assert scan_stats(db)["scans"] == 1
    assert scan_stats(db)["rows_read"] == 3


def test_a_decline_gives_its_reason(db, path):
    assert "hex(n)" in assert_declines(db, BY_SQLITE)
    assert "decline_reason" not in assert_runs(db, SUMMARY)


def test_the_plan_says_what_runs(db, path):
    for layout, words in ("t1 v1", "engine: "), ("partial t1 sum(v1)", "engine, partial groups: "):
        plan = db.execute(f"EXPLAIN QUERY PLAN SELECT * FROM {rows_call('SELECT city, n FROM t', layout)}").fetchone()
        assert plan[3].endswith(words + "SELECT city, n FROM t")


def test_partial_groups_come_in_the_order_of_their_first_rows(db, tmp_path):
    create(db, tmp_path / "t", "k STRING, r DOUBLE")
    db.execute("INSERT INTO t VALUES ('z', 1), ('a', NULL), ('z', 2), (NULL, 0), ('a', NULL), ('Z', 5)")
    select = "SELECT k, coalesce(r, 0), r IS NOT NULL, 1, r, r FROM t"
    call = rows_call(select, "partial t1 sum(v1) sum(v2) sum(v3) min(r1) max(r2)")
    found = db.execute(f"SELECT t1, quote(v1), v2, v3, r1, r2 FROM {call}").fetchall()
    assert found == [
        ("z", "3.0", 2, 2, 1, 2),
        ("a", "0", 0, 2, None, None),
        (None, "0.0", 1, 1, 0, 0),
        ("Z", "5.0", 1, 1, 5, 5),
    ]
    call = rows_call("SELECT coalesce(r, 0), 1 FROM t WHERE r IS NULL OR r = 0", "partial v1 sum(v2)")
    assert db.execute(f"SELECT quote(v1), v2 FROM {call}").fetchall() == [("0", 2), ("0.0", 1)]
    assert one(db, f"SELECT count(*) FROM {rows_call('SELECT 1 FROM t WHERE r > 9', 'partial sum(v1)')}") == 0
    assert runs(db) == (1, 0)


@pytest.mark.parametrize("key", ["", "PRIMARY KEY (n), bucket=2,"])
def test_more_rows_than_fit_in_memory_are_streamed(db, tmp_path, key):
    create(db, tmp_path / "t", f"n BIGINT, s STRING, {key} write-only=true")
    numbers = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 250000)"
    for part in 0, 1:
        db.execute(f"{numbers} INSERT INTO t SELECT 2 * n + {part}, nullif(n % 7, 3) FROM c")
    db.execute("SELECT paimon_config('memory', '16 mb')")
    assert_runs(db, "SELECT n, s, 1 FROM t WHERE n > 9 LIMIT 5 OFFSET 400000")
    assert_runs(db, "SELECT n * 2, s || 'x' FROM t WHERE n % 3 != 0 LIMIT 5 OFFSET 300000")
    # Only the very last row overflows, and that must be known before the first is given.
    assert_declines(db, f"SELECT n * {2**63 // 500001 + 1}, s FROM t LIMIT 5 OFFSET 499995")
    call = rows_call("SELECT n, s, 1 FROM t", "partial i1 t1 sum(v1)")
    found = db.execute(f"SELECT sum(v1), sum(i1), count(t1) FROM {call}").fetchall()
    assert runs(db) == (1, 0)
    assert found == db.execute("SELECT count(*), sum(n), count(s) FROM t").fetchall()


@pytest.mark.parametrize("risky", ["CAST(city AS INT) = 0", "date(city) IS NULL", "round(price / 4, 2) > 0"])
def test_a_partial_rewrite_leaves_to_sqlite_what_the_engine_may_decline(db, path, risky):
    query = f"SELECT hex(n), count(*) FROM t WHERE {risky} GROUP BY 1"
    found = db.execute(one(db, "SELECT paimon_rewrite(?)", query)).fetchall()
    assert runs(db) == (1, 0)
    assert found == db.execute(query).fetchall()


def test_parameters_come_from_several_packs_and_may_be_null(db, path):
    select = literal("SELECT count(*), ?3 FROM t WHERE n >= ?1 AND ?2 IS NULL")
    # After 16 constraints, SQLite tests the arguments against their hidden columns.
    tests = " AND ".join(f"v1 != {number}" for number in range(10, 30))
    call = f"paimon_rows({select}, 'v1 v2', paimon_parameters(?, NULL), paimon_parameters(?, 'spare'))"
    assert db.execute(f"SELECT v1, v2 FROM {call} WHERE {tests}", (2, "a\0b")).fetchall() == [(2, "a\0b")]
    assert runs(db) == (1, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "usage: paimon_rows"),
        ("'SELECT 1'", "usage: paimon_rows"),
        ("NULL, 'v1'", "usage: paimon_rows"),
        ("'SELECT 1', 'v65'", "no column 'v65'"),
        ("'SELECT 1', 'sum(v1)'", "no column 'sum"),
        ("'SELECT 1', 'partial sum(v1'", "no column 'sum"),
        ("'SELECT 1, 2', 'v1 v1'", "twice"),
        ("'SELECT 1, 2', 'v1'", "has 2 results, but its layout has 1"),
        ("'SELECT nothing_ FROM t', 'v1'", "no such column: nothing_"),
        ("'SELECT ?2', 'v1', paimon_parameters(1)", "has 2 parameters, but was given 1"),
        ("'SELECT ?', 'v1', 5", "as paimon_parameters"),
        ("'SELECT ?', 'v1', x'03ff000000'", "as paimon_parameters"),
        ("'SELECT ?', 'v1', x'0100'", "as paimon_parameters"),
        ("'SELECT ?', 'v1', paimon_parameters()", "usage: paimon_parameters"),
        ("'', 'v1'", "must be one SELECT"),
        ("'PRAGMA query_only = 1', 'v1'", "must be one SELECT"),
        ("'SELECT 1; SELECT 2', 'v1'", "must be one SELECT"),
        ("'WITH x AS (SELECT 1) DELETE FROM t', ''", "must be one SELECT"),
        ("'SELECT sum(9223372036854775807 - n) FROM t', 'v1'", "integer overflow"),
        ("'SELECT day FROM t', 't1'", "'day' of 't' does not have the type"),
        ("'SELECT x FROM (SELECT n AS x FROM t)', 'r1'", "'n' of 't' does not have the type"),
    ],
)
def test_a_wrong_call_fails_clearly(db, path, arguments, message):
    with pytest.raises(sqlite3.OperationalError, match=message):
        db.execute(f"SELECT * FROM paimon_rows({arguments})").fetchall()
    assert (one(db, "PRAGMA query_only"), one(db, "SELECT count(*) FROM t")) == (0, 3)


def test_a_stored_view_may_not_call_it(db):
    db.execute("CREATE VIEW stored AS SELECT v1 FROM paimon_rows('SELECT 1', 'v1')")
    with pytest.raises(sqlite3.OperationalError, match="unsafe use"):
        db.execute("SELECT * FROM stored")


def test_a_select_that_calls_itself_fails(db):
    db.execute("CREATE TABLE texts AS SELECT 'SELECT v1 FROM texts, paimon_rows(text, ''v1'')' AS text")
    with pytest.raises(sqlite3.OperationalError, match="nested too deeply"):
        db.execute("SELECT v1 FROM texts, paimon_rows(text, 'v1')").fetchall()


@pytest.mark.parametrize("select", [SUMMARY, BY_SQLITE])
@pytest.mark.parametrize(
    "query",
    [
        "SELECT sum(v1) FROM wanted CROSS JOIN {} ON t1 = name",
        "SELECT sum((SELECT v1 FROM {} WHERE t1 = name)) FROM wanted",
    ],
)
def test_an_inner_loop_runs_once(db, path, select, query):
    db.execute("CREATE TABLE wanted(name)")
    db.execute("INSERT INTO wanted VALUES ('Oslo'), ('Oslo'), ('Rome'), ('Bern'), ('Oslo')")
    for total in 14, 44:
        assert one(db, query.format(rows_call(select, "t1 v1"))) == total
        assert sum(runs(db)) == 1
        db.execute("UPDATE t SET n = n + 10 WHERE id = 1")


def test_other_arguments_give_other_rows(db, path):
    call = "paimon_rows('SELECT count(*) FROM t WHERE n > ?', 'v1', paimon_parameters(value))"
    assert db.execute(f"SELECT v1 FROM json_each('[0, 2, 2, 0]'), {call}").fetchall() == [(3,), (1,), (1,), (3,)]
    assert runs(db) == (3, 0)


@pytest.mark.parametrize("where", ["1", "hex(n) != ''"])
def test_rows_that_are_too_large_to_keep_are_read_again(db, tmp_path, where):
    create(db, tmp_path / "t", "n INT, s STRING")
    numbers = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 30000)"
    db.execute(f"{numbers} INSERT INTO t SELECT n, printf('%0100d', n) FROM c")
    db.execute("SELECT paimon_config('memory', '32 mb')")
    call = rows_call(f"SELECT n, s FROM t WHERE {where}", "i1 t1")
    assert one(db, f"SELECT sum(i1 + t1) FROM json_each('[1, 2, 3, 4]') CROSS JOIN {call}") == 4 * 30000 * 30001
    assert sum(runs(db)) == 2


def test_an_unfinished_statement_does_not_lend_its_rows_to_another(db, path):
    unfinished = db.execute(f"SELECT v1 FROM {rows_call(SUMMARY, 'v1 v2')}")
    db.execute("DELETE FROM t WHERE city = 'Rome'")
    assert through_rows(db, SUMMARY, 2) == [("Oslo", 4)]
    assert unfinished.fetchall() == [("Oslo",), ("Rome",)]


# ---- Snapshots and transactions ----


def test_a_transaction_sees_one_snapshot_and_its_own_rows(db, path):
    other = connect()
    open_table(other, path)
    db.execute("BEGIN")
    assert through_rows(db, SUMMARY, 2) == TOTALS
    other.execute("INSERT INTO t(id, city, n) VALUES (9, 'Bern', 9)")
    assert through_rows(db, SUMMARY, 2) == TOTALS
    db.execute("UPDATE t SET n = 20 WHERE id = 2")
    assert through_rows(db, SUMMARY, 2) == [("Oslo", 4), ("Rome", 20)]
    assert runs(db) == (1, 0)
    db.execute("ROLLBACK")
    assert through_rows(db, SUMMARY, 2) == [("Bern", 9), *TOTALS]


@pytest.mark.parametrize(("changed", "conflicts"), [(1, True), (500, False)])
def test_a_commit_depends_on_what_the_engine_read(db, tmp_path, changed, conflicts):
    create(db, tmp_path / "t", "p INT, n INT, PARTITIONED BY (p)")
    db.execute("INSERT INTO t VALUES (1, 1)")
    other = connect()
    open_table(other, tmp_path / "t")
    db.execute("BEGIN")
    assert through_rows(db, "SELECT sum(n) FROM t WHERE p = 1", 1) == [(1,)]
    assert runs(db) == (1, 0)
    db.execute("INSERT INTO t VALUES (2, 1)")
    other.execute("INSERT INTO t VALUES (?, 5)", [changed])
    if conflicts:
        with pytest.raises(sqlite3.OperationalError) as failure:
            db.execute("COMMIT")
        assert failure.value.sqlite_errorcode == SQLITE_BUSY_SNAPSHOT
    else:
        db.execute("COMMIT")


def test_an_earlier_version_may_lack_a_column(db, path):
    db.execute("SELECT paimon_create_tag('t', 'old', 1)")
    db.execute("SELECT paimon_alter('t', 'ADD COLUMN extra INT')")
    open_table(db, path)
    db.execute("INSERT INTO t(id, extra) VALUES (4, 4)")
    for version in 1, "old":
        assert_runs(db, "SELECT extra, count(*), sum(extra), max(extra + n) FROM t(?) GROUP BY 1", version)
        assert_runs(db, "SELECT count(*) FROM t(?) AS a JOIN t AS b USING (id) WHERE a.extra IS NULL", version)
    assert_declines(db, "SELECT count(*) FROM t(?)", None)


def test_shards_and_chosen_columns_apply(db, path):
    for shard in "0/2", "1/2":
        open_table(db, path, "part", {"shard": shard, "columns": "n AS amount, city"})
        assert_runs(db, "SELECT city, sum(amount) FROM part GROUP BY 1")
    open_table(db, f"{path}$snapshots", "history")
    assert "system table" in assert_declines(db, "SELECT count(*) FROM history")


def test_decimals_are_not_rounded_on_their_way_into_a_table(db, tmp_path):
    create(db, tmp_path / "t", "x DECIMAL(18, 10), n INT")
    db.execute("INSERT INTO t VALUES ('123456.1234567891', 1)")
    assert_runs(db, "SELECT max(x) FROM t")
    with pytest.raises(sqlite3.OperationalError, match="decimals=text"):
        db.execute(f"INSERT INTO t(x) SELECT v1 FROM {rows_call('SELECT max(x) FROM t', 'v1')}")
    db.execute(f"INSERT INTO t(n) SELECT v1 FROM {rows_call('SELECT max(n) FROM t', 'v1')}")
    assert runs(db) == (1, 0)


# ---- The host ----


@pytest.mark.parametrize(
    ("action", "name"),
    [(sqlite3.SQLITE_READ, "n"), (sqlite3.SQLITE_FUNCTION, "abs"), (sqlite3.SQLITE_FUNCTION, "like")],
)
def test_the_authorizer_is_obeyed(db, path, action, name):
    select = "SELECT sum(abs(n)) FROM t WHERE city LIKE 'o%'"

    def answering(verdict):
        return lambda asked, _, second, *rest: verdict if (asked, second) == (action, name) else sqlite3.SQLITE_OK

    db.set_authorizer(answering(sqlite3.SQLITE_IGNORE))
    assert "authorizer" in assert_declines(db, select)
    assert through_rows(db, select, 1) == [(None,)]
    assert_runs(db, "SELECT max(city) FROM t")
    db.set_authorizer(answering(sqlite3.SQLITE_DENY))
    with pytest.raises(sqlite3.DatabaseError, match=r"prohibited|not authorized"):
        through_rows(db, select, 1)


class Seven:
    def step(self, _):
        pass

    def finalize(self):
        return 7


@pytest.mark.parametrize(
    "replace",
    [
        lambda db: db.create_function("abs", -1, lambda _: 7),
        lambda db: db.create_aggregate("SUM", 1, Seven),
        lambda db: db.execute("PRAGMA case_sensitive_like = ON"),
        lambda db: db.create_collation("BINARY", lambda a, b: (a.lower() > b.lower()) - (a.lower() < b.lower())),
    ],
)
def test_what_the_host_has_replaced_is_left_to_it(db, path, replace):
    select = "SELECT sum(abs(n)) FROM t WHERE city LIKE 'o%'"
    assert through_rows(db, select, 1) == [(4,)]
    assert runs(db) == (1, 0)
    replace(db)
    assert_declines(db, select)


def test_a_utf16_database_is_left_to_sqlite(db, tmp_path):
    db.execute("PRAGMA encoding = 'UTF-16le'")
    create(db, tmp_path / "t", "s STRING")
    db.execute("INSERT INTO t VALUES ('a'), ('\u0100')")
    assert "UTF-8" in assert_declines(db, "SELECT max(s), ? FROM t", "\xe9")


def test_a_progress_handler_interrupts_the_engine(db, tmp_path):
    create(db, tmp_path / "t", "n INT")
    numbers = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 100000)"
    db.execute(f"{numbers} INSERT INTO t SELECT n FROM c")
    # The join has ten billion rows, so the test would not end without the interrupt.
    select = "SELECT sum(a.n + b.n) FROM t AS a JOIN t AS b ON a.n * 0 = b.n * 0"
    calls = []
    db.set_progress_handler(lambda: calls.append(1) or len(calls) > 20, 1000)
    with pytest.raises(sqlite3.OperationalError, match="interrupted"):
        through_rows(db, select, 1)
    db.set_progress_handler(None, 0)
    assert runs(db) == (0, 0)
