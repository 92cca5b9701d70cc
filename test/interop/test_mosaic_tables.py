"""Mosaic tables, both ways with pypaimon. The Java driver has no Mosaic module."""

import datetime as dt
import json
import os
import sqlite3
import subprocess
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

import support

PYTHON = os.environ.get("PYPAIMON_PYTHON")
pytestmark = pytest.mark.skipif(PYTHON is None, reason="PYPAIMON_PYTHON must name a Python that has pypaimon")

MOMENT = dt.datetime(1969, 12, 31, 23, 59, 58, 250_000)
# Paimon's type, Arrow's, a value, and that value in SQL.
COLUMNS = {
    "flag": ("BOOLEAN", pa.bool_(), True, 1),
    "tiny": ("TINYINT", pa.int8(), -128, -128),
    "small": ("SMALLINT", pa.int16(), 300, 300),
    "big": ("BIGINT", pa.int64(), 2**63 - 1, 2**63 - 1),
    "narrow": ("FLOAT", pa.float32(), 1.5, 1.5),
    "wide": ("DOUBLE", pa.float64(), -1e300, -1e300),
    "price": ("DECIMAL(10, 2)", pa.decimal128(10, 2), Decimal("-1.25"), "-1.25"),
    "huge": ("DECIMAL(25, 1)", pa.decimal128(25, 1), Decimal("1" * 24 + ".5"), "1" * 24 + ".5"),
    "data": ("BYTES", pa.binary(), b"\0\xff", b"\0\xff"),
    "day": ("DATE", pa.date32(), dt.date(1900, 1, 2), "1900-01-02"),
    "clock": ("TIME", pa.time32("ms"), dt.time(3, 4, 5), "03:04:05"),
    "millis": ("TIMESTAMP(3)", pa.timestamp("ms"), MOMENT, "1969-12-31 23:59:58.25"),
    "nanos": ("TIMESTAMP(9)", pa.timestamp("ns"), MOMENT, "1969-12-31 23:59:58.25"),
    "instant": ("TIMESTAMP(6) WITH LOCAL TIME ZONE", pa.timestamp("us", "UTC"), MOMENT, "1969-12-31 23:59:58.25"),
    "items": ("ARRAY<INT>", pa.list_(pa.int32()), [1, None], "[1,null]"),
    "pairs": ("MAP<STRING, INT>", pa.map_(pa.string(), pa.int32()), [("k", 1)], '{"k":1}'),
}
SCHEMA = pa.schema(
    [pa.field("id", pa.int32(), nullable=False), ("note", pa.string()), *((n, c[1]) for n, c in COLUMNS.items())]
)
OPTIONS = {"file.format": "mosaic", "mosaic.num-buckets": "3", "mosaic.stats-columns": "id, note"}
KEYS = pytest.mark.parametrize("keyed", [False, True], ids=["append", "keyed"])
FIRST = [(i, f"first {i}") for i in range(300)]
SECOND = [(i, f"second {i}") for i in range(250, 400)]


def pypaimon(*arguments, rows=None):
    sink = pa.BufferOutputStream()
    if rows is not None:
        with pa.ipc.new_stream(sink, rows.schema) as stream:
            stream.write_table(rows)
    command = [PYTHON, Path(__file__).with_name("pypaimon_tool.py"), *arguments]
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    output = subprocess.check_output(command, input=sink.getvalue().to_pybytes(), env=environment)
    return pa.ipc.open_stream(output).read_all() if output else None


def sql_rows(notes):
    return [(i, note, *(c[3] if i % 3 else None for c in COLUMNS.values())) for i, note in notes]


def arrow_rows(notes):
    rows = [{"id": i, "note": note} | {n: c[2] for n, c in COLUMNS.items() if i % 3} for i, note in notes]
    return pa.Table.from_pylist(rows, SCHEMA)


def merged(keyed):
    return sorted(dict(FIRST + SECOND).items() if keyed else FIRST + SECOND)


@KEYS
def test_we_read_what_pypaimon_wrote(db, tmp_path, keyed):
    path = tmp_path / "d.db" / "t"
    settings = {"primary_keys": ["id"], "options": OPTIONS | {"bucket": "2"}} if keyed else {"options": OPTIONS}
    pypaimon("write", path, json.dumps(settings), rows=pa.concat_tables([arrow_rows(FIRST), arrow_rows(SECOND)]))
    assert list(path.glob("bucket-*/*.mosaic"))
    support.open_table(db, path, options={"decimals": "text"})
    assert db.execute("SELECT * FROM t ORDER BY id, note").fetchall() == sql_rows(merged(keyed))
    assert db.execute("SELECT id FROM t WHERE note = 'first 260'").fetchall() == ([] if keyed else [(260,)])


@KEYS
def test_pypaimon_reads_and_carries_on_with_what_we_wrote(db, tmp_path, keyed):
    path = tmp_path / "d.db" / "t"
    clauses = ["id INT NOT NULL", "note STRING", *(f"{name} {column[0]}" for name, column in COLUMNS.items())]
    clauses += [f"'{key}'='{value}'" for key, value in OPTIONS.items()]
    clauses += ["PRIMARY KEY (id)", "bucket=2"] if keyed else []
    db.execute(f"CREATE VIRTUAL TABLE t USING paimon('{path}', decimals=text, {', '.join(clauses)})")
    db.execute("BEGIN")
    db.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(SCHEMA))})", sql_rows(FIRST))
    db.execute("COMMIT")
    assert list(path.glob("bucket-*/*.mosaic"))
    pypaimon("write", path, "{}", rows=arrow_rows(SECOND))
    for _ in range(2):
        read = pypaimon("read", path).sort_by([("id", "ascending"), ("note", "ascending")])
        assert read.to_pylist() == arrow_rows(merged(keyed)).to_pylist()
        assert db.execute("SELECT * FROM t ORDER BY id, note").fetchall() == sql_rows(merged(keyed))
        db.execute("SELECT paimon_compact('t')").fetchall()


def test_a_table_wider_than_sqlite_allows(db, tmp_path):
    path = tmp_path / "d.db" / "t"
    rows = pa.table({f"c{i:04}": [i, -i] for i in range(3000)})
    pypaimon("write", path, json.dumps({"options": {"file.format": "mosaic"}}), rows=rows)
    with pytest.raises(sqlite3.Error, match="columns="):
        support.open_table(db, path)
    support.open_table(db, path, options={"columns": "c2999, c0007"})
    assert db.execute("SELECT * FROM t").fetchall() == [(2999, 7), (-2999, -7)]
    db.execute("INSERT INTO t VALUES (1, 2)")
    read = pypaimon("read", path, "c0007", "c1500", "c2999").sort_by("c0007")
    assert read.to_pydict() == {"c0007": [-7, 2, 7], "c1500": [-1500, None, 1500], "c2999": [-2999, 1, 2999]}
