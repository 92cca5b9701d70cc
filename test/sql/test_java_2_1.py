"""What Paimon 2.1 added to the files. test_fixtures.py compares the rows with Java's; here is what that cannot show."""

import json
import shutil
import sqlite3

import pyarrow as pa
import pytest

from support import assert_table_matches, fixture_table, open_table
from support.fixtures import load_fixture
from support.manifests import edit_manifests
from support.read_api import Builder
from support.writing import create, files, numbered, rows, store_options


def copy_of(name, tmp_path):
    return shutil.copytree(fixture_table(name), tmp_path / "t")


def replace_write_columns(path, old, new):
    def change(entry):
        if entry["_FILE"]["_WRITE_COLS"] == old:
            entry["_FILE"]["_WRITE_COLS"] = new

    edit_manifests(path, change)


def edit_schema(path, change):
    schema = numbered(path, "schema")[-1]
    change(schema)
    (path / "schema" / f"schema-{schema['id']}").write_text(json.dumps(schema))


# ---- Nested fields ----


def test_paths_do_not_shift_the_statistics_of_later_columns(db):
    open_table(db, fixture_table("nested_field_evolution_alone"))
    assert db.execute("SELECT id FROM t WHERE low = 1").fetchall() == [(1,)]
    assert db.execute("SELECT id FROM t WHERE high = 502").fetchall() == [(2,)]
    assert db.execute('SELECT id FROM t WHERE low = 24 AND "r.d" = 4').fetchall() == [(4,)]


@pytest.mark.parametrize("name", ["r.nothing", "nothing.a", "id.a", "r.", ".a", "r.a.a", "r.inner.z", "R.A", ""])
@pytest.mark.parametrize("query", ["SELECT * FROM t", "SELECT id FROM t", "SELECT count(*) FROM t"])
def test_an_unknown_write_column_is_an_error(db, tmp_path, name, query):
    path = copy_of("nested_field_evolution_parquet", tmp_path)
    replace_write_columns(path, ["r.a"], [name])
    open_table(db, path)
    with pytest.raises(sqlite3.OperationalError, match=rf"data-.*\.parquet.*write column '{name}'.* schema-0"):
        db.execute(query).fetchall()


def test_an_unknown_write_column_of_a_lone_file_is_an_error(db, tmp_path):
    path = copy_of("nested_field_evolution_alone", tmp_path)
    replace_write_columns(path, ["id", "r.d", "low"], ["id", "r.e", "low"])
    open_table(db, path)
    with pytest.raises(sqlite3.OperationalError, match=r"write column 'r\.e'"):
        rows(db)


def test_a_path_needs_the_option_in_the_schema_of_its_file(db, tmp_path):
    path = copy_of("nested_field_evolution_alone", tmp_path)
    store_options(path, {"data-evolution.nested-field.enabled": "false"})
    open_table(db, path)
    with pytest.raises(sqlite3.OperationalError, match=r"write column 'r\.c', which is not a column of"):
        rows(db)


def test_the_option_may_be_turned_off_after_the_writes(db, tmp_path):
    path = copy_of("nested_field_evolution_parquet", tmp_path)
    schema = numbered(path, "schema")[-1]
    schema["id"] += 1
    del schema["options"]["data-evolution.nested-field.enabled"]
    (path / "schema" / f"schema-{schema['id']}").write_text(json.dumps(schema))
    assert_table_matches(db, open_table(db, path), load_fixture("nested_field_evolution_parquet").latest)


def test_a_field_that_is_spread_over_files_is_refused_only_if_it_is_wanted(tmp_path):
    path = copy_of("nested_field_evolution_parquet", tmp_path)
    wanted = ("s", pa.struct([("b", pa.string())]))
    before = Builder.of(path).schema(wanted).rows()
    replace_write_columns(path, ["r.inner", "score"], ["r.inner.x", "score"])
    with pytest.raises(pa.ArrowNotImplementedError, match=r"fields within 's\.inner' lie in several data files"):
        Builder.of(path).read()
    assert Builder.of(path).schema(wanted).rows() == before


def test_fields_of_only_some_rows_are_an_error(db, tmp_path):
    def shift(entry):
        entry["_FILE"]["_FIRST_ROW_ID"] += entry["_FILE"]["_WRITE_COLS"] == ["s.first"]

    path = copy_of("nested_field_evolution_parquet", tmp_path)
    edit_manifests(path, shift)
    open_table(db, path)
    with pytest.raises(sqlite3.DatabaseError, match="fields of 's' for only some rows"):
        rows(db)


# ---- Shapes ----


def test_shapes_are_blobs_and_keep_their_parameters(db):
    path = fixture_table("geospatial_append")
    open_table(db, path)
    assert db.execute("SELECT DISTINCT typeof(mercator) FROM t").fetchall() == [("blob",)]
    assert Builder.of(path).names("earth", "route").read().schema.types[0] == pa.binary()
    open_table(db, f"{path}$schemas", "schemas")
    shown = [json.loads(fields) for (fields,) in db.execute("SELECT fields FROM schemas ORDER BY schema_id")]
    assert shown == [schema["fields"] for schema in numbered(path, "schema")]


