"""Opening, creating, reading and writing tables from pyarrow, Polars and DuckDB."""

import datetime as dt
import pickle
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pytest

import sqlite_paimon as paimon
import support
from sqlite_paimon import col
from support.fixtures import load_fixture

ORDERS = support.ROOT / "sql" / "warehouse" / "shop.db" / "orders"
UTC = dt.UTC
EVERY_TYPE = pa.table(
    {
        "id": pa.array([1, 2], pa.int64()),
        "flag": [True, None],
        "tiny": pa.array([-128, None], pa.int8()),
        "real": pa.array([0.5, None], pa.float32()),
        "price": pa.array([Decimal("9.99"), None], pa.decimal128(10, 2)),
        "odd `name`": ["größe, and more than twelve bytes", None],
        "raw": [b"\0\xff", None],
        "day": [dt.date(1969, 12, 31), None],
        "at": pa.array([dt.datetime(2026, 1, 2, 3, 4, 5, 678901), None]),
        "instant": pa.array([dt.datetime(2026, 1, 2, tzinfo=UTC), None], pa.timestamp("us", "UTC")),
        "list": [[1, None], None],
        "row": [{"x": 1, "y": ["a"]}, None],
    }
)


def rows(data):
    return sorted(tuple(row.values()) for row in pa.table(data).to_pylist())


def files(path):
    return {file for file in path.rglob("*") if file.is_file()}


def test_a_table_describes_itself():
    orders = paimon.open_table(ORDERS)
    assert (orders.primary_key, orders.partitioned_by, orders.snapshot_id) == (("day", "id"), ("day",), 4)
    assert [(c.name, c.type) for c in orders.columns[4:6]] == [("quantity", "INT"), ("amount", "DECIMAL(10, 2)")]
    assert pa.schema(orders).field("id") == pa.field("id", pa.int64(), nullable=False)


@pytest.mark.parametrize("name", ["bucket_dynamic", "deduplicate", "deletion_vectors_append_32", "history", "empty"])
def test_the_rows_are_those_that_java_reads(name):
    fixture = load_fixture(name)
    for read in fixture.reads:
        plain = [
            column
            for column, kind in zip(read.dump.names, read.dump.type.children, strict=True)
            if kind.root in ("INT", "BIGINT", "VARCHAR", "STRING")
        ]
        found = pa.table(paimon.open_table(fixture.table, options=read.options).read(plain))
        expected = [{column: record[column] for column in plain} for record in read.dump.records()]
        assert plain
        assert sorted(found.to_pylist(), key=repr) == sorted(expected, key=repr)


def test_three_libraries_and_sqlite_agree(db):
    support.open_table(db, ORDERS)
    expected = db.execute("SELECT id, product FROM t WHERE status = 'shipped' ORDER BY id").fetchall()
    shipped = paimon.open_table(ORDERS).read(["id", "product"], where=col("status") == "shipped")
    assert rows(shipped) == expected
    assert pl.DataFrame(shipped).sort("id").rows() == expected
    assert duckdb.sql("SELECT * FROM shipped ORDER BY id").fetchall() == expected
    assert duckdb.sql("SELECT count(*) FROM shipped JOIN shipped AS b USING (id)").fetchall() == [(len(expected),)]
    assert shipped.count() == len(expected) > 0


@pytest.mark.parametrize(
    "source",
    [lambda t: t, lambda t: t.to_batches(1), lambda t: t.to_reader(), pl.DataFrame, duckdb.from_arrow],
    ids=["table", "batches", "reader", "polars", "duckdb"],
)
def test_what_each_library_writes_is_read_back(source, tmp_path):
    table = paimon.create_table(tmp_path / "t", EVERY_TYPE.schema)
    assert table.write(source(EVERY_TYPE)) == 1
    assert pa.table(table).to_pylist() == EVERY_TYPE.to_pylist()
    assert pl.DataFrame(table).equals(pl.DataFrame(EVERY_TYPE))


def test_java_reads_what_polars_wrote(java, tmp_path):
    frame = pl.DataFrame({"id": [1, 2, 1], "day": [dt.date(2026, 1, 2)] * 3, "note": ["a", None, "c"]})
    table = paimon.create_table(tmp_path / "t", frame, primary_key=["id", "day"], partitioned_by="day")
    table.write(frame)
    assert sorted(java.table(tmp_path / "t").dump().rows) == [[1, "2026-01-02", "c"], [2, "2026-01-02", None]]


