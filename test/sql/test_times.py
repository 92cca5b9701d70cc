"""Dates and times compare as the moments that they name, however a program spells them."""

import datetime as dt
import itertools
import random

import pytest

from support import connect, native_copy, open_table, scan_stats
from support.filters import assert_same_answer
from support.writing import create, one, rows

MOMENT = "2026-01-02 03:04:05.1"
SPELLINGS = {
    "Python": "2026-01-02 03:04:05.100000",
    "Python, isoformat": "2026-01-02T03:04:05.100000",
    "Python, with a zone": "2026-01-01 22:04:05.100000-05:00",
    "JavaScript": "2026-01-02T03:04:05.100Z",
    "Go, go-sqlite3": "2026-01-02 04:04:05.1+01:00",
    "Go, RFC 3339": "2026-01-02T08:49:05.1+05:45",
    "Go, String": "2026-01-02 04:04:05.1 +0100 CET",
    "Go, String of now": "2026-01-02 03:04:05.1 +0000 UTC m=+0.000012301",
    "Go, String with a nameless zone": "2026-01-02 08:49:05.1 +0545 +0545",
    "typed": " 2026-1-2 3:04:05.10 utc ",
}


def compare(db, a, b):
    return one(db, "SELECT (?1 > ?2 COLLATE paimon_time) - (?1 < ?2 COLLATE paimon_time)", a, b)


@pytest.mark.parametrize("spelling", SPELLINGS.values(), ids=SPELLINGS)
def test_the_text_that_wrote_a_moment_finds_it(db, tmp_path, spelling):
    create(db, tmp_path / "t", "at TIMESTAMP_LTZ(3) PRIMARY KEY, n INT")
    db.execute(
        "INSERT INTO t VALUES ('2026-01-02 03:04:05.099', 1), (?, 2), ('2026-01-02 03:04:05.101', 3)", [spelling]
    )
    assert one(db, "SELECT at FROM t WHERE n = 2") == MOMENT
    for operand, column in itertools.product(["?1", f"'{spelling}'"], ["at", "+at"]):
        for test, wanted in [("= {}", "2"), ("< {}", "1"), (">= {}", "2,3"), ("!= {}", "1,3"), ("IN ({}, 'x')", "2")]:
            query = f"SELECT group_concat(n) FROM t WHERE {column} {test.format(operand)} AND ?1 NOT NULL"
            assert one(db, query, spelling) == wanted, query
    db.execute("DELETE FROM t WHERE at < ?", [spelling])
    assert [n for _, n in rows(db)] == [2, 3]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("2026-01-02", "2026-01-02 00:00:00"),
        ("2026-01-02", "2026-01-01T23:00-01"),
        ("2026-01-02 03:04", "2026-01-02t03:04:00.000"),
        ("03:04", "3:04:00.000000"),
        ("+2026-01-02", "2026-01-02"),
        ("+010000-01-01T00:00:00.000Z", "9999-12-31 23:00:00-01:00"),
    ],
)
def test_equal_spellings(db, a, b):
    assert compare(db, a, b) == compare(db, b, a) == 0


def test_other_text_sorts_by_its_bytes_among_the_times(db):
    ordered = ["", "-0044-03-15", "-0001-12-31 23:59", "0000-01-01", "03:04:05", "2026", "2026-02-28 23:59:59.9"]
    ordered += ["2026-02-30", "2026-03", "2026-03-01 00", "2026-03-01", "2026-03-01 00:00:00.5", "2026-03-01 24:00:00"]
    ordered += ["2026-03-01T", "2026-03-02", "2026-04", "9999-12-31", "+10000-01-01", "+100000-01-01", "now"]
    for (i, a), (j, b) in itertools.product(enumerate(ordered), repeat=2):
        assert compare(db, a, b) == (i > j) - (i < j), (a, b)


def test_the_collation_agrees_with_python(db):
    rng = random.Random(14)

    def moment():
        zone = dt.timezone(dt.timedelta(minutes=rng.choice([0, 0, 345, -720, 840])))
        step = rng.choice([1, 10**5, 60 * 10**6, 3600 * 10**6])
        return (
            dt.datetime(2024, 2, 29, tzinfo=dt.UTC) + dt.timedelta(microseconds=step * rng.randint(-30, 30))
        ).astimezone(zone)

    def spell(value):
        return rng.choice([value.isoformat(), str(value), str(value.astimezone(dt.UTC).replace(tzinfo=None))])

    for _ in range(3000):
        a, b = moment(), moment()
        assert compare(db, spell(a), spell(b)) == (a > b) - (a < b)


