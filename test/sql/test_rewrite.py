"""paimon_rewrite gives a statement with the same answer, in which the engine does what pays."""

import itertools
import random
import sqlite3

import pytest

from summaries.answers import answer
from support import ROOT, connect, scan_stats
from support.engine import assert_same_rows
from support.extension import literal

CITIES = ["Oslo", "oslo", "Rome", None, "10", "Lima"]


def make_tables(db, folder):
    db.executescript(f"""
        CREATE VIRTUAL TABLE sales USING paimon({literal(folder / "sales")},
            id INT, shop INT, city STRING, amount INT, price DOUBLE, at TIMESTAMP(0), tags ARRAY<INT>);
        CREATE VIRTUAL TABLE shops USING paimon({literal(folder / "shops")},
            shop INT NOT NULL, name STRING, region INT, PRIMARY KEY (shop), bucket=1);
        CREATE TABLE regions(region INTEGER PRIMARY KEY, label TEXT);
        CREATE TABLE countries(city TEXT COLLATE NOCASE, country TEXT);
        INSERT INTO regions VALUES (0, 'north'), (1, 'south');
        INSERT INTO countries VALUES ('OSLO', 'no'), ('Rome', 'it'), ('Rome', 'va');
        INSERT INTO shops VALUES (0, 'a', 0), (1, 'b', 1), (2, 'c', 0), (3, 'd', 1), (9, 'e', NULL);
    """)
    rows = [
        (i, i % 5, CITIES[i * i % 7 % 6 - i % 2], None if i % 11 == 0 else i % 4, i % 8 / 4, f"2026-01-0{i % 3 + 1}")
        for i in range(120)
    ]
    db.execute("BEGIN")
    db.executemany("INSERT INTO sales VALUES (?, ?, ?, ?, ?, ?, '[1,2]')", rows)
    db.execute("COMMIT")


@pytest.fixture
def shop(db, tmp_path):
    make_tables(db, tmp_path)
    return db


def rewrite(db, sql):
    return db.execute("SELECT paimon_rewrite(?)", (sql,)).fetchone()[0]


def why(db, sql):
    return db.execute("SELECT paimon_rewrite(?, 'why')", (sql,)).fetchone()[0]


def check(db, sql, parameters=()):
    """Asserts that the engine takes part, and that names, rows and their order are as written. Returns the report."""
    plain = db.execute(sql, parameters)
    wanted = plain.fetchall()
    faster = rewrite(db, sql)
    assert faster != sql, why(db, sql)
    cursor = db.execute(faster, parameters)
    assert_same_rows(cursor.fetchall(), wanted, faster)
    assert cursor.description == plain.description
    assert scan_stats(db)["engine_runs"] > 0, scan_stats(db)
    return why(db, sql)


