"""Bare Avro files, written by fastavro or byte by byte."""

import datetime as dt
import io
import json
import sqlite3
import uuid
from decimal import Decimal

import fastavro
import pytest

import support

CODECS = ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"]
SYNC = bytes(range(16))


def record(name="row", **fields):
    return {"type": "record", "name": name, "fields": [{"name": n, "type": t} for n, t in fields.items()]}


def array(items):
    return {"type": "array", "items": items}


def logical(kind, meaning, **rest):
    return {"type": kind, "logicalType": meaning, **rest}


def written(schema, rows, **options):
    file = io.BytesIO()
    fastavro.writer(file, schema, rows, sync_marker=SYNC, **options)
    return file.getvalue()


def long(value):
    file = io.BytesIO()
    fastavro.schemaless_writer(file, "long", value)
    return file.getvalue()


def crafted(schema, *blocks, codec="null"):
    """A file of `blocks`, each a row count and the stored bytes."""
    texts = [b"avro.schema", json.dumps(schema).encode(), b"avro.codec", codec.encode()]
    header = b"Obj\x01" + long(2) + b"".join(long(len(text)) + text for text in texts) + long(0) + SYNC
    return header + b"".join(long(count) + long(len(body)) + body + SYNC for count, body in blocks)


@pytest.fixture
def query(db, tmp_path):
    paths = (tmp_path / f"{number}.avro" for number in range(1 << 30))

    def run(data, sql="SELECT * FROM t", **options):
        path = next(paths)
        path.write_bytes(data)
        support.open_table(db, path, options=options)
        return db.execute(sql).fetchall()

    return run


@pytest.mark.parametrize("codec", CODECS)
def test_every_codec_over_many_blocks(query, codec):
    rows = [(i, None if i % 7 == 0 else f"name {i * i}") for i in range(10_000)]
    data = written(record(id="long", note=["null", "string"]), ({"id": i, "note": n} for i, n in rows), codec=codec)
    assert query(data) == rows
    assert query(data, "SELECT note FROM t WHERE id IN (1, 9998)") == [("name 1",), ("name 99960004",)]
    assert query(data, "SELECT count(*) FROM t") == [(10_000,)]


MOMENT = dt.datetime(1969, 12, 31, 23, 59, 59, 999_001, dt.UTC)
ID = uuid.UUID("12345678-9abc-def0-1234-56789abcdef0")
POINT = record("point", x="int", y=["null", "double"])
VALUES = [
    ("null", None, None),
    ("boolean", True, 1),
    ("int", -(2**31), -(2**31)),
    *(("long", n, n) for n in (-(2**63), 2**63 - 1, 2**55 - 1, 2**55, 63, 64, -65)),
    ("float", 1.5, 1.5),
    ("double", -1e300, -1e300),
    ("string", "é" * 100, "é" * 100),
    ("bytes", b"\0\xff", b"\0\xff"),
    ({"type": "fixed", "name": "f", "size": 3}, b"abc", b"abc"),
    ({"type": "enum", "name": "e", "symbols": ["A", "B"]}, "B", "B"),
    (logical("string", "uuid"), ID, str(ID)),
    (logical("fixed", "uuid", name="f", size=16), ID.bytes, str(ID)),
    (
        logical("bytes", "decimal", precision=38, scale=2),
        Decimal("-1234567890123456789012.34"),
        "-1234567890123456789012.34",
    ),
    (logical("fixed", "decimal", name="f", size=20, precision=9, scale=1), Decimal("-0.5"), "-0.5"),
    (logical("int", "date"), dt.date(1900, 2, 3), "1900-02-03"),
    (logical("int", "time-millis"), dt.time(1, 2, 3, 4000), "01:02:03.004"),
    (logical("long", "time-micros"), dt.time(1, 2, 3, 4), "01:02:03.000004"),
    (logical("long", "timestamp-millis"), -1, "1969-12-31 23:59:59.999"),
    (logical("long", "timestamp-micros"), MOMENT, "1969-12-31 23:59:59.999001"),
    (logical("long", "local-timestamp-nanos"), 1, "1970-01-01 00:00:00.000000001"),
    (logical("long", "unheard-of"), 5, 5),
    (["string", "null"], "a", "a"),
    (["string", "null"], None, None),
    (["int"], 1, 1),
    (["null", "int", "long"], 2**40, 2**40),
    (["null", "int", "long"], None, None),
    (["int", "null", "string"], "a", '{"member0":null,"member1":"a"}'),
    (array(array(["null", "int"])), [[1, None], []], "[[1,null],[]]"),
    (array("null"), [None, None], "[null,null]"),
    ({"type": "map", "values": "boolean"}, {"k": False}, '{"k":false}'),
    ({**array(record("kv", key="int", value="string")), "logicalType": "map"}, [{"key": 1, "value": "a"}], '{"1":"a"}'),
    (
        record("line", a=POINT, b=["null", "point"]),
        {"a": {"x": 1, "y": None}, "b": None},
        '{"a":{"x":1,"y":null},"b":null}',
    ),
]


