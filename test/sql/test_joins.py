"""A Paimon table as the inner loop of a join."""

from datetime import date, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import fixture_table, native_copy, open_table, scan_stats
from support.writing import create

SPELLINGS = ["5", "05", "5.0", " 5", "5e0", "five", "FIVE", "five ", "", "0.3", "1.0e+20", "9007199254740993", None]
PROBES = [5, 5.0, "5", "05", "five", b"5", None, 0.1 + 0.2, 1e20, 2**53 + 1, 7, ""]


def agree(db, query):
    """Runs a query on the table and on its native copy, and returns the counters."""
    wanted = sorted(db.execute(query.format("native")), key=repr)
    assert wanted
    assert sorted(db.execute(query.format("t")), key=repr) == wanted
    return scan_stats(db)


def prepare(db, path, kind, values):
    open_table(db, path)
    native_copy(db)
    db.execute(f"CREATE TABLE l(v {kind})")
    db.executemany("INSERT INTO l VALUES (?)", [(value,) for value in values])


@pytest.fixture(params=["256 mb", 1])
def spills(request, db):
    db.execute("SELECT paimon_config('memory', ?)", (request.param,))
    return request.param == 1


def test_a_join_on_the_key_does_lookups(db):
    prepare(db, fixture_table("pruning_keys"), "INTEGER", range(0, 2000, 100))
    stats = agree(db, "SELECT * FROM l LEFT JOIN {} a ON a.id = l.v")
    assert (stats["scans"], stats["buckets_read"], stats["join_indexes"]) == (20, 20, 0)
    assert stats["rows_read"] <= 20 * 3 * 25


def test_the_planner_chooses_lookups(db):
    prepare(db, fixture_table("pruning_keys"), "INTEGER", [5, 6])
    db.execute("ANALYZE")
    assert agree(db, "SELECT * FROM {} a JOIN l ON a.id = l.v")["scans"] == 2


def test_very_many_lookups_give_way_to_an_index_that_fits(db, spills):
    prepare(db, fixture_table("pruning_keys"), "INTEGER", range(300))
    stats = agree(db, "SELECT * FROM l LEFT JOIN {} a ON a.id = l.v")
    assert (stats["join_indexes"], stats["join_indexes_spilled"]) == (int(not spills), 0)


def test_lookups_that_each_read_the_whole_file_give_way_to_an_index_on_disk(db):
    db.execute("SELECT paimon_config('memory', 1), paimon_config('cache', 1)")
    prepare(db, fixture_table("deletion_vectors_keyed_32"), "INTEGER", [*range(80)] * 10)
    stats = agree(db, "SELECT * FROM l LEFT JOIN {} a ON a.id = l.v")
    assert stats["scans"] < 100
    assert stats["join_indexes_spilled"] == 1


@pytest.mark.parametrize("case", ["pruning_append", "pruning_keys"])
@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM l LEFT JOIN {} a ON a.amount = l.v",
        "SELECT * FROM l CROSS JOIN {} a ON a.amount IS l.v AND a.id > 100 AND a.name > 'n00' || l.v",
        "SELECT v, (SELECT sum(id) FROM {} a WHERE a.amount = l.v) FROM l",
    ],
)
def test_a_join_on_another_column_scans_a_bounded_number_of_times(db, spills, case, query):
    prepare(db, fixture_table(case), "INTEGER", [*range(1, 200), None])
    stats = agree(db, query)
    assert stats["scans"] <= 3
    assert (stats["join_indexes"], stats["join_indexes_spilled"]) == (1, int(spills))


@pytest.mark.parametrize("kind", ["INTEGER", "REAL", "TEXT", "NUMERIC", ""])
@pytest.mark.parametrize(
    "on", ["a.s = l.v", "a.s = +l.v", "a.s IS l.v", "a.s = l.v COLLATE NOCASE", "a.s = l.v COLLATE RTRIM"]
)
def test_text_meets_every_affinity(db, spills, tmp_path, kind, on):
    pq.write_table(pa.table({"s": SPELLINGS * 3, "n": range(3 * len(SPELLINGS))}), tmp_path / "t.parquet")
    prepare(db, tmp_path / "t.parquet", kind, PROBES * 3)
    db.execute("PRAGMA automatic_index=OFF")
    assert agree(db, f"SELECT l.rowid, a.n FROM l LEFT JOIN {{}} a ON {on}")["scans"] <= 3


