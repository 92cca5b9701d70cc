"""Queries whose answer depends on a detail of SQLite that a rewrite could easily lose."""

import sqlite3

import pytest

from summaries.answers import answer, rewritten
from support import scan_stats
from support.engine import assert_declines, assert_runs
from support.extension import literal

SMALLEST = -(2**63)


@pytest.fixture
def data(db, tmp_path):
    db.executescript(f"""
        CREATE VIRTUAL TABLE t USING paimon({literal(tmp_path / "t")}, id INT, k INT, s STRING, x BIGINT, r DOUBLE);
        CREATE VIRTUAL TABLE u USING paimon({literal(tmp_path / "u")}, k INT NOT NULL, name STRING,
            PRIMARY KEY (k), bucket=1);
        INSERT INTO u VALUES (0, 'a'), (1, NULL), (2, 'c');
        WITH RECURSIVE n(i) AS (VALUES (0) UNION ALL SELECT i + 1 FROM n WHERE i < 119)
        INSERT INTO t SELECT i, i % 5, iif(i % 3, i % 4, 'oops'), iif(i % 5 = 4, {SMALLEST}, i % 2), i % 8 / 4.0 FROM n;
        CREATE VIEW v AS SELECT k, s, k + 1 AS next FROM t;
    """)
    return db


def assert_same(db, sql, parameters=()):
    """Asserts that the query succeeds, with the same answer once rewritten. Returns whether its text changed."""
    wanted = answer(db, sql, parameters)
    assert wanted.error is None
    faster = rewritten(db, sql)
    assert repr(answer(db, faster, parameters)) == repr(wanted), faster
    return faster != sql


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*) FROM (SELECT * FROM t WHERE json_valid(s)) WHERE json_extract(s, '$') > 1",
        "SELECT count(*) FROM (SELECT * FROM t WHERE k + 0 < 4) WHERE abs(x) > 0",
        "SELECT count(*) FROM t WHERE hex(k) < '34' AND abs(x) > 0",
        "SELECT id FROM t WHERE id > k AND hex(k) < '34' AND abs(x) > 0",
    ],
)
def test_an_earlier_filter_keeps_a_later_one_from_failing(data, sql):
    assert assert_same(data, sql)


@pytest.mark.parametrize("results", ["group_concat(id)", "id, count(*)"])
def test_values_that_depend_on_the_order_of_an_or(data, results):
    sql = f"SELECT {results} FROM t WHERE (id = 99 OR r = 1) AND id > r"
    data.execute("SELECT paimon_refresh()")  # With the table's statistics, two scans look cheaper than one.
    assert data.execute(f"EXPLAIN QUERY PLAN {sql}").fetchone()[3] == "MULTI-INDEX OR"
    assert_same(data, sql)


def test_values_that_depend_on_the_order_of_merged_partitions(db, tmp_path):
    db.executescript(f"""
        CREATE VIRTUAL TABLE t USING paimon({literal(tmp_path / "t")}, a INT NOT NULL, b INT NOT NULL, c INT,
            PRIMARY KEY (a, b), PARTITIONED BY (b), bucket=4);
        WITH RECURSIVE n(i) AS (VALUES (0) UNION ALL SELECT i + 1 FROM n WHERE i < 99)
        INSERT INTO t SELECT i * 7 % 53, i % 3, i % 7 FROM n;
    """)
    assert_same(db, "SELECT a, c, count(*) FROM t GROUP BY a")
    assert_same(db, "SELECT a, group_concat(b) FROM t WHERE c < a GROUP BY a")


def test_a_column_beside_a_grouped_key_is_checked(data):
    sql = "SELECT name, count(*) FROM t JOIN u ON t.k = u.k GROUP BY u.k"
    assert assert_same(data, sql)
    assert scan_stats(data)["engine_runs"] == 1
    # A table can hold a key twice, so the engine must notice a second value, even if that is NULL.
    assert_runs(data, "SELECT k, x FROM t WHERE k = 4 GROUP BY k")
    assert_declines(data, "SELECT k, s FROM t GROUP BY k")
    data.execute("INSERT INTO t (id, k) VALUES (-1, 4)")
    assert_declines(data, "SELECT k, x FROM t WHERE k = 4 GROUP BY k")


ARMS = [
    "SELECT k AS z FROM t GROUP BY 1",
    "SELECT s AS z FROM t GROUP BY 1",
    "SELECT r AS z FROM t GROUP BY 1",
    "SELECT +k AS z FROM t GROUP BY 1",
    "SELECT k + 1 AS z FROM t GROUP BY 1",
    "SELECT k + 1 AS z FROM (SELECT k FROM t UNION ALL SELECT id FROM t WHERE id < 3) GROUP BY 1",
    "SELECT s || '' AS z FROM t GROUP BY 1",
    "SELECT CASE WHEN k > 1 THEN 1 END AS z FROM t GROUP BY 1",
    "SELECT avg(k) AS z FROM t WHERE hex(s) > ''",
]


@pytest.mark.parametrize("first", ARMS)
def test_the_affinity_of_a_compound(data, first):
    for second in ARMS:
        assert_same(data, f"SELECT z, z = '1', z = 1 FROM ({first} UNION ALL {second} LIMIT 99)")


READ, CALL = sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION
HIDES = {
    "a view's column": lambda action, table, column, view: (action, table, column) == (READ, "v", "s"),
    "a view's expression": lambda action, table, column, view: (action, table, column) == (READ, "v", "next"),
    "a table outside views": lambda action, table, column, view: (action, table) == (READ, "t") and view is None,
    "a table inside views": lambda action, table, column, view: (action, table) == (READ, "t") and view in ("v", "c"),
    "a column of USING": lambda action, table, column, view: (action, column) == (READ, "k"),
    "paimon_rows": lambda action, table, column, view: (action, table) == (READ, "paimon_rows"),
    **{
        name: lambda action, _, called, view, name=name: (action, called) == (CALL, name)
        for name in ("ifnull", "count", "sum", "total", "avg", "paimon_parameters")
    },
}


@pytest.mark.parametrize("hidden", HIDES)
def test_what_an_authorizer_ignores(data, hidden):
    queries = [
        "SELECT s, max(k) FROM v WHERE k < ? GROUP BY 1",
        "SELECT next, count(*) FROM v WHERE k < ? GROUP BY 1",
        "WITH c AS (SELECT s, k FROM t) SELECT s, count(*) FROM c WHERE k < ? GROUP BY 1",
        "SELECT count(*), ? FROM t JOIN u USING (k)",
        "SELECT s, avg(k), count(*) FROM t WHERE k < ? GROUP BY hex(s)",
    ]
    assert all(assert_same(data, sql, (3,)) for sql in queries)
    data.set_authorizer(
        lambda action, first, second, _, view: (
            sqlite3.SQLITE_IGNORE if HIDES[hidden](action, first, second, view) else sqlite3.SQLITE_OK
        )
    )
    for sql in queries:
        assert_same(data, sql, (3,))
