"""A table reads no file outside its warehouse, until the connection allows the prefix."""

import json
import pickle
import re
import shutil
import sqlite3
from contextlib import closing, suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlite_paimon
from support import connect, fixture_table, open_table
from support.manifests import edit_manifests, rewrite_manifest
from support.writing import allow_paths, create, files, numbered, one, point_at, rows

ADVICE = r"outside the table's warehouse.*paimon_config\('allow_paths'"
LIBRARY_ADVICE = r"outside the table's warehouse.*the setting allow_paths="


@pytest.fixture
def path(tmp_path):
    return tmp_path / "w/d.db/t"


@pytest.fixture
def outside(tmp_path):
    """Its name starts like the warehouse's."""
    (tmp_path / "w2").mkdir()
    (tmp_path / "w2/secret").write_bytes(b"secret")
    return tmp_path / "w2"


def read(db, location, options=None):
    return rows(db, open_table(db, location, options=options))


def refused():
    return pytest.raises(sqlite3.Error, match=ADVICE)


@pytest.mark.parametrize(
    "target",
    [
        "{outside}/secret",
        "file:{outside}/secret",
        "file://localhost{outside}/secret",
        "w2/secret",
        "{path}/../../../w2/secret",
        "{path}/.//bucket-0/../../../../w2/secret",
        "{path}/link/secret",
        "{path}/link/../w2/secret",
    ],
)
def test_a_descriptor_that_leads_outside(db, tmp_path, monkeypatch, path, outside, target):
    monkeypatch.chdir(tmp_path)
    point_at(db, path, target.format(path=path, outside=outside))
    (path / "link").symlink_to(outside)
    with refused() as refusal:
        read(db, path)
    assert f"{outside}/secret'" in str(refusal.value)
    assert one(db, "SELECT id FROM t") == 1
    db.execute("SELECT " + re.search(r"paimon_config\(.*\)", str(refusal.value))[0])
    assert rows(db) == [(1, b"secret")]
    allow_paths(db)
    with refused():
        rows(db)


def test_a_refusal_does_not_tell_whether_the_file_exists(db, path, outside):
    with refused():
        read(db, point_at(db, path, outside / "no/such/file"))


@pytest.mark.parametrize("name", ["x'); DROP TABLE t; --", "x,/"])
def test_the_table_cannot_write_the_advice(db, path, outside, name):
    with pytest.raises(sqlite3.Error, match=r"paimon_config\('allow_paths', 'FOLDER'\)$"):
        read(db, point_at(db, path, f"{outside}/{name}/secret"))


@pytest.mark.parametrize(
    ("location", "picture", "readable"),
    [
        ("w/d.db/t", "w/pictures/p", True),
        ("w/d.db/t", "p", False),
        ("w/d/t", "w/d/t/p", True),
        ("w/d/t", "w/d/p", False),
        ("w/d/t", "w/d/t2/p", False),
        ("w/d.db/x/t", "w/d.db/p", False),
    ],
)
@pytest.mark.parametrize("relative", [False, True])
def test_what_the_warehouse_is(db, tmp_path, monkeypatch, location, picture, readable, relative):
    monkeypatch.chdir(tmp_path)
    point_at(db, tmp_path / location, tmp_path / picture)
    (tmp_path / picture).parent.mkdir(exist_ok=True)
    (tmp_path / picture).write_bytes(b"p")
    location = location if relative else tmp_path / location
    if readable:
        assert read(db, location) == [(1, b"p")]
    else:
        with refused():
            read(db, location)


def test_the_location_may_pass_through_links(db, tmp_path, path):
    point_at(db, tmp_path / "elsewhere/t", tmp_path / "w/p")
    path.parent.mkdir(parents=True)
    path.symlink_to(tmp_path / "elsewhere/t")
    (tmp_path / "w/p").write_bytes(b"p")
    (tmp_path / "alias").symlink_to(tmp_path / "w")
    assert read(db, tmp_path / "alias/d.db/t") == [(1, b"p")]


def test_a_link_to_a_table_gives_no_second_warehouse(db, path, outside):
    point_at(db, outside / "d.db/t", outside / "secret")
    path.parent.mkdir(parents=True)
    path.symlink_to(outside / "d.db/t")
    with refused():
        read(db, path)


