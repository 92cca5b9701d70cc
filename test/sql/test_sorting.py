"""The engine sorts for ORDER BY with LIMIT, for max() and for GROUP BY, and answers as SQLite's sorter would."""

import random
import sqlite3

import pytest

from support import connect, native_copy, open_table, scan_stats
from support.fixtures import FIXTURE_NAMES, load_fixture
from support.manifests import edit_manifests
from support.writing import create, one, run

ROWS = 60_000
# Each column's type, and its value in row n. `r` is a number that is scattered over 0 to 99,999.
COLUMNS = {
    "id": ("BIGINT", "n"),
    "part": ("INT", "n / 25000"),
    "tiny": ("TINYINT", "nullif(r % 5 - 2, 1)"),
    "big": ("BIGINT", "iif(r % 9001 = 0, NULL, iif(r % 9002 = 0, -9223372036854775808, r - 50000))"),
    "real": ("DOUBLE", "CASE r % 7001 WHEN 0 THEN 'NaN' WHEN 1 THEN NULL WHEN 2 THEN 9e999 ELSE r / 8.0 END"),
    "zero": ("FLOAT", "CASE r % 5 WHEN 0 THEN '-0.0' WHEN 1 THEN 0 WHEN 2 THEN 'NaN' WHEN 3 THEN -1.5 END"),
    "price": ("DECIMAL(12, 2)", "r % 3000 / 4.0"),
    "flag": ("STRING", "nullif(substr('AbcÉ', r % 6, 1), 'c')"),
    "url": ("STRING", "'https://example.com/a/long/path/' || iif(r % 50, '', printf('%300d', 0)) || r"),
    "bytes": ("BYTES", "zeroblob(r % 20)"),
    "day": ("DATE", "date('2000-01-01', (n / 40) || ' days')"),
    "moment": ("TIMESTAMP(9)", "datetime('1400-01-01', (r * 3) || ' days')"),
    "sparse": ("INT", "iif(r % 20000 = 7, r, NULL)"),
}
LAYOUTS = {
    "append": "'target-file-size'='300 kb'",
    "one file": "'write-only'=true",
    "orc": "PARTITIONED BY (part), 'file.format'=orc",
    "avro": "'file.format'=avro",
    "merged": "PRIMARY KEY (id), bucket=2, 'write-only'=true",
    "combined": "PRIMARY KEY (part, id), PARTITIONED BY (part), bucket=1, 'merge-engine'='partial-update'",
    "deletions": "'deletion-vectors.enabled'=true",
}


def plan(db, query, parameters=()):
    return " | ".join(row[3] for row in db.execute("EXPLAIN QUERY PLAN " + query, parameters))


