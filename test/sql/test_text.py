"""Text stays text: whatever a name or a value holds, it is never read as SQL, JSON or a path, nor cut short.

The same for URLs is in test/cloud/test_s3_tables.py and test_rest.py."""

import json
import sqlite3

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import open_table
from support.extension import literal, quote
from support.writing import commits, create, files, numbered, one, rows

# Each can be one part of a path.
PARTS = ['it\'s "a" `b`', "a$b", "$files", "é日本😀", "%2F %s%n", " a, b.c=[d]*; -- ", "a?b#c"]
WITH_SLASH = ["../../x", "/* a */"]
NAMES = [*PARTS, *WITH_SLASH, "..", "a\\b\n"]
KEYED = "id INT PRIMARY KEY, v STRING, bucket=1"


@pytest.fixture
def table(db, tmp_path):
    path = create(db, tmp_path / "t", KEYED)
    db.execute("INSERT INTO t VALUES (1, 'a')")
    return path


def columns(db, name="t"):
    return [column for (column,) in db.execute("SELECT name FROM pragma_table_info(?)", (name,))]


def overwrite(db, partition):
    with db:
        db.execute("BEGIN")
        db.execute("SELECT paimon_overwrite('t', ?)", (json.dumps(partition),))


@pytest.mark.parametrize("file_format", ["parquet", "orc", "mosaic"])
def test_column_names(db, tmp_path, file_format):
    values = tuple(NAMES)
    path = create(db, tmp_path / "t", f"{', '.join(f'{quote(n)} STRING' for n in NAMES)}, file.format={file_format}")
    db.execute(f"INSERT INTO t VALUES ({', '.join('?' * len(NAMES))})", values)
    assert [field["name"] for field in numbered(path, "schema")[0]["fields"]] == columns(db) == NAMES
    assert rows(db) == [values]
    open_table(db, path, options={"columns": ", ".join(map(quote, reversed(NAMES)))})
    assert columns(db) == NAMES[::-1] and rows(db) == [values[::-1]]


def test_avro_refuses_names_that_java_would(db, tmp_path):
    with pytest.raises(sqlite3.Error, match="field 'a/b': Avro names have only"):
        create(db, tmp_path / "t", "`a/b` INT, file.format=avro")


@pytest.mark.parametrize("name", NAMES)
def test_keys_and_nested_fields_through_a_sync_and_a_rename(db, tmp_path, name):
    key, part, nested = quote(name), quote(name + "p"), quote(name + "r")
    definition = f"{key} INT, {part} TEXT, r ROW<{key} INT>, PRIMARY KEY ({key}, {part}), PARTITIONED BY ({part})"
    create(db, tmp_path / "t", f"{definition}, bucket=1, 'dynamic-partition-overwrite'=false")
    db.execute("INSERT INTO t VALUES (1, 'a', ?1), (2, 'b', ?1)", (json.dumps({name: 7}),))
    db.execute("SELECT paimon_sync('t', 'copy')")
    db.execute("SELECT paimon_alter('t', ?)", (f"RENAME COLUMN r TO {nested}",))
    overwrite(db, {name + "p": "b"})
    assert one(db, "SELECT paimon_sync('t', 'copy')") == 1
    assert columns(db, "copy") == [name, name + "p", name + "r"]
    assert [(*row[:2], json.loads(row[2])) for row in rows(db, "copy")] == [(1, "a", {name: 7})]
    assert [entry.name for entry in tmp_path.iterdir()] == ["t"]


