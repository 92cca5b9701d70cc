"""Tables that Java writes only under unusual options or races, or whose paths cannot be committed."""

import resource
import sqlite3

import pytest

from interop.java_paimon import retype_column
from support import assert_same_rows, assert_table_matches, open_table
from support.writing import allow_paths

EVOLVING = {"row-tracking.enabled": True, "data-evolution.enabled": True}


def select(db, query):
    return sorted(db.execute(query))


def test_of_equal_sequence_numbers_the_later_commit_wins_under_any_filter(db, java, tmp_path):
    table = java.create(
        tmp_path, "id INT, writer STRING", primary_key=["id"], options={"bucket": 1, "write-only": True}
    )
    for identifier, batches in enumerate([([100], [100], [100]), ([1, 2], [2, 5], [5, 6])]):
        for writer, ids in zip("abc", batches, strict=True):
            table.write([[n, writer] for n in ids], writer=writer, user=writer, identifier=identifier)
    for writer in "abc":
        table.close_writer(writer)
    open_table(db, tmp_path)
    rows = [(1, "a"), (2, "b"), (5, "c"), (6, "c"), (100, "c")]
    assert select(db, "SELECT * FROM t") == rows
    for row in rows:
        assert select(db, f"SELECT * FROM t WHERE id = {row[0]}") == [row]


def test_small_runs_need_no_descriptor_each(db, java, tmp_path):
    table = java.create(tmp_path, "id INT, run INT", primary_key=["id"], options={"bucket": 1, "write-only": True})
    for run in range(40):
        table.write([[0, run], [1, run]])
    open_table(db, tmp_path)
    with (tmp_path / "probe").open("w") as probe:
        first_free = probe.fileno()
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (first_free + 20, limits[1]))
    try:
        rows = select(db, "SELECT * FROM t")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert rows == [(0, 39), (1, 39)]


def test_an_index_does_not_hide_strings_that_orc_cut(db, java, tmp_path):
    options = {"file.format": "orc", "file-index.bitmap.columns": "code"}
    java.create(tmp_path, "id INT, code VARCHAR(3)", options=options).write([[1, "abcdef"], [2, "x"]])
    open_table(db, tmp_path)
    assert select(db, "SELECT * FROM t WHERE code = 'abc'") == [(1, "abc")]
    assert select(db, "SELECT * FROM t WHERE code = 'x'") == [(2, "x")]


@pytest.mark.parametrize("strategy", ["round-robin", "entropy-inject"])
def test_external_paths_hold_data_indexes_and_deletion_vectors(db, java, tmp_path, strategy):
    options = {
        "bucket": 1,
        "data-file.external-paths": f"file://{tmp_path}/far away,file://{tmp_path}/further",
        "data-file.external-paths.strategy": strategy,
        "deletion-vectors.enabled": True,
        "compaction.max-size-amplification-percent": 10_000,
        "index-file-in-data-file-dir": True,
        "file-index.bitmap.columns": "v",
        "file-index.in-manifest-threshold": "1 b",
    }
    path, part = tmp_path / "t", "a:b %c é"
    table = java.create(path, "id INT, p STRING, v INT", primary_key=["id", "p"], partitioned_by=["p"], options=options)
    table.write([[n, part, n] for n in range(50)])
    table.write([[1, part, 100]])
    assert not list(path.rglob("*.parquet"))
    assert list(tmp_path.glob("f*/**/index-*"))
    open_table(db, path)
    with pytest.raises(sqlite3.OperationalError, match="allow_paths"):
        select(db, "SELECT * FROM t")
    allow_paths(db, options["data-file.external-paths"])
    assert select(db, "SELECT * FROM t") == sorted(map(tuple, table.dump().rows))
    assert select(db, "SELECT * FROM t WHERE v IN (1, 100)") == [(1, part, 100)]


def test_an_absolute_data_directory(db, java, tmp_path):
    java.create(tmp_path / "t", "id INT", options={"data-file.path-directory": str(tmp_path / "data")}).write([[1]])
    allow_paths(db, tmp_path / "data")
    open_table(db, tmp_path / "t")
    assert select(db, "SELECT * FROM t") == [(1,)]


def test_a_difference_across_a_rescale_is_refused(db, java, tmp_path):
    table = java.create(tmp_path, "id INT", primary_key=["id"], options={"bucket": 2})
    table.write([[n] for n in range(10)])
    table.set_options({"bucket": 3})
    table.write([[n] for n in range(10)], overwrite={})
    open_table(db, tmp_path, options={"incremental-between": "1,2", "incremental-between-scan-mode": "diff"})
    with pytest.raises(sqlite3.OperationalError, match="2 and 3 buckets"):
        select(db, "SELECT * FROM t")