@pytest.mark.parametrize(
    ("sql", "steps"),
    [
        ("SELECT count(*) FROM sales", "aggregate of sales"),
        (
            "SELECT sum(amount), total(amount), avg(price), max(at) FROM sales WHERE id < 0",
            "filter, aggregate of sales",
        ),
        ("SELECT 1 FROM sales GROUP BY city", "aggregate of sales"),
        ("SELECT city, sum(amount) FILTER (WHERE price > 1) FROM sales GROUP BY 1", "aggregate of sales"),
        ("SELECT city, count(*) n FROM sales GROUP BY 1 HAVING n > 9", "aggregate, having of sales"),
        ("SELECT city, count(*) n FROM sales GROUP BY 1 HAVING hex(n) > '32' LIMIT 2", "aggregate of sales"),
        ("SELECT city FROM sales GROUP BY 1 ORDER BY sum(id) LIMIT 1, 2", "aggregate, sort, limit of sales"),
        ("SELECT DISTINCT city, shop % 2 FROM sales", "aggregate of sales"),
        ("SELECT DISTINCT count(*) FROM sales GROUP BY city ORDER BY 1 LIMIT 2", "aggregate of sales"),
        ("SELECT name, count(*) FROM sales JOIN shops USING (shop) GROUP BY shops.shop", "join, filter, aggregate"),
        ("SELECT name, count(id) FROM shops NATURAL LEFT JOIN sales GROUP BY 1", "join, aggregate of shops, sales"),
        ("SELECT id FROM sales WHERE amount < shop", "filter of sales"),
        ("SELECT id FROM sales WHERE amount < shop AND hex(city) > '5' ORDER BY 1 DESC", "filter of sales"),
        ("SELECT id FROM sales ORDER BY price * amount DESC LIMIT 7", "sort, limit of sales"),
        ("SELECT group_concat(id) FROM sales WHERE amount < shop", "filter of sales"),
        ("SELECT id, max(price) FROM sales WHERE amount < shop GROUP BY city", "filter of sales"),
        ("SELECT * FROM shops WHERE region IN (SELECT amount FROM sales WHERE id < 2)", "filter of shops"),
    ],
)
def test_what_the_engine_takes(shop, sql, steps):
    assert check(shop, sql).startswith(f"engine: {steps}")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT city, count(*), avg(amount), total(price) FROM sales GROUP BY city COLLATE NOCASE",
        "SELECT shop, city, count(amount) FROM sales GROUP BY shop",
        "SELECT hex(city), sum(amount), max(at), count(DISTINCT shop) FROM sales GROUP BY 1 ORDER BY 2 DESC",
        "SELECT count(hex(city)), sum(amount) FILTER (WHERE hex(city) > '5'), avg(id) FILTER (WHERE id > 7) FROM sales",
        "SELECT count(nullif(hex(city), '')) FILTER (WHERE quote(shop) > '1') FROM sales",
        "SELECT count(*), avg(amount), sum(amount), city IS NULL FROM sales WHERE hex(city) = 'none'",
        "SELECT DISTINCT city COLLATE NOCASE FROM sales",
        "SELECT shop, group_concat(DISTINCT city), group_concat(DISTINCT amount + 1), count(*) FROM sales GROUP BY 1",
        "SELECT country, count(*), sum(amount) FROM countries JOIN sales USING (city) GROUP BY 1",
        "SELECT country, count(country), avg(price) FROM sales s LEFT JOIN countries c ON c.city = s.city GROUP BY 1",
        "SELECT label, sum(amount) FROM sales, shops s, regions r WHERE sales.shop = s.shop AND s.region = r.region"
        " GROUP BY 1",
        "SELECT country, sum(amount) FROM countries c CROSS JOIN sales s ON c.city = s.city GROUP BY 1",
        "SELECT count(*) FROM sales WHERE EXISTS (SELECT 1 FROM countries WHERE city = sales.city)",
    ],
)
def test_partial_aggregates(shop, sql):
    assert "partial aggregate of sales" in check(shop, sql)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT hex(name), count(*), count(amount), avg(amount), sum(amount), max(at) FROM {} GROUP BY 1",
        "SELECT hex(name), total(amount), sum(id) FILTER (WHERE region) FROM {} GROUP BY 1",
        "SELECT count(DISTINCT hex(city)), count(*) FILTER (WHERE hex(name) > '61') FROM {}",
        "SELECT count(*), sum(price * amount) FROM {} WHERE id < 0 AND hex(name) > ''",
        "SELECT count(*) FROM {} WHERE id < 0 GROUP BY (SELECT count(*) FROM regions)",
    ],
)
@pytest.mark.parametrize("join", ["sales JOIN shops USING (shop)", "shops LEFT JOIN sales USING (shop)"])
def test_partial_aggregates_of_a_join(shop, sql, join):
    report = check(shop, sql.format(join))
    assert report.startswith("engine: join")
    assert "partial aggregate" in report


ARMS = (
    "SELECT 'old' AS age, city, amount, price * 2 AS paid, at FROM sales WHERE id < 50 UNION ALL "
    "SELECT 'new', city, shop, amount + 1, at FROM sales WHERE id > 40 UNION ALL "
    "SELECT 'none', city, id, 0, at FROM sales WHERE id < 0"
)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*) FROM {}",
        "SELECT count(*), sum(amount), avg(amount), total(paid), max(at) FROM {} WHERE age = 'none'",
        "SELECT age, city, count(amount), sum(paid), min(paid), avg(paid), min(at) FROM {} GROUP BY 1, 2",
        "SELECT date(at), count(DISTINCT city) FROM {} WHERE amount > '1' AND at < '2026-01-03T00:00Z' GROUP BY 1",
        "SELECT amount = '1', hex(city), count(*) n FROM {} WHERE paid >= ? GROUP BY amount, 2 HAVING n > 1",
        "SELECT paid, sum(amount) FILTER (WHERE age = 'old') FROM {} GROUP BY 1 ORDER BY 2 DESC LIMIT 4",
    ],
)
def test_aggregates_of_a_union_all(shop, sql):
    parameters = [1] * sql.count("?")
    shop.execute(f"CREATE VIEW stacked AS {ARMS}")
    for text in sql.format(f"({ARMS})"), sql.format("stacked"), f"WITH u AS ({ARMS}) {sql.format('u')}":
        assert check(shop, text, parameters).endswith("partial aggregate of sales, sales, sales")
        assert (scan_stats(shop)["engine_runs"], scan_stats(shop)["engine_declines"]) == (3, 0)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*) FROM (SELECT city FROM sales UNION SELECT name FROM shops)",
        "SELECT count(*) FROM (SELECT city FROM sales UNION ALL SELECT name FROM shops LIMIT 5)",
        "SELECT count(*) FROM (SELECT city FROM sales UNION ALL SELECT region FROM shops) WHERE city = 10",
        "SELECT count(*) FROM (SELECT shop FROM sales UNION ALL SELECT shop FROM shops) WHERE shop = 1",
        "SELECT city, max(shop) FROM (SELECT city, shop FROM sales UNION ALL SELECT name, shop FROM shops)",
        "SELECT count(*) FROM (SELECT city FROM sales UNION ALL SELECT name FROM shops WHERE random())",
    ],
)
def test_other_compounds_are_aggregated_by_sqlite(shop, sql):
    assert "partial" not in why(shop, sql)


