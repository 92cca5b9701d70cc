"""Spark itself, with two executor processes. One session serves the whole module."""

import contextlib
import datetime as dt
import math
import os
import re
import shutil
import sys
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from pyspark import SparkContext, TaskContext
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

import sqlite_paimon as paimon
import support
from sqlite_paimon import col
from sqlite_paimon import spark as paimon_spark
from sqlite_paimon.spark._source import Writer

BUCKETS = {"fixed": {"bucket": 6}, "dynamic": {"bucket": -1, "dynamic-bucket.target-row-num": 300}}
ORDERS = support.ROOT / "sql" / "warehouse" / "shop.db" / "orders"


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    frugal = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": frugal,
        "spark.executor.extraJavaOptions": frugal,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.local.dir": str(folder),
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.sql.session.timeZone": "Asia/Kolkata",
        "spark.sql.shuffle.partitions": "4",
        "spark.sql.python.filterPushdown.enabled": "true",
        # Both executors are there for the first job, however slow the machine.
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "600s",
        "spark.cores.max": "2",
        "spark.python.authenticate.socketTimeout": "600s",
        "spark.network.timeout": "600s",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("PYTHONPATH", str(support.ROOT / "ext" / "python"))
        session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
    paimon_spark.register(session)
    yield session
    jvm = SparkContext._gateway.proc
    session.stop()
    jvm.stdin.close()
    jvm.wait()


def load(spark, path, **options):
    return spark.read.format(paimon_spark.FORMAT).options(**options).load(str(path))


def keyed(path, mode):
    return paimon.create_table(path, "id BIGINT PRIMARY KEY, note STRING", options=BUCKETS[mode])


def notes(spark, start, end, note):
    return spark.range(start, end, numPartitions=4).withColumn("note", F.lit(note))


def in_order(data):
    return pa.table(data).sort_by("id").to_pylist()


@contextlib.contextmanager
def faulty_tasks(spark, log):
    """Task 1 first fails when its files are complete, and task 2 amid its rows. Each attempt leaves a note in `log`."""

    class FaultyWriter(Writer):
        def write(self, iterator):
            attempt = TaskContext.get().partitionId(), TaskContext.get().attemptNumber()
            Path(log, "{}.{}".format(*attempt)).write_text(str(os.getppid()))  # An executor's own Python daemon.

            def batches():
                for batch in iterator:
                    yield batch
                    if attempt == (2, 0):
                        raise RuntimeError("a planned failure")

            written = super().write(batches())
            if attempt == (1, 0):
                raise RuntimeError("a planned failure")
            return written

    class FaultySource(paimon_spark.PaimonDataSource):
        def writer(self, schema, overwrite):
            return FaultyWriter(self.options, schema, overwrite)

    log.mkdir()
    spark.dataSource.register(FaultySource)
    yield
    spark.dataSource.register(paimon_spark.PaimonDataSource)


@pytest.mark.parametrize("mode", BUCKETS)
def test_a_retried_write_a_second_write_and_a_read(mode, spark, java, tmp_path):
    table = keyed(tmp_path / "t", mode)
    theirs = java.table(tmp_path / "t")
    with faulty_tasks(spark, tmp_path / "log"):
        # Each key comes twice, from different tasks.
        paimon_spark.write(notes(spark, 0, 4000, "first").withColumn("id", F.col("id") % 2000), table, writers=4)
    attempts = {file.name: file.read_text() for file in (tmp_path / "log").iterdir()}
    assert sorted(attempts) == ["0.0", "1.0", "1.1", "2.0", "2.1", "3.0"]
    assert len(set(attempts.values())) == 2
    assert theirs.snapshot_ids() == [1]
    assert theirs.dump(system="snapshots").column("total_record_count") == [2000]
    assert sorted(theirs.dump().rows) == [[i, "first"] for i in range(2000)]

    paimon_spark.write(notes(spark, 500, 2500, "second"), table, writers=5)
    assert sorted(theirs.dump().rows) == [[i, "first" if i < 500 else "second"] for i in range(2500)]

    found = load(spark, tmp_path / "t").withColumn("task", F.spark_partition_id()).toArrow()
    assert len(found["task"].unique()) >= 4
    assert in_order(found.drop_columns("task")) == in_order(table)


def test_an_unrouted_write_is_correct_or_leaves_nothing(spark, tmp_path):
    table = keyed(tmp_path / "t", "fixed")
    clashing = notes(spark, 0, 400, "a").withColumn("id", F.col("id") % 100)
    with pytest.raises(Exception, match="sqlite_paimon.spark.write"):
        clashing.write.format(paimon_spark.FORMAT).mode("append").save(str(tmp_path / "t"))
    assert not list(tmp_path.rglob("*.parquet"))
    notes(spark, 0, 400, "b").write.format(paimon_spark.FORMAT).mode("append").save(str(tmp_path / "t"))
    table.refresh()
    assert (table.snapshot_id, in_order(table)) == (1, [{"id": i, "note": "b"} for i in range(400)])


