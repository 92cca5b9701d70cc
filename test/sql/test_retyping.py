"""Type names with no size, and changes of type that must keep every stored value."""

import json
import shutil
import sqlite3

import pytest

import support
from support.extension import literal


@pytest.fixture
def path(tmp_path):
    return tmp_path / "d.db" / "t"


def create(db, path, definition, values=(), name="t"):
    db.execute(f"CREATE VIRTUAL TABLE {name} USING paimon({literal(path)}, {definition})")
    for value in values:
        db.execute(f"INSERT INTO {name}(v) VALUES (?)", (value,))


def alter(db, *changes):
    for change in changes:
        db.execute("SELECT paimon_alter('t', ?)", (change,)).fetchall()


def values(db):
    return [value for (value,) in db.execute("SELECT v FROM t")]


def newest_schema(path):
    return max(path.glob("schema/schema-*"), key=lambda file: int(file.name.split("-")[1]))


def types(path):
    return [field["type"] for field in json.loads(newest_schema(path).read_text())["fields"]]


def retype_unchecked(db, path, kind):
    """Changes the type of the first column as Java does, without looking at the rows."""
    schema = json.loads(newest_schema(path).read_text())
    schema["id"] += 1
    schema["fields"][0]["type"] = kind
    (path / "schema" / f"schema-{schema['id']}").write_text(json.dumps(schema))
    db.execute("SELECT paimon_refresh()").fetchall()


def assert_refused(db, path, change, reason):
    before = values(db), newest_schema(path)
    with pytest.raises(sqlite3.Error) as refusal:
        alter(db, change)
    assert "column 'v': " in str(refusal.value)
    assert reason in str(refusal.value)
    assert (values(db), newest_schema(path)) == before


# ---- Names with no size ----


def test_text_and_bytes_with_no_length_have_no_limit(db, path):
    create(db, path, "v varchar, b VARBINARY NOT NULL, c CHAR, m MAP<VARCHAR, ARRAY<VARBINARY>>")
    alter(db, "ADD COLUMN w VARCHAR", "ALTER c TYPE VARCHAR")
    nested = {"type": "MAP", "key": "STRING", "value": {"type": "ARRAY", "element": "BYTES"}}
    assert types(path) == ["STRING", "BYTES NOT NULL", "STRING", nested, "STRING"]


@pytest.mark.parametrize("kind", ["DECIMAL", "numeric NOT NULL", "DEC", "ARRAY<DECIMAL>", "ROW<x NUMERIC>"])
def test_a_decimal_needs_its_precision(db, path, kind):
    with pytest.raises(sqlite3.Error, match=r"column 'v': a decimal needs its precision.*DECIMAL\(18, 2\)"):
        create(db, path, f"v {kind}")
    assert not path.exists()
    create(db, path, "v DECIMAL(5)")
    for change in f"ADD COLUMN w {kind}", f"ALTER v TYPE {kind}":
        with pytest.raises(sqlite3.Error, match="needs its precision"):
            alter(db, change)
    assert types(path) == ["DECIMAL(5, 0)"]


def test_schema_files_keep_the_meanings_of_java(db, path):
    create(db, path, "v VARCHAR(1)")
    retype_unchecked(db, path, "VARCHAR")
    with pytest.raises(sqlite3.Error, match=r"VARCHAR\(1\)"):
        db.execute("INSERT INTO t VALUES ('ab')")
    retype_unchecked(db, path, "DECIMAL")
    alter(db, "COMMENT 'printed again'")
    assert types(path) == ["DECIMAL(10, 0)"]


def test_a_definition_of_the_first_release_still_opens_its_table(db, path, tmp_path):
    words = "v VARCHAR, n NUMERIC, r ROW<b VARBINARY, d DEC>"
    create(db, path, "v VARCHAR(1), n DECIMAL(10, 0), r ROW<b VARBINARY(1), d DECIMAL(10, 0)>", ["a"], "made")
    stored = support.connect(tmp_path / "old.sqlite")
    create(stored, path, words)
    stored.close()
    stored = support.connect(tmp_path / "old.sqlite")
    assert values(stored) == ["a"]
    stored.close()
    with pytest.raises(sqlite3.Error, match="does not match the definition"):
        create(db, path, words.replace("NUMERIC", "INT"))