def insert(db, count, step=1, scatter=7919):
    db.execute(
        f"INSERT OR REPLACE INTO t WITH RECURSIVE c(n) AS (SELECT 0 UNION ALL SELECT n + {step} FROM c LIMIT {count}) "
        f"SELECT {', '.join(value for _, value in COLUMNS.values())} FROM (SELECT n, n * {scatter} % 100000 r FROM c)"
    )


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """Gives the folder of a layout's table, which it makes on first use."""
    folder = tmp_path_factory.mktemp("sorting")

    def table(layout):
        if not (folder / layout).exists():
            db = connect()
            columns = ", ".join(f"{name} {kind}" for name, (kind, _) in COLUMNS.items())
            if layout == "avro":
                columns = columns.replace("TIMESTAMP(9)", "TIMESTAMP(6)")
            create(db, folder / layout, f"{columns}, {LAYOUTS[layout]}")
            insert(db, ROWS)
            if "PRIMARY KEY" in LAYOUTS[layout]:
                insert(db, ROWS // 7, step=7, scatter=104729)
            if layout in {"merged", "deletions"}:
                db.execute("DELETE FROM t WHERE big > 49900 OR id < 3")
            db.close()
        return folder / layout

    return table


def assert_as_native(db, query, parameters=()):
    """The native copy has the rows in the order of a scan, so even ties must come alike."""
    found, wanted = (db.execute(query.replace("{}", name), parameters).fetchall() for name in ("t", "native"))
    if found != wanted:
        pytest.fail(f"{query}: {found!r:.400} but wanted {wanted!r:.400}")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_first_rows_in_any_order(db, tables, layout):
    rng = random.Random(layout)
    open_table(db, tables(layout))
    native_copy(db)
    unordered = [name for name in COLUMNS if name not in {"id", "part"}]
    for column in unordered:
        for direction in ("", "DESC"):
            db.execute("SELECT paimon_config('threads', ?)", (rng.randrange(3),))
            order = f"{column} {direction}" + rng.choice(["", "", f", {rng.choice(unordered)} DESC", ", id DESC"])
            where = rng.choice(["", "", "WHERE tiny >= 0", "WHERE flag = 'A' AND id > 100", "WHERE price < big"])
            limit = rng.choice(["1", "10", "10", "3 OFFSET 20", "?", "5000"])
            query = f"SELECT {rng.choice(['*', 'id', column])} FROM {{}} {where} ORDER BY {order} LIMIT {limit}"
            assert_as_native(db, query, [7] * query.count("?"))
            if "price < big" not in where:
                assert "sorted by" in plan(db, query.format("t"), [7] * query.count("?"))
        assert_as_native(db, f"SELECT max({column}) FROM {{}}")
        assert_as_native(db, f"SELECT min({column}) FROM {{}}")
        assert_as_native(db, f"SELECT min({column}) FROM {{}} WHERE tiny > 0 AND day > '2001-01-01'")


@pytest.mark.parametrize(("layout", "memory"), [("append", "1 mb"), ("merged", "256 mb")])
def test_groups_keep_the_order_of_a_scan(db, tables, layout, memory):
    open_table(db, tables(layout))
    native_copy(db)
    db.execute("SELECT paimon_config('memory', ?)", (memory,))
    for keys in ["flag, tiny", "zero", "bytes", "day", "price", "url", "moment, flag", "sparse", "real"]:
        query = f"SELECT {keys}, count(*), sum(real / 3), group_concat(id), url FROM {{}} GROUP BY {keys}"
        assert "TEMP B-TREE" not in plan(db, query.format("t"))
        assert_as_native(db, query)
    query = "SELECT flag, tiny, group_concat(id) FROM {} WHERE day > ? GROUP BY 1, 2 ORDER BY 1 DESC, 2"
    assert "TEMP B-TREE" not in plan(db, query.format("t"), ["2000-02-01"])
    assert_as_native(db, query, ["2000-02-01"])


@pytest.mark.parametrize("name", FIXTURE_NAMES)
def test_tables_that_java_wrote(db, name):
    fixture = load_fixture(name)
    for read in fixture.reads:
        open_table(db, fixture.table, options=read.options | read.dump.sql_options)
        native_copy(db)
        for (column,) in db.execute("SELECT printf('\"%w\"', name) FROM pragma_table_info('t')").fetchall():
            for query in (
                f"SELECT max({column}) FROM {{}}",
                f"SELECT {column} FROM {{}} ORDER BY 1 LIMIT 2",
                f"SELECT {column}, count(*) FROM {{}} GROUP BY 1",
            ):
                found, wanted = (db.execute(query.replace("{}", table)).fetchall() for table in ("t", "native"))
                assert found == wanted, query


@pytest.mark.parametrize("layout", ["append", "merged"])
@pytest.mark.parametrize("modulus", [3, 100, 5000, 10**6])
def test_more_rows_are_found_if_sqlite_rejects_the_first(db, tables, layout, modulus):
    open_table(db, tables(layout))
    native_copy(db)
    assert_as_native(db, f"SELECT max(big) FROM {{}} WHERE big % {modulus} = 2")
    assert_as_native(db, f"SELECT price FROM {{}} WHERE price * 4 % {modulus} = 2 ORDER BY 1 DESC")
    assert_as_native(db, f"SELECT * FROM {{}} WHERE id < big % {modulus} ORDER BY price DESC LIMIT 10")


@pytest.mark.parametrize("limit", [0, -1, 2**63 - 1, "3", 2.0])
def test_any_limit_and_offset(db, tables, limit):
    open_table(db, tables("append"))
    native_copy(db)
    assert_as_native(db, "SELECT id FROM {} WHERE id < 9000 ORDER BY price LIMIT ? OFFSET ?", [limit, limit])
    assert_as_native(db, "SELECT id FROM {} WHERE tiny IN (0, 2) ORDER BY price LIMIT 4 OFFSET ?", [limit])
    assert_as_native(db, "SELECT id FROM {} WHERE id < 0 ORDER BY price LIMIT ?", [limit])


@pytest.mark.parametrize("order", ["day DESC", "day", "day DESC, big"])
def test_the_threshold_skips_files_and_rows(db, tables, order):
    open_table(db, tables("append"))
    db.execute(f"SELECT * FROM t ORDER BY {order} LIMIT 5").fetchall()
    stats = scan_stats(db)
    assert stats["files_skipped"] > 0
    assert stats["rows_read"] < ROWS / 2
    assert stats["rows_returned"] == 5


@pytest.mark.parametrize("column", [name for name in COLUMNS if name != "part"])
def test_a_lone_min_gets_one_row(db, tables, column):
    open_table(db, tables("append"))
    one(db, f"SELECT min({column}) FROM t")
    assert scan_stats(db)["rows_returned"] == 1
    assert one(db, f"SELECT min({column}) FROM t WHERE {column} IS NULL") is None


@pytest.mark.parametrize(
    "query",
    [
        "SELECT min(big), count(*) FROM {}",
        "SELECT min(big), max(big) FROM {}",
        "SELECT min(-big) FROM {}",
        "SELECT min(big) FROM {} WHERE big % 1000 = 7",
        "SELECT min(big) FILTER (WHERE big > 0) FROM {}",
        "SELECT min(CAST(big AS TEXT)) FROM {}",
        "SELECT min(flag COLLATE reversed) FROM {}",
        "SELECT min(moment COLLATE reversed) FROM {}",
        "SELECT (SELECT min(big) FROM {}), (SELECT count(big) FROM {})",
        "SELECT (SELECT min(big) FROM {}), (SELECT min(tiny) FROM {}), (SELECT sum(id) FROM {})",
        "SELECT (SELECT max(id) FROM {} WHERE id % 7 = 0), (SELECT min(id) FROM {})",
        "SELECT min(big) FROM (SELECT big FROM {} LIMIT 10)",
        "SELECT min(big) FROM (SELECT big FROM {} LIMIT -1 OFFSET 59990)",
        "SELECT min(big) OVER (ROWS 1 PRECEDING) FROM {}",
        "SELECT min(big), rowid > 0 FROM {}",
        "SELECT min(big, 5) FROM {}",
    ],
)
def test_a_min_that_needs_other_rows(db, tables, query):
    open_table(db, tables("append"))
    native_copy(db)
    db.create_collation("reversed", lambda a, b: (a < b) - (a > b))
    assert_as_native(db, query)


def test_a_replaced_min_gets_every_row(db, tables):
    class Count:
        rows = 0

        def step(self, _):
            self.rows += 1

        def finalize(self):
            return self.rows

    open_table(db, tables("append"))
    assert one(db, "SELECT min(id) FROM t") == 0
    db.create_aggregate("min", 1, Count)
    assert one(db, "SELECT min(id) FROM t") == ROWS


def test_other_columns_are_decoded_for_the_winners_only(db, tmp_path):
    create(db, tmp_path / "t", "a BIGINT, v STRING")
    run(
        db,
        """INSERT INTO t WITH RECURSIVE c(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c LIMIT 200000)
        SELECT n * 7919 % 200003, hex(randomblob(40)) FROM c""",
    )
    db.execute("SELECT paimon_config('cache', 0)")
    one(db, "SELECT max(length(v)) FROM t")
    whole = scan_stats(db)["bytes_read"]
    assert one(db, "SELECT length(v) FROM t ORDER BY a DESC LIMIT 1") == 80
    assert scan_stats(db)["bytes_read"] < whole / 3


def test_uncommitted_rows_and_rowids(db, tmp_path):
    create(db, tmp_path / "t", ", ".join(f"{name} {kind}" for name, (kind, _) in COLUMNS.items()))
    insert(db, 20_000)
    db.execute("BEGIN")
    insert(db, 500, scatter=104729)
    db.execute("DELETE FROM t WHERE rowid IN (SELECT rowid FROM t ORDER BY big DESC LIMIT 4)")
    native_copy(db, rowids=True)
    assert one(db, "SELECT count(*) FROM native") == 20_496
    assert_as_native(db, "SELECT rowid, * FROM {} ORDER BY big DESC, rowid LIMIT 5")
    db.execute("DELETE FROM t WHERE big = (SELECT min(big) FROM native)")
    db.execute("DELETE FROM native WHERE big = (SELECT min(big) FROM native)")
    assert_as_native(db, "SELECT min(big) FROM {}")
    assert_as_native(db, "SELECT tiny, max(rowid), count(*) FROM {} GROUP BY tiny")


def test_long_decimals_that_sqlite_cannot_tell_apart_keep_their_order(db, tmp_path):
    create(db, tmp_path / "t", "n INT, wide DECIMAL(38, 18)")
    db.execute("INSERT INTO t VALUES (1, '1.000000000000000001'), (2, '1'), (3, '1.000000000000000002')")
    for direction in ("", "DESC"):
        assert db.execute(f"SELECT n FROM t ORDER BY wide {direction} LIMIT 2").fetchall() == [(1,), (2,)]


def test_timestamp_statistics_may_be_shifted_by_a_time_zone(db, tmp_path):
    path = create(db, tmp_path / "t", "ts TIMESTAMP(3), 'write-only'=true")
    for hour in range(20):
        db.execute("INSERT INTO t VALUES (datetime('2026-01-02', ?))", (f"{hour} hours",))

    def shift_the_latest(entry):
        statistics = entry["_FILE"]["_VALUE_STATS"]
        for bound in ("_MIN_VALUES", "_MAX_VALUES"):
            millis = int.from_bytes(statistics[bound][-8:], "little")
            if millis // 3_600_000 % 24 == 19:
                statistics[bound] = statistics[bound][:-8] + (millis - 8 * 3_600_000).to_bytes(8, "little")

    edit_manifests(path, shift_the_latest)
    assert one(db, "SELECT max(ts) FROM t").startswith("2026-01-02 19:00")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM t ORDER BY price",
        "SELECT * FROM t WHERE flag != 'A' ORDER BY price LIMIT 3",
        "SELECT t.flag, count(*) FROM t JOIN u USING (id) GROUP BY 1",
        "SELECT * FROM t(1) ORDER BY price LIMIT 3",
    ],
)
def test_sqlite_sorts_where_the_engine_might_sort_needless_rows(db, tables, query):
    open_table(db, tables("append"))
    db.execute("CREATE TABLE u(id INTEGER PRIMARY KEY)")
    assert "sorted by" not in plan(db, query)


def test_a_sort_can_be_interrupted(db, tables):
    open_table(db, tables("append"))
    db.create_function("stop", 0, lambda: db.interrupt() or 0, deterministic=True)
    for clause in ("ORDER BY big LIMIT 3", "GROUP BY flag", "GROUP BY url"):
        with pytest.raises(sqlite3.OperationalError, match="interrupt"):
            db.execute(f"SELECT url FROM t WHERE id >= stop() {clause}").fetchall()
