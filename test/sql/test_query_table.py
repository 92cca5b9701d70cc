"""A paimon_query table is a live, read-only view of any SELECT."""

import itertools
import sqlite3

import pytest

from support import connect, scan_stats
from support.extension import literal

TOTALS = "SELECT city, sum(amount) AS total FROM sales GROUP BY 1"


def make_sales(db, folder):
    db.executescript(f"""
        CREATE VIRTUAL TABLE sales USING paimon({literal(folder / "sales")}, city STRING, amount INT, day DATE);
        INSERT INTO sales VALUES ('Oslo', 1, '2026-01-01'), ('Rome', 2, '2026-01-02'), ('Oslo', 4, '2026-01-02');
    """)


@pytest.fixture
def shop(db, tmp_path):
    make_sales(db, tmp_path)
    return db


def create(db, sql, name="report"):
    db.execute(f"CREATE VIRTUAL TABLE {name} USING paimon_query({literal(sql)})")


def rows(db, sql="SELECT * FROM report"):
    return db.execute(sql).fetchall()


def test_it_follows_the_table(shop):
    create(shop, TOTALS + "; -- by city")
    assert rows(shop) == [("Oslo", 5), ("Rome", 2)]
    assert scan_stats(shop)["engine_runs"] == 1
    shop.execute("BEGIN")
    shop.execute("INSERT INTO sales VALUES ('Lima', 8, NULL)")
    assert rows(shop, "SELECT city FROM report WHERE total > 2") == [("Lima",), ("Oslo",)]
    shop.execute("ROLLBACK")
    assert rows(shop, "SELECT count(*) FROM report") == [(2,)]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT day, city, count(*), CAST(min(amount) AS TEXT) AS low FROM sales GROUP BY 1, 2",
        "SELECT word, number, word || '', number COLLATE RTRIM n FROM (words JOIN sales ON 1) -- not understood",
        "SELECT city, city, amount FROM sales",
        "VALUES (1, 'a'), (2.5, x'00')",
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT n FROM r",
    ],
)
def test_its_columns_are_those_of_a_view(shop, sql):
    shop.executescript(
        "CREATE TABLE words(word VARCHAR(9) COLLATE NOCASE, number INT); INSERT INTO words VALUES ('A', 1)"
    )
    create(shop, sql)
    shop.execute(f"CREATE VIEW plain AS {sql}")
    names = [column[0] for column in shop.execute("SELECT * FROM plain").description]
    assert [column[0] for column in shop.execute("SELECT * FROM report").description] == names
    for name in names:
        tests = f""""{name}", "{name}" = 'a', "{name}" = '1', "{name}" = 1, "{name}" = '2026-01-02T00:00Z'"""
        assert rows(shop, f"SELECT {tests} FROM report") == rows(shop, f"SELECT {tests} FROM plain")


def test_declared_types(shop):
    shop.execute("CREATE TABLE words(word VARCHAR(9), odd hidden)")
    create(shop, "SELECT word, odd, amount, count(*) FROM words, sales")
    assert rows(shop, "SELECT type FROM pragma_table_info('report')") == [
        ("VARCHAR(9)",),
        ("NUMERIC",),
        ("INTEGER",),
        ("",),
    ]


@pytest.mark.parametrize(
    ("sql", "line"),
    [
        (TOTALS, "engine: aggregate of sales"),
        ("SELECT group_concat(city) FROM sales", "as written: "),
    ],
)
def test_its_plan_says_what_the_engine_does(shop, sql, line):
    create(shop, sql)
    assert line in rows(shop, "EXPLAIN QUERY PLAN SELECT * FROM report")[0][3]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("", "usage"),
        ("SELECT 1", "usage"),
        ("'SELECT 1', 'SELECT 2'", "usage"),
        ("'SELECT 1; SELECT 2'", "one SELECT"),
        ("'PRAGMA query_only = 1'", "one SELECT"),
        ("'WITH n AS (SELECT 1) DELETE FROM sales'", "one SELECT"),
        ("'SELECT ?'", "parameters are not allowed"),
        ("'SELECT * FROM nowhere'", "no such table: nowhere"),
        ("'SELECT * FROM report'", "recursively"),
        ("'SELECT \"PAIMON_compact\" /**/ (''sales'')'", "unsafe use of paimon_compact"),
        ("'SELECT v1 FROM paimon_rows(''SELECT 1'', ''v1'')'", "unsafe use of paimon_rows"),
    ],
)
def test_bad_arguments(shop, argument, message):
    with pytest.raises(sqlite3.OperationalError, match=message):
        shop.execute(f"CREATE VIRTUAL TABLE report USING paimon_query({argument})")
    assert rows(shop, "PRAGMA query_only") == [(0,)]