# ---- Changes of type ----

KEPT = [
    ("STRING", "VARCHAR(5)", ["héllo", "", None], None),
    ("STRING", "CHAR(2)", ["ab"], None),
    ("VARCHAR(5)", "VARCHAR(9)", ["hello"], None),
    ("BYTES", "BINARY(2)", [b"\x00\xff"], None),
    ("BYTES", "STRING", ["é".encode()], ["é"]),
    ("STRING", "BYTES", ["é"], ["é".encode()]),
    ("BIGINT", "TINYINT", [-128, 127], None),
    ("BIGINT", "DOUBLE", [2**60, -(2**63), 2**53], None),
    ("INT", "FLOAT", [2**24], None),
    ("INT", "BOOLEAN", [0, 1], None),
    ("INT", "VARCHAR(3)", [-12], ["-12"]),
    ("BOOLEAN", "STRING", [1, 0], ["true", "false"]),
    ("DOUBLE", "FLOAT", [1.5, float("inf"), "NaN"], [1.5, float("inf"), None]),
    ("DOUBLE", "INT", [3.0, -0.0], None),
    ("DOUBLE", "DECIMAL(10, 2)", [0.1, 9.99], None),
    ("DOUBLE", "STRING", [0.1, 1e300], ["0.1", "1.0E300"]),
    ("DECIMAL(10, 4)", "DECIMAL(3, 2)", [9.99], None),
    ("DECIMAL(10, 2)", "INT", [5], None),
    ("DECIMAL(10, 2)", "DOUBLE", [0.1, 9.99], None),
    ("STRING", "INT", ["7", "-12", "0"], [7, -12, 0]),
    ("STRING", "DOUBLE", ["1.50", "5", "1e3", "0.1"], [1.5, 5, 1000, 0.1]),
    ("STRING", "DECIMAL(5, 2)", ["9.99", "5"], [9.99, 5]),
    ("STRING", "BOOLEAN", ["true", "0"], [1, 0]),
    ("STRING", "DATE", ["2026-01-02"], None),
    ("STRING", "TIMESTAMP(3)", ["2026-01-02 03:04:05.25"], None),
    ("TIMESTAMP(9)", "TIMESTAMP(1)", ["1969-01-02 03:04:05.5"], None),
    ("TIMESTAMP(6)", "DATE", ["2026-01-02"], ["2026-01-02"]),
    ("DATE", "TIMESTAMP(6)", ["2026-01-02"], ["2026-01-02 00:00:00"]),
    ("TIME(3)", "STRING", ["03:04:05.25"], None),
    ("ARRAY<BIGINT>", "ARRAY<INT>", ["[1,null]", "[]", None], None),
    ("ARRAY<INT>", "STRING", [None], None),
]


@pytest.mark.parametrize(("old", "new", "stored", "read"), KEPT)
def test_a_change_that_keeps_the_values_is_made(db, path, old, new, stored, read):
    create(db, path, f"v {old}", stored)
    alter(db, f"ALTER v TYPE {new}")
    assert values(db) == (read or stored)
    assert newest_schema(path).name == "schema-1"


