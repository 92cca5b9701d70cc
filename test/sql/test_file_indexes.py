"""Each kind of file index skips work, and changes no answer."""

import random
import shutil

import pytest

from support.extension import fixture_table, native_copy, open_table, quote, scan_stats
from support.filters import assert_filters_match_native, assert_same_answer

KINDS = ["bloom_filter", "bitmap", "bsi", "range_bitmap"]
WITH_ROWS = ["bitmap", "bitmap_v1", "bsi", "range_bitmap"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("number", [0, 1, 2], ids=["embedded", "embedded-too", "separate"])
def test_an_index_skips_files_whose_bounds_match(db, kind, number):
    open_table(db, fixture_table(f"file_index_{kind}"))
    assert db.execute("SELECT id FROM t WHERE id = ?", [number]).fetchall() == [(number,)]
    stats = scan_stats(db)
    assert (stats["files_read"], stats["files_skipped"]) == (1, 2)


@pytest.mark.parametrize("kind", WITH_ROWS)
@pytest.mark.parametrize(
    "condition", ["small BETWEEN 1 AND 5", "big IS NULL", '"größe😀" IN (2147483647, 3) AND day IS NOT NULL']
)
def test_an_index_skips_rows(db, kind, condition):
    open_table(db, fixture_table(f"indexed_types_{kind}"))
    matches = db.execute(f"SELECT id FROM {native_copy(db)} WHERE {condition}").fetchall()
    assert db.execute(f"SELECT id FROM t WHERE {condition}").fetchall() == matches
    # The file is one page, and an id is its row's number: only the index can spare the rows at either end.
    assert scan_stats(db)["rows_read"] <= matches[-1][0] - matches[0][0] + 1 < 60


@pytest.mark.parametrize("kind", ["bloom_filter", *WITH_ROWS])
def test_every_stored_value_is_found(db, kind):
    open_table(db, fixture_table(f"indexed_types_{kind}"))
    cursor = db.execute(f"SELECT * FROM {native_copy(db)}")
    columns, rows = [quote(column[0]) for column in cursor.description], cursor.fetchall()
    for column, values in zip(columns, zip(*rows, strict=True), strict=True):
        for value in set(values):
            for operator in ("IS", "<", ">="):
                assert_same_answer(db, f"SELECT id FROM {{}} WHERE {column} {operator} ?", [value])
    assert_filters_match_native(db, random.Random(kind), rounds=10)


@pytest.mark.parametrize("operator", ["=", "!=", "<", "<=", ">", ">="])
def test_timestamps_finer_than_their_index(db, operator):
    open_table(db, fixture_table("timestamp_finer_than_index"))
    native_copy(db)
    assert_same_answer(db, f"SELECT id FROM {{}} WHERE at {operator} '2026-01-02 03:04:05.000001002'")


def test_a_damaged_index_is_an_error_that_names_it(db, tmp_path):
    table = shutil.copytree(fixture_table("indexed_types_bitmap"), tmp_path / "table")
    (index,) = table.glob("bucket-0/*.index")
    index.write_bytes(index.read_bytes()[:100])
    open_table(db, table)
    with pytest.raises(db.DatabaseError, match=index.name):
        db.execute("SELECT id FROM t WHERE small = 3").fetchall()
