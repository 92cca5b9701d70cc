"""ORDER BY and rowid bounds answer as on a native copy, and read no more than they must."""

import random
import resource
import shutil
import sqlite3
from collections import Counter

import pytest

from support import EXTENSION, connect, native_copy, open_table, quote, scan_stats
from support.fixtures import FIXTURE_NAMES, load_fixture
from support.writing import create, numbered, one

ODD_DAYS = ["-0001-12-31", "-0044-03-15", "+10000-01-01", "+100000-01-01", "+20000-06-01"]
VALUES = {
    "INT": lambda rng, spread: rng.randrange(-spread, spread),
    "BIGINT": lambda rng, spread: rng.randrange(-spread, spread) * 10**15 + rng.randrange(2),
    "STRING": lambda rng, spread: (
        rng.choice(["", "0", "a", "A", "é", "\uffff", "😀", "x" * 20]) + str(rng.randrange(spread))
    ),
    "BYTES": lambda rng, spread: bytes([rng.choice([0, 127, 128, 255])]) + b"%d" % rng.randrange(spread),
    "DATE": lambda rng, spread: f"{1960 + rng.randrange(spread)}-01-02",
    "DATE ": lambda rng, spread: rng.choice([*ODD_DAYS, *(f"{1960 + rng.randrange(spread)}-01-02" for _ in range(9))]),
    "TIMESTAMP(6)": lambda rng, spread: f"{1960 + rng.randrange(spread)}-01-02 03:04:05{rng.choice(['', '.25', '.3'])}",
    "DECIMAL(10, 2)": lambda rng, spread: f"{rng.randrange(-spread, spread)}.25",
    "DECIMAL(30, 20)": lambda rng, spread: f"{rng.randrange(-2, 2)}.25{rng.randrange(spread):018}",
    "DOUBLE": lambda rng, spread: rng.choice(["NaN", "-0.0", "0.0", rng.randrange(-spread, spread) / 4]),
}
PARTITION_TYPES = ["INT", "STRING", "DATE", "DATE "]
LAYOUTS = [
    "PRIMARY KEY (a), bucket=3, 'write-only'=true",
    "PRIMARY KEY (a, b), bucket=1, 'write-only'=true",
    "PRIMARY KEY (a, b), bucket=12",
    "PRIMARY KEY (a, b), bucket=2, 'merge-engine'='partial-update', 'ignore-delete'=true",
    "PRIMARY KEY (a, b), bucket=2, 'deletion-vectors.enabled'=true",
    "PRIMARY KEY (p, a, b), PARTITIONED BY (p), bucket=2, 'write-only'=true",
    "PRIMARY KEY (a, p, b), PARTITIONED BY (p)",
    "PARTITIONED BY (p)",
    "'deletion-vectors.enabled'=true",
]


def copy_with_rowids(db):
    native_copy(db, rowids=True)
    return [quote(name) for (name,) in db.execute("SELECT name FROM pragma_table_info('native')")]


def plan(db, query, parameters=()):
    return " | ".join(row[3] for row in db.execute("EXPLAIN QUERY PLAN " + query, parameters))


def assert_same_order(db, columns, order, where="", parameters=(), limit=""):
    """Rows that tie may come in any order, and a LIMIT may keep any of them. Says whether SQLite sorted."""
    terms = [term.removesuffix(" DESC") for term in order]
    select = f"SELECT {', '.join(terms + columns)} FROM {{}} {where and 'WHERE ' + where}"
    query = f"{select} ORDER BY {', '.join(order)} {limit}"
    found, wanted = (db.execute(query.format(name), parameters).fetchall() for name in ("t", "native"))
    assert [row[: len(terms)] for row in found] == [row[: len(terms)] for row in wanted], (query, parameters)
    assert not Counter(found) - Counter(db.execute(select.format("native"), parameters)), (query, parameters)
    return "TEMP B-TREE" in plan(db, query.format("t"), parameters)


