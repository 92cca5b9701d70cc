"""Statistics that contradict themselves prune nothing."""

import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import orc

from support import native_copy, open_table, scan_stats
from support.filters import assert_same_answer
from support.manifests import edit_manifests, rewrite_manifest
from support.parquet_bytes import OPTIONAL, REQUIRED, Chunk, Page, integers, leaf, levels, parquet_file
from support.writing import create, edit_snapshot, numbered

CONDITIONS = ["v IS NULL", "v IS NOT NULL", "v = 5", "v = 6", "v = 9", "v > 4", "v < 6"]


def assert_filters_agree_with_a_scan(db):
    native_copy(db)
    for condition in CONDITIONS:
        assert_same_answer(db, f"SELECT v FROM {{}} WHERE {condition} ORDER BY v")


def open_changed(db, path, old, new):
    """Opens the file with each occurrence of some bytes replaced."""
    content = path.read_bytes()
    assert old in content
    assert len(old) == len(new)
    path.write_bytes(content.replace(old, new))
    open_table(db, path)


@pytest.mark.parametrize(
    ("repetition", "nulls", "low", "high"),
    [
        (OPTIONAL, 2, 5, 5),  # All NULL, yet with bounds: Polars 1.44 wrote this.
        (OPTIONAL, 3, 7, 7),
        (OPTIONAL, 0, 9, 1),
        (REQUIRED, 2, None, None),
        (REQUIRED, 1, 7, 7),
    ],
)
def test_a_parquet_row_group(db, tmp_path, repetition, nulls, low, high):
    body = levels(0, 1) + integers(5) if repetition == OPTIONAL else integers(5, 6)
    statistics = {3: nulls} | ({5: integers(high), 6: integers(low)} if low else {})
    chunk = Chunk([Page(2, body)], metadata={12: statistics})
    (tmp_path / "f.parquet").write_bytes(parquet_file([leaf("v", repetition)], 2, chunk, ordered=True))
    open_table(db, tmp_path / "f.parquet")
    assert_filters_agree_with_a_scan(db)


def column_index(null_pages=(False, False), lows=(5, 6), highs=(5, 9), nulls=(1, 0)):
    """The bytes of a ColumnIndex of two pages. The defaults are the truth about NULL, 5 and 6, 9."""
    marks = bytes(1 if mark else 2 for mark in null_pages)
    bounds = [b"\x19\x28" + b"".join(b"\x04" + integers(n) for n in side) for side in (lows, highs)]
    return marks + b"".join(bounds) + b"\x15\x02\x19\x26" + bytes(2 * count for count in nulls)


@pytest.mark.parametrize(
    "claims",
    [
        {"null_pages": (True, False), "nulls": (2, 0)},
        {"nulls": (0, 0)},
        {"nulls": (0, 3)},
        {"lows": (9, 6), "highs": (1, 9), "nulls": (0, 1)},
        {"highs": (5, 6)},
        {"lows": (7, 6), "highs": (7, 9)},
        {},
    ],
    ids=str,
)
def test_a_parquet_page_index(db, tmp_path, claims):
    path = tmp_path / "f.parquet"
    table = pa.table({"v": pa.array([None, 5, 6, 9], pa.int32())})
    pq.write_table(table, path, write_page_index=True, data_page_size=1, write_batch_size=2, use_dictionary=False)
    open_changed(db, path, column_index(), column_index(**claims))
    assert_filters_agree_with_a_scan(db)
    db.execute("SELECT * FROM t WHERE v = 9").fetchall()
    assert scan_stats(db)["pages_skipped"] == (0 if claims else 1)


def orc_statistics(values=2, low=5, high=9, has_null=True):
    """The bytes of a ColumnStatistics. The defaults are the truth about NULL, 5, 9."""
    return bytes([0x08, values, 0x12, 6, 0x08, 2 * low, 0x10, 2 * high, 0x18, 28, 0x50, has_null])


@pytest.mark.parametrize(
    "claims",
    [
        {"values": 0},
        {"values": 4, "high": 5},
        {"values": 3, "high": 5},
        {"has_null": False, "high": 5},
        {"values": 3, "has_null": False, "low": 9, "high": 5},
    ],
    ids=str,
)
def test_orc(db, tmp_path, claims):
    path = tmp_path / "f.orc"
    orc.write_table(pa.table({"v": [None, 5, 9]}), path, compression="uncompressed")
    open_changed(db, path, orc_statistics(), orc_statistics(**claims))
    assert_filters_agree_with_a_scan(db)


def test_mosaic(db, tmp_path):
    path = create(db, tmp_path / "t", "v INT, file.format=mosaic, mosaic.stats-columns=v", "source")
    db.execute("INSERT INTO source VALUES (NULL), (5), (9)")
    (file,) = path.glob("bucket-0/*")
    data, found, end = file.read_bytes().rpartition(struct.pack(">Bii", 1, 5, 9))
    assert found
    file.write_bytes(data + struct.pack(">Bii", 0, 9, 5) + end)
    open_table(db, file)
    assert_filters_agree_with_a_scan(db)


def swap_bounds(statistics):
    statistics.update(_MIN_VALUES=statistics["_MAX_VALUES"], _MAX_VALUES=statistics["_MIN_VALUES"], _NULL_COUNTS=[0])


FALSEHOODS = {
    "all NULL, with bounds": lambda statistics: statistics.update(_NULL_COUNTS=[3]),
    "more NULLs than rows": lambda statistics: statistics.update(
        _NULL_COUNTS=[4], _MAX_VALUES=statistics["_MIN_VALUES"]
    ),
    "minimum above maximum": swap_bounds,
}


@pytest.mark.parametrize("falsehood", FALSEHOODS)
def test_a_manifest(db, tmp_path, falsehood):
    path = create(db, tmp_path / "t", "v INT")
    db.execute("INSERT INTO t VALUES (NULL), (5), (9)")
    edit_manifests(path, lambda entry: FALSEHOODS[falsehood](entry["_FILE"]["_VALUE_STATS"]))
    assert_filters_agree_with_a_scan(db)


@pytest.mark.parametrize("falsehood", FALSEHOODS)
def test_a_manifest_list(db, tmp_path, falsehood):
    path = create(db, tmp_path / "t", "v INT, w INT, partition=v")
    db.execute("INSERT INTO t VALUES (NULL, 0), (5, 0), (9, 0)")
    delta = path / "manifest" / numbered(path, "snapshot")[-1]["deltaManifestList"]
    size = rewrite_manifest(delta, lambda meta: FALSEHOODS[falsehood](meta["_PARTITION_STATS"]))
    edit_snapshot(path, 1, deltaManifestListSize=size)
    assert_filters_agree_with_a_scan(db)