@pytest.mark.parametrize("directions", list(itertools.product(["", "DESC", "DESC NULLS FIRST"], repeat=2)))
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT shop, city FROM sales GROUP BY 1, 2 ORDER BY count(*) {}, min(amount) {}",
        "SELECT shop, city FROM sales GROUP BY 1, 2 ORDER BY hex(count(*)) {}, min(amount) {} LIMIT 9",
        "SELECT shop FROM sales GROUP BY 1 ORDER BY count(*) {}, min(amount) {}",
        "SELECT shop, city, row_number() OVER (ORDER BY count(*) {}, min(amount) {}) FROM sales GROUP BY 1, 2",
        "SELECT shop, count(*) FROM sales GROUP BY 1 UNION ALL SELECT 7, 24 ORDER BY 2 {}, 2 {}",
        "SELECT * FROM regions, (SELECT shop FROM sales GROUP BY 1 ORDER BY count(*) {}) ORDER BY label {}, shop",
    ],
)
def test_ties_keep_their_order(shop, sql, directions):
    check(shop, sql.format(*directions))


@pytest.mark.parametrize(
    "key", ["shop", "+shop", "shop + 0", "CAST(shop AS TEXT)", "city", "+city", "lower(city)", "at", "+at", "date(at)"]
)
def test_a_key_keeps_its_affinity_and_collation(shop, key):
    tests = f"{key} = '1', {key} = 10, {key} = '2026-01-01T00:00Z', {key} IN (SELECT city FROM countries)"
    check(
        shop,
        f"SELECT {tests}, (SELECT count(*) FROM countries c WHERE {key.replace('city', 's.city')} = c.city) "
        f"FROM sales s GROUP BY {key}",
    )
    tests = (
        "k = '1', k = 10, k = '2026-01-01T00:00Z', k = CAST(1 AS TEXT), (SELECT count(*) FROM countries WHERE k = city)"
    )
    check(shop, f"SELECT {tests} FROM (SELECT {key} AS k, count(*) FROM sales GROUP BY 1)")
    check(shop, f"SELECT {tests}, count(*) FROM (SELECT {key} AS k FROM sales GROUP BY 1, id) GROUP BY k")


@pytest.mark.parametrize("results", ["part", "id", "id, other", "other", "other, part"])
def test_distinct_keeps_the_order_in_which_the_table_is_read(db, tmp_path, results):
    db.execute(
        f"CREATE VIRTUAL TABLE t USING paimon({literal(tmp_path / 't')}, part INT, id INT, other INT, "
        "PRIMARY KEY (part, id), PARTITIONED BY (part), bucket=1)"
    )
    for part in 3, 1, 2:
        db.execute("INSERT INTO t VALUES (?1, ?1, 5), (?1, 9 - ?1, 4)", (part,))
    check(db, f"SELECT DISTINCT {results} FROM t")
    check(db, f"SELECT DISTINCT {results} FROM t WHERE hex(other) > ''")