def test_an_untrusted_schema_calls_only_innocuous_functions(shop):
    shop.create_function("shout", 1, str.upper)
    create(shop, "SELECT max(shout(city)) FROM sales")
    create(shop, "SELECT max(shout(city)) FROM sales", "temp.own")
    create(shop, "SELECT max(upper(city)), count(*), min(date(day)) FROM sales", "harmless")
    assert rows(shop) == [("ROME",)]
    shop.execute("PRAGMA trusted_schema = OFF")
    with pytest.raises(sqlite3.OperationalError, match="unsafe use of shout"):
        rows(shop)
    assert rows(shop, "SELECT * FROM own, harmless") == [("ROME", "ROME", 3, "2026-01-01")]


@pytest.mark.parametrize(
    ("name", "count", "call"),
    [(name, 2, f"'{{}}' {name} '$'") for name in ("like", "glob", "regexp", "match", "->", "->>")]
    + [(name, 0, name) for name in ("current_date", "current_time", "current_timestamp")],
)
def test_an_operator_is_a_call_too(db, name, count, call):
    db.create_function(name, count, lambda *_: 7)
    create(db, f"SELECT {call}")
    assert rows(db) == [(7,)]
    db.execute("PRAGMA trusted_schema = OFF")
    with pytest.raises(sqlite3.OperationalError, match=f"unsafe use of {name}"):
        rows(db)


@pytest.mark.parametrize("source", ["pragma_database_list", "main.'PRAGMA_database_list'", "([pragma_database_list])"])
def test_a_table_valued_function_must_be_safe(db, source):
    create(db, f"SELECT count(*) > 0 FROM {source}")
    create(db, f"SELECT count(*) > 0 FROM {source}", "temp.own")
    create(db, "SELECT value AS paimon, 'paimon_query' FROM json_each('[5]') WHERE paimon > 0", "harmless")
    assert rows(db) == [(1,)]
    db.execute("PRAGMA trusted_schema = OFF")
    with pytest.raises(sqlite3.OperationalError, match=r"(?i)unsafe use of pragma_database_list"):
        rows(db)
    assert rows(db, "SELECT * FROM own, harmless") == [(1, 5, "paimon_query")]
    db.execute("SELECT paimon_config('trust_schema', true)")
    assert rows(db) == [(1,)]


@pytest.mark.parametrize("source", ["report", "paimon_rows('SELECT n FROM other.locked', 'v1')"])
def test_a_locked_database_is_reported_as_busy(db, tmp_path, source):
    db.executescript(f"ATTACH {literal(tmp_path / 'other.db')} AS other; CREATE TABLE other.locked(n)")
    db.execute("PRAGMA busy_timeout = 0")
    create(db, "SELECT n FROM other.locked")
    holder = sqlite3.connect(tmp_path / "other.db", isolation_level=None)
    holder.execute("BEGIN EXCLUSIVE")
    with pytest.raises(sqlite3.OperationalError, match="locked") as failure:
        rows(db, f"SELECT count(*) FROM {source}")
    assert failure.value.sqlite_errorname == "SQLITE_BUSY"
    holder.close()
    assert rows(db, f"SELECT count(*) FROM {source}") == [(0,)]


def test_an_edit_may_not_depend_on_a_read_that_misses_hidden_rows(db, tmp_path):
    db.executescript(f"""
        CREATE VIRTUAL TABLE t USING paimon({literal(tmp_path / "t")}, k INT NOT NULL, n INT, PRIMARY KEY (k),
            bucket=-2);
        INSERT INTO t VALUES (1, 1), (2, 2);
    """)
    create(db, "SELECT max(n) FROM t")
    assert rows(db) == [(None,)]
    assert scan_stats(db)["engine_runs"] == 1
    # With no key to look up, the DELETE's own cursor reads nothing.
    edit = "DELETE FROM t WHERE k = (SELECT * FROM report)"
    with pytest.raises(sqlite3.OperationalError, match="hidden until a compaction"):
        db.execute(edit)
    db.execute("SELECT paimon_compact('t')")
    db.execute(edit)
    db.execute("SELECT paimon_compact('t')")
    assert rows(db, "SELECT k FROM t") == [(1,)]