@pytest.fixture
def days(db, tmp_path):
    create(
        db, tmp_path / "t", "day DATE, at TIMESTAMP(3), n INT, PRIMARY KEY (day, at), PARTITIONED BY (day), bucket=1"
    )
    db.execute(
        "WITH RECURSIVE c(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c WHERE n < 239) INSERT INTO t "
        "SELECT date('2026-02-25', n || ' hours'), datetime('2026-02-25', n || ' hours'), n FROM c"
    )


@pytest.mark.usefixtures("days")
@pytest.mark.parametrize(
    ("condition", "count", "files"),
    [
        ("day = '2026-03-01T00:00:00.000Z'", 24, 1),
        ("day IN ('2026-3-1', '2026-03-02 00:00')", 48, 2),
        ("day < '2026-03'", 96, 4),
        ("day GLOB '2026-02-*'", 96, 4),
        ("at BETWEEN '2026-03-01' AND '2026-03-01T06:00+01:00'", 6, 1),
        ("at < '2026-02-25T12:00' COLLATE BINARY", 24, 1),
    ],
)
def test_filters_prune(db, condition, count, files):
    assert one(db, f"SELECT count(n) FROM t WHERE {condition}") == count
    assert scan_stats(db)["files_read"] == files


@pytest.mark.usefixtures("days")
def test_lookups_and_orders_need_no_scan_or_sort(db):
    for _ in range(3):
        assert one(db, "SELECT n FROM t WHERE day = ? AND at = ?", "2026-02-25T00:00", "2026-02-25T05:00:00.000") == 5
    assert scan_stats(db)["direct_lookups"] == 1
    assert "TEMP B-TREE" not in str(
        db.execute("EXPLAIN QUERY PLAN SELECT n FROM t ORDER BY day, at LIMIT 3").fetchall()
    )


@pytest.mark.usefixtures("days")
@pytest.mark.parametrize("memory", ["256 mb", 1])
@pytest.mark.parametrize(("on", "matches"), [("t.at = l.v", 240), ("l.v = t.at", 0), ("t.day = l.v", 240)])
def test_a_join_index_finds_other_spellings(db, memory, on, matches):
    """In `l.v = t.at` the left column's collation decides, as ever in SQLite."""
    db.execute("SELECT paimon_config('memory', ?)", (memory,))
    db.execute("CREATE TABLE l AS SELECT strftime('%Y-%m-%dT%H:%M:%fZ', at) AS v FROM t")
    assert one(db, f"SELECT count(*) FROM l CROSS JOIN t ON {on}") == matches
    assert scan_stats(db)["join_indexes"] == 1 or memory == 1  # Lookups beat an index on disk.


@pytest.mark.usefixtures("days")
def test_an_automatic_index_on_a_local_table_finds_them_too(db):
    db.execute("CREATE TABLE l AS SELECT strftime('%Y-%m-%dT%H:%M:%fZ', at) AS v FROM t")
    query = "SELECT count(*) FROM t CROSS JOIN l ON t.at = l.v"
    assert "AUTOMATIC" in str(db.execute(f"EXPLAIN QUERY PLAN {query}").fetchall())
    assert one(db, query) == 240


@pytest.mark.usefixtures("days")
def test_a_string_column_is_indexed_for_a_join_with_times(db, tmp_path):
    create(db, tmp_path / "s", "v STRING", "s")
    db.execute("INSERT INTO s SELECT strftime('%Y-%m-%dT%H:%M', at) FROM t")
    assert one(db, "SELECT count(*) FROM t CROSS JOIN s ON t.at = s.v") == 240
    assert scan_stats(db)["join_indexes"] == 1


@pytest.mark.usefixtures("days")
def test_a_row_value_compares_each_column_by_its_own_collation(db):
    native_copy(db)
    for left, right in ("n, at", "5, '2026-02-25T05:00'"), ("at, n", "'2026-02-25T05:00', 5"):
        query = f"SELECT n FROM {{}} WHERE ({left}) IN (SELECT {right})"
        assert_same_answer(db, query)
        assert db.execute(query.format("t")).fetchall() == [(5,)]


def test_a_string_that_becomes_a_date_asks_for_a_refresh(db, tmp_path):
    path = create(db, tmp_path / "t", "day STRING")
    db.execute("INSERT INTO t VALUES ('2026-01-02')")
    other = connect()
    open_table(other, path)
    other.execute("SELECT paimon_alter('t', 'ALTER COLUMN day TYPE DATE')")
    with pytest.raises(Exception, match="paimon_refresh"):
        rows(db)
    db.execute("SELECT paimon_refresh()")
    assert one(db, "SELECT count(*) FROM t WHERE day = '2026-01-02T00:00'") == 1