ALTERED = [
    ("STRING", "VARCHAR(5)", "hello world", '"hello world" would become "hello" as VARCHAR(5)'),
    ("STRING", "CHAR", "hello", 'would become "h"'),
    ("STRING", "CHAR(4)", "ab", 'would become "ab  "'),
    ("CHAR(2)", "CHAR(3)", "ab", 'would become "ab "'),
    ("STRING", "VARCHAR(5)", "é" * 500, 'éé... would become "ééééé"'),
    ("BYTES", "VARBINARY(1)", b"\x01\x02", '"0102" would become "01"'),
    ("BYTES", "BINARY(2)", b"\x01", 'would become "0100"'),
    ("BYTES", "STRING", b"\xff", '"FF" is not valid as STRING'),
    ("BYTES", "VARCHAR(1)", b"ab", "is not valid as VARCHAR(1)"),
    ("BIGINT", "INT", 2**31, "2147483648 would become -2147483648"),
    ("BIGINT", "DOUBLE", 2**53 + 1, "9007199254740993 would become"),
    ("BIGINT", "DOUBLE", 2**63 - 1, "9223372036854775807 would become"),
    ("INT", "FLOAT", 2**24 + 1, "16777217 would become"),
    ("INT", "BOOLEAN", 2, "2 would become true"),
    ("INT", "DECIMAL(3, 1)", 100, "100 would become null"),
    ("INT", "VARCHAR(2)", 100, '100 would become "10"'),
    ("INT", "CHAR(2)", 1, '1 would become "1 "'),
    ("BIGINT", "TIMESTAMP(3)", 5, "5 would become"),
    ("DOUBLE", "FLOAT", 0.1, "0.1 would become"),
    ("DOUBLE", "BIGINT", 1.5, "1.5 would become 1 "),
    ("DOUBLE", "BIGINT", 2.0**63, "would become 9223372036854775807"),
    ("DOUBLE", "INT", "NaN", "would become 0"),
    ("DOUBLE", "DECIMAL(10, 1)", 9.99, "9.99 would become 10.0"),
    ("DOUBLE", "DECIMAL(10, 1)", float("inf"), "'Infinity' cannot be cast"),
    ("DOUBLE", "VARCHAR(3)", 1e300, 'would become "1.0"'),
    ("DECIMAL(10, 2)", "DECIMAL(10, 1)", 9.99, "9.99 would become 10.0"),
    ("DECIMAL(10, 2)", "DECIMAL(10, 8)", 100, "100.00 would become null"),
    ("DECIMAL(10, 2)", "INT", 9.99, "9.99 would become 9 "),
    ("DECIMAL(10, 2)", "FLOAT", 9.99, "9.99 would become"),
    ("DECIMAL(30, 20)", "DOUBLE", "0.12345678901234567891", "0.12345678901234567891 would become"),
    ("STRING", "INT", "abc", "'abc' cannot be cast to INT"),
    ("STRING", "INT", "007", '"007" would become 7'),
    ("STRING", "BIGINT", "+4912345", "would become 4912345"),
    ("STRING", "INT", "1.5", "1.5"),
    ("STRING", "DOUBLE", "12345678901234567891", '"12345678901234567891" would become'),
    ("STRING", "DECIMAL(5, 1)", "9.99", "would become 10.0"),
    ("STRING", "BOOLEAN", "y", '"y" would become true'),
    ("STRING", "DATE", "2026-01-02 03:04:05", 'would become "2026-01-02"'),
    ("STRING", "TIMESTAMP(0)", "2026-02-31 00:00:00", 'would become "2026-02-28 00:00:00"'),
    ("TIMESTAMP(6)", "TIMESTAMP(3)", "2026-01-02 03:04:05.000001", "05.000001"),
    ("TIMESTAMP(3)", "TIMESTAMP(0)", "2026-01-02 03:04:05.5", "05.5"),
    ("TIMESTAMP(3)", "TIMESTAMP(6)", "+300000-01-02 03:04:05", "cannot be cast to TIMESTAMP(6)"),
    ("TIMESTAMP(3)", "DATE", "2026-01-02 03:04:05", 'would become "2026-01-02"'),
    ("TIMESTAMP(3)", "TIME(3)", "2026-01-02 03:04:05", 'would become "03:04:05"'),
    ("TIME(0)", "STRING", "03:04:05.25", 'would become "03:04:05"'),
    ("DATE", "STRING", "+12026-01-02", 'would become "2026-01-02"'),
    ("ARRAY<BIGINT>", "ARRAY<TINYINT>", "[1,300]", "300 would become 44"),
    ("MAP<INT, STRING>", "MAP<INT, VARCHAR(1)>", '{"1":"a","2":"bc"}', '"bc" would become "b"'),
    ("ARRAY<STRING>", "STRING", '["a, b"]', 'would become "[a, b]"'),
]