@pytest.mark.parametrize(("kind", "value", "expected"), VALUES)
def test_every_type_is_read_and_skipped(query, kind, value, expected):
    data = written(record(v=kind, after="int"), [{"v": value, "after": i} for i in range(3)])
    assert query(data, decimals="text") == [(expected, i) for i in range(3)]
    assert query(data, "SELECT after FROM t") == [(0,), (1,), (2,)]


def test_names_resolve_within_namespaces(query):
    inner = {**record("inner", a=record("leaf", x="int"), b="leaf"), "namespace": "other"}
    schema = {
        **record(first=record("leaf", s="string"), second=inner, third="leaf", last="other.leaf"),
        "namespace": "n",
    }
    row = {"first": {"s": "a"}, "second": {"a": {"x": 1}, "b": {"x": 2}}, "third": {"s": "b"}, "last": {"x": 3}}
    assert [json.loads(text) for text in query(written(schema, [row]))[0]] == list(row.values())


def test_rows_that_are_no_plain_record(query):
    assert query(written(["null", record(a="int")], [{"a": 1}])) == [(1,)]
    assert query(written("string", ["x"]), "SELECT value FROM t") == [("x",)]


def test_empty_files_empty_blocks_and_sized_runs(query):
    schema = record(a=array("int"), b="int")
    assert query(crafted(schema)) == []
    row = long(-2) + long(2) + long(7) + long(8) + long(1) + long(9) + long(0) + long(5)
    data = crafted(schema, (0, b""), (1, row), (0, b""))
    assert query(data) == [("[7,8,9]", 5)]
    assert query(data, "SELECT b FROM t") == [(5,)]


@pytest.mark.parametrize("codec", ["null", "zstandard"])
def test_a_file_cut_within_a_block_is_an_error(query, codec):
    data = written(record(a="long"), [{"a": 2**40}] * 4, sync_interval=10, codec=codec)
    whole = [size for size in range(len(data)) if data[:size].endswith(SYNC)]
    assert [len(query(data[:size])) for size in whole] == [0, 2]
    for size in set(range(len(data))) - set(whole):
        with pytest.raises(sqlite3.Error, match=r"\.avro"):
            query(data[:size], "SELECT count(*) FROM t")


def doubling(depth):
    return record(f"r{depth}", a=doubling(depth - 1), b=f"r{depth - 1}") if depth else record("r0")


INT = record(a="int")
REFUSED = {
    "sync marker": crafted(INT, (1, long(1)))[:-1] + b"x",
    "cannot hold 1000000 rows": crafted(INT, (10**6, long(1))),
    "3 bytes cannot hold": crafted(INT, (10**9, b"\x63\x60\x60\x00\x00"), codec="deflate"),
    "out of range": crafted(INT, (-1, b"")),
    "1 bytes follow the last row": crafted(INT, (1, long(1) + long(2))),
    "does not fit": crafted(INT, (1, long(2**31))),
    "checksum": crafted(INT, (1, b"\x01\x00\x02" + bytes(4)), codec="snappy"),
    "zstd block is damaged": crafted(INT, (1, b"nonsense"), codec="zstandard"),
    "'brotli'": crafted(INT, codec="brotli"),
    "row 0 is null": crafted(["null", INT], (1, long(0))),
    "row 0 is malformed": crafted(record(a=["null", "int"]), (1, long(2))),
    "row 1 is malformed": crafted(record(a="string"), (2, long(0) + long(-1))),
    "malformed or cut short": crafted(record(a=array("int")), (1, long(2**40))),
    "items that take no bytes": crafted(record(a=array("null")), (1, long(2**40) + long(0))),
    "rows that take no bytes": crafted(record(a="null"), (2**30, b"")),
    "'row' is recursive": crafted(record(next=["null", "row"])),
    "repeat too often": crafted(doubling(25)),
    "unknown type 'word'": crafted(record(a="word")),
    "two fields are named 'a'": crafted({**INT, "fields": INT["fields"] * 2}),
    "more than 38 digits": crafted(record(a=logical("bytes", "decimal", precision=39))),
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_files_are_refused_with_the_cause(query, message):
    with pytest.raises(sqlite3.Error, match=message):
        query(REFUSED[message])