def test_prefixes(db, tmp_path, path):
    (tmp_path / "a,b").mkdir()
    (tmp_path / "a,b/p").write_bytes(b"p")
    open_table(db, point_at(db, path, tmp_path / "a,b/p"))
    for wrong in (f"{tmp_path}/a", f"s3:/{tmp_path}", json.dumps([f"{tmp_path}/a,"]), "[]"):
        allow_paths(db, wrong)
        with refused():
            rows(db)
    for right in ("/", f"{tmp_path}/", f"/nowhere, file://{tmp_path}", json.dumps([f"{tmp_path}/a,b"])):
        allow_paths(db, right)
        assert rows(db) == [(1, b"p")]
    for malformed in ("relative", "file:a", "[1]", '["/a"', '["/\\u0000a"]'):
        with pytest.raises(sqlite3.Error, match="'allow_paths'"):
            allow_paths(db, malformed)
        assert one(db, "SELECT paimon_config('allow_paths')") == right


@pytest.mark.parametrize("rest", [";/b", ":/b", " /b", "\n/b", "; s3://b", "/*"])
def test_a_list_with_another_separator_or_a_pattern_is_named(db, tmp_path, path, rest):
    folder = f"{tmp_path}/a{rest}"
    with pytest.raises(sqlite3.Error, match="looks like a pattern" if "*" in rest else "looks like several paths"):
        allow_paths(db, folder)
    picture = tmp_path / f"a{rest}/p"
    picture.parent.mkdir(parents=True)
    picture.write_bytes(b"p")
    open_table(db, point_at(db, path, picture))
    allow_paths(db, "\n " + json.dumps([str(picture.parent)]))
    assert rows(db) == [(1, b"p")]


@pytest.mark.parametrize("way", ["name", "external path"])
def test_a_data_file_outside(db, path, outside, way):
    create(db, path, "id INT PRIMARY KEY, bucket=1")
    db.execute("INSERT INTO t VALUES (1)")
    (file,) = files(path / "bucket-0")
    file.rename(outside / "f.parquet")
    change = {"_FILE_NAME": "../../../../w2/f.parquet"} if way == "name" else {"_EXTERNAL_PATH": f"{outside}/f.parquet"}
    edit_manifests(path, lambda entry: entry["_FILE"].update(change))
    for query in ("SELECT * FROM t", "SELECT * FROM t WHERE id = 1"):
        with refused():
            db.execute(query).fetchall()
    (fault,) = json.loads(one(db, "SELECT paimon_check('t')"))
    assert re.search(ADVICE, fault["detail"])
    allow_paths(db, outside)
    assert rows(db) == [(1,)]
    assert one(db, "SELECT paimon_check('t')") == "[]"


def move_outside(file, outside, way):
    """Moves a file that lies one folder below its table, and gives the fields with which a manifest finds it."""
    moved = file.rename(outside / file.name)
    return {"_FILE_NAME": f"../../../../w2/{file.name}"} if way == "name" else {"_EXTERNAL_PATH": f"file:{moved}"}


@pytest.mark.parametrize("way", ["name", "external path"])
@pytest.mark.parametrize(
    ("definition", "statement"),
    [
        ("id INT, deletion-vectors.enabled=true", "SELECT * FROM t"),
        ("id INT, deletion-vectors.enabled=true", "DELETE FROM t WHERE id = 1"),
        ("id INT PRIMARY KEY", "INSERT INTO t VALUES (3)"),
    ],
)
def test_an_index_file_outside(db, path, outside, way, definition, statement):
    create(db, path, definition)
    db.executescript("INSERT INTO t VALUES (1), (2), (4); DELETE FROM t WHERE id = 2")
    (file,) = files(path / "index")
    change = move_outside(file, outside, way)
    rewrite_manifest(
        path / "manifest" / numbered(path, "snapshot")[-1]["indexManifest"], lambda line: line.update(change)
    )
    with closing(connect()) as other:
        open_table(other, path)
        with refused():
            other.execute(statement).fetchall()
        allow_paths(other, outside)
        other.executescript(f"{statement}; INSERT INTO t VALUES (5); SELECT paimon_compact('t')")
        assert 2 not in [key for (key,) in rows(other)]
        other.executescript("SELECT paimon_expire('t', 1); SELECT paimon_remove_orphans('t', '0 s')")
    assert (outside / file.name).exists()


@pytest.mark.parametrize("way", ["name", "external path"])
def test_a_changelog_file_outside(db, path, outside, way):
    create(db, path, "id INT PRIMARY KEY, bucket=1, changelog-producer=input")
    db.execute("INSERT INTO t VALUES (1)")
    (file,) = path.glob("bucket-0/changelog-*")
    change = move_outside(file, outside, way)
    edit_manifests(path, lambda entry: entry["_FILE"].update(change), ("changelogManifestList",))
    with refused():
        read(db, f"{path}$changes")
    allow_paths(db, outside)
    assert rows(db) == [(1, "+I", 1)]
    open_table(db, path)
    db.executescript("INSERT INTO t VALUES (2); SELECT paimon_expire('t', 1)")
    assert (outside / file.name).exists()


