"""Tables that we create, write, alter and compact, in turn with Java, and as other readers see them."""

import json
import os
import random
import sqlite3
import subprocess
from collections import Counter
from pathlib import Path

import duckdb
import fastavro
import pyarrow as pa
import pytest

import support
from interop.java_paimon import JavaError, add_column
from support import Dump, datatypes
from support.extension import literal
from support.random_values import random_row, random_value
from support.values import sql_value


def as_json(kind, value):
    """A value in Java's spelling as the JSON text that SQL takes."""
    if value is None:
        return "null"
    if kind.root in datatypes.LISTS:
        return "[" + ",".join(as_json(kind.children[0], item) for item in value) + "]"
    if kind.root == "ROW":
        members = zip(map(json.dumps, kind.names), map(as_json, kind.children, value), strict=True)
    elif kind.root in datatypes.MAPS:
        members = [(json.dumps(str(key)), as_json(kind.entry[1], item)) for key, item in value]
    else:
        return value if kind.root in ("DECIMAL", "VARIANT") else json.dumps(value)
    return "{" + ",".join(f"{name}:{text}" for name, text in members) + "}"


def as_sql(kind, value):
    if value is not None and kind.root in datatypes.NESTED:
        return as_json(kind, value)
    return sql_value(kind, value, exact_decimals=True)


