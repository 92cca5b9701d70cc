"""Table definitions, their validation, and paimon_alter."""

import json
import sqlite3
import threading

import pytest

import support
from support.extension import literal


@pytest.fixture
def path(tmp_path):
    return tmp_path / "d.db" / "t"


def create(db, path, definition, name="t"):
    db.execute(f"CREATE VIRTUAL TABLE {name} USING paimon({literal(path)}, {definition})")


def alter(db, *changes):
    for change in changes:
        db.execute("SELECT paimon_alter('t', ?)", (change,)).fetchall()


def schema_files(path):
    return sorted(path.glob("schema/schema-*"), key=lambda file: int(file.name.split("-")[1]))


def schema(path):
    return json.loads(schema_files(path)[-1].read_text())


def types(path):
    return {field["name"]: field["type"] for field in schema(path)["fields"]}


def test_the_schema_file(db, path):
    create(
        db,
        path,
        """id BIGINT COMMENT 'it''s the key', `a b` ROW<x INT, y ROW<z DATE>>, "q""r" TEXT DEFAULT 'o''k' NOT NULL,
        day DATE, PRIMARY KEY (day, id) NOT ENFORCED, PARTITIONED BY (day), bucket=4, 'owner.team'='lake'""",
    )
    inner = {"type": "ROW", "fields": [{"id": 3, "name": "z", "type": "DATE"}]}
    row = {"type": "ROW", "fields": [{"id": 2, "name": "x", "type": "INT"}, {"id": 4, "name": "y", "type": inner}]}
    stored = schema(path)
    assert stored.pop("timeMillis") > 1_700_000_000_000
    assert stored == {
        "version": 3,
        "id": 0,
        "fields": [
            {"id": 0, "name": "id", "type": "BIGINT NOT NULL", "description": "it's the key"},
            {"id": 1, "name": "a b", "type": row},
            {"id": 5, "name": 'q"r', "type": "STRING NOT NULL", "defaultValue": "'o'k'"},
            {"id": 6, "name": "day", "type": "DATE NOT NULL"},
        ],
        "highestFieldId": 6,
        "partitionKeys": ["day"],
        "primaryKeys": ["day", "id"],
        "options": {"bucket": "4", "owner.team": "lake"},
    }
    assert [file.name for file in path.rglob("*") if file.is_file()] == ["schema-0"]


def test_type_names(db, path):
    spellings = {
        "integer": "BIGINT",
        "int": "INT",
        "text": "STRING",
        "real": "DOUBLE",
        "blob": "BYTES",
        "Numeric(5)": "DECIMAL(5, 0)",
        "varchar(7) not null": "VARCHAR(7) NOT NULL",
        "timestamp": "TIMESTAMP(6)",
        "timestamp_ltz(3)": "TIMESTAMP(3) WITH LOCAL TIME ZONE",
        "variant": "VARIANT",
        "map<text, blob>": {"type": "MAP", "key": "STRING", "value": "BYTES"},
        "multiset<int>": {"type": "MULTISET", "element": "INT"},
        "vector<float, 3>": {"type": "VECTOR", "element": "FLOAT", "length": 3},
    }
    create(db, path, ", ".join(f"c{i} {spelling}" for i, spelling in enumerate(spellings)))
    assert list(types(path).values()) == list(spellings.values())


def test_keys_may_come_from_options(db, path):
    create(db, path, "a INT, b INT, p INT, 'primary-key'='p, a, b', partition=p, bucket=2, 'bucket-key'='b, a'")
    stored = schema(path)
    assert (stored["primaryKeys"], stored["partitionKeys"]) == (["p", "a", "b"], ["p"])
    assert stored["options"] == {"bucket": "2", "bucket-key": "b,a"}


def test_defaults_fill_nulls(db, path):
    create(
        db,
        path,
        "id INT, n INT DEFAULT -5, s TEXT DEFAULT 'it''s', b BOOLEAN DEFAULT TRUE, d DATE DEFAULT '2026-01-02',"
        "p DECIMAL(5, 2) DEFAULT (1.5), e TEXT DEFAULT '', z INT DEFAULT NULL",
    )
    db.execute("INSERT INTO t(id) VALUES (1)")
    assert db.execute("SELECT * FROM t").fetchall() == [(1, -5, "it's", 1, "2026-01-02", 1.5, "", None)]


KEYED = "k INT PRIMARY KEY, v INT, s TEXT, "


