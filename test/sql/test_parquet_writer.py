"""The Parquet files that we write, as pyarrow sees them."""

import datetime
import json
import math
import sqlite3
from decimal import Decimal

import pyarrow.parquet as pq
import pytest

from support import fixture_table, scan_stats


@pytest.fixture
def write(db, tmp_path):
    """Creates the table `t`, commits the rows, and gives the one data file."""

    def run(definition, rows):
        db.execute(f"CREATE VIRTUAL TABLE t USING paimon('{tmp_path}/t', {definition})")
        db.execute("BEGIN")
        db.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(rows[0]))})", rows)
        db.execute("COMMIT")
        (path,) = tmp_path.glob("t/bucket-0/*.parquet")
        return pq.ParquetFile(path, page_checksum_verification=True, coerce_int96_timestamp_unit="us")

    return run


BEFORE_1970 = datetime.datetime(1969, 12, 31, 23, 59, 58, 250000)


@pytest.mark.parametrize(
    ("kind", "physical", "low", "high"),
    [
        ("BOOLEAN", "BOOLEAN", False, True),
        ("TINYINT", "INT32", -128, 127),
        ("SMALLINT", "INT32", -32768, 32767),
        ("INT", "INT32", -(2**31), 2**31 - 1),
        ("BIGINT", "INT64", -(2**63), 2**63 - 1),
        ("FLOAT", "FLOAT", -1.5, math.inf),
        ("DOUBLE", "DOUBLE", -math.inf, 0.1),
        ("DECIMAL(9, 2)", "INT32", Decimal("-9999999.99"), Decimal("0.01")),
        ("DECIMAL(18, 2)", "INT64", Decimal("-0.01"), Decimal("9999999999999999.99")),
        ("DECIMAL(19, 0)", "FIXED_LEN_BYTE_ARRAY", Decimal(1 - 10**19), Decimal(255)),
        ("DECIMAL(38, 0)", "FIXED_LEN_BYTE_ARRAY", Decimal(-1), Decimal(10**38 - 1)),
        ("STRING", "BYTE_ARRAY", "", "é"),
        ("BYTES", "BYTE_ARRAY", b"\0", b"\xff"),
        ("DATE", "INT32", datetime.date(1, 1, 1), datetime.date(9999, 12, 31)),
        ("TIME(3)", "INT32", datetime.time(), datetime.time(23, 59, 59, 999000)),
        ("TIMESTAMP(3)", "INT64", BEFORE_1970, datetime.datetime(9999, 1, 1)),
        ("TIMESTAMP(6)", "INT64", BEFORE_1970, datetime.datetime(2026, 1, 2, 3, 4, 5, 6)),
        ("TIMESTAMP(9)", "INT96", BEFORE_1970, datetime.datetime(2026, 1, 2, 3, 4, 5, 6)),
    ],
)
def test_scalars_and_their_statistics(write, kind, physical, low, high):
    values = [high, None, low] * 20
    typed = [(value if isinstance(value, int | float | bytes | None) else str(value),) for value in values]
    file = write(f"c {kind}, 'parquet.page.row.count.limit'=7", typed)
    assert file.read()["c"].to_pylist() == values
    chunk = file.metadata.row_group(0).column(0)
    assert (chunk.physical_type, chunk.has_offset_index, chunk.has_column_index) == (
        physical,
        True,
        physical != "INT96",
    )
    if physical != "INT96":
        assert (chunk.statistics.min, chunk.statistics.max, chunk.statistics.null_count) == (low, high, 20)


def test_nested_values(write):
    cycle = [
        ([1, None], {"a": [{"x": 1}, None], "b": None}, {"l": [[], None, ["s"]]}),
        (None, None, None),
        ([], {}, {"l": None}),
        ([3], {"c": [], "d": [{"x": None}]}, {"l": []}),
    ]
    columns = "a ARRAY<INT>, m MAP<STRING, ARRAY<ROW<x INT>>>, r ROW<l ARRAY<ARRAY<STRING>>>"
    rows = [[None if value is None else json.dumps(value) for value in row] for row in cycle * 100]
    table = write(f"{columns}, 'parquet.page.size'=50", rows).read()
    assert [tuple(row.values()) for row in table.to_pylist(maps_as_pydicts="strict")] == cycle * 100