class Shared:
    """A table that we create and both sides write, beside a twin that Java alone creates and writes."""

    def __init__(self, db, java, folder, columns, key=(), partition=(), options=None):
        self.db, self.path = db, folder / "d.db" / "shared"
        self.type = datatypes.parse_columns(columns)
        clauses = [literal(self.path), columns, "decimals=text"]
        clauses += [f"PRIMARY KEY ({', '.join(key)})"] if key else []
        clauses += [f"PARTITIONED BY ({', '.join(partition)})"] if partition else []
        clauses += [f"{literal(name)}={literal(value)}" for name, value in (options or {}).items()]
        db.execute(f"CREATE VIRTUAL TABLE t USING paimon({', '.join(clauses)})")
        self.java = java.table(self.path)
        twin = folder / "d.db" / "twin"
        self.twin = java.create(twin, columns, primary_key=key, partitioned_by=partition, options=options)

    def we_write(self, rows):
        self.db.execute("BEGIN")
        self.db.executemany(
            f"INSERT INTO t VALUES ({', '.join('?' * len(self.type.names))})",
            [list(map(as_sql, self.type.children, row)) for row in rows],
        )
        self.db.execute("COMMIT")
        self.twin.write(rows)

    def java_writes(self, rows):
        self.java.write(rows)
        self.twin.write(rows)

    def we_compact(self):
        self.db.execute("SELECT paimon_compact('t')").fetchall()
        self.twin.compact()

    def java_compacts(self):
        self.java.compact()
        self.twin.compact()

    def check(self):
        """Both read what Java reads from the twin."""
        for dump in (self.twin.dump(), self.java.dump()):
            support.assert_table_matches(self.db, "t", dump, exact_decimals=True)

    def check_java_finds(self, columns, most=4):
        """A wrong bucket, partition or statistic makes Java's filters lose the row."""
        everything = self.java.dump()
        assert everything.rows
        for record in everything.records()[:: max(1, len(everything.rows) // most)]:
            found = self.java.dump(where=[(name, "=", record[name]) for name in columns])
            assert record in found.records()


def streamed(table, first_snapshot):
    """The kinds and rows that Java's streaming reader gets."""
    return Counter(tuple(row[1:]) for row in table.changes(first_snapshot).rows)


def folders(path):
    return {str(file.parent.relative_to(path)) for file in path.rglob("data-*")}


# ---- Bucket modes and merge engines ----

COLUMNS = "p INT NOT NULL, k INT NOT NULL, n BIGINT, s STRING"
BUCKETS = {
    "fixed": {"bucket": 3},
    "dynamic": {"dynamic-bucket.target-row-num": 7},
    "postpone": {"bucket": -2, "postpone.default-bucket-num": 2},
}
ENGINES = {
    "deduplicate": {},
    "first-row": {"merge-engine": "first-row"},
    "partial-update": {"merge-engine": "partial-update"},
    "aggregation": {
        "merge-engine": "aggregation",
        "fields.n.aggregate-function": "sum",
        "fields.s.aggregate-function": "max",
    },
}
VECTORS = {"deletion-vectors.enabled": True}
APPEND_MODES = {
    "unaware": {},
    "unaware-vectors": VECTORS,
    "unaware-row-tracking": {"row-tracking.enabled": True},
    "bucketed-append": {"bucket": 3, "bucket-key": "k"},
}
KEYED_MODES = {f"{b}-{e}": BUCKETS[b] | ENGINES[e] for b in BUCKETS for e in ENGINES} | {
    "fixed-vectors": {"bucket": 3} | VECTORS,
    "dynamic-vectors-64": BUCKETS["dynamic"] | VECTORS | {"deletion-vectors.bitmap64": True},
    "fixed-sequence-field": {"bucket": 3, "sequence.field": "n"},
    "fixed-input-changelog": {"bucket": 3, "changelog-producer": "input"},
    "fixed-lookup-changelog": {"bucket": 3, "changelog-producer": "lookup"},
    "fixed-mod-orc-manifests": {"bucket": 3, "bucket-function.type": "mod", "manifest.format": "orc"},
}
MODES = APPEND_MODES | KEYED_MODES


def table_in_mode(db, java, folder, mode):
    return Shared(db, java, folder, COLUMNS, ["p", "k"] if mode in KEYED_MODES else [], ["p"], MODES[mode])


def some_rows(rng):
    return [
        [k % 2, k, rng.choice((None, rng.randrange(1000))), rng.choice((None, f"s{rng.randrange(1000)}"))]
        for k in rng.choices(range(40), k=30)
    ]


@pytest.mark.parametrize("mode", MODES)
def test_taking_turns(request, db, tmp_path, mode):
    java = request.getfixturevalue("old_java" if "manifest.format" in MODES[mode] else "java")
    table, rng = table_in_mode(db, java, tmp_path, mode), random.Random(mode)
    for compact in (table.we_compact, table.java_compacts):
        for write in (table.we_write, table.java_writes, table.we_write):
            write(some_rows(rng))
        table.check()
        compact()
        table.check()
        table.check_java_finds(["p", "k"], most=2)
    table.we_write(some_rows(rng))
    stream = streamed(table.java, 1)
    if mode.startswith("postpone"):
        # We merge the records of a key within one commit; Java postpones that too.
        assert {row[:3] for row in stream} == {row[:3] for row in streamed(table.twin, 1)}
    else:
        assert stream == streamed(table.twin, 1)
    table.java.expire(keep=2)
    first, _ = table.java.snapshot_ids()
    assert streamed(table.java, first) <= stream
    table.check()


@pytest.mark.parametrize(
    "mode", [*APPEND_MODES, "fixed-deduplicate", "dynamic-deduplicate", "fixed-vectors", "dynamic-vectors-64"]
)
def test_java_sees_updates_and_deletes(db, java, tmp_path, mode):
    table, rng = table_in_mode(db, java, tmp_path, mode), random.Random(mode)
    table.java_writes(some_rows(rng))
    table.we_write(some_rows(rng))
    support.native_copy(db)
    for edit in ("DELETE FROM {} WHERE k % 3 = 0", "UPDATE {} SET n = -k WHERE k > 20", "DELETE FROM {} WHERE k < 9"):
        for target in ("t", "native"):
            db.execute(edit.format(target))
        support.assert_table_matches(db, "native", table.java.dump())
    table.check_java_finds(["p", "k", "n"])
    table.java.compact()
    table.java.expire(keep=1)
    for target in ("t", "native"):
        support.assert_table_matches(db, target, table.java.dump())


# ---- Types and formats ----

SCALARS = [
    *("BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(9, 2)", "DECIMAL(38, 10)"),
    *("CHAR(9)", "VARCHAR(40)", "STRING", "BINARY(3)", "VARBINARY(9)", "BYTES", "DATE", "TIME(3)"),
    *(f"TIMESTAMP({digits}){zone}" for digits in (0, 3, 6, 9) for zone in ("", " WITH LOCAL TIME ZONE")),
]
NESTED = ["ARRAY<STRING>", "MAP<STRING, DECIMAL(20, 2)>", "ROW<a INT, b ARRAY<ROW<c DATE, d BYTES>>>"]
FORMATS = {
    "parquet": [*SCALARS, *NESTED, "MULTISET<INT>", "VECTOR<FLOAT, 3>"],
    "orc": [*SCALARS, *NESTED],
    "avro": [*(kind for kind in SCALARS if "TIMESTAMP(9)" not in kind), *NESTED, "MULTISET<STRING>"],
}


def distinct_values(kind, count):
    """SQL has no NaN, and one zero."""
    rng = random.Random(kind)
    drawn = (random_value(rng, datatypes.parse(kind), 0) for _ in range(count))
    return list(dict.fromkeys(value or type(value)() for value in drawn if value != "NaN"))


@pytest.mark.parametrize("kind", SCALARS)
def test_every_type_as_key(db, java, tmp_path, kind):
    table = Shared(db, java, tmp_path, f"k {kind} NOT NULL, v INT", ["k"], options={"bucket": 5})
    keys = distinct_values(kind, 24)
    table.we_write([[key, 1] for key in keys])
    table.check_java_finds(["k"])
    assert folders(table.path) == folders(table.twin.path)
    table.java_writes([[key, 2] for key in keys[::2]])
    table.we_compact()
    table.we_write([[key, 3] for key in keys[::3]])
    table.check()
    table.java_compacts()
    table.check()


@pytest.mark.parametrize("legacy", [True, False], ids=["legacy", "cast"])
@pytest.mark.parametrize("kind", SCALARS)
def test_every_type_as_partition(db, java, tmp_path, kind, legacy):
    def make():
        return Shared(db, java, tmp_path, f"p {kind}, v INT", [], ["p"], {"partition.legacy-name": legacy})

    is_binary = datatypes.parse(kind).root in datatypes.BINARIES
    if is_binary and legacy:
        # Java names such a folder by an address in its memory, and cannot find it again.
        with pytest.raises(sqlite3.Error, match="partition"):
            make().we_write([["414243", 1]])
        return
    table = make()
    values = [None, *(["414243", "C3A92F"] if is_binary else distinct_values(kind, 4))]
    table.we_write([[value, 1] for value in values])
    assert folders(table.path) == folders(table.twin.path)
    table.java_writes([[value, 2] for value in values[:2]])
    table.check_java_finds(["p"], most=2)
    table.we_compact()
    table.check()


@pytest.mark.parametrize("key", [[], ["k"]], ids=["append", "keyed"])
@pytest.mark.parametrize("file_format", FORMATS)
def test_every_type_in_every_format(db, java, tmp_path, file_format, key):
    columns = "k INT NOT NULL, " + ", ".join(f"c{i} {kind}" for i, kind in enumerate(FORMATS[file_format]))
    table = Shared(db, java, tmp_path, columns, key, options={"file.format": file_format})
    rng = random.Random(file_format)

    def rows(first):
        drawn = ([k, *random_row(rng, table.type)[1:]] for k in range(first, first + 60))
        return [[None if cell == "NaN" else cell for cell in row] for row in drawn]

    table.we_write(rows(0))
    table.check()
    # Java's own ORC filters lose early dates and blank CHARs, whoever wrote them.
    for name, kind in zip(table.type.names, table.type.children, strict=True):
        if kind.root not in (*datatypes.NESTED, *(("DATE", "CHAR") if file_format == "orc" else ())):
            table.check_java_finds([name], most=2)
    table.java_writes(rows(30))
    table.we_compact()
    table.check()
    table.we_write(rows(50))
    table.java_compacts()
    table.check()
    assert {file.suffix for file in table.path.rglob("data-*")} == {f".{file_format}"}


# ---- Schemas ----


def latest_schema(path):
    newest = max(path.glob("schema/schema-*"), key=lambda file: int(file.name.split("-")[1]))
    return {name: value for name, value in json.loads(newest.read_text()).items() if name != "timeMillis"}


def test_we_create_the_schema_that_java_does(db, java, tmp_path):
    columns = "k INT, p DATE, " + ", ".join(f"c{i} {kind}" for i, kind in enumerate(FORMATS["parquet"]))
    table = Shared(db, java, tmp_path, columns + ", v VARIANT", ["p", "k"], ["p"], {"bucket": 2})
    assert latest_schema(table.path) == latest_schema(table.twin.path)


def test_java_carries_on_after_our_changes(db, java, tmp_path):
    options = {"bucket": 2, "bucket-key": "k", "merge-engine": "aggregation", "fields.n.aggregate-function": "sum"}
    table = Shared(db, java, tmp_path, "k INT NOT NULL, n INT, old STRING, r ROW<x INT, y INT>", ["k"], [], options)
    table.we_write([[1, 10, "gone", [1, 2]], [2, 20, "gone", [3, 4]]])
    for change in (
        "RENAME COLUMN k TO id",
        "RENAME COLUMN n TO total",
        "ALTER COLUMN total TYPE BIGINT",
        "DROP COLUMN old",
        "ADD COLUMN old STRING DEFAULT 'it''s' COMMENT 'new' FIRST",
        "ADD COLUMN at TIMESTAMP(3) DEFAULT '2026-01-02 03:04:05.25'",
        "DROP COLUMN r.x",
        "ADD COLUMN r.z DATE",
        "SET ('file.format'='orc')",
    ):
        db.execute("SELECT paimon_alter('t', ?)", (change,)).fetchall()
    table.java.write([[None, 1, 2**40, None, None]])
    table.java.alter(add_column("later", "INT"))
    db.execute("SELECT paimon_alter('t', 'RENAME later TO last')").fetchall()
    db.execute("INSERT INTO t(id, total, last) VALUES (3, 30, 7)")
    table.java.compact()
    dump = table.java.dump()
    assert dump.names == ["old", "id", "total", "r", "at", "last"]
    assert sorted(dump.rows, key=lambda row: row[1]) == [
        ["it's", 1, 10 + 2**40, [2, None], "2026-01-02 03:04:05.25", None],
        [None, 2, 20, [4, None], None, None],
        ["it's", 3, 30, None, "2026-01-02 03:04:05.25", 7],
    ]
    support.assert_table_matches(db, "t", dump)


OPTION_CHOICES = {
    "bucket": [-2, -1, 0, 2],
    "bucket-key": ["k", "p", "n", "none"],
    "merge-engine": list(ENGINES),
    "changelog-producer": ["input", "lookup", "full-compaction"],
    "deletion-vectors.enabled": [True],
    "sequence.field": ["n", "n,n", "none"],
    "sequence.snapshot-ordering": [True],
    "write-only": [True],
    "fields.n.aggregate-function": ["sum", "listagg", "last_non_null_value"],
    "fields.n.sequence-group": ["s", "k"],
    "row-tracking.enabled": [True],
    "data-evolution.enabled": [True],
    "clustering.incremental": [True],
    "full-compaction.delta-commits": [3],
    "streaming-read-overwrite": [True],
    "snapshot.num-retained.max": [5, 50],
    "file-index.bsi.columns": ["n", "s"],
    "record-level.time-field": ["n", "s"],
    "ignore-delete": [True],
    "partial-update.remove-record-on-delete": [True],
}


def test_java_would_create_whatever_we_create(db, java, tmp_path):
    rng, accepted = random.Random(0), 0
    for attempt in range(400):
        key = rng.choice(([], ["k"], ["p", "k"], ["p", "k"]))
        options = {name: rng.choice(OPTION_CHOICES[name]) for name in rng.sample(list(OPTION_CHOICES), 3)}
        db.execute("DROP TABLE IF EXISTS t")
        try:
            Shared(db, java, tmp_path / str(attempt), COLUMNS, key, ["p"], options)
        except sqlite3.Error:
            continue
        except JavaError as error:
            pytest.fail(f"Java refuses the key {key} with {options}: {error}")
        accepted += 1
    assert 40 < accepted < 360


def avro_schemas(path):
    found = {}
    for file in path.glob("manifest/*manifest-*"):
        kind = next(name for name in ("manifest-list", "index-manifest", "manifest") if file.name.startswith(name))
        with file.open("rb") as stream:
            found.setdefault(kind, set()).add(json.dumps(json.loads(fastavro.reader(stream).metadata["avro.schema"])))
    return found


def test_our_manifests_have_the_avro_schemas_of_java(db, java, tmp_path):
    table, rng = table_in_mode(db, java, tmp_path, "dynamic-vectors-64"), random.Random(0)
    table.we_write(some_rows(rng))
    table.we_write(some_rows(rng))
    ours = avro_schemas(table.path)
    assert len(ours) == 3
    assert ours == avro_schemas(table.twin.path)


# ---- Other readers ----


@pytest.mark.skipif("PYPAIMON_PYTHON" not in os.environ, reason="PYPAIMON_PYTHON must name a Python that has pypaimon")
@pytest.mark.parametrize(
    ("mode", "file_format"),
    [("unaware", "parquet"), ("bucketed-append", "avro"), ("fixed-deduplicate", "orc"), ("fixed-vectors", "parquet")],
)
def test_pypaimon_reads_our_tables(db, java, tmp_path, mode, file_format):
    key, rng = ["p", "k"] if mode in KEYED_MODES else [], random.Random(mode)
    table = Shared(db, java, tmp_path, COLUMNS, key, ["p"], MODES[mode] | {"file.format": file_format})
    table.we_write(some_rows(rng))
    table.we_write(some_rows(rng))
    db.execute("DELETE FROM t WHERE k % 5 = 0")
    command = [os.environ["PYPAIMON_PYTHON"], Path(__file__).with_name("pypaimon_tool.py"), "read", table.path]
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    read = pa.ipc.open_stream(subprocess.check_output(command, env=environment)).read_all()
    assert read.num_rows > 10
    support.assert_table_matches(db, "t", Dump(table.type, [list(row.values()) for row in read.to_pylist()]))


def test_duckdb_reads_our_files_as_it_reads_those_of_java(db, java, tmp_path):
    columns = "k INT, " + ", ".join(f"c{i} {kind}" for i, kind in enumerate(FORMATS["parquet"]))
    table, rng = Shared(db, java, tmp_path, columns), random.Random(0)

    def kept(kind, cell):
        """Before 1970, Java's INT96 has a negative time of day, which DuckDB rounds up to microseconds."""
        is_int96 = kind.root.startswith("TIMESTAMP") and kind.parameters == (9,)
        return None if cell == "NaN" or (is_int96 and cell and cell < "1970") else cell

    drawn = ([k, *random_row(rng, table.type)[1:]] for k in range(500))
    table.we_write([list(map(kept, table.type.children, row)) for row in drawn])
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as duck:
        ours, theirs = (
            duck.execute(
                "SELECT COLUMNS(*)::VARCHAR FROM read_parquet(?) ORDER BY k", [f"{path}/*/*.parquet"]
            ).fetchall()
            for path in (table.path, table.twin.path)
        )
    assert len(ours) == 500
    assert ours == theirs