@pytest.mark.parametrize(
    ("definition", "reason"),
    [
        ("a INT, a TEXT", "two fields are named 'a'"),
        ("a INTEGR", "column 'a': unknown type 'INTEGR'"),
        ("a INT UNIQUE", "at 'UNIQUE'"),
        ("a DECIMAL(39, 0)", "precision must be from 1 to 38"),
        ("_KEY_a INT", "reserved"),
        ("rowkind TEXT", "reserved"),
        ("a INT DEFAULT 'x'", "column 'a': the default 'x'"),
        ("a TINYINT DEFAULT 300", "the default 300"),
        ("a TIMESTAMP DEFAULT CURRENT_TIMESTAMP", "a constant"),
        ("a ARRAY<INT> DEFAULT '[]'", "a default for ARRAY"),
        ("a INT, PRIMARY KEY (b)", "no column 'b'"),
        ("a INT, PRIMARY KEY (a, a)", "names 'a' twice"),
        ("a INT PRIMARY KEY, b INT PRIMARY KEY", "more than once"),
        ("a INT PRIMARY KEY, PARTITIONED BY (a)", "only partition columns"),
        ("a ARRAY<INT> PRIMARY KEY", "nested column 'a'"),
        ("a INT, bucket=2", "needs a 'bucket-key'"),
        ("a INT, bucket=-2", "needs a primary key"),
        ("a INT, 'bucket-key'=a", "needs a number of buckets"),
        ("a INT, p INT, PARTITIONED BY (p), bucket=2, 'bucket-key'=p", "a partition column"),
        ("a INT, 'changelog-producer'=input", "needs a primary key"),
        ("a TIMESTAMP(9), 'file.format'=avro", "(?i)avro"),
        ("a TIMESTAMP(9), 'file.format.per.level'='0:avro'", "(?i)avro"),
        ("a ROW<x INT>, 'file.format'=mosaic", "(?i)mosaic"),
        ("a VARIANT, 'file.format'=orc", "(?i)orc"),
        ("a INT, 'file.format'=lance", "'lance' is not supported"),
        ("a INT, 'file.compression'=zip", "zip"),
        ("a BYTES, 'file-index.bitmap.columns'=a", "cannot take the BYTES column"),
        ("a INT, b BYTES, 'blob-field'=b", "needs 'data-evolution.enabled'"),
        (KEYED + "bucket=0", "must be positive"),
        (KEYED + "bucket=many", "must be a 32-bit integer"),
        (KEYED + "bucket=2, 'bucket-key'=v", "not in the primary key"),
        (KEYED + "'bukcet'=2", "did you mean 'bucket'"),
        (KEYED + "'merge-engine'=newest", "choices are: deduplicate"),
        (KEYED + "'merge-engine'='first-row', 'deletion-vectors.enabled'=true", "do not go with"),
        (KEYED + "'merge-engine'=aggregation, 'fields.v.aggregate-function'=median", "median"),
        (KEYED + "'merge-engine'=aggregation, 'fields.s.aggregate-function'=sum", "sum"),
        (KEYED + "'merge-engine'='partial-update', 'fields.v.aggregate-function'=sum", "sequence group"),
        (KEYED + "'fields.w.aggregate-function'=sum", "no column 'w'"),
        (KEYED + "'sequence.field'='v,v'", "twice"),
        (KEYED + "'row-tracking.enabled'=true", "no primary key"),
        (KEYED + "'write-only'=yes", "true or false"),
        (KEYED + "'target-file-size'='1 parsec'", "a size"),
        (KEYED + "'snapshot.time-retained'='1 week'", "a duration"),
        (KEYED + "'snapshot.num-retained.max'=3", "exceeds"),
        (KEYED + "'metadata.stats-mode'='truncate(0)'", "truncate"),
        (KEYED + "'scan.fallback-branch'=old", "no branch 'old'"),
    ],
)
def test_a_bad_definition_leaves_nothing(db, path, definition, reason):
    with pytest.raises(sqlite3.Error, match=reason):
        create(db, path, definition)
    assert not path.exists()


def test_a_credential_is_neither_stored_nor_shown(db, path):
    create(db, path, "a INT")
    with pytest.raises(sqlite3.Error, match="credential") as refusal:
        alter(db, "SET ('s3.secret-key' = 'made-up')")
    assert "made-up" not in str(refusal.value) + json.dumps(schema(path))


