"""The data source's own logic, driven as Spark drives it but with no JVM."""

import datetime as dt
import math
import pickle

import pyarrow as pa
import pytest
from pyspark.sql import datasource as ds
from pyspark.sql import types
from pyspark.sql.pandas.types import to_arrow_schema

import sqlite_paimon as paimon
import support
from sqlite_paimon.spark import PaimonDataSource
from support.fixtures import load_fixture
from support.writing import point_at


def source(path, **options):
    return PaimonDataSource(ds.CaseInsensitiveDict(path=str(path), **options))


def sent(thing):
    return pickle.loads(pickle.dumps(thing))


def scan(origin, filters=()):
    """The rows, and the filters that were handed back."""
    schema = origin.schema()
    reader = sent(origin).reader(schema)
    left = reader.pushFilters(list(filters))
    batches = [batch for part in reader.partitions() for batch in sent(reader).read(sent(part))]
    wanted = to_arrow_schema(schema, timezone="UTC")
    assert all(batch.schema.equals(wanted) for batch in batches)
    return pa.Table.from_batches(batches, wanted), left


@pytest.fixture(scope="module")
def numbers(tmp_path_factory):
    path = tmp_path_factory.mktemp("numbers") / "t"
    data = {"id": [0, 1, 2, 3], "x": [-0.0, 5.0, math.nan, None], "s": ["ab", "b", "a", None], "r": [{"a": 1}] * 4}
    paimon.create_table(path, pa.table(data)).write(pa.table(data))
    return path


@pytest.mark.parametrize(
    ("test", "passing", "passing_negated"),
    [
        (ds.EqualTo(("x",), 0.0), [0], [1, 2]),
        (ds.EqualNullSafe(("x",), 5.0), [1], [0, 2, 3]),
        (ds.GreaterThan(("x",), 0.0), [1, 2], [0]),
        (ds.GreaterThanOrEqual(("x",), math.inf), [2], [0, 1]),
        (ds.LessThan(("x",), 5.0), [0], [1, 2]),
        (ds.LessThanOrEqual(("x",), 5.0), [0, 1], [2]),
        (ds.IsNull(("x",)), [3], [0, 1, 2]),
        (ds.IsNotNull(("x",)), [0, 1, 2], [3]),
        (ds.In(("s",), ["a", "b"]), [1, 2], [0]),
        (ds.StringStartsWith(("s",), "a"), [0, 2], [1]),
    ],
    ids=str,
)
def test_a_filter_is_applied_as_spark_would(test, passing, passing_negated, numbers):
    for given, expected in ((test, passing), (ds.Not(test), passing_negated)):
        rows, left = scan(source(numbers, pushdown="true"), [given])
        assert (rows["id"].to_pylist(), left) == (expected, [])


def test_other_filters_are_handed_back(numbers):
    theirs = [
        ds.EqualTo(("x",), math.nan),
        ds.EqualNullSafe(("x",), None),
        ds.In(("x",), [0.0]),
        ds.Not(ds.In(("s",), ["a", None])),
        ds.StringContains(("s",), "a"),
        ds.EqualTo(("r", "a"), 1),
        ds.IsNull(("r",)),
        ds.EqualTo(("id",), "1"),
    ]
    rows, left = scan(source(numbers, pushdown="true"), [ds.LessThan(("id",), 3), *theirs])
    assert (rows["id"].to_pylist(), left) == ([0, 1, 2], theirs)


@pytest.mark.parametrize(
    "name", ["scalars_parquet", "nested_parquet", "variant_plain", "vector_parquet", "blob", "empty"]
)
def test_a_type_keeps_its_values_or_is_refused_by_name(name):
    path = load_fixture(name).table
    table = paimon.open_table(path)
    for column in table.columns:
        if "TIME(" in column.type or any(f"TIMESTAMP({digits})" in column.type for digits in (7, 8, 9)):
            with pytest.raises(paimon.UnsupportedError, match=f"column '{column.name}.*TIME"):
                source(path, columns=column.name).schema()
        else:
            found, ours = scan(source(path, columns=column.name))[0][0], pa.table(table.read([column.name]))[0]
            if "TIMESTAMP" in column.type or "DATE" in column.type:  # Some lie outside Python's years.
                assert found.cast(ours.type).equals(ours)
            else:
                assert str(found.to_pylist()) == str(ours.to_pylist())