def test_partition_values(db, tmp_path):
    values = [*NAMES, ".", "x", "x\0y", "x\\u0000", "X", "%", "%25", "", " ", "__DEFAULT_PARTITION__"]
    path = create(db, tmp_path / "t", "n INT, p STRING, PARTITIONED BY (p), 'dynamic-partition-overwrite'=false")
    db.execute("BEGIN")
    db.executemany("INSERT INTO t VALUES (?, ?)", enumerate(values))
    db.execute("COMMIT")
    for n, value in enumerate(values):
        assert db.execute("SELECT * FROM t WHERE p = ?", (value,)).fetchall() == [(n, value)]
    data = [file.relative_to(path) for file in files(tmp_path) if file.suffix == ".parquet"]
    assert len(data) == len(values) and {(file.parts[0][:2], len(file.parts)) for file in data} == {("p=", 3)}

    with pytest.raises(sqlite3.Error, match="text with a NUL"):
        overwrite(db, {"p": "x\0y"})
    for value in *NAMES, "x\\u0000":
        overwrite(db, {"p": value})
    assert [p for _, p in rows(db)] == [value for value in values[len(NAMES) :] if value != "x\\u0000"]
    removed = json.loads(one(db, "SELECT paimon_expire('t', 1)"))["paths"]
    assert {str(file) for file in data if not (path / file).exists()} == {p for p in removed if p.startswith("p=")}
    assert one(db, "SELECT paimon_check('t')") == "[]"


def test_a_partition_value_too_long_for_a_folder(db, tmp_path):
    create(db, tmp_path / "t", "n INT, p STRING, PARTITIONED BY (p)")
    with pytest.raises(sqlite3.Error, match="File name too long"):
        db.execute("INSERT INTO t VALUES (1, ?)", ("x" * 2000,))
    assert rows(db) == []


def test_comments_defaults_options_and_commit_users(db, tmp_path):
    text = " ".join(NAMES)
    spelled = literal(text)
    path = create(db, tmp_path / "t", f"n INT, v TEXT DEFAULT {spelled} COMMENT {spelled}, 'team.note'={spelled}")
    with db:
        db.execute("BEGIN")
        db.execute("SELECT paimon_commit_as('t', ?, 1)", (text,))
        db.execute("INSERT INTO t (n) VALUES (1)")
    (schema,) = numbered(path, "schema")
    assert schema["fields"][1]["description"] == schema["options"]["team.note"] == text
    assert commits(path)[0]["commitUser"] == one(db, "SELECT v FROM t") == text


MAKERS = {
    "tag": "paimon_create_tag('t', {})",
    "branch": "paimon_create_branch('t', {})",
    "consumer": "paimon_consume('t', {}, 1)",
}


@pytest.mark.parametrize(("kind", "listing"), [("tag", "tags"), ("branch", "branches"), ("consumer", "consumers")])
def test_names_of_tags_branches_and_consumers(db, table, kind, listing):
    before = files(table.parent)
    for name in *map(literal, [*WITH_SLASH, "", " "]), "'a' || x'ff'":
        with pytest.raises(sqlite3.Error, match=f"cannot be the name of a {kind}"):
            db.execute(f"SELECT {MAKERS[kind].format(name)}")
    assert files(table.parent) == before
    names = sorted(set(NAMES) - set(WITH_SLASH))
    for name in names:
        db.execute(f"SELECT {MAKERS[kind].format('?')}", (name,))
    assert sorted(entry.name for entry in (table / kind).iterdir()) == [f"{kind}-{name}" for name in names]
    assert [row[0] for row in rows(db, open_table(db, f"{table}${listing}", "listed"))] == names
    for name in names if kind != "consumer" else []:
        assert len(rows(db, open_table(db, table, "past", {kind: name}))) == (kind == "tag")
        assert f"{kind}-{name}" in json.loads(one(db, f"SELECT paimon_delete_{kind}('t', ?)", name))["paths"][0]
    assert rows(db) == [(1, "a")]


@pytest.mark.parametrize("name", NAMES)
def test_names_of_virtual_tables_and_copies(db, table, name):
    open_table(db, table, name)
    db.execute("ATTACH ':memory:' AS other")
    assert one(db, "SELECT paimon_sync(?, ?)", name, f"other.{name}") == 1
    with db:
        db.execute("BEGIN")
        db.execute("SELECT paimon_overwrite(?)", (f"main.{name}",))
        db.execute(f"INSERT INTO {quote(name)} VALUES (2, 'b')")
    assert one(db, "SELECT paimon_sync(?, ?)", name, f"other.{name}") == 2
    assert rows(db, f"other.{quote(name)}") == [(2, "b")]