def ask_at_random(db, rng, key, rounds):
    """Returns how many of the queries needed no sort."""
    names = copy_with_rowids(db)
    everything = [*names, "rowid"]
    rows = db.execute(f"SELECT {', '.join(everything)} FROM native").fetchall() or [[0] * len(everything)]
    unsorted = 0
    for _ in range(rounds):
        start = rng.choice([0, 0, 1])
        order = key[start : start + rng.randint(1, 3)] or ["rowid"]
        order = rng.choice([order] * 5 + [["rowid"], [*order, "rowid"], order[::-1], [*order, rng.choice(names)]])
        descending = rng.random() < 0.5
        order = [term + " DESC" * (descending != (rng.random() < 0.1)) for term in order]
        conditions, parameters = [], []
        for column in [*key[:start], *rng.sample([*key, "rowid", rng.choice(names)], rng.randrange(3))]:
            value = rng.choice(rows)[everything.index(column)]
            comparison = "=" if column in key[:start] else rng.choice(["=", "<", "<=", ">", ">=", "IS"])
            if rng.random() < 0.5 and not isinstance(value, float) and "\0" not in str(value):
                text = one(db, "SELECT quote(?)", value).replace("{", "{{").replace("}", "}}")
                conditions.append(f"{column} {comparison} {text}")
            else:
                conditions.append(f"{column} {comparison} ?")
                parameters.append(value)
        limit = rng.choice(["", "LIMIT 1", "LIMIT 20 OFFSET 3", "LIMIT 1000000"])
        columns = rng.choice([[], names, [rng.choice(everything)]])
        where = " AND ".join(conditions)
        unsorted += not assert_same_order(db, columns, order, where, parameters, limit)
    for column in key[:1]:
        for query in (
            f"SELECT min({column}) FROM {{}}",
            f"SELECT max({column}) FROM {{}}",
            f"SELECT {column}, count(*) FROM {{}} GROUP BY 1 ORDER BY 1 DESC",
            f"SELECT DISTINCT {column} FROM {{}} ORDER BY 1",
            f"SELECT count(*) FROM (SELECT DISTINCT {column} FROM {{}})",
        ):
            assert db.execute(query.format("t")).fetchall() == db.execute(query.format("native")).fetchall(), query
    return unsorted


def key_of(table):
    schema = numbered(table, "schema")[-1]
    return [quote(name) for name in schema["primaryKeys"] or schema["partitionKeys"]]


@pytest.mark.parametrize("name", FIXTURE_NAMES)
def test_tables_that_java_wrote(db, name):
    fixture = load_fixture(name)
    for read in fixture.reads:
        open_table(db, fixture.table, options=read.options | read.dump.sql_options)
        shown = {quote(column) for (column,) in db.execute("SELECT name FROM pragma_table_info('t')")}
        ask_at_random(db, random.Random(name), [column for column in key_of(fixture.table) if column in shown], 12)


@pytest.mark.parametrize("seed", range(4 * len(LAYOUTS)))
def test_random_tables(db, tmp_path, seed):
    rng = random.Random(seed)
    types = [rng.choice(PARTITION_TYPES), *rng.choices(list(VALUES), k=2)]
    spreads = [2, rng.choice([3, 40, 5000]), 400]
    definition = (
        f"p {types[0]}, a {types[1]}, b {types[2]}, v STRING, n ARRAY<INT>, {LAYOUTS[seed % len(LAYOUTS)]}, "
        f"'file.format'={rng.choice(['parquet', 'parquet', 'orc', 'avro'])}, "
        f"'target-file-size'='{rng.choice([4, 900])} kb'"
    )
    table = create(db, tmp_path / "t", definition)
    for commit in range(4):
        db.execute("BEGIN")
        db.executemany(
            "INSERT INTO t VALUES (?, ?, ?, ?, json_array(?))",
            (
                [*(VALUES[kind](rng, spread) for kind, spread in zip(types, spreads, strict=True)), f"v{i % 7}", commit]
                for i in range(6000 if seed % 4 == 1 and commit == 0 else rng.choice([5, 300]))
            ),
        )
        if "partial-update" not in definition:
            db.execute("DELETE FROM t WHERE v = ?", (f"v{commit}",))
        if commit < 3 or seed % 2:  # Otherwise the last rows stay uncommitted.
            db.execute("COMMIT")
    db.execute("SELECT paimon_config('threads', ?), paimon_config('memory', ?)", (seed % 3, rng.choice([10**5, 10**8])))
    assert ask_at_random(db, rng, key_of(table), 25) > 0


