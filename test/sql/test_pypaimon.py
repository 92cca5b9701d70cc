"""Tables that older releases of pypaimon wrote, through fixtures/pypaimon/write.py."""

import json
import random
import shutil
import sqlite3
import struct
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import FIXTURES, open_table, scan_stats
from support.filters import assert_filters_match_native
from support.manifests import edit_manifests
from support.writing import create, files, numbered, one, rows, run, store_options

OLD = ["1.3.1", "1.4.1"]
MOMENTS = ["2026-01-02 00:00:00", "2026-01-02 03:04:05.678"]
PARTITIONS = {
    "date": ["1970-01-02", "0987-01-01", None],
    "time": ["00:00:00", "03:04:05.678"],
    "millis": MOMENTS,
    "micros": MOMENTS,
    "boolean": [1, 0],
    "float": [struct.unpack("f", struct.pack("f", 0.1))[0], 1e10],
    "double": [-1.5, 0.0, 100.0, 0.0001, 1e-5, 1e15, 1.25e16, float("inf")],
    "decimal": [-1.5, 0, 0.00000012, 0.000001],
    "wide_decimal": [0.05, -12.5],
    "string": ["plain", "a:b=c%", "x/y", "", " ", "\u00a0", None],
    "binary": [b"a'\n\xff"],
}
PARTITIONED = [("1.3.1", "date"), ("1.3.1", "string"), *((r, name) for r in ("1.4.1", "2.0.0") for name in PARTITIONS)]
SHORT_FORMS = [("1.4.1", "micros"), ("1.4.1", "wide_decimal")]
REPEATS = {
    "repeats": [(1, 0), (2, 4), (3, 3)],
    "repeats_overlapped": [(1, 0), (2, 4), (3, 5), (4, 6)],
    "repeats_many": [(k, 3 * k + 2) for k in range(3000)],
    "repeats_rolled": [(k, 3 * k + 2) for k in range(30)],
}
REWRITE = "BEGIN; SELECT paimon_overwrite('t'); INSERT OR ROLLBACK INTO t SELECT * FROM t; COMMIT"


@pytest.fixture
def unpack(db, tmp_path):
    """Opens a copy of one table as `t`."""

    def open_copy(release, name):
        with zipfile.ZipFile(FIXTURES / "pypaimon" / f"{release}.zip") as archive:
            archive.extractall(tmp_path, [item for item in archive.namelist() if item.startswith(f"{name}/")])
        open_table(db, tmp_path / name)
        return tmp_path / name

    return open_copy


def data_files(path):
    return set(path.rglob("*.parquet"))


def problems(db):
    return {fault["problem"] for fault in json.loads(one(db, "SELECT paimon_check('t')"))}


def assert_every_way_gives(db, wanted):
    """For a table whose first column is its key."""
    assert sorted(db.execute("SELECT * FROM t")) == wanted
    assert one(db, "SELECT count(*) FROM t") == len(wanted)
    assert rows(db) == wanted
    assert db.execute("SELECT * FROM t ORDER BY 1 DESC").fetchall() == wanted[::-1]
    # The first lookups take a reader, and later ones are direct. Row 4,096 starts a batch, in key 1,365.
    for row in wanted[1365:1366] + wanted[:100] + wanted[1360:1370]:
        assert db.execute("SELECT * FROM t WHERE k = ?", row[:1]).fetchall() == [row]
        assert db.execute("SELECT * FROM t WHERE v = ?", row[1:]).fetchall() == [row]
    assert_filters_match_native(db, random.Random(1))
    db.execute("DROP TABLE native")


# ---- Partition folders ----


def partitioned_rows(name):
    return list(enumerate([*PARTITIONS[name], PARTITIONS[name][0]]))