def test_a_row_value_in_is_planned_again_within_it(shop):
    sql = "SELECT amount FROM sales WHERE (city, amount) IN (SELECT 'oslo' COLLATE NOCASE, '4')"
    create(shop, sql)
    assert rows(shop) == rows(shop, sql) == [(4,)]


def test_it_is_read_only(shop):
    create(shop, TOTALS)
    with pytest.raises(sqlite3.OperationalError, match="may not be modified"):
        shop.execute("DELETE FROM report")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT total FROM places LEFT JOIN report USING (city)",
        "SELECT (SELECT total FROM report WHERE report.city = places.city) FROM places",
    ],
)
def test_an_inner_loop_runs_it_once(shop, sql):
    shop.executescript("CREATE TABLE places(city); INSERT INTO places VALUES ('Oslo'), ('Lima'), ('Rome'), ('Oslo')")
    create(shop, TOTALS)
    assert rows(shop, sql) == [(5,), (None,), (2,), (5,)]
    assert scan_stats(shop)["engine_runs"] == 1


def test_one_may_read_another(shop):
    create(shop, TOTALS)
    create(shop, "SELECT count(*), max(a.total + b.total) FROM report a, report b", "top")
    assert rows(shop, "SELECT * FROM top") == [(4, 10)]


def test_it_is_not_taken_for_the_table_that_it_hides(shop):
    create(shop, "SELECT city FROM main.sales WHERE amount < 2 * amount - 1", "temp.sales")
    faster = rows(shop, "SELECT paimon_rewrite('SELECT count(*) FROM sales')")[0][0]
    assert rows(shop, faster) == [(2,)]


def test_it_may_come_to_read_itself(db):
    db.execute("CREATE TABLE base(x)")
    create(db, "SELECT x FROM base")
    assert rows(db) == []
    db.execute("CREATE TEMP VIEW base AS SELECT a.x FROM report a, report b")
    with pytest.raises(sqlite3.OperationalError, match=r"reads itself|recursively|circular"):
        rows(db)
    db.execute("DROP TABLE report")


def test_schema_changes(shop):
    create(shop, TOTALS)
    assert len(rows(shop)) == 2
    shop.executescript("CREATE TEMP TABLE sales(city TEXT, amount); INSERT INTO sales VALUES ('Bern', 3)")
    assert rows(shop) == [("Bern", 3)]
    shop.executescript("DROP TABLE temp.sales; CREATE TEMP TABLE sales(city INT, amount)")
    with pytest.raises(sqlite3.OperationalError, match=r"columns of 'report' have changed.*paimon_refresh"):
        rows(shop)
    shop.execute("SELECT paimon_refresh()")
    assert rows(shop) == []


def test_in_a_database_file(tmp_path):
    first = connect(tmp_path / "shop.sqlite")
    make_sales(first, tmp_path)
    create(first, TOTALS)
    first.execute("CREATE VIEW stored AS SELECT * FROM report")
    first.close()

    second = connect(tmp_path / "shop.sqlite")
    assert rows(second) == [("Oslo", 5), ("Rome", 2)]
    with pytest.raises(sqlite3.OperationalError, match="unsafe use of virtual table"):
        rows(second, "SELECT * FROM stored")
    second.execute("DROP TABLE sales")
    second.close()

    third = connect(tmp_path / "shop.sqlite")
    with pytest.raises(sqlite3.OperationalError, match="cannot open 'report': no such table: sales"):
        rows(third)
    assert rows(third, "PRAGMA integrity_check") == [("ok",)]
    third.execute("DROP TABLE report")
    third.close()


def test_a_statement_that_is_run_again_rewrites_only_after_a_change(shop):
    shop.execute("ATTACH ':memory:' AS other")
    shop.execute("CREATE VIEW other.chosen AS SELECT 'Oslo' AS city")
    create(shop, "SELECT sum(amount) FROM sales WHERE city IN (SELECT city FROM chosen)", "temp.report")
    traced = []
    shop.set_trace_callback(traced.append)
    assert rows(shop) == [(5,)]
    traced.clear()
    assert rows(shop) == [(5,)]
    assert not any("EXPLAIN" in sql for sql in traced)
    shop.execute("DROP VIEW other.chosen")
    shop.execute("CREATE VIEW other.chosen AS SELECT 'Rome' AS city")
    assert rows(shop) == [(2,)]


