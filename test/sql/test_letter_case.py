"""case-sensitive=false: data files that spell their columns in another letter case than the schema."""

import json
import random
import sqlite3

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import open_table, scan_stats
from support.filters import assert_filters_match_native
from support.manifests import edit_manifests
from support.writing import create, numbered, rows, store_options

FORMATS = ["parquet", "orc", "avro", "mosaic"]
INSENSITIVE = {"case-sensitive": "false"}


def lower_names(db, path, *names):
    """Leaves the files as they are, and gives the schema these names in lower case."""
    db.execute("DROP TABLE t")
    file = path / "schema/schema-0"
    text = json.dumps(json.loads(file.read_text()), ensure_ascii=False)
    for name in names:
        text = text.replace(name, name.lower())
    file.write_text(text)
    store_options(path, INSENSITIVE)
    open_table(db, path)


def replace_file(db, path, columns):
    """Makes an append table of one INT column, id, whose one file has these columns."""
    create(db, path, "id INT, metadata.stats-mode=none")
    db.execute("INSERT INTO t VALUES (0)")
    (file,) = path.glob("bucket-0/*")
    file.unlink()
    pq.write_table(pa.table({name: pa.array([n], pa.int32()) for name, n in columns.items()}), file)
    edit_manifests(path, lambda entry: entry["_FILE"].update(_FILE_SIZE=file.stat().st_size))
    store_options(path, INSENSITIVE)


@pytest.mark.parametrize("key", ["", ", PRIMARY KEY (ID), bucket=2"])
@pytest.mark.parametrize("file_format", FORMATS)
def test_reads_filters_and_compaction(db, tmp_path, file_format, key):
    path = create(db, tmp_path / "t", f"ID INT, Event_Name STRING, file.format={file_format}{key}")
    wanted = [(n, f"event {n}") for n in range(30)]
    for part in (wanted[::2], wanted[1::2]):
        db.execute("INSERT INTO t SELECT value ->> 0, value ->> 1 FROM json_each(?)", (json.dumps(part),))
    lower_names(db, path, "ID", "Event_Name")
    assert rows(db) == wanted
    assert_filters_match_native(db, random.Random(1))
    db.execute("INSERT INTO t VALUES (30, 'new')")
    db.execute("SELECT paimon_compact('t')")
    assert numbered(path, "snapshot")[-1]["commitKind"] == "COMPACT"
    assert rows(db) == [*wanted, (30, "new")]


@pytest.mark.parametrize("file_format", FORMATS[:3])
def test_nested_fields(db, tmp_path, file_format):
    columns = "Place ROW<City STRING, Spot ROW<Lat INT>>, Stops ARRAY<ROW<City STRING>>, By MAP<STRING, ROW<Lat INT>>"
    path = create(db, tmp_path / "t", f"{columns}, file.format={file_format}")
    row = ('{"City":"oslo","Spot":{"Lat":59}}', '[{"City":"rome"}]', '{"k":{"Lat":1}}')
    db.execute("INSERT INTO t VALUES (?, ?, ?)", row)
    lower_names(db, path, "Place", "City", "Spot", "Lat", "Stops", "By")
    assert rows(db) == [tuple(text.lower() for text in row)]


def test_letters_beyond_ascii(db, tmp_path):
    path = create(db, tmp_path / "t", '"ÉTÉ" INT, "ГОД" INT')
    db.execute("INSERT INTO t VALUES (1, 2)")
    lower_names(db, path, "ÉTÉ", "ГОД")
    assert rows(db) == [(1, 2)]


def test_the_file_is_still_pruned(db, tmp_path):
    path = create(db, tmp_path / "t", "ID INT, metadata.stats-mode=none")
    db.execute("INSERT INTO t VALUES (1), (2)")
    lower_names(db, path, "ID")
    assert db.execute("SELECT * FROM t WHERE id = 3").fetchall() == []
    assert scan_stats(db)["row_groups_skipped"] == 1


@pytest.mark.parametrize("kind", ["bloom-filter", "bitmap", "bsi", "range-bitmap"])
def test_an_index_under_another_spelling_loses_no_row(db, tmp_path, kind):
    path = create(db, tmp_path / "t", f"ID INT, file-index.{kind}.columns=ID")
    db.execute("INSERT INTO t VALUES (1), (3)")
    lower_names(db, path, "ID")
    assert db.execute("SELECT * FROM t WHERE id = 3").fetchall() == [(3,)]


@pytest.mark.parametrize("names", [("ID", "Id"), ("id", "ID")])
def test_two_spellings_in_one_file_are_an_error(db, tmp_path, names):
    replace_file(db, tmp_path / "t", dict.fromkeys(names, 1))
    with pytest.raises(
        sqlite3.OperationalError, match=rf"data-.*'id' could be its column '{names[0]}' or '{names[1]}'"
    ):
        rows(db)


def test_case_matters_by_default(db, tmp_path):
    replace_file(db, tmp_path / "t", {"ID": 7})
    assert rows(db) == [(7,)]
    store_options(tmp_path / "t", {"case-sensitive": "true"})
    assert rows(db) == [(None,)]


def test_a_schema_in_another_encoding_is_an_error(db, tmp_path):
    path = create(db, tmp_path / "t", '"été" INT')
    db.execute("INSERT INTO t VALUES (1)")
    file = path / "schema/schema-0"
    file.write_bytes(json.dumps(json.loads(file.read_text()), ensure_ascii=False).encode("latin-1"))
    with pytest.raises(sqlite3.OperationalError, match=r"schema-0.*not UTF-8"):
        open_table(db, path, name="u")


def test_letter_case_cannot_be_made_to_count_again(db, tmp_path):
    path = create(db, tmp_path / "t", "Amount INT")
    db.execute("INSERT INTO t VALUES (1)")
    lower_names(db, path, "Amount")
    for change in "RESET (case-sensitive)", "SET (case-sensitive=true)":
        with pytest.raises(sqlite3.OperationalError, match="would read as NULL"):
            db.execute("SELECT paimon_alter('t', ?)", (change,))
    for value in "true", "":
        with pytest.raises(sqlite3.OperationalError, match="case-sensitive"):
            open_table(db, path, "strict", {"case-sensitive": value})
    assert rows(db) == [(1,)]