@pytest.mark.parametrize(("release", "name"), PARTITIONED)
def test_partition_folders_are_found(db, unpack, release, name):
    unpack(release, f"by_{name}")
    wanted = partitioned_rows(name)
    assert rows(db) == wanted
    assert (
        db.execute("SELECT * FROM t ORDER BY p, id").fetchall()
        == db.execute("SELECT * FROM t ORDER BY +p, id").fetchall()
    )
    for value in PARTITIONS[name]:
        found = db.execute("SELECT * FROM t WHERE p IS ? ORDER BY id", (value,)).fetchall()
        assert found == [row for row in wanted if row[1] == value]
        assert one(db, "SELECT count(*) FROM t WHERE p IS ?", value) == len(found)
    assert problems(db) == set()


@pytest.mark.parametrize(("release", "name"), PARTITIONED)
def test_orphan_removal_takes_only_the_orphans(db, unpack, release, name):
    path = unpack(release, f"by_{name}")
    needed = files(path)
    for file in data_files(path):
        shutil.copy2(file, file.with_name(f"lost-{file.name}"))
    db.execute("SELECT paimon_remove_orphans('t', '0 s')")
    assert files(path) == needed


@pytest.mark.parametrize(
    ("release", "name"), [case for case in PARTITIONED if case not in SHORT_FORMS and case[1] != "binary"]
)
def test_compaction_and_expiry(db, unpack, release, name):
    path = unpack(release, f"by_{name}")
    theirs = data_files(path)
    db.execute("SELECT paimon_compact('t')")
    db.execute("SELECT paimon_expire('t', 1)")
    assert len(theirs - data_files(path)) == 2
    assert rows(db) == partitioned_rows(name)
    run(db, REWRITE)
    db.execute("SELECT paimon_expire('t', 1)")
    assert not theirs & data_files(path)
    assert rows(db) == partitioned_rows(name)


@pytest.mark.parametrize(("release", "name"), SHORT_FORMS)
def test_partitions_in_the_short_form_are_compacted_but_not_overwritten(db, unpack, release, name):
    path = unpack(release, f"by_{name}")
    theirs = data_files(path)
    db.execute("SELECT paimon_compact('t')")
    db.execute("SELECT paimon_expire('t', 1)")
    assert len(theirs - data_files(path)) == 2
    assert rows(db) == partitioned_rows(name)
    with pytest.raises(sqlite3.OperationalError, match="pypaimon 1.4 or older.*copy the rows"):
        run(db, REWRITE)


def test_a_time_that_the_folder_does_not_confirm_is_an_error(db, unpack):
    path = unpack("1.4.1", "by_micros")
    (path / "p=2026-01-02 03:04:05.678000").rename(path / "p=2026-01-02 03:04:05.678901")
    for sql in ("SELECT p FROM t", "SELECT * FROM t WHERE p = '2026-01-02 03:04:05.678901'"):
        with pytest.raises(sqlite3.OperationalError, match="may have recorded a wrong time"):
            db.execute(sql).fetchall()


def test_a_value_cannot_lead_out_of_its_folder(db, tmp_path):
    path = create(db, tmp_path / "t", "id INT, p STRING, PARTITIONED BY (p)")
    db.execute("INSERT INTO t VALUES (1, 'a/../elsewhere')")
    (path / "p=a").mkdir()
    (path / "p=a%2F..%2Felsewhere").rename(path / "elsewhere")
    with pytest.raises(sqlite3.OperationalError, match="p=a%2F..%2Felsewhere"):
        rows(db)


# ---- Key bounds ----


@pytest.mark.parametrize("buckets", ["", "_four_buckets"])
def test_key_bounds_in_the_short_form(db, unpack, buckets):
    path = unpack("1.4.1", f"micros_key{buckets}")
    keys = [f"2026-01-01 00:00:{n // 4:02}.{n:06}".rstrip("0").rstrip(".") for n in range(30)]
    wanted = [(keys[n], n if n < 19 else 100 + n) for n in range(30)]
    assert_every_way_gives(db, wanted)
    open_table(db, f"{path}$files", name="listed")
    assert one(db, "SELECT count(min_key) FROM listed") == len(data_files(path))
    if buckets:
        with pytest.raises(sqlite3.OperationalError, match="wrong bucket"):
            db.execute("UPDATE t SET v = 0")
        run(db, REWRITE)
    else:
        assert problems(db) == {"wrong_statistics"}
        db.execute("SELECT paimon_compact('t')")
    assert problems(db) == set()
    assert_every_way_gives(db, wanted)