def test_arrow_types_become_paimon_types(tmp_path):
    expected = {
        pa.uint64(): "DECIMAL(20, 0)",
        pa.dictionary(pa.int8(), pa.string_view()): "STRING",
        pa.binary(3): "BYTES",
        pa.decimal256(30, 4): "DECIMAL(30, 4)",
        pa.timestamp("ns", "Europe/Oslo"): "TIMESTAMP(9) WITH LOCAL TIME ZONE",
        pa.time32("ms"): "TIME(3)",
        pa.map_(pa.string(), pa.large_list(pa.int16())): "MAP<STRING NOT NULL, ARRAY<SMALLINT>>",
    }
    table = paimon.create_table(tmp_path / "t", pa.schema((f"c{i}", kind) for i, kind in enumerate(expected)))
    assert [column.type for column in table.columns] == list(expected.values())
    with pytest.raises(paimon.UnsupportedError, match="field 'span'.*'tDs'"):
        paimon.create_table(tmp_path / "u", pa.schema({"span": pa.duration("s")}))


def test_a_long_sliced_batch_is_written_whole(tmp_path):
    numbers = pa.array([None if i % 1000 == 0 else i for i in range(140_000)])
    batch = pa.record_batch({"n": numbers, "text": numbers.cast(pa.string())}).slice(3)
    table = paimon.create_table(tmp_path / "t", batch.schema)
    table.write(batch)
    assert pa.table(table).equals(pa.table(batch))


def test_time_travel():
    first = paimon.open_table(ORDERS, snapshot=1)
    committed = pa.table(paimon.open_table(f"{ORDERS}$snapshots")).sort_by("snapshot_id")["commit_time"][0].as_py()
    elsewhere = committed.replace(tzinfo=UTC).astimezone(dt.timezone(dt.timedelta(hours=-5)))
    assert first.snapshot_id == paimon.open_table(ORDERS, timestamp=elsewhere).snapshot_id == 1
    assert rows(first) != rows(paimon.open_table(ORDERS))
    assert paimon.open_table(ORDERS, tag="2026-q3").snapshot_id < 4
    with pytest.raises(paimon.PaimonError, match="read-only|past"):
        first.job()


def test_a_table_stays_at_its_snapshot_until_refreshed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    writer = paimon.create_table("t", "id INT PRIMARY KEY, note STRING")
    monkeypatch.chdir("/")
    assert (writer.snapshot_id, rows(writer)) == (None, [])
    writer.write(pa.table({"note": ["a"], "id": [1]}))
    reader, read = paimon.open_table(tmp_path / "t"), writer.read()
    pickled = pickle.dumps(reader)
    assert writer.write(pa.table({"id": [1], "note": ["b"]})) == 2
    assert rows(reader) == rows(read) == rows(pickle.loads(pickled)) == [(1, "a")]
    reader.refresh()
    assert rows(reader) == rows(writer) == [(1, "b")]
    assert writer.write([]) is None


def test_overwrite(tmp_path):
    days = [dt.date(2026, 1, day) for day in (1, 2, 3)]
    table = paimon.create_table(tmp_path / "t", "day DATE, n INT", partitioned_by=["day"])
    table.write(pa.table({"day": days, "n": [1, 2, 3]}))
    table.write(pa.table({"day": days[:1], "n": [10]}), overwrite=True)
    table.write(pa.table({"day": days[1:2], "n": [20]}), overwrite={"day": days[1]})
    assert [n for _, n in rows(table)] == [10, 20, 3]
    with pytest.raises(paimon.InvalidError, match="partition"):
        table.write(pa.table({"day": days[:1], "n": [0]}), overwrite={"day": days[1]})
    with pytest.raises(TypeError, match="overwrite is"):
        table.write([], overwrite="no")
    whole = paimon.open_table(tmp_path / "t", options={"dynamic-partition-overwrite": False})
    whole.write([], overwrite=True)
    assert rows(whole) == []