@pytest.mark.parametrize(("old", "new", "stored", "reason"), ALTERED)
def test_a_change_that_would_alter_a_value_is_refused(db, path, old, new, stored, reason):
    create(db, path, f"v {old}", [None, stored, None])
    assert_refused(db, path, f"ALTER v TYPE {new}", reason)


@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro"])
def test_every_row_of_a_renamed_nested_field_is_checked(db, path, file_format):
    create(db, path, f"k INT, w ARRAY<ROW<gone INT, a BIGINT>>, 'file.format'={file_format}")
    db.execute(
        """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 32768)
        INSERT INTO t SELECT i, json_array(NULL, json_object('a', i)) FROM n"""
    )
    alter(db, "DROP k", "RENAME w TO v", "RENAME v.element.a TO b", "DROP v.element.gone", "ADD v.element.c INT")
    assert_refused(db, path, "ALTER v.element.b TYPE SMALLINT", "32768 would become -32768")
    alter(db, "ALTER v.element.b TYPE INT", "ALTER v.element.c TYPE TINYINT")
    assert values(db)[-1] == '[null,{"b":32768,"c":null}]'


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("INT", "BIGINT"),
        ("INT", "DOUBLE"),
        ("BIGINT", "DECIMAL(21, 2)"),
        ("DECIMAL(5, 2)", "DECIMAL(20, 4)"),
        ("FLOAT", "DOUBLE"),
        ("VARCHAR(3)", "STRING"),
    ],
)
def test_a_widening_reads_no_data_file(db, path, old, new):
    create(db, path, f"v {old}", [1])
    shutil.rmtree(path / "bucket-0")
    alter(db, f"ALTER v TYPE {new}")
    assert types(path) == [new]


def test_text_that_is_longer_than_its_type_is_not_cut_by_a_widening(db, path):
    create(db, path, "v STRING", ["hello world"])
    schema = path / "schema" / "schema-0"
    schema.write_text(schema.read_text().replace('"STRING"', '"VARCHAR(5)"'))
    assert_refused(db, path, "ALTER v TYPE VARCHAR(8)", 'would become "hello wo"')


def test_each_file_is_cast_from_its_own_type(db, path):
    create(db, path, "v FLOAT", [0.1])
    alter(db, "ALTER v TYPE DOUBLE")
    assert_refused(db, path, "ALTER v TYPE STRING", '0.10000000149011612 would become "0.1"')


def test_a_chain_is_checked_although_its_last_step_is_a_widening(db, path):
    create(db, path, "v STRING", ["16777217"])
    alter(db, "ALTER v TYPE DOUBLE", "ALTER v TYPE DECIMAL(10, 1)")
    db.execute("INSERT INTO t VALUES (0.5)")
    assert_refused(db, path, "ALTER v TYPE INT", "0.5 would become 0")
    assert_refused(db, path, "ALTER v TYPE FLOAT", "16777217.0 would become")


@pytest.mark.parametrize("unchecked", ["VARCHAR(1)", "INT"])
def test_what_an_unchecked_change_has_spoilt_can_be_restored(db, path, unchecked):
    create(db, path, "v STRING", ["hello world"])
    retype_unchecked(db, path, unchecked)
    with pytest.raises(sqlite3.Error, match='would become "hel"'):
        alter(db, "ALTER v TYPE VARCHAR(3)")
    alter(db, "ALTER v TYPE STRING")
    assert values(db) == ["hello world"]


def test_what_an_unchecked_change_has_altered_can_be_widened(db, path):
    create(db, path, "v STRING", ["007"])
    retype_unchecked(db, path, "INT")
    alter(db, "ALTER v TYPE BIGINT")
    assert values(db) == [7]


NOT_NULL_ALLOWED = "'alter-column-null-to-not-null.disabled'=false"


