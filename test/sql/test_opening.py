"""Arguments, paths, refusals and safety."""

import json
import shutil
import sqlite3

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import EXTENSION, ROOT, connect, fixture_table, open_table

WAREHOUSE = ROOT / "sql" / "warehouse"
ORDERS = WAREHOUSE / "shop.db" / "orders"


def one(db, query):
    return db.execute(query).fetchone()[0]


def with_options(case, target, options):
    shutil.copytree(fixture_table(case), target)
    file = max((target / "schema").iterdir())
    schema = json.loads(file.read_text())
    schema["options"] |= options
    file.write_text(json.dumps(schema))
    return target


@pytest.mark.parametrize("form", ["{}", "{}/", "file:{}", "file://{}"])
def test_forms_of_a_path(db, form):
    open_table(db, form.format(ORDERS))
    assert one(db, "SELECT count(*) FROM t") == 398


def test_a_relative_path_starts_at_the_database_file(tmp_path, monkeypatch):
    shutil.copytree(ORDERS, tmp_path / "orders")
    open_table(connect(tmp_path / "app.db"), "orders")
    monkeypatch.chdir("/")
    assert one(connect(tmp_path / "app.db"), "SELECT count(*) FROM t") == 398
    with pytest.raises(sqlite3.Error, match="no table or file at '//?orders'"):
        open_table(connect(), "orders")


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        (WAREHOUSE, "is a warehouse"),
        (WAREHOUSE / "shop.db", "name one of the tables"),
        (f"{ORDERS}$snapshot", r"\$snapshots"),
        ("hdfs://namenode/t", "file system 'hdfs' is not supported"),
    ],
)
def test_a_wrong_path_gets_advice(db, path, advice):
    with pytest.raises(sqlite3.Error, match=advice):
        open_table(db, path)


@pytest.mark.parametrize(("part", "advice"), [("", "parts of a Paimon table"), ("bucket-0", "one bucket")])
def test_a_partition_copied_out_of_its_table_is_not_read_as_bare_files(db, tmp_path, part, advice):
    with pytest.raises(sqlite3.Error, match=advice):
        open_table(db, shutil.copytree(ORDERS / "day=2026-09-28", tmp_path / "t") / part)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"snapshott": 1}, "did you mean 'snapshot'"),
        ({"merge-engine": "first-row"}, "defines how the table is stored"),
        ({"snapshot": 1, "tag": "2026-q3"}, "give only one"),
        ({"snapshot": 99}, "it has snapshots 1 to 4"),
        ({"tag": "../snapshot/x"}, "cannot be the name"),
        ({"branch": "nope"}, "no Paimon branch"),
        ({"timestamp": "yesterday"}, "neither a time"),
        ({"columns": "id, nope"}, "no column like 'nope'"),
        ({"shard": "8/8"}, "counting from 0"),
        ({"decimals": "exact"}, "text or real"),
    ],
)
def test_a_wrong_option_is_named(db, options, message):
    with pytest.raises(sqlite3.Error, match=message):
        open_table(db, ORDERS, options=options)


@pytest.mark.parametrize(
    ("key", "value", "named"),
    [
        ("chain-table.enabled", "true", "chain table"),
        ("query-auth.enabled", "TRUE", "query-auth.enabled"),
        ("type", "object-table", "type=object-table"),
        ("postpone.merge-on-read", "true", "postpone.merge-on-read"),
        ("scan.mode", "compacted-full", "compacted-full"),
        ("merge-engine", "newfangled", "newfangled"),
        ("pk-clustering-override", "true", "pk-clustering-override"),
    ],
)
def test_an_unsupported_feature_is_refused_by_name(db, tmp_path, key, value, named):
    with pytest.raises(sqlite3.Error, match=named):
        open_table(db, with_options("deduplicate", tmp_path / "t", {key: value}))
        db.execute("SELECT * FROM t").fetchall()


def test_options_with_and_without_quotes(db):
    db.execute(f"""CREATE VIRTUAL TABLE t USING paimon("{ORDERS}", scan.tag-name = '2026-q3', "columns"='st*, ID')""")
    assert [row[1] for row in db.execute("PRAGMA table_info(t)")] == ["status", "id"]
    assert one(db, "SELECT max(_paimon_version) FROM t") == 2


@pytest.mark.parametrize("case", ["pruning_append", "pruning_keys"])
def test_shards_are_disjoint_and_complete(db, case):
    parts = []
    for shard in range(3):
        open_table(db, fixture_table(case), options={"shard": f"{shard}/3"})
        parts.append(db.execute("SELECT * FROM t").fetchall())
        assert db.execute("SELECT * FROM t WHERE id < 700").fetchall() == [row for row in parts[-1] if row[0] < 700]
    open_table(db, fixture_table(case))
    assert sorted(sum(parts, [])) == sorted(db.execute("SELECT * FROM t"))
    assert sum(map(bool, parts)) > 1


