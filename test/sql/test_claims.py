"""What xBestIndex claims must not change an answer, even where SQLite tells it too little."""

import sqlite3

import pytest

from support import EXTENSION, connect, fixture_table, native_copy, open_table, scan_stats
from support.filters import assert_same_answer
from support.writing import create, one, rows, run

ROW_VALUE = "(a, b) IN (SELECT x, y FROM k)"


@pytest.fixture
def keyed(db, tmp_path):
    create(db, tmp_path / "t", "a INT, b STRING, n INT, c STRING, PRIMARY KEY (a, b)")
    run(
        db,
        """INSERT INTO t VALUES (1, '1', 1, 'x'), (2, 'Ab', 2, 'X '), (3, '03', NULL, NULL), (4, 'ab', 4, '4.0');
        CREATE TABLE k(x INT, y INT, untyped); INSERT INTO k VALUES (1, 1, 1), (3, 3, 3), (4, 4, 4)""",
    )
    native_copy(db)


@pytest.mark.usefixtures("keyed")
@pytest.mark.parametrize("test", ["l.n != 2", "l.n IS NOT NULL", "l.b GLOB 'a*'", "l.b GLOB '?b'", "l.n NOT NULL"])
@pytest.mark.parametrize("join", ["LEFT", "FULL", "RIGHT", ""])
def test_an_on_clause_does_not_filter_the_left_table(db, join, test):
    query = f"SELECT l.a, k.x FROM {{}} l {join} JOIN k ON k.x = l.a AND {test}"
    assert_same_answer(db, query)
    assert_same_answer(db, query + " LIMIT 9")
    run(db, f"CREATE VIEW ours AS {query.format('t')}; CREATE VIEW outer_view AS SELECT * FROM ours")
    run(db, f"CREATE VIEW theirs AS {query.format('native')}")
    assert_same_answer(db, "SELECT * FROM {} LIMIT 9", (), "outer_view", "theirs")


@pytest.mark.usefixtures("keyed")
def test_the_same_operators_are_pushed_without_an_outer_join(db):
    db.execute("CREATE VIEW unused AS SELECT * FROM t LEFT JOIN k")
    assert one(db, "SELECT count(*) FROM t WHERE n != 2 AND c IS NOT NULL AND b GLOB 'a*' AND 'left' = 'left'") == 1
    assert scan_stats(db)["rows_returned"] == 1


@pytest.mark.usefixtures("keyed")
@pytest.mark.parametrize(
    "test",
    [
        "b IN (SELECT 'AB' COLLATE NOCASE)",
        "c IN (SELECT 'x' COLLATE RTRIM)",
        "b IN (VALUES ('AB' COLLATE NOCASE), ('q' COLLATE NOCASE))",
        "b IN (SELECT 'AB' COLLATE backwards)",
        "b = 'AB' COLLATE NOCASE OR b = 'q' COLLATE NOCASE",
        ROW_VALUE,
        "(b, a) IN (SELECT y, x FROM k)",
        "(a, b) IN (SELECT x, untyped FROM k)",
        "(b, c) IN (SELECT b, y FROM native, k)",
        "(a + 0, b) IN (SELECT x, y FROM k)",
        "(a, b) IN (VALUES (1, 1), (3, CAST(3 AS INT)))",
        "(a, b COLLATE NOCASE) IN (SELECT 2, 'AB')",
        "(a, b) IN (SELECT 2, 'AB' COLLATE NOCASE)",
        f"n = 2 OR {ROW_VALUE}",
        f"a IN (SELECT a FROM {{}} WHERE {ROW_VALUE}) AND (a, c) IN (SELECT x, y FROM k UNION SELECT 1, 'x')",
    ],
)
def test_in_compares_as_on_a_native_table(db, test):
    db.create_collation("backwards", lambda a, b: (a.lower() < b.lower()) - (a.lower() > b.lower()))
    for _ in range(2):
        assert_same_answer(db, f"SELECT a FROM {{}} WHERE {test}")
    db.execute(f"CREATE TEMP VIEW ours AS SELECT a FROM t WHERE {test.format('t')}")
    db.execute(f"CREATE TEMP VIEW theirs AS SELECT a FROM native WHERE {test.format('native')}")
    assert_same_answer(db, "SELECT * FROM {}", (), "ours", "theirs")