def test_other_files_are_not_covered(db, path):
    path.mkdir(parents=True)
    (path / "notes.txt").write_text("mine")
    with pytest.raises(sqlite3.Error, match="not empty"):
        create(db, path, "a INT")
    assert [file.name for file in path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(
    ("definition", "difference"),
    [
        ("k INT NOT NULL, v ROW<x STRING>, PRIMARY KEY (k)", None),
        ("k INT NOT NULL, v ROW<x TEXT>", r"has PRIMARY KEY \(k\)"),
        ("k INT PRIMARY KEY, v ROW<x TEXT>, PARTITIONED BY (v)", "no PARTITIONED BY"),
        ("k INTEGER PRIMARY KEY, v ROW<x TEXT>", "'k' is INT NOT NULL, not BIGINT NOT NULL"),
        ("k INT PRIMARY KEY, v ROW<y TEXT>", "column 'v' is ROW"),
        ("k INT PRIMARY KEY, w ROW<x TEXT>", "column 2 is 'v', not 'w'"),
        ("k INT PRIMARY KEY", "also has the column 'v'"),
        ("k INT PRIMARY KEY, v ROW<x TEXT>, w INT", "no column 'w'"),
    ],
)
def test_a_definition_must_match_an_existing_table(db, path, definition, difference):
    create(db, path, "k INT PRIMARY KEY, v ROW<x TEXT> COMMENT 'not compared'")
    if difference is None:
        create(db, path, definition, "again")
    else:
        with pytest.raises(sqlite3.Error, match=difference):
            create(db, path, definition, "again")
    assert len(schema_files(path)) == 1


def test_old_rows_follow_changes_of_columns(db, path):
    create(db, path, "k INT PRIMARY KEY, a INT NOT NULL, b TEXT, r ARRAY<ROW<x INT, y INT>>")
    db.execute("""INSERT INTO t VALUES (1, 2, 'old', '[{"x":3,"y":4}]')""")
    alter(
        db,
        "DROP COLUMN b",
        "ADD COLUMN b TEXT DEFAULT 'new' COMMENT 'another b' AFTER k",
        "RENAME k TO id",
        "ALTER COLUMN a TYPE DOUBLE",
        "alter a drop not null",
        "ALTER COLUMN a FIRST",
        "ADD COLUMN r.element.z DATE FIRST",
        "DROP COLUMN r.element.x",
        "RENAME COLUMN r.element.y TO w",
        "ALTER COLUMN r.element.w SET DATA TYPE TEXT;",
    )
    db.execute("INSERT INTO t(id) VALUES (2)")
    rows = db.execute("SELECT * FROM t ORDER BY id")
    assert [column[0] for column in rows.description] == ["a", "id", "b", "r"]
    assert rows.fetchall() == [(2.0, 1, None, '[{"z":null,"w":"4"}]'), (None, 2, "new", None)]
    assert (schema(path)["id"], schema(path)["primaryKeys"], schema(path)["highestFieldId"]) == (10, ["id"], 7)


def test_comments_defaults_and_options(db, path):
    create(db, path, "a INT DEFAULT 1, b INT, 'write-only'=true")
    alter(
        db,
        "ALTER a DROP DEFAULT",
        "ALTER b SET DEFAULT 7",
        "ALTER b COMMENT 'bee'",
        "COMMENT 'a table'",
        "SET (target-file-size = 64 mb, 'alter-column-null-to-not-null.disabled'='false')",
        "RESET ('write-only')",
        "ALTER a SET NOT NULL",
    )
    stored = schema(path)
    assert stored["fields"] == [
        {"id": 0, "name": "a", "type": "INT NOT NULL"},
        {"id": 1, "name": "b", "type": "INT", "description": "bee", "defaultValue": "7"},
    ]
    assert stored["comment"] == "a table"
    assert stored["options"] == {"target-file-size": "64 mb", "alter-column-null-to-not-null.disabled": "false"}


def test_options_follow_a_renamed_column(db, path):
    create(
        db,
        path,
        "k INT PRIMARY KEY, g INT, h INT, v INT, bucket=2, 'bucket-key'=k, 'merge-engine'='partial-update',"
        "'fields.g,h.sequence-group'=v, 'fields.v.aggregate-function'=sum, 'file-index.bloom-filter.columns'='g,v',"
        "'file-index.bloom-filter.v.fpp'='0.1'",
    )
    alter(db, "RENAME k TO id", "RENAME h TO i", "RENAME v TO total")
    assert schema(path)["options"] == {
        "bucket": "2",
        "bucket-key": "id",
        "merge-engine": "partial-update",
        "fields.g,i.sequence-group": "total",
        "fields.total.aggregate-function": "sum",
        "file-index.bloom-filter.columns": "g,total",
        "file-index.bloom-filter.total.fpp": "0.1",
    }


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("", "ADD, DROP"),
        ("ADD COLUMN v INT", "already"),
        ("ADD COLUMN n INT NOT NULL", "cannot be NOT NULL"),
        ("ADD COLUMN _LEVEL INT", "reserved"),
        ("ADD COLUMN n INT AFTER nothing", "no column 'nothing'"),
        ("ADD COLUMN n INT, m INT", "the end of the change"),
        ("ADD COLUMN v.x INT", "not a ROW"),
        ("DROP COLUMN k", "primary-key column"),
        ("DROP COLUMN p", "partition column"),
        ("DROP COLUMN seq", "sequence.field"),
        ("DROP COLUMN r.x", "only column"),
        ("DROP COLUMN m.value", "not a field of a ROW"),
        ("RENAME p TO q", "partition column"),
        ("RENAME v TO seq", "already"),
        ("ALTER k TYPE BIGINT", "primary-key column"),
        ("ALTER k DROP NOT NULL", "primary-key column"),
        ("ALTER v SET NOT NULL", "alter-column-null-to-not-null.disabled"),
        ("ALTER v TYPE ARRAY<INT>", "no cast"),
        ("ALTER v TYPE TINYINT", "the default 1000"),
        ("ALTER r TYPE ROW<x BIGINT>", "one by one"),
        ("ALTER m.key TYPE BIGINT", "keys of a MAP"),
        ("SET ('merge-engine'='partial-update')", "cannot change once the table has data"),
        ("SET (bucket=-1)", "from or to -1"),
        ("RESET (bucket)", "from or to -1"),
        ("SET ('deletion-vectors.enabled'=true)", "deletion-vectors.modifiable"),
        ("RESET ('ignore-delete')", "cannot be turned off"),
        ("SET ('partition.legacy-name'=false)", "cannot change"),
        ("SET ('primary-key'=v)", "cannot change"),
        ("SET ('scan.snapshot-id'=1)", "cannot be stored"),
        ("SET (nonsense=1)", "unknown option"),
        ("RESET (nonsense)", "no option"),
    ],
)
def test_a_refused_change_publishes_nothing(db, path, change, reason):
    create(
        db,
        path,
        "k INT, p INT, v INT DEFAULT 1000, seq INT, r ROW<x INT>, m MAP<INT, INT>, PRIMARY KEY (p, k),"
        "PARTITIONED BY (p), bucket=1, 'sequence.field'=seq, 'ignore-delete'=true",
    )
    db.execute("INSERT INTO t(k, p) VALUES (1, 1)")
    with pytest.raises(sqlite3.Error, match=reason):
        alter(db, change)
    assert len(schema_files(path)) == 1