def test_every_type_makes_the_round_trip(spark, tmp_path):
    values = {
        "id BIGINT PRIMARY KEY": 1,
        "flag BOOLEAN": True,
        "tiny TINYINT": -1,
        "real FLOAT": 0.5,
        "price DECIMAL(10, 2)": Decimal("9.99"),
        "code VARCHAR(3)": "äö",
        "raw BYTES": b"\0",
        "day DATE": dt.date(1500, 1, 2),
        "at TIMESTAMP(3)": dt.datetime(2026, 1, 2, 3, 4, 5, 678000),
        "instant TIMESTAMP_LTZ(6)": dt.datetime(2026, 1, 2, 3, 4, 5, 678901, dt.UTC),
        "list ARRAY<TIMESTAMP(0)>": [dt.datetime(2026, 1, 2), None],
        "pairs MAP<STRING, ROW<n INT>>": [("a", {"n": 1})],
        "doc VARIANT": {"value": b"\x0c\x07", "metadata": b"\x01\x00\x00"},
    }
    first, second = (paimon.create_table(tmp_path / name, ", ".join(values), options={"bucket": 1}) for name in "ab")
    row = {column.split()[0]: value for column, value in values.items()}
    first.write(pa.Table.from_pylist([row, {"id": 2}], pa.schema(first)))
    second.write(pa.Table.from_pylist([{"id": 3}], pa.schema(first)))
    frame = paimon_spark.read(spark, first)
    paimon_spark.write(frame, second, mode="overwrite", writers=1)
    assert in_order(second) == in_order(first)

    exact = load(spark, tmp_path / "a", pushdown=True).where(
        "flag AND tiny < 0 AND real = 0.5F AND price > 9.98 AND code = 'äö' AND raw = X'00' AND day = DATE '1500-01-02'"
        " AND at = TIMESTAMP_NTZ '2026-01-02 03:04:05.678' AND instant = TIMESTAMP '2026-01-02 08:34:05.678901'"
    )
    assert [tuple(found) for found in exact.selectExpr("id", "to_json(doc)").collect()] == [(1, "7")]


def test_pushed_filters_choose_what_spark_chooses(spark, tmp_path):
    data = pa.table({"id": range(5), "x": [-0.0, 5.0, math.inf, math.nan, None]})
    paimon.create_table(tmp_path / "t", data).write(data)
    conditions = ["x = 0", "x > 1", "x != 5", "NOT (x <=> 5D)", "x = double('nan')"]
    truth = load(spark, tmp_path / "t").selectExpr("id", *conditions).collect()
    for column, condition in enumerate(conditions, 1):
        frame = load(spark, tmp_path / "t", pushdown=True).where(condition)
        assert [row.id for row in frame.collect()] == [row.id for row in truth if row[column]], condition
        assert ("Filter (" in frame._jdf.queryExecution().executedPlan().toString()) == ("nan" in condition)


def test_a_filter_leaves_fewer_tasks(spark):
    orders = paimon.open_table(ORDERS)
    day = orders.read(["id", "day"], where=col("day") == dt.date(2026, 9, 28))
    assert len(day.splits()) == 2 < len(orders.read().splits())
    for frame in (paimon_spark.read(spark, day), load(spark, ORDERS, pushdown=True).where("day = '2026-09-28'")):
        assert frame.rdd.getNumPartitions() == 2
        assert in_order(frame.select("id", "day").toArrow()) == in_order(day)


def test_only_without_pushdown_can_a_dataframe_be_used_twice(spark, tmp_path):
    """Once Spark gives the right answer with pushdown too, it can become the default."""
    paimon.create_table(tmp_path / "t", "id BIGINT").write(pa.table({"id": [1, 2]}))

    def after_a_filter(**options):
        frame = load(spark, tmp_path / "t", **options)
        assert len(frame.where("id = 1").collect()) == 1
        return len(frame.collect())

    assert (after_a_filter(), after_a_filter(pushdown=True)) == (2, 1)


def test_the_manual(spark, tmp_path, db):
    shutil.copytree(support.ROOT / "sql" / "warehouse", tmp_path / "warehouse")
    page = (support.ROOT / "docs" / "spark.md").read_text()
    code = "".join(re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE))
    names = {"spark": spark, "__name__": "__main__"}
    with contextlib.chdir(tmp_path):
        exec(code, names)

    support.open_table(db, ORDERS)
    db.execute("ATTACH ? AS local", [str(tmp_path / "products.db")])
    joined = "SELECT aisle, sum(quantity) FROM t JOIN products ON product = name GROUP BY 1 ORDER BY 1"
    assert sorted(map(tuple, names["by_aisle"])) == db.execute(joined).fetchall() != []
    spent = "SELECT customer_id, round(sum(amount), 2) FROM t WHERE status = 'shipped' GROUP BY 1 ORDER BY 1"
    written = pa.table(paimon.open_table(tmp_path / "warehouse" / "shop.db" / "totals")).to_pylist()
    assert sorted((row["customer_id"], float(row["spent"])) for row in written) == db.execute(spent).fetchall()
