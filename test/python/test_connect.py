"""sqlite_paimon.connect: summaries run in the engine, and all else is as with sqlite3.connect."""

import json
import os
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal

import pytest

import sqlite_paimon
import support
from support.writing import create

SUMMARY = "SELECT name, sum(price) AS total FROM t GROUP BY name"
TOTALS = [("a", 7500.0), ("é", 12500.0)]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    with closing(support.connect()) as db:
        made = create(db, tmp_path_factory.mktemp("lake") / "t", "id INT, name STRING, price DOUBLE, PRIMARY KEY (id)")
        numbers = "WITH RECURSIVE c(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c LIMIT 10000)"
        db.execute(f"INSERT INTO t {numbers} SELECT n, iif(n % 2, 'é', 'a'), n % 2 + 1.5 FROM c")
    return made


def opened(path, *arguments, **options):
    db = sqlite_paimon.connect(":memory:", *arguments, **options)
    support.open_table(db, path)
    return db


@pytest.fixture
def db(path):
    with closing(opened(path)) as connection:
        yield connection


def engine_runs(db):
    return json.loads(sqlite3.Cursor(db).execute("SELECT paimon_stats()").fetchone()[0])["engine_runs"]


def test_every_kind_of_cursor_takes_the_fast_path(db):
    class Counting(sqlite3.Cursor):
        pass

    assert isinstance(db, sqlite3.Connection)
    for runner in db, db.cursor(), db.cursor(Counting), sqlite3.Cursor(db), db.execute("VALUES (1)"):
        cursor = runner.execute(SUMMARY)
        assert cursor.fetchall() == TOTALS
        assert engine_runs(db) == 1
        assert [column[0] for column in cursor.description] == ["name", "total"]
        assert cursor.rowcount == -1


@pytest.mark.parametrize(
    ("sql", "parameters"),
    [
        ("SELECT ?, sum(price * ?) FROM t WHERE name = ? HAVING count(*) > ?", ("x", 2, "a", 1)),
        ("SELECT ?3, sum(price * ?1) FROM t WHERE name = ?2 HAVING count(*) > ?1", (2, "a", "x")),
        ("SELECT :tag, sum(price * @by) FROM t WHERE name = $name", {"name": "a", "by": 2, "tag": "x", "spare": 0}),
    ],
)
def test_parameters(db, sql, parameters):
    assert db.execute(sql, parameters).fetchall() == [("x", 15000.0)]
    assert engine_runs(db) == 1


@pytest.mark.parametrize(
    ("sql", "parameters"),
    [
        ("SELECT sum(missing) FROM t", ()),
        ("SELECT sum(price) FROM t WHERE", ()),
        ("SELECT sum(price) FROM t; SELECT 1", ()),
        ("SELECT sum(price) FROM t\0", ()),
        ("SELECT sum(price) FROM t WHERE name = '\ud800'", ()),
        (b"SELECT sum(price) FROM t", ()),
        ("SELECT sum(price * ?) FROM t", ()),
        ("SELECT sum(price * ?) FROM t", (1, 2)),
        ("SELECT sum(price * ?) FROM t", (object(),)),
        ("SELECT sum(price * :by) FROM t", {}),
        ("SELECT sum(id + 9000000000000000000) FROM t", ()),
    ],
)
def test_errors_are_those_of_plain_sql(db, path, sql, parameters):
    def failure(connection):
        with pytest.raises((sqlite3.Error, TypeError, ValueError)) as caught:
            connection.execute(sql, parameters).fetchall()
        return caught.type, str(caught.value), getattr(caught.value, "sqlite_errorcode", None)

    with closing(support.connect()) as plain:
        support.open_table(plain, path)
        assert failure(db) == failure(plain)


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16le", "UTF-16be"])
def test_row_and_text_factories(path, encoding):
    with closing(sqlite_paimon.connect(":memory:")) as db:
        db.execute(f"PRAGMA encoding = '{encoding}'")
        support.open_table(db, path)
        db.row_factory = lambda cursor, row: dict(zip([name for name, *_ in cursor.description], row, strict=True))
        db.text_factory = lambda text: text.decode().upper()
        assert db.execute("SELECT name AS ü, count(*) FROM t WHERE name = 'é' GROUP BY 1").fetchall() == [
            {"ü": "É", "count(*)": 5000}
        ]