@pytest.mark.usefixtures("keyed")
@pytest.mark.parametrize("left", ["t.n + 0, t.a", "t.a, t.n + 0", "t.n, t.a"])
def test_the_last_pass_of_a_right_join_reads_the_right_column(db, left):
    query = f"SELECT t.a FROM k RIGHT JOIN {{}} t ON k.x > 9 WHERE ({left}) IN (VALUES (1, 1), (1, 2), (3, 4))"
    assert_same_answer(db, query)


@pytest.mark.usefixtures("keyed")
def test_two_tables_may_each_need_another_plan(db, tmp_path):
    open_table(db, tmp_path / "t", "u")
    query = f"SELECT (SELECT count(*) FROM t WHERE {ROW_VALUE}), (SELECT count(*) FROM u WHERE {ROW_VALUE})"
    assert db.execute(query).fetchall() == [(2, 2)]


@pytest.mark.usefixtures("keyed")
@pytest.mark.parametrize("begin", ["", "BEGIN; INSERT INTO k VALUES (0, 0, 0)"])
def test_a_delete_by_a_row_value(db, begin):
    run(db, f"{begin}; DELETE FROM t WHERE {ROW_VALUE}")
    assert [row[0] for row in rows(db)] == [2, 4]


@pytest.mark.usefixtures("keyed")
def test_a_statement_that_cannot_start_over_says_what_to_write(db):
    late = "SELECT 0 UNION ALL SELECT a FROM t WHERE {}"
    run(db, "CREATE TABLE l(v); BEGIN")
    for statement in late, "INSERT INTO l " + late:
        with pytest.raises(sqlite3.OperationalError, match=r"column 'b' of 't'.*\+\(\(a, b\) IN"):
            db.execute(statement.format(ROW_VALUE)).fetchall()
    assert db.execute(late.format(f"+({ROW_VALUE})")).fetchall() == [(0,), (1,), (3,)]


@pytest.mark.usefixtures("keyed")
@pytest.mark.parametrize(
    "rest",
    [
        "b IN ('ab', 'q') ORDER BY c COLLATE NOCASE",
        "b IN ('ab', 'q') AND c != 'collate' COLLATE NOCASE",
        "(a, b) IN (SELECT a, b FROM native WHERE c = '4.0' COLLATE NOCASE)",
    ],
)
def test_an_unrelated_collation_costs_no_pushdown(db, rest):
    assert db.execute(f"SELECT a FROM t WHERE {rest}").fetchall() == [(4,)]
    assert scan_stats(db)["rows_returned"] == 1


@pytest.mark.usefixtures("keyed")
def test_a_join_by_a_number_is_not_taken_for_a_row_value(db):
    assert_same_answer(db, "SELECT 0 UNION ALL SELECT a FROM k CROSS JOIN {} ON b = y WHERE (a, n) IN (VALUES (1, 1))")


@pytest.mark.usefixtures("keyed")
def test_nor_is_one_whose_plan_depends_on_a_parameter(db):
    query = "SELECT 0 UNION ALL SELECT a FROM k CROSS JOIN {} ON b = y WHERE ifnull(c, '') IN ('x', 'y') AND c GLOB ?"
    assert_same_answer(db, query, ["x*"])


@pytest.mark.usefixtures("keyed")
@pytest.mark.parametrize("verdict", [sqlite3.SQLITE_DENY, sqlite3.SQLITE_IGNORE])
def test_an_authorizer_that_hides_the_views_changes_no_answer(db, verdict):
    db.execute(f"CREATE VIEW found AS SELECT a FROM t WHERE {ROW_VALUE}")
    db.execute("CREATE VIEW joined AS SELECT a FROM t LEFT JOIN k ON x = a AND n != 2")
    db.set_authorizer(lambda _, table, *rest: verdict if str(table).startswith("sqlite_") else sqlite3.SQLITE_OK)
    assert (len(rows(db, "found")), len(rows(db, "joined"))) == (2, 4)