def test_a_file_index_outside(db, path, outside):
    def lead_outside(entry):
        entry["_FILE"]["_EXTRA_FILES"] = [f"../../../../w2/{name}" for name in entry["_FILE"]["_EXTRA_FILES"]]

    shutil.copytree(fixture_table("file_index_bloom_filter"), path)
    (file,) = path.glob("bucket-0/*.index")
    file.rename(outside / file.name)
    edit_manifests(path, lead_outside)
    key = pq.read_table(file.with_suffix(""))["id"].drop_null()[0].as_py()
    open_table(db, path)
    with refused():
        one(db, "SELECT id FROM t WHERE id = ?", key)
    allow_paths(db, outside)
    assert one(db, "SELECT id FROM t WHERE id = ?", key) == key


def test_statistics_outside(db, path, outside):
    create(db, path, "id INT")
    db.execute("INSERT INTO t VALUES (1)")
    (path / "statistics").mkdir()
    (snapshot,) = numbered(path, "snapshot")
    (path / "snapshot/snapshot-1").write_text(json.dumps(snapshot | {"statistics": "../../../../w2/secret"}))
    with pytest.raises(sqlite3.Error, match="statistics outside the table"):
        read(db, f"{path}$statistics")


def test_a_commit_does_not_look_into_a_manifest_outside(db, path, outside):
    create(db, path, "id INT, day INT, PARTITIONED BY (day), manifest.merge-min-count=2")
    db.executescript("INSERT INTO t VALUES (1, 1); INSERT INTO t VALUES (2, 2)")
    snapshot = numbered(path, "snapshot")[-1]
    snapshot["deltaManifestListSize"] = rewrite_manifest(
        path / "manifest" / snapshot["deltaManifestList"],
        lambda meta: meta.update(_FILE_NAME="../../../../w2/secret", _FILE_SIZE=len(b"secret")),
    )
    (path / "snapshot/snapshot-2").write_text(json.dumps(snapshot))
    with closing(connect()) as other, refused():
        other.execute(f"INSERT INTO {open_table(other, path)} VALUES (3, 3)")


@pytest.mark.parametrize(
    ("folder", "statement"),
    [
        ("manifest", "INSERT INTO t VALUES (1)"),
        ("snapshot", "INSERT INTO t VALUES (1)"),
        ("tag", "INSERT INTO t VALUES (1); SELECT paimon_create_tag('t', 'new')"),
        ("branch", "SELECT paimon_create_branch('t', 'new')"),
    ],
)
def test_no_metadata_is_written_where_it_could_not_be_read(db, path, outside, folder, statement):
    create(db, path, "id INT")
    (path / folder).symlink_to(outside)
    with refused():
        db.executescript(statement)
    assert list(outside.iterdir()) == [outside / "secret"]


def test_a_manifest_list_outside(db, path, outside):
    create(db, path, "id INT")
    db.execute("INSERT INTO t VALUES (1)")
    (snapshot,) = numbered(path, "snapshot")
    (path / "manifest" / snapshot["deltaManifestList"]).rename(outside / "list")
    (path / "snapshot/snapshot-1").write_text(json.dumps(snapshot | {"deltaManifestList": "../../../../w2/list"}))
    before = files(path)
    for query in ("SELECT * FROM t", "SELECT paimon_remove_orphans('t', '0 s')"):
        with refused():
            db.execute(query).fetchall()
    assert files(path) == before
    allow_paths(db, outside)
    assert rows(db) == [(1,)]


@pytest.mark.parametrize(
    ("linked", "suffix", "options"),
    [
        *((name, "", None) for name in ("schema", "schema/*", "snapshot", "snapshot/snapshot-*", "manifest/*")),
        *((name, "", None) for name in ("bucket-0", "bucket-0/data-*", "index", "index/*")),
        ("bucket-0/changelog-*", "$changes", None),
        ("tag/*", "", {"tag": "old"}),
        ("tag", "$tags", None),
        ("consumer/*", "$consumers", None),
        ("branch", "", {"branch": "b"}),
    ],
)
def test_a_link_that_leads_outside(db, path, outside, linked, suffix, options):
    if "changelog" in linked:
        create(db, path, "id INT PRIMARY KEY, bucket=1, changelog-producer=input")
    else:
        create(db, path, "id INT, 'deletion-vectors.enabled'=true")
    db.executescript(
        """INSERT INTO t VALUES (1), (2); DELETE FROM t WHERE id = 2; SELECT paimon_create_tag('t', 'old');
        SELECT paimon_create_branch('t', 'b', 'old'), paimon_consume('t', 'c', 1)"""
    )
    expected = read(db, f"{path}{suffix}", options)
    for file in list(path.glob(linked)):
        file.symlink_to(file.rename(outside / file.name))
    with closing(connect()) as other:
        with refused():
            read(other, f"{path}{suffix}", options)
        allow_paths(other, outside)
        assert read(other, f"{path}{suffix}", options) == expected