def fill(db, count, values="n, n % 3, 'row ' || n", start=0):
    db.execute(
        f"INSERT INTO t WITH RECURSIVE c(n) AS (SELECT ? UNION ALL SELECT n + 1 FROM c LIMIT ?) SELECT {values} FROM c",
        (start, count),
    )


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A key table whose two buckets each have a run of 100,000 rows and one of updates, and an append table."""
    folder = tmp_path_factory.mktemp("large")
    db = connect()
    create(db, folder / "keyed", "a BIGINT, b INT, v STRING, PRIMARY KEY (a, b), bucket=2, 'write-only'=true")
    fill(db, 200_000, "n / 4, n % 4, 'old'")
    fill(db, 2000, "n * 25, 1, 'new'")
    db.execute("DROP TABLE t")
    create(db, folder / "append", "a BIGINT, b INT, v STRING, 'write-only'=true")
    fill(db, 100_000)
    fill(db, 100_000, start=100_000)
    db.close()
    return folder


@pytest.mark.parametrize(
    ("table", "query", "first"),
    [
        ("keyed", "SELECT * FROM t ORDER BY a, b LIMIT 101", (0, 0, "old")),
        ("keyed", "SELECT * FROM t ORDER BY a DESC, b DESC LIMIT 101", (49999, 3, "old")),
        ("keyed", "SELECT max(a) FROM t", (49999,)),
        ("keyed", "SELECT * FROM t WHERE a = 25 ORDER BY b DESC LIMIT 9 OFFSET 2", (25, 1, "new")),
        ("keyed", "SELECT * FROM t WHERE a > :a OR (a = :a AND b > :b) ORDER BY a, b LIMIT 101", (40000, 1, "new")),
        ("keyed", "SELECT * FROM t WHERE (a, b) > (:a, :b) ORDER BY a, b LIMIT 101", (40000, 1, "new")),
        ("append", "SELECT * FROM t ORDER BY rowid LIMIT 101", (0, 0, "row 0")),
        ("append", "SELECT * FROM t ORDER BY rowid DESC LIMIT 101", (199999, 1, "row 199999")),
        ("append", "SELECT * FROM t WHERE rowid > :rowid ORDER BY rowid LIMIT 101", (190001, 2, "row 190001")),
        ("append", "SELECT * FROM t WHERE rowid = :rowid", (190000, 1, "row 190000")),
    ],
)
def test_a_page_reads_little_of_the_table(db, large, table, query, first):
    open_table(db, large / table)
    db.execute("SELECT paimon_config('threads', 0)")
    parameters = {"a": "40000", "b": "0", "rowid": str(one(db, "SELECT max(rowid) FROM t WHERE a = 190000"))}
    assert "TEMP B-TREE" not in plan(db, query, parameters)
    assert db.execute(query, parameters).fetchall()[0] == first
    assert scan_stats(db)["rows_read"] < 50_000


@pytest.mark.parametrize("order", [["a", "b"], ["a DESC", "b DESC"], ["rowid DESC"]])
def test_all_of_a_large_table(db, large, order):
    open_table(db, large / "keyed")
    copy_with_rowids(db)
    assert not assert_same_order(db, ["v"], order, "b < 2", limit="LIMIT -1")


@pytest.mark.parametrize("value", [-1, 0, 2.5, "3", " 3.0", "three", b"3", None, 2**63 - 1, -(2**63), 1e300])
def test_rowids_compare_with_any_value(db, tmp_path, value):
    create(db, tmp_path / "t", "a BIGINT, b INT, v STRING")
    fill(db, 6)
    copy_with_rowids(db)
    for comparison in ("=", "<", "<=", ">", ">=", "!=", "IS"):
        assert_same_order(db, ["v"], ["rowid"], f"rowid {comparison} ?", [value])


def test_the_rowids_of_the_past_are_in_order_too(db, tmp_path):
    create(db, tmp_path / "t", "a BIGINT, b INT, v STRING")
    fill(db, 6)
    rowids = sorted(db.execute("SELECT rowid FROM t(1)"))
    assert db.execute("SELECT rowid FROM t(1) WHERE rowid > ? ORDER BY rowid", rowids[1]).fetchall() == rowids[2:]


def test_partitions_are_opened_as_they_come_due(db, tmp_path):
    create(db, tmp_path / "t", "a BIGINT, p INT, v STRING, PRIMARY KEY (p, a), PARTITIONED BY (p), bucket=2")
    fill(db, 400, "n, n / 20, ''")
    db.execute("SELECT paimon_config('threads', 0)")
    for order, first in (("p, a", 0), ("p DESC, a DESC", 399), ("a", 0)):
        assert one(db, f"SELECT a FROM t ORDER BY {order} LIMIT 1") == first
        assert scan_stats(db)["files_read"] <= 2


def test_more_buckets_overlap_than_files_may_be_open(db, tmp_path):
    create(db, tmp_path / "t", "a BIGINT, b INT, v STRING, PRIMARY KEY (a, b), bucket=24, 'bucket-key'=b")
    fill(db, 24 * 4500, "n / 240, n % 240, ''")
    db.execute("SELECT paimon_config('memory', '2 mb')")
    assert "TEMP B-TREE" in plan(db, "SELECT * FROM t ORDER BY a, b")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with open(tmp_path / "probe", "w") as probe:
        resource.setrlimit(resource.RLIMIT_NOFILE, (probe.fileno() + 12, limits[1]))
    try:
        found = [
            db.execute(f"SELECT a, b FROM t ORDER BY {order} LIMIT -1").fetchall()
            for order in ("a, b", "a DESC, b DESC")
        ]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert found[0] == found[1][::-1] == [divmod(n, 240) for n in range(24 * 4500)]


def test_signed_years_are_in_order(db, tmp_path):
    create(db, tmp_path / "t", "a DATE, b INT, v STRING, PRIMARY KEY (a, b), bucket=1")
    fill(db, 9000, "printf('%+05d-01-01', (n / 3 - 1500) * 11), n % 3, printf('%20d', n)")
    copy_with_rowids(db)
    for order in (["a"], ["a DESC", "b DESC"]):
        assert not assert_same_order(db, ["b", "v"], order)
    assert db.execute("SELECT min(a), max(a) FROM t").fetchone() == ("-16500-01-01", "+16489-01-01")


@pytest.mark.parametrize("memory", ["256 mb", 1])
def test_a_join_index_keeps_the_order(db, tmp_path, memory):
    create(db, tmp_path / "t", "a BIGINT, b INT, v STRING, PRIMARY KEY (a, b), bucket=3")
    fill(db, 900, "n % 90, n / 90, iif(n % 2, '0.3', n % 11)")
    copy_with_rowids(db)
    db.execute("SELECT paimon_config('memory', ?)", (memory,))
    for inner in (
        "SELECT max(a) FROM {} WHERE v = o.v",
        "SELECT a FROM {} WHERE v = o.b * 0.1 + 0.2 ORDER BY a DESC, b DESC LIMIT 1",
        "SELECT b FROM {} WHERE a = o.a ORDER BY b DESC LIMIT 1 OFFSET 1",
    ):
        query = f"SELECT ({inner}) FROM native o"
        assert db.execute(query.format("native")).fetchall() == db.execute(query.format("t")).fetchall()
        assert scan_stats(db)["join_indexes"] == 1 or memory == 1


def test_a_column_that_is_fetched_late_belongs_to_its_row(db, tmp_path):
    filler = ", ".join(f"c{i} INT" for i in range(70))
    create(db, tmp_path / "t", f"a BIGINT, b INT, {filler}, v STRING, PRIMARY KEY (a, b), bucket=5")
    fill(db, 3000, f"n / 1000, n, {'0, ' * 70} n")
    db.execute("SELECT paimon_config('memory', 1)")
    rows = db.execute("SELECT b, iif(b % 1000 = 777 AND a = 1, v, b) FROM t ORDER BY a LIMIT -1").fetchall()
    assert sorted((b, int(v)) for b, v in rows) == [(n, n) for n in range(3000)]


@pytest.mark.parametrize(
    ("setup", "options", "order"),
    [
        ("", {}, "s COLLATE NOCASE"),
        ("", {}, "s NULLS LAST"),
        ("PRAGMA encoding='UTF-16le'", {}, "s"),
        ("", {"decimals": "text"}, "s, d COLLATE BINARY"),
    ],
)
def test_other_orders_are_left_to_sqlite(db, tmp_path, setup, options, order):
    create(db, tmp_path / "t", "s STRING, d DECIMAL(5, 1), PRIMARY KEY (s, d)")
    db.execute("INSERT INTO t VALUES ('a', 9), ('a', 10), ('B', 1), ('Ā', 1), ('ÿ', 1)")
    other = sqlite3.connect(":memory:", isolation_level=None)
    other.execute(setup)
    other.enable_load_extension(True)
    other.load_extension(str(EXTENSION))
    open_table(other, tmp_path / "t", options=options)
    copy_with_rowids(other)
    found, wanted = (
        other.execute(f"SELECT * FROM {name} ORDER BY {order}, d LIMIT 9").fetchall() for name in ("t", "native")
    )
    assert found == wanted


def test_a_file_that_is_out_of_order_is_an_error(db, tmp_path):
    table = create(
        db,
        tmp_path / "t",
        "a BIGINT, b INT, v STRING, PRIMARY KEY (v), bucket=1, 'file.format'=avro, 'file.compression'=none",
    )
    fill(db, 5)
    (file,) = table.rglob("data-*.avro")
    file.write_bytes(file.read_bytes().replace(b"row 1", b"row 3"))
    with pytest.raises(sqlite3.DatabaseError, match=f"{file.name}.*out of order"):
        db.execute("SELECT v FROM t ORDER BY v").fetchall()


def test_a_table_made_anew_is_not_trusted_to_have_the_old_order(db, tmp_path):
    table = create(db, tmp_path / "t", "a BIGINT, b INT, v STRING, PRIMARY KEY (a), bucket=1")
    query = "SELECT a FROM t ORDER BY a LIMIT 3"
    assert db.execute(query).fetchall() == []
    shutil.rmtree(table)
    other = connect()
    create(other, table, "a BIGINT, b INT, v STRING")
    fill(other, 9, "9 - n, 0, ''")
    assert db.execute(query).fetchall() == [(1,), (2,), (3,)]