def test_converters(path, monkeypatch):
    monkeypatch.setitem(sqlite3.converters, "MONEY", lambda text: Decimal(text.decode()))
    with closing(opened(path, 5.0, sqlite3.PARSE_DECLTYPES | sqlite3.PARSE_COLNAMES)) as db:
        assert repr(db.execute('SELECT sum(price) AS "s [money]" FROM t').fetchall()) == "[(Decimal('20000.0'),)]"
        assert engine_runs(db) == 1

        db.executescript("CREATE TABLE fees (name TEXT, fee money); INSERT INTO fees VALUES ('a', 2)")
        joined = db.execute("SELECT fee, count(*) FROM t JOIN fees ON t.name = fees.name GROUP BY 1")
        assert repr(joined.fetchall()) == "[(Decimal('2'), 5000)]"

        monkeypatch.setitem(sqlite3.converters, "REAL", sqlite3.converters["MONEY"])
        prices = db.execute("SELECT price, count(*) FROM t GROUP BY 1 LIMIT 1")
        assert repr(prices.fetchall()) == "[(Decimal('1.5'), 5000)]"


def test_transactions_and_counts(db):
    db.execute("CREATE TABLE totals (name, total)")
    assert db.execute(SUMMARY).fetchall() == TOTALS
    assert not db.in_transaction
    cursor = db.execute(f"INSERT INTO totals {SUMMARY}")
    assert (cursor.rowcount, cursor.lastrowid, db.in_transaction) == (2, 2, True)
    assert db.executemany("INSERT INTO t VALUES (?, 'a', 1)", [(-1,), (-2,)]).rowcount == 2
    assert db.execute(SUMMARY).fetchall() == [("a", 7502.0), TOTALS[1]]
    db.rollback()
    assert db.execute(SUMMARY).fetchall() == TOTALS
    assert db.execute("SELECT * FROM totals").fetchall() == []


def test_a_change_of_schema_or_functions_shows_at_once(db):
    assert db.execute(SUMMARY).fetchall() == TOTALS
    db.execute("CREATE TEMP TABLE t AS SELECT 'b' AS name, 1 AS price")
    assert db.execute(SUMMARY).fetchall() == [("b", 1)]
    db.execute("DROP TABLE temp.t")

    for column, largest in ("id", 9999), ("price", 2.5):
        db.executescript(f"DROP VIEW IF EXISTS v; CREATE TEMP VIEW v AS SELECT {column} AS x FROM t")
        assert db.execute("SELECT max(x), count(x) FROM v").fetchall() == [(largest, 10000)]
        assert engine_runs(db) == 1

    lowered = "SELECT lower(name), count(*) FROM t GROUP BY 1"
    assert db.execute(lowered).fetchall() == [("a", 5000), ("é", 5000)]
    db.create_function("lower", 1, lambda _: "mine", deterministic=True)
    assert db.execute(lowered).fetchall() == [("mine", 10000)]


def test_a_trace_shows_what_runs_and_not_the_rewriting(db):
    traced = []
    db.set_trace_callback(traced.append)
    db.execute("SELECT max(?, 2)", (1,))
    assert traced == ["SELECT max(1, 2)"]
    db.execute(SUMMARY).fetchall()
    assert sum("paimon_rows" in sql for sql in traced) == 1
    assert not any("paimon_rewrite" in sql for sql in traced)
    db.set_trace_callback(None)
    traced.clear()
    db.execute("SELECT 1")
    assert traced == []