@pytest.mark.parametrize(
    ("kind", "change", "full", "with_null"),
    [
        ("INT", "ALTER v SET NOT NULL", 1, None),
        ("INT", "ALTER v TYPE BIGINT NOT NULL", 1, None),
        ("ROW<x INT>", "ALTER v.x SET NOT NULL", None, '{"x":null}'),
        ("ARRAY<INT>", "ALTER v TYPE ARRAY<INT NOT NULL>", "[1]", "[1,null]"),
    ],
)
def test_not_null_is_refused_over_a_null(db, path, kind, change, full, with_null):
    create(db, path, f"v {kind}, {NOT_NULL_ALLOWED}", [full, with_null])
    assert_refused(db, path, change, "a stored value is NULL")
    db.execute("DELETE FROM t WHERE v IS ?", (with_null,))
    alter(db, change)
    assert values(db) == [full]


def test_a_column_is_null_in_the_rows_from_before_it(db, path):
    create(db, path, f"k INT, {NOT_NULL_ALLOWED}")
    db.execute("INSERT INTO t VALUES (1)")
    alter(db, "ADD v INT DEFAULT 1")
    assert_refused(db, path, "ALTER v SET NOT NULL", "a stored value is NULL")


@pytest.mark.parametrize(
    "layout", ["PRIMARY KEY (k)", "'deletion-vectors.enabled'=true", "PRIMARY KEY (k), 'deletion-vectors.enabled'=true"]
)
def test_a_replaced_value_counts_until_it_is_compacted_away(db, path, layout):
    create(db, path, f"k INT, v STRING, {layout}")
    db.execute("INSERT INTO t VALUES (1, 'abc'), (2, '2')")
    db.execute("UPDATE t SET v = '1' WHERE k = 1")
    assert_refused(db, path, "ALTER v TYPE INT", "run paimon_compact first")
    db.execute("SELECT paimon_compact('t')").fetchall()
    alter(db, "ALTER v TYPE INT")
    assert sorted(values(db)) == [1, 2]


@pytest.mark.parametrize(
    ("options", "new", "merged"),
    [
        ("'sequence.field'=v", "STRING", "100"),
        ("'merge-engine'=aggregation, 'fields.v.aggregate-function'=max", "STRING", "100"),
        ("'merge-engine'=aggregation, 'fields.v.aggregate-function'=sum", "TINYINT", None),
    ],
)
def test_records_must_merge_to_the_same_rows(db, path, options, new, merged):
    create(db, path, f"k INT PRIMARY KEY, v INT, {options}")
    db.execute("INSERT INTO t VALUES (1, 100)")
    db.execute("INSERT INTO t VALUES (1, 99)")
    alter(db, "ALTER v TYPE BIGINT")
    assert_refused(db, path, f"ALTER v TYPE {new}", "could merge them to other rows")
    db.execute("SELECT paimon_compact('t')").fetchall()
    if merged is None:
        assert_refused(db, path, f"ALTER v TYPE {new}", "199 would become -57")
    else:
        alter(db, f"ALTER v TYPE {new}")
        assert values(db) == [merged]


def test_a_sequence_field_gets_more_digits_without_a_compaction(db, path):
    create(db, path, "k INT PRIMARY KEY, v TIMESTAMP(3), 'sequence.field'=v")
    db.execute("INSERT INTO t VALUES (1, '2026-01-02 03:04:05.5')")
    db.execute("INSERT INTO t VALUES (1, '2026-01-02 03:04:05')")
    alter(db, "ALTER v TYPE TIMESTAMP(6)")
    assert values(db) == ["2026-01-02 03:04:05.5"]


@pytest.mark.parametrize(
    ("old", "function", "value", "new"),
    [("DECIMAL(10, 2)", "product", 1.25, "DECIMAL(14, 4)"), ("STRING", "listagg", "ab", "VARCHAR(3)")],
)
def test_a_scale_or_a_length_counts_in_merging(db, path, old, function, value, new):
    create(db, path, f"k INT PRIMARY KEY, v {old}, merge-engine=aggregation, fields.v.aggregate-function={function}")
    for _ in range(2):
        db.execute("INSERT INTO t VALUES (1, ?)", (value,))
    assert_refused(db, path, f"ALTER v TYPE {new}", "could merge them to other rows")
