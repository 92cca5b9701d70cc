"""Parquet files that pyarrow wrote, opened with no table around them."""

import datetime
import json
import random
import sqlite3
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import native_copy, open_table, scan_stats

ROWS = 12_000
EPOCH = datetime.datetime(1970, 1, 1)


def moment(micros):
    return EPOCH + datetime.timedelta(microseconds=micros)


# Each column's type, and a random value of it.
SCALARS = {
    "flag": (pa.bool_(), lambda r: r.random() < 0.3),
    "i8": (pa.int8(), lambda r: r.randint(-128, 127)),
    "i16": (pa.int16(), lambda r: r.randint(-(2**15), 2**15 - 1)),
    "i32": (pa.int32(), lambda r: r.randint(-(2**31), 2**31 - 1)),
    "i64": (pa.int64(), lambda r: r.randint(-(2**63), 2**63 - 1) >> r.choice([0, 40])),
    "u8": (pa.uint8(), lambda r: r.getrandbits(8)),
    "u16": (pa.uint16(), lambda r: r.getrandbits(16)),
    "u32": (pa.uint32(), lambda r: r.getrandbits(32)),
    "u64": (pa.uint64(), lambda r: r.getrandbits(64)),
    "f16": (pa.float16(), lambda r: r.randint(-1000, 1000) / 8),
    "f32": (pa.float32(), lambda r: r.uniform(-1e9, 1e9)),
    "f64": (pa.float64(), lambda r: r.uniform(-1, 1)),
    "d9": (pa.decimal128(9, 2), lambda r: Decimal(r.randint(-(10**8), 10**8)).scaleb(-2)),
    "d18": (pa.decimal128(18, 4), lambda r: Decimal(r.randint(-(10**17), 10**17)).scaleb(-4)),
    "d38": (pa.decimal128(38, 6), lambda r: Decimal(r.randint(-(10**27), 10**27)).scaleb(-6)),
    "word": (pa.string(), lambda r: r.choice(["", "a", "äpfel", "pear", "🍐"])),
    "text": (pa.string(), lambda r: "prefix" * r.randrange(9) + str(r.random())),
    "blob": (pa.binary(), lambda r: r.randbytes(r.randrange(6))),
    "fixed": (pa.binary(3), lambda r: r.randbytes(3)),
    "day": (pa.date32(), lambda r: moment(r.randint(-(10**16), 10**16)).date()),
    "time_ms": (pa.time32("ms"), lambda r: moment(r.randrange(10**8) * 1000).time()),
    "time_us": (pa.time64("us"), lambda r: moment(r.randrange(10**11)).time()),
    "ms": (pa.timestamp("ms"), lambda r: moment(r.randint(-(10**12), 10**12) * 1000)),
    "us": (pa.timestamp("us"), lambda r: moment(r.randint(-(10**15), 10**15))),
    "ns": (pa.timestamp("ns"), lambda r: moment(r.randint(-(10**15), 10**15))),
    "absent": (pa.null(), lambda r: None),
}


def shown(value):
    """A scalar as SQL gives it under decimals=text."""
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, datetime.datetime | datetime.time):
        return str(value).rstrip("0") if value.microsecond else str(value)
    return str(value) if isinstance(value, datetime.date) else value