def test_a_table_whose_directory_is_gone_can_be_dropped(tmp_path):
    shutil.copytree(ORDERS, tmp_path / "orders")
    db = connect(tmp_path / "app.db")
    open_table(db, "orders")
    open_table(db, "orders")
    assert one(db, "SELECT count(*) FROM t") == 398, "DROP TABLE must keep the data"
    shutil.rmtree(tmp_path / "orders")
    db = connect(tmp_path / "app.db")
    with pytest.raises(sqlite3.Error, match=str(tmp_path / "orders")):
        db.execute("SELECT * FROM t")
    db.execute("DROP TABLE t")


def test_a_stored_view_cannot_reach_the_lake_until_trusted(tmp_path):
    db = connect(tmp_path / "app.db")
    open_table(db, ORDERS)
    db.executescript(
        "CREATE VIEW v AS SELECT count(*) FROM t; CREATE VIEW f AS SELECT paimon_config('trust_schema', 1)"
    )
    for view in "vf":
        with pytest.raises(sqlite3.Error, match="unsafe use"):
            db.execute(f"SELECT * FROM {view}")
    db.execute("SELECT paimon_config('trust_schema', 'true')")
    assert one(db, "SELECT * FROM v") == 398


def test_views_work_in_memory_but_not_in_a_deserialized_database(db):
    open_table(db, ORDERS)
    db.executescript("PRAGMA trusted_schema=OFF; CREATE VIEW v AS SELECT count(*) FROM t; SELECT paimon_refresh()")
    assert one(db, "SELECT * FROM v") == 398
    other = connect()
    other.deserialize(db.serialize())
    with pytest.raises(sqlite3.Error, match="unsafe use"):
        other.execute("SELECT * FROM v")


def test_loading_twice_keeps_the_settings(db):
    assert one(db, "SELECT paimon_config('cache', '3 mb')") == 3 << 20
    db.load_extension(str(EXTENSION))
    assert one(db, "SELECT paimon_config('cache')") == 3 << 20
    assert one(db, "SELECT paimon_version()").count(".") == 2


@pytest.mark.parametrize("arguments", ["'thread'", "'threads', -1", "'memory', 'lots'", "'progress', 2", "NULL"])
def test_a_wrong_setting_fails(db, arguments):
    with pytest.raises(sqlite3.Error, match="setting|must be|NULL"):
        db.execute(f"SELECT paimon_config({arguments})")


def test_names_that_sqlite_cannot_hold(db, tmp_path):
    pq.write_table(pa.table({"a": [1], "A": [2], "_paimon_version": [3]}), tmp_path / "t.parquet")
    with pytest.raises(sqlite3.Error, match="cannot tell apart.*columns="):
        open_table(db, tmp_path / "t.parquet")
    open_table(db, tmp_path / "t.parquet", options={"columns": "A, _paimon_version"})
    assert db.execute("SELECT * FROM t").fetchall() == [(2, 3)]
    pq.write_table(pa.table({f"c{i}": [i] for i in range(2000)}), tmp_path / "wide.parquet")
    with pytest.raises(sqlite3.Error, match="2000 columns.*columns="):
        open_table(db, tmp_path / "wide.parquet")


def test_a_directory_of_files_in_key_value_folders(db, tmp_path):
    for n, folder in enumerate(["y=2025/c=a%2Fb", "y=2026/c=007", "y=__HIVE_DEFAULT_PARTITION__/c=x"]):
        (tmp_path / folder).mkdir(parents=True)
        pq.write_table(pa.table({"n": [n]}), tmp_path / folder / "part-0.parquet")
    (tmp_path / "_SUCCESS").touch()
    open_table(db, tmp_path)
    assert sorted(db.execute("SELECT * FROM t")) == [(0, 2025, "a/b"), (1, 2026, "007"), (2, None, "x")]
    assert db.execute("SELECT n FROM t WHERE y > 2025").fetchall() == [(1,)]
    assert one(db, "SELECT paimon_stats() ->> 'files_read'") == 1


def test_a_schema_saved_with_a_byte_order_mark_and_crlf(db, tmp_path):
    file = shutil.copytree(ORDERS, tmp_path / "t") / "schema" / "schema-0"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    open_table(db, tmp_path / "t")
    assert one(db, "SELECT count(*) FROM t") == 398


@pytest.mark.parametrize("pattern", ["manifest/manifest-[!l]*", "bucket-0/*", "schema/schema-0", "snapshot/snapshot-1"])
def test_a_cut_file_is_named(db, tmp_path, pattern):
    (file,) = shutil.copytree(WAREHOUSE / "shop.db" / "customers", tmp_path / "t").glob(pattern)
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(sqlite3.Error, match=file.name):
        open_table(db, tmp_path / "t")
        db.execute("SELECT * FROM t").fetchall()
