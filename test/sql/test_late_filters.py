"""SQLite sorts if it would otherwise filter rows that the engine has sorted, and nobody notices the new plan."""

import ctypes
import ctypes.util

import pytest

from support import EXTENSION, connect, native_copy, open_table, scan_stats
from support.writing import create

ROWS = 60_000
SHAPES = [
    "SELECT flag, count(*), sum(iif(a > 5, b, 0)) FROM {} WHERE {} GROUP BY flag",
    "SELECT a, name FROM {} WHERE {} GROUP BY a HAVING count(*) > 0",
    "SELECT * FROM (SELECT flag, count(*) FILTER (WHERE b > 9) AS n FROM {} WHERE {} GROUP BY flag) WHERE n > 0",
]
GROUPS = "SELECT flag, count(*) FROM {} WHERE a % 100 = 0 GROUP BY flag"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    db = connect()
    path = create(db, tmp_path_factory.mktemp("late") / "t", "id BIGINT, a BIGINT, b BIGINT, flag STRING, name STRING")
    db.execute(
        f"INSERT INTO t WITH RECURSIVE c(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c LIMIT {ROWS}) "
        "SELECT n, n * 7919 % 10007, n * 31 % 97, char(65 + n % 7), 'name' || (n % 1000) FROM c"
    )
    db.close()
    return path


@pytest.fixture
def db(db, folder):
    open_table(db, folder)
    native_copy(db)
    db.execute("CREATE TABLE u(id INTEGER PRIMARY KEY, v)")
    db.execute("INSERT INTO u VALUES (1, 10), (2, 20), (3, 30)")
    return db


def sorts(db, query, parameters=()):
    """Checks the rows of a query in which {} is the table, and returns how often the engine sorted."""
    wanted = db.execute(query.replace("{}", "native"), parameters).fetchall()
    assert db.execute(query.replace("{}", "t"), parameters).fetchall() == wanted
    return scan_stats(db)["sorts"]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("where", "parameters"),
    [
        ("a % 1000 = 0", []),
        ("a < b", []),
        ("rowid % 9 = 0 OR 1 + a > 0", []),
        ("(a = 5 OR length(name) = 5)", []),
        ("a NOT IN (1, 2, 3)", []),
        ("name NOT LIKE '%1%'", []),
        ("a > ? AND a % 1000 = 0", [5]),
        ("a BETWEEN ? AND ? AND a % 1000 = 0", [5, 9000]),
        ("a IN (0, 1, 2, 1000) AND a % 1000 = 0", []),
        ("name GLOB 'name1*' AND b % 50 = 0", []),
        ("name GLOB ? AND b % 50 = 0", ["name1*"]),
        ("name < ?", [5]),
        ("EXISTS (SELECT 1 FROM u WHERE v = b + 1)", []),
    ],
)
def test_sqlite_sorts_what_it_filters(db, shape, where, parameters):
    for _ in range(3):
        assert sorts(db, shape.format("{}", where), parameters) == 0


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("where", "parameters"),
    [
        ("1", []),
        ("a > 5 AND name < 'name5'", []),
        ("a > ? AND b <= abs(?)", [5, 50]),
        ("a BETWEEN ? AND ?", [5, 9000]),
        ("a IN (1, 2) AND b IN (SELECT value FROM json_each('[1, 2, 3]'))", []),
        ("name LIKE 'name1%'", []),
        ("name LIKE ?", ["name1%"]),
    ],
)
def test_the_engine_sorts_what_it_filters(db, shape, where, parameters):
    assert sorts(db, GROUPS) == 0
    assert sorts(db, shape.format("{}", where), parameters) == 1


@pytest.mark.parametrize(
    "query",
    [
        "SELECT max(a) FROM {} WHERE a % 1000 = 0",
        "SELECT a FROM {} WHERE a % 1000 = 0 ORDER BY a DESC",
        "SELECT * FROM {} WHERE a < b ORDER BY name LIMIT 10",
        "SELECT * FROM {} WHERE a % 1000 = 0 ORDER BY flag LIMIT 10",
        "SELECT flag, count(*) FROM {} CROSS JOIN u ON u.id = a + 1 GROUP BY flag",
        "SELECT flag, count(*) FROM {} LEFT JOIN u ON u.id = a + 1 WHERE v IS NOT 10 GROUP BY flag",
        "SELECT (SELECT max(a) FROM {} WHERE a % v = 3) FROM u",
        "SELECT max(a) FROM {} WHERE a % 1000 = 0 UNION ALL SELECT max(b) FROM {} WHERE b % 7 = 0",
    ],
)
def test_top_rows_joins_and_subqueries(db, query):
    assert sorts(db, query) == 0
    assert sorts(db, "SELECT max(a) FROM {}") == 1
    assert sorts(db, "SELECT * FROM {} WHERE b > ? ORDER BY a LIMIT 3 OFFSET 2", [4]) == 1