# ---- Repeated keys ----


@pytest.mark.parametrize("name", REPEATS)
@pytest.mark.parametrize("release", OLD)
def test_the_last_record_of_a_repeated_key_wins(db, unpack, release, name):
    unpack(release, name)
    assert_every_way_gives(db, REPEATS[name])
    assert db.execute("SELECT * FROM t WHERE v = 1").fetchall() == []
    assert "duplicate_keys" in problems(db)
    db.execute("SELECT paimon_compact('t')")
    assert problems(db) == set()
    assert_every_way_gives(db, REPEATS[name])


@pytest.mark.parametrize("name", REPEATS)
def test_the_records_of_a_repeated_key_are_combined(db, unpack, name):
    path = unpack("1.4.1", name)
    sums = {}
    for file in data_files(path):
        for record in pq.read_table(file).to_pylist():
            sums[record["k"]] = sums.get(record["k"], 0) + record["v"]
    store_options(path, {"merge-engine": "aggregation", "fields.v.aggregate-function": "sum"})
    assert rows(db) == sorted(sums.items())
    assert db.execute("SELECT v FROM t WHERE k = 2").fetchall() == [(sums[2],)]


def test_a_repeated_key_is_updated_and_deleted_once(db, unpack):
    unpack("1.4.1", "repeats")
    assert db.execute("UPDATE t SET v = v + 10").rowcount == 3
    assert db.execute("DELETE FROM t WHERE k = 2").rowcount == 1
    assert rows(db) == [(1, 10), (3, 13)]


def test_a_repeated_key_of_another_writer_has_one_answer(db, tmp_path):
    path = create(db, tmp_path / "t", "k INT PRIMARY KEY, v INT, bucket=1")
    db.execute("INSERT INTO t VALUES (1, 0), (2, 1), (3, 2), (9, 3)")
    (file,) = data_files(path)
    stored = pq.read_table(file)
    for name in ("k", "_KEY_k"):
        at = stored.schema.get_field_index(name)
        stored = stored.set_column(at, stored.field(at), pa.array([1, 2, 2, 9], pa.int32()))
    file.unlink()
    pq.write_table(stored, file)
    edit_manifests(path, lambda entry: entry["_FILE"].update(_FILE_SIZE=file.stat().st_size))
    db.execute("INSERT INTO t VALUES (9, 4)")
    assert_every_way_gives(db, [(1, 0), (2, 2), (9, 4)])
    assert db.execute("SELECT * FROM t WHERE k < 3").fetchall() == [(1, 0), (2, 2)]


@pytest.mark.parametrize(("numbers", "recorded"), [([1], (100, 100)), ([1, 2], (100, 200))])
def test_reads_allow_for_numbers_below_a_rolled_files_range(db, tmp_path, numbers, recorded):
    """When pypaimon cuts a buffer into files, the later ones hold numbers from the first one's range. Here another
    writer has used those numbers at the same time, and has the higher one for each key."""
    path = create(db, tmp_path / "t", "k INT PRIMARY KEY, v INT, bucket=1, write-only=true")
    db.execute("INSERT INTO t VALUES (4, 0), (3, 0), (2, 0), (1, 0), (0, 0)")
    others = data_files(path)
    db.execute("INSERT INTO t SELECT key, 1 FROM json_each(?)", (json.dumps(numbers),))
    (file,) = data_files(path) - others
    stored = pq.read_table(file)
    at = stored.schema.get_field_index("_SEQUENCE_NUMBER")
    file.unlink()
    pq.write_table(stored.set_column(at, stored.field(at), pa.array(numbers, pa.int64())), file)

    def describe(entry):
        if entry["_FILE"]["_FILE_NAME"] == file.name:
            entry["_FILE"].update(
                _FILE_SIZE=file.stat().st_size, _MIN_SEQUENCE_NUMBER=recorded[0], _MAX_SEQUENCE_NUMBER=recorded[1]
            )

    edit_manifests(path, describe)
    wanted = [(k, 0) for k in range(5)]
    assert db.execute("SELECT * FROM t WHERE k = 1").fetchall() == [(1, 0)]
    assert rows(db) == wanted
    assert [db.execute("SELECT * FROM t WHERE k = ?", (k,)).fetchone() for k in range(5)] == wanted
    db.execute("SELECT paimon_compact('t')")
    assert rows(db) == wanted