def test_an_aggregate_has_no_affinity_or_collation(shop):
    check(shop, "SELECT min(shop) = '0', min(at) = '2026-01-01T00:00Z', count(*) = CAST(120 AS TEXT) FROM sales")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT shop + 1 AS s, count(*) FROM sales WHERE s > 2 GROUP BY s HAVING s < 5 ORDER BY -s",
        "SELECT -shop AS shop, count(*) FROM sales WHERE shop > 1 GROUP BY shop ORDER BY shop",
        "SELECT 5 AS five, count(*) FROM sales GROUP BY five, shop",
        'SELECT "city", "town", count(*) FROM sales WHERE city = "Rome" AND true GROUP BY 1',
        "SELECT count(*), sum(amount IS TRUE), sum(amount IS NOT FALSE) FROM main.sales WHERE main.sales.id > 3",
        "SELECT [s].`city`, COUNT( * ) /* all */ FROM sales AS 's' -- rows\n GROUP BY(1);",
        'SELECT "count(*)", max("shop") FROM (SELECT shop, count(*) FROM sales GROUP BY 1) GROUP BY 1',
        "SELECT s.*, count(*) FROM shops s JOIN sales USING (shop) GROUP BY 1, 2, 3 ORDER BY region, name",
        "SELECT count(*) FROM sales WHERE NOT amount BETWEEN 1 AND 2 OR city NOT LIKE 'o%' AND amount NOT NULL",
        "SELECT count(*) FROM sales(1)",
        "WITH sales(k) AS (SELECT region FROM shops) SELECT k, count(*) FROM sales GROUP BY 1",
        "WITH b AS (SELECT * FROM a), a AS (SELECT city, count(*) n FROM sales GROUP BY 1) SELECT * FROM b",
        "WITH n AS (SELECT city, count(*) c FROM sales GROUP BY 1) SELECT city FROM n WHERE c = (SELECT max(c) FROM n)",
        "WITH RECURSIVE r(i) AS (SELECT count(*) FROM shops UNION ALL SELECT i - 1 FROM r WHERE i) SELECT * FROM r",
        "SELECT city c, count(*) FROM sales GROUP BY 1 EXCEPT VALUES ('x', 1), ('y', 2) UNION SELECT 1, 2 ORDER BY c",
        "SELECT label, (SELECT sum(amount) FROM sales) FROM regions",
        "SELECT city, (SELECT count(*) FROM countries c WHERE c.city = s.city) + count(*) FROM sales s GROUP BY 1",
        "SELECT n FROM json_each('[1,2]') LEFT JOIN (SELECT shop, count(*) n FROM sales GROUP BY 1) ON shop = value",
        "SELECT shop, sum(count(*)) OVER w FROM sales GROUP BY 1 WINDOW w AS (ORDER BY shop ROWS 1 PRECEDING)",
        "SELECT city, count(*) n FROM (SELECT rowid, * FROM sales WHERE shop = 1) WHERE city NOTNULL GROUP BY 1",
    ],
)
def test_names_and_syntax(shop, sql):
    check(shop, sql)


def test_a_temporary_table_or_view_hides_a_paimon_table(shop):
    sql = "SELECT count(*) FROM sales"
    shop.execute("CREATE TEMP VIEW sales AS SELECT * FROM main.sales WHERE shop = 1")
    assert check(shop, sql) == "engine: filter, aggregate of sales"
    shop.executescript("DROP VIEW temp.sales; CREATE TEMP TABLE sales(x)")
    assert rewrite(shop, sql) == sql


def test_views(shop):
    shop.executescript("""
        CREATE VIEW lines AS SELECT *, amount * price AS revenue, hex(city) AS code, date(at) AS day FROM sales;
        CREATE VIEW dashboard(place, takings) AS SELECT city, sum(revenue) FROM lines GROUP BY 1;
        CREATE VIEW by_shop AS SELECT shop, count(*) AS n FROM shops GROUP BY 1;
        CREATE TEMP TABLE sales(city);
    """)
    assert check(shop, "SELECT * FROM dashboard") == "engine: aggregate of sales"
    assert check(shop, "SELECT takings FROM dashboard WHERE place = 'Rome'") == "engine: filter, aggregate of sales"
    check(shop, "WITH lines AS (SELECT 1) SELECT * FROM dashboard")
    check(shop, "SELECT day, sum(revenue) FROM lines WHERE day > '2026-01-01' GROUP BY 1")
    assert why(shop, "SELECT n FROM by_shop WHERE shop = 1") == "as written: SQLite finds the rows by key"


def test_a_computed_column_of_a_view_compares_as_binary(shop):
    shop.execute("CREATE VIEW days AS SELECT date(at) AS day, at, shop FROM sales")
    sql = "SELECT count(*) FROM days WHERE day = at"
    assert shop.execute(rewrite(shop, sql)).fetchall() == shop.execute(sql).fetchall() == [(0,)]


@pytest.mark.parametrize(
    ("sql", "parameters"),
    [
        ("SELECT ?, count(*) + ? FROM sales WHERE id > ? GROUP BY shop HAVING count(*) > ? LIMIT ?", ("x", 1, 9, 2, 3)),
        ("SELECT hex(city) || ?, sum(amount * ?) FROM sales GROUP BY 1 LIMIT ?, ?", ("x", 2, 1, 2)),
        ("SELECT ?4, count(*) FROM sales WHERE id > ?2 AND shop < ?", (None, 5, None, "x", 3)),
        ("SELECT :b, count(*) FROM sales WHERE id > @a AND shop < $c + :b", {"a": 7, "b": 1, "c": 2}),
        ("SELECT sum(count(*)) OVER (ROWS ? PRECEDING) FROM sales GROUP BY shop", (1,)),
        ("SELECT count(*) FROM sales WHERE amount IS ?", (None,)),
        (f"SELECT count(*) FROM sales WHERE id IN ({', '.join('?' * 250)})", tuple(range(0, 500, 2))),
    ],
)
def test_parameters(shop, sql, parameters):
    check(shop, sql, parameters)