@pytest.mark.parametrize("name", ["geospatial_append", "geospatial_keyed"])
def test_each_shape_is_found_by_its_bytes(db, name):
    open_table(db, fixture_table(name))
    for column in ("shape", "mercator", "earth", "quoted"):
        everything = db.execute(f"SELECT id, {column} FROM t").fetchall()
        for _, value in everything:
            found = db.execute(f"SELECT id FROM t WHERE {column} IS ?", (value,)).fetchall()
            assert sorted(found) == sorted((n,) for n, other in everything if other == value)


def test_bounds_of_shapes_in_a_manifest_prune_nothing(db, tmp_path):
    def claim_bounds(entry):
        stats = entry["_FILE"]["_VALUE_STATS"]
        stats["_MIN_VALUES"] = stats["_MAX_VALUES"] = (1).to_bytes(4, "big") + bytes(8) + b"\xff\0\0\0\0\0\0\x81"
        stats["_NULL_COUNTS"], entry["_FILE"]["_VALUE_STATS_COLS"] = [0], ["mercator"]

    path = copy_of("geospatial_append", tmp_path)
    edit_manifests(path, claim_bounds)
    open_table(db, path)
    assert db.execute("SELECT count(*) FROM t WHERE mercator < x'02'").fetchall() == [(24,)]


def test_shapes_in_a_bare_file(db, tmp_path):
    path = fixture_table("geospatial_append")
    open_table(db, path)
    expected = sorted(db.execute("SELECT id, mercator, route FROM t WHERE mercator >= x'01'"))
    open_table(db, shutil.copytree(path / "bucket-0", tmp_path / "files"), "bare")
    assert sorted(db.execute("SELECT id, mercator, route FROM bare WHERE mercator >= x'01'")) == expected
    assert len(expected) == 12


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO t (id, mercator) VALUES (99, x'01')",
        "DELETE FROM t WHERE id = 1",
        "SELECT paimon_compact('t')",
        "SELECT paimon_alter('t', 'SET (file.format = orc)')",
        "SELECT paimon_alter('t', 'ALTER COLUMN earth TYPE BYTES')",
    ],
)
def test_tables_with_shapes_are_not_written(db, tmp_path, statement):
    path = copy_of("geospatial_keyed", tmp_path)
    before = files(path)
    open_table(db, path)
    with pytest.raises(sqlite3.OperationalError, match=r"GEOMETRY values is not supported|no cast from GEOGRAPHY"):
        db.execute(statement).fetchall()
    assert files(path) == before


def test_tables_with_shapes_are_not_created(db, tmp_path):
    with pytest.raises(sqlite3.OperationalError, match=r"GEOGRAPHY values is not supported \(column 'route'\)"):
        create(db, tmp_path / "t", "id INT, route ARRAY<GEOGRAPHY>")


@pytest.mark.parametrize(
    "spelling",
    ["GEOMETRY()", "GEOMETRY('')", "GEOMETRY(a, karney)", "GEOGRAPHY(a, flat)", "GEOGRAPHY('a", "GEOMETRY(a"],
)
def test_a_malformed_shape_type_is_an_error(db, tmp_path, spelling):
    path = copy_of("geospatial_append", tmp_path)
    edit_schema(path, lambda schema: schema["fields"][1].update(type=spelling))
    with pytest.raises(sqlite3.OperationalError, match=r"field 'shape': the type 'GEO.*' is not supported"):
        open_table(db, path)


def test_another_reference_system_is_another_type(db, tmp_path):
    path = copy_of("geospatial_append", tmp_path)
    edit_schema(path, lambda schema: schema["fields"][1].update(type="geometry( `ogc:crs84` )"))
    edit_schema(path, lambda schema: schema["fields"][2].update(type="GEOMETRY"))
    open_table(db, path)
    assert db.execute("SELECT count(shape) FROM t").fetchall() == [(16,)]
    with pytest.raises(sqlite3.OperationalError, match=r"no cast from GEOMETRY\(EPSG:3857\) to GEOMETRY\(OGC:CRS84\)"):
        db.execute("SELECT mercator FROM t").fetchall()


# ---- Schemas and options ----


@pytest.mark.parametrize(("name", "nullable"), [("ROW", False), ("ROW NOT NULL", True)])
def test_the_member_nullable_overrules_the_name_of_a_type(tmp_path, name, nullable):
    path = copy_of("nested_field_evolution_alone", tmp_path)
    edit_schema(path, lambda schema: schema["fields"][1]["type"].update(type=name, nullable=nullable))
    assert Builder.of(path).read_type.field("r").nullable == nullable


def test_orc_columns_are_not_found_by_position(db):
    with pytest.raises(sqlite3.OperationalError, match=r"orc\.force\.positional\.evolution"):
        open_table(db, fixture_table("scalars_orc"), options={"orc.force.positional.evolution": "true"})