@pytest.mark.parametrize("case", ["scalars_parquet", "nested_parquet", "vector_parquet", "variant_plain"])
def test_the_schema_is_the_one_that_java_writes(db, tmp_path, case):
    source = fixture_table(case)
    (tmp_path / "schema").mkdir()
    (tmp_path / "schema" / "schema-0").write_bytes((source / "schema" / "schema-0").read_bytes())
    db.execute(f"CREATE VIRTUAL TABLE java USING paimon('{source}', decimals=text)")
    db.execute(f"CREATE VIRTUAL TABLE ours USING paimon('{tmp_path}', decimals=text)")
    db.execute("INSERT INTO ours SELECT * FROM java")

    def schema(table):
        text = str(pq.ParquetFile(next(table.rglob("*.parquet"))).schema)
        return text.replace("key_value (Map)", "key_value").splitlines()[1:]

    assert schema(tmp_path) == schema(source)


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd", "lz4", "lz4_raw"])
def test_compression(write, codec):
    values = [f"{i:0100}" for i in range(5000)]
    file = write(f"c STRING, 'file.compression'={codec}", [(value,) for value in values])
    assert file.read()["c"].to_pylist() == values
    chunk = file.metadata.row_group(0).column(0)
    assert (chunk.total_compressed_size < chunk.total_uncompressed_size / 2) == (codec != "none")


def test_a_dictionary_is_used_while_it_pays(write):
    rows = [(i % 3, i, i // 10, i % 3) for i in range(5000)]
    options = "'parquet.dictionary.page.size'=1000, 'parquet.page.row.count.limit'=500"
    file = write(f"few INT, distinct_ INT, many INT, off INT, {options}, 'parquet.enable.dictionary#off'=false", rows)
    assert [tuple(row.values()) for row in file.read().to_pylist()] == rows
    encodings = [set(file.metadata.row_group(0).column(i).encodings) - {"RLE"} for i in range(4)]
    assert encodings == [{"PLAIN_DICTIONARY"}, {"PLAIN"}, {"PLAIN_DICTIONARY", "PLAIN"}, {"PLAIN"}]


def test_row_groups_keep_to_the_block_size(write):
    file = write("c BIGINT, 'file.block-size'='16 kb', 'file.compression'=none", [(i,) for i in range(20_000)])
    sizes = [file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)]
    assert all(12_000 < size < 18_000 for size in sizes[:-1]) and len(sizes) > 5
    assert file.read()["c"].to_pylist() == list(range(20_000))


@pytest.mark.parametrize("filler", ["x", "é", "\U0010ffff", "\x7f"])
def test_cut_bounds_still_cover_long_strings(db, write, filler):
    values = [f"{i:02}{filler * 1500}{i}" for i in range(20)] + [filler * 1500]
    file = write("c STRING, 'parquet.page.row.count.limit'=1", [(value,) for value in values])
    statistics = file.metadata.row_group(0).column(0).statistics
    assert statistics.min <= min(values) and statistics.max >= max(values)
    for value in values:
        assert db.execute("SELECT c FROM t WHERE c = ?", (value,)).fetchall() == [(value,)]
        assert scan_stats(db)["pages_skipped"] == 20


def test_an_unknown_compression_is_refused(write):
    with pytest.raises(sqlite3.Error, match="brotli"):
        write("c INT, 'file.compression'=brotli", [(1,)])


@pytest.mark.parametrize("kind", ["INT", "DOUBLE", "DECIMAL(30, 0)", "STRING"])
def test_bloom_filters(db, write, kind):
    values = [str(i % 100 * 10 + i // 100) for i in range(1000)]
    options = "'parquet.bloom.filter.enabled#c'=true, 'parquet.block.row.count.limit'=100"
    write(f"c {kind}, {options}", [(value,) for value in values])
    for value in values[::9]:
        assert db.execute("SELECT count(c) FROM t WHERE c = ?", (value,)).fetchone() == (1,)
    db.execute("SELECT c FROM t WHERE c = ?", ("503" if kind == "STRING" else 503,)).fetchall()
    assert scan_stats(db)["row_groups_skipped"] == 9