def test_a_parameter_without_a_name_gets_none(shop):
    faster = rewrite(shop, "SELECT ?, count(*) FROM sales WHERE id > ?")
    with pytest.raises(sqlite3.ProgrammingError, match="Binding 1 has no name"):
        shop.execute(faster, {"1": 1, "2": 2})


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("", "not a SELECT"),
        ("DELETE FROM sales", "not a SELECT"),
        ("PRAGMA query_only = 1", "not a SELECT"),
        ("WITH n AS (SELECT count(*) FROM sales) INSERT INTO regions SELECT *, 1 FROM n", "near 'INSERT'"),
        ("SELECT count(*) FROM sales; SELECT 2", "near ';'"),
        ("SELECT count(*) FROM sales WHERE 'open", "left to SQLite"),
        ("SELECT count(*) FROM nowhere", "no such table"),
        ("SELECT count(nothing_) FROM sales", "nothing_"),
        ("SELECT count(*) FROM sales ORDER BY 1 COLLATE nowhere, (1, 2)", ""),
        ("SELECT count(*) FROM sales WHERE _paimon_version = 1", "_paimon_version"),
        ("SELECT count(*) AND 0 FROM sales", "may drop"),
        ("SELECT count(*) FROM sales WHERE amount IS NOT (shop NOT IN ())", "left to SQLite"),
        ("SELECT (SELECT sum(amount)) FROM sales", "outer query"),
        ("SELECT count(*) FROM sales WHERE " + "(" * 5000 + "1" + ")" * 5000, "too deeply"),
        ("SELECT count(*) FROM sales WHERE id" + " + 1" * 5000, "too deeply"),
        ("SELECT count(*) FROM regions", "no work"),
        ("SELECT * FROM sales WHERE id > 7 AND city LIKE 'R%'", "as fast"),
        ("SELECT * FROM sales ORDER BY price LIMIT 3", "as fast"),
        ("SELECT * FROM sales WHERE amount < shop LIMIT 3", "only some"),
        ("SELECT * FROM (SELECT id FROM sales JOIN shops USING (shop)) LIMIT 3", "only some"),
        ("SELECT EXISTS (SELECT 1 FROM sales WHERE amount < shop)", "only some"),
        ("SELECT * FROM shops WHERE region < shop ORDER BY shop LIMIT 3", "only some"),
        ("SELECT max(shop) + 1 FROM shops", "only some"),
        ("SELECT min(shop) FROM (SELECT shop FROM shops ORDER BY shop DESC LIMIT 2)", "only some"),
        ("SELECT count(*) FROM sales WHERE shop = (SELECT max(shop) FROM shops)", "first rows"),
        ("SELECT sum(region) FROM shops WHERE shop = ?", "by key"),
        ("SELECT sum(region) FROM shops WHERE shop IN (1, 2) OR shop = 3", "by key"),
        ("SELECT count(*) FROM shops a JOIN shops b ON b.shop = a.region WHERE a.shop = 1", "by key"),
        ("SELECT count(*) FROM regions JOIN shops ON shop = regions.region", "by key"),
        ("SELECT count(*) FROM sales WHERE id IN (SELECT region FROM regions UNION SELECT 7)", ""),
        ("SELECT count(*) FROM sales WHERE random() > 0", ""),
        ("SELECT DISTINCT random(), shop FROM sales", "every row"),
        ("SELECT group_concat(id) FROM sales JOIN shops USING (shop)", ""),
    ],
    ids=lambda value: value[:70],
)
def test_what_stays_as_written(shop, sql, reason):
    assert rewrite(shop, sql) == sql
    assert why(shop, sql).startswith("as written: ")
    assert reason in why(shop, sql)
    assert shop.execute("PRAGMA query_only").fetchone() == (0,)


@pytest.mark.parametrize(("tenants", "is_taken"), [(2, True), (3000, False)])
def test_a_filter_on_the_start_of_a_key(db, tmp_path, tenants, is_taken):
    db.executescript(f"""
        CREATE VIRTUAL TABLE made USING paimon({literal(tmp_path / "t")},
            tenant INT, id INT, PRIMARY KEY (tenant, id), bucket=1);
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 12000)
        INSERT INTO made SELECT i % {tenants}, i FROM n;
        CREATE VIRTUAL TABLE t USING paimon({literal(tmp_path / "t")});
    """)
    assert why(db, "SELECT sum(id) FROM t WHERE tenant = ?").startswith("engine") == is_taken
    assert "by key" in why(db, "SELECT sum(id) FROM t WHERE tenant = ? AND id = ?")


def test_a_column_that_sqlite_only_scans_must_have_few_values(db, tmp_path):
    db.executescript(f"""
        CREATE VIRTUAL TABLE made USING paimon({literal(tmp_path / "t")}, kind STRING, note STRING);
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60000)
        INSERT INTO made SELECT 'kind ' || (i % 9), 'note ' || i FROM n;
        CREATE VIRTUAL TABLE t USING paimon({literal(tmp_path / "t")});
    """)
    assert "partial aggregate" in check(db, "SELECT count(note) FROM t WHERE hex(kind) LIKE '%7'")
    assert why(db, "SELECT count(kind) FROM t WHERE hex(note) LIKE '%7'").startswith("as written")
    assert "partial aggregate" in check(db, "SELECT max(hex(kind)), count(note) FROM t")
    assert why(db, "SELECT max(hex(note)) FROM t").startswith("as written")