@pytest.mark.parametrize("where", ["", "WHERE id = 0", "WHERE id = 1 OR id = 2"])
def test_a_version_argument_is_used_or_refused(db, where):
    open_table(db, fixture_table("history"))
    run(db, "CREATE TABLE v(a); INSERT INTO v VALUES (2), (3)")
    query = f"SELECT a, _paimon_version, id FROM {{}} {where} ORDER BY 1, 3"
    wanted = [row for n in (2, 3) for row in db.execute(query.format(f"(SELECT {n} AS a), t({n})"))]
    assert db.execute(query.format("t(v.a), v")).fetchall() == wanted
    with pytest.raises(sqlite3.OperationalError, match="version argument of 't'"):
        db.execute(query.format("t(v.a) CROSS JOIN v")).fetchall()


@pytest.mark.parametrize("width", [9, 70])
def test_a_table_of_any_width_refuses_such_an_argument(db, tmp_path, width):
    create(db, tmp_path / "t", ", ".join(f"c{i} INT" for i in range(width)))
    run(db, "INSERT INTO t(c0) VALUES (1); UPDATE t SET c0 = 2; CREATE TABLE v AS SELECT 1 AS a")
    assert one(db, "SELECT c0 FROM v, t(v.a)") == 1
    with pytest.raises(sqlite3.OperationalError, match="version argument"):
        one(db, "SELECT c0 FROM t(v.a) CROSS JOIN v")


def test_an_archive_of_changes_is_costed_as_a_table(db, tmp_path):
    create(db, tmp_path / "t", "_snapshot_id BIGINT, _row_kind STRING, id INT PRIMARY KEY")
    run(db, "INSERT INTO t VALUES (1, '+I', 1); CREATE TABLE l(id); INSERT INTO l VALUES (1)")
    open_table(db, fixture_table("pruning_keys"), "big")
    plan = [row[3] for row in db.execute("EXPLAIN QUERY PLAN SELECT * FROM big, t WHERE t._snapshot_id > big.id")]
    assert plan[0].startswith("SCAN t ")


@pytest.mark.parametrize("encoding", ["UTF-16le", "UTF-16be"])
def test_loading_leaves_the_encoding_open(tmp_path, encoding):
    db = sqlite3.connect(tmp_path / "new.sqlite", isolation_level=None)
    db.enable_load_extension(True)
    db.load_extension(str(EXTENSION))
    db.execute(f"PRAGMA encoding = '{encoding}'")
    create(db, tmp_path / "t", "s STRING")
    run(db, "BEGIN; INSERT INTO t VALUES ('é'); COMMIT")
    assert (one(db, "PRAGMA encoding"), rows(db)) == (encoding, [("é",)])


def test_a_read_does_not_lock_the_file_while_the_watcher_is_missing(tmp_path):
    db = connect(tmp_path / "app.sqlite")
    create(db, tmp_path / "t", "n INT")
    db.execute("DROP TABLE temp.paimon_transaction")
    db.execute("BEGIN")
    assert rows(db) == []
    sqlite3.connect(tmp_path / "app.sqlite", timeout=0).execute("BEGIN IMMEDIATE")


def test_a_transaction_has_one_snapshot_although_main_is_empty_and_busy(db, tmp_path):
    assert rows(db, "main.paimon_transaction") == []
    other = connect(tmp_path / "app.sqlite")
    create(other, tmp_path / "t", "n INT")
    db.execute("ATTACH ? AS app", (str(tmp_path / "app.sqlite"),))
    open_query = db.execute("VALUES (1), (2), (3)")
    db.execute("BEGIN")
    assert rows(db) == []
    writer = connect()
    open_table(writer, tmp_path / "t")
    writer.execute("INSERT INTO t VALUES (1)")
    assert rows(db) == []
    db.execute("COMMIT")
    assert (rows(db), len(open_query.fetchall())) == ([(1,)], 3)