def test_a_text_key_against_integers_does_not_scan_per_row(db):
    prepare(db, fixture_table("pruning_append"), "INTEGER", range(100))
    assert agree(db, "SELECT * FROM l LEFT JOIN {} a ON a.name = l.v")["scans"] == 2


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM {} WHERE id = 7 OR amount = 7 OR name = 'n00107'",
        "SELECT * FROM l RIGHT JOIN {} a ON a.amount = l.v",
        "SELECT * FROM l FULL JOIN {} a ON a.id = l.v",
        "SELECT * FROM l JOIN {} a ON a.id = l.v OR a.amount = l.v",
    ],
)
def test_rows_keep_their_identity_under_any_filter(db, spills, query):
    prepare(db, fixture_table("pruning_keys"), "INTEGER", [7, 14, 14, 99, 605, 5000])
    agree(db, query)


def test_columns_past_the_63rd_are_read_on_demand(db, tmp_path):
    pq.write_table(pa.table({f"c{i}": range(i, i + 10000) for i in range(100)}), tmp_path / "t.parquet")
    prepare(db, tmp_path / "t.parquet", "INTEGER", range(90, 120))
    everything = agree(db, "SELECT * FROM {}")["pages_read"]
    assert agree(db, "SELECT c0, CASE WHEN c0 > 9000 THEN c80 END FROM {}")["pages_read"] < everything / 10
    agree(db, "SELECT c64, c66, c68, c70, c72, c74, c76, c78, c80, c82, c84 FROM {} WHERE c99 < 200")
    agree(db, "SELECT c70 FROM l LEFT JOIN {} a ON a.c90 = l.v")


def numbers(count):
    return f"(WITH RECURSIVE c(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c LIMIT {count}) SELECT n FROM c)"


