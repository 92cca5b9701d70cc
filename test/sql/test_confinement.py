"""Writing never deletes or overwrites a file outside the table. test_upkeep.py says the same of upkeep."""

import json
import sqlite3

import pyarrow as pa
import pytest

import sqlite_paimon
from support import open_table
from support.writing import allow_paths, create, files, rows

KEYED = "id INT, v STRING, PRIMARY KEY (id), bucket=1"


def contents(folder):
    return {file: file.read_bytes() for file in files(folder)}


@pytest.fixture
def outside(db, tmp_path):
    """A folder that tables may read, which gives them no right to delete or overwrite there."""
    allow_paths(db, tmp_path / "outside")
    (tmp_path / "outside").mkdir()
    return tmp_path / "outside"


@pytest.mark.parametrize(
    "options",
    [
        {"changelog-file.compression": "/../../../outside/precious", "changelog-producer": "input"},
        {"file.compression.per.level": "5:/../../../outside/precious"},
        {"data-file.prefix": "../../outside/"},
        {"changelog-file.prefix": "../../outside/", "changelog-producer": "input"},
    ],
)
def test_options_cannot_lead_a_new_file_elsewhere(db, tmp_path, outside, options):
    (outside / "precious.parquet").write_text("x")
    path = create(db, tmp_path / "t", KEYED)
    schema = json.loads((path / "schema/schema-0").read_text())
    schema["options"] |= options | {"file.suffix.include.compression": "true"}
    (path / "schema/schema-0").write_text(json.dumps(schema))
    open_table(db, path)
    with pytest.raises(sqlite3.Error, match="has a slash"):
        db.executescript("INSERT INTO t VALUES (1, 'a'); INSERT INTO t VALUES (1, 'b'); SELECT paimon_compact('t')")
    assert files(outside) == {outside / "precious.parquet"}


def test_partitions_stay_in_the_table(db, tmp_path, outside):
    path = create(
        db,
        tmp_path / "t",
        """id INT, "../.." STRING, PARTITIONED BY ("../.."), 'partition.default-name'='/../../outside'""",
    )
    values = ["..", "/../../outside", "a\0/../../outside", None]
    db.executemany("INSERT INTO t VALUES (?, ?)", enumerate(values))
    assert rows(db) == list(enumerate(values))
    assert {file.parents[2] for file in tmp_path.rglob("data-*")} == {path}
    assert not files(outside)


def test_a_consumer_behind_a_link_is_not_overwritten(db, tmp_path, outside):
    path = create(db, tmp_path / "t", KEYED)
    db.execute("INSERT INTO t VALUES (1, 'a')")
    (outside / "consumer-c").write_text('{"nextSnapshot": 1}')
    (path / "consumer").symlink_to(outside)
    before = contents(outside)
    with pytest.raises(sqlite3.Error, match="behind a link"):
        db.execute("SELECT paimon_consume('t', 'c', 2)")
    assert contents(outside) == before


@pytest.mark.parametrize("linked", ["snapshot", "snapshot/LATEST", "manifest", "bucket-0"])
def test_a_commit_through_a_link_only_adds_files(db, tmp_path, outside, linked):
    path = create(db, tmp_path / "t", f"{KEYED}, 'snapshot.num-retained.min'=1, 'snapshot.num-retained.max'=1")
    db.execute("INSERT INTO t VALUES (1, 'a')")
    (path / linked).symlink_to((path / linked).rename(outside / "moved"))
    before = contents(outside)
    db.executescript("INSERT INTO t VALUES (2, 'b'); SELECT paimon_compact('t'); INSERT INTO t VALUES (3, 'c')")
    assert rows(db) == [(1, "a"), (2, "b"), (3, "c")]
    assert before.items() <= contents(outside).items()


def test_taking_a_table_back_follows_no_link(db, tmp_path, outside):
    (outside / "bucket-0").mkdir()
    db.execute("BEGIN")
    path = create(db, tmp_path / "t", KEYED)
    (path / "p=1").symlink_to(outside)
    db.execute("ROLLBACK")
    assert not (path / "schema").exists()
    assert (outside / "bucket-0").is_dir()


def test_dropping_a_table_follows_no_link(tmp_path, outside):
    (outside / "precious").write_text("x")
    catalog = sqlite_paimon.Catalog(tmp_path / "warehouse", {"allow_paths": outside})
    catalog.create_database("d")
    catalog.create_table("d.t", "id INT", options={"data-file.path-directory": str(outside)}).write(
        pa.table({"id": [1]})
    )
    (tmp_path / "warehouse/d.db/t/index").symlink_to(outside)
    before = contents(outside)
    catalog.drop_table("d.t")
    assert not (tmp_path / "warehouse/d.db/t").exists()
    assert contents(outside) == before


@pytest.mark.parametrize("end", ["commit", "abort"])
def test_a_message_from_bytes_removes_nothing_outside(tmp_path, outside, end):
    """An overwrite drops the changelog files of its messages, whose bytes could name those of another table."""
    options = {"bucket": 1, "changelog-producer": "input", "data-file.path-directory": "../outside"}
    table = sqlite_paimon.create_table(
        tmp_path / "t", "id INT PRIMARY KEY", options=options, settings={"allow_paths": outside}
    )
    job = table.job(overwrite=True)
    message = job.write(pa.table({"id": [1]}))
    before = files(outside)
    assert len(before) == 2
    getattr(job, end)([message])
    assert files(outside) == before