def test_an_authorizer_sees_the_query_as_written(db):
    seen = set()

    def hide_price(action, table, column, *_):
        seen.add(table)
        return sqlite3.SQLITE_IGNORE if (action, column) == (sqlite3.SQLITE_READ, "price") else sqlite3.SQLITE_OK

    assert db.execute(SUMMARY).fetchall() == TOTALS
    db.set_authorizer(hide_price)
    assert db.execute(SUMMARY).fetchall() == [("a", None), ("é", None)]
    assert "paimon_rows" not in seen
    db.set_authorizer(None)
    assert db.execute(SUMMARY).fetchall() == TOTALS
    assert engine_runs(db) == 1


def test_a_statement_that_is_left_alone_runs_no_python(db):
    lookup = "SELECT price FROM t WHERE id = ?"
    db.execute(lookup, (0,)).fetchall()
    events = []
    sys.setprofile(lambda _frame, event, _argument: events.append(event))
    try:
        found = db.execute(lookup, (1,)).fetchall()
    finally:
        sys.setprofile(None)
    assert found == [(2.5,)]
    assert "call" not in events


@pytest.mark.parametrize("size", [0, 2, 128])
def test_cursors_on_one_text_are_independent_with_any_cache(path, size):
    with closing(opened(path, cached_statements=size)) as db:
        for sql, rows in (SUMMARY, TOTALS), ("SELECT id FROM t WHERE id < 3", [(0,), (1,), (2,)]):
            first, second = db.execute(sql), db.execute(sql)
            for number in range(5):
                db.execute(f"SELECT {number}")
            assert (first.fetchall(), second.fetchall()) == (rows, rows)


def test_a_factory_keeps_its_methods_and_sees_the_written_text(path):
    class Logging(sqlite3.Connection):
        def __init__(self, *arguments, **options):
            sqlite3.Connection.__init__(self, *arguments, **options)
            self.log = []

        def execute(self, sql, *parameters):
            self.log.append(sql)
            return super().execute(sql, *parameters)

    with closing(opened(path, factory=Logging)) as db:
        assert isinstance(db, Logging)
        assert db.execute(SUMMARY).fetchall() == TOTALS
        assert (db.log[-1], engine_runs(db)) == (SUMMARY, 1)


def test_a_factory_that_turns_on_the_modules_cache_gets_plain_sql(path):
    class Caching(sqlite3.Connection):
        def __init__(self, database, **_):
            super().__init__(database)

    with closing(opened(path, factory=Caching)) as db:
        assert db.execute(SUMMARY).fetchall() == TOTALS
        assert engine_runs(db) == 0


def test_bad_arguments():
    with pytest.raises(TypeError, match="twice"):
        sqlite_paimon.connect(":memory:", 1.0, timeout=2.0)
    with pytest.raises(TypeError, match="subclass"):
        sqlite_paimon.connect(":memory:", factory=dict)
    with pytest.raises(sqlite3.OperationalError, match="unable to open"):
        sqlite_paimon.connect("file:/no/such/folder/x?mode=ro", uri=True)


def test_a_connection_belongs_to_its_thread_by_default(db):
    with ThreadPoolExecutor(1) as pool, pytest.raises(sqlite3.ProgrammingError, match="same thread"):
        pool.submit(db.execute, SUMMARY).result()


def test_threads_that_share_a_connection_get_their_own_rows(path):
    def total(factor):
        return shared.execute(f"SELECT sum(price * {factor}) FROM t").fetchone()[0]

    with ThreadPoolExecutor(3) as pool, closing(opened(path, check_same_thread=False)) as shared:
        assert list(pool.map(total, range(60))) == [20000 * factor for factor in range(60)]


def test_closing_releases_the_database(tmp_path):
    db = sqlite_paimon.connect(tmp_path / "local.db")
    db.execute("CREATE TABLE kept (a)")
    db.execute("SELECT count(*) FROM kept").fetchall()
    db.close()
    assert str(tmp_path / "local.db") not in {os.path.realpath(file) for file in os.scandir("/proc/self/fd")}
    with pytest.raises(sqlite3.ProgrammingError, match="closed database"):
        db.execute("SELECT count(*) FROM kept")