@pytest.mark.parametrize("memory", ["256 mb", "600 kb"])
@pytest.mark.parametrize("key", ["near", "far", "growing", "late_nulls", "money", "real"])
def test_an_index_keeps_every_kind_of_value(db, tmp_path, memory, key):
    rows = range(12000)
    columns = {
        "near": [n % 3000 - 1500 for n in rows],
        "far": [(-(2**63), 2**63 - 1, n)[min(n % 100, 2)] for n in rows],
        "growing": [(-1) ** n * (n % 100 << n // 1500 * 8) for n in rows],
        "late_nulls": [None if n > 9001 and n % 7 == 0 else n for n in rows],
        "money": [Decimal(n) / 4 for n in rows],
        "real": pa.array([n / 2 for n in rows], pa.float32()),
        "long": pa.array([Decimal(10**25 + n).scaleb(-20) for n in rows], pa.decimal128(38, 20)),
        "day": [date(1969, 1, 1) + timedelta(n) for n in rows],
        "flag": [n % 3 == 0 for n in rows],
        "word": [None if n % 11 == 0 else "w" * (n % 5) + str(n % 700) for n in rows],
        "bytes": [bytes(n % 3) for n in rows],
        "list": [None if n % 4 == 0 else [n] for n in rows],
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet", row_group_size=1001)
    probes = [*range(-1510, 12010, 13), -(2**63), 2**63 - 1, 98 << 56, -(99 << 32), 7.0, 7.5, "8", "x", None]
    prepare(db, tmp_path / "t.parquet", "", probes)
    db.execute(f"CREATE INDEX by_key ON native({key})")
    db.execute("SELECT paimon_config('memory', ?)", (memory,))
    stats = agree(db, f"SELECT * FROM l LEFT JOIN {{}} a ON a.{key} IS l.v")
    assert (stats["join_indexes"], stats["join_indexes_spilled"]) == (1, int(memory == "600 kb"))


@pytest.fixture
def lines(db, tmp_path):
    """A key table of two overlapping runs, with one long column."""
    create(db, tmp_path / "t", "id BIGINT, line INT, part INT, size INT, note STRING, PRIMARY KEY (id, line), bucket=2")
    db.execute(f"INSERT INTO t SELECT n / 4, n % 4, n % 500, n % 9, printf('%200d', n) FROM {numbers(4000)}")
    db.execute("UPDATE t SET size = size + 1 WHERE id % 3 = 0")
    native_copy(db)
    db.execute("CREATE INDEX by_id ON native(id)")
    db.execute("CREATE INDEX by_part ON native(part)")
    db.execute(f"CREATE TABLE l AS SELECT n AS v FROM {numbers(600)}")


@pytest.mark.usefixtures("lines")
@pytest.mark.parametrize("column", ["id", "part"])
def test_exists_indexes_only_the_columns_that_it_reads(db, column):
    db.execute("SELECT paimon_config('memory', '200 kb')")
    stats = agree(db, f"SELECT v FROM l WHERE EXISTS (SELECT * FROM {{}} WHERE {column} = v AND size + line > 9)")
    assert (stats["join_indexes"], stats["join_indexes_spilled"]) == (1, 0)


@pytest.mark.usefixtures("lines")
@pytest.mark.parametrize(("memory", "spilled"), [("256 mb", 0), ("200 kb", 1), (1, 1)])
@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM l CROSS JOIN {} a ON a.part = v - 5 AND a.size > 2 AND a.note IS NOT NULL",
        "SELECT * FROM l CROSS JOIN {} a ON a.part = v AND a.size + v > 300",
        "SELECT v FROM l WHERE EXISTS (SELECT * FROM {} WHERE part = v AND iif(v > 300, note LIKE '%7', size % 2))",
    ],
)
def test_an_index_fetches_columns_that_are_first_read_late(db, memory, spilled, query):
    db.execute("SELECT paimon_config('memory', ?)", (memory,))
    stats = agree(db, query)
    assert (stats["join_indexes"], stats["join_indexes_spilled"]) == (1, spilled)
    assert stats["scans"] <= 4


@pytest.mark.usefixtures("lines")
def test_the_indexes_of_a_statement_share_the_memory(db):
    """An index takes 0.9 MB. One that is only kept for the rest of a transaction does not count."""
    db.execute("SELECT paimon_config('memory', '1700 kb')")
    one_join = "SELECT a.note FROM l CROSS JOIN {0} a ON a.part = v - 5"
    two_joins = one_join + " CROSS JOIN {0} b ON b.part = v + 5 WHERE a.note < b.note"
    db.execute("BEGIN")
    for query, counts in (one_join, (1, 0)), (one_join + " + 1", (1, 0)), (two_joins, (2, 1)):
        stats = agree(db, query)
        assert (stats["join_indexes"], stats["join_indexes_spilled"]) == counts


@pytest.mark.usefixtures("lines")
@pytest.mark.parametrize("start", [5, 300])
def test_lookups_fetch_columns_that_are_first_read_late(db, spills, start):
    agree(db, f"SELECT * FROM l CROSS JOIN {{}} a ON a.id = v - {start}")


@pytest.mark.usefixtures("lines")
def test_an_index_fetches_rowids_late(db, spills):
    rowids = {(id_, line): rowid for id_, line, rowid in db.execute("SELECT id, line, rowid FROM t")}
    found = db.execute("SELECT id, line, a.rowid FROM l CROSS JOIN t a ON a.part = v - 5").fetchall()
    assert {(id_, line): rowid for id_, line, rowid in found} == rowids
    assert scan_stats(db)["join_indexes"] == 1


@pytest.mark.usefixtures("lines")
def test_a_subquery_sees_what_its_transaction_has_written_since_its_last_run(db):
    query = "SELECT sum((SELECT sum(size) FROM {} WHERE part = v)) FROM l"
    db.execute("BEGIN")
    agree(db, query)
    for table in ("t", "native"):
        db.execute(f"UPDATE {table} SET size = 100 WHERE id = 7")
    agree(db, query)
    db.execute("COMMIT")
    agree(db, query)


def test_a_join_starts_where_few_rows_follow(db, tmp_path):
    """Each shop has thousands of sales and each item a few, which only the bounds of the columns tell."""
    for name, definition, values, count in (
        ("shops", "id INT, city STRING, PRIMARY KEY (id)", "n, 'Oslo'", 10),
        ("items", "id INT, size INT, PRIMARY KEY (id)", "n, n % 100", 5000),
        ("sales", "shop INT, item INT", "n % 10, n % 5000", 20000),
    ):
        create(db, tmp_path / name, definition, "new")
        db.execute(f"INSERT INTO new SELECT {values} FROM {numbers(count)}")
        db.execute("DROP TABLE new")
        open_table(db, tmp_path / name, name)
    query = "SELECT count(city) FROM shops, sales, items WHERE shop = shops.id AND item = items.id AND size = 7"
    assert [row[3].split()[1] for row in db.execute(f"EXPLAIN QUERY PLAN {query}")] == ["items", "sales", "shops"]
    assert db.execute(query).fetchone() == (200,)


@pytest.mark.parametrize("lines_per_id", [3, 50])
def test_a_join_on_the_key_and_more_tests_few_rows_for_each_match(db, tmp_path, lines_per_id):
    create(db, tmp_path / "t", "id BIGINT, line INT, price DECIMAL(9, 2), PRIMARY KEY (id, line), bucket=2")
    db.execute(f"INSERT INTO t SELECT n / {lines_per_id}, n % {lines_per_id}, n / 4.0 FROM {numbers(600)}")
    native_copy(db)
    db.execute("CREATE TABLE l AS SELECT id, iif(line = 2, NULL, price) AS price FROM t")
    calls = []
    db.create_function("seen", 1, lambda value: calls.append(value) or value, deterministic=True)
    query = "SELECT * FROM l LEFT JOIN {} a ON a.id = l.id AND a.price = seen(l.price)"
    assert agree(db, query)["join_indexes"] == 1
    calls.clear()
    db.execute(query.format("t")).fetchall()
    assert len(calls) <= 600 * 5
