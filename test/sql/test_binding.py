"""What the engine computes in SQLite's place is exactly SQLite's answer, and what it cannot match it declines."""

import itertools
import math
import random

import pytest

from support import connect, open_table
from support.engine import assert_declines, assert_runs, compare, through_rows
from support.writing import create

COLUMNS = {
    "i INT": [0, 1, -1, 2, 5, 7, -7, 10, 2020],
    "g BIGINT": [0, 3, -3, 1_700_000_000, -86_401, 2**40],
    "r DOUBLE": [0.0, 0.5, -0.5, 1.0, 2.5, -2.5, 5.0, 7.25, 1e10, 0.1],
    "f FLOAT": [0.0, 0.1, 1.5, 5.0],
    "m DECIMAL(10, 2)": ["0", "0.05", "0.07", "5", "-1.25", "19.99"],
    "w DECIMAL(10, 0)": [0, 5, -4],
    "ok BOOLEAN": [0, 1],
    "s STRING": ["", "a", "A", "ab ", " abc", "5", "05", "5.0", "été", "a%b", "a_b", "2020-02-29", "10"],
    "digits STRING": ["5", "05", "-3", "2020"],
    "iso STRING": ["2020-02-29", "2020-03-01 10:20", "1999-12-31T23:59:59.25Z", "2020-02-29 00:00:00"],
    "b BYTES": [b"", b"a", b"\x00\xff", b"5"],
    "d DATE": ["2020-02-29", "2020-03-01", "1995-03-15", "1969-12-31", "2021-01-03", "9999-01-31"],
    "e DATE": ["2020-02-29", "1995-03-01", "2020-12-31"],
    "ts TIMESTAMP(3)": [
        "2020-02-29 00:00:00",
        "2020-02-29 23:59:59.999",
        "1969-12-31 23:59:58.5",
        "2020-03-01 10:20:30",
    ],
    "us TIMESTAMP(6)": ["2020-02-29 00:00:00", "2020-03-01 10:20:30.000001", "1995-03-15 12:00:00.25"],
    "ns TIMESTAMP(9)": ["2020-02-29 00:00:00", "2020-03-01 10:20:30.000000001", "1960-01-01 00:00:00.5"],
    "c TIME(3)": ["00:00:00", "10:20:30", "10:20:30.5", "23:59:59"],
    "j ARRAY<INT>": ["[]", "[1, 2]"],
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """`t` has every type, with NULLs, in two files. `u` and `v` are small tables to join it with."""
    folder = tmp_path_factory.mktemp("binding")
    db = connect()
    chance = random.Random(1)
    create(db, folder / "t", "id INT, " + ", ".join(COLUMNS))
    for ids in range(100), range(100, 200):
        rows = [(n, *(chance.choice([*values, None]) for values in COLUMNS.values())) for n in ids]
        db.execute("BEGIN")
        db.executemany(f"INSERT INTO t VALUES (?{', ?' * len(COLUMNS)})", rows)
        db.execute("COMMIT")
    create(db, folder / "u", "k INT, name STRING, day DATE, price DOUBLE", "u")
    db.execute(
        "INSERT INTO u VALUES (1, 'a', '2020-02-29', 1.5), (1, 'b', NULL, NULL), (5, '5', '1995-03-15', 2), "
        "(NULL, NULL, '2000-01-01', 4), (99, 'z', '2020-03-01', 8)"
    )
    create(db, folder / "v", "name STRING PRIMARY KEY, rank INT", "v")
    db.execute("INSERT INTO v VALUES ('a', 1), ('5', 2), ('q', 3)")
    open_table(db, folder / "t", "exact", {"decimals": "text"})
    yield db
    db.close()


def assert_computes(db, expression, *parameters):
    """A filter is bound differently from a value, so this tries both."""
    assert_runs(db, f"SELECT id, {expression} FROM t", *parameters)
    assert_runs(db, f"SELECT id FROM t WHERE ({expression}) IS NOT NULL", *parameters)


def assert_tests(db, condition, *parameters):
    assert_runs(db, f"SELECT id, {condition} FROM t", *parameters)
    assert_runs(db, f"SELECT id FROM t WHERE {condition}", *parameters)


VALUES = """
    i + 1; i - g; i * 3; g / i; i / 2; i % 3; g % i; -i; -r; +i; r + i; r / i; i / r; r % 2; i % r; r * m; w / 2; f + 1
    m * (1 - m); i + '2'; i * '1.5'; i + NULL; ok + ok; i + 0x10; r * 0.1; i + 1e3; i + abs(-2); i + (1 << 4)
    CAST(r AS INT); CAST(i AS REAL); CAST(i AS TEXT); CAST(d AS TEXT); CAST(digits AS INTEGER); CAST(i AS NUMERIC)
    iif(i > 1, r, 0); iif(r, i, g); coalesce(r, 0); coalesce(i, r, 7); ifnull(s, 'none'); nullif(i, 5); nullif(s, 'a')
    coalesce(d, e); coalesce(d, 'never'); coalesce(d, ts); coalesce(b, x'00'); nullif(d, '2020-02-29 00:00')
    coalesce(r, 1) + 1; coalesce(r, 7) / 2; 7 / coalesce(r, 2); coalesce(r, 7) / coalesce(m, 2); coalesce(r, 7) % 4
    coalesce(r, 1) * 0.5; -coalesce(r, 1); abs(coalesce(r, -1)); CAST(coalesce(r, 3) AS INT)
    CASE WHEN i < 0 THEN 'low' WHEN i < 5 THEN s END; CASE i WHEN 1 THEN 1.5 WHEN '2' THEN 2 ELSE g END
    CASE s WHEN 5 THEN 1 ELSE 0 END; CASE d WHEN '2020-02-29T00:00' THEN d END; CASE WHEN i THEN NULL END
    min(i, 2); max(i, g, 3); max(r, 0); min(r, 5); min(s, 'a'); max(d, e); min(5, i, r)
    abs(i); abs(r); round(r); round(i); round(m, 0); round(m, 2); round(f, 3); sign(r); sign(i)
    length(s); length(i); length(d); lower(s); upper(s); trim(s); ltrim(s); rtrim(s, ' '); instr(s, 'b'); instr(d, '-')
    instr(s, ''); s || 'x' || i; d || 1.5; s || NULL; substr(s, 2); substr(s, -2); substr(s, 2, 1); substr(s, 0, 2)
    substr(s, -5, 3); substr(s, 0); substr(s, 1, 0); substr(d, 1, 4); substr(ts, 12); substr(us, 1, 22); substr(i, 1, 2)
    date(d); date(ts); date(us); date(ns); date(iso); time(ts); time(d); time(iso); datetime(d); datetime(ts)
    datetime(ns); datetime(iso); unixepoch(d); unixepoch(ts); unixepoch(us); julianday(d) - julianday(e)
    strftime('%Y-%m', d); strftime('%j %w %W %%', us); strftime('%H:%M', ts); strftime('%s', us) - 1
    substr(d, 1, 4) + 1; round(r, 1); round(m, 1); round(r, -2); trim(s, 'a 5'); rtrim(s, ''); ltrim(d, '02')
    replace(s, 'a', 'aa'); replace(s, 'é', ''); replace(d, '-', i); replace(s, 'ab', s); replace(i, '0', NULL)
    substr(s, i); substr(s, i, 2); substr(s, 2, i); substr(s, i, i - 2); substr(s, -i, i); substr(ts, i, id % 9 - 4)
    substr(s, id % 11 - 5, id % 13 - 6); substr(s, 0, i); substr(s, 1, instr(s, 'b') - 1)
    julianday(ts); julianday(us); julianday(iso); julianday(i, 'unixepoch'); date(d, '+1 month'); date(e, '-1 year')
    datetime(ts, '-13 months'); date(e, '+2 months', 'start of month'); date(iso, '+1 month')
    strftime('%Y', iso); CAST(strftime('%m', d) AS INT); strftime('%d', d) % 7; date(i, 'unixepoch')
    date(d, 'start of month'); datetime(ts, 'start of year'); datetime(us, 'start of day', '+36 hours')
    date(d, '-7 days'); datetime(ts, '+1 day', '-90 minutes', '1 second'); date(d, 'weekday 0'); date(ts, 'weekday 3')
    date(e, 'start of month', '+1 month', '-1 day'); date(us, 'start of month', '-37 months')
    date(e, 'START OF YEAR', '+100 years'); datetime(i * -50, 'unixepoch', '+1 day')
"""


def listed(text):
    return [item.strip() for line in text.strip().splitlines() for item in line.split(";")]


@pytest.mark.parametrize("expression", listed(VALUES))
def test_a_value(data, expression):
    assert_computes(data, expression)


CONDITIONS = """
    i; r; NOT r; i AND r; i OR NULL; NOT (i > 1 AND r < 2); i IS TRUE; r IS NOT FALSE; coalesce(r, 0) IS FALSE
    i IS NULL; j IS NULL; j NOTNULL; iif(i, r, i) IS NULL; i IS g; s IS NOT 'a'; d IS e; i IS r; coalesce(r, i) IS i
    i < g; i = r; r <= m; f = 0.1; f > 0.1; m BETWEEN 0.05 AND 0.07; i NOT BETWEEN 1 AND r; coalesce(r, 5) = 5
    i < coalesce(r, 2); s < digits; s = b; b < s; b > x'61'; i < d; d < e; d = ts; d <= us; us < ns; ts > us; +d < e
    s = d; s < d; s < ts; date(ts) = d; datetime(us) > d; d < ts COLLATE BINARY; CAST(i AS TEXT) = s; s = i + 0
    i IN (1, 2, 5); i IN (1.0, 2.5, '5', NULL); i NOT IN (1, NULL); i NOT IN (); r IN (1, 2.5); m IN (0.05, '5')
    s IN (5, 'a', 5.0); +s IN (5, 'a'); i IN (g, 7); d IN ('2020-02-29', '1995-3-15 00:00', 'x'); i + 0 IN ('5', 7)
    ts NOT IN ('2020-02-29', '2020'); date(ts) IN ('2020-02-29', '1969-12-31'); coalesce(r, 5) IN (5, 0.5)
    b IN (x'61', 'a')
    substr(d, 1, 4) IN ('2020', '1995'); strftime('%Y', d) IN (2020, '1995'); c IN ('10:20:30', '0:00')
    s LIKE 'a%'; s NOT LIKE '%B_'; s LIKE 'a!%b' ESCAPE '!'; s LIKE '_t_'; s GLOB '[a-z]*'; s LIKE 5; i LIKE '%0'
    like('A', s); s LIKE NULL; d LIKE '2020-02%'; d NOT LIKE '19%'; ts GLOB '2020-02-29 2*'; d LIKE '%-29'
    d LIKE '2020-02-29 0%'; d > date('2020-03-05', '-5 days'); d < date('now'); ts < current_timestamp
"""


@pytest.mark.parametrize("condition", listed(CONDITIONS))
def test_a_condition(data, condition):
    assert_tests(data, condition)


OPERATORS = ["=", "!=", "<", "<=", ">", ">=", "IS"]
CONSTANTS = [5, 5.0, 2.5, 2**63 - 1, -1e300, "5", " 5.0", "a", "", b"5", None]


@pytest.mark.parametrize("operand", ["i", "r", "m", "w", "s", "b", "+i", "+s", "CAST(i AS TEXT)", "coalesce(r, 5)"])
def test_affinity_applies_to_a_constant(data, operand):
    for operator, constant in itertools.product(OPERATORS, CONSTANTS):
        assert_runs(data, f"SELECT {operand} {operator} ?1, ?1 {operator} {operand} FROM t", constant)
        assert_runs(data, f"SELECT id FROM t WHERE {operand} {operator} ?", constant)


TIMES = [
    "2020-02-29",
    "2020-02",
    "2020",
    "2020-02-29 00:00:00",
    "2020-02-29T23:59:59.999Z",
    "2020-03-01 10:20:30.0000005",
]
TIMES += ["2020-03-01 11:20:30+01:00", "2020-02-30", "10:20:30.50", 2020]
TIME_OPERANDS = listed("""
    d; ts; us; c; date(ts); date(iso); datetime(us); substr(d, 1, 7); substr(ts, 1, 21); strftime('%Y', d)
    strftime('%Y-%m', us); strftime('%Y-%m-%d %H', d); ts COLLATE BINARY; coalesce(d, e); date(d, '+1 day')
""")


@pytest.mark.parametrize("operand", TIME_OPERANDS)
def test_a_time_compares_with_any_text(data, operand):
    for operator, constant in itertools.product(OPERATORS, [*TIMES, "", "x", "+"]):
        assert_tests(data, f"{operand} {operator} ?", constant)


def test_nanoseconds_compare_with_times_that_they_can_hold(data):
    for operand, operator, constant in itertools.product(["ns", "date(ns)"], OPERATORS, TIMES[:7]):
        assert_tests(data, f"{operand} {operator} ?", constant)
    assert_declines(data, "SELECT count(*) FROM t WHERE ns < '9999-12-31'")


@pytest.mark.parametrize("precision", [6, 9])
def test_the_end_of_a_second_is_rounded_as_the_host_rounds_it(db, tmp_path, precision):
    create(db, tmp_path / "t", f"x TIMESTAMP({precision})")
    fractions = ["999", "999499999", "9995", "999500001", "999999999"]
    times = itertools.product(["1969-12-31", "2020-01-31", "2020-02-01"], range(60), fractions)
    db.execute("BEGIN")
    db.executemany("INSERT INTO t VALUES (?)", [(f"{day} 23:59:{s:02}.{f[:precision]}",) for day, s, f in times])
    db.execute("COMMIT")
    for expression in listed("""
        date(x); datetime(x); unixepoch(x); strftime('%s', x); datetime(x, '+1 hour'); date(x, 'start of month')
        date(x, 'weekday 6'); date(x, '-1 day', 'start of day'); date(x) = '2020-01-31'
        datetime(x, '+1 month'); date(x, '-1 year')
    """):
        assert_runs(db, f"SELECT {expression} FROM t")
    compare(db, "SELECT strftime('%w %j %W %S', x), strftime('%d %s', x) FROM t")
    assert_runs(db, "SELECT date(x || ''), strftime('%H:%M:%S', x || 'Z') FROM t")
    compare(db, "SELECT unixepoch(x || ''), date(x || '', '+1 day') FROM t")


def assert_same_bits(db, sql):
    assert_runs(db, sql)
    assert repr(through_rows(db, sql, 1)) == repr(db.execute(sql).fetchall())


def test_a_tie_is_rounded_as_the_host_rounds_it(db, tmp_path):
    create(db, tmp_path / "t", "x DOUBLE")
    chance = random.Random(1)
    ties = [(chance.randrange(10 ** chance.randrange(11)) * 10 + 5) / 10 ** chance.randint(2, 5) for _ in range(3000)]
    reals = [tie * factor for tie in ties for factor in (1, -1, 1 + 2e-16, 1 - 2e-16)]
    db.execute("BEGIN")
    db.executemany("INSERT INTO t VALUES (?)", [(x,) for x in [*reals, -1e-9, -0.0, 1e300, -math.inf, None]])
    db.execute("COMMIT")
    for digits in range(-1, 5):
        assert_same_bits(db, f"SELECT round(x, {digits}) FROM t")
    db.execute("INSERT INTO t VALUES (123456789012345.67)")
    assert "too long" in assert_declines(db, "SELECT round(x, 1) FROM t")


@pytest.mark.parametrize("precision", [3, 4, 6])
def test_julianday_counts_milliseconds_as_the_host_does(db, tmp_path, precision):
    create(db, tmp_path / "t", f"x TIMESTAMP({precision})")
    times = itertools.product(["1969-12-31", "2020-01-31"], range(60), [*range(0, 10**6, 10_500), 999_500, 999_999])
    db.execute("BEGIN")
    texts = [f"{day} 23:59:{s:02}.{micros:06}"[: 20 + precision] for day, s, micros in times]
    db.executemany("INSERT INTO t VALUES (?)", [(text,) for text in texts])
    db.execute("COMMIT")
    assert_same_bits(db, "SELECT julianday(x) FROM t")


@pytest.mark.parametrize("kind", ["DATE", "TIMESTAMP(3)", "TIMESTAMP(9)"])
def test_years_without_four_digits_change_no_answer(db, tmp_path, kind):
    create(db, tmp_path / "t", f"x {kind}")
    for year in "-0001", "0000", "0300", "2020", "9999", "+10000":
        db.execute("INSERT INTO t VALUES (?)", [f"{year}-03-01"])
    operands = ["x", "date(x)", "substr(x, 1, 4)", "x COLLATE BINARY", "date(x, '+1 day')", "strftime('%Y', x)"]
    operands += ["substr(x, 1, 4) + 0"]
    for operand, operator, constant in itertools.product(operands, OPERATORS, ["2020", "2020-03-01", "-0001"]):
        compare(db, f"SELECT count(*) FROM t WHERE {operand} {operator} ?", constant)
    for operand in operands:
        compare(db, f"SELECT {operand}, count(*) FROM t GROUP BY 1")
        compare(db, f"SELECT min({operand}), max({operand}) FROM t")


@pytest.mark.parametrize(
    "condition",
    listed("""
        date(ts) = '2020-02-02'; strftime('%Y-%m', ts) = '2020-02'; ts LIKE '2020-02%'; substr(ts, 1, 7) = '2020-02'
        date(ts) BETWEEN '2020-02-01' AND '2020-02-10'; date(ts) > '2020-02-28'; datetime(ts) < '2020-02'
    """),
)
def test_a_function_of_a_time_prunes_files(db, tmp_path, condition):
    create(db, tmp_path / "t", "ts TIMESTAMP(6), n INT")
    for month in 1, 2, 3:
        db.execute(f"INSERT INTO t VALUES ('2020-0{month}-02 10:00', 1), ('2020-0{month}-03 10:00', 2)")
    assert assert_runs(db, f"SELECT sum(n) FROM t WHERE {condition}")["files_skipped"] == 2


DECLINED = """
    g * g * g; s + 1; CAST(s AS INT); CAST(r AS TEXT); r || ''; i = s; d = s; s = 'a' COLLATE NOCASE; iif(i, s, 1)
    length(b); length(j); j = '[]'; i & 1; hex(s); round(r, 5); date(s); date(c); date(d, '+1.5 months'); rowid
    date(ts, 'localtime'); strftime('%f', ts); substr(s, r); s IN ('a' COLLATE NOCASE); i % '1e1'; _paimon_version
    r IN (9007199254740993, 1, 2); CAST(r AS NUMERIC); (i, g) = (1, 0); trim(s, 'é'); b LIKE 'a'
"""


@pytest.mark.parametrize("expression", listed(DECLINED))
def test_what_the_engine_cannot_match_is_left_to_sqlite(data, expression):
    assert_declines(data, f"SELECT {expression} FROM t")


def test_a_long_decimal_is_compared_by_its_digits(db, tmp_path):
    create(db, tmp_path / "t", "x DECIMAL(30, 0), y DECIMAL(30, 2)")
    for last in "12":
        db.execute("INSERT INTO t VALUES (?1, ?1)", ["12345678901234567890123" + last])
    for column in "xy":
        assert "15 digits" in assert_declines(db, f"SELECT count(*) FROM t WHERE {column} = '123456789012345678901231'")
        compare(db, f"SELECT count(*) FROM t WHERE {column} > 5")


def test_a_constant_that_fails_matters_only_if_sqlite_reaches_it(data):
    assert_declines(data, "SELECT CASE WHEN id < 0 THEN json('{') END FROM t")


AGGREGATES = """
    count(*); count(s); count(j); count(NULL); count(iif(i, r, i)); count(DISTINCT s); count(DISTINCT r)
    count(DISTINCT d)
    count(DISTINCT coalesce(r, 5)); sum(i); sum(r); sum(m); sum(ok); sum(1); sum(NULL); sum(i > 1); total(i); total(r)
    sum(coalesce(r, 0)); sum(coalesce(iif(ok, r, i), 0))
    avg(i); avg(m); avg(coalesce(r, 0)); sum(iif(i = 7, r, 0)); sum(coalesce(m, i))
    100 * sum(iif(i = 7, m, 0)) / sum(m)
    min(i); max(r); min(s); max(b); min(d); max(ts); max(c); min(date(ts)); max(+d); min(DISTINCT i)
    max(coalesce(f, 3))
    count(*) FILTER (WHERE i > 1); sum(r) FILTER (WHERE s LIKE 'a%'); min(d) FILTER (WHERE ok); max(d) > '2020-03'
    count(DISTINCT i) FILTER (WHERE ok); sum(strftime('%Y', d)); coalesce(sum(r), 0); max(i) - min(i)
"""


@pytest.mark.parametrize("aggregate", listed(AGGREGATES))
def test_an_aggregate(data, aggregate):
    assert_runs(data, f"SELECT {aggregate} FROM t")
    assert_runs(data, f"SELECT {aggregate} FROM t WHERE id < 0")
    assert_runs(data, f"SELECT id % 50, {aggregate} FROM t GROUP BY 1")


SELECTS = """
    SELECT s, d, count(*) FROM t GROUP BY s, d; SELECT c, b, r FROM t GROUP BY 1, 2, 3
    SELECT strftime('%Y-%m', ts) AS month, sum(i) FROM t GROUP BY month HAVING month > '1970' AND count(*) > 1
    SELECT substr(d, 1, 4), substr(ts, 1, 7), substr(us, 1, 13), count(*) FROM t GROUP BY 1, 2, 3
    SELECT strftime('%Y', d) + 1, strftime('%Y-%m-%d', us) FROM t GROUP BY strftime('%Y', d), 2
    SELECT i + 1, count(*) FROM t GROUP BY i HAVING i = '5'; SELECT count(*) FROM t GROUP BY 'a', NULL
    SELECT id % 20, count(*) FROM t GROUP BY 1 ORDER BY 2 DESC
    SELECT id % 20 FROM t GROUP BY 1 ORDER BY count(*) LIMIT 3
    SELECT s, sum(iif(ok, r, 0)) FROM t GROUP BY s ORDER BY 2, 1; SELECT i FROM t GROUP BY i ORDER BY i NULLS LAST
    SELECT i FROM t GROUP BY i ORDER BY i DESC NULLS FIRST LIMIT 3 OFFSET 2; SELECT id FROM t LIMIT -1 OFFSET 190
    SELECT id FROM t ORDER BY s DESC, id LIMIT '5'; SELECT id FROM t LIMIT 0; SELECT DISTINCT i + 0, upper(s) FROM t
    SELECT DISTINCT d FROM t ORDER BY d DESC; SELECT count(*) FROM t HAVING count(*) > 1000; SELECT count(m) FROM exact
    SELECT name, count(*) FROM t JOIN u ON i = k GROUP BY 1; SELECT count(*) FROM t CROSS JOIN u WHERE ts = day
    SELECT u.name, sum(rank), sum(r) FROM t, u, v WHERE i = k AND u.name = v.name AND r > price GROUP BY 1
    SELECT k, count(id) FROM u LEFT JOIN t ON i = k AND s > 'a' GROUP BY 1; SELECT count(*) FROM u JOIN v USING (name)
    SELECT count(*) FROM t LEFT JOIN u ON i = k WHERE k IS NULL
    SELECT count(*), count(one) FROM t LEFT JOIN (SELECT k, 1 AS one FROM u) ON i = k
    SELECT count(*), count(n) FROM t LEFT JOIN (SELECT k, NULL AS n FROM u) ON i = k
    SELECT n, count(*) FROM (SELECT s, count(*) AS n FROM t GROUP BY s) GROUP BY n
    SELECT sum(x) FROM (SELECT i * 2 AS x, hex(s) FROM t WHERE ok) WHERE x > '0' OR x > 3
    SELECT sum(x) FROM (SELECT sum(iif(ok, r, 0)) AS x FROM t GROUP BY id % 70)
    SELECT count(*) FROM (SELECT DISTINCT s, i FROM t); SELECT sum(id) FROM (SELECT id FROM t ORDER BY r, id LIMIT 7)
    SELECT count(*) FROM (SELECT d AS x FROM t GROUP BY d) WHERE x = '2020-02-29 00:00'
    SELECT count(*) FROM (SELECT max(d) AS x FROM t GROUP BY i, s) WHERE x = '2020-02-29 00:00'
    WITH c AS (SELECT i, count(*) AS n FROM t GROUP BY i) SELECT sum(i) FROM c WHERE n = (SELECT max(n) FROM c)
    SELECT count(*) FROM t WHERE i IN (SELECT k FROM u); SELECT count(*) FROM t WHERE i NOT IN (SELECT k FROM u)
    SELECT count(*) FROM t WHERE s NOT IN (SELECT name FROM v); SELECT count(*) FROM t WHERE ts IN (SELECT day FROM u)
    SELECT count(*) FROM t WHERE EXISTS (SELECT * FROM u WHERE k = i AND price < r)
    SELECT count(*) FROM t WHERE NOT EXISTS (SELECT 1 FROM u WHERE k = i LIMIT 1)
    SELECT count(*) FROM t WHERE r > (SELECT avg(price) FROM u WHERE k = i)
    SELECT count(*) FROM t WHERE 0 = (SELECT count(*) FROM u WHERE k = i)
    SELECT count(*) FROM t WHERE r > (SELECT coalesce(max(price), 0) FROM u WHERE k > 100)
    SELECT i FROM t GROUP BY i HAVING sum(g) > (SELECT sum(k) FROM u)
"""


@pytest.mark.parametrize("query", listed(SELECTS))
def test_a_select(data, query):
    assert_runs(data, query)


DECLINED_SELECTS = """
    SELECT s, max(i) FROM t; SELECT s, i FROM t GROUP BY s; SELECT count(*) FROM t GROUP BY s COLLATE NOCASE
    SELECT coalesce(r, 0) FROM t GROUP BY 1; SELECT min(abs(coalesce(r, 0))) FROM t; SELECT sum(DISTINCT i) FROM t
    SELECT sum(s) FROM t; SELECT group_concat(i) FROM t; SELECT max(m) FROM exact; SELECT j FROM t GROUP BY j
    SELECT max(s COLLATE NOCASE) FROM t; SELECT count(*) FROM u RIGHT JOIN v USING (name); SELECT 1; VALUES (1), (2)
    SELECT i FROM t UNION SELECT k FROM u; SELECT sum(i) OVER () FROM t; SELECT count(*) FROM t, json_each('[1]')
    SELECT * FROM (SELECT i, count(*) FROM t GROUP BY i ORDER BY 2, 1); SELECT * FROM (SELECT id FROM t ORDER BY -id)
    SELECT (SELECT max(i) FROM u) FROM t; SELECT count(*) FROM t WHERE i = (SELECT k FROM u)
    SELECT count(*) FROM t WHERE i IN (SELECT name FROM u); SELECT DISTINCT count(*) FROM t GROUP BY i
"""


@pytest.mark.parametrize("query", listed(DECLINED_SELECTS))
def test_a_select_that_is_left_to_sqlite(data, query):
    assert_declines(data, query)


def test_aliases_that_double_an_expression_again_and_again_are_declined(db, tmp_path):
    create(db, tmp_path / "t", "x INT")
    db.execute("INSERT INTO t VALUES (0)")
    query = "SELECT x FROM t"
    for _ in range(4):
        query = f"SELECT max(x, 0.5, x + 1, 2.5, x + 2) AS x FROM ({query})"
    assert "too large" in assert_declines(db, query)