def test_names_that_double_the_statement_at_each_level(shop):
    ctes = ", ".join(f"c{i + 1} AS (SELECT a.x FROM c{i} a, c{i} b)" for i in range(40))
    assert "too large" in why(shop, f"WITH c0(x) AS (SELECT id FROM sales), {ctes} SELECT count(*) FROM c40")
    nested = "SELECT price AS x FROM sales"
    for _ in range(12):
        nested = f"SELECT x + x + x + x AS x FROM ({nested})"
    assert len(rewrite(shop, f"SELECT sum(x) FROM ({nested})")) < 2_000_000


def test_arguments(db):
    assert rewrite(db, None) is None
    with pytest.raises(sqlite3.OperationalError, match="usage: paimon_rewrite"):
        db.execute("SELECT paimon_rewrite('SELECT 1', 'how')")


def test_explain_query_plan(shop):
    plan = shop.execute(rewrite(shop, "EXPLAIN QUERY PLAN SELECT count(*) FROM sales WHERE id > ?"), (1,)).fetchall()
    assert "engine" in plan[0][3]


@pytest.mark.parametrize("key", ["shop", "hex(shop)"])
def test_an_overflow_is_the_same_error(shop, key):
    sql = f"SELECT sum(amount + 9223372036854775000) FROM sales GROUP BY {key}"
    assert rewrite(shop, sql) != sql
    with pytest.raises(sqlite3.OperationalError, match="integer overflow"):
        shop.execute(rewrite(shop, sql)).fetchall()


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT {} FROM sales JOIN shops USING (shop) WHERE hex(name) = ''",
        "SELECT {} FILTER (WHERE hex(name) = '') FROM sales JOIN shops USING (shop)",
        "SELECT {} FROM sales WHERE hex(city) = 'none'",
        "SELECT {} FROM sales GROUP BY shop HAVING hex(shop) = '' AND count(*) > 0",
        "SELECT * FROM (SELECT shop, {} FROM sales GROUP BY 1) WHERE shop = 9",
    ],
)
def test_rows_that_are_left_out_do_not_overflow(shop, sql):
    sql = sql.format("sum(amount + 9223372036854775000)")
    assert rewrite(shop, sql) != sql
    assert shop.execute(rewrite(shop, sql)).fetchall() == shop.execute(sql).fetchall()


def test_a_total_over_a_join_never_overflows(shop):
    sql = "SELECT hex(name), total(amount + 9223372036854775000) FROM sales JOIN shops USING (shop) GROUP BY 1"
    assert "partial aggregate" in why(shop, sql)
    assert_same_rows(shop.execute(rewrite(shop, sql)).fetchall(), shop.execute(sql).fetchall(), sql)


def operator_soup(rng, depth):
    """An expression with no more parentheses than its syntax needs, so that precedence decides its meaning."""
    if depth == 0:
        return rng.choice(["shop", "amount", "id", "price", "1", "2", "0", "NULL", "TRUE", "city"])
    shapes = [f"{{}} {operator} {{}}" for operator in INFIXES.split(",")]
    shapes += ["NOT {}", "- {}", "+{}", "~{}", "{} ISNULL", "{} NOT NULL", "{} IN (1, 2)", "{} NOT IN ()", "({})"]
    shapes += ["{} BETWEEN {} AND {}", "{} NOT BETWEEN {} AND {}", "{} COLLATE NOCASE", "CASE {} WHEN {} THEN {} END"]
    return rng.choice(shapes).format(*(operator_soup(rng, rng.randrange(depth)) for _ in range(3)))


INFIXES = "OR,AND,=,==,!=,<>,<,<=,>,>=,+,-,*,/,%,||,&,<<,IS,IS NOT,IS DISTINCT FROM,LIKE,NOT GLOB"


def test_operators_bind_as_in_sqlite(shop):
    rng = random.Random(1)
    rewritten = 0
    for _ in range(600):
        sql = f"SELECT {operator_soup(rng, 4)}, count(*) FROM sales WHERE {operator_soup(rng, 4)} GROUP BY 1"
        faster = rewrite(shop, sql)
        rewritten += faster != sql
        assert difference(shop, sql, faster) is None
    assert rewritten > 400


def difference(db, sql, faster):
    wanted, found = answer(db, sql), answer(db, faster)
    return None if repr(found) == repr(wanted) else (sql, faster, found, wanted)