def test_a_difference_under_data_evolution_is_refused(db, java, tmp_path):
    table = java.create(tmp_path, "id INT, v INT", options=EVOLVING)
    table.write([[1, 1]])
    table.write_columns(["v"], [[7]], 0)
    open_table(db, tmp_path, options={"incremental-between": "1,2", "incremental-between-scan-mode": "diff"})
    with pytest.raises(sqlite3.OperationalError, match="data-evolution"):
        select(db, "SELECT * FROM t")


@pytest.mark.parametrize(
    ("kind", "value", "options"),
    [
        ("BLOB", "0102", {}),
        ("ARRAY<BLOB>", ["01", None], {}),
        ("VECTOR<FLOAT, 2>", [1.0, 2.0], {"vector.file.format": "parquet"}),
        ("VECTOR<FLOAT, 2>", [1.0, 2.0], {}),
    ],
    ids=str,
)
@pytest.mark.parametrize("dense", [True, False])
def test_a_file_that_lists_no_columns_may_lack_those_kept_apart(db, java, tmp_path, kind, value, options, dense):
    shorthand = "data-evolution.write-cols-optimization.enabled"
    options = EVOLVING | options | {shorthand: True, "metadata.stats-dense-store": dense}
    table = java.create(tmp_path, f"id INT, apart {kind}, low INT, high INT", options=options)
    table.write([[1, value, 5, 500], [2, None, 6, 600]])
    table.write_columns(["id", "low", "high"], [[1, 5, 500], [2, 8, 800]], 0)
    table.set_options({shorthand: False})  # What counts is the schema that a file was written with.
    table.write([[3, value, 7, 700]])
    open_table(db, tmp_path)
    assert select(db, "SELECT id FROM t WHERE low = 5") == [(1,)]
    assert_same_rows(table.dump(), select(db, "SELECT * FROM t"))
    open_table(db, f"{tmp_path}$files", "files")
    assert select(db, "SELECT 1 FROM files WHERE min_value_stats LIKE '%high=500%low=5%'") == [(1,), (1,)]


@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro"])
def test_blob_descriptors_are_followed(db, java, tmp_path, file_format):
    source = tmp_path / "source"
    source.write_bytes(b"0123456789")
    options = EVOLVING | {"blob-descriptor-field": "image", "file.format": file_format}
    table = java.create(tmp_path / "t", "id INT, image BLOB", options=options)
    table.write([[1, f"{source}|2|3"], [2, None], [3, f"file://{source}|4|-1"], [4, f"{source}|10|0"]])
    rows = [(1, b"234"), (2, None), (3, b"456789"), (4, b"")]
    assert table.dump().rows == [[n, None if image is None else image.hex()] for n, image in rows]
    allow_paths(db, source)
    open_table(db, tmp_path / "t")
    assert select(db, "SELECT * FROM t") == rows
    assert select(db, "SELECT id FROM t WHERE image = CAST('234' AS BLOB)") == [(1,)]
    source.write_bytes(b"0123")
    assert len(select(db, "SELECT id FROM t")) == 4
    with pytest.raises(sqlite3.OperationalError, match=r"beyond the end of .*source"):
        select(db, "SELECT * FROM t")


BEFORE_1970 = ["1969-12-31 23:59:58.5", "1969-12-31 12:00:00.987654", "1900-01-01 00:00:00", "1970-01-01 00:00:00.5"]


@pytest.mark.parametrize(
    ("old", "values", "types"),
    [
        (
            "TIMESTAMP(6)",
            BEFORE_1970,
            ["DATE", "INT", "BIGINT", "TIMESTAMP(0)", "TIMESTAMP(2)", "CHAR(30)", "VARCHAR(7)"],
        ),
        ("TIMESTAMP(6) WITH LOCAL TIME ZONE", BEFORE_1970, ["DATE", "BIGINT", "TIMESTAMP(1)", "VARCHAR(12)"]),
        ("DATE", ["1969-12-31"], ["CHAR(12)", "VARCHAR(4)"]),
        ("TIME(3)", ["03:04:05.25"], ["CHAR(14)", "VARCHAR(5)"]),
        ("STRING", ["2024-01-02T03:04:05.678", "2024-1-2T3:4", "2024-01-02T24:00"], ["TIMESTAMP(2)"]),
    ],
)
def test_casts_of_dates_and_times(java, db, tmp_path, old, values, types):
    table = java.create(tmp_path / "t", ", ".join(f"c{i} {old}" for i in range(len(types))))
    table.write([[value] * len(types) for value in values])
    table.alter(*(retype_column(f"c{i}", new) for i, new in enumerate(types)))
    open_table(db, table.path)
    assert_table_matches(db, "t", table.dump())