def test_an_empty_table_may_change_its_layout(db, path):
    create(db, path, "k INT PRIMARY KEY, v INT")
    alter(db, "SET ('merge-engine'='first-row', bucket=2)")
    assert schema(path)["options"] == {"merge-engine": "first-row", "bucket": "2"}


def test_a_chain_of_types_must_stay_readable(db, path):
    create(db, path, "a DATE")
    db.execute("INSERT INTO t VALUES ('2026-01-02')")
    alter(db, "ALTER a TYPE STRING")
    with pytest.raises(sqlite3.Error, match="files of schema 0 could not be read"):
        alter(db, "ALTER a TYPE BYTES")


def test_the_past_cannot_be_altered(db, path):
    create(db, path, "a INT")
    db.execute("INSERT INTO t VALUES (1)")
    support.open_table(db, path, options={"snapshot": 1})
    with pytest.raises(sqlite3.Error, match="read-only"):
        alter(db, "ADD COLUMN extra INT")


def test_members_that_we_do_not_know_survive(db, path):
    create(db, path, "a INT, r ARRAY<ROW<x INT>>")
    stored = schema(path) | {"lineage": {"serial": 2**70}}
    stored["fields"][1]["mask"] = "hash"
    stored["fields"][1]["type"]["element"]["fields"][0]["unit"] = ["m"]
    schema_files(path)[0].write_text(json.dumps(stored))
    alter(db, "DROP a", "RENAME r.element.x TO y")
    stored = schema(path)
    assert stored["lineage"] == {"serial": 2**70}
    assert stored["fields"][0]["mask"] == "hash"
    assert stored["fields"][0]["type"]["element"]["fields"] == [{"id": 2, "name": "y", "type": "INT", "unit": ["m"]}]


def test_racing_changes_all_land(db, path):
    create(db, path, "a INT")

    def add_columns(prefix):
        own = support.connect()
        support.open_table(own, path)
        alter(own, *(f"ADD COLUMN {prefix}{i} INT" for i in range(10)))
        own.close()

    threads = [threading.Thread(target=add_columns, args=(prefix,)) for prefix in "wxyz"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert set(types(path)) == {"a", *(f"{prefix}{i}" for prefix in "wxyz" for i in range(10))}
    assert [field["id"] for field in schema(path)["fields"]] == list(range(41))


def test_a_table_of_ten_thousand_columns(db, path):
    create(db, path, "c0 INT")
    stored = schema(path) | {"highestFieldId": 9999}
    stored["fields"] = [{"id": i, "name": f"c{i}", "type": "INT"} for i in range(10_000)]
    schema_files(path)[0].write_text(json.dumps(stored))
    support.open_table(db, path, options={"columns": "c0"})
    alter(db, "ADD COLUMN first INT FIRST", "DROP COLUMN c5000")
    assert list(types(path)) == ["first", *(f"c{i}" for i in range(10_000) if i != 5000)]