@pytest.mark.parametrize("name", PARTS)
def test_names_of_warehouses_databases_and_tables(db, table, name):
    database = table.parent / name / f"{name}.db"
    database.mkdir(parents=True)
    table.rename(database / name)
    assert one(db, "SELECT paimon_attach(?)", str(database.parent)) == 1
    db.execute(f"INSERT INTO {quote(name)}.{quote(name)} VALUES (2, 'b')")
    assert one(db, "SELECT paimon_count(?)", f"{name}.{name}") == 2
    assert len(rows(db, f"{quote(name)}.{quote(name + '$snapshots')}")) == 2


@pytest.mark.parametrize(
    "call",
    [
        *(maker.format("'a' || ?") for maker in MAKERS.values()),
        "paimon_commit_as('t', 'a' || ?, 1)",
        "paimon_overwrite('t' || ?)",
        "paimon_alter('t', 'DROP v' || ?)",
        "paimon_sync('t', 'copy' || ?)",
        "paimon_count('t' || ?)",
        "paimon_expire(CAST('t' || ? AS BLOB), 1)",
        "paimon_attach('.' || ?)",
        "paimon_config('threads', '1' || ?)",
    ],
)
def test_an_argument_is_not_cut_at_a_nul(db, table, call):
    before = files(table)
    with pytest.raises(sqlite3.Error, match=r"argument \d holds a NUL"):
        db.execute(f"SELECT {call}", ("\0b",))
    assert files(table) == before


def test_a_stored_name_is_not_cut_at_a_nul(db, table, tmp_path):
    file = table / "schema" / "schema-0"
    file.write_text(file.read_text().replace('"v"', '"v\\u0000w"'))
    pq.write_table(pa.table({"v\0w": [1]}), tmp_path / "bare.parquet")
    for path in table, tmp_path / "bare.parquet":
        with pytest.raises(sqlite3.Error, match="a NUL"):
            open_table(db, path)


def test_metadata_never_gets_text_that_is_not_utf8(db, table):
    before = files(table)
    with pytest.raises(sqlite3.Error, match="UTF-8"):
        db.execute("SELECT paimon_alter('t', 'ADD w' || x'ff' || ' INT')")
    with pytest.raises(sqlite3.Error, match="UTF-8"), db:
        db.executescript("BEGIN; SELECT paimon_commit_as('t', 'a' || x'ff', 1); INSERT INTO t VALUES (2, 'b'); COMMIT")
    assert files(table) == before


def test_names_that_differ_only_in_case(db, table):
    db.execute("SELECT paimon_alter('t', 'ADD V INT')")
    with pytest.raises(sqlite3.Error, match="cannot tell apart") as failure:
        db.execute("SELECT * FROM t")
    db.execute(f"CREATE VIRTUAL TABLE u USING paimon({literal(table)}, {str(failure.value).split('as in ')[1]})")
    assert columns(db, "u") in (["id", "v", "other"], ["id", "other", "V"])

    open_table(db, table, "u", {"columns": '*, V as "V, too", ID AS key'})
    db.execute("INSERT INTO u VALUES (2, 'b', 5)")
    db.execute('UPDATE u SET "V, too" = 4 WHERE key = 1')
    assert db.execute('SELECT v FROM u WHERE "V, too" = 5').fetchall() == [("b",)]
    assert one(db, "SELECT paimon_sync('u', 'copy')") == 2
    assert columns(db, "copy") == ["key", "v", "V, too"]

    db.execute("SELECT paimon_alter('u', 'RENAME V TO w')")
    assert rows(db) == rows(db, "copy") == [(1, "a", 4), (2, "b", 5)]


@pytest.mark.parametrize(
    ("listed", "message"),
    [
        ("* AS x", "stands for 2 columns"),
        ("id AS V, v", "cannot tell apart"),
        ('id AS ""', "a name must follow"),
        ('"*"', "no column like"),
    ],
)
def test_a_wrong_list_of_columns(db, table, listed, message):
    with pytest.raises(sqlite3.Error, match=message):
        open_table(db, table, options={"columns": listed})