@pytest.mark.parametrize("file_format", ["parquet", "orc", "mosaic"])
def test_a_large_file_of_a_known_writer_is_not_merged_on_its_own(db, tmp_path, file_format):
    statistics = ", mosaic.stats-columns=v" if file_format == "mosaic" else ""
    create(db, tmp_path / "t", f"k INT PRIMARY KEY, v INT, bucket=1, file.format={file_format}{statistics}")
    db.execute("INSERT INTO t SELECT value, 2 * value FROM json_each(?)", (json.dumps(list(range(5000))),))
    db.execute("INSERT INTO t VALUES (4999, 0)")
    edit_manifests(tmp_path / "t", lambda entry: entry["_FILE"].update(_VALUE_STATS_COLS=[]))
    for order in ("", "ORDER BY k", "ORDER BY k DESC"):
        assert db.execute(f"SELECT * FROM t WHERE k < 4000 AND v = 14 {order}").fetchall() == [(7, 14)]
        assert db.execute(f"SELECT * FROM t WHERE k < 4000 AND v = -1 {order}").fetchall() == []
        assert scan_stats(db)["rows_read"] == 0


# ---- Buckets ----


@pytest.mark.parametrize("name", ["four_buckets", "four_buckets_no_key"])
@pytest.mark.parametrize("release", OLD)
def test_buckets_are_pruned_only_where_the_hash_is_javas(db, unpack, release, name):
    unpack(release, name)
    assert_every_way_gives(db, [(n, n) for n in range(100)])
    assert one(db, "SELECT count(*) FROM t WHERE k IN (5, 6, 7)") == 3
    db.execute("SELECT * FROM t WHERE k = 5").fetchall()
    assert scan_stats(db)["buckets_skipped"] == (0 if release == "1.3.1" else 3)


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT OR REPLACE INTO t VALUES (5, 0)",
        "INSERT OR IGNORE INTO t VALUES (5, 0)",
        "UPDATE t SET v = 0 WHERE k = 5",
        "DELETE FROM t WHERE k > 0",
        "SELECT paimon_compact('t')",
    ],
)
def test_a_table_with_rows_in_the_wrong_bucket_takes_no_writes_until_it_is_rewritten(db, unpack, sql):
    path = unpack("1.3.1", "four_buckets")
    before = files(path)
    with pytest.raises(sqlite3.OperationalError, match=r"data-.*wrong bucket.*paimon_overwrite"):
        db.execute(sql).fetchall()
    assert files(path) == before
    assert problems(db) == {"wrong_bucket"}
    run(db, REWRITE)
    assert rows(db) == [(n, n) for n in range(100)]
    db.execute(sql).fetchall()
    assert problems(db) == set()
    assert len(numbered(path, "snapshot")) > 1


def test_the_rewrite_does_not_choose_between_two_rows_of_a_key(db, unpack):
    path = unpack("1.3.1", "four_buckets")
    before = files(path)
    with pytest.raises(sqlite3.IntegrityError, match="UNIQUE"):
        run(db, REWRITE.replace("FROM t;", "FROM t UNION ALL SELECT 5, 0;"))
    assert (files(path), db.in_transaction) == (before, False)


def test_repeats_are_merged_in_a_file_that_is_numbered_from_zero(db, unpack):
    """pypaimon numbers a file so if the bucket had one record before it."""

    def renumber(entry):
        file = entry["_FILE"]
        file.update(_MIN_SEQUENCE_NUMBER=0, _MAX_SEQUENCE_NUMBER=file["_ROW_COUNT"])

    edit_manifests(unpack("1.4.1", "repeats"), renumber)
    assert_every_way_gives(db, REPEATS["repeats"])