@pytest.mark.parametrize(
    ("last", "error", "message"),
    [
        (pa.table({"id": [2**40]}), paimon.InvalidError, "'id'.*out of range"),
        (pa.table({"id": pa.array([None], pa.int32())}), paimon.InvalidError, "'id'.*NULL"),
        (pa.table({"other": [1]}), paimon.InvalidError, "'other'"),
        (pa.array([1]), paimon.InvalidError, "Arrow"),
        ({"id": [1]}, TypeError, "dict is not Arrow data"),
    ],
)
def test_a_failed_write_leaves_nothing(last, error, message, tmp_path):
    table = paimon.create_table(tmp_path / "t", "id INT NOT NULL", options={"write-buffer-size": "256 kb"})
    before = files(tmp_path)
    with pytest.raises(error, match=message):
        table.write([pa.table({"id": range(200_000)}), last])
    assert files(tmp_path) == before


def test_a_source_that_fails_midway_commits_nothing(tmp_path):
    def batches():
        yield pa.record_batch({"id": [1]})
        raise RuntimeError("the upstream broke")

    table = paimon.create_table(tmp_path / "t", "id BIGINT")
    with pytest.raises(paimon.PaimonError, match="the upstream broke"):
        table.write(pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), batches()))
    assert paimon.open_table(tmp_path / "t").snapshot_id is None


def test_a_damaged_file_is_named_by_every_consumer(tmp_path):
    paimon.create_table(tmp_path / "t", "id BIGINT").write(pa.table({"id": [1]}))
    (file,) = tmp_path.rglob("*.parquet")
    file.write_bytes(bytes(file.stat().st_size))
    for consume in (pa.table, pl.DataFrame, lambda t: duckdb.from_arrow(t).fetchall()):
        with pytest.raises(Exception, match=file.name):
            consume(paimon.open_table(tmp_path / "t"))


def test_mistakes_are_named(tmp_path):
    with pytest.raises(paimon.NotFoundError, match="absent"):
        paimon.open_table(tmp_path / "absent")
    with pytest.raises(ValueError, match="null character"):
        paimon.open_table(f"{ORDERS}\0/else")
    with pytest.raises(paimon.NotFoundError, match="nope"):
        paimon.open_table(ORDERS).read(["nope"])
    with pytest.raises(OverflowError):
        paimon.open_table(ORDERS).read(shard=(2**32, 2))
    with pytest.raises(paimon.NotFoundError, match="thraeds"):
        paimon.open_table(ORDERS, settings={"thraeds": 1})
    with pytest.raises(paimon.InvalidError, match="scan.snapshot-ib"):
        paimon.open_table(ORDERS, options={"scan.snapshot-ib": 1})
    paimon.create_table(tmp_path / "t", "id INT")
    with pytest.raises(paimon.ExistsError):
        paimon.create_table(tmp_path / "t", "id INT")


def test_a_catalog(tmp_path):
    catalog = paimon.Catalog(tmp_path / "warehouse", settings={"threads": 0})
    catalog.create_database("my_db")
    catalog.create_database("my_db", exist_ok=True)
    table = catalog.create_table("my_db.people", "f0 STRING, f1 INT", primary_key=["f0"], options={"bucket": 1})
    table.write(pa.table({"f0": ["Alice", "Bob"], "f1": [12, 5]}))
    table.write(pa.table({"f0": ["Emily"], "f1": [18]}))
    catalog = pickle.loads(pickle.dumps(catalog))
    assert (catalog.databases(), catalog.tables("my_db")) == (["my_db"], ["people"])
    assert rows(catalog.table(("my_db", "people")).read(where=col("f1") >= 12)) == [("Alice", 12), ("Emily", 18)]
    assert catalog.table("my_db.people", snapshot=1).read().count() == 2
    with pytest.raises(paimon.ExistsError):
        catalog.create_table("my_db.people", "id INT")
    with pytest.raises(paimon.InvalidError, match="my_db"):
        catalog.drop_database("my_db")
    with pytest.raises(ValueError, match="database.table"):
        catalog.table("people")
    catalog.drop_table("my_db.people")
    catalog.drop_table("my_db.people", missing_ok=True)
    with pytest.raises(paimon.NotFoundError):
        catalog.table("my_db.people")
    catalog.create_table("my_db.other", "id INT")
    catalog.drop_database("my_db", cascade=True)
    assert catalog.databases() == []