def test_a_link_within_the_warehouse_is_followed(db, tmp_path, path):
    create(db, path, "id INT")
    db.execute("INSERT INTO t VALUES (1)")
    (path / "bucket-0").symlink_to((path / "bucket-0").rename(tmp_path / "w/moved"))
    db.execute("INSERT INTO t VALUES (2)")
    assert rows(db) == [(1,), (2,)]


@pytest.mark.parametrize("folder", ["{outside}/data", "../../../w2/data", "new/../../../../w2/data"])
def test_a_data_directory_outside_takes_no_rows(db, path, outside, folder):
    create(db, path, f"id INT, 'data-file.path-directory'='{folder.format(outside=outside)}'")
    with pytest.raises(sqlite3.Error, match="cannot find" if folder.startswith("new") else ADVICE):
        db.execute("INSERT INTO t VALUES (1)")
    assert list(outside.iterdir()) == [outside / "secret"]


def test_a_format_table_is_confined_and_bare_files_are_not(db, tmp_path, path, outside):
    pq.write_table(pa.table({"id": pa.array([1], pa.int32())}), outside / "f.parquet")
    (tmp_path / "bare").mkdir()
    (tmp_path / "bare/f.parquet").symlink_to(outside / "f.parquet")
    assert read(db, tmp_path / "bare") == [(1,)]
    create(db, path, "id INT", "formatted")
    (schema,) = numbered(path, "schema")
    (path / "schema/schema-0").write_text(json.dumps(schema | {"options": {"type": "format-table"}}))
    (path / "schema/schema-0").rename(path / "schema/.hidden")
    (path / "schema/schema-0").symlink_to(".hidden")
    (path / "f.parquet").symlink_to(outside / "f.parquet")
    with refused():
        read(db, path)


@pytest.mark.parametrize("trust_schema", [False, True])
@pytest.mark.parametrize(
    ("trap", "use"),
    [
        ("CREATE VIEW v AS SELECT {call}", "SELECT * FROM v"),
        ("CREATE TABLE v(x); CREATE TRIGGER r AFTER INSERT ON v BEGIN SELECT {call}; END", "INSERT INTO v VALUES (1)"),
        ("CREATE TABLE v(x DEFAULT ({call}))", "INSERT INTO v DEFAULT VALUES"),
        ("CREATE TABLE v(x CHECK ({call} IS NOT NULL))", "INSERT INTO v VALUES (1)"),
        ("CREATE TABLE v(x CHECK ({call} IS NOT NULL)); INSERT INTO v VALUES (1)", "PRAGMA integrity_check"),
        ("CREATE TABLE v(x CHECK ({call} IS NOT NULL)); INSERT INTO v VALUES (1)", "SELECT * FROM pragma_quick_check"),
    ],
)
def test_a_database_cannot_allow_paths(tmp_path, trap, use, trust_schema):
    with closing(sqlite3.connect(tmp_path / "stranger.db")) as stranger:
        stranger.create_function("paimon_config", 2, max)
        stranger.executescript(trap.format(call="paimon_config('allow_paths', '/')"))
    with closing(connect(tmp_path / "stranger.db")) as db:
        db.execute("SELECT paimon_config('trust_schema', ?)", (trust_schema,))
        # An integrity check may report the refusal as a row.
        with suppress(sqlite3.Error) if "_check" in use else pytest.raises(sqlite3.Error, match="unsafe use"):
            db.execute(use).fetchall()
        assert one(db, "SELECT paimon_config('allow_paths')") is None


def test_an_option_cannot_allow_paths(db, path, outside):
    point_at(db, path, outside / "secret")
    (schema,) = numbered(path, "schema")
    schema["options"]["allow_paths"] = "/"
    (path / "schema/schema-0").write_text(json.dumps(schema))
    with refused():
        read(db, path, {"allow_paths": "/"})


def test_python_and_serialized_handles(db, path, outside):
    point_at(db, path, outside / "secret")
    with pytest.raises(pa.ArrowException, match=LIBRARY_ADVICE):
        pa.table(sqlite_paimon.open_table(path).read())
    allowed = sqlite_paimon.open_table(path, settings={"allow_paths": [outside]}).read()
    assert pa.table(pickle.loads(pickle.dumps(allowed)))["picture"].to_pylist() == [b"secret"]
    restore, (data, _, _) = allowed.__reduce__()
    with pytest.raises(pa.ArrowException, match=LIBRARY_ADVICE):
        pa.table(restore(data, {}))