def test_a_given_schema_selects_columns_and_must_have_their_types(numbers):
    reader = source(numbers).reader(types.StructType().add("s", types.StringType()))
    assert next(reader.read(reader.partitions()[0])).schema.names == ["s"]
    with pytest.raises(TypeError, match="has id:int, but the table has id:bigint"):
        source(numbers).reader(types.StructType().add("id", types.IntegerType()))


def test_options_choose_the_table_and_its_snapshot():
    warehouse = support.ROOT / "sql" / "warehouse"
    expected = paimon.open_table(warehouse / "shop.db" / "orders", snapshot=1).read().count()
    options = {"database": "shop", "table": "orders", "snapshot": "1", "setting.threads": "0"}
    assert scan(source(warehouse, **options))[0].num_rows == expected
    with pytest.raises(paimon.InvalidError, match="snapshoot"):
        source(warehouse / "shop.db" / "orders", snapshoot="1").schema()


def test_a_loaded_source_keeps_its_snapshot(tmp_path):
    table = paimon.create_table(tmp_path / "t", "id BIGINT")
    table.write(pa.table({"id": [1]}))
    loaded = source(tmp_path / "t")
    loaded.schema()
    table.write(pa.table({"id": [2]}))
    assert scan(sent(loaded))[0].to_pydict() == {"id": [1]}


@pytest.mark.parametrize(("mode", "left"), [("static", [9]), ("DYNAMIC", [2, 9])])
def test_overwriting_partitions_takes_a_decision(mode, left, tmp_path):
    table = paimon.create_table(tmp_path / "t", "p BIGINT, n BIGINT", partitioned_by=["p"])
    table.write(pa.table({"p": [1, 2], "n": [1, 2]}))
    schema = source(tmp_path / "t").schema()
    with pytest.raises(ValueError, match="partitionOverwriteMode"):
        source(tmp_path / "t").writer(schema, True)
    writer = source(tmp_path / "t", partitionOverwriteMode=mode).writer(schema, True)
    sent(writer).commit([sent(sent(writer).write([pa.record_batch({"p": [1], "n": [9]})]))])
    assert sorted(scan(source(tmp_path / "t"))[0]["n"].to_pylist()) == left


def test_the_driver_refuses_wrong_columns_and_missing_tasks(tmp_path):
    paimon.create_table(tmp_path / "t", "day DATE")
    with pytest.raises(paimon.InvalidError, match="'day'.*DATE does not take"):
        source(tmp_path / "t").writer(types.StructType().add("day", types.StringType()), False)
    writer = source(tmp_path / "t").writer(source(tmp_path / "t").schema(), False)
    messages = [writer.write([pa.record_batch({"day": [dt.date(2026, 1, 2)]})]), None]
    with pytest.raises(RuntimeError, match="nothing is committed"):
        writer.commit(messages)
    writer.abort(messages)
    assert not list(tmp_path.rglob("*.parquet"))


def test_only_the_process_that_tried_to_commit_removes_the_files(tmp_path):
    """The one in which Spark then aborts cannot know whether the snapshot is on its way."""
    paimon.create_table(tmp_path / "t", "id BIGINT PRIMARY KEY")
    writer = source(tmp_path / "t").writer(source(tmp_path / "t").schema(), False)
    messages = [sent(writer).write([pa.record_batch({"id": [1]})]) for _ in range(2)]
    sent(writer).abort(messages)
    assert len(list(tmp_path.rglob("*.parquet"))) == 2
    with pytest.raises(paimon.InvalidError, match="routes the rows"):
        sent(writer).commit(messages)
    assert not list(tmp_path.rglob("*.parquet"))


def test_allowed_paths_reach_the_executors(db, tmp_path):
    (tmp_path / "picture").write_bytes(b"p")
    path = point_at(db, tmp_path / "t", tmp_path / "picture")
    with pytest.raises(pa.ArrowException, match="allow_paths"):
        scan(source(path))
    assert scan(source(path, **{"setting.allow_paths": str(tmp_path)}))[0]["picture"].to_pylist() == [b"p"]
