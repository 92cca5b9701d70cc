"""CREATE VIRTUAL TABLE with column definitions."""

import shutil
import sqlite3

import pytest

from support import connect, open_table
from support.writing import commits, create, files, numbered, one, rows

KEYED = "id BIGINT, v STRING, PRIMARY KEY (id)"


def test_stores_columns_keys_and_options(db, tmp_path):
    path = create(
        db,
        tmp_path / "t",
        "id integer NOT NULL, day DATE NOT NULL, price DECIMAL(10, 2), tags MAP<STRING, INT>, "
        "PRIMARY KEY (day, id), PARTITIONED BY (day), bucket=4, 'merge-engine'='deduplicate', decimals=text",
    )
    [schema] = numbered(path, "schema")
    assert [field["name"] for field in schema["fields"]] == ["id", "day", "price", "tags"]
    assert schema["fields"][0]["type"] == "BIGINT NOT NULL"
    assert (schema["primaryKeys"], schema["partitionKeys"]) == (["day", "id"], ["day"])
    assert schema["options"] == {"bucket": "4", "merge-engine": "deduplicate"}
    assert rows(db) == []
    assert commits(path) == []


def test_an_existing_table_must_match(db, tmp_path):
    path = create(db, tmp_path / "t", f"{KEYED}, bucket=2")
    db.execute("INSERT INTO t VALUES (1, 'a')")
    create(db, path, f"{KEYED}, bucket=2", "again")
    assert rows(db, "again") == [(1, "a")]
    for definition, reason in [
        ("id BIGINT, v INT, PRIMARY KEY (id)", "'v'"),
        ("id BIGINT NOT NULL, v STRING", "(?i)key"),
        (f"{KEYED}, bucket=3", "bucket"),
        (f"{KEYED}, buckt=2", "did you mean 'bucket'"),
    ]:
        with pytest.raises(sqlite3.OperationalError, match=reason):
            create(db, path, definition, "other")


def test_on_an_existing_table_a_new_option_overrides(db, tmp_path):
    path = create(db, tmp_path / "t", "id INT")
    create(db, path, "id INT, 'file.format'=avro", "other")
    db.execute("INSERT INTO other VALUES (1)")
    assert len(list(path.rglob("*.avro"))) == 1
    assert [schema["options"] for schema in numbered(path, "schema")] == [{}]


@pytest.mark.parametrize(
    ("option", "stored"), [("'team.owner'=ann", True), ("owning_team=ann", False), ("'bucke'=2", False)]
)
def test_unknown_keys(db, tmp_path, option, stored):
    path = tmp_path / "t"
    if stored:
        create(db, path, f"id INT, {option}")
        assert numbered(path, "schema")[0]["options"] == {"team.owner": "ann"}
    else:
        with pytest.raises(sqlite3.OperationalError, match="unknown option"):
            create(db, path, f"id INT, {option}")
        assert not path.exists()


@pytest.mark.parametrize("definition", ["id NOSUCH", "id INT, PRIMARY KEY (x)", "id INT, columns=x", "id INT, tag=a"])
def test_a_failed_create_leaves_nothing(db, tmp_path, definition):
    with pytest.raises(sqlite3.OperationalError):
        create(db, tmp_path / "t", definition)
    assert list(tmp_path.iterdir()) == []


def test_reconnecting_uses_the_current_schema_and_options(tmp_path):
    first = connect(tmp_path / "local.db")
    path = create(first, tmp_path / "t", f"{KEYED}, bucket=1, 'file.format'=orc, 'team.owner'=ann")
    for change in ["ADD COLUMN note STRING", "SET ('file.format'='avro')", "RESET ('team.owner')"]:
        first.execute("SELECT paimon_alter('t', ?)", (change,))
    second = connect(tmp_path / "local.db")
    second.execute("INSERT INTO t VALUES (1, 'a', 'b')")
    assert rows(first) == [(1, "a", "b")]
    assert [file.suffix for file in (path / "bucket-0").iterdir()] == [".avro"]


def test_reconnecting_never_creates(tmp_path):
    path = create(connect(tmp_path / "local.db"), tmp_path / "t", KEYED)
    shutil.rmtree(path)
    db = connect(tmp_path / "local.db")
    for sql in ["SELECT * FROM t", "INSERT INTO t VALUES (1)"]:
        with pytest.raises(sqlite3.OperationalError, match=str(path)):
            db.execute(sql)
    db.execute("DROP TABLE t")
    assert not path.exists()


@pytest.mark.parametrize("setup", ["SELECT 1", "PRAGMA temp_store=MEMORY"])
@pytest.mark.parametrize(
    ("begin", "undo"),
    [
        (["BEGIN"], ["ROLLBACK"]),
        (["SAVEPOINT a"], ["ROLLBACK TO a", "RELEASE a"]),
        (["BEGIN", "SAVEPOINT a", "SAVEPOINT b"], ["RELEASE b", "ROLLBACK TO a", "COMMIT"]),
    ],
)
@pytest.mark.parametrize("write", ["SELECT 1", "INSERT INTO t VALUES (1, 'a')"])
def test_a_rollback_takes_the_table_back(db, tmp_path, setup, begin, write, undo):
    for sql in [setup, *begin]:
        db.execute(sql)
    path = create(db, tmp_path / "t", KEYED)
    for sql in [write, *undo]:
        db.execute(sql)
    assert not path.exists()


def test_a_table_can_be_made_again_after_rollback_to(db, tmp_path):
    db.execute("BEGIN")
    db.execute("SAVEPOINT a")
    path = create(db, tmp_path / "t", KEYED)
    db.execute("INSERT INTO t VALUES (1, 'a')")
    assert rows(db) == [(1, "a")]
    db.execute("ROLLBACK TO a")
    create(db, path, "x DOUBLE")
    db.execute("SAVEPOINT b")
    db.execute("INSERT INTO t VALUES (2.5)")
    db.execute("ROLLBACK TO b")
    db.execute("INSERT INTO t VALUES (1.5)")
    db.execute("COMMIT")
    assert rows(db) == [(1.5,)]


def test_rolling_back_the_opening_of_a_table_takes_back_only_its_writes(db, tmp_path):
    path = create(connect(), tmp_path / "t", KEYED)
    before = files(path)
    db.execute("BEGIN")
    db.execute("SAVEPOINT a")
    create(db, path, KEYED)
    db.execute("INSERT INTO t VALUES (1, 'a')")
    db.execute("ROLLBACK TO a")
    db.execute("COMMIT")
    assert files(path) == before


def test_a_rollback_spares_a_table_whose_first_snapshot_may_yet_appear(db, tmp_path):
    db.execute("BEGIN")
    path = create(db, tmp_path / "t", "id INT")
    (path / "manifest").mkdir()
    (path / "manifest" / "manifest-list-left-by-a-commit-0").touch()
    db.execute("ROLLBACK")
    assert (path / "schema" / "schema-0").exists()


def test_a_rollback_spares_what_another_has_committed(db, tmp_path):
    db.execute("BEGIN")
    path = create(db, tmp_path / "t", KEYED)
    other = connect()
    open_table(other, path)
    other.execute("INSERT INTO t VALUES (1, 'a')")
    db.execute("ROLLBACK")
    assert rows(other) == [(1, "a")]


def test_drop_table_keeps_the_data(db, tmp_path):
    path = create(db, tmp_path / "t", KEYED)
    db.execute("INSERT INTO t VALUES (1, 'a')")
    before = files(path)
    db.execute("DROP TABLE t")
    assert files(path) == before
    assert one(db, f"SELECT count(*) FROM {open_table(db, path)}") == 1