@pytest.fixture(scope="module")
def scalars():
    """A table with stretches of no, some and only NULLs, and its rows as SQL gives them."""
    chance = random.Random(1)
    columns = {"id": pa.array(range(ROWS)), "dice": pa.array([chance.randrange(50) for _ in range(ROWS)])}
    for name, (kind, make) in SCALARS.items():
        share = [0, 0.3, 1, 0.01]
        values = [None if chance.random() < share[i * 4 // ROWS] else make(chance) for i in range(ROWS)]
        columns[name] = pa.array(values, kind)
    table = pa.table(columns)
    as_read = table.set_column(table.column_names.index("u64"), "u64", table["u64"].cast(pa.decimal128(20, 0)))
    return table, [tuple(map(shown, row.values())) for row in as_read.to_pylist()]


def open_written(db, tmp_path, table, exact=False, **options):
    pq.write_table(table, tmp_path / "t.parquet", **options)
    open_table(db, tmp_path / "t.parquet", options={"decimals": "text"} if exact else {})


def encoded(**encodings):
    columns = {column: encoding for encoding, names in encodings.items() for column in names.split()}
    return {"use_dictionary": False, "column_encoding": columns}


WAYS = {
    **{codec: {"compression": codec} for codec in ("none", "snappy", "gzip", "zstd", "lz4")},
    "plain": {"use_dictionary": False, "write_page_checksum": True},
    "dictionary overflows": {"dictionary_pagesize_limit": 2000, "write_page_index": True},
    "small groups": {"row_group_size": 999, "write_page_index": True},
    "int96": {"use_deprecated_int96_timestamps": True},
    "integer decimals": {"store_decimal_as_integer": True},
    "delta": encoded(
        DELTA_BINARY_PACKED="id i8 i16 i32 i64 u32 u64 day time_us ns",
        DELTA_BYTE_ARRAY="text fixed d38",
        DELTA_LENGTH_BYTE_ARRAY="word blob",
        RLE="flag",
    ),
    "split": encoded(BYTE_STREAM_SPLIT="i16 i32 i64 f16 f32 f64 d18 fixed us"),
}


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("way", WAYS)
def test_scalars(db, tmp_path, scalars, way, version):
    table, rows = scalars
    open_written(db, tmp_path, table, exact=True, data_page_version=version, max_rows_per_page=1700, **WAYS[way])
    assert db.execute("SELECT * FROM t WHERE dice = 7").fetchall() == [row for row in rows if row[1] == 7]
    assert db.execute("SELECT * FROM t WHERE dice > 9").fetchall() == [row for row in rows if row[1] > 9]
    assert db.execute("SELECT * FROM t").fetchall() == rows
    assert db.execute("SELECT * FROM t WHERE id = 4321").fetchall() == [rows[4321]]


@pytest.mark.parametrize("column", SCALARS)
def test_pruning_loses_no_row(db, tmp_path, scalars, column):
    table = scalars[0].select(["id", column]).slice(2500, 4000)
    if column not in ("absent", "f16"):
        table = table.sort_by(column)
    blooms = {} if column == "flag" else {column: {"ndv": 500}}
    options = {"row_group_size": 500, "max_rows_per_page": 50, "write_page_index": True}
    open_written(db, tmp_path, table, exact=column in ("u64", "d38"), bloom_filter_options=blooms, **options)
    native_copy(db)
    for (value,) in db.execute(f"SELECT {column} FROM native WHERE rowid % 250 < 2").fetchall():
        for operator in ("=", "<", ">=", "IS", "IS NOT"):
            query = f"SELECT count(*), sum(id) FROM {{}} WHERE {column} {operator} ?"
            ours, native = (db.execute(query.format(name), (value,)).fetchall() for name in ("t", "native"))
            assert ours == native, (operator, value)


def test_statistics_skip_row_groups(db, tmp_path):
    open_written(db, tmp_path, pa.table({"id": range(1000)}), row_group_size=100)
    assert db.execute("SELECT count(id) FROM t WHERE id BETWEEN 250 AND 349").fetchone() == (100,)
    assert (scan_stats(db)["row_groups_read"], scan_stats(db)["row_groups_skipped"]) == (2, 8)


def test_a_lookup_reads_one_page_of_each_column(db, tmp_path):
    table = pa.table({"id": range(10_000), "note": [f"n{i}" for i in range(10_000)]})
    open_written(db, tmp_path, table, max_rows_per_page=100, write_page_index=True, use_dictionary=False)
    assert db.execute("SELECT id, note FROM t WHERE id = 5050").fetchall() == [(5050, "n5050")]
    stats = scan_stats(db)
    assert (stats["pages_read"], stats["pages_skipped"]) == (2, 99)
    assert stats["bytes_read"] < (tmp_path / "t.parquet").stat().st_size / 8


def test_pages_with_no_wanted_row_are_not_read_without_an_index(db, tmp_path):
    table = pa.table({"id": range(10_000), "note": [f"n{i}" for i in range(10_000)]})
    open_written(db, tmp_path, table, max_rows_per_page=100)
    assert db.execute("SELECT note FROM t WHERE id = 5050").fetchall() == [("n5050",)]
    assert scan_stats(db)["pages_read"] == 100 + 1


@pytest.mark.parametrize(
    "options",
    [{}, {"use_dictionary": False, "bloom_filter_options": {"c": {"ndv": 1000, "fpp": 1e-4}}}],
    ids=["dictionary", "bloom filter"],
)
@pytest.mark.parametrize("make", [int, float, str], ids=lambda make: make.__name__)
def test_contents_skip_row_groups_that_bounds_cannot(db, tmp_path, options, make):
    values = [make(i % 100 * 10 + i // 100) for i in range(1000)]
    open_written(db, tmp_path, pa.table({"c": values}), row_group_size=100, **options)
    assert db.execute("SELECT c FROM t WHERE c = ?", (make(503),)).fetchall() == [(make(503),)]
    assert scan_stats(db)["row_groups_skipped"] == 9


def test_nan_is_null_whatever_the_null_count(db, tmp_path):
    table = pa.table({"c": [1.0, float("nan"), -0.0, float("nan"), float("nan"), float("nan")]})
    open_written(db, tmp_path, table, row_group_size=2, write_page_index=True)
    assert db.execute("SELECT count(*) FROM t WHERE c IS NULL").fetchone() == (4,)
    assert db.execute("SELECT count(*) FROM t WHERE c = 0.0").fetchone() == (1,)


POINT = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
NESTED = {
    "numbers": pa.list_(pa.int64()),
    "grid": pa.list_(pa.list_(pa.field("item", pa.int32(), nullable=False))),
    "point": POINT,
    "points": pa.list_(POINT),
    "named": pa.map_(pa.string(), POINT),
    "deep": pa.struct([("inner", pa.struct([("m", pa.map_(pa.string(), pa.list_(pa.bool_())))]))]),
}


def random_value(chance, kind, nullable=True):
    if nullable and chance.random() < 0.2:
        return None
    if pa.types.is_map(kind):
        return {f"k{i}": random_value(chance, kind.item_type) for i in range(chance.randrange(3))}
    if pa.types.is_list(kind):
        return [random_value(chance, kind.value_type, kind.value_field.nullable) for _ in range(chance.randrange(4))]
    if pa.types.is_struct(kind):
        return {field.name: random_value(chance, field.type) for field in kind}
    number = chance.randrange(1000)
    return str(number) if kind == pa.string() else number < 500 if kind == pa.bool_() else number


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("indexed", [False, True])
def test_nested(db, tmp_path, version, indexed):
    chance = random.Random(2)
    rows = [[i, i % 37, *(random_value(chance, kind) for kind in NESTED.values())] for i in range(ROWS)]
    schema = pa.schema({"id": pa.int32(), "dice": pa.int32(), **NESTED})
    table = pa.table([list(column) for column in zip(*rows, strict=True)], schema)
    options = {"data_page_size": 500, "write_batch_size": 100, "dictionary_pagesize_limit": 3000}
    open_written(db, tmp_path, table, data_page_version=version, write_page_index=indexed, **options)

    def select(where):
        found = db.execute(f"SELECT * FROM t WHERE {where}")
        return [[json.loads(value) if isinstance(value, str) else value for value in row] for row in found]

    assert select("dice = 3") == rows[3::37]
    assert select("id >= 11000") == rows[11000:]
    assert select("1") == rows


def test_a_file_with_no_rows(db, tmp_path):
    open_written(db, tmp_path, pa.table({"c": pa.array([], pa.string())}))
    assert db.execute("SELECT * FROM t").fetchall() == []


def test_a_few_columns_of_a_very_wide_file(db, tmp_path):
    pq.write_table(pa.table({f"c{i}": [i] for i in range(10_000)}), tmp_path / "t.parquet")
    open_table(db, tmp_path / "t.parquet", options={"columns": "c9999, c17"})
    assert db.execute("SELECT * FROM t").fetchall() == [(9999, 17)]


def test_a_decimal_of_over_38_digits_is_refused(db, tmp_path):
    with pytest.raises(sqlite3.Error, match=r"DECIMAL\(40, 0\)"):
        open_written(db, tmp_path, pa.table({"c": pa.array([1], pa.decimal256(40, 0))}))


@pytest.mark.parametrize("where", ["a > 500 AND b > 300", "a < 50 OR b < 50", "a > 100 AND (b = 7 OR c = 200)"])
def test_page_indexes_of_several_columns_combine(db, tmp_path, where):
    table = pa.table({"a": range(1000), "b": range(1000, 0, -1), "c": range(1000)})
    open_written(db, tmp_path, table, max_rows_per_page=10, write_page_index=True)
    native_copy(db)
    expected = db.execute(f"SELECT * FROM native WHERE {where}").fetchall()
    assert sorted(db.execute(f"SELECT * FROM t WHERE {where}")) == expected