DAILY = "SELECT day, city, amount, count(*) AS n FROM sales GROUP BY 1, 2, 3"


@pytest.fixture
def daily(shop):
    shop.executescript("""
        INSERT INTO sales VALUES ('05', 7, '2026-02-01'), ('5', 8, '2026-02-02'), ('it''s', -9, '2026-02-02');
        INSERT INTO sales VALUES (NULL, NULL, NULL), ('oslo', 20, '2026-03-01');
        CREATE TABLE picks(number INT, word TEXT COLLATE NOCASE);
        INSERT INTO picks VALUES (5, 'OSLO'), (7, 'Rome'), (1, '5');
    """)
    return shop


@pytest.mark.parametrize("condition", ["day = '2026-03-01'", "day > '2026-02-15'", "amount >= 20", "city = 'oslo'"])
def test_a_filter_on_a_key_of_its_groups_prunes_files(daily, condition):
    create(daily, DAILY)
    assert "; for column" in rows(daily, f"EXPLAIN QUERY PLAN SELECT * FROM report WHERE {condition}")[0][3]
    assert rows(daily, f"SELECT * FROM report WHERE {condition}") == [("2026-03-01", "oslo", 20, 1)]
    assert scan_stats(daily)["engine_runs"] == 1
    assert scan_stats(daily)["files_skipped"] == 2
    column, operator, value = condition.split()
    daily.execute(f"SELECT * FROM report WHERE {column} {operator} ?", rows(daily, f"SELECT {value}")[0]).fetchall()
    assert scan_stats(daily)["files_skipped"] == 2


@pytest.mark.parametrize("ending", ["", " ORDER BY 3 DESC -- last", " ORDER BY 2 LIMIT 4"])
def test_filters_change_neither_rows_nor_rowids(daily, ending):
    create(daily, DAILY + ending)
    daily.execute("CREATE TABLE copy(day TEXT COLLATE paimon_time, city TEXT, amount INT, n)")
    daily.execute("INSERT INTO copy SELECT * FROM report")
    queries = [
        "SELECT * FROM picks p RIGHT JOIN {} r ON r.day = '2026-02-02' AND number = 5 ORDER BY r.amount",
        "SELECT * FROM picks p LEFT JOIN {} r ON r.city = p.number ORDER BY 1, r.amount",
        "SELECT (SELECT sum(amount) FROM {} r WHERE r.city = p.number) FROM picks p",
        "SELECT (SELECT sum(amount) FROM {} r WHERE p.word = r.city) FROM picks p",
        "SELECT (SELECT sum(amount) FROM {} r WHERE r.amount >= p.number) FROM picks p",
        "SELECT * FROM {} WHERE city IN ('Rome', 'Oslo') OR amount = 8",
        "SELECT * FROM {} WHERE city = 'OSLO' COLLATE NOCASE AND day < '2026-01-02T00:00Z' COLLATE BINARY",
    ]
    for query in queries:
        assert rows(daily, query.format("report")) == rows(daily, query.format("copy")), query
    for column, operator, results in itertools.product(["day", "city", "amount"], ["=", ">"], ["*", "city, rowid, n"]):
        for value in "2026-02-02T00:00Z", "2026", "it's", "Oslo", "Oslo\0", 5, "7", -9, 1.5, None, b"5":
            query = f"SELECT {results} FROM {{}} WHERE {column} {operator} ? AND amount < 99"
            found, wanted = (daily.execute(query.format(name), [value]).fetchall() for name in ("report", "copy"))
            assert found == wanted, (query, value)


@pytest.fixture
def codes(db, tmp_path):
    """A paimon_query table, the view that it must agree with, and an ordinary table of values of every type."""
    sql = "SELECT s, i, day, count(*) AS n, sum(i) / 3.0 AS third, max(s) AS top FROM t GROUP BY 1, 2, 3"
    db.executescript(f"""
        CREATE VIRTUAL TABLE t USING paimon({literal(tmp_path / "t")}, s STRING, i INT, day DATE);
        INSERT INTO t VALUES ('5', 1, '2026-01-01'), ('05', 1, '2026-01-02'), ('a', 1, '2026-01-01'), ('A', 5, NULL),
            ('A', 1, '2026-01-01'), (NULL, NULL, NULL), ('0.333333333333333', 2, '2026-01-03'), ('5.0', 15, NULL);
        CREATE TEMP VIEW plain AS {sql};
        CREATE TABLE o(number NUMERIC, word TEXT, anything);
        INSERT INTO o SELECT column1, column1, column1 FROM (VALUES (1), (5), (NULL), ('a'), ('05'), (5.0), (1 / 3.0),
            ('2026-01-01'), ('2026-01-02 00:00'), (x'61'), (1), (2));
    """)
    create(db, sql)
    return db


