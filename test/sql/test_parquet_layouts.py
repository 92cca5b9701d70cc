"""Parquet as old or unusual writers lay it out, and damaged Parquet."""

import contextlib
import random
import sqlite3
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import open_table
from support.parquet_bytes import (
    BIT_PACKED,
    BYTE_ARRAY,
    DOUBLE,
    INT96,
    LIST,
    MAP_KEY_VALUE,
    OPTIONAL,
    REPEATED,
    REQUIRED,
    UTF8,
    Chunk,
    Page,
    group,
    integers,
    leaf,
    levels,
    parquet_file,
)


@pytest.fixture
def read(db, tmp_path):
    """The first column of a file with the given bytes. Each file has a name of its own, as the cache expects."""

    def run(content, where="1"):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.parquet"
        path.write_bytes(content)
        open_table(db, path)
        return [row[0] for row in db.execute(f"SELECT * FROM t WHERE {where}")]

    return run


# The rows [1, 2], NULL, [] and [3], for a list whose items are not optional.
TWO_LEVELS = Chunk([Page(5, levels(0, 1, 0, 0, 0) + levels(2, 2, 0, 1, 2) + integers(1, 2, 3))])


@pytest.mark.parametrize(
    ("inner", "first", "last"),
    [
        ([leaf("element", REPEATED)], "[1,2]", "[3]"),
        ([group("bag", REPEATED, 1), leaf("x", REQUIRED)], "[1,2]", "[3]"),
        ([group("array", REPEATED, 1), leaf("x", REQUIRED)], '[{"x":1},{"x":2}]', '[{"x":3}]'),
        ([group("c_tuple", REPEATED, 1), leaf("x", REQUIRED)], '[{"x":1},{"x":2}]', '[{"x":3}]'),
    ],
)
def test_legacy_lists(read, inner, first, last):
    assert read(parquet_file([group("c", OPTIONAL, 1, LIST), *inner], 4, TWO_LEVELS)) == [first, None, "[]", last]


def test_a_map_with_the_old_annotation(read):
    schema = [group("c", OPTIONAL, 1, MAP_KEY_VALUE), group("map", REPEATED, 2), *[leaf(n, REQUIRED) for n in "kv"]]
    assert read(parquet_file(schema, 4, TWO_LEVELS, TWO_LEVELS)) == ['{"1":1,"2":2}', None, "{}", '{"3":3}']


def test_a_bare_repeated_field_whose_rows_span_pages(read):
    pages = [
        Page(3, levels(0, 0, 1) + levels(0, 1, 1) + integers(1, 2)),
        Page(1, levels(1) + levels(1) + integers(3)),
        Page(2, levels(1, 0) + levels(1, 1) + integers(4, 5)),
    ]
    assert read(parquet_file([leaf("c", REPEATED)], 3, Chunk(pages))) == ["[]", "[1,2,3,4]", "[5]"]


def test_levels_packed_high_bit_first(read):
    page = Page(3, b"\xa0" + integers(7, 8), BIT_PACKED)
    assert read(parquet_file([leaf("c", OPTIONAL)], 3, Chunk([page]))) == [7, None, 8]


def test_int96_with_negative_nanoseconds(read):
    page = Page(2, struct.pack("<qiqi", -1_500_000_000, 2440588, 1, 2440587))
    content = parquet_file([leaf("c", REQUIRED, INT96)], 2, Chunk([page], INT96))
    assert read(content) == ["1969-12-31 23:59:58.5", "1969-12-31 00:00:00.000000001"]


@pytest.mark.parametrize(
    ("statistics", "ordered"), [({1: b"m", 2: b"a"}, True), ({5: b"m", 6: b"a"}, False)], ids=["deprecated", "no order"]
)
def test_string_bounds_of_an_unknown_order_are_not_used(read, statistics, ordered):
    chunk = Chunk([Page(1, integers(2) + "é".encode())], BYTE_ARRAY, {12: statistics})
    content = parquet_file([leaf("c", REQUIRED, BYTE_ARRAY, UTF8)], 1, chunk, ordered=ordered)
    assert read(content, "c = 'é'") == ["é"]


def test_a_nan_bound_spoils_both(read):
    statistics = {5: struct.pack("<d", float("nan")), 6: struct.pack("<d", 5)}
    chunk = Chunk([Page(1, struct.pack("<d", 1))], DOUBLE, {12: statistics})
    assert read(parquet_file([leaf("c", REQUIRED, DOUBLE)], 1, chunk, ordered=True), "c < 2") == [1]


@pytest.mark.parametrize(
    ("schema", "rows", "chunk", "message"),
    [
        (leaf("c", REQUIRED), 2, Chunk([Page(2, integers(1))]), "does not hold its 2 values"),
        (leaf("c", REQUIRED), 3, Chunk([Page(2, integers(1, 2))]), "2 values in a row group of 3 rows"),
        (leaf("c", OPTIONAL), 1, Chunk([Page(1, levels(3))]), "levels are malformed"),
        (leaf("c", REPEATED), 1, Chunk([Page(1, levels(1) * 2 + integers(1))]), "middle of a row"),
        (leaf("c", REPEATED), 2, Chunk([Page(2, levels(0, 1) + levels(1, 1) + integers(1, 2))]), "too few rows"),
        (leaf("c", REPEATED), 1, Chunk([Page(2, levels(0, 0) + levels(0, 0))]), "too many rows"),
        (leaf("c", REQUIRED, annotation=15), 1, Chunk([Page(1, integers(300))]), "does not fit"),
        (leaf("c", REQUIRED), 1, Chunk([Page(1, integers(1))], metadata={4: 4}), "brotli"),
        (leaf("c", REQUIRED), 1, Chunk([Page(1, integers(1))], column={8: {1: {}}}), "encryption"),
        (leaf("c", REQUIRED), 1, Chunk([Page(1, integers(1))], column={1: b"other"}), "another file"),
    ],
)
def test_faults_are_named(read, schema, rows, chunk, message):
    with pytest.raises(sqlite3.Error, match=message):
        read(parquet_file([schema], rows, chunk))


def test_an_encrypted_footer_is_refused(read):
    with pytest.raises(sqlite3.Error, match="encryption"):
        read(b"PARE" + bytes(20) + b"PARE")


def written(table, **options):
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, store_schema=False, **options)
    return sink.getvalue().to_pybytes()


def test_a_checksum_catches_a_changed_value(read):
    options = {"compression": "none", "write_statistics": False, "write_page_checksum": True}
    content = written(pa.table({"c": ["needle"]}), **options)
    assert read(content) == ["needle"]
    with pytest.raises(sqlite3.Error, match="checksum"):
        read(content.replace(b"needle", b"noodle"))


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_damage_never_crashes(read, version):
    table = pa.table({"n": range(60), "s": [f"s{i % 7}" for i in range(60)], "l": [[i, None] for i in range(60)]})
    content = written(table, compression="none", data_page_version=version, write_page_index=True, max_rows_per_page=20)
    for size in range(0, len(content), 97):
        with pytest.raises(sqlite3.Error):
            read(content[:size])
    chance = random.Random(version)
    survived = 0
    for _ in range(300):
        damaged = bytearray(content)
        damaged[chance.randrange(len(content))] ^= 1 << chance.randrange(8)
        with contextlib.suppress(sqlite3.Error, UnicodeDecodeError):
            read(damaged, "n > 30")
            survived += 1
    assert 0 < survived < 300