def test_a_view_a_transaction_and_a_changed_schema(db):
    db.execute(f"CREATE TEMP VIEW v AS {GROUPS.format('t')}")
    wanted = db.execute(GROUPS.format("native")).fetchall()
    db.execute("BEGIN")
    for n in range(3):
        db.execute(f"CREATE TEMP TABLE other{n}(x)")
        assert db.execute("SELECT * FROM v").fetchall() == wanted
        assert scan_stats(db)["sorts"] == 0
    assert db.in_transaction


def test_another_cursor_is_not_disturbed(db):
    outer = db.execute("SELECT id FROM t WHERE id < 5")
    assert outer.fetchone() == (0,)
    assert sorts(db, GROUPS) == 0
    assert sorts(db, "SELECT max(a) FROM {}") == 1
    assert outer.fetchall() == [(1,), (2,), (3,), (4,)]


@pytest.mark.parametrize(
    "query",
    [
        f"SELECT 'first', 0 UNION ALL SELECT * FROM ({GROUPS})",
        "SELECT id, CASE WHEN id > 1 THEN (SELECT max(a) FROM {} WHERE a % 7 = 0) END FROM u",
    ],
)
def test_rows_are_not_repeated(db, query):
    for n in range(2):
        assert sorts(db, query) == 1
        db.execute(f"CREATE TEMP TABLE other{n}(x)")


@pytest.mark.parametrize("results", ["note(id) + {}", "iif(id > 1, {}, note(id))"])
def test_functions_are_not_called_again(db, results):
    noted = []
    db.create_function("note", 1, noted.append)
    db.execute(f"SELECT sum({results.format('(SELECT max(a) FROM t WHERE a % 7 = 0)')}) FROM u").fetchall()
    assert noted.count(1) == 1


def test_writes_are_not_undone(db):
    db.execute("PRAGMA journal_mode = OFF")
    db.execute("CREATE TABLE copied(flag, n)")
    db.execute(f"INSERT INTO copied SELECT 'first', 0 UNION ALL SELECT * FROM ({GROUPS.format('t')})")
    assert db.execute("SELECT count(*) FROM copied").fetchone() == (8,)


@pytest.mark.parametrize(("function", "engine_sorts"), [("sqlite3_prepare", 1), ("sqlite3_prepare_v2", 0)])
def test_a_legacy_statement_is_not_restarted(folder, function, engine_sorts):
    """sqlite3_step would fail instead of preparing it again."""
    row = 100
    sqlite = ctypes.CDLL(ctypes.util.find_library("sqlite3"))
    handle, statement = ctypes.c_void_p(), ctypes.c_void_p()

    def first_value(sql):
        assert getattr(sqlite, function)(handle, sql.encode(), -1, ctypes.byref(statement), None) == 0
        assert sqlite.sqlite3_step(statement) == row
        value = sqlite.sqlite3_column_int(statement, 0)
        sqlite.sqlite3_finalize(statement)
        return value

    assert sqlite.sqlite3_open(b":memory:", ctypes.byref(handle)) == 0
    sqlite.sqlite3_enable_load_extension(handle, 1)
    assert sqlite.sqlite3_load_extension(handle, str(EXTENSION).encode(), None, None) == 0
    opening = f"CREATE VIRTUAL TABLE temp.t USING paimon('{folder}')"
    assert sqlite.sqlite3_exec(handle, opening.encode(), None, None, None) == 0
    assert first_value("SELECT max(a) FROM t WHERE a % 1000 = 0") == 10_000
    assert first_value("SELECT paimon_stats() ->> 'sorts'") == engine_sorts
    sqlite.sqlite3_close(handle)