VIEW_COLUMNS = ["city", "at", "shop", "+shop", "+at", "date(at)", "lower(city)", "shop + 0", "CAST(shop AS TEXT)"]
VIEW_COLUMNS += ["CAST(at AS TEXT)", "city COLLATE NOCASE", "'Oslo'", "1", "TRUE", "hex(city)", "amount IS NULL"]
VIEW_COLUMNS += ["shop NOT IN ()", "shop AND 0"]
VIEW_TESTS = ["a = b", "a < b", "a = '1'", "a = 10", "a = 'oslo'", "a = '2026-01-01T00:00Z'", "a IN (b, 1)", "b IS a"]
VIEW_TESTS += ["max(a, b) = a", "nullif(a, b) IS NULL", "(a, 1) = (b, 1)", "CASE a WHEN b THEN 1 END", "a", "+a = b"]
VIEW_TESTS += ["a IN (SELECT city FROM countries)", "EXISTS (SELECT 1 FROM countries WHERE a = city)"]
VIEW_TESTS += ["'OSLO' IN (SELECT a UNION SELECT city FROM countries WHERE 0)", "a BETWEEN b AND b"]
VIEW_USES = [
    "SELECT {0}, count(*) FROM v GROUP BY 1",
    "SELECT a, count(*), min(b) FROM v WHERE {0} GROUP BY a",
    "SELECT DISTINCT a, {0} FROM v",
    "SELECT count(*) FROM v JOIN countries ON a = city WHERE {0}",
    "SELECT a FROM v WHERE {0} GROUP BY 1 UNION SELECT city FROM countries",
    "SELECT count(*) FROM (SELECT a FROM v GROUP BY 1) JOIN countries ON a = city",
]


def test_the_columns_of_a_view_compare_as_in_sqlite(shop):
    rng = random.Random(1)
    rewritten = 0
    for _ in range(800):
        view = f"SELECT {rng.choice(VIEW_COLUMNS)} AS a, {rng.choice(VIEW_COLUMNS)} AS b FROM sales"
        view += rng.choice(["", "", " WHERE id > 9", " GROUP BY 1, 2"])
        sql = f"WITH v AS ({view}) " + rng.choice(VIEW_USES).format(rng.choice(VIEW_TESTS))
        faster = rewrite(shop, sql)
        rewritten += faster != sql
        assert difference(shop, sql, faster) is None
    assert rewritten > 300


class Product:
    def __init__(self):
        self.value = 1.0

    def step(self, value):
        self.value *= 1 + (value or 0) / 100

    def finalize(self):
        return self.value


@pytest.mark.parametrize(
    "change",
    [
        lambda db: db.create_aggregate("sum", 1, Product),
        lambda db: db.create_aggregate("total", 1, Product),
        lambda db: db.create_aggregate("abs", 1, Product),
        lambda db: db.create_function("ifnull", 2, lambda a, b: 7),
        lambda db: db.create_function("lower", 1, lambda text: text and text[1:], deterministic=True),
        lambda db: db.create_collation("BINARY", lambda a, b: (a.lower() < b.lower()) - (a.lower() > b.lower())),
        lambda db: db.execute("PRAGMA case_sensitive_like = 1"),
        lambda db: db.execute("PRAGMA reverse_unordered_selects = 1"),
    ],
)
def test_a_changed_connection_keeps_its_answers(shop, change):
    change(shop)
    for sql in [
        "SELECT city, sum(amount), count(*), avg(amount) FROM sales WHERE city LIKE 'o%' GROUP BY 1",
        "SELECT lower(city), count(*), avg(amount), max(city) FROM sales GROUP BY 1",
        "SELECT hex(city), count(*), avg(amount) FROM sales GROUP BY 1",
        "SELECT shop, abs(shop) FROM sales GROUP BY 1",
        "SELECT abs(id) FROM sales WHERE amount < shop ORDER BY 1 LIMIT 2",
        "SELECT * FROM (SELECT shop, count(*) FROM sales GROUP BY 1) CROSS JOIN regions",
    ]:
        assert_same_rows(shop.execute(rewrite(shop, sql)).fetchall(), shop.execute(sql).fetchall(), sql)


def test_a_utf16_database(tmp_path):
    db = connect()
    db.execute("PRAGMA encoding = 'UTF-16le'")
    make_tables(db, tmp_path)
    db.execute("INSERT INTO sales(city) VALUES ('\u0100'), ('\U00010000')")
    sql = "SELECT city, count(*), max(city) FROM sales GROUP BY 1"
    assert db.execute(rewrite(db, sql)).fetchall() == db.execute(sql).fetchall()
    db.close()


def test_an_attached_warehouse(db, tmp_path):
    (tmp_path / "store.db").mkdir()
    maker = connect()
    make_tables(maker, tmp_path / "store.db")
    maker.close()
    db.execute("SELECT paimon_attach(?)", (str(tmp_path),))
    check(db, "SELECT name, count(*) FROM store.sales JOIN shops USING (shop) GROUP BY 1")