def assert_like_the_view(db, sql):
    assert sorted(rows(db, sql.format("report")), key=repr) == sorted(rows(db, sql.format("plain")), key=repr), sql


@pytest.mark.parametrize("column", ["s", "i", "day", "n", "third", "top"])
def test_an_inner_loop_finds_the_rows_of_a_view(codes, column):
    # Against a TEXT column, SQLite turns the numbers that a view computes into text, but not those of a table.
    values = ["o.number", "o.anything", "+o.number", "+o.word" if column in ("n", "third") else "o.word"]
    for value, collation in itertools.product(values, ["", "COLLATE NOCASE", "COLLATE BINARY", "COLLATE paimon_time"]):
        match = f"r.{column} = {value} {collation}"
        assert_like_the_view(codes, f"SELECT o.rowid, r.* FROM o LEFT JOIN {{}} AS r ON {match}")
        assert_like_the_view(codes, f"SELECT (SELECT count(*) FROM {{}} AS r WHERE {match} AND r.i = 1) FROM o")
    assert_like_the_view(codes, f"SELECT * FROM {{0}} AS a JOIN {{0}} AS b ON a.{column} = b.{column} AND a.i = b.i")


def test_an_inner_loop_keeps_the_rowids(codes):
    wanted = rows(codes, "SELECT o.rowid, r.rowid FROM o CROSS JOIN report AS r ON +r.i = 1 AND +r.n = o.number")
    assert wanted
    assert rows(codes, "SELECT o.rowid, r.rowid FROM o CROSS JOIN report AS r ON r.n = o.number AND +r.i = 1") == wanted
    assert rows(codes, "SELECT o.rowid, r.rowid FROM o CROSS JOIN report AS r ON r.n = o.number AND r.i = 1") == wanted


@pytest.mark.parametrize(
    "condition",
    [
        "(s, i) IN (SELECT number, 1 FROM o)",
        "(s, i) IN (SELECT word COLLATE NOCASE, 1 FROM o)",
        "(day, n) IN (SELECT word COLLATE BINARY, 1 FROM o)",
        "(top, i + 0) IN (SELECT number, 1 FROM o)",
    ],
)
def test_a_row_value_in_finds_the_rows_of_a_view(codes, condition):
    for _ in range(2):
        assert_like_the_view(codes, f"SELECT * FROM {{}} WHERE {condition}")


@pytest.mark.parametrize(
    "joined", ["o LEFT JOIN report AS r ON r.k = o.k", "report AS o JOIN report AS r ON r.top = o.k"]
)
def test_an_inner_loop_does_not_read_every_row_again(db, tmp_path, joined):
    db.executescript(f"""
        CREATE TABLE o AS WITH n(k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM n LIMIT 2000) SELECT k FROM n;
        CREATE VIRTUAL TABLE t USING paimon({literal(tmp_path / "t")}, k INT);
        INSERT INTO t SELECT k FROM o;
    """)
    create(db, "SELECT k, max(k) AS top FROM t GROUP BY 1")
    thousands_of_steps = []
    db.set_progress_handler(lambda: thousands_of_steps.append(1), 1000)
    assert rows(db, f"SELECT count(r.top) FROM {joined}") == [(2000,)]
    assert len(thousands_of_steps) < 500


@pytest.mark.parametrize("values", ["number", "word COLLATE NOCASE"])
@pytest.mark.parametrize("earlier_count", [31, 32, 40])
def test_an_in_after_many_conditions_finds_the_rows_of_a_copy(codes, earlier_count, values):
    earlier = " AND ".join(f"n > {-k}" for k in range(earlier_count))
    # The view is no guide here: newer versions of SQLite turn its strings into numbers for this IN.
    codes.execute("CREATE TABLE copy AS SELECT * FROM plain")
    query = f"SELECT s, i FROM {{}} WHERE {earlier} AND s IN (SELECT {values} FROM o) ORDER BY 1, 2"
    assert rows(codes, query.format("report")) == rows(codes, query.format("copy"))
