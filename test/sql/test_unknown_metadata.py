"""Metadata that a later Paimon might write. What could change the rows is an error that names it."""

import shutil
import sqlite3

import fastavro
import pytest

from support import assert_table_matches, fixture_table, open_table
from support.fixtures import load_fixture
from support.manifests import edit_manifests, rewrite_manifest
from support.writing import edit_snapshot, numbered, rows

CASE = "deletion_vectors_append_32"


@pytest.fixture
def path(tmp_path):
    return shutil.copytree(fixture_table(CASE), tmp_path / "t")


def assert_refused(db, path, words):
    with pytest.raises(sqlite3.OperationalError, match=words):
        rows(db, open_table(db, path))


def assert_unchanged(db, path):
    assert_table_matches(db, open_table(db, path), load_fixture(CASE).latest)


def record_within(kind):
    """The record that an Avro type is, or holds in a union or an array."""
    if isinstance(kind, list):
        return record_within(kind[-1])
    return record_within(kind["items"]) if kind["type"] == "array" else kind


def add_field(file, way, value):
    """Adds the field `_FUTURE` to the record that the names in `way` lead to, with `value` in the last line."""
    with file.open("rb") as source:
        reader = fastavro.reader(source)
        schema, lines = reader.writer_schema, list(reader)
    record, last = record_within(schema), lines[-1]
    for name in way:
        record = record_within(next(field["type"] for field in record["fields"] if field["name"] == name))
        last = last[name][-1] if isinstance(last[name], list) else last[name]
    record["fields"].append({"name": "_FUTURE", "type": ["null", "long"], "default": None})
    last["_FUTURE"] = value
    file.unlink()
    with file.open("wb") as target:
        fastavro.writer(target, schema, lines)


def metadata_file(path, kind):
    snapshot = numbered(path, "snapshot")[-1]
    listing = path / "manifest" / snapshot["baseManifestList"]
    with listing.open("rb") as source:
        manifest = path / "manifest" / next(fastavro.reader(source))["_FILE_NAME"]
    return {"list": listing, "manifest": manifest, "index": path / "manifest" / snapshot["indexManifest"]}[kind]


@pytest.mark.parametrize("value", [0, None])
@pytest.mark.parametrize(
    ("kind", "way"),
    [
        ("list", []),
        ("manifest", []),
        ("manifest", ["_FILE"]),
        ("manifest", ["_FILE", "_VALUE_STATS"]),
        ("index", []),
        ("index", ["_DELETIONS_VECTORS_RANGES"]),
    ],
    ids=str,
)
def test_an_unknown_field_is_an_error_once_it_has_a_value(db, path, kind, way, value):
    file = metadata_file(path, kind)
    add_field(file, way, value)
    edit_manifests(path, lambda _: None)  # This mends the recorded sizes.
    if value is None:
        assert_unchanged(db, path)
    else:
        assert_refused(db, path, f"{file.name}.*the field '_FUTURE' is not supported")


@pytest.mark.parametrize("source", [2, -1])
def test_an_unknown_file_source_is_an_error(db, path, source):
    edit_manifests(path, lambda entry: entry["_FILE"].update(_FILE_SOURCE=source))
    assert_refused(db, path, f"manifest-.*line 1 has _FILE_SOURCE {source}, which is not supported")


def test_an_unknown_index_is_an_error(db, path):
    rewrite_manifest(metadata_file(path, "index"), lambda line: line.update(_INDEX_TYPE="DELETED_RANGES"))
    assert_refused(db, path, "index-manifest-.*the index type 'DELETED_RANGES'")


def test_a_global_index_of_any_type_is_left_unused(db, path):
    file = metadata_file(path, "index")
    with file.open("rb") as source:
        reader = fastavro.reader(source)
        schema, lines = reader.writer_schema, list(reader)
    reach = {"_ROW_RANGE_START": 0, "_ROW_RANGE_END": 9, "_INDEX_FIELD_ID": 0}
    added = {"_INDEX_TYPE": "new", "_FILE_NAME": "absent", "_DELETIONS_VECTORS_RANGES": None, "_GLOBAL_INDEX": reach}
    with file.open("wb") as target:
        fastavro.writer(target, schema, [*lines, lines[0] | added])
    assert_unchanged(db, path)


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"commitKind": "RETRACT"}, "the commit kind 'RETRACT'"),
        ({"deletionManifestList": "list-0"}, 'the member "deletionManifestList"'),
    ],
)
def test_an_unknown_commit_kind_or_manifest_is_an_error(db, path, members, words):
    number = numbered(path, "snapshot")[-1]["id"]
    edit_snapshot(path, number, **members)
    assert_refused(db, path, f"snapshot-{number}.*{words}")


def test_members_that_describe_a_commit_are_passed_over(db, path):
    edit_snapshot(path, numbered(path, "snapshot")[-1]["id"], engine="new", indexManifestSize=7, logOffsets={})
    assert_unchanged(db, path)


def test_an_unknown_kind_of_data_file_is_an_error_even_if_its_columns_are_not_wanted(db, tmp_path):
    def rename(entry):
        if entry["_FILE"]["_WRITE_COLS"] == ["score"]:
            entry["_FILE"]["_FILE_NAME"] = "data-0.audio"

    path = shutil.copytree(fixture_table("data_evolution"), tmp_path / "t")
    edit_manifests(path, rename)
    open_table(db, path)
    with pytest.raises(sqlite3.OperationalError, match=r"data-0\.audio.*the file format 'audio' is not supported"):
        db.execute("SELECT id FROM t").fetchall()


@pytest.mark.parametrize("kind", ["list", "manifest", "index"])
@pytest.mark.parametrize("harmless_twin", [False, True])
def test_an_unknown_field_is_found_after_good_files_were_read(db, tmp_path, kind, harmless_twin):
    """A connection compares each distinct schema once. That must not let a later file by, even of the same schema."""
    good, bad = (shutil.copytree(fixture_table(CASE), tmp_path / name) for name in ("good", "bad"))
    if harmless_twin:
        add_field(metadata_file(good, kind), [], None)
    add_field(metadata_file(bad, kind), [], 0)
    for table in good, bad:
        edit_manifests(table, lambda _: None)
    for _ in range(2):
        assert_unchanged(db, good)
        db.execute("DROP TABLE t")
        assert_refused(db, bad, "the field '_FUTURE' is not supported")
        db.execute("DROP TABLE IF EXISTS t")