TPCH_TABLES = {
    "region": "r_regionkey r_name$",
    "nation": "n_nationkey n_regionkey n_name$",
    "part": "p_partkey p_size p_name$ p_mfgr$ p_brand$ p_type$ p_container$",
    "supplier": "s_suppkey s_nationkey s_acctbal. s_name$ s_address$ s_phone$ s_comment$",
    "partsupp": "ps_partkey ps_suppkey ps_availqty ps_supplycost.",
    "customer": "c_custkey c_nationkey c_acctbal. c_name$ c_address$ c_phone$ c_mktsegment$ c_comment$",
    "orders": "o_orderkey o_custkey o_shippriority o_totalprice. o_orderdate@ o_orderstatus$ "
    "o_orderpriority$ o_comment$",
    "lineitem": "l_orderkey l_partkey l_suppkey l_quantity. l_extendedprice. l_discount. l_tax. l_returnflag$ "
    "l_linestatus$ l_shipinstruct$ l_shipmode$ l_shipdate@ l_commitdate@ l_receiptdate@",
}


def test_the_engine_takes_every_query_of_tpch(db, tmp_path):
    types = str.maketrans({" ": ", ", "$": " STRING", ".": " DECIMAL(15,2)", "@": " DATE"})
    for name, columns in TPCH_TABLES.items():
        typed = [column if " " in column else f"{column} INT" for column in columns.translate(types).split(", ")]
        db.execute(f"CREATE VIRTUAL TABLE {name} USING paimon({literal(tmp_path / name)}, {', '.join(typed)})")
    queries = (ROOT / "test/bench/tpch.sql").read_text().split("\n\n")[1:]
    assert len(queries) == 22
    for sql in queries:
        assert why(db, sql).startswith("engine: ")
        assert "partial" not in why(db, sql)
        assert rewrite(db, sql).count("paimon_rows") == 1


@pytest.mark.parametrize("operator", ["IN", "NOT IN"])
@pytest.mark.parametrize("kind", ["", "TEXT COLLATE NOCASE", "INT", "REAL", "NUMERIC"])
@pytest.mark.parametrize(
    "values", [[], [None], [1, 3], [1, None], ["OSLO", "Rome"], ["10", "1"], [10, "Lima"], ["2026-01-02T00:00Z"]]
)
def test_a_filter_by_the_values_of_an_ordinary_table(shop, operator, kind, values):
    shop.execute(f"CREATE TABLE chosen(x {kind})")
    shop.executemany("INSERT INTO chosen VALUES (?)", [(value,) for value in values])
    for column in "city", "amount", "at":
        test = f"{column} {operator} (SELECT x FROM chosen)"
        for sql in f"SELECT count(*) FROM sales WHERE {test}", f"SELECT {test}, count(*) FROM sales GROUP BY 1":
            assert rewrite(shop, sql) != sql
            assert shop.execute(rewrite(shop, sql)).fetchall() == shop.execute(sql).fetchall(), sql


def test_the_engine_applies_the_values_of_an_ordinary_table(shop):
    for subquery, parameters in ("region FROM regions", []), ("value FROM json_each(?)", ["[1, 4]"]):
        sql = f"SELECT city, count(*) FROM sales WHERE shop IN (SELECT {subquery}) GROUP BY 1"
        assert check(shop, sql, parameters) == "engine: filter, aggregate of sales"
    assert "by key" in why(shop, "SELECT max(name) FROM shops WHERE shop IN (SELECT region FROM regions)")
    assert "as written" in why(shop, "SELECT * FROM sales WHERE shop IN (SELECT region FROM regions)")
    assert "as written" in why(shop, "SELECT sum(id) FROM sales WHERE shop IN (SELECT random() FROM regions)")


@pytest.mark.parametrize(("tenants", "is_taken"), [(3, True), (3000, False)])
def test_groups_under_a_filter_on_a_key_that_starts_with_text(db, tmp_path, tenants, is_taken):
    db.executescript(f"""
        CREATE VIRTUAL TABLE made USING paimon({literal(tmp_path / "t")},
            tenant STRING, id INT, PRIMARY KEY (tenant, id), bucket=1);
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60000)
        INSERT INTO made SELECT 't' || (i % {tenants}), i FROM n;
        CREATE VIRTUAL TABLE t USING paimon({literal(tmp_path / "t")});
    """)
    assert why(db, "SELECT id % 2, count(*) FROM t WHERE tenant = ? GROUP BY 1").startswith("engine") == is_taken


def test_a_reason_names_columns_without_the_rewriters_aliases(shop):
    assert (
        why(shop, "SELECT sum(unicode(city)) FROM sales") == 'as written: the engine does not compute unicode("city")'
    )
