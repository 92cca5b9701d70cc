"""Directories of files that other programs wrote: which files count, their united columns, and their folders' keys."""

import datetime as dt
import json
import sqlite3
from decimal import Decimal

import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

from support import mosaic_api, native_copy, open_table, scan_stats
from support.read_api import Builder, serialize
from support.read_api import open_table as open_handle


def write(path, columns, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    table = pa.table(columns)
    if path.suffix == ".orc":
        pyarrow.orc.write_table(table, path)
    elif path.suffix == ".mosaic":
        path.write_bytes(mosaic_api.write(table.schema, table.to_batches()))
    else:
        pq.write_table(table, path, **options)


def write_avro(path, types, records):
    schema = {"type": "record", "name": "r", "fields": [{"name": name, "type": kind} for name, kind in types.items()]}
    with path.open("wb") as file:
        fastavro.writer(file, schema, records)


def touch(path, content=b""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def read(db, folder, query="SELECT * FROM t"):
    open_table(db, folder)
    return db.execute(query).fetchall()


def columns(db):
    return [(name, kind.split()[0]) for _, name, kind, *_ in db.execute("PRAGMA table_info(t)")]


# ---- Names ----


def test_columns_are_united_by_name_in_any_letter_case(db, tmp_path):
    write(tmp_path / "a.parquet", {"id": [1], "Été": ["a"]})
    write(tmp_path / "b.orc", {"late": [0.5], "éTÉ": ["b"], "ID": [2]})
    write_avro(tmp_path / "c.avro", {"Late": "double", "Id": "long"}, [{"Late": 1.5, "Id": 3}])
    write(tmp_path / "d.mosaic", {"LATE": [2.5], "iD": [4]})
    assert read(db, tmp_path) == [(1, "a", None), (2, "b", 0.5), (3, None, 1.5), (4, None, 2.5)]
    assert columns(db) == [("id", "INTEGER"), ("Été", "TEXT"), ("late", "REAL")]
    assert db.execute("SELECT id FROM t WHERE late IS NULL").fetchall() == [(1,)]
    assert db.execute("SELECT id FROM t WHERE late > 1 AND id < 4").fetchall() == [(3,)]


def test_names_that_one_file_tells_apart_stay_apart(db, tmp_path):
    write(tmp_path / "a.parquet", {"X": ["upper"]})
    write(tmp_path / "b.parquet", {"x": [1], "X": ["both"]})
    write(tmp_path / "c.parquet", {"x": [2]})
    assert Builder.of(tmp_path).rows() == [{"X": "upper", "x": None}, {"X": "both", "x": 1}, {"X": None, "x": 2}]


# ---- Types ----

NOON = dt.datetime(2026, 1, 2, 12, 0, 0, 250000)
WIDENINGS = [
    (pa.array([-1], pa.int8()), pa.array([2**40]), pa.int64(), [-1, 2**40]),
    (pa.array([1.5], pa.float32()), pa.array([0.1]), pa.float64(), [1.5, 0.1]),
    (pa.array([2**24 + 1], pa.int32()), pa.array([0.5], pa.float32()), pa.float64(), [2**24 + 1, 0.5]),
    (pa.array([2**60]), pa.array([0.1]), pa.float64(), [2**60, 0.1]),
    (pa.array([Decimal("9.99")]), pa.array([0.1]), pa.float64(), [9.99, 0.1]),
    (
        pa.array([Decimal("123.4")]),
        pa.array([Decimal("0.005")]),
        pa.decimal128(6, 3),
        [Decimal("123.4"), Decimal("0.005")],
    ),
    (
        pa.array([Decimal("1.5")]),
        pa.array([Decimal(10**25)], pa.decimal128(30, 1)),
        pa.decimal128(30, 1),
        [Decimal("1.5"), 10**25],
    ),
    (pa.array([2**63 - 1]), pa.array([Decimal("0.25")]), pa.decimal128(21, 2), [2**63 - 1, Decimal("0.25")]),
]


@pytest.mark.parametrize("suffix", ["parquet", "orc", "mosaic"])
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(("first", "second", "united", "values"), WIDENINGS, ids=lambda v: str(getattr(v, "type", "")))
def test_numbers_are_widened(tmp_path, first, second, united, values, step, suffix):
    for name, array in zip("ab"[::step], (first, second), strict=True):
        write(tmp_path / f"{name}.{suffix}", {"v": array})
    table = Builder.of(tmp_path).read()
    assert table.schema.field("v").type == united
    assert table["v"].to_pylist() == values[::step]


def test_unsigned_beside_signed(db, tmp_path):
    write(tmp_path / "a.parquet", {"v": pa.array([-1], pa.int32())})
    write(tmp_path / "b.parquet", {"v": pa.array([2**64 - 1], pa.uint64())})
    open_table(db, tmp_path, options={"decimals": "text"})
    assert db.execute("SELECT * FROM t").fetchall() == [("-1",), (str(2**64 - 1),)]


def test_times_keep_their_finest_digits(db, tmp_path):
    write(tmp_path / "a.parquet", {"at": [NOON.date()], "t": pa.array([NOON.time()], pa.time32("ms"))})
    write(tmp_path / "b.parquet", {"at": pa.array([NOON], pa.timestamp("ms")), "t": pa.array([1], pa.time64("ns"))})
    write(tmp_path / "c.orc", {"at": pa.array([1], pa.timestamp("ns"))})
    write_avro(
        tmp_path / "d.avro",
        {"at": {"type": "long", "logicalType": "timestamp-micros"}, "t": {"type": "int", "logicalType": "time-millis"}},
        [{"at": -1, "t": 1}],
    )
    assert read(db, tmp_path) == [
        ("2026-01-02 00:00:00", "12:00:00.25"),
        ("2026-01-02 12:00:00.25", "00:00:00.000000001"),
        ("1970-01-01 00:00:00.000000001", None),
        ("1969-12-31 23:59:59.999999", "00:00:00.001"),
    ]


@pytest.mark.parametrize(
    ("exact", "shown"),
    [
        (pa.array([2**53 + 1]), "9007199254740993"),
        (pa.array([Decimal("0.12345678901234567891")]), "0.1234567890123456"),
    ],
)
def test_a_number_that_no_double_holds_is_an_error(db, tmp_path, exact, shown):
    write(tmp_path / "a.parquet", {"k": [1], "v": [0.5]})
    write(tmp_path / "b.parquet", {"k": [2], "v": exact})
    for query in "SELECT v FROM t", "SELECT k FROM t WHERE v > 0":
        with pytest.raises(sqlite3.Error, match=rf"b\.parquet.*column 'v'.*{shown}.* as DOUBLE"):
            read(db, tmp_path, query)
    assert read(db, tmp_path, "SELECT k FROM t") == [(1,), (2,)]


def test_nested_fields_are_united_too(db, tmp_path):
    small = pa.struct([("n", pa.int8()), ("x", pa.float32())])
    write(
        tmp_path / "a.parquet",
        {
            "l": pa.array([[{"n": 1, "x": 1.5}, None]], pa.list_(small)),
            "m": pa.array([[(1, 2)]], pa.map_("int8", "int8")),
        },
    )
    write(
        tmp_path / "b.orc",
        {"L": [[{"new": "s", "X": 0.1, "N": 0.5}]], "m": pa.array([[(2**40, 0.5)]], pa.map_("int64", "double"))},
    )
    assert [tuple(map(json.loads, row)) for row in read(db, tmp_path)] == [
        ([{"n": 1, "x": 1.5, "new": None}, None], {"1": 2}),
        ([{"n": 0.5, "x": 0.1, "new": "s"}], {str(2**40): 0.5}),
    ]
    only_new = pa.field("l", pa.list_(pa.struct([("new", pa.string())])))
    assert Builder.of(tmp_path).schema(only_new).rows() == [{"l": [{"new": None}, None]}, {"l": [{"new": "s"}]}]


@pytest.mark.parametrize(
    ("value", "shown"), [("s", "s"), (NOON.date(), "2026-01-02"), (1, 1), ([1], "[1]"), ({"x": 1}, '{"x":1}')]
)
def test_a_column_of_the_null_type_takes_the_type_of_the_others(db, tmp_path, value, shown):
    write(tmp_path / "a.parquet", {"v": [None], "l": [[None]], "r": [{"f": None}], "never": [None]})
    write(tmp_path / "b.parquet", {"v": [value], "l": [[value]], "r": [{"f": value}]})
    write_avro(tmp_path / "c.avro", {"v": "null", "l": {"type": "array", "items": "null"}}, [{"v": None, "l": []}])
    assert read(db, tmp_path, "SELECT v, l ->> 0, json_array_length(l), r ->> 'f', r IS NULL, never FROM t") == [
        (None, None, 1, None, 0, None),
        (shown, shown, 1, shown, 0, None),
        (None, None, 0, None, 1, None),
    ]
    assert db.execute("SELECT count(*) FROM t WHERE v IS NULL").fetchall() == [(2,)]
    assert db.execute("SELECT count(*) FROM t WHERE v = ?", (shown,)).fetchall() == [(1,)]


@pytest.mark.parametrize(
    ("first", "second", "column"),
    [
        ([1], ["1"], "v"),
        ([True], [1], "v"),
        (["a"], [b"a"], "v"),
        ([NOON], [1], "v"),
        ([NOON], [NOON.time()], "v"),
        ([1], [[1]], "v"),
        ([{"x": 1}], [[1]], "v"),
        ([[{"x": 1}]], [[{"X": "a"}]], "v.element.x"),
        (pa.array([1], pa.decimal128(38, 0)), [Decimal("0.5")], "v"),
        (pa.array([[(1, 1)]], pa.map_("int8", "int8")), pa.array([[(0.5, 1)]], pa.map_("double", "int8")), "v"),
    ],
)
def test_types_that_cannot_be_united_name_both_files(db, tmp_path, first, second, column):
    write(tmp_path / "a.parquet", {"other": [1], "v": [None]})
    write(tmp_path / "b.parquet", {"v": first})
    write(tmp_path / "c.parquet", {"v": second})
    with pytest.raises(sqlite3.Error, match=rf"column '{column}' is .* in '.*/b\.parquet' but .* in '.*/c\.parquet'"):
        read(db, tmp_path)
    assert read(db, tmp_path, "SELECT other FROM t") == [(1,), (None,), (None,)]
    with pytest.raises(sqlite3.Error, match="no type holds both"):
        db.execute("SELECT count(*) FROM t WHERE v IS NULL").fetchall()


def test_filters_on_widened_columns(db, tmp_path):
    numbers = range(-50, 50)
    kinds = [("int8", "float32", "ms", 1), ("int64", "int32", "us", 1), ("int32", "double", "ns", 3)]
    for n, (integer, real, unit, scale) in enumerate(kinds):
        drifting = {
            "i": pa.array(numbers, integer),
            "r": pa.array([v if real == "int32" else v / 10 for v in numbers], real),
            "at": pa.array([v * 500 for v in numbers], pa.timestamp(unit)),
            "d": pa.array([Decimal(v).scaleb(-scale) for v in numbers], pa.decimal128(5 + 10 * n, scale)),
        }
        write(tmp_path / f"{n}.parquet", drifting, row_group_size=10, write_page_index=True)
        write(tmp_path / f"{n}.orc", drifting)
    native_copy(db, open_table(db, tmp_path))
    bounds = {
        "i": [-(2**40), -50, 7, 49, 263, 2**32 + 7],
        "r": [0.1, 0.10000000149011612, 0.5, 3, 4.9, 1e300],
        "at": ["1970-01-01 00:00:00.0000005", "1970-01-01 00:00:00.0005", "1969-12-31 23:59:59.5"],
        "d": [0.001, 0.1, -4.9, 0.049],
    }
    for column, values in bounds.items():
        for condition in (f"{column} {op} {value!r}" for op in ("=", "<", ">=", "!=") for value in values):
            ours, native = (db.execute(f"SELECT * FROM {t} WHERE {condition}").fetchall() for t in ("t", "native"))
            assert ours == native, condition


@pytest.mark.parametrize(
    ("narrow", "wide", "condition"),
    [
        ("int32", "int64", "v = 5"),
        ("float32", "double", "v = 5"),
        (pa.timestamp("ms"), pa.timestamp("ns"), "v = '1970-01-01 00:00:00.005'"),
    ],
)
def test_a_widened_column_still_prunes(db, tmp_path, narrow, wide, condition):
    write(tmp_path / "a.parquet", {"v": pa.array(range(100), narrow)}, row_group_size=10)
    write(tmp_path / "b.parquet", {"V": pa.array(range(100, 200), wide)}, row_group_size=10)
    assert read(db, tmp_path, f"SELECT count(*) FROM t WHERE {condition}") == [(1,)]
    assert scan_stats(db)["row_groups_skipped"] == 19


# ---- Files that come later ----


def test_a_later_file_is_never_narrowed(db, tmp_path):
    write(tmp_path / "b.parquet", {"i": pa.array([1], "int8"), "f": pa.array([1.5], "float32")})
    assert read(db, tmp_path) == [(1, 1.5)]
    write(tmp_path / "a.parquet", {"new": ["x"], "f": [0.1], "i": [2**40]})
    assert db.execute("SELECT * FROM t").fetchall() == [(2**40, 0.1), (1, 1.5)]
    write(tmp_path / "c.parquet", {"i": [0.5]})
    with pytest.raises(sqlite3.Error, match="paimon_refresh"):
        db.execute("SELECT * FROM t").fetchall()
    db.execute("SELECT paimon_refresh()").fetchall()
    assert db.execute("SELECT i, new FROM t").fetchall() == [(2**40, "x"), (1, None), (0.5, None)]


def test_a_split_is_read_by_a_receiver_that_lists_more_files(tmp_path):
    write(tmp_path / "a.parquet", {"x": [1], "y": [2]})
    write(tmp_path / "c.parquet", {"X": [3]})
    splits = [serialize("split", split) for split in Builder.of(tmp_path).plan()]
    write(tmp_path / "b.parquet", {"Y": [4]})
    receiver = Builder.of(tmp_path)
    assert receiver.rows([receiver.split(split) for split in splits]) == [{"x": 1, "y": 2}, {"x": 3, "y": None}]


# ---- Which files count ----


def test_empty_files_and_folder_markers_are_passed_over(db, tmp_path):
    write(tmp_path / "y=1" / "m=2" / "b.parquet", {"x": [7]})
    for name in "a.parquet", "y=1_$folder$", "y=1/m=2_$folder$", "y=1/m=2/a.parquet", "y=1/m=3", "y=none/m=1/a.orc":
        touch(tmp_path / name)
    touch(tmp_path / "y=2_$folder$", b"some stores put text here")
    assert read(db, tmp_path) == [(7, 1, 2)]
    for alone, reason in (tmp_path / "y=none", "no table or data file"), (tmp_path / "a.parquet", "not a Parquet"):
        with pytest.raises(sqlite3.Error, match=reason):
            open_table(db, alone)


def test_the_types_of_a_file_with_no_rows_count_last(db, tmp_path):
    write(tmp_path / "a.parquet", {"v": pa.array([], "double"), "only": pa.array([], "string")})
    write(tmp_path / "b.parquet", {"v": ["text"]})
    write(tmp_path / "c.parquet", {})
    write(tmp_path / "d.orc", {"v": pa.array([], pa.list_(pa.int8()))})
    assert read(db, tmp_path) == [("text", None)]
    assert columns(db) == [("v", "TEXT"), ("only", "TEXT")]


def test_a_damaged_file_fails_the_queries_that_reach_it(db, tmp_path):
    touch(tmp_path / "k=1" / "cut.parquet", b"PAR1 and no more")
    write(tmp_path / "k=2" / "a.parquet", {"x": [7]})
    assert read(db, tmp_path, "SELECT x FROM t WHERE k = 2") == [(7,)]
    for query in "SELECT count(*) FROM t", "SELECT k FROM t WHERE x = 7":
        with pytest.raises(sqlite3.Error, match=r"cut\.parquet"):
            db.execute(query).fetchall()


def test_the_last_of_many_files_has_a_say(db, tmp_path):
    write(tmp_path / "0.parquet", {"x": pa.array([1], "int8")})
    for n in range(1, 600):
        (tmp_path / f"{n}.parquet").hardlink_to(tmp_path / "0.parquet")
    write(tmp_path / "last.parquet", {"x": [0.5]})
    assert read(db, tmp_path, "SELECT sum(x) FROM t") == [(600.5,)]


@pytest.mark.parametrize(
    ("name", "mark", "data"),
    [
        ("Delta Lake", "_delta_log/00000000000000000000.json", "y=1/m=2"),
        ("Hudi", ".hoodie/hoodie.properties", "2026/01/02"),
        ("Iceberg", "metadata/00001-a.metadata.json", "data/y=1"),
        ("Iceberg", "metadata/v1.gz.metadata.json", "data"),
    ],
)
def test_a_table_of_another_format_is_refused_by_name(db, tmp_path, name, mark, data):
    touch(tmp_path / "t" / mark, b"{}")
    write(file := tmp_path / "t" / data / "a.parquet", {"x": [1]})
    for folder in file.parents[: data.count("/") + 2]:
        with pytest.raises(sqlite3.Error, match=f"{name}.* not supported"):
            open_table(db, folder)
    assert read(db, file) == [(1,)]


def test_other_tables_within_a_directory_are_refused(db, tmp_path):
    write(tmp_path / "k=1" / "a.parquet", {"x": [1]})
    touch(tmp_path / "k=1" / ".hoodie_partition_metadata")
    with pytest.raises(sqlite3.Error, match=r"k=1.*Hudi"):
        open_table(db, tmp_path)


def test_folders_called_data_and_metadata_are_no_iceberg_table(db, tmp_path):
    write(tmp_path / "data" / "a.parquet", {"x": [1]})
    touch(tmp_path / "metadata" / "notes.json", b"{}")
    assert read(db, tmp_path / "data") == [(1,)]


def test_a_format_table_keeps_its_schema_and_passes_over_empty_files(tmp_path):
    write(tmp_path / "k=01" / "b.parquet", {"x": [1], "other": [2]})
    touch(tmp_path / "k=01" / "a.parquet")
    touch(tmp_path / "k=01_$folder$")
    schema = {
        "version": 3,
        "id": 4,
        "fields": [{"id": 0, "name": "x", "type": "BIGINT"}, {"id": 1, "name": "k", "type": "STRING"}],
        "highestFieldId": 1,
        "partitionKeys": ["k"],
        "primaryKeys": [],
        "options": {"type": "format-table", "file.format": "parquet"},
    }
    assert Builder.of(open_handle(tmp_path, schema=json.dumps(schema))).rows() == [{"x": 1, "k": "01"}]


# ---- Keys ----


@pytest.mark.parametrize("condition", ["month = 1", "month = '01'", "month IN ('01', '02')", "month < '09'"])
def test_a_padded_key_is_a_number(db, tmp_path, condition):
    for n, folder in enumerate(
        ["year=1/month=01", "year=1/month=10", "Year=2/Month=01", "year=2/month=__HIVE_DEFAULT_PARTITION__"]
    ):
        write(tmp_path / folder / "a.parquet", {"n": [n]})
    assert read(db, tmp_path, f"SELECT n, month FROM t WHERE {condition} ORDER BY n") == [(0, 1), (2, 1)]
    assert scan_stats(db)["files_read"] == 2


@pytest.mark.parametrize("spellings", [("01234", "1234"), ("-0", "0"), ("+7", "8"), ("007", "x"), ("1", "9" * 19)])
def test_folders_that_differ_never_become_one_value(db, tmp_path, spellings):
    for spelling in spellings:
        write(tmp_path / f"zip={spelling}" / "a.parquet", {"own": [spelling]})
    assert read(db, tmp_path) == [(spelling, spelling) for spelling in spellings]


def test_a_key_that_the_files_hold_as_text_keeps_its_zeros(db, tmp_path):
    write(tmp_path / "id=007" / "a.parquet", {"ID": ["007"], "x": [1]})
    assert read(db, tmp_path) == [("007", 1)]


@pytest.mark.parametrize(
    ("held", "wanted"),
    [({"01": 1, "2": "z"}, [1, 2]), ({"01": None, "": None}, [None, 1]), ({"1.5": 1.5, "10.0": 10.0}, [1.5, 10.0])],
)
def test_a_key_that_is_a_number_compares_as_one(db, tmp_path, held, wanted):
    for folder, value in held.items():
        write(tmp_path / f"p={folder}" / "a.parquet", {"x": [0], "p": [value]})
    assert [p for (p,) in read(db, tmp_path, "SELECT p FROM t ORDER BY p")] == wanted
